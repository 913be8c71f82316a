/* A stage is a function that gives one value from those of the stage before. Nothing is stored, so
 * a value costs all the reads that lead to it, and only some values are checked. */
#include "bench_reference.h"

#include "bench_lines.h"

#include <complex.h>
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { RECORDS, SAMPLES, BOTH_AXES };
enum { PEAK_COLUMNS = 8 };
enum { MOST_STAGES = 16, FEWEST_CHECKS = 5, MOST_CHECKS = 4096, ENOUGH_READS = 1 << 22 };

typedef struct point {
    int64_t along[2];
} point;

/* Rounding errors are relative to `size`: the same formula on absolute values. */
typedef struct number {
    double complex value;
    double size;
    int64_t terms; /* of a sum */
} number;

typedef struct source {
    const bench_case *what;
    const swm_layout *layout;
    const char *data;
    int64_t reads;
    bool lacks_memory;
} source;

typedef struct stage stage;
typedef number stage_function(const stage *self, point at);

struct stage {
    stage_function *value;
    const stage *before;
    source *input;
    int64_t n[2]; /* the arguments that are whole numbers */
    double reals[2];
    int axis;
    int64_t lengths[2]; /* of its result; 1 along an axis that it has removed */
};

static number read_before(const stage *self, point at) {
    return self->before->value(self->before, at);
}

static point moved(point at, int axis, int64_t index) {
    at.along[axis] = index;
    return at;
}

static number exact(double complex value) {
    return (number){.value = value, .size = fabs(creal(value)) + fabs(cimag(value))};
}

static bool is_missing(number x) { return isnan(creal(x.value)); }

static void add_term(number *total, number term, double weight) {
    if (is_missing(term)) return;
    total->terms++;
    total->value += weight * term.value;
    total->size += fabs(weight) * term.size;
}

static number divided(number total, double by) {
    return (number){.value = total.value / by, .size = total.size / by};
}

static number averaged(number total) {
    return total.terms ? divided(total, (double)total.terms) : exact(NAN);
}

static number input_value(const stage *self, point at) {
    const swm_layout *layout = self->input->layout;
    const swm_type type = layout->shape.type, part = part_type(type);
    double aligned[2];
    memcpy(aligned,
           self->input->data + layout->header + at.along[RECORDS] * layout->record_stride +
               at.along[SAMPLES] * layout->sample_stride,
           (size_t)type_bytes(type));
    self->input->reads++;
    const bench_case *what = self->input->what;
    if (what->has_nodata &&
        value_at(aligned, part, 0) == (part == SWM_F32 ? (float)what->nodata : what->nodata))
        return exact(NAN);
    return exact(value_at(aligned, part, 0) + (part == type ? 0 : value_at(aligned, part, 1)) * I);
}

static number magnitude(const stage *self, point at) {
    const number x = read_before(self, at);
    return (number){.value = cabs(x.value), .size = x.size};
}

static number power(const stage *self, point at) {
    const number x = read_before(self, at);
    return (number){.value = x.value * conj(x.value), .size = x.size * x.size};
}

/* Any angle will do where rounding, or the sign of a zero, decides between the two ends. */
static number phase(const stage *self, point at) {
    const number x = read_before(self, at);
    const bool is_on_cut = creal(x.value) <= 0 && fabs(cimag(x.value)) <= 1e-5 * x.size;
    return (number){.value = carg(x.value),
                    .size = is_on_cut ? INFINITY : M_PI * x.size / cabs(x.value)};
}

static number times_previous_conjugate(const stage *self, point at) {
    if (at.along[RECORDS] == 0) return exact(0);
    const number x = read_before(self, at);
    const number previous = read_before(self, moved(at, RECORDS, at.along[RECORDS] - 1));
    return (number){.value = x.value * conj(previous.value), .size = x.size * previous.size};
}

/* Beyond the ends, the values are reflected. */
static number run_sum(const stage *self, point at, int axis, int64_t first, int64_t count) {
    const int64_t length = self->before->lengths[axis];
    number total = {0};
    for (int64_t i = first; i < first + count; i++) {
        int64_t index = i;
        while (index < 0 || index >= length) index = (index < 0 ? 0 : 2 * length) - 1 - index;
        add_term(&total, read_before(self, moved(at, axis, index)), 1);
    }
    return total;
}

static number group_sum(const stage *self, point at) {
    return run_sum(self, at, RECORDS, at.along[RECORDS] * self->n[0], self->n[0]);
}

static number group_mean(const stage *self, point at) { return averaged(group_sum(self, at)); }

static number moving_sum(const stage *self, point at) {
    return run_sum(self, at, self->axis, at.along[self->axis], self->n[0]);
}

static number moving_mean(const stage *self, point at) { return averaged(moving_sum(self, at)); }

static number axis_sum(const stage *self, point at) {
    return run_sum(self, at, self->axis, 0, self->before->lengths[self->axis]);
}

static number mean_of_all(const stage *self, point at) {
    const int64_t *lengths = self->before->lengths;
    number total = {0};
    for (int64_t record = 0; record < lengths[RECORDS]; record++)
        for (int64_t sample = 0; sample < lengths[SAMPLES]; sample++)
            add_term(&total, read_before(self, moved(moved(at, RECORDS, record), SAMPLES, sample)),
                     1);
    return averaged(total);
}

static number deviation(const stage *self, point at) {
    const number mean = averaged(axis_sum(self, at));
    number squares = {0};
    for (int64_t i = 0; i < self->before->lengths[self->axis]; i++) {
        const double complex gap = read_before(self, moved(at, self->axis, i)).value - mean.value;
        add_term(&squares, exact(gap * conj(gap)), 1);
    }
    const double root = sqrt(creal(averaged(squares).value));
    return (number){.value = root, .size = root + mean.size};
}

static number less_mean(const stage *self, point at) {
    number x = read_before(self, at);
    add_term(&x, axis_sum(self, at), -1 / (double)self->lengths[self->axis]);
    return x;
}

static number less_moving_mean(const stage *self, point at) {
    const int64_t n = self->n[0];
    number x = read_before(self, at);
    add_term(&x, run_sum(self, at, self->axis, at.along[self->axis] - n / 2, n), -1 / (double)n);
    return x;
}

/* `place` gets the index of the first such value, or -1 if all are missing. */
static number run_max(const stage *self, point at, int64_t first, int64_t count, int64_t *place) {
    number top = exact(NAN);
    *place = -1;
    for (int64_t i = first; i < first + count; i++) {
        const number x = read_before(self, moved(at, self->axis, i));
        if (is_missing(x) || creal(x.value) <= creal(top.value)) continue;
        top = x;
        *place = i;
    }
    return top;
}

static number axis_max(const stage *self, point at) {
    return run_max(self, at, 0, self->before->lengths[self->axis], &(int64_t){0});
}

static number axis_argmax(const stage *self, point at) {
    int64_t place;
    run_max(self, at, 0, self->before->lengths[self->axis], &place);
    return exact((double)place);
}

static number moving_max(const stage *self, point at) {
    return run_max(self, at, at.along[self->axis], self->n[0], &(int64_t){0});
}

/* One bin, by its definition, under the window 1 - taper - taper * cos. A transform's rounding
 * errors are relative to the rms of its bins. */
static number fourier_sum(const stage *self, point at, double taper) {
    const int64_t n = self->before->lengths[SAMPLES];
    const double complex step = cexp(-2 * M_PI * I * (double)at.along[SAMPLES] / (double)n);
    const double complex window_step = cexp(2 * M_PI * I / (double)n);
    double complex total = 0, turn = 1, window_turn = 1;
    double energy = 0;
    for (int64_t i = 0; i < n; i++) {
        const number x = read_before(self, moved(at, SAMPLES, i));
        const double weight = 1 - taper - taper * creal(window_turn);
        total += weight * x.value * turn;
        energy += weight * weight * x.size * x.size;
        turn *= step;
        window_turn *= window_step;
    }
    return (number){.value = total, .size = sqrt(energy) + cabs(total)};
}

static number plain_bin(const stage *self, point at) { return fourier_sum(self, at, 0); }
static number hann_bin(const stage *self, point at) { return fourier_sum(self, at, 0.5); }

typedef double line_function(const stage *self, double *line, int64_t count, int64_t at);

/* Gives `work` the values from `first` to before `stop`, as far as the axis has them. Rounding
 * errors are relative to the greatest of those and the result. */
static number over_line(const stage *self, point at, int64_t first, int64_t stop,
                        line_function *work) {
    first = greatest(first, 0);
    const int64_t count = least(stop, self->before->lengths[self->axis]) - first;
    double *padded = calloc((size_t)count + 2 * (size_t)ZERO_PHASE_PADDING, sizeof *padded);
    self->input->lacks_memory |= !padded;
    if (!padded) return exact(NAN);
    double *line = padded + ZERO_PHASE_PADDING, size = 0;
    for (int64_t i = 0; i < count; i++) {
        const number x = read_before(self, moved(at, self->axis, first + i));
        line[i] = creal(x.value);
        size = fmax(size, x.size);
    }
    const double value = work(self, line, count, at.along[self->axis] - first);
    free(padded);
    return (number){.value = value, .size = fmax(size, fabs(value))};
}

static band band_of(const stage *self) {
    return (band){fmin(self->reals[0], self->reals[1]), fmax(self->reals[0], self->reals[1])};
}

static double filter_line(const stage *self, double *line, int64_t count, int64_t at) {
    (void)count;
    return butterworth_at(band_of(self), line, at);
}

static double filter_both_ways(const stage *self, double *line, int64_t count, int64_t at) {
    return zero_phase_at(band_of(self), line, count, at);
}

static double unwrap_line(const stage *self, double *line, int64_t count, int64_t at) {
    (void)self, (void)count;
    return unwrapped_at(line, at);
}

static double line_median(const stage *self, double *line, int64_t count, int64_t at) {
    (void)self, (void)at;
    return median_of(line, count);
}

static number filtered(const stage *self, point at) {
    const int64_t i = at.along[self->axis];
    return over_line(self, at, i - butterworth_memory(band_of(self)), i + 1, filter_line);
}

static number zero_phase(const stage *self, point at) {
    const int64_t i = at.along[self->axis], memory = butterworth_memory(band_of(self));
    return over_line(self, at, i - memory, i + memory, filter_both_ways);
}

static number unwrapped(const stage *self, point at) {
    return over_line(self, at, 0, at.along[self->axis] + 1, unwrap_line);
}

static number moving_median(const stage *self, point at) {
    const int64_t first = at.along[self->axis];
    return over_line(self, at, first, first + self->n[0], line_median);
}

static number less_median(const stage *self, point at) {
    number x = read_before(self, at);
    add_term(&x, over_line(self, at, 0, self->lengths[self->axis], line_median), -1);
    return x;
}

static number running_sum(const stage *self, point at) {
    number total = run_sum(self, at, self->axis, 0, at.along[self->axis] + 1);
    if (self->input->what->is_exact) total.size = 0;
    return total;
}

/* With zeros before the start. */
static number trailing_mean(const stage *self, point at, int64_t n) {
    const int64_t stop = at.along[self->axis] + 1, count = least(n, stop);
    return divided(run_sum(self, at, self->axis, stop - count, count), (double)n);
}

static number ratio_of_means(const stage *self, point at) {
    const number above = trailing_mean(self, at, self->n[0]);
    const number below = trailing_mean(self, at, self->n[1]);
    const double gain = below.size / cabs(below.value * below.value);
    return (number){.value = above.value / below.value, .size = 2 * above.size * gain};
}

static number transposed(const stage *self, point at) {
    return read_before(self, (point){{at.along[SAMPLES], at.along[RECORDS]}});
}

static number variety(const stage *self, point at) {
    double complex seen[9];
    int count = 0;
    for (int cell = 0; cell < 9; cell++) {
        const int64_t record = at.along[RECORDS] + cell / 3 - 1;
        const int64_t sample = at.along[SAMPLES] + cell % 3 - 1;
        if (least(record, sample) < 0 || record == self->lengths[RECORDS] ||
            sample == self->lengths[SAMPLES])
            continue;
        seen[count] = read_before(self, (point){{record, sample}}).value;
        int first = 0;
        while (seen[first] != seen[count]) first++;
        count += first == count;
    }
    return exact(count);
}

static double sinc(double t) { return t == 0 ? 1 : sin(M_PI * t) / (M_PI * t); }

/* Along `axis`, and for each of its taps along the next one. */
static number lanczos_from(const stage *self, point at, int axis) {
    if (axis == BOTH_AXES) return read_before(self, at);
    const int64_t length = self->before->lengths[axis];
    const double ratio = (double)length / (double)self->lengths[axis], unit = fmax(ratio, 1);
    const double centre = ((double)at.along[axis] + 0.5) * ratio - 0.5;
    const int64_t last = least((int64_t)floor(centre + 3 * unit), length - 1);
    number total = {0};
    double weights = 0;
    for (int64_t i = greatest((int64_t)ceil(centre - 3 * unit), 0); i <= last; i++) {
        const double t = ((double)i - centre) / unit, weight = sinc(t) * sinc(t / 3);
        add_term(&total, lanczos_from(self, moved(at, axis, i), axis + 1), weight);
        weights += weight;
    }
    return divided(total, weights);
}

static number lanczos(const stage *self, point at) { return lanczos_from(self, at, RECORDS); }

/* A table has no value of its own at a point: see check_peaks. */
static number peak_input(const stage *self, point at) { return read_before(self, at); }

typedef enum reshaping { KEEPS, GROUPS, SLIDES, REDUCES, RESIZES, TRANSPOSES, HALVES } reshaping;

/* In a spelling, # stands for a whole number, % for any number and @ for an axis. */
static const struct {
    const char *spelling;
    stage_function *value;
    reshaping shape;
    enum { NONE_MISSING, ANY_MISSING, REAL_INPUT /* itself, with none missing */ } takes;
} known[] = {
    {"cast(f32)", read_before, KEEPS, NONE_MISSING},
    {"abs", magnitude, KEEPS, NONE_MISSING},
    {"power", power, KEEPS, NONE_MISSING},
    {"phase", phase, KEEPS, NONE_MISSING},
    {"x * (shift(1, records) | conj)", times_previous_conjugate, KEEPS, NONE_MISSING},
    {"x - mean(@)", less_mean, KEEPS, NONE_MISSING},
    {"x - movmean(#, @, reflect)", less_moving_mean, KEEPS, NONE_MISSING},
    {"variety", variety, KEEPS, NONE_MISSING},
    {"accumulate(#)", group_sum, GROUPS, NONE_MISSING},
    {"accumulate(#, mean)", group_mean, GROUPS, ANY_MISSING},
    {"movmax(#, @)", moving_max, SLIDES, ANY_MISSING},
    {"movsum(#, @)", moving_sum, SLIDES, NONE_MISSING},
    {"movmean(#, records, zero, align=end) / movmean(#, @, zero, align=end)", ratio_of_means, KEEPS,
     NONE_MISSING},
    {"movmean(#, @)", moving_mean, SLIDES, ANY_MISSING},
    {"sum(@)", axis_sum, REDUCES, NONE_MISSING},
    {"max(@)", axis_max, REDUCES, ANY_MISSING},
    {"argmax(@)", axis_argmax, REDUCES, ANY_MISSING},
    {"std(@)", deviation, REDUCES, ANY_MISSING},
    {"mean", mean_of_all, REDUCES, ANY_MISSING},
    {"resize(#, #, lanczos)", lanczos, RESIZES, NONE_MISSING},
    {"transpose", transposed, TRANSPOSES, NONE_MISSING},
    {"fft(samples)", plain_bin, KEEPS, NONE_MISSING},
    {"fft(samples, window=hann)", hann_bin, KEEPS, NONE_MISSING},
    {"rfft(samples)", plain_bin, HALVES, NONE_MISSING},
    {"rfft(samples, window=hann)", hann_bin, HALVES, NONE_MISSING},
    {"lowpass(%, @)", filtered, KEEPS, REAL_INPUT},
    {"bandpass(%, %, @)", filtered, KEEPS, REAL_INPUT},
    {"bandpass(%, %, @, zero_phase=true)", zero_phase, KEEPS, REAL_INPUT},
    {"cumsum(@)", running_sum, KEEPS, NONE_MISSING},
    {"unwrap(@)", unwrapped, KEEPS, REAL_INPUT},
    {"x - median(@)", less_median, KEEPS, REAL_INPUT},
    {"movmedian(#, @)", moving_median, SLIDES, REAL_INPUT},
    {"peaks(%, axis=records)", peak_input, KEEPS, REAL_INPUT},
};

/* The text after the stage, or NULL if it is not spelt so. */
static const char *read_stage(const char *text, const char *spelling, stage *found) {
    double *real = found->reals;
    for (int64_t *n = found->n; *spelling; spelling++) {
        if (*spelling == '#' && isdigit((unsigned char)*text)) {
            char *end;
            *n++ = strtoll(text, &end, 10);
            text = end;
        } else if (*spelling == '%' && isdigit((unsigned char)*text)) {
            char *end;
            *real++ = strtod(text, &end);
            text = end;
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
        if (shape == HALVES && axis == SAMPLES) length = length / 2 + 1;
        if (shape == REDUCES && (axis == self->axis || self->axis == BOTH_AXES)) length = 1;
        self->lengths[axis] = shape == RESIZES ? self->n[axis] : length;
    }
}

static const char *add_stage(const char *text, source *input, stage *added) {
    const swm_type type = input->layout->shape.type;
    for (size_t i = 0; i < COUNT(known); i++) {
        if (input->what->has_nodata && known[i].takes != ANY_MISSING) continue;
        if (known[i].takes == REAL_INPUT && (part_type(type) != type || added[-1].before)) continue;
        *added = (stage){known[i].value, added - 1, input, .axis = BOTH_AXES};
        const char *rest = read_stage(text, known[i].spelling, added);
        if (!rest) continue;
        set_lengths(added, known[i].shape);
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
        text = text && strncmp(text, " | ", 3) == 0 ? text + 3 : NULL;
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

/* The row of the peak that ends just before `end`. */
static void measure_peak(const stage *self, point end, double row[PEAK_COLUMNS]) {
    int64_t start = end.along[RECORDS], position = 0;
    double height = -INFINITY, area = 0, moment = 0;
    for (; start > 0; start--) {
        const double x = creal(peak_input(self, moved(end, RECORDS, start - 1)).value);
        if (x < self->reals[0]) break;
        if (x >= height) position = start - 1;
        height = fmax(height, x);
        area += x;
        moment += x * (double)(start - 1);
    }
    const double found[] = {
        (double)end.along[SAMPLES], 0,      (double)start, (double)(end.along[RECORDS] - start),
        (double)position,           height, area,          moment / area};
    memcpy(row, found, sizeof found);
}

/* Every row, in the order of their ends. */
static swm_status check_peaks(const stage *self, const swm_buffer *table, swm_error *error) {
    const int64_t records = self->lengths[RECORDS];
    int64_t rows = 0;
    for (int64_t record = 1; record <= records; record++)
        for (int64_t sample = 0; sample < self->lengths[SAMPLES]; sample++) {
            const point end = {{record, sample}};
            if (creal(peak_input(self, moved(end, RECORDS, record - 1)).value) < self->reals[0] ||
                (record < records && creal(peak_input(self, end).value) >= self->reals[0]) ||
                rows++ >= table->records)
                continue;
            double wanted[PEAK_COLUMNS];
            measure_peak(self, end, wanted);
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
    if (last->value == peak_input) return check_peaks(last, results, error);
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
            if (is_missing(wanted) ? !part && !isnan(a) : !(fabs(a - b) <= tolerance * wanted.size))
                return bad_file(
                    error, "wrong result: value %" PRId64 " is %.9g, but plain loops give %.9g",
                    index, a, b);
        }
    }
    return SWM_OK;
}
