/* Frames that overlap come from one read of what they span. */
#include "cpu/expression.h"
#include "cpu/operators/spectra.h"

/* Copies the columns of `area` in that many frames, which all lie along one line of the input. */
static void copy_frames(swm_worker *worker, swm_area area, char *to, int64_t pitch) {
    const swm_operator *op = &worker->pass->operators[0];
    const int64_t step = op->frames.step, span = (area.rows - 1) * step + area.columns,
                  per = op->footprint.per;
    swm_tile line;
    if (op->frames.cuts_records)
        swm_read_tile(worker, (swm_area){area.row * step + area.column, span, 0, 1}, &line);
    else
        swm_read_tile(worker,
                      (swm_area){area.row / per, 1, area.row % per * step + area.column, span},
                      &line);
    swm_make_dense(worker, &line);
    const int64_t size = swm_size_of(line.type);
    worker->loops->moves->copy(
        &(swm_move){to, pitch, line.data, step * size, area.rows, area.columns, size});
    swm_free_buffer(worker, line.buffer);
}

void swm_make_frames(swm_worker *worker, swm_area area, swm_tile *tile) {
    const swm_operator *op = &worker->pass->operators[0];
    const int64_t per = op->footprint.per, stop = area.row + area.rows;
    *tile = swm_new_tile(worker, area.rows, area.columns, op->output);
    for (swm_area part = area; part.row < stop; part.row += part.rows) {
        part.rows = op->frames.step > area.columns ? 1
                    : op->frames.cuts_records      ? stop - part.row
                                                   : swm_min(stop - part.row, per - part.row % per);
        copy_frames(worker, part, tile->buffer + (part.row - area.row) * tile->pitch, tile->pitch);
    }
    swm_evaluate_tile(worker, &worker->kernel->levels[1], area, tile);
}
