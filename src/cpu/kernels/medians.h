/* The loops of medians, for the float type REAL. COUNTER is an integer as wide. */
#include "cpu/kernels/vectors.h"
#include "math/medians.h"

#define FOR_REAL(name) JOINED(name, REAL)
#define JOINED(name, type) PASTED(name, type)
#define PASTED(name, type) name##_##type

enum { SLOT = SWM_SLOT_BYTES / sizeof(REAL), BLOCK = 2 * LANES(REAL) };

/* ---- Networks ---- */

typedef REAL slot[SLOT];
typedef COUNTER counters[SLOT];

/* See swm_median_of_present. `before` gets the number of NaNs before each term, and in all. */
static void replace_nans(slot *restrict terms, counters *restrict before, int span) {
    EACH (i, SLOT) before[0][i] = 0;
    for (int k = 0; k < span; k++)
        EACH (i, SLOT) {
            const REAL x = terms[k][i], infinity = before[k][i] & 1 ? INFINITY : -INFINITY;
            before[k + 1][i] = before[k][i] + (x != x);
            terms[k][i] = x != x ? infinity : x;
        }
}

static bool has_nan(const REAL *values, int64_t count) {
    COUNTER found[SLOT] = {0}, any = 0;
    for (int64_t at = 0; at < count; at += SLOT)
        EACH (i, SLOT) found[i] |= values[at + i] != values[at + i] ? -1 : 0;
    for (int i = 0; i < SLOT; i++) any |= found[i];
    return any;
}

static void exchange_all(const swm_network *network, slot *slots) {
    const swm_exchange *const end = network->exchanges + network->count;
    for (const swm_exchange *e = network->exchanges; e < end; e++) {
        const REAL *a = slots[e->a], *b = slots[e->b];
        REAL *lesser = slots[e->lesser], *greater = slots[e->greater];
        EACH (i, SLOT) {
            const REAL x = a[i], y = b[i];
            const REAL low = x < y ? x : y, high = x > y ? x : y;
            lesser[i] = low;
            greater[i] = high;
        }
    }
}

static void run_network(const swm_network *network, void *terms, void *results, void *spare) {
    slot *slots = terms, *out = results;
    counters *before = spare;
    const int span = network->terms + network->results - 1, ranks = network->ranks;
    const bool has_nans = has_nan(terms, (int64_t)span * SLOT), is_odd = network->terms % 2;
    if (has_nans) replace_nans(slots, before, span);
    exchange_all(network, slots);
    const i32 *middles = network->middles;
    for (int j = 0; j < network->results; j++, middles += ranks) {
        const REAL *low = slots[middles[0]], *middle = slots[middles[ranks / 2]],
                   *high = slots[middles[ranks - 1]];
        const COUNTER *first = before[j], *stop = before[j + network->terms];
        if (has_nans && network->skips_nan) {
            EACH (i, SLOT)
                out[j][i] = FOR_REAL(swm_median_of_present)(
                    low[i], middle[i], high[i], (int)((stop[i] & 1) - (first[i] & 1)), is_odd);
            continue;
        }
        if (is_odd)
            memcpy(out[j], middle, sizeof(slot));
        else
            EACH (i, SLOT) out[j][i] = FOR_REAL(swm_midpoint)(low[i], high[i]);
        if (has_nans)
            EACH (i, SLOT) out[j][i] = stop[i] != first[i] ? NAN : out[j][i];
    }
}

/* ---- Selection ---- */

/* With `surveys`, every value but NaN counts as lying on both sides. */
INLINE void split_at(swm_split *split, const REAL *values, int64_t count, REAL pivot,
                     bool surveys) {
    REAL below[BLOCK], above[BLOCK], last[BLOCK];
    COUNTER less[BLOCK];
    EACH (i, BLOCK) below[i] = -INFINITY, above[i] = INFINITY, less[i] = 0, last[i] = NAN;
    const int64_t whole = count - count % BLOCK;
    memcpy(last, values + whole, (size_t)(count - whole) * sizeof(REAL));
    for (int64_t at = 0; at < count; at += BLOCK) {
        const REAL *block = at < whole ? values + at : last;
        EACH (i, BLOCK) {
            const REAL x = block[i];
            const REAL low = surveys || x < pivot ? x : -INFINITY;
            const REAL high = !surveys && x < pivot ? INFINITY : x;
            less[i] += surveys ? x == x : x < pivot;
            below[i] = low > below[i] ? low : below[i];
            above[i] = high < above[i] ? high : above[i];
        }
    }
    for (int i = 0; i < BLOCK; i++) {
        split->less += less[i];
        split->below = below[i] > split->below ? below[i] : split->below;
        split->above = above[i] < split->above ? above[i] : split->above;
    }
}

static void survey(swm_split *split, const void *values, int64_t count) {
    split_at(split, values, count, 0, true);
}

static void split(swm_split *split, const void *values, int64_t count, f64 pivot) {
    split_at(split, values, count, (REAL)pivot, false);
}

static int64_t keep_between(void *out, const void *in, int64_t count, f64 least, f64 most) {
    const REAL *values = in, low = (REAL)least, high = (REAL)most;
    REAL *to = out;
    for (int64_t i = 0; i < count; i++) {
        const REAL x = values[i];
        *to = x;
        to += (x >= low) & (x <= high);
    }
    return to - (REAL *)out;
}

const swm_median_loops TABLE(FOR_REAL(medians)) = {run_network, survey, split, keep_between};
