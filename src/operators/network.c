#include "operators/network.h"

#include "base/memory.h"

#include <string.h>

/* At first each value has a number of its own: the terms, then two for each exchange. */
typedef struct builder {
    swm_network *network; /* NULL while the exchanges are only counted */
    int terms, span, lowest_rank, ranks;
    int count;
    i32 *spare; /* a stack for the lists */
} builder;

/* Values in rising order. */
typedef struct list {
    i32 *values;
    int count;
    int64_t stride;
} list;

static list new_list(builder *b, int count) {
    b->spare += count;
    return (list){b->spare - count, count, 1};
}

static list every_second(list all, int first) {
    return (list){all.values + first * all.stride, (all.count + 1 - first) / 2, 2 * all.stride};
}

static void exchange(builder *b, i32 x, i32 y, i32 *to) {
    to[0] = b->span + 2 * b->count;
    to[1] = to[0] + 1;
    if (b->network) b->network->exchanges[b->count] = (swm_exchange){x, y, to[0], to[1]};
    b->count++;
}

/* Batcher's odd-even merge. */
static list merged(builder *b, list x, list y) {
    const list all = new_list(b, x.count + y.count);
    if (x.count == 0 || y.count == 0) {
        const list only = x.count ? x : y;
        for (int i = 0; i < only.count; i++) all.values[i] = only.values[i * only.stride];
    } else if (all.count == 2) {
        exchange(b, x.values[0], y.values[0], all.values);
    } else {
        const list even = merged(b, every_second(x, 0), every_second(y, 0));
        const list odd = merged(b, every_second(x, 1), every_second(y, 1));
        i32 *to = all.values;
        *to++ = even.values[0];
        int i = 0;
        for (; i < odd.count && i + 1 < even.count; i++, to += 2)
            exchange(b, odd.values[i], even.values[i + 1], to);
        if (i < odd.count) *to = odd.values[i];
        if (i + 1 < even.count) *to = even.values[i + 1];
    }
    b->spare = all.values + all.count;
    return all;
}

static list sorted(builder *b, int first, int count) {
    const list all = new_list(b, count);
    if (count == 1) all.values[0] = first;
    if (count <= 1) return all;
    const list left = sorted(b, first, count / 2);
    const list right = sorted(b, first + count / 2, count - count / 2);
    memcpy(all.values, merged(b, left, right).values, (size_t)count * sizeof(i32));
    b->spare = all.values + count;
    return all;
}

/* The terms that some windows share, less the `dropped` lowest and some of the highest. */
typedef struct core {
    int first, stop, dropped;
    list candidates;
} core;

/* Takes in the terms up to [first, stop), which grows on one side unless it was empty. */
static core widened(builder *b, core old, int first, int stop) {
    if (old.first >= old.stop) old.first = old.stop = first;
    const list more = first < old.first ? sorted(b, first, old.first - first)
                                        : sorted(b, old.stop, stop - old.stop);
    list all = merged(b, old.candidates, more);
    const int to_come = b->terms - (stop - first);
    const int dropped = (int)swm_max(b->lowest_rank - to_come, old.dropped);
    all.values += dropped - old.dropped;
    all.count =
        (int)swm_min(all.count - (dropped - old.dropped), b->lowest_rank + b->ranks - dropped);
    return (core){first, stop, dropped, all};
}

static void select_windows(builder *b, core shared, int first, int count) {
    i32 *const spare = b->spare;
    if (count <= b->terms) shared = widened(b, shared, first + count - 1, first + b->terms);
    if (count > 1) {
        /* Pairs of windows share the most, so an odd one is left to the end. */
        const int half = count == 2 ? 1 : (count + 2) / 4 * 2;
        select_windows(b, shared, first, half);
        select_windows(b, shared, first + half, count - half);
    } else if (b->network) {
        memcpy(b->network->middles + (int64_t)first * b->ranks, shared.candidates.values,
               (size_t)b->ranks * sizeof(i32));
    }
    b->spare = spare;
}

/* Drops the exchanges that lead to no result, and gives the values slots, which are used again
 * while they are still in the cache. `readers` is zero for each value. */
static void assign_slots(swm_network *network, int span, i32 *readers, i32 *slot_of, i32 *unused) {
    const int middles = network->results * network->ranks, dump = span;
    for (int i = 0; i < middles; i++) readers[network->middles[i]]++;
    for (int i = network->count - 1; i >= 0; i--) {
        const swm_exchange e = network->exchanges[i];
        if (readers[e.lesser] || readers[e.greater]) readers[e.a]++, readers[e.b]++;
    }
    for (int i = 0; i < span; i++) slot_of[i] = i;
    network->slots = dump + 1;
    int kept = 0, unused_count = 0;
    for (int i = 0; i < network->count; i++) {
        const swm_exchange e = network->exchanges[i];
        if (!readers[e.lesser] && !readers[e.greater]) continue;
        if (--readers[e.a] == 0) unused[unused_count++] = slot_of[e.a];
        if (--readers[e.b] == 0) unused[unused_count++] = slot_of[e.b];
        for (i32 value = e.lesser; value <= e.greater; value++)
            slot_of[value] = !readers[value] ? dump
                             : unused_count  ? unused[--unused_count]
                                             : network->slots++;
        network->exchanges[kept++] =
            (swm_exchange){slot_of[e.a], slot_of[e.b], slot_of[e.lesser], slot_of[e.greater]};
    }
    network->count = kept;
    for (int i = 0; i < middles; i++) network->middles[i] = slot_of[network->middles[i]];
}

swm_network *swm_median_network(const swm_operator *op, int results) {
    const int terms = (int)op->footprint.terms, span = terms + results - 1;
    const int ranks = terms % 2 == 0 ? 2 : op->skips_nan ? 3 : 1;
    const int64_t word = sizeof(i32);
    i32 *stack = swm_allocate(8 * swm_most_slots(terms, results) * word);
    if (!stack) return NULL;
    builder b = {NULL, terms, span, (terms - ranks) / 2, ranks, .spare = stack};
    const core nothing = {.candidates = new_list(&b, 0)};
    select_windows(&b, nothing, 0, results);

    const int64_t values = span + INT64_C(2) * b.count;
    swm_network *network =
        swm_allocate((int64_t)sizeof *network + b.count * (int64_t)sizeof(swm_exchange) +
                     results * word * ranks);
    i32 *tables = network ? swm_allocate(2 * values * word) : NULL;
    if (tables) {
        *network = (swm_network){
            terms,         results,          ranks,
            op->skips_nan, .count = b.count, .middles = (i32 *)(network->exchanges + b.count)};
        b.network = network;
        b.count = 0;
        select_windows(&b, nothing, 0, results);
        assign_slots(network, span, tables, tables + values, stack);
    } else {
        swm_free(network);
        network = NULL;
    }
    swm_free(tables);
    swm_free(stack);
    return network;
}
