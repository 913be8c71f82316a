/* The sinks that reduce each row, each column, or everything. */
#include "cpu/sinks/accumulators.h"
#include "cpu/sinks/sinks.h"

enum {
    SHORT_RUN = 28,        /* shorter rows are transposed, to be reduced across lines */
    FULL_LINE = 256,       /* shorter rows are laid side by side */
    LONG_ROW_BYTES = 8192, /* in shorter ones, interleaved channels are parted first */
    MOST_LINES = 512, /* times SWM_LINES_AT_ONCE rows side by side, their sums still fit an i32 */
};

static const swm_fold *fold_of(const swm_worker *worker, int sink) {
    return &worker->pass->sinks[sink].fold;
}

static swm_reduction lane_reduction(const swm_fold *fold) {
    return fold->reduction == SWM_MEAN ? SWM_SUM : fold->reduction;
}

static void open_fold(swm_worker *worker, int sink) {
    char *lanes = worker->scratch + worker->tiling->sinks[sink].lanes;
    const int64_t plane = worker->tiling->sinks[sink].plane_bytes;
    const bool is_std = fold_of(worker, sink)->reduction == SWM_STD;
    worker->folds[sink] =
        (swm_folding){.lanes = {lanes, (i32 *)(lanes + plane), (f64 *)(lanes + plane),
                                is_std ? (f64 *)(lanes + 2 * plane) : NULL},
                      .accumulators = worker->scratch + worker->tiling->sinks[sink].accumulators};
}

/* ---- Into lanes, and out ---- */

/* Of the integers, std has loops only for i64, which an f64 cannot hold. */
static void make_foldable(swm_worker *worker, const swm_fold *fold, swm_tile *tile) {
    if (fold->reduction == SWM_STD && tile->type < SWM_I64) swm_convert_tile(worker, tile, SWM_F64);
}

static char *lane_at(const swm_worker *worker, int sink, int64_t index) {
    return (char *)worker->folds[sink].lanes.values +
           index * swm_size_of(swm_lane_type(fold_of(worker, sink)));
}

/* Takes in the rows of `lines`, as the terms from number `term` on. They begin at lane `first`,
 * which is 0 unless a lane is only a value. */
static void add_lines(swm_worker *worker, int sink, int64_t first, const swm_tile *lines,
                      int64_t term) {
    const swm_fold *fold = fold_of(worker, sink);
    const swm_lanes *lanes = &worker->folds[sink].lanes;
    const swm_line_loops *loops = worker->loops->lines;
    const swm_type real = swm_type_real(lines->type);
    const int64_t parts = lines->columns * swm_parts_of(lines->type);
    if (fold->reduction > SWM_MAX) {
        swm_prefetch_for(worker, lines);
        for (int64_t row = 0; row < lines->rows; row++)
            loops->lane[fold->reduction][real](lanes, lines->data + row * lines->pitch, parts,
                                               (i32)(term + row));
        return;
    }
    swm_combine_loop *combine =
        loops->combine[lane_reduction(fold)][real][swm_type_real(swm_lane_type(fold))];
    for (int64_t row = 0; row < lines->rows; row += SWM_LINES_AT_ONCE) {
        const char *starts[SWM_LINES_AT_ONCE];
        const int64_t count = swm_min(lines->rows - row, SWM_LINES_AT_ONCE);
        for (int64_t i = 0; i < count; i++) starts[i] = lines->data + (row + i) * lines->pitch;
        combine(lane_at(worker, sink, first), starts, count, parts, term + row > 0,
                &worker->prefetcher);
    }
}

/* Gives each row of `part` a lane. It has at most SWM_MOST_LANES rows of longest_run() values. */
static void reduce_rows(swm_worker *worker, int sink, swm_tile part) {
    part.buffer = NULL;
    if (part.columns < SHORT_RUN && part.rows >= SHORT_RUN) {
        swm_transpose_tile(worker, &part);
        add_lines(worker, sink, 0, &part, 0);
        swm_free_buffer(worker, part.buffer);
        return;
    }
    const swm_runs runs = {
        part.data,          part.pitch, part.rows, part.columns, swm_parts_of(part.type),
        &worker->prefetcher};
    const swm_fold *fold = fold_of(worker, sink);
    swm_run_loop *loop =
        worker->loops->runs->reduce[lane_reduction(fold)][swm_type_real(part.type)];
    if (lane_reduction(fold) == SWM_SUM && part.type == SWM_F32 && fold->output == SWM_F32)
        loop = worker->loops->runs->sum_in_fours;
    loop(&worker->folds[sink].lanes, &runs);
}

static int64_t repeats_for(int64_t columns, int64_t rows) {
    int64_t repeats = 1;
    while (repeats * columns < FULL_LINE && repeats < SWM_LINES_AT_ONCE) repeats *= 2;
    return swm_min(repeats, rows);
}

/* Joins `repeats` neighbouring sets of `count` lanes into the first. */
static void join_lanes(swm_worker *worker, int sink, int64_t repeats, int64_t count) {
    const swm_type type = swm_lane_type(fold_of(worker, sink));
    const swm_tile lines = {
        worker->folds[sink].lanes.values, count * swm_size_of(type), repeats, count, type, NULL};
    add_lines(worker, sink, 0, &lines, 0);
}

/* Gives each interleaved channel of a row a lane, by taking the samples as short lines. */
static void reduce_channels(swm_worker *worker, int sink, const swm_tile *tile, int64_t row) {
    const int64_t channels = worker->work->interleaved, samples = tile->columns / channels;
    const int64_t repeats = repeats_for(channels, swm_round_to_block(samples)); /* a power of two */
    const int64_t pitch = channels * swm_size_of(tile->type);
    const char *data = tile->data + row * tile->pitch;
    const swm_tile lines = {
        data, repeats * pitch, samples / repeats, repeats * channels, tile->type, NULL};
    const swm_tile rest = {
        data + lines.rows * lines.pitch, pitch, samples % repeats, channels, tile->type, NULL};
    add_lines(worker, sink, 0, &lines, 0);
    /* A short line costs as much as a long one, so two rounds are quicker than one. */
    const int64_t few = swm_min(repeats, 8);
    join_lanes(worker, sink, repeats / few, few * channels);
    join_lanes(worker, sink, few, channels);
    add_lines(worker, sink, 0, &rest, 1);
}

static bool can_reduce_channels(const swm_worker *worker, int sink, const swm_tile *tile) {
    return fold_of(worker, sink)->reduction <= SWM_MAX &&
           tile->columns * swm_size_of(tile->type) >= LONG_ROW_BYTES;
}

static int64_t longest_run(const swm_tile *tile) {
    return SWM_LONGEST_RUN / swm_parts_of(tile->type);
}

static swm_tile part_of(const swm_tile *tile, swm_area area) {
    return (swm_tile){tile->data + area.row * tile->pitch + area.column * swm_size_of(tile->type),
                      tile->pitch,
                      area.rows,
                      area.columns,
                      tile->type,
                      NULL};
}

/* The results of lanes that hold all their terms, in order. `first` is as for add_lines. */
static swm_tile results_of_lanes(swm_worker *worker, int sink, int64_t first, int64_t count,
                                 int64_t terms) {
    const swm_fold *fold = fold_of(worker, sink);
    const swm_lanes *lanes = &worker->folds[sink].lanes;
    char *values = lane_at(worker, sink, first);
    swm_tile tile = {values, 0, 1, count, swm_lane_type(fold), NULL};
    if (fold->reduction == SWM_ARGMIN || fold->reduction == SWM_ARGMAX) {
        tile.data = (const char *)lanes->terms;
        tile.type = SWM_I32;
    } else if (fold->reduction == SWM_STD) {
        f64 *deviations = lanes->squares;
        const bool is_complex = swm_type_is_complex(fold->input);
        for (int64_t i = 0; i < count; i++)
            deviations[i] =
                sqrt((is_complex ? deviations[2 * i] + deviations[2 * i + 1] : deviations[i]) /
                     (f64)terms);
        tile.data = (const char *)deviations;
        tile.type = SWM_F64;
    } else if (fold->reduction == SWM_MEAN) {
        if (swm_type_is_integer(tile.type)) swm_convert_tile(worker, &tile, SWM_F64);
        worker->loops->pointwise->divide[SWM_F64](tile.buffer ? tile.buffer : values,
                                                  count * swm_parts_of(tile.type), terms,
                                                  &worker->prefetcher);
    }
    swm_convert_tile(worker, &tile, fold->output);
    return tile;
}

/* Merges accumulators into the job's state and results, as its accumulators from number `first` on.
 */
static void deliver(const swm_work *work, int sink, int64_t first, const char *accumulators,
                    int64_t count) {
    const swm_pass *pass = work->kernel->pass;
    const swm_fold *fold = &pass->sinks[sink].fold;
    const swm_target *target = &work->job->targets[sink];
    if (target->state) {
        char *state = (char *)target->state + first * swm_fold_accumulator_bytes(fold);
        swm_add_accumulators(fold, state, accumulators, count, target->opens);
        accumulators = state;
    }
    if (!target->result) return;
    const int64_t terms =
        target->rows * (pass->sinks[sink].kind == SWM_SINK_ALL ? pass->row_samples : 1);
    swm_finish_accumulators(fold, accumulators, count, terms,
                            (char *)target->result + first * swm_size_of(fold->output));
}

/* Merges sets of `count` partial accumulators, in order, into the first. */
static const char *merge_partials(const swm_work *work, int sink, int64_t sets, int64_t count) {
    const swm_fold *fold = &work->kernel->pass->sinks[sink].fold;
    const int64_t accumulator_bytes = swm_fold_accumulator_bytes(fold);
    char *accumulators = work->partials[sink];
    for (int64_t set = 1; set < sets; set++)
        swm_cpu_merge_accumulators(fold, accumulators,
                                   accumulators + set * count * accumulator_bytes, count);
    return accumulators;
}

/* Interleaved channels are under way together, each with `count` accumulators. */
static char *accumulators_of_channel(const swm_worker *worker, int sink, int64_t count) {
    const int64_t before = worker->work->interleaved > 1 ? worker->channel * count : 0;
    return worker->folds[sink].accumulators +
           before * swm_fold_accumulator_bytes(fold_of(worker, sink));
}

static bool starts_row(const swm_worker *worker, swm_area area) {
    return area.column * worker->work->interleaved == worker->task.column;
}

/* ---- Each row. Accumulators are needed only for rows that come in several parts. ---- */

static int64_t open_row_job(const swm_work *work, int sink) {
    if (work->shares.columns == 1) return 0;
    return work->shares.columns * work->kernel->pass->channels * work->job->count *
           swm_fold_accumulator_bytes(&work->kernel->pass->sinks[sink].fold);
}

/* `results` lie along a row. The first is that of the job's row number `row`. */
static void store_row_results(swm_worker *worker, int sink, swm_tile results, int64_t row) {
    const int64_t size = swm_size_of(results.type);
    const int64_t channels = worker->pass->channels;
    results = (swm_tile){results.data, size, results.columns, 1, results.type, NULL};
    swm_store_tile(worker, &results,
                   (char *)worker->job->targets[sink].result +
                       (row * channels + worker->channel) * size,
                   channels * size);
}

static void finish_row_accumulators(swm_worker *worker, int sink, const char *accumulators,
                                    int64_t row, int64_t rows) {
    const swm_fold *fold = fold_of(worker, sink);
    swm_tile results = swm_new_tile(worker, 1, 0, fold->output);
    for (int64_t done = 0; done < rows; done += results.columns) {
        results.columns = swm_min(rows - done, SWM_MOST_LANES);
        swm_finish_accumulators(fold, accumulators + done * swm_fold_accumulator_bytes(fold),
                                results.columns, worker->pass->row_samples, results.buffer);
        store_row_results(worker, sink, results, row + done - worker->job->first);
    }
    swm_free_buffer(worker, results.buffer);
}

static void take_whole_rows(swm_worker *worker, int sink, const swm_tile *tile, int64_t first) {
    for (int64_t row = 0; row < tile->rows; row += SWM_MOST_LANES) {
        const int64_t rows = swm_min(tile->rows - row, SWM_MOST_LANES);
        reduce_rows(worker, sink, part_of(tile, (swm_area){row, rows, 0, tile->columns}));
        const swm_tile results = results_of_lanes(worker, sink, 0, rows, tile->columns);
        store_row_results(worker, sink, results, first + row - worker->job->first);
        swm_free_buffer(worker, results.buffer);
    }
}

/* Merges each row of a tile into its accumulator. Its first column has the index `origin`. */
static void add_rows_to_accumulators(swm_worker *worker, int sink, const swm_tile *tile,
                                     int64_t origin, char *accumulators, bool is_first) {
    const swm_fold *fold = fold_of(worker, sink);
    for (swm_area part = {0}; part.row < tile->rows; part.row += part.rows) {
        part.rows = swm_min(tile->rows - part.row, SWM_MOST_LANES);
        for (part.column = 0; part.column < tile->columns; part.column += part.columns) {
            part.columns = swm_min(tile->columns - part.column, longest_run(tile));
            reduce_rows(worker, sink, part_of(tile, part));
            const swm_lane_set set = {&worker->folds[sink].lanes, 0, part.rows, part.columns,
                                      origin + part.column,       1};
            swm_flush_lanes(fold, set,
                            part.row ? accumulators + part.row * swm_fold_accumulator_bytes(fold)
                                     : accumulators,
                            is_first && part.column == 0);
        }
    }
}

static void take_rows(swm_worker *worker, int sink, swm_tile *tile, swm_area area) {
    const swm_fold *fold = fold_of(worker, sink);
    char *accumulators = worker->folds[sink].accumulators;
    make_foldable(worker, fold, tile);
    if (worker->tiling->columns < worker->tiling->row_samples) {
        accumulators = accumulators_of_channel(worker, sink, worker->strip.rows) +
                       (area.row - worker->strip.row) * swm_fold_accumulator_bytes(fold);
        add_rows_to_accumulators(worker, sink, tile, area.column, accumulators,
                                 starts_row(worker, area));
    } else if (tile->columns <= longest_run(tile)) {
        take_whole_rows(worker, sink, tile, area.row);
    } else {
        for (int64_t row = 0; row < tile->rows; row++) {
            const swm_tile one = part_of(tile, (swm_area){row, 1, 0, tile->columns});
            add_rows_to_accumulators(worker, sink, &one, 0, accumulators, true);
            finish_row_accumulators(worker, sink, accumulators, area.row + row, 1);
        }
    }
}

static bool take_interleaved_rows(swm_worker *worker, int sink, const swm_tile *tile,
                                  swm_area area) {
    if (!can_reduce_channels(worker, sink, tile)) return false;
    const swm_fold *fold = fold_of(worker, sink);
    const swm_folding *folding = &worker->folds[sink];
    const int64_t channels = worker->work->interleaved, samples = area.columns / channels;
    for (int64_t row = area.row; row < area.row + area.rows; row++) {
        reduce_channels(worker, sink, tile, row - area.row);
        if (worker->tiling->columns == worker->tiling->row_samples) {
            const swm_tile results = results_of_lanes(worker, sink, 0, channels, samples);
            const int64_t first = (row - worker->job->first) * channels;
            swm_store_tile(
                worker, &results,
                (char *)worker->job->targets[sink].result + first * swm_size_of(results.type), 0);
            swm_free_buffer(worker, results.buffer);
            continue;
        }
        for (int64_t channel = 0; channel < channels; channel++) {
            const int64_t accumulator = channel * worker->strip.rows + row - worker->strip.row;
            swm_flush_lanes(fold, (swm_lane_set){&folding->lanes, channel, 1, samples, 0, 1},
                            folding->accumulators + accumulator * swm_fold_accumulator_bytes(fold),
                            area.column == worker->task.column);
        }
    }
    return true;
}

static void close_row_panel(swm_worker *worker, int sink) {
    if (worker->tiling->columns == worker->tiling->row_samples) return;
    const swm_fold *fold = fold_of(worker, sink);
    const swm_area *panel = &worker->strip;
    const char *accumulators = accumulators_of_channel(worker, sink, panel->rows);
    char *partials = worker->work->partials[sink];
    if (!partials) {
        finish_row_accumulators(worker, sink, accumulators, panel->row, panel->rows);
        return;
    }
    const int64_t first =
        (worker->column_piece * worker->pass->channels + worker->channel) * worker->job->count +
        panel->row - worker->job->first;
    swm_add_accumulators(fold, partials + first * swm_fold_accumulator_bytes(fold), accumulators,
                         panel->rows, true);
}

static void close_row_job(const swm_work *work, int sink) {
    if (!work->partials[sink]) return;
    const swm_fold *fold = &work->kernel->pass->sinks[sink].fold;
    const int64_t rows = work->job->count;
    const int64_t channels = work->kernel->pass->channels;
    const char *accumulator = merge_partials(work, sink, work->shares.columns, channels * rows);
    char *results = work->job->targets[sink].result;
    for (int64_t channel = 0; channel < channels; channel++)
        for (int64_t row = 0; row < rows; row++, accumulator += swm_fold_accumulator_bytes(fold))
            swm_finish_accumulators(fold, accumulator, 1, work->kernel->pass->row_samples,
                                    results +
                                        (row * channels + channel) * swm_size_of(fold->output));
}

const swm_sink_steps swm_row_fold_steps = {.open_job = open_row_job,
                                           .open_task = open_fold,
                                           .take = take_rows,
                                           .take_interleaved = take_interleaved_rows,
                                           .close_panel = close_row_panel,
                                           .close_job = close_row_job};

/* ---- Everything. Each task leaves an accumulator for each channel. ---- */

static int64_t open_whole_job(const swm_work *work, int sink) {
    return work->shares.rows * work->shares.columns * work->kernel->pass->channels *
           swm_fold_accumulator_bytes(&work->kernel->pass->sinks[sink].fold);
}

static void take_whole(swm_worker *worker, int sink, swm_tile *tile, swm_area area) {
    char *accumulator = accumulators_of_channel(worker, sink, 1);
    const bool starts_panel = area.row == worker->strip.row && starts_row(worker, area);
    const int64_t samples = worker->pass->row_samples;
    make_foldable(worker, fold_of(worker, sink), tile);
    const int64_t together = area.columns == samples ? area.rows : 1;
    if (together > 1) swm_make_dense(worker, tile);
    for (int64_t row = 0; row < area.rows; row += together) {
        const swm_tile run = part_of(tile, (swm_area){row, 1, 0, together * area.columns});
        add_rows_to_accumulators(worker, sink, &run, (area.row + row) * samples + area.column,
                                 accumulator, starts_panel && row == 0);
    }
}

static bool take_interleaved_whole(swm_worker *worker, int sink, const swm_tile *tile,
                                   swm_area area) {
    if (!can_reduce_channels(worker, sink, tile)) return false;
    const swm_folding *folding = &worker->folds[sink];
    const int64_t channels = worker->work->interleaved;
    const swm_lane_set set = {&folding->lanes, 0, channels, area.columns / channels, 0, 1};
    for (int64_t row = 0; row < area.rows; row++) {
        reduce_channels(worker, sink, tile, row);
        swm_flush_lanes(fold_of(worker, sink), set, folding->accumulators,
                        area.row + row == worker->strip.row && area.column == worker->task.column);
    }
    return true;
}

static void close_whole_panel(swm_worker *worker, int sink) {
    const swm_fold *fold = fold_of(worker, sink);
    const int64_t set = worker->row_piece * worker->work->shares.columns + worker->column_piece;
    char *accumulator =
        worker->work->partials[sink] +
        (set * worker->pass->channels + worker->channel) * swm_fold_accumulator_bytes(fold);
    swm_add_accumulators(fold, accumulator, accumulators_of_channel(worker, sink, 1), 1,
                         worker->strip.row == worker->task.row);
}

static void close_whole_job(const swm_work *work, int sink) {
    const int64_t channels = work->kernel->pass->channels;
    const int64_t sets = work->shares.rows * work->shares.columns;
    deliver(work, sink, 0, merge_partials(work, sink, sets, channels), channels);
}

const swm_sink_steps swm_whole_fold_steps = {.open_job = open_whole_job,
                                             .open_task = open_fold,
                                             .take = take_whole,
                                             .take_interleaved = take_interleaved_whole,
                                             .close_panel = close_whole_panel,
                                             .close_job = close_whole_job};

/* ---- Each column. A strip that has all of a job's rows delivers for itself. ---- */

static int64_t column_accumulators(const swm_work *work) {
    return work->batches * work->tiling->channels * work->tiling->row_samples;
}

static int64_t open_column_job(const swm_work *work, int sink) {
    if (work->shares.rows == 1 && work->job->count <= work->tiling->panel) return 0;
    return work->shares.rows * column_accumulators(work) *
           swm_fold_accumulator_bytes(&work->kernel->pass->sinks[sink].fold);
}

/* Joins the rows that lie side by side in the lanes, where no index has to be kept. */
static void join_repeats(swm_worker *worker, int sink) {
    const swm_fold *fold = fold_of(worker, sink);
    swm_folding *folding = &worker->folds[sink];
    if (folding->repeats == 1 || fold->reduction > SWM_MAX) return;
    join_lanes(worker, sink, folding->repeats, worker->strip.columns);
    folding->terms *= folding->repeats;
    folding->repeats = 1;
}

static void empty_lanes(swm_worker *worker, int sink) {
    swm_folding *folding = &worker->folds[sink];
    const int64_t columns = worker->strip.columns;
    if (folding->terms == 0) return;
    join_repeats(worker, sink);
    for (int64_t repeat = 0; repeat < folding->repeats; repeat++) {
        const swm_lane_set set = {
            &folding->lanes, repeat * columns, columns, folding->terms, folding->first_row + repeat,
            folding->repeats};
        swm_flush_lanes(fold_of(worker, sink), set, folding->accumulators,
                        !folding->has_accumulators);
        folding->has_accumulators = true;
    }
    folding->terms = 0;
}

/* The lanes have a band's terms once its last tile is in. */
static void take_part_of_band(swm_worker *worker, int sink, const swm_tile *tile, swm_area area) {
    swm_folding *folding = &worker->folds[sink];
    const int64_t first = area.column - worker->strip.column;
    if (first == 0 && folding->terms + area.rows > MOST_LINES) empty_lanes(worker, sink);
    if (folding->terms == 0) {
        folding->repeats = 1;
        folding->first_row = area.row;
    }
    add_lines(worker, sink, first, tile, folding->terms);
    if (first + area.columns == worker->strip.columns) folding->terms += area.rows;
}

static void take_columns(swm_worker *worker, int sink, swm_tile *tile, swm_area area) {
    swm_folding *folding = &worker->folds[sink];
    if (area.columns < worker->strip.columns) {
        take_part_of_band(worker, sink, tile, area);
        return;
    }
    make_foldable(worker, fold_of(worker, sink), tile);
    if (area.columns < FULL_LINE) swm_make_dense(worker, tile);
    for (int64_t row = 0; row < area.rows;) {
        const int64_t left = area.rows - row;
        if (folding->terms == MOST_LINES || left < folding->repeats) empty_lanes(worker, sink);
        if (folding->terms == 0) {
            folding->repeats = repeats_for(area.columns, left);
            folding->first_row = area.row + row;
        }
        const int64_t repeats = folding->repeats;
        const swm_tile lines = {
            tile->data + row * tile->pitch,
            repeats * tile->pitch,
            swm_min(repeats == 1 ? left : left / repeats, MOST_LINES - folding->terms),
            repeats * area.columns,
            tile->type,
            NULL};
        add_lines(worker, sink, 0, &lines, folding->terms);
        folding->terms += lines.rows;
        row += lines.rows * repeats;
    }
}

/* Hands over accumulators of the columns from `first` on, counted through all batches and channels.
 */
static void hand_over(const swm_worker *worker, int sink, int64_t first, const char *accumulators,
                      int64_t count) {
    const swm_work *work = worker->work;
    const swm_fold *fold = fold_of(worker, sink);
    if (!work->partials[sink]) {
        deliver(work, sink, first, accumulators, count);
        return;
    }
    const int64_t place = worker->row_piece * column_accumulators(work) + first;
    swm_add_accumulators(fold, work->partials[sink] + place * swm_fold_accumulator_bytes(fold),
                         accumulators, count, worker->strip.row == worker->task.row);
}

/* The same for the strip's accumulators of each interleaved channel. `row` is the first of their
 * row. */
static void hand_over_channels(const swm_worker *worker, int sink, int64_t row) {
    const int64_t channels = worker->work->interleaved;
    const int64_t size = swm_fold_accumulator_bytes(fold_of(worker, sink));
    const int64_t samples = worker->strip.columns / channels;
    swm_accumulator own[128];
    for (int64_t channel = 0; channel < channels; channel++) {
        const int64_t first =
            row + channel * worker->pass->row_samples + worker->strip.column / channels;
        for (int64_t done = 0; done < samples; done += SWM_COUNT(own)) {
            const int64_t count = swm_min(samples - done, SWM_COUNT(own));
            const char *accumulators =
                worker->folds[sink].accumulators + (done * channels + channel) * size;
            worker->loops->moves->pick((char *)own, accumulators, channels * size, count, size);
            hand_over(worker, sink, first + done, (const char *)own, count);
        }
    }
}

/* Skips the accumulators if the lanes hold all terms and no state is wanted. */
static bool finish_lanes(swm_worker *worker, int sink, int64_t first) {
    const swm_target *target = &worker->job->targets[sink];
    swm_folding *folding = &worker->folds[sink];
    if (target->state || folding->has_accumulators || folding->first_row != 0) return false;
    join_repeats(worker, sink);
    if (folding->repeats > 1) return false;
    for (int64_t done = 0; done < worker->strip.columns; done += worker->tiling->columns) {
        const int64_t count = swm_min(worker->strip.columns - done, worker->tiling->columns);
        const swm_tile results = results_of_lanes(worker, sink, done, count, target->rows);
        swm_store_tile(worker, &results,
                       (char *)target->result + (first + done) * swm_size_of(results.type), 0);
        swm_free_buffer(worker, results.buffer);
    }
    folding->terms = 0;
    return true;
}

static void close_column_strip(swm_worker *worker, int sink) {
    const swm_work *work = worker->work;
    const swm_area *strip = &worker->strip;
    const int64_t row =
        (worker->batch * work->tiling->channels + worker->channel) * work->tiling->row_samples;
    if (!work->partials[sink] && work->interleaved == 1 &&
        finish_lanes(worker, sink, row + strip->column))
        return;
    empty_lanes(worker, sink);
    worker->folds[sink].has_accumulators = false;
    if (work->interleaved > 1)
        hand_over_channels(worker, sink, row);
    else
        hand_over(worker, sink, row + strip->column, worker->folds[sink].accumulators,
                  strip->columns);
}

static void close_column_job(const swm_work *work, int sink) {
    if (!work->partials[sink]) return;
    const int64_t count = column_accumulators(work);
    deliver(work, sink, 0, merge_partials(work, sink, work->shares.rows, count), count);
}

const swm_sink_steps swm_column_fold_steps = {.open_job = open_column_job,
                                              .open_task = open_fold,
                                              .take = take_columns,
                                              .close_strip = close_column_strip,
                                              .close_job = close_column_job};
