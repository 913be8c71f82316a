/* For passes whose expressions need all of a row in one tile. */
#include "cuda/tilings/request.h"

enum {
    /* Fewer threads to a row need fewer shuffles and barriers to fold it, but more registers each.
     */
    RUN_BYTES_FOR_A_THREAD = 128
};

static bool folds_rows(const swm_tiling_request *r) { return r->pass->row_fold_count > 0; }

static swm_tiling for_row_folds(const swm_tiling_request *r) {
    const swm_pass *pass = r->pass;
    int width = swm_run_width(r);
    /* Long rows have no room to be stored through shared memory. */
    for (int i = 0; i < pass->sink_count; i++)
        if (pass->sinks[i].kind == SWM_SINK_STORE &&
            (pass->samples % width ||
             r->access->result_alignments[i] % (width * swm_type_bytes(pass->sinks[i].input))))
            width = 1;
    const int64_t runs = swm_runs_in_row(pass, width);
    const int most_groups = swm_within(RUN_BYTES_FOR_A_THREAD / r->work_bytes / width, 1, 16);
    /* A warp's narrow stores must still fill two sectors. */
    const int64_t fewest =
        swm_min(swm_power_above(runs), width == 1 ? INT64_C(2) * SWM_WARP : SWM_WARP);
    const int across =
        swm_within(swm_power_above(swm_divide_up(runs, most_groups)), fewest, SWM_THREADS);
    const int groups = (int)swm_divide_up(runs, across);
    return (swm_tiling){
        swm_loading_for(r, width), .across = across,
        .rows = swm_within(swm_power_below(swm_runs_held(r, width) / groups), 1, r->rows),
        .groups = groups, .width = width};
}

static bool counts_peaks(const swm_tiling_request *r) { return r->pass->sinks[0].counts_peaks; }

/* A thread for each peak. */
static swm_tiling for_peak_table(const swm_tiling_request *r) {
    return (swm_tiling){SWM_LOAD_VALUES, .across = 1, .rows = 1, .groups = (int)r->pass->samples,
                        .width = 1};
}

const swm_tiling_family swm_whole_row_tiling = {"whole rows", folds_rows, for_row_folds};

const swm_tiling_family swm_peak_table_tiling = {"rows of a peak table", counts_peaks,
                                                 for_peak_table};
