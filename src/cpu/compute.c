/* The CPU's swm_compute: makes passes ready to run. */
#include "base/error.h"
#include "cpu/expression.h"
#include "cpu/operators/medians.h"
#include "cpu/operators/memos.h"
#include "cpu/operators/neighbourhood.h"
#include "cpu/operators/scans.h"
#include "cpu/operators/spectra.h"
#include "cpu/sinks/accumulators.h"
#include "cpu/sinks/sinks.h"
#include "cpu/transport.h"
#include "system/memory.h"

#include <inttypes.h>

/* ---- The one place that tells the kinds of operator apart ---- */

static bool can_follow(const swm_operator *first, const swm_operator *second) {
    enum { LONGEST_WINDOW_BEFORE_ANOTHER = 17 };
    if (first->is->kind == SWM_OPERATOR_WINDOW)
        return first->footprint.terms <= LONGEST_WINDOW_BEFORE_ANOTHER;
    if (second->is->kind == SWM_OPERATOR_RESIZE)
        return second->resize.filter != SWM_FILTER_NEAREST && swm_fills_resized_tile(second) &&
               swm_cpu_resizes_fuse(first, second);
    return second->is->kind != SWM_OPERATOR_FIR;
}

/* Blocks lie in the caches, so a second pass over one costs little, and no rows are folded in
 * place. */
const swm_fusion swm_cpu_fusion = {.can_follow = can_follow};

static bool prepare_operator(swm_kernel *kernel, const swm_operator *op) {
    const bool is_across = op->axes == SWM_AXIS_SAMPLES;
    swm_term_table *terms = is_across ? &kernel->along_samples : &kernel->along_records;
    void **table = &kernel->tables[is_across];
    terms->op = op;
    kernel->make_rows = swm_slide_both_ways;
    kernel->effort += (int64_t)(op->effort * swm_footprint_ratio(&op->footprint));
    switch (op->is->kind) {
    case SWM_OPERATOR_FIR:
        if (!op->taps) return true;
        terms->weights = *table = swm_padded_copy(
            op->taps, op->footprint.terms * swm_size_of(swm_type_real(op->work)), 1);
        return *table;
    case SWM_OPERATOR_RESIZE:
        if (!swm_keeps_table(op)) return true;
        *table = swm_allocate(swm_table_bytes(op, op->resize.size));
        if (*table) *terms = swm_fill_table(op, 0, op->resize.size, *table);
        return *table;
    case SWM_OPERATOR_NEIGHBOURHOOD:
        kernel->make_rows =
            op->neighbourhood.count == SWM_MAJORITY ? swm_find_majority : swm_count_variety;
        return true;
    case SWM_OPERATOR_SCAN:
        kernel->make_rows = op->scan->padding ? swm_make_zero_phase : swm_make_scan;
        return true;
    case SWM_OPERATOR_MEDIAN: return swm_prepare_median(kernel);
    case SWM_OPERATOR_FRAMES: kernel->make_rows = swm_make_frames; return true;
    case SWM_OPERATOR_TRANSFORM:
    case SWM_OPERATOR_CONVOLUTION:
        kernel->make_rows = op->footprint.is_block ? swm_make_transforms : swm_make_convolution;
        return swm_prepare_transform(kernel, (int)(op - kernel->pass->operators));
    case SWM_OPERATOR_WINDOW:
        if (swm_cpu_memo_size(kernel->pass).bytes) kernel->memo = swm_memo_layout_of(kernel->pass);
        break;
    case SWM_OPERATOR_NONE:
    case SWM_OPERATOR_GROUP: break;
    }
    return true;
}

/* ---- Kernels ---- */

static void release(swm_kernel *kernel) {
    if (!kernel) return;
    for (int i = 0; i < kernel->op_count; i++) {
        for (int k = 0; k < SWM_OPERANDS; k++) swm_free(kernel->ops[i].vectors[k]);
        swm_free(kernel->ops[i].runs);
        swm_free(kernel->ops[i].tones);
    }
    for (int i = 0; i < SWM_COUNT(kernel->tables); i++) swm_free(kernel->tables[i]);
    for (int i = 0; i < SWM_PASS_OPERATORS; i++) swm_release_transform(&kernel->transforms[i]);
    for (int i = 0; i < SWM_PASS_SINKS; i++) swm_free(kernel->bin_tables[i]);
    swm_free(kernel->network);
    swm_free(kernel);
}

static bool prepare_parts(swm_kernel *kernel) {
    const swm_pass *pass = kernel->pass;
    bool has_memory = true;
    kernel->make_rows = swm_read_tile;
    for (int i = 0; i < pass->operator_count; i++)
        has_memory &= prepare_operator(kernel, &pass->operators[i]);
    for (int i = 0; i <= pass->operator_count; i++)
        has_memory &= swm_prepare_expression(kernel, pass->levels[i], swm_level_samples(pass, i),
                                             &kernel->levels[i]);
    for (int i = 0; i < pass->sink_count; i++)
        has_memory &= swm_prepare_expression(kernel, pass->sinks[i].expression, pass->row_samples,
                                             &kernel->sink_expressions[i]);
    for (int i = 0; i < pass->sink_count; i++) has_memory &= swm_prepare_histogram(kernel, i);
    kernel->effort += 1 + kernel->op_count;
    return has_memory;
}

static swm_status prepare(const swm_backend *backend, const swm_pass *pass, const swm_job *usual,
                          swm_kernel **prepared, swm_error *error) {
    (void)usual;
    swm_kernel *kernel = swm_allocate(sizeof *kernel);
    if (!kernel) return swm_out_of_memory(error);
    kernel->pass = pass;
    kernel->loops = *swm_cpu_loops();
    kernel->threads = backend->threads;
    if (!prepare_parts(kernel)) {
        release(kernel);
        return swm_out_of_memory(error);
    }
    if (pass->sinks[0].kind != SWM_SINK_PEAKS) {
        kernel->demands = swm_pass_demands(pass);
        kernel->can_join = swm_can_join(pass);
        kernel->can_interleave = swm_can_interleave(pass);
        for (int joins = 0; joins <= (kernel->can_join || kernel->can_interleave); joins++)
            for (int is_column_major = 0; is_column_major < 2; is_column_major++)
                kernel->tilings[joins][is_column_major] =
                    swm_tile_pass(pass, joins * pass->channels * pass->samples, is_column_major);
        kernel->can_interleave_many = swm_can_interleave_many(pass);
    }
    if (kernel->can_interleave_many) {
        kernel->many_channel_demands = swm_many_channel_demands(pass);
        kernel->many_channel_tiling = swm_tile_many_channels(pass);
    }
    *prepared = kernel;
    return SWM_OK;
}

static void describe(const swm_kernel *kernel, swm_text *text) {
    const swm_pass *pass = kernel->pass;
    const swm_tiling *tiling = &kernel->tilings[kernel->can_join][0];
    if (pass->sinks[0].kind == SWM_SINK_PEAKS)
        swm_text_add(text, "stretches of the buffer");
    else
        swm_text_add(text, "tiles of up to %" PRId64 " x %" PRId64, tiling->rows, tiling->columns);
}

static int64_t scratch_for(const swm_backend *backend, const swm_pass *pass, swm_demands demands,
                           int64_t rows, int64_t batches) {
    const int workers = swm_workers_for(&demands, backend->threads, rows, batches);
    int64_t bytes =
        swm_times(workers, swm_plus(demands.worker_bytes, swm_channel_group_bytes(pass)));
    if (swm_is_scan_pass(pass))
        bytes = swm_plus(bytes, swm_most_summary_bytes(pass, &demands, workers, rows));
    for (int i = 0; i < pass->sink_count; i++)
        bytes = swm_plus(
            bytes, swm_most_partial_bytes(pass, &pass->sinks[i], &demands, workers, rows, batches));
    return bytes;
}

static int64_t scratch_bytes(const swm_backend *backend, const swm_pass *pass, int64_t rows,
                             int64_t batches) {
    if (pass->sinks[0].kind == SWM_SINK_PEAKS) return swm_peaks_scratch_bytes(pass, rows);
    const int64_t bytes = scratch_for(backend, pass, swm_pass_demands(pass), rows, batches);
    if (!swm_can_interleave_many(pass)) return bytes;
    return swm_max(bytes,
                   scratch_for(backend, pass, swm_many_channel_demands(pass), rows, batches));
}

static swm_status finish(swm_kernel *kernel, int index, const swm_target *target, int64_t slots,
                         swm_queue queue, swm_error *error) {
    (void)queue, (void)error;
    const swm_pass *pass = kernel->pass;
    const swm_sink *sink = &pass->sinks[index];
    const swm_fold fold = swm_sink_fold(sink);
    const int64_t count =
        slots * swm_slot_records(sink) * sink->result.channels * sink->result.samples;
    swm_cpu_finish_accumulators(&fold, target->state, count,
                                target->rows * (sink->kind == SWM_SINK_ALL ? pass->row_samples : 1),
                                target->result);
    return SWM_OK;
}

swm_backend swm_cpu_backend(int threads) {
    static const swm_compute compute = {&swm_cpu_fusion,
                                        prepare,
                                        release,
                                        describe,
                                        scratch_bytes,
                                        swm_cpu_memo_size,
                                        swm_cpu_run,
                                        finish,
                                        swm_cpu_count_peaks,
                                        swm_cpu_write_peaks,
                                        swm_cpu_carry_bursts};
    return (swm_backend){SWM_DEVICE_CPU,        threads, &compute, &swm_cpu_transport,
                         swm_cpu_loops()->name, NULL};
}
