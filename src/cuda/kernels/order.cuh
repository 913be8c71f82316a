// How the threads of a row share its values. They take turns at each SPAN of them, so where that is
// no multiple of THREADS, the last ones have nothing in the span's last turn.
#pragma once

#include "cuda/kernels/values.cuh"

template <int THREADS, int SPAN> struct Order {
    static constexpr int TURNS = (SPAN + THREADS - 1) / THREADS;
    static constexpr bool IS_PLAIN = SPAN % THREADS == 0;

    // Thread t has the values at t + offset(g).
    static DEVICE int offset(int g) {
        return IS_PLAIN ? g * THREADS : g / TURNS * SPAN + g % TURNS * THREADS;
    }

    static DEVICE bool has(int thread, int g) {
        return IS_PLAIN || g % TURNS + 1 < TURNS || thread < SPAN % THREADS;
    }
};
