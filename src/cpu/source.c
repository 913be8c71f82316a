/* Reads the source: in place if it can, else by gathering and decoding. */
#include "cpu/worker.h"

#include <stdlib.h>

static int64_t furthest(int64_t first, int64_t count, int64_t stride) {
    return (stride > 0 ? first + count - 1 : first) * stride;
}

const char *swm_view_end(const swm_pass *pass, const swm_job *job) {
    const swm_view *view = &job->source;
    const int64_t within = furthest(0, pass->channels, view->channel_stride) +
                           furthest(pass->first_sample, pass->samples, view->sample_stride);
    return view->data + furthest(0, job->batches, job->batch_stride) +
           furthest(0, view->stop - view->first, view->record_stride) +
           (pass->encoding == SWM_I12P ? within >> 1 : within) + swm_size_of(pass->encoding);
}

/* A few lines arrive sooner if a piece of each is fetched in turn. */
static void fetch_abreast(swm_prefetcher *ahead) {
    /* Pieces start on cache lines, so a line that does not has a last one to itself. */
    const bool is_aligned = (ahead->stop | (uintptr_t)ahead->pitch) % SWM_CACHE_LINE == 0;
    const int64_t pieces =
        swm_divide_up(ahead->bytes + (is_aligned ? 0 : SWM_CACHE_LINE - 1), SWM_FETCH_BYTES);
    ahead->step = ahead->pitch;
    ahead->bytes = ahead->lines * ahead->pitch;
    ahead->stop = ahead->at + (uintptr_t)ahead->bytes;
    ahead->lines = pieces;
    ahead->pitch = SWM_FETCH_BYTES;
}

/* Takes the next area to lie below this one, or else to its right. Channels that share their cache
 * lines each fetch a share of it. */
static void aim_prefetcher(swm_worker *worker, const char *data, swm_area area) {
    swm_prefetcher *ahead = &worker->prefetcher;
    const swm_work *work = worker->work;
    const int64_t down = area.rows * worker->job->source.record_stride;
    const int64_t across = area.columns * work->sample_stride;
    const bool goes_down =
        !swm_has_bands(work->tiling) &&
        (work->tiling->panel > work->tiling->rows ||
         work->tiling->columns == work->tiling->row_samples || work->shares_lines);
    uintptr_t start = (uintptr_t)data + (uintptr_t)(goes_down ? down : across);
    int64_t lines = work->is_column_major ? area.columns : area.rows;
    const int64_t pitch =
        work->is_column_major ? work->sample_stride : worker->job->source.record_stride;
    int64_t bytes = work->is_column_major ? down : across;
    if (pitch > 0 && pitch < bytes + SWM_CACHE_LINE) {
        bytes = lines * pitch;
        lines = 1;
    }
    if (work->shares_lines) {
        bytes = swm_divide_up(bytes, work->tiling->channels);
        start += (uintptr_t)(worker->channel * bytes);
    }
    const int64_t credit = lines * (bytes + SWM_FETCH_BYTES) * SWM_CREDIT_PER_BYTE;
    *ahead = (swm_prefetcher){.at = start & -(uintptr_t)SWM_CACHE_LINE,
                              .stop = start + (uintptr_t)bytes,
                              .step = SWM_FETCH_BYTES,
                              .lines = lines,
                              .pitch = pitch,
                              .bytes = bytes,
                              .pace = credit / swm_max(ahead->effort, 1) + 1};
    if (lines > 1 && lines <= SWM_FEW_LINES && pitch > 0) fetch_abreast(ahead);
}

static void unpack_i12(swm_worker *worker, const char *record, int64_t start, swm_tile *tile) {
    const int64_t record_stride = worker->job->source.record_stride;
    const int64_t stride = worker->work->sample_stride;
    const int64_t together = 2 * record_stride == tile->columns * stride ? tile->rows : 1;
    for (int64_t row = 0; row < tile->rows; row += together)
        worker->loops->moves->unpack_i12((i16 *)(tile->buffer + row * tile->pitch),
                                         (const u8 *)record + row * record_stride, start, stride,
                                         together * tile->columns);
}

/* The size of the numbers that a value is made of. */
static int64_t part_size(swm_type encoding) {
    return swm_size_of(encoding) / swm_parts_of(swm_type_decoded(encoding));
}

static bool can_stay(const swm_worker *worker, const swm_tile *tile, int64_t stride) {
    const int64_t size = swm_size_of(tile->type);
    const char *last = tile->data + furthest(0, tile->rows, tile->pitch);
    const uintptr_t misalignment =
        ((uintptr_t)tile->data | (uintptr_t)tile->pitch) & (uintptr_t)(part_size(tile->type) - 1);
    return stride == size && !misalignment &&
           worker->work->end - last >= tile->columns * size + SWM_OVERRUN;
}

static void swap_bytes(swm_worker *worker, swm_tile *tile) {
    const int64_t size = part_size(tile->type);
    if (size == 1) return;
    swm_make_dense(worker, tile);
    const swm_tile swapped = swm_new_tile(worker, tile->rows, tile->columns, tile->type);
    worker->loops->moves->swap_bytes(swapped.buffer, tile->data, tile->rows * swapped.pitch / size,
                                     size);
    swm_replace_tile(worker, tile, swapped);
}

/* From pairs of small integers to cf32. */
static void widen(swm_worker *worker, swm_tile *tile) {
    if (tile->type == SWM_CU8) {
        swm_make_dense(worker, tile);
        const swm_tile wide = swm_new_tile(worker, tile->rows, tile->columns, SWM_CF32);
        worker->loops->moves->widen_cu8((f32 *)wide.buffer, (const u8 *)tile->data,
                                        2 * tile->rows * tile->columns);
        swm_replace_tile(worker, tile, wide);
        return;
    }
    tile->type = tile->type == SWM_CI8 ? SWM_I8 : SWM_I16;
    tile->columns *= 2;
    swm_convert_tile(worker, tile, SWM_F32);
    tile->type = SWM_CF32;
    tile->columns /= 2;
}

/* Turns whole batches, so that each is moved as one value. */
static void read_batches(swm_worker *worker, const char *start, swm_area area, swm_tile *tile) {
    const swm_work *work = worker->work;
    const int64_t size = swm_size_of(worker->pass->encoding);
    const int64_t first = area.column / work->batch_columns;
    const int64_t batches = swm_divide_up(area.column + area.columns, work->batch_columns) - first;
    *tile = swm_new_tile(worker, area.rows, batches * work->batch_columns, worker->pass->encoding);
    worker->loops->moves->transpose(
        &(swm_move){tile->buffer, tile->pitch, start + first * work->sample_stride,
                    work->sample_stride, batches, area.rows, work->batch_columns * size});
    tile->data += (area.column - first * work->batch_columns) * size;
    tile->columns = area.columns;
}

static void read_values(swm_worker *worker, const char *start, swm_area area, swm_tile *tile) {
    const swm_type encoding = worker->pass->encoding;
    const int64_t stride = area.columns > 1 ? worker->work->sample_stride : swm_size_of(encoding);
    *tile = (swm_tile){start + area.column * worker->work->sample_stride,
                       worker->job->source.record_stride,
                       area.rows,
                       area.columns,
                       encoding,
                       NULL};
    if (worker->work->prefetches) aim_prefetcher(worker, tile->data, area);
    if (!can_stay(worker, tile, stride)) swm_gather_tile(worker, tile, stride);
}

void swm_read_tile(swm_worker *worker, swm_area area, swm_tile *tile) {
    const swm_pass *pass = worker->pass;
    const swm_view *view = &worker->job->source;
    const char *record = view->data + worker->batch * worker->job->batch_stride +
                         (area.row - view->first) * view->record_stride;
    const int64_t within =
        worker->channel * view->channel_stride + pass->first_sample * view->sample_stride;
    if (pass->encoding == SWM_I12P) {
        *tile = swm_new_tile(worker, area.rows, area.columns, SWM_I16);
        unpack_i12(worker, record, within + area.column * worker->work->sample_stride, tile);
    } else {
        (worker->work->batch_columns > 1 ? read_batches : read_values)(worker, record + within,
                                                                       area, tile);
        if (pass->big_endian) swap_bytes(worker, tile);
        if (pass->encoding > SWM_CF64) widen(worker, tile);
    }
    if (worker->kernel->head.count)
        swm_apply_chain(worker, &worker->kernel->head, tile, area.row, area.column);
}
