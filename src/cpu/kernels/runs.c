/* Loops that reduce neighbouring values. Each keeps a fixed number of partial results, so that it
 * vectorises with no leave to reorder, and blanks the lanes past the end of a run. */
#include "cpu/kernels/vectors.h"

/* The number of each lane, in the lanes' own type. */
#define FOUR(n) n, n + 1, n + 2, n + 3
#define SIXTEEN(n) FOUR(n), FOUR(n + 4), FOUR(n + 8), FOUR(n + 12)
#define SIXTY_FOUR(n) SIXTEEN(n), SIXTEEN(n + 16), SIXTEEN(n + 32), SIXTEEN(n + 48)
#define NUMBERS(T, ...) static const T numbers_##T[] = {SIXTY_FOUR(0), SIXTY_FOUR(64)};
SWM_REALS(NUMBERS, )

/* Joins the `BLOCK` partial results in halves, until there is one for each part. */
#define HALVE(JOIN, partial, half)                                                                 \
    if ((half) < BLOCK)                                                                            \
        EACH (i, half) (partial)[i] = JOIN((partial)[i], (partial)[i + (half)]);
#define JOIN_HALVES(JOIN, partial, parts)                                                          \
    HALVE(JOIN, partial, 64)                                                                       \
    HALVE(JOIN, partial, 32) HALVE(JOIN, partial, 16) HALVE(JOIN, partial, 8)                      \
        HALVE(JOIN, partial, 4) HALVE(JOIN, partial, 2) if ((parts) == 1)(partial)[0] =            \
            JOIN((partial)[0], (partial)[1]);

/* Reduces TERM, an expression of `at + i`, over `length` lanes into `out`. */
#define REDUCE(WORK, JOIN, NEUTRAL, TERM, length, parts, out)                                      \
    do {                                                                                           \
        enum { BLOCK = (sizeof(WORK) == 8 ? 4 : 2) * LANES(WORK) };                                \
        WORK partial[BLOCK];                                                                       \
        int64_t at = ((length)-1) & -BLOCK;                                                        \
        const WORK left = (WORK)((length)-at - 1);                                                 \
        EACH (i, BLOCK) partial[i] = TERM;                                                         \
        EACH (i, BLOCK) partial[i] = numbers_##WORK[i] <= left ? partial[i] : (NEUTRAL);           \
        for (at = 0; at + BLOCK < (length); at += BLOCK)                                           \
            EACH (i, BLOCK) partial[i] = JOIN(partial[i], TERM);                                   \
        JOIN_HALVES(JOIN, partial, parts)                                                          \
        (out)[0] = partial[0];                                                                     \
        if ((parts) == 2) (out)[1] = partial[1];                                                   \
    } while (0)

/* Opens a loop in which `x` is run number `run`. */
#define EACH_RUN(T, x, runs)                                                                       \
    const T *x = (const T *)(runs)->data;                                                          \
    for (int64_t run = 0; run < (runs)->number;                                                    \
         run++, x = (const T *)((const char *)x + (runs)->pitch))

#define SUM(IN, WORK)                                                                              \
    static void sum_runs_##IN(const swm_lanes *lanes, const swm_runs *runs) {                      \
        const int parts = runs->parts;                                                             \
        const int64_t length = runs->count * parts;                                                \
        WORK *out = lanes->values;                                                                 \
        EACH_RUN (IN, x, runs)                                                                     \
            REDUCE(WORK, sum_##WORK, 0, (WORK)x[at + i], length, parts, out + run * parts);        \
    }
LANE_SUMS(SUM)

#define EXTREME(T, JOIN)                                                                           \
    static void JOIN##_runs_##T(const swm_lanes *lanes, const swm_runs *runs) {                    \
        const int64_t length = runs->count;                                                        \
        T *out = lanes->values;                                                                    \
        EACH_RUN (T, x, runs) {                                                                    \
            const T first = x[0];                                                                  \
            REDUCE(T, JOIN##_##T, first, x[at + i], length, 1, out + run);                         \
        }                                                                                          \
    }
SWM_REALS(EXTREME, min)
SWM_REALS(EXTREME, max)

#define DOT(F, ...)                                                                                \
    static void dot_##F(f64 *out, const swm_runs *runs, const void *weights) {                     \
        const int parts = runs->parts;                                                             \
        const int64_t length = runs->count * parts;                                                \
        const F *w = weights;                                                                      \
        EACH_RUN (F, x, runs)                                                                      \
            REDUCE(F, sum_##F, 0, w[at + i] * x[at + i], length, parts, out + run * parts);        \
    }
SWM_FLOATS(DOT, )

/* Two sweeps: for the mean, and for the distances from it. */
INLINE f64 square(f64 x) { return x * x; }
#define SPREAD(T)                                                                                  \
    static void spread_runs_##T(const swm_lanes *lanes, const swm_runs *runs) {                    \
        enum { MOST = 4 * LANES(f64) };                                                            \
        const int parts = runs->parts;                                                             \
        const int64_t length = runs->count * parts;                                                \
        EACH_RUN (T, x, runs) {                                                                    \
            f64 pivot[MOST];                                                                       \
            f64 mean[MOST];                                                                        \
            f64 sums[2] = {0, 0};                                                                  \
            for (int i = 0; i < MOST; i++) pivot[i] = (f64)x[i & (parts - 1)];                     \
            REDUCE(f64, sum_f64, 0, distance_##T(x[at + i], pivot[i]), length, parts, sums);       \
            for (int part = 0; part < parts; part++) sums[part] /= (f64)runs->count;               \
            for (int i = 0; i < MOST; i++) mean[i] = sums[i & (parts - 1)];                        \
            REDUCE(f64, sum_f64, 0, square(distance_##T(x[at + i], pivot[i]) - mean[i]), length,   \
                   parts, lanes->squares + run * parts);                                           \
            for (int part = 0; part < parts; part++) {                                             \
                ((f64 *)lanes->values)[run * parts + part] = pivot[part];                          \
                lanes->offsets[run * parts + part] = mean[part];                                   \
            }                                                                                      \
        }                                                                                          \
    }
SPREAD(i64)
SPREAD(f32)
SPREAD(f64)

/* Returns the first index in [start, stop) at which TEST holds for x[i], or else `stop`. */
#define SEARCH(T, COUNTER, TEST, x, start, stop)                                                   \
    enum { BLOCK = 4 * LANES(T) };                                                                 \
    int64_t at = (start);                                                                          \
    for (COUNTER hits = 0; at + BLOCK <= (stop); at += BLOCK) {                                    \
        _Pragma("omp simd reduction(| : hits)") for (int64_t i = at; i < at + BLOCK; i++) hits |=  \
            (COUNTER) - (TEST);                                                                    \
        if (hits) break;                                                                           \
    }                                                                                              \
    for (int64_t i = at; i < (stop); i++)                                                          \
        if (TEST) return i;                                                                        \
    return stop;

#define SEARCHES(T, COUNTER)                                                                       \
    static int64_t find_##T(const void *values, int64_t start, int64_t stop, swm_scalar level) {   \
        const T *x = values;                                                                       \
        const T least = level.T;                                                                   \
        SEARCH(T, COUNTER, x[i] >= least, x, start, stop)                                          \
    }                                                                                              \
    static int64_t index_of_##T(const T *x, int64_t count, T best) {                               \
        SEARCH(T, COUNTER, (x[i] == best) | (x[i] != x[i]), x, 0, count)                           \
    }                                                                                              \
    static void locate_##T(const swm_lanes *lanes, const swm_runs *runs) {                         \
        EACH_RUN (T, x, runs)                                                                      \
            lanes->terms[run] = (i32)index_of_##T(x, runs->count, ((T *)lanes->values)[run]);      \
    }                                                                                              \
    static void argmin_runs_##T(const swm_lanes *lanes, const swm_runs *runs) {                    \
        min_runs_##T(lanes, runs);                                                                 \
        locate_##T(lanes, runs);                                                                   \
    }                                                                                              \
    static void argmax_runs_##T(const swm_lanes *lanes, const swm_runs *runs) {                    \
        max_runs_##T(lanes, runs);                                                                 \
        locate_##T(lanes, runs);                                                                   \
    }
SEARCHES(u8, i8)
SEARCHES(i8, i8)
SEARCHES(u16, i16)
SEARCHES(i16, i16)
SEARCHES(u32, i32)
SEARCHES(i32, i32)
SEARCHES(i64, i64)
SEARCHES(f32, i32)
SEARCHES(f64, i64)

#define ENTRY(T, NAME) [TYPE_##T] = NAME##_##T,

const swm_run_loops TABLE(runs) = {
    .reduce = {[SWM_SUM] = {SWM_REALS(ENTRY, sum_runs)},
               [SWM_MIN] = {SWM_REALS(ENTRY, min_runs)},
               [SWM_MAX] = {SWM_REALS(ENTRY, max_runs)},
               [SWM_ARGMIN] = {SWM_REALS(ENTRY, argmin_runs)},
               [SWM_ARGMAX] = {SWM_REALS(ENTRY, argmax_runs)},
               [SWM_STD] = {ENTRY(i64, spread_runs) SWM_FLOATS(ENTRY, spread_runs)}},
    .dot = {SWM_FLOATS(ENTRY, dot)},
    .find = {SWM_REALS(ENTRY, find)},
};
