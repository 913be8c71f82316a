/* Tilings for transforms, whose tiles hold whole blocks, and for frames. */
#include "cuda/tilings/request.h"
#include "cuda/transforms.h"

enum { FRAME_VALUES = 8 /* that a thread has in flight */ };

static bool transforms(const swm_tiling_request *r) { return swm_has_fourier(r->pass); }

static swm_tiling for_transforms(const swm_tiling_request *r) {
    const swm_pass *pass = r->pass;
    swm_tiling tiling = {SWM_LOAD_VALUES, .rows = 1, .width = 1, .pads = true};
    for (const swm_operator *op = pass->operators + swm_pass_reshapes(pass);
         op < pass->operators + pass->operator_count; op++) {
        tiling.across = swm_rounds_in_tile(pass, op).threads;
        tiling.groups =
            (int)swm_max(tiling.groups, swm_divide_up(swm_points_of(op), tiling.across) *
                                            (op->input == op->work ? 1 : 2));
        tiling.pads &=
            SWM_THREADS / tiling.across * swm_padded_points(op, true) * swm_type_bytes(op->work) <=
            r->most_shared_bytes;
    }
    return tiling;
}

static bool cuts_frames(const swm_tiling_request *r) { return swm_pass_reshapes(r->pass); }

static swm_tiling for_frames(const swm_tiling_request *r) {
    const int values = (int)swm_max(FRAME_VALUES / r->thinning, 1);
    const int runs = swm_fitting_runs(r->pass, 1, SWM_WARP, SWM_THREADS * values);
    const int across = (int)swm_min(runs, SWM_THREADS), groups = runs / across;
    return (swm_tiling){SWM_LOAD_VALUES, .across = across,
                        .rows = swm_within(values / groups, 1, r->rows), .groups = groups,
                        .width = 1};
}

const swm_tiling_family swm_transform_tiling = {"transforms in registers", transforms,
                                                for_transforms};
const swm_tiling_family swm_frame_tiling = {"frames", cuts_frames, for_frames};
