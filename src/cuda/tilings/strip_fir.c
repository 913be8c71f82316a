/* For filters along records that read each value many times: see kernels/strip_fir.cuh. */
#include "cuda/tilings/request.h"

enum {
    FEWEST_ROWS = 16,
    SUM_BYTES = 128, /* of a thread's results */
    STRIP_BYTES = 256,
    MOST_ROWS = 16,
    BYTES_IN_FLIGHT = 160
};

static int64_t staged_lines(const swm_tiling *t) {
    return swm_round_up(t->tile_rows + t->strip_taps,
                        (int64_t)t->terms_in_flight * swm_threads_down(t));
}

int64_t swm_strip_fir_bytes(const swm_pass *pass, const swm_tiling *t) {
    const int bytes = swm_type_bytes(swm_down(pass)->work);
    const bool has_gaps = t->teams * t->across * t->width * bytes < SWM_BANKS_BYTES;
    return (staged_lines(t) + (has_gaps ? staged_lines(t) / t->rows : 0)) * t->tile_columns * bytes;
}

static bool applies(const swm_tiling_request *r) {
    const swm_operator *op = swm_down(r->pass);
    return swm_walk_of(op) == SWM_WALK_FIR && op->taps &&
           swm_overlap(op) >= SWM_LEAST_STRIP_OVERLAP && r->rows >= FEWEST_ROWS &&
           r->thinning <= 8 && !swm_shared_fir_tiling.applies(r);
}

/* Each row has its sums in registers, and a tally for each reduction along samples. */
static int rows_for(const swm_tiling_request *r, int64_t values) {
    const swm_pass *pass = r->pass;
    int64_t tally_bytes = 0;
    for (const swm_sink *sink = pass->sinks; sink < pass->sinks + pass->sink_count; sink++)
        if (sink->kind == SWM_SINK_SAMPLES) tally_bytes += swm_tally_bytes(pass, sink);
    const int64_t row_bytes = swm_max(values * r->work_bytes, tally_bytes / 2);
    return swm_within(swm_power_below(SUM_BYTES / row_bytes / r->thinning), 2, MOST_ROWS);
}

/* A narrow strip makes a tall tile, which has less of a halo. But a filter along samples has a halo
 * the other way, and few rows cannot fill a tall tile. */
static int across_for(const swm_tiling_request *r, const swm_tiling *t) {
    const int64_t bytes = (int64_t)t->groups * t->width * swm_type_bytes(swm_down(r->pass)->work);
    const int64_t halo = swm_divide_up(swm_window_halo(r->pass, t->width), t->width);
    const int64_t wanted = halo ? swm_max(STRIP_BYTES / bytes * 2, 3 * halo / t->groups)
                                : STRIP_BYTES / bytes / r->teams;
    const int64_t to_fill = swm_threads_of(r) / swm_power_above(swm_divide_up(r->rows, t->rows));
    const int64_t needed = swm_divide_up(swm_runs_in_row(r->pass, t->width), t->groups);
    return swm_within(swm_power_above(swm_min(swm_max(wanted, to_fill), needed)), 1,
                      swm_threads_of(r));
}

static swm_tiling choose(const swm_tiling_request *r) {
    const swm_operator *op = swm_down(r->pass);
    const int bytes = swm_type_bytes(op->work);
    const int width = swm_within(swm_run_width(r), 1, SWM_WIDEST_ACCESS / bytes);
    const bool is_narrow = width * bytes < 8 && r->thinning == 1 && r->pass->samples > SWM_WARP;
    swm_tiling t = {swm_loading_for(r, width), .groups = is_narrow ? 2 : 1, .width = width};
    const int64_t values = (int64_t)t.groups * width;
    t.rows = rows_for(r, values);
    t.across = across_for(r, &t);
    const int64_t down = swm_threads_of(r) / t.across;
    const int64_t most_taps = swm_min(SWM_FEW_TERMS, 2 * down * t.rows) / r->thinning;
    t.strip_taps = (int)swm_round_up(swm_min(swm_overlap(op), swm_max(most_taps, 1)), t.rows);
    /* A thread stages its lines in even batches. */
    const int64_t lines = t.rows + swm_divide_up(t.strip_taps, down);
    const int64_t batches =
        swm_divide_up(lines, BYTES_IN_FLIGHT / swm_max(8, values * r->value_bytes));
    t.terms_in_flight = (int)swm_divide_up(lines, batches);
    return t;
}

const swm_tiling_family swm_strip_fir_tiling = {"filter of a strip in shared memory", applies,
                                                choose};
