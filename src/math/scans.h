/* A scan goes along a line of real values, and makes each result from its input and a state. The
 * state is a few words:
 *
 *   filter       two for each section, then how many more results a bad value spoils
 *   sum          the sum so far; if it is compensated, then what rounding took from it
 *   unwrap       the periods jumped so far, the last value, and the first
 *
 * A stretch of a line that is scanned on its own leaves a state too, its summary. Joining that to
 * the state before the stretch gives the state after it, so stretches can be worked on side by
 * side.
 *
 * Functions take the kind and the number of sections apart from the rest, so that a kernel can
 * compile them in. */
#ifndef SWM_MATH_SCANS_H
#define SWM_MATH_SCANS_H

#include "math/accumulators.h"

#if defined(__CUDACC_RTC__) || defined(__FP_FAST_FMA)
#define SWM_MULTIPLY_ADD(a, b, c) fma(a, b, c)
#else
#define SWM_MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#endif
/* A kernel keeps a state in registers only if the loops over it are unrolled. */
#ifndef SWM_OVER_STATE
#define SWM_OVER_STATE for
#endif

typedef enum swm_scan_kind {
    SWM_SCAN_FILTER,
    SWM_SCAN_SUM,
    SWM_SCAN_COMPENSATED_SUM,
    SWM_SCAN_INTEGER_SUM,
    SWM_SCAN_UNWRAP
} swm_scan_kind;

enum { SWM_MOST_SECTIONS = 16, SWM_MOST_STATE_WORDS = 2 * SWM_MOST_SECTIONS + 1 };

typedef union swm_word {
    f64 real;
    i64 whole;
} swm_word;

/* (b0 d^2 + b1 d + b2) / (d^2 + a1 d + a2), where d = z - 1. A low cut has its poles close to 1,
 * and in powers of z its coefficients would lose the digits that tell how close. */
typedef struct swm_section {
    f64 b0, b1, b2, a1, a2;
} swm_section;

typedef struct swm_scan {
    swm_scan_kind kind;
    i32 section_count;
    i32 starts_steady; /* a line begins as if its first value had always been there; else at rest */
    i64 memory;        /* earlier values than so many leave no trace; 2^62 if it never forgets */
    /* Above 0 for a zero-phase filter, which goes forwards and then backwards: the values that it
     * adds at each end, by turning the line about that end. */
    i64 padding;
    f64 period, inverse_period;
    /* For k below power_count, the matrix by which 2^k zeros change a filter's state. */
    const f64 *powers;
    i64 power_count;
    swm_section sections[SWM_MOST_SECTIONS];
} swm_scan;

SWM_FORMULA int swm_state_words(swm_scan_kind kind, int sections) {
    return kind == SWM_SCAN_FILTER            ? 2 * sections + 1
           : kind == SWM_SCAN_UNWRAP          ? 3
           : kind == SWM_SCAN_COMPENSATED_SUM ? 2
                                              : 1;
}

/* The state before the value `first`. Its words lie `stride` apart. */
SWM_FORMULA void swm_scan_start(const swm_scan *scan, swm_scan_kind kind, int sections,
                                swm_word *state, i64 stride, swm_word first, bool is_steady) {
    SWM_OVER_STATE(int w = 0; w < swm_state_words(kind, sections); w++) state[w * stride].whole = 0;
    if (kind == SWM_SCAN_UNWRAP) state[stride] = state[2 * stride] = first;
    if (kind != SWM_SCAN_FILTER || !is_steady) return;
    f64 x = swm_is_finite(first.real) ? first.real : 0;
    SWM_OVER_STATE(i64 k = 0; k < sections; k++) {
        const swm_section *c = &scan->sections[k];
        const f64 y = x * (c->b2 / c->a2);
        state[2 * k * stride].real = y - c->b0 * x;
        state[(2 * k + 1) * stride].real = c->a1 * y - c->b1 * x;
        x = y;
    }
}

SWM_FORMULA f64 swm_section_step(const swm_section *c, f64 *first, f64 *second, f64 x) {
    const f64 y = SWM_MULTIPLY_ADD(c->b0, x, *first);
    *first = SWM_MULTIPLY_ADD(-c->a1, y, *first + SWM_MULTIPLY_ADD(c->b1, x, *second));
    *second = SWM_MULTIPLY_ADD(-c->a2, y, SWM_MULTIPLY_ADD(c->b2, x, *second));
    return y;
}

/* The same for a section whose b1 and b2 are 0, which spares a third of the work. */
SWM_FORMULA f64 swm_high_section_step(const swm_section *c, f64 *first, f64 *second, f64 x) {
    const f64 y = SWM_MULTIPLY_ADD(c->b0, x, *first);
    *first = SWM_MULTIPLY_ADD(-c->a1, y, *first + *second);
    *second = SWM_MULTIPLY_ADD(-c->a2, y, *second);
    return y;
}

/* `high` has a bit for each section that is known to be such. */
SWM_FORMULA f64 swm_filter_step(const swm_scan *scan, int sections, u32 high, swm_word *state,
                                f64 x) {
    SWM_OVER_STATE(i64 k = 0; k < sections; k++) {
        f64 *const first = &state[2 * k].real, *const second = &state[2 * k + 1].real;
        x = high >> k & 1 ? swm_high_section_step(&scan->sections[k], first, second, x)
                          : swm_section_step(&scan->sections[k], first, second, x);
    }
    return x;
}

/* The whole periods in a step, with ties to even; none if it is not finite. */
SWM_FORMULA f64 swm_periods_in(f64 step, f64 period, __attribute__((unused)) f64 inverse) {
#ifdef __CUDACC_RTC__
    /* One correction rounds the product as the division would, at a fraction of its cost. */
    const f64 rough = step * inverse,
              periods = rint(fma(fma(-rough, period, step), inverse, rough));
#else
    const f64 periods = rint(step / period);
#endif
    return swm_is_finite(periods) ? periods : 0;
}

/* `may_overflow` can be false if x came from an f32. */
SWM_FORMULA swm_word swm_scan_step(const swm_scan *scan, swm_scan_kind kind, int sections,
                                   swm_word *state, swm_word x, bool may_overflow) {
    swm_word y = x;
    if (kind == SWM_SCAN_FILTER) {
        const bool is_good = swm_is_finite(x.real);
        swm_word *spoils = state + (i64)2 * sections;
        spoils->whole = is_good ? spoils->whole - 1 : scan->memory;
        y.real = swm_filter_step(scan, sections, 0, state, is_good ? x.real : 0);
        if (may_overflow && !swm_is_finite(y.real)) {
            swm_scan_start(scan, kind, sections, state, 1, x, false);
            spoils->whole = scan->memory;
        }
        y.real = spoils->whole > 0 ? SWM_NAN : y.real;
    } else if (kind == SWM_SCAN_SUM) {
        y.real = state[0].real += x.real;
    } else if (kind == SWM_SCAN_COMPENSATED_SUM) {
        const swm_total before = {state[0].real, state[1].real}, term = {x.real, 0};
        const swm_total sum = swm_total_merge(before, term);
        state[0].real = sum.high, state[1].real = sum.low;
        y.real = swm_total_value(sum);
    } else if (kind == SWM_SCAN_INTEGER_SUM) {
        y.whole = state[0].whole = (i64)((u64)state[0].whole + (u64)x.whole);
    } else {
        state[0].real += swm_periods_in(x.real - state[1].real, scan->period, scan->inverse_period);
        state[1].real = x.real;
        y.real = x.real - state[0].real * scan->period;
    }
    return y;
}

/* Adds to a summary what is left of an earlier state after `length` values. */
SWM_FORMULA void swm_add_remains(const swm_scan *scan, int sections, const swm_word *before,
                                 swm_word *summary, i64 stride, i64 length) {
    const i64 order = (i64)2 * sections;
    f64 state[2 * SWM_MOST_SECTIONS];
    for (i64 w = 0; w < order; w++) state[w] = before[w * stride].real;
    for (const f64 *matrix = scan->powers; length > 0; length /= 2, matrix += order * order) {
        /* A section does not depend on later ones, so those can be overwritten first. */
        for (i64 row = order - 2; length % 2 && row >= 0; row -= 2) {
            f64 first = 0, second = 0;
            for (i64 w = 0; w < row + 2; w++) {
                first += matrix[row * order + w] * state[w];
                second += matrix[(row + 1) * order + w] * state[w];
            }
            state[row] = first, state[row + 1] = second;
        }
    }
    for (i64 w = 0; w < order; w++) summary[w * stride].real += state[w];
}

/* Makes the summary of `length` values into the state after them. */
SWM_FORMULA void swm_scan_join(const swm_scan *scan, swm_scan_kind kind, int sections,
                               const swm_word *before, swm_word *summary, i64 stride, i64 length) {
    if (kind == SWM_SCAN_FILTER) {
        if (length > scan->memory) return;
        const i64 last = stride * 2 * sections, spoils = before[last].whole - length;
        if (spoils > summary[last].whole) summary[last].whole = spoils;
        swm_add_remains(scan, sections, before, summary, stride, length);
    } else if (kind == SWM_SCAN_SUM) {
        summary[0].real += before[0].real;
    } else if (kind == SWM_SCAN_COMPENSATED_SUM) {
        const swm_total a = {before[0].real, before[stride].real},
                        b = {summary[0].real, summary[stride].real};
        const swm_total sum = swm_total_merge(a, b);
        summary[0].real = sum.high, summary[stride].real = sum.low;
    } else if (kind == SWM_SCAN_INTEGER_SUM) {
        summary[0].whole = (i64)((u64)summary[0].whole + (u64)before[0].whole);
    } else {
        summary[0].real +=
            before[0].real + swm_periods_in(summary[2 * stride].real - before[stride].real,
                                            scan->period, scan->inverse_period);
        summary[2 * stride] = before[2 * stride];
    }
}

#endif
