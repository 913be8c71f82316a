/* The CUDA driver, loaded at run time, and the GPUs that it knows. */
#ifndef SWM_CUDA_DRIVER_H
#define SWM_CUDA_DRIVER_H

#include "cuda/declarations.h"
#include "cuda/module.h"

#include <stdint.h>

enum { SWM_OLDEST_CUDA = 12, SWM_OLDEST_ARCHITECTURE = 75 };

typedef struct swm_driver_functions {
    SWM_DRIVER_FUNCTIONS(SWM_FUNCTION_POINTER)
} swm_driver_functions;

typedef struct swm_driver {
    swm_driver_functions call;
    int major, minor; /* the latest CUDA that it runs */
    int gpu_count;
    swm_gpu *gpus;
} swm_driver;

/* Filled by the first swm_driver_load that succeeds. */
extern swm_driver swm_cuda;

swm_status swm_driver_load(swm_error *error);

/* Gives the GPU its context and pool, unless it has them. */
swm_status swm_gpu_open(swm_gpu *gpu, swm_error *error);

/* Fails in a child that was forked after the driver was loaded. */
swm_status swm_check_not_forked(swm_error *error);

/* Makes the GPU's context current. swm_gpu_leave restores the caller's, and explains `result`,
 * which is the driver's answer to the attempt to do `action`. */
swm_status swm_gpu_enter(const swm_gpu *gpu, bool *is_pushed, swm_error *error);
swm_status swm_gpu_leave(bool is_pushed, unsigned result, const char *action, swm_error *error);

/* Makes one call of the driver in the GPU's context, and returns from the calling function. */
#define SWM_RETURN_ON_GPU(gpu, error, action, driver_call)                                         \
    do {                                                                                           \
        bool is_pushed_ = false;                                                                   \
        SWM_TRY(swm_gpu_enter(gpu, &is_pushed_, error));                                           \
        return swm_gpu_leave(is_pushed_, driver_call, action, error);                              \
    } while (0)

static inline CUdeviceptr swm_device_address(const void *data) { return (uintptr_t)data; }

#endif
