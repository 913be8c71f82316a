/* The C library's logarithms, exponentials and angles are calls, which keep a loop from
 * vectorising. These have no branch, and are within 1e-6 of the exact value, or 1e-15 for f64.
 * Formulas that follow this header use them. */
#ifndef SWM_CPU_KERNELS_FUNCTIONS_H
#define SWM_CPU_KERNELS_FUNCTIONS_H

#include "cpu/kernels/vectors.h"

typedef union float_bits {
    f32 value;
    i32 bits;
} float_bits;

/* x = m * 2^e with m near 1, and ln m = 2 atanh((m - 1) / (m + 1)). The base is given by its
 * logarithms of 2 and of Euler's number. */
INLINE f32 logarithm(f32 x, f32 of_two, f32 of_e) {
    const bool is_tiny = x < 0x1p-126F;
    const i32 bits = (float_bits){is_tiny ? x * 0x1p24F : x}.bits;
    const i32 e = (bits - (float_bits){0.70710678F}.bits) >> 23;
    const f32 m = (float_bits){.bits = bits - e * (1 << 23)}.value;
    const f32 s = (m - 1) / (m + 1);
    const f32 z = s * s;
    const f32 ln = 2 * s * (1 + z * (1 / 3.0F + z * (1 / 5.0F + z * (1 / 7.0F))));
    const f32 y = (f32)(e - (is_tiny ? 24 : 0)) * of_two + ln * of_e;
    const f32 if_odd = x == 0 ? -INFINITY : x < 0 ? NAN : x;
    return (x > 0) & (x < INFINITY) ? y : if_odd;
}

INLINE f32 vector_log10f(f32 x) { return logarithm(x, 0.30102999566F, 0.43429448190F); }
INLINE f32 vector_logf(f32 x) { return logarithm(x, 0.69314718056F, 1); }

typedef union double_bits {
    f64 value;
    u64 bits;
} double_bits;

/* The same for f64. The logarithm of 2 comes in two parts, of which the first has an exact product
 * with e. Few vector units convert an i64, so e is put into the last bits of 2^52. */
INLINE f64 double_logarithm(f64 x, f64 of_two, f64 rest_of_two, f64 of_e) {
    const bool is_tiny = x < 0x1p-1022;
    const u64 bits = (double_bits){is_tiny ? x * 0x1p54 : x}.bits, one = (double_bits){1}.bits;
    const u64 biased = (bits + (one - (double_bits){0.7071067811865476}.bits)) >> 52;
    const f64 e = (double_bits){.bits = biased | (double_bits){0x1p52}.bits}.value -
                  (is_tiny ? 0x1p52 + 1023 + 54 : 0x1p52 + 1023);
    const f64 m = (double_bits){.bits = bits + one - (biased << 52)}.value;
    const f64 s = (m - 1) / (m + 1);
    const f64 z = s * s, zz = z * z;
    const f64 odd = 1 / 3.0 + zz * (1 / 7.0 + zz * (1 / 11.0 + zz * (1 / 15.0 + zz * (1 / 19.0))));
    const f64 even = 1 / 5.0 + zz * (1 / 9.0 + zz * (1 / 13.0 + zz * (1 / 17.0)));
    const f64 ln = 2 * (s + s * (z * odd + zz * even));
    const f64 y = e * of_two + (e * rest_of_two + ln * of_e);
    const f64 if_odd = x == 0 ? -(f64)INFINITY : x < 0 ? (f64)NAN : x;
    return (x > 0) & (x < (f64)INFINITY) ? y : if_odd;
}

INLINE f64 vector_log10(f64 x) {
    return double_logarithm(x, 0x1.34413508p-2, 1.1451100898021838e-10, 0.4342944819032518);
}
INLINE f64 vector_log(f64 x) {
    return double_logarithm(x, 0x1.62e42feep-1, 1.9082149292705877e-10, 1);
}

INLINE f32 power_of_two(i32 e) { return (float_bits){.bits = (e + 127) * (1 << 23)}.value; }

/* x = n ln 2 + r with r small, where ln 2 comes in two parts so that the first product is exact.
 * 2^n is applied in halves, which lets the result be subnormal or infinite. */
INLINE f32 vector_expf(f32 x) {
    const f32 within = x > 89 ? 89 : x > -104 ? x : -104;
    const i32 n = (i32)(within * 1.44269504F + 256.5F) - 256;
    const f32 r = (within - (f32)n * 0.693359375F) + (f32)n * 2.12194440e-4F;
    const f32 tail = 1 / 24.0F + r * (1 / 120.0F + r * (1 / 720.0F + r * (1 / 5040.0F)));
    const f32 y = 1 + (r + r * r * (1 / 2.0F + r * (1 / 6.0F + r * tail)));
    return x == x ? y * power_of_two(n >> 1) * power_of_two(n - (n >> 1)) : x;
}

/* Adding this leaves no bits for a fraction, and a small whole number in the last ones. */
static const f64 rounder = 0x1.8p52;

INLINE f64 double_power_of_two(f64 e) {
    return (double_bits){.bits = (double_bits){e + (rounder + 1023)}.bits << 52}.value;
}

INLINE f64 vector_exp(f64 x) {
    const f64 within = x > 710 ? 710 : x > -746 ? x : -746;
    const f64 n = (within * 1.4426950408889634 + rounder) - rounder;
    const f64 half = (n / 2 + rounder) - rounder;
    const f64 r = (within - n * 0x1.62e42feep-1) - n * 1.9082149292705877e-10, z = r * r;
    const f64 even_tail = 1 / 40320.0 + z * (1 / 3628800.0 + z * (1 / 479001600.0));
    const f64 odd_tail = 1 / 362880.0 + z * (1 / 39916800.0 + z * (1 / 6227020800.0));
    const f64 even = 1 / 2.0 + z * (1 / 24.0 + z * (1 / 720.0 + z * even_tail));
    const f64 odd = 1 / 6.0 + z * (1 / 120.0 + z * (1 / 5040.0 + z * odd_tail));
    const f64 y = 1 + (r + z * (even + r * odd));
    return x == x ? y * double_power_of_two(half) * double_power_of_two(n - half) : x;
}

/* Folds the angle to within 22.5 degrees of zero, where the series of atan is short. */
INLINE f32 vector_atan2f(f32 y, f32 x) {
    const f32 pi = 3.14159265359F;
    const bool is_steep = fabsf(y) > fabsf(x);
    const f32 near = is_steep ? fabsf(x) : fabsf(y);
    const f32 far = is_steep ? fabsf(y) : fabsf(x);
    const f32 ratio = near / far;
    const f32 slope = near != far ? ratio : far == 0 ? 0.0F : 1.0F;
    const bool is_upper = slope > 0.41421356F;
    const f32 t = is_upper ? (slope - 1) / (slope + 1) : slope;
    const f32 z = t * t;
    const f32 tail = 1 / 7.0F - z * (1 / 9.0F - z * (1 / 11.0F - z * (1 / 13.0F)));
    const f32 eighth =
        t * (1 - z * (1 / 3.0F - z * (1 / 5.0F - z * tail))) + (is_upper ? pi / 4 : 0);
    const f32 quarter = is_steep ? pi / 2 - eighth : eighth;
    return copysignf((float_bits){x}.bits < 0 ? pi - quarter : quarter, y);
}

/* The same, to within 11.25 degrees. */
INLINE f64 vector_atan2(f64 y, f64 x) {
    const bool is_steep = fabs(y) > fabs(x);
    const f64 near = is_steep ? fabs(x) : fabs(y);
    const f64 far = is_steep ? fabs(y) : fabs(x);
    const f64 ratio = near / far;
    const f64 slope = near != far ? ratio : far == 0 ? 0.0 : 1.0;
    const f64 base = slope > 0.668 ? M_PI / 4 : slope > 0.199 ? M_PI / 8 : 0;
    const f64 tangent = slope > 0.668 ? 1 : slope > 0.199 ? 0.41421356237309505 : 0;
    const f64 t = (slope - tangent) / (1 + slope * tangent), z = t * t, zz = z * z;
    const f64 less = 1 / 3.0 + zz * (1 / 7.0 + zz * (1 / 11.0 + zz * (1 / 15.0 + zz * (1 / 19.0))));
    const f64 more = 1 / 5.0 + zz * (1 / 9.0 + zz * (1 / 13.0 + zz * (1 / 17.0 + zz * (1 / 21.0))));
    const f64 eighth = base + (t + t * (zz * more - z * less));
    const f64 quarter = is_steep ? M_PI / 2 - eighth : eighth;
    return copysign(copysign(1, x) < 0 ? M_PI - quarter : quarter, y);
}

#define exp vector_exp
#define atan2 vector_atan2
#define expf vector_expf
#define logf vector_logf
#define log10f vector_log10f
#define log vector_log
#define log10 vector_log10
#define atan2f vector_atan2f

#endif
