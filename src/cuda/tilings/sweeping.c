/* For passes that can take their tiles in any order. */
#include "cuda/tilings/request.h"

enum { SHARING_ROWS = 4, STEPPING_LANES = 16, MANY_ROWS = 8192 };

/* A window's halo makes it dear to cut a short row, and idle lanes still do its work. So a row a
 * little over a power of two gets an odd number of groups. `across` is 0 if that does not fit. */
static swm_tiling for_whole_rows(const swm_tiling_request *r, int width, int groups) {
    const int64_t needed = swm_runs_in_row(r->pass, width);
    const int64_t across = swm_power_above(needed) / swm_power_above(groups);
    const bool fits = across * groups >= needed && across <= swm_threads_of(r) / 4;
    return (swm_tiling){swm_loading_for(r, width), .across = fits ? (int)across : 0, .rows = 1,
                        .groups = groups, .width = width};
}

/* Tiles are as wide as fits, which is the order of memory. */
static swm_tiling for_sweeping(const swm_tiling_request *r) {
    const int width = swm_run_width(r);
    const int held = swm_runs_held(r, width), halo = swm_window_halo(r->pass, width);
    if (halo && held > 1) {
        swm_tiling whole = for_whole_rows(r, width / 2, 5);
        if (!whole.across || r->value_bytes >= 4) whole = for_whole_rows(r, width, 3);
        if (whole.across) return whole;
    }
    /* Rows share the values that they load of a vector, or work out of a tone. */
    const bool reduces_rows = swm_sinks_into(r->pass, SWM_INTO_ROW_ACCUMULATORS);
    const int sharing =
        (swm_count_ops(r->pass, true) || swm_has_tone_across(r->pass)) && !halo && !reduces_rows
            ? swm_within(swm_power_below(r->rows), 1, swm_min(held, SHARING_ROWS))
            : 1;
    /* A long halo needs a wide tile, or most of the work is done twice. */
    const int most_groups =
        halo > swm_threads_of(r) * width * held / 8 && halo > SWM_SHORT_WINDOW && r->thinning == 1
            ? 2 * held
            : held / sharing;
    /* Joining a row's lanes is dear beside arithmetic, so with rows enough a few lanes step along.
     */
    const bool steps_along =
        reduces_rows && !halo && r->rows >= MANY_ROWS && !swm_reduces_in_place(r->pass);
    const int most =
        (steps_along ? (int)swm_min(STEPPING_LANES, swm_threads_of(r)) : swm_threads_of(r)) *
        most_groups;
    const int fewest = swm_within(most / swm_power_above(r->rows), swm_min(SWM_WARP, most), most);
    const int runs = swm_fitting_runs(r->pass, width, fewest, most);
    /* A row is reduced across its lanes, so the fewer the better, down to a cache line. */
    const int lanes = reduces_rows
                          ? swm_within(SWM_GPU_CACHE_LINE / (width * r->value_bytes), 4, SWM_WARP)
                          : 2 * SWM_WARP;
    const int groups = (int)swm_max(swm_within(runs / lanes, 1, most_groups),
                                    swm_divide_up(runs, swm_threads_of(r)));
    return (swm_tiling){swm_loading_for(r, width), .across = runs / groups,
                        .rows = swm_within(held / groups, 1, r->rows), .groups = groups,
                        .width = width};
}

const swm_tiling_family swm_sweeping_tiling = {"sweeping along rows", NULL, for_sweeping};
