/* What the ways of finding a median share. */
#ifndef SWM_MATH_MEDIANS_H
#define SWM_MATH_MEDIANS_H

#include "math/scalars.h"

/* A float's key is an unsigned integer in the same order. NaN has the greatest of all. */
#define SWM_MEDIAN_FORMULAS(F, KEY, SIGNED)                                                        \
    typedef union swm_bits_##F {                                                                   \
        F value;                                                                                   \
        KEY bits;                                                                                  \
    } swm_bits_##F;                                                                                \
    SWM_FORMULA KEY swm_key_of_##F(F x) {                                                          \
        const swm_bits_##F both = {x};                                                             \
        const KEY flips = (KEY)((SIGNED)both.bits >> (8 * sizeof x - 1)) | ~(~(KEY)0 >> 1);        \
        return x != x ? ~(KEY)0 : both.bits ^ flips;                                               \
    }                                                                                              \
    SWM_FORMULA F swm_from_key_##F(KEY key) {                                                      \
        swm_bits_##F both;                                                                         \
        both.bits = (SIGNED)key < 0 ? key & ~(KEY)0 >> 1 : ~key;                                   \
        return both.value;                                                                         \
    }                                                                                              \
    /* Halving first would round the smallest numbers, and adding first overflow the largest. */   \
    SWM_FORMULA F swm_midpoint_##F(F a, F b) {                                                     \
        const F sum = a + b;                                                                       \
        return sum - sum == 0 ? sum / 2 : a / 2 + b / 2;                                           \
    }                                                                                              \
    /* A network sorts a fixed number of terms, so the missing ones become -inf and +inf in turn.  \
     * `excess` is how many more of a window's became -inf: -1, 0 or 1. The three values are the   \
     * middle ones of an odd window; of an even one, `middle` is not used. */                      \
    SWM_FORMULA F swm_median_of_present_##F(F low, F middle, F high, int excess, bool is_odd) {    \
        const F below = is_odd ? (excess < 0 ? low : middle) : (excess > 0 ? high : low);          \
        const F above = is_odd ? (excess > 0 ? high : middle) : (excess < 0 ? low : high);         \
        return swm_midpoint_##F(below, above);                                                     \
    }

SWM_MEDIAN_FORMULAS(f32, u32, i32)
SWM_MEDIAN_FORMULAS(f64, u64, i64)

#endif
