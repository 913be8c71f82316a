/* For short records, which a block first copies to shared memory in wide loads. */
#include "cuda/tilings/request.h"

enum {
    STAGED_TILE_BYTES = 24 << 10,     /* a larger tile has more in flight, but fewer blocks fit */
    LONGEST_PITCH_FOR_A_SLIDE = 2048, /* an operator along records needs many of them in a tile */
    LONG_ROW = 200,   /* samples, which fill the lanes of wide loads without staging */
    FEWEST_ROWS = 64, /* with fewer, the copy and its barriers cost more than they gain */
    /* A thread's share of a row: where it keeps something for each column, and where it does not.
     */
    MOST_STAGED_GROUPS = 16,
    MOST_REDUCED_GROUPS = 36,
    HELD_BYTES = 64,
    REDUCED_BYTES = 192
};

bool swm_wants_staging(const swm_tiling_request *r) {
    const swm_pass *pass = r->pass;
    const swm_walk walk = swm_walk_of(swm_down(pass));
    const int pitch = r->access->short_pitch;
    if (!pitch || !pass->reads_main || r->rows < FEWEST_ROWS || walk > SWM_WALK_WINDOW ||
        swm_across(pass)->axes)
        return false;
    if (walk != SWM_WALK_NONE && pitch > LONGEST_PITCH_FOR_A_SLIDE) return false;
    /* Each channel's block copies the other channels too. */
    const bool has_few_wide_channels = pass->channels < SWM_FEWEST_TEAMS && r->value_bytes >= 4;
    if (r->access->near != SWM_NEAR_SAMPLES)
        return pass->channels == 1 || pass->samples < (has_few_wide_channels ? SWM_WARP : LONG_ROW);
    const int alignment = r->access->source_alignment;
    /* Only the main input is staged, and the others would be read value by value. */
    if (walk == SWM_WALK_GROUP && swm_side_bytes(pass, 0) > 0 && alignment >= 8) return false;
    /* A thread's wide loads of a group's records hit the same lines; staged, the same banks. */
    if (walk <= SWM_WALK_GROUP && pitch >= 8 && pitch == swm_power_below(pitch) && alignment >= 8)
        return false;
    /* Shifting the words of long rows is dear only beside a plain reduction. */
    const bool only_reduces = swm_count_ops(pass, false) == 0 && swm_merge_shared_bytes(pass) > 0;
    if (alignment < SWM_WIDEST_ACCESS)
        return pass->samples < LONG_ROW || walk != SWM_WALK_NONE || (alignment < 8 && only_reduces);
    const int64_t runs = swm_divide_up(pass->samples * r->value_bytes, SWM_WIDEST_ACCESS);
    if (runs < 8 && walk == SWM_WALK_WINDOW) return true;
    return runs < SWM_WARP && 4 * runs < 3 * swm_power_above(runs);
}

/* The most words that a warp asks of one bank of shared memory, when it reads staged rows. */
static int bank_conflicts(const swm_tiling_request *r, int64_t row_bytes, int across) {
    int words[SWM_WARP] = {0}, most = 0;
    int64_t last = -1;
    for (int lane = 0; lane < SWM_WARP; lane++) {
        const int64_t word =
            (lane / across * row_bytes + (int64_t)(lane % across) * r->value_bytes) / 4;
        if (word > last) most = (int)swm_max(most, ++words[word % SWM_WARP]);
        last = swm_max(last, word);
    }
    return most;
}

/* The fewest threads across, from `fewest` on, with which the banks keep up with memory. A thread
 * that reduces a row needs several values, to pay for its share of the shuffles. */
static int spread_over_banks(const swm_tiling_request *r, int64_t row_bytes, int fewest) {
    const int64_t most =
        r->pass->samples / (swm_sinks_into(r->pass, SWM_INTO_ROW_ACCUMULATORS) ? 7 : 1);
    for (int across = fewest; across <= swm_min(most, SWM_WARP); across *= 2)
        if (bank_conflicts(r, row_bytes, across) <= swm_max(2, r->value_bytes)) return across;
    return fewest;
}

/* A window's chunks are odd, which keeps the threads of a warp on different banks. */
static swm_tiling for_short_records(const swm_tiling_request *r) {
    const swm_pass *pass = r->pass;
    const int64_t runs = pass->samples;
    const bool is_window = swm_is_window(swm_down(pass));
    const bool keeps_tile =
        is_window || pass->row_fold_count || swm_sinks_into(pass, SWM_INTO_STORE);
    const int values =
        (int)swm_max(1, (keeps_tile ? HELD_BYTES : REDUCED_BYTES) / r->work_bytes / r->thinning);
    const int64_t row_bytes = (int64_t)r->access->short_pitch * swm_group_terms(pass);
    const int64_t tile_rows = swm_max(1, STAGED_TILE_BYTES / r->thinning / row_bytes);
    const int accumulator = swm_widest_sink(pass, SWM_INTO_COLUMN_ACCUMULATORS);
    /* Once a row takes a whole warp, more of its threads cost no conflicts between banks. */
    const bool spreads_accumulators = accumulator && runs > SWM_WARP * MOST_STAGED_GROUPS / 2;
    const int most_groups =
        swm_within(swm_min(values / (is_window ? 5 : 1), 128 / swm_max(1, accumulator)), 1,
                   spreads_accumulators        ? MOST_STAGED_GROUPS / 2
                   : keeps_tile || accumulator ? MOST_STAGED_GROUPS
                                               : MOST_REDUCED_GROUPS);
    const int fewest = swm_within(swm_power_above(swm_max(swm_divide_up(runs, most_groups),
                                                          swm_divide_up(SWM_THREADS, tile_rows))),
                                  1, SWM_THREADS);
    const int across = is_window ? fewest : spread_over_banks(r, row_bytes, fewest);
    const int groups = (int)swm_divide_up(runs, across);
    const int64_t most_rows =
        swm_min(values / groups, swm_min(tile_rows, r->rows) * across / SWM_THREADS);
    const int terms = swm_group_terms(pass);
    /* A histogram of pairs has long code for each. */
    const int64_t steps = pass->sinks[0].record_bins.count ? 4 : 16;
    const int64_t unrolled =
        accumulator && terms == 1 ? 32 : swm_max(1, steps / swm_divide_up(terms, 4));
    const int rows = swm_within(most_rows, 1, is_window ? 15 : unrolled);
    const bool is_usable = groups <= most_groups && row_bytes <= STAGED_TILE_BYTES;
    return (swm_tiling){is_usable ? SWM_LOAD_STAGED : SWM_LOAD_VALUES, .across = across,
                        .rows = is_window ? (rows - 1) | 1 : (int)swm_power_below(rows),
                        .groups = groups, .width = 1};
}

/* A staged tile holds whole records, so it cannot be narrowed. */
static bool applies(const swm_tiling_request *r) {
    return r->narrowing == 1 && r->teams == 1 && swm_wants_staging(r) &&
           for_short_records(r).loading == SWM_LOAD_STAGED;
}

const swm_tiling_family swm_staged_tiling = {"staged records", applies, for_short_records};
