/* Accumulators are the partial results of reductions. Both back ends keep them in the same form,
 * and any two can be merged, which is what lets work be split over threads, blocks, pushes and
 * machines.
 *
 *   sum, mean        integers: i64, which wraps   f32: f64   cf32: cf64
 *                    f64: swm_wide_total          cf64: two of them, the real part first
 *   min, max         the value
 *   argmin, argmax   the value in the first bytes of 8, then an i64 index
 *   std              swm_spread
 */
#ifndef SWM_MATH_ACCUMULATORS_H
#define SWM_MATH_ACCUMULATORS_H

#include "math/scalars.h"

typedef enum swm_reduction {
    SWM_SUM,
    SWM_MEAN,
    SWM_MIN,
    SWM_MAX,
    SWM_ARGMIN,
    SWM_ARGMAX,
    SWM_STD
} swm_reduction;

/* The index in an arg accumulator that holds nothing yet; it loses every tie. */
#define SWM_NO_INDEX SWM_HIGHEST_i64

/* A sum together with what rounding took from it, so that its error does not grow with length. */
typedef struct swm_total {
    f64 high, low;
} swm_total;

SWM_FORMULA swm_total swm_total_merge(swm_total a, swm_total b) {
    const f64 sum = a.high + b.high;
    const f64 from_b = sum - a.high;
    const f64 lost = (a.high - (sum - from_b)) + (b.high - from_b);
    const swm_total merged = {sum, a.low + b.low + lost};
    return merged;
}

SWM_FORMULA f64 swm_total_value(swm_total total) {
    return swm_is_finite(total.high) ? total.high + total.low : total.high;
}

/* A total that does not overflow, so that a mean of any finite values is finite. Its value is
 * high * 2^64 + low. */
typedef struct swm_wide_total {
    f64 high, low;
} swm_wide_total;

#define SWM_WIDE_UNIT 0x1p64

SWM_FORMULA swm_wide_total swm_wide_total_of(f64 x) {
    const f64 high = x * (1 / SWM_WIDE_UNIT);
    const swm_wide_total total = {high, x - high * SWM_WIDE_UNIT};
    return total;
}

SWM_FORMULA swm_wide_total swm_wide_total_merge(swm_wide_total a, swm_wide_total b) {
    const swm_total first = {a.high, 0}, second = {b.high, 0};
    const swm_total sum = swm_total_merge(first, second);
    const swm_wide_total merged = {sum.high, a.low + b.low + sum.low * SWM_WIDE_UNIT};
    return merged;
}

SWM_FORMULA f64 swm_wide_total_over(swm_wide_total total, f64 divisor) {
    if (!swm_is_finite(total.high)) return total.high;
    const f64 sum = total.high * SWM_WIDE_UNIT + total.low;
    if (swm_is_finite(sum)) return sum / divisor;
    return (total.high + total.low * (1 / SWM_WIDE_UNIT)) / divisor * SWM_WIDE_UNIT;
}

/* The mean is pivot + offset. The pivot is one of the values, so a large common offset cancels
 * exactly. An i64 is split between the two, since an f64 cannot hold it. Zeroed, it is empty. */
typedef struct swm_spread {
    f64 count;
    f64 squares; /* of the distances from the mean */
    cf64 pivot;
    cf64 offset;
    /* -1, 0 or 1: the values were first multiplied by swm_gain of this, to keep their squares in
     * range. It is 0 unless they are f64. */
    i64 magnitude;
} swm_spread;

/* Of values whose greatest absolute value is `most`. */
SWM_FORMULA i64 swm_magnitude_of(f64 most) { return most > 0x1p400 ? 1 : most < 0x1p-400 ? -1 : 0; }

SWM_FORMULA f64 swm_gain(i64 magnitude) {
    return magnitude > 0 ? 0x1p-600 : magnitude < 0 ? 0x1p600 : 1;
}

/* For two of one magnitude. */
SWM_FORMULA swm_spread swm_spread_merge_alike(swm_spread a, swm_spread b) {
    if (a.count == 0) return b;
    if (b.count == 0) return a;
    const f64 re = (b.pivot.re - a.pivot.re) + (b.offset.re - a.offset.re);
    const f64 im = (b.pivot.im - a.pivot.im) + (b.offset.im - a.offset.im);
    const f64 share = b.count / (a.count + b.count);
    a.squares += b.squares + (re * re + im * im) * a.count * share;
    a.offset.re += re * share;
    a.offset.im += im * share;
    a.count += b.count;
    return a;
}

/* Brings a spread up to a magnitude, unless it has a greater one. */
SWM_FORMULA swm_spread swm_spread_raised(swm_spread a, i64 magnitude) {
    if (a.magnitude >= magnitude) return a;
    const f64 gain = magnitude - a.magnitude == 1 ? swm_gain(1) : 0;
    const swm_spread raised = {a.count,
                               a.squares * gain * gain,
                               {a.pivot.re * gain, a.pivot.im * gain},
                               {a.offset.re * gain, a.offset.im * gain},
                               magnitude};
    return raised;
}

SWM_FORMULA swm_spread swm_spread_merge(swm_spread a, swm_spread b) {
    if (a.count == 0) return b;
    if (b.count == 0) return a;
    return swm_spread_merge_alike(swm_spread_raised(a, b.magnitude),
                                  swm_spread_raised(b, a.magnitude));
}

SWM_FORMULA f64 swm_spread_value(swm_spread spread) {
    return sqrt(spread.squares / spread.count) * swm_gain(-spread.magnitude);
}

#endif
