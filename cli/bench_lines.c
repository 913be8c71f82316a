#include "bench_lines.h"

#include "support.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

enum { ORDER = 4 };

/* A cascade of complex sections (1 - zero / z) / (1 - pole / z). */
typedef struct cascade {
    int count;
    double complex poles[2 * ORDER], gain;
    double zeros[2 * ORDER];
} cascade;

/* By the bilinear transform, s = (z - 1) / (z + 1). */
static void add_section(cascade *filter, double complex analog_pole, double zero) {
    filter->poles[filter->count] = (1 + analog_pole) / (1 - analog_pole);
    filter->zeros[filter->count++] = zero;
    filter->gain /= 1 - analog_pole;
}

static cascade design(band pass) {
    const double low = tan(M_PI * pass.low), high = tan(M_PI * pass.high);
    cascade filter = {.gain = pow(high - low, ORDER)};
    for (int k = 0; k < ORDER; k++) {
        const double complex pole = (high - low) * I * cexp(I * M_PI * (k + 0.5) / ORDER);
        const double complex root = csqrt(pole * pole - 4 * low * high);
        add_section(&filter, low > 0 ? (pole + root) / 2 : pole, -1);
        if (low > 0) add_section(&filter, (pole - root) / 2, 1);
    }
    return filter;
}

int64_t butterworth_memory(band pass) {
    const cascade filter = design(pass);
    double radius = 0;
    for (int k = 0; k < filter.count; k++) radius = fmax(radius, cabs(filter.poles[k]));
    return (int64_t)(log(1e-12) / log(radius)) + ZERO_PHASE_PADDING;
}

/* From the steady state of `*first`, in steps of `step`. */
static void run_filter(band pass, double *first, int64_t count, int64_t step) {
    const cascade filter = design(pass);
    double complex last[2 * ORDER + 1] = {*first}; /* that went into each section, and came out */
    for (int k = 0; k < filter.count; k++)
        last[k + 1] = last[k] * (1 - filter.zeros[k]) / (1 - filter.poles[k]);
    for (int64_t i = 0; i < count; i++) {
        double complex x = first[i * step];
        for (int k = 0; k < filter.count; k++) {
            const double complex y = x - filter.zeros[k] * last[k] + filter.poles[k] * last[k + 1];
            last[k] = x;
            x = y;
        }
        last[filter.count] = x;
        first[i * step] = creal(filter.gain * x);
    }
}

double butterworth_at(band pass, double *line, int64_t at) {
    run_filter(pass, line, at + 1, 1);
    return line[at];
}

/* SciPy mirrors three values for each coefficient of the denominator through each end. */
double zero_phase_at(band pass, double *line, int64_t count, int64_t at) {
    const int64_t padding = least(3 * (int64_t)(design(pass).count + 1), count - 1);
    double *end = line + count - 1;
    for (int64_t i = 1; i <= padding; i++) {
        line[-i] = 2 * line[0] - line[i];
        end[i] = 2 * end[0] - end[-i];
    }
    run_filter(pass, line - padding, count + 2 * padding, 1);
    run_filter(pass, end + padding, count + padding - at, -1);
    return line[at];
}

double unwrapped_at(const double *line, int64_t at) {
    double turns = 0;
    for (int64_t i = 0; i < at; i++) turns += round((line[i + 1] - line[i]) / (2 * M_PI));
    return line[at] - 2 * M_PI * turns;
}

static int ascending(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double median_of(double *line, int64_t count) {
    qsort(line, (size_t)count, sizeof *line, ascending);
    return (line[(count - 1) / 2] + line[count / 2]) / 2;
}
