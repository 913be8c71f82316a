// Formulas that a GPU has a shorter way to. The generated expressions inherit these, which so hide
// those of math/formulas.h.
#pragma once

#include "cuda/kernels/values.cuh"
#include "math/formulas.h"

#define QUICK(NAME, IN, OUT, OPERAND)                                                              \
    static DEVICE OUT swm_##NAME##_##IN(IN x, OPERAND a, OPERAND b)

// Comparing integers of less than a word takes several instructions.
#define QUICK_ON_NARROW(T)                                                                         \
    QUICK(to_##T, f32, T, u8) { return saturated<T>(x); }                                          \
    QUICK(rises, T, u8, T) {                                                                       \
        return ::swm_rises_i32(converted<i32>(x), converted<i32>(a), converted<i32>(b));           \
    }                                                                                              \
    QUICK(clip, T, T, T) { return (T)least<i32>(most<i32>(converted<i32>(x), a), b); }

struct QuickFormulas {
    QUICK_ON_NARROW(u8)
    QUICK_ON_NARROW(i8)
    QUICK_ON_NARROW(u16)
    QUICK_ON_NARROW(i16)
    QUICK(to_i32, f32, i32, u8) { return saturated<i32>(x); }

    QUICK(abs, cf32, f32, u8) {
        const f32 square = swm_power_cf32(x, a, b);
        return square > 0x1p-100F && square < 0x1p100F ? root_of_normal(square)
                                                       : abs_at_any_size(x);
    }

    QUICK(abs, cf64, f64, u8) {
        const f64 square = swm_power_cf64(x, a, b);
        return square > 0x1p-900 && square < 0x1p900 ? sqrt(square) : ::swm_abs_cf64(x, a, b);
    }

    // The hardware's logarithm has an absolute error, so near 1 a series takes over. Both stay
    // within 2e-6 of the result.
    QUICK(db, f32, f32, u8) {
        constexpr f32 PER_NEPER = 4.342944819032518F, PER_OCTAVE = 3.010299956639812F;
        const f32 t = x - 1;
        f32 series = -PER_NEPER / 6;
        UNROLLED (int n = 5; n > 0; n--)
            series = fmaf(series, t, (n % 2 ? PER_NEPER : -PER_NEPER) / n);
        return fabsf(t) < 0.125F ? series * t : PER_OCTAVE * rough_log2(x);
    }

    // These take a narrow integer with its code, in place of the float that `mark` makes of them.
    static DEVICE cf32 swm_weigh_coded(f32 x, f32 code, f32 a, f32 b) {
        const f32 is_there = x != code;
        return {x * is_there * a, fmaf(is_there, a, -b)};
    }

    static DEVICE i32 swm_rank_coded(f32 x, f32 code, i32 a, i32) {
        const i32 bits = same_bytes<i32>(x);
        return x == code ? a : bits ^ (bits >> 31 & SWM_HIGHEST_i32);
    }

    static OUTLINED f32 abs_at_any_size(cf32 x) { return ::swm_abs_cf32(x, 0, 0); }
};

#undef QUICK
#undef QUICK_ON_NARROW
