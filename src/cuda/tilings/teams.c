/* How many teams a block is divided into: see kernels/tile.cuh. */
#include "cuda/tilings/request.h"

/* Each team has counters of its own. */
static bool has_many_counters(const swm_pass *pass) {
    enum { MOST_COUNTERS = 4200 };
    int64_t counters = 0;
    for (const swm_sink *sink = pass->sinks; sink < pass->sinks + pass->sink_count; sink++)
        if (sink->kind == SWM_SINK_HISTOGRAM) counters += swm_counters_needed(pass, sink);
    return counters > MOST_COUNTERS;
}

/* Teams divide shared memory among them. That costs more than they gain if it leaves small tiles
 * with large halos, or if a lone channel already uses a fair part of each sector. */
static bool needs_whole_block(const swm_tiling_request *r) {
    enum { LONG_OVERLAP = 17, NEAR_BYTES = 16 };
    const swm_pass *pass = r->pass;
    const swm_footprint *down = &swm_down(pass)->footprint;
    return swm_filters_both_ways(pass) ||
           (down->step == 1 && down->terms >= LONG_OVERLAP && pass->samples >= SWM_WARP &&
            pass->channels * r->value_bytes <= NEAR_BYTES);
}

/* Whether its channels have so few results each that they lie in the same cache lines. Blocks that
 * write there at different times would make memory read them as well. */
static bool shares_stored_lines(const swm_pass *pass) {
    const int64_t bytes = pass->row_samples * swm_widest_sink(pass, SWM_INTO_STORE);
    return bytes > 0 && bytes < SWM_GPU_CACHE_LINE;
}

/* Two or three channels are mostly read as quickly without teams, which narrow the tile. */
static bool alternate_widely(const swm_tiling_request *r) {
    enum { LONG_HALO = 64 };
    const swm_pass *pass = r->pass;
    return r->access->sample_strides[0] == pass->channels * r->value_bytes &&
           r->value_bytes >= (swm_sinks_into(pass, SWM_INTO_ROW_ACCUMULATORS) ? 4 : 8) &&
           swm_window_halo(pass, 1) <= LONG_HALO;
}

/* Where channels alternate in memory, one channel uses only a part of each sector that it loads. So
 * a block works on several, with a team of threads for each. Kernels that need a whole block for
 * one tile do without. */
static int teams_for_channels(const swm_tiling_request *r) {
    const swm_pass *pass = r->pass;
    const bool is_needed =
        (shares_stored_lines(pass) && r->access->near != SWM_NEAR_RECORDS) ||
        ((r->access->near == SWM_NEAR_CHANNELS || alternate_widely(r)) && !swm_wants_staging(r));
    const bool suits =
        is_needed && !swm_neighbourhood_of(pass) && !has_many_counters(pass) &&
        !swm_open_rows(pass) && !swm_resizes_both_ways(pass) && !swm_shared_fir_tiling.applies(r) &&
        !pass->row_fold_count && !swm_has_fourier(pass) && !swm_pass_reshapes(pass) &&
        !swm_operator_that(pass, SWM_WALK_LONG_WINDOW) &&
        !swm_operator_that(pass, SWM_WALK_MEDIAN) && !swm_small_batch_tiling.applies(r);
    if (!suits || needs_whole_block(r) || swm_window_halo(pass, 1) > SWM_SHORT_WINDOW) return 1;
    /* These read each value once, which gains more than whole sectors do. */
    if (swm_phase_fir_tiling.applies(r) || swm_staged_fir_tiling.applies(r)) return 1;
    if (pass->channels < SWM_FEWEST_TEAMS) return (int)swm_power_above(pass->channels);
    /* More teams read more of each line, but leave a warp fewer neighbours to share or store. Those
     * must fill a sector, unless the teams' results adjoin or are gathered from single bytes. */
    const int stored = swm_widest_sink(pass, SWM_INTO_STORE);
    const bool needs_neighbours = swm_operator_that(pass, SWM_WALK_WINDOW) ||
                                  swm_trailing(pass)->axes || swm_sinks_into(pass, SWM_INTO_BINS) ||
                                  (stored > 1 && stored < 8 && !shares_stored_lines(pass));
    const int most = SWM_FEWEST_TEAMS * (needs_neighbours ? 1 : stored ? 2 : 4);
    return swm_within(swm_power_below(pass->channels / 2), SWM_FEWEST_TEAMS, most);
}

/* The places in a cycle of tiny or transposed records alternate in memory just as channels do. */
static int teams_for_cycle(const swm_tiling_request *r) {
    enum { TINY_RECORD_BYTES = 64, MOST_TEAMS = 16 };
    const swm_pass *pass = r->pass;
    const int64_t adjoining = r->access->near == SWM_NEAR_CHANNELS ? 1 : pass->samples;
    const int64_t bytes = adjoining * r->value_bytes, period = pass->sinks[0].period;
    if (pass->sinks[0].kind != SWM_SINK_CYCLE || pass->operator_count || bytes > TINY_RECORD_BYTES)
        return 1;
    int teams = swm_within(swm_power_below(SWM_GPU_CACHE_LINE / bytes), 1, MOST_TEAMS);
    /* At least five teams in eight must have a place. */
    while (8 * period < 5 * swm_round_up(period, teams)) teams /= 2;
    return teams;
}

int swm_teams_for(const swm_tiling_request *r) {
    return r->pass->channels == 1 ? teams_for_cycle(r) : teams_for_channels(r);
}
