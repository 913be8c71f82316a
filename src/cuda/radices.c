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
    END_COST = 8,      /* of what comes before the first round, or after the last */
    BARRIERS_COST = 20 /* of a round, for each thread */
};
enum {
    HELD_BYTES = 160, /* with which three blocks still have registers */
    PLACES = 251      /* a prime, well above the divisors of any length that fits a block */
};

/* The cheapest way to finish, once the radices so far come to `done`. */
typedef struct ending {
    int done, radix, cost;
} ending;

typedef struct search {
    swm_rounds rounds;
    int most_held;
    int stop; /* what the radices that it chooses come to */
    bool is_leg;
    bool ends_in_memory; /* so the last round may have any shape */
    int banks;           /* in values; 1 if they do not matter */
    ending known[PLACES];
} search;

int swm_groups_below(int64_t count, int span, int threads) {
    return (int)(count / span * swm_divide_up(span, threads) +
                 swm_divide_up(count % span, threads));
}

static int held_in_round(const swm_rounds *rounds, int radix) {
    return swm_groups_below(rounds->length, rounds->length / radix, rounds->threads);
}

/* How many turns more than one a round's stores take. */
static int conflicts(const search *s, int done, int radix) {
    int in_bank[SWM_WARP] = {0}, most = 0;
    for (int j = 0; j < s->banks && done < s->banks; j++) {
        const int at = j / done * done * radix + j % done;
        most =
            (int)swm_max(most, in_bank[(at + (s->rounds.pads ? at / s->banks : 0)) % s->banks]++);
    }
    return most;
}

static int round_cost(const search *s, int butterfly, int done) {
    const int length = s->rounds.length, threads = s->rounds.threads,
              radix = butterflies[butterfly].radix, count = length / radix;
    /* A warp's idle lanes cost as much as its others. */
    const int values = (int)swm_round_up(count, swm_min(threads, SWM_WARP)) * radix;
    /* Gaps are free only where they leave each address a constant offset. */
    const bool counts_gaps =
        s->rounds.pads && (length % threads || (done == 1 ? s->banks % radix : done % s->banks));
    /* Unless each thread has whole butterflies, a leg's first or last round needs a trip more. In a
     * tile, more lanes idle instead. */
    const int ends = count % threads ? (done == 1) + (done == count && !s->ends_in_memory) : 0,
              end_cost = s->is_leg
                             ? length * TRIP_COST
                             : (held_in_round(&s->rounds, radix) * threads - length) * END_COST;
    return values * (butterflies[butterfly].cost + (done > 1 ? TWIDDLE_COST : 0) + TRIP_COST +
                     conflicts(s, done, radix) * CONFLICT_COST + (counts_gaps ? GAP_COST : 0)) +
           ends * end_cost + threads * BARRIERS_COST;
}

static ending best_ending(search *s, int done) {
    ending *best = &s->known[done % PLACES];
    while (best->done && best->done != done) best = &s->known[(best - s->known + 1) % PLACES];
    if (best->done) return *best;
    best->done = done;
    for (int i = 0; i < SWM_COUNT(butterflies); i++) {
        const int radix = butterflies[i].radix;
        const bool is_prime = radix == 2 || (radix % 2 && radix <= 7);
        if (s->stop / done % radix ||
            (!is_prime && held_in_round(&s->rounds, radix) > s->most_held))
            continue;
        const int cost = round_cost(s, i, done) + best_ending(s, done * radix).cost;
        if (!best->radix || cost < best->cost) *best = (ending){done, radix, cost};
    }
    return *best;
}

static search search_for(int length, int threads, int value_bytes) {
    const int own = (int)swm_divide_up(length, threads);
    return (search){
        {length, threads, .term_span = threads, .result_span = threads},
        (int)swm_clamp(HELD_BYTES / value_bytes, own + swm_min(own / 3, 8), INT64_C(2) * own),
        length,
        .banks = SWM_BANKS_BYTES / value_bytes};
}

static swm_rounds found(search *s) {
    swm_rounds rounds = s->rounds;
    swm_factors *radices = &rounds.radices;
    if (rounds.length == swm_power_below(rounds.length)) {
        *radices =
            swm_radices_of(rounds.length, (int)swm_clamp(rounds.length / rounds.threads, 2, 16));
        rounds.pads = true;
        return rounds;
    }
    for (int done = 1; done < rounds.length; done *= radices->of[radices->count++])
        radices->of[radices->count] =
            done < s->stop ? best_ending(s, done).radix : rounds.length / done;
    return rounds;
}

swm_rounds swm_choose_leg_rounds(int length, int threads, int value_bytes) {
    search s = search_for(length, threads, value_bytes);
    s.is_leg = true;
    s.banks = 1;
    return found(&s);
}

swm_rounds swm_choose_rounds(int length, int threads, int value_bytes, int last_radix,
                             bool ends_in_memory) {
    search plain = search_for(length, threads, value_bytes);
    plain.ends_in_memory = ends_in_memory;
    if (length == swm_power_below(length)) return found(&plain);
    if (last_radix) plain.stop /= last_radix;
    search padded = plain;
    padded.rounds.pads = true;
    swm_rounds rounds =
        found(best_ending(&padded, 1).cost < best_ending(&plain, 1).cost ? &padded : &plain);
    rounds.term_span = length / rounds.radices.of[0];
    if (!ends_in_memory) rounds.result_span = length / rounds.radices.of[rounds.radices.count - 1];
    return rounds;
}

int swm_own_values(const swm_rounds *rounds) {
    return (int)swm_max(swm_groups_below(rounds->length, rounds->term_span, rounds->threads),
                        swm_groups_below(rounds->length, rounds->result_span, rounds->threads));
}

int swm_held_values(const swm_rounds *rounds) {
    int most = swm_own_values(rounds);
    for (int i = 0; i < rounds->radices.count; i++)
        most = (int)swm_max(most, held_in_round(rounds, rounds->radices.of[i]));
    return most;
}
