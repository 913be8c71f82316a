#include "traces.h"

const figure_axis *axis_along(const figure *shown) {
    return shown->kind == LINE_OF_EACH_ROW ? &shown->columns : &shown->rows;
}

const figure_axis *axis_of_lines(const figure *shown) {
    return shown->kind == LINE_OF_EACH_ROW ? &shown->rows : &shown->columns;
}

int64_t trace_length(const traces *self, const figure *shown) {
    if (self->taken == 0) return 0;
    if (shown->kind == LINE_OF_EACH_ROW || shown->rows.turn) return axis_along(shown)->length;
    return self->taken / shown->columns.length;
}

void start_traces(traces *self, const figure *shown) {
    self->span = 1;
    self->taken = 0;
    for (int line = 0; line < axis_of_lines(shown)->length; line++)
        for (int i = 0; i < TRACE_BINS; i++) self->bins[line][i] = NO_EXTREMES;
}

static void double_span(traces *self, int64_t lines) {
    for (int64_t line = 0; line < lines; line++) {
        extremes *bins = self->bins[line];
        for (int64_t i = 0; i < TRACE_BINS; i++)
            bins[i] = i < TRACE_BINS / 2 ? joined(bins[2 * i], bins[2 * i + 1]) : NO_EXTREMES;
    }
    self->span *= 2;
}

/* Adds every `stride`th of `count` values to a line, from its `index` on. */
static void add_to_line(traces *self, const figure *shown, int64_t line, int64_t index,
                        const double *values, int64_t count, int64_t stride) {
    const figure_axis *along = axis_along(shown);
    for (int64_t at = 0; at < count;) {
        const int64_t place = along->turn ? (index + along->turn) % along->length : index;
        while (place / self->span >= TRACE_BINS) double_span(self, axis_of_lines(shown)->length);
        int64_t run = least(self->span - place % self->span, parts(count - at, stride));
        if (along->turn) run = least(run, along->length - place);
        extremes *bin = &self->bins[line][place / self->span], found = *bin;
        for (index += run; run > 0; run--, at += stride)
            found = joined(found, (extremes){values[at], values[at]});
        *bin = found;
    }
}

void add_to_traces(traces *self, const figure *shown, const double *values, int64_t count) {
    const int64_t width = shown->columns.length;
    for (int64_t at = 0; at < count;) {
        const int64_t row = (self->taken + at) / width, column = (self->taken + at) % width;
        if (shown->kind == LINE_OF_EACH_ROW) {
            const int64_t run = least(width - column, count - at);
            add_to_line(self, shown, row, column, values + at, run, 1);
            at += run;
        } else {
            add_to_line(self, shown, column, row, values + at, count - at, width);
            if (++at == width) break;
        }
    }
    self->taken += count;
}
