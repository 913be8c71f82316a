/* Running results. The passes after a running sink have nothing to do until the input ends, so a
 * snapshot plays that end through them, into a destination of its own, and then takes it back. */
#include "exec/pass_run.h"

#include "base/error.h"

#include <string.h>

typedef struct viewer {
    const swm_executor *executor;
    int output;
    char *results;
    int64_t *terms;
} viewer;

static char *block_of(const swm_executor *executor, int output) {
    return executor->workspace + executor->memory->outputs[output].snapshot_offset;
}

static swm_status reserve(void *self, int output, int64_t records, void **room, swm_error *error) {
    (void)records, (void)error;
    *room = block_of(((const viewer *)self)->executor, output);
    return SWM_OK;
}

static swm_status commit(void *self, int output, int64_t records, swm_batch batch,
                         swm_error *error) {
    (void)error; /* the executor's */
    const viewer *wish = self;
    if (output != wish->output) return SWM_OK;
    for (int64_t r = 0; wish->terms && r < records; r++) wish->terms[batch.first + r] = batch.terms;
    const int64_t bytes = wish->executor->engine->program->graph.outputs[output].record_bytes;
    if (records == 0 || bytes == 0) return SWM_OK;
    return swm_executor_fetch(wish->executor, wish->results + batch.first * bytes,
                              block_of(wish->executor, output), records * bytes);
}

static bool never(void *self) {
    (void)self;
    return false;
}

/* Marks the sinks on the way to an output, back to the running ones that take the input's records.
 */
static void mark_way_to(swm_executor *executor, int output) {
    const swm_program *program = executor->engine->program;
    for (int p = 0; p < program->pass_count; p++)
        for (int s = 0; s < program->passes[p].sink_count; s++)
            executor->passes[p].sinks[s].is_on_way = program->passes[p].sinks[s].output == output;
    for (int p = program->pass_count - 1; p >= 0; p--) {
        const swm_pass *pass = &program->passes[p];
        bool is_on_way = false;
        for (int s = 0; s < pass->sink_count; s++)
            is_on_way |= executor->passes[p].sinks[s].is_on_way;
        for (int i = 0; is_on_way && swm_reads_only_finals(program, pass) && i < pass->input_count;
             i++) {
            const swm_source *source = &program->sources[pass->inputs[i].source];
            executor->passes[source->pass].sinks[source->sink].is_on_way = true;
        }
    }
}

static void empty_slots(const swm_pass_run *run, int sink) {
    memset(swm_slot_counts(run, sink), 0,
           (size_t)swm_sink_slots(&run->pass->sinks[sink]) * sizeof(swm_slot_count));
}

/* The passes after the running sinks start afresh. Of the others, only those sinks have work. */
static void set_stage(const swm_pass_run *run) {
    swm_executor *executor = run->executor;
    const swm_progress before = *run->progress;
    const bool is_replayed = swm_reads_only_finals(executor->engine->program, run->pass);
    *run->progress = (swm_progress){.is_closing = !is_replayed, .has_ended = true};
    for (int s = 0; s < run->pass->sink_count; s++)
        run->progress->has_ended &= !before.sinks[s].is_on_way;
    for (int s = 0; s < run->pass->sink_count && !run->progress->has_ended; s++) {
        const swm_sink *sink = &run->pass->sinks[s];
        run->progress->sinks[s].has_ended = !is_replayed && !before.sinks[s].is_on_way;
        if (is_replayed) empty_slots(run, s);
        if (sink->output < 0)
            executor->sources[sink->source].view = swm_record_buffer_view(
                &executor->memory->sources[sink->source].buffer, executor->workspace, 0);
    }
}

/* A replay would overwrite the buffers that the real end is passing through. */
static bool is_end_under_way(const swm_executor *executor) {
    const swm_program *program = executor->engine->program;
    for (const swm_source *source = program->sources + 1;
         source < program->sources + program->source_count; source++) {
        const swm_progress *writer = &executor->passes[source->pass];
        if (writer->sinks[source->sink].is_on_way &&
            (writer->sinks[source->sink].next || writer->sinks[source->sink].has_ended))
            return true;
    }
    return false;
}

swm_status swm_executor_snapshot(swm_executor *executor, int output, bool is_stalled, char *results,
                                 int64_t *terms) {
    const swm_program *program = executor->engine->program;
    mark_way_to(executor, output);
    if (is_stalled && is_end_under_way(executor))
        return swm_fail(executor->error, SWM_FULL,
                        "the final result is on its way, behind results that are unread");
    const size_t bytes = (size_t)swm_progress_bytes(program);
    const swm_progress *real = memcpy((char *)executor->passes + bytes, executor->passes, bytes);
    const swm_destination destination = executor->destination;
    viewer wish = {executor, output, results, terms};
    executor->destination = (swm_destination){reserve, commit, never, &wish};
    for (int p = 0; p < program->pass_count; p++) {
        const swm_pass_run run = swm_pass_run_of(executor, p);
        set_stage(&run);
    }
    const swm_status status = swm_executor_drain(executor);
    for (int p = 0; p < program->pass_count; p++) {
        const swm_pass_run run = swm_pass_run_of(executor, p);
        const bool was_early =
            swm_reads_only_finals(program, run.pass) && !real[p].next && !real[p].is_closing;
        for (int s = 0; was_early && s < run.pass->sink_count; s++) empty_slots(&run, s);
    }
    memcpy(executor->passes, real, bytes);
    executor->destination = destination;
    return status;
}

swm_status swm_executor_reset(swm_executor *executor, int output) {
    const swm_program *program = executor->engine->program;
    mark_way_to(executor, output);
    for (int p = 0; p < program->pass_count; p++) {
        const swm_pass_run run = swm_pass_run_of(executor, p);
        for (int s = 0; s < run.pass->sink_count && !swm_reads_only_finals(program, run.pass);
             s++) {
            if (!run.progress->sinks[s].is_on_way || run.progress->is_closing) continue;
            SWM_TRY(swm_add_outside(&run, s, &executor->outside));
            empty_slots(&run, s);
        }
    }
    return SWM_OK;
}
