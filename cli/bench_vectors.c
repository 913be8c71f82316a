#include "bench_vectors.h"

#include <complex.h>
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Each takes a place t, from 0 up to 1, in a vector of n values. */

static double hann(double t) { return 0.5 - 0.5 * cos(2 * M_PI * t); }

static double complex chirp_spectrum(double t, double n) { return cexp(I * M_PI * n * t * t / 4); }

static double complex dark_frame(double t, double n) {
    (void)n;
    return 900 + 200 * hann(t);
}

static double complex even_wavenumbers(double t, double n) { return (n - 1) * t * (0.9 + 0.1 * t); }

static double complex dispersion_window(double t, double n) {
    (void)n;
    return hann(t) * cexp(40 * I * (t - 0.5) * (t - 0.5));
}

static double complex chirp_taps(double t, double n) {
    return hann(t) * cos(M_PI * n * t * t / 4) / sqrt(n);
}

static const vector_recipe recipes[] = {
    {"@h", SWM_CF32, 0, chirp_spectrum},    {"@dark", SWM_F32, 0, dark_frame},
    {"@k", SWM_F32, 0, even_wavenumbers},   {"@w", SWM_CF32, 0, dispersion_window},
    {"@taps", SWM_F32, 1024, chirp_taps},   {"@taps64", SWM_F32, 64, chirp_taps},
    {"@taps255", SWM_F32, 255, chirp_taps},
};

const vector_recipe *find_vector(const char *text) {
    for (const vector_recipe *each = recipes; each < recipes + COUNT(recipes); each++) {
        const size_t length = strlen(each->mention);
        if (strncmp(text, each->mention, length) != 0) continue;
        if (!isalnum((unsigned char)text[length]) && text[length] != '_') return each;
    }
    return NULL;
}

double complex vector_value(const vector_recipe *vector, int64_t samples, int64_t index) {
    const double n = (double)(vector->length ? vector->length : samples);
    return vector->value((double)index / n, n);
}

static bool is_mentioned(const char *pipeline, const vector_recipe *vector) {
    for (const char *at = strchr(pipeline, '@'); at; at = strchr(at + 1, '@'))
        if (find_vector(at) == vector) return true;
    return false;
}

static bool is_bound(const swm_options *options, const char *name) {
    for (size_t i = 0; i < options->binding_count; i++)
        if (strcmp(options->bindings[i].name, name) == 0) return true;
    return false;
}

/* Its values are NULL if there is no memory. */
static swm_binding make_vector(size_t recipe, int64_t samples) {
    const swm_type type = recipes[recipe].type;
    const int64_t n = recipes[recipe].length ? recipes[recipe].length : samples;
    const int64_t parts = is_complex(type) ? 2 : 1;
    float *values = malloc((size_t)(n * parts) * sizeof *values);
    for (int64_t i = 0; values && i < n; i++) {
        const double complex value = vector_value(&recipes[recipe], samples, i);
        values[i * parts] = (float)creal(value);
        if (parts == 2) values[i * parts + 1] = (float)cimag(value);
    }
    return (swm_binding){recipes[recipe].mention + 1, type, n, values};
}

swm_status plan_with_vectors(const char *pipeline, const swm_layout *layout, swm_options options,
                             swm_plan **plan, swm_error *error) {
    const size_t given = options.binding_count;
    swm_binding *all = calloc(given + COUNT(recipes), sizeof *all);
    if (!all) return no_memory(error);
    for (size_t i = 0; i < given; i++) all[i] = options.bindings[i];
    size_t count = given;
    swm_status status = SWM_OK;
    for (size_t i = 0; i < COUNT(recipes); i++) {
        if (!is_mentioned(pipeline, &recipes[i]) || is_bound(&options, recipes[i].mention + 1))
            continue;
        all[count] = make_vector(i, layout->shape.samples);
        if (!all[count++].values) status = no_memory(error);
    }
    options.bindings = all;
    options.binding_count = count;
    if (status == SWM_OK) status = swm_plan_create(pipeline, layout, &options, plan, error);
    for (size_t i = given; i < count; i++) free((void *)all[i].values);
    free(all);
    return status;
}
