/* What can be done to any tile. */
#include "cpu/worker.h"

#include "math/formulas.h"

#include <string.h>

enum {
    SHORT_ROW = 64,    /* shorter rows are moved together before a loop goes over them */
    PIECE_BYTES = 1024 /* whole steps of any map */
};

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

/* Runs a loop over `together` rows at a time, which must then be dense. What it writes past the
 * end of one row, the next writes over. */
static inline void map(swm_worker *worker, swm_tile *tile, swm_type output, swm_map_loop *loop,
                       int64_t parts, const char *operands, const char *vector, int64_t together) {
    const swm_tile mapped = swm_new_tile(worker, tile->rows, tile->columns, output);
    const int64_t in = swm_size_of(tile->type), out = swm_size_of(output);
    /* A loop over the source is the slowest, so it pauses to keep memory busy. */
    const bool pauses = worker->work->prefetches && !tile->buffer;
    const int64_t piece = pauses ? PIECE_BYTES / swm_max(in, out) : together * tile->columns;
    if (!pauses) swm_prefetch_for(worker, &mapped);
    for (int64_t row = 0; row < tile->rows; row += together) {
        const int64_t values = swm_min(together, tile->rows - row) * tile->columns;
        for (int64_t at = 0; at < values; at += piece) {
            const int64_t count = swm_min(piece, values - at);
            if (pauses) swm_prefetch(&worker->prefetcher, count * (in + out) / 16);
            loop(mapped.buffer + row * mapped.pitch + at * out,
                 tile->data + row * tile->pitch + at * in, count * parts, operands,
                 vector ? vector + at * in : NULL);
        }
    }
    swm_replace_tile(worker, tile, mapped);
}

static int64_t rows_together(swm_worker *worker, swm_tile *tile) {
    if (tile->columns < SHORT_ROW) swm_make_dense(worker, tile);
    return swm_is_dense(tile) ? tile->rows : 1;
}

void swm_convert_tile(swm_worker *worker, swm_tile *tile, swm_type type) {
    static const char none[2 * SWM_OPERAND_BYTES];
    if (tile->type == type) return;
    swm_map_loop *loop =
        worker->loops->pointwise->convert[swm_type_real(tile->type)][swm_type_real(type)];
    map(worker, tile, type, loop, swm_parts_of(type), none, NULL, rows_together(worker, tile));
}

void swm_divide_tile(swm_worker *worker, swm_tile *tile, int64_t divisor) {
    const int64_t values = (tile->rows - 1) * tile->pitch / swm_size_of(tile->type) + tile->columns;
    worker->loops->pointwise->divide[swm_type_real(tile->type)](
        tile->buffer, values * swm_parts_of(tile->type), divisor, &worker->prefetcher);
}

static void load_baseline(const swm_worker *worker, int64_t record, swm_type type, char *operands) {
    const swm_job *job = worker->job;
    const int64_t index = (record - job->source.first) * job->baseline_row_step +
                          worker->batch * job->baseline_batch_step;
    const int parts = swm_parts_of(type);
    const f64 *mean =
        (const f64 *)job->baselines + (index * worker->pass->channels + worker->channel) * parts;
    for (int part = 0; part < parts; part++) {
        if (swm_type_real(type) == SWM_F64) {
            ((f64 *)operands)[part] = mean[part];
        } else {
            ((f32 *)operands)[part] = (f32)mean[part];
            ((f32 *)(operands + SWM_OPERAND_BYTES))[part] = swm_low_part(mean[part]);
        }
    }
}

static void apply_per_record(swm_worker *worker, const swm_cpu_op *op, swm_tile *tile,
                             int64_t first) {
    const swm_tile mapped = swm_new_tile(worker, tile->rows, tile->columns, op->output);
    swm_prefetch_for(worker, &mapped);
    _Alignas(SWM_OPERAND_BYTES) char operands[2 * SWM_OPERAND_BYTES] = {0};
    for (int64_t row = 0; row < tile->rows; row++) {
        load_baseline(worker, first + row, tile->type, operands);
        op->loop(mapped.buffer + row * mapped.pitch, tile->data + row * tile->pitch, tile->columns,
                 operands, NULL);
    }
    swm_replace_tile(worker, tile, mapped);
}

void swm_apply_chain(swm_worker *worker, const swm_cpu_chain *chain, swm_tile *tile, int64_t row,
                     int64_t column) {
    for (int i = 0; i < chain->count; i++) {
        const swm_cpu_op *op = &chain->ops[i];
        if (op->operands == SWM_OPERANDS_PER_RECORD) {
            apply_per_record(worker, op, tile, row);
            continue;
        }
        int64_t together = rows_together(worker, tile);
        const char *vector = op->vector;
        if (vector) {
            vector += column * swm_size_of(tile->type);
            together = tile->columns == op->samples ? swm_min(together, op->repeats) : 1;
        }
        map(worker, tile, op->output, op->loop, 1, op->constants, vector, together);
    }
}

void swm_store_tile(swm_worker *worker, const swm_tile *tile, char *to, int64_t pitch) {
    const swm_move move = swm_move_of(tile, to, pitch);
    const swm_move_loops *moves = worker->loops->moves;
    if (worker->work->is_large)
        moves->stream(&move, &worker->prefetcher);
    else
        moves->copy(&move);
}
