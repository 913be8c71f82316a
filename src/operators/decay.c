/* How a filter's state dies away when only zeros come in. */
#include "base/memory.h"
#include "operators/scan.h"

#include <string.h>

enum { ORDER = 2 * SWM_MOST_SECTIONS };

/* Squaring doubles a relative error each time, so it is done with digits to spare. */
typedef long double wide;
typedef wide matrix[ORDER][ORDER];

typedef struct decay {
    int order;
    matrix power; /* of 2^k steps */
    /* For a state s, s' * energy * s is the sum of the squares of the next 2^k results. */
    matrix energy;
    matrix product, spare;
} decay;

/* One step, which gives the result. */
static wide step(const swm_scan *filter, wide *state, wide x) {
    for (const swm_section *c = filter->sections; c < filter->sections + filter->section_count;
         c++, state += 2) {
        const wide y = c->b0 * x + state[0];
        state[0] += c->b1 * x - c->a1 * y + state[1];
        state[1] += c->b2 * x - c->a2 * y;
        x = y;
    }
    return x;
}

static void start(decay *d, const swm_scan *filter) {
    wide results[ORDER];
    for (int column = 0; column < d->order; column++) {
        wide state[ORDER] = {0};
        state[column] = 1;
        results[column] = step(filter, state, 0);
        for (int row = 0; row < d->order; row++) d->power[row][column] = state[row];
    }
    for (int row = 0; row < d->order; row++)
        for (int column = 0; column < d->order; column++)
            d->energy[row][column] = results[row] * results[column];
}

/* a * b, or with `turns` a' * b. */
static void multiply(int order, matrix product, matrix a, matrix b, bool turns) {
    for (int row = 0; row < order; row++)
        for (int column = 0; column < order; column++) {
            wide sum = 0;
            for (int i = 0; i < order; i++) sum += (turns ? a[i][row] : a[row][i]) * b[i][column];
            product[row][column] = sum;
        }
}

/* Gives the greatest entry of the new power. */
static wide double_steps(decay *d) {
    wide greatest = 0;
    multiply(d->order, d->spare, d->energy, d->power, false);
    multiply(d->order, d->product, d->power, d->spare, true);
    multiply(d->order, d->spare, d->power, d->power, false);
    for (int row = 0; row < d->order; row++)
        for (int column = 0; column < d->order; column++) {
            d->energy[row][column] += d->product[row][column];
            d->power[row][column] = d->spare[row][column];
            if (!(fabsl(d->power[row][column]) <= greatest))
                greatest = fabsl(d->power[row][column]);
        }
    return greatest;
}

static wide energy_of(const decay *d, const wide *state) {
    wide sum = 0;
    for (int row = 0; row < d->order; row++)
        for (int column = 0; column < d->order; column++)
            sum += state[row] * d->energy[row][column] * state[column];
    return fabsl(sum);
}

/* The length of the impulse response, but for a tail whose sum is within the tolerance. A tail that
 * dies away over n values, and has the energy e, sums to about sqrt(e * n). */
static int64_t memory_of(const decay *d, const swm_scan *filter, f64 tolerance) {
    wide state[ORDER] = {0};
    const wide first = step(filter, state, 1);
    const wide allowed = tolerance * tolerance * fminl(1, first * first + energy_of(d, state));
    int64_t steps = 0;
    for (int64_t k = filter->power_count - 1; k >= 0; k--) {
        const f64 *power = filter->powers + k * d->order * d->order;
        wide later[ORDER] = {0};
        for (int row = 0; row < d->order; row++)
            for (int i = 0; i < d->order; i++) later[row] += power[row * d->order + i] * state[i];
        if (energy_of(d, later) * (wide)(steps + (INT64_C(1) << k)) <= allowed) continue;
        memcpy(state, later, sizeof state);
        steps += INT64_C(1) << k;
    }
    return steps + 2;
}

bool swm_find_decay(swm_scan *filter, f64 *powers, f64 tolerance) {
    decay *d = swm_allocate(sizeof *d);
    if (!d) return false;
    d->order = 2 * filter->section_count;
    start(d, filter);
    filter->powers = powers;
    filter->power_count = 0;
    /* One more is kept once they have died, since the memory may be a little longer. */
    int dead = 0;
    for (; dead < 3 && filter->power_count < SWM_MOST_POWERS; filter->power_count++) {
        for (int row = 0; row < d->order; row++)
            for (int column = 0; column < d->order; column++)
                *powers++ = (f64)d->power[row][column];
        dead += double_steps(d) < 1e-60L;
    }
    filter->memory = dead < 3 ? SWM_NEVER_FORGETS : memory_of(d, filter, tolerance);
    swm_free(d);
    return true;
}
