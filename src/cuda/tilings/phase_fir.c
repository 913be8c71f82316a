/* For filters whose step is too long to stage: see kernels/phase_fir.cuh. */
#include "cuda/tilings/request.h"

enum {
    LEAST_OVERLAP = 6,
    MOST_TAP_BYTES = 192, /* of a phase, which a lane holds in registers */
    SUM_BYTES = 128
};

static bool applies(const swm_tiling_request *r) {
    const swm_pass *pass = r->pass;
    const swm_operator *op = &pass->operators[0];
    if (pass->operator_count != 1 || swm_walk_of(op) != SWM_WALK_FIR || !op->taps || r->teams > 1 ||
        (op->axes == SWM_AXIS_RECORDS && pass->samples > 1))
        return false;
    /* A lane keeps one plain sum of all its terms. */
    const int64_t terms = swm_overlap(op) * swm_divide_up(op->footprint.step, SWM_WARP);
    /* Once the tile has been thinned so far, staging has found no room. */
    const bool is_long =
        op->footprint.step >= (r->thinning > 4 ? SWM_LONG_STEP / 4 : SWM_LONG_STEP);
    return is_long && swm_overlap(op) >= LEAST_OVERLAP &&
           swm_overlap(op) * swm_weight_bytes(op) <= MOST_TAP_BYTES &&
           terms <= INT64_C(2) * SWM_FEW_TERMS;
}

static swm_tiling choose(const swm_tiling_request *r) {
    const swm_operator *op = &r->pass->operators[0];
    const int sharers =
        SWM_WARP / swm_within(SUM_BYTES / swm_type_bytes(op->work), 1, SWM_WARP / 2);
    swm_tiling tiling = {SWM_LOAD_VALUES, .across = 1, .rows = 1,
                         .groups = 1,     .width = 1,  .phase_taps = (int)swm_overlap(op)};
    if (op->axes == SWM_AXIS_RECORDS) {
        tiling.sharers = sharers;
    } else {
        tiling.lanes = sharers;
        tiling.across =
            swm_within(swm_power_above(r->pass->row_samples * sharers / 4), SWM_WARP, SWM_THREADS);
    }
    return tiling;
}

const swm_tiling_family swm_phase_fir_tiling = {"a lane for each phase", applies, choose};
