/* Finds a pass's next piece of work: a job, the end of a group, or news for the sinks' readers. */
#include "exec/pass_run.h"

#include "base/error.h"
#include "plan/footprint.h"
#include "plan/jobs.h"

#include <inttypes.h>

/* What a pass has to work on. */
typedef struct work {
    swm_supply supply;
    swm_readiness ready;
    int64_t terms; /* the input records in each of its records */
} work;

static swm_status check_length(const swm_pass_run *run, const char *stage, int64_t records,
                               int64_t expected) {
    if (records == expected) return SWM_OK;
    return swm_fail(run->executor->error, SWM_ERROR_DATA,
                    "%s was planned for %" PRId64 " records, but the input ended after %" PRId64,
                    stage, expected, records);
}

/* A transposed source has no records until it has ended, and then one for each of its samples. */
static swm_status view_input(const swm_pass_run *run, const swm_input *input, swm_view *view) {
    const swm_shape *shape = &run->executor->engine->program->sources[input->source].shape;
    *view = run->executor->sources[input->source].view;
    if (input->is_transposed) {
        const bool has_ended = view->records != SWM_ENDLESS;
        if (has_ended) SWM_TRY(check_length(run, "transpose", view->records, shape->records));
        view->first = 0;
        view->stop = has_ended ? shape->samples : 0;
    }
    *view = swm_input_view(input, *view);
    return SWM_OK;
}

/* A source tells only the terms of its latest records. Where those that wait may have others, each
 * counts as one, as a window's results do. */
static int64_t terms_of(const swm_executor *executor, const swm_input *main) {
    const bool may_differ =
        main->lag > 0 && executor->engine->program->sources[main->source].has_uneven_terms;
    return main->is_transposed || may_differ ? 1 : executor->sources[main->source].terms;
}

/* Records that share their terms would count those again and again, so they count themselves. */
static void leave_over(const swm_pass_run *run, const work *w, int64_t records) {
    const swm_source *source =
        &run->executor->engine->program->sources[run->pass->inputs[0].source];
    const swm_slot_count *open = &run->progress->open;
    run->progress->left_over =
        source->shares_terms ? open->rows + records : open->terms + records * w->terms;
}

static swm_status find_work(const swm_pass_run *run, work *w) {
    const swm_pass *pass = run->pass;
    const bool keeps_records = swm_pass_keeps_records(pass), skips_gaps = swm_pass_skips_gaps(pass);
    swm_arrival arrivals[SWM_PASS_INPUTS];
    for (int i = 0; i < pass->input_count; i++) {
        swm_view *view = &w->supply.inputs[i];
        SWM_TRY(view_input(run, &pass->inputs[i], view));
        arrivals[i] = (swm_arrival){view->stop, view->records != SWM_ENDLESS};
        /* Records before the view that the pass has not had were lost. */
        if (!keeps_records) run->progress->next = swm_max(run->progress->next, view->first);
        if (skips_gaps)
            run->progress->next =
                swm_max(run->progress->next, swm_first_row_from(pass, view->first));
    }
    w->ready = swm_pass_readiness(pass, arrivals);
    w->supply.records = w->ready.total;
    w->terms = terms_of(run->executor, &pass->inputs[0]);
    if (w->ready.is_uneven)
        return swm_fail(
            run->executor->error, SWM_ERROR_DATA,
            "the input ended too early for both sides of a formula to have their records");
    const swm_operator *down = swm_operator_along(pass, SWM_RECORDS);
    return w->ready.total != SWM_ENDLESS && down->footprint.length
               ? check_length(run, down->is->noun, w->ready.total, down->footprint.length)
               : SWM_OK;
}

/* ---- Rows ---- */

static swm_status run_rows(const swm_pass_run *run, const work *w) {
    swm_progress *progress = run->progress;
    const int64_t first = progress->next;
    swm_job job;
    const int64_t count = swm_cut_job(run->pass, &w->supply, (swm_range){first, w->ready.rows},
                                      run->memory->rows, 0, &job);
    progress->next += count;
    const int64_t terms = swm_sliding_operator(run->pass) ? 1 : w->terms;
    return swm_run_job(
        run, &job,
        (swm_batch){first, terms, w->ready.has_ended && progress->next == w->ready.rows});
}

/* Its rows stay where they are until all of their peaks are written. */
static swm_status search_rows(const swm_pass_run *run, const work *w) {
    swm_progress *progress = run->progress;
    const int64_t most = swm_is_searching(progress) ? progress->search.rows : run->memory->rows;
    swm_job job;
    const int64_t count = swm_cut_job(run->pass, &w->supply,
                                      (swm_range){progress->next, w->ready.rows}, most, 0, &job);
    SWM_TRY(swm_search_job(run, &job, w->terms));
    if (!swm_is_searching(progress)) progress->next += count;
    return SWM_OK;
}

/* One job's slots must be all empty or all not, so it stops where that changes. */
static swm_status run_cycle(const swm_pass_run *run, const work *w) {
    const swm_slot_count *counts = swm_slot_counts(run, 0);
    const int64_t period = run->pass->sinks[0].period, first = run->progress->next,
                  slot = first % period;
    int64_t most = swm_min(w->ready.rows - first, run->memory->rows), alike = 1;
    while (alike < swm_min(most, period - slot) && !counts[slot + alike].rows == !counts[slot].rows)
        alike++;
    if (alike < period) most = alike;
    swm_job job;
    run->progress->next +=
        swm_cut_job(run->pass, &w->supply, (swm_range){first, first + most}, most, 0, &job);
    return swm_merge_job(run, &job, slot, w->terms);
}

/* ---- Groups: of an operator, which needs all their records at once, or of a sink, which merges
 * ---- */

static bool has_group_operator(const swm_pass_run *run) {
    return run->pass->sinks[0].kind != SWM_SINK_GROUPS;
}

static swm_status close_group(const swm_pass_run *run, const work *w) {
    swm_progress *progress = run->progress;
    const swm_batch batch = {progress->group++, progress->open.terms, false};
    progress->open = (swm_slot_count){0};
    if (!has_group_operator(run)) return swm_give_slots(run, 0, 0, batch.first, false);
    swm_supply terms = w->supply;
    for (int i = 0; i < run->pass->input_count; i++)
        if (!run->pass->inputs[i].along[SWM_RECORDS].repeats)
            terms.inputs[i] = progress->group_records[i];
    swm_job job;
    swm_cut_group_job(run->pass, &terms, batch.first, &job);
    return swm_run_job(run, &job, batch);
}

/* Records need no copy if they are all that their group will have, or if their input has no buffer:
 * it then comes whole, and stays where it is. */
static swm_status keep_for_group(const swm_pass_run *run, const work *w, swm_range records,
                                 bool closes) {
    swm_executor *executor = run->executor;
    const bool opens = run->progress->open.rows == 0;
    for (int i = 0; i < run->pass->input_count; i++) {
        const swm_record_buffer *buffer = &run->memory->group_buffers[i];
        swm_view *held = &run->progress->group_records[i];
        if (run->pass->inputs[i].along[SWM_RECORDS].repeats) continue;
        const swm_view part = swm_view_part(w->supply.inputs[i], records.first, records.stop);
        const bool copies = buffer->capacity > 0 && !(opens && closes);
        if (opens) *held = copies ? swm_record_buffer_view(buffer, executor->workspace, 0) : part;
        if (copies)
            SWM_TRY(swm_record_buffer_append(buffer, held, part, &executor->engine->backend,
                                             executor->queue, executor->error));
        else
            held->stop = part.stop;
    }
    return SWM_OK;
}

/* Takes records up to `end`, where their group ends. */
static swm_status add_to_group(const swm_pass_run *run, const work *w, int64_t end) {
    swm_progress *progress = run->progress;
    swm_range records = {progress->next, swm_min(end, w->ready.records)};
    swm_job job;
    if (!has_group_operator(run)) {
        records.stop =
            records.first + swm_cut_job(run->pass, &w->supply, records, run->memory->rows, 0, &job);
        if (progress->open.rows == 0) *swm_slot_counts(run, 0) = (swm_slot_count){0};
    }
    const bool closes =
        records.stop == end || (w->ready.has_ended && records.stop == w->ready.records);
    SWM_TRY(has_group_operator(run) ? keep_for_group(run, w, records, closes)
                                    : swm_merge_job(run, &job, 0, w->terms));
    progress->next = records.stop;
    progress->open.rows += swm_range_length(records);
    progress->open.terms += swm_range_length(records) * w->terms;
    return closes ? close_group(run, w) : SWM_OK;
}

static swm_status run_whole_groups(const swm_pass_run *run, const work *w, int64_t groups) {
    swm_progress *progress = run->progress;
    const int64_t period = swm_pass_period(run->pass), first = progress->group,
                  rows = has_group_operator(run) ? 1 : period;
    swm_job job;
    swm_cut_job(run->pass, &w->supply, (swm_range){first * rows, (first + groups) * rows},
                groups * rows, 0, &job);
    progress->group += groups;
    progress->next = progress->group * period;
    const bool is_last = w->ready.has_ended && w->ready.records - progress->next <
                                                   (swm_pass_keeps_tail(run->pass) ? 1 : period);
    return swm_run_job(run, &job, (swm_batch){first, period * w->terms, is_last});
}

static swm_status advance_groups(const swm_pass_run *run, const work *w, int64_t period,
                                 bool *has_moved) {
    swm_progress *progress = run->progress;
    const int64_t at = progress->next, stop = w->ready.records;
    const bool drops_tail = w->ready.has_ended && !swm_pass_keeps_tail(run->pass);
    if (progress->open.rows && at / period > progress->group) return close_group(run, w);
    progress->group = at / period;
    const int64_t most = run->memory->rows / (has_group_operator(run) ? 1 : period),
                  end = (progress->group + 1) * period;
    const int64_t groups = at % period ? 0 : swm_min((stop - at) / period, most);
    if (groups > 0) return run_whole_groups(run, w, groups);
    if (at < stop && (end <= stop || !drops_tail)) return add_to_group(run, w, end);
    if (w->ready.has_ended && progress->open.rows && !drops_tail) return close_group(run, w);
    if (drops_tail) leave_over(run, w, swm_max(stop - at, 0));
    *has_moved = false;
    return SWM_OK;
}

/* ---- News ---- */

static bool has_room(const swm_pass_run *run, int s) {
    const swm_sink *sink = &run->pass->sinks[s];
    return sink->output >= 0 || run->progress->sinks[s].has_ended ||
           swm_source_has_room(run->executor, sink->source);
}

/* Tells the sinks' readers of rows that a gap took. */
static swm_status pass_on_gap(const swm_pass_run *run, bool *has_moved) {
    const int64_t next = swm_pass_period(run->pass) ? run->progress->group : run->progress->next;
    for (int s = 0; s < run->pass->sink_count; s++) {
        const swm_sink *sink = &run->pass->sinks[s];
        if (swm_sink_is_running(sink) || sink->kind == SWM_SINK_PEAKS ||
            next <= run->progress->sinks[s].next)
            continue;
        SWM_TRY(swm_give_nothing(run, s, next, false));
        *has_moved = true;
    }
    return SWM_OK;
}

/* Gives a block of a running sink's results, or tells of a sink's end. */
static swm_status close_sinks(const swm_pass_run *run, bool *has_moved) {
    swm_progress *progress = run->progress;
    bool have_ended = true;
    for (int s = 0; s < run->pass->sink_count; s++) {
        const int64_t next = progress->sinks[s].next;
        if (progress->sinks[s].has_ended) continue;
        have_ended = false;
        if (!has_room(run, s)) continue;
        *has_moved = true;
        return swm_sink_is_running(&run->pass->sinks[s]) ? swm_give_slots(run, s, next, next, true)
                                                         : swm_give_nothing(run, s, next, true);
    }
    progress->has_ended = have_ended;
    return SWM_OK;
}

swm_status swm_advance(const swm_pass_run *run, bool *has_moved) {
    const swm_pass *pass = run->pass;
    swm_progress *progress = run->progress;
    *has_moved = false;
    if (progress->is_closing) return close_sinks(run, has_moved);
    for (int s = 0; s < pass->sink_count; s++)
        if (!has_room(run, s)) return SWM_OK;
    work w;
    SWM_TRY(find_work(run, &w));
    const swm_sink_kind kind = pass->sinks[0].kind;
    const int64_t period = swm_pass_period(pass);
    *has_moved = period || progress->next < w.ready.rows ||
                 (w.ready.has_ended && progress->search.has_open_bursts);
    if (period)
        SWM_TRY(advance_groups(run, &w, period, has_moved));
    else if (*has_moved)
        SWM_TRY((kind == SWM_SINK_CYCLE   ? run_cycle
                 : kind == SWM_SINK_PEAKS ? search_rows
                                          : run_rows)(run, &w));
    if (*has_moved) return SWM_OK;
    SWM_TRY(pass_on_gap(run, has_moved));
    if (*has_moved || !w.ready.has_ended) return SWM_OK;
    if (!period) leave_over(run, &w, swm_pass_left_over(pass, w.ready.records));
    *has_moved = progress->is_closing = true;
    return SWM_OK;
}
