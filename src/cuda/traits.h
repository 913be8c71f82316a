/* A pass in the kernels' terms. */
#ifndef SWM_CUDA_TRAITS_H
#define SWM_CUDA_TRAITS_H

#include "base/sizes.h"
#include "base/types.h"
#include "cuda/kernels/arguments.h"
#include "plan/pass.h"

#include <string.h>

enum {
    SWM_SHARED_BYTES_ANYWHERE = 64 << 10, /* what a block can have on the smallest card */
    SWM_SECTOR = 32,                      /* the bytes that memory moves together */
    SWM_GPU_CACHE_LINE = 128,
    SWM_LONG_WINDOW_CHUNK = 8,
    SWM_KEPT_TABLE_BYTES = 2 << 20,
    /* Along samples, the longest window that is worked out within a tile, and its bytes. */
    SWM_TILE_WINDOW = 4096,
    SWM_TILE_WINDOW_BYTES = 16 << 10,
    SWM_SHORT_FIR_BYTES = 41 * 4, /* of the weights, which a thread holds in registers */
    SWM_GENTLE_TERMS = 4,
    SWM_LONG_STEP = 24 /* of a filter, which then has a phase for most lanes of a warp */
};

static inline int64_t swm_longest_tile_window(const swm_operator *op) {
    if (op->axes != SWM_AXIS_SAMPLES) return SWM_SHORT_WINDOW;
    return swm_min(SWM_TILE_WINDOW, SWM_TILE_WINDOW_BYTES / swm_type_bytes(op->work));
}

static inline bool swm_is_short_fir(const swm_operator *op) {
    return op->axes == SWM_AXIS_SAMPLES && op->taps && op->footprint.step == 1 &&
           op->footprint.terms * swm_type_bytes(swm_type_real(op->work)) <= SWM_SHORT_FIR_BYTES;
}

/* The one place that tells the kinds of operator apart. */
static inline swm_walk swm_walk_of(const swm_operator *op) {
    switch (op->is->kind) {
    case SWM_OPERATOR_GROUP: return SWM_WALK_GROUP;
    case SWM_OPERATOR_WINDOW:
        return op->footprint.terms > swm_longest_tile_window(op) ? SWM_WALK_LONG_WINDOW
                                                                 : SWM_WALK_WINDOW;
    case SWM_OPERATOR_FIR: return swm_is_short_fir(op) ? SWM_WALK_SHORT_FIR : SWM_WALK_FIR;
    case SWM_OPERATOR_RESIZE: return SWM_WALK_RESIZE;
    case SWM_OPERATOR_NEIGHBOURHOOD: return SWM_WALK_NEIGHBOURHOOD;
    case SWM_OPERATOR_CONVOLUTION: return SWM_WALK_CONVOLUTION;
    case SWM_OPERATOR_TRANSFORM: return SWM_WALK_TRANSFORM;
    case SWM_OPERATOR_FRAMES: return SWM_WALK_FRAMES;
    case SWM_OPERATOR_SCAN: return SWM_WALK_SCAN;
    case SWM_OPERATOR_MEDIAN: return SWM_WALK_MEDIAN;
    case SWM_OPERATOR_NONE: break;
    }
    return SWM_WALK_NONE;
}

/* The pass's operator that slides along that axis alone, or else swm_no_operator. */
static inline const swm_operator *swm_slide_along(const swm_pass *pass, int axis) {
    const swm_operator *op = swm_operator_only_along(pass, axis);
    return swm_walk_of(op) < SWM_WALK_TRANSFORM ? op : &swm_no_operator;
}

static inline const swm_operator *swm_down(const swm_pass *pass) {
    return swm_slide_along(pass, SWM_RECORDS);
}

static inline const swm_operator *swm_across(const swm_pass *pass) {
    return swm_slide_along(pass, SWM_SAMPLES);
}

/* Whether it is a transform or a convolution. */
static inline bool swm_is_fourier(const swm_operator *op) {
    return swm_walk_of(op) == SWM_WALK_TRANSFORM || swm_walk_of(op) == SWM_WALK_CONVOLUTION;
}

/* If a pass has any such, its last operator is one. */
static inline bool swm_has_fourier(const swm_pass *pass) {
    return pass->operator_count > 0 && swm_is_fourier(&pass->operators[pass->operator_count - 1]);
}

/* Whether a pass's first transform takes real values, two at a time. */
static inline bool swm_takes_pairs(const swm_pass *pass) {
    const swm_operator *first = pass->operators + swm_pass_reshapes(pass);
    return swm_has_fourier(pass) && swm_is_real_transform(first);
}

/* The complex values that a tile transforms, and their bytes. */
static inline int64_t swm_points_of(const swm_operator *op) {
    return op->transform.length / (swm_is_real_transform(op) ? 2 : 1);
}

static inline int64_t swm_point_bytes(const swm_operator *op) {
    return swm_points_of(op) * swm_type_bytes(op->work);
}

/* The pass's first operator that is walked so, or NULL. */
static inline const swm_operator *swm_operator_that(const swm_pass *pass, swm_walk walk) {
    for (int i = 0; i < pass->operator_count; i++)
        if (swm_walk_of(&pass->operators[i]) == walk) return &pass->operators[i];
    return NULL;
}

static inline const swm_operator *swm_neighbourhood_of(const swm_pass *pass) {
    return swm_operator_that(pass, SWM_WALK_NEIGHBOURHOOD);
}

static inline bool swm_is_long_window(const swm_operator *op) {
    return swm_walk_of(op) == SWM_WALK_LONG_WINDOW;
}

static inline bool swm_is_window(const swm_operator *op) {
    return swm_walk_of(op) == SWM_WALK_WINDOW || swm_is_long_window(op);
}

static inline bool swm_is_resize(const swm_operator *op) {
    return swm_walk_of(op) == SWM_WALK_RESIZE;
}

static inline bool swm_is_fir(const swm_operator *op) {
    return swm_walk_of(op) == SWM_WALK_FIR || swm_is_resize(op);
}

static inline bool swm_is_weighted(const swm_operator *op) {
    return swm_is_resize(op) ? op->reduction == SWM_SUM : op->taps != NULL;
}

static inline int swm_weight_bytes(const swm_operator *op) {
    return swm_is_weighted(op) ? swm_type_bytes(swm_type_real(op->work)) : 0;
}

/* The inputs from one result to the next, rounded down. */
static inline int64_t swm_least_step(const swm_operator *op) {
    return op->footprint.step / op->footprint.per;
}

/* The most results that take one input, unless a resize adds values. */
static inline int64_t swm_overlap(const swm_operator *op) {
    if (!swm_is_resize(op)) return swm_divide_up(op->footprint.terms, op->footprint.step);
    return 2 * swm_resize_radius(op->resize) / swm_resize_unit(op->resize);
}

/* The records that make one row, if the pass has a group operator; else 1. */
static inline int swm_group_terms(const swm_pass *pass) {
    return swm_down(pass)->footprint.is_group ? (int)swm_down(pass)->footprint.terms : 1;
}

/* The terms that are compiled in. Of a long window, only what whole chunks leave over. */
static inline int swm_compiled_terms(const swm_operator *op) {
    const int64_t terms = op->footprint.terms;
    if (swm_is_long_window(op)) return (int)((terms - 1) % SWM_LONG_WINDOW_CHUNK) + 1;
    return swm_walk_of(op) >= SWM_WALK_FIR ? 1 : (int)terms;
}

/* Whether a neighbourhood is small enough to compare all of its cells in a thread's registers. */
static inline bool swm_compares_in_registers(const swm_operator *op) {
    const swm_neighbourhood *n = &op->neighbourhood;
    const bool has_few_pairs = n->is_cross || n->count == SWM_VARIETY_DIFFERENT;
    return n->count != SWM_MAJORITY && n->size <= (has_few_pairs ? 5 : 3);
}

/* Whether its tiles overlap by whole runs, so that its results are aligned as its inputs are. */
static inline bool swm_trails_by_runs(const swm_operator *op) {
    return swm_walk_of(op) == SWM_WALK_SHORT_FIR ||
           (swm_walk_of(op) == SWM_WALK_NEIGHBOURHOOD && !swm_compares_in_registers(op));
}

/* Whether each result stands at the last input that it reads, or in the run after that. */
static inline bool swm_trails(const swm_operator *op) {
    return swm_is_window(op) || swm_walk_of(op) == SWM_WALK_CONVOLUTION || swm_trails_by_runs(op);
}

/* The pass's operator whose results trail along samples, or else swm_no_operator. */
static inline const swm_operator *swm_trailing(const swm_pass *pass) {
    const swm_operator *op = swm_operator_along(pass, SWM_SAMPLES);
    return swm_trails(op) ? op : &swm_no_operator;
}

/* How far a row's results lie behind the inputs at their positions in the tile. */
static inline int64_t swm_column_lag(const swm_pass *pass, int width) {
    const swm_operator *op = swm_trailing(pass);
    return swm_round_up(op->footprint.after, swm_trails_by_runs(op) ? width : 1);
}

/* The columns of a tile that only feed an operator along samples. */
static inline int swm_window_halo(const swm_pass *pass, int width) {
    const swm_operator *op = swm_trailing(pass);
    if (swm_is_long_window(op)) return 0;
    return (int)(swm_round_up(op->footprint.before, swm_trails_by_runs(op) ? width : 1) +
                 swm_column_lag(pass, width));
}

/* The result at which the first tile of a row begins. Tiles begin at a whole run of the input. A
 * long window needs no halo before its results. */
static inline int64_t swm_column_origin(const swm_pass *pass, int width) {
    const swm_operator *op = swm_trailing(pass);
    const int64_t lag = swm_column_lag(pass, width);
    return swm_is_long_window(op) ? -(lag % width)
                                  : -swm_round_up(op->footprint.before, width) - lag;
}

static inline bool swm_filters_both_ways(const swm_pass *pass) {
    return swm_walk_of(swm_down(pass)) == SWM_WALK_FIR && swm_across(pass)->axes;
}

static inline bool swm_resizes_both_ways(const swm_pass *pass) {
    return swm_is_resize(swm_down(pass)) && swm_is_resize(swm_across(pass));
}

/* Whether each result of the second of two resizes has so few terms that a thread takes it alone.
 */
static inline bool swm_resizes_gently(const swm_pass *pass) {
    return swm_resizes_both_ways(pass) && swm_across(pass)->footprint.terms <= SWM_GENTLE_TERMS;
}

/* If the pass is a MarchingResize (see kernels/resize.cuh), the rows that it has open; else 0. */
static inline int swm_open_rows(const swm_pass *pass) {
    const swm_operator *op = swm_down(pass);
    const bool marches = swm_is_resize(op) && swm_overlap(op) > 1 && swm_least_step(op) >= 3 &&
                         pass->samples >= INT64_C(2) * SWM_THREADS;
    return marches ? (int)swm_overlap(op) : 0;
}

/* NULL if the pass has no resize along that axis. */
static inline const swm_operator *swm_resize_along(const swm_pass *pass, int axis) {
    const swm_operator *op = swm_operator_along(pass, axis);
    return swm_is_resize(op) ? op : NULL;
}

/* A resize's tables for so many results. A march's reach further, on both sides. */
static inline int64_t swm_table_bytes(const swm_pass *pass, const swm_operator *resize,
                                      int64_t results) {
    return swm_times(results + INT64_C(3) * swm_open_rows(pass),
                     (int64_t)sizeof(swm_term_range) +
                         resize->footprint.terms * swm_weight_bytes(resize));
}

/* Small tables are made once, with the kernel; others for each job, in its scratch. */
static inline bool swm_keeps_tables(const swm_pass *pass, const swm_operator *resize) {
    return swm_table_bytes(pass, resize, resize->resize.size) <= SWM_KEPT_TABLE_BYTES;
}

/* The samples that an input holds. */
static inline int64_t swm_input_samples(const swm_input *input) {
    return input->along[SWM_SAMPLES].stop - input->along[SWM_SAMPLES].first;
}

/* Whether it does no more than to mark the values of one input that can belong to a peak. */
static inline bool swm_only_feeds_peaks(const swm_pass *pass) {
    return pass->sink_count == 1 && pass->sinks[0].feeds_peaks && pass->operator_count == 0 &&
           pass->input_count == 1;
}

/* Whether all rows read the same record of it. Those of a CHANNELS sink are channels. */
static inline bool swm_has_one_record(const swm_pass *pass, const swm_input *input) {
    return input->along[SWM_RECORDS].repeats && pass->sinks[0].kind != SWM_SINK_CHANNELS;
}

/* The bytes that the side inputs of a level add to each value. Those with one value for a whole
 * record add none. */
static inline int swm_side_bytes(const swm_pass *pass, int level) {
    int bytes = 0;
    for (const swm_input *side = pass->inputs + 1; side < pass->inputs + pass->input_count; side++)
        if (side->level == level && !side->along[SWM_SAMPLES].repeats)
            bytes += swm_type_bytes(side->encoding);
    return bytes;
}

static inline bool swm_is_formula(const swm_op *op, const char *name) {
    return op->kind == SWM_OP_FORMULA && strcmp(op->formula->name, name) == 0;
}

/* Whether it is the search of `crossing`, on narrow integers just as they are loaded. */
static inline bool swm_finds_narrow_rises(swm_expression expression) {
    if (expression.count != 2) return false;
    const swm_op *next = &expression.ops[0], *op = &expression.ops[1];
    return next->kind == SWM_OP_LOAD && next->operands[0].kind == SWM_OPERAND_NONE &&
           swm_is_formula(op, "rises") && swm_type_bytes(op->formula->input) <= 2 &&
           op->operands[0].kind == SWM_OPERAND_ENTRY && op->operands[1].kind == SWM_OPERAND_OP &&
           op->operands[2].kind == SWM_OPERAND_NUMBER;
}

/* Whether an expression has a tone along samples. */
static inline bool swm_has_tone_across(const swm_pass *pass) {
    for (int i = 0; i < swm_expression_count(pass); i++) {
        const swm_expression expression = swm_expression_at(pass, i);
        for (const swm_op *op = expression.ops; op < expression.ops + expression.count; op++)
            if (op->kind == SWM_OP_TONE && op->axis == SWM_SAMPLES) return true;
    }
    return false;
}

/* The ops of all of its expressions; with `of_vectors`, only those that read a vector. */
static inline int swm_count_ops(const swm_pass *pass, bool of_vectors) {
    int count = 0;
    for (int i = 0; i < swm_expression_count(pass); i++) {
        const swm_expression expression = swm_expression_at(pass, i);
        for (const swm_op *op = expression.ops; op < expression.ops + expression.count; op++) {
            bool counts = !of_vectors;
            for (int k = 0; k < SWM_OPERANDS; k++)
                counts |= op->operands[k].kind == SWM_OPERAND_VECTOR;
            count += counts;
        }
    }
    return count;
}

static inline swm_sinking swm_sinking_of(const swm_sink *sink) {
    switch (sink->kind) {
    case SWM_SINK_SAMPLES: return SWM_INTO_ROW_ACCUMULATORS;
    case SWM_SINK_RECORDS:
    case SWM_SINK_GROUPS:
    case SWM_SINK_CYCLE:
    case SWM_SINK_CHANNELS: return SWM_INTO_COLUMN_ACCUMULATORS;
    case SWM_SINK_ALL: return SWM_INTO_ONE_ACCUMULATOR;
    case SWM_SINK_HISTOGRAM: return SWM_INTO_BINS;
    default: return SWM_INTO_STORE;
    }
}

static inline bool swm_folds(const swm_sink *sink) {
    return swm_sinking_of(sink) != SWM_INTO_STORE && swm_sinking_of(sink) != SWM_INTO_BINS;
}

/* Whether it is a `std` whose tally is lighter than its accumulator: see kernels/tallies.cuh. */
static inline bool swm_has_light_tally(const swm_fold *fold) {
    return fold->reduction == SWM_STD &&
           (swm_type_is_integer(fold->input)
                ? swm_type_bytes(fold->input) <= 2
                : swm_type_real(fold->input) == SWM_F32 && fold->output == SWM_F32);
}

/* Whether a fold takes narrow integers just as they are loaded, and kernels/packed_folds.cuh can
 * reduce them in their words. */
static inline bool swm_folds_packed(const swm_pass *pass, const swm_sink *sink,
                                    swm_loading loading) {
    const swm_reduction reduction = sink->fold.reduction;
    const int bytes = swm_type_bytes(sink->input);
    if (loading != SWM_LOAD_RUNS || bytes > 2 ||
        pass->operator_count + pass->levels[0].count + sink->expression.count > 0)
        return false;
    if (reduction == SWM_MIN || reduction == SWM_MAX) return true;
    return swm_sinking_of(sink) != SWM_INTO_COLUMN_ACCUMULATORS &&
           (reduction == SWM_SUM || reduction == SWM_MEAN || (reduction == SWM_STD && bytes == 1));
}

/* Whether it sums so few of a transform's results that it needs no wider type. */
static inline bool swm_has_short_tally(const swm_pass *pass, const swm_sink *sink) {
    const swm_fold *fold = &sink->fold;
    return swm_has_fourier(pass) && sink->kind == SWM_SINK_GROUPS &&
           sink->period <= SWM_FEW_TERMS &&
           (fold->reduction == SWM_SUM || fold->reduction == SWM_MEAN) &&
           swm_type_real(fold->input) == SWM_F32 && fold->output == fold->input;
}

/* Of what a thread block keeps for each result of a fold. */
static inline int swm_tally_bytes(const swm_pass *pass, const swm_sink *sink) {
    const swm_fold *fold = &sink->fold;
    if (swm_has_short_tally(pass, sink)) return swm_type_bytes(fold->input);
    if (!swm_has_light_tally(fold)) return swm_fold_accumulator_bytes(fold);
    return (int)sizeof(f64) * (fold->input == SWM_CF32 ? 6 : fold->input == SWM_F32 ? 4 : 3);
}

/* The bytes of the widest tally, or value, that the sinks of that kind take; 0 if there are
 * none. */
static inline int swm_widest_sink(const swm_pass *pass, swm_sinking sinking) {
    int64_t widest = 0;
    for (const swm_sink *sink = pass->sinks; sink < pass->sinks + pass->sink_count; sink++)
        if (swm_sinking_of(sink) == sinking)
            widest = swm_max(widest, swm_folds(sink) ? swm_tally_bytes(pass, sink)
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
    case SWM_INTO_BINS: return swm_sink_counts(sink);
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
