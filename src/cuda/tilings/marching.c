/* For passes that keep something for each column as they go down the records. */
#include "cuda/tilings/request.h"

static bool applies(const swm_tiling_request *r) {
    return swm_walk_of(swm_down(r->pass)) > SWM_WALK_GROUP ||
           swm_sinks_into(r->pass, SWM_INTO_COLUMN_ACCUMULATORS);
}

/* Threads keep to their columns, and a block covers a strip. */
static swm_tiling for_marching(const swm_tiling_request *r) {
    const int width = swm_run_width(r);
    const swm_pass *pass = r->pass;
    const swm_operator *op = swm_down(pass);
    const int accumulator = swm_widest_sink(pass, SWM_INTO_COLUMN_ACCUMULATORS);
    int rows = 0, groups = 1;
    if (swm_is_long_window(op)) {
        rows = SWM_LONG_WINDOW_CHUNK;
    } else if (swm_walk_of(op) > SWM_WALK_GROUP) {
        rows = swm_is_fir(op) ? swm_rows_of_fir(r) : swm_across(pass)->axes ? 4 : SWM_WINDOW_CHUNK;
        rows = (int)swm_max(1, rows / r->thinning);
        if (width == 1 && r->thinning == 1)
            groups = (int)swm_max(1, 8 / swm_max(r->work_bytes, r->value_bytes));
    } else {
        /* With so few records, a block spends more on handing its accumulators over than on loads.
         */
        const int runs = r->rows <= 4 && width > 1 ? swm_within(swm_runs_held(r, width), 1, 4)
                                                   : swm_runs_held(r, width);
        rows = swm_within(swm_sinks_into(pass, SWM_INTO_ROW_ACCUMULATORS) || width == 1 ? runs / 2
                                                                                        : runs,
                          1, r->rows);
        groups = swm_within(runs / swm_power_above(rows), 1,
                            swm_power_below(64 / (accumulator * width)));
    }
    const int64_t deep =
        swm_power_below(r->rows / rows / (swm_walk_of(op) > SWM_WALK_GROUP ? 1 : 8));
    /* Two blocks that write to one sector, at different times, make memory read it as well. */
    const bool splits_sectors =
        swm_sinks_into(pass, SWM_INTO_STORE) && r->access->result_alignments[0] < SWM_WIDEST_ACCESS;
    const int wanted = splits_sectors && width == 1 ? 4 * SWM_WARP
                       : swm_across(pass)->axes     ? 2 * SWM_WARP
                                                    : SWM_WARP;
    const int across =
        swm_within(swm_max(swm_threads_of(r) / deep, wanted) / r->narrowing, 1, swm_threads_of(r));
    const int fewest = (int)swm_min(across, splits_sectors && width == 1 ? wanted : SWM_WARP);
    const int runs = swm_fitting_runs(pass, width, fewest, across * groups);
    groups = swm_within(runs / fewest, swm_divide_up(runs, swm_threads_of(r)),
                        swm_max(groups, swm_divide_up(runs, swm_threads_of(r))));
    return (swm_tiling){swm_loading_for(r, width), .across = runs / groups, .rows = rows,
                        .groups = groups, .width = width};
}

const swm_tiling_family swm_marching_tiling = {"marching down strips", applies, for_marching};
