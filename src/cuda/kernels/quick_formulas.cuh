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

// `rises` for a run of narrow integers, as they lie in their words.
template <class T, int N>
DEVICE Run<u8, N> rises_in_words(const Run<T, N> &x, const Run<T, N> &next, T level) {
    constexpr int WORDS = N * sizeof(T) / 4;
    constexpr u32 ONES = sizeof(T) == 1 ? 0x01010101 : 0x00010001,
                  TOPS = ONES << (8 * sizeof(T) - 1), SIGNS = IS_SIGNED<T> ? TOPS : 0;
    const u32 levels = ((u32)level & low_bits(8 * sizeof(T))) * ONES ^ SIGNS;
    // The top bit of each value tells. The others cannot borrow from a neighbour.
    const auto reach_level = [&](const Run<T, N> &run, int i) {
        const u32 word = same_bytes<Run<u32, WORDS>>(run)[i] ^ SIGNS,
                  rest = (word | TOPS) - (levels & ~TOPS);
        return two_of_three(word, rest, ~levels);
    };
    const auto flags = [&](int i) { return ~reach_level(x, i) & reach_level(next, i); };
    Run<u32, N / 4> bytes;
    EACH (i, N / 4)
        bytes[i] = ((sizeof(T) == 1 ? flags(i)
                                    : pick_bytes(flags(sizeof(T) * i),
                                                 flags(sizeof(T) * (i + 1) - 1), 0x7531)) &
                    0x80808080) >>
                   7;
    return same_bytes<Run<u8, N>>(as_words(bytes));
}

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

    // The library's has branches, across which neighbouring values cannot overlap their work. The
    // polynomial is fitted to the arctangent of slopes up to 1, and is within 5e-7 of it.
    QUICK(phase, cf32, f32, u8) {
        constexpr f32 PI = 3.14159265359F,
                      TERMS[] = {-0.333331525F,  0.199937731F,  -0.142110556F,  0.106660038F,
                                 -0.0755221248F, 0.0432118326F, -0.0163679104F, 0.00292068766F};
        const f32 across = fabsf(x.re), up = fabsf(x.im);
        const f32 near = lesser_or_nan(across, up), far = greater_or_nan(across, up);
        const f32 slope = near == far ? (f32)(far > 0) : rough_quotient(near, far),
                  square = slope * slope;
        f32 series = TERMS[7];
        UNROLLED (int n = 6; n >= 0; n--) series = fmaf(series, square, TERMS[n]);
        f32 angle = fmaf(series * square, slope, slope);
        if (up > across) angle = PI / 2 - angle;
        if (same_bytes<i32>(x.re) < 0) angle = PI - angle;
        return copysignf(angle, x.im);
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
