/* The vectors that the benchmarks' pipelines call @h, @dark, @k, @w, @taps, @taps64 and
 * @taps255. */
#ifndef CLI_BENCH_VECTORS_H
#define CLI_BENCH_VECTORS_H

#include "support.h"

typedef struct vector_recipe {
    const char *mention;
    swm_type type;
    int64_t length; /* 0 for that of a record */
    double _Complex (*value)(double t, double n);
} vector_recipe;

/* The vector whose mention begins the text, or NULL. */
const vector_recipe *find_vector(const char *text);
double _Complex vector_value(const vector_recipe *vector, int64_t samples, int64_t index);

/* As swm_plan_create. A name that `options` leaves unbound gets a vector that suits the layout. */
swm_status plan_with_vectors(const char *pipeline, const swm_layout *layout, swm_options options,
                             swm_plan **plan, swm_error *error);

#endif
