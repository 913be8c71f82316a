#include "api/part.h"

#include "api/api.h"
#include "base/error.h"
#include "base/sizes.h"
#include "cpu/cpu.h"
#include "exec/job.h"

#include <string.h>

swm_status swm_part_program(const char *pipeline, const swm_layout *input,
                            const swm_options *options, swm_program **program, swm_error *error) {
    swm_layout layout;
    SWM_TRY(swm_read_layout(input, &layout, error));
    SWM_REQUIRE(options->threads >= 0, error, "the number of threads is negative");
    return swm_program_create(pipeline, &layout, options, program, error);
}

/* ---- Running a part ---- */

/* The memory of one sink on the device: the caller's, or else a stand-in to be copied back. */
typedef struct landing {
    char *data;
    int64_t record_bytes; /* of results, or of a slot of accumulators */
    int64_t records;
    bool has_accumulators;
} landing;

typedef struct part_run {
    swm_part_call *call;
    swm_error *error;
    swm_narrow_pass narrow;
    swm_backend backend;
    swm_runner runner;
    swm_view source;
    swm_range rows;
    char *scratch, *baselines;
    landing landings[SWM_PASS_SINKS];
    void *borrowed[SWM_PASS_SINKS + 3];
    int borrowed_count;
} part_run;

static swm_status borrow(part_run *run, int64_t bytes, char **data) {
    if (bytes == 0) return SWM_OK;
    void **slot = &run->borrowed[run->borrowed_count];
    SWM_TRY(run->backend.transport->borrow(&run->backend, bytes, run->call->cuda_stream, slot,
                                           run->error));
    run->borrowed_count++;
    *data = *slot;
    return SWM_OK;
}

static swm_status copy(const part_run *run, void *to, const void *from, int64_t bytes) {
    if (to == from || bytes == 0) return SWM_OK;
    return run->backend.transport->copy(&run->backend, to, from, bytes, run->call->cuda_stream,
                                        run->error);
}

static bool is_on_device(const part_run *run, swm_place place) {
    return (place == SWM_ON_GPU) == (run->backend.device != SWM_DEVICE_CPU);
}

static swm_status fetch_source(part_run *run, const swm_geometry *geometry) {
    const swm_part_call *call = run->call;
    const swm_shape *shape = &call->layout.shape;
    const int64_t first =
        swm_part_reach(call->pass, SWM_PART_ROWS, run->rows).first - call->pass->first_record;
    run->source = swm_view_at(geometry, call->source, first, first + shape->records);
    if (is_on_device(run, call->place)) return SWM_OK;
    if (call->place == SWM_ON_GPU)
        return swm_fail(run->error, SWM_ERROR_ARGUMENT, "the CPU cannot read a chunk on a GPU");
    const int64_t bytes = shape->records * swm_record_bytes(shape);
    char *uploaded = NULL;
    SWM_TRY(borrow(run, bytes, &uploaded));
    run->source.data = uploaded;
    return copy(run, uploaded, call->source, bytes);
}

static swm_status prepare_landing(part_run *run, int s) {
    const swm_sink *sink = &run->narrow.pass.sinks[s];
    const swm_buffer *buffer = &run->call->outputs[s].buffer;
    const int64_t slot_bytes = swm_sink_state_bytes(&run->narrow.pass, sink);
    landing *to = &run->landings[s];
    *to = (landing){.data = buffer->data,
                    .record_bytes = slot_bytes ? slot_bytes : swm_record_bytes(&sink->result),
                    .records = buffer->capacity,
                    .has_accumulators = slot_bytes > 0};
    if (is_on_device(run, buffer->place)) return SWM_OK;
    return borrow(run, to->records * to->record_bytes, &to->data);
}

static swm_status prepare(part_run *run) {
    const swm_pass *pass = &run->narrow.pass;
    swm_layout layout;
    SWM_TRY(swm_read_layout(&run->call->layout, &layout, run->error));
    const swm_geometry geometry = swm_geometry_of(&layout);
    const int64_t rows = run->narrow.goes_row_by_row ? 1 : swm_range_length(run->rows);
    SWM_TRY(swm_runner_prepare(&run->runner, &run->backend, pass, &geometry, rows, run->error));
    SWM_TRY(borrow(run, swm_job_scratch_bytes(&run->backend, pass, rows), &run->scratch));
    SWM_TRY(borrow(run, swm_job_baseline_bytes(pass, rows), &run->baselines));
    for (int s = 0; s < pass->sink_count; s++) SWM_TRY(prepare_landing(run, s));
    return fetch_source(run, &geometry);
}

/* `slot` is the first that the job bears on, for the sinks that have more than one. */
static swm_status launch(part_run *run, swm_job job, int64_t slot) {
    for (int s = 0; s < run->narrow.pass.sink_count; s++) {
        const landing *to = &run->landings[s];
        const swm_sink_kind kind = run->call->pass->sinks[s].kind;
        const bool has_one_slot =
            kind == SWM_SINK_RECORDS || kind == SWM_SINK_ALL || kind == SWM_SINK_HISTOGRAM;
        char *data = to->data + (has_one_slot ? 0 : slot * to->record_bytes);
        job.targets[s] = (swm_target){.result = to->has_accumulators ? NULL : data,
                                      .state = to->has_accumulators ? data : NULL,
                                      .opens = !has_one_slot || slot == 0,
                                      .rows = job.count + (has_one_slot ? slot : 0)};
    }
    job.scratch = run->scratch;
    return swm_runner_launch(&run->runner, &job, run->baselines, run->call->cuda_stream,
                             run->error);
}

static swm_job rows_job(const part_run *run, int64_t first, int64_t count) {
    const swm_pass *pass = &run->narrow.pass;
    return swm_rows_job(pass, run->source, first, count,
                        pass->records == SWM_UNKNOWN ? SWM_ENDLESS : pass->records);
}

static swm_status run_rows(part_run *run) {
    const swm_pass *pass = &run->narrow.pass;
    const swm_range rows = run->rows;
    const int64_t period = swm_pass_period(pass);
    const int64_t whole_stop = period ? swm_min(rows.stop, pass->records / period) : rows.stop;
    const int64_t count = run->narrow.goes_row_by_row ? 1 : whole_stop - rows.first;
    for (int64_t row = rows.first; row < whole_stop; row += count)
        SWM_TRY(launch(run, rows_job(run, row, count), row - rows.first));
    if (whole_stop == rows.stop) return SWM_OK;
    const swm_view terms = swm_view_part(run->source, whole_stop * period, pass->records);
    return launch(run, swm_group_job(pass, terms, whole_stop), whole_stop - rows.first);
}

static swm_status run_groups(part_run *run, int64_t period) {
    const swm_range rows = run->rows;
    for (int64_t at = rows.first; at < rows.stop;) {
        const int64_t groups = at % period ? 0 : (rows.stop - at) / period;
        const int64_t stop = swm_min((at / period + swm_max(groups, 1)) * period, rows.stop);
        const swm_job job = groups ? swm_groups_job(&run->narrow.pass, run->source, at, groups)
                                   : rows_job(run, at, stop - at);
        SWM_TRY(launch(run, job, at / period - rows.first / period));
        at = stop;
    }
    return SWM_OK;
}

/* The first slots get one turn more than the rest. */
static swm_status run_cycle(part_run *run, int64_t period) {
    const swm_pass *pass = &run->narrow.pass;
    const int64_t first = run->rows.first, count = swm_range_length(run->rows);
    const int64_t turns = count / period, fuller = count % period;
    if (fuller) SWM_TRY(launch(run, swm_cycle_job(pass, run->source, first, fuller, turns + 1), 0));
    if (!turns) return SWM_OK;
    return launch(run, swm_cycle_job(pass, run->source, first + fuller, period - fuller, turns),
                  fuller);
}

static swm_status run_peaks(part_run *run) {
    const swm_compute *compute = run->backend.compute;
    swm_queue queue = run->call->cuda_stream;
    swm_buffer *table = &run->call->outputs[0].buffer;
    landing *to = &run->landings[0];
    swm_job job = rows_job(run, run->rows.first, swm_range_length(run->rows));
    job.scratch = run->scratch;
    SWM_TRY(compute->count_peaks(run->runner.kernel, &job, queue, &table->records, run->error));
    to->records = table->records <= table->capacity ? table->records : 0;
    if (to->records == 0) return SWM_OK;
    return compute->write_peaks(run->runner.kernel, &job, 0, to->records, (f64 *)to->data, queue,
                                run->error);
}

static swm_status run_jobs(part_run *run) {
    const swm_sink *sink = &run->narrow.pass.sinks[0];
    switch (sink->kind) {
    case SWM_SINK_GROUPS: return run_groups(run, sink->period);
    case SWM_SINK_CYCLE: return run_cycle(run, sink->period);
    case SWM_SINK_PEAKS: return run_peaks(run);
    default: return run_rows(run);
    }
}

static swm_status work(part_run *run) {
    swm_part_call *call = run->call;
    SWM_TRY(prepare(run));
    SWM_TRY(run_jobs(run));
    for (int s = 0; s < call->pass->sink_count; s++) {
        const landing *to = &run->landings[s];
        SWM_TRY(copy(run, call->outputs[s].buffer.data, to->data, to->records * to->record_bytes));
    }
    SWM_TRY(run->backend.transport->wait_for_queue(&run->backend, call->cuda_stream, run->error));
    for (int s = 0; s < call->pass->sink_count; s++) {
        const swm_sink *sink = &call->pass->sinks[s];
        const swm_part_output *output = &call->outputs[s];
        if (!run->landings[s].has_accumulators) continue;
        swm_part_widen_accumulators(call->pass, sink, &call->part, output->buffer.data);
        for (int64_t slot = 0; slot < output->buffer.capacity; slot++)
            output->terms[slot] = swm_part_terms(sink, &call->part, slot);
    }
    return SWM_OK;
}

swm_status swm_part_run(swm_part_call *call, swm_error *error) {
    part_run run = {.call = call, .error = error, .rows = call->part.along[SWM_PART_ROWS]};
    const int device = call->device == SWM_DEVICE_AUTO ? SWM_DEVICE_CPU : call->device;
    SWM_TRY(swm_open_backend(device, call->threads, &run.backend, error));
    swm_part_narrow(call->pass, &call->part, &run.narrow);
    const swm_status status = work(&run);
    const swm_transport *transport = run.backend.transport;
    if (status != SWM_OK) (void)transport->wait_for_queue(&run.backend, call->cuda_stream, NULL);
    for (int i = 0; i < run.borrowed_count; i++)
        transport->give_back(&run.backend, run.borrowed[i], call->cuda_stream);
    swm_runner_release(&run.runner);
    return status;
}

/* ---- Accumulators ---- */

void swm_part_merge(const swm_sink *sink, const swm_accumulators *into,
                    const swm_accumulators *from) {
    const swm_fold fold = swm_part_fold(sink);
    const int64_t bytes = into->slot_bytes;
    for (int64_t slot = 0; slot < into->slots; slot++) {
        if (from->terms[slot] == 0) continue;
        char *own = into->data + slot * bytes;
        const char *other = from->data + slot * bytes;
        if (into->terms[slot])
            swm_cpu_merge_accumulators(&fold, own, other,
                                       bytes / swm_fold_accumulator_bytes(&fold));
        else
            memcpy(own, other, (size_t)bytes);
        into->terms[slot] += from->terms[slot];
    }
}

static swm_status finish_slots(const swm_runner *runner, const swm_accumulators *accumulators,
                               char *results, swm_error *error) {
    const int64_t record_bytes = swm_record_bytes(&runner->pass->sinks[0].result);
    for (int64_t slot = 0; slot < accumulators->slots; slot++) {
        char *result = results + slot * record_bytes;
        const swm_target target = {.result = result,
                                   .state = accumulators->data + slot * accumulators->slot_bytes,
                                   .rows = accumulators->terms[slot]};
        SWM_TRY(target.rows
                    ? runner->backend->compute->finish(runner->kernel, 0, &target, 1, NULL, error)
                    : swm_runner_write_nothing(runner, 0, result, 1, NULL, error));
    }
    return SWM_OK;
}

/* Whatever made the accumulators, they finish as those of a reduction along `terms` records would.
 */
swm_status swm_part_finish(const swm_sink *sink, const swm_accumulators *accumulators,
                           int64_t values, void *results, swm_error *error) {
    if (accumulators->slots == 0 || values == 0) return SWM_OK;
    const swm_fold fold = swm_part_fold(sink);
    const swm_shape source = {fold.input, SWM_AXIS_SAMPLES, 1, 1, values};
    const swm_pass pass = {.source_pass = SWM_SOURCE_INPUT,
                           .stop_record = SWM_ENDLESS,
                           .records = SWM_UNKNOWN,
                           .encoding = fold.input,
                           .channels = 1,
                           .samples = values,
                           .row_type = fold.input,
                           .row_samples = values,
                           .rows = SWM_UNKNOWN,
                           .sinks = {{.kind = SWM_SINK_RECORDS,
                                      .input = fold.input,
                                      .fold = fold,
                                      .peak_column = -1,
                                      .result = {fold.output, SWM_AXIS_SAMPLES, 1, 1, values}}},
                           .sink_count = 1};
    const swm_backend backend = swm_cpu_backend(1);
    const swm_geometry geometry = swm_geometry_dense(&source);
    swm_runner runner;
    swm_status status = swm_runner_prepare(&runner, &backend, &pass, &geometry, 1, error);
    if (status == SWM_OK) status = finish_slots(&runner, accumulators, results, error);
    swm_runner_release(&runner);
    return status;
}
