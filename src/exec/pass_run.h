/* What the parts of the executor share. executor.c picks a pass, advance.c finds its next job,
 * sinks.c runs that and hands on the results, and sources.c keeps them for later passes. */
#ifndef SWM_EXEC_PASS_RUN_H
#define SWM_EXEC_PASS_RUN_H

#include "exec/executor.h"

/* One pass of an executor. */
typedef struct swm_pass_run {
    swm_executor *executor;
    const swm_pass *pass;
    const swm_pass_memory *memory;
    swm_kernel *kernel;
    swm_progress *progress;
} swm_pass_run;

static inline swm_pass_run swm_pass_run_of(swm_executor *executor, int pass) {
    return (swm_pass_run){executor, &executor->engine->program->passes[pass],
                          &executor->memory->passes[pass], executor->engine->runners[pass].kernel,
                          &executor->passes[pass]};
}

static inline swm_slot_count *swm_slot_counts(const swm_pass_run *run, int sink) {
    return &run->executor->counts[run->memory->sinks[sink].first_slot];
}

/* Whether some peaks of the last job are not yet written. */
static inline bool swm_is_searching(const swm_progress *progress) {
    return progress->search.written < progress->search.found;
}

/* The bytes of `passes` and `sources`. */
static inline int64_t swm_progress_bytes(const swm_program *program) {
    return program->pass_count * (int64_t)sizeof(swm_progress) +
           program->source_count * (int64_t)sizeof(swm_source_state);
}

/* ---- sources.c ---- */

/* The first record of a source, at most `stop`, that any pass will read again. */
int64_t swm_first_needed(const swm_executor *executor, int source, int64_t stop);
/* Whether no reader lags too far behind for the source to take another block. */
bool swm_source_has_room(const swm_executor *executor, int source);
/* Makes room at the end of `held`, a view of the source's buffer, for `count` records from `first`
 * on. */
swm_status swm_make_room(swm_executor *executor, int source, swm_view *held, int64_t first,
                         int64_t count);

/* ---- sinks.c ---- */

/* Runs a job for every sink of the pass. `batch` tells of the results of its rows, or of its whole
 * groups, and whether it is the last job. */
swm_status swm_run_job(const swm_pass_run *run, swm_job *job, swm_batch batch);
/* Merges a job's batches into the slots of the pass's only sink, from `slot` on. Those are either
 * all empty or all not. */
swm_status swm_merge_job(const swm_pass_run *run, swm_job *job, int64_t slot, int64_t terms);
/* Searches a job's rows for peaks, unless that is done, and hands on a block of them. */
swm_status swm_search_job(const swm_pass_run *run, swm_job *job, int64_t terms);
/* Hands on a block of a sink's slots, from `slot` on, as its results from `first` on. */
swm_status swm_give_slots(const swm_pass_run *run, int sink, int64_t slot, int64_t first,
                          bool may_end);
/* Tells a sink's readers that its next result has that index, or that there is none. */
swm_status swm_give_nothing(const swm_pass_run *run, int sink, int64_t next, bool has_ended);
/* Copies from the workspace to any place, and waits for that. */
swm_status swm_executor_fetch(const swm_executor *executor, void *to, const void *from,
                              int64_t bytes);
/* Adds the values that a sink has left out, if it is a histogram. */
swm_status swm_add_outside(const swm_pass_run *run, int sink, int64_t *outside);

/* ---- advance.c ---- */

/* Does the pass's next piece of work, if it can, and says whether it did. */
swm_status swm_advance(const swm_pass_run *run, bool *has_moved);

#endif
