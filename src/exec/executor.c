#include "exec/pass_run.h"

#include "base/error.h"

int64_t swm_executor_bytes(const swm_engine *engine, const swm_memory_plan *memory) {
    return (1 + memory->route.is_stream) * swm_progress_bytes(engine->program) +
           memory->slots * (int64_t)sizeof(swm_slot_count);
}

void swm_executor_start(swm_executor *executor, void *books) {
    const swm_program *program = executor->engine->program;
    executor->counts = books;
    executor->passes = (swm_progress *)(executor->counts + executor->memory->slots);
    executor->sources = (swm_source_state *)(executor->passes + program->pass_count);
    for (int s = 0; s < program->source_count; s++)
        executor->sources[s] = (swm_source_state){
            swm_record_buffer_view(&executor->memory->sources[s].buffer, executor->workspace, 0),
            1};
    executor->held = executor->sources[0].view;
}

swm_status swm_executor_drain(swm_executor *executor) {
    const int last = executor->engine->program->pass_count - 1;
    for (int p = last; p >= 0;) {
        const swm_pass_run run = swm_pass_run_of(executor, p);
        bool has_moved = false;
        if (!run.progress->has_ended) SWM_TRY(swm_advance(&run, &has_moved));
        p = has_moved ? last : p - 1;
    }
    return SWM_OK;
}

static swm_status offer(swm_executor *executor, swm_view input, bool is_last) {
    if (is_last) input.records = input.stop;
    executor->sources[0].view = input;
    SWM_TRY(swm_executor_drain(executor));
    bool is_stuck = !swm_source_has_room(executor, 0);
    for (int p = 0; is_last && p < executor->engine->program->pass_count; p++)
        is_stuck |= !executor->passes[p].has_ended;
    if (!is_stuck) return SWM_OK;
    return swm_fail(executor->error, SWM_ERROR_PIPELINE,
                    "a fault in Sweepmill: its passes wait for each other");
}

static swm_status keep(swm_executor *executor, swm_view records) {
    return swm_record_buffer_append(&executor->memory->sources[0].buffer, &executor->held, records,
                                    &executor->engine->backend, executor->queue, executor->error);
}

swm_status swm_executor_feed(swm_executor *executor, const char *data, int64_t records,
                             bool is_last) {
    swm_view *held = &executor->held;
    const int64_t first = held->stop, stop = first + records;
    const swm_view fresh = swm_view_at(&executor->memory->route.frame.geometry, data, first, stop);
    /* Rows that reach back into the kept records run there, with copies of the first fresh ones. */
    if (first > 0 && swm_first_needed(executor, 0, first) < first) {
        const int64_t seam = swm_min(records, executor->engine->program->sources[0].lag);
        SWM_TRY(swm_make_room(executor, 0, held, first, seam));
        SWM_TRY(keep(executor, swm_view_part(fresh, first, first + seam)));
        SWM_TRY(offer(executor, *held, is_last && seam == records));
        if (seam == records) return SWM_OK;
    }
    SWM_TRY(offer(executor, fresh, is_last));
    const int64_t needed = swm_first_needed(executor, 0, stop);
    *held =
        swm_record_buffer_view(&executor->memory->sources[0].buffer, executor->workspace, needed);
    return keep(executor, swm_view_part(fresh, needed, stop));
}

swm_status swm_executor_skip(swm_executor *executor, int64_t lost_records) {
    executor->held.first = executor->held.stop += lost_records;
    return swm_executor_feed(executor, NULL, 0, false);
}

swm_status swm_executor_count(swm_executor *executor, swm_counters *counters) {
    const swm_program *program = executor->engine->program;
    counters->records_left_over = 0;
    counters->values_outside = executor->outside;
    for (int p = 0; p < program->pass_count; p++) {
        const swm_pass_run run = swm_pass_run_of(executor, p);
        for (int s = 0; s < run.pass->sink_count; s++)
            SWM_TRY(swm_add_outside(&run, s, &counters->values_outside));
        /* What is left over adds up along a branch, but branches leave the same records. */
        int64_t earlier = 0;
        for (int i = 0; i < run.pass->input_count; i++) {
            const int writer = program->sources[run.pass->inputs[i].source].pass;
            if (writer >= 0) earlier = swm_max(earlier, executor->passes[writer].left_over_so_far);
        }
        run.progress->left_over_so_far = earlier + run.progress->left_over;
        counters->records_left_over =
            swm_max(counters->records_left_over, run.progress->left_over_so_far);
    }
    return SWM_OK;
}
