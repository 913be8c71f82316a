#include "frames.h"

#include "system/files.h"

#include <stdlib.h>
#include <string.h>

enum { WIDEST_VALUE = 16, COPIED_AT_ONCE = 1 << 12, SLAB_BYTES = 1 << 20 };

static const char copy_name[] = "its temporary copy";

static inline void move_each(const char *from, int64_t from_stride, char *to, int64_t to_stride,
                             int64_t count, size_t size) {
    for (int64_t i = 0; i < count; i++) memcpy(to + i * to_stride, from + i * from_stride, size);
}

static void move_values(const char *from, int64_t from_stride, char *to, int64_t to_stride,
                        int64_t count, int64_t size) {
    switch (size) { /* a constant size makes each copy one instruction */
    case 1: move_each(from, from_stride, to, to_stride, count, 1); break;
    case 2: move_each(from, from_stride, to, to_stride, count, 2); break;
    case 4: move_each(from, from_stride, to, to_stride, count, 4); break;
    case 8: move_each(from, from_stride, to, to_stride, count, 8); break;
    default: move_each(from, from_stride, to, to_stride, count, 16); break;
    }
}

/* ---- One channel, in the present chunk ---- */

static int64_t chunk_start(const tdms_frames *self) {
    return self->file->block.start + self->chunk * self->file->block.chunk_bytes;
}

/* Shows the stored values from `first` on. Whole rows are read, since other channels follow. */
static swm_status view_values(const tdms_frames *self, const tdms_source *source, int64_t first,
                              int64_t count, const char **values, swm_error *error) {
    TRY(view(self->file, chunk_start(self) + source->start + first * source->stride,
             count * source->stride, values, error));
    *values += source->column;
    return SWM_OK;
}

static swm_status decode_values(const tdms_frames *self, const tdms_source *source,
                                const char *from, int64_t count, char *to, swm_error *error) {
    stored_type stored = source->stored;
    const int64_t size = type_bytes(stored.type);
    stored.big_endian = self->file->block.big_endian;
    move_values(from, source->stride, to, size, count, size);
    TRY(widen_values(stored, to, count, error));
    for (int64_t i = 0; source->bit >= 0 && i < count; i++) {
        const uint64_t line = (uint8_t)to[i * size] >> source->bit & 1;
        memcpy(to + i * size, &line, (size_t)size);
    }
    return SWM_OK;
}

/* For channels that are scaled, or of another type than their neighbours. */
static swm_status convert_values(const tdms_frames *self, const tdms_column *column, int64_t first,
                                 int64_t count, char *to, int64_t stride, swm_error *error) {
    const tdms_object *channel = &self->file->objects[column->object];
    double stored[MOST_SOURCES][SCALED_AT_ONCE], decoded[2 * SCALED_AT_ONCE],
        scaled[SCALED_AT_ONCE];
    const swm_type type = channel->sources->stored.type;
    for (int index = 0; index < channel->source_count; index++) {
        const tdms_source *source = &channel->sources[index];
        const char *from;
        TRY(view_values(self, source, first, count, &from, error));
        TRY(decode_values(self, source, from, count, (char *)decoded, error));
        if (!column->scales && type == self->type) {
            move_values((char *)decoded, type_bytes(type), to, stride, count, type_bytes(type));
            return SWM_OK;
        }
        for (int64_t i = 0; i < count; i++)
            stored[index][i] =
                value_at(decoded, part_type(source->stored.type), i << is_complex(type));
    }
    if (column->scales) apply_scales(column->scales, channel, stored, count, scaled);
    move_values((char *)(column->scales ? scaled : stored[0]), sizeof(double), to, stride, count,
                sizeof(double));
    for (int64_t i = 0; is_complex(self->type) && i < count; i++) {
        const double imaginary =
            is_complex(type) ? value_at(decoded, part_type(type), 2 * i + 1) : 0;
        memcpy(to + i * stride + sizeof imaginary, &imaginary, sizeof imaginary);
    }
    return SWM_OK;
}

static bool is_as_stored(const tdms_frames *self, const tdms_column *column) {
    const tdms_source *source = self->file->objects[column->object].sources;
    return !column->scales && source->stored.type == self->type && !source->stored.form &&
           source->bit < 0;
}

/* The values must fit the window. */
static swm_status read_column(const tdms_frames *self, const tdms_column *column, int64_t first,
                              int64_t count, char *to, int64_t stride, swm_error *error) {
    const tdms_source *source = self->file->objects[column->object].sources;
    const char *from;
    TRY(view_values(self, source, first, count, &from, error));
    if (is_as_stored(self, column) && !self->file->block.big_endian) {
        move_values(from, source->stride, to, stride, count, type_bytes(self->type));
        return SWM_OK;
    }
    for (int64_t done = 0; done < count; done += SCALED_AT_ONCE)
        TRY(convert_values(self, column, first + done, least(SCALED_AT_ONCE, count - done),
                           to + done * stride, stride, error));
    return SWM_OK;
}

static int64_t most_in_window(const tdms_frames *self, const tdms_column *column) {
    const tdms_object *channel = &self->file->objects[column->object];
    int64_t stride = 1;
    for (int i = 0; i < channel->source_count; i++)
        stride = greatest(stride, channel->sources[i].stride);
    return WINDOW_BYTES / stride;
}

/* ---- Channels in step ---- */

typedef struct block_shape {
    int64_t fewest, most; /* values of a column in each chunk */
    int64_t at_once;      /* the frames that fit the window */
    bool is_plain;        /* its rows are the frames, but for their byte order */
} block_shape;

static swm_status examine_block(tdms_frames *self, block_shape *shape, swm_error *error) {
    const int64_t size = type_bytes(self->type);
    *shape = (block_shape){INT64_MAX, 0, INT64_MAX, true};
    for (int64_t i = 0; i < self->column_count; i++) {
        const tdms_column *column = &self->columns[i];
        const tdms_source *source = self->file->objects[column->object].sources;
        const int64_t count = count_in_block(self->file, column->object);
        shape->fewest = least(shape->fewest, count);
        shape->most = greatest(shape->most, count);
        shape->at_once = least(shape->at_once, most_in_window(self, column));
        shape->is_plain &= count && is_as_stored(self, column) && source->start == 0 &&
                           source->column == i * size &&
                           source->stride == self->column_count * size;
    }
    return self->file->block.chunks ? SWM_OK : bad_file(error, "it changed while being read");
}

static swm_status advance(tdms_frames *self, bool skips_block, swm_error *error) {
    self->row = 0;
    if (!skips_block && ++self->chunk < self->file->block.chunks) return SWM_OK;
    self->chunk = 0;
    return next_block(self->file, error);
}

static bool has_columns(const tdms_frames *self) {
    const tdms_file *file = self->file;
    for (int64_t i = 0; i < file->listed_count; i++)
        if (file->objects[file->listed[i]].column && count_in_block(file, file->listed[i]))
            return true;
    return false;
}

/* Passes the blocks of other groups. */
static swm_status find_block(tdms_frames *self, swm_error *error) {
    while (self->file->block.chunks && !has_columns(self)) TRY(advance(self, true, error));
    return SWM_OK;
}

static swm_status read_frames(tdms_frames *self, const block_shape *shape, int64_t count, char *to,
                              swm_error *error) {
    const tdms_block *block = &self->file->block;
    const int64_t size = type_bytes(self->type), width = self->column_count * size;
    const char *ignored;
    int64_t got;
    /* One read serves all the channels of a small chunk. */
    if (block->chunk_bytes <= WINDOW_BYTES)
        TRY(view(self->file, chunk_start(self), block->chunk_bytes, &ignored, error));
    else if (shape->is_plain && !block->big_endian)
        return read_at(self->file->fd, to, chunk_start(self) + self->row * width, count * width,
                       count * width, &got, error);
    if (shape->is_plain && !block->big_endian) {
        memcpy(to, ignored + self->row * width, (size_t)(count * width));
        return SWM_OK;
    }
    for (int64_t i = 0; i < self->column_count; i++)
        TRY(read_column(self, &self->columns[i], self->row, count, to + i * size, width, error));
    return SWM_OK;
}

/* ---- Channels out of step ---- */

static swm_status copy_column(tdms_frames *self, int64_t index, int64_t values, swm_error *error) {
    tdms_column *column = &self->columns[index];
    const int64_t size = type_bytes(self->type),
                  most = least(COPIED_AT_ONCE, most_in_window(self, column));
    char piece[COPIED_AT_ONCE * WIDEST_VALUE];
    values = least(values, self->left - column->copied);
    if (values > 0 &&
        swm_seek(self->copy, (index * self->left + column->copied) * size, SEEK_SET) < 0)
        return blame(copy_name, system_failure(error), error);
    for (int64_t done = 0; done < values; done += most) {
        const int64_t count = least(most, values - done);
        TRY(read_column(self, column, done, count, piece, size, error));
        TRY(blame(copy_name, write_all(self->copy, piece, count * size, error), error));
    }
    column->copied += values;
    return SWM_OK;
}

static swm_status copy_rest(tdms_frames *self, swm_error *error) {
    const tdms_file *file = self->file;
    char *path;
    TRY(create_scratch_file(&path, &self->copy, error));
    swm_remove(path);
    free(path);
    self->is_copied = true;
    self->copied_frames = self->left;
    while (file->block.chunks) {
        for (int64_t i = 0; i < file->listed_count; i++) {
            const int64_t object = file->listed[i], column = file->objects[object].column;
            if (column) TRY(copy_column(self, column - 1, count_in_block(file, object), error));
        }
        TRY(advance(self, false, error));
        TRY(find_block(self, error));
    }
    for (int64_t i = 0; i < self->column_count; i++)
        if (self->columns[i].copied < self->left)
            return bad_file(error, "it changed while being read");
    return SWM_OK;
}

static swm_status read_copy(tdms_frames *self, int64_t count, char *to, swm_error *error) {
    const int64_t size = type_bytes(self->type);
    char *piece = self->file->window; /* the file itself is done with */
    int64_t got;
    for (int64_t i = 0; i < self->column_count; i++) {
        const int64_t offset = ((i + 1) * self->copied_frames - self->left) * size;
        TRY(blame(copy_name,
                  read_at(self->copy, piece, offset, count * size, count * size, &got, error),
                  error));
        move_values(piece, size, to + i * size, self->column_count * size, count, size);
    }
    return SWM_OK;
}

/* ---- Frames ---- */

/* Gives up to `count` frames, and sets it to how many. `shape` is that of block `*examined`. */
static swm_status read_some(tdms_frames *self, block_shape *shape, int64_t *examined,
                            int64_t *count, char *to, swm_error *error) {
    if (!self->is_copied && *examined != self->file->block.number) {
        TRY(find_block(self, error));
        TRY(examine_block(self, shape, error));
        *examined = self->file->block.number;
        if (shape->fewest != shape->most && shape->fewest - self->row < self->left)
            TRY(copy_rest(self, error));
    }
    *count = least(*count, WINDOW_BYTES / type_bytes(self->type));
    if (self->is_copied) return read_copy(self, *count, to, error);
    *count = least(least(*count, shape->at_once), shape->fewest - self->row);
    TRY(read_frames(self, shape, *count, to, error));
    self->row += *count;
    return self->row == shape->fewest && *count < self->left ? advance(self, false, error) : SWM_OK;
}

swm_status refill_frames(tdms_frames *self, reader *in, swm_error *error) {
    const int64_t width = self->column_count * type_bytes(self->type);
    /* The slab should stay in the cache, but each channel's read should not be short. */
    const int64_t frames =
        least(least(rows_per_slab(in, width, 1), greatest(SLAB_BYTES / width, 1024)), self->left);
    block_shape shape = {0};
    int64_t examined = -1;
    TRY(size_slab(in, frames * width, error));
    in->slab.filled = 0;
    for (int64_t done = 0, count; done < frames; done += count) {
        count = frames - done;
        TRY(read_some(self, &shape, &examined, &count, in->slab.data + done * width, error));
        self->left -= count;
    }
    in->slab.filled = frames * width;
    return SWM_OK;
}

swm_status begin_frames(tdms_frames *self, reader *in, swm_error *error) {
    const tdms_block *block = &self->file->block;
    block_shape shape;
    for (int64_t i = 0; i < self->column_count; i++)
        self->file->objects[self->columns[i].object].column = i + 1;
    TRY(next_block(self->file, error));
    TRY(find_block(self, error));
    TRY(examine_block(self, &shape, error));
    if (!shape.is_plain || shape.fewest < self->left || block->big_endian) return SWM_OK;
    if (swm_seek(in->fd, block->start, SEEK_SET) < 0) return system_failure(error);
    return begin_plain_records(in, error);
}

void close_frames(tdms_frames *self) {
    if (self->is_copied) swm_close(self->copy);
    free(self->columns);
}
