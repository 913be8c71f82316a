/* Inner tiles keep away from every end of the data, so a kernel can work on them without the tests
 * that the others need. On narrow data those tests take more instructions than the work does. */
#ifndef SWM_CUDA_INNER_TILES_H
#define SWM_CUDA_INNER_TILES_H

#include "cuda/tiling.h"

/* For a tiling whose tile and halo are settled. */
swm_inner_axes swm_inner_axes_of(const swm_pass *pass, const swm_tiling *tiling);

swm_inner_tiles swm_inner_tiles_of(const swm_pass *pass, const swm_access *access,
                                   const swm_tiling *tiling, const swm_job *job);

#endif
