/* The sinks that reduce each row, or everything. */
#include "cpu/sinks/lanes.h"
#include "cpu/sinks/sinks.h"

#include <string.h>

enum {
    SHORT_RUN = 28,       /* shorter rows are transposed, to be reduced across lines */
    LONG_ROW_BYTES = 8192 /* in shorter ones, interleaved channels are parted first */
};

/* Gives each row of `part` a lane. It has at most SWM_MOST_LANES rows of longest_run() values. */
static void reduce_rows(swm_worker *worker, int sink, swm_tile part) {
    part.buffer = NULL;
    if (part.columns < SHORT_RUN && part.rows >= SHORT_RUN) {
        swm_transpose_tile(worker, &part);
        swm_add_lines(worker, sink, 0, &part, 0);
        swm_free_buffer(worker, part.buffer);
        return;
    }
    const swm_runs runs = {
        part.data,          part.pitch, part.rows, part.columns, swm_parts_of(part.type),
        &worker->prefetcher};
    const swm_fold *fold = swm_fold_of(worker, sink);
    swm_run_loop *loop =
        worker->loops->runs->reduce[swm_lane_reduction(fold)][swm_type_real(part.type)];
    if (swm_lane_reduction(fold) == SWM_SUM && swm_type_real(part.type) == SWM_F32 &&
        fold->output == part.type)
        loop = worker->loops->runs->sum_in_fours;
    loop(&worker->folds[sink].lanes, &runs);
}

/* Gives each interleaved channel of a row a lane, by taking the samples as short lines. */
static void reduce_channels(swm_worker *worker, int sink, const swm_tile *tile, int64_t row) {
    const int64_t channels = worker->work->interleaved, samples = tile->columns / channels;
    const bool can_repeat = swm_fold_of(worker, sink)->reduction <= SWM_MAX;
    const int64_t repeats = /* a power of two */
        can_repeat ? swm_repeats_for(channels, swm_round_to_block(samples)) : 1;
    const int64_t pitch = channels * swm_size_of(tile->type);
    const char *data = tile->data + row * tile->pitch;
    const swm_tile lines = {
        data, repeats * pitch, samples / repeats, repeats * channels, tile->type, NULL};
    const swm_tile rest = {
        data + lines.rows * lines.pitch, pitch, samples % repeats, channels, tile->type, NULL};
    swm_add_lines(worker, sink, 0, &lines, 0);
    if (repeats == 1) return;
    /* A short line costs as much as a long one, so two rounds are quicker than one. */
    const int64_t few = swm_min(repeats, 8);
    swm_join_lanes(worker, sink, repeats / few, few * channels);
    swm_join_lanes(worker, sink, few, channels);
    swm_add_lines(worker, sink, 0, &rest, 1);
}

/* Many channels fill the vectors by themselves. */
static bool can_reduce_channels(swm_worker *worker, int sink, swm_tile *tile) {
    const swm_fold *fold = swm_fold_of(worker, sink);
    if (!worker->tiling->parted &&
        (fold->reduction > SWM_MAX || tile->columns * swm_size_of(tile->type) < LONG_ROW_BYTES))
        return false;
    if (fold->skips_nan) return false;
    swm_make_foldable(worker, fold, tile);
    return !swm_is_odd(worker, sink, tile);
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

/* Interleaved channels are under way together, each with `count` accumulators. */
static char *accumulators_of_channel(const swm_worker *worker, int sink, int64_t count) {
    const int64_t before = worker->work->interleaved > 1 ? worker->channel * count : 0;
    return worker->folds[sink].accumulators +
           before * swm_fold_accumulator_bytes(swm_fold_of(worker, sink));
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
    const swm_fold *fold = swm_fold_of(worker, sink);
    swm_tile results = swm_new_tile(worker, 1, 0, fold->output);
    for (int64_t done = 0; done < rows; done += results.columns) {
        results.columns = swm_min(rows - done, SWM_MOST_LANES);
        swm_cpu_finish_accumulators(fold, accumulators + done * swm_fold_accumulator_bytes(fold),
                                    results.columns, worker->pass->row_samples, results.buffer);
        store_row_results(worker, sink, results, row + done - worker->job->first);
    }
    swm_free_buffer(worker, results.buffer);
}

static void take_whole_rows(swm_worker *worker, int sink, const swm_tile *tile, int64_t first) {
    for (int64_t row = 0; row < tile->rows; row += SWM_MOST_LANES) {
        const int64_t rows = swm_min(tile->rows - row, SWM_MOST_LANES);
        reduce_rows(worker, sink, part_of(tile, (swm_area){row, rows, 0, tile->columns}));
        const swm_tile results = swm_results_of_lanes(worker, sink, 0, rows, tile->columns);
        store_row_results(worker, sink, results, first + row - worker->job->first);
        swm_free_buffer(worker, results.buffer);
    }
}

/* Merges each row of a tile into its accumulator. Its first column has the index `origin`. */
static void add_rows_to_accumulators(swm_worker *worker, int sink, const swm_tile *tile,
                                     int64_t origin, char *accumulators, bool is_first) {
    const swm_fold *fold = swm_fold_of(worker, sink);
    if (swm_is_odd(worker, sink, tile)) {
        const int64_t size = swm_fold_accumulator_bytes(fold);
        if (is_first) memset(accumulators, 0, (size_t)(tile->rows * size));
        const bool only_skips = swm_only_skips(worker, sink, tile);
        for (int64_t row = 0; row < tile->rows; row++) {
            const f64 *values = (const f64 *)swm_row_of(tile, row);
            char *own = accumulators + row * size;
            if (only_skips)
                swm_add_present_run(worker->loops->pointwise, fold, own, values, tile->columns);
            else
                swm_add_odd_values(fold, own, values, swm_parts_of(tile->type), tile->columns);
        }
        return;
    }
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
    const swm_fold *fold = swm_fold_of(worker, sink);
    char *accumulators = worker->folds[sink].accumulators;
    swm_make_foldable(worker, fold, tile);
    if (worker->tiling->columns < worker->tiling->row_samples) {
        accumulators = accumulators_of_channel(worker, sink, worker->strip.rows) +
                       (area.row - worker->strip.row) * swm_fold_accumulator_bytes(fold);
        add_rows_to_accumulators(worker, sink, tile, area.column, accumulators,
                                 starts_row(worker, area));
    } else if (tile->columns <= longest_run(tile) && !swm_is_odd(worker, sink, tile)) {
        take_whole_rows(worker, sink, tile, area.row);
    } else {
        for (int64_t row = 0; row < tile->rows; row++) {
            const swm_tile one = part_of(tile, (swm_area){row, 1, 0, tile->columns});
            add_rows_to_accumulators(worker, sink, &one, 0, accumulators, true);
            finish_row_accumulators(worker, sink, accumulators, area.row + row, 1);
        }
    }
}

static bool take_interleaved_rows(swm_worker *worker, int sink, swm_tile *tile, swm_area area) {
    if (!can_reduce_channels(worker, sink, tile)) return false;
    const swm_fold *fold = swm_fold_of(worker, sink);
    const swm_folding *folding = &worker->folds[sink];
    const int64_t channels = worker->work->interleaved, samples = area.columns / channels;
    for (int64_t row = area.row; row < area.row + area.rows; row++) {
        reduce_channels(worker, sink, tile, row - area.row);
        if (worker->tiling->columns == worker->tiling->row_samples) {
            const swm_tile results = swm_results_of_lanes(worker, sink, 0, channels, samples);
            const int64_t first = (row - worker->job->first) * channels;
            swm_store_tile(
                worker, &results,
                (char *)worker->job->targets[sink].result + first * swm_size_of(results.type), 0);
            swm_free_buffer(worker, results.buffer);
            continue;
        }
        const int64_t together = worker->strip.rows == 1 ? channels : 1;
        for (int64_t channel = 0; channel < channels; channel += together) {
            const int64_t accumulator = channel * worker->strip.rows + row - worker->strip.row;
            swm_flush_lanes(fold,
                            (swm_lane_set){&folding->lanes, channel, together, samples,
                                           area.column / channels, 1},
                            folding->accumulators + accumulator * swm_fold_accumulator_bytes(fold),
                            area.column == worker->task.column);
        }
    }
    return true;
}

static void close_row_panel(swm_worker *worker, int sink) {
    if (worker->tiling->columns == worker->tiling->row_samples) return;
    const swm_fold *fold = swm_fold_of(worker, sink);
    const swm_area *panel = &worker->strip;
    const char *accumulators = accumulators_of_channel(worker, sink, panel->rows);
    char *partials = worker->work->partials[sink];
    /* The accumulators of one row lie in the order of its results. */
    if (!partials && panel->rows == 1 && worker->work->interleaved > 1) {
        if (worker->channel > 0) return;
        const int64_t first = (panel->row - worker->job->first) * worker->pass->channels;
        swm_cpu_finish_accumulators(
            fold, accumulators, worker->pass->channels, worker->pass->row_samples,
            (char *)worker->job->targets[sink].result + first * swm_size_of(fold->output));
        return;
    }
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
    const char *accumulator = swm_merge_partials(work, sink, work->shares.columns, channels * rows);
    char *results = work->job->targets[sink].result;
    for (int64_t channel = 0; channel < channels; channel++)
        for (int64_t row = 0; row < rows; row++, accumulator += swm_fold_accumulator_bytes(fold))
            swm_cpu_finish_accumulators(fold, accumulator, 1, work->kernel->pass->row_samples,
                                        results +
                                            (row * channels + channel) * swm_size_of(fold->output));
}

const swm_sink_steps swm_row_fold_steps = {.open_job = open_row_job,
                                           .open_task = swm_open_fold,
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
    swm_make_foldable(worker, swm_fold_of(worker, sink), tile);
    const int64_t together = area.columns == samples ? area.rows : 1;
    if (together > 1) swm_make_dense(worker, tile);
    for (int64_t row = 0; row < area.rows; row += together) {
        const swm_tile run = part_of(tile, (swm_area){row, 1, 0, together * area.columns});
        add_rows_to_accumulators(worker, sink, &run, (area.row + row) * samples + area.column,
                                 accumulator, starts_panel && row == 0);
    }
}

static bool take_interleaved_whole(swm_worker *worker, int sink, swm_tile *tile, swm_area area) {
    if (!can_reduce_channels(worker, sink, tile)) return false;
    const swm_folding *folding = &worker->folds[sink];
    const int64_t channels = worker->work->interleaved;
    swm_lane_set set = {&folding->lanes, 0, channels, area.columns / channels, 0, 1};
    for (int64_t row = 0; row < area.rows; row++) {
        set.origin = (area.row + row) * worker->pass->row_samples + area.column / channels;
        reduce_channels(worker, sink, tile, row);
        swm_flush_lanes(swm_fold_of(worker, sink), set, folding->accumulators,
                        area.row + row == worker->strip.row && area.column == worker->task.column);
    }
    return true;
}

static void close_whole_panel(swm_worker *worker, int sink) {
    const swm_fold *fold = swm_fold_of(worker, sink);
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
    swm_deliver(work, sink, 0, swm_merge_partials(work, sink, sets, channels), channels);
}

const swm_sink_steps swm_whole_fold_steps = {.open_job = open_whole_job,
                                             .open_task = swm_open_fold,
                                             .take = take_whole,
                                             .take_interleaved = take_interleaved_whole,
                                             .close_panel = close_whole_panel,
                                             .close_job = close_whole_job};
