/* Scans of lines that lie side by side in the lanes. A few lines at a time go through all steps, so
 * that their states stay in registers. */
#include "cpu/kernels/vectors.h"

#include <float.h>

enum { WIDTH = LANES(f64) };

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
    for (int64_t step = 0; step < run.steps; step++) {
        if (kind == SWM_SCAN_SUM)
            ((f32 *)(run.to + step * run.to_pitch))[line] =
                (f32)(state[0].real += ((const f32 *)(run.from + step * run.from_pitch))[line]);
        else
            *result_at(&run, step, line) =
                swm_scan_step(run.scan, kind, sections, state, *input_at(&run, step, line), true);
    }
    for (int w = 0; w < words; w++) run.states[w * run.stride + line] = state[w];
}

/* ---- Filters ---- */

/* swm_section_step for `count` sections from `first` on, and for N neighbouring values of the type
 * T, which holds one line or several. After the first sections it works in place. */
#define DEFINE_FILTER(NAME, T, N, AT_ONCE)                                                         \
    INLINE void sections_##NAME(const swm_scan_steps *given, int64_t line, int first, int count,   \
                                T(*state)[N]) {                                                    \
        swm_scan_steps run = *given;                                                               \
        if (first > 0) run.from = run.to, run.from_pitch = run.to_pitch;                           \
        const swm_section *sections = run.scan->sections + first;                                  \
        T s[AT_ONCE][2][N];                                                                        \
        EACH_OF_FOUR (k)                                                                           \
            EACH_OF_FOUR (i)                                                                       \
                if (k < count && i < N)                                                            \
                    s[k][0][i] = state[2L * k][i], s[k][1][i] = state[2L * k + 1][i];              \
        for (int64_t step = 0; step < run.steps; step++) {                                         \
            T x[N];                                                                                \
            EACH_OF_FOUR (i)                                                                       \
                if (i < N) x[i] = ((const T *)input_at(&run, step, line))[i];                      \
            EACH_OF_FOUR (k)                                                                       \
                EACH_OF_FOUR (i) {                                                                 \
                    if (k >= count || i >= N) break;                                               \
                    const swm_section *c = sections + k;                                           \
                    const T y = c->b0 * x[i] + s[k][0][i];                                         \
                    s[k][0][i] = s[k][0][i] + (c->b1 * x[i] + s[k][1][i]) - c->a1 * y;             \
                    s[k][1][i] = c->b2 * x[i] + s[k][1][i] - c->a2 * y;                            \
                    x[i] = y;                                                                      \
                }                                                                                  \
            EACH_OF_FOUR (i)                                                                       \
                if (i < N) ((T *)result_at(&run, step, line))[i] = x[i];                           \
        }                                                                                          \
        EACH_OF_FOUR (k)                                                                           \
            EACH_OF_FOUR (i)                                                                       \
                if (k < count && i < N)                                                            \
                    state[2L * k][i] = s[k][0][i], state[2L * k + 1][i] = s[k][1][i];              \
    }                                                                                              \
                                                                                                   \
    /* False, with the states as they were, if a bad value is met or still remembered. */          \
    static bool filter_##NAME(const swm_scan_steps *run, int64_t line) {                           \
        enum { LINES = N * sizeof(T) / sizeof(f64) };                                              \
        const int64_t sections = run->scan->section_count, words = 2 * sections,                   \
                      stride = run->stride;                                                        \
        swm_word *const states = run->states + line, *const spoils = states + words * stride;      \
        union {                                                                                    \
            T words[2 * SWM_MOST_SECTIONS][N];                                                     \
            f64 values[2 * SWM_MOST_SECTIONS][LINES];                                              \
        } state;                                                                                   \
        int64_t spoiled = 0;                                                                       \
        for (int i = 0; i < LINES; i++) spoiled |= spoils[i].whole > 1;                            \
        if (spoiled) return false;                                                                 \
        memcpy(state.words[0], states, sizeof state.words[0]);                                     \
        for (int w = 1; w < words; w++)                                                            \
            memcpy(state.words[w], states + w * stride, sizeof state.words[0]);                    \
        for (int first = 0; first < sections; first += AT_ONCE) {                                  \
            T(*own)[N] = state.words + 2L * first;                                                 \
            EACH_OF_FOUR (k)                                                                       \
                if (k < AT_ONCE && swm_min(sections - first, AT_ONCE) == k + 1)                    \
                    sections_##NAME(run, line, first, k + 1, own);                                 \
        }                                                                                          \
        T sum[N] = {0};                                                                            \
        for (int w = 0; w < words; w++)                                                            \
            EACH_OF_FOUR (i)                                                                       \
                if (i < N) sum[i] += state.words[w][i];                                            \
        for (int i = 0; i < LINES; i++) spoiled |= !swm_is_finite(((const f64 *)sum)[i]);          \
        if (spoiled) return false;                                                                 \
        /* After silence a state would stay subnormal, which is slow. */                           \
        for (int w = 0; w < words; w++) {                                                          \
            f64 *restrict to = &states[w * stride].real;                                           \
            EACH (i, LINES) to[i] = fabs(state.values[w][i]) < DBL_MIN ? 0 : state.values[w][i];   \
        }                                                                                          \
        memset(spoils, 0, sizeof state.words[0]);                                                  \
        return true;                                                                               \
    }
/* Two vectors share each coefficient, and hide each other's latency. With 16 registers, they leave
 * room for the states of two sections. */
// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-sizeof-expression)
DEFINE_FILTER(pair, vector, 2, (VECTOR_BYTES == 64 ? 4 : 2))
DEFINE_FILTER(vector, vector, 1, 4)
DEFINE_FILTER(line, f64, 1, 4)
// NOLINTEND(bugprone-macro-parentheses,bugprone-sizeof-expression)

/* For some neighbouring lines among which are bad values: zeros are filtered in their place, and
 * the results are spoiled afterwards. Gives the steps that it did, which stop short of an overflow.
 */
INLINE int64_t filter_past_bad_values(const swm_scan_steps *run, int64_t line, int64_t lines) {
    enum { STEPS = 32 };
    const swm_scan *scan = run->scan;
    swm_word *const spoils = run->states + run->stride * 2 * scan->section_count + line;
    const i64 memory = scan->memory;
    f64 good[STEPS][2 * WIDTH];
    for (int64_t first = 0; first < run->steps; first += STEPS) {
        const int64_t steps = swm_min(run->steps - first, STEPS);
        for (int64_t step = 0; step < steps; step++) {
            const f64 *x = &input_at(run, first + step, line)->real;
            EACH (i, lines) good[step][i] = swm_is_finite(x[i]) ? x[i] : 0;
        }
        swm_word before[2 * WIDTH];
        memcpy(before, spoils, (size_t)lines * sizeof *before);
        memset(spoils, 0, (size_t)lines * sizeof *spoils);
        const swm_scan_steps part = {scan,
                                     (char *)result_at(run, first, line),
                                     (const char *)good,
                                     run->to_pitch,
                                     sizeof good[0],
                                     steps,
                                     lines,
                                     run->states + line,
                                     run->stride};
        if (!(lines > WIDTH ? filter_pair : filter_vector)(&part, 0)) {
            memcpy(spoils, before, (size_t)lines * sizeof *before);
            return first;
        }
        i64 left[2 * WIDTH];
        memcpy(left, before, (size_t)lines * sizeof *before);
        for (int64_t step = 0; step < steps; step++) {
            const f64 *x = &input_at(run, first + step, line)->real;
            f64 *y = &result_at(run, first + step, line)->real;
            EACH (i, lines) {
                left[i] = swm_is_finite(x[i]) ? left[i] - 1 : memory;
                y[i] = left[i] > 0 ? SWM_NAN : y[i];
            }
        }
        memcpy(spoils, left, (size_t)lines * sizeof *left);
    }
    return run->steps;
}

static void filter(const swm_scan_steps *run, swm_prefetcher *restrict ahead) {
    const int sections = run->scan->section_count;
    for (int64_t line = 0; line < run->lines;) {
        const int64_t left = run->lines - line,
                      lines = left >= 2L * WIDTH ? 2L * WIDTH
                              : left >= WIDTH    ? WIDTH
                                                 : 1,
                      stop = line + lines;
        swm_prefetch(ahead, run->steps * 4 * sections);
        int64_t done = 0;
        if (lines > WIDTH)
            done =
                filter_pair(run, line) ? run->steps : filter_past_bad_values(run, line, 2L * WIDTH);
        else if (lines > 1)
            done = filter_vector(run, line) ? run->steps : filter_past_bad_values(run, line, WIDTH);
        if (done == run->steps) line = stop;
        swm_scan_steps rest = *run;
        rest.to += done * run->to_pitch;
        rest.from += done * run->from_pitch;
        rest.steps -= done;
        for (; line < stop; line++)
            if (!filter_line(&rest, line)) scan_line(&rest, SWM_SCAN_FILTER, sections, line);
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
        const char *const from = run.from + step * run.from_pitch;
        char *const to = run.to + step * run.to_pitch;
        swm_prefetch(ahead, run.lines / WIDTH + 1);
        if (kind == SWM_SCAN_SUM) {
            EACH (i, run.lines) ((f32 *)to)[i] = (f32)(first[i] += ((const f32 *)from)[i]);
            continue;
        }
        const f64 *restrict x = (const f64 *)from;
        f64 *restrict y = (f64 *)to;
        if (kind == SWM_SCAN_INTEGER_SUM) {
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
