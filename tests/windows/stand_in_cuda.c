/* Under their names, it plays nvcuda.dll with one GPU, NVRTC, and NVRTC's builtins, as far as the
 * search for them goes. STAND_IN_DRIVER and STAND_IN_NVRTC give versions, such as 12040. */
#include "cuda/runtime/declarations.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((constructor)) static void announce(void) {
    fputs("a stand-in was loaded\n", stderr);
}

static int version(const char *variable) {
    const char *value = getenv(variable);
    return value ? (int)strtol(value, NULL, 10) : 12040;
}

static unsigned answer(const char *name, int *first, int *second) {
    if (!strcmp(name, "cuDriverGetVersion")) *first = version("STAND_IN_DRIVER");
    if (!strcmp(name, "cuDeviceGetCount") || !strcmp(name, "nvrtcGetNumSupportedArchs")) *first = 1;
    if (!strcmp(name, "cuDeviceGetAttribute")) *first = 8;
    if (!strcmp(name, "cuDeviceGetName")) memcpy(first, "Stand-in", sizeof "Stand-in");
    if (!strcmp(name, "nvrtcGetSupportedArchs")) *first = 80;
    if (!strcmp(name, "nvrtcVersion")) {
        *first = version("STAND_IN_NVRTC") / 1000;
        *second = version("STAND_IN_NVRTC") % 1000 / 10;
    }
    return 0;
}

#define EXPORT(NAME, ...)                                                                          \
    __declspec(dllexport) unsigned NAME(int *first, int *second) {                                 \
        return answer(#NAME, first, second);                                                       \
    }

SWM_DRIVER_FUNCTIONS(EXPORT)
SWM_NVRTC_FUNCTIONS(EXPORT)
