/* Channels that alternate sample by sample lie as one long record does. A pass that only reduces
 * each column can take them as that, in wide loads, and part the results as it hands them over. */
#ifndef SWM_CUDA_JOINING_H
#define SWM_CUDA_JOINING_H

#include "plan/backend.h"

/* Whether that is possible for some jobs, and whether it is for this one. */
bool swm_may_join_channels(const swm_pass *pass);
bool swm_can_join_channels(const swm_pass *pass, const swm_job *job);

/* With one channel, which has the samples of all. */
swm_pass swm_joined_pass(const swm_pass *pass);
swm_job swm_joined_job(const swm_job *job);

#endif
