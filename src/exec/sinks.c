/* Runs jobs into their sinks, keeps the state of those that gather rows, and hands on results. */
#include "exec/pass_run.h"

#include "base/error.h"
#include "plan/bursts.h"

static void *in_workspace(const swm_executor *executor, int64_t offset) {
    return executor->workspace && offset >= 0 ? executor->workspace + offset : NULL;
}

static char *state_of(const swm_pass_run *run, int sink, int64_t slot) {
    return in_workspace(run->executor, run->memory->sinks[sink].state_offset +
                                           slot * swm_slot_bytes(&run->pass->sinks[sink]));
}

/* ---- Handing on ---- */

/* Room for a sink's results from `first` on, in its output or in its buffer. */
static swm_status reserve(const swm_pass_run *run, int s, int64_t first, int64_t count,
                          void **room) {
    swm_executor *executor = run->executor;
    const swm_sink *sink = &run->pass->sinks[s];
    if (sink->output >= 0)
        return executor->destination.reserve(executor->destination.self, sink->output, count, room,
                                             executor->error);
    swm_view *held = &executor->sources[sink->source].view;
    SWM_TRY(swm_make_room(executor, sink->source, held, first, count));
    *room = (void *)swm_view_part(*held, first, first + count).data;
    return SWM_OK;
}

static swm_status deliver(const swm_pass_run *run, int s, int64_t count, swm_batch batch) {
    swm_executor *executor = run->executor;
    const swm_sink *sink = &run->pass->sinks[s];
    run->progress->sinks[s].next = batch.first + count;
    run->progress->sinks[s].has_ended = batch.ended;
    if (sink->output >= 0)
        return executor->destination.commit(executor->destination.self, sink->output, count, batch,
                                            executor->error);
    swm_source_state *source = &executor->sources[sink->source];
    source->view.stop = batch.first + count;
    if (batch.ended) source->view.records = source->view.stop;
    if (count) source->terms = batch.terms;
    return SWM_OK;
}

swm_status swm_give_nothing(const swm_pass_run *run, int s, int64_t next, bool has_ended) {
    const swm_sink *sink = &run->pass->sinks[s];
    if (sink->output < 0)
        SWM_TRY(swm_make_room(run->executor, sink->source,
                              &run->executor->sources[sink->source].view, next, 0));
    return deliver(run, s, 0, (swm_batch){next, 1, has_ended});
}

/* ---- Jobs ---- */

static void lend_memo(const swm_pass_run *run, swm_job *job) {
    const swm_memo_size *memo = &run->memory->memo;
    swm_range *served = &run->progress->memo_rows;
    if (memo->bytes == 0 || job->count > memo->job_rows) return;
    if (served->stop != job->first || swm_range_length(*served) + job->count > memo->rows)
        served->first = job->first;
    served->stop = job->first + job->count;
    job->memo = in_workspace(run->executor, run->memory->memo_offset);
    job->memo_rows = job->first - served->first;
}

static swm_status begin_job(const swm_pass_run *run, swm_job *job) {
    const swm_executor *executor = run->executor;
    job->scratch = in_workspace(executor, run->memory->scratch_offset);
    job->carry = in_workspace(executor, run->memory->carry_offset);
    lend_memo(run, job);
    if (!executor->destination.cancelled(executor->destination.self)) return SWM_OK;
    return swm_fail(executor->error, SWM_CANCELLED, "the run was cancelled");
}

static int64_t results_of(const swm_sink *sink, const swm_job *job, bool is_last) {
    if (swm_sink_is_running(sink)) return is_last ? swm_slot_records(sink) : 0;
    return swm_sink_has_batches(sink) ? job->batches : job->count;
}

static swm_status write_nothing(const swm_pass_run *run, int s, void *result, int64_t records) {
    const swm_executor *executor = run->executor;
    const swm_sink *sink = &run->pass->sinks[s];
    return swm_write_nothing(&executor->engine->backend, sink, result,
                             records * sink->result.channels * sink->result.samples,
                             executor->queue, executor->error);
}

static swm_status launch(const swm_pass_run *run, swm_job *job) {
    const swm_executor *executor = run->executor;
    const swm_interruption interruption = {executor->destination.cancelled,
                                           executor->destination.self};
    SWM_TRY(begin_job(run, job));
    swm_status status = SWM_OK;
    job->interruption = &interruption;
    if (run->kernel)
        status = executor->engine->backend.compute->run(run->kernel, job, executor->queue,
                                                        executor->error);
    job->interruption = NULL;
    for (int s = 0; !run->kernel && s < run->pass->sink_count; s++)
        if (job->targets[s].result)
            SWM_TRY(write_nothing(run, s, job->targets[s].result,
                                  results_of(&run->pass->sinks[s], job, true)));
    return status;
}

static swm_status aim(const swm_pass_run *run, int s, swm_job *job, swm_batch batch) {
    const swm_sink *sink = &run->pass->sinks[s];
    swm_target *target = &job->targets[s];
    const bool is_running = swm_sink_is_running(sink);
    const int64_t results = results_of(sink, job, batch.ended);
    const int64_t earlier = is_running ? swm_slot_counts(run, s)->rows : 0;
    *target = (swm_target){.opens = earlier == 0, .rows = earlier + job->count};
    if (is_running) target->state = state_of(run, s, 0);
    target->marks = in_workspace(run->executor, run->memory->sinks[s].marks_offset);
    return results ? reserve(run, s, is_running ? 0 : batch.first, results, &target->result)
                   : SWM_OK;
}

swm_status swm_run_job(const swm_pass_run *run, swm_job *job, swm_batch batch) {
    const swm_pass *pass = run->pass;
    for (int s = 0; s < pass->sink_count; s++) SWM_TRY(aim(run, s, job, batch));
    SWM_TRY(launch(run, job));
    for (int s = 0; s < pass->sink_count; s++) {
        const swm_sink *sink = &pass->sinks[s];
        swm_slot_count *count = swm_slot_counts(run, s);
        if (swm_sink_is_running(sink))
            count->rows += job->count, count->terms += job->count * batch.terms;
        const int64_t results = results_of(sink, job, batch.ended);
        if (results)
            SWM_TRY(
                deliver(run, s, results,
                        swm_sink_is_running(sink) ? (swm_batch){0, count->terms, true} : batch));
    }
    return SWM_OK;
}

swm_status swm_merge_job(const swm_pass_run *run, swm_job *job, int64_t slot, int64_t terms) {
    swm_slot_count *counts = swm_slot_counts(run, 0) + slot;
    job->targets[0] = (swm_target){.state = state_of(run, 0, slot),
                                   .opens = counts->rows == 0,
                                   .rows = counts->rows + job->count};
    SWM_TRY(launch(run, job));
    for (int64_t b = 0; b < job->batches; b++) {
        counts[b].rows += job->count;
        counts[b].terms += job->count * terms;
    }
    return SWM_OK;
}

/* ---- Peaks ---- */

/* A histogram of peaks holds the records that were searched, whether they had peaks or not. */
static void count_searched(const swm_pass_run *run, int64_t terms) {
    const swm_program *program = run->executor->engine->program;
    for (int p = 0; p < program->pass_count; p++) {
        const swm_pass_run reader = swm_pass_run_of(run->executor, p);
        if (reader.pass->inputs[0].source == run->pass->sinks[0].source &&
            reader.pass->sinks[0].counts_peaks)
            swm_slot_counts(&reader, 0)->terms += terms;
    }
}

static swm_status give_peaks(const swm_pass_run *run, const swm_job *job, int64_t terms) {
    const swm_executor *executor = run->executor;
    swm_progress *progress = run->progress;
    const int64_t written = progress->search.written, first = progress->sinks[0].next;
    const int64_t count = swm_min(progress->search.found - written, run->memory->sinks[0].block);
    progress->search.written += count;
    if (count == 0) return SWM_OK;
    void *table = NULL;
    SWM_TRY(reserve(run, 0, first, count, &table));
    if (table)
        SWM_TRY(executor->engine->backend.compute->write_peaks(
            run->kernel, job, written, count, table, executor->queue, executor->error));
    return deliver(run, 0, count,
                   (swm_batch){first, run->pass->sinks[0].output < 0 ? 0 : terms, false});
}

swm_status swm_search_job(const swm_pass_run *run, swm_job *job, int64_t terms) {
    const swm_executor *executor = run->executor;
    const swm_compute *compute = executor->engine->backend.compute;
    const swm_source *source = &executor->engine->program->sources[run->pass->inputs[0].source];
    swm_progress *progress = run->progress;
    job->marks = in_workspace(
        executor, executor->memory->passes[source->pass].sinks[source->sink].marks_offset);
    job->targets[0] = (swm_target){.state = state_of(run, 0, 0), .opens = job->first == 0};
    SWM_TRY(begin_job(run, job));
    if (!swm_is_searching(progress)) {
        progress->search.rows = job->count;
        progress->search.found = progress->search.written = 0;
        if (run->kernel)
            SWM_TRY(compute->count_peaks(run->kernel, job, executor->queue, &progress->search.found,
                                         executor->error));
        count_searched(run, job->count * terms);
    }
    SWM_TRY(give_peaks(run, job, terms));
    if (swm_is_searching(progress) || !run->kernel) return SWM_OK;
    progress->search.has_open_bursts = swm_leaves_bursts_open(run->pass, job);
    return progress->search.has_open_bursts
               ? compute->carry_bursts(run->kernel, job, executor->queue, executor->error)
               : SWM_OK;
}

/* ---- Slots ---- */

/* How many slots from `slot` on, a block at most, have the same counts. */
static int64_t slots_alike(const swm_pass_run *run, int s, int64_t slot) {
    const swm_slot_count *first = swm_slot_counts(run, s) + slot;
    const int64_t most =
        swm_min(swm_sink_slots(&run->pass->sinks[s]) - slot, run->memory->sinks[s].block);
    int64_t count = 1;
    while (count < most && first[count].rows == first->rows && first[count].terms == first->terms)
        count++;
    return count;
}

swm_status swm_give_slots(const swm_pass_run *run, int s, int64_t slot, int64_t first,
                          bool may_end) {
    const swm_executor *executor = run->executor;
    const swm_sink *sink = &run->pass->sinks[s];
    const swm_slot_count held = swm_slot_counts(run, s)[slot];
    const int64_t slots = slots_alike(run, s, slot), records = slots * swm_slot_records(sink);
    swm_target target = {.state = state_of(run, s, slot), .rows = held.rows};
    SWM_TRY(reserve(run, s, first, records, &target.result));
    SWM_TRY(held.rows && run->kernel
                ? executor->engine->backend.compute->finish(run->kernel, s, &target, slots,
                                                            executor->queue, executor->error)
                : write_nothing(run, s, target.result, records));
    return deliver(run, s, records,
                   (swm_batch){first, held.terms, may_end && slot + slots == swm_sink_slots(sink)});
}

swm_status swm_executor_fetch(const swm_executor *executor, void *to, const void *from,
                              int64_t bytes) {
    const swm_backend *backend = &executor->engine->backend;
    SWM_TRY(backend->transport->copy(backend, to, from, bytes, executor->queue, executor->error));
    return backend->transport->wait_for_queue(backend, executor->queue, executor->error);
}

swm_status swm_add_outside(const swm_pass_run *run, int sink, int64_t *outside) {
    if (run->pass->sinks[sink].kind != SWM_SINK_HISTOGRAM || !run->kernel ||
        swm_slot_counts(run, sink)->rows == 0)
        return SWM_OK;
    int64_t count = 0;
    SWM_TRY(swm_executor_fetch(run->executor, &count, state_of(run, sink, 1) - sizeof count,
                               sizeof count));
    *outside += count;
    return SWM_OK;
}
