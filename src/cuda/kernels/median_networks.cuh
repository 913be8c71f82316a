// Medians of few terms, by the exchanges that operators/network.h lists.
#pragma once

#include "cuda/kernels/median_terms.cuh"

#ifdef EXCHANGES
constexpr int NETWORK_SPAN = Median::TERMS + Median::RUN - 1;

// The medians of RUN neighbouring windows. Each depends on all its terms and on no others, so a NaN
// that wins both sides of every exchange reaches the right ones.
template <int N> DEVICE Run<Term, Median::RUN> through_network(const Run<Term, N> &x) {
    constexpr int RANKS = Median::RANKS;
    constexpr bool IS_ODD = Median::TERMS % 2;
    Term slots[Median::SLOTS];
    bool is_uneven[NETWORK_SPAN + 1] = {}; // whether the missing terms before are odd in number
    EACH (k, NETWORK_SPAN) {
        const bool is_missing = Median::SKIPS_NAN && is_nan(x[k]);
        const Term infinity = neutral<SWM_MIN, Term>();
        slots[k] = is_missing ? (is_uneven[k] ? infinity : -infinity) : x[k];
        is_uneven[k + 1] = is_uneven[k] != is_missing;
    }
#define EXCHANGE(A, B, LESSER, GREATER)                                                            \
    {                                                                                              \
        const Term a = slots[A], b = slots[B];                                                     \
        slots[LESSER] = combined<SWM_MIN>(a, b);                                                   \
        slots[GREATER] = combined<SWM_MAX>(a, b);                                                  \
    }
#define MIDDLE(SLOT) slots[SLOT],
    EXCHANGES(EXCHANGE)
    const Term middles[] = {MIDDLES(MIDDLE)};
    Run<Term, Median::RUN> y;
    EACH (j, Median::RUN) {
        const Term low = middles[j * RANKS], middle = middles[j * RANKS + RANKS / 2],
                   high = middles[j * RANKS + RANKS - 1];
        const int excess = is_uneven[j + Median::TERMS] - is_uneven[j];
        if constexpr (!Median::SKIPS_NAN)
            y[j] = IS_ODD ? middle : midpoint(low, high);
        else if constexpr (IS_SAME<Term, f32>)
            y[j] = swm_median_of_present_f32(low, middle, high, excess, IS_ODD);
        else
            y[j] = swm_median_of_present_f64(low, middle, high, excess, IS_ODD);
    }
    return y;
}
#endif

// Each term goes through the Head once, into shared memory, where the threads of a line find their
// runs.
template <class M> DEVICE Tile<Term> by_sliding_network(const Place &place) {
    constexpr int HALO = SWM_MEDIAN_HALO(M::TERMS), ON_LINE = M::GOES_DOWN ? DOWN : ACROSS;
    constexpr int LENGTH = (M::GOES_DOWN ? TILE_ROWS : TILE_COLUMNS) + HALO;
    constexpr int LOADS = (LENGTH + ON_LINE - 1) / ON_LINE, PITCH = M::GOES_DOWN ? ACROSS : 1;
    const int thread = M::GOES_DOWN ? thread_down() : thread_across();
    Term *const line = exchange_area<Term, SWM_THREADS / ON_LINE * LENGTH>() +
                       (M::GOES_DOWN ? thread_across() : thread_down() * LENGTH);
    const auto x =
        terms_of_line(place).template read<LOADS, ON_LINE>(thread, count_on_line(place) - thread);
    if constexpr (STEPS_DOWN || STEPS_ACROSS) sync_block();
    EACH (k, LOADS)
        if ((k + 1) * ON_LINE <= LENGTH || k * ON_LINE + thread < LENGTH)
            line[(k * ON_LINE + thread) * PITCH] = x[k];
    sync_block();
    Run<Run<Term, M::RUN>, GROUPS> y;
    EACH_GROUP (g) {
        Run<Term, M::RUN + HALO> terms;
        if constexpr (M::GOES_DOWN)
            EACH (k, M::RUN + HALO) terms[k] = line[(thread * M::RUN + k) * PITCH];
        else
            terms = get<Run<Term, M::RUN + HALO>>(line + column_position(g, 0));
        y[g] = through_network(terms);
    }
    return same_bytes<Tile<Term>>(y);
}

template <class M> DEVICE Term by_lone_network(const Place &place) {
    const int count = has_result(place) ? M::TERMS : 0;
    return through_network(terms_of_result(place).template read<M::TERMS, 1>(0, count))[0];
}
