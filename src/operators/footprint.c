#include "operators/footprint.h"

/* How far inside the edge the stand-in for an input `overhang` outside it lies. */
static int64_t folded_back(const swm_footprint *f, int64_t overhang) {
    return f->edge == SWM_EDGE_MIRROR    ? overhang
           : f->edge == SWM_EDGE_REFLECT ? overhang - 1
                                         : INT64_MIN;
}

int64_t swm_footprint_behind(const swm_footprint *f) {
    return swm_max(f->before, folded_back(f, f->after));
}

int64_t swm_footprint_ahead(const swm_footprint *f) {
    return swm_max(f->after, folded_back(f, f->before));
}

int64_t swm_footprint_advance(const swm_footprint *f, int64_t inputs) {
    if (f->length) inputs = swm_min(inputs, f->length);
    if (f->is_block)
        return swm_plus(swm_times(inputs / f->step, f->per),
                        swm_divide_up(inputs % f->step * f->per, f->step));
    return swm_divide_up(inputs * f->per, f->step);
}

int64_t swm_footprint_results(const swm_footprint *f, int64_t inputs, bool has_ended) {
    if (f->is_block) return swm_times(inputs / f->step, f->per);
    const bool is_complete = f->length ? inputs >= f->length : has_ended;
    if (is_complete && (f->edge != SWM_EDGE_VALID || f->keeps_tail))
        return swm_footprint_advance(f, inputs);
    if (inputs * f->per <= swm_footprint_ahead(f)) return 0;
    return swm_divide_up(inputs * f->per - f->after, f->step);
}

swm_range swm_footprint_reach(const swm_footprint *f, swm_range results, int64_t inputs) {
    if (f->is_block)
        return (swm_range){results.first / f->per * f->step,
                           swm_min(swm_divide_up(results.stop, f->per) * f->step, inputs)};
    if (f->length) inputs = f->length;
    const int64_t first = results.first * f->step, last = (results.stop - 1) * f->step;
    /* Any result may turn out to be the last, so the lowest allows for what it would fold back. */
    const int64_t lowest = swm_floor_divide(first - swm_footprint_behind(f), f->per);
    const int64_t highest =
        swm_max(swm_floor_divide(last + f->after, f->per), folded_back(f, f->before - first));
    return (swm_range){swm_clamp(lowest, 0, inputs), swm_min(highest + 1, inputs)};
}

int64_t swm_footprint_span(const swm_footprint *f, int64_t results) {
    if (f->is_block) return swm_times(swm_divide_up(results - 1, f->per) + 1, f->step);
    if (f->length) results = swm_min(results, swm_footprint_advance(f, f->length));
    return swm_plus(swm_divide_up(swm_times(results - 1, f->step), f->per),
                    f->terms + swm_footprint_behind(f) - f->before);
}
