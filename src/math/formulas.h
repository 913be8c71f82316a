/* The pointwise formulas. Each is  OUT swm_NAME_IN(IN x, OPERAND a, OPERAND b),  has no branch
 * that a vectoriser cannot turn into a select, and is listed in SWM_FORMULAS. */
#ifndef SWM_MATH_FORMULAS_H
#define SWM_MATH_FORMULAS_H

#include "math/scalars.h"

#define SWM_DEFINE(NAME, IN, OUT, OPERAND)                                                         \
    SWM_FORMULA OUT swm_##NAME##_##IN(IN x, __attribute__((unused)) OPERAND a,                     \
                                      __attribute__((unused)) OPERAND b)

/* ---- Conversions. To an integer: nearest, ties to even, saturating, NaN to 0. ---- */

#define SWM_INTEGER_TO_INTEGER(IN, OUT)                                                            \
    SWM_DEFINE(to_##OUT, IN, OUT, u8) {                                                            \
        const i64 wide = (i64)x;                                                                   \
        return (OUT)(wide < SWM_LOWEST_##OUT    ? (IN)SWM_LOWEST_##OUT                             \
                     : wide > SWM_HIGHEST_##OUT ? (IN)SWM_HIGHEST_##OUT                            \
                                                : x);                                              \
    }
#define SWM_FLOAT_TO_INTEGER(IN, OUT, RINT)                                                        \
    SWM_DEFINE(to_##OUT, IN, OUT, u8) {                                                            \
        const IN low = (IN)SWM_LOWEST_##OUT;                                                       \
        const bool is_high = x >= (IN)SWM_HIGHEST_##OUT;                                           \
        const IN inside = x != x || is_high ? (IN)0 : x < low ? low : x;                           \
        const OUT rounded = (OUT)RINT(inside);                                                     \
        return is_high ? (OUT)SWM_HIGHEST_##OUT : rounded;                                         \
    }
#define SWM_TO_INTEGER(OUT)                                                                        \
    SWM_INTEGERS(SWM_INTEGER_TO_INTEGER, OUT)                                                      \
    SWM_FLOAT_TO_INTEGER(f32, OUT, rintf)                                                          \
    SWM_FLOAT_TO_INTEGER(f64, OUT, rint)
SWM_TO_INTEGER(u8)
SWM_TO_INTEGER(i8)
SWM_TO_INTEGER(u16)
SWM_TO_INTEGER(i16)
SWM_TO_INTEGER(u32)
SWM_TO_INTEGER(i32)
SWM_TO_INTEGER(i64)

#define SWM_REAL_TO_FLOAT(IN, F)                                                                   \
    SWM_DEFINE(to_##F, IN, F, u8) { return (F)x; }                                                 \
    SWM_DEFINE(to_c##F, IN, c##F, u8) {                                                            \
        const c##F y = {(F)x, 0};                                                                  \
        return y;                                                                                  \
    }
#define SWM_COMPLEX_TO_COMPLEX(IN, F)                                                              \
    SWM_DEFINE(to_c##F, c##IN, c##F, u8) {                                                         \
        const c##F y = {(F)x.re, (F)x.im};                                                         \
        return y;                                                                                  \
    }
SWM_REALS(SWM_REAL_TO_FLOAT, f32)
SWM_REALS(SWM_REAL_TO_FLOAT, f64)
SWM_FLOATS(SWM_COMPLEX_TO_COMPLEX, f32)
SWM_FLOATS(SWM_COMPLEX_TO_COMPLEX, f64)

/* ---- Integers. `a` is the level rounded up; `b` is 1 if it lies above the type's range. ---- */

#define SWM_INTEGER_FORMULAS(T, UNSIGNED, SIGNED)                                                  \
    SWM_DEFINE(threshold, T, T, T) { return ((x < a) | (b != 0)) ? (T)0 : x; }                     \
    SWM_DEFINE(above, T, u8, T) { return (u8)((x >= a) & (b == 0)); }                              \
    SWM_DEFINE(rises, T, u8, T) { return (u8)((x < b) & (a >= b)); }                               \
    SWM_DEFINE(clip, T, T, T) { return x < a ? a : x > b ? b : x; }                                \
    /* Up by `a` bits to drop those above the field, then down by `b`. */                          \
    SWM_DEFINE(bits, T, T, u8) { return (T)((UNSIGNED)((UNSIGNED)x << a) >> b); }                  \
    SWM_DEFINE(signed_bits, T, T, u8) { return (T)((SIGNED)((UNSIGNED)x << a) >> b); }
SWM_INTEGER_FORMULAS(u8, u8, i8)
SWM_INTEGER_FORMULAS(i8, u8, i8)
SWM_INTEGER_FORMULAS(u16, u16, i16)
SWM_INTEGER_FORMULAS(i16, u16, i16)
SWM_INTEGER_FORMULAS(u32, u32, i32)
SWM_INTEGER_FORMULAS(i32, u32, i32)
SWM_INTEGER_FORMULAS(i64, u64, i64)

/* These wrap. */
SWM_DEFINE(subtract, i32, i32, i32) { return (i32)((u32)x - (u32)a); }
SWM_DEFINE(subtract, i64, i64, i64) { return (i64)((u64)x - (u64)a); }

/* ---- Floats. S is the suffix of the type's maths functions. ---- */

#define SWM_FLOAT_FORMULAS(F, S)                                                                   \
    SWM_DEFINE(threshold, F, F, F) { return x < a ? (F)0 : x; }                                    \
    SWM_DEFINE(clip, F, F, F) { return x < a ? a : x > b ? b : x; }                                \
    SWM_DEFINE(less, F, u8, F) { return (u8)(x < a); }                                             \
    SWM_DEFINE(at_most, F, u8, F) { return (u8)(x <= a); }                                         \
    SWM_DEFINE(greater, F, u8, F) { return (u8)(x > a); }                                          \
    SWM_DEFINE(at_least, F, u8, F) { return (u8)(x >= a); }                                        \
    /* Whether the step from x to `a` crosses the level `b` upwards. */                            \
    SWM_DEFINE(rises, F, u8, F) { return (u8)((x < b) & (a >= b)); }                               \
    SWM_DEFINE(scale, F, F, F) { return fma##S(x, a, b); }                                         \
    SWM_DEFINE(add, F, F, F) { return x + a; }                                                     \
    SWM_DEFINE(subtract, F, F, F) { return x - a; }                                                \
    SWM_DEFINE(multiply, F, F, F) { return x * a; }                                                \
    SWM_DEFINE(divide, F, F, F) { return x / a; }                                                  \
    SWM_DEFINE(subtract_both, F, F, F) { return (x - a) - b; }                                     \
    /* The share `b` of the way from x to `a`. At 0, not even a NaN in `a` shows. */               \
    SWM_DEFINE(blend, F, F, F) { return b == 0 ? x : x * (1 - b) + a * b; }                        \
    SWM_DEFINE(abs, F, F, u8) { return fabs##S(x); }                                               \
    SWM_DEFINE(power, F, F, u8) { return x * x; }                                                  \
    SWM_DEFINE(sqrt, F, F, u8) { return sqrt##S(x); }                                              \
    SWM_DEFINE(exp, F, F, u8) { return exp##S(x); }                                                \
    SWM_DEFINE(log, F, F, u8) { return log##S(x); }                                                \
    SWM_DEFINE(db, F, F, u8) { return 10 * log10##S(x); }

SWM_FLOAT_FORMULAS(f32, f)
SWM_FLOAT_FORMULAS(f64, )

/* BIG is a power of two that brings any square back into range. */
#define SWM_COMPLEX_FORMULAS(F, S, BIG, LIMIT)                                                     \
    SWM_FORMULA c##F swm_c##F(F re, F im) {                                                        \
        const c##F y = {re, im};                                                                   \
        return y;                                                                                  \
    }                                                                                              \
    SWM_DEFINE(scale, c##F, c##F, F) { return swm_c##F(fma##S(x.re, a, b), x.im * a); }            \
    SWM_DEFINE(subtract, c##F, c##F, c##F) { return swm_c##F(x.re - a.re, x.im - a.im); }          \
    SWM_DEFINE(multiply, c##F, c##F, c##F) {                                                       \
        return swm_c##F(x.re * a.re - x.im * a.im, x.re * a.im + x.im * a.re);                     \
    }                                                                                              \
    SWM_DEFINE(add, c##F, c##F, c##F) { return swm_c##F(x.re + a.re, x.im + a.im); }               \
    /* Smith's method, which squares nothing and so cannot overflow on the way. */                 \
    SWM_DEFINE(divide, c##F, c##F, c##F) {                                                         \
        const bool is_flat = fabs##S(a.re) >= fabs##S(a.im);                                       \
        const F large = is_flat ? a.re : a.im, small = is_flat ? a.im : a.re;                      \
        const F ratio = large == 0 ? 0 : small / large, size = large + small * ratio;              \
        return swm_c##F((is_flat ? x.re + x.im * ratio : x.re * ratio + x.im) / size,              \
                        (is_flat ? x.im - x.re * ratio : x.im * ratio - x.re) / size);             \
    }                                                                                              \
    SWM_DEFINE(subtract_both, c##F, c##F, c##F) {                                                  \
        return swm_c##F((x.re - a.re) - b.re, (x.im - a.im) - b.im);                               \
    }                                                                                              \
    SWM_DEFINE(blend, c##F, c##F, c##F) {                                                          \
        return swm_c##F(swm_blend_##F(x.re, a.re, b.re), swm_blend_##F(x.im, a.im, b.re));         \
    }                                                                                              \
    SWM_DEFINE(pair, F, c##F, F) { return swm_c##F(x, a); }                                        \
    SWM_DEFINE(add_times_i, c##F, c##F, c##F) { return swm_c##F(x.re - a.im, x.im + a.re); }       \
    SWM_DEFINE(conj, c##F, c##F, u8) { return swm_c##F(x.re, -x.im); }                             \
    SWM_DEFINE(exp, c##F, c##F, u8) {                                                              \
        const F size = exp##S(x.re);                                                               \
        return swm_c##F(size * cos##S(x.im), x.im == 0 ? 0 : size * sin##S(x.im));                 \
    }                                                                                              \
    SWM_DEFINE(power, c##F, F, u8) { return x.re * x.re + x.im * x.im; }                           \
    SWM_DEFINE(abs, c##F, F, u8) {                                                                 \
        const F size = fabs##S(x.re) + fabs##S(x.im);                                              \
        const F into = size > (LIMIT) ? 1 / (BIG) : size < 1 / (LIMIT) ? (BIG) : 1;                \
        const F back = size > (LIMIT) ? (BIG) : size < 1 / (LIMIT) ? 1 / (BIG) : 1;                \
        return back * sqrt##S(swm_power_c##F(swm_c##F(x.re * into, x.im * into), 0, 0));           \
    }                                                                                              \
    SWM_DEFINE(phase, c##F, F, u8) { return atan2##S(x.im, x.re); }                                \
    SWM_DEFINE(real, c##F, F, u8) { return x.re; }                                                 \
    SWM_DEFINE(imag, c##F, F, u8) { return x.im; }
SWM_COMPLEX_FORMULAS(f32, f, 0x1p90F, 0x1p40F)
SWM_COMPLEX_FORMULAS(f64, , 0x1p600, 0x1p400)

/* What rounding to f32 loses. */
SWM_DEFINE(low_part, f64, f32, u8) {
    return swm_is_finite((f64)(f32)x) ? (f32)(x - (f64)(f32)x) : 0;
}

SWM_DEFINE(low_part, cf64, cf32, u8) {
    return swm_cf32(swm_low_part_f64(x.re, 0, 0), swm_low_part_f64(x.im, 0, 0));
}

SWM_DEFINE(ceil, f64, f64, u8) { return ceil(x); }

/* How far along the step from x to `a` the level `b` is crossed upwards, or else NaN. */
SWM_DEFINE(crossing, f64, f64, f64) { return swm_rises_f64(x, a, b) ? (b - x) / (a - x) : SWM_NAN; }

/* ---- Tones: exp(2 pi i x / 2^64). A phase that wraps as an integer does not drift. ---- */

/* The phase at an index, for a frequency of high + low / 2^64 in those units. */
SWM_FORMULA i64 swm_phase_at(i64 index, i64 high, i64 low, bool is_double) {
    return (i64)((u64)index * (u64)high +
                 (u64)(is_double ? (i64)((f64)index * (f64)low * 0x1p-64) : 0));
}

/* Each takes off the nearest quarter turn, which leaves short series. */
#define SWM_QUARTERS_ON(F, quarters, c, s)                                                         \
    swm_c##F((quarters) % 2 ? ((quarters)&2 ? (s) : -(s))                                          \
             : (quarters)&2 ? -(c)                                                                 \
                            : (c),                                                                 \
             (quarters) % 2 ? ((quarters)&2 ? -(c) : (c))                                          \
             : (quarters)&2 ? -(s)                                                                 \
                            : (s))

SWM_DEFINE(tone_f32, i64, cf32, u8) {
    const u32 turn = (u32)((u64)x >> 32), quarters = (turn + (1U << 29)) >> 30;
    const f32 t = (f32)(i32)(turn - (quarters << 30)) * (6.283185307179586F * 0x1p-32F), z = t * t;
    const f32 odd = fmaf(fmaf(fmaf(1 / 362880.0F, z, -1 / 5040.0F), z, 1 / 120.0F), z, -1 / 6.0F),
              s = fmaf(t * z, odd, t);
    const f32 c =
        fmaf(fmaf(fmaf(fmaf(1 / 40320.0F, z, -1 / 720.0F), z, 1 / 24.0F), z, -1 / 2.0F), z, 1);
    return SWM_QUARTERS_ON(f32, quarters, c, s);
}

SWM_DEFINE(tone_f64, i64, cf64, u8) {
    const u64 quarters = ((u64)x + ((u64)1 << 61)) >> 62;
    const f64 t = (f64)(i64)((u64)x - (quarters << 62)) * (6.283185307179586477 * 0x1p-64),
              c = cos(t), s = sin(t);
    return SWM_QUARTERS_ON(f64, quarters, c, s);
}

/* ---- Missing values, which are NaN while they are worked on ---- */

/* `a` is the code that marks them. */
#define SWM_FROM_CODE(IN, F)                                                                       \
    SWM_DEFINE(mark_##F, IN, F, IN) { return x == a ? (F)SWM_NAN : (F)x; }
SWM_REALS(SWM_FROM_CODE, f32)
SWM_REALS(SWM_FROM_CODE, f64)

/* Other values stop one short of the code. */
#define SWM_TO_CODE(OUT, F)                                                                        \
    SWM_DEFINE(encode_##OUT, F, OUT, u8) {                                                         \
        const OUT code = SWM_LOWEST_##OUT ? (OUT)SWM_LOWEST_##OUT : (OUT)SWM_HIGHEST_##OUT,        \
                  y = swm_to_##OUT##_##F(x, 0, 0);                                                 \
        return x != x ? code : y == code ? (OUT)(SWM_LOWEST_##OUT ? code + 1 : code - 1) : y;      \
    }
SWM_INTEGERS(SWM_TO_CODE, f32)
SWM_INTEGERS(SWM_TO_CODE, f64)

/* BITS is the integer of F's size. */
#define SWM_MISSING_FORMULAS(F, BITS)                                                              \
    typedef union swm_##F##_bits {                                                                 \
        F value;                                                                                   \
        BITS bits;                                                                                 \
    } swm_##F##_bits;                                                                              \
    SWM_FORMULA bool swm_is_nan_c##F(c##F x) { return (x.re != x.re) | (x.im != x.im); }           \
    SWM_DEFINE(mark, c##F, c##F, F) {                                                              \
        const bool is_missing = swm_is_nan_c##F(x) | ((x.re == a) & (x.im == 0));                  \
        return swm_c##F(is_missing ? (F)SWM_NAN : x.re, is_missing ? (F)SWM_NAN : x.im);           \
    }                                                                                              \
    SWM_DEFINE(fill, F, F, F) { return x != x ? a : x; }                                           \
    SWM_DEFINE(fill, c##F, c##F, F) {                                                              \
        return swm_c##F(swm_is_nan_c##F(x) ? a : x.re, swm_is_nan_c##F(x) ? 0 : x.im);             \
    }                                                                                              \
    SWM_DEFINE(unless_nan, F, F, F) { return ((a != a) | (b != b)) ? (F)SWM_NAN : x; }             \
    /* A value and its weight `a`, or nothing, as a pair that can be summed. `b` comes off the     \
     * weight. */                                                                                  \
    SWM_DEFINE(weigh, F, c##F, F) { return swm_c##F(x != x ? 0 : x * a, x != x ? -b : a - b); }    \
    /* Of a sum of such pairs, whose weight lacks `a`, and must come to more than `b`. */          \
    SWM_DEFINE(weighed_sum, c##F, F, F) { return x.im + a > b ? x.re : (F)SWM_NAN; }               \
    SWM_DEFINE(weighed_mean, c##F, F, F) {                                                         \
        const bool has_terms = x.im + a > b;                                                       \
        const F mean = x.re / (has_terms ? x.im + a : 1);                                          \
        return has_terms ? mean : (F)SWM_NAN;                                                      \
    }                                                                                              \
    /* An integer in the same order as the values; NaN gives `a`, the least or the greatest. */    \
    SWM_DEFINE(rank, F, BITS, BITS) {                                                              \
        const swm_##F##_bits y = {x + 0};                                                          \
        return x != x ? a : y.bits < 0 ? y.bits ^ SWM_HIGHEST_##BITS : y.bits;                     \
    }                                                                                              \
    /* Both of those come back as NaN. */                                                          \
    SWM_DEFINE(unrank, BITS, F, u8) {                                                              \
        swm_##F##_bits y;                                                                          \
        y.bits = x < 0 ? x ^ SWM_HIGHEST_##BITS : x;                                               \
        return y.value != y.value ? (F)SWM_NAN : y.value;                                          \
    }
SWM_MISSING_FORMULAS(f32, i32)
SWM_MISSING_FORMULAS(f64, i64)

/* -1, unless the extreme `a` differs from the rank `b` of a missing value. */
SWM_DEFINE(index_if_any, i64, i64, i64) { return a == b ? -1 : x; }

/* ---- The list: X(NAME, IN, OUT, OPERAND, VARYING) for each formula. VARYING is how many of x, `a`
 * and `b`, in that order, may differ from value to value. ---- */

#define SWM_LIST_FROM_REAL(T, X)                                                                   \
    X(to_u8, T, u8, u8, 1)                                                                         \
    X(to_i8, T, i8, u8, 1)                                                                         \
    X(to_u16, T, u16, u8, 1)                                                                       \
    X(to_i16, T, i16, u8, 1)                                                                       \
    X(to_u32, T, u32, u8, 1)                                                                       \
    X(to_i32, T, i32, u8, 1)                                                                       \
    X(to_i64, T, i64, u8, 1)                                                                       \
    X(to_f32, T, f32, u8, 1)                                                                       \
    X(to_f64, T, f64, u8, 1)                                                                       \
    X(to_cf32, T, cf32, u8, 1)                                                                     \
    X(to_cf64, T, cf64, u8, 1)                                                                     \
    X(mark_f32, T, f32, T, 1)                                                                      \
    X(mark_f64, T, f64, T, 1)                                                                      \
    X(threshold, T, T, T, 1)                                                                       \
    X(clip, T, T, T, 1)

#define SWM_LIST_FROM_INTEGER(T, X)                                                                \
    X(above, T, u8, T, 1) X(rises, T, u8, T, 2) X(bits, T, T, u8, 1) X(signed_bits, T, T, u8, 1)

/* For a real or complex type T, whose parts are F. */
#define SWM_LIST_ARITHMETIC(T, F, X)                                                               \
    X(scale, T, T, F, 1)                                                                           \
    X(add, T, T, T, 2)                                                                             \
    X(subtract, T, T, T, 2)                                                                        \
    X(multiply, T, T, T, 2)                                                                        \
    X(divide, T, T, T, 2)                                                                          \
    X(subtract_both, T, T, T, 3)                                                                   \
    X(blend, T, T, T, 3)                                                                           \
    X(abs, T, F, u8, 1)                                                                            \
    X(power, T, F, u8, 1)                                                                          \
    X(exp, T, T, u8, 1)

#define SWM_LIST_FROM_FLOAT(F, X)                                                                  \
    SWM_LIST_ARITHMETIC(F, F, X)                                                                   \
    X(less, F, u8, F, 2)                                                                           \
    X(at_most, F, u8, F, 2)                                                                        \
    X(greater, F, u8, F, 2)                                                                        \
    X(at_least, F, u8, F, 2)                                                                       \
    X(rises, F, u8, F, 2)                                                                          \
    X(sqrt, F, F, u8, 1)                                                                           \
    X(log, F, F, u8, 1)                                                                            \
    X(db, F, F, u8, 1)                                                                             \
    X(pair, F, c##F, F, 2)                                                                         \
    SWM_LIST_ARITHMETIC(c##F, F, X)                                                                \
    X(to_cf32, c##F, cf32, u8, 1)                                                                  \
    X(to_cf64, c##F, cf64, u8, 1)                                                                  \
    X(add_times_i, c##F, c##F, c##F, 2)                                                            \
    X(conj, c##F, c##F, u8, 1)                                                                     \
    X(phase, c##F, F, u8, 1)                                                                       \
    X(real, c##F, F, u8, 1)                                                                        \
    X(imag, c##F, F, u8, 1)

#define SWM_LIST_ENCODING(T, F, X) X(encode_##T, F, T, u8, 1)

#define SWM_LIST_MISSING(F, BITS, X)                                                               \
    SWM_INTEGERS(SWM_LIST_ENCODING, F, X)                                                          \
    X(mark, c##F, c##F, F, 1)                                                                      \
    X(fill, F, F, F, 1)                                                                            \
    X(fill, c##F, c##F, F, 1)                                                                      \
    X(unless_nan, F, F, F, 3)                                                                      \
    X(weigh, F, c##F, F, 1)                                                                        \
    X(weighed_sum, c##F, F, F, 1)                                                                  \
    X(weighed_mean, c##F, F, F, 1)                                                                 \
    X(rank, F, BITS, BITS, 1)                                                                      \
    X(unrank, BITS, F, u8, 1)

#define SWM_FORMULAS(X)                                                                            \
    SWM_REALS(SWM_LIST_FROM_REAL, X)                                                               \
    SWM_INTEGERS(SWM_LIST_FROM_INTEGER, X)                                                         \
    SWM_FLOATS(SWM_LIST_FROM_FLOAT, X)                                                             \
    SWM_LIST_MISSING(f32, i32, X)                                                                  \
    SWM_LIST_MISSING(f64, i64, X)                                                                  \
    X(index_if_any, i64, i64, i64, 2)                                                              \
    X(tone_f32, i64, cf32, u8, 1)                                                                  \
    X(tone_f64, i64, cf64, u8, 1)                                                                  \
    X(subtract, i32, i32, i32, 2)                                                                  \
    X(subtract, i64, i64, i64, 2)                                                                  \
    X(low_part, f64, f32, u8, 1)                                                                   \
    X(low_part, cf64, cf32, u8, 1)                                                                 \
    X(ceil, f64, f64, u8, 1)                                                                       \
    X(crossing, f64, f64, f64, 2)

#endif
