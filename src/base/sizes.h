/* Arithmetic on sizes, which are never negative. */
#ifndef SWM_BASE_SIZES_H
#define SWM_BASE_SIZES_H

#include <stdint.h>

#define SWM_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Sums and products stop here, so an absurd size stays absurd and fails one check at the end. */
#define SWM_TOO_LARGE (INT64_C(1) << 61)

/* The indices from `first` up to, but not including, `stop`. */
typedef struct swm_range {
    int64_t first, stop;
} swm_range;

static inline int64_t swm_range_length(swm_range range) { return range.stop - range.first; }

static inline int64_t swm_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t swm_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t swm_clamp(int64_t x, int64_t low, int64_t high) {
    return swm_max(low, swm_min(x, high));
}
static inline int64_t swm_divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }
static inline int64_t swm_round_up(int64_t a, int64_t unit) {
    return swm_divide_up(a, unit) * unit;
}

static inline int64_t swm_plus(int64_t a, int64_t b) {
    int64_t sum = 0;
    return __builtin_add_overflow(a, b, &sum) ? SWM_TOO_LARGE : swm_min(sum, SWM_TOO_LARGE);
}

static inline int64_t swm_times(int64_t a, int64_t b) {
    int64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? SWM_TOO_LARGE : swm_min(product, SWM_TOO_LARGE);
}

#endif
