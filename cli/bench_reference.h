/* Checks a benchmark's results against plain loops, which share no code with the library. */
#ifndef CLI_BENCH_REFERENCE_H
#define CLI_BENCH_REFERENCE_H

#include "bench_cases.h"

/* Whether the loops know every stage on the way to the output, and can read the input. They know
 * the stages of the CPU's table and sweeps, spelt as they are there. */
bool has_reference(const bench_case *what, const swm_layout *layout, const swm_output *output);

/* Works out the first and last of the results, and some between, from the input alone. */
swm_status check_against_reference(const bench_case *what, const swm_layout *layout,
                                   const char *input, const swm_output *output,
                                   const swm_buffer *results, swm_error *error);

#endif
