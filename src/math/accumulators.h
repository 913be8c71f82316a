/* Accumulators are the partial results of reductions. Both back ends keep them in the same form,
 * and any two can be merged, which is what lets work be split over threads, blocks, pushes and
 * machines.
 *
 *   sum, mean        integers: i64, which wraps   f32: f64   cf32: cf64
 *                    f64: swm_total               cf64: two swm_total, the real part first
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

/* The mean is pivot + offset. The pivot is one of the values, so a large common offset cancels
 * exactly. An i64 is split between the two, since an f64 cannot hold it. Zeroed, it is empty. */
typedef struct swm_spread {
    f64 count;
    f64 squares; /* of the distances from the mean */
    cf64 pivot;
    cf64 offset;
} swm_spread;

SWM_FORMULA swm_spread swm_spread_merge(swm_spread a, swm_spread b) {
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

SWM_FORMULA f64 swm_spread_value(swm_spread spread) { return sqrt(spread.squares / spread.count); }

#endif
