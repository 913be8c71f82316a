/* Chooses a tiling from the first family that applies, and shrinks it until it fits the card. */
#include "cuda/tilings/request.h"

enum { LEAST_ROOM = 48 << 10 };

/* The last takes any pass. */
static const swm_tiling_family *const families[] = {
    &swm_median_tiling,          &swm_peak_table_tiling,  &swm_transform_tiling,
    &swm_frame_tiling,           &swm_phase_fir_tiling,   &swm_staged_fir_tiling,
    &swm_strip_fir_tiling,       &swm_small_batch_tiling, &swm_two_resizes_tiling,
    &swm_fir_across_tiling,      &swm_shared_fir_tiling,  &swm_neighbourhood_tiling,
    &swm_transposing_tiling,     &swm_staged_tiling,      &swm_whole_row_tiling,
    &swm_marching_resize_tiling, &swm_marching_tiling,    &swm_sweeping_tiling};

static int work_bytes(const swm_pass *pass) {
    int64_t bytes = swm_max(swm_max(4, swm_widest_side(pass)), swm_type_bytes(pass->row_type));
    if (swm_down(pass)->axes) bytes = swm_max(bytes, swm_type_bytes(swm_down(pass)->work));
    if (swm_across(pass)->axes) bytes = swm_max(bytes, swm_type_bytes(swm_across(pass)->work));
    return (int)swm_max(bytes, swm_widest_sink(pass, SWM_INTO_STORE));
}

static swm_tiling attempt(const swm_tiling_request *r) {
    const swm_tiling_family *const *family = families;
    while ((*family)->applies && !(*family)->applies(r)) family++;
    swm_tiling tiling = (*family)->choose(r);
    tiling.name = (*family)->name;
    tiling.teams = r->teams;
    tiling.lanes = (int)swm_max(1, tiling.lanes);
    tiling.sharers = (int)swm_max(1, tiling.sharers);
    tiling.term_sharers = (int)swm_max(1, tiling.term_sharers);
    const int sharing = !swm_is_fir(swm_down(r->pass)) ? tiling.rows : tiling.rows > 1 ? 2 : 1;
    tiling.term_run = (int)swm_max(1, tiling.term_run);
    if (!tiling.term_span) tiling.term_span = tiling.result_span = tiling.across;
    if (!tiling.terms_in_flight)
        tiling.terms_in_flight = swm_within(
            swm_power_below(swm_runs_in_flight(r, tiling.width) / tiling.groups / sharing), 1,
            swm_min(8, swm_power_above(swm_down(r->pass)->footprint.terms)));
    swm_complete_tiling(r->pass, r->access, r->rows, &tiling);
    return tiling;
}

static swm_tiling fitted(swm_tiling_request r, int64_t room) {
    swm_tiling tiling = attempt(&r);
    /* A window's ring grows with the tile's width, and the rest with a thread's share. */
    while (tiling.shared_bytes > room && (r.narrowing <= SWM_THREADS || r.thinning < 64)) {
        const int64_t row_bytes = (int64_t)tiling.tile_columns * r.teams * r.work_bytes;
        const bool ring_is_wide = 2 * row_bytes * swm_down(r.pass)->footprint.terms > room / 2 &&
                                  tiling.ring_bytes > 0 && r.narrowing <= SWM_THREADS;
        if (r.thinning >= 64 ||
            (ring_is_wide && (row_bytes > SWM_GPU_CACHE_LINE || r.thinning > r.narrowing / 8)))
            r.narrowing *= 2;
        else
            r.thinning *= 2;
        tiling = attempt(&r);
    }
    return tiling;
}

/* The blocks that must fit a multiprocessor's shared memory. A narrower ring, or a smaller tile
 * between two halos, loses more than a third block gains. */
static int fewest_blocks(const swm_tiling_request *r) {
    enum { LONG_RING = 32 };
    const swm_operator *down = swm_down(r->pass);
    const bool has_large_ring = swm_walk_of(down) == SWM_WALK_WINDOW && !down->paired_terms &&
                                (down->footprint.terms > LONG_RING || r->teams > 1);
    return has_large_ring || swm_filters_both_ways(r->pass) ? 2 : 3;
}

swm_tiling swm_choose_tiling(const swm_gpu *gpu, const swm_pass *pass, const swm_access *access,
                             int64_t rows) {
    swm_tiling_request r = {pass,
                            access,
                            rows,
                            swm_type_bytes(pass->inputs[0].encoding),
                            work_bytes(pass),
                            1,
                            1,
                            1,
                            gpu->shared_bytes_per_block};
    r.teams = swm_teams_for(&r);
    const int64_t room = swm_clamp(gpu->shared_bytes_per_multiprocessor / fewest_blocks(&r) - 1024,
                                   LEAST_ROOM, gpu->shared_bytes_per_block);
    swm_tiling tiling = fitted(r, room);
    if (tiling.shared_bytes > room && r.teams > 1) {
        r.teams = 1;
        tiling = fitted(r, room);
    }
    swm_place_counters(gpu, pass, &tiling);
    tiling.resident = (int)swm_min(tiling.resident,
                                   gpu->threads_per_multiprocessor / swm_threads_in_block(&tiling));
    return tiling;
}
