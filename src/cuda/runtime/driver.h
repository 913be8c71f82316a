/* The CUDA driver, loaded at run time, and the GPUs that it knows. */
#ifndef SWM_CUDA_DRIVER_H
#define SWM_CUDA_DRIVER_H

#include "cuda/runtime/declarations.h"
#include "cuda/runtime/module.h"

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

/* The GPU that allocated device or managed memory. Loads the driver. */
swm_status swm_driver_find_gpu(const void *data, int *ordinal, swm_error *error);

/* Gives the GPU its context and pool, unless it has them. */
swm_status swm_gpu_open(swm_gpu *gpu, swm_error *error);

/* Fails in a child that was forked after the driver was loaded. */
swm_status swm_check_not_forked(swm_error *error);

/* What swm_gpu_enter changed of the calling thread. */
typedef struct swm_visit {
    bool is_pushed;
    unsigned capture_mode;
} swm_visit;

/* Makes the GPU's context current, and relaxes the thread's capture mode: in the default mode,
 * allocating or waiting fails, and spoils the graph, while any thread captures one.
 * swm_gpu_leave restores both, and explains `result`, which is the driver's answer to the attempt
 * to do `action`. */
swm_status swm_gpu_enter(const swm_gpu *gpu, swm_visit *visit, swm_error *error);
swm_status swm_gpu_leave(swm_visit visit, unsigned result, const char *action, swm_error *error);

/* Makes one call of the driver in the GPU's context, and returns from the calling function. */
#define SWM_RETURN_ON_GPU(gpu, error, action, driver_call)                                         \
    do {                                                                                           \
        swm_visit visit_;                                                                          \
        SWM_TRY(swm_gpu_enter(gpu, &visit_, error));                                               \
        return swm_gpu_leave(visit_, driver_call, action, error);                                  \
    } while (0)

static inline CUdeviceptr swm_device_address(const void *data) { return (uintptr_t)data; }

#endif
