#include "operators/fourier.h"

#include "base/pool.h"
#include "base/sizes.h"
#include "base/types.h"

#include <string.h>

#define SWM_PART f64
#define SWM_LANES f64
#define SWM_COMPLEX cf64
#define SWM_NAMED(name) name
#define SWM_FMA(a, b, c) ((a) * (b) + (c))
#define SWM_UNROLLED(...) _Pragma("GCC unroll 16") for (__VA_ARGS__)
#define SWM_BUTTERFLY static inline __attribute__((always_inline, unused))
#include "math/butterflies.h"

/* ---- Lengths ---- */

static const int primes[] = {7, 5, 3, 2};

static bool has_only(int64_t length, int first_prime) {
    for (int i = first_prime; i < SWM_COUNT(primes); i++)
        while (length % primes[i] == 0) length /= primes[i];
    return length == 1;
}

bool swm_is_smooth(int64_t length) { return has_only(length, 0); }

int64_t swm_next_smooth(int64_t length) {
    while (!has_only(length, 1)) length++;
    return length;
}

swm_factors swm_radices_of(int64_t length, int largest) {
    swm_factors radices = {0};
    const int widest = __builtin_ctz((unsigned)largest);
    int twos = __builtin_ctzll((u64)length);
    length >>= twos;
    for (int rounds = (twos + widest - 1) / widest; rounds > 0; rounds--) {
        const int bits = (twos + rounds - 1) / rounds;
        radices.of[radices.count++] = 1 << bits;
        twos -= bits;
    }
    for (int i = 0; i < SWM_COUNT(primes); i++)
        for (; length % primes[i] == 0; length /= primes[i])
            radices.of[radices.count++] = primes[i];
    return radices;
}

/* Each prime, from the largest down, goes to the factor that is least so far. */
swm_factors swm_legs_of(int64_t length, int largest) {
    for (swm_factors legs = {.count = 1};; legs.count++) {
        int64_t left = length, most = 1;
        for (int i = 0; i < legs.count; i++) legs.of[i] = 1;
        for (int p = 0; p < SWM_COUNT(primes); p++)
            for (; left % primes[p] == 0; left /= primes[p]) {
                int *least = legs.of;
                for (int *leg = legs.of; leg < legs.of + legs.count; leg++)
                    if (*leg < *least) least = leg;
                most = swm_max(most, *least *= primes[p]);
            }
        if (most <= largest) return legs;
    }
}

/* ---- Twiddles ---- */

/* Exact at each quarter turn. */
static cf64 exact_root(int64_t k, int64_t turn) {
    const int64_t quarters = (8 * k + turn) / (2 * turn);
    const double angle = M_PI / 2 * (double)(4 * k - quarters * turn) / (double)turn;
    cf64 root = {cos(angle), -sin(angle)};
    for (int64_t i = 0; i < quarters % 4; i++) root = quarter_back(root);
    return root;
}

void swm_open_roots(swm_roots *roots, int64_t turn) {
    for (int level = 0; level < 3; level++)
        for (int64_t i = 0; i < 1 << SWM_ROOT_BITS && i << level * SWM_ROOT_BITS < turn; i++)
            roots->tables[level][i] = exact_root(i << level * SWM_ROOT_BITS, turn);
}

cf64 swm_root(const swm_roots *roots, int64_t k) {
    const int64_t mask = (1 << SWM_ROOT_BITS) - 1;
    const cf64 middle = roots->tables[1][k >> SWM_ROOT_BITS & mask],
               high = roots->tables[2][k >> 2 * SWM_ROOT_BITS];
    return turned(turned(roots->tables[0][k & mask], middle.re, middle.im), high.re, high.im);
}

enum { MANY_TWIDDLES = 1 << 16 /* fewer are not worth waking threads for */ };

typedef struct twiddle_table {
    char *rows;
    swm_type type;
    int64_t done;
    bool is_inverse;
    swm_roots roots;
} twiddle_table;

static void write_row(void *context, int64_t row, int worker) {
    (void)worker;
    const twiddle_table *table = context;
    char *to = table->rows + row * table->done * swm_type_bytes(table->type);
    for (int64_t k = 0; k < table->done; k++) {
        const cf64 root = swm_root(&table->roots, (row + 1) * k);
        to = swm_write_complex(to, table->type,
                               (cf64){root.re, table->is_inverse ? -root.im : root.im});
    }
}

char *swm_write_twiddles(char *to, swm_type type, int64_t radix, int64_t done, bool is_inverse,
                         int threads) {
    twiddle_table table = {to, type, done, .is_inverse = is_inverse};
    swm_open_roots(&table.roots, radix * done);
    swm_parallel(radix * done > MANY_TWIDDLES ? threads : 1, radix - 1, write_row, &table);
    return to + (radix - 1) * done * swm_type_bytes(type);
}

char *swm_write_rounds(char *to, swm_type type, swm_factors radices, bool is_inverse) {
    int64_t done = 1;
    for (int i = 0; i < radices.count; done *= radices.of[i++])
        if (i > 0) to = swm_write_twiddles(to, type, radices.of[i], done, is_inverse, 1);
    return to;
}

char *swm_write_unfolding(char *to, swm_type type, int64_t length) {
    swm_roots roots;
    swm_open_roots(&roots, length);
    for (int64_t k = 0; k <= length / 2; k++) {
        const cf64 root = 2 * k == length ? (cf64){-1, 0} : swm_root(&roots, k);
        to = swm_write_complex(to, type, (cf64){root.im / 2, -root.re / 2});
    }
    return to;
}

/* ---- A plain transform ---- */

/* A task takes a stretch of k for several j, so one set of twiddles serves many butterflies. */
enum { STRETCH = 128, TASK_BUTTERFLIES = 1 << 15 };

typedef struct table_round {
    void *to, *from;
    swm_type type;
    int64_t count, done;
    int radix;
    int64_t stretches, span; /* in `done`; and of j in a task */
    swm_roots roots;
} table_round;

static void read_line(const table_round *round, int64_t first, int64_t count, cf64 *line) {
    if (round->type == SWM_CF64) {
        memcpy(line, (const cf64 *)round->from + first, (size_t)count * sizeof *line);
        return;
    }
    const cf32 *from = (const cf32 *)round->from + first;
    for (int64_t k = 0; k < count; k++) line[k] = (cf64){from[k].re, from[k].im};
}

static void write_line(const table_round *round, int64_t first, int64_t count, const cf64 *line) {
    if (round->type == SWM_CF64) {
        memcpy((cf64 *)round->to + first, line, (size_t)count * sizeof *line);
        return;
    }
    cf32 *to = (cf32 *)round->to + first;
    for (int64_t k = 0; k < count; k++) to[k] = (cf32){(f32)line[k].re, (f32)line[k].im};
}

SWM_BUTTERFLY void do_butterflies(const table_round *round, int64_t task, int radix) {
    const int64_t count = round->count, done = round->done,
                  first = task % round->stretches * STRETCH, width = swm_min(done - first, STRETCH),
                  start = task / round->stretches * round->span,
                  stop = swm_min(start + round->span, count);
    cf64 twiddles[STRETCH][8];
    for (int64_t k = 0; k < width; k++)
        for (int r = 1; r < radix; r++) twiddles[k][r] = swm_root(&round->roots, r * (first + k));
    for (int64_t j = start; j < stop; j += done) {
        /* Straight from memory, values that lie a power of two apart would evict each other. */
        cf64 lines[8][STRETCH + 4];
        for (int r = 0; r < radix; r++) read_line(round, first + j + r * count, width, lines[r]);
        for (int64_t k = 0; k < width; k++) {
            cf64 x[16] = {lines[0][k]};
            SWM_UNROLLED(int r = 1; r < radix; r++)
            x[r] = turned(lines[r][k], twiddles[k][r].re, twiddles[k][r].im);
            butterfly(x, radix);
            SWM_UNROLLED(int r = 0; r < radix; r++) lines[r][k] = x[r];
        }
        for (int r = 0; r < radix; r++)
            write_line(round, first + j * radix + r * done, width, lines[r]);
    }
}

static void run_task(void *context, int64_t task, int worker) {
    (void)worker;
    const table_round *round = context;
    switch (round->radix) {
    case 2: do_butterflies(round, task, 2); break;
    case 3: do_butterflies(round, task, 3); break;
    case 4: do_butterflies(round, task, 4); break;
    case 5: do_butterflies(round, task, 5); break;
    case 7: do_butterflies(round, task, 7); break;
    default: do_butterflies(round, task, 8); break;
    }
}

/* The rounds take turns at the two places. The last one writes where it reads, so it can use
 * either.
 */
void swm_transform_table(void *values, void *spare, swm_type type, int64_t length, int threads) {
    const swm_factors radices = swm_radices_of(length, 8);
    int64_t done = 1;
    for (int i = 0; i < radices.count; done *= radices.of[i++]) {
        table_round round = {i % 2 || i + 1 == radices.count ? values : spare,
                             i % 2 ? spare : values,
                             type,
                             length / radices.of[i],
                             done,
                             radices.of[i],
                             swm_divide_up(done, STRETCH),
                             .span = TASK_BUTTERFLIES / swm_min(done, STRETCH) * done};
        swm_open_roots(&round.roots, round.radix * done);
        swm_parallel(round.count > TASK_BUTTERFLIES ? threads : 1,
                     round.stretches * swm_divide_up(round.count, round.span), run_task, &round);
    }
}
