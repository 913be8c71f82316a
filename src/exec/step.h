/* What the parts of the block loop share: executor.c moves records between passes, walk.c cuts them
 * into jobs, and sinks.c runs those and hands on their results. */
#ifndef SWM_EXEC_STEP_H
#define SWM_EXEC_STEP_H

#include "exec/executor.h"

/* Records on offer to a pass. Those before `view.first` that it has not seen were lost. */
typedef struct swm_supply {
    swm_view view;
    int64_t terms; /* the input records in each of the new ones */
    bool is_last;
} swm_supply;

/* One pass of an executor. */
typedef struct swm_step {
    swm_executor *executor;
    const swm_pass *pass;
    const swm_pass_plan *plan;
    const swm_runner *runner;
    swm_progress *progress;
} swm_step;

static inline swm_step swm_step_of(swm_executor *executor, int pass) {
    return (swm_step){executor, &executor->engine->program->passes[pass],
                      &executor->memory->passes[pass], &executor->engine->runners[pass],
                      &executor->passes[pass]};
}

static inline swm_tally *swm_step_tallies(const swm_step *step, int sink) {
    return &step->executor->tallies[step->plan->sinks[sink].first_tally];
}

/* ---- executor.c ---- */

/* Room for a sink's results from `first` on, in its output or on its buffer. */
swm_status swm_step_reserve(const swm_step *step, int sink, int64_t first, int64_t count,
                            void **room);
/* Hands on what was reserved. No results, which need no room, can mark a gap or the end. */
swm_status swm_step_deliver(const swm_step *step, int sink, int64_t count, swm_batch batch);

/* ---- walk.c ---- */

swm_status swm_step_walk(const swm_step *step, swm_supply supply);

/* ---- sinks.c ---- */

/* Runs a job for every sink of the pass. `batch` tells of the results of its rows, or of its whole
 * groups, and whether it is the last job. */
swm_status swm_step_run(const swm_step *step, swm_job *job, swm_batch batch);
/* Merges a job's batches into the slots of the pass's only sink, from `slot` on. Those are either
 * all empty or all not. */
swm_status swm_step_merge(const swm_step *step, swm_job *job, int64_t slot, int64_t terms);
/* Gives a sink's slots as its results from `first` on. */
swm_status swm_step_give_slots(const swm_step *step, int sink, int64_t first, bool is_last);
/* Copies from the workspace to any place, and waits for that. */
swm_status swm_executor_fetch(const swm_executor *executor, void *to, const void *from,
                              int64_t bytes);
/* Adds the values that a sink has left out, if it is a histogram. */
swm_status swm_step_add_outside(const swm_step *step, int sink, int64_t *outside);

#endif
