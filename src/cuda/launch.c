/* Turns a job into launches: tables first if the pass needs them, the pass, then the merge. */
#include "base/error.h"
#include "cuda/grid.h"
#include "cuda/inner_tiles.h"
#include "cuda/kernel.h"
#include "cuda/medians.h"
#include "cuda/traits.h"

typedef struct launcher {
    const swm_kernel *kernel;
    const swm_variant *variant;
    swm_queue queue;
    swm_error *error;
} launcher;

static swm_status launch(const launcher *l, swm_function *function, int64_t blocks,
                         int shared_bytes, const swm_pass_arguments *arguments) {
    const int threads =
        function == l->variant->run_pass ? swm_threads_in_block(&l->variant->tiling) : SWM_THREADS;
    const swm_launch request = {function, blocks, threads, shared_bytes, .arguments = arguments};
    return blocks ? swm_gpu_launch(l->kernel->backend.gpu, &request, l->queue, l->error) : SWM_OK;
}

static void point_at_input(const swm_pass *pass, const swm_job *job, int index,
                           swm_input_arguments *a) {
    const swm_input *input = &pass->inputs[index];
    const swm_view *view = &job->inputs[index];
    *a = (swm_input_arguments){.data = view->data,
                               .first_half_byte = view->half_byte,
                               .record_stride = view->record_stride,
                               .channel_stride = view->channel_stride,
                               .sample_stride = view->sample_stride,
                               .batch_stride = view->batch_stride,
                               .lowest = view->data,
                               .highest = view->data + swm_type_bytes(input->encoding),
                               .first_record = view->first,
                               .stop_record = view->stop,
                               .records = view->records,
                               .samples = swm_input_samples(input),
                               .record_shift = input->along[SWM_RECORDS].shift,
                               .sample_shift = input->along[SWM_SAMPLES].shift,
                               .batch_records = view->batch_records};
    const int64_t spans[] = {(view->stop - view->first - 1) * view->record_stride,
                             (swm_level_channels(pass, input->level) - 1) * view->channel_stride,
                             (a->samples - 1) * view->sample_stride,
                             (job->batches - 1) * view->batch_stride};
    for (int i = 0; i < SWM_COUNT(spans); i++)
        *(spans[i] < 0 ? &a->lowest : &a->highest) += spans[i];
}

static void point_at_job(const swm_pass *pass, const swm_job *job, swm_pass_arguments *a) {
    for (int i = 0; i < pass->input_count; i++) point_at_input(pass, job, i, &a->inputs[i]);
    a->records = job->records;
    a->first_row = job->first;
    a->stop_row = job->first + job->count;
    a->short_group = job->short_group;
    a->origin = job->origin;
    a->row_step = job->row_step;
    a->batch_step = job->batch_step;
}

static swm_status clear_marks(const swm_kernel *kernel, const swm_job *job, int sink,
                              swm_queue queue, swm_error *error) {
    const swm_pass *pass = kernel->pass;
    if (!job->targets[sink].marks) return SWM_OK;
    return swm_gpu_clear(kernel->backend.gpu, job->targets[sink].marks,
                         swm_mark_bytes(job->count * pass->channels * pass->row_samples), queue,
                         error);
}

static void aim_sink(const swm_pass *pass, const swm_sink *sink, const swm_target *target,
                     int64_t accumulators, swm_sink_arguments *a) {
    const double rows = sink->kind == SWM_SINK_SAMPLES ? 1 : (double)target->rows;
    a->result = target->result;
    a->state = sink->kind == SWM_SINK_SAMPLES ? NULL : target->state;
    a->accumulators = accumulators;
    if (sink->kind == SWM_SINK_STORE) a->store.marks = target->marks;
    if (!swm_folds(sink)) return;
    a->fold.opens = sink->kind == SWM_SINK_SAMPLES || target->opens;
    a->fold.terms = swm_sinking_of(sink) == SWM_INTO_COLUMN_ACCUMULATORS
                        ? rows
                        : rows * (double)pass->row_samples;
}

swm_status swm_aim_at_job(const swm_kernel *kernel, const swm_job *job, swm_queue queue,
                          swm_pass_arguments *a, swm_error *error) {
    const swm_pass *pass = kernel->pass;
    point_at_job(pass, job, a);
    for (int i = 0; i < pass->sink_count; i++) {
        const swm_sink *sink = &pass->sinks[i];
        aim_sink(pass, sink, &job->targets[i],
                 swm_job_accumulators(pass, sink, job->count, job->batches), &a->sinks[i]);
        SWM_TRY(clear_marks(kernel, job, i, queue, error));
    }
    return SWM_OK;
}

/* The more parts, the more threads share an accumulator; but a few accumulators side by side fill a
 * sector. */
static void plan_merge(swm_sink_arguments *a) {
    const int64_t sharing = swm_min(swm_power_below(a->fold.part_count / 4), SWM_THREADS);
    a->merge_lanes = (u32)swm_max(SWM_THREADS / sharing,
                                  swm_min(SWM_FEW_ACCUMULATORS, swm_power_above(a->accumulators)));
    a->merge_blocks = (u32)swm_divide_up(a->accumulators, a->merge_lanes);
}

swm_status swm_share_fold(swm_sink_arguments *sink, int64_t part_count, char *parts, int64_t room,
                          swm_error *error) {
    sink->fold.part_count = part_count;
    if (part_count == 1) return SWM_OK;
    if (part_count * sink->accumulators > room)
        return swm_fail(error, SWM_ERROR_DEVICE,
                        "a fault in Sweepmill: a reduction's parts have no room");
    sink->fold.parts = parts;
    plan_merge(sink);
    return SWM_OK;
}

static int64_t parts_of(const swm_sink *sink, const swm_pass_arguments *a) {
    const swm_sinking sinking = swm_sinking_of(sink);
    return (int64_t)(sinking == SWM_INTO_COLUMN_ACCUMULATORS ? 1 : a->strips.count) *
           (sinking == SWM_INTO_ROW_ACCUMULATORS ? 1 : a->segments);
}

/* A second launch costs the host more than a small job takes. Only on the default stream, which is
 * never captured, is it sure that no other grid of the module runs at the same time. */
static bool merges_last(const launcher *l, const swm_pass_arguments *a) {
    int64_t most_blocks = 0;
    for (int i = 0; i < SWM_PASS_SINKS; i++)
        most_blocks = swm_max(most_blocks, a->sinks[i].merge_blocks);
    return l->variant->tiling.may_merge_last && !l->queue && most_blocks == 1;
}

swm_status swm_merge_parts(const swm_kernel *kernel, const swm_variant *variant,
                           const swm_pass_arguments *a, swm_queue queue, swm_error *error) {
    const launcher l = {kernel, variant, queue, error};
    int64_t blocks = 0;
    for (int i = 0; i < SWM_PASS_SINKS; i++) blocks += a->sinks[i].merge_blocks;
    return launch(&l, variant->merge_parts, blocks, variant->merge_shared_bytes, a);
}

/* For the job's rows, or with no job for all results. */
static swm_status tabulate(const launcher *l, int axis, const swm_job *job, char *tables,
                           swm_pass_arguments *a) {
    const bool is_down = axis == SWM_RECORDS;
    swm_operator_arguments *op = is_down ? &a->along_records : &a->along_samples;
    const int64_t early = is_down ? swm_max(0, swm_open_rows(l->kernel->pass) - 1) : 0;
    a->tabulates_records = is_down;
    op->first_tabulated = (job && is_down ? job->first : 0) - early;
    op->tabulated = (job && is_down ? job->count : op->resize.size) + early;
    op->taps = (swm_term_range *)tables;
    op->weights = (char *)(op->taps + op->tabulated);
    return launch(l, l->variant->tabulate,
                  swm_divide_up(op->tabulated, SWM_THREADS / SWM_TABULATORS(op->terms)), 0, a);
}

swm_status swm_cuda_make_tables(swm_kernel *kernel, swm_error *error) {
    const swm_backend *backend = &kernel->backend;
    const launcher l = {kernel, kernel->variants, backend->gpu->setup_queue, error};
    for (int axis = 0; axis < SWM_AXES; axis++) {
        const swm_operator *resize = swm_resize_along(kernel->pass, axis);
        if (!resize || !swm_keeps_tables(kernel->pass, resize)) continue;
        const int64_t bytes = swm_table_bytes(kernel->pass, resize, resize->resize.size);
        SWM_TRY(
            backend->transport->allocate(backend, SWM_ON_GPU, bytes, &kernel->tables[axis], error));
        SWM_TRY(tabulate(&l, axis, NULL, kernel->tables[axis], &kernel->arguments));
        SWM_TRY(backend->transport->wait_for_queue(backend, l.queue, error));
    }
    return SWM_OK;
}

static swm_status copy_counts(const swm_kernel *kernel, const swm_sink *sink,
                              const swm_target *target, swm_queue queue, swm_error *error) {
    const swm_backend *backend = &kernel->backend;
    return backend->transport->copy(backend, target->result, target->state,
                                    swm_sink_counts(sink) * (int64_t)sizeof(i64), queue, error);
}

swm_status swm_cuda_launch_job(const swm_kernel *kernel, const swm_variant *variant,
                               const swm_job *job, swm_queue queue, swm_error *error) {
    const launcher l = {kernel, variant, queue, error};
    const swm_pass *pass = kernel->pass;
    const swm_scratch_layout scratch =
        swm_lay_out_scratch(pass, kernel->most_strips, job->count, job->batches);
    swm_pass_arguments a = kernel->arguments;
    SWM_TRY(swm_aim_at_job(kernel, job, queue, &a, error));
    swm_plan_grid(pass, &variant->tiling, job, &scratch, variant->capacity, &a);
    a.tiles.inner = swm_inner_tiles_of(pass, &variant->access, &variant->tiling, job);
    for (int i = 0; i < pass->sink_count; i++) {
        const swm_sink *sink = &pass->sinks[i];
        const swm_target *target = &job->targets[i];
        if (sink->kind == SWM_SINK_HISTOGRAM)
            a.sinks[i].histogram.counters = variant->tiling.counting[i].map;
        if (swm_folds(sink))
            SWM_TRY(swm_share_fold(&a.sinks[i], parts_of(sink, &a),
                                   (char *)job->scratch + scratch.parts_at[i],
                                   scratch.part_accumulators[i], error));
        if (sink->kind == SWM_SINK_HISTOGRAM && target->opens)
            SWM_TRY(swm_gpu_clear(kernel->backend.gpu, target->state, swm_slot_bytes(sink), queue,
                                  error));
    }
    for (int axis = 0; axis < SWM_AXES; axis++)
        if (swm_resize_along(pass, axis) && !kernel->tables[axis])
            SWM_TRY(tabulate(&l, axis, job, (char *)job->scratch + scratch.tables_at[axis], &a));
    if (variant->total_chunks)
        SWM_TRY(swm_cuda_build_pyramid(
            kernel, variant, job, (char *)job->scratch + scratch.pyramid_at, &a, queue, error));
    SWM_TRY(swm_select_by_launches(kernel, variant, &a, job->scratch, queue, error));
    a.merges_last = merges_last(&l, &a);
    SWM_TRY(launch(&l, variant->run_pass,
                   swm_batch_sets(pass, &variant->tiling, job) * swm_block_count(&a),
                   variant->tiling.shared_bytes, &a));
    for (int i = 0; i < pass->sink_count; i++)
        if (pass->sinks[i].kind == SWM_SINK_HISTOGRAM && job->targets[i].result)
            SWM_TRY(copy_counts(kernel, &pass->sinks[i], &job->targets[i], queue, error));
    return a.merges_last ? SWM_OK : swm_merge_parts(kernel, variant, &a, queue, error);
}

swm_status swm_cuda_finish(swm_kernel *kernel, int sink, const swm_target *target, int64_t slots,
                           swm_queue queue, swm_error *error) {
    const swm_pass *pass = kernel->pass;
    const swm_sink *finished = &pass->sinks[sink];
    if (finished->kind == SWM_SINK_HISTOGRAM)
        return copy_counts(kernel, finished, target, queue, error);
    swm_pass_arguments a = kernel->arguments;
    aim_sink(pass, finished, target, swm_job_accumulators(pass, finished, slots, slots),
             &a.sinks[sink]);
    plan_merge(&a.sinks[sink]);
    return swm_merge_parts(kernel, kernel->variants, &a, queue, error);
}
