#include "cpu/sinks/accumulators.h"

#include <string.h>

typedef struct arg_accumulator {
    swm_scalar value;
    i64 index;
} arg_accumulator;

/* ---- From lanes ---- */

static void make_sums(const swm_fold *fold, const char *lanes, int64_t parts, void *accumulators) {
    if (swm_lane_type(fold) == SWM_I32) {
        for (int64_t i = 0; i < parts; i++) ((i64 *)accumulators)[i] = ((const i32 *)lanes)[i];
    } else if (swm_type_real(fold->input) == SWM_F64) {
        for (int64_t i = 0; i < parts; i++)
            ((swm_wide_total *)accumulators)[i] = swm_wide_total_of(((const f64 *)lanes)[i]);
    } else {
        memcpy(accumulators, lanes, (size_t)parts * sizeof(f64));
    }
}

static void make_args(const swm_lane_set *set, const char *values, int64_t size,
                      arg_accumulator *accumulators) {
    const u64 mask = UINT64_MAX >> (64 - 8 * size);
    for (int64_t i = 0; i < set->count; i++) {
        u64 bits = 0; /* lanes are padded */
        memcpy(&bits, values + i * size, sizeof bits);
        accumulators[i] =
            (arg_accumulator){{.i64 = (i64)(bits & mask)},
                              set->origin + set->lanes->terms[set->first + i] * set->step};
    }
}

static bool is_of_zeros(const swm_spread *s) {
    return s->squares == 0 && s->pivot.re == 0 && s->pivot.im == 0;
}

/* Of values that needed no scaling. Zeros must not drown tiny values that they are merged with. */
static i64 plain_magnitude(const swm_fold *fold, const swm_spread *s) {
    return swm_type_real(fold->input) == SWM_F64 && is_of_zeros(s) ? swm_magnitude_of(0) : 0;
}

static void make_spreads(const swm_fold *fold, const swm_lane_set *set, swm_spread *accumulators) {
    const int parts = swm_parts_of(fold->input);
    const f64 *pivots = set->lanes->values, *offsets = set->lanes->offsets,
              *squares = set->lanes->squares;
    for (int64_t i = 0, re = set->first * parts; i < set->count; i++, re += parts) {
        swm_spread *spread = &accumulators[i];
        *spread = (swm_spread){(f64)set->terms, squares[re], {pivots[re], 0}, {offsets[re], 0}, 0};
        if (parts == 2) {
            spread->squares += squares[re + 1];
            spread->pivot.im = pivots[re + 1];
            spread->offset.im = offsets[re + 1];
        }
        spread->magnitude = plain_magnitude(fold, spread);
    }
}

static void make_accumulators(const swm_fold *fold, const swm_lane_set *set, void *accumulators) {
    const int64_t size = swm_size_of(swm_lane_type(fold));
    const char *values = (const char *)set->lanes->values + set->first * size;
    switch (fold->reduction) {
    case SWM_SUM:
    case SWM_MEAN:
        make_sums(fold, values, set->count * swm_parts_of(fold->input), accumulators);
        break;
    case SWM_MIN:
    case SWM_MAX: memcpy(accumulators, values, (size_t)(set->count * size)); break;
    case SWM_ARGMIN:
    case SWM_ARGMAX: make_args(set, values, size, accumulators); break;
    case SWM_STD: make_spreads(fold, set, accumulators); break;
    }
}

void swm_flush_lanes(const swm_fold *fold, swm_lane_set set, char *accumulators, bool is_first) {
    if (is_first) {
        make_accumulators(fold, &set, accumulators);
        return;
    }
    swm_accumulator later[128];
    const int64_t accumulator_bytes = swm_fold_accumulator_bytes(fold);
    for (int64_t left = set.count; left > 0; left -= set.count) {
        set.count = swm_min(left, SWM_COUNT(later));
        make_accumulators(fold, &set, later);
        swm_cpu_merge_accumulators(fold, accumulators, later, set.count);
        set.first += set.count;
        accumulators += set.count * accumulator_bytes;
    }
}

/* ---- Merging ---- */

static void merge_sums(swm_type input, void *restrict into, const void *restrict from,
                       int64_t count) {
    const int64_t parts = count * swm_parts_of(input);
    if (swm_type_is_integer(input)) {
        for (int64_t i = 0; i < parts; i++) ((u64 *)into)[i] += ((const u64 *)from)[i];
    } else if (swm_type_real(input) == SWM_F32) {
        for (int64_t i = 0; i < parts; i++) ((f64 *)into)[i] += ((const f64 *)from)[i];
    } else {
        swm_wide_total *totals = into;
        for (int64_t i = 0; i < parts; i++)
            totals[i] = swm_wide_total_merge(totals[i], ((const swm_wide_total *)from)[i]);
    }
}

/* A NaN beats any number. */
#define EXTREMES(T, ...)                                                                           \
    static inline bool beats_##T(T x, T y, bool is_max) {                                          \
        return (is_max ? x > y : x < y) | ((x != x) & (y == y));                                   \
    }                                                                                              \
    static void merge_extremes_##T(void *restrict into, const void *restrict from, int64_t count,  \
                                   bool is_max) {                                                  \
        T *a = into;                                                                               \
        const T *b = from;                                                                         \
        for (int64_t i = 0; i < count; i++) a[i] = beats_##T(b[i], a[i], is_max) ? b[i] : a[i];    \
    }                                                                                              \
    static void merge_args_##T(void *restrict into, const void *restrict from, int64_t count,      \
                               bool is_max) {                                                      \
        arg_accumulator *a = into;                                                                 \
        const arg_accumulator *b = from;                                                           \
        for (int64_t i = 0; i < count; i++)                                                        \
            if (b[i].index < a[i].index ? !beats_##T(a[i].value.T, b[i].value.T, is_max)           \
                                        : beats_##T(b[i].value.T, a[i].value.T, is_max))           \
                a[i] = b[i];                                                                       \
    }
SWM_REALS(EXTREMES, )

#define ENTRY(T, NAME) NAME##_##T,
typedef void merger(void *restrict into, const void *restrict from, int64_t count, bool is_max);
static merger *const merge_extremes[] = {SWM_REALS(ENTRY, merge_extremes)};
static merger *const merge_args[] = {SWM_REALS(ENTRY, merge_args)};

void swm_cpu_merge_accumulators(const swm_fold *fold, void *into, const void *from, int64_t count) {
    const swm_reduction reduction = fold->reduction;
    if (reduction == SWM_SUM || reduction == SWM_MEAN) {
        merge_sums(fold->input, into, from, count);
    } else if (reduction == SWM_MIN || reduction == SWM_MAX) {
        merge_extremes[swm_type_real(fold->input)](into, from, count, reduction == SWM_MAX);
    } else if (reduction == SWM_STD) {
        swm_spread *spreads = into;
        for (int64_t i = 0; i < count; i++)
            spreads[i] = swm_spread_merge(spreads[i], ((const swm_spread *)from)[i]);
    } else {
        merge_args[swm_type_real(fold->input)](into, from, count, reduction == SWM_ARGMAX);
    }
}

void swm_add_accumulators(const swm_fold *fold, char *into, const char *from, int64_t count,
                          bool is_first) {
    if (is_first)
        memcpy(into, from, (size_t)(count * swm_fold_accumulator_bytes(fold)));
    else
        swm_cpu_merge_accumulators(fold, into, from, count);
}

/* Values with one or two parts, `stride` parts apart. */
typedef struct strided {
    const f64 *values;
    int64_t stride, count;
    bool is_complex, skips_nan;
} strided;

static inline cf64 term_at(strided t, int64_t i) {
    return (cf64){t.values[i * t.stride], t.is_complex ? t.values[i * t.stride + 1] : 0};
}

static inline bool counts(strided t, cf64 x) {
    return (!t.skips_nan) | ((x.re == x.re) & (x.im == x.im));
}

/* Takes the mean first, and then the distances from it. */
static inline swm_spread spread_of(strided t, bool has_magnitude) {
    swm_spread s = {0};
    int64_t first = 0;
    while (first < t.count && !counts(t, term_at(t, first))) first++;
    if (first == t.count) return s;
    f64 most = 0;
    for (int64_t i = first; has_magnitude && i < t.count; i++)
        if (counts(t, term_at(t, i)))
            most = fmax(most, fmax(fabs(term_at(t, i).re), fabs(term_at(t, i).im)));
    s.magnitude = has_magnitude ? swm_magnitude_of(most) : 0;
    const f64 gain = swm_gain(s.magnitude);
    s.pivot = (cf64){term_at(t, first).re * gain, term_at(t, first).im * gain};
    for (int64_t i = first; i < t.count; i++) {
        const cf64 x = term_at(t, i);
        s.count += counts(t, x);
        s.offset.re += counts(t, x) ? x.re * gain - s.pivot.re : 0;
        s.offset.im += counts(t, x) ? x.im * gain - s.pivot.im : 0;
    }
    s.offset = (cf64){s.offset.re / s.count, s.offset.im / s.count};
    for (int64_t i = first; i < t.count; i++) {
        const cf64 x = term_at(t, i);
        const f64 re = x.re * gain - s.pivot.re - s.offset.re,
                  im = x.im * gain - s.pivot.im - s.offset.im;
        s.squares += counts(t, x) ? re * re + im * im : 0;
    }
    return s;
}

void swm_add_odd_values(const swm_fold *fold, char *accumulator, const f64 *values, int64_t stride,
                        int64_t count) {
    const strided t = {values, stride, count, swm_type_is_complex(fold->input), fold->skips_nan};
    if (fold->reduction == SWM_STD) {
        const swm_spread spread = spread_of(t, swm_type_real(fold->input) == SWM_F64);
        swm_cpu_merge_accumulators(fold, accumulator, &spread, 1);
        return;
    }
    for (int64_t i = 0; i < count; i++) {
        const swm_wide_total totals[] = {swm_wide_total_of(term_at(t, i).re),
                                         swm_wide_total_of(term_at(t, i).im)};
        swm_cpu_merge_accumulators(fold, accumulator, totals, 1);
    }
}

void swm_add_present_run(const swm_pointwise_loops *loops, const swm_fold *fold, char *accumulator,
                         const f64 *values, int64_t count) {
    for (; count > 0 && *values != *values; count--) values++;
    if (count == 0) return;
    f64 first[3], second[3];
    loops->sum_present(values, count, *values, 0, first);
    const f64 offset = first[1] / first[0];
    loops->sum_present(values, count, *values, offset, second);
    swm_spread spread = {first[0], second[2], {*values, 0}, {offset, 0}, 0};
    spread.magnitude = plain_magnitude(fold, &spread);
    swm_cpu_merge_accumulators(fold, accumulator, &spread, 1);
}

/* Welford's update. Where values are missing at random, a branch would cost more than it saves. */
static void add_present_line(swm_spread *spreads, const f64 *values, int64_t count) {
    for (swm_spread *s = spreads; s < spreads + count; s++, values++) {
        const bool is_present = *values == *values;
        if (s->count == 0) s->pivot.re = is_present ? *values : 0;
        const f64 choices[] = {0, *values - s->pivot.re - s->offset.re},
                  distance = choices[is_present];
        s->count += is_present;
        const f64 step = distance / (s->count + (s->count == 0));
        s->offset.re += step;
        s->squares += distance * (distance - step);
    }
}

bool swm_add_present_lines(const swm_fold *fold, swm_spread *spreads, const char *lines,
                           int64_t pitch, int64_t number, int64_t count) {
    const int64_t scalable = fold->input == SWM_F64 ? count : 0;
    for (swm_spread *s = spreads; s < spreads + scalable; s++)
        if (s->magnitude != 0 && !is_of_zeros(s)) return false;
    for (int64_t line = 0; line < number; line++)
        add_present_line(spreads, (const f64 *)(lines + line * pitch), count);
    for (swm_spread *s = spreads; s < spreads + scalable; s++)
        s->magnitude = plain_magnitude(fold, s);
    return true;
}

/* ---- Results ---- */

static inline void put_float(void *results, swm_type real, int64_t i, f64 value) {
    if (real == SWM_F32)
        ((f32 *)results)[i] = (f32)value;
    else
        ((f64 *)results)[i] = value;
}

static void finish_sums(const swm_fold *fold, const void *restrict accumulators, int64_t count,
                        f64 divisor, void *restrict results) {
    const int64_t parts = count * swm_parts_of(fold->input);
    const swm_type real = swm_type_real(fold->output);
    if (real == SWM_I64) {
        memcpy(results, accumulators, (size_t)count * sizeof(i64));
    } else if (real == SWM_I32) {
        for (int64_t i = 0; i < parts; i++)
            ((i32 *)results)[i] = (i32)((const i64 *)accumulators)[i];
    } else if (swm_type_is_integer(fold->input)) {
        for (int64_t i = 0; i < parts; i++)
            put_float(results, real, i, (f64)((const i64 *)accumulators)[i] / divisor);
    } else if (swm_type_real(fold->input) == SWM_F32) {
        for (int64_t i = 0; i < parts; i++)
            put_float(results, real, i, ((const f64 *)accumulators)[i] / divisor);
    } else {
        for (int64_t i = 0; i < parts; i++)
            put_float(results, real, i,
                      swm_wide_total_over(((const swm_wide_total *)accumulators)[i], divisor));
    }
}

void swm_cpu_finish_accumulators(const swm_fold *fold, const void *accumulators, int64_t count,
                                 int64_t terms, void *results) {
    const swm_reduction reduction = fold->reduction;
    if (reduction == SWM_SUM || reduction == SWM_MEAN) {
        finish_sums(fold, accumulators, count, reduction == SWM_MEAN ? (f64)terms : 1, results);
    } else if (reduction == SWM_MIN || reduction == SWM_MAX) {
        memcpy(results, accumulators, (size_t)(count * swm_size_of(fold->output)));
    } else if (reduction == SWM_STD) {
        for (int64_t i = 0; i < count; i++)
            put_float(results, fold->output, i,
                      swm_spread_value(((const swm_spread *)accumulators)[i]));
    } else {
        for (int64_t i = 0; i < count; i++)
            ((i64 *)results)[i] = ((const arg_accumulator *)accumulators)[i].index;
    }
}
