/* Finds peaks along records: see math/burst_search.h. Each step is shared out in pieces of the
 * dense values, so one column keeps the threads as busy as many do. */
#include "plan/bursts.h"

#include "base/pool.h"
#include "base/types.h"
#include "cpu/sinks/sinks.h"

/* A piece has at least so many words of marks, or tails, to be worth a task. */
enum { MOST_PIECES = 1024, LEAST_PIECE = 1024, PIECES_FOR_A_WORKER = 4 };

typedef struct burst_job {
    swm_burst_search search; /* first, so that swm_searched_value can find the rest */
    swm_type type;
    const swm_kernel *kernel;
    int64_t *before; /* the number of bursts before each piece */
    u32 *ends;       /* a bit for each place where one ends */
    int64_t words;   /* of those */
    /* Of the step that is being shared out: */
    int64_t items;
    int tier;
    int64_t first_piece;
    swm_range wanted;
    f64 *table;
} burst_job;

/* The processor loads ahead of a walk by itself. */
enum { SWM_WALK_STEP = 1 };

static inline f64 swm_searched_value(const swm_burst_search *search, i64 index) {
    return swm_value_at(search->values, ((const burst_job *)search)->type, index);
}

#include "math/burst_search.h"

/* Enough for the row after the last. It is even, which aligns what follows. */
static int64_t words_for(const swm_pass *pass, int64_t rows) {
    return 2 * swm_divide_up(swm_times(rows + 1, pass->channels * pass->samples), 64);
}

/* The counts, the ends, the marks and the pyramid. */
int64_t swm_bursts_scratch_bytes(const swm_pass *pass, int64_t rows) {
    return swm_plus((MOST_PIECES + 1) * (int64_t)sizeof(int64_t) +
                        2 * words_for(pass, rows) * (int64_t)sizeof(u32),
                    swm_burst_pyramid_bytes(pass, rows));
}

static burst_job burst_job_of(const swm_kernel *kernel, const swm_job *job) {
    const int64_t words = words_for(kernel->pass, job->count);
    int64_t *before = job->scratch;
    u32 *ends = (u32 *)(before + MOST_PIECES + 1);
    return (burst_job){swm_burst_search_of(kernel->pass, job, ends + words, ends + 2 * words),
                       kernel->pass->inputs[0].encoding,
                       kernel,
                       before,
                       ends,
                       .words = words};
}

static int64_t pieces_of(int64_t items) { return swm_clamp(items / LEAST_PIECE, 1, MOST_PIECES); }

static swm_range piece_of(const burst_job *self, int64_t index) {
    return swm_piece(self->items, pieces_of(self->items), index, 16);
}

static void run_pieces(burst_job *self, int64_t pieces, swm_task *task) {
    swm_parallel((int)swm_clamp(pieces / PIECES_FOR_A_WORKER, 1, self->kernel->threads), pieces,
                 task, self);
}

static void share_out(burst_job *self, int64_t items, swm_task *task) {
    self->items = items;
    run_pieces(self, pieces_of(items), task);
}

/* ---- The steps ---- */

static void mark_piece(void *context, int64_t index, int worker) {
    const burst_job *self = context;
    const swm_burst_search *search = &self->search;
    const swm_range words = piece_of(self, index);
    const int64_t first = 32 * words.first,
                  stop = swm_min(32 * words.stop, search->rows * search->columns);
    (void)worker;
    if (first < stop)
        self->kernel->loops.runs->mark[self->type](
            search->marks + words.first, search->values + first * swm_type_bytes(self->type),
            stop - first, search->release);
}

static void build_piece(void *context, int64_t index, int worker) {
    const burst_job *self = context;
    const swm_range tails = piece_of(self, index);
    int64_t stretch = tails.first / self->search.columns,
            column = tails.first % self->search.columns;
    (void)worker;
    for (int64_t left = swm_range_length(tails); left > 0; left--) {
        swm_store_tail(&self->search, self->tier, stretch, column);
        if (++column == self->search.columns) column = 0, stretch++;
    }
}

static void count_piece(void *context, int64_t index, int worker) {
    const burst_job *self = context;
    const swm_range words = piece_of(self, index);
    int64_t count = 0;
    (void)worker;
    for (int64_t word = words.first; word < words.stop; word++) {
        u32 ends = 0;
        for (u32 left = swm_falls_in(&self->search, word); left; left &= left - 1) {
            const int bit = __builtin_ctz(left);
            const bool is_end = swm_ends_burst(&self->search, 32 * word + bit);
            ends |= (u32)is_end << bit;
            count += is_end;
        }
        self->ends[word] = ends;
    }
    self->before[index + 1] = count;
}

static void write_piece(void *context, int64_t index, int worker) {
    const burst_job *self = context;
    const int64_t piece = self->first_piece + index,
                  stop = swm_min(self->before[piece + 1], self->wanted.stop);
    int64_t number = self->before[piece];
    (void)worker;
    for (int64_t word = piece_of(self, piece).first; number < stop; word++)
        for (u32 left = self->ends[word]; left && number < stop; left &= left - 1, number++)
            if (number >= self->wanted.first)
                swm_write_burst(&self->search, 32 * word + __builtin_ctz(left),
                                self->table + (number - self->wanted.first) * SWM_PEAK_COLUMNS);
}

static void carry_piece(void *context, int64_t index, int worker) {
    const burst_job *self = context;
    const swm_range words = piece_of(self, index);
    (void)worker;
    for (int64_t word = words.first; word < words.stop; word++) {
        const u32 marks = swm_last_marks(&self->search, word);
        for (u32 left = marks; left; left &= left - 1)
            swm_carry_tail(&self->search, 32 * word + __builtin_ctz(left));
        self->search.carried_marks[word] = marks;
    }
}

int64_t swm_cpu_count_bursts(const swm_kernel *kernel, const swm_job *job) {
    burst_job self = burst_job_of(kernel, job);
    share_out(&self, self.words, mark_piece);
    for (; self.tier < self.search.tier_count; self.tier++)
        share_out(&self, swm_tails_in_tier(&self.search, self.tier), build_piece);
    share_out(&self, self.words, count_piece);
    const int64_t pieces = pieces_of(self.words);
    self.before[0] = 0;
    for (int64_t i = 0; i < pieces; i++) self.before[i + 1] += self.before[i];
    return self.before[pieces];
}

void swm_cpu_write_bursts(const swm_kernel *kernel, const swm_job *job, swm_range wanted,
                          f64 *table) {
    burst_job self = burst_job_of(kernel, job);
    self.items = self.words;
    self.wanted = wanted;
    self.table = table;
    while (self.before[self.first_piece + 1] <= wanted.first) self.first_piece++;
    int64_t pieces = 1;
    while (self.before[self.first_piece + pieces] < wanted.stop) pieces++;
    run_pieces(&self, pieces, write_piece);
}

swm_status swm_cpu_carry_bursts(swm_kernel *kernel, const swm_job *job, swm_queue queue,
                                swm_error *error) {
    (void)queue, (void)error;
    burst_job self = burst_job_of(kernel, job);
    share_out(&self, swm_divide_up(self.search.columns, 32), carry_piece);
    return SWM_OK;
}
