/* Reduces a result of any length to the extremes in each pixel, and writes its plot as PNG. */
#include "../writer.h"
#include "plot.h"

#include <cairo-pdf.h>
#include <cairo-svg.h>
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const extremes nothing = {INFINITY, -INFINITY};
static const double dip_in_deviations = 5;

/* One axis of the result, and how many of its indices share a pixel. */
typedef struct pooled_axis {
    const char *title;
    swm_grid grid;
    int64_t length, span;
} pooled_axis;

/* The values arrive as rows; a line has rows of one value. */
typedef struct picture {
    pooled_axis rows, columns;
    int64_t most_rows, width; /* of `cells` */
    extremes *cells;
    int64_t row; /* the next one */
} picture;

static int64_t parts(int64_t length, int64_t size) { return (length + size - 1) / size; }

static extremes joined(extremes a, extremes b) {
    return (extremes){b.low < a.low ? b.low : a.low, b.high > a.high ? b.high : a.high};
}

/* Makes room when there are more rows than were foreseen. */
static void halve_rows(picture *self) {
    const int64_t width = self->width;
    for (int64_t i = 0; i < self->most_rows * width; i++) {
        const int64_t from = i / width * 2 * width + i % width;
        self->cells[i] = from < self->most_rows * width
                             ? joined(self->cells[from], self->cells[from + width])
                             : nothing;
    }
    self->rows.span *= 2;
}

static swm_status take_values(writer *out, const void *records, int64_t count, swm_error *error) {
    (void)error;
    picture *self = out->state;
    const swm_shape *shape = &out->output->shape;
    const int64_t span = self->columns.span;
    const bool has_code = out->output->has_nodata && !isnan(out->output->nodata);
    /* A write holds whole rows, so no pixel's run of values is ever cut. */
    for (int64_t at = 0; at < count * shape->channels * shape->samples; self->row++) {
        if (self->row / self->rows.span == self->most_rows) halve_rows(self);
        extremes *cell = self->cells + self->row / self->rows.span * self->width;
        for (const int64_t row_end = at + self->columns.length; at < row_end; cell++)
            for (const int64_t end = least(at + span, row_end); at < end; at++) {
                if (has_code && is_nodata(out->output, records, at)) continue;
                const double value = value_at(records, shape->type, at);
                *cell = joined(*cell, (extremes){value, value});
            }
    }
    return SWM_OK;
}

/* A waterfall's pixel shows its greatest value, unless a dip in it stands out further. */
static void bring_out_dips(extremes *cells, int64_t count) {
    double sum = 0, squares = 0, finite = 0;
    for (int pass = 0; pass < 2; pass++)
        for (const extremes *cell = cells; cell < cells + count; cell++) {
            if (!isfinite(cell->low + cell->high)) continue;
            if (pass == 0) sum += cell->low + cell->high, finite += 2;
            if (pass == 1) squares += pow(cell->high - sum / finite, 2);
        }
    const double mean = sum / finite, usual = dip_in_deviations * sqrt(2 * squares / finite);
    for (extremes *cell = cells; cell < cells + count; cell++)
        if (isfinite(cell->low) && mean - cell->low > fmax(usual, cell->high - mean))
            cell->high = cell->low;
}

static plot_axis label_axis(const pooled_axis *axis, int64_t length) {
    const int64_t cells = parts(length, axis->span);
    const double start = axis->grid.origin - axis->grid.step / 2;
    return (plot_axis){axis->title, (int)cells, start,
                       start + (double)(cells * axis->span) * axis->grid.step, true};
}

/* The pipeline on one line, after the output's name. */
static void write_title(const writer *out, char *title, size_t capacity) {
    if (*out->output->name) append_text(title, capacity, "%s of ", out->output->name);
    for (const char *at = out->pipeline; *at; at++)
        if (!isspace((unsigned char)*at) || (at[1] && !isspace((unsigned char)at[1])))
            append_text(title, capacity, "%c", *at);
}

static cairo_status_t put_bytes(void *out, const unsigned char *data, unsigned bytes) {
    swm_error error;
    return write_all(((writer *)out)->fd, data, bytes, &error) ? CAIRO_STATUS_WRITE_ERROR : 0;
}

static swm_status encode(const canvas *page, writer *out, swm_error *error) {
    cairo_surface_t *image =
        cairo_image_surface_create(CAIRO_FORMAT_RGB24, page->width, page->height);
    uint32_t *to = (uint32_t *)cairo_image_surface_get_data(image);
    const uint8_t *from = (const uint8_t *)page->pixels;
    for (int i = 0; to && i < page->width * page->height; i++, from += 3)
        to[i] = (uint32_t)(from[0] << 16 | from[1] << 8 | from[2]);
    cairo_surface_mark_dirty(image);
    cairo_status_t status;
    if (strcmp(out->format->name, "PNG") == 0) {
        status = cairo_surface_write_to_png_stream(image, put_bytes, out);
    } else {
        cairo_surface_t *sheet =
            (strcmp(out->format->name, "SVG")
                 ? cairo_pdf_surface_create_for_stream
                 : cairo_svg_surface_create_for_stream)(put_bytes, out, page->width, page->height);
        cairo_t *pen = cairo_create(sheet);
        cairo_set_source_surface(pen, image, 0, 0);
        cairo_paint(pen);
        cairo_destroy(pen);
        cairo_surface_finish(sheet);
        status = cairo_surface_status(sheet);
        cairo_surface_destroy(sheet);
    }
    cairo_surface_destroy(image);
    return status ? bad_file(error, "%s", cairo_status_to_string(status)) : SWM_OK;
}

static swm_status finish(writer *out, swm_error *error) {
    picture *self = out->state;
    if (self->row == 0) return bad_file(error, "the result is empty, so there is nothing to draw");
    char title[256] = "";
    write_title(out, title, sizeof title);
    const plot_axis rows = label_axis(&self->rows, self->row);
    canvas page;
    if (self->columns.length == 1) {
        page = draw_line_plot(title, self->cells, rows);
    } else {
        bring_out_dips(self->cells, rows.cells * self->width);
        page = draw_waterfall(title, self->cells, label_axis(&self->columns, self->columns.length),
                              rows);
    }
    const swm_status status = page.pixels ? encode(&page, out, error) : no_memory(error);
    free(page.pixels);
    return status;
}

static pooled_axis grid_axis(swm_grid grid, const char *otherwise, int64_t length) {
    if (!grid.source) return (pooled_axis){otherwise, {0, 0, 1}, length, 1};
    return (pooled_axis){grid.source == SWM_AXIS_RECORDS ? "record" : "sample", grid, length, 1};
}

/* Axes of length 1 do not count. Of three axes, the channels are drawn side by side. */
static void choose_axes(const swm_output *output, picture *self) {
    const swm_shape *shape = &output->shape;
    pooled_axis axes[] = {grid_axis(output->record_grid, "index", shape->records),
                          grid_axis((swm_grid){0}, "channel", shape->channels),
                          grid_axis(output->sample_grid, "bin", shape->samples)};
    self->rows = self->columns = grid_axis((swm_grid){0}, "index", 1);
    int rank = 0;
    for (int i = 0; i < 3; i++)
        if (axes[i].length != 1) axes[rank++] = axes[i];
    if (rank > 0) self->rows = axes[0];
    if (rank > 1) self->columns = axes[1];
    if (rank < 3) return;
    const double step = 1 / (double)shape->samples;
    self->columns.grid = (swm_grid){0, step / 2 - 0.5, step};
    self->columns.length *= shape->samples;
}

static void release(void *state) { free(((picture *)state)->cells); }

swm_status open_picture_writer(writer *out, swm_error *error) {
    if (is_complex(out->output->shape.type))
        return bad_call(error, "complex values cannot be drawn; add abs, power or phase");
    if (out->output->columns)
        return bad_call(error, "a peak table cannot be drawn; write .csv, or add a histogram");
    picture *self = attach_writer_state(out, sizeof *self, release);
    if (!self) return no_memory(error);
    const swm_output stored = stored_output(out);
    choose_axes(&stored, self);
    self->most_rows = self->columns.length == 1 ? PLOT_WIDTH : PLOT_HEIGHT;
    self->rows.span = greatest(parts(self->rows.length, self->most_rows), 1);
    self->columns.span = parts(self->columns.length, PLOT_WIDTH);
    self->width = parts(self->columns.length, self->columns.span);
    self->cells = malloc((size_t)(self->most_rows * self->width) * sizeof *self->cells);
    if (!self->cells) return no_memory(error);
    for (int64_t i = 0; i < self->most_rows * self->width; i++) self->cells[i] = nothing;
    out->write = take_values;
    out->finish = finish;
    return SWM_OK;
}
