// Each reduction's accumulator, in the form that math/accumulators.h fixes. A Fold can
//   take<N>(value, is_live, index_of)   make an accumulator of N values, whose indices rise,
//   merge two accumulators, and finish one.
#pragma once

#include "cuda/kernels/values.cuh"

template <class T> struct SumFold {
    typedef Either<IS_INTEGER<T>, i64,
                   Either<IS_SAME<T, f32>, f64,
                          Either<IS_SAME<T, cf32>, cf64,
                                 Run<swm_wide_total, sizeof(T) / 8 + (sizeof(T) < 8)>>>>
        Accumulator;
    static constexpr bool COMPENSATES = !IS_INTEGER<T> && sizeof(Real<T>) == 8;

    static DEVICE Accumulator empty() { return Accumulator{}; }

    template <class S> static DEVICE Accumulator accumulator_of(S sum) {
        if constexpr (!COMPENSATES)
            return converted<Accumulator>(sum);
        else if constexpr (IS_COMPLEX<T>)
            return Accumulator{{swm_wide_total_of(sum.re), swm_wide_total_of(sum.im)}};
        else
            return Accumulator{{swm_wide_total_of(sum)}};
    }

    template <int N, class Value, class IsLive, class IndexOf>
    static DEVICE Accumulator take(Value value, IsLive is_live, IndexOf) {
        typedef Either<IS_INTEGER<T>, Either<sizeof(T) <= 2, i32, i64>, T> Sum;
        return accumulator_of(
            tree<SWM_SUM, N>([&](int i) { return is_live(i) ? converted<Sum>(value(i)) : Sum{}; }));
    }

    static DEVICE Accumulator merge(Accumulator a, const Accumulator &b) {
        if constexpr (COMPENSATES) {
            EACH (i, (int)sizeof(T) / 8) a[i] = swm_wide_total_merge(a[i], b[i]);
            return a;
        } else {
            return plus(a, b);
        }
    }

    static DEVICE auto quotient(const Accumulator &accumulator, f64 divisor) {
        if constexpr (!COMPENSATES)
            return divided(converted<Either<IS_COMPLEX<T>, cf64, f64>>(accumulator), divisor);
        else if constexpr (IS_COMPLEX<T>)
            return cf64{swm_wide_total_over(accumulator[0], divisor),
                        swm_wide_total_over(accumulator[1], divisor)};
        else
            return swm_wide_total_over(accumulator[0], divisor);
    }

    template <class Output> static DEVICE Output finish(const Accumulator &accumulator, f64) {
        if constexpr (COMPENSATES)
            return converted<Output>(quotient(accumulator, 1));
        else
            return converted<Output>(accumulator);
    }
};

template <class T> struct MeanFold : SumFold<T> {
    typedef SumFold<T> Sum;
    typedef typename Sum::Accumulator Accumulator;

    // A sum of a few floats can overflow where their mean would not. That is rare, so they are
    // made smaller only once it has happened.
    template <int N, class Value, class IsLive, class IndexOf>
    static DEVICE Accumulator take(Value value, IsLive is_live, IndexOf index_of) {
        if constexpr (IS_INTEGER<T> || N == 1) {
            return Sum::template take<N>(value, is_live, index_of);
        } else {
            const auto term = [&](int i) { return is_live(i) ? value(i) : T{}; };
            const T sum = tree<SWM_SUM, N>(term);
            if (is_finite(sum)) return Sum::accumulator_of(sum);
            const T small = tree<SWM_SUM, N>(
                [&](int i) { return scaled(term(i), (Real<T>)(1 / SWM_WIDE_UNIT)); });
            if constexpr (!Sum::COMPENSATES)
                return scaled(converted<Accumulator>(small), SWM_WIDE_UNIT);
            else if constexpr (IS_COMPLEX<T>)
                return Accumulator{{{small.re, 0}, {small.im, 0}}};
            else
                return Accumulator{{{small, 0}}};
        }
    }

    template <class Output> static DEVICE Output finish(const Accumulator &accumulator, f64 terms) {
        return converted<Output>(Sum::quotient(accumulator, terms));
    }
};

template <swm_reduction R, class T> struct ExtremeFold {
    typedef T Accumulator;

    static DEVICE Accumulator empty() { return neutral<R, T>(); }

    template <int N, class Value, class IsLive, class IndexOf>
    static DEVICE Accumulator take(Value value, IsLive is_live, IndexOf) {
        // A GPU compares whole words; narrower values would be extended again at each step.
        typedef Either<sizeof(T) < 4, i32, T> Word;
        return (T)tree<R, N>(
            [&](int i) { return is_live(i) ? converted<Word>(value(i)) : (Word)empty(); });
    }

    static DEVICE Accumulator merge(Accumulator a, Accumulator b) { return combined<R>(a, b); }
    template <class Output> static DEVICE Output finish(Accumulator accumulator, f64) {
        return accumulator;
    }
};

template <swm_reduction R, class T> struct IndexFold {
    struct Accumulator {
        T value;
        i64 index;
    };

    static DEVICE Accumulator empty() { return Accumulator{neutral<R, T>(), SWM_NO_INDEX}; }

    // NaN beats all but NaN.
    template <class W> static DEVICE bool beats(W a, W b) {
        return !(IS_MAX<R> ? a <= b : a >= b) && b == b;
    }

    template <int N, class Value, class IsLive, class IndexOf>
    static DEVICE Accumulator take(Value value, IsLive is_live, IndexOf index_of) {
        T best = neutral<R, T>();
        int at = -1;
        if constexpr (sizeof(T) <= 2) {
            // The value above its place makes one word, whose extreme gives both.
            const i32 none = neutral<R, i32>();
            const i32 key = tree<R, N>([&](int i) {
                return is_live(i) ? opaque((i32)value(i) * 256 + (IS_MAX<R> ? 255 - i : i)) : none;
            });
            static_assert(N <= 256, "a place must fit a byte");
            best = (T)(key >> 8);
            at = key == none ? -1 : IS_MAX<R> ? 255 - (key & 255) : key & 255;
        } else {
            UNROLLED (int i = N - 1; i >= 0; i--)
                if (is_live(i) && !beats(best, value(i))) best = value(i), at = i;
        }
        return at < 0 ? empty() : Accumulator{best, index_of(at)};
    }

    static DEVICE Accumulator merge(const Accumulator &a, const Accumulator &b) {
        const bool takes_b = b.index < a.index ? !beats(a.value, b.value) : beats(b.value, a.value);
        return Accumulator{takes_b ? b.value : a.value, takes_b ? b.index : a.index};
    }

    template <class Output> static DEVICE Output finish(const Accumulator &accumulator, f64) {
        return accumulator.index;
    }
};

template <class T, bool SKIPS_NAN> struct SpreadFold {
    typedef swm_spread Accumulator;
    static constexpr bool HAS_MAGNITUDES = IS_SAME<Real<T>, f64>;

    static DEVICE Accumulator empty() { return Accumulator{}; }

    // An f64 holds all of an i64 but its lowest bits.
    static DEVICE f64 low_of(T x) {
        if constexpr (IS_SAME<T, i64>) return (f64)(x & 2047);
        return 0;
    }

    static DEVICE cf64 high_of(T x) {
        if constexpr (IS_COMPLEX<T>)
            return converted<cf64>(x);
        else if constexpr (IS_SAME<T, i64>)
            return cf64{(f64)(x & ~(i64)2047), 0};
        else
            return cf64{(f64)x, 0};
    }

    template <int N, class Value, class IsLive, class IndexOf>
    static DEVICE Accumulator take(Value given, IsLive exists, IndexOf) {
        const auto is_live = [&](int i) { return exists(i) && !(SKIPS_NAN && is_nan(given(i))); };
        Accumulator accumulator = {};
        if constexpr (HAS_MAGNITUDES) {
            f64 most = 0;
            EACH (i, N)
                if (is_live(i))
                    most = fmax(most, fmax(fabs(high_of(given(i)).re), fabs(high_of(given(i)).im)));
            accumulator.magnitude = swm_magnitude_of(most);
        }
        const auto value = [&](int i) {
            if constexpr (HAS_MAGNITUDES)
                return scaled(given(i), swm_gain(accumulator.magnitude));
            else
                return given(i);
        };
        EACH (i, N)
            if (is_live(i)) accumulator.pivot = high_of(value(i)), accumulator.count += 1;
        const auto distance = [&](int i) {
            const cf64 high = high_of(value(i));
            const f64 re = high.re - accumulator.pivot.re;
            return cf64{IS_SAME<T, i64> ? re + low_of(value(i)) : re,
                        high.im - accumulator.pivot.im};
        };
        const cf64 sum = tree<SWM_SUM, N>([&](int i) { return is_live(i) ? distance(i) : cf64{}; });
        accumulator.offset =
            cf64{sum.re / accumulator.count, IS_COMPLEX<T> ? sum.im / accumulator.count : 0};
        EACH (i, N) {
            if (!is_live(i)) continue;
            const f64 re = distance(i).re - accumulator.offset.re,
                      im = distance(i).im - accumulator.offset.im;
            accumulator.squares =
                fma(re, re, IS_COMPLEX<T> ? fma(im, im, accumulator.squares) : accumulator.squares);
        }
        return accumulator;
    }

    static DEVICE Accumulator merge(const Accumulator &a, const Accumulator &b) {
        if constexpr (HAS_MAGNITUDES) return swm_spread_merge(a, b);
        Accumulator merged = swm_spread_merge_alike(a, b);
        merged.magnitude = 0; // as it was, but now the compiler knows, and gives it no register
        return merged;
    }

    template <class Output> static DEVICE Output finish(const Accumulator &accumulator, f64) {
        return (Output)swm_spread_value(accumulator);
    }
};

template <swm_reduction R, class T, bool SKIPS_NAN>
using Fold = Either<
    R == SWM_SUM, SumFold<T>,
    Either<R == SWM_MEAN, MeanFold<T>,
           Either<R == SWM_STD, SpreadFold<T, SKIPS_NAN>,
                  Either<R == SWM_MIN || R == SWM_MAX, ExtremeFold<R, T>, IndexFold<R, T>>>>>;

// Merges the accumulators of lanes whose numbers differ only in the bits from LOW up to HIGH.
template <class F, int LOW, int HIGH>
DEVICE typename F::Accumulator merged_in_warp(typename F::Accumulator accumulator) {
    UNROLLED (int mask = LOW; mask < LEAST<HIGH, SWM_WARP>; mask *= 2)
        accumulator = F::merge(accumulator, exchanged(accumulator, mask));
    return accumulator;
}
