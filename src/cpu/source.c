/* Reads the pass's inputs: in place if it can, else by gathering and decoding. */
#include "cpu/worker.h"

#include <stdlib.h>
#include <string.h>

/* ---- Where values lie ---- */

static int64_t furthest(int64_t count, int64_t stride) {
    return stride > 0 ? (count - 1) * stride : 0;
}

static int64_t samples_of(const swm_input *input) {
    return input->along[SWM_SAMPLES].stop - input->along[SWM_SAMPLES].first;
}

const char *swm_input_end(const swm_pass *pass, const swm_job *job, int input) {
    const swm_view *view = &job->inputs[input];
    const swm_type encoding = pass->inputs[input].encoding;
    const int64_t within =
        furthest(swm_level_channels(pass, pass->inputs[input].level), view->channel_stride) +
        furthest(samples_of(&pass->inputs[input]), view->sample_stride);
    return view->data + furthest(job->batches, view->batch_stride) +
           furthest(view->stop - view->first, view->record_stride) +
           (encoding == SWM_I12P ? (within + view->half_byte) >> 1 : within) +
           swm_size_of(encoding);
}

int64_t swm_input_length(const swm_worker *worker, int input, int axis) {
    return axis == SWM_RECORDS ? worker->job->inputs[input].records
                               : samples_of(&worker->pass->inputs[input]);
}

swm_range swm_shifted_range(const swm_worker *worker, int input, int axis, swm_area area) {
    const int64_t shift = worker->pass->inputs[input].along[axis].shift;
    if (axis == SWM_SAMPLES)
        return (swm_range){area.column - shift, area.column - shift + area.columns};
    const int64_t first =
        area.row + worker->batch * worker->job->inputs[input].batch_records - shift;
    return (swm_range){first, first + area.rows};
}

static const char *record_at(const swm_worker *worker, int input, int64_t record) {
    const swm_view *view = &worker->job->inputs[input];
    return view->data + worker->batch * view->batch_stride +
           (record - view->first) * view->record_stride;
}

/* From the start of a record: in bytes, or in half bytes if the values are packed. */
static int64_t offset_of(const swm_worker *worker, int input, int64_t column) {
    const swm_view *view = &worker->job->inputs[input];
    return view->half_byte + worker->channel * view->channel_stride +
           column * worker->work->column_strides[input];
}

/* ---- Fetching ahead ---- */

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
static void aim_prefetcher(swm_worker *worker, int input, const char *data, swm_area area) {
    swm_prefetcher *ahead = &worker->prefetcher;
    const swm_work *work = worker->work;
    const int64_t record_stride = worker->job->inputs[input].record_stride;
    const int64_t down = area.rows * record_stride,
                  across = area.columns * work->column_strides[input];
    const bool goes_down =
        !swm_has_bands(work->tiling) &&
        (work->tiling->panel > work->tiling->rows ||
         work->tiling->columns == work->tiling->row_samples || work->shares_lines);
    uintptr_t start = (uintptr_t)data + (uintptr_t)(goes_down ? down : across);
    int64_t lines = work->is_column_major ? area.columns : area.rows;
    const int64_t pitch = work->is_column_major ? work->column_strides[input] : record_stride;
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

/* ---- Decoding ---- */

static void unpack_i12(swm_worker *worker, int input, swm_area area, swm_tile *tile) {
    const char *record = record_at(worker, input, area.row);
    const int64_t start = offset_of(worker, input, area.column);
    const int64_t record_stride = worker->job->inputs[input].record_stride;
    const int64_t stride = worker->work->column_strides[input];
    *tile = swm_new_tile(worker, area.rows, area.columns, SWM_I16);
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

static bool can_stay(const swm_tile *tile, int64_t stride, const char *end) {
    const int64_t size = swm_size_of(tile->type);
    const char *last = tile->data + furthest(tile->rows, tile->pitch);
    const uintptr_t misalignment =
        ((uintptr_t)tile->data | (uintptr_t)tile->pitch) & (uintptr_t)(part_size(tile->type) - 1);
    return stride == size && !misalignment && end - last >= tile->columns * size + SWM_OVERRUN;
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

static void decode(swm_worker *worker, const swm_input *input, swm_tile *tile) {
    if (input->big_endian) swap_bytes(worker, tile);
    if (tile->type > SWM_CF64) widen(worker, tile);
}

/* ---- Areas ---- */

/* Transposes whole batches, so that each is moved as one value. */
static void read_batches(swm_worker *worker, swm_area area, swm_tile *tile) {
    const swm_work *work = worker->work;
    const swm_type encoding = worker->pass->inputs[0].encoding;
    const int64_t size = swm_size_of(encoding), first = area.column / work->batch_columns;
    const int64_t batches = swm_divide_up(area.column + area.columns, work->batch_columns) - first;
    *tile = swm_new_tile(worker, area.rows, batches * work->batch_columns, encoding);
    worker->loops->moves->transpose(&(swm_move){
        tile->buffer, tile->pitch, record_at(worker, 0, area.row) + offset_of(worker, 0, first),
        work->column_strides[0], batches, area.rows, work->batch_columns * size});
    tile->data += (area.column - first * work->batch_columns) * size;
    tile->columns = area.columns;
}

static void read_values(swm_worker *worker, int input, swm_area area, swm_tile *tile) {
    const swm_work *work = worker->work;
    const swm_type encoding = worker->pass->inputs[input].encoding;
    const int64_t stride = area.columns > 1 ? work->column_strides[input] : swm_size_of(encoding);
    *tile = (swm_tile){record_at(worker, input, area.row) + offset_of(worker, input, area.column),
                       worker->job->inputs[input].record_stride,
                       area.rows,
                       area.columns,
                       encoding,
                       NULL};
    if (work->grouped && swm_read_from_group(worker, input, area, tile)) return;
    if (work->prefetches && input == !worker->pass->reads_main)
        aim_prefetcher(worker, input, tile->data, area);
    if (!can_stay(tile, stride, work->ends[input])) swm_gather_tile(worker, tile, stride);
}

void swm_read_input(swm_worker *worker, int input, swm_area area, swm_tile *tile) {
    if (worker->pass->inputs[input].encoding == SWM_I12P)
        unpack_i12(worker, input, area, tile);
    else if (worker->work->batch_columns > 1)
        read_batches(worker, area, tile);
    else
        read_values(worker, input, area, tile);
    decode(worker, &worker->pass->inputs[input], tile);
}

/* The part of a shifted range that exists, or else the nearest index. */
static swm_range held_within(const swm_worker *worker, int input, int axis, swm_range range) {
    if (!swm_is_shifted(&worker->pass->inputs[input].along[axis])) return range;
    const int64_t last = swm_input_length(worker, input, axis) - 1;
    return (swm_range){swm_clamp(range.first, 0, last), swm_clamp(range.stop - 1, 0, last) + 1};
}

static swm_area area_of(swm_range rows, swm_range columns) {
    return (swm_area){rows.first, swm_range_length(rows), columns.first, swm_range_length(columns)};
}

/* Makes rows of `columns` out of one sample's interleaved channels, by doubling them. */
static void repeat_channels(swm_worker *worker, swm_tile *tile, int64_t columns) {
    const swm_tile whole = swm_new_tile(worker, tile->rows, columns, tile->type);
    swm_move move = swm_move_of(tile, whole.buffer, whole.pitch);
    for (int64_t done = 0; done < columns; done += move.count) {
        if (done)
            move = (swm_move){
                whole.buffer + done * move.size, whole.pitch, whole.buffer, whole.pitch, whole.rows,
                swm_min(done, columns - done),   move.size};
        worker->loops->moves->copy(&move);
    }
    swm_replace_tile(worker, tile, whole);
}

void swm_load_tile(swm_worker *worker, int input, swm_area area, swm_tile *tile) {
    if (worker->job->inputs[input].record_stride == 0) area.rows = 1;
    if (worker->work->column_strides[input] == 0) area.columns = 1;
    const int64_t wanted = area.columns;
    if (worker->work->interleaved > 1 && wanted > 1 && swm_is_one_sample(worker->pass, input))
        area = (swm_area){area.row, area.rows, 0, worker->work->interleaved};
    const swm_range rows = swm_shifted_range(worker, input, SWM_RECORDS, area),
                    columns = swm_shifted_range(worker, input, SWM_SAMPLES, area);
    const swm_area held = area_of(held_within(worker, input, SWM_RECORDS, rows),
                                  held_within(worker, input, SWM_SAMPLES, columns));
    swm_read_input(worker, input, held, tile);
    if (held.rows < area.rows || held.columns < area.columns)
        swm_pad_tile(worker, tile, held, area_of(rows, columns));
    if (area.columns < wanted) repeat_channels(worker, tile, wanted);
}

/* ---- Values that each have a shift of their own ---- */

static inline void copy_value(char *to, const char *from, int64_t size) {
    switch (size) {
    case 1: memcpy(to, from, 1); break;
    case 2: memcpy(to, from, 2); break;
    case 4: memcpy(to, from, 4); break;
    case 8: memcpy(to, from, 8); break;
    default: memcpy(to, from, 16); break;
    }
}

/* What is the same for all values that a tile looks up. */
typedef struct lookup {
    const swm_move_loops *moves;
    const char *first_record; /* record 0, whether or not the view holds it */
    int64_t record_stride, offset, stride, size;
    int64_t last_record, last_sample;
    bool is_packed;
} lookup;

/* Takes values of a record from `sample` on, `step` samples apart. */
static inline void take_values(const lookup *l, char *to, int64_t record, int64_t sample,
                               int64_t step, int64_t count) {
    const char *from = l->first_record + swm_clamp(record, 0, l->last_record) * l->record_stride;
    const int64_t offset = l->offset + swm_clamp(sample, 0, l->last_sample) * l->stride;
    if (count == 0) return;
    if (l->is_packed)
        l->moves->unpack_i12((i16 *)to, (const u8 *)from, offset, step * l->stride, count);
    else if (count == 1)
        copy_value(to, from + offset, l->size);
    else
        l->moves->pick(to, from + offset, step * l->stride, count, l->size);
}

static void take_shifted_row(const lookup *l, char *to, int64_t record, int64_t sample,
                             int64_t count) {
    const int64_t first = swm_clamp(-sample, 0, count),
                  stop = swm_clamp(l->last_sample + 1 - sample, first, count);
    take_values(l, to, record, 0, 0, first);
    take_values(l, to + first * l->size, record, sample + first, 1, stop - first);
    take_values(l, to + stop * l->size, record, l->last_sample, 0, count - stop);
}

static inline void pick_samples(const lookup *l, char *to, int64_t record, int64_t sample,
                                const i64 *by, int64_t count, int64_t size) {
    const char *from =
        l->first_record + swm_clamp(record, 0, l->last_record) * l->record_stride + l->offset;
    const int64_t last = l->last_sample, stride = l->stride;
    for (int64_t i = 0; i < count; i++) {
        int64_t at = sample + i - by[i];
        if (__builtin_expect((u64)at > (u64)last, 0)) at = swm_clamp(at, 0, last);
        memcpy(to + i * size, from + at * stride, (size_t)size);
    }
}

static void take_scattered_row(const lookup *l, char *to, int64_t record, int64_t sample,
                               const i64 *by, int64_t count) {
    switch (l->is_packed ? 0 : l->size) {
    case 1: pick_samples(l, to, record, sample, by, count, 1); break;
    case 2: pick_samples(l, to, record, sample, by, count, 2); break;
    case 4: pick_samples(l, to, record, sample, by, count, 4); break;
    case 8: pick_samples(l, to, record, sample, by, count, 8); break;
    default:
        for (int64_t i = 0; i < count; i++)
            take_values(l, to + i * l->size, record, sample + i - by[i], 0, 1);
    }
}

/* For samples that adjoin. Each copy is of a whole cache line, whose excess the next writes over.
 */
static void take_runs(lookup l, char *to, int64_t record, int64_t sample, const i64 *by,
                      const u8 *runs, int64_t count) {
    const char *from =
        l.first_record + swm_clamp(record, 0, l.last_record) * l.record_stride + l.offset;
    const int64_t last_whole = l.last_sample + 1 - SWM_CACHE_LINE / l.size;
    for (int64_t i = 0; i < count;) {
        const int64_t at = sample + i - by[i];
        if (at >= 0 && at <= last_whole) {
            memcpy(to + i * l.size, from + at * l.size, SWM_CACHE_LINE);
            i += runs[i];
        } else {
            copy_value(to + i++ * l.size, from + swm_clamp(at, 0, l.last_sample) * l.size, l.size);
        }
    }
}

void swm_look_up_tile(swm_worker *worker, int input, swm_area area, swm_shifts shifts,
                      swm_tile *tile) {
    const int axis = shifts.axis;
    const swm_type encoding = worker->pass->inputs[input].encoding;
    const swm_view *view = &worker->job->inputs[input];
    const lookup l = {worker->loops->moves, record_at(worker, input, 0),
                      view->record_stride,  offset_of(worker, input, 0),
                      view->sample_stride,  swm_size_of(encoding),
                      view->records - 1,    swm_input_length(worker, input, SWM_SAMPLES) - 1,
                      encoding == SWM_I12P};
    const int64_t record = swm_shifted_range(worker, input, SWM_RECORDS, area).first,
                  sample = swm_shifted_range(worker, input, SWM_SAMPLES, area).first;
    *tile = swm_new_tile(worker, area.rows, area.columns, l.is_packed ? SWM_I16 : encoding);
    for (int64_t row = 0; row < area.rows; row++) {
        char *to = tile->buffer + row * tile->pitch;
        const i64 *by = (const i64 *)swm_row_of(shifts.by, row);
        if (axis == SWM_SAMPLES && shifts.by->columns == 1)
            take_shifted_row(&l, to, record + row, sample - *by, area.columns);
        else if (shifts.runs && l.stride == l.size && l.last_sample * l.size >= 4L * SWM_CACHE_LINE)
            take_runs(l, to, record + row, sample, by, shifts.runs, area.columns);
        else if (axis == SWM_SAMPLES)
            take_scattered_row(&l, to, record + row, sample, by, area.columns);
        for (int64_t column = 0; axis == SWM_RECORDS && column < area.columns; column++)
            take_values(&l, to + column * l.size, record + row - by[column], sample + column, 0, 1);
    }
    decode(worker, &worker->pass->inputs[input], tile);
}
