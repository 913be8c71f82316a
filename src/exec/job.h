/* Makes and launches the jobs of one pass. Nothing here knows of the rest of a run. */
#ifndef SWM_EXEC_JOB_H
#define SWM_EXEC_JOB_H

#include "exec/geometry.h"

/* The records of a source that a pass reads, transposed and cropped, as the pass numbers them. */
swm_view swm_pass_view(const swm_pass *pass, swm_view source);
/* The records in each group of a GROUP slide or a GROUPS sink; else 0. */
int64_t swm_pass_period(const swm_pass *pass);
/* Whether rows share records, so that some must be kept from one block to the next. */
bool swm_pass_has_window(const swm_pass *pass);
/* Whether records have no values. Such a pass needs no kernel. */
bool swm_pass_is_hollow(const swm_pass *pass);

/* These make jobs that still lack their targets and memory. */

/* Rows [first, first + count), from a view that holds their reach. */
swm_job swm_rows_job(const swm_pass *pass, swm_view view, int64_t first, int64_t count,
                     int64_t records);
/* The one row of a GROUP slide whose terms, all or some, are the records of the view. */
swm_job swm_group_job(const swm_pass *pass, swm_view terms, int64_t row);
/* For a GROUPS sink: a batch for each of `groups` whole groups, from record `first` on. */
swm_job swm_groups_job(const swm_pass *pass, swm_view view, int64_t first, int64_t groups);
/* For a CYCLE sink: a batch for each of `slots` records from `first` on, of `turns` rows. */
swm_job swm_cycle_job(const swm_pass *pass, swm_view view, int64_t first, int64_t slots,
                      int64_t turns);

/* The memory that any of those needs, if it takes at most `rows` rows in all. */
int64_t swm_job_scratch_bytes(const swm_backend *backend, const swm_pass *pass, int64_t rows);
int64_t swm_job_baseline_bytes(const swm_pass *pass, int64_t rows);

/* A pass made ready for a device. */
typedef struct swm_runner {
    const swm_backend *backend;
    const swm_pass *pass;
    swm_kernel *kernel, *baseline_kernel;
} swm_runner;

/* A GPU compiles its kernels, which is worth doing side by side. */
int swm_preparing_threads(const swm_backend *backend);

/* Most jobs will take `rows` rows from a source of this geometry. Release it even on failure. */
swm_status swm_runner_prepare(swm_runner *runner, const swm_backend *backend, const swm_pass *pass,
                              const swm_geometry *source, int64_t rows, swm_error *error);
void swm_runner_release(swm_runner *runner);

/* Runs a job that has its targets and scratch, after finding its baselines if it needs them. */
swm_status swm_runner_launch(const swm_runner *runner, swm_job *job, void *baselines,
                             swm_queue queue, swm_error *error);

/* Writes `records` results of no values: 0, or NaN for a mean or std. Fails for an extreme. */
swm_status swm_runner_write_nothing(const swm_runner *runner, int sink, void *result,
                                    int64_t records, swm_queue queue, swm_error *error);

#endif
