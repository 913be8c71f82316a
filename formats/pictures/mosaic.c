#include "mosaic.h"

#include <stdlib.h>

enum { MOST_TAPS = 32, NODES_ACROSS = 8, NODES_DOWN = 3 }; /* at most, for each pixel */

static const double blur = 0.6; /* the Gaussian's deviation, in pixels */

/* How a pixel is made from the nodes along one axis. */
struct taps {
    int64_t first, count;
    double weights[MOST_TAPS];
    int64_t first_own, own_count;
};

static const cell no_cell = {.range = {INFINITY, -INFINITY}, .pick = NAN};

/* Looks random, but a picture is the same each time. */
static int64_t scatter(int64_t a, int64_t b, int64_t choices) {
    uint64_t bits = (uint64_t)a * 0x9e3779b97f4a7c15U + (uint64_t)b;
    bits = (bits ^ bits >> 31) * 0xd6e8feb86659fd93U;
    bits = (bits ^ bits >> 29) * 0xd6e8feb86659fd93U;
    return (int64_t)((bits >> 32) % (uint64_t)choices);
}

static void add_sums(cell *to, const cell *from, double share) {
    to->weight += share * from->weight;
    to->sum += share * from->sum;
    to->squares += share * from->squares;
}

static void clear(cell *cells, int64_t count) {
    for (int64_t i = 0; i < count; i++) cells[i] = no_cell;
}

static taps make_taps(int64_t length, int64_t span, int64_t pixels, int64_t pixel) {
    if (length == pixels) return (taps){pixel, 1, {1}, pixel, 1};
    const int64_t last = parts(length, span);
    const double size = (double)length / (double)pixels / (double)span; /* in nodes */
    const double centre = ((double)pixel + 0.5) * size - 0.5 / (double)span,
                 deviation = blur * size;
    taps made = {.first = greatest((int64_t)ceil(centre - 3 * deviation), 0)};
    made.count = least(least((int64_t)(centre + 3 * deviation), last) - made.first + 1, MOST_TAPS);
    for (int64_t i = 0; i < made.count; i++)
        made.weights[i] = exp(-pow(((double)(made.first + i) - centre) / deviation, 2) / 2);
    made.first_own = least(llround((double)pixel * size), last - 1);
    const int64_t end = pixel + 1 == pixels ? last : llround((double)(pixel + 1) * size);
    made.own_count = greatest(end - made.first_own, 1);
    return made;
}

static void gather(cell *to, const cell *nodes, int64_t stride, const taps *by, int64_t seed) {
    for (int64_t i = 0; i < by->count; i++)
        add_sums(to, &nodes[(by->first + i) * stride], by->weights[i]);
    for (int64_t i = 0; i < by->own_count; i++)
        to->range = joined(to->range, nodes[(by->first_own + i) * stride].range);
    const double pick =
        nodes[(by->first_own + scatter(seed, by->first, by->own_count)) * stride].pick;
    if (!isnan(pick)) to->pick = pick;
}

swm_status start_mosaic(mosaic *self, const figure *shown, int width, int height,
                        swm_error *error) {
    const int64_t columns = shown->columns.length, rows = shown->rows.length;
    *self = (mosaic){.panels = shown->panels.length, .columns = columns, .open_row = -1};
    self->width = least(width, columns);
    self->column_span = parts(columns, NODES_ACROSS * self->width);
    self->nodes = parts(columns, self->column_span) + 1;
    self->most_rows = 2 * parts(NODES_DOWN * (int64_t)height, 2);
    self->row_span = greatest(parts(rows, self->most_rows), 1);
    if (rows != SWM_UNKNOWN) self->most_rows = parts(rows, self->row_span);
    self->across = malloc((size_t)self->width * sizeof *self->across);
    self->upper = malloc((size_t)(2 * self->panels * self->nodes) * sizeof(cell));
    self->cells =
        malloc((size_t)((self->most_rows + 1) * self->panels * self->width) * sizeof(cell));
    if (!self->across || !self->upper || !self->cells) return no_memory(error);
    self->lower = self->upper + self->panels * self->nodes;
    clear(self->upper, 2 * self->panels * self->nodes);
    for (int64_t x = 0; x < self->width; x++)
        self->across[x] = make_taps(columns, self->column_span, self->width, x);
    return SWM_OK;
}

void free_mosaic(mosaic *self) {
    free(self->across);
    free(self->upper);
    free(self->cells);
}

static cell *row_of_cells(mosaic *self, int64_t row) {
    const int64_t width = self->panels * self->width;
    for (; self->ready_rows <= row; self->ready_rows++)
        clear(self->cells + self->ready_rows * width, width);
    return self->cells + row * width;
}

static void store_nodes(mosaic *self, cell *nodes, int64_t row) {
    cell *to = row_of_cells(self, row);
    for (int64_t panel = 0; panel < self->panels; panel++)
        for (int64_t x = 0; x < self->width; x++)
            gather(to++, nodes + panel * self->nodes, 1, &self->across[x], row);
    clear(nodes, self->panels * self->nodes);
}

static void close_row(mosaic *self) {
    if (self->open_row < 0) return;
    store_nodes(self, self->upper, self->open_row);
    if (self->row_span > 1) store_nodes(self, self->lower, self->open_row + 1);
    row_of_cells(self, self->open_row + 1);
    self->open_row = -1;
}

/* Makes room when there are more rows than were foreseen. A triangle of twice the width is the sum
 * of three narrow ones. */
static void double_row_span(mosaic *self) {
    const int64_t width = self->panels * self->width, last = self->most_rows;
    row_of_cells(self, last); /* a gap may have passed over some */
    for (int64_t x = 0; x < width; x++) {
        cell *column = self->cells + x, above = no_cell;
        for (int64_t row = 0; row <= last; row += 2) {
            const cell below = row < last ? column[(row + 1) * width] : no_cell;
            cell wide = column[row * width];
            add_sums(&wide, &above, 0.5);
            add_sums(&wide, &below, 0.5);
            wide.range = joined(wide.range, below.range);
            if (row < last && scatter(row + self->row_span, x, 2)) wide.pick = below.pick;
            column[row / 2 * width] = wide;
            above = below;
        }
    }
    self->ready_rows = last / 2 + 1;
    self->row_span *= 2;
}

static int64_t place_of_row(const figure *shown, int64_t row) {
    return shown->rows.turn ? (row + shown->rows.turn) % shown->rows.length : row;
}

void begin_row(mosaic *self, const figure *shown) {
    const int64_t place = place_of_row(shown, self->rows++);
    if (place / self->row_span != self->open_row) close_row(self);
    while (place / self->row_span >= self->most_rows) double_row_span(self);
    self->open_row = place / self->row_span;
}

/* Sums a run of values that lie between two nodes, the first of them `offset` places past `left`.
 */
static void sum_run(const double *values, int64_t count, int64_t offset, double per_place,
                    cell *left, cell *right) {
    cell all = no_cell, far = no_cell;
    for (int64_t i = 0; i < count; i++) {
        const double value = values[i];
        all.range = joined(all.range, (extremes){value, value});
        if (!isfinite(value)) continue;
        const cell one = {.weight = 1, .sum = value, .squares = value * value};
        add_sums(&all, &one, 1);
        add_sums(&far, &one, (double)(offset + i) * per_place);
    }
    add_sums(&all, &far, -1);
    *left = all;
    *right = far;
}

/* The same without runs, for a node at each column. */
static void add_each(cell *upper, cell *lower, const double *values, int64_t count, double share) {
    for (int64_t i = 0; i < count; i++) {
        const double value = values[i];
        const cell one = {.weight = 1, .sum = value, .squares = value * value};
        upper[i].range = joined(upper[i].range, (extremes){value, value});
        if (!isfinite(value)) continue;
        add_sums(&upper[i], &one, 1 - share);
        add_sums(&lower[i], &one, share);
    }
}

void add_to_row(mosaic *self, const figure *shown, int64_t panel, int64_t place,
                const double *values, int64_t count) {
    const int64_t row = place_of_row(shown, self->rows - 1), down = row % self->row_span;
    const int64_t span = self->column_span;
    const double share = (double)down / (double)self->row_span, per_place = 1 / (double)span;
    const bool picks = down == 0 || down == scatter(self->open_row, -1, self->row_span);
    int64_t node = panel * self->nodes + place / span, offset = place % span;
    if (span == 1) {
        add_each(self->upper + node, self->lower + node, values, count, share);
        for (int64_t i = 0; picks && i < count; i++) self->upper[node + i].pick = values[i];
        return;
    }
    for (int64_t at = 0; at < count; node++, offset = 0) {
        const int64_t run = least(span - offset, count - at);
        cell left, right, *upper = &self->upper[node], *lower = &self->lower[node];
        sum_run(values + at, run, offset, per_place, &left, &right);
        upper->range = joined(upper->range, left.range);
        if (picks) upper->pick = values[at + scatter(row, node, run)];
        add_sums(upper, &left, 1 - share);
        add_sums(lower, &left, share);
        add_sums(upper + 1, &right, 1 - share);
        add_sums(lower + 1, &right, share);
        at += run;
    }
}

int64_t mosaic_length(const mosaic *self, const figure *shown) {
    return shown->rows.turn && self->rows ? shown->rows.length : self->rows;
}

cell *finish_mosaic(mosaic *self, const figure *shown, int64_t height) {
    const int64_t width = self->panels * self->width, length = mosaic_length(self, shown);
    cell *pixels = calloc((size_t)(height * width), sizeof *pixels);
    if (!pixels) return NULL;
    close_row(self);
    row_of_cells(self, parts(length, self->row_span));
    clear(pixels, height * width);
    for (int64_t y = 0; y < height; y++) {
        const taps down = make_taps(length, self->row_span, height, y);
        for (int64_t x = 0; x < width; x++)
            gather(&pixels[y * width + x], self->cells + x, width, &down, x);
    }
    return pixels;
}
