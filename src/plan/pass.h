/* A pass is what one kernel does in one trip through memory:
 *
 *   inputs -> expression -> operator -> expression -> operator -> expression -> sinks
 *
 * with at most SWM_PASS_OPERATORS operators. The expressions are its "levels", from 0. The main
 * input, number 0, enters level 0, and tiles follow its layout. Any expression may load the others,
 * the side inputs. The planner keeps to these rules, so back ends need handle nothing else:
 *
 *   - Two operators share a pass only if swm_can_follow, and the back end's swm_fusion, allow it.
 *     So the second works along samples. So does the first, only if both are transforms.
 *   - The main input is not shifted, and does not repeat along records.
 *   - Any two sinks pass swm_sinks_can_share. One with batches follows no operator along records.
 *   - PEAKS, and a histogram of peaks, have no ops or operators. They read all of an earlier pass's
 *     buffer.
 *   - No input is shifted along records in a pass with a CYCLE or CHANNELS sink, or with a group
 *     operator. After a group operator, inputs repeat along records.
 *   - Row folds are only in a pass with no operators, whose sinks do not fold columns.
 *   - Before frames that cut the records, each sample is a channel and a record has one sample. No
 *     vector, tone or shift along samples is used there.
 *   - An operator along channels takes all of them, and the pass counts only the one that it gives.
 *   - There are at most SWM_PASS_OPS ops in all.
 */
#ifndef SWM_PLAN_PASS_H
#define SWM_PLAN_PASS_H

#include "operators/operator.h"
#include "operators/sink.h"

enum {
    SWM_PASS_INPUTS = 8,
    SWM_PASS_OPERATORS = 2,
    SWM_PASS_ROW_FOLDS = 3,
    SWM_PASS_SINKS = 6,
    SWM_PASS_OPS = 32,
    SWM_MOST_OUTPUTS = 32
};

/* How a pass reads a source along one axis. */
typedef struct swm_axis_view {
    /* It reads from `first` up to `stop`, which may be SWM_ENDLESS along records, and numbers those
     * from 0. Nor does it read the source's last `trim` records. */
    int64_t first, stop, trim;
    int64_t shift;         /* index i reads i - shift, less what its op adds to that */
    int64_t before, after; /* how far that can lie from i */
    bool repeats;          /* every index reads `first` */
} swm_axis_view;

static inline bool swm_is_shifted(const swm_axis_view *view) { return view->before || view->after; }

typedef struct swm_input {
    int source; /* of the program's */
    swm_type encoding;
    bool big_endian;
    /* The source is read with records and samples swapped, so all of it must be at hand. `along`
     * describes the swapped source. */
    bool is_transposed;
    swm_axis_view along[SWM_AXES];
    /* Those of the layout that the plan is made for. A job may have others. */
    int64_t planned_strides[SWM_AXES];
    int level; /* that reads it; the sinks' expressions are on the last */
    /* The most records by which the source may have to run ahead of the first that is still read.
     */
    int64_t lag;
    int pace; /* of its source */
} swm_input;

typedef struct swm_pass {
    swm_input inputs[SWM_PASS_INPUTS];
    int input_count;
    bool reads_main; /* else only shifted forms of it are read, as side inputs */

    int64_t records; /* on level 0, or SWM_UNKNOWN */
    int64_t channels, samples;

    swm_expression levels[SWM_PASS_OPERATORS + 1];
    swm_operator operators[SWM_PASS_OPERATORS];
    int operator_count;

    /* What leaves the last level: */
    swm_type row_type;
    int64_t row_samples;
    int64_t rows; /* or SWM_UNKNOWN */

    /* SAMPLES sinks whose results stay in the pass, for the expressions of later ones and of the
     * sinks: so x - mean(samples) reads x once. */
    swm_sink row_folds[SWM_PASS_ROW_FOLDS];
    int row_fold_count;
    swm_sink sinks[SWM_PASS_SINKS];
    int sink_count;
} swm_pass;

/* The first operator that works along the axis, or swm_no_operator. */
static inline const swm_operator *swm_operator_along(const swm_pass *pass, int axis) {
    for (int i = 0; i < pass->operator_count; i++)
        if (swm_has_axis(pass->operators[i].axes, axis)) return &pass->operators[i];
    return &swm_no_operator;
}

/* The same for one that works along no other axis. */
static inline const swm_operator *swm_operator_only_along(const swm_pass *pass, int axis) {
    const swm_operator *op = swm_operator_along(pass, axis);
    return op->axes == 1U << axis ? op : &swm_no_operator;
}

/* The samples that reach a level. */
static inline int64_t swm_level_samples(const swm_pass *pass, int level) {
    if (level == 0) return pass->samples;
    if (level >= pass->operator_count) return pass->row_samples;
    const swm_footprint *next = &pass->operators[level].footprint;
    return next->is_block ? next->step : pass->samples;
}

/* The channels that reach a level. */
static inline int64_t swm_level_channels(const swm_pass *pass, int level) {
    return pass->channels * (level ? 1 : swm_operator_along(pass, SWM_CHANNELS)->footprint.terms);
}

/* Whether its first operator makes new records. */
static inline bool swm_pass_reshapes(const swm_pass *pass) {
    return pass->operator_count > 0 && pass->operators[0].is->reshape;
}

/* All of its expressions, for a loop over them. */
static inline int swm_expression_count(const swm_pass *pass) {
    return pass->operator_count + 1 + pass->row_fold_count + pass->sink_count;
}

static inline swm_expression swm_expression_at(const swm_pass *pass, int index) {
    const int fold = index - pass->operator_count - 1, sink = fold - pass->row_fold_count;
    return fold < 0   ? pass->levels[index]
           : sink < 0 ? pass->row_folds[fold].expression
                      : pass->sinks[sink].expression;
}

/* Whether any of them depends on the index along that axis. */
static inline bool swm_pass_varies(const swm_pass *pass, int axis) {
    for (int i = 0; i < swm_expression_count(pass); i++)
        if (swm_expression_varies(swm_expression_at(pass, i), axis)) return true;
    return false;
}

static inline bool swm_has_sink(const swm_pass *pass, swm_sink_kind kind) {
    for (int i = 0; i < pass->sink_count; i++)
        if (pass->sinks[i].kind == kind) return true;
    return false;
}

/* The records in each group of an operator or a GROUPS sink; else 0. */
static inline int64_t swm_pass_period(const swm_pass *pass) {
    const swm_footprint *down = &swm_operator_along(pass, SWM_RECORDS)->footprint;
    return down->is_group                           ? down->terms
           : pass->sinks[0].kind == SWM_SINK_GROUPS ? pass->sinks[0].period
                                                    : 0;
}

static inline bool swm_pass_keeps_tail(const swm_pass *pass) {
    return swm_operator_along(pass, SWM_RECORDS)->footprint.keeps_tail || pass->sinks[0].keeps_tail;
}

/* Of the state that each of its jobs hands on to the next. */
static inline int64_t swm_carry_bytes(const swm_pass *pass) {
    return swm_times(swm_operator_along(pass, SWM_RECORDS)->footprint.carry_bytes,
                     pass->channels * pass->samples);
}

/* Whether its jobs have no values. Such a pass needs no kernel. */
static inline bool swm_pass_is_hollow(const swm_pass *pass) {
    return pass->channels == 0 || pass->samples == 0 || pass->row_samples == 0 ||
           (pass->sinks[0].kind == SWM_SINK_CHANNELS && pass->sinks[0].period == 0);
}

/* The most rows that a job can have, or SWM_UNKNOWN. */
static inline int64_t swm_most_job_rows(const swm_pass *pass) {
    return pass->sinks[0].kind == SWM_SINK_CHANNELS ? pass->sinks[0].period : pass->rows;
}

/* What a back end can put into one pass, beyond one operator. */
typedef struct swm_fusion {
    /* Of two that swm_can_follow: false if they are quicker apart. */
    bool (*can_follow)(const swm_operator *first, const swm_operator *second);
    /* Whether a sink other than a STORE can follow that operator in its pass. NULL for always. */
    bool (*can_feed)(const swm_operator *op, const swm_sink *sink);
    /* For rows of so many samples, whose widest values have so many bytes. NULL for never. */
    bool (*can_fold_rows)(int64_t samples, int value_bytes);
    /* Whether it can carry out an operator that is made of two: see `pair`. NULL for never. */
    bool (*takes_pair)(const swm_operator *pair);
    /* The operator itself, or a quicker one with the same footprint and results. May be NULL. */
    swm_operator (*quickest)(const swm_operator *op);
} swm_fusion;

#endif
