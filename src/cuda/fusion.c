/* What a GPU puts into one pass, and the forms of operators that it prefers. */
#include "cuda/cuda.h"
#include "cuda/medians.h"
#include "cuda/traits.h"

/* Narrow integers would be unpacked for each comparison. Only a long window along records is better
 * off with a small ring. */
static swm_type quickest_work(const swm_operator *window) {
    enum { MOST_WIDE_RECORDS = 64 };
    const swm_type least =
        window->axes == SWM_AXIS_RECORDS && window->footprint.terms > MOST_WIDE_RECORDS ? SWM_I16
                                                                                        : SWM_I32;
    return swm_type_bytes(window->work) < swm_type_bytes(least) ? least : window->work;
}

/* Along records a convolution has narrow loads or three trips through memory, and so takes as long
 * as about a hundred taps do. */
static swm_operator quickest(const swm_operator *op) {
    enum { MOST_TAPS = 96 };
    if (swm_walk_of(op) == SWM_WALK_CONVOLUTION && op->axes == SWM_AXIS_RECORDS &&
        op->footprint.terms <= MOST_TAPS)
        return swm_fir_operator((swm_combination){SWM_SUM, op->input, op->input, op->input},
                                SWM_RECORDS, op->footprint, op->transform.direct);
    swm_operator chosen = *op;
    if (swm_is_window(op)) chosen.work = quickest_work(op);
    return chosen;
}

/* Arithmetic limits the wider filters. Fusing them adds the work on their halos, and so pays only
 * where it spares a large result. */
static bool fuses_well(const swm_operator *resize) {
    enum { LONGEST_STEP = 2 };
    const int64_t step = swm_least_step(resize);
    return resize->resize.filter <= SWM_FILTER_LINEAR ||
           (step <= LONGEST_STEP && (step > 0 || resize->resize.filter != SWM_FILTER_LANCZOS));
}

/* Resizes of few terms also pay on shorter records and wider values. */
static bool are_gentle(const swm_operator *down, const swm_operator *across) {
    return swm_max(down->footprint.terms, across->footprint.terms) <= SWM_GENTLE_TERMS &&
           swm_type_bytes(across->work) <= 8 &&
           swm_max(across->resize.length, across->resize.size) > SWM_THREADS;
}

static bool can_follow(const swm_operator *first, const swm_operator *second) {
    enum { COLUMN_BYTES = 17 * sizeof(cf64) }; /* of a ring that fits any card */
    if (swm_is_window(first))
        return first->footprint.terms * swm_type_bytes(quickest_work(first)) <= COLUMN_BYTES;
    if (swm_walk_of(second) == SWM_WALK_FIR) return false;
    if (swm_is_fourier(second))
        return swm_fits_any_tile(second) && (!swm_is_fourier(first) || swm_fits_any_tile(first));
    if (!swm_is_resize(second)) return true;
    return (swm_fills_resized_tile(second) && fuses_well(first) && fuses_well(second)) ||
           are_gentle(first, second);
}

/* A thread keeps an accumulator for each of its columns, beside the values that it transforms. */
static bool can_feed(const swm_operator *given, const swm_sink *sink) {
    const swm_operator chosen = quickest(given), *op = &chosen;
    enum { WIDEST_ACCUMULATOR = 16, ACCUMULATOR_BYTES = 256 * SWM_THREADS };
    enum { COUNTERS_IN_A_BLOCK = 16 << 10 };
    if (swm_walk_of(op) == SWM_WALK_SCAN)
        return sink->kind == (op->axes == SWM_AXIS_RECORDS ? SWM_SINK_RECORDS : SWM_SINK_SAMPLES);
    /* Each slice of a large histogram would do the operator's work again. */
    if (sink->kind == SWM_SINK_HISTOGRAM && swm_walk_of(op) != SWM_WALK_GROUP &&
        sink->result.records * sink->bins.count > COUNTERS_IN_A_BLOCK)
        return false;
    if (swm_walk_of(op) == SWM_WALK_MEDIAN)
        return swm_median_method_of(op) <= SWM_MEDIAN_LONE_NETWORK;
    if (swm_walk_of(op) == SWM_WALK_WINDOW && op->footprint.terms > SWM_SHORT_WINDOW)
        return !swm_sink_folds_columns(sink);
    if (!swm_is_fourier(op) || !swm_sink_folds_columns(sink))
        return !swm_is_fourier(op) || swm_fits_any_tile(op);
    const int64_t bytes = swm_fold_accumulator_bytes(&sink->fold);
    return swm_fits_any_tile(op) && bytes <= WIDEST_ACCUMULATOR &&
           bytes * (op->footprint.is_block ? op->footprint.per : op->transform.length) <=
               ACCUMULATOR_BYTES;
}

/* A row must fit the registers of one block. */
static bool can_fold_rows(int64_t samples, int value_bytes) {
    enum { LONGEST_ROW = 64 * SWM_THREADS, WIDEST_VALUE = 8 };
    return samples > 1 &&
           samples * swm_max(value_bytes, WIDEST_VALUE) <= (int64_t)LONGEST_ROW * WIDEST_VALUE;
}

static bool takes_pair(const swm_operator *pair) {
    return swm_walk_of(pair) == SWM_WALK_WINDOW && pair->axes == SWM_AXIS_RECORDS;
}

const swm_fusion swm_cuda_fusion = {can_follow, can_feed, can_fold_rows, takes_pair, quickest};
