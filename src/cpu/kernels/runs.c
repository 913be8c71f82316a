/* Loops that reduce neighbouring values. Each keeps a fixed number of partial results, so that it
 * vectorises with no leave to reorder, and blanks the lanes past the end of a run. */
#include "cpu/kernels/intrinsics.h"

/* The number of each lane, in the lanes' own type. */
#define FOUR(n) n, n + 1, n + 2, n + 3
#define SIXTEEN(n) FOUR(n), FOUR(n + 4), FOUR(n + 8), FOUR(n + 12)
#define SIXTY_FOUR(n) SIXTEEN(n), SIXTEEN(n + 16), SIXTEEN(n + 32), SIXTEEN(n + 48)
#define NUMBERS(T, ...) static const T numbers_##T[] = {SIXTY_FOUR(0), SIXTY_FOUR(64)};
SWM_REALS(NUMBERS, )

/* Joins the `BLOCK` partial results in halves, until there is one for each part. */
#define HALVE(JOIN, partial, half)                                                                 \
    EACH (i, (half) < BLOCK ? (half) : 0) (partial)[i] = JOIN((partial)[i], (partial)[i + (half)])
#define JOIN_HALVES(JOIN, partial, parts)                                                          \
    HALVE(JOIN, partial, 64);                                                                      \
    HALVE(JOIN, partial, 32);                                                                      \
    HALVE(JOIN, partial, 16);                                                                      \
    HALVE(JOIN, partial, 8);                                                                       \
    HALVE(JOIN, partial, 4);                                                                       \
    HALVE(JOIN, partial, 2);                                                                       \
    if ((parts) == 1) (partial)[0] = JOIN((partial)[0], (partial)[1])

/* Reduces TERM, an expression of `at + i`, over `length` lanes into `out`. */
#define REDUCE(WORK, JOIN, NEUTRAL, TERM, length, parts, out)                                      \
    do {                                                                                           \
        enum { BLOCK = (sizeof(WORK) == 8 ? 4 : 2) * LANES(WORK) };                                \
        WORK partial[BLOCK];                                                                       \
        int64_t at = ((length)-1) & -BLOCK;                                                        \
        const WORK left = (WORK)((length)-at - 1);                                                 \
        EACH (i, BLOCK) partial[i] = TERM;                                                         \
        EACH (i, BLOCK) partial[i] = numbers_##WORK[i] <= left ? partial[i] : (NEUTRAL);           \
        swm_prefetch(ahead, 16);                                                                   \
        for (at = 0; at + 2L * BLOCK < (length); at += BLOCK) {                                    \
            swm_prefetch(ahead, 8);                                                                \
            EACH (i, BLOCK) partial[i] = JOIN(partial[i], TERM);                                   \
            at += BLOCK;                                                                           \
            EACH (i, BLOCK) partial[i] = JOIN(partial[i], TERM);                                   \
        }                                                                                          \
        if (at + BLOCK < (length))                                                                 \
            EACH (i, BLOCK) partial[i] = JOIN(partial[i], TERM);                                   \
        JOIN_HALVES(JOIN, partial, parts);                                                         \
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
        swm_prefetcher *restrict ahead = runs->ahead;                                              \
        WORK *out = lanes->values;                                                                 \
        EACH_RUN (IN, x, runs)                                                                     \
            REDUCE(WORK, sum_##WORK, 0, (WORK)x[at + i], length, parts, out + run * parts);        \
    }
LANE_SUMS(SUM)

/* Widening takes longer than reading, so values of a long run are first added in fours as f32. That
 * rounds twice, well within what is promised, but may overflow where an f64 would not. */
static void sum_runs_in_fours(const swm_lanes *lanes, const swm_runs *runs) {
    const int parts = runs->parts;
    const int64_t length = runs->count * parts, whole = length & -(4 * LANES(f32));
    if (whole < 16 * LANES(f32)) {
        sum_runs_f32(lanes, runs);
        return;
    }
    swm_prefetcher *restrict ahead = runs->ahead;
    EACH_RUN (f32, x, runs) {
        f64 sum[2] = {0, 0};
        enum { BLOCK = LANES(f32) };
        f64 all_lanes[BLOCK] = {0};
        for (const f32 *at = x; at < x + whole; at += 4L * BLOCK) {
            swm_prefetch(ahead, 8);
            EACH (i, BLOCK)
                all_lanes[i] += (at[i] + at[i + BLOCK]) + (at[i + 2L * BLOCK] + at[i + 3L * BLOCK]);
        }
        JOIN_HALVES(sum_f64, all_lanes, parts);
        const int64_t done = swm_is_finite(all_lanes[0] + all_lanes[parts - 1]) ? whole : 0;
        if (done < length)
            sum_runs_f32(
                &(swm_lanes){.values = sum},
                &(swm_runs){(const char *)(x + done), 0, 1, (length - done) / parts, parts, ahead});
        for (int part = 0; part < parts; part++)
            ((f64 *)lanes->values)[run * parts + part] = sum[part] + (done ? all_lanes[part] : 0);
    }
}

#define EXTREME(T, JOIN)                                                                           \
    static void JOIN##_runs_##T(const swm_lanes *lanes, const swm_runs *runs) {                    \
        const int64_t length = runs->count;                                                        \
        swm_prefetcher *restrict ahead = runs->ahead;                                              \
        T *out = lanes->values;                                                                    \
        EACH_RUN (T, x, runs) {                                                                    \
            const T first = x[0];                                                                  \
            REDUCE(T, JOIN##_##T, first, x[at + i], length, 1, out + run);                         \
        }                                                                                          \
    }
SWM_REALS(EXTREME, min)
SWM_REALS(EXTREME, max)

/* Four runs at a time share the loads of their weights. */
#define DOT(F, BITS)                                                                               \
    INLINE void dot_four_##F(f64 *out, const char *data, int64_t pitch, int64_t length, int parts, \
                             const F *w) {                                                         \
        enum { BLOCK = LANES(F) };                                                                 \
        typedef F values __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(F))));           \
        typedef BITS bits __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(F))));          \
        const int64_t last = (length - 1) & -BLOCK;                                                \
        const bits is_inside = *(const bits *)numbers_##BITS < (BITS)(length - last);              \
        values sums[4];                                                                            \
        EACH_OF_FOUR (run) {                                                                       \
            const values tail = *(const values *)((const F *)(data + run * pitch) + last);         \
            sums[run] = (values)((bits)(tail * *(const values *)(w + last)) & is_inside);          \
        }                                                                                          \
        for (int64_t at = 0; at < last; at += BLOCK)                                               \
            EACH_OF_FOUR (run)                                                                     \
                sums[run] += *(const values *)((const F *)(data + run * pitch) + at) *             \
                             *(const values *)(w + at);                                            \
        EACH_OF_FOUR (run) {                                                                       \
            F partial[BLOCK];                                                                      \
            *(values *)partial = sums[run];                                                        \
            JOIN_HALVES(sum_##F, partial, parts);                                                  \
            out[0] = partial[0];                                                                   \
            if (parts == 2) out[1] = partial[1];                                                   \
            out += parts;                                                                          \
        }                                                                                          \
    }                                                                                              \
    static void dot_##F(f64 *out, const swm_runs *runs, const void *weights) {                     \
        const int parts = runs->parts;                                                             \
        const int64_t length = runs->count * parts;                                                \
        swm_prefetcher *restrict ahead = runs->ahead;                                              \
        const F *w = weights;                                                                      \
        int64_t run = 0;                                                                           \
        for (; run + 4 <= runs->number; run += 4) {                                                \
            swm_prefetch(ahead, 16 + 8 * length / LANES(F));                                       \
            dot_four_##F(out + run * parts, runs->data + run * runs->pitch, runs->pitch, length,   \
                         parts, w);                                                                \
        }                                                                                          \
        for (; run < runs->number; run++) {                                                        \
            const F *x = (const F *)(runs->data + run * runs->pitch);                              \
            REDUCE(F, sum_##F, 0, w[at + i] * x[at + i], length, parts, out + run * parts);        \
        }                                                                                          \
    }
DOT(f32, i32)
DOT(f64, i64)

/* Doubles the window of `level`, and puts the old one in front of `sum` if that bit of `terms` is
 * set. Blocks are done backwards, so the vector that follows each is known from the one before. */
#define LATER(vectors, v, by)                                                                      \
    (values) SHIFTED((f32_vector)(vectors)[v], (f32_vector)(vectors)[(v) + 1],                     \
                     (by) * (int)sizeof(vectors)[0][0] / 4)
#define DOUBLE_WINDOW(size)                                                                        \
    do {                                                                                           \
        if ((size) * sizeof level[0][0] >= VECTOR_BYTES) break;                                    \
        if (terms & (size)) {                                                                      \
            sum[4] = next_sum[size], next_sum[size] = sum[0];                                      \
            EACH_OF_FOUR (v) sum[v] = level[v] + LATER(sum, v, size);                              \
        }                                                                                          \
        level[4] = next_level[size], next_level[size] = level[0];                                  \
        EACH_OF_FOUR (v) level[v] += LATER(level, v, size);                                        \
    } while (0)
#define SHORT_SUMS(T)                                                                              \
    static void short_sums_##T(void *out, void *whole, const void *in, int64_t count,              \
                               int64_t terms, swm_prefetcher *restrict ahead) {                    \
        typedef T values __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(T))));           \
        values next_level[9] = {0}, next_sum[9] = {0}, next_longer[SWM_SHORT_SUM_VECTORS] = {0};   \
        for (int64_t at = (count - 1) / LANES(T) & -4; at >= 0; at -= 4) {                         \
            swm_prefetch(ahead, 40);                                                               \
            values level[5], sum[5];                                                               \
            EACH_OF_FOUR (v) level[v] = ((const values *)in)[at + v], sum[v] = (values){0};        \
            DOUBLE_WINDOW(1);                                                                      \
            DOUBLE_WINDOW(2);                                                                      \
            DOUBLE_WINDOW(4);                                                                      \
            DOUBLE_WINDOW(8);                                                                      \
            if (whole) {                                                                           \
                EACH_OF_FOUR (v) ((values *)whole)[at + v] = level[v];                             \
            }                                                                                      \
            for (int64_t k = 0; k < terms / LANES(T); k++) {                                       \
                sum[4] = next_longer[k], next_longer[k] = sum[0];                                  \
                EACH_OF_FOUR (v) sum[v] = level[v] + sum[v + 1];                                   \
            }                                                                                      \
            EACH_OF_FOUR (v) ((values *)out)[at + v] = sum[v];                                     \
        }                                                                                          \
    }
SHORT_SUMS(i32)
SHORT_SUMS(f32)
SHORT_SUMS(f64)

/* A result is a suffix of one block of `terms` vectors, and a prefix of the next. */
#define SPACED_SUMS(T)                                                                             \
    static void spaced_sums_##T(void *restrict sums, const void *restrict rests, int64_t count,    \
                                int64_t terms, swm_prefetcher *restrict ahead) {                   \
        typedef T values __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(T))));           \
        const int64_t vectors = (count + LANES(T) - 1) / LANES(T);                                 \
        for (int64_t first = 0; first < vectors; first += terms) {                                 \
            swm_prefetch(ahead, 6 * terms);                                                        \
            values *block = (values *)sums + first;                                                \
            values suffix = block[terms - 1], prefix = {0};                                        \
            for (int64_t v = terms - 2; v >= 0; v--) block[v] = suffix += block[v];                \
            for (int64_t v = 0; v < swm_min(terms, vectors - first); v++) {                        \
                block[v] += rests ? prefix + ((const values *)rests)[first + v] : prefix;          \
                prefix += block[terms + v];                                                        \
            }                                                                                      \
        }                                                                                          \
    }
SPACED_SUMS(i32)
SPACED_SUMS(f32)
SPACED_SUMS(f64)

/* Two sweeps: for the mean, and for the distances from it. */
INLINE f64 square(f64 x) { return x * x; }
#define SPREAD(T)                                                                                  \
    static void spread_runs_##T(const swm_lanes *lanes, const swm_runs *runs) {                    \
        enum { MOST = 4 * LANES(f64) };                                                            \
        const int parts = runs->parts;                                                             \
        const int64_t length = runs->count * parts;                                                \
        swm_prefetcher *restrict ahead = runs->ahead;                                              \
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

#define SEARCHES(T, ...)                                                                           \
    typedef T T##_values __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(T))));           \
    /* If a value is NaN, so is `best`. */                                                         \
    INLINE int64_t index_of_##T(const T *x, int64_t count, T best) {                               \
        for (int64_t at = 0; at < count; at += LANES(T)) {                                         \
            const T##_values some = *(const T##_values *)(x + at);                                 \
            const int byte = first_set((vector)(best == best ? some == best : some != some));      \
            if (byte < VECTOR_BYTES) return at + byte / (int)sizeof(T);                            \
        }                                                                                          \
        return 0;                                                                                  \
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
SWM_REALS(SEARCHES, )

/* Values are compared as AS, with `least`. */
#define MARK(T, AS, least, is_within_reach)                                                        \
    static void mark_##T(u32 *restrict words, const void *restrict values, int64_t count,          \
                         f64 level) {                                                              \
        enum { BLOCK = 256 };                                                                      \
        memset(words, 0, (size_t)swm_divide_up(count, 32) * sizeof *words);                        \
        if (!(is_within_reach)) return;                                                            \
        const AS bound = (AS)(least);                                                              \
        const T *x = values;                                                                       \
        int64_t at = 0;                                                                            \
        for (; at + BLOCK <= count; at += BLOCK) {                                                 \
            for (size_t line = 0; line < BLOCK * sizeof(T); line += SWM_CACHE_LINE)                \
                __builtin_prefetch((const char *)(x + at) + 2048 + line, 0, 2);                    \
            u8 flags[BLOCK];                                                                       \
            EACH (i, BLOCK) flags[i] = (AS)x[at + i] >= bound ? 0xff : 0;                          \
            for (int64_t i = 0; i < BLOCK; i += 32) words[(at + i) >> 5] = bits_of(flags + i);     \
        }                                                                                          \
        for (; at < count; at++) words[at >> 5] |= (u32)((AS)x[at] >= bound) << (at & 31);         \
    }
#define MARK_WHOLE(T) MARK(T, T, fmax(ceil(level), SWM_LOWEST_##T), level <= SWM_HIGHEST_##T)
MARK_WHOLE(u8)
MARK_WHOLE(i8)
MARK_WHOLE(u16)
MARK_WHOLE(i16)
MARK_WHOLE(u32)
MARK_WHOLE(i32)
MARK(i64, f64, level, true)
MARK(f32, f32, level, true)
MARK(f64, f64, level, true)

#define ENTRY(T, NAME) [TYPE_##T] = NAME##_##T,

const swm_run_loops TABLE(runs) = {
    .reduce = {[SWM_SUM] = {SWM_REALS(ENTRY, sum_runs)},
               [SWM_MIN] = {SWM_REALS(ENTRY, min_runs)},
               [SWM_MAX] = {SWM_REALS(ENTRY, max_runs)},
               [SWM_ARGMIN] = {SWM_REALS(ENTRY, argmin_runs)},
               [SWM_ARGMAX] = {SWM_REALS(ENTRY, argmax_runs)},
               [SWM_STD] = {ENTRY(i64, spread_runs) SWM_FLOATS(ENTRY, spread_runs)}},
    .sum_in_fours = sum_runs_in_fours,
    .dot = {SWM_FLOATS(ENTRY, dot)},
    .short_sums = {ENTRY(i32, short_sums) SWM_FLOATS(ENTRY, short_sums)},
    .spaced_sums = {ENTRY(i32, spaced_sums) SWM_FLOATS(ENTRY, spaced_sums)},
    .vector_bytes = VECTOR_BYTES,
    .mark = {SWM_REALS(ENTRY, mark)},
};
