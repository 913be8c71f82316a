#include "cpu/operators/fourier.h"

#include "base/pool.h"
#include "operators/fourier.h"
#include "system/memory.h"

/* A shorter record is not worth waking threads for. */
enum { SHARED_LENGTH = 1 << 17, STRIPS_IN_A_TASK = 32 };

typedef struct leg {
    int64_t length, done;
    swm_factors radices; /* at least two, since the first and the last round also part and join */
    const char *inner, *outer; /* the twiddles of its rounds, and its own */
} leg;

struct swm_fourier {
    swm_type type;
    int64_t length;
    bool is_inverse;
    int leg_count;
    leg legs[SWM_MOST_FACTORS];
    cf64 twiddles[];
};

swm_fourier *swm_plan_fourier(swm_type type, int64_t length, bool is_inverse, int threads) {
    const swm_factors lengths = swm_legs_of(length, SWM_LONGEST_LEG);
    const int64_t twiddles = length + (int64_t)lengths.count * SWM_LONGEST_LEG;
    swm_fourier *plan =
        swm_allocate((int64_t)sizeof *plan + twiddles * swm_size_of(type) + SWM_OVERRUN);
    if (!plan) return NULL;
    *plan = (swm_fourier){type, length, is_inverse, .leg_count = lengths.count};
    char *next = (char *)plan->twiddles;
    int64_t done = 1;
    for (int i = 0; i < lengths.count; done *= lengths.of[i++]) {
        leg *own = &plan->legs[i];
        *own = (leg){lengths.of[i], done, swm_radices_of(lengths.of[i], SWM_LARGEST_RADIX),
                     .inner = next};
        while (own->radices.count < 2) own->radices.of[own->radices.count++] = 1;
        next = swm_write_rounds(next, type, own->radices, is_inverse);
        if (i == 0) continue;
        own->outer = next;
        next = swm_write_twiddles(next, type, own->length, done, is_inverse, threads);
    }
    return plan;
}

/* A leg's transforms down `columns` columns of its lines, in each of `blocks` tables. */
typedef struct task {
    const swm_loops *loops;
    const swm_fourier *plan;
    const leg *leg;
    const char *from;
    char *to;
    int64_t from_pitch, to_pitch, columns, blocks;
    bool transposes;     /* its results go along rows */
    const char *weights; /* NULL, or one for each part of a first leg's terms */
} task;

static const swm_fourier_loops *loops_of(const task *t) {
    return t->plan->type == SWM_CF32 ? t->loops->fourier_f32 : t->loops->fourier_f64;
}

static void transform_strip(const task *t, int64_t block, int64_t column, swm_prefetcher *ahead) {
    _Alignas(SWM_CACHE_LINE) char strips[2][SWM_LONGEST_LEG * SWM_WIDEST_STRIP];
    const swm_fourier_loops *loops = loops_of(t);
    const leg *own = t->leg;
    const int64_t size = swm_size_of(t->plan->type),
                  count = swm_min(t->columns - column, loops->strip_bytes / size);
    char *to =
        t->to +
        (t->transposes ? column * own->length : block * t->columns * own->length + column) * size;
    const bool goes_straight = !t->transposes && count * size == loops->strip_bytes;
    const char *factors = own->outer ? own->outer : t->weights;
    swm_round round = {.from = t->from + (block * t->columns + column) * size,
                       .twiddles = factors ? factors + column * size : NULL,
                       .from_pitch = t->from_pitch,
                       .twiddle_pitch = own->outer ? own->done * size : t->from_pitch,
                       .done = 1,
                       .is_inverse = t->plan->is_inverse};
    for (int i = 0; i < own->radices.count; i++) {
        const int radix = own->radices.of[i];
        const bool is_last = i + 1 == own->radices.count;
        round.to = is_last && goes_straight ? to : strips[i % 2];
        round.to_pitch = goes_straight ? t->to_pitch : loops->strip_bytes;
        round.count = own->length / radix;
        loops->rounds[is_last      ? SWM_ROUND_LAST
                      : i > 0      ? SWM_ROUND_MIDDLE
                      : own->outer ? SWM_ROUND_FIRST_TURNED
                      : t->weights ? SWM_ROUND_FIRST_WEIGHED
                                   : SWM_ROUND_FIRST][radix](&round, ahead);
        round.twiddles = i == 0 ? own->inner : round.twiddles + (radix - 1) * round.done * size;
        round.done *= radix;
        round.from = round.to;
    }
    if (goes_straight) return;
    const swm_move move = {to,          t->to_pitch, round.from, loops->strip_bytes,
                           own->length, count,       size};
    (t->transposes ? t->loops->moves->transpose : t->loops->moves->copy)(&move);
}

static int64_t strip_columns(const task *t) {
    return loops_of(t)->strip_bytes / swm_size_of(t->plan->type);
}

static void transform_strips(const task *t, swm_range strips, swm_prefetcher *ahead) {
    const int64_t width = strip_columns(t), across = swm_divide_up(t->columns, width);
    int64_t block = strips.first / across, column = strips.first % across * width;
    for (int64_t left = swm_min(strips.stop, across * t->blocks) - strips.first; left > 0; left--) {
        transform_strip(t, block, column, ahead);
        column += width;
        if (column >= t->columns) block++, column = 0;
    }
}

static void run_task(void *context, int64_t index, int seat) {
    (void)seat;
    swm_prefetcher idle = {0};
    transform_strips(context, (swm_range){index * STRIPS_IN_A_TASK, (index + 1) * STRIPS_IN_A_TASK},
                     &idle);
}

/* A job with too few rows for its threads shares out each one. */
static void run_leg(swm_worker *worker, task t) {
    const int64_t strips = swm_divide_up(t.columns, strip_columns(&t)) * t.blocks;
    if (t.plan->length >= SHARED_LENGTH && worker->work->shares.workers == 1 &&
        worker->kernel->threads > 1)
        swm_parallel(worker->kernel->threads, swm_divide_up(strips, STRIPS_IN_A_TASK), run_task,
                     &t);
    else
        transform_strips(&t, (swm_range){0, strips}, &worker->prefetcher);
}

/* The legs take turns at writing to the two places, and the last writes to `to`. */
static void transform_long_row(swm_worker *worker, const swm_fourier *plan, const char *weights,
                               const char *from, char *to, char *spare) {
    const int64_t size = swm_size_of(plan->type);
    for (int i = 0; i < plan->leg_count; i++) {
        const leg *own = &plan->legs[i];
        const int64_t butterflies = plan->length / own->length,
                      columns = i == 0 ? butterflies : own->done;
        char *results = (plan->leg_count - i) % 2 ? to : spare;
        run_leg(worker, (task){worker->loops, plan, own, from, results, butterflies * size,
                               (i == 0 ? own->length : own->done) * size, columns,
                               butterflies / columns, .transposes = i == 0, weights});
        from = results;
    }
}

void swm_transform_rows(swm_worker *worker, const swm_fourier *plan, const char *weights,
                        swm_tile *tile) {
    const swm_tile results = swm_new_tile(worker, tile->rows, tile->columns, tile->type);
    if (plan->leg_count == 1) {
        swm_transpose_tile(worker, tile);
        run_leg(worker, (task){worker->loops, plan, plan->legs, tile->data, results.buffer,
                               tile->pitch, results.pitch, results.rows, 1, .transposes = true});
    } else {
        char *spare = swm_take_buffer(worker);
        for (int64_t row = 0; row < tile->rows; row++)
            transform_long_row(worker, plan, weights, tile->data + row * tile->pitch,
                               results.buffer + row * results.pitch, spare);
        swm_free_buffer(worker, spare);
    }
    swm_replace_tile(worker, tile, results);
}
