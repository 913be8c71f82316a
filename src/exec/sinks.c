/* Runs jobs into their sinks, and keeps the state of those that gather rows. */
#include "exec/step.h"

#include "base/error.h"
#include "base/sizes.h"

static void *in_workspace(const swm_executor *executor, int64_t offset) {
    return executor->workspace && offset >= 0 ? executor->workspace + offset : NULL;
}

static char *state_of(const swm_step *step, int sink, int64_t slot) {
    const swm_sink_plan *plan = &step->plan->sinks[sink];
    return in_workspace(step->executor, plan->state_offset + slot * plan->state_bytes);
}

static swm_status begin_job(const swm_step *step, swm_job *job) {
    const swm_executor *executor = step->executor;
    job->scratch = in_workspace(executor, step->plan->scratch_offset);
    if (!executor->destination.cancelled(executor->destination.self)) return SWM_OK;
    return swm_fail(executor->error, SWM_CANCELLED, "the run was cancelled");
}

static swm_status launch(const swm_step *step, swm_job *job) {
    const swm_executor *executor = step->executor;
    SWM_TRY(begin_job(step, job));
    if (!swm_pass_is_hollow(step->pass))
        return swm_runner_launch(step->runner, job,
                                 in_workspace(executor, step->plan->baseline_offset),
                                 executor->queue, executor->error);
    for (int s = 0; s < step->pass->sink_count; s++) {
        const int64_t records = swm_sink_is_running(&step->pass->sinks[s]) ? 1 : job->count;
        if (job->targets[s].result)
            SWM_TRY(swm_runner_write_nothing(step->runner, s, job->targets[s].result, records,
                                             executor->queue, executor->error));
    }
    return SWM_OK;
}

/* A histogram of peaks holds the records that were searched, whether they had peaks or not. */
static void count_searched(const swm_step *step, int64_t terms) {
    for (int p = step->plan->sinks[0].results.first_reader; p >= 0;) {
        const swm_step reader = swm_step_of(step->executor, p);
        swm_step_tallies(&reader, 0)->terms += terms;
        p = reader.plan->next_reader;
    }
}

static swm_status find_peaks(const swm_step *step, swm_job *job, int64_t terms) {
    const swm_executor *executor = step->executor;
    const swm_compute *compute = executor->engine->backend.compute;
    swm_kernel *kernel = step->runner->kernel;
    const int64_t block = step->plan->sinks[0].results.block;
    const swm_pass_plan *source = &executor->memory->passes[step->pass->source_pass];
    int64_t found = 0;
    job->marks = in_workspace(executor, source->sinks[step->pass->source_sink].marks_offset);
    SWM_TRY(begin_job(step, job));
    if (kernel)
        SWM_TRY(compute->count_peaks(kernel, job, executor->queue, &found, executor->error));
    count_searched(step, job->count * terms);
    if (step->pass->sinks[0].output < 0) terms = 0;
    for (int64_t done = 0; done < found; done += block) {
        const int64_t first = step->progress->sinks[0].next, count = swm_min(found - done, block);
        void *table = NULL;
        SWM_TRY(swm_step_reserve(step, 0, first, count, &table));
        if (table)
            SWM_TRY(compute->write_peaks(kernel, job, done, count, table, executor->queue,
                                         executor->error));
        SWM_TRY(swm_step_deliver(step, 0, count, (swm_batch){first, terms, false}));
    }
    return SWM_OK;
}

static int64_t results_of(const swm_sink *sink, const swm_job *job, bool is_last) {
    if (swm_sink_is_running(sink)) return is_last;
    return sink->kind == SWM_SINK_GROUPS ? job->batches : job->count;
}

static swm_status aim(const swm_step *step, int s, swm_job *job, swm_batch batch) {
    const swm_sink *sink = &step->pass->sinks[s];
    swm_target *target = &job->targets[s];
    const bool is_running = swm_sink_is_running(sink);
    const int64_t results = results_of(sink, job, batch.ended);
    const int64_t earlier = is_running ? swm_step_tallies(step, s)->rows : 0;
    *target = (swm_target){.opens = earlier == 0, .rows = earlier + job->count};
    if (is_running) target->state = state_of(step, s, 0);
    target->marks = in_workspace(step->executor, step->plan->sinks[s].marks_offset);
    if (!results) return SWM_OK;
    return swm_step_reserve(step, s, is_running ? 0 : batch.first, results, &target->result);
}

swm_status swm_step_run(const swm_step *step, swm_job *job, swm_batch batch) {
    const swm_pass *pass = step->pass;
    if (pass->sinks[0].kind == SWM_SINK_PEAKS) return find_peaks(step, job, batch.terms);
    for (int s = 0; s < pass->sink_count; s++) SWM_TRY(aim(step, s, job, batch));
    SWM_TRY(launch(step, job));

    /* Delivering may stall, and a snapshot be taken meanwhile, so all tallies come first. */
    for (int s = 0; s < pass->sink_count; s++) {
        if (!swm_sink_is_running(&pass->sinks[s])) continue;
        swm_tally *tally = swm_step_tallies(step, s);
        tally->rows += job->count;
        tally->terms += job->count * batch.terms;
    }
    for (int s = 0; s < pass->sink_count; s++) {
        const int64_t results = results_of(&pass->sinks[s], job, batch.ended);
        const swm_batch total = {0, swm_step_tallies(step, s)->terms, true};
        if (results)
            SWM_TRY(swm_step_deliver(step, s, results,
                                     swm_sink_is_running(&pass->sinks[s]) ? total : batch));
    }
    return SWM_OK;
}

swm_status swm_step_merge(const swm_step *step, swm_job *job, int64_t slot, int64_t terms) {
    swm_tally *tallies = swm_step_tallies(step, 0) + slot;
    job->targets[0] = (swm_target){.state = state_of(step, 0, slot),
                                   .opens = tallies->rows == 0,
                                   .rows = tallies->rows + job->count};
    SWM_TRY(launch(step, job));
    for (int64_t b = 0; b < job->batches; b++) {
        tallies[b].rows += job->count;
        tallies[b].terms += job->count * terms;
    }
    return SWM_OK;
}

/* How many slots from `slot` on, a block at most, have the same tally. */
static int64_t slots_alike(const swm_step *step, int sink, int64_t slot) {
    const swm_sink_plan *plan = &step->plan->sinks[sink];
    const swm_tally *tally = swm_step_tallies(step, sink) + slot;
    const int64_t most = swm_min(plan->slots - slot, plan->results.block);
    int64_t count = 1;
    while (count < most && tally[count].rows == tally->rows && tally[count].terms == tally->terms)
        count++;
    return count;
}

static swm_status write_slots(const swm_step *step, int sink, int64_t slot, int64_t count,
                              void *result) {
    const swm_executor *executor = step->executor;
    const swm_target target = {.result = result,
                               .state = state_of(step, sink, slot),
                               .rows = swm_step_tallies(step, sink)[slot].rows};
    if (target.rows == 0 || swm_pass_is_hollow(step->pass))
        return swm_runner_write_nothing(step->runner, sink, result, count, executor->queue,
                                        executor->error);
    return executor->engine->backend.compute->finish(step->runner->kernel, sink, &target, count,
                                                     executor->queue, executor->error);
}

swm_status swm_step_give_slots(const swm_step *step, int sink, int64_t first, bool is_last) {
    const int64_t slots = step->plan->sinks[sink].slots;
    for (int64_t slot = 0, count = 0; slot < slots; slot += count) {
        count = slots_alike(step, sink, slot);
        const swm_batch batch = {first + slot, swm_step_tallies(step, sink)[slot].terms,
                                 is_last && slot + count == slots};
        void *room = NULL;
        SWM_TRY(swm_step_reserve(step, sink, batch.first, count, &room));
        SWM_TRY(write_slots(step, sink, slot, count, room));
        SWM_TRY(swm_step_deliver(step, sink, count, batch));
    }
    return SWM_OK;
}

swm_status swm_executor_fetch(const swm_executor *executor, void *to, const void *from,
                              int64_t bytes) {
    const swm_backend *backend = &executor->engine->backend;
    SWM_TRY(backend->transport->copy(backend, to, from, bytes, executor->queue, executor->error));
    return backend->transport->wait_for_queue(backend, executor->queue, executor->error);
}

swm_status swm_step_add_outside(const swm_step *step, int sink, int64_t *outside) {
    if (step->pass->sinks[sink].kind != SWM_SINK_HISTOGRAM || swm_pass_is_hollow(step->pass) ||
        swm_step_tallies(step, sink)->rows == 0)
        return SWM_OK;
    int64_t count = 0;
    SWM_TRY(swm_executor_fetch(step->executor, &count, state_of(step, sink, 1) - sizeof count,
                               sizeof count));
    *outside += count;
    return SWM_OK;
}

swm_status swm_executor_count(swm_executor *executor, swm_counters *counters) {
    const swm_program *program = executor->engine->program;
    counters->records_left_over = 0;
    counters->values_outside = executor->outside;
    for (int p = 0; p < program->pass_count; p++) {
        const swm_step step = swm_step_of(executor, p);
        for (int s = 0; s < step.pass->sink_count; s++)
            SWM_TRY(swm_step_add_outside(&step, s, &counters->values_outside));
        /* What is left over adds up along a branch, but branches leave the same records. */
        int64_t left_over = 0;
        for (int q = p; q != SWM_SOURCE_INPUT; q = program->passes[q].source_pass)
            left_over += executor->passes[q].left_over;
        counters->records_left_over = swm_max(counters->records_left_over, left_over);
    }
    return SWM_OK;
}
