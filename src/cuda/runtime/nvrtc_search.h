/* Finds and loads NVRTC, CUDA's run-time compiler. */
#ifndef SWM_CUDA_NVRTC_SEARCH_H
#define SWM_CUDA_NVRTC_SEARCH_H

#include "base/text.h"
#include "cuda/runtime/declarations.h"
#include "sweepmill.h"

typedef struct swm_nvrtc_functions {
    SWM_NVRTC_FUNCTIONS(SWM_FUNCTION_POINTER)
} swm_nvrtc_functions;

typedef struct swm_nvrtc {
    swm_nvrtc_functions call;
    int major, minor;
    int architectures[64]; /* rising, and then 0 */
} swm_nvrtc;

/* Filled by the first swm_nvrtc_load that succeeds. */
extern swm_nvrtc swm_compiler;

/* Takes the latest NVRTC whose code a driver for CUDA `driver_major` runs. */
swm_status swm_nvrtc_load(int driver_major, swm_error *error);

/* The version and path, or every place that was tried. */
void swm_nvrtc_describe(int driver_major, swm_text *text);

#endif
