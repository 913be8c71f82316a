/* Counting among the cells of a square or a cross round each cell of a raster. */
#include "operators/operator.h"

static void describe(const swm_operator *op, swm_text *text) {
    swm_text_add(text, "%s in %d x %d",
                 op->neighbourhood.count == SWM_MAJORITY ? "majority" : "variety",
                 op->neighbourhood.size, op->neighbourhood.size);
}

static bool match(const swm_operator *first, const swm_operator *second) {
    const swm_neighbourhood *a = &first->neighbourhood, *b = &second->neighbourhood;
    return a->is_cross == b->is_cross && a->blanks_edge == b->blanks_edge && a->count == b->count &&
           a->has_nodata == b->has_nodata && a->nodata.i64 == b->nodata.i64;
}

swm_operator swm_neighbourhood_operator(swm_type input, swm_type output,
                                        swm_neighbourhood neighbourhood) {
    static const swm_operator_class class = {SWM_OPERATOR_NEIGHBOURHOOD, "variety or majority",
                                             describe, .match = match};
    const int size = neighbourhood.size, cells = size * (neighbourhood.is_cross ? 2 : size);
    /* Repeating the edge adds no new value to a window. */
    swm_footprint footprint = swm_window_footprint(size, size / 2, 1, SWM_EDGE_NEAREST);
    footprint.is_indivisible = true;
    swm_operator op =
        swm_operator_of(&class, SWM_AXIS_RECORDS | SWM_AXIS_SAMPLES, footprint,
                        (swm_combination){.input = input, .work = input, .output = output});
    op.neighbourhood = neighbourhood;
    op.effort = neighbourhood.count == SWM_VARIETY_DIFFERENT ? cells : 4 * cells;
    return op;
}
