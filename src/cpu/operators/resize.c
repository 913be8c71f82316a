#include "cpu/operators/methods.h"

/* Weights are rounded once, after they are scaled to a sum of 1. */
static void weigh_taps(const swm_slide *slide, int64_t result, swm_range taps, char *weights) {
    enum { REMEMBERED = 1024 };
    f64 first_few[REMEMBERED];
    const int64_t count = taps.stop - taps.first;
    swm_total total = {0, 0};
    for (int64_t i = 0; i < count; i++) {
        const f64 weight = swm_resize_weight(slide->resize, result, taps.first + i);
        if (i < REMEMBERED) first_few[i] = weight;
        total = swm_total_merge(total, (swm_total){weight, 0});
    }
    const f64 sum = swm_total_value(total);
    for (int64_t i = 0; i < count; i++) {
        const f64 weight = i < REMEMBERED
                               ? first_few[i]
                               : swm_resize_weight(slide->resize, result, taps.first + i);
        if (swm_type_real(slide->work) == SWM_F32)
            ((f32 *)weights)[i] = (f32)(weight / sum);
        else
            ((f64 *)weights)[i] = weight / sum;
    }
}

swm_term_table swm_resize_taps(const swm_slide *slide, int64_t first, int64_t count, char *memory) {
    swm_range *ranges = (swm_range *)memory;
    char *weights = slide->reduction == SWM_SUM ? (char *)(ranges + count) : NULL;
    if (weights) weights += -(uintptr_t)weights % SWM_CACHE_LINE;
    const int64_t pitch = swm_weights_pitch(slide);
    for (int64_t i = 0; i < count; i++) {
        ranges[i] = (swm_range){swm_resize_first(slide->resize, first + i),
                                swm_resize_stop(slide->resize, first + i)};
        if (weights) weigh_taps(slide, first + i, ranges[i], weights + i * pitch);
    }
    return (swm_term_table){slide, first, ranges, weights, pitch};
}
