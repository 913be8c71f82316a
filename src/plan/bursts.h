/* The memory of a search for bursts (math/bursts.h), which is the same on every device.
 *
 * The sink's state has the tails of all rows so far, and then the marks of the last one, for a
 * multiple of 32 columns. A job whose rows reach the input's end also gives the bursts that are
 * open there. If that end is learnt later, a job of no rows gives them. */
#ifndef SWM_PLAN_BURSTS_H
#define SWM_PLAN_BURSTS_H

#include "math/bursts.h"
#include "plan/backend.h"

int64_t swm_burst_state_bytes(const swm_pass *pass);
int64_t swm_burst_pyramid_bytes(const swm_pass *pass, int64_t rows);

/* Whether a later job will need the state after this one. */
static inline bool swm_leaves_bursts_open(const swm_pass *pass, const swm_job *job) {
    return swm_sink_finds_bursts(&pass->sinks[0]) && job->first + job->count != job->records;
}

swm_burst_search swm_burst_search_of(const swm_pass *pass, const swm_job *job, u32 *marks,
                                     void *pyramid);

/* On the host. `earlier` is the state after so many records, and `later` that of the next ones
 * alone. The first becomes the state after both. */
void swm_join_burst_states(void *earlier, const void *later, int64_t bytes, int64_t records);

#endif
