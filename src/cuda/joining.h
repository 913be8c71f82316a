/* A pass that treats all channels alike can take them as part of another axis, if they lie in
 * memory as that axis would go on. It then has one channel, and longer stretches of neighbouring
 * values. */
#ifndef SWM_CUDA_JOINING_H
#define SWM_CUDA_JOINING_H

#include "plan/backend.h"

typedef enum swm_joining {
    SWM_JOINS_NOTHING,
    /* Channels that alternate are one long record to a pass that only reduces each column. It parts
     * the results as it hands them over. */
    SWM_JOINS_SAMPLES,
    /* Each channel of a record is a record, to a pass that only works along samples. */
    SWM_JOINS_RECORDS,
    /* The terms of a reduction of alternating channels, or of groups down one column, are a record
     * for each result. */
    SWM_JOINS_TERMS
} swm_joining;

/* What the pass can do for some jobs, and whether it can for this one. */
swm_joining swm_joining_of(const swm_pass *pass);
bool swm_can_join_job(const swm_pass *pass, const swm_job *job);

swm_pass swm_joined_pass(const swm_pass *pass);
swm_job swm_joined_job(const swm_pass *pass, const swm_job *job);

#endif
