/* Finds the bins of a histogram. */
#include "cpu/kernels/vectors.h"

#include <float.h>

enum { BLOCK = VECTOR_BYTES / 2, MOST_FAILURES = 4 /* in a row, after which estimates stop */ };

/* Guesses each bin and checks it against its edges. The few values that fail are left at -1. */
INLINE bool guess_bins(i32 *restrict out, const f64 *restrict in, swm_bins bins, bool is_f32) {
    bins.is_f32 = is_f32;
    const f64 low = swm_bin_edge(bins, 0);
    const f64 high = swm_bin_edge(bins, bins.count);
    const f64 last = bins.count - 1;
    i32 signs = 0;
#pragma omp simd reduction(| : signs)
    for (int i = 0; i < BLOCK; i++) {
        const f64 x = in[i];
        const f64 place = (x - bins.low) * bins.per_unit;
        const f64 above_zero = place > 0 ? place : 0;
        const i32 k = (i32)(above_zero < last ? above_zero : last);
        const bool fits = (x >= swm_bin_edge(bins, k)) & (x < swm_bin_edge(bins, k + 1));
        const i32 inside = fits ? k : -1;
        out[i] = (x >= low) & (x <= high) ? inside : bins.count;
        signs |= out[i];
    }
    return signs >= 0;
}

static void check_block(i32 *restrict out, const f64 *restrict in, const swm_bins *bins) {
    if (bins->is_f32 ? guess_bins(out, in, *bins, true) : guess_bins(out, in, *bins, false)) return;
    for (int i = 0; i < BLOCK; i++)
        if (out[i] < 0) out[i] = swm_bin_of(*bins, in[i]);
}

/* Where the estimate is good to a quarter of a bin, only the nearest edge can be in doubt. */
INLINE void check_nearest(i32 *restrict out, const f64 *restrict in, swm_bins bins, bool is_f32) {
    const f64 none = bins.count;
    EACH (i, BLOCK) {
        const f64 x = in[i], any = (x - bins.low) * bins.per_unit;
        const f64 above = any > 0 ? any : 0, place = above < none ? above : none;
        const f64 k = (place + 0x1p52) - 0x1p52;
        const f64 exact = k == none ? bins.high : k * bins.width + bins.low;
        const f64 edge = is_f32 ? (f64)(f32)exact : exact;
        const f64 bin = k - ((x > edge) | ((x == edge) & (k < none)) ? 0 : 1.0);
        out[i] = (i32)(bin < 0 ? none : bin);
    }
}

static void check_nearest_edges(i32 *restrict out, const f64 *restrict in, const swm_bins *bins) {
    if (bins->is_f32)
        check_nearest(out, in, *bins, true);
    else
        check_nearest(out, in, *bins, false);
}

/* In bins: more than rounding can move a value's place and an edge, together. */
static f64 margin_of(const swm_bins *bins, bool works_in_f32) {
    const f64 size = fmax(fabs(bins->low), fabs(bins->high));
    if (!(size < 1e30 && bins->per_unit < 1e30)) return 1;
    return 4 * (works_in_f32 || bins->is_f32 ? FLT_EPSILON : DBL_EPSILON) *
           (size * bins->per_unit + bins->count);
}

/* A value whose place is well inside a bin needs no check against the edges. Places count from one
 * bin below the range, so that they are positive. */
#define FIND(F)                                                                                    \
    static void find_##F(i32 *restrict out, const void *restrict values, int64_t count,            \
                         const swm_bins *bins) {                                                   \
        const F margin = (F)margin_of(bins, sizeof(F) == sizeof(f32));                             \
        const i32 none = bins->count;                                                              \
        int failures = margin < (F)1 / BLOCK ? 0 : MOST_FAILURES;                                  \
        const F low = (F)bins->low, per_unit = (F)bins->per_unit, beyond = (F)none + (F)1.5;       \
        for (const F *x = values; count > 0; x += BLOCK, out += BLOCK, count -= BLOCK) {           \
            if (failures < MOST_FAILURES) {                                                        \
                i32 doubts = 0;                                                                    \
                _Pragma("omp simd reduction(| : doubts)") for (int i = 0; i < BLOCK; i++) {        \
                    const F any = (x[i] - low) * per_unit + 1;                                     \
                    const F above = any > (F)0.5 ? any : (F)0.5;                                   \
                    const F place = above < beyond ? above : beyond;                               \
                    const i32 bin = (i32)(place - margin);                                         \
                    doubts |= bin ^ (i32)(place + margin);                                         \
                    out[i] = bin ? bin - 1 : none;                                                 \
                }                                                                                  \
                failures = doubts ? failures + 1 : 0;                                              \
                if (!doubts) continue;                                                             \
            }                                                                                      \
            f64 wide[BLOCK];                                                                       \
            EACH (i, BLOCK) wide[i] = x[i];                                                        \
            (margin < (F)0.25 ? check_nearest_edges : check_block)(out, wide, bins);               \
        }                                                                                          \
    }
FIND(f32)
FIND(f64)

const swm_bin_loops TABLE(bins) = {{[SWM_F32] = find_f32, [SWM_F64] = find_f64}};
