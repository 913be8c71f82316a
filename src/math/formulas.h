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

/* ---- Floats. S is the suffix of the type's maths functions. ---- */

#define SWM_FLOAT_FORMULAS(F, S)                                                                   \
    SWM_DEFINE(threshold, F, F, F) { return x < a ? (F)0 : x; }                                    \
    SWM_DEFINE(above, F, u8, F) { return (u8)(x >= a); }                                           \
    SWM_DEFINE(scale, F, F, F) { return fma##S(x, a, b); }                                         \
    SWM_DEFINE(subtract, F, F, F) { return x - a; }                                                \
    SWM_DEFINE(multiply, F, F, F) { return x * a; }                                                \
    SWM_DEFINE(baseline, F, F, F) { return (x - a) - b; }                                          \
    SWM_DEFINE(abs, F, F, u8) { return fabs##S(x); }                                               \
    SWM_DEFINE(power, F, F, u8) { return x * x; }                                                  \
    SWM_DEFINE(sqrt, F, F, u8) { return sqrt##S(x); }                                              \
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
    SWM_DEFINE(baseline, c##F, c##F, c##F) {                                                       \
        return swm_c##F((x.re - a.re) - b.re, (x.im - a.im) - b.im);                               \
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

/* What rounding a baseline to f32 loses: its formula's `b`, where `a` is the rounded value. */
SWM_FORMULA f32 swm_low_part(f64 mean) {
    return swm_is_finite((f64)(f32)mean) ? (f32)(mean - (f64)(f32)mean) : 0;
}

/* ---- The list: X(NAME, IN, OUT, OPERAND) for each formula. ---- */

#define SWM_LIST_FROM_REAL(T, X)                                                                   \
    X(to_u8, T, u8, u8)                                                                            \
    X(to_i8, T, i8, u8)                                                                            \
    X(to_u16, T, u16, u8)                                                                          \
    X(to_i16, T, i16, u8)                                                                          \
    X(to_u32, T, u32, u8)                                                                          \
    X(to_i32, T, i32, u8)                                                                          \
    X(to_i64, T, i64, u8)                                                                          \
    X(to_f32, T, f32, u8)                                                                          \
    X(to_f64, T, f64, u8)                                                                          \
    X(to_cf32, T, cf32, u8)                                                                        \
    X(to_cf64, T, cf64, u8)                                                                        \
    X(threshold, T, T, T)                                                                          \
    X(above, T, u8, T)
#define SWM_LIST_FROM_INTEGER(T, X) X(bits, T, T, u8) X(signed_bits, T, T, u8)
#define SWM_LIST_FROM_FLOAT(F, X)                                                                  \
    X(scale, F, F, F)                                                                              \
    X(subtract, F, F, F)                                                                           \
    X(multiply, F, F, F)                                                                           \
    X(baseline, F, F, F)                                                                           \
    X(abs, F, F, u8)                                                                               \
    X(power, F, F, u8)                                                                             \
    X(sqrt, F, F, u8)                                                                              \
    X(db, F, F, u8)                                                                                \
    X(to_cf32, c##F, cf32, u8)                                                                     \
    X(to_cf64, c##F, cf64, u8)                                                                     \
    X(scale, c##F, c##F, F)                                                                        \
    X(subtract, c##F, c##F, c##F)                                                                  \
    X(multiply, c##F, c##F, c##F)                                                                  \
    X(baseline, c##F, c##F, c##F)                                                                  \
    X(abs, c##F, F, u8)                                                                            \
    X(power, c##F, F, u8)                                                                          \
    X(phase, c##F, F, u8)                                                                          \
    X(real, c##F, F, u8)                                                                           \
    X(imag, c##F, F, u8)
#define SWM_FORMULAS(X)                                                                            \
    SWM_REALS(SWM_LIST_FROM_REAL, X)                                                               \
    SWM_INTEGERS(SWM_LIST_FROM_INTEGER, X)                                                         \
    SWM_FLOATS(SWM_LIST_FROM_FLOAT, X)

#endif
