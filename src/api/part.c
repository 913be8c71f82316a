#include "api/part.h"

#include "api/api.h"
#include "base/error.h"
#include "base/types.h"
#include "cpu/cpu.h"
#include "cuda/cuda.h"
#include "exec/runner.h"
#include "plan/bursts.h"
#include "plan/jobs.h"
#include "stages/stage.h"

#include <string.h>

static bool can_follow_anywhere(const swm_operator *first, const swm_operator *second) {
    return swm_cpu_fusion.can_follow(first, second) && swm_cuda_fusion.can_follow(first, second);
}

static bool needs_whole_records(const swm_graph *graph) {
    for (const swm_node *node = graph->nodes.first; node; node = node->next)
        if ((node->kind == SWM_NODE_OPERATOR &&
             (node->op.is->reshape || node->op.footprint.is_indivisible)) ||
            swm_is_peak_table(node))
            return true;
    return false;
}

swm_status swm_part_program(const char *pipeline, const swm_layout *input,
                            const swm_options *options, swm_program **program, swm_error *error) {
    swm_layout layout;
    SWM_TRY(swm_read_layout(input, &layout, error));
    SWM_REQUIRE(options->threads >= 0, error, "the number of threads is negative");
    swm_options whole = *options;
    whole.split_above = 0;
    SWM_TRY(swm_program_create(pipeline, &layout, &whole, program, error));
    swm_graph *graph = &(*program)->graph;
    if (options->split_above && layout.shape.samples > options->split_above &&
        needs_whole_records(graph))
        swm_graph_stand_upright(graph);
    SWM_TRY(graph->script.status);
    return swm_program_fuse(
        *program, &(swm_fusion){can_follow_anywhere, .can_feed = swm_cuda_fusion.can_feed}, error);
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
    swm_supply supply;
    swm_range rows;
    char *scratch, *carry;
    landing landings[SWM_PASS_SINKS];
    void *borrowed[SWM_PASS_INPUTS + SWM_PASS_SINKS + 2];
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

static swm_status fetch_input(part_run *run, int i, swm_geometry *geometry) {
    const swm_pass *pass = run->call->pass;
    const swm_input *input = &pass->inputs[i];
    const swm_part_input *given = &run->call->inputs[i];
    swm_layout layout;
    SWM_TRY(swm_read_layout(&given->layout, &layout, run->error));
    *geometry = swm_geometry_of(&layout);
    const int64_t first =
        swm_part_reach(pass, input, SWM_RECORDS, run->rows).first - input->along[SWM_RECORDS].first;
    swm_view *view = &run->supply.inputs[i];
    *view = swm_view_at(geometry, given->data, first, first + layout.shape.records);
    view->records = swm_part_input_records(pass, input);
    if (is_on_device(run, given->place)) return SWM_OK;
    if (given->place == SWM_ON_GPU)
        return swm_fail(run->error, SWM_ERROR_ARGUMENT, "the CPU cannot read a chunk on a GPU");
    const int64_t bytes = layout.shape.records * swm_record_bytes(&layout.shape);
    char *uploaded = NULL;
    SWM_TRY(borrow(run, bytes, &uploaded));
    view->data = uploaded;
    return copy(run, uploaded, given->data, bytes);
}

static swm_status prepare_landing(part_run *run, int s) {
    const swm_sink *sink = &run->narrow.pass.sinks[s];
    const swm_buffer *buffer = &run->call->outputs[s].buffer;
    const int64_t slot_bytes = swm_slot_bytes(sink);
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
    swm_geometry geometries[SWM_PASS_INPUTS];
    run->supply.records = pass->records == SWM_UNKNOWN ? SWM_ENDLESS : pass->records;
    for (int i = 0; i < pass->input_count; i++) SWM_TRY(fetch_input(run, i, &geometries[i]));
    const int64_t rows =
        run->narrow.goes_row_by_row && !run->call->summarises ? 1 : swm_range_length(run->rows);
    SWM_TRY(swm_runner_prepare(&run->runner, &run->backend, pass, geometries, rows, run->error));
    SWM_TRY(borrow(run, swm_job_scratch_bytes(&run->backend, pass, rows), &run->scratch));
    SWM_TRY(borrow(run, swm_carry_bytes(pass), &run->carry));
    if (run->call->summarises) return SWM_OK;
    for (int s = 0; s < pass->sink_count; s++) SWM_TRY(prepare_landing(run, s));
    return run->call->carry ? copy(run, run->carry, run->call->carry, swm_carry_bytes(pass))
                            : SWM_OK;
}

static swm_status run_job(part_run *run, swm_job *job) {
    job->scratch = run->scratch;
    job->carry = run->carry;
    job->interruption = &run->call->interruption;
    return run->backend.compute->run(run->runner.kernel, job, run->call->cuda_stream, run->error);
}

/* Each sink's landing begins with the result, or the slot, of the part's first row. */
static swm_status launch(part_run *run, swm_job *job, int64_t row) {
    const swm_pass *pass = run->call->pass;
    for (int s = 0; s < pass->sink_count; s++) {
        const landing *to = &run->landings[s];
        const swm_sink *sink = &pass->sinks[s];
        const int64_t done = row - run->rows.first, slots = swm_sink_slots(sink);
        const int64_t place =
            swm_sink_is_running(sink)
                ? done % slots
                : swm_range_length(swm_part_results(pass, sink, SWM_RECORDS,
                                                    (swm_range){run->rows.first, row + 1})) -
                      1;
        char *data = to->data + place * to->record_bytes;
        job->targets[s] = (swm_target){.result = to->has_accumulators ? NULL : data,
                                       .state = to->has_accumulators ? data : NULL,
                                       .opens = !swm_sink_is_running(sink) || done < slots,
                                       .rows = job->count};
    }
    return run_job(run, job);
}

/* Gives the job the state that the earlier rows left, or room for one of its own. */
static swm_status fetch_bursts(part_run *run, swm_job *job) {
    const swm_part_output *given = &run->call->bursts;
    const int64_t bytes = swm_burst_state_bytes(&run->narrow.pass);
    char *state = given->buffer.data;
    if (state && !is_on_device(run, given->buffer.place)) SWM_TRY(borrow(run, bytes, &state));
    job->targets[0] = (swm_target){.state = state, .opens = !state || given->terms[0] == 0};
    return job->targets[0].opens ? SWM_OK : copy(run, state, given->buffer.data, bytes);
}

static swm_status sum_up_bursts(part_run *run, const swm_job *job) {
    const swm_part_output *summary = &run->call->bursts;
    run->call->outputs[0].buffer.records = run->landings[0].records = 0;
    summary->terms[0] = job->count;
    SWM_TRY(run->backend.compute->carry_bursts(run->runner.kernel, job, run->call->cuda_stream,
                                               run->error));
    return copy(run, summary->buffer.data, job->targets[0].state,
                swm_burst_state_bytes(&run->narrow.pass));
}

static swm_status run_peaks(part_run *run, swm_job *job) {
    const swm_compute *compute = run->backend.compute;
    swm_queue queue = run->call->cuda_stream;
    swm_buffer *table = &run->call->outputs[0].buffer;
    landing *to = &run->landings[0];
    job->scratch = run->scratch;
    SWM_TRY(fetch_bursts(run, job));
    SWM_TRY(compute->count_peaks(run->runner.kernel, job, queue, &table->records, run->error));
    if (job->targets[0].state && job->targets[0].opens) return sum_up_bursts(run, job);
    to->records = table->records <= table->capacity ? table->records : 0;
    if (to->records == 0) return SWM_OK;
    return compute->write_peaks(run->runner.kernel, job, 0, to->records, (f64 *)to->data, queue,
                                run->error);
}

static swm_status run_jobs(part_run *run) {
    const swm_pass *pass = &run->narrow.pass;
    const int64_t most = run->narrow.goes_row_by_row ? 1 : SWM_ENDLESS;
    for (swm_range rows = run->rows; rows.first < rows.stop;) {
        swm_job job;
        const int64_t count = swm_cut_job(pass, &run->supply, rows, most, run->rows.first, &job);
        SWM_TRY(pass->sinks[0].kind == SWM_SINK_PEAKS ? run_peaks(run, &job)
                                                      : launch(run, &job, rows.first));
        rows.first += count;
    }
    return SWM_OK;
}

static swm_status summarise(part_run *run) {
    swm_job job;
    swm_cut_job(&run->narrow.pass, &run->supply, run->rows, SWM_ENDLESS, run->rows.first, &job);
    job.summarises = true;
    SWM_TRY(run_job(run, &job));
    SWM_TRY(copy(run, run->call->carry, run->carry, swm_carry_bytes(&run->narrow.pass)));
    return run->backend.transport->wait_for_queue(&run->backend, run->call->cuda_stream,
                                                  run->error);
}

static swm_status work(part_run *run) {
    swm_part_call *call = run->call;
    SWM_TRY(prepare(run));
    if (call->summarises) return summarise(run);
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
    part_run run = {.call = call, .error = error, .rows = call->part.along[SWM_RECORDS]};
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
    const swm_fold fold = swm_sink_fold(sink);
    const int64_t bytes = into->slot_bytes;
    for (int64_t slot = 0; slot < into->slots; slot++) {
        if (from->terms[slot] == 0) continue;
        char *own = into->data + slot * bytes;
        const char *other = from->data + slot * bytes;
        if (into->terms[slot] && swm_sink_finds_bursts(sink))
            swm_join_burst_states(own, other, bytes, into->terms[slot]);
        else if (into->terms[slot])
            swm_cpu_merge_accumulators(&fold, own, other,
                                       bytes / swm_fold_accumulator_bytes(&fold));
        else
            memcpy(own, other, (size_t)bytes);
        into->terms[slot] += from->terms[slot];
    }
}

swm_status swm_part_finish(const swm_sink *sink, const swm_accumulators *accumulators,
                           int64_t values, void *results, swm_error *error) {
    const swm_fold fold = swm_sink_fold(sink);
    const swm_backend host = swm_cpu_backend(1);
    for (int64_t slot = 0; slot < accumulators->slots; slot++) {
        char *own = (char *)results + slot * values * swm_type_bytes(fold.output);
        if (accumulators->terms[slot])
            swm_cpu_finish_accumulators(&fold, accumulators->data + slot * accumulators->slot_bytes,
                                        values, accumulators->terms[slot], own);
        else
            SWM_TRY(swm_write_nothing(&host, sink, own, values, NULL, error));
    }
    return SWM_OK;
}
