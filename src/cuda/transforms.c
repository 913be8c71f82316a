#include "cuda/transforms.h"

#include "base/memory.h"

enum {
    /* A thread's share. With more, fewer rounds pass through shared memory, but fewer blocks fit.
     */
    THREAD_BYTES = 128,
    /* So that a short record's threads still read a whole cache line together. */
    FEWEST_THREADS = 16,
    /* A longer transform has a multiprocessor to itself. Twice the threads then hide more waits,
       and their code is short enough to compile soon. */
    PAIRED_TILE_BYTES = 80 << 10,
    /* What the registers of one block can hold, beside their butterflies. */
    LARGEST_F32_TILE_BYTES = 180 << 10,
    LARGEST_F64_TILE_BYTES = 128 << 10,
    /* A leg's block takes this much, as several transforms side by side. Its loads are that many
       values long. */
    LEG_BYTES = 64 << 10,
    FEWEST_LANES = 8
};

bool swm_fits_any_tile(const swm_operator *op) {
    return op->axes == SWM_AXIS_SAMPLES && swm_point_bytes(op) <= SWM_SHARED_BYTES_ANYWHERE;
}

/* Frames that cut the records read neighbouring samples in neighbouring rows of threads. More of
 * those use more of each sector, which is worth more registers. */
static int thread_bytes(const swm_pass *pass, const swm_operator *op) {
    const bool reads_across = swm_pass_reshapes(pass) && pass->operators[0].frames.cuts_records &&
                              pass->samples > 16 && op->input == SWM_F32 &&
                              !swm_widest_sink(pass, SWM_INTO_COLUMN_ACCUMULATORS);
    return reads_across ? 2 * THREAD_BYTES : THREAD_BYTES;
}

int swm_transform_threads(const swm_pass *pass) {
    int64_t threads = 1;
    for (const swm_operator *each = pass->operators; each < pass->operators + pass->operator_count;
         each++) {
        if (!swm_is_fourier(each)) continue;
        threads = swm_max(threads, swm_power_above(swm_divide_up(swm_point_bytes(each),
                                                                 thread_bytes(pass, each))));
        threads =
            swm_max(threads, swm_min(FEWEST_THREADS, swm_power_below(swm_points_of(each) / 4)));
    }
    const bool is_alone =
        swm_point_bytes(pass->operators + pass->operator_count - 1) > PAIRED_TILE_BYTES;
    return (int)swm_min(threads, is_alone ? 2 * SWM_THREADS : SWM_THREADS);
}

swm_rounds swm_rounds_in_tile(const swm_pass *pass, const swm_operator *op) {
    return swm_choose_rounds((int)swm_points_of(op), swm_transform_threads(pass),
                             swm_type_bytes(op->work), false);
}

int64_t swm_padded_points(const swm_operator *op, bool pads) {
    return swm_points_of(op) + (pads ? swm_point_bytes(op) / SWM_BANKS_BYTES : 0);
}

bool swm_goes_in_legs(const swm_gpu *gpu, const swm_pass *pass) {
    if (!swm_has_fourier(pass)) return false;
    const swm_operator *op = &pass->operators[pass->operator_count - 1];
    const int64_t largest = op->work == SWM_CF32 ? LARGEST_F32_TILE_BYTES : LARGEST_F64_TILE_BYTES;
    return op->axes != SWM_AXIS_SAMPLES ||
           swm_point_bytes(op) > swm_min(largest, gpu->shared_bytes_per_block);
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
        legs.of[i] = (swm_leg){swm_choose_rounds(length, (int)threads, size, true),
                               done,
                               op->transform.is_inverse,
                               (int)legs.twiddles,
                               (int)legs.twiddles + length,
                               (int)(SWM_THREADS / threads) * length * size};
        legs.twiddles += length + (i > 0 ? (length - 1) * done : 0);
    }
    for (int i = 0; i < lengths.count && !op->footprint.is_block; i++) {
        legs.of[legs.count] = legs.of[i];
        legs.of[legs.count++].is_inverse = true;
    }
    return legs;
}

bool swm_legs_pair_blocks(const swm_operator *op) {
    return !op->footprint.is_block && op->input != op->work && swm_legs_for(op).count > 2;
}

/* They all go forwards; a kernel takes their conjugates at no cost. */
void *swm_make_twiddles(const swm_gpu *gpu, const swm_pass *pass, const swm_operator *op,
                        int threads, int64_t *bytes) {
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
                               leg->done, false, threads);
    }
    if (!legs.count)
        swm_write_rounds(twiddles, op->work, swm_rounds_in_tile(pass, op).radices, false);
    if (swm_is_real_transform(op))
        swm_write_unfolding(twiddles + before_unfolding * size, op->work, op->transform.length);
    return twiddles;
}
