/* Reads a pipeline as a chain of plain loops. Each value is costly, so only some are checked. */
#include "bench_reference.h"

#include "bench_loops.h"

#include <complex.h>
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PEAK_COLUMNS = 8 };
enum { MOST_STAGES = 16, FEWEST_CHECKS = 5, MOST_CHECKS = 4096, ENOUGH_READS = 1 << 22 };

/* The text after the stage, or NULL if it is not spelt so. */
static const char *read_stage(const char *text, const char *spelling, stage *found) {
    double *real = found->reals;
    for (int64_t *n = found->n; *spelling; spelling++) {
        if (*spelling == '#' && isdigit((unsigned char)*text)) {
            char *end;
            *n++ = strtoll(text, &end, 10);
            text = end;
        } else if (*spelling == '%' && isdigit((unsigned char)text[*text == '-'])) {
            char *end;
            *real++ = strtod(text, &end);
            text = end;
        } else if (*spelling == '$') {
            if (!(found->vector = find_vector(text))) return NULL;
            *n++ = found->vector->length;
            text += strlen(found->vector->mention);
        } else if (*spelling == '@') {
            found->axis = *text == 'r' ? RECORDS : SAMPLES;
            if (strncmp(text, found->axis == RECORDS ? "records" : "samples", 7) != 0) return NULL;
            text += 7;
        } else if (*text++ != *spelling) {
            return NULL;
        }
    }
    return text;
}

static void set_lengths(stage *self, reshaping shape) {
    for (int axis = RECORDS; axis <= SAMPLES; axis++) {
        int64_t length = self->before->lengths[shape == TRANSPOSES ? SAMPLES - axis : axis];
        if (shape == GROUPS && axis == RECORDS) length /= greatest(self->n[0], 1);
        if (shape == SLIDES && axis == self->axis) length = greatest(length - self->n[0] + 1, 0);
        if (shape == THINS && axis == self->axis)
            length = (length - 1) / greatest(self->n[0], 1) + 1;
        if (shape == CYCLES && axis == RECORDS) length = self->n[0];
        if (shape == BINS) length = axis == SAMPLES ? self->n[0] : 1;
        if (shape == HALVES && axis == SAMPLES) length = length / 2 + 1;
        if (shape == REDUCES && (axis == self->axis || self->axis == BOTH_AXES)) length = 1;
        self->lengths[axis] = shape == RESIZES ? self->n[axis] : length;
    }
}

static const char *add_stage(const char *text, source *input, stage *added) {
    const swm_type type = input->layout->shape.type;
    for (const known_stage *known = known_stages; known->spelling; known++) {
        if (input->what->has_nodata && known->takes != ANY_MISSING) continue;
        if (known->takes == REAL_INPUT && (part_type(type) != type || added[-1].before)) continue;
        *added = (stage){known->value, added - 1, input, .axis = BOTH_AXES};
        const char *rest = read_stage(text, known->spelling, added);
        if (!rest || (known->shape == SLIDES && !added->n[0])) continue;
        set_lengths(added, known->shape);
        return rest;
    }
    return NULL;
}

/* The text of an output's branch, if the pipeline is nothing but one level of branches. */
static const char *find_branch(const char *pipeline, const char *name) {
    char label[64] = "";
    APPEND(label, " %s: ", name);
    const char *found = strstr(pipeline, label);
    return found && strrchr(pipeline, '{') == pipeline ? found + strlen(label) : NULL;
}

/* Fills `stages` from the input on. Gives the last, or NULL if one is not known. */
static const stage *read_chain(const char *name, source *input, stage *stages) {
    const char *pipeline = input->what->pipeline;
    const swm_shape *shape = &input->layout->shape;
    const swm_type type = shape->type;
    if (type == SWM_I64 || type > SWM_CF64 || shape->channels > 1 || input->layout->big_endian)
        return NULL;
    stages[0] = (stage){input_value, .input = input, .lengths = {shape->records, shape->samples}};
    const char *text = *name ? find_branch(pipeline, name) : pipeline;
    for (stage *next = stages + 1; text && next < stages + MOST_STAGES; next++) {
        text = add_stage(text, input, next);
        if (text && (!*text || *text == ',' || strcmp(text, " }") == 0)) return next;
        text = text && next->value && strncmp(text, " | ", 3) == 0 ? text + 3 : NULL;
    }
    return NULL;
}

bool has_reference(const bench_case *what, const swm_layout *layout, const swm_output *output) {
    stage stages[MOST_STAGES];
    return read_chain(output->name, &(source){.what = what, .layout = layout}, stages) != NULL;
}

/* The first, the last, and then steps of the golden ratio, which spread evenly however few. */
static int64_t index_to_check(int64_t turn, int64_t count) {
    if (turn < 2) return turn * (count - 1);
    return (int64_t)(fmod((double)turn * 0.6180339887498949, 1) * (double)count);
}

/* Whether a point lies in a peak. Those just beyond the ends of the axis do not. */
static bool is_in_peak(const stage *self, point at, int64_t index) {
    return index >= 0 && index < self->lengths[self->axis] &&
           creal(read_before(self, moved(at, self->axis, index)).value) >= self->reals[0];
}

/* The row of the peak whose last value is at `last`. */
static void measure_peak(const stage *self, point last, double row[PEAK_COLUMNS]) {
    const int64_t end = last.along[self->axis] + 1;
    int64_t start = end, position = 0;
    double height = -INFINITY, area = 0, moment = 0;
    for (; is_in_peak(self, last, start - 1); start--) {
        const double x = creal(read_before(self, moved(last, self->axis, start - 1)).value);
        if (x >= height) position = start - 1;
        height = fmax(height, x);
        area += x;
        moment += x * (double)(start - 1);
    }
    const double line = (double)last.along[SAMPLES - self->axis];
    const double found[] = {line,   0,    (double)start, (double)(end - start), (double)position,
                            height, area, moment / area};
    memcpy(row, found, sizeof found);
}

/* Every row, in the order of their ends. */
static swm_status check_peaks(const stage *self, const swm_buffer *table, swm_error *error) {
    int64_t rows = 0;
    for (int64_t record = 0; record < self->lengths[RECORDS]; record++)
        for (int64_t sample = 0; sample < self->lengths[SAMPLES]; sample++) {
            const point last = {{record, sample}};
            const int64_t index = self->axis == RECORDS ? record : sample;
            if (!is_in_peak(self, last, index) || is_in_peak(self, last, index + 1) ||
                rows++ >= table->records)
                continue;
            double wanted[PEAK_COLUMNS];
            measure_peak(self, last, wanted);
            const double *got = (const double *)table->data + (rows - 1) * PEAK_COLUMNS;
            for (int i = 0; i < PEAK_COLUMNS; i++)
                if (!(fabs(got[i] - wanted[i]) <= 1e-6 * fabs(wanted[i])))
                    return bad_file(
                        error, "wrong result: peak %" PRId64 " has %.9g, but plain loops give %.9g",
                        rows - 1, got[i], wanted[i]);
        }
    if (rows == table->records) return SWM_OK;
    return bad_file(error, "wrong result: %" PRId64 " peaks instead of %" PRId64, table->records,
                    rows);
}

swm_status check_against_reference(const bench_case *what, const swm_layout *layout,
                                   const char *input, const swm_output *output,
                                   const swm_buffer *results, swm_error *error) {
    source values = {what, layout, input, .reads = 0};
    stage stages[MOST_STAGES];
    const stage *last = read_chain(output->name, &values, stages);
    if (!last) return bad_call(error, "there are no plain loops for this pipeline");
    if (!last->value) return check_peaks(last, results, error);
    const int64_t samples = last->lengths[SAMPLES], count = last->lengths[RECORDS] * samples;
    if (output->shape.records * output->shape.samples != count)
        return bad_file(error, "wrong result: %" PRId64 " values instead of %" PRId64,
                        output->shape.records * output->shape.samples, count);
    const swm_type type = part_type(output->shape.type);
    const int parts = type == output->shape.type ? 1 : 2;
    const double tolerance = type_kind(type) == 'f' ? 1e-5 * (double)(last - stages) : 1e-12;
    for (int64_t turn = 0;
         turn < least(count, MOST_CHECKS) && (turn < FEWEST_CHECKS || values.reads < ENOUGH_READS);
         turn++) {
        const int64_t index = index_to_check(turn, count);
        const number wanted = last->value(last, (point){{index / samples, index % samples}});
        if (values.lacks_memory) return no_memory(error);
        for (int part = 0; part < parts; part++) {
            const double a = value_at(results->data, type, index * parts + part);
            const double b = part ? cimag(wanted.value) : creal(wanted.value);
            if (isnan(creal(wanted.value)) ? !part && !isnan(a)
                                           : !(fabs(a - b) <= tolerance * wanted.size))
                return bad_file(
                    error, "wrong result: value %" PRId64 " is %.9g, but plain loops give %.9g",
                    index, a, b);
        }
    }
    return SWM_OK;
}
