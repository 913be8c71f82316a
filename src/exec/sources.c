/* Keeps each source's records for as long as a pass will read them. */
#include "exec/pass_run.h"

#include "plan/footprint.h"

/* In the source's own numbers. */
static int64_t first_read(const swm_pass *pass, const swm_input *input, int64_t next) {
    const swm_axis_view *down = &input->along[SWM_RECORDS];
    if (input->is_transposed || down->repeats) return 0;
    if (swm_operator_along(pass, SWM_RECORDS)->footprint.is_group) return down->first + next;
    return down->first +
           swm_input_reach(pass, input, (swm_range){next, next + 1}, SWM_ENDLESS, SWM_ENDLESS)
               .first;
}

/* The least of what each reader needs next, with its lag added or not. */
static int64_t slowest_reader(const swm_executor *executor, int source, bool adds_lag) {
    const swm_program *program = executor->engine->program;
    int64_t least = INT64_MAX;
    for (int p = program->sources[source].pass + 1; p <= program->sources[source].last_reader;
         p++) {
        const swm_pass *pass = &program->passes[p];
        const swm_progress *progress = &executor->passes[p];
        if (progress->is_closing || progress->has_ended) continue;
        for (const swm_input *input = pass->inputs; input < pass->inputs + pass->input_count;
             input++)
            if (input->source == source)
                least = swm_min(least, first_read(pass, input, progress->next) +
                                           (adds_lag ? input->lag : 0));
    }
    return least;
}

/* With no lag, the readers have had all that came before, though a gap may have followed it. */
int64_t swm_first_needed(const swm_executor *executor, int source, int64_t stop) {
    if (executor->engine->program->sources[source].lag == 0) return stop;
    return swm_min(slowest_reader(executor, source, false), stop);
}

bool swm_source_has_room(const swm_executor *executor, int source) {
    const swm_view *view = &executor->sources[source].view;
    return view->first == view->stop || view->stop <= slowest_reader(executor, source, true);
}

swm_status swm_make_room(swm_executor *executor, int source, swm_view *held, int64_t first,
                         int64_t count) {
    const swm_record_buffer *buffer = &executor->memory->sources[source].buffer;
    /* Nothing from before a gap is of use after it. */
    const int64_t needed = first > held->stop
                               ? first
                               : swm_max(swm_first_needed(executor, source, first), held->first);
    const int64_t total = executor->engine->program->sources[source].shape.records;
    /* A buffer with room for all keeps each record in one place, which snapshots rely on. */
    const bool stays = needed < first ||
                       (first == held->stop && total != SWM_UNKNOWN && total <= buffer->capacity);
    if (stays && held->data && first + count - held->first <= buffer->capacity) return SWM_OK;
    const swm_view kept = swm_view_part(*held, needed, first);
    *held = swm_record_buffer_view(buffer, executor->workspace, needed);
    return swm_record_buffer_append(buffer, held, kept, &executor->engine->backend, executor->queue,
                                    executor->error);
}
