/* A burst is a peak along records. It lies in one column, which is one channel and sample, and may
 * be open for any number of records. So a stretch of a column is summed up by its tail, and the
 * tails of neighbouring stretches can be joined. */
#ifndef SWM_MATH_BURSTS_H
#define SWM_MATH_BURSTS_H

#include "math/accumulators.h"

/* What a table says of some neighbouring values. `start` and `position` are records. */
typedef struct swm_extent {
    i64 start, position;
    f64 height;
    swm_total area, moment;
} swm_extent;

/* How a stretch ends: with values that are all at least `release`. They are `held`, since a burst
 * that is open before them stays open. Otherwise `burst` begins at the first that reaches `level`,
 * and its start is negative if none does. */
typedef struct swm_tail {
    swm_extent held, burst;
} swm_tail;

SWM_FORMULA swm_extent swm_extent_of(f64 value, i64 record) {
    const swm_extent one = {record, record, value, {value, 0}, {value * (f64)record, 0}};
    return one;
}

SWM_FORMULA swm_extent swm_extent_join(swm_extent earlier, swm_extent later) {
    const bool rises = later.height > earlier.height;
    const swm_extent both = {earlier.start, rises ? later.position : earlier.position,
                             rises ? later.height : earlier.height,
                             swm_total_merge(earlier.area, later.area),
                             swm_total_merge(earlier.moment, later.moment)};
    return both;
}

/* Of no values, just before that record. Its height never wins a comparison. */
SWM_FORMULA swm_tail swm_empty_tail(i64 record) {
    const swm_tail none = {{record, record, SWM_NAN, {0, 0}, {0, 0}}, {-1, 0, 0, {0, 0}, {0, 0}}};
    return none;
}

SWM_FORMULA bool swm_has_burst(const swm_tail *tail) { return tail->burst.start >= 0; }

/* `later` starts where `earlier` ends. */
SWM_FORMULA swm_tail swm_tail_join(swm_tail earlier, swm_tail later) {
    if (swm_has_burst(&earlier)) later.burst = swm_extent_join(earlier.burst, later.held);
    later.held = swm_extent_join(earlier.held, later.held);
    return later;
}

/* The tails of aligned stretches form a pyramid, so that nothing walks far along a long burst. Its
 * lowest tier has stretches of 2^7 rows, and each further one 2^4 times as many. Shorter stretches
 * would shorten the walks, but take more memory than narrow values do. */
enum { SWM_TAIL_TIERS = 8, SWM_FIRST_TIER_BITS = 7, SWM_TIER_BITS = 4 };

SWM_FORMULA int swm_tier_bits(int tier) { return SWM_FIRST_TIER_BITS + tier * SWM_TIER_BITS; }

/* The search of a job's dense rows. A tail exists only if the last value of its stretch is marked.
 */
typedef struct swm_burst_search {
    const char *values; /* only the marked ones need be there */
    u32 *marks;         /* a bit for each value that is at least `release` */
    i64 rows, columns, samples, first_record;
    f64 level, release;
    /* Where bursts may end: at each value, and in one more row if the input ends with these. */
    i64 places;
    swm_tail *tiers[SWM_TAIL_TIERS]; /* by stretch, and then by column */
    i32 tier_count;
    /* What the rows before left, unless the job `opens`: their tails, and the last row's marks. */
    i32 opens;
    swm_tail *carried;
    u32 *carried_marks;
} swm_burst_search;

SWM_FORMULA i64 swm_tails_in_tier(const swm_burst_search *search, int tier) {
    return (search->rows >> swm_tier_bits(tier)) * search->columns;
}

#endif
