/* Cuts the rows of a pass into jobs. Runs, streams and Dask's parts all go through here. */
#ifndef SWM_PLAN_JOBS_H
#define SWM_PLAN_JOBS_H

#include "plan/backend.h"

/* The records of an input as the pass numbers them, from a view of all that its source holds. */
swm_view swm_input_view(const swm_input *input, swm_view source);

/* What a pass's inputs hold. */
typedef struct swm_supply {
    swm_view inputs[SWM_PASS_INPUTS];
    int64_t records; /* on level 0 in all, or SWM_ENDLESS */
} swm_supply;

/* Makes the job for as many of `rows` as one can take, and at most `most`, and gives their number.
 * The job still lacks its targets and scratch. A last short group is a job of its own. With a sink
 * that has batches, it is one of:
 *
 *   GROUPS    a batch for each whole group, or else the part of one group
 *   CYCLE     whole turns, or else part of one, with a batch for each slot; slot 0 is row `origin`
 *   CHANNELS  a batch for each row, whose channels become the job's rows */
int64_t swm_cut_job(const swm_pass *pass, const swm_supply *supply, swm_range rows, int64_t most,
                    int64_t origin, swm_job *job);

/* Makes the job for one row of a group operator, whose terms, all or some, are the records that the
 * inputs hold. */
void swm_cut_group_job(const swm_pass *pass, const swm_supply *terms, int64_t row, swm_job *job);

/* The most rows and batches of any job that takes at most `rows` rows. */
void swm_largest_job(const swm_pass *pass, int64_t rows, int64_t *count, int64_t *batches);

#endif
