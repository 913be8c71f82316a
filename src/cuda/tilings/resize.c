/* Tilings for shrinking long records: see kernels/resize.cuh. */
#include "cuda/tilings/request.h"

enum { GENTLE_ROWS = 8 /* that share the weights of a resize along samples with few terms */ };

static bool marches(const swm_tiling_request *r) { return swm_open_rows(r->pass) > 0; }

static bool resizes_both_ways(const swm_tiling_request *r) {
    return swm_resizes_both_ways(r->pass);
}

/* All of a block's threads stand in one row. */
static swm_tiling for_marching_resize(const swm_tiling_request *r) {
    const int width = swm_within(
        swm_run_width(r), 1,
        swm_max(swm_power_above(r->pass->samples) / SWM_THREADS, 4 / swm_min(r->value_bytes, 4)));
    const int64_t step = swm_least_step(swm_down(r->pass));
    const int groups =
        width > 1
            ? 1
            : swm_within(swm_min(16 / r->work_bytes / r->thinning, r->pass->samples / SWM_THREADS),
                         1, 4);
    return (swm_tiling){swm_loading_for(r, width),
                        .across = SWM_THREADS,
                        .rows = 1,
                        .groups = groups,
                        .width = width,
                        .terms_in_flight =
                            step >= 8 && swm_open_rows(r->pass) != 4 &&
                                    swm_down(r->pass)->footprint.terms <= SWM_FEW_TERMS
                                ? 8
                                : 4};
}

/* The tile is that of the resize along records, wide enough for several results along samples. */
static swm_tiling for_resize_both_ways(const swm_tiling_request *r) {
    const swm_operator *op = swm_across(r->pass);
    swm_tiling tiling = for_marching_resize(r);
    if (swm_resizes_gently(r->pass) && !swm_open_rows(r->pass))
        tiling.width = 1, tiling.loading = SWM_LOAD_VALUES;
    tiling.groups = SWM_FUSED_RESIZE_SAMPLES / SWM_THREADS / tiling.width;
    if (tiling.width == 1 && swm_max(op->resize.length + SWM_RESIZE_ALIGNMENT + op->footprint.terms,
                                     op->resize.size) <= SWM_FUSED_RESIZE_SAMPLES / 2)
        tiling.groups /= 2;
    tiling.term_sharers = swm_within(swm_power_below(swm_least_step(op) / 4), 1, SWM_WARP);
    if (swm_open_rows(r->pass)) return tiling;
    tiling.rows =
        swm_resizes_gently(r->pass)
            ? swm_within(GENTLE_ROWS / (swm_type_bytes(op->work) > 4 ? 2 : 1) / r->thinning, 1,
                         r->rows)
            : swm_rows_of_fir(r);
    tiling.terms_in_flight = swm_resizes_gently(r->pass) ? 4 : 0;
    return tiling;
}

const swm_tiling_family swm_marching_resize_tiling = {"marching resize", marches,
                                                      for_marching_resize};

const swm_tiling_family swm_two_resizes_tiling = {"resize both ways", resizes_both_ways,
                                                  for_resize_both_ways};
