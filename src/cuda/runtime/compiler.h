/* Turns an embedded file into an image that the driver loads. NVRTC must be loaded. */
#ifndef SWM_CUDA_COMPILER_H
#define SWM_CUDA_COMPILER_H

#include "cuda/runtime/cache.h"
#include "sweepmill.h"

typedef struct swm_compilation {
    const char *file;
    const char *generated;
    int architecture;
} swm_compilation;

/* Covers everything that the image depends on. */
swm_hash swm_compilation_key(const swm_compilation *compilation);

/* The folder that SWEEPMILL_DUMP names, or NULL. Each compilation leaves its generated header, its
 * image and the compiler's report there. */
const char *swm_dump_folder(void);

swm_status swm_compile(const swm_compilation *compilation, swm_bytes *image, swm_error *error);

#endif
