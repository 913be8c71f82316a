#include "cuda/runtime/nvrtc_search.h"

#include "base/error.h"
#include "base/files.h"
#include "base/library.h"
#include "base/sizes.h"
#include "cuda/runtime/driver.h"
#include "system/memory.h"
#include "system/threads.h"

#include <stdio.h>
#include <string.h>

swm_nvrtc swm_compiler;

static swm_lock lock;
static char loaded_path[SWM_PATH_BYTES];

/* NVRTC opens its builtins by their bare name, which is found only if they are loaded already or
 * lie on the system's path. */
static void open_builtins(const char *nvrtc_path, swm_text *tried) {
    const char *slash = strrchr(nvrtc_path, '/');
    char path[SWM_PATH_BYTES];
    if (slash && snprintf(path, sizeof path, "%.*s/%s%d%s%d%s", (int)(slash - nvrtc_path),
                          nvrtc_path, swm_system.nvrtc_builtins.prefix, swm_compiler.major,
                          swm_system.nvrtc_builtins.separator, swm_compiler.minor,
                          swm_system.nvrtc_builtins.suffix) < SWM_PATH_BYTES)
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
    swm_path_of_code((const void *)call->nvrtcVersion, loaded_path);
    if (!*loaded_path) (void)snprintf(loaded_path, sizeof loaded_path, "%s", path);
    open_builtins(strchr(path, '/') ? path : loaded_path, tried);
    return true;
}

/* `folders` is a pattern below the first `length` characters of `root`. */
static bool search_below(const char *root, size_t length, const char *folders, const char *name,
                         swm_text *tried) {
    char start[SWM_PATH_BYTES], pattern[256];
    (void)snprintf(start, sizeof start, "%.*s", (int)length, root);
    (void)snprintf(pattern, sizeof pattern, "%s/%s", folders, name);
    swm_use_slashes(start);
    swm_text_add(tried, "\n  %s%s", start, pattern);
    return swm_find_paths(start, pattern, true, open_nvrtc, tried) > 0;
}

/* Looks in the Python environment or the prefix that this code is installed in. */
static bool search_own_installation(const char *name, swm_text *tried) {
    char own[SWM_PATH_BYTES];
    swm_path_of_code(&swm_system, own);
    for (const swm_place_rule *place = swm_system.nvrtc_nearby; place->key; place++) {
        const char *end = strstr(own, place->key);
        if (end && search_below(own, (size_t)(end - own), place->below, name, tried)) return true;
    }
    return false;
}

static bool search_for(const char *name, swm_text *tried) {
    if (search_own_installation(name, tried) || open_nvrtc(tried, name)) return true;
    for (const swm_place_rule *place = swm_system.nvrtc_elsewhere; place->key; place++) {
        const char *root = *place->key ? swm_variable(place->key) : "";
        if (root && search_below(root, strlen(root), place->below, name, tried)) return true;
    }
    return false;
}

static bool search(int driver_major, swm_text *tried) {
    const char *chosen = swm_variable("SWEEPMILL_NVRTC");
    if (chosen) return open_nvrtc(tried, chosen);
    for (int major = driver_major; major >= SWM_OLDEST_CUDA; major--) {
        char name[32];
        (void)snprintf(name, sizeof name, "%s%d%s", swm_system.nvrtc.prefix, major,
                       swm_system.nvrtc.suffix);
        if (search_for(name, tried)) return true;
    }
    return false;
}

static bool load(int driver_major, swm_text *tried) {
    swm_lock_enter(&lock);
    const bool is_loaded = loaded_path[0] || search(driver_major, tried);
    swm_lock_leave(&lock);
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
