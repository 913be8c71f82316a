#include "cpu/operators/scans.h"

#include "cpu/expression.h"

#include <string.h>

/* The states of some neighbouring lines: word w of each is `stride` after word w - 1. */
typedef struct states {
    swm_word *words;
    int64_t stride;
} states;

static const swm_operator *operator_of(const swm_work *work) {
    return &work->kernel->pass->operators[0];
}

static bool goes_down(const swm_work *work) { return operator_of(work)->axes == SWM_AXIS_RECORDS; }
static int64_t parts_of(const swm_work *work) { return swm_parts_of(operator_of(work)->work); }

/* ---- Areas, as lines and steps ---- */

static swm_range steps_of(const swm_work *work, swm_area area) {
    return goes_down(work) ? (swm_range){area.row, area.row + area.rows}
                           : (swm_range){area.column, area.column + area.columns};
}

static int64_t lines_of(const swm_work *work, swm_area area) {
    return (goes_down(work) ? area.columns : area.rows) * parts_of(work);
}

static int64_t steps_in_tile(const swm_work *work) {
    return goes_down(work) ? work->tiling->rows : work->tiling->columns;
}

/* Gives some steps of an area's lines, as the loops take them. */
static swm_tile read_steps(swm_worker *worker, swm_area area, int64_t first, int64_t count) {
    swm_tile tile;
    if (goes_down(worker->work)) {
        swm_read_tile(worker, (swm_area){first, count, area.column, area.columns}, &tile);
    } else {
        swm_read_tile(worker, (swm_area){area.row, area.rows, first, count}, &tile);
        swm_transpose_tile(worker, &tile);
    }
    const swm_operator *op = operator_of(worker->work);
    if (op->scan->kind != SWM_SCAN_SUM) swm_convert_tile(worker, &tile, op->work);
    return tile;
}

static void give_results(swm_worker *worker, swm_area area, swm_tile *tile) {
    swm_convert_tile(worker, tile, operator_of(worker->work)->output);
    if (!goes_down(worker->work)) swm_transpose_tile(worker, tile);
    swm_evaluate_tile(worker, &worker->kernel->levels[1], area, tile);
}

/* ---- States ---- */

/* For lines whose first values are `first`. */
static void start(const swm_scan *scan, states own, const char *first, int64_t lines,
                  bool is_steady) {
    for (int64_t line = 0; line < lines; line++)
        swm_scan_start(scan, scan->kind, scan->section_count, own.words + line, own.stride,
                       scan->kind == SWM_SCAN_SUM ? (swm_word){0} : ((const swm_word *)first)[line],
                       is_steady);
}

static void copy_states(const swm_scan *scan, states to, states from, int64_t lines) {
    for (int w = 0; w < swm_words_of(scan); w++)
        memcpy(to.words + w * to.stride, from.words + w * from.stride,
               (size_t)lines * sizeof(swm_word));
}

static void run_steps(swm_worker *worker, states own, const swm_tile *from, char *to,
                      int64_t to_pitch) {
    worker->loops->scans->run(&(swm_scan_steps){operator_of(worker->work)->scan, to, from->data,
                                                to_pitch, from->pitch, from->rows,
                                                from->columns * parts_of(worker->work), own.words,
                                                own.stride},
                              &worker->prefetcher);
}

static void advance(swm_worker *worker, states own, swm_tile *tile) {
    const swm_tile results = swm_new_tile(worker, tile->rows, tile->columns, tile->type);
    run_steps(worker, own, tile, results.buffer, results.pitch);
    swm_replace_tile(worker, tile, results);
}

static states in_scratch(const swm_worker *worker, swm_area area) {
    return (states){(swm_word *)(worker->scratch + worker->tiling->block_scratch),
                    lines_of(worker->work, area)};
}

/* ---- Pieces ---- */

static int64_t pieces_of(const swm_work *work) {
    return goes_down(work) ? work->shares.rows : work->shares.columns;
}

static int64_t piece_of(const swm_worker *worker) {
    return goes_down(worker->work) ? worker->row_piece : worker->column_piece;
}

static int64_t lines_in_job(const swm_work *work) {
    return work->tiling->channels * parts_of(work) *
           (goes_down(work) ? work->tiling->samples : work->job->count * work->batches);
}

static int64_t table_bytes(const swm_work *work) {
    return lines_in_job(work) / parts_of(work) * operator_of(work)->footprint.carry_bytes;
}

/* The states of all lines after a piece. After the last, and before the first, that is the carry.
 */
static swm_word *table_after(const swm_work *work, int64_t piece) {
    if (piece < 0 || piece + 1 == pieces_of(work)) return work->job->carry;
    return (swm_word *)(work->summaries + piece * table_bytes(work));
}

static states after_piece(const swm_worker *worker, int64_t piece, swm_area area) {
    const swm_work *work = worker->work;
    const int64_t plane = worker->batch * work->tiling->channels + worker->channel;
    const int64_t line = goes_down(work) ? plane * work->tiling->samples + area.column
                                         : plane * work->job->count + area.row - work->job->first;
    return (states){table_after(work, piece) + line * parts_of(work), lines_in_job(work)};
}

int64_t swm_summary_bytes(const swm_work *work) {
    return (pieces_of(work) - 1) * table_bytes(work);
}

static void summarise_lines(swm_worker *worker, swm_area area) {
    const swm_work *work = worker->work;
    const swm_scan *scan = operator_of(work)->scan;
    const swm_range all = steps_of(work, area);
    const int64_t first = swm_max(all.first, all.stop - scan->memory), piece = piece_of(worker),
                  lines = lines_of(work, area);
    const states own = after_piece(worker, piece, area);
    const bool continues = first == all.first && first > 0 && piece == 0 && !work->job->summarises;
    if (continues) copy_states(scan, own, after_piece(worker, -1, area), lines);
    for (int64_t step = first; step < all.stop; step += steps_in_tile(work)) {
        if (swm_must_stop(worker, lines * steps_in_tile(work))) return;
        swm_tile tile =
            read_steps(worker, area, step, swm_min(steps_in_tile(work), all.stop - step));
        if (step == first && !continues)
            start(scan, own, tile.data, lines,
                  first > all.first || (first == 0 && scan->starts_steady));
        advance(worker, own, &tile);
        swm_free_buffer(worker, tile.buffer);
    }
}

void swm_summarise_task(swm_worker *worker) {
    const swm_area *task = &worker->task;
    const bool is_down = goes_down(worker->work);
    if (piece_of(worker) + 1 == pieces_of(worker->work) && !worker->job->summarises) return;
    const int64_t count = is_down ? task->columns : task->rows,
                  most = is_down ? worker->tiling->columns : worker->tiling->rows;
    for (int64_t done = 0; done < count; done += most) {
        const int64_t some = swm_min(most, count - done);
        summarise_lines(worker,
                        is_down ? (swm_area){task->row, task->rows, task->column + done, some}
                                : (swm_area){task->row + done, some, task->column, task->columns});
    }
}

void swm_chain_summaries(const swm_work *work) {
    for (int64_t piece = 1; piece < pieces_of(work) - !work->job->summarises; piece++)
        swm_join_states(operator_of(work)->scan, table_after(work, piece - 1),
                        table_after(work, piece), lines_in_job(work),
                        swm_range_length(goes_down(work) ? swm_rows_of_piece(work, piece)
                                                         : swm_samples_of_piece(work, piece)));
}

/* Along records each piece has worked in the table before it. */
void swm_hand_on_carry(const swm_work *work) {
    if (goes_down(work) && pieces_of(work) > 1)
        memcpy(work->job->carry, table_after(work, pieces_of(work) - 2), (size_t)table_bytes(work));
}

void swm_make_scan(swm_worker *worker, swm_area area, swm_tile *tile) {
    const swm_work *work = worker->work;
    const swm_scan *scan = operator_of(work)->scan;
    const swm_range steps = steps_of(work, area);
    const states own = goes_down(work) || piece_of(worker) > 0
                           ? after_piece(worker, piece_of(worker) - 1, area)
                           : in_scratch(worker, area);
    *tile = read_steps(worker, area, steps.first, swm_range_length(steps));
    if (steps.first == 0) start(scan, own, tile->data, lines_of(work, area), scan->starts_steady);
    advance(worker, own, tile);
    give_results(worker, area, tile);
}

/* ---- Zero phase. The results of a stretch wait in the worker's scratch. ---- */

/* Steps that lie all before the axis, all within it or all after it. */
static swm_tile read_padded(swm_worker *worker, swm_area area, int64_t first, int64_t count,
                            int64_t length) {
    if (first >= 0 && first < length) return read_steps(worker, area, first, count);
    const int64_t end = first < 0 ? 0 : length - 1, lines = lines_of(worker->work, area);
    const swm_tile pivot = read_steps(worker, area, end, 1),
                   inside = read_steps(worker, area, 2 * end - (first + count - 1), count);
    const swm_tile padding = swm_new_tile(worker, count, pivot.columns, pivot.type);
    for (int64_t step = 0; step < count; step++)
        for (int64_t line = 0; line < lines; line++)
            ((f64 *)padding.buffer)[step * lines + line] =
                2 * ((const f64 *)pivot.data)[line] -
                ((const f64 *)swm_row_of(&inside, count - 1 - step))[line];
    swm_free_buffer(worker, pivot.buffer);
    swm_free_buffer(worker, inside.buffer);
    return padding;
}

/* Of what the worker holds, from the step `first` on. */
static swm_tile held_steps(const swm_worker *worker, swm_area area, int64_t first, int64_t count) {
    const swm_operator *op = operator_of(worker->work);
    const int64_t lines = lines_of(worker->work, area), pitch = lines * (int64_t)sizeof(swm_word);
    return (swm_tile){worker->scratch + worker->tiling->block_scratch +
                          (swm_words_of(op->scan) + first - worker->stretch.first) * pitch,
                      pitch,
                      count,
                      lines / parts_of(worker->work),
                      op->work,
                      NULL};
}

/* If the job is to stop, it leaves the stretch unfinished. */
static void filter_stretch(swm_worker *worker, swm_area area) {
    const swm_work *work = worker->work;
    const swm_operator *op = operator_of(work);
    const int64_t length = goes_down(work) ? work->job->records : work->tiling->samples,
                  first = worker->stretch.first, most = steps_in_tile(work);
    const swm_range all = swm_padded_reach(op, worker->stretch, length);
    const states own = in_scratch(worker, area);
    for (int64_t step = all.first, count = 0; step < all.stop; step += count) {
        const int64_t stop = step < 0        ? 0
                             : step < first  ? first
                             : step < length ? length
                                             : all.stop;
        count = swm_min(most, swm_min(stop, all.stop) - step);
        if (swm_must_stop(worker, own.stride * count)) return;
        swm_tile tile = read_padded(worker, area, step, count, length);
        if (step == all.first) start(op->scan, own, tile.data, own.stride, true);
        if (step < first) {
            advance(worker, own, &tile);
        } else {
            const swm_tile room = held_steps(worker, area, step, count);
            run_steps(worker, own, &tile, (char *)room.data, room.pitch);
        }
        swm_free_buffer(worker, tile.buffer);
    }
    /* Each tile's results take the place of the tile before it, so all move on by one tile. */
    for (int64_t stop = all.stop; stop > first; stop -= most) {
        if (swm_must_stop(worker, own.stride * most)) return;
        swm_tile tile = held_steps(worker, area, stop - 1, swm_min(most, stop - first));
        tile.pitch = -tile.pitch;
        if (stop == all.stop) start(op->scan, own, tile.data, own.stride, true);
        run_steps(worker, own, &tile, (char *)held_steps(worker, area, stop - 1 + most, 1).data,
                  tile.pitch);
    }
}

void swm_make_zero_phase(swm_worker *worker, swm_area area, swm_tile *tile) {
    const swm_work *work = worker->work;
    const swm_range steps = steps_of(work, area),
                    all = steps_of(work, goes_down(work) ? worker->strip : worker->task);
    if (steps.first == all.first || steps.stop > worker->stretch.stop) {
        worker->stretch = (swm_range){
            steps.first,
            swm_min(all.stop, steps.first + swm_stretch_of(worker->pass, work->tiling))};
        filter_stretch(worker, area);
    }
    *tile = held_steps(worker, area, steps.first + steps_in_tile(work), swm_range_length(steps));
    give_results(worker, area, tile);
}
