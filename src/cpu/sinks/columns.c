/* The sinks that reduce each column. A strip that has all of a job's rows delivers for itself. */
#include "cpu/sinks/lanes.h"
#include "cpu/sinks/sinks.h"

#include <string.h>

/* Times SWM_LINES_AT_ONCE rows side by side, their sums still fit an i32. */
enum { MOST_LINES = 512 };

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
    const swm_fold *fold = swm_fold_of(worker, sink);
    swm_folding *folding = &worker->folds[sink];
    if (folding->repeats == 1 || fold->reduction > SWM_MAX) return;
    swm_join_lanes(worker, sink, folding->repeats, worker->strip.columns);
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
        swm_flush_lanes(swm_fold_of(worker, sink), set, folding->accumulators,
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
    swm_add_lines(worker, sink, first, tile, folding->terms);
    if (first + area.columns == worker->strip.columns) folding->terms += area.rows;
}

/* Passes the lanes by. */
static void take_odd_values(swm_worker *worker, int sink, const swm_tile *tile, swm_area area) {
    const swm_fold *fold = swm_fold_of(worker, sink);
    swm_folding *folding = &worker->folds[sink];
    const int64_t size = swm_fold_accumulator_bytes(fold);
    if (!folding->has_accumulators)
        memset(folding->accumulators, 0, (size_t)(worker->strip.columns * size));
    folding->has_accumulators = true;
    char *accumulators = folding->accumulators + (area.column - worker->strip.column) * size;
    if (swm_only_skips(worker, sink, tile) &&
        swm_add_present_lines(fold, (swm_spread *)accumulators, tile->data, tile->pitch, tile->rows,
                              tile->columns))
        return;
    for (int64_t column = 0; column < tile->columns; column++)
        swm_add_odd_values(fold, accumulators + column * size,
                           (const f64 *)tile->data + column * swm_parts_of(tile->type),
                           tile->pitch / (int64_t)sizeof(f64), tile->rows);
}

static void make_zeros(swm_worker *worker, swm_tile *tile) {
    const swm_tile zeros = swm_new_tile(worker, tile->rows, tile->columns, tile->type);
    memset(zeros.buffer, 0, (size_t)(zeros.rows * zeros.pitch));
    swm_replace_tile(worker, tile, zeros);
}

/* Lanes of std and arg* are joined one by one, which only many rows repay. */
static int64_t most_repeats(const swm_worker *worker, int sink) {
    enum { ROWS_FOR_A_REPEAT = 32 };
    const int64_t rows = worker->job->count;
    return swm_fold_of(worker, sink)->reduction > SWM_MAX ? swm_divide_up(rows, ROWS_FOR_A_REPEAT)
                                                          : rows;
}

static void take_columns(swm_worker *worker, int sink, swm_tile *tile, swm_area area) {
    swm_folding *folding = &worker->folds[sink];
    const bool is_in_band = area.columns < worker->strip.columns;
    if (!is_in_band) swm_make_foldable(worker, swm_fold_of(worker, sink), tile);
    if (swm_is_odd(worker, sink, tile)) {
        take_odd_values(worker, sink, tile, area);
        /* The other tiles of a band still count on these rows of the lanes. */
        if (!is_in_band) return;
        make_zeros(worker, tile);
    }
    if (is_in_band) {
        take_part_of_band(worker, sink, tile, area);
        return;
    }
    if (area.columns < SWM_FULL_LINE) swm_make_dense(worker, tile);
    for (int64_t row = 0; row < area.rows;) {
        const int64_t left = area.rows - row;
        if (folding->terms == MOST_LINES || left < folding->repeats) empty_lanes(worker, sink);
        if (folding->terms == 0) {
            folding->repeats =
                swm_repeats_for(area.columns, swm_min(left, most_repeats(worker, sink)));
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
        swm_add_lines(worker, sink, 0, &lines, folding->terms);
        folding->terms += lines.rows;
        row += lines.rows * repeats;
    }
}

/* Hands over accumulators of the columns from `first` on, counted through all batches and channels.
 */
static void hand_over(const swm_worker *worker, int sink, int64_t first, const char *accumulators,
                      int64_t count) {
    const swm_work *work = worker->work;
    const swm_fold *fold = swm_fold_of(worker, sink);
    if (!work->partials[sink]) {
        swm_deliver(work, sink, first, accumulators, count);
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
    const int64_t size = swm_fold_accumulator_bytes(swm_fold_of(worker, sink));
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
    const int64_t channels = worker->work->interleaved;
    const int64_t most = channels > 1 ? worker->tiling->strip : worker->tiling->columns;
    for (int64_t done = 0; done < worker->strip.columns; done += most) {
        const int64_t count = swm_min(worker->strip.columns - done, most);
        const swm_tile results = swm_results_of_lanes(worker, sink, done, count, target->rows);
        char *to = (char *)target->result + (first + done) * swm_size_of(results.type);
        if (channels > 1)
            swm_store_channels(worker, &results, to);
        else
            swm_store_tile(worker, &results, to, 0);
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
    if (!work->partials[sink] && (work->interleaved == 1 || work->tiling->parted) &&
        finish_lanes(worker, sink, row + strip->column / work->interleaved))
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
    swm_deliver(work, sink, 0, swm_merge_partials(work, sink, work->shares.rows, count), count);
}

const swm_sink_steps swm_column_fold_steps = {.open_job = open_column_job,
                                              .open_task = swm_open_fold,
                                              .take = take_columns,
                                              .close_strip = close_column_strip,
                                              .close_job = close_column_job};
