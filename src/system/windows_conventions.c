/* Where Windows keeps things. */
#include "system/process.h"

/* NVRTC lies in bin for CUDA 12, and in bin/x64 or bin/x86_64 since. */
#define IN_BIN(key, below)                                                                         \
    {key, below "/bin"}, { key, below "/bin/x*64" }
#define IN_PACKAGES(key, below) IN_BIN(key, below "/site-packages/nvidia/cu*")

const swm_conventions swm_system = {
    .shell_expands_wildcards = false,
    .list_separator = ';',
    .caches = (const swm_place_rule[]){{"SWEEPMILL_CACHE", ""},
                                       {"LOCALAPPDATA", "/sweepmill/cache"},
                                       {0}},
    .cuda_driver = "nvcuda.dll",
    .nvrtc = {"nvrtc64_", "", "0_0.dll"},
    .nvrtc_builtins = {"nvrtc-builtins64_", "", ".dll"},
    .nvrtc_nearby = (const swm_place_rule[]){IN_PACKAGES("/site-packages/", ""),
                                             IN_PACKAGES("/Scripts/", "/Lib"),
                                             IN_BIN("/bin/", ""),
                                             {0}},
    .nvrtc_elsewhere =
        (const swm_place_rule[]){IN_PACKAGES("VIRTUAL_ENV", "/Lib"),
                                 IN_PACKAGES("CONDA_PREFIX", "/Lib"),
                                 IN_BIN("CONDA_PREFIX", "/Library"),
                                 IN_BIN("CUDA_HOME", ""),
                                 IN_BIN("CUDA_PATH", ""),
                                 IN_PACKAGES("APPDATA", "/Python/Python3*"),
                                 IN_BIN("ProgramFiles", "/NVIDIA GPU Computing Toolkit/CUDA/v*"),
                                 {0}},
};
