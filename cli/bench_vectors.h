/* The vectors that the benchmarks' pipelines call @h, @dark, @k, @w and @taps. */
#ifndef CLI_BENCH_VECTORS_H
#define CLI_BENCH_VECTORS_H

#include "support.h"

/* As swm_plan_create. A name that `options` leaves unbound gets a vector that suits the layout. */
swm_status plan_with_vectors(const char *pipeline, const swm_layout *layout, swm_options options,
                             swm_plan **plan, swm_error *error);

#endif
