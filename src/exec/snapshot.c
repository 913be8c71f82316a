/* Running results. The passes after a running sink have nothing to do until the input ends, so a
 * snapshot plays that end through them, into a destination of its own, and then takes it back. */
#include "exec/step.h"

#include "base/error.h"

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
    const int64_t bytes = wish->executor->engine->program->outputs[output].record_bytes;
    if (records == 0 || bytes == 0) return SWM_OK;
    return swm_executor_fetch(wish->executor, wish->results + batch.first * bytes,
                              block_of(wish->executor, output), records * bytes);
}

static bool never(void *self) {
    (void)self;
    return false;
}

static void empty_slots(const swm_step *step, int sink) {
    for (int64_t slot = 0; slot < step->plan->sinks[sink].slots; slot++)
        swm_step_tallies(step, sink)[slot] = (swm_tally){0};
}

/* Puts all that follows a sink back to where it began. */
static void rewind_readers(const swm_step *step, int sink) {
    for (int p = step->plan->sinks[sink].results.first_reader; p >= 0;) {
        const swm_step reader = swm_step_of(step->executor, p);
        *reader.progress = (swm_progress){0};
        for (int s = 0; s < reader.pass->sink_count; s++) {
            empty_slots(&reader, s);
            rewind_readers(&reader, s);
        }
        p = reader.plan->next_reader;
    }
}

swm_status swm_executor_snapshot(swm_executor *executor, int output, bool is_stalled, char *results,
                                 int64_t *terms) {
    const swm_output_plan *plan = &executor->memory->outputs[output];
    const swm_step step = swm_step_of(executor, plan->running_pass);
    swm_sink_progress *progress = &step.progress->sinks[plan->running_sink];
    const swm_sink_progress before = *progress;
    const swm_destination destination = executor->destination;
    if (is_stalled && step.pass->sinks[plan->running_sink].output < 0 &&
        (before.held.data || before.next))
        return swm_fail(executor->error, SWM_FULL,
                        "the final result is on its way, behind results that are unread");

    viewer wish = {executor, output, results, terms};
    executor->destination = (swm_destination){reserve, commit, never, &wish};
    *progress = (swm_sink_progress){0};
    rewind_readers(&step, plan->running_sink);
    const swm_status status = swm_step_give_slots(&step, plan->running_sink, 0, true);
    if (!before.has_ended) rewind_readers(&step, plan->running_sink);
    *progress = before;
    executor->destination = destination;
    return status;
}

swm_status swm_executor_reset(swm_executor *executor, int output) {
    const swm_output_plan *plan = &executor->memory->outputs[output];
    const swm_step step = swm_step_of(executor, plan->running_pass);
    SWM_TRY(swm_step_add_outside(&step, plan->running_sink, &executor->outside));
    empty_slots(&step, plan->running_sink);
    return SWM_OK;
}
