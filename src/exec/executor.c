#include "exec/step.h"

#include "base/error.h"
#include "base/sizes.h"

int64_t swm_executor_bytes(const swm_engine *engine, const swm_memory_plan *memory) {
    return engine->program->pass_count * (int64_t)sizeof(swm_progress) +
           memory->tallies * (int64_t)sizeof(swm_tally);
}

void swm_executor_start(swm_executor *executor, void *memory) {
    executor->passes = memory;
    executor->tallies = (swm_tally *)(executor->passes + executor->engine->program->pass_count);
    executor->held =
        swm_record_buffer_view(&executor->memory->input.buffer, executor->workspace, 0);
}

/* The first record of a source, at most `stop`, that any of its readers needs again. */
static int64_t first_needed(swm_executor *executor, const swm_source_plan *source, int64_t stop) {
    int64_t needed = stop;
    for (int p = source->first_reader; p >= 0; p = executor->memory->passes[p].next_reader) {
        const swm_step step = swm_step_of(executor, p);
        if (step.progress->has_ended) continue;
        if (step.pass->is_transposed) return 0;
        if (!swm_pass_has_window(step.pass)) continue;
        int64_t low = 0, high = 0;
        swm_pass_reach(step.pass, step.progress->next, 1, SWM_ENDLESS, &low, &high);
        needed = swm_min(needed, step.pass->first_record + low);
    }
    return needed;
}

static swm_status offer(swm_executor *executor, const swm_source_plan *source, swm_supply supply) {
    for (int p = source->first_reader; p >= 0; p = executor->memory->passes[p].next_reader) {
        const swm_step step = swm_step_of(executor, p);
        if (!step.progress->has_ended) SWM_TRY(swm_step_walk(&step, supply));
    }
    return SWM_OK;
}

static swm_status append(swm_executor *executor, const swm_source_plan *source, swm_view *held,
                         swm_view more) {
    return swm_record_buffer_append(&source->buffer, held, more, &executor->engine->backend,
                                    executor->queue, executor->error);
}

/* Makes room at the end of a buffer for `count` records from `first` on. */
static swm_status make_room(swm_executor *executor, const swm_source_plan *source, swm_view *held,
                            int64_t first, int64_t count) {
    const int64_t needed = first_needed(executor, source, first);
    if (needed < first && held->data && first + count - held->first <= source->buffer.capacity)
        return SWM_OK;
    const swm_view tail = swm_view_part(*held, needed, first);
    *held = swm_record_buffer_view(&source->buffer, executor->workspace, needed);
    return append(executor, source, held, tail);
}

swm_status swm_executor_feed(swm_executor *executor, const char *data, int64_t records,
                             bool is_last) {
    const swm_source_plan *input = &executor->memory->input;
    swm_view *held = &executor->held;
    const int64_t first = held->stop, stop = first + records;
    const swm_view guest = swm_view_at(&executor->memory->route.frame.geometry, data, first, stop);

    /* Rows that reach back into the tail run on the buffer, with copies of the first records. */
    if (first > 0 && first_needed(executor, input, first) < first) {
        const int64_t seam = swm_min(records, input->tail);
        SWM_TRY(make_room(executor, input, held, first, seam));
        SWM_TRY(append(executor, input, held, swm_view_part(guest, first, first + seam)));
        SWM_TRY(offer(executor, input, (swm_supply){*held, 1, is_last && seam == records}));
        if (seam == records) return SWM_OK;
    }
    SWM_TRY(offer(executor, input, (swm_supply){guest, 1, is_last}));
    const int64_t needed = first_needed(executor, input, stop);
    *held = swm_record_buffer_view(&input->buffer, executor->workspace, needed);
    return append(executor, input, held, swm_view_part(guest, needed, stop));
}

swm_status swm_executor_skip(swm_executor *executor, int64_t lost_records) {
    executor->held.first = executor->held.stop += lost_records;
    return swm_executor_feed(executor, NULL, 0, false);
}

swm_status swm_step_reserve(const swm_step *step, int sink, int64_t first, int64_t count,
                            void **room) {
    swm_executor *executor = step->executor;
    const int output = step->pass->sinks[sink].output;
    if (output >= 0)
        return executor->destination.reserve(executor->destination.self, output, count, room,
                                             executor->error);
    swm_view *held = &step->progress->sinks[sink].held;
    SWM_TRY(make_room(executor, &step->plan->sinks[sink].results, held, first, count));
    *room = (void *)swm_view_part(*held, first, first + count).data;
    return SWM_OK;
}

swm_status swm_step_deliver(const swm_step *step, int sink, int64_t count, swm_batch batch) {
    swm_executor *executor = step->executor;
    swm_sink_progress *progress = &step->progress->sinks[sink];
    const swm_source_plan *results = &step->plan->sinks[sink].results;
    const int output = step->pass->sinks[sink].output;
    progress->next = batch.first + count;
    progress->has_ended = batch.ended;
    if (output >= 0)
        return executor->destination.commit(executor->destination.self, output, count, batch,
                                            executor->error);
    if (count == 0) SWM_TRY(make_room(executor, results, &progress->held, batch.first, 0));
    progress->held.stop = progress->next;
    return offer(executor, results, (swm_supply){progress->held, batch.terms, batch.ended});
}

/* A running sink gives the same rows whatever was lost. */
static bool sees_gaps(const swm_program *program, const swm_pass *pass) {
    while (pass->source_pass != SWM_SOURCE_INPUT) {
        const swm_pass *source = &program->passes[pass->source_pass];
        if (swm_sink_is_running(&source->sinks[pass->source_sink])) return false;
        pass = source;
    }
    return true;
}

const char *swm_executor_gap_obstacle(const swm_program *program) {
    for (int p = 0; p < program->pass_count; p++) {
        const swm_pass *pass = &program->passes[p];
        if (!sees_gaps(program, pass)) continue;
        if (pass->is_transposed) return "transpose";
        if (pass->variety.size) return "variety";
        if (pass->along_records.kind == SWM_SLIDE_RESIZE) return "a resize along records";
        if (swm_pass_has_window(pass)) return "a window along records";
    }
    return NULL;
}
