/* Most operators want the values of a line side by side. Where those lie far apart, as with many
 * alternating channels or a transposed input, each load would use little of its sector. A job then
 * first copies its main input into scratch, in the order that suits it. */
#ifndef SWM_CUDA_REARRANGING_H
#define SWM_CUDA_REARRANGING_H

#include "cuda/runtime/module.h"

typedef struct swm_rearranger {
    swm_function *function; /* NULL for a pass that reads its input where it lies */
    int lines, across;      /* see kernels/rearranging.cu */
} swm_rearranger;

/* What the copy adds to the scratch of a job with so many rows in all. */
int64_t swm_rearranged_bytes(const swm_gpu *gpu, const swm_pass *pass, int64_t rows);
bool swm_rearranging_pays(const swm_gpu *gpu, const swm_pass *pass, const swm_job *usual);
/* For a job of such a pass. False if its values are not aligned, or adjoin already. */
bool swm_can_rearrange(const swm_pass *pass, const swm_job *job);

/* The job that reads the copy, and has the rest of the scratch. */
swm_job swm_rearranged_job(const swm_pass *pass, const swm_job *job);

swm_status swm_prepare_rearranger(swm_gpu *gpu, const swm_pass *pass, const swm_job *usual,
                                  swm_rearranger *rearranger, swm_error *error);
swm_status swm_rearrange(swm_gpu *gpu, const swm_rearranger *rearranger, const swm_pass *pass,
                         const swm_job *job, swm_queue queue, swm_error *error);

#endif
