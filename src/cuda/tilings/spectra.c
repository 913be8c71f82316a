/* Tilings for transforms, whose tiles hold whole blocks, and for frames. */
#include "cuda/tilings/request.h"
#include "cuda/transforms.h"

enum { FRAME_VALUES = 8 /* that a thread has in flight */ };

static bool transforms(const swm_tiling_request *r) { return swm_has_fourier(r->pass); }

/* A convolution of real values takes a later block of the record as its imaginary parts. */
static int groups_of_second_block(const swm_pass *pass, int across) {
    const swm_operator *op = swm_operator_that(pass, SWM_WALK_CONVOLUTION);
    if (!op || op->input == op->work || swm_widest_sink(pass, SWM_INTO_COLUMN_ACCUMULATORS))
        return 0;
    const int64_t results = op->transform.length - op->footprint.terms + 1;
    return pass->row_samples > results ? (int)(results / across) : 0;
}

int64_t swm_handed_bytes(const swm_pass *pass, const swm_tiling *tiling) {
    return (int64_t)tiling->groups * SWM_THREADS * swm_type_bytes(pass->operators[0].input);
}

/* Frames that cut the records have their neighbours in memory in the other channels. */
static bool stacks_channels(const swm_pass *pass, const swm_tiling *tiling) {
    const int across = tiling->across, down = SWM_THREADS / across;
    return swm_pass_reshapes(pass) && pass->operators[0].frames.cuts_records && down > 1 &&
           swm_handed_bytes(pass, tiling) <= SWM_SHARED_BYTES_ANYWHERE &&
           4 * pass->channels >= 3 * swm_round_up(pass->channels, down) &&
           !swm_sinks_into(pass, SWM_INTO_BINS) &&
           (across <= SWM_WARP || !swm_sinks_into(pass, SWM_INTO_ROW_ACCUMULATORS));
}

static swm_tiling for_transforms(const swm_tiling_request *r) {
    const swm_pass *pass = r->pass;
    swm_tiling tiling = {SWM_LOAD_VALUES, .across = swm_transform_threads(pass), .rows = 1,
                         .width = 1, .pads = true};
    for (const swm_operator *op = pass->operators + swm_pass_reshapes(pass);
         op < pass->operators + pass->operator_count; op++) {
        const swm_rounds rounds = swm_rounds_in_tile(pass, op);
        if (!tiling.term_span) tiling.term_span = rounds.term_span;
        tiling.result_span = rounds.result_span;
        tiling.groups =
            (int)swm_max(tiling.groups,
                         swm_is_real_transform(op)
                             ? 2 * swm_groups_below(rounds.length, rounds.term_span, tiling.across)
                             : swm_own_values(&rounds));
        tiling.pads &= swm_max(SWM_THREADS / tiling.across, 1) * swm_padded_points(op, true) *
                           swm_type_bytes(op->work) <=
                       r->most_shared_bytes;
    }
    tiling.groups += groups_of_second_block(pass, tiling.across);
    if (r->access->near != SWM_NEAR_RECORDS && stacks_channels(pass, &tiling))
        tiling.stacking = SWM_STACK_CHANNELS;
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
