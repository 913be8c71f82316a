/* A GPU, and kernels compiled for it at run time. */
#ifndef SWM_CUDA_MODULE_H
#define SWM_CUDA_MODULE_H

#include "plan/backend.h"

/* One for each device, for the life of the process. */
typedef struct swm_gpu {
    int ordinal;
    int architecture; /* 90 for sm_90 */
    int multiprocessors;
    int threads_per_multiprocessor;
    int shared_bytes_per_block; /* the most that a kernel can ask for */
    int shared_bytes_per_multiprocessor;
    size_t memory_bytes;
    int has_pools;
    int handle;    /* the driver's */
    void *context; /* the primary one */
    void *pool;
    /* For what a plan uploads and computes once. Work on the default stream would spoil the capture
     * of any stream that waits for it. */
    swm_queue setup_queue;
    char name[256];
} swm_gpu;

/* Modules stay loaded for the life of the process, and equal requests share one. */
typedef struct swm_module swm_module;
typedef struct swm_function swm_function;

/* Compiles an embedded file, such as "cuda/kernels/pass.cu", or finds it in the cache. The file
 * may include any embedded header by its path below src/, and `generated` as "generated.cuh". */
swm_status swm_module_load(swm_gpu *gpu, const char *file, const char *generated,
                           swm_module **module, swm_error *error);

/* Finds an extern "C" kernel and allows it `shared_bytes` of dynamic shared memory. `resident`,
 * unless NULL, gets how many of its blocks of `threads` fit a multiprocessor. */
swm_status swm_module_function(swm_gpu *gpu, swm_module *module, const char *name, int threads,
                               int shared_bytes, swm_function **function, int *resident,
                               swm_error *error);

/* The local memory of each thread, which holds what its registers have no room for. */
swm_status swm_spilled_bytes(swm_gpu *gpu, swm_function *function, int *bytes, swm_error *error);

/* Grids and blocks have one dimension, and a kernel takes one struct by value. */
typedef struct swm_launch {
    swm_function *function;
    int64_t blocks;
    int threads;
    int shared_bytes;
    const void *arguments;
    /* Blocks that are placed while an earlier kernel runs go wherever that leaves room. A grid that
     * does not fill the GPU is spread evenly only if it waits. */
    bool waits;
} swm_launch;

swm_status swm_gpu_launch(swm_gpu *gpu, const swm_launch *launch, swm_queue queue,
                          swm_error *error);
swm_status swm_gpu_clear(swm_gpu *gpu, void *data, int64_t bytes, swm_queue queue,
                         swm_error *error);

/* The halves of the back end. */
extern const swm_compute swm_cuda_compute;
extern const swm_transport swm_cuda_transport;

#endif
