/* For filters along records that read each value many times: see kernels/strip_fir.cuh. */
#include "cuda/tilings/request.h"

enum {
    LEAST_OVERLAP = 6, /* with less, the cache serves the values as well as shared memory would */
    FEWEST_ROWS = 16,
    SUM_BYTES = 128, /* of a thread's results */
    STRIP_BYTES = 256,
    MOST_IN_FLIGHT = 10 /* runs */
};

static int64_t staged_lines(const swm_tiling *t) { return t->tile_rows + t->strip_taps; }

int64_t swm_strip_fir_bytes(const swm_pass *pass, const swm_tiling *t) {
    const int bytes = swm_type_bytes(swm_down(pass)->work);
    const bool has_gaps = t->teams * t->across * t->width * bytes < SWM_BANKS_BYTES;
    return (staged_lines(t) + (has_gaps ? staged_lines(t) / t->rows : 0)) * t->tile_columns * bytes;
}

static bool applies(const swm_tiling_request *r) {
    const swm_operator *op = swm_down(r->pass);
    return swm_walk_of(op) == SWM_WALK_FIR && op->taps && swm_overlap(op) >= LEAST_OVERLAP &&
           r->rows >= FEWEST_ROWS && r->thinning <= 8 && !swm_shared_fir_tiling.applies(r);
}

/* A narrow strip makes a tall tile, which has less of a halo. But a filter along samples has a halo
 * the other way. */
static swm_tiling choose(const swm_tiling_request *r) {
    const swm_pass *pass = r->pass;
    const int bytes = swm_type_bytes(swm_down(pass)->work);
    const int width = swm_within(swm_run_width(r), 1, swm_max(SWM_WIDEST_ACCESS / bytes, 1));
    const int groups = width * bytes < 8 && r->thinning == 1 && pass->samples > SWM_WARP ? 2 : 1;
    const int run_bytes = groups * width * bytes;
    int tally_bytes = 0;
    for (const swm_sink *sink = pass->sinks; sink < pass->sinks + pass->sink_count; sink++)
        if (sink->kind == SWM_SINK_SAMPLES) tally_bytes += swm_tally_bytes(&sink->fold);
    const int row_bytes =
        (int)swm_max(swm_max(run_bytes, groups * width * r->work_bytes), tally_bytes / 2);
    const int rows = swm_within(swm_power_below(SUM_BYTES / row_bytes / r->thinning), 2, 16);
    const int64_t halo = swm_divide_up(swm_window_halo(pass, width), width);
    const int64_t wanted = halo ? swm_max(2 * STRIP_BYTES / run_bytes, 3 * halo / groups)
                                : STRIP_BYTES / run_bytes / r->teams;
    const int64_t tall = swm_power_above(swm_divide_up(r->rows, rows));
    const int across =
        swm_within(swm_power_above(swm_min(swm_max(wanted, swm_threads_of(r) / tall),
                                           swm_divide_up(swm_runs_in_row(pass, width), groups))),
                   1, swm_threads_of(r));
    const int down = swm_threads_of(r) / across;
    const int taps = (int)swm_round_up(
        swm_min(swm_overlap(swm_down(pass)),
                swm_max(swm_min(SWM_FEW_TERMS, 2 * down * rows) / r->thinning, rows)),
        rows);
    const int64_t lines = rows + swm_divide_up(taps, down),
                  most = MOST_IN_FLIGHT * SWM_WIDEST_ACCESS /
                         swm_max(8, groups * width * r->value_bytes);
    return (swm_tiling){swm_loading_for(r, width),
                        .across = across,
                        .rows = rows,
                        .groups = groups,
                        .width = width,
                        .terms_in_flight =
                            (int)swm_divide_up(lines, swm_divide_up(lines, swm_max(most, 1))),
                        .strip_taps = taps};
}

const swm_tiling_family swm_strip_fir_tiling = {"filter of a strip in shared memory", applies,
                                                choose};
