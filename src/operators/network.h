/* A selection network finds the middle values of a run of neighbouring windows by a fixed list of
 * comparisons, so that many runs can go through it side by side.
 *
 * The terms that all the windows share are sorted once, and those that can no longer be in the
 * middle are dropped. Each half of the run then merges in what its own windows share, and so on
 * down to single windows. A result of 31 terms takes about 21 exchanges. */
#ifndef SWM_OPERATORS_NETWORK_H
#define SWM_OPERATORS_NETWORK_H

#include "operators/operator.h"

/* Reads two slots, and then writes the lesser and the greater value. */
typedef struct swm_exchange {
    i32 a, b, lesser, greater;
} swm_exchange;

/* The terms begin in the first slots, in their order. */
typedef struct swm_network {
    int terms, results; /* window j is terms j to j + terms - 1 */
    int ranks;          /* the middle values that it finds of each */
    bool skips_nan;
    int slots, count;
    i32 *middles; /* the slots that they end in: for each window, the lowest first */
    swm_exchange exchanges[];
} swm_network;

/* For a median operator. `results` is 1 unless its step is. NULL if memory ran out; free it with
 * swm_free. */
swm_network *swm_median_network(const swm_operator *op, int results);

/* Room for the terms, a list being merged, those that wait for a second half, and the results. */
static inline int64_t swm_most_slots(int64_t terms, int64_t results) {
    return 2 * terms + 6 * results + 64;
}

#endif
