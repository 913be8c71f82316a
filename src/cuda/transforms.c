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
    LARGEST_F32_TILE_BYTES = 224 << 10,
    LARGEST_F64_TILE_BYTES = 128 << 10,
    /* A leg's block takes this much, as several transforms side by side. Its loads are that many
       values long. */
    LEG_BYTES = 64 << 10,
    FEWEST_LANES = 8,
    FEWEST_CONVOLVING_LANES = 4 /* where that makes one leg of three */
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

static swm_rounds rounds_ending_in(const swm_pass *pass, const swm_operator *op, int radix) {
    return swm_choose_rounds((int)swm_points_of(op), swm_transform_threads(pass),
                             swm_type_bytes(op->work), radix, swm_is_real_transform(op));
}

/* The first of two transforms has to give its results in the order of the second's terms. A real
 * one unfolds them in any order, but idle lanes take as long over that. */
swm_rounds swm_rounds_in_tile(const swm_pass *pass, const swm_operator *op) {
    const swm_operator *first = pass->operators + swm_pass_reshapes(pass),
                       *last = pass->operators + pass->operator_count - 1;
    swm_rounds rounds = rounds_ending_in(pass, last, 0);
    if (first == last) return rounds;
    const bool mirrors =
        !swm_is_real_transform(first) && swm_points_of(first) == swm_points_of(last);
    const bool fills_lanes = 2 * swm_own_values(&rounds) * rounds.threads <= 3 * rounds.length;
    if (!mirrors && !(swm_is_real_transform(first) && fills_lanes))
        rounds.term_span = rounds.threads;
    if (op == last) return rounds;
    swm_rounds earlier = rounds_ending_in(pass, first, mirrors ? rounds.radices.of[0] : 0);
    earlier.result_span = rounds.term_span;
    return earlier;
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

static void add_leg(swm_legs *legs, int size, int length, int done, bool is_inverse) {
    const int64_t wanted = swm_power_above(swm_divide_up((int64_t)length * size, THREAD_BYTES));
    const int64_t threads = wanted > FEWEST_THREADS ? wanted / 2 : wanted;
    legs->of[legs->count++] =
        (swm_leg){swm_choose_leg_rounds(length, (int)threads, size),
                  done,
                  is_inverse,
                  .inner_at = (int)legs->twiddles,
                  .outer_at = (int)legs->twiddles + length,
                  .shared_bytes = (int)(SWM_THREADS / threads) * length * size};
    legs->twiddles += length + (done > 1 ? (length - 1) * done : 0);
}

swm_legs swm_legs_for(const swm_operator *op) {
    const int size = swm_type_bytes(op->work);
    const bool convolves = !op->footprint.is_block;
    const int lanes =
        convolves && swm_point_bytes(op) * FEWEST_CONVOLVING_LANES <= LEG_BYTES ? 1 : FEWEST_LANES;
    const swm_factors lengths = swm_legs_of(swm_points_of(op), LEG_BYTES / lanes / size);
    swm_legs legs = {0};
    for (int i = 0, done = 1; i < lengths.count; done *= lengths.of[i++])
        add_leg(&legs, size, lengths.of[i], done, op->transform.is_inverse);
    if (!convolves) return legs;
    legs.of[legs.count - 1].turns_back = true;
    for (int i = lengths.count - 1, done = 1; i > 0; i--) {
        done *= lengths.of[i];
        add_leg(&legs, size, lengths.of[i - 1], done, true);
    }
    return legs;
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
    for (const swm_leg *leg = legs.of; leg < legs.of + legs.count; leg++) {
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
