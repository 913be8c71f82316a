/* Cuts the records that reach a pass into jobs: by rows, by groups or by the slots of a cycle. */
#include "exec/step.h"

#include "base/error.h"
#include "base/sizes.h"

#include <inttypes.h>

static swm_status walk_rows(const swm_step *step, swm_supply supply) {
    const swm_pass *pass = step->pass;
    swm_progress *progress = step->progress;
    const int64_t stop = supply.view.stop, ready = swm_pass_rows(pass, stop, supply.is_last);
    if (swm_pass_has_window(pass)) {
        if (supply.is_last && ready == 0) progress->left_over = stop * supply.terms;
        supply.terms = 1;
    } else {
        progress->next = swm_max(progress->next, supply.view.first);
    }
    while (progress->next < ready) {
        const int64_t first = progress->next, count = swm_min(ready - first, step->plan->rows);
        swm_job job =
            swm_rows_job(pass, supply.view, first, count, supply.is_last ? stop : SWM_ENDLESS);
        progress->next += count;
        const bool is_last = supply.is_last && progress->next == ready;
        SWM_TRY(swm_step_run(step, &job, (swm_batch){first, supply.terms, is_last}));
    }
    return SWM_OK;
}

static bool has_group_slide(const swm_step *step) {
    return step->pass->along_records.kind == SWM_SLIDE_GROUP;
}

static bool keeps_tail(const swm_step *step) {
    return has_group_slide(step) ? step->pass->keeps_tail : step->pass->sinks[0].keeps_tail;
}

/* Adds records to the open group. If they are all that it will have, they need no copy. */
static swm_status add_to_group(const swm_step *step, swm_view part, int64_t terms, bool closes) {
    swm_executor *executor = step->executor;
    swm_progress *progress = step->progress;
    const bool opens = progress->open.rows == 0;
    progress->open.rows += part.stop - part.first;
    progress->open.terms += (part.stop - part.first) * terms;
    if (has_group_slide(step)) {
        if (opens && closes) {
            progress->pocket = part;
            return SWM_OK;
        }
        if (opens)
            progress->pocket = swm_record_buffer_view(&step->plan->pocket, executor->workspace, 0);
        return swm_record_buffer_append(&step->plan->pocket, &progress->pocket, part,
                                        &executor->engine->backend, executor->queue,
                                        executor->error);
    }
    if (opens) *swm_step_tallies(step, 0) = (swm_tally){0};
    for (int64_t first = part.first; first < part.stop; first += step->plan->rows) {
        const int64_t count = swm_min(part.stop - first, step->plan->rows);
        swm_job job = swm_rows_job(step->pass, part, first, count, SWM_ENDLESS);
        SWM_TRY(swm_step_merge(step, &job, 0, terms));
    }
    return SWM_OK;
}

static swm_status close_group(const swm_step *step) {
    swm_progress *progress = step->progress;
    const swm_batch batch = {progress->next++, progress->open.terms, false};
    progress->open = (swm_tally){0};
    if (!has_group_slide(step)) return swm_step_give_slots(step, 0, batch.first, false);
    swm_job job = swm_group_job(step->pass, progress->pocket, batch.first);
    return swm_step_run(step, &job, batch);
}

static swm_status run_whole_groups(const swm_step *step, swm_supply supply, int64_t groups) {
    const int64_t period = swm_pass_period(step->pass), first = step->progress->next;
    swm_job job = has_group_slide(step)
                      ? swm_rows_job(step->pass, supply.view, first, groups, SWM_ENDLESS)
                      : swm_groups_job(step->pass, supply.view, first * period, groups);
    step->progress->next += groups;
    const int64_t rest = supply.view.stop - step->progress->next * period;
    const bool is_last = supply.is_last && rest < (keeps_tail(step) ? 1 : period);
    return swm_step_run(step, &job, (swm_batch){first, period * supply.terms, is_last});
}

static swm_status walk_groups(const swm_step *step, swm_supply supply) {
    swm_progress *progress = step->progress;
    const int64_t period = swm_pass_period(step->pass), stop = supply.view.stop;
    const int64_t most_groups = step->plan->rows / (has_group_slide(step) ? 1 : period);
    int64_t at = swm_max(progress->seen, supply.view.first);
    for (;;) {
        if (progress->open.rows && at / period > progress->next) SWM_TRY(close_group(step));
        progress->next = at / period;
        if (at == stop) break;
        const int64_t groups = at % period ? 0 : swm_min((stop - at) / period, most_groups);
        const int64_t end = (progress->next + swm_max(groups, 1)) * period;
        if (groups)
            SWM_TRY(run_whole_groups(step, supply, groups));
        else if (end > stop && supply.is_last && !keeps_tail(step))
            progress->left_over = (stop - at) * supply.terms;
        else
            SWM_TRY(add_to_group(step, swm_view_part(supply.view, at, swm_min(end, stop)),
                                 supply.terms, end <= stop || supply.is_last));
        at = swm_min(end, stop);
    }
    if (!supply.is_last || !progress->open.rows) return SWM_OK;
    if (keeps_tail(step)) return close_group(step);
    progress->left_over += progress->open.terms;
    return SWM_OK;
}

/* Runs a job for each stretch of neighbouring slots that get the same number of records. */
static swm_status walk_turns(const swm_step *step, swm_view part, int64_t terms) {
    const swm_tally *tallies = swm_step_tallies(step, 0);
    const int64_t period = step->pass->sinks[0].period;
    const int64_t stop = swm_min(part.stop, part.first + period);
    for (int64_t at = part.first; at < stop;) {
        const int64_t slot = at % period, turns = swm_divide_up(part.stop - at, period);
        const int64_t alike = part.stop - at - (turns - 1) * period;
        const int64_t most = swm_min(swm_min(alike, stop - at), period - slot);
        int64_t slots = 1;
        while (slots < most && !tallies[slot + slots].rows == !tallies[slot].rows) slots++;
        swm_job job = swm_cycle_job(step->pass, part, at, slots, turns);
        SWM_TRY(swm_step_merge(step, &job, slot, terms));
        at += slots;
    }
    return SWM_OK;
}

static swm_status walk_cycle(const swm_step *step, swm_supply supply) {
    const int64_t rows = step->plan->rows, stop = supply.view.stop;
    for (int64_t at = swm_max(step->progress->seen, supply.view.first); at < stop; at += rows)
        SWM_TRY(walk_turns(step, swm_view_part(supply.view, at, swm_min(at + rows, stop)),
                           supply.terms));
    return SWM_OK;
}

/* Tells the sinks' readers of the end, or of rows that a gap took. */
static swm_status catch_up(const swm_step *step, bool is_last) {
    for (int s = 0; s < step->pass->sink_count; s++) {
        const swm_sink *sink = &step->pass->sinks[s];
        const swm_sink_progress *given = &step->progress->sinks[s];
        if (given->has_ended) continue;
        if (swm_sink_is_running(sink)) {
            if (is_last) SWM_TRY(swm_step_give_slots(step, s, 0, true));
            continue;
        }
        const int64_t next = sink->kind == SWM_SINK_PEAKS ? given->next : step->progress->next;
        if (is_last || next > given->next)
            SWM_TRY(swm_step_deliver(step, s, 0, (swm_batch){next, 1, is_last}));
    }
    return SWM_OK;
}

static swm_status check_length(const swm_step *step, const char *stage, int64_t records,
                               int64_t expected) {
    if (records == expected) return SWM_OK;
    return swm_fail(step->executor->error, SWM_ERROR_DATA,
                    "%s was planned for %" PRId64 " records, but the input ended after %" PRId64,
                    stage, expected, records);
}

swm_status swm_step_walk(const swm_step *step, swm_supply supply) {
    const swm_pass *pass = step->pass;
    if (pass->is_transposed) {
        if (!supply.is_last) return SWM_OK;
        SWM_TRY(check_length(step, "transpose", supply.view.stop,
                             swm_source_records(step->executor->engine->program, pass)));
        supply.terms = 1;
    }
    supply.view = swm_pass_view(pass, supply.view);
    supply.is_last |= pass->first_record + supply.view.stop >= pass->stop_record;
    if (supply.is_last && pass->along_records.kind == SWM_SLIDE_RESIZE)
        SWM_TRY(check_length(step, "resize", supply.view.stop, pass->along_records.resize.length));

    if (pass->sinks[0].kind == SWM_SINK_CYCLE)
        SWM_TRY(walk_cycle(step, supply));
    else
        SWM_TRY(swm_pass_period(pass) ? walk_groups(step, supply) : walk_rows(step, supply));
    step->progress->seen = supply.view.stop;
    step->progress->has_ended = supply.is_last;
    return catch_up(step, supply.is_last);
}
