#include "plan/part.h"

#include "base/types.h"
#include "plan/footprint.h"

/* A row that is reduced in pieces takes a job for each, which must be long enough to pay for it. */
enum { LEAST_REDUCED_SAMPLES = 4096 };

static bool has_peak_table(const swm_pass *pass) {
    return pass->sinks[0].kind == SWM_SINK_PEAKS || pass->sinks[0].counts_peaks;
}

static bool has_all_samples(const swm_pass *pass, swm_range samples) {
    return swm_range_length(samples) == pass->row_samples;
}

int64_t swm_part_total(const swm_pass *pass, int axis) {
    if (axis == SWM_CHANNELS) return swm_pass_is_hollow(pass) ? 0 : pass->channels;
    if (axis == SWM_SAMPLES) return pass->row_samples;
    const swm_sink *sink = &pass->sinks[0];
    if (sink->kind != SWM_SINK_GROUPS) return pass->rows;
    return swm_min(pass->rows, sink->result.records * sink->period);
}

/* Shorter parts would read more of their neighbours' values than of their own. Along samples, a
 * result for each of a window's terms also gives a part all that an edge folds back. */
static int64_t least_for_overlap(const swm_pass *pass, int axis) {
    const swm_footprint *f = &swm_operator_along(pass, axis)->footprint;
    int64_t least = axis == SWM_SAMPLES ? f->terms
                    : f->length         ? 1
                    : f->is_block       ? f->per
                                        : swm_divide_up(f->terms, f->step);
    for (const swm_input *input = pass->inputs; input < pass->inputs + pass->input_count; input++)
        least = swm_max(least, input->along[axis].before + input->along[axis].after);
    return least;
}

/* As after an interp to more samples. A part could then lie past the end of such an input. */
static bool outgrows_an_input(const swm_pass *pass) {
    for (const swm_input *input = pass->inputs; input < pass->inputs + pass->input_count; input++) {
        const swm_axis_view *across = &input->along[SWM_SAMPLES];
        if (!across->repeats &&
            across->stop - across->first < swm_level_samples(pass, input->level))
            return true;
    }
    return false;
}

int64_t swm_part_least(const swm_pass *pass, int axis) {
    const int64_t all = swm_max(swm_part_total(pass, axis), 1);
    if (axis == SWM_RECORDS) return least_for_overlap(pass, axis);
    if (has_peak_table(pass) || swm_pass_reshapes(pass)) return all;
    if (axis == SWM_CHANNELS) return 1;
    if (swm_operator_along(pass, axis)->footprint.is_indivisible || outgrows_an_input(pass))
        return all;
    return swm_max(least_for_overlap(pass, axis),
                   swm_has_sink(pass, SWM_SINK_SAMPLES) ? LEAST_REDUCED_SAMPLES : 1);
}

int swm_part_guide(const swm_pass *pass, int axis) {
    for (int i = 0; i < pass->input_count; i++)
        if (!pass->inputs[i].along[axis].repeats) return i;
    return 0;
}

int64_t swm_part_cut(const swm_pass *pass, int axis, int64_t index) {
    const swm_input *guide = &pass->inputs[swm_part_guide(pass, axis)];
    int64_t cut = swm_max(index - guide->along[axis].first, 0);
    for (int level = guide->level; level < pass->operator_count; level++) {
        const swm_footprint *f = &pass->operators[level].footprint;
        if (!swm_has_axis(pass->operators[level].axes, axis)) continue;
        /* A block that two parts share would be worked out twice. */
        cut = swm_footprint_advance(f, f->is_block ? swm_divide_up(cut, f->step) * f->step : cut);
    }
    return swm_min(cut, swm_part_total(pass, axis));
}

/* The samples of a level that some row samples come from. */
static swm_range samples_on(const swm_pass *pass, int level, swm_range range) {
    if (has_all_samples(pass, range)) return (swm_range){0, swm_level_samples(pass, level)};
    for (int i = pass->operator_count - 1; i >= level; i--) {
        const swm_footprint *f = &pass->operators[i].footprint;
        if (swm_has_axis(pass->operators[i].axes, SWM_SAMPLES))
            range = (swm_range){swm_max(range.first * f->step - f->before, 0),
                                swm_min((range.stop - 1) * f->step + f->after + 1, pass->samples)};
    }
    return range;
}

static swm_range moved(swm_range range, int64_t by) {
    return (swm_range){range.first + by, range.stop + by};
}

static int64_t or_endless(int64_t records) {
    return records == SWM_UNKNOWN ? SWM_ENDLESS : records;
}

int64_t swm_part_input_records(const swm_pass *pass, const swm_input *input) {
    if (input->along[SWM_RECORDS].repeats) return 1;
    for (int level = input->level; level < pass->operator_count; level++)
        if (swm_has_axis(pass->operators[level].axes, SWM_RECORDS))
            return or_endless(pass->records);
    return or_endless(pass->rows);
}

swm_range swm_part_reach(const swm_pass *pass, const swm_input *input, int axis, swm_range range) {
    const swm_axis_view *along = &input->along[axis];
    if (axis == SWM_RECORDS)
        return moved(swm_input_reach(pass, input, range, or_endless(pass->records),
                                     swm_part_input_records(pass, input)),
                     along->first);
    if (along->repeats || swm_pass_reshapes(pass) ||
        (axis == SWM_CHANNELS &&
         (pass->sinks[0].kind == SWM_SINK_CHANNELS || swm_operator_along(pass, axis)->axes)))
        return (swm_range){along->first, along->stop};
    if (axis == SWM_SAMPLES) range = samples_on(pass, input->level, range);
    range = moved(range, along->first);
    return (swm_range){swm_max(range.first - along->before, along->first),
                       swm_min(range.stop + along->after, along->stop)};
}

static swm_range result_records(const swm_sink *sink, swm_range rows) {
    switch (sink->kind) {
    case SWM_SINK_RECORDS:
    case SWM_SINK_ALL:
    case SWM_SINK_HISTOGRAM: return (swm_range){0, 1};
    case SWM_SINK_GROUPS:
        return (swm_range){rows.first / sink->period, swm_divide_up(rows.stop, sink->period)};
    case SWM_SINK_CYCLE:
        return moved((swm_range){0, swm_min(swm_range_length(rows), sink->period)},
                     rows.first % sink->period);
    default: return rows;
    }
}

static bool reduces_samples(const swm_sink *sink) {
    return sink->kind == SWM_SINK_SAMPLES || sink->kind == SWM_SINK_ALL;
}

swm_range swm_part_results(const swm_pass *pass, const swm_sink *sink, int axis, swm_range range) {
    if (axis == SWM_RECORDS) return result_records(sink, range);
    if (axis == SWM_CHANNELS)
        return has_peak_table(pass) ? (swm_range){0, sink->result.channels} : range;
    const bool keeps_samples =
        !reduces_samples(sink) && sink->kind != SWM_SINK_HISTOGRAM && !has_all_samples(pass, range);
    return keeps_samples ? range : (swm_range){0, sink->result.samples};
}

static int64_t results_along(const swm_pass *pass, const swm_sink *sink, const swm_part *part,
                             int axis) {
    return swm_range_length(swm_part_results(pass, sink, axis, part->along[axis]));
}

int64_t swm_part_slot_bytes(const swm_pass *pass, const swm_sink *sink, const swm_part *part) {
    swm_narrow_pass narrow;
    swm_part_narrow(pass, part, &narrow);
    return swm_slot_bytes(&narrow.pass.sinks[sink - pass->sinks]);
}

int64_t swm_part_terms(const swm_sink *sink, const swm_part *part, int64_t slot) {
    const swm_range rows = part->along[SWM_RECORDS];
    const int64_t samples = swm_range_length(part->along[SWM_SAMPLES]);
    switch (sink->kind) {
    case SWM_SINK_SAMPLES: return samples;
    case SWM_SINK_ALL: return swm_range_length(rows) * samples;
    case SWM_SINK_CYCLE: return swm_divide_up(swm_range_length(rows) - slot, sink->period);
    case SWM_SINK_GROUPS: {
        const int64_t start = (rows.first / sink->period + slot) * sink->period;
        return swm_min(start + sink->period, rows.stop) - swm_max(start, rows.first);
    }
    default: return swm_range_length(rows);
    }
}

/* Gives the expression ops of its own, whose vectors begin at `first_sample`. */
static void narrow_expression(swm_narrow_pass *narrow, swm_expression *expression,
                              int64_t first_sample) {
    swm_op *ops = narrow->ops + narrow->op_count;
    for (int i = 0; i < expression->count; i++) {
        ops[i] = expression->ops[i];
        for (swm_operand *operand = ops[i].operands; operand < ops[i].operands + SWM_OPERANDS;
             operand++)
            if (operand->kind == SWM_OPERAND_VECTOR)
                operand->vector =
                    (const char *)operand->vector + first_sample * swm_type_bytes(operand->type);
        if (ops[i].kind == SWM_OP_TONE && ops[i].axis == SWM_SAMPLES)
            ops[i].operands[2].number.i64 += first_sample;
    }
    expression->ops = ops;
    narrow->op_count += expression->count;
}

static void narrow_input(const swm_pass *pass, const swm_part *part, const swm_input *whole,
                         swm_input *input) {
    input->is_transposed = false;
    for (int axis = SWM_CHANNELS; axis <= SWM_SAMPLES; axis++) {
        const swm_range reach = swm_part_reach(pass, whole, axis, part->along[axis]);
        swm_axis_view *along = &input->along[axis];
        if (swm_is_shifted(along))
            along->shift -= samples_on(pass, input->level, part->along[axis]).first + along->first -
                            reach.first;
        along->first = 0;
        along->stop = swm_range_length(reach);
    }
}

void swm_part_narrow(const swm_pass *pass, const swm_part *part, swm_narrow_pass *narrow) {
    const swm_range samples = part->along[SWM_SAMPLES];
    *narrow = (swm_narrow_pass){.pass = *pass};
    swm_pass *own = &narrow->pass;
    own->channels = swm_range_length(part->along[SWM_CHANNELS]);
    own->samples = swm_range_length(samples_on(pass, 0, samples));
    own->row_samples = swm_range_length(samples);
    for (int i = 0; i < pass->input_count; i++)
        narrow_input(pass, part, &pass->inputs[i], &own->inputs[i]);
    for (int level = 0; level <= pass->operator_count; level++) {
        const int64_t first = samples_on(pass, level, samples).first;
        narrow_expression(narrow, &own->levels[level], first);
        if (level == pass->operator_count ||
            !swm_has_axis(pass->operators[level].axes, SWM_SAMPLES))
            continue;
        swm_footprint *f = &own->operators[level].footprint;
        const int64_t lead = first - samples.first * f->step;
        f->before += lead;
        f->after -= lead;
    }
    for (int s = 0; s < pass->sink_count; s++) {
        swm_sink *sink = &own->sinks[s];
        narrow_expression(narrow, &sink->expression, samples.first);
        sink->result.channels = results_along(pass, &pass->sinks[s], part, SWM_CHANNELS);
        sink->result.samples = results_along(pass, &pass->sinks[s], part, SWM_SAMPLES);
        if (sink->kind != SWM_SINK_SAMPLES || has_all_samples(pass, samples)) continue;
        sink->kind = SWM_SINK_ALL;
        narrow->goes_row_by_row = true;
    }
}

void swm_part_widen_accumulators(const swm_pass *pass, const swm_sink *sink, const swm_part *part,
                                 void *accumulators) {
    const swm_reduction reduction = sink->fold.reduction;
    if (!reduces_samples(sink) || (reduction != SWM_ARGMIN && reduction != SWM_ARGMAX)) return;
    const swm_range samples = part->along[SWM_SAMPLES];
    const int64_t width = swm_range_length(samples);
    const int64_t row_step = sink->kind == SWM_SINK_ALL ? pass->row_samples : 0;
    const int64_t count = results_along(pass, sink, part, SWM_RECORDS) *
                          results_along(pass, sink, part, SWM_CHANNELS);
    for (int64_t i = 0; i < count; i++) {
        i64 *index = (i64 *)accumulators + 2 * i + 1;
        *index = *index / width * row_step + *index % width + samples.first;
    }
}
