#include "cuda/transforms.h"

#include "base/memory.h"

enum {
    /* A thread's share. With more, fewer rounds pass through shared memory, but fewer blocks fit.
     */
    THREAD_BYTES = 128,
    /* So that a short record's threads still read a whole cache line together. */
    FEWEST_THREADS = 16,
    LARGEST_TILE_BYTES = 128 << 10, /* which the registers of one block can hold */
    /* A leg's block takes this much, as several transforms side by side. Its loads are that many
       values long. */
    LEG_BYTES = 64 << 10,
    FEWEST_LANES = 8
};

static swm_rounds rounds_of(int64_t length, int64_t threads) {
    const int64_t largest = swm_clamp(swm_power_below(swm_divide_up(length, threads)), 2, 16);
    return (swm_rounds){(int)length, (int)threads, swm_radices_of(length, (int)largest)};
}

bool swm_fits_any_tile(const swm_operator *op) {
    return op->axes == SWM_AXIS_SAMPLES && swm_point_bytes(op) <= SWM_SHARED_BYTES_ANYWHERE;
}

swm_rounds swm_rounds_in_tile(const swm_pass *pass, const swm_operator *op) {
    int64_t threads = 1;
    for (const swm_operator *each = pass->operators; each < pass->operators + pass->operator_count;
         each++) {
        if (!swm_is_fourier(each)) continue;
        /* Odd radices do not share out evenly, so they need spare registers. */
        const bool is_even = swm_points_of(each) == swm_power_below(swm_points_of(each));
        threads = swm_max(threads, swm_power_above(swm_divide_up(
                                       swm_point_bytes(each), THREAD_BYTES / (is_even ? 1 : 2))));
        threads =
            swm_max(threads, swm_min(FEWEST_THREADS, swm_power_below(swm_points_of(each) / 4)));
    }
    return rounds_of(swm_points_of(op), swm_min(threads, SWM_THREADS));
}

int64_t swm_padded_points(const swm_operator *op, bool pads) {
    return swm_points_of(op) + (pads ? swm_point_bytes(op) / SWM_BANKS_BYTES : 0);
}

bool swm_goes_in_legs(const swm_gpu *gpu, const swm_pass *pass) {
    if (!swm_has_fourier(pass)) return false;
    const swm_operator *op = &pass->operators[pass->operator_count - 1];
    return op->axes != SWM_AXIS_SAMPLES ||
           swm_point_bytes(op) > swm_min(LARGEST_TILE_BYTES, gpu->shared_bytes_per_block);
}

swm_legs swm_legs_for(const swm_operator *op) {
    const int size = swm_type_bytes(op->work);
    const swm_factors lengths = swm_legs_of(swm_points_of(op), LEG_BYTES / FEWEST_LANES / size);
    swm_legs legs = {.count = lengths.count};
    int done = 1;
    for (int i = 0; i < lengths.count; done *= lengths.of[i++]) {
        const int length = lengths.of[i];
        const int64_t wanted = swm_power_above(swm_divide_up((int64_t)length * size, THREAD_BYTES));
        const int64_t threads = wanted > FEWEST_THREADS ? wanted / 2 : wanted;
        legs.of[i] =
            (swm_leg){rounds_of(length, threads),  done,
                      op->transform.is_inverse,    (int)legs.twiddles,
                      (int)legs.twiddles + length, (int)(SWM_THREADS / threads) * length * size};
        legs.twiddles += length + (i > 0 ? (length - 1) * done : 0);
    }
    for (int i = 0; i < lengths.count && !op->footprint.is_block; i++) {
        legs.of[legs.count] = legs.of[i];
        legs.of[legs.count++].is_inverse = true;
    }
    return legs;
}

/* They all go forwards; a kernel takes their conjugates at no cost. */
void *swm_make_twiddles(const swm_gpu *gpu, const swm_pass *pass, const swm_operator *op,
                        int64_t *bytes) {
    const int64_t size = swm_type_bytes(op->work), points = swm_points_of(op);
    const swm_legs legs = swm_goes_in_legs(gpu, pass) ? swm_legs_for(op) : (swm_legs){0};
    const int64_t before_unfolding = legs.count ? legs.twiddles : points;
    *bytes = (before_unfolding + (swm_is_real_transform(op) ? points + 1 : 0)) * size;
    char *twiddles = swm_allocate(*bytes);
    if (!twiddles) return NULL;
    for (const swm_leg *leg = legs.of;
         leg < legs.of + legs.count / (op->footprint.is_block ? 1 : 2); leg++) {
        swm_write_rounds(twiddles + leg->inner_at * size, op->work, leg->rounds.radices, false);
        if (leg->done > 1)
            swm_write_twiddles(twiddles + leg->outer_at * size, op->work, leg->rounds.length,
                               leg->done, false);
    }
    if (!legs.count)
        swm_write_rounds(twiddles, op->work, swm_rounds_in_tile(pass, op).radices, false);
    if (swm_is_real_transform(op))
        swm_write_unfolding(twiddles + before_unfolding * size, op->work, op->transform.length);
    return twiddles;
}
