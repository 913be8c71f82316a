/* Which inputs a result takes, with what weights, and which bin a value falls in. */
#ifndef SWM_MATH_INDEXING_H
#define SWM_MATH_INDEXING_H

#include "math/scalars.h"

typedef enum swm_edge {
    SWM_EDGE_VALID,
    SWM_EDGE_REFLECT,
    SWM_EDGE_MIRROR,
    SWM_EDGE_NEAREST,
    SWM_EDGE_ZERO,
    SWM_EDGE_WRAP
} swm_edge;

/* The length of an axis whose end has not been seen. */
#define SWM_ENDLESS ((i64)1 << 60)

/* Of two counts. Most fit 32 bits, whose division is several times quicker. */
SWM_FORMULA i64 swm_quotient(i64 a, i64 b) { return (a | b) >> 32 ? a / b : (u32)a / (u32)b; }

/* The index that stands in for i. The zero edge gives the nearest, for the caller to blank. */
SWM_FORMULA i64 swm_edge_index(i64 i, i64 length, swm_edge edge) {
    if (i >= 0 && i < length) return i;
    if (edge == SWM_EDGE_WRAP) return (i % length + length) % length;
    if ((edge != SWM_EDGE_REFLECT && edge != SWM_EDGE_MIRROR) || length == 1)
        return i < 0 ? 0 : length - 1;
    const i64 repeated = edge == SWM_EDGE_REFLECT;
    const i64 period = 2 * (length - 1 + repeated);
    i64 phase = i < 0 ? -i - repeated : i;
    if (phase >= period) phase %= period;
    return phase < length ? phase : period - repeated - phase;
}

/* The max filter takes the taps of SWM_FILTER_BOX. */
typedef enum swm_filter {
    SWM_FILTER_NEAREST = -1,
    SWM_FILTER_BOX,
    SWM_FILTER_LINEAR,
    SWM_FILTER_CUBIC,
    SWM_FILTER_LANCZOS
} swm_filter;

/* Resizes `length` values to `size`. Their product is below 2^58, so the integers below fit. */
typedef struct swm_resize {
    i64 length, size;
    swm_filter filter;
} swm_resize;

SWM_FORMULA i64 swm_floor_divide(i64 a, i64 b) { return a / b - (a % b < 0); }

/* One unit of the filter's argument, in the integers that decide the taps. */
SWM_FORMULA i64 swm_resize_unit(swm_resize r) {
    return 2 * (r.length > r.size ? r.length : r.size);
}

/* The filter's radius in those integers. */
SWM_FORMULA i64 swm_resize_radius(swm_resize r) {
    return r.filter <= SWM_FILTER_BOX ? swm_resize_unit(r) / 2 : swm_resize_unit(r) * (i64)r.filter;
}

/* Result j takes the inputs from swm_resize_first up to, but not including, swm_resize_stop. */
SWM_FORMULA i64 swm_resize_first(swm_resize r, i64 j) {
    if (r.filter == SWM_FILTER_NEAREST) return (2 * j + 1) * r.length / (2 * r.size);
    const i64 edge = (2 * j + 1) * r.length - swm_resize_radius(r);
    const i64 first = swm_floor_divide(edge - r.size, 2 * r.size) + 1;
    return first < 0 ? 0 : first;
}

SWM_FORMULA i64 swm_resize_stop(swm_resize r, i64 j) {
    if (r.filter == SWM_FILTER_NEAREST) return swm_resize_first(r, j) + 1;
    const i64 edge = (2 * j + 1) * r.length + swm_resize_radius(r) - (r.filter != SWM_FILTER_BOX);
    const i64 stop = swm_floor_divide(edge - r.size, 2 * r.size) + 1;
    return stop > r.length ? r.length : stop;
}

/* No result has more taps than this. */
SWM_FORMULA i64 swm_resize_most_taps(swm_resize r) {
    if (r.filter == SWM_FILTER_NEAREST) return 1;
    const i64 taps = (swm_resize_radius(r) + r.size - 1) / r.size;
    return taps > r.length ? r.length : taps;
}

/* The weight of tap i of result j, before the result's weights are scaled to a sum of 1. */
SWM_FORMULA f64 swm_resize_weight(swm_resize r, i64 j, i64 i) {
    const i64 offset = (2 * i + 1) * r.size - (2 * j + 1) * r.length;
    const f64 t = fabs((f64)offset / (f64)swm_resize_unit(r));
    if (r.filter <= SWM_FILTER_BOX || offset == 0) return 1;
    if (r.filter == SWM_FILTER_LINEAR) return 1 - t;
    if (r.filter == SWM_FILTER_CUBIC)
        return t < 1 ? (1.5 * t - 2.5) * t * t + 1 : ((2.5 - 0.5 * t) * t - 4) * t + 2;
    const f64 angle = 3.141592653589793 * t;
    return 3 * sin(angle) * sin(angle / 3) / (angle * angle);
}

typedef struct swm_bins {
    f64 low, high;
    f64 width;    /* (high - low) / count */
    f64 per_unit; /* count / (high - low) */
    i32 count;
    i32 is_f32; /* the edges are rounded to f32, as the data is */
} swm_bins;

SWM_FORMULA f64 swm_bin_edge(swm_bins bins, i32 k) {
    const f64 edge = k == bins.count ? bins.high : (f64)k * bins.width + bins.low;
    return bins.is_f32 ? (f64)(f32)edge : edge;
}

/* The last bin whose lower edge is at most x, or -1 if x is outside the range or NaN. */
SWM_FORMULA i32 swm_bin_of(swm_bins bins, f64 x) {
    if (!(x >= swm_bin_edge(bins, 0) && x <= swm_bin_edge(bins, bins.count))) return -1;
    const f64 guess = (x - bins.low) * bins.per_unit;
    i32 k = guess >= bins.count ? bins.count - 1 : guess > 0 ? (i32)guess : 0;
    while (x < swm_bin_edge(bins, k)) k--;
    while (k + 1 < bins.count && x >= swm_bin_edge(bins, k + 1)) k++;
    return k;
}

#endif
