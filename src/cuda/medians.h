/* The host's side of kernels/medians.cuh. */
#ifndef SWM_CUDA_MEDIANS_H
#define SWM_CUDA_MEDIANS_H

#include "cuda/kernel.h"
#include "cuda/writer.h"

/* NULL if the pass has none. */
static inline const swm_operator *swm_median_of(const swm_pass *pass) {
    return swm_operator_that(pass, SWM_WALK_MEDIAN);
}

/* ---- tilings/medians.c ---- */

swm_median_method swm_median_method_of(const swm_operator *op);
/* The integers of up to 16 bits that its terms are converted from; else the terms' own type. */
swm_type swm_counted_type(const swm_pass *pass);
/* The neighbouring windows that a thread takes together. */
int swm_median_run(const swm_operator *op, const swm_tiling *tiling);
/* The terms that a thread holds, in a wavelet matrix or a radix selection. */
int swm_median_keys(const swm_operator *op, const swm_tiling *tiling);
int64_t swm_median_shared_bytes(const swm_operator *op, const swm_tiling *tiling);
int swm_median_resident_blocks(const swm_pass *pass, const swm_tiling *tiling);

/* ---- medians.c. These do nothing for a pass that has no use for them. ---- */

void swm_add_median(swm_writer *w, const swm_access *access, const swm_tiling *tiling);
swm_status swm_find_digit_functions(const swm_kernel *kernel, swm_module *module,
                                    swm_variant *variant, swm_error *error);
int64_t swm_selection_bytes(const swm_pass *pass, int64_t rows);
/* Leaves the medians of a job in `scratch`, for run_pass. */
swm_status swm_select_by_launches(const swm_kernel *kernel, const swm_variant *variant,
                                  swm_pass_arguments *arguments, char *scratch, swm_queue queue,
                                  swm_error *error);

#endif
