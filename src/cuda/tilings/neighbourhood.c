/* A thread holds a patch of cells and their surroundings. A larger patch shares more loads and
 * comparisons, until registers run out. */
#include "cuda/tilings/request.h"

static bool applies(const swm_tiling_request *r) { return swm_neighbourhood_of(r->pass); }

static swm_tiling for_variety(const swm_tiling_request *r) {
    const swm_operator *op = swm_neighbourhood_of(r->pass);
    const swm_neighbourhood *variety = &op->neighbourhood;
    const int bytes = (int)swm_max(r->value_bytes, swm_type_bytes(op->input));
    const bool packs = bytes == 1 && variety->count < SWM_VARIETY_DIFFERENT;
    int width = 1, rows = 1;
    if (variety->size <= 3)
        width = packs ? 16 : swm_within(SWM_WIDEST_ACCESS / bytes, 2, 4),
        rows = packs || bytes > 4 ? 4 : 5;
    else if (variety->size <= SWM_LARGEST_REGISTER_VARIETY)
        width = packs ? 4 : 2, rows = 2;
    /* Each cell's votes are counted afresh, so a larger patch would share little, and compile
     * slowly. */
    if (variety->count == SWM_MAJORITY) rows = variety->size <= 3 ? 2 : 1;
    width = swm_within(width, 1, swm_power_above(r->pass->samples));
    width = (int)swm_max(1, width / swm_max(1, r->thinning / rows));
    const int across =
        swm_fitting_runs(r->pass, width, SWM_WARP, r->rows < 32 ? SWM_THREADS : SWM_WARP);
    const bool would_shift = r->access->source_alignment < 8 && r->value_bytes >= 4;
    return (swm_tiling){would_shift ? SWM_LOAD_VALUES : swm_loading_for(r, width), .across = across,
                        .rows = swm_within(rows / r->thinning, 1, r->rows), .groups = 1,
                        .width = width};
}

const swm_tiling_family swm_neighbourhood_tiling = {"neighbourhoods", applies, for_variety};
