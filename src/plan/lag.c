/* How far each source may have to run ahead of a pass that reads it. In x - movmean(51, records,
 * reflect), the mean of a record exists only 25 records later, so x must be kept that long.
 *
 * Time is counted in records of the pipeline's input, and every bound is a straight line. With room
 * for these lags no pass waits for ever: up to any time, each can do all that its sources allow. */
#include "plan/footprint.h"
#include "plan/program.h"

typedef struct line {
    double slope, offset;
} line;

static const line identity = {1, 0};

static double at(line l, double x) { return (l.slope != 0 ? l.slope * x : 0) + l.offset; }

static line after(line outer, line inner) {
    return (line){outer.slope * inner.slope, at(outer, inner.offset)};
}

/* Nowhere below either, from 0 on. */
static line above_both(line a, line b) {
    return (line){fmax(a.slope, b.slope), fmax(a.offset, b.offset)};
}

typedef struct timing {
    line needed; /* the latest time at which so many records exist */
    line given;  /* the most records that exist at a time, even if the input ends there */
} timing;

/* ---- One footprint, from results to inputs or back ---- */

static line inputs_needed(const swm_footprint *f) {
    return (line){swm_footprint_ratio(f),
                  (double)(swm_footprint_ahead(f) - f->step) / (double)f->per + 1};
}

static line first_read(const swm_footprint *f) {
    return (line){swm_footprint_ratio(f),
                  -(double)(swm_footprint_behind(f) + f->per - 1) / (double)f->per};
}

static line results_given(const swm_footprint *f) {
    return (line){1 / swm_footprint_ratio(f), (double)(f->step - 1) / (double)f->step};
}

/* ---- One pass ---- */

/* Composes one of the above through the operators, from the rows back to a level. A group operator
 * takes each record as it comes, so for its lags it does not count. */
static line back_to(const swm_pass *pass, int level, line (*of)(const swm_footprint *),
                    bool with_groups) {
    line result = identity;
    for (int i = pass->operator_count - 1; i >= level; i--) {
        const swm_operator *op = &pass->operators[i];
        if (swm_has_axis(op->axes, SWM_RECORDS) && (with_groups || !op->footprint.is_group))
            result = after(of(&op->footprint), result);
    }
    return result;
}

/* With no `timings`, time is counted in records of the pass's sources, which have one pace. */
static line time_of_rows(const swm_program *program, const swm_pass *pass, const timing *timings,
                         bool with_groups) {
    line latest = {0, -INFINITY};
    for (const swm_input *input = pass->inputs; input < pass->inputs + pass->input_count; input++) {
        const swm_axis_view *down = &input->along[SWM_RECORDS];
        line records = after((line){1, (double)(down->first + down->trim + down->after)},
                             back_to(pass, input->level, inputs_needed, with_groups));
        if (down->repeats) records = (line){0, 1};
        if (input->is_transposed)
            records = (line){0, program->sources[input->source].most_records + 1};
        latest =
            above_both(latest, after(timings ? timings[input->source].needed : identity, records));
    }
    return latest;
}

/* The rows, or for a group operator the records, that the pass can come to. */
static double most_steps(const swm_program *program, const swm_pass *pass) {
    const bool has_groups = swm_operator_along(pass, SWM_RECORDS)->footprint.is_group;
    const swm_axis_view *down = &pass->inputs[0].along[SWM_RECORDS];
    const double stop =
        fmin((double)down->stop, program->sources[pass->inputs[0].source].most_records);
    if (pass->records == SWM_UNKNOWN && stop >= (double)SWM_ENDLESS / 2) return INFINITY;
    const int64_t records =
        pass->records == SWM_UNKNOWN ? swm_max((int64_t)stop - down->first, 0) : pass->records;
    return (double)(has_groups ? records : swm_pass_advance(pass, records));
}

static int64_t lag_of(const swm_program *program, const swm_pass *pass, const swm_input *input,
                      const timing *timings) {
    const swm_axis_view *down = &input->along[SWM_RECORDS];
    const double total = fmin(program->sources[input->source].most_records, (double)SWM_ENDLESS);
    if (down->repeats || input->is_transposed) return (int64_t)total;
    /* Such a source gives all at one time, and needs room once more to tell of its end. */
    if (timings && timings[input->source].given.slope == 0) return (int64_t)total;
    /* By the time that the next row is ready, the source has given this much... */
    const line given = after(timings ? timings[input->source].given : identity,
                             after(time_of_rows(program, pass, timings, false), (line){1, 1}));
    /* ...of which the last record lets it run, and none before this is read again. */
    const line first = after((line){1, (double)(down->first - down->before)},
                             back_to(pass, input->level, first_read, false));
    const double growth = given.slope - first.slope, rounding = 1e-9;
    const double most = given.offset - first.offset - 1 +
                        (growth > rounding * first.slope ? growth * most_steps(program, pass) : 0);
    return (int64_t)fmax(0, fmin(floor(most + rounding * fmax(1, fabs(most))), total));
}

/* Straight lines lose track of blocks, so they would find a lag between sources that have none. */
static bool has_one_pace(const swm_pass *pass, const timing *timings) {
    const swm_input *main = &pass->inputs[0];
    const bool comes_at_once = timings[main->source].given.slope == 0;
    for (const swm_input *input = main; input < main + pass->input_count; input++)
        if (comes_at_once ? input->source != main->source : input->pace != main->pace) return false;
    return true;
}

/* That of its inputs, if each row is ready with their record of the same number. */
static int pace_of_rows(const swm_program *program, const swm_pass *pass) {
    bool is_in_step = !swm_operator_along(pass, SWM_RECORDS)->axes;
    for (const swm_input *input = pass->inputs; input < pass->inputs + pass->input_count; input++) {
        const swm_axis_view *down = &input->along[SWM_RECORDS];
        is_in_step &= input->pace == pass->inputs[0].pace && !input->is_transposed &&
                      !down->repeats && !down->first && down->stop == SWM_ENDLESS && !down->trim &&
                      !down->after;
    }
    return is_in_step ? pass->inputs[0].pace
                      : program->source_count + (int)(pass - program->passes);
}

static timing timing_of_rows(const swm_program *program, const swm_pass *pass,
                             const timing *timings) {
    const swm_input *main = &pass->inputs[0];
    timing rows = {
        time_of_rows(program, pass, timings, true),
        after((line){1, -(double)main->along[SWM_RECORDS].first}, timings[main->source].given)};
    if (main->is_transposed) rows.given = (line){0, (double)pass->records};
    rows.given =
        after(results_given(&swm_operator_along(pass, SWM_RECORDS)->footprint), rows.given);
    return rows;
}

static timing timing_of_sink(const swm_program *program, const swm_pass *pass, const swm_sink *sink,
                             timing rows) {
    if (sink->kind == SWM_SINK_GROUPS) {
        const swm_footprint group =
            swm_window_footprint(sink->period, 0, sink->period, SWM_EDGE_VALID);
        return (timing){after(rows.needed, inputs_needed(&group)),
                        after(results_given(&group), rows.given)};
    }
    if (swm_sink_keeps_rows(sink)) return rows;
    /* A running sink waits for its last row, and for the word that no more follow. So does the
     * histogram that alone can read a table of peaks. */
    const double steps = most_steps(program, pass) + 1;
    return (timing){{0, at(rows.needed, steps)}, {0, (double)swm_max(sink->result.records, 0)}};
}

void swm_find_lags(swm_program *program) {
    timing *timings = swm_script_allocate(&program->graph.script,
                                          program->source_count * (int64_t)sizeof *timings);
    if (!timings) return;
    timings[0] = (timing){identity, identity};
    for (swm_pass *pass = program->passes; pass < program->passes + program->pass_count; pass++) {
        for (swm_input *input = pass->inputs; input < pass->inputs + pass->input_count; input++)
            input->pace = program->sources[input->source].pace;
        for (swm_input *input = pass->inputs; input < pass->inputs + pass->input_count; input++)
            input->lag = lag_of(program, pass, input, has_one_pace(pass, timings) ? NULL : timings);
        const timing rows = timing_of_rows(program, pass, timings);
        for (const swm_sink *sink = pass->sinks; sink < pass->sinks + pass->sink_count; sink++) {
            if (sink->output >= 0) continue;
            timings[sink->source] = timing_of_sink(program, pass, sink, rows);
            program->sources[sink->source].pace =
                swm_sink_keeps_rows(sink) ? pace_of_rows(program, pass) : sink->source;
        }
    }
}
