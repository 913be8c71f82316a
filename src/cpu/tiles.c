/* What can be done to any tile. */
#include "cpu/worker.h"

#include "system/memory.h"

#include <string.h>

enum { PIECE_BYTES = 1024 /* whole steps of any map */, PARTED_BYTES = 8192 };

/* ---- Moving ---- */

void swm_make_dense(swm_worker *worker, swm_tile *tile) {
    if (swm_is_dense(tile)) return;
    const swm_tile dense = swm_new_tile(worker, tile->rows, tile->columns, tile->type);
    const swm_move move = swm_move_of(tile, dense.buffer, dense.pitch);
    worker->loops->moves->copy(&move);
    swm_replace_tile(worker, tile, dense);
}

void swm_gather_tile(swm_worker *worker, swm_tile *tile, int64_t stride) {
    const swm_move_loops *moves = worker->loops->moves;
    const swm_tile dense = swm_new_tile(worker, tile->rows, tile->columns, tile->type);
    const swm_move move = swm_move_of(tile, dense.buffer, dense.pitch);
    const int64_t size = move.size;
    swm_prefetch_for(worker, &dense);
    if (stride == size) {
        moves->copy(&move);
    } else if (tile->pitch == size) {
        moves->transpose(&(swm_move){move.to, move.to_pitch, move.from, stride, tile->columns,
                                     tile->rows, size});
    } else if (tile->pitch == tile->columns * stride) {
        moves->pick(move.to, move.from, stride, tile->rows * tile->columns, size);
    } else if (tile->columns >= tile->rows) {
        for (int64_t row = 0; row < tile->rows; row++)
            moves->pick(move.to + row * move.to_pitch, move.from + row * tile->pitch, stride,
                        tile->columns, size);
    } else {
        for (int64_t column = 0; column < tile->columns; column++)
            moves->copy(&(swm_move){move.to + column * size, move.to_pitch,
                                    move.from + column * stride, tile->pitch, tile->rows, 1, size});
    }
    swm_replace_tile(worker, tile, dense);
}

void swm_transpose_tile(swm_worker *worker, swm_tile *tile) {
    if (tile->rows == 1 || (tile->columns == 1 && swm_is_dense(tile))) {
        const int64_t rows = tile->columns;
        tile->columns = tile->rows;
        tile->rows = rows;
        tile->pitch = tile->columns * swm_size_of(tile->type);
        return;
    }
    const swm_tile transposed = swm_new_tile(worker, tile->columns, tile->rows, tile->type);
    const swm_move move = swm_move_of(tile, transposed.buffer, transposed.pitch);
    swm_prefetch_for(worker, tile);
    worker->loops->moves->transpose(&move);
    swm_replace_tile(worker, tile, transposed);
}

void swm_pick_lines(const swm_worker *worker, swm_move move, int64_t stride) {
    const swm_move_loops *moves = worker->loops->moves;
    const int64_t count = move.count;
    if (count > move.lines) {
        for (int64_t line = 0; line < move.lines; line++)
            moves->pick(move.to + line * move.to_pitch, move.from + line * move.from_pitch, stride,
                        count, move.size);
        return;
    }
    move.count = 1;
    for (int64_t i = 0; i < count; i++, move.to += move.size, move.from += stride)
        moves->copy(&move);
}

void swm_pad_tile(swm_worker *worker, swm_tile *tile, swm_area held, swm_area wanted) {
    if (wanted.rows == tile->rows && wanted.columns == tile->columns && swm_is_dense(tile)) return;
    void (*copy)(const swm_move *) = worker->loops->moves->copy;
    const swm_tile padded = swm_new_tile(worker, wanted.rows, wanted.columns, tile->type);
    const int64_t size = swm_size_of(tile->type), pitch = padded.pitch;
    const int64_t above = swm_clamp(held.row - wanted.row, 0, wanted.rows - tile->rows);
    const int64_t left = swm_clamp(held.column - wanted.column, 0, wanted.columns - tile->columns);
    const int64_t right = left + tile->columns;
    char *top = padded.buffer + above * pitch, *bottom = top + (tile->rows - 1) * pitch;
    const swm_move inside = swm_move_of(tile, top + left * size, pitch);
    swm_pick_lines(worker, (swm_move){top, pitch, tile->data, tile->pitch, tile->rows, left, size},
                   0);
    copy(&inside);
    swm_pick_lines(worker,
                   (swm_move){top + right * size, pitch, tile->data + (tile->columns - 1) * size,
                              tile->pitch, tile->rows, wanted.columns - right, size},
                   0);
    copy(&(swm_move){padded.buffer, pitch, top, 0, above, wanted.columns, size});
    copy(&(swm_move){bottom + pitch, pitch, bottom, 0, wanted.rows - above - tile->rows,
                     wanted.columns, size});
    swm_replace_tile(worker, tile, padded);
}

void swm_broadcast_tile(swm_worker *worker, swm_tile *tile, int64_t rows, int64_t columns) {
    const swm_tile whole = swm_new_tile(worker, rows, columns, tile->type);
    const swm_move move = {whole.buffer,
                           whole.pitch,
                           tile->data,
                           tile->rows > 1 ? tile->pitch : 0,
                           rows,
                           columns,
                           swm_size_of(tile->type)};
    if (tile->columns < columns)
        swm_pick_lines(worker, move, 0);
    else
        worker->loops->moves->copy(&move);
    swm_replace_tile(worker, tile, whole);
}

char *swm_padded_copy(const void *data, int64_t bytes, int64_t repeats) {
    char *copy = swm_allocate(repeats * bytes + SWM_OVERRUN);
    for (int64_t i = 0; copy && i < repeats; i++) memcpy(copy + i * bytes, data, (size_t)bytes);
    return copy;
}

/* ---- Arithmetic ---- */

/* What a loop writes past the end of one row, the next writes over. */
swm_tile swm_map_tiles(swm_worker *worker, const swm_map *map, const swm_tile *x, const swm_tile *a,
                       const swm_tile *b) {
    const swm_tile mapped = swm_new_tile(worker, map->rows, x->columns, map->output);
    const int64_t in = swm_size_of(x->type), out = swm_size_of(map->output);
    const int64_t a_step = map->varying > 1 ? in : 0, b_step = map->varying > 2 ? in : 0;
    /* A loop over the source is the slowest, so it pauses to keep memory busy. */
    const bool pauses =
        worker->work->prefetches && !x->buffer && map->rows * x->columns >= SWM_SHORT_ROW;
    const int64_t piece = pauses ? PIECE_BYTES / swm_max(in, out) : map->together * x->columns;
    if (!pauses) swm_prefetch_for(worker, &mapped);
    for (int64_t row = 0; row < map->rows; row += map->together) {
        const int64_t values = swm_min(map->together, map->rows - row) * x->columns;
        for (int64_t at = 0; at < values; at += piece) {
            const int64_t count = swm_min(piece, values - at);
            if (pauses) swm_prefetch(&worker->prefetcher, count * (in + out) / 16);
            map->loop(mapped.buffer + row * mapped.pitch + at * out, swm_row_of(x, row) + at * in,
                      count * map->parts, swm_row_of(a, row) + at * a_step,
                      swm_row_of(b, row) + at * b_step, map->varying);
        }
    }
    return mapped;
}

/* For a loop over the parts of values, with one number as its operand. */
static void map_parts(swm_worker *worker, swm_tile *tile, swm_map_loop *loop, swm_type output,
                      swm_scalar number) {
    if (tile->columns < SWM_SHORT_ROW) swm_make_dense(worker, tile);
    const swm_map map = {loop, output,     swm_parts_of(output),
                         1,    tile->rows, swm_is_dense(tile) ? tile->rows : 1};
    const swm_tile operand = {.data = (const char *)&number};
    swm_replace_tile(worker, tile, swm_map_tiles(worker, &map, tile, &operand, &operand));
}

void swm_convert_tile(swm_worker *worker, swm_tile *tile, swm_type type) {
    if (tile->type == type) return;
    map_parts(worker, tile,
              worker->loops->pointwise->convert[swm_type_real(tile->type)][swm_type_real(type)],
              type, (swm_scalar){0});
}

void swm_multiply_tile(swm_worker *worker, swm_tile *tile, f64 factor) {
    const swm_type real = swm_type_real(tile->type);
    map_parts(worker, tile, worker->loops->pointwise->multiply[real], tile->type,
              real == SWM_F32 ? (swm_scalar){.f32 = (f32)factor} : (swm_scalar){.f64 = factor});
}

static bool is_finite(const swm_tile *tile) {
    const int64_t parts = tile->columns * swm_parts_of(tile->type);
    int finite = 1;
    for (int64_t row = 0; row < tile->rows; row++) {
        const void *values = swm_row_of(tile, row);
        if (swm_type_real(tile->type) == SWM_F32)
            for (int64_t i = 0; i < parts; i++)
                finite &= fabsf(((const f32 *)values)[i]) < INFINITY;
        else
            for (int64_t i = 0; i < parts; i++) finite &= fabs(((const f64 *)values)[i]) < INFINITY;
    }
    return finite;
}

/* The loop also sees what lies between the rows, so its doubts are checked. */
bool swm_divide_tile(swm_worker *worker, swm_tile *tile, int64_t divisor) {
    const int64_t values = (tile->rows - 1) * tile->pitch / swm_size_of(tile->type) + tile->columns;
    return worker->loops->pointwise->divide[swm_type_real(tile->type)](
               tile->buffer, values * swm_parts_of(tile->type), divisor, &worker->prefetcher) ||
           is_finite(tile);
}

void swm_store_tile(swm_worker *worker, const swm_tile *tile, char *to, int64_t pitch) {
    const swm_move move = swm_move_of(tile, to, pitch);
    const swm_move_loops *moves = worker->loops->moves;
    if (worker->work->is_large)
        moves->stream(&move, &worker->prefetcher);
    else
        moves->copy(&move);
}

/* A few channels at a time, which then pass through L1. */
void swm_store_channels(swm_worker *worker, const swm_tile *tile, char *to) {
    const int64_t channels = worker->work->interleaved, samples = tile->columns / channels;
    const int64_t size = swm_size_of(tile->type), pitch = worker->pass->row_samples * size;
    const int64_t together =
        swm_round_to_block(swm_max(PARTED_BYTES / (samples * size), SWM_CACHE_LINE / size));
    /* A cache line that two strips share is better kept for the second than streamed twice. */
    const bool shares_lines = pitch % SWM_CACHE_LINE && samples * size < pitch;
    swm_tile parted = swm_new_tile(worker, 0, samples, tile->type);
    for (int64_t row = 0; row < tile->rows; row++) {
        for (int64_t channel = 0; channel < channels; channel += together) {
            parted.rows = swm_min(together, channels - channel);
            swm_prefetch_for(worker, &parted);
            worker->loops->moves->transpose(
                &(swm_move){parted.buffer, parted.pitch, swm_row_of(tile, row) + channel * size,
                            channels * size, samples, parted.rows, size});
            char *line = to + (row * channels + channel) * pitch;
            const swm_move move = swm_move_of(&parted, line, pitch);
            if (shares_lines)
                worker->loops->moves->copy(&move);
            else
                swm_store_tile(worker, &parted, line, pitch);
        }
    }
    swm_free_buffer(worker, parted.buffer);
}
