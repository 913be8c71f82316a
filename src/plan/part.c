#include "plan/part.h"

#include "base/sizes.h"
#include "base/types.h"

/* A row that is reduced in pieces takes a job for each, which must be long enough to pay for it. */
enum { LEAST_REDUCED_SAMPLES = 4096 };

static bool has_sink(const swm_pass *pass, swm_sink_kind kind) {
    for (int s = 0; s < pass->sink_count; s++)
        if (pass->sinks[s].kind == kind) return true;
    return false;
}

static bool has_peak_table(const swm_pass *pass) {
    return pass->sinks[0].kind == SWM_SINK_PEAKS || pass->sinks[0].peak_column >= 0;
}

static const swm_slide *slide_along(const swm_pass *pass, swm_part_axis axis) {
    return axis == SWM_PART_ROWS ? &pass->along_records : &pass->along_samples;
}

static bool has_all_samples(const swm_pass *pass, swm_range samples) {
    return swm_range_length(samples) == pass->row_samples;
}

int64_t swm_part_total(const swm_pass *pass, swm_part_axis axis) {
    if (axis == SWM_PART_CHANNELS) return pass->channels;
    if (axis == SWM_PART_SAMPLES) return pass->row_samples;
    const swm_sink *sink = &pass->sinks[0];
    if (sink->kind != SWM_SINK_GROUPS) return pass->rows;
    return swm_min(pass->rows, sink->result.records * sink->period);
}

/* Shorter parts would read more of their neighbours' records than of their own. */
static int64_t least_rows(const swm_pass *pass) {
    const swm_slide *slide = &pass->along_records;
    if (slide->kind == SWM_SLIDE_NONE) return swm_max(pass->variety.size, 1);
    return slide->kind == SWM_SLIDE_RESIZE ? 1 : swm_divide_up(slide->terms, slide->step);
}

/* With a result for each of a window's terms, a part holds all that an edge folds back. */
static int64_t least_samples(const swm_pass *pass) {
    const swm_slide *slide = &pass->along_samples;
    if (pass->baseline || pass->variety.size || slide->kind == SWM_SLIDE_RESIZE ||
        has_peak_table(pass))
        return swm_max(pass->row_samples, 1);
    return swm_max(slide->kind == SWM_SLIDE_NONE ? 1 : slide->terms,
                   has_sink(pass, SWM_SINK_SAMPLES) ? LEAST_REDUCED_SAMPLES : 1);
}

int64_t swm_part_least(const swm_pass *pass, swm_part_axis axis) {
    if (axis == SWM_PART_CHANNELS) return has_peak_table(pass) ? swm_max(pass->channels, 1) : 1;
    return axis == SWM_PART_ROWS ? least_rows(pass) : least_samples(pass);
}

int64_t swm_part_cut(const swm_pass *pass, swm_part_axis axis, int64_t index) {
    if (axis == SWM_PART_CHANNELS) return index;
    const swm_slide *slide = slide_along(pass, axis);
    const int64_t crop = axis == SWM_PART_ROWS ? pass->first_record : pass->first_sample;
    int64_t cut = swm_max(index - crop, 0);
    if (slide->kind == SWM_SLIDE_RESIZE)
        cut = swm_min(cut, slide->resize.length) * slide->resize.size / slide->resize.length;
    else if (slide->kind != SWM_SLIDE_NONE)
        cut = swm_divide_up(cut, slide->step);
    return swm_min(cut, swm_part_total(pass, axis));
}

/* As the pass numbers them. */
static swm_range samples_read(const swm_pass *pass, swm_range range) {
    const swm_slide *slide = &pass->along_samples;
    if (has_all_samples(pass, range)) return (swm_range){0, pass->samples};
    if (slide->kind == SWM_SLIDE_NONE) return range;
    const int64_t last_start = (range.stop - 1) * slide->step - slide->before;
    return (swm_range){swm_max(range.first * slide->step - slide->before, 0),
                       swm_min(last_start + slide->terms, pass->samples)};
}

static swm_range moved(swm_range range, int64_t by) {
    return (swm_range){range.first + by, range.stop + by};
}

swm_range swm_part_reach(const swm_pass *pass, swm_part_axis axis, swm_range range) {
    if (axis == SWM_PART_CHANNELS) return range;
    if (axis == SWM_PART_ROWS) {
        const int64_t records = pass->records == SWM_UNKNOWN ? SWM_ENDLESS : pass->records;
        swm_range reach = {0, 0};
        swm_pass_reach(pass, range.first, swm_range_length(range), records, &reach.first,
                       &reach.stop);
        return moved(reach, pass->first_record);
    }
    const swm_range own = moved(samples_read(pass, range), pass->first_sample);
    const swm_pass *means = pass->baseline;
    if (!means) return own;
    return (swm_range){swm_min(own.first, means->first_sample),
                       swm_max(own.stop, means->first_sample + means->samples)};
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

swm_range swm_part_results(const swm_pass *pass, const swm_sink *sink, swm_part_axis axis,
                           swm_range range) {
    if (axis == SWM_PART_ROWS) return result_records(sink, range);
    if (axis == SWM_PART_CHANNELS)
        return has_peak_table(pass) ? (swm_range){0, sink->result.channels} : range;
    const bool keeps_samples =
        !reduces_samples(sink) && sink->kind != SWM_SINK_HISTOGRAM && !has_all_samples(pass, range);
    return keeps_samples ? range : (swm_range){0, sink->result.samples};
}

static int64_t results_along(const swm_pass *pass, const swm_sink *sink, const swm_part *part,
                             swm_part_axis axis) {
    return swm_range_length(swm_part_results(pass, sink, axis, part->along[axis]));
}

int64_t swm_part_slot_bytes(const swm_pass *pass, const swm_sink *sink, const swm_part *part) {
    swm_narrow_pass narrow;
    swm_part_narrow(pass, part, &narrow);
    return swm_sink_state_bytes(&narrow.pass, &narrow.pass.sinks[sink - pass->sinks]);
}

int64_t swm_part_terms(const swm_sink *sink, const swm_part *part, int64_t slot) {
    const swm_range rows = part->along[SWM_PART_ROWS];
    const int64_t samples = swm_range_length(part->along[SWM_PART_SAMPLES]);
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

swm_fold swm_part_fold(const swm_sink *sink) {
    return sink->kind == SWM_SINK_HISTOGRAM ? (swm_fold){SWM_SUM, SWM_I64, SWM_I64} : sink->fold;
}

/* Gives the chain ops of its own, whose vectors begin at `first_sample`. */
static void narrow_chain(swm_narrow_pass *narrow, swm_chain *chain, int64_t first_sample) {
    swm_op *ops = narrow->ops + narrow->op_count;
    for (int i = 0; i < chain->count; i++) {
        ops[i] = chain->ops[i];
        if (ops[i].operands == SWM_OPERANDS_PER_SAMPLE)
            ops[i].vector = (const char *)ops[i].vector +
                            first_sample * swm_type_bytes(ops[i].formula->operand);
    }
    chain->ops = ops;
    narrow->op_count += chain->count;
}

static void narrow_source(swm_pass *pass, const swm_part *part, int64_t first_sample) {
    pass->is_transposed = false;
    pass->first_record = 0;
    pass->stop_record = SWM_ENDLESS;
    pass->channels = swm_range_length(part->along[SWM_PART_CHANNELS]);
    pass->first_sample -= first_sample;
}

void swm_part_narrow(const swm_pass *pass, const swm_part *part, swm_narrow_pass *narrow) {
    const swm_range samples = part->along[SWM_PART_SAMPLES], read = samples_read(pass, samples);
    const swm_range reach = swm_part_reach(pass, SWM_PART_SAMPLES, samples);
    *narrow = (swm_narrow_pass){.pass = *pass};
    swm_pass *own = &narrow->pass;
    narrow_source(own, part, reach.first - read.first);
    own->samples = swm_range_length(read);
    own->row_samples = swm_range_length(samples);
    if (pass->along_samples.kind)
        own->along_samples.before += read.first - samples.first * pass->along_samples.step;
    narrow_chain(narrow, &own->head, read.first);
    narrow_chain(narrow, &own->middle, read.first);
    narrow_chain(narrow, &own->tail, samples.first);
    for (int s = 0; s < pass->sink_count; s++) {
        swm_sink *sink = &own->sinks[s];
        narrow_chain(narrow, &sink->chain, samples.first);
        sink->result.channels = results_along(pass, &pass->sinks[s], part, SWM_PART_CHANNELS);
        sink->result.samples = results_along(pass, &pass->sinks[s], part, SWM_PART_SAMPLES);
        if (sink->kind != SWM_SINK_SAMPLES || has_all_samples(pass, samples)) continue;
        sink->kind = SWM_SINK_ALL;
        narrow->goes_row_by_row = true;
    }
    if (!pass->baseline) return;
    narrow->baseline = *pass->baseline;
    narrow_source(&narrow->baseline, part, reach.first);
    narrow->baseline.sinks[0].result.channels = own->channels;
    own->baseline = &narrow->baseline;
}

void swm_part_widen_accumulators(const swm_pass *pass, const swm_sink *sink, const swm_part *part,
                                 void *accumulators) {
    const swm_reduction reduction = sink->fold.reduction;
    if (!reduces_samples(sink) || (reduction != SWM_ARGMIN && reduction != SWM_ARGMAX)) return;
    const swm_range samples = part->along[SWM_PART_SAMPLES];
    const int64_t width = swm_range_length(samples);
    const int64_t row_step = sink->kind == SWM_SINK_ALL ? pass->row_samples : 0;
    const int64_t count = results_along(pass, sink, part, SWM_PART_ROWS) *
                          results_along(pass, sink, part, SWM_PART_CHANNELS);
    for (int64_t i = 0; i < count; i++) {
        i64 *index = (i64 *)accumulators + 2 * i + 1;
        *index = *index / width * row_step + *index % width + samples.first;
    }
}
