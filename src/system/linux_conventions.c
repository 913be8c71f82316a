/* Where Linux keeps things. */
#include "system/process.h"

/* NVIDIA's wheels: nvidia/cuda_nvrtc/lib for CUDA 12, nvidia/cu13/lib since. */
#define IN_PACKAGES "nvidia/cu*/lib"
#define IN_PREFIX "/{lib/python3*/*-packages/" IN_PACKAGES ",lib,lib64}"

const swm_conventions swm_system = {
    .shell_expands_wildcards = true,
    .list_separator = ':',
    .caches = (const swm_place_rule[]){{"SWEEPMILL_CACHE", ""},
                                       {"XDG_CACHE_HOME", "/sweepmill"},
                                       {"HOME", "/.cache/sweepmill"},
                                       {0}},
    .cuda_driver = "libcuda.so.1",
    .nvrtc = {"libnvrtc.so.", "", ""},
    .nvrtc_builtins = {"libnvrtc-builtins.so.", ".", ""},
    .nvrtc_nearby = (const swm_place_rule[]){{"/site-packages/", "/site-packages/" IN_PACKAGES},
                                             {"/dist-packages/", "/dist-packages/" IN_PACKAGES},
                                             {"/bin/", IN_PREFIX},
                                             {"/lib/", IN_PREFIX},
                                             {0}},
    .nvrtc_elsewhere =
        (const swm_place_rule[]){{"VIRTUAL_ENV", IN_PREFIX},
                                 {"CONDA_PREFIX", IN_PREFIX},
                                 {"CUDA_HOME", "/{lib,lib64}"},
                                 {"CUDA_PATH", "/{lib,lib64}"},
                                 {"HOME", "/.local/lib/python3*/site-packages/" IN_PACKAGES},
                                 {"", "/{opt,usr/local}/cuda*/{lib,lib64}"},
                                 {"", "/usr/local/lib/python3*/*-packages/" IN_PACKAGES},
                                 {0}},
};
