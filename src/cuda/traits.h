/* A pass in the kernels' terms. */
#ifndef SWM_CUDA_TRAITS_H
#define SWM_CUDA_TRAITS_H

#include "base/sizes.h"
#include "base/types.h"
#include "cuda/kernels/arguments.h"
#include "plan/pass.h"

enum {
    SWM_LONG_WINDOW_CHUNK = 8,
    SWM_KEPT_TABLE_BYTES = 2 << 20,
    SWM_LARGEST_REGISTER_VARIETY = 5,
    SWM_FEW_TERMS = 128 /* whose plain f32 sum stays within 1e-5 */
};

static inline swm_walk swm_walk_of(const swm_slide *slide) {
    switch (slide->kind) {
    case SWM_SLIDE_GROUP: return SWM_WALK_GROUP;
    case SWM_SLIDE_WINDOW:
        return slide->terms > SWM_SHORT_WINDOW ? SWM_WALK_LONG_WINDOW : SWM_WALK_WINDOW;
    case SWM_SLIDE_GATHER: return SWM_WALK_FIR;
    case SWM_SLIDE_RESIZE: return SWM_WALK_RESIZE;
    case SWM_SLIDE_NONE: break;
    }
    return SWM_WALK_NONE;
}

static inline bool swm_is_window(const swm_slide *slide) { return slide->kind == SWM_SLIDE_WINDOW; }

static inline bool swm_is_long_window(const swm_slide *slide) {
    return swm_walk_of(slide) == SWM_WALK_LONG_WINDOW;
}

static inline bool swm_is_fir(const swm_slide *slide) {
    return slide->kind == SWM_SLIDE_GATHER || slide->kind == SWM_SLIDE_RESIZE;
}

static inline bool swm_is_weighted(const swm_slide *slide) {
    return slide->kind == SWM_SLIDE_RESIZE ? slide->reduction == SWM_SUM : slide->taps != NULL;
}

static inline int swm_weight_bytes(const swm_slide *slide) {
    return swm_is_weighted(slide) ? swm_type_bytes(swm_type_real(slide->work)) : 0;
}

static inline int64_t swm_most_terms(const swm_slide *slide) {
    return slide->kind == SWM_SLIDE_RESIZE ? swm_resize_most_taps(slide->resize) : slide->terms;
}

/* The inputs from one result to the next, rounded down. */
static inline int64_t swm_least_step(const swm_slide *slide) {
    return slide->kind == SWM_SLIDE_RESIZE ? slide->resize.length / slide->resize.size
                                           : slide->step;
}

/* The most results that take one input, unless a resize adds values. */
static inline int64_t swm_overlap(const swm_slide *slide) {
    if (slide->kind != SWM_SLIDE_RESIZE) return swm_divide_up(slide->terms, slide->step);
    return 2 * swm_resize_radius(slide->resize) / swm_resize_unit(slide->resize);
}

/* The terms that are compiled in. Of a long window, only what whole chunks leave over. */
static inline int swm_compiled_terms(const swm_slide *slide) {
    if (swm_is_long_window(slide)) return (int)((slide->terms - 1) % SWM_LONG_WINDOW_CHUNK) + 1;
    return swm_is_window(slide) || slide->kind == SWM_SLIDE_GROUP ? (int)slide->terms : 1;
}

static inline bool swm_resizes_both_ways(const swm_pass *pass) {
    return pass->along_records.kind == SWM_SLIDE_RESIZE &&
           pass->along_samples.kind == SWM_SLIDE_RESIZE;
}

/* The pass's first slide of that kind, or NULL. */
static inline const swm_slide *swm_slide_that(const swm_pass *pass, swm_walk walk) {
    if (swm_walk_of(&pass->along_records) == walk) return &pass->along_records;
    return swm_walk_of(&pass->along_samples) == walk ? &pass->along_samples : NULL;
}

/* If the pass is a MarchingResize (see kernels/resize.cuh), the rows that it has open; else 0. */
static inline int swm_open_rows(const swm_pass *pass) {
    const swm_slide *slide = &pass->along_records;
    const bool marches = slide->kind == SWM_SLIDE_RESIZE && swm_overlap(slide) > 1 &&
                         swm_least_step(slide) >= 3 && pass->samples >= INT64_C(2) * SWM_THREADS;
    return marches ? (int)swm_overlap(slide) : 0;
}

enum { SWM_ALONG_RECORDS, SWM_ALONG_SAMPLES, SWM_SLIDES };

/* NULL if the pass has no resize along that axis. */
static inline const swm_slide *swm_resize_along(const swm_pass *pass, int axis) {
    const swm_slide *slide =
        axis == SWM_ALONG_RECORDS ? &pass->along_records : &pass->along_samples;
    return slide->kind == SWM_SLIDE_RESIZE ? slide : NULL;
}

/* A resize's tables for so many results. A march's reach further, on both sides. */
static inline int64_t swm_table_bytes(const swm_pass *pass, const swm_slide *resize,
                                      int64_t results) {
    return swm_times(results + INT64_C(3) * swm_open_rows(pass),
                     (int64_t)sizeof(swm_term_range) +
                         swm_most_terms(resize) * swm_weight_bytes(resize));
}

/* Small tables are made once, with the kernel; others for each job, in its scratch. */
static inline bool swm_keeps_tables(const swm_pass *pass, const swm_slide *resize) {
    return swm_table_bytes(pass, resize, resize->resize.size) <= SWM_KEPT_TABLE_BYTES;
}

static inline swm_sinking swm_sinking_of(const swm_sink *sink) {
    switch (sink->kind) {
    case SWM_SINK_SAMPLES: return SWM_INTO_ROW_ACCUMULATORS;
    case SWM_SINK_RECORDS:
    case SWM_SINK_GROUPS:
    case SWM_SINK_CYCLE: return SWM_INTO_COLUMN_ACCUMULATORS;
    case SWM_SINK_ALL: return SWM_INTO_ONE_ACCUMULATOR;
    case SWM_SINK_HISTOGRAM: return SWM_INTO_BINS;
    default: return SWM_INTO_STORE;
    }
}

static inline bool swm_folds(const swm_sink *sink) {
    return swm_sinking_of(sink) != SWM_INTO_STORE && swm_sinking_of(sink) != SWM_INTO_BINS;
}

static inline bool swm_counts_peaks(const swm_sink *sink) {
    return sink->kind == SWM_SINK_HISTOGRAM && sink->peak_column >= 0;
}

/* A tile that is resized both ways cannot be narrowed to make room, and has few results. */
static inline bool swm_shares_bins(const swm_pass *pass, const swm_sink *sink) {
    return sink->kind == SWM_SINK_HISTOGRAM && !swm_counts_peaks(sink) &&
           sink->bins.count <= SWM_SHARED_BINS && !swm_resizes_both_ways(pass);
}

/* The bytes of the widest accumulator, or value, that the sinks of that kind take; 0 if there are
 * none. */
static inline int swm_widest_sink(const swm_pass *pass, swm_sinking sinking) {
    int64_t widest = 0;
    for (const swm_sink *sink = pass->sinks; sink < pass->sinks + pass->sink_count; sink++)
        if (swm_sinking_of(sink) == sinking)
            widest = swm_max(widest, swm_folds(sink) ? swm_fold_accumulator_bytes(&sink->fold)
                                                     : swm_type_bytes(sink->input));
    return (int)widest;
}

/* The accumulators of a sink that a job works on. */
static inline int64_t swm_job_accumulators(const swm_pass *pass, const swm_sink *sink, int64_t rows,
                                           int64_t batches) {
    switch (swm_sinking_of(sink)) {
    case SWM_INTO_ROW_ACCUMULATORS: return swm_times(rows, pass->channels);
    case SWM_INTO_COLUMN_ACCUMULATORS:
        return swm_times(batches, pass->channels * pass->row_samples);
    case SWM_INTO_ONE_ACCUMULATOR: return pass->channels;
    case SWM_INTO_BINS: return sink->result.channels * sink->bins.count;
    case SWM_INTO_STORE: break;
    }
    return 0;
}

/* What a block needs to merge parts; 0 if no sink has any. */
static inline int swm_merge_shared_bytes(const swm_pass *pass) {
    int64_t widest = 0;
    for (const swm_sink *sink = pass->sinks; sink < pass->sinks + pass->sink_count; sink++)
        if (swm_folds(sink)) widest = swm_max(widest, swm_fold_accumulator_bytes(&sink->fold));
    return SWM_THREADS * (int)widest;
}

static inline swm_divisor swm_divisor_of(int64_t count) {
    return (swm_divisor){(u64)INT64_MAX / (u64)count + 1, (u32)count};
}

/* The greatest power of two that is at most n, and the least that is at least n; 1 if n < 1. */
static inline int64_t swm_power_below(int64_t n) {
    return n < 1 ? 1 : INT64_C(1) << (63 - __builtin_clzll((unsigned long long)n));
}
static inline int64_t swm_power_above(int64_t n) { return swm_power_below(2 * n - 1); }

#endif
