/* For variety and majority. */
#include "cuda/tilings/request.h"

enum { CELL_ROWS = 8 /* of a thread. More would share more lines, and run out of registers. */ };

static bool applies(const swm_tiling_request *r) { return swm_neighbourhood_of(r->pass); }

/* A thread holds a patch of cells and their surroundings. A larger patch shares more loads and
 * comparisons, until registers run out. */
static swm_tiling for_small_windows(const swm_tiling_request *r, const swm_operator *op) {
    const swm_neighbourhood *variety = &op->neighbourhood;
    const int bytes = (int)swm_max(r->value_bytes, swm_type_bytes(op->input));
    const bool packs = bytes == 1 && variety->count < SWM_VARIETY_DIFFERENT;
    int width = packs ? 4 : 2, rows = 2;
    if (variety->size <= 3)
        width = packs ? 16 : swm_within(SWM_WIDEST_ACCESS / bytes, 2, 4),
        rows = packs || bytes > 4 ? 4 : 5;
    width = swm_within(width, 1, swm_power_above(r->pass->samples));
    width = (int)swm_max(1, width / swm_max(1, r->thinning / rows));
    const int across =
        swm_fitting_runs(r->pass, width, SWM_WARP, r->rows < 32 ? SWM_THREADS : SWM_WARP);
    const bool would_shift = r->access->source_alignment < 8 && r->value_bytes >= 4;
    return (swm_tiling){would_shift ? SWM_LOAD_VALUES : swm_loading_for(r, width), .across = across,
                        .rows = swm_within(rows / r->thinning, 1, r->rows), .groups = 1,
                        .width = width};
}

static int64_t staged_bytes(const swm_operator *op, int64_t tile_rows) {
    const int64_t lines = tile_rows + op->neighbourhood.size - 1;
    return (SWM_CELL_PADDING + lines * SWM_WARP * SWM_CELL_RUN) * swm_type_bytes(op->input);
}

int64_t swm_neighbourhood_bytes(const swm_pass *pass, const swm_tiling *t) {
    const swm_operator *op = swm_neighbourhood_of(pass);
    if (swm_compares_in_registers(op)) return 0;
    return SWM_CELL_WORK_BYTES + (t->stages_cells ? staged_bytes(op, t->tile_rows) : 0);
}

/* A warp spans the tile: see kernels/cells.cuh. */
static swm_tiling for_large_windows(const swm_tiling_request *r, const swm_operator *op) {
    enum { WARPS = SWM_THREADS / SWM_WARP };
    /* See kernels/votes.cuh, whose keys are small. */
    const bool packs_votes = op->neighbourhood.count == SWM_MAJORITY &&
                             op->neighbourhood.size <= SWM_LARGEST_PACKED_VOTE;
    const int rows = swm_within(CELL_ROWS * (packs_votes ? 2 : 1) /
                                    (swm_type_bytes(op->input) > 2 ? 2 : 1) / r->thinning,
                                1, swm_power_above(r->rows / WARPS));
    return (swm_tiling){swm_loading_for(r, SWM_CELL_RUN),
                        .across = SWM_WARP,
                        .rows = rows,
                        .groups = 1,
                        .width = SWM_CELL_RUN,
                        .stages_cells =
                            SWM_CELL_WORK_BYTES + staged_bytes(op, WARPS) <= r->most_shared_bytes};
}

static swm_tiling choose(const swm_tiling_request *r) {
    const swm_operator *op = swm_neighbourhood_of(r->pass);
    return (swm_compares_in_registers(op) ? for_small_windows : for_large_windows)(r, op);
}

const swm_tiling_family swm_neighbourhood_tiling = {"neighbourhoods", applies, choose};
