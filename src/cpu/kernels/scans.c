/* Scans of lines that lie side by side in the lanes. A few lines at a time go through all steps, so
 * that their states stay in registers. */
#include "cpu/kernels/vectors.h"

#include <float.h>

enum { WIDTH = LANES(f64), SECTIONS_AT_ONCE = 4 };

typedef f64 vector __attribute__((vector_size(VECTOR_BYTES), aligned(8)));

static const swm_word *input_at(const swm_scan_steps *run, int64_t step, int64_t line) {
    return (const swm_word *)(run->from + step * run->from_pitch) + line;
}

static swm_word *result_at(const swm_scan_steps *run, int64_t step, int64_t line) {
    return (swm_word *)(run->to + step * run->to_pitch) + line;
}

INLINE void scan_line(const swm_scan_steps *given, swm_scan_kind kind, int sections, int64_t line) {
    const swm_scan_steps run = *given;
    const int words = swm_state_words(kind, sections);
    swm_word state[SWM_MOST_STATE_WORDS];
    for (int w = 0; w < words; w++) state[w] = run.states[w * run.stride + line];
    for (int64_t step = 0; step < run.steps; step++)
        *result_at(&run, step, line) =
            swm_scan_step(run.scan, kind, sections, state, *input_at(&run, step, line));
    for (int w = 0; w < words; w++) run.states[w * run.stride + line] = state[w];
}

/* ---- Filters ---- */

/* swm_section_step for `count` sections from `first` on, with `T` holding one line or several.
 * `state` has their words. After the first sections it works in place. */
#define DEFINE_FILTER(T)                                                                           \
    INLINE void sections_##T(const swm_scan_steps *given, int64_t line, int first, int count,      \
                             T *state) {                                                           \
        swm_scan_steps run = *given;                                                               \
        if (first > 0) run.from = run.to, run.from_pitch = run.to_pitch;                           \
        const swm_section *c = run.scan->sections + first;                                         \
        T s[SECTIONS_AT_ONCE][2];                                                                  \
        memcpy(s, state, 2 * sizeof(T) * (size_t)count);                                           \
        for (int64_t step = 0; step < run.steps; step++) {                                         \
            T x = *(const T *)input_at(&run, step, line);                                          \
            EACH_OF_FOUR (k) {                                                                     \
                if (k >= count) break;                                                             \
                const T y = c[k].b0 * x + s[k][0];                                                 \
                s[k][0] = s[k][0] + (c[k].b1 * x + s[k][1]) - c[k].a1 * y;                         \
                s[k][1] = c[k].b2 * x + s[k][1] - c[k].a2 * y;                                     \
                x = y;                                                                             \
            }                                                                                      \
            *(T *)result_at(&run, step, line) = x;                                                 \
        }                                                                                          \
        memcpy(state, s, 2 * sizeof(T) * (size_t)count);                                           \
    }                                                                                              \
                                                                                                   \
    /* False, with the states as they were, if a bad value is met or still remembered. */          \
    static bool filter_##T(const swm_scan_steps *run, int64_t line) {                              \
        enum { LINES = sizeof(T) / sizeof(f64) };                                                  \
        const int sections = run->scan->section_count, words = 2 * sections;                       \
        swm_word *states = run->states + line;                                                     \
        union {                                                                                    \
            T words[2 * SWM_MOST_SECTIONS];                                                        \
            f64 values[2 * SWM_MOST_SECTIONS][LINES];                                              \
        } state;                                                                                   \
        int is_spoiled = 0;                                                                        \
        for (int i = 0; i < LINES; i++) is_spoiled |= states[words * run->stride + i].whole > 1;   \
        if (is_spoiled) return false;                                                              \
        state.words[0] = *(const T *)states;                                                       \
        for (int w = 1; w < words; w++) state.words[w] = *(const T *)(states + w * run->stride);   \
        for (int first = 0; first < sections; first += SECTIONS_AT_ONCE) {                         \
            T *own = state.words + 2L * first;                                                     \
            switch (sections - first) {                                                            \
            case 1: sections_##T(run, line, first, 1, own); break;                                 \
            case 2: sections_##T(run, line, first, 2, own); break;                                 \
            case 3: sections_##T(run, line, first, 3, own); break;                                 \
            default: sections_##T(run, line, first, 4, own); break;                                \
            }                                                                                      \
        }                                                                                          \
        for (int i = 0; i < LINES; i++) is_spoiled |= !swm_is_finite(state.values[0][i]);          \
        if (is_spoiled) return false;                                                              \
        /* After silence a state would stay subnormal, which is slow. */                           \
        for (int w = 0; w < words; w++)                                                            \
            EACH (i, LINES)                                                                        \
                states[w * run->stride + i].real =                                                 \
                    fabs(state.values[w][i]) < DBL_MIN ? 0 : state.values[w][i];                   \
        for (int i = 0; i < LINES; i++) states[words * run->stride + i].whole = 0;                 \
        return true;                                                                               \
    }
// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-sizeof-expression)
DEFINE_FILTER(vector)
DEFINE_FILTER(f64)
// NOLINTEND(bugprone-macro-parentheses,bugprone-sizeof-expression)

static void filter(const swm_scan_steps *run, swm_prefetcher *restrict ahead) {
    const int sections = run->scan->section_count;
    for (int64_t line = 0; line < run->lines;) {
        const int64_t stop = line + (run->lines - line >= WIDTH ? WIDTH : 1);
        swm_prefetch(ahead, run->steps * 3 * sections);
        if (stop - line == WIDTH && filter_vector(run, line)) line = stop;
        for (; line < stop; line++)
            if (!filter_f64(run, line)) scan_line(run, SWM_SCAN_FILTER, sections, line);
    }
}

/* ---- Sums and unwrapping ---- */

/* Each step takes so little that the states can stay in memory, if there are lines enough to hide
 * the wait for them. */
INLINE void scan_lines(const swm_scan_steps *given, swm_scan_kind kind,
                       swm_prefetcher *restrict ahead) {
    const swm_scan_steps run = *given;
    if (run.lines < 4) {
        swm_prefetch(ahead, run.steps * run.lines);
        for (int64_t line = 0; line < run.lines; line++) scan_line(given, kind, 0, line);
        return;
    }
    const f64 period = run.scan->period;
    f64 *restrict first = &run.states[0].real, *restrict second = first + run.stride;
    for (int64_t step = 0; step < run.steps; step++) {
        const f64 *restrict x = &input_at(&run, step, 0)->real;
        f64 *restrict y = &result_at(&run, step, 0)->real;
        swm_prefetch(ahead, run.lines / WIDTH + 1);
        if (kind == SWM_SCAN_SUM) {
            EACH (i, run.lines) y[i] = first[i] += x[i];
        } else if (kind == SWM_SCAN_INTEGER_SUM) {
            EACH (i, run.lines) ((i64 *)y)[i] = ((i64 *)first)[i] += ((const i64 *)x)[i];
        } else if (kind == SWM_SCAN_COMPENSATED_SUM) {
            EACH (i, run.lines) {
                const f64 high = first[i], sum = high + x[i], from_x = sum - high;
                second[i] += (high - (sum - from_x)) + (x[i] - from_x);
                first[i] = sum;
                y[i] = sum + (swm_is_finite(sum) ? second[i] : 0);
            }
        } else {
            EACH (i, run.lines) {
                first[i] += swm_periods_in(x[i] - second[i], period, 0);
                second[i] = x[i];
                y[i] = x[i] - first[i] * period;
            }
        }
    }
}

static void run_steps(const swm_scan_steps *run, swm_prefetcher *restrict ahead) {
    switch (run->scan->kind) {
    case SWM_SCAN_FILTER: filter(run, ahead); break;
    case SWM_SCAN_SUM: scan_lines(run, SWM_SCAN_SUM, ahead); break;
    case SWM_SCAN_COMPENSATED_SUM: scan_lines(run, SWM_SCAN_COMPENSATED_SUM, ahead); break;
    case SWM_SCAN_INTEGER_SUM: scan_lines(run, SWM_SCAN_INTEGER_SUM, ahead); break;
    case SWM_SCAN_UNWRAP: scan_lines(run, SWM_SCAN_UNWRAP, ahead); break;
    }
}

const swm_scan_loops TABLE(scans) = {run_steps};
