/* For reductions of groups or channels that are too small to keep a block busy each. */
#include "cuda/tilings/request.h"

enum {
    MOST_VALUES = 8192, /* in a batch */
    FEW_ROWS = 16,      /* which a lone thread folds sooner than several could share them */
    IN_FLIGHT = 16      /* values for each thread */
};

static bool applies(const swm_tiling_request *r) {
    const swm_pass *pass = r->pass;
    const swm_sink *sink = &pass->sinks[0];
    if ((sink->kind != SWM_SINK_GROUPS && sink->kind != SWM_SINK_CHANNELS) || pass->operator_count)
        return false;
    if (sink->period <= FEW_ROWS) return true;
    return pass->samples <= SWM_THREADS / 2 && sink->period * pass->samples <= MOST_VALUES;
}

/* A thread folds its columns of one batch alone. */
static swm_tiling choose(const swm_tiling_request *r) {
    const int64_t samples = r->pass->samples;
    const int width = samples >= SWM_WARP ? swm_within(swm_run_width(r), 1, 4) : 1;
    const int64_t runs = swm_power_above(swm_divide_up(samples, width));
    const int values = swm_within(IN_FLIGHT * 4 / r->work_bytes, 1, IN_FLIGHT);
    const int rows = swm_within(r->pass->sinks[0].period, 1, swm_max(values / width, 4));
    const int across = swm_within(runs, 1, SWM_THREADS);
    return (swm_tiling){
        swm_loading_for(r, width),
        .across = across,
        .rows = rows,
        .groups = swm_within(swm_power_below(values / rows / width), 1, swm_min(4, runs / across)),
        .width = width,
        .stacking = SWM_STACK_BATCHES};
}

const swm_tiling_family swm_small_batch_tiling = {"a thread for each result", applies, choose};
