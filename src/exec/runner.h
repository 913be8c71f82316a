/* A pass made ready for a device. Nothing here knows of the rest of a run. */
#ifndef SWM_EXEC_RUNNER_H
#define SWM_EXEC_RUNNER_H

#include "exec/geometry.h"

typedef struct swm_runner {
    const swm_backend *backend;
    const swm_pass *pass;
    swm_kernel *kernel; /* NULL if the pass is hollow */
} swm_runner;

/* Enough for any job that takes at most `rows` rows. */
int64_t swm_job_scratch_bytes(const swm_backend *backend, const swm_pass *pass, int64_t rows);

/* Most jobs will take `rows` rows from sources of these geometries, one for each input. Release it
 * even on failure. */
swm_status swm_runner_prepare(swm_runner *runner, const swm_backend *backend, const swm_pass *pass,
                              const swm_geometry *sources, int64_t rows, swm_error *error);
void swm_runner_release(swm_runner *runner);

/* Writes so many `values` of a sink's results of no terms: 0, or NaN for a mean or std. Fails for
 * an extreme. */
swm_status swm_write_nothing(const swm_backend *backend, const swm_sink *sink, void *result,
                             int64_t values, swm_queue queue, swm_error *error);

#endif
