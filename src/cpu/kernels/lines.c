/* Loops that work across lines, each value apart from its neighbours. */
#include "cpu/kernels/intrinsics.h"

/* ---- Several lines into one. Four vectors of results stay in registers. ---- */

#define WIDENED(IN, x, nth) ((partial_vector)load_widened((x) + (nth)*BLOCK / 4, TYPE_##IN))
#define WIDEN_PARTIALS(IN, x, assign)                                                              \
    do {                                                                                           \
        partial0 assign WIDENED(IN, x, 0);                                                         \
        partial1 assign WIDENED(IN, x, 1);                                                         \
        partial2 assign WIDENED(IN, x, 2);                                                         \
        partial3 assign WIDENED(IN, x, 3);                                                         \
    } while (0)

/* Only sums have lanes wider than their input. */
#define COMBINE(JOIN, IN, WORK)                                                                    \
    static void JOIN##_lines_##IN##_##WORK(void *out, const char *const *lines, int64_t terms,     \
                                           int64_t count, bool continues,                          \
                                           swm_prefetcher *restrict ahead) {                       \
        const bool widens = WIDENS_BY_HAND && sizeof(IN) < sizeof(WORK);                           \
        PARTIALS(WORK);                                                                            \
        for (int64_t at = 0; at < count; at += BLOCK) {                                            \
            swm_prefetch(ahead, 4 * terms + 4);                                                    \
            WORK *y = (WORK *)out + at;                                                            \
            const IN *x = (const IN *)lines[0] + at;                                               \
            if (widens)                                                                            \
                WIDEN_PARTIALS(IN, x, =);                                                          \
            else                                                                                   \
                WITH_PARTIALS(WORK, partial[i] = (WORK)x[i]);                                      \
            for (int64_t term = 1; term < terms; term++) {                                         \
                x = (const IN *)lines[term] + at;                                                  \
                if (widens)                                                                        \
                    WIDEN_PARTIALS(IN, x, +=);                                                     \
                else                                                                               \
                    WITH_PARTIALS(WORK, partial[i] = JOIN##_##WORK(partial[i], (WORK)x[i]));       \
            }                                                                                      \
            if (continues) WITH_PARTIALS(WORK, partial[i] = JOIN##_##WORK(partial[i], y[i]));      \
            WITH_PARTIALS(WORK, y[i] = partial[i]);                                                \
        }                                                                                          \
    }
#define COMBINE_SUM(IN, WORK) COMBINE(sum, IN, WORK)
#define COMBINE_EXTREMES(T, ...) COMBINE(min, T, T) COMBINE(max, T, T)
#define SUMS(X) LANE_SUMS(X) X(i32, i32) X(f32, f32)
SUMS(COMBINE_SUM)
SWM_REALS(COMBINE_EXTREMES, )

/* A vector from each of four groups at a time. Right to left, since the last vector of a result
 * runs on into the next. The last four groups may overlap those before. */
#define SUM_GROUPS(IN, WORK)                                                                       \
    static void sum_groups_##IN##_##WORK(void *restrict out, const swm_groups *groups,             \
                                         swm_prefetcher *restrict ahead) {                         \
        typedef IN inputs                                                                          \
            __attribute__((vector_size(LANES(WORK) * sizeof(IN)), aligned(sizeof(IN))));           \
        typedef WORK values __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(WORK))));     \
        const swm_groups all = *groups;                                                            \
        for (int64_t next = 0; next < all.number; next += 4) {                                     \
            const int64_t first = swm_min(next, all.number - 4);                                   \
            for (int64_t at = (all.count - 1) & -LANES(WORK); at >= 0; at -= LANES(WORK)) {        \
                swm_prefetch(ahead, 4 * all.terms + 4);                                            \
                const char *line = all.data + first * all.pitch + at * (int64_t)sizeof(IN);        \
                values sums[4];                                                                    \
                EACH_OF_FOUR (v) sums[v] = LOAD_AS_VALUES(IN, WORK, line + v * all.pitch);         \
                for (int64_t term = 1; term < all.terms; term++) {                                 \
                    line += all.count * (int64_t)sizeof(IN);                                       \
                    EACH_OF_FOUR (v) sums[v] += LOAD_AS_VALUES(IN, WORK, line + v * all.pitch);    \
                }                                                                                  \
                EACH_OF_FOUR (v)                                                                   \
                    *(values *)((WORK *)out + (first + v) * all.count + at) = sums[v];             \
            }                                                                                      \
        }                                                                                          \
    }
#define LOAD_AS_VALUES(IN, WORK, from)                                                             \
    (WIDENS_BY_HAND && sizeof(IN) < sizeof(WORK)                                                   \
         ? (values)load_widened(from, TYPE_##IN)                                                   \
         : __builtin_convertvector(*(const inputs *)(from), values))
SUMS(SUM_GROUPS)

#define WEIGH(F, ...)                                                                              \
    static void weigh_##F(void *out, const char *const *lines, const void *weights, int64_t terms, \
                          int64_t count, bool continues, swm_prefetcher *restrict ahead) {         \
        PARTIALS(F);                                                                               \
        for (int64_t at = 0; at < count; at += BLOCK) {                                            \
            swm_prefetch(ahead, 4 * terms + 4);                                                    \
            F *y = (F *)out + at;                                                                  \
            WITH_PARTIALS(F, partial[i] = 0);                                                      \
            if (continues) WITH_PARTIALS(F, partial[i] = y[i]);                                    \
            for (int64_t term = 0; term < terms; term++) {                                         \
                const F *x = (const F *)lines[term] + at;                                          \
                const F weight = ((const F *)weights)[term];                                       \
                WITH_PARTIALS(F, partial[i] = MULTIPLY_ADD(weight, x[i], partial[i]));             \
            }                                                                                      \
            WITH_PARTIALS(F, y[i] = partial[i]);                                                   \
        }                                                                                          \
    }
SWM_FLOATS(WEIGH, )

#define RESAMPLE(F, ...)                                                                           \
    INLINE void resample_vectors_##F(F *y, const F *x, int64_t count, const F *weights,            \
                                     int64_t terms, int vectors) {                                 \
        typedef F some __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(F))));             \
        some sums[4] = {{0}};                                                                      \
        for (int64_t term = 0; term < terms; term++, x += count)                                   \
            EACH_OF_FOUR (v)                                                                       \
                if (v < vectors) sums[v] += weights[term] * ((const some *)x)[v];                  \
        EACH_OF_FOUR (v)                                                                           \
            if (v < vectors) ((some *)y)[v] = sums[v];                                             \
    }                                                                                              \
    static void resample_##F(const swm_resampling *lines, swm_prefetcher *restrict ahead) {        \
        const swm_resampling r = *lines;                                                           \
        F *y = r.out;                                                                              \
        for (int64_t i = 0; i < r.results; i++, y += r.count) {                                    \
            const F *x = (const F *)r.in + (r.terms[i].first - r.first) * r.count;                 \
            const F *weights = (const F *)(r.weights + i * r.weight_pitch);                        \
            const int64_t terms = r.terms[i].stop - r.terms[i].first;                              \
            if (i % 16 == 0) swm_prefetch(ahead, 16 * (terms + 1) * (r.count / LANES(F) + 1));     \
            int64_t at = 0;                                                                        \
            for (; r.count - at > 2 * LANES(F); at += 4 * LANES(F))                                \
                resample_vectors_##F(y + at, x + at, r.count, weights, terms, 4);                  \
            for (; at < r.count; at += LANES(F))                                                   \
                resample_vectors_##F(y + at, x + at, r.count, weights, terms, 1);                  \
        }                                                                                          \
    }
SWM_FLOATS(RESAMPLE, )

#define SCATTER(F, ...)                                                                            \
    static void scatter_##F(const swm_scatter_target *targets, int64_t target_count,               \
                            const char *const *lines, int64_t count,                               \
                            swm_prefetcher *restrict ahead) {                                      \
        PARTIALS(F);                                                                               \
        for (int64_t at = 0; at < count; at += BLOCK) {                                            \
            swm_prefetch(ahead, 16 * target_count);                                                \
            F x[SWM_FEW_LINES][BLOCK];                                                             \
            EACH_OF_FOUR (line)                                                                    \
                EACH (i, BLOCK) x[line][i] = ((const F *)lines[line])[at + i];                     \
            for (const swm_scatter_target *target = targets; target < targets + target_count;      \
                 target++) {                                                                       \
                F *y = (F *)target->out + at;                                                      \
                const F *weight = (const F *)target->weights;                                      \
                WITH_PARTIALS(F, partial[i] = 0);                                                  \
                if (target->continues) WITH_PARTIALS(F, partial[i] = y[i]);                        \
                EACH_OF_FOUR (line) {                                                              \
                    if (line < target->first || line >= target->stop) continue;                    \
                    const F own = *weight++;                                                       \
                    WITH_PARTIALS(F, partial[i] = MULTIPLY_ADD(own, x[line][i], partial[i]));      \
                }                                                                                  \
                WITH_PARTIALS(F, y[i] = partial[i]);                                               \
            }                                                                                      \
        }                                                                                          \
    }
SWM_FLOATS(SCATTER, )

#define SETTLE(F, ...)                                                                             \
    static void settle_##F(void *restrict high, void *restrict low, int64_t count) {               \
        F *sums = high;                                                                            \
        F *rests = low;                                                                            \
        EACH (i, (count + LANES(F) - 1) & -LANES(F)) {                                             \
            const F sum = sums[i] + rests[i];                                                      \
            const F lost = rests[i] - (sum - sums[i]);                                             \
            rests[i] = sum - sum == 0 ? lost : 0;                                                  \
            sums[i] = sum;                                                                         \
        }                                                                                          \
    }
SWM_FLOATS(SETTLE, )

/* ---- Moving windows, after van Herk, Gil and Werman ---- */

/* Does `statement` for each i below `count`: in whole blocks, and then the rest. */
#define EACH_WITH_LOOKAHEAD(T, i, count, statement)                                                \
    do {                                                                                           \
        int64_t at = 0;                                                                            \
        for (; at + 4 * LANES(T) <= (count); at += 4 * LANES(T)) {                                 \
            swm_prefetch(ahead, 16);                                                               \
            EACH (lane, 4 * LANES(T)) {                                                            \
                const int64_t i = at + lane;                                                       \
                statement;                                                                         \
            }                                                                                      \
        }                                                                                          \
        EACH (lane, (count)-at) {                                                                  \
            const int64_t i = at + lane;                                                           \
            statement;                                                                             \
        }                                                                                          \
    } while (0)

INLINE void swap_blocks(swm_window *window) {
    *window = (swm_window){.blocks = {window->blocks[1], window->blocks[0]},
                           .sizes = {window->sizes[1], window->sizes[0]},
                           .prefix = window->prefix};
}

/* A running result has type CARRY: START makes one from a value, and VALUE gives it back. */
#define WINDOW(NAME, REDUCTION, T, CARRY, START, JOIN, VALUE)                                      \
    static void NAME##_suffixes(const swm_window *window, int block, int64_t count) {              \
        CARRY *suffix = window->prefix;                                                            \
        T *line = (T *)window->blocks[block] + (window->sizes[block] - 1) * count;                 \
        if (sizeof(CARRY) > sizeof(T))                                                             \
            EACH (i, count) suffix[i] = START(line[i]);                                            \
        for (int64_t left = window->sizes[block] - 1; left > 0; left--) {                          \
            const T *later = line;                                                                 \
            line -= count;                                                                         \
            if (sizeof(CARRY) > sizeof(T)) {                                                       \
                EACH (i, count) {                                                                  \
                    suffix[i] = JOIN(suffix[i], line[i]);                                          \
                    line[i] = (T)VALUE(suffix[i]);                                                 \
                }                                                                                  \
            } else {                                                                               \
                EACH (i, count) line[i] = REDUCTION##_##T(later[i], line[i]);                      \
            }                                                                                      \
        }                                                                                          \
    }                                                                                              \
    static void NAME(swm_window *window, void *restrict out, const void *restrict line,            \
                     int64_t count, swm_prefetcher *restrict ahead) {                              \
        const T *x = line;                                                                         \
        const T *other = (const T *)window->blocks[1];                                             \
        T *y = out;                                                                                \
        T *slot = (T *)window->blocks[0] + window->phase * count;                                  \
        CARRY *prefix = window->prefix;                                                            \
        if (window->sizes[1] == 0) {                                                               \
            EACH_WITH_LOOKAHEAD(T, i, count, {                                                     \
                y[i] = REDUCTION##_##T(slot[i], x[i]);                                             \
                slot[i] = x[i];                                                                    \
            });                                                                                    \
            return;                                                                                \
        }                                                                                          \
        for (int block = 0; window->is_fresh && block < 2; block++)                                \
            NAME##_suffixes(window, block, count);                                                 \
        window->is_fresh = false;                                                                  \
        if (window->phase == 0)                                                                    \
            EACH_WITH_LOOKAHEAD(T, i, count,                                                       \
                                WINDOW_STEP(REDUCTION, T, CARRY, START(value), VALUE));            \
        else                                                                                       \
            EACH_WITH_LOOKAHEAD(T, i, count,                                                       \
                                WINDOW_STEP(REDUCTION, T, CARRY, JOIN(prefix[i], value), VALUE));  \
        if (++window->phase < window->sizes[0]) return;                                            \
        NAME##_suffixes(window, 0, count);                                                         \
        swap_blocks(window);                                                                       \
    }
#define WINDOW_STEP(REDUCTION, T, CARRY, next_prefix, VALUE)                                       \
    do {                                                                                           \
        const T value = x[i];                                                                      \
        const CARRY joined = next_prefix;                                                          \
        y[i] = REDUCTION##_##T(REDUCTION##_##T(slot[i], other[i]), (T)VALUE(joined));              \
        prefix[i] = joined;                                                                        \
        slot[i] = value;                                                                           \
    } while (0)
#define PLAIN_WINDOW(JOIN, T) WINDOW(JOIN##_window_##T, JOIN, T, T, , JOIN##_##T, )
#define EXTREME_WINDOWS(T, ...) PLAIN_WINDOW(min, T) PLAIN_WINDOW(max, T)
SWM_REALS(EXTREME_WINDOWS, )
PLAIN_WINDOW(sum, i32)
PLAIN_WINDOW(sum, i64)
PLAIN_WINDOW(sum, f32)
PLAIN_WINDOW(sum, f64)

INLINE swm_total total_of(f64 x) { return (swm_total){x, 0}; }
INLINE swm_total total_with(swm_total total, f64 x) { return swm_total_merge(total, total_of(x)); }
WINDOW(long_sum_f32, sum, f32, f64, , sum_f64, )
WINDOW(long_sum_f64, sum, f64, swm_total, total_of, total_with, swm_total_value)

/* Goes through `count` values of each line, from number `first` on. If that is a constant, the
 * running results stay in registers. The middle is joined last, so that a long sum is not rounded
 * again with each small term. It also serves an extreme as the suffix of nothing, since taking it
 * twice does no harm. */
#define ENDS(JOIN, T, is_sum)                                                                      \
    INLINE void JOIN##_suffixes_##T(T *restrict y, const swm_window_ends *ends, int64_t stop,      \
                                    int64_t first, int64_t count) {                                \
        const T *start = ends->start;                                                              \
        const int64_t line = ends->line;                                                           \
        int64_t at = stop + first;                                                                 \
        T suffix[SWM_LEAST_LINE_BYTES / sizeof(T)];                                                \
        EACH (i, count) suffix[i] = y[at + i];                                                     \
        for (at -= line; at >= 0; at -= line)                                                      \
            EACH (i, count) y[at + i] = suffix[i] = JOIN##_##T(suffix[i], start[at + i]);          \
        for (int64_t i = 0; i < at + count; i++) y[i] = JOIN##_##T(y[i + line], start[i]);         \
    }                                                                                              \
    INLINE void JOIN##_prefixes_##T(T *restrict y, T *restrict total, const swm_window_ends *ends, \
                                    int64_t first, int64_t count,                                  \
                                    swm_prefetcher *restrict ahead) {                              \
        const T *end = ends->end, *middle = (const T *)ends->middle + first;                       \
        const int64_t line = ends->line, stop = ends->end_count;                                   \
        const T *next_start = (const T *)ends->start + stop;                                       \
        int64_t at = first;                                                                        \
        T prefix[SWM_LEAST_LINE_BYTES / sizeof(T)];                                                \
        EACH (i, count) prefix[i] = (is_sum) ? 0 : end[at + i];                                    \
        for (; at + count <= stop; at += line) {                                                   \
            swm_prefetch(ahead, 16);                                                               \
            __builtin_prefetch(next_start + at, 0, 2);                                             \
            __builtin_prefetch(next_start + at + SWM_CACHE_LINE / sizeof(T), 0, 2);                \
            EACH (i, count) {                                                                      \
                prefix[i] = JOIN##_##T(prefix[i], end[at + i]);                                    \
                y[at + i] = JOIN##_##T(JOIN##_##T(y[at + i], prefix[i]), middle[i]);               \
            }                                                                                      \
        }                                                                                          \
        EACH (i, count) total[first + i] = prefix[i];                                              \
        for (int64_t i = 0; at + i < stop; i++)                                                    \
            y[at + i] = JOIN##_##T(                                                                \
                JOIN##_##T(y[at + i], JOIN##_##T(total[first + i], end[at + i])), middle[i]);      \
    }                                                                                              \
    static void JOIN##_ends_##T(void *restrict out, void *restrict total,                          \
                                const swm_window_ends *ends, swm_prefetcher *restrict ahead) {     \
        enum { LEAST = SWM_LEAST_LINE_BYTES / sizeof(T) };                                         \
        const int64_t rest = ends->line - LEAST, lead = ends->line - ends->item;                   \
        const T *middle = ends->middle;                                                            \
        T *y = out;                                                                                \
        /* Suffixes go by the same lines of `out` as prefixes, so both can be aligned. */          \
        const int64_t odd = (ends->start_count - lead) % ends->line,                               \
                      stop = ends->start_count - odd;                                              \
        EACH (i, ends->line) y[ends->start_count + i] = (is_sum) ? 0 : middle[i];                  \
        EACH (i, odd) y[stop + i] = ((const T *)ends->start)[stop + i];                            \
        JOIN##_suffixes_##T(y, ends, stop, 0, LEAST);                                              \
        if (rest) JOIN##_suffixes_##T(y, ends, stop, LEAST, rest);                                 \
        EACH (i, lead) y[i] = JOIN##_##T(y[i], middle[ends->item + i]);                            \
        JOIN##_prefixes_##T(y + lead, total, ends, 0, LEAST, ahead);                               \
        if (rest) JOIN##_prefixes_##T(y + lead, total, ends, LEAST, rest, ahead);                  \
    }
#define EXTREME_ENDS(T, ...) ENDS(min, T, false) ENDS(max, T, false)
SWM_REALS(EXTREME_ENDS, )
ENDS(sum, i32, true)
ENDS(sum, i64, true)
ENDS(sum, f32, true)
ENDS(sum, f64, true)

/* ---- Lanes that need more than one number ---- */

/* The first NaN beats every other value. */
#define ARG(NAME, T, KEEPS)                                                                        \
    static void NAME##_##T(const swm_lanes *lanes, const void *restrict line, int64_t count,       \
                           i32 term) {                                                             \
        T *best = lanes->values;                                                                   \
        i32 *terms = lanes->terms;                                                                 \
        const T *x = line;                                                                         \
        if (term == 0) {                                                                           \
            memcpy(best, x, (size_t)count * sizeof(T));                                            \
            memset(terms, 0, (size_t)count * sizeof(i32));                                         \
            return;                                                                                \
        }                                                                                          \
        EACH (i, (count + VECTOR_BYTES - 1) & -VECTOR_BYTES) {                                     \
            const T old = best[i];                                                                 \
            const T value = x[i];                                                                  \
            const i32 old_term = terms[i];                                                         \
            const bool wins = !(old KEEPS value) & (old == old);                                   \
            best[i] = wins ? value : old;                                                          \
            terms[i] = old_term + ((term - old_term) & -(i32)wins);                                \
        }                                                                                          \
    }
#define ARGS(T, ...) ARG(argmin, T, <=) ARG(argmax, T, >=)
SWM_REALS(ARGS, )

/* Welford's update, on distances from the first term. */
#define SPREAD(T)                                                                                  \
    static void spread_##T(const swm_lanes *lanes, const void *restrict line, int64_t count,       \
                           i32 term) {                                                             \
        f64 *pivots = lanes->values;                                                               \
        f64 *offsets = lanes->offsets;                                                             \
        f64 *squares = lanes->squares;                                                             \
        const T *x = line;                                                                         \
        const int64_t whole = (count + LANES(f32) - 1) & -LANES(f32);                              \
        const f64 share = 1.0 / (term + 1);                                                        \
        if (term == 0)                                                                             \
            EACH (i, whole) {                                                                      \
                pivots[i] = (f64)x[i];                                                             \
                offsets[i] = squares[i] = 0;                                                       \
            }                                                                                      \
        EACH (i, whole) {                                                                          \
            const f64 away = distance_##T(x[i], pivots[i]) - offsets[i];                           \
            offsets[i] += away * share;                                                            \
            squares[i] += away * (away - away * share);                                            \
        }                                                                                          \
    }
SPREAD(i64)
SPREAD(f32)
SPREAD(f64)

#define SUM_ENTRY(IN, WORK) [SWM_SUM][TYPE_##IN][TYPE_##WORK] = sum_lines_##IN##_##WORK,
#define GROUP_ENTRY(IN, WORK) [TYPE_##IN][TYPE_##WORK] = sum_groups_##IN##_##WORK,
#define EXTREME_ENTRIES(T, ...)                                                                    \
    [SWM_MIN][TYPE_##T][TYPE_##T] = min_lines_##T##_##T,                                           \
    [SWM_MAX][TYPE_##T][TYPE_##T] = max_lines_##T##_##T,
#define ENTRY(T, NAME) [TYPE_##T] = NAME##_##T,

const swm_line_loops TABLE(lines) = {
    .combine = {SUMS(SUM_ENTRY) SWM_REALS(EXTREME_ENTRIES, )},
    .sum_groups = {SUMS(GROUP_ENTRY)},
    .weigh = {SWM_FLOATS(ENTRY, weigh)},
    .scatter = {SWM_FLOATS(ENTRY, scatter)},
    .resample = {SWM_FLOATS(ENTRY, resample)},
    .settle = {SWM_FLOATS(ENTRY, settle)},
    .window = {[SWM_SUM] = {ENTRY(i32, sum_window) ENTRY(i64, sum_window)
                                SWM_FLOATS(ENTRY, sum_window)},
               [SWM_MIN] = {SWM_REALS(ENTRY, min_window)},
               [SWM_MAX] = {SWM_REALS(ENTRY, max_window)}},
    .join_ends = {[SWM_SUM] = {ENTRY(i32, sum_ends) ENTRY(i64, sum_ends)
                                   SWM_FLOATS(ENTRY, sum_ends)},
                  [SWM_MIN] = {SWM_REALS(ENTRY, min_ends)},
                  [SWM_MAX] = {SWM_REALS(ENTRY, max_ends)}},
    .long_sum = {SWM_FLOATS(ENTRY, long_sum)},
    .lane = {[SWM_ARGMIN] = {SWM_REALS(ENTRY, argmin)},
             [SWM_ARGMAX] = {SWM_REALS(ENTRY, argmax)},
             [SWM_STD] = {ENTRY(i64, spread) SWM_FLOATS(ENTRY, spread)}},
};
