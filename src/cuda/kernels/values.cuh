// Arithmetic and moves that work alike on every element type, and on runs of them.
#pragma once

#include "cuda/kernels/arguments.h"
#include "cuda/kernels/device.cuh"

#define EACH(i, count) UNROLLED (int i = 0; i < (count); i++)

template <class A, class B> constexpr bool IS_SAME = false;
template <class A> constexpr bool IS_SAME<A, A> = true;
template <class T> constexpr bool IS_COMPLEX = IS_SAME<T, cf32> || IS_SAME<T, cf64>;
template <class T> constexpr bool IS_FLOAT = IS_SAME<T, f32> || IS_SAME<T, f64>;
template <class T> constexpr bool IS_INTEGER = !IS_FLOAT<T> && !IS_COMPLEX<T>;
template <class T> constexpr bool IS_SIGNED = (T)-1 < 0;

template <bool FIRST, class A, class B> struct Choice { typedef A Type; };
template <class A, class B> struct Choice<false, A, B> { typedef B Type; };
template <bool FIRST, class A, class B> using Either = typename Choice<FIRST, A, B>::Type;
template <class T> using Real = Either<IS_SAME<T, cf32>, f32, Either<IS_SAME<T, cf64>, f64, T>>;

template <int A, int B> constexpr int LEAST = A < B ? A : B;
// The widest access that tiles this many bytes.
template <int BYTES> constexpr int WIDEST_UNIT = LEAST<BYTES & -BYTES, 16>;

// By value: a ?: between two elements of a Run would choose an address, and put the Run in memory.
template <class T> DEVICE T either(bool first, T a, T b) { return first ? a : b; }
template <class T> DEVICE T least(T a, T b) { return a < b ? a : b; }
template <class T> DEVICE T most(T a, T b) { return a > b ? a : b; }
DEVICE i64 clamped(i64 x, i64 low, i64 high) { return most(low, least(x, high)); }

// These work in the index's type, which must hold the length.
template <class T> DEVICE T within(T index, i64 length) {
    return most<T>(0, least<T>(index, (T)length - 1));
}
DEVICE bool is_within(i32 index, i64 length) { return (u32)index < (u32)length; }
DEVICE bool is_within(i64 index, i64 length) { return (u64)index < (u64)length; }

// The positions from `first` up to `stop`.
struct Span {
    int first, stop;
    DEVICE bool has(int position) const { return position >= first && position < stop; }
};

// Values in registers: only ever indexed in unrolled loops.
template <class T, int N> struct Run {
    T at[N];
    DEVICE T &operator[](int i) { return at[i]; }
    DEVICE const T &operator[](int i) const { return at[i]; }
};

template <class To, class From> DEVICE To same_bytes(const From &from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

// For narrow values that leave a branch. The compiler would else give each a register of its own.
template <class T> DEVICE Run<u32, sizeof(T) / 4> as_words(const T &values) {
    auto words = same_bytes<Run<u32, sizeof(T) / 4>>(values);
    EACH (i, (int)sizeof(T) / 4) words[i] = opaque((i32)words[i]);
    return words;
}

// ---- Arithmetic ----

template <class To, class From> DEVICE To converted(From x) {
    if constexpr (IS_COMPLEX<To>)
        return To{(Real<To>)x.re, (Real<To>)x.im};
    else if constexpr (sizeof(From) < 4 && sizeof(To) >= 4)
        return (To)opaque(x);
    else
        return (To)x;
}

template <class To, class From, int N> DEVICE Run<To, N> converted(const Run<From, N> &x) {
    Run<To, N> y;
    EACH (i, N) y[i] = converted<To>(x[i]);
    return y;
}

template <class T> DEVICE T plus(T a, T b) {
    if constexpr (IS_COMPLEX<T>)
        return T{a.re + b.re, a.im + b.im};
    else if constexpr (IS_INTEGER<T>) // wraps
        return (T)((Either<sizeof(T) == 8, u64, u32>)a + (Either<sizeof(T) == 8, u64, u32>)b);
    else
        return a + b;
}

template <class T> DEVICE T plus_product(T sum, T x, Real<T> weight) {
    if constexpr (IS_COMPLEX<T>)
        return T{plus_product(sum.re, x.re, weight), plus_product(sum.im, x.im, weight)};
    else if constexpr (IS_SAME<T, f32>)
        return fmaf(x, weight, sum);
    else
        return fma(x, weight, sum);
}

template <class T> DEVICE T scaled(T x, Real<T> factor) {
    if constexpr (IS_COMPLEX<T>)
        return T{x.re * factor, x.im * factor};
    else
        return x * factor;
}

template <class T> DEVICE bool is_nan(T x) {
    if constexpr (IS_COMPLEX<T>)
        return is_nan(x.re) || is_nan(x.im);
    else
        return x != x;
}

template <class T> DEVICE bool is_finite(T x) {
    if constexpr (IS_COMPLEX<T>)
        return is_finite(x.re) && is_finite(x.im);
    else
        return x - x == 0;
}

template <bool IS_FINITE = false, class T> DEVICE T divided(T x, Real<T> by) {
    if constexpr (IS_COMPLEX<T>) {
        return T{divided(x.re, by), divided(x.im, by)};
    } else {
        // Many values share a divisor. One correction by the exact remainder rounds the product
        // as a division would, at half its cost.
        const T inverse = 1 / by, rough = x * inverse;
        const T corrected = plus_product(rough, plus_product(x, -rough, by), inverse);
        return IS_FINITE || corrected == corrected ? corrected : rough;
    }
}

template <swm_reduction R> constexpr bool IS_SUM = R == SWM_SUM || R == SWM_MEAN;
template <swm_reduction R> constexpr bool IS_MAX = R == SWM_MAX || R == SWM_ARGMAX;

template <swm_reduction R, class T> DEVICE T combined(T a, T b) {
    if constexpr (IS_SUM<R>)
        return plus(a, b);
    else if constexpr (IS_SAME<T, f32>)
        return IS_MAX<R> ? greater_or_nan(a, b) : lesser_or_nan(a, b);
    else if constexpr (IS_SAME<T, f64>)
        return (IS_MAX<R> ? a > b : a < b) || a != a ? a : b;
    else
        return IS_MAX<R> ? most(a, b) : least(a, b);
}

template <swm_reduction R, class T, int N>
DEVICE Run<T, N> combined(const Run<T, N> &a, const Run<T, N> &b) {
    Run<T, N> y;
    EACH (i, N) y[i] = combined<R>(a[i], b[i]);
    return y;
}

// The value that changes nothing when combined.
template <swm_reduction R, class T> DEVICE T neutral() {
    if constexpr (IS_SUM<R>) {
        return T{};
    } else if constexpr (IS_FLOAT<T>) {
        return (T)same_bytes<f32>(IS_MAX<R> ? 0xff800000U : 0x7f800000U);
    } else {
        const T lowest = IS_SIGNED<T> ? (T)((u64)1 << (8 * sizeof(T) - 1)) : 0;
        return IS_MAX<R> ? lowest : (T)~lowest;
    }
}

// Combines value(FIRST) to value(FIRST + N - 1) as a tree, which keeps a float sum accurate.
template <swm_reduction R, int N, int FIRST = 0, class Value> DEVICE auto tree(Value value) {
    if constexpr (N == 1)
        return value(FIRST);
    else
        return combined<R>(tree<R, N / 2, FIRST>(value), tree<R, N - N / 2, FIRST + N / 2>(value));
}

// ---- Moves ----

template <int BYTES> struct alignas(BYTES) Unit { u32 words[BYTES / 4]; };
template <> struct Unit<1> { u8 words; };
template <> struct Unit<2> { u16 words; };

// From global memory that this kernel does not write, in pieces of UNIT aligned bytes.
template <class T, int UNIT = WIDEST_UNIT<sizeof(T)>> DEVICE T load(const void *from) {
    Run<Unit<UNIT>, sizeof(T) / UNIT> units;
    EACH (i, (int)sizeof(T) / UNIT) load_global((const char *)from + i * UNIT, units[i].words);
    return same_bytes<T>(units);
}

// A load that may be skipped, in pieces of UNIT bytes, which is waited for only when it is used.
template <class T, int UNIT = WIDEST_UNIT<sizeof(T)>, swm_caching CACHING = SWM_CACHE_PLAINLY>
struct Pending {
    static constexpr int UNITS = sizeof(T) / UNIT, WORDS = (UNIT + 3) / 4;
    u32 words[UNITS][WORDS] = {};

    DEVICE void start(const void *from, u32 wanted) {
        EACH (i, UNITS)
            load_global_if<UNIT, CACHING>(wanted, (const char *)from + i * UNIT, words[i]);
    }

    DEVICE T value() const {
        Run<Unit<UNIT>, UNITS> units;
        EACH (i, UNITS) units[i] = same_bytes<Unit<UNIT>>(words[i]);
        return same_bytes<T>(units);
    }
};

template <class T> DEVICE T load_or(const void *from, bool wanted, T otherwise) {
    Pending<T> pending;
    pending.start(from, wanted);
    return wanted ? pending.value() : otherwise;
}

// From and to any memory, in the same pieces.
template <class T, int UNIT = WIDEST_UNIT<sizeof(T)>> DEVICE T get(const void *from) {
    Run<Unit<UNIT>, sizeof(T) / UNIT> units;
    EACH (i, (int)sizeof(T) / UNIT) units[i] = ((const Unit<UNIT> *)from)[i];
    return same_bytes<T>(units);
}

template <int UNIT, class T> DEVICE void put(void *to, const T &value) {
    const auto units = same_bytes<Run<Unit<UNIT>, sizeof(T) / UNIT>>(value);
    EACH (i, (int)sizeof(T) / UNIT) ((Unit<UNIT> *)to)[i] = units[i];
}

template <class T> DEVICE void put(void *to, const T &value) {
    put<WIDEST_UNIT<sizeof(T)>>(to, value);
}

// To global memory, in pieces that stay whole.
template <int UNIT, class T> DEVICE void store(void *to, const T &value) {
    if constexpr (UNIT < 8) {
        put<UNIT>(to, value);
    } else {
        const auto units = same_bytes<Run<Unit<UNIT>, sizeof(T) / UNIT>>(value);
        EACH (i, (int)sizeof(T) / UNIT) store_global((char *)to + i * UNIT, units[i].words);
    }
}

// The same if it is wanted, with no branch.
template <int UNIT, class T> DEVICE void store_if(u32 wanted, void *to, const T &value) {
    const auto units = same_bytes<Run<Unit<UNIT>, sizeof(T) / UNIT>>(value);
    EACH (i, (int)sizeof(T) / UNIT) {
        if constexpr (UNIT < 4) {
            const u32 word = units[i].words;
            store_global_if<UNIT>(wanted, (char *)to + i * UNIT, &word);
        } else {
            store_global_if<UNIT>(wanted, (char *)to + i * UNIT, units[i].words);
        }
    }
}

// An index to which constants are added, so that they cost nothing in an address. If the compiler
// knew its high bits it would add them by an `or`, and in 32 bits it would fear an overflow.
DEVICE i64 offset_base(i32 index) { return opaque(index); }

// Gives evenly spaced addresses, at one addition each. Left to itself, the compiler would multiply
// for each, in 64 bits. A gap that it knows costs nothing.
template <bool KNOWS_GAP = false> struct Walker {
    const void *at;
    i64 gap;

    DEVICE char *next() {
        char *const now = KNOWS_GAP ? (char *)at : opaque((char *)at);
        at = now + gap;
        return now;
    }
};

// The value of one lane.
template <class T> DEVICE T taken_from(const T &value, int lane) {
    static_assert(sizeof(T) % 4 == 0, "it moves whole words");
    auto words = same_bytes<Run<u32, sizeof(T) / 4>>(value);
    EACH (i, (int)sizeof(T) / 4) words[i] = shuffle_from(words[i], lane);
    return same_bytes<T>(words);
}

// The value of the lane whose number differs in the bits of `mask`.
template <class T> DEVICE T exchanged(const T &value, int mask) {
    if constexpr (sizeof(T) < 4) {
        return (T)shuffle_xor((u32)value, mask);
    } else {
        auto words = same_bytes<Run<u32, sizeof(T) / 4>>(value);
        EACH (i, (int)sizeof(T) / 4) words[i] = shuffle_xor(words[i], mask);
        return same_bytes<T>(words);
    }
}
