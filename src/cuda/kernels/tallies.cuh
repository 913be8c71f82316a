// A tally is what a block keeps of a reduction while it works. It is a Fold of
// kernels/accumulators.cuh, whose `kept` gives the accumulator that is stored. Only `std` has forms
// of its own: its accumulators are large, and merging two takes a division.
#pragma once

#include "cuda/kernels/accumulators.cuh"

template <class F> struct PlainTally : F {
    static DEVICE typename F::Accumulator kept(const typename F::Accumulator &a) { return a; }
};

// For up to SWM_FEW_TERMS of f32 or cf32. Those of a mean are made smaller, so that their sum
// cannot overflow.
template <swm_reduction R, class T> struct ShortSumTally {
    typedef T Accumulator;
    static constexpr f32 UNIT = R == SWM_MEAN ? SWM_FEW_TERMS : 1;

    static DEVICE T empty() { return {}; }

    template <int N, class Value, class IsLive, class IndexOf>
    static DEVICE T take(Value value, IsLive is_live, IndexOf) {
        return tree<SWM_SUM, N>(
            [&](int i) { return is_live(i) ? scaled(value(i), 1 / UNIT) : T{}; });
    }

    static DEVICE T merge(T a, T b) { return plus(a, b); }
    static DEVICE auto kept(T sum) { return scaled(SumFold<T>::accumulator_of(sum), UNIT); }
};

// For integers of up to 16 bits, whose sums and squares are exact.
template <class T> struct IntegerSpreadTally {
    struct Accumulator {
        i64 count, sum;
        u64 squares;
    };

    static DEVICE Accumulator empty() { return {}; }

    template <int N, class Value, class IsLive, class IndexOf>
    static DEVICE Accumulator take(Value value, IsLive is_live, IndexOf) {
        typedef Either<sizeof(T) == 1, i32, i64> Square;
        i32 count = 0, sum = 0;
        Square squares = 0;
        EACH (i, N) {
            const i32 x = is_live(i) ? converted<i32>(value(i)) : 0;
            count += is_live(i);
            sum += x;
            squares += (Square)x * x;
        }
        return {count, sum, (u64)squares};
    }

    static DEVICE Accumulator merge(const Accumulator &a, const Accumulator &b) {
        return {a.count + b.count, a.sum + b.sum, a.squares + b.squares};
    }

    // The squares are taken about the integer nearest the mean, so little is left to cancel.
    static DEVICE swm_spread kept(const Accumulator &a) {
        if (a.count == 0) return {};
        const f64 count = (f64)a.count, pivot = rint((f64)a.sum / count);
        const i64 rest = a.sum - (i64)pivot * a.count;
        const u64 squares = a.squares - (u64)(i64)pivot * (u64)(a.sum + rest);
        const f64 offset = (f64)rest / count;
        return {count, (f64)squares - (f64)rest * offset, {pivot, 0}, {offset, 0}, 0};
    }
};

// For f32 and cf32: the sums of the distances from one of the values, and of their squares. That
// value's own square is among them, so at most the count's digits cancel, which f64 can spare.
template <class T, bool SKIPS_NAN> struct FloatSpreadTally {
    static constexpr int PARTS = IS_COMPLEX<T> ? 2 : 1;
    struct Accumulator {
        f64 pivot[PARTS], sum[PARTS], squares;
        i64 count;
    };

    static DEVICE Accumulator empty() { return {}; }

    template <int N, class Value, class IsLive, class IndexOf>
    static DEVICE Accumulator take(Value value, IsLive exists, IndexOf) {
        const auto is_live = [&](int i) { return exists(i) && !(SKIPS_NAN && is_nan(value(i))); };
        T pivot = {};
        i32 count = 0;
        EACH (i, N)
            if (is_live(i)) pivot = value(i), count++;
        Accumulator a = {};
        a.count = count;
        EACH (part, PARTS) {
            const auto part_of = [&](T x) { return (f64)same_bytes<Run<f32, PARTS>>(x)[part]; };
            a.pivot[part] = part_of(pivot);
            EACH (i, N) {
                const f64 distance = part_of(either(is_live(i), value(i), pivot)) - a.pivot[part];
                a.sum[part] += distance;
                a.squares = fma(distance, distance, a.squares);
            }
        }
        return a;
    }

    static DEVICE Accumulator merge(Accumulator a, const Accumulator &b) {
        a.squares += b.squares;
        EACH (part, PARTS) {
            if (a.count == 0) a.pivot[part] = b.pivot[part];
            const f64 gap = b.pivot[part] - a.pivot[part],
                      moved = fma((f64)b.count, gap, b.sum[part]);
            a.squares = fma(gap, b.sum[part] + moved, a.squares);
            a.sum[part] += moved;
        }
        a.count += b.count;
        return a;
    }

    static DEVICE swm_spread kept(const Accumulator &a) {
        if (a.count == 0) return {};
        const f64 count = (f64)a.count;
        f64 offset[2] = {}, squares = a.squares;
        EACH (part, PARTS) {
            offset[part] = a.sum[part] / count;
            squares -= a.sum[part] * offset[part];
        }
        return {count,
                squares < 0 ? 0 : squares,
                {a.pivot[0], PARTS > 1 ? a.pivot[PARTS - 1] : 0},
                {offset[0], offset[1]},
                0};
    }
};

// The host's swm_tally_bytes follows this.
template <swm_reduction R, class T, class Output, bool SKIPS_NAN>
using Tally = Either<R == SWM_STD && IS_INTEGER<T> && sizeof(T) <= 2, IntegerSpreadTally<T>,
                     Either<R == SWM_STD && IS_SAME<Real<T>, f32> && IS_SAME<Output, f32>,
                            FloatSpreadTally<T, SKIPS_NAN>, PlainTally<Fold<R, T, SKIPS_NAN>>>>;
