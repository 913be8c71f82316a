/* Resizing along one axis. math/indexing.h has the taps and their weights. */
#include "base/types.h"
#include "operators/operator.h"

#include <inttypes.h>

static void describe(const swm_operator *op, swm_text *text) {
    swm_text_add(text, "resize to %" PRId64 " %s", op->resize.size, swm_operator_axis_name(op));
}

/* A tile of results must come from a tile of inputs that overlaps few others. */
static bool can_follow(const swm_operator *down, const swm_operator *across) {
    return down->is == across->is && down->axes == SWM_AXIS_RECORDS &&
           down->reduction == across->reduction && down->work == across->work &&
           4 * across->footprint.terms <= SWM_FUSED_RESIZE_SAMPLES;
}

bool swm_fills_resized_tile(const swm_operator *across) {
    return across->resize.length >= SWM_FUSED_RESIZE_SAMPLES && swm_type_bytes(across->work) <= 4;
}

/* The footprint restates swm_resize_first and swm_resize_stop. Its radius tells the filter. */
swm_operator swm_resize_operator(swm_combination how, int axis, swm_resize resize) {
    static const swm_operator_class class = {SWM_OPERATOR_RESIZE, "a resize", describe,
                                             .can_follow = can_follow};
    const int64_t radius = swm_resize_radius(resize), lead = resize.length - resize.size;
    swm_footprint footprint = {.step = 2 * resize.length,
                               .per = 2 * resize.size,
                               .before = radius - lead - 2 * resize.size,
                               .after = radius + lead - (resize.filter != SWM_FILTER_BOX),
                               .terms = swm_resize_most_taps(resize),
                               .edge = SWM_EDGE_NEAREST,
                               .length = resize.length,
                               .is_indivisible = true};
    if (resize.filter == SWM_FILTER_NEAREST)
        footprint.before = -resize.length, footprint.after = resize.length;
    swm_operator op = swm_operator_of(&class, 1U << axis, footprint, how);
    op.resize = resize;
    op.effort = (double)footprint.terms / swm_footprint_ratio(&footprint);
    return op;
}
