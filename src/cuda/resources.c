/* What follows from a tile's shape: how it is stored, and the shared memory and registers that it
 * takes. The kernels assert that the areas are large enough. */
#include "cuda/inner_tiles.h"
#include "cuda/medians.h"
#include "cuda/tiling.h"
#include "cuda/transforms.h"

enum {
    LARGEST_STAGED_STORE = 48 << 10,
    FEWEST_TERMS_READ_AHEAD = 64,
    WARPS = SWM_THREADS / SWM_WARP
};

static int64_t values_in_thread(const swm_tiling *t) {
    return (int64_t)t->rows * t->groups * t->width;
}

static bool stores_runs(const swm_pass *pass, const swm_access *access, const swm_tiling *t) {
    const int64_t lag = swm_column_lag(pass, t->width);
    if (t->lanes > 1 || t->stacking != SWM_STACK_ROWS) return true;
    if (swm_resizes_both_ways(pass)) return t->width == 1;
    if (lag % t->width || pass->row_samples % t->width || t->column_halo % t->width) return false;
    for (int i = 0; i < pass->sink_count; i++) {
        if (pass->sinks[i].kind != SWM_SINK_STORE) continue;
        const int run = t->width * swm_type_bytes(pass->sinks[i].input);
        const bool warp_is_dense =
            t->across * run >= 2 * SWM_SECTOR || (t->groups == 1 && !t->rows_adjoin);
        const bool is_one_access =
            t->width == 1 || (run <= 16 && access->result_alignments[i] % run == 0);
        if (!warp_is_dense || !is_one_access) return false;
    }
    return true;
}

static int64_t staged_store_bytes(const swm_pass *pass, const swm_tiling *t) {
    return (int64_t)swm_widest_sink(pass, SWM_INTO_STORE) * t->tile_rows * t->store_pitch;
}

/* A tile with a wide halo cannot be narrowed to make room. */
static swm_storing storing_of(const swm_pass *pass, const swm_access *access, const swm_tiling *t) {
    if (stores_runs(pass, access, t)) return SWM_STORE_RUNS;
    const bool is_too_large =
        t->column_halo > SWM_SHORT_WINDOW && staged_store_bytes(pass, t) > LARGEST_STAGED_STORE;
    return is_too_large && !swm_has_fourier(pass) ? SWM_STORE_VALUES : SWM_STORE_STAGED;
}

static int exchange_bytes(const swm_pass *pass, const swm_tiling *t) {
    int64_t bytes = (int64_t)swm_widest_sink(pass, SWM_INTO_ONE_ACCUMULATOR) * WARPS;
    if (t->storing == SWM_STORE_STAGED) bytes = swm_max(bytes, staged_store_bytes(pass, t));
    if (t->loading == SWM_LOAD_COLUMNS)
        bytes = swm_max(bytes, values_in_thread(t) * swm_type_bytes(pass->inputs[0].encoding) *
                                   swm_threads_down(t) * (t->across | 1));
    if (t->across * t->teams > SWM_WARP)
        bytes = swm_max(bytes, (int64_t)swm_widest_sink(pass, SWM_INTO_ROW_ACCUMULATORS) * t->rows *
                                   WARPS);
    for (int i = 0; i < pass->row_fold_count && t->across > SWM_WARP; i++)
        bytes = swm_max(bytes, (int64_t)swm_fold_accumulator_bytes(&pass->row_folds[i].fold) *
                                   t->rows * WARPS);
    for (const swm_operator *op = pass->operators; op < pass->operators + pass->operator_count;
         op++)
        if (swm_is_fourier(op))
            bytes = swm_max(bytes, swm_threads_down(t) * swm_padded_points(op, t->pads) *
                                       swm_type_bytes(op->work));
    if (t->stacking == SWM_STACK_CHANNELS) bytes = swm_max(bytes, swm_handed_bytes(pass, t));
    if (t->stages_terms) bytes = swm_max(bytes, swm_staged_fir_bytes(pass, t));
    if (t->strip_taps) bytes = swm_max(bytes, swm_strip_fir_bytes(pass, t));
    if (swm_neighbourhood_of(pass)) bytes = swm_max(bytes, swm_neighbourhood_bytes(pass, t));
    if (swm_is_long_window(swm_down(pass)) && swm_threads_down(t) <= SWM_MOST_LOOKING_TOGETHER)
        bytes = swm_max(bytes, INT64_C(3) * swm_threads_down(t) * t->tile_columns *
                                   swm_type_bytes(swm_down(pass)->work));
    if (swm_median_of(pass))
        bytes = swm_max(bytes, swm_median_shared_bytes(swm_median_of(pass), t));
    const int64_t layers = t->stacking == SWM_STACK_ROWS ? swm_min(swm_threads_down(t), WARPS) : 0;
    bytes = swm_max(bytes,
                    swm_widest_sink(pass, SWM_INTO_COLUMN_ACCUMULATORS) * layers * t->width *
                        (t->across * (swm_has_fourier(pass) ? 1 : t->groups) + SWM_COLUMN_PADDING));
    const int64_t runs = (int64_t)t->rows * t->groups * t->across * swm_threads_down(t),
                  halo_runs = t->column_halo / t->width;
    if (swm_walk_of(swm_across(pass)) == SWM_WALK_WINDOW)
        bytes =
            swm_max(bytes, swm_type_bytes(swm_across(pass)->work) *
                               (halo_runs + 1 + runs * (t->width + (halo_runs > SWM_FEW_CHUNKS))));
    if (swm_walk_of(swm_across(pass)) == SWM_WALK_SHORT_FIR)
        bytes =
            swm_max(bytes, swm_type_bytes(swm_across(pass)->work) * (halo_runs + runs) * t->width);
    if (swm_resizes_both_ways(pass))
        bytes = swm_max(bytes, (int64_t)swm_type_bytes(swm_across(pass)->work) * t->rows *
                                   t->tile_columns *
                                   (swm_resizes_gently(pass) && t->width == 1 ? 1 : 2));
    return (int)swm_round_up(bytes, 16);
}

static int ring_bytes(const swm_pass *pass, const swm_tiling *t) {
    const swm_operator *op = swm_down(pass);
    if (swm_walk_of(op) != SWM_WALK_WINDOW) return 0;
    const int64_t slots = (op->footprint.terms - 1) / t->rows + 1 + swm_threads_down(t);
    return (int)swm_round_up(slots * t->rows * t->tile_columns * swm_type_bytes(op->work), 16);
}

static void lay_out_shared_memory(const swm_pass *pass, const swm_access *access, swm_tiling *t) {
    t->exchange_bytes = exchange_bytes(pass, t);
    t->ring_at = t->exchange_bytes;
    t->ring_bytes = ring_bytes(pass, t);
    t->staging_at = t->ring_at + t->ring_bytes;
    /* Staging comes last, because its size is not compiled in. */

    /* Teams do the same at the same time, so each begins at other banks. */
    if (t->teams > 1)
        t->team_bytes =
            (int)swm_round_up(t->staging_at, SWM_BANKS_BYTES) + SWM_BANKS_BYTES / t->teams;
    t->shared_bytes = t->teams > 1 ? t->teams * t->team_bytes : t->staging_at;
    if (t->loading == SWM_LOAD_STAGED)
        t->shared_bytes += t->tile_rows * swm_group_terms(pass) * access->short_pitch + 16;
    if (t->may_merge_last)
        t->shared_bytes = (int)swm_max(t->shared_bytes, swm_merge_shared_bytes(pass));
}

static bool only_moves(const swm_pass *pass, const swm_access *access, const swm_tiling *t) {
    return pass->sink_count == 1 && pass->sinks[0].kind == SWM_SINK_STORE &&
           t->storing == SWM_STORE_RUNS &&
           pass->levels[0].count + pass->sinks[0].expression.count == 0 &&
           access->source_alignment == 16 &&
           values_in_thread(t) * swm_type_bytes(pass->row_type) <= 64;
}

/* A thread holds its share of the rows from the first load to the last store. */
static int blocks_for_whole_rows(const swm_pass *pass, const swm_tiling *t) {
    const int64_t bytes =
        values_in_thread(t) * swm_max(4, swm_type_bytes(pass->row_type) + swm_side_bytes(pass, 0));
    return bytes <= 128 && pass->row_fold_count + pass->sink_count == 2 ? 4
           : bytes <= 160                                               ? 3
           : bytes <= 320                                               ? 2
                                                                        : 1;
}

/* Registers for a thread's values, its accumulators, and about 32 more. */
static int blocks_for_transforms(const swm_pass *pass, const swm_tiling *t) {
    if (t->across > SWM_THREADS) return 1;
    int64_t held = 0;
    for (const swm_operator *op = pass->operators + swm_pass_reshapes(pass);
         op < pass->operators + pass->operator_count; op++) {
        const swm_rounds rounds = swm_rounds_in_tile(pass, op);
        held = swm_max(held, (int64_t)swm_held_values(&rounds) * swm_type_bytes(op->work));
    }
    const int64_t tally = swm_widest_sink(pass, SWM_INTO_COLUMN_ACCUMULATORS),
                  bytes = held + t->result_groups * tally;
    if (swm_widest_sink(pass, SWM_INTO_BINS) || swm_operator_that(pass, SWM_WALK_CONVOLUTION))
        return bytes <= 64 ? 3 : bytes <= 320 ? 2 : 1;
    /* Narrow values need fewer registers on their way in, and arithmetic limits their speed. So it
     * does where lanes idle. */
    const bool is_narrow = swm_type_bytes(pass->inputs[0].encoding) <= 4,
               idles = t->term_span != t->across;
    if (bytes <= (idles && !tally ? 160 : 96)) return bytes <= 64 ? 5 : 4;
    if (bytes <= 160 || (is_narrow && bytes <= 272 && t->result_groups <= 17) ||
        (idles && held <= 160 && bytes <= 256))
        return 3;
    return bytes <= (tally == sizeof(f32) ? 384 : 320) ? 2 : 1;
}

static bool has_shifted_side(const swm_pass *pass) {
    bool has_one = false;
    for (const swm_input *side = pass->inputs + 1; side < pass->inputs + pass->input_count; side++)
        has_one |=
            swm_is_shifted(&side->along[SWM_RECORDS]) || swm_is_shifted(&side->along[SWM_SAMPLES]);
    return has_one;
}

static int blocks_for_long_window(const swm_pass *pass, const swm_operator *window,
                                  const swm_tiling *t) {
    const int64_t bytes = values_in_thread(t) * swm_max(swm_type_bytes(window->work),
                                                        swm_type_bytes(pass->inputs[0].encoding));
    /* Narrow values take registers both as they were loaded and as they are worked on. */
    const bool widens = swm_type_bytes(pass->inputs[0].encoding) < swm_type_bytes(window->work);
    if (window == swm_down(pass) && widens && bytes > 64) return 2;
    if (window == swm_down(pass))
        return bytes <= 32                                                             ? 4
               : bytes <= (swm_threads_down(t) > SWM_MOST_LOOKING_TOGETHER ? 64 : 128) ? 3
                                                                                       : 2;
    return bytes <= 32 ? 5 : bytes <= 64 ? 4 : bytes <= 128 ? 3 : 2;
}

/* Plain kernels are held to 64 registers, which gives them more loads in flight. */
static int resident_blocks(const swm_pass *pass, const swm_access *access, const swm_tiling *t) {
    if (swm_has_fourier(pass)) return blocks_for_transforms(pass, t);
    if (swm_median_of(pass)) return swm_median_resident_blocks(pass, t);
    if (t->stages_terms)
        return values_in_thread(t) * swm_type_bytes(pass->operators[0].work) <= 16 ? 4 : 3;
    if (t->phase_taps)
        return swm_type_bytes(pass->operators[0].work) > 4 || pass->input_count > 1 ? 2 : 3;
    if (t->strip_taps) {
        const swm_footprint *f = &swm_down(pass)->footprint;
        const bool keeps_more =
            f->terms > t->strip_taps || f->step > 1 || swm_merge_shared_bytes(pass) > 0;
        return keeps_more ? 2 : 3;
    }
    const swm_operator *cells = swm_neighbourhood_of(pass);
    if (cells && cells->neighbourhood.count == SWM_MAJORITY && t->rows > 4) return 2;
    if (pass->row_fold_count) return blocks_for_whole_rows(pass, t);
    int64_t accumulator_bytes = 0;
    bool all_are_packed = true;
    for (int i = 0; i < pass->sink_count; i++) {
        const swm_sink *sink = &pass->sinks[i];
        if (!swm_folds(sink)) continue;
        const int64_t accumulators = sink->kind == SWM_SINK_SAMPLES ? t->rows
                                     : sink->kind == SWM_SINK_ALL   ? 1
                                                                    : t->groups * t->width;
        const bool is_packed = swm_folds_packed(pass, sink, t->loading);
        all_are_packed &= is_packed;
        const int64_t least = is_packed && swm_sink_folds_columns(sink) ? 2 : 4;
        accumulator_bytes += accumulators * swm_max(least, swm_tally_bytes(pass, sink));
        if (sink->fold.reduction == SWM_STD && !swm_has_light_tally(&sink->fold)) return 2;
    }
    const swm_operator *window = swm_operator_that(pass, SWM_WALK_LONG_WINDOW);
    const int value_bytes = swm_type_bytes(pass->inputs[0].encoding);
    const bool is_narrow = value_bytes <= 2;
    if (accumulator_bytes > 128 || swm_open_rows(pass) > 4) return 2;
    if (swm_resizes_both_ways(pass) && is_narrow && !swm_open_rows(pass) && !accumulator_bytes &&
        (t->rows == 1 ? t->loading == SWM_LOAD_RUNS : swm_across(pass)->footprint.terms <= 2))
        return 4;
    /* The next tile takes registers too, unless its values are narrow and the ring is short. */
    if (t->reads_ahead && (swm_down(pass)->footprint.terms > FEWEST_TERMS_READ_AHEAD || !is_narrow))
        return 2;
    /* A tile of side values arrives while the window's results are held. */
    if (swm_walk_of(swm_down(pass)) == SWM_WALK_WINDOW && swm_side_bytes(pass, 1) > 2) return 2;
    if (window) return blocks_for_long_window(pass, window, t);
    if (swm_is_fir(swm_down(pass)) && values_in_thread(t) * t->terms_in_flight <= 16 &&
        !swm_open_rows(pass) && !accumulator_bytes && swm_type_bytes(swm_down(pass)->work) <= 4)
        return 5;
    if (swm_walk_of(swm_across(pass)) == SWM_WALK_SHORT_FIR &&
        swm_across(pass)->footprint.terms > 17)
        return 3;
    if (t->column_halo && values_in_thread(t) >= 32) return 3;
    if (pass->sink_count > 1 && values_in_thread(t) >= 64)
        return all_are_packed && accumulator_bytes ? 4 : 2;
    if (t->loading == SWM_LOAD_COLUMNS && only_moves(pass, access, t)) return 8;
    /* Staged loads take no registers, and only other blocks can hide their wait. */
    if (t->loading == SWM_LOAD_STAGED && !swm_down(pass)->axes && pass->sink_count == 1 &&
        accumulator_bytes > 0 && accumulator_bytes <= 16 && pass->sinks[0].kind == SWM_SINK_SAMPLES)
        return 6;
    if (t->loading == SWM_LOAD_COLUMNS && t->storing == SWM_STORE_STAGED &&
        values_in_thread(t) >= 64)
        return 3;
    const int tally = swm_widest_sink(pass, SWM_INTO_COLUMN_ACCUMULATORS);
    const bool has_room_for_tallies =
        pass->sink_count == 1 && t->loading == SWM_LOAD_RUNS &&
        (tally == 2 || (tally && value_bytes == 1 && swm_count_ops(pass, false) > 0));
    const bool is_plain = swm_walk_of(swm_down(pass)) <= SWM_WALK_GROUP &&
                          !swm_neighbourhood_of(pass) &&
                          accumulator_bytes <= (has_room_for_tallies ? 64 : 32);
    /* Each value that is loaded on its own has an address of its own. */
    const bool has_narrow_loads = t->loading == SWM_LOAD_VALUES;
    if (!swm_across(pass)->axes && has_shifted_side(pass) &&
        (has_narrow_loads || !accumulator_bytes))
        return 3;
    if (has_narrow_loads && accumulator_bytes && value_bytes >= 8) return 3;
    return is_plain ? 4 : 3;
}

/* A lone block has no other to hide its waits, and the strip of a filter is staged between
 * barriers, which other blocks hide. So both put up with more. */
bool swm_relieve_tiling(swm_tiling *t, int spilled) {
    enum { REGISTERS = 256, BEARABLE_BYTES = 256 };
    const bool bears_more = t->resident == 2 || t->strip_taps;
    if (t->resident == 1 || (bears_more && spilled <= BEARABLE_BYTES)) return false;
    const int needed = REGISTERS / t->resident / 8 * 8 + spilled / 4;
    t->resident = (int)swm_min(t->resident - 1, swm_max(REGISTERS / needed, 2));
    return true;
}

static bool has_few_accumulators(const swm_pass *pass, int64_t rows) {
    int64_t most = 0;
    for (const swm_sink *sink = pass->sinks; sink < pass->sinks + pass->sink_count; sink++)
        if (swm_folds(sink)) most = swm_max(most, swm_job_accumulators(pass, sink, rows, 1));
    return most > 0 && most <= SWM_FEW_ACCUMULATORS;
}

/* See kernels/fetching.cuh. Fetching ahead slows most other passes. */
static bool has_few_bytes_in_flight(const swm_pass *pass, const swm_access *access,
                                    const swm_tiling *t) {
    const bool has_one_tile = !t->steps_down && !t->steps_across && t->teams == 1;
    const swm_walk walk = swm_walk_of(swm_across(pass));
    const bool is_narrow_window = walk == SWM_WALK_WINDOW && t->loading == SWM_LOAD_RUNS &&
                                  swm_type_bytes(pass->inputs[0].encoding) <= 2;
    const swm_operator *cells = swm_neighbourhood_of(pass);
    const bool is_small_variety =
        cells && cells->neighbourhood.count != SWM_MAJORITY && cells->neighbourhood.size <= 5;
    return pass->operator_count == 1 && has_one_tile && pass->reads_main &&
           (is_narrow_window || (access->near == SWM_NEAR_SAMPLES &&
                                 (walk == SWM_WALK_CONVOLUTION || is_small_variety)));
}

/* A long window's ring leaves room for too few blocks to hide each other's loads. */
static bool reads_ahead(const swm_pass *pass, const swm_tiling *t) {
    const swm_operator *op = swm_down(pass);
    return swm_walk_of(op) == SWM_WALK_WINDOW && op->footprint.terms >= FEWEST_TERMS_READ_AHEAD &&
           !op->paired_terms && t->inner_axes != SWM_INNER_NOWHERE &&
           t->loading != SWM_LOAD_STAGED && swm_side_bytes(pass, 0) == 0;
}

/* Where two blocks write to one sector, memory has to read it as well. A transposing tile has short
 * rows, and so many such sectors. */
static int column_overlap(const swm_pass *pass, const swm_tiling *t) {
    const swm_sink *sink = &pass->sinks[0];
    const int bytes = swm_type_bytes(sink->input),
              overlap = (int)swm_max(SWM_SECTOR / bytes, t->width);
    const bool only_stores =
                   pass->sink_count == 1 && sink->kind == SWM_SINK_STORE && !sink->feeds_peaks,
               splits_sectors =
                   pass->row_samples * bytes % SWM_SECTOR && pass->row_samples > t->tile_columns;
    return t->loading == SWM_LOAD_COLUMNS && only_stores && splits_sectors &&
                   t->tile_columns >= 4 * overlap
               ? overlap
               : 0;
}

/* The groups in which every thread's position lies below `count`. */
static int groups_within(int64_t count, int span, int across) {
    return swm_groups_below(swm_max(count - across + 1, 0), span, across);
}

void swm_complete_tiling(const swm_pass *pass, const swm_access *access, int64_t rows,
                         swm_tiling *t) {
    const swm_walk down = swm_walk_of(swm_down(pass));
    t->tile_rows =
        t->stacking == SWM_STACK_ROWS ? swm_threads_down(t) * t->rows / t->sharers : t->rows;
    t->tile_columns = t->across * t->groups * t->width / t->lanes;
    t->column_halo = swm_window_halo(pass, t->width);
    t->column_overlap = column_overlap(pass, t);
    t->column_advance =
        (t->tile_columns - t->column_halo - t->column_overlap) / t->width * t->width;
    t->result_groups = t->groups;
    if (swm_operator_that(pass, SWM_WALK_TRANSFORM)) {
        const int together = swm_takes_pairs(pass) ? 2 : 1;
        t->result_groups = swm_groups_below(pass->row_samples, t->result_span, t->across);
        t->full_groups = groups_within(pass->row_samples, t->result_span, t->across);
        t->full_loads =
            together * groups_within(swm_level_samples(pass, swm_pass_reshapes(pass)) / together,
                                     t->term_span, t->across);
    }
    if (t->loading == SWM_LOAD_STAGED) {
        t->full_loads = t->full_groups = (int)(pass->samples / t->across);
        t->tiny_pitch = access->short_pitch <= SWM_SECTOR ? access->short_pitch : 0;
    }
    t->stripe = down == SWM_WALK_LONG_WINDOW                                         ? 128
                : access->near == SWM_NEAR_RECORDS && t->loading != SWM_LOAD_COLUMNS ? 8
                                                                                     : 1;
    t->rows_adjoin = down > SWM_WALK_GROUP || swm_neighbourhood_of(pass) || swm_median_of(pass) ||
                     t->stacking != SWM_STACK_ROWS || t->loading == SWM_LOAD_COLUMNS;
    t->store_pitch =
        t->across * t->width * (t->across * t->teams < SWM_WARP ? t->groups | 1 : t->groups);
    t->storing = storing_of(pass, access, t);
    const bool has_long_rows =
        t->tile_columns >= 128 && t->tile_columns == swm_power_below(t->tile_columns);
    t->store_unit = !has_long_rows ? 0 : t->tile_columns < 256 ? 8 : 16;

    const bool keeps_columns = down == SWM_WALK_WINDOW || swm_open_rows(pass) ||
                               swm_widest_sink(pass, SWM_INTO_COLUMN_ACCUMULATORS);
    const bool keeps_all =
        swm_widest_sink(pass, SWM_INTO_ONE_ACCUMULATOR) || swm_widest_sink(pass, SWM_INTO_BINS);
    t->steps_down = keeps_columns || keeps_all;
    t->steps_across = !keeps_columns && t->loading != SWM_LOAD_STAGED &&
                      (keeps_all || swm_widest_sink(pass, SWM_INTO_ROW_ACCUMULATORS));
    t->fetches_later_tile = has_few_bytes_in_flight(pass, access, t);
    t->inner_axes = swm_inner_axes_of(pass, t);
    t->reads_ahead = reads_ahead(pass, t);
    t->resident = resident_blocks(pass, access, t);
    t->may_merge_last = has_few_accumulators(pass, rows);
    lay_out_shared_memory(pass, access, t);
}
