/* Unless a length is a power of two, its butterflies do not share out evenly among the threads. A
 * search then weighs idle lanes and conflicts between banks against the number of rounds. */
#include "cuda/radices.h"

#include "cuda/traits.h"

/* Costs are rough counts of instructions for each value. */
static const struct {
    int radix, cost;
} butterflies[] = {{20, 13}, {16, 11}, {15, 13}, {14, 13}, {12, 9}, {10, 10}, {8, 7},
                   {7, 10},  {6, 7},   {5, 8},   {4, 4},   {3, 5},  {2, 2}};
enum {
    TWIDDLE_COST = 7,
    TRIP_COST = 8, /* through shared memory */
    CONFLICT_COST = 4,
    GAP_COST = 3,
    BARRIERS_COST = 20 /* of a round, for each thread */
};
enum { HELD_BYTES = 160 /* with which three blocks still have registers */ };

typedef struct search {
    swm_rounds now, best;
    int64_t least_cost;
    int most_held;
    int banks; /* in values; 1 if they do not matter */
} search;

static int held_in_round(const swm_rounds *rounds, int radix) {
    return (int)swm_divide_up(rounds->length / radix, rounds->threads) * radix;
}

/* The values that a round works on, with those of a warp's idle lanes. */
static int64_t slots_of(const swm_rounds *rounds, int radix) {
    return swm_round_up(rounds->length / radix, swm_min(rounds->threads, SWM_WARP)) * radix;
}

/* A first or last round needs a trip more, unless each thread has whole butterflies. */
static int64_t end_cost(const swm_rounds *rounds, int radix) {
    return rounds->length / radix % rounds->threads ? (int64_t)rounds->length * TRIP_COST : 0;
}

/* How many turns more than one a round's stores take. */
static int conflicts(const search *s, int done, int radix) {
    int in_bank[SWM_WARP] = {0}, most = 0;
    for (int j = 0; j < s->banks && done < s->banks; j++) {
        const int at = j / done * done * radix + j % done;
        most = (int)swm_max(most, in_bank[(at + (s->now.pads ? at / s->banks : 0)) % s->banks]++);
    }
    return most;
}

static int64_t round_cost(const search *s, int butterfly, int done) {
    const swm_rounds *rounds = &s->now;
    const int radix = butterflies[butterfly].radix;
    /* Gaps are free only where they leave each address a constant offset. */
    const bool counts_gaps = rounds->pads && (rounds->length % rounds->threads ||
                                              (done == 1 ? s->banks % radix : done % s->banks));
    return slots_of(rounds, radix) *
               (butterflies[butterfly].cost + (done > 1 ? TWIDDLE_COST : 0) + TRIP_COST +
                conflicts(s, done, radix) * CONFLICT_COST + (counts_gaps ? GAP_COST : 0)) +
           (int64_t)rounds->threads * BARRIERS_COST + (done == 1 ? end_cost(rounds, radix) : 0) +
           (done * radix == rounds->length ? end_cost(rounds, radix) : 0);
}

/* Between the rounds that can have conflicts and the last, the order does not matter. So those are
 * tried only from butterfly `from` on. */
static void try_rounds(search *s, int done, int from, int64_t cost) {
    const int left = s->now.length / done;
    if (cost + (left > 1 ? (int64_t)s->now.length * (TWIDDLE_COST + TRIP_COST) : 0) >=
        s->least_cost)
        return;
    if (left == 1) s->best = s->now, s->least_cost = cost;
    swm_factors *radices = &s->now.radices;
    for (int i = 0; i < SWM_COUNT(butterflies); i++) {
        const int radix = butterflies[i].radix;
        const bool is_prime = radix == 2 || (radix % 2 && radix <= 7);
        if (left % radix || (i < from && radix != left) ||
            (!is_prime && held_in_round(&s->now, radix) > s->most_held))
            continue;
        radices->of[radices->count++] = radix;
        try_rounds(s, done * radix, done == 1 || done < s->banks ? 0 : i,
                   cost + round_cost(s, i, done));
        radices->count--;
    }
}

swm_rounds swm_choose_rounds(int length, int threads, int value_bytes, bool is_leg) {
    const int own = (int)swm_divide_up(length, threads);
    if (length == swm_power_below(length))
        return (swm_rounds){length, threads, swm_radices_of(length, (int)swm_clamp(own, 2, 16)),
                            .pads = true};
    search s = {{length, threads, .pads = false},
                .least_cost = INT64_MAX,
                .most_held = (int)swm_clamp(HELD_BYTES / value_bytes, own + swm_min(own / 3, 8),
                                            INT64_C(2) * own),
                .banks = is_leg ? 1 : SWM_BANKS_BYTES / value_bytes};
    try_rounds(&s, 1, 0, 0);
    s.now.pads = true;
    if (!is_leg) try_rounds(&s, 1, 0, 0);
    return s.best;
}

int swm_held_values(const swm_rounds *rounds) {
    int most = (int)swm_divide_up(rounds->length, rounds->threads);
    for (int i = 0; i < rounds->radices.count; i++)
        most = (int)swm_max(most, held_in_round(rounds, rounds->radices.of[i]));
    return most;
}
