/* Several results as the columns of one CSV. One may lag any distance behind another, so each waits
 * in a temporary file until the end. */
#include "csv_write.h"
#include "quantity.h"
#include "system/files.h"

#include <math.h>
#include <stdlib.h>

enum { LINES_AT_ONCE = 1024 };

typedef struct column {
    swm_output stored;
    result_axis axis;
    int fd;
    int64_t first_line, length, next; /* `next` is the first value that is not yet in the table */
    double values[2 * LINES_AT_ONCE]; /* room for any type */
} column;

/* The one axis that is longer than 1. If there is none, the axis has no name. */
static bool find_long_axis(const writer *out, result_axis *found) {
    const swm_output stored = stored_output(out);
    result_axis axes[3];
    *found = (result_axis){.length = 1};
    for (int i = list_axes(&stored, out->source, axes) - 1; i >= 0; i--) {
        if (axes[i].length == 1) continue;
        if (found->name) return false;
        *found = axes[i];
    }
    return !stored.columns;
}

static swm_ruler places_of(const result_axis *axis) {
    if (axis->ruler.step != 0) return axis->ruler;
    if (axis->grid.source) return (swm_ruler){SWM_NO_UNIT, axis->grid.origin, axis->grid.step};
    return (swm_ruler){SWM_NO_UNIT, 0, 1};
}

/* How many lines further down than `a` the first value of `b` lies. */
static double lines_between(const result_axis *a, const result_axis *b) {
    if (a->grid.source) return (b->grid.origin - a->grid.origin) / a->grid.step;
    return (places_of(b).start - places_of(a).start) / places_of(a).step;
}

bool are_columns(const writer *a, const writer *b) {
    result_axis first, second;
    if (!find_long_axis(a, &first) || !find_long_axis(b, &second)) return false;
    if (!first.name || !second.name) return first.name == second.name;
    const swm_ruler one = places_of(&first), other = places_of(&second);
    const double lines = lines_between(&first, &second);
    return first.grid.source == second.grid.source && one.unit == other.unit &&
           first.is_binned == second.is_binned && first.is_periodic == second.is_periodic &&
           fabs(other.step / one.step - 1) < 1e-12 && fabs(lines - round(lines)) < 1e-6 &&
           fabs(lines) < 0x1p53 && (lines == 0 || !first.is_periodic);
}

static swm_status keep_values(writer *out, const void *records, int64_t count, swm_error *error) {
    column *self = out->state;
    self->length += count * out->output->shape.channels * out->output->shape.samples;
    return write_all(self->fd, records, count * out->output->record_bytes, error);
}

/* The line of a column's next value, or INT64_MAX. */
static int64_t line_of_next(const writer *out) {
    const column *self = out->state;
    if (self->next == self->length) return INT64_MAX;
    return self->first_line + index_on_axis(out, self->axis.index, self->next);
}

static swm_status put_cell(csv_text *text, const writer *out, int64_t line, swm_error *error) {
    column *self = out->state;
    if (line_of_next(out) != line) {
        put_title(text, "");
        return SWM_OK;
    }
    const int64_t index = self->next++, size = type_bytes(self->stored.shape.type);
    if (index % LINES_AT_ONCE == 0) {
        const int64_t bytes = least(LINES_AT_ONCE, self->length - index) * size;
        int64_t got;
        TRY(read_at(self->fd, (char *)self->values, index * size, bytes, bytes, &got, error));
    }
    put_value(text, &self->stored, self->values, index % LINES_AT_ONCE);
    return make_room(text, error);
}

static swm_status put_titles(csv_text *text, const writer *first, swm_error *error) {
    const column *leader = first->state;
    if (first->options.labels && leader->axis.name) put_axis_title(text, &leader->axis);
    for (const writer *out = first; out; out = out->next_column) {
        const quantity values = quantity_of(out);
        char title[256] = "";
        APPEND(title, "%s", out->output->name);
        if (out->options.labels && *values.unit) APPEND(title, " (%s)", values.unit);
        put_title(text, title);
        TRY(make_room(text, error));
    }
    end_line(text);
    return SWM_OK;
}

static int64_t next_line(const writer *first) {
    int64_t next = INT64_MAX;
    for (const writer *out = first; out; out = out->next_column)
        next = least(next, line_of_next(out));
    return next;
}

static swm_status write_table(writer *first, swm_error *error) {
    const column *leader = first->state;
    csv_text text;
    start_text(&text, first);
    for (const writer *out = first; out && leader->axis.name; out = out->next_column) {
        column *self = out->state;
        self->first_line = llround(lines_between(&leader->axis, &self->axis));
    }
    TRY(put_titles(&text, first, error));
    for (int64_t line; (line = next_line(first)) < INT64_MAX;) {
        if (first->options.labels && leader->axis.name)
            put_coordinate(&text, &leader->stored, leader->axis.index, line);
        for (const writer *out = first; out; out = out->next_column)
            TRY(put_cell(&text, out, line, error));
        end_line(&text);
    }
    return flush_text(&text, error);
}

static void release(void *state) {
    const column *self = state;
    if (self->fd >= 0) swm_close(self->fd);
}

swm_status open_column_writer(writer *out, swm_error *error) {
    column *self = attach_writer_state(out, sizeof *self, release);
    if (!self) return no_memory(error);
    self->fd = -1;
    self->stored = stored_output(out);
    find_long_axis(out, &self->axis);
    char *path;
    TRY(create_scratch_file(&path, &self->fd, error));
    swm_remove(path);
    free(path);
    out->write = keep_values;
    if (out->fd >= 0) out->finish = write_table;
    return SWM_OK;
}
