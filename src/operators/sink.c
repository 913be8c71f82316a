#include "operators/sink.h"

#include "base/sizes.h"
#include "base/types.h"

int swm_fold_accumulator_bytes(const swm_fold *fold) {
    switch (fold->reduction) {
    case SWM_SUM:
    case SWM_MEAN: return swm_type_is_integer(fold->input) ? 8 : 2 * swm_type_bytes(fold->input);
    case SWM_MIN:
    case SWM_MAX: return swm_type_bytes(fold->input);
    case SWM_ARGMIN:
    case SWM_ARGMAX: return 16;
    case SWM_STD: break;
    }
    return (int)sizeof(swm_spread);
}

const void *swm_fold_of_nothing(const swm_fold *fold) {
    static const cf32 nan_f32 = {NAN, NAN};
    static const cf64 nan_f64 = {NAN, NAN}, zero = {0, 0};
    if (fold->reduction == SWM_SUM) return &zero;
    if (fold->reduction != SWM_MEAN && fold->reduction != SWM_STD) return NULL;
    return swm_type_real(fold->output) == SWM_F32 ? (const void *)&nan_f32 : &nan_f64;
}

int64_t swm_slot_bytes(const swm_sink *sink) {
    if (sink->kind == SWM_SINK_HISTOGRAM) return (swm_sink_counts(sink) + 1) * (int64_t)sizeof(i64);
    if (swm_sink_keeps_rows(sink) || sink->kind == SWM_SINK_PEAKS) return 0;
    return swm_times(swm_times(sink->result.channels, sink->result.samples),
                     swm_fold_accumulator_bytes(&sink->fold));
}

static bool bins_match(swm_bins a, swm_bins b) {
    return a.count == b.count && a.low == b.low && a.high == b.high;
}

bool swm_sinks_match(const swm_sink *a, const swm_sink *b) {
    return a->kind == b->kind && a->fold.reduction == b->fold.reduction &&
           a->fold.output == b->fold.output && a->fold.skips_nan == b->fold.skips_nan &&
           a->period == b->period && a->keeps_tail == b->keeps_tail &&
           bins_match(a->bins, b->bins) && bins_match(a->record_bins, b->record_bins) &&
           a->peak_column == b->peak_column && a->peaks.level == b->peaks.level &&
           a->peaks.release == b->peaks.release && a->peaks.are_bursts == b->peaks.are_bursts;
}
