/* Reads inputs that may lie past the ends of an operator's axis. */
#include "cpu/expression.h"

#include <string.h>

swm_edge_run swm_edge_run_at(int64_t index, int64_t stop, int64_t length, swm_edge edge) {
    if (index >= 0 && index < length)
        return (swm_edge_run){index, 1, swm_min(stop, length) - index};
    const int64_t first = swm_edge_index(index, length, edge);
    if (edge == SWM_EDGE_ZERO || edge == SWM_EDGE_NEAREST || length == 1)
        return (swm_edge_run){first, 0, (index < 0 ? swm_min(stop, 0) : stop) - index};
    const int64_t step = swm_edge_index(index + 1, length, edge) - first;
    if (step != 1 && step != -1) return (swm_edge_run){first, 1, 1};
    return (swm_edge_run){first, step,
                          swm_min(stop - index, step > 0 ? length - first : first + 1)};
}

void swm_read_past_edges(swm_worker *worker, const swm_operator *op, swm_area area,
                         swm_tile *tile) {
    const bool is_down = op->axes == SWM_AXIS_RECORDS;
    const swm_edge edge = op->footprint.edge;
    const int64_t length = is_down ? worker->job->records : worker->tiling->samples;
    const int64_t first = is_down ? area.row : area.column;
    const int64_t stop = first + (is_down ? area.rows : area.columns);
    if (edge == SWM_EDGE_VALID || (first >= 0 && stop <= length)) {
        swm_read_tile(worker, area, tile);
        return;
    }
    *tile = swm_new_tile(worker, area.rows, area.columns, op->input);
    const int64_t size = swm_size_of(tile->type), pitch = is_down ? tile->pitch : size;
    swm_edge_run s;
    for (int64_t index = first; index < stop; index += s.count) {
        char *to = tile->buffer + (index - first) * pitch;
        s = swm_edge_run_at(index, stop, length, edge);
        if (s.step == 0 && edge == SWM_EDGE_ZERO) {
            memset(to, 0, (size_t)(s.count * pitch));
            continue;
        }
        const int64_t held = s.step ? s.count : 1, back = s.step < 0 ? held - 1 : 0;
        swm_tile part;
        swm_read_tile(worker,
                      is_down ? (swm_area){s.first - back, held, area.column, area.columns}
                              : (swm_area){area.row, 1, s.first - back, held},
                      &part);
        const int64_t from_pitch = is_down ? part.pitch : size;
        worker->loops->moves->copy(&(swm_move){to, pitch, part.data + back * from_pitch,
                                               s.step * from_pitch, s.count,
                                               is_down ? area.columns : 1, size});
        swm_free_buffer(worker, part.buffer);
    }
}
