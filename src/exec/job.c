#include "exec/job.h"

#include "base/error.h"
#include "base/pool.h"
#include "base/sizes.h"
#include "base/types.h"

static swm_view transposed(const swm_pass *pass, swm_view view) {
    const int64_t record_stride = view.record_stride;
    view.record_stride = view.sample_stride;
    view.sample_stride = record_stride;
    view.first = 0;
    view.stop = pass->first_record + pass->records;
    return view;
}

swm_view swm_pass_view(const swm_pass *pass, swm_view source) {
    if (pass->is_transposed) source = transposed(pass, source);
    const int64_t low = pass->first_record, high = pass->stop_record;
    swm_view view = swm_view_part(source, swm_clamp(source.first, low, high),
                                  swm_clamp(source.stop, low, high));
    view.first -= low;
    view.stop -= low;
    return view;
}

int64_t swm_pass_period(const swm_pass *pass) {
    if (pass->along_records.kind == SWM_SLIDE_GROUP) return pass->along_records.terms;
    return pass->sinks[0].kind == SWM_SINK_GROUPS ? pass->sinks[0].period : 0;
}

bool swm_pass_has_window(const swm_pass *pass) {
    const swm_slide_kind kind = pass->along_records.kind;
    return (kind != SWM_SLIDE_NONE && kind != SWM_SLIDE_GROUP) || pass->variety.size > 0;
}

bool swm_pass_is_hollow(const swm_pass *pass) {
    return pass->channels == 0 || pass->samples == 0 || pass->row_samples == 0;
}

static swm_job plain_job(swm_view source, int64_t first, int64_t count, int64_t records) {
    return (swm_job){.source = source,
                     .records = records,
                     .first = first,
                     .count = count,
                     .batches = 1,
                     .baseline_row_step = 1};
}

swm_job swm_rows_job(const swm_pass *pass, swm_view view, int64_t first, int64_t count,
                     int64_t records) {
    if (pass->along_records.kind == SWM_SLIDE_RESIZE) records = pass->along_records.resize.length;
    int64_t low = 0, high = 0;
    swm_pass_reach(pass, first, count, records, &low, &high);
    return plain_job(swm_view_part(view, low, high), first, count, records);
}

swm_job swm_group_job(const swm_pass *pass, swm_view terms, int64_t row) {
    const int64_t count = terms.stop - terms.first, period = pass->along_records.terms;
    terms.first = row * period;
    terms.stop = terms.first + count;
    swm_job job = plain_job(terms, row, 1, SWM_ENDLESS);
    job.short_group = count < period ? count : 0;
    return job;
}

swm_job swm_groups_job(const swm_pass *pass, swm_view view, int64_t first, int64_t groups) {
    const int64_t period = pass->sinks[0].period;
    swm_job job = plain_job(swm_view_part(view, first, first + period), first, period, SWM_ENDLESS);
    job.batches = groups;
    if (groups > 1) {
        job.batch_stride = period * view.record_stride;
        job.baseline_batch_step = period;
    }
    return job;
}

swm_job swm_cycle_job(const swm_pass *pass, swm_view view, int64_t first, int64_t slots,
                      int64_t turns) {
    const int64_t period = pass->sinks[0].period;
    swm_job job = plain_job(swm_view_part(view, first, first + turns), first, turns, SWM_ENDLESS);
    job.source.record_stride *= period;
    job.baseline_row_step = period;
    job.batches = slots;
    job.batch_stride = view.record_stride;
    job.baseline_batch_step = 1;
    return job;
}

/* The job with the most rows and batches among those that take `rows` rows in all. */
static swm_job largest_job(const swm_pass *pass, swm_view view, int64_t rows) {
    const swm_sink *sink = &pass->sinks[0];
    if (sink->kind == SWM_SINK_CYCLE)
        return swm_cycle_job(pass, view, 0, swm_min(rows, sink->period),
                             swm_divide_up(rows, sink->period));
    if (sink->kind == SWM_SINK_GROUPS && rows >= sink->period)
        return swm_groups_job(pass, view, 0, rows / sink->period);
    return swm_rows_job(pass, view, 0, rows,
                        pass->records == SWM_UNKNOWN ? SWM_ENDLESS : pass->records);
}

int64_t swm_job_scratch_bytes(const swm_backend *backend, const swm_pass *pass, int64_t rows) {
    if (swm_pass_is_hollow(pass)) return 0;
    const swm_compute *compute = backend->compute;
    const swm_job job = largest_job(pass, (swm_view){0}, rows);
    const int64_t own = compute->scratch_bytes(backend, pass, job.count, job.batches);
    if (!pass->baseline) return own;
    const int64_t records = swm_pass_most_records(pass, rows);
    return swm_max(own, compute->scratch_bytes(backend, pass->baseline, records, 1));
}

int64_t swm_job_baseline_bytes(const swm_pass *pass, int64_t rows) {
    if (!pass->baseline) return 0;
    return swm_times(swm_pass_most_records(pass, rows),
                     swm_record_bytes(&pass->baseline->sinks[0].result));
}

/* The job that finds the baselines of all the records that `job` spans. */
static swm_job baseline_job(const swm_job *job) {
    swm_view records = job->source;
    records.record_stride /= job->baseline_row_step;
    const int64_t count = (records.stop - records.first - 1) * job->baseline_row_step +
                          (job->batches - 1) * job->baseline_batch_step + 1;
    records.stop = records.first + swm_max(count, 1);
    return plain_job(records, records.first, records.stop - records.first, SWM_ENDLESS);
}

int swm_preparing_threads(const swm_backend *backend) {
    return backend->device == SWM_DEVICE_CPU ? 1 : backend->threads;
}

typedef struct preparation {
    swm_runner *runner;
    swm_job usual;
} preparation;

static swm_status prepare_kernel(void *context, int64_t is_baseline, swm_error *error) {
    const preparation *p = context;
    swm_runner *runner = p->runner;
    const swm_job usual = is_baseline ? baseline_job(&p->usual) : p->usual;
    return runner->backend->compute->prepare(
        runner->backend, is_baseline ? runner->pass->baseline : runner->pass, &usual,
        is_baseline ? &runner->baseline_kernel : &runner->kernel, error);
}

swm_status swm_runner_prepare(swm_runner *runner, const swm_backend *backend, const swm_pass *pass,
                              const swm_geometry *source, int64_t rows, swm_error *error) {
    *runner = (swm_runner){.backend = backend, .pass = pass};
    if (swm_pass_is_hollow(pass)) return SWM_OK;
    const swm_view view = swm_pass_view(pass, swm_view_at(source, NULL, 0, SWM_ENDLESS));
    return swm_attempt_all(swm_preparing_threads(backend), pass->baseline ? 2 : 1, prepare_kernel,
                           &(preparation){runner, largest_job(pass, view, rows)}, error);
}

void swm_runner_release(swm_runner *runner) {
    if (runner->kernel) runner->backend->compute->release(runner->kernel);
    if (runner->baseline_kernel) runner->backend->compute->release(runner->baseline_kernel);
}

swm_status swm_runner_launch(const swm_runner *runner, swm_job *job, void *baselines,
                             swm_queue queue, swm_error *error) {
    const swm_compute *compute = runner->backend->compute;
    if (runner->baseline_kernel) {
        swm_job means = baseline_job(job);
        means.targets[0].result = baselines;
        means.scratch = job->scratch;
        SWM_TRY(compute->run(runner->baseline_kernel, &means, queue, error));
        job->baselines = baselines;
    }
    return compute->run(runner->kernel, job, queue, error);
}

swm_status swm_runner_write_nothing(const swm_runner *runner, int sink, void *result,
                                    int64_t records, swm_queue queue, swm_error *error) {
    static const f32 nan_f32[2] = {NAN, NAN};
    static const f64 nan_f64[2] = {NAN, NAN}, zero[2] = {0, 0};
    static const char *const extremes[] = {
        [SWM_MIN] = "min", [SWM_MAX] = "max", [SWM_ARGMIN] = "argmin", [SWM_ARGMAX] = "argmax"};
    const swm_sink *about = &runner->pass->sinks[sink];
    const swm_type type = about->result.type;
    const int64_t bytes = records * swm_record_bytes(&about->result);
    if (bytes == 0) return SWM_OK;

    const bool folds = about->kind != SWM_SINK_STORE && about->kind != SWM_SINK_HISTOGRAM;
    const swm_reduction reduction = folds ? about->fold.reduction : SWM_SUM;
    const void *value = zero;
    if (reduction == SWM_MEAN || reduction == SWM_STD)
        value = swm_type_real(type) == SWM_F32 ? (const void *)nan_f32 : nan_f64;
    else if (reduction != SWM_SUM)
        return swm_fail(error, SWM_ERROR_DATA, "the %s of nothing has no value: its input is empty",
                        extremes[reduction]);

    const swm_backend *backend = runner->backend;
    SWM_TRY(backend->transport->copy(backend, result, value, swm_type_bytes(type), queue, error));
    for (int64_t done = swm_type_bytes(type); done < bytes; done *= 2)
        SWM_TRY(backend->transport->copy(backend, (char *)result + done, result,
                                         swm_min(done, bytes - done), queue, error));
    return SWM_OK;
}
