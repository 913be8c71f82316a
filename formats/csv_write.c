/* Results as text: a line for each row of the last axis, or for each value if there is one axis. */
#include "writer.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { TEXT_BYTES = 1 << 16, LONGEST_NUMBER = 32 };

static char *put_integer(char *to, int64_t value) {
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
static char *put_float(char *to, double value, bool single) {
    if (isnan(value)) return stpcpy(to, "nan");
    if (fabs(value) < 1e15 && value == rint(value)) return put_integer(to, (int64_t)value);
    for (int digits = single ? FLT_DIG : DBL_DIG;; digits++) {
        const int length = snprintf(to, LONGEST_NUMBER, "%.*g", digits, value);
        const double back = strtod(to, NULL);
        if ((single ? (float)back : back) == value) return to + length;
    }
}

static char *put_value(char *to, const void *values, swm_type type, int64_t index) {
    const swm_type part = part_type(type);
    if (type == SWM_I64) return put_integer(to, ((const int64_t *)values)[index]);
    if (!is_complex(type)) return put_float(to, value_at(values, type, index), type == SWM_F32);
    const double imaginary = value_at(values, part, 2 * index + 1);
    to = put_float(to, value_at(values, part, 2 * index), part == SWM_F32);
    if (!(imaginary < 0)) *to++ = '+';
    return stpcpy(put_float(to, imaginary, part == SWM_F32), "j");
}

static char separator_of(const writer *out) {
    const char *dot = strrchr(out->name, '.');
    return dot && strcasecmp(dot, ".tsv") == 0 ? '\t' : ',';
}

static swm_status write_lines(writer *out, const void *records, int64_t count, swm_error *error) {
    const swm_shape *shape = &out->output->shape;
    int64_t lengths[3];
    const int rank = stored_lengths(out, shape->records, lengths);
    const int64_t width = rank > 1 ? lengths[rank - 1] : 1;
    const int64_t written = out->output->is_split ? out->records : 0; /* of the line */
    const char separator = separator_of(out);
    char text[TEXT_BYTES + 3 * LONGEST_NUMBER], *end = text;
    for (int64_t i = 0; i < count * shape->channels * shape->samples; i++) {
        if ((written + i) % width) *end++ = separator;
        end = is_nodata(out->output, records, i) ? stpcpy(end, "nan")
                                                 : put_value(end, records, shape->type, i);
        if ((written + i + 1) % width == 0) *end++ = '\n';
        if (end - text < TEXT_BYTES) continue;
        TRY(write_all(out->fd, text, end - text, error));
        end = text;
    }
    return write_all(out->fd, text, end - text, error);
}

/* A pipe may end before a split record does. */
static swm_status end_line(writer *out, swm_error *error) {
    int64_t lengths[3];
    const bool is_open = out->output->is_split && stored_lengths(out, out->records, lengths) > 1 &&
                         out->records > 0 && out->records < out->output->shape.records;
    return is_open ? write_all(out->fd, "\n", 1, error) : SWM_OK;
}

swm_status open_csv_writer(writer *out, swm_error *error) {
    const swm_output *output = out->output;
    out->write = write_lines;
    out->finish = end_line;
    if (!output->columns) return SWM_OK;
    char titles[256] = "";
    for (int64_t i = 0; i < output->shape.samples; i++)
        APPEND(titles, "%s%c", output->columns[i],
               i + 1 < output->shape.samples ? separator_of(out) : '\n');
    return write_all(out->fd, titles, (int64_t)strlen(titles), error);
}
