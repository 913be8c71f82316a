/* Reads a file's columns as records, a band of them at a time. */
#include "rulers.h"
#include "stripes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define ALWAYS_INLINE inline __attribute__((always_inline))

enum { TILE = 32, NARROW = 2 }; /* values of more bytes are moved fast enough one by one */

typedef struct transposer {
    reader *rows;
    stripes *detour; /* NULL if bands come straight from the file */
    char *band;
    int64_t band_columns, next_column;
} transposer;

/* Interleaving the halves of a square, once for each bit of its side, transposes it. Compilers make
 * vector code of that. */
static ALWAYS_INLINE void turn_square(const char *from, char *to, int64_t rows, int64_t columns,
                                      int64_t size) {
    enum { HALF = TILE * TILE / 2 };
    char squares[2][TILE * TILE * NARROW];
    for (int64_t row = 0; row < TILE; row++)
        memcpy(squares[0] + row * TILE * size, from + row * columns * size, (size_t)(TILE * size));
    int now = 0;
    for (int side = 1; side < TILE; side *= 2, now = !now) {
        const char *restrict halves = squares[now];
        char *restrict mixed = squares[!now];
        for (int64_t i = 0; i < HALF; i++) {
            memcpy(mixed + 2 * i * size, halves + i * size, (size_t)size);
            memcpy(mixed + (2 * i + 1) * size, halves + (HALF + i) * size, (size_t)size);
        }
    }
    for (int64_t column = 0; column < TILE; column++)
        memcpy(to + column * rows * size, squares[now] + column * TILE * size,
               (size_t)(TILE * size));
}

static ALWAYS_INLINE void turn(const char *from, char *to, int64_t rows, int64_t columns,
                               int64_t size) {
    for (int64_t top = 0; top < rows; top += TILE) {
        int64_t column = 0;
        for (; size <= NARROW && top + TILE <= rows && column + TILE <= columns; column += TILE)
            turn_square(from + (top * columns + column) * size, to + (column * rows + top) * size,
                        rows, columns, size);
        for (; column < columns; column++)
            for (int64_t row = top; row < least(top + TILE, rows); row++)
                memcpy(to + (column * rows + row) * size, from + (row * columns + column) * size,
                       (size_t)size);
    }
}

void turn_values(const char *from, char *to, int64_t rows, int64_t columns, int64_t size) {
    switch (size) { /* a constant size makes each copy one instruction */
    case 1: turn(from, to, rows, columns, 1); break;
    case 2: turn(from, to, rows, columns, 2); break;
    case 4: turn(from, to, rows, columns, 4); break;
    case 8: turn(from, to, rows, columns, 8); break;
    default: turn(from, to, rows, columns, 16); break;
    }
}

static swm_status refill(reader *in, swm_error *error) {
    transposer *self = in->state;
    const swm_shape *shape = &in->layout.shape;
    const int64_t columns = least(self->band_columns, shape->records - self->next_column);
    if (columns == 0) return SWM_OK;
    if (!self->band && !self->detour)
        TRY(open_stripes(self->rows, SAMPLES, columns, &self->detour, error));
    if (self->detour) return refill_from_stripes(self->detour, in, error);
    TRY(size_slab(in, columns * in->layout.record_stride, error));
    if (!self->band) self->band = malloc((size_t)in->slab.filled);
    if (!self->band) return no_memory(error);
    const region band = {{0, 0, self->next_column}, {shape->samples, shape->channels, columns}};
    TRY(self->rows->read_region(self->rows, &band, self->band, error));
    self->next_column += columns;
    turn_values(self->band, in->slab.data, shape->samples * shape->channels, columns,
                type_bytes(shape->type));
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
    close_stripes(self->detour);
    reader_close(self->rows);
    free(self->band);
}

/* Each band walks through the whole file, so bands are wide. */
static int64_t band_columns(const reader *in, const reader *rows) {
    const int64_t bytes = in->layout.record_stride, unit = rows->grain.lengths[SAMPLES];
    const int64_t wide = greatest(32 * MEBIBYTE / bytes / unit, 1) * unit;
    const int64_t most = rows_per_slab(rows, bytes, wide);
    return most > unit ? most - most % unit : most;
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
    if (!rows->read_region && rows->layout.record_stride == 0)
        return bad_file(error, "its records have no samples");
    if (!rows->read_region) TRY(spool(rows, error));
    if (rows->layout.shape.records == 0) return bad_file(error, "its records have no samples");
    const bool is_one_column = rows->layout.record_stride == type_bytes(rows->layout.shape.type);
    transposer *self = wrap_reader(in, sizeof *self, release);
    if (!self) return no_memory(error);
    reader *columns = *in;
    self->rows = rows;
    columns->refill = is_one_column ? refill_in_order : refill;
    columns->about.transposed = true;
    turn_rulers(&columns->about);
    TRY(set_turned_layout(columns, rows, error));
    self->band_columns = band_columns(columns, rows);
    return SWM_OK;
}
