/* A fuzzer's input as a job for SWEEPMILL_TEST_DEVICE: some settings, and then a pipeline. */
#ifndef TESTS_FUZZ_JOBS_H
#define TESTS_FUZZ_JOBS_H

#include <sweepmill.h>

typedef struct job {
    char text[2048];
    swm_layout layout; /* of at most 2^17 values */
    swm_options options;
    unsigned seed; /* for any other choice */
} job;

/* False if the input describes no layout. One that is not for a stream may have any strides. */
bool read_job(const uint8_t *data, size_t size, bool is_for_stream, job *read);

/* NULL if the job is refused, or its outputs are large. FUZZ_EXPLAIN=1 prints the plan. */
swm_plan *plan_job(const job *work);

/* Enough records for an output whose number of them is known, and else a few. */
int64_t capacity_of(const swm_output *output);

/* Makes every NaN among the values the same one, and every zero positive: their bits are not
 * promised. */
void normalise_floats(char *values, int64_t bytes, swm_type type);

/* Always the same bytes, to be freed. */
char *input_bytes(int64_t count);

#endif
