/* The accumulators of math/accumulators.h: made from lanes, merged, and turned into results. */
#ifndef SWM_CPU_ACCUMULATORS_H
#define SWM_CPU_ACCUMULATORS_H

#include "cpu/cpu.h"
#include "cpu/tiling.h"

/* Room for any one accumulator. */
typedef union swm_accumulator {
    swm_spread spread;
    swm_wide_total totals[2];
} swm_accumulator;

/* The type of the `values` of a fold's lanes. */
static inline swm_type swm_lane_type(const swm_fold *fold) {
    if (fold->reduction > SWM_MEAN && fold->reduction != SWM_STD) return fold->input;
    if (swm_type_is_complex(fold->input)) return SWM_CF64;
    if (!swm_type_is_integer(fold->input) || fold->reduction == SWM_STD) return SWM_F64;
    return swm_size_of(fold->input) <= 2 ? SWM_I32 : SWM_I64;
}

/* Lanes that each hold `terms` terms, where term k has the index origin + k * step. */
typedef struct swm_lane_set {
    const swm_lanes *lanes;
    int64_t first, count; /* in values, not parts */
    int64_t terms;
    int64_t origin, step;
} swm_lane_set;

/* Merges lanes into accumulators, or sets the accumulators if `is_first`. */
void swm_flush_lanes(const swm_fold *fold, swm_lane_set set, char *accumulators, bool is_first);

/* The same for other accumulators. */
void swm_add_accumulators(const swm_fold *fold, char *into, const char *from, int64_t count,
                          bool is_first);

/* For values that lanes cannot take (see swm_is_odd): merges `count` of them, `stride` f64 apart,
 * into one accumulator. A zeroed one is empty. */
void swm_add_odd_values(const swm_fold *fold, char *accumulator, const f64 *values, int64_t stride,
                        int64_t count);

/* Whether some values could leave the range of the fold's lanes. */
static inline bool swm_may_have_extremes(const swm_fold *fold) {
    return swm_type_real(fold->input) == SWM_F64 &&
           (fold->reduction == SWM_MEAN || fold->reduction == SWM_STD);
}

/* Quicker ways for a std where swm_only_skips: all into one spread, or each column into its own.
 * The latter does nothing, and gives false, if extreme values have scaled one of the spreads. */
void swm_add_present_run(const swm_pointwise_loops *loops, const swm_fold *fold, char *accumulator,
                         const f64 *values, int64_t count);
bool swm_add_present_lines(const swm_fold *fold, swm_spread *spreads, const char *lines,
                           int64_t pitch, int64_t number, int64_t count);

#endif
