/* Reads a file's columns as records, a band of them at a time. */
#include "reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { TILE = 32 };

typedef struct transposer {
    reader *rows;
    char *band;
    int64_t band_columns, next_column;
} transposer;

static inline void turn(const char *from, char *to, int64_t rows, int64_t columns, size_t size) {
    for (int64_t top = 0; top < rows; top += TILE)
        for (int64_t column = 0; column < columns; column++)
            for (int64_t row = top; row < least(top + TILE, rows); row++)
                memcpy(to + (size_t)(column * rows + row) * size,
                       from + (size_t)(row * columns + column) * size, size);
}

static swm_status refill(reader *in, swm_error *error) {
    transposer *self = in->state;
    const swm_shape *shape = &in->layout.shape;
    const int64_t rows = shape->samples * shape->channels;
    const int64_t columns = least(self->band_columns, shape->records - self->next_column);
    if (columns == 0) return SWM_OK;
    TRY(size_slab(in, columns * in->layout.record_stride, error));
    if (!self->band) self->band = malloc((size_t)in->slab.filled);
    if (!self->band) return no_memory(error);
    TRY(self->rows->read_columns(self->rows, self->next_column, columns, self->band, error));
    self->next_column += columns;
    switch (type_bytes(shape->type)) { /* a constant size makes each copy one instruction */
    case 1: turn(self->band, in->slab.data, rows, columns, 1); break;
    case 2: turn(self->band, in->slab.data, rows, columns, 2); break;
    case 4: turn(self->band, in->slab.data, rows, columns, 4); break;
    case 8: turn(self->band, in->slab.data, rows, columns, 8); break;
    default: turn(self->band, in->slab.data, rows, columns, 16); break;
    }
    return SWM_OK;
}

/* A lone column is already in the order of its record, which may be too long to hold. */
static swm_status refill_in_order(reader *in, swm_error *error) {
    const transposer *self = in->state;
    const int64_t size = self->rows->layout.record_stride;
    TRY(size_slab(in, rows_per_slab(in, size, 1) * size, error));
    return read_records(self->rows, in->slab.data, in->slab.filled, &in->slab.filled, error);
}

static void release(void *state) {
    transposer *self = state;
    reader_close(self->rows);
    free(self->band);
}

/* Each band walks through the whole file, so bands are wide. */
static int64_t band_columns(const reader *in, int64_t grain) {
    const int64_t wide = 32 * MEBIBYTE / in->layout.record_stride / grain;
    return rows_per_slab(in, in->layout.record_stride, greatest(wide, 1) * grain);
}

static swm_status set_turned_layout(reader *in, const reader *rows, swm_error *error) {
    const swm_shape *file = &rows->layout.shape;
    swm_framing framing = SWM_FRAMING_INIT;
    framing.channels = file->axes & SWM_AXIS_CHANNELS ? file->channels : 0;
    framing.big_endian = rows->layout.big_endian;
    TRY(set_framed_layout(in, file->type, file->samples, file->records, &framing, error));
    const int64_t cut = rows->bytes - file->records * rows->layout.record_stride;
    if (cut)
        ADD_CLAUSE(in->about.warning,
                   "the last row is cut short, and its %" PRId64 " bytes are left out", cut);
    return SWM_OK;
}

swm_status transpose_reader(reader **in, swm_error *error) {
    reader *rows = *in;
    if (rows->layout.shape.type == SWM_I12P)
        return bad_call(error, "--transpose cannot part packed values; begin the pipeline with "
                               "the stage transpose instead");
    if (!rows->read_columns) TRY(spool(rows, error));
    if (rows->layout.shape.records == 0) return bad_file(error, "its records have no samples");
    const bool is_one_column = rows->layout.record_stride == type_bytes(rows->layout.shape.type);
    transposer *self = wrap_reader(in, sizeof *self, release);
    if (!self) return no_memory(error);
    reader *columns = *in;
    self->rows = rows;
    columns->refill = is_one_column ? refill_in_order : refill;
    columns->about.transposed = true;
    TRY(set_turned_layout(columns, rows, error));
    self->band_columns = band_columns(columns, rows->column_grain);
    return SWM_OK;
}
