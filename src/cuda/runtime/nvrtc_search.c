#include "cuda/runtime/nvrtc_search.h"

#include "base/error.h"
#include "base/files.h"
#include "base/library.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "cuda/runtime/driver.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

swm_nvrtc swm_compiler;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char loaded_path[PATH_MAX];

/* NVIDIA's wheels: nvidia/cuda_nvrtc/lib for CUDA 12, nvidia/cu13/lib since. */
#define IN_PACKAGES "nvidia/cu*/lib"
#define IN_PREFIX "{lib/python3*/*-packages/" IN_PACKAGES ",lib,lib64}"

/* NVRTC opens its builtins by their bare name, which is found only if they are loaded already or
 * lie on the system's path. */
static void open_builtins(const char *nvrtc_path, swm_text *tried) {
    const char *slash = strrchr(nvrtc_path, '/');
    char path[PATH_MAX];
    if (slash &&
        snprintf(path, sizeof path, "%.*s/libnvrtc-builtins.so.%d.%d", (int)(slash - nvrtc_path),
                 nvrtc_path, swm_compiler.major, swm_compiler.minor) < PATH_MAX)
        (void)swm_library_open(path, NULL, 0, NULL, tried);
}

static bool open_nvrtc(void *tried, const char *path) {
    static const char *const names[] = {SWM_NVRTC_FUNCTIONS(SWM_FUNCTION_NAME)};
    const swm_nvrtc_functions *call = &swm_compiler.call;
    if (!swm_library_open(path, names, SWM_COUNT(names), &swm_compiler.call, tried)) return false;
    int count = 0;
    if (call->nvrtcVersion(&swm_compiler.major, &swm_compiler.minor) ||
        call->nvrtcGetNumSupportedArchs(&count) || count >= SWM_COUNT(swm_compiler.architectures) ||
        call->nvrtcGetSupportedArchs(swm_compiler.architectures)) {
        swm_text_add(tried, "\n  %s: it does not give its version", path);
        return false;
    }
    swm_text found = {0};
    swm_library_path((const void *)call->nvrtcVersion, &found);
    (void)snprintf(loaded_path, sizeof loaded_path, "%s", found.length ? found.chars : path);
    swm_free(found.chars);
    open_builtins(strchr(path, '/') ? path : loaded_path, tried);
    return true;
}

/* `folders` is a shell pattern below the first `length` characters of `root`, which are not. */
static bool search_below(const char *root, size_t length, const char *folders, const char *name,
                         swm_text *tried) {
    swm_text pattern = {0};
    for (size_t i = 0; i < length; i++)
        swm_text_add(&pattern, "%s%c", strchr("*?[{\\", root[i]) ? "\\" : "", root[i]);
    swm_text_add(&pattern, "/%s/%s", folders, name);
    if (!pattern.failed) swm_text_add(tried, "\n  %s", pattern.chars);
    const bool is_found = !pattern.failed && swm_file_find(pattern.chars, open_nvrtc, tried);
    swm_free(pattern.chars);
    return is_found;
}

/* Looks in the Python environment or the prefix that this code is installed in. */
static bool search_own_installation(const char *name, swm_text *tried) {
    static const struct {
        const char *landmark, *folders;
    } places[] = {{"/site-packages/", "site-packages/" IN_PACKAGES},
                  {"/dist-packages/", "dist-packages/" IN_PACKAGES},
                  {"/bin/", IN_PREFIX},
                  {"/lib/", IN_PREFIX}};
    swm_text own = {0};
    swm_library_path(places, &own);
    bool is_found = false;
    for (int i = 0; own.length && !is_found && i < SWM_COUNT(places); i++) {
        const char *end = strstr(own.chars, places[i].landmark);
        is_found = end && search_below(own.chars, (size_t)(end - own.chars), places[i].folders,
                                       name, tried);
    }
    swm_free(own.chars);
    return is_found;
}

static bool search_for(const char *name, swm_text *tried) {
    static const struct {
        const char *variable, *folders;
    } places[] = {{"VIRTUAL_ENV", IN_PREFIX},
                  {"CONDA_PREFIX", IN_PREFIX},
                  {"CUDA_HOME", "{lib,lib64}"},
                  {"CUDA_PATH", "{lib,lib64}"},
                  {"HOME", ".local/lib/python3*/site-packages/" IN_PACKAGES}};
    if (search_own_installation(name, tried) || open_nvrtc(tried, name)) return true;
    for (int i = 0; i < SWM_COUNT(places); i++) {
        const char *root = swm_variable(places[i].variable);
        if (root && search_below(root, strlen(root), places[i].folders, name, tried)) return true;
    }
    return search_below("", 0, "{opt,usr/local}/cuda*/{lib,lib64}", name, tried) ||
           search_below("", 0, "usr/local/lib/python3*/*-packages/" IN_PACKAGES, name, tried);
}

static bool search(int driver_major, swm_text *tried) {
    const char *chosen = swm_variable("SWEEPMILL_NVRTC");
    if (chosen) return open_nvrtc(tried, chosen);
    for (int major = driver_major; major >= SWM_OLDEST_CUDA; major--) {
        char name[32];
        (void)snprintf(name, sizeof name, "libnvrtc.so.%d", major);
        if (search_for(name, tried)) return true;
    }
    return false;
}

static bool load(int driver_major, swm_text *tried) {
    (void)pthread_mutex_lock(&lock);
    const bool is_loaded = loaded_path[0] || search(driver_major, tried);
    (void)pthread_mutex_unlock(&lock);
    return is_loaded;
}

swm_status swm_nvrtc_load(int driver_major, swm_error *error) {
    swm_text tried = {0};
    const bool is_loaded = load(driver_major, &tried);
    swm_free(tried.chars);
    if (is_loaded) return SWM_OK;
    return swm_fail(error, SWM_ERROR_DEVICE,
                    "NVRTC, CUDA's run-time compiler, was not found for this CUDA %d driver. "
                    "Install the CUDA toolkit or `pip install %s`, or set SWEEPMILL_NVRTC to the "
                    "library; `sweepmill devices` lists the places tried",
                    driver_major,
                    driver_major == SWM_OLDEST_CUDA ? "nvidia-cuda-nvrtc-cu12"
                                                    : "nvidia-cuda-nvrtc");
}

void swm_nvrtc_describe(int driver_major, swm_text *text) {
    swm_text tried = {0};
    if (load(driver_major, &tried))
        swm_text_add(text, "NVRTC: %d.%d, %s\n", swm_compiler.major, swm_compiler.minor,
                     loaded_path);
    else
        swm_text_add(text, "NVRTC: not found; SWEEPMILL_NVRTC can name it. Tried:%s\n",
                     tried.length ? tried.chars : "");
    swm_free(tried.chars);
}
