#include "cuda/grid.h"

#include "base/memory.h"
#include "cuda/medians.h"
#include "cuda/traits.h"

enum {
    MOST_WAVES = 8,
    /* A block reduces at least this much to a part, so that the parts cost little. */
    ROWS_FOR_A_PART = 64,
    VALUES_FOR_A_PART = 2048,
    MOST_COLUMN_PART_ACCUMULATORS = 4 << 20,
    MOST_OTHER_PART_ACCUMULATORS = 16 << 10
};

/* The most results whose taps fit a tile, wherever they begin. */
static int64_t resized_in_tile(const swm_pass *pass, const swm_tiling *tiling) {
    const swm_resize resize = swm_across(pass)->resize;
    const int64_t slack =
        tiling->tile_columns - (SWM_RESIZE_ALIGNMENT - 1) - swm_resize_most_taps(resize);
    return swm_min(1 + slack * resize.size / resize.length, tiling->tile_columns);
}

int64_t swm_column_tiles(const swm_pass *pass, const swm_tiling *tiling) {
    if (swm_resizes_both_ways(pass))
        return swm_divide_up(pass->row_samples, resized_in_tile(pass, tiling));
    const int64_t columns = pass->row_samples - swm_column_origin(pass, tiling->width);
    if (tiling->column_overlap) return swm_divide_up(columns, tiling->column_advance);
    if (columns <= tiling->tile_columns) return 1;
    return 1 + swm_divide_up(columns - tiling->tile_columns, tiling->column_advance);
}

int64_t swm_most_strips(const swm_gpu *gpu, const swm_pass *pass) {
    if (swm_operator_that(pass, SWM_WALK_TRANSFORM)) return 1;
    int64_t most = 0;
    for (int near = SWM_NEAR_SAMPLES; near <= SWM_NEAR_CHANNELS; near++)
        for (int alignment = 1; alignment <= 16; alignment *= 2)
            for (int stored = 1; stored <= 16; stored *= 16) {
                swm_access access = {(swm_near_axis)near, alignment, .short_pitch = 0};
                for (int i = 0; i < pass->sink_count; i++) access.result_alignments[i] = stored;
                /* Fewer rows only make tiles wider. */
                const swm_tiling tiling = swm_choose_tiling(gpu, pass, &access, INT32_MAX);
                if (tiling.steps_across || !tiling.steps_down) return 0;
                most = swm_max(most, swm_column_tiles(pass, &tiling));
            }
    return most;
}

static int64_t part_accumulators(const swm_pass *pass, const swm_sink *sink, int64_t most_strips,
                                 int64_t rows, int64_t batches) {
    const int64_t accumulators = swm_job_accumulators(pass, sink, rows, batches);
    if (swm_sinking_of(sink) == SWM_INTO_COLUMN_ACCUMULATORS)
        return rows < INT64_C(2) * ROWS_FOR_A_PART
                   ? 0
                   : swm_min(swm_times(accumulators, rows / ROWS_FOR_A_PART),
                             MOST_COLUMN_PART_ACCUMULATORS);
    const int64_t values = swm_times(sink->kind == SWM_SINK_ALL ? rows : 1, pass->row_samples);
    /* The tiles of a transposed input are tall, so its rows alone make few blocks. */
    const int64_t most =
        (int64_t)MOST_OTHER_PART_ACCUMULATORS * (pass->inputs[0].is_transposed ? 16 : 1);
    const int64_t wanted = swm_min(swm_times(accumulators, values / VALUES_FOR_A_PART), most);
    return swm_max(wanted, most_strips > 1 ? swm_times(accumulators, most_strips) : 0);
}

int64_t swm_pyramid_chunks(const swm_operator *op, int64_t results) {
    return swm_plus(results, op->footprint.terms) / SWM_LONG_WINDOW_CHUNK + 3;
}

int64_t swm_pyramid_bytes(const swm_operator *op, int64_t results, int64_t lines) {
    const int64_t chunks = swm_pyramid_chunks(op, results);
    return swm_times(swm_times(lines, chunks + chunks / (SWM_PYRAMID_RADIX - 1)),
                     swm_type_bytes(op->work));
}

static int64_t set_aside(swm_scratch_layout *layout, int64_t count, int64_t bytes_each) {
    const int64_t at = layout->bytes;
    layout->bytes = swm_plus(at, swm_round_up(swm_times(count, bytes_each), SWM_ALIGNMENT));
    return at;
}

swm_scratch_layout swm_lay_out_scratch(const swm_pass *pass, int64_t most_strips, int64_t rows,
                                       int64_t batches) {
    swm_scratch_layout layout = {0};
    set_aside(&layout, 1, swm_selection_bytes(pass, rows)); /* at the start */
    for (int i = 0; i < pass->sink_count; i++) {
        const swm_sink *sink = &pass->sinks[i];
        if (!swm_folds(sink)) continue;
        layout.part_accumulators[i] = part_accumulators(pass, sink, most_strips, rows, batches);
        layout.parts_at[i] = set_aside(&layout, layout.part_accumulators[i],
                                       swm_fold_accumulator_bytes(&sink->fold));
    }
    for (int axis = 0; axis < SWM_AXES; axis++) {
        const swm_operator *resize = swm_resize_along(pass, axis);
        if (!resize || swm_keeps_tables(pass, resize)) continue;
        const int64_t results = axis == SWM_RECORDS ? rows : pass->row_samples;
        layout.tables_at[axis] = set_aside(&layout, 1, swm_table_bytes(pass, resize, results));
    }
    const swm_operator *window = swm_operator_that(pass, SWM_WALK_LONG_WINDOW);
    if (window) {
        const bool is_down = window == swm_down(pass);
        const int64_t lines =
            swm_times(pass->channels, is_down ? pass->samples : swm_times(rows, batches));
        layout.pyramid_at = set_aside(
            &layout, 1, swm_pyramid_bytes(window, is_down ? rows : pass->row_samples, lines));
    }
    return layout;
}

/* An axis to be cut into pieces, with a block for each piece of each of `lines`. */
typedef struct cut {
    int64_t length, tile;
    int64_t halo; /* of a piece's tiles, which gives no results */
    int64_t lines, most_pieces, most_waves;
} cut;

/* The tiles in a piece. Blocks run in waves; the cut that ends soonest fills its last wave, and
 * weighs the cost of starting a block against that of waiting for the last ones. */
static int64_t steps_for(const cut *c, int64_t capacity) {
    const int64_t first_waves = swm_divide_up(c->lines, capacity);
    int64_t best = 0;
    double least_time = 0;
    for (int64_t waves = first_waves; waves < first_waves + c->most_waves; waves++) {
        const int64_t pieces = swm_clamp(waves * capacity / c->lines, 1, c->most_pieces);
        const int64_t steps = swm_divide_up(swm_divide_up(c->length, pieces) + c->halo, c->tile);
        const int64_t blocks = c->lines * swm_divide_up(c->length, steps * c->tile - c->halo);
        const double whole = (double)swm_divide_up(blocks, capacity),
                     exact = (double)blocks / (double)capacity;
        /* Memory is the limit, so a wave that is half empty runs nearly twice as fast. */
        const double time = ((whole + 2 * exact) / 3 + 0.25) * ((double)steps + 0.5);
        if (best == 0 || time < least_time) best = steps, least_time = time;
    }
    return swm_min(best, INT32_MAX);
}

/* The most parts that the sinks of that kind have room for. */
static int64_t most_parts(const swm_pass *pass, const swm_job *job,
                          const swm_scratch_layout *scratch, swm_sinking sinking) {
    int64_t most = INT32_MAX;
    for (int i = 0; i < pass->sink_count; i++)
        if (swm_sinking_of(&pass->sinks[i]) == sinking)
            most = swm_min(
                most, scratch->part_accumulators[i] /
                          swm_job_accumulators(pass, &pass->sinks[i], job->count, job->batches));
    return swm_max(1, most);
}

/* The places in a cycle of short records read the same cache lines, and so have to run together. */
static bool batches_share_lines(const swm_pass *pass) {
    enum { SHORT_RECORD_BYTES = 256 };
    return pass->sinks[0].kind == SWM_SINK_CYCLE &&
           pass->channels * pass->samples * swm_type_bytes(pass->inputs[0].encoding) <
               SHORT_RECORD_BYTES;
}

void swm_cut_into_segments(const swm_tiling *tiling, int64_t rows, swm_pass_arguments *arguments) {
    const int64_t segments = swm_divide_up(rows, arguments->segment_rows);
    const int64_t stripes = swm_divide_up(segments, tiling->stripe);
    arguments->segments = (u32)segments;
    arguments->stripes = swm_divisor_of(stripes);
    arguments->stripe = swm_divisor_of(swm_divide_up(segments, stripes));
}

void swm_plan_grid(const swm_pass *pass, const swm_tiling *tiling, const swm_job *job,
                   const swm_scratch_layout *scratch, int64_t capacity,
                   swm_pass_arguments *arguments) {
    const swm_operator *down = swm_down(pass);
    const int64_t channel_sets = swm_divide_up(
        pass->channels,
        tiling->stacking == SWM_STACK_CHANNELS ? swm_threads_down(tiling) : tiling->teams);
    const int64_t planes = tiling->slices * channel_sets * swm_batch_sets(pass, tiling, job),
                  tiles = swm_column_tiles(pass, tiling);
    const int64_t most_blocks = most_parts(pass, job, scratch, SWM_INTO_ONE_ACCUMULATOR);
    arguments->slices = swm_divisor_of(tiling->slices);
    arguments->channel_sets = swm_divisor_of(channel_sets);
    arguments->batches = (u32)job->batches;
    arguments->wave = (u32)swm_divide_up(capacity, channel_sets);
    arguments->column_tiles = (u32)tiles;
    arguments->resized_in_tile = (i32)swm_divide_up(pass->row_samples, tiles);
    arguments->column_origin = swm_column_origin(pass, tiling->width);
    arguments->column_lag = swm_column_lag(pass, tiling->width);
    /* A long window's chunks lie on one grid from where its memo began. */
    const int64_t phase = job->memo_rows % SWM_LONG_WINDOW_CHUNK;
    const int64_t halo = swm_max(swm_walk_of(down) == SWM_WALK_WINDOW ? down->footprint.terms : 1,
                                 swm_open_rows(pass)) -
                         1;
    arguments->row_origin = -halo - phase;
    arguments->row_lag = swm_is_window(down) ? down->footprint.after : 0;

    int64_t column_steps = 1;
    if (tiling->steps_across) {
        const cut c = {
            tiles,
            1,
            0,
            planes * swm_divide_up(job->count, tiling->tile_rows),
            swm_min(most_blocks, most_parts(pass, job, scratch, SWM_INTO_ROW_ACCUMULATORS)),
            MOST_WAVES};
        column_steps = steps_for(&c, capacity);
    }
    const int64_t strips = swm_divide_up(tiles, column_steps);

    int64_t row_steps = 1;
    if (tiling->steps_down) {
        /* Down a lone strip all blocks have the same work, so more waves would even nothing out.
         * They would only leave more parts, for a merge that has few columns to spread over.
         * And each block of a histogram ends by adding all its counters to the result. */
        const bool wants_one_wave =
            !swm_is_window(down) &&
            ((planes * strips == 1 && swm_widest_sink(pass, SWM_INTO_COLUMN_ACCUMULATORS)) ||
             swm_widest_sink(pass, SWM_INTO_BINS) || batches_share_lines(pass));
        const cut c = {job->count + phase,
                       tiling->tile_rows,
                       halo,
                       planes * strips,
                       swm_clamp(most_blocks / strips, 1,
                                 most_parts(pass, job, scratch, SWM_INTO_COLUMN_ACCUMULATORS)),
                       wants_one_wave ? 1 : MOST_WAVES};
        row_steps = steps_for(&c, capacity);
    }
    arguments->column_steps = (i32)column_steps;
    if (strips > arguments->wave)
        arguments->tiles.later_columns = (i32)arguments->wave * tiling->column_advance;
    else
        arguments->tiles.later_rows =
            (i32)swm_divide_up(arguments->wave, strips) * tiling->tile_rows;
    arguments->strips = swm_divisor_of(strips);
    arguments->segment_rows = row_steps * tiling->tile_rows - halo;
    swm_cut_into_segments(tiling, job->count + phase, arguments);
}
