/* The writer of PNG, SVG and PDF. It reduces a result as it arrives, and draws it at the end. */
#include "page.h"

#include <stdlib.h>
#include <string.h>

enum { VALUES_AT_ONCE = 2048 };

static const int64_t most_ring_bytes = 32 * MEBIBYTE;

typedef struct picture {
    figure shown;
    traces *lines; /* or NULL, for a colour map */
    mosaic cells;
    /* A live waterfall keeps its latest records as they are, and is reduced only when drawn. */
    char *ring;
    int64_t ring_records;
    int64_t lost, gap_at; /* the records lost so far, and those that came before the last gap */
} picture;

#define CONVERT(type)                                                                              \
    for (int64_t i = 0; i < count; i++) to[i] = (double)((const type *)values)[first + i];         \
    break

static void convert(const swm_output *output, const void *values, int64_t first, int64_t count,
                    double *to) {
    switch (output->shape.type) {
    case SWM_U8: CONVERT(uint8_t);
    case SWM_I16: CONVERT(int16_t);
    case SWM_F32: CONVERT(float);
    default:
        for (int64_t i = 0; i < count; i++) to[i] = value_at(values, output->shape.type, first + i);
    }
    for (int64_t i = 0; output->has_nodata && i < count; i++)
        if (to[i] == output->nodata && is_nodata(output, values, first + i)) to[i] = NAN;
}

static void add_lines(picture *self, const swm_output *output, const void *values, int64_t count) {
    double piece[VALUES_AT_ONCE];
    for (int64_t first = 0; first < count; first += VALUES_AT_ONCE) {
        const int64_t length = least(VALUES_AT_ONCE, count - first);
        convert(output, values, first, length, piece);
        add_to_traces(self->lines, &self->shown, piece, length);
    }
}

/* A record holds whole rows. */
static void add_rows(picture *self, const swm_output *output, const void *values, int64_t count) {
    const figure *shown = &self->shown;
    const int64_t columns = shown->columns.length, panels = shown->panels.length;
    double piece[VALUES_AT_ONCE];
    for (int64_t line = 0; line < count / columns; line++) {
        if (line % panels == 0) begin_row(&self->cells, shown);
        for (int64_t first = 0, length; first < columns; first += length) {
            const int64_t place = (first + shown->columns.turn) % columns;
            length = least(VALUES_AT_ONCE, columns - greatest(first, place));
            convert(output, values, line * columns + first, length, piece);
            add_to_row(&self->cells, shown, line % panels, place, piece, length);
        }
    }
}

static void add_to_ring(picture *self, const writer *out, const char *records, int64_t count) {
    const int64_t bytes = out->output->record_bytes;
    for (int64_t i = greatest(count - self->ring_records, 0); i < count; i++)
        memcpy(self->ring + (out->records + i) % self->ring_records * bytes, records + i * bytes,
               (size_t)bytes);
}

static bool is_waterfall(const figure *shown) {
    const result_axis *rows = &shown->rows.about;
    return shown->kind == COLOUR_MAP && rows->index == RECORDS &&
           rows->grid.source == SWM_AXIS_RECORDS && !rows->is_spectral && shown->cell_shape == 0;
}

static swm_status start(picture *self, const writer *out, swm_error *error) {
    const int64_t bytes = out->output->record_bytes;
    if (self->shown.kind != COLOUR_MAP) {
        self->lines = malloc(sizeof *self->lines);
        if (!self->lines) return no_memory(error);
        start_traces(self->lines, &self->shown);
    } else if (out->shows_latest && is_waterfall(&self->shown)) {
        self->ring_records = least(room_for_rows(&self->shown), parts(most_ring_bytes, bytes));
        self->ring = malloc((size_t)(self->ring_records * bytes));
        if (!self->ring) return no_memory(error);
    } else {
        return start_map(&self->shown, &self->cells, error);
    }
    return SWM_OK;
}

/* Lost records are drawn as missing ones. A live waterfall starts afresh after them. */
static void pass_gap(picture *self, const writer *out) {
    const int64_t lost = index_on_axis(out, RECORDS, out->records) - out->records - self->lost;
    const figure_axis *rows = &self->shown.rows;
    if (lost == 0 || rows->about.index != RECORDS || rows->length != SWM_UNKNOWN) return;
    self->lost += lost;
    self->gap_at = out->records;
    if (self->lines) self->lines->taken += lost * self->shown.columns.length;
    if (!self->lines && !self->ring) self->cells.rows += lost;
}

static swm_status take_records(writer *out, const void *records, int64_t count, swm_error *error) {
    picture *self = out->state;
    const int64_t values = count * out->output->shape.channels * out->output->shape.samples;
    if (values == 0) return SWM_OK;
    if (out->records == 0) TRY(start(self, out, error));
    pass_gap(self, out);
    if (self->ring)
        add_to_ring(self, out, records, count);
    else if (self->lines)
        add_lines(self, out->output, records, values);
    else
        add_rows(self, out->output, records, values);
    return SWM_OK;
}

static swm_status reduce_ring(picture *self, const writer *out, swm_error *error) {
    const swm_output *output = out->output;
    figure_axis *rows = &self->shown.rows;
    rows->length = least(out->records - self->gap_at, self->ring_records);
    rows->first += (double)(out->records + self->lost - rows->length) * rows->step;
    TRY(start_map(&self->shown, &self->cells, error));
    for (int64_t i = out->records - rows->length; i < out->records; i++)
        add_rows(self, output, self->ring + i % self->ring_records * output->record_bytes,
                 output->shape.channels * output->shape.samples);
    return SWM_OK;
}

static swm_status finish(writer *out, swm_error *error) {
    picture *self = out->state;
    if (self->lines) return draw_lines(out, &self->shown, self->lines, error);
    if (self->ring) TRY(reduce_ring(self, out, error));
    if (self->cells.rows == 0)
        return bad_file(error, "the result is empty, so there is nothing to draw");
    return draw_map(out, &self->shown, &self->cells, error);
}

static swm_status copy_progress(const writer *out, writer *copy, swm_error *error) {
    const picture *from = out->state;
    picture *to = copy->state;
    if (!from->lines && !from->ring) return SWM_OK;
    TRY(start(to, out, error));
    if (from->lines && to->lines) *to->lines = *from->lines;
    if (from->ring && to->ring)
        memcpy(to->ring, from->ring,
               (size_t)(least(out->records, from->ring_records) * out->output->record_bytes));
    to->lost = from->lost;
    to->gap_at = from->gap_at;
    copy->records = out->records;
    return SWM_OK;
}

static void release(void *state) {
    picture *self = state;
    free(self->shown.palette);
    free(self->lines);
    free(self->ring);
    free_mosaic(&self->cells);
}

swm_status open_picture_writer(writer *out, swm_error *error) {
    if (is_complex(out->output->shape.type))
        return bad_call(error, "complex values cannot be drawn; add abs, power or phase");
    if (out->output->columns)
        return bad_call(error, "a peak table cannot be drawn; write .csv, or add a histogram");
    picture *self = attach_writer_state(out, sizeof *self, release);
    if (!self) return no_memory(error);
    out->write = take_records;
    out->copy = copy_progress;
    out->finish = finish;
    return describe_figure(out, &self->shown, error);
}
