// A transform that some threads hold in their registers: see operators/fourier.h. `P` gives LENGTH,
// THREADS, ROUNDS and RADICES, and the spans of the orders in which they hold its terms and its
// results. Each is plain, or is the number of butterflies in the round at that end, which spares a
// trip through shared memory.
//
// Between rounds the values pass through shared memory, for which `memory` has sync() and
// at<UNIT, IS_RESULT>(base, offset), where the offset is a constant and the base a multiple of
// UNIT. Results that end in memory may be laid out apart from the other values. Its rereads(round)
// says whether that round's twiddles are to stay out of registers.
#pragma once

#include "cuda/kernels/values.cuh"

#define SWM_NAMED(name) name
#define SWM_UNROLLED UNROLLED
#define SWM_BUTTERFLY DEVICE
#define SWM_FMA fused

DEVICE f32 fused(f32 a, f32 b, f32 c) { return fmaf(a, b, c); }
DEVICE f64 fused(f64 a, f64 b, f64 c) { return fma(a, b, c); }

#define SWM_PART f32
#define SWM_LANES f32
#define SWM_COMPLEX cf32
#include "math/butterflies.h"
#define SWM_PART f64
#define SWM_LANES f64
#define SWM_COMPLEX cf64
#include "math/butterflies.h"

// A radix with an odd and another factor is a table of short butterflies, which in Good's order
// needs no twiddles.
template <int RADIX, class C> DEVICE void mixed_butterfly(C (&x)[RADIX]) {
    constexpr int ODD = RADIX % 7 == 0   ? 7
                        : RADIX % 5 == 0 ? 5
                        : RADIX % 3 == 0 ? 3
                                         : 1,
                  OTHER = RADIX / ODD;
    if constexpr (ODD == 1 || OTHER == 1) {
        butterfly(x, RADIX);
    } else {
        C rows[ODD][OTHER];
        EACH (r, ODD) {
            EACH (c, OTHER) rows[r][c] = x[(c * ODD + r * OTHER) % RADIX];
            butterfly(rows[r], OTHER);
        }
        EACH (c, OTHER) {
            C column[ODD];
            EACH (r, ODD) column[r] = rows[r][c];
            butterfly(column, ODD);
            EACH (i, ODD) x[c + i * OTHER] = column[(c + i * OTHER) % ODD];
        }
    }
}

// The weight may be real.
template <class T, class Weight> DEVICE T weighted(T x, Weight weight) {
    if constexpr (IS_COMPLEX<Weight>)
        return turned(x, weight.re, weight.im);
    else
        return scaled(x, weight);
}

// The compiler moves a read-only load out of a loop, but not a plain one.
template <class T> DEVICE T from_table(const T *entry, bool rereads) {
    return rereads ? get<T>(entry) : load<T>(entry);
}

template <bool IS_INVERSE, class C> DEVICE C twiddled(C x, const C *twiddle, bool rereads = false) {
    const C w = from_table(twiddle, rereads);
    return turned(x, w.re, IS_INVERSE ? -w.im : w.im);
}

template <class P, class C, bool IS_INVERSE, class Memory> struct Rounds {
    static constexpr int THREADS = P::THREADS, VALUES = P::VALUES;
    // Whether in that order each thread has the terms, or the results, of its own butterflies.
    template <int SPAN, int COUNT>
    static constexpr bool SUITS = SPAN == COUNT || (SPAN % THREADS == 0 && COUNT % THREADS == 0);
    static constexpr int LAST_COUNT = P::LENGTH / P::RADICES[P::ROUNDS - (P::ROUNDS > 0)];
    static constexpr bool ENDS_EVENLY =
        P::ROUNDS > 0 && LAST_COUNT % THREADS == 0 && P::RESULT_SPAN % THREADS == 0;
    typedef Run<C, VALUES> Values;
    Memory memory;
    int thread;
    const C *twiddles;

    DEVICE bool has(int g, int count) const {
        return g * THREADS < count && ((g + 1) * THREADS <= count || thread + g * THREADS < count);
    }

    template <bool IS_RESULT = false> DEVICE void put_values(const Values &x) const {
        memory.sync();
        EACH (g, VALUES)
            if (has(g, P::LENGTH)) memory.template at<1, IS_RESULT>(thread, g * THREADS) = x[g];
        memory.sync();
    }

    // The values may lie in memory instead of in `x`: at the start, or at the end, or both.
    template <bool STARTS_IN_MEMORY, bool ENDS_IN_MEMORY, int ROUND = 0, int DONE = 1>
    DEVICE void run(Values &x) const {
        if constexpr (ROUND == P::ROUNDS) {
            if constexpr (ENDS_IN_MEMORY && !STARTS_IN_MEMORY) put_values<true>(x);
            if constexpr (STARTS_IN_MEMORY && !ENDS_IN_MEMORY)
                EACH (g, VALUES)
                    x[g] = memory.at(has(g, P::LENGTH) ? thread : -g * THREADS, g * THREADS);
        } else {
            constexpr int RADIX = P::RADICES[ROUND], FIRST_RADIX = P::RADICES[0],
                          COUNT = P::LENGTH / RADIX, OWN = (COUNT + THREADS - 1) / THREADS;
            constexpr bool IS_EVEN = SUITS<P::TERM_SPAN, COUNT>;
            constexpr bool STAYS =
                SUITS<P::RESULT_SPAN, COUNT> && ROUND + 1 == P::ROUNDS && !ENDS_IN_MEMORY;
            if constexpr (!STARTS_IN_MEMORY && !IS_EVEN) put_values(x);
            C y[OWN][RADIX] = {};
            EACH (i, OWN) {
                if (!has(i, COUNT)) continue;
                const C *own =
                    (DONE == COUNT ? twiddles + (offset_base(thread) + i * THREADS)
                                   : twiddles + (u32)(thread + i * THREADS % DONE) % DONE) +
                    (DONE - FIRST_RADIX);
                EACH (r, RADIX) {
                    if constexpr (!STARTS_IN_MEMORY && IS_EVEN)
                        y[i][r] = x[i + r * OWN];
                    else
                        y[i][r] = memory.at(thread, i * THREADS + r * COUNT);
                    if (ROUND > 0 && r > 0)
                        y[i][r] = twiddled<IS_INVERSE>(y[i][r], own + (r - 1) * DONE,
                                                       memory.rereads(ROUND));
                }
                mixed_butterfly(y[i]);
            }
            if constexpr (!STAYS) memory.sync();
            EACH (i, OWN) {
                const u32 j = thread + i * THREADS;
                EACH (r, RADIX) {
                    const C result = y[i][IS_INVERSE ? (RADIX - r) % RADIX : r];
                    if constexpr (STAYS)
                        x[i + r * OWN] = result;
                    else if (has(i, COUNT))
                        memory.template at<DONE == 1 ? RADIX : 1,
                                           ENDS_IN_MEMORY && ROUND + 1 == P::ROUNDS>(
                            (int)(j / DONE * (DONE * RADIX) + j % DONE), r * DONE) = result;
                }
            }
            if constexpr (!STAYS) {
                memory.sync();
                run<true, ENDS_IN_MEMORY, ROUND + 1, DONE * RADIX>(x);
            }
        }
    }
};
