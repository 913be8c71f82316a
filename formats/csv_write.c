/* Results as text: a line for each row of the last axis, or for each value if there is one axis. */
#include "csv_write.h"

#include "quantity.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_NUMBER = 32, LONGEST_TITLE = 200 };

static char *write_integer(char *to, int64_t value) {
    char digits[20];
    int count = 0;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do digits[count++] = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0) *to++ = '-';
    while (count) *to++ = digits[--count];
    return to;
}

/* With the fewest digits that read back as the same value. */
static char *write_float(char *to, double value, bool single) {
    if (isnan(value)) return stpcpy(to, "nan");
    if (fabs(value) < 1e15 && value == rint(value)) return write_integer(to, (int64_t)value);
    for (int digits = single ? FLT_DIG : DBL_DIG;; digits++) {
        const int length = snprintf(to, LONGEST_NUMBER, "%.*g", digits, value);
        const double back = strtod(to, NULL);
        if ((single ? (float)back : back) == value) return to + length;
    }
}

static char *write_value(char *to, const void *values, swm_type type, int64_t index) {
    const swm_type part = part_type(type);
    if (type == SWM_I64) return write_integer(to, ((const int64_t *)values)[index]);
    if (!is_complex(type)) return write_float(to, value_at(values, type, index), type == SWM_F32);
    const double imaginary = value_at(values, part, 2 * index + 1);
    to = write_float(to, value_at(values, part, 2 * index), part == SWM_F32);
    if (!(imaginary < 0)) *to++ = '+';
    return stpcpy(write_float(to, imaginary, part == SWM_F32), "j");
}

void start_text(csv_text *text, const writer *out) {
    const char *dot = strrchr(out->name, '.');
    text->fd = out->fd;
    text->separator = dot && strcasecmp(dot, ".tsv") == 0 ? '\t' : ',';
    text->is_in_line = false;
    text->length = 0;
}

static char *begin_cell(csv_text *text) {
    if (text->is_in_line) text->bytes[text->length++] = text->separator;
    text->is_in_line = true;
    return text->bytes + text->length;
}

static void end_cell(csv_text *text, const char *end) { text->length = (int)(end - text->bytes); }

void put_value(csv_text *text, const swm_output *output, const void *values, int64_t index) {
    char *to = begin_cell(text);
    end_cell(text, is_nodata(output, values, index)
                       ? stpcpy(to, "nan")
                       : write_value(to, values, output->shape.type, index));
}

/* Without the last digits, which only show the rounding of start + index * step. */
static char *write_coordinate(char *to, const swm_output *output, int axis, int64_t index) {
    const double place = swm_output_coordinate(output, axis, index);
    const double step = fabs(output->rulers[axis].step);
    if (step == 0) return write_float(to, place, false);
    if (fabs(place) < step * 1e-9) return stpcpy(to, "0");
    const int digits = (int)fmin(fmax(log10(fabs(place) / step), 0) + 10, DBL_DECIMAL_DIG - 1);
    return to + snprintf(to, LONGEST_NUMBER, "%.*g", digits, place);
}

void put_coordinate(csv_text *text, const swm_output *output, int axis, int64_t index) {
    end_cell(text, write_coordinate(begin_cell(text), output, axis, index));
}

/* A spreadsheet would run a cell that begins with one of =+-@, so an apostrophe goes before it. It
 * may split the line at another separator than ours, so the same holds after each of those. */
void put_title(csv_text *text, const char *title) {
    char shown[LONGEST_TITLE] = "", *to = begin_cell(text);
    APPEND(shown, "%s", title);
    make_printable(shown);
    const bool is_quoted = strpbrk(shown, ",;\"");
    bool may_begin_cell = true;
    if (is_quoted) *to++ = '"';
    for (const char *at = shown; *at; at++) {
        if (may_begin_cell && strchr("=+-@", *at)) *to++ = '\'';
        if (*at == '"') *to++ = '"';
        *to++ = *at;
        may_begin_cell = strchr(",;", *at) || (may_begin_cell && strchr(" \"", *at));
    }
    if (is_quoted) *to++ = '"';
    end_cell(text, to);
}

static void put_name_and_unit(csv_text *text, const char *name, const char *unit) {
    char title[LONGEST_TITLE] = "";
    APPEND(title, "%s", name);
    if (*unit) APPEND(title, " (%s)", unit);
    put_title(text, title);
}

void put_axis_title(csv_text *text, const result_axis *axis) {
    put_name_and_unit(text, axis->name, axis->unit);
}

void end_line(csv_text *text) {
    text->bytes[text->length++] = '\n';
    text->is_in_line = false;
}

swm_status flush_text(csv_text *text, swm_error *error) {
    const int length = text->length;
    text->length = 0;
    return write_all(text->fd, text->bytes, length, error);
}

swm_status make_room(csv_text *text, swm_error *error) {
    return text->length < CSV_BUFFER_BYTES ? SWM_OK : flush_text(text, error);
}

/* ---- One result ---- */

typedef struct csv_writer {
    swm_output stored;
    result_axis axes[3];
    int line_axes; /* how many of them count the lines; one more may run along a line */
    int64_t width;
    bool has_labels;
    csv_text text;
} csv_writer;

static void put_column_title(csv_writer *self, const result_axis *axis, int64_t index) {
    char title[LONGEST_TITLE] = "", number[LONGEST_NUMBER];
    *write_coordinate(number, &self->stored, axis->index, index) = '\0';
    APPEND(title, "%s %s%s%s", axis->name, number, *axis->unit ? " " : "", axis->unit);
    const char *given = axis->titles ? axis->titles[index] : NULL;
    put_title(&self->text, given && *given ? given : title);
}

static swm_status write_titles(writer *out, swm_error *error) {
    csv_writer *self = out->state;
    csv_text *text = &self->text;
    const char *const *columns = out->output->columns;
    if (!columns && !self->has_labels) return SWM_OK;
    for (int i = 0; self->has_labels && i < self->line_axes; i++)
        put_axis_title(text, &self->axes[i]);
    for (int64_t i = 0; i < self->width; i++) {
        if (columns) {
            put_title(text, columns[i]);
        } else if (self->axes[self->line_axes].name) {
            put_column_title(self, &self->axes[self->line_axes], i);
        } else {
            const quantity values = quantity_of(out);
            put_name_and_unit(text, *out->output->name ? out->output->name : values.name,
                              values.unit);
        }
        TRY(make_room(text, error));
    }
    end_line(text);
    return flush_text(text, error);
}

static void put_labels(const writer *out, int64_t line) {
    csv_writer *self = out->state;
    const int64_t inner = self->line_axes == 2 ? self->axes[1].length : 1;
    const int64_t indices[] = {line / inner, line % inner};
    for (int i = 0; i < self->line_axes; i++) {
        const result_axis *axis = &self->axes[i];
        const int64_t index = index_on_axis(out, axis->index, indices[i > 0]);
        if (axis->titles && *axis->titles[index])
            put_title(&self->text, axis->titles[index]);
        else
            put_coordinate(&self->text, &self->stored, axis->index, index);
    }
}

static swm_status write_lines(writer *out, const void *records, int64_t count, swm_error *error) {
    csv_writer *self = out->state;
    const int64_t values = out->output->shape.channels * out->output->shape.samples;
    const int64_t before = out->records * values;
    for (int64_t i = 0; i < count * values; i++) {
        if (self->has_labels && !self->text.is_in_line) put_labels(out, (before + i) / self->width);
        put_value(&self->text, out->output, records, i);
        if ((before + i + 1) % self->width == 0) end_line(&self->text);
        TRY(make_room(&self->text, error));
    }
    return flush_text(&self->text, error);
}

/* A pipe may end before a split record does. */
static swm_status finish(writer *out, swm_error *error) {
    csv_text *text = &((csv_writer *)out->state)->text;
    if (text->is_in_line) end_line(text);
    return flush_text(text, error);
}

swm_status open_csv_writer(writer *out, swm_error *error) {
    if (out->is_column) return open_column_writer(out, error);
    csv_writer *self = attach_writer_state(out, sizeof *self, NULL);
    if (!self) return no_memory(error);
    self->stored = stored_output(out);
    const int rank = list_axes(&self->stored, out->source, self->axes);
    self->line_axes = rank > 1 ? rank - 1 : rank;
    self->width = rank > 1 ? self->axes[rank - 1].length : 1;
    self->has_labels = out->options.labels && !out->output->columns;
    start_text(&self->text, out);
    out->write = write_lines;
    out->write_titles = write_titles;
    out->finish = finish;
    return out->takes_turns ? SWM_OK : write_titles(out, error);
}
