#include "bench_loops.h"

#include "bench_lines.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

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

number input_value(const stage *self, point at) {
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

static number axis_mean(const stage *self, point at) { return averaged(axis_sum(self, at)); }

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

/* Counts the cells whose value no earlier cell of the window has. */
static number variety(const stage *self, point at) {
    const int64_t side = self->n[0] ? self->n[0] : 3;
    double complex *seen = malloc((size_t)(side * side) * sizeof *seen);
    self->input->lacks_memory |= !seen;
    int count = 0;
    for (int64_t cell = 0; seen && cell < side * side; cell++) {
        const int64_t record = at.along[RECORDS] + cell / side - side / 2;
        const int64_t sample = at.along[SAMPLES] + cell % side - side / 2;
        if (least(record, sample) < 0 || record >= self->lengths[RECORDS] ||
            sample >= self->lengths[SAMPLES])
            continue;
        seen[count] = read_before(self, (point){{record, sample}}).value;
        int first = 0;
        while (first < count && seen[first] != seen[count]) first++;
        count += first == count;
    }
    free(seen);
    return exact(count);
}

static double sinc(double t) { return t == 0 ? 1 : sin(M_PI * t) / (M_PI * t); }

/* Along `axis`, and for each of its taps along the next one. The filter of radius 1 is linear, and
 * that of radius 3 is Lanczos's. */
static number resized_from(const stage *self, point at, int axis, double radius) {
    if (axis == BOTH_AXES) return read_before(self, at);
    const int64_t length = self->before->lengths[axis];
    const double ratio = (double)length / (double)self->lengths[axis], unit = fmax(ratio, 1);
    const double centre = ((double)at.along[axis] + 0.5) * ratio - 0.5;
    const int64_t last = least((int64_t)floor(centre + radius * unit), length - 1);
    number total = {0};
    double weights = 0;
    for (int64_t i = greatest((int64_t)ceil(centre - radius * unit), 0); i <= last; i++) {
        const double t = ((double)i - centre) / unit;
        const double weight = radius == 1 ? 1 - fabs(t) : sinc(t) * sinc(t / radius);
        add_term(&total, resized_from(self, moved(at, axis, i), axis + 1, radius), weight);
        weights += weight;
    }
    return divided(total, weights);
}

static number linear(const stage *self, point at) { return resized_from(self, at, RECORDS, 1); }
static number lanczos(const stage *self, point at) { return resized_from(self, at, RECORDS, 3); }

static number weighted(const stage *self, point at) {
    const number x = read_before(self, at);
    const number weight =
        exact(vector_value(self->vector, self->lengths[SAMPLES], at.along[SAMPLES]));
    return (number){.value = x.value * weight.value, .size = x.size * weight.size};
}

static number convolved(const stage *self, point at) {
    const int64_t n = self->n[0], last = at.along[self->axis] + n - 1;
    number total = {0};
    for (int64_t i = 0; i < n; i++)
        add_term(&total, read_before(self, moved(at, self->axis, last - i)),
                 creal(vector_value(self->vector, n, i)));
    return total;
}

static number blurred(const stage *self, point at) {
    const double sigma = self->reals[0];
    const int64_t radius = (int64_t)floor(4 * sigma + 0.5);
    number total = {0};
    double weights = 0;
    for (int64_t i = -radius; i <= radius; i++) {
        const double weight = i ? exp(-0.5 * pow((double)i / sigma, 2)) : 1;
        add_term(&total, run_sum(self, at, self->axis, at.along[self->axis] + i, 1), weight);
        weights += weight;
    }
    return divided(total, weights);
}

/* A sinc of 20 q + 1 taps under a Hamming window, with zeros beyond the ends. */
static number decimated(const stage *self, point at) {
    const int64_t q = self->n[0];
    number total = {0};
    double weights = 0;
    for (int64_t i = -10 * q; i <= 10 * q; i++) {
        const double t = (double)i / (double)q,
                     weight = sinc(t) * (0.54 + 0.46 * cos(M_PI * t / 10));
        const int64_t index = at.along[self->axis] * q + i;
        if (index >= 0 && index < self->before->lengths[self->axis])
            add_term(&total, read_before(self, moved(at, self->axis, index)), weight);
        weights += weight;
    }
    return divided(total, weights);
}

static number cycle_mean(const stage *self, point at) {
    number total = {0};
    for (int64_t i = at.along[RECORDS]; i < self->before->lengths[RECORDS]; i += self->n[0])
        add_term(&total, read_before(self, moved(at, RECORDS, i)), 1);
    return averaged(total);
}

static number less_baseline(const stage *self, point at) {
    const int64_t count = least(self->n[1], self->lengths[SAMPLES]) - self->n[0];
    number x = read_before(self, at);
    add_term(&x, averaged(run_sum(self, at, SAMPLES, self->n[0], count)), -1);
    return x;
}

static double bin_edge(const stage *self, int64_t bin, const double range[2]) {
    const double step = (range[1] - range[0]) / (double)self->n[0];
    const double edge = bin == self->n[0] ? range[1] : range[0] + (double)bin * step;
    return self->input->layout->shape.type == SWM_F32 ? (float)edge : edge;
}

/* Counts in one bin the heights of the peaks that reach `level`, or with NaN every value. */
static number count_in_bin(const stage *self, int64_t bin, const double range[2], double level) {
    const double low = bin_edge(self, bin, range), high = bin_edge(self, bin + 1, range);
    const int64_t *lengths = self->before->lengths;
    double count = 0, height = NAN;
    for (int64_t record = 0; record < lengths[RECORDS]; record++)
        for (int64_t sample = 0; sample <= lengths[SAMPLES]; sample++) {
            const point at = {{record, sample}};
            const double x = sample < lengths[SAMPLES] ? creal(read_before(self, at).value) : NAN;
            const double counted = isnan(level) ? x : x >= level ? NAN : height;
            height = x >= level ? fmax(height, x) : NAN;
            count +=
                counted >= low && (counted < high || (counted == high && bin + 1 == self->n[0]));
        }
    return exact(count);
}

static number value_count(const stage *self, point at) {
    return count_in_bin(self, at.along[SAMPLES], self->reals, NAN);
}

static number height_count(const stage *self, point at) {
    return count_in_bin(self, at.along[SAMPLES], self->reals + 1, self->reals[0]);
}

const known_stage known_stages[] = {
    {"cast(f32)", read_before, KEEPS, NONE_MISSING},
    {"abs", magnitude, KEEPS, NONE_MISSING},
    {"power", power, KEEPS, NONE_MISSING},
    {"phase", phase, KEEPS, NONE_MISSING},
    {"x * (shift(1, records) | conj)", times_previous_conjugate, KEEPS, NONE_MISSING},
    {"x - mean(@)", less_mean, KEEPS, NONE_MISSING},
    {"x - movmean(#, @, reflect)", less_moving_mean, KEEPS, NONE_MISSING},
    {"variety(#)", variety, KEEPS, NONE_MISSING},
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
    {"mean(@)", axis_mean, REDUCES, ANY_MISSING},
    {"mean", mean_of_all, REDUCES, ANY_MISSING},
    {"resize(#, #, lanczos)", lanczos, RESIZES, NONE_MISSING},
    {"resize(#, #)", linear, RESIZES, NONE_MISSING},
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
    {"multiply($)", weighted, KEEPS, NONE_MISSING},
    {"fir($, @)", convolved, SLIDES, NONE_MISSING},
    {"gaussian(%, @)", blurred, KEEPS, NONE_MISSING},
    {"decimate(#, @)", decimated, THINS, NONE_MISSING},
    {"cycle(#)", cycle_mean, CYCLES, NONE_MISSING},
    {"baseline(#, #)", less_baseline, KEEPS, NONE_MISSING},
    {"histogram(#, %, %)", value_count, BINS, REAL_INPUT},
    {"peaks(%) | histogram(#, %, %, of=height)", height_count, BINS, REAL_INPUT},
    {"peaks(%, axis=@)", NULL, KEEPS, REAL_INPUT},
    {0},
};
