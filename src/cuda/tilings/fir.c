/* Tilings in which several threads share the terms of one result. */
#include "cuda/tilings/request.h"

enum {
    LONGEST_TERM_RUN = 8, /* each term of a run has its weight in a register */
    SUM_BYTES = 32,       /* of the rows that a thread does together, which share their weights */
    MOST_RUNS_IN_FLIGHT = 4,
    MANY_RESULTS = 1 << 19 /* which make tiles enough to fill a GPU */
};

static bool filters_across(const swm_tiling_request *r) { return swm_is_fir(swm_across(r->pass)); }

static swm_tiling for_fir_along_samples(const swm_tiling_request *r) {
    const swm_pass *pass = r->pass;
    const swm_operator *op = swm_across(pass);
    const int64_t terms = op->footprint.terms;
    int run = swm_within(SWM_WIDEST_ACCESS / r->value_bytes, 1, LONGEST_TERM_RUN);
    const bool has_runs = pass->reads_main && r->access->near == SWM_NEAR_SAMPLES &&
                          pass->samples % run == 0 &&
                          r->access->source_alignment >= run * r->value_bytes;
    if (!has_runs || terms < INT64_C(2) * run) run = 1;
    /* Where results overlap, memory is not the limit, and a whole warp would spend its time on
     * joining a few terms from each lane. */
    const bool joining_is_dear = swm_overlap(op) > 1 && terms < INT64_C(8) * SWM_WARP;
    const int lanes = swm_within(swm_power_below(swm_min(2 * swm_least_step(op), terms / 2) / run),
                                 1, SWM_WARP / swm_max(r->teams, joining_is_dear ? 2 : 1));
    const int rows = swm_within(swm_power_below(r->rows), 1,
                                swm_max(1, SUM_BYTES / r->work_bytes / r->thinning));
    return (swm_tiling){
        SWM_LOAD_VALUES,
        .across = swm_within(swm_power_above(pass->row_samples * lanes), 1, swm_threads_of(r)),
        .rows = rows,
        .groups = 1,
        .width = 1,
        .lanes = lanes,
        .term_run = run,
        .terms_in_flight =
            swm_within((run > 1 ? 8 : 16) / rows, 1,
                       swm_min(MOST_RUNS_IN_FLIGHT, swm_power_above(terms / lanes / run)))};
}

static bool shares_long_fir(const swm_tiling_request *r) {
    const swm_pass *pass = r->pass;
    const swm_operator *op = swm_down(pass);
    /* A warp reads all terms of its result, where a strip reads each value once. */
    const bool fills_strips = op->taps && swm_overlap(op) >= SWM_LEAST_STRIP_OVERLAP &&
                              swm_times(r->rows, pass->channels * pass->samples) >= MANY_RESULTS;
    return swm_is_fir(op) && pass->samples <= SWM_WARP / 2 && swm_least_step(op) >= SWM_WARP &&
           op->footprint.terms >= SWM_WARP && !fills_strips;
}

/* A warp for each result, which reads neighbouring records. */
static swm_tiling for_fir_of_short_records(const swm_tiling_request *r) {
    const int across = (int)swm_power_above(r->pass->samples);
    return (swm_tiling){SWM_LOAD_VALUES, .across = across, .rows = 1,
                        .groups = 1,     .width = 1,       .sharers = SWM_WARP / across};
}

const swm_tiling_family swm_fir_across_tiling = {"filter along samples", filters_across,
                                                 for_fir_along_samples};

const swm_tiling_family swm_shared_fir_tiling = {"a warp for each result", shares_long_fir,
                                                 for_fir_of_short_records};
