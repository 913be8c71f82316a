/* For an input whose records, not samples, adjoin in memory. */
#include "cuda/tilings/request.h"

static bool applies(const swm_tiling_request *r) {
    const swm_pass *pass = r->pass;
    return r->access->near == SWM_NEAR_RECORDS && pass->reads_main && !pass->operator_count &&
           !pass->row_fold_count && r->rows * r->value_bytes >= SWM_WIDEST_ACCESS &&
           r->narrowing == 1;
}

/* A square of values for each thread, loaded down its columns and stored along its rows. */
static swm_tiling for_near_records(const swm_tiling_request *r) {
    const int rows = SWM_WIDEST_ACCESS / r->value_bytes;
    const int widest = (int)swm_max(r->value_bytes, swm_widest_sink(r->pass, SWM_INTO_STORE));
    /* Longer rows of results have fewer ends that lie in mid-sector. */
    const bool is_ragged = widest < 4 && swm_sinks_into(r->pass, SWM_INTO_STORE) &&
                           r->access->result_alignments[0] < 8;
    const int width =
        swm_within(SWM_WIDEST_ACCESS / widest / r->thinning, 1,
                   swm_min(widest == 1 || is_ragged ? 8 : 4, swm_power_above(r->pass->samples)));
    const int64_t runs = swm_power_above(swm_runs_in_row(r->pass, width));
    const int64_t to_fill_block = SWM_THREADS / swm_power_above(swm_divide_up(r->rows, rows));
    const int across =
        swm_within(swm_max(is_ragged ? SWM_WARP : SWM_WARP / 2, to_fill_block), 1, runs);
    return (swm_tiling){SWM_LOAD_COLUMNS, .across = across, .rows = rows,
                        .groups = swm_within(swm_min(runs / across, 8 / width / r->thinning), 1,
                                             widest < 4 ? 1 : 2),
                        .width = width};
}

const swm_tiling_family swm_transposing_tiling = {"transposing", applies, for_near_records};
