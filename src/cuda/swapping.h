/* Channels of one sample each lie just as the samples of one channel do, in results and in all that
 * is kept between jobs. So a pass that only works along records can be compiled as either. */
#ifndef SWM_CUDA_SWAPPING_H
#define SWM_CUDA_SWAPPING_H

#include "plan/backend.h"

/* Whether that pays for some jobs, and whether it does for those like this one. */
bool swm_may_swap(const swm_pass *pass);
bool swm_swapping_pays(const swm_pass *pass, const swm_job *usual);

/* With its channels as samples, and its samples as channels. */
swm_pass swm_swapped_pass(const swm_pass *pass);
swm_job swm_swapped_job(const swm_pass *pass, const swm_job *job);

#endif
