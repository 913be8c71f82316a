/* A resize is a filter whose results each have their own terms and weights. */
#include "cpu/operators/terms.h"

enum { KEPT_TABLE_BYTES = 16 << 20 };

static int64_t weights_pitch(const swm_operator *op) {
    if (op->reduction != SWM_SUM) return 0;
    const int64_t bytes = op->footprint.terms * swm_size_of(swm_type_real(op->work));
    return bytes > SWM_CACHE_LINE ? swm_round_up(bytes, SWM_CACHE_LINE) : bytes;
}

int64_t swm_table_bytes(const swm_operator *op, int64_t results) {
    return swm_plus(swm_times(results, weights_pitch(op) + (int64_t)sizeof(swm_range)),
                    SWM_OVERRUN + SWM_CACHE_LINE);
}

bool swm_keeps_table(const swm_operator *op) {
    return swm_table_bytes(op, op->resize.size) <= KEPT_TABLE_BYTES;
}

/* Both must shrink. With a wide filter, the inputs of neighbouring tiles overlap too much unless
 * the rows shrink a lot. */
bool swm_cpu_resizes_fuse(const swm_operator *down, const swm_operator *across) {
    if (down->resize.size >= down->resize.length || 2 * across->resize.size > across->resize.length)
        return false;
    return swm_max(down->resize.filter, across->resize.filter) <= SWM_FILTER_LINEAR ||
           across->resize.length >= 3 * across->resize.size;
}

/* Weights are rounded once, after they are scaled to a sum of 1. */
static void weigh_taps(const swm_operator *op, int64_t result, swm_range taps, char *weights) {
    enum { REMEMBERED = 1024 };
    f64 first_few[REMEMBERED];
    const int64_t count = taps.stop - taps.first;
    swm_total total = {0, 0};
    for (int64_t i = 0; i < count; i++) {
        const f64 weight = swm_resize_weight(op->resize, result, taps.first + i);
        if (i < REMEMBERED) first_few[i] = weight;
        total = swm_total_merge(total, (swm_total){weight, 0});
    }
    const f64 sum = swm_total_value(total);
    for (int64_t i = 0; i < count; i++) {
        const f64 weight =
            i < REMEMBERED ? first_few[i] : swm_resize_weight(op->resize, result, taps.first + i);
        if (swm_type_real(op->work) == SWM_F32)
            ((f32 *)weights)[i] = (f32)(weight / sum);
        else
            ((f64 *)weights)[i] = weight / sum;
    }
}

swm_term_table swm_fill_table(const swm_operator *op, int64_t first, int64_t count, char *memory) {
    swm_range *ranges = (swm_range *)memory;
    char *weights = op->reduction == SWM_SUM ? (char *)(ranges + count) : NULL;
    if (weights) weights += -(uintptr_t)weights % SWM_CACHE_LINE;
    const int64_t pitch = weights_pitch(op);
    for (int64_t i = 0; i < count; i++) {
        ranges[i] = (swm_range){swm_resize_first(op->resize, first + i),
                                swm_resize_stop(op->resize, first + i)};
        if (weights) weigh_taps(op, first + i, ranges[i], weights + i * pitch);
    }
    return (swm_term_table){op, first, ranges, weights, pitch};
}
