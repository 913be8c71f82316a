/* The CPU's swm_compute: makes passes ready to run. */
#include "base/error.h"
#include "base/memory.h"
#include "cpu/operators/methods.h"
#include "cpu/sinks/accumulators.h"
#include "cpu/sinks/sinks.h"
#include "cpu/transport.h"

#include <string.h>

/* A vector is repeated up to this length, so that one call of a loop does many short rows. */
enum { REPEATED_VALUES = 1024 };

static void release(swm_kernel *kernel) {
    if (!kernel) return;
    for (int i = 0; i < kernel->op_count; i++) swm_free(kernel->ops[i].vector);
    for (int i = 0; i < SWM_COUNT(kernel->tables); i++) swm_free(kernel->tables[i]);
    swm_free(kernel);
}

static char *padded_copy(const void *data, int64_t bytes, int64_t repeats) {
    char *copy = swm_allocate(repeats * bytes + SWM_OVERRUN);
    for (int64_t i = 0; copy && i < repeats; i++) memcpy(copy + i * bytes, data, (size_t)bytes);
    return copy;
}

static bool prepare_chain(swm_kernel *kernel, const swm_chain *chain, int64_t samples,
                          swm_cpu_chain *prepared) {
    *prepared = (swm_cpu_chain){kernel->ops + kernel->op_count, chain->count};
    for (int i = 0; i < chain->count; i++) {
        const swm_op *op = &chain->ops[i];
        swm_cpu_op *own = &kernel->ops[kernel->op_count++];
        own->loop = kernel->loops.pointwise->formulas[op->formula->index];
        own->output = op->formula->output;
        own->operands = op->operands;
        memcpy(own->constants, &op->a, sizeof op->a);
        memcpy(own->constants + SWM_OPERAND_BYTES, &op->b, sizeof op->b);
        if (op->operands != SWM_OPERANDS_PER_SAMPLE) continue;
        own->samples = samples;
        own->repeats = swm_max(REPEATED_VALUES / samples, 1);
        own->vector =
            padded_copy(op->vector, samples * swm_size_of(op->formula->operand), own->repeats);
        if (!own->vector) return false;
    }
    return true;
}

static bool prepare_taps(const swm_slide *slide, swm_term_table *taps, void **table) {
    *taps = (swm_term_table){.slide = slide};
    if (slide->kind == SWM_SLIDE_RESIZE && swm_keeps_weights(slide)) {
        *table = swm_allocate(swm_weights_bytes(slide, slide->resize.size));
        if (!*table) return false;
        *taps = swm_resize_taps(slide, 0, slide->resize.size, *table);
    } else if (slide->kind == SWM_SLIDE_GATHER && slide->taps) {
        *table =
            padded_copy(slide->taps, slide->terms * swm_size_of(swm_type_real(slide->work)), 1);
        if (!*table) return false;
        taps->weights = *table;
    }
    return true;
}

static bool prepare_stages(swm_kernel *kernel) {
    const swm_pass *pass = kernel->pass;
    for (int i = 0; i < pass->sink_count; i++)
        if (!prepare_chain(kernel, &pass->sinks[i].chain, pass->row_samples,
                           &kernel->sink_chains[i]))
            return false;
    return prepare_chain(kernel, &pass->head, pass->samples, &kernel->head) &&
           prepare_chain(kernel, &pass->middle, pass->samples, &kernel->middle) &&
           prepare_chain(kernel, &pass->tail, pass->row_samples, &kernel->tail) &&
           prepare_taps(&pass->along_records, &kernel->along_records, &kernel->tables[0]) &&
           prepare_taps(&pass->along_samples, &kernel->along_samples, &kernel->tables[1]);
}

static swm_status prepare(const swm_backend *backend, const swm_pass *pass, const swm_job *usual,
                          swm_kernel **prepared, swm_error *error) {
    (void)usual;
    swm_kernel *kernel = swm_allocate(sizeof *kernel);
    if (!kernel) return swm_out_of_memory(error);
    kernel->pass = pass;
    kernel->loops = *swm_cpu_loops();
    kernel->threads = backend->threads;
    if (!prepare_stages(kernel)) {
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
    }
    *prepared = kernel;
    return SWM_OK;
}

static int64_t scratch_bytes(const swm_backend *backend, const swm_pass *pass, int64_t rows,
                             int64_t batches) {
    if (pass->sinks[0].kind == SWM_SINK_PEAKS) return swm_peaks_scratch_bytes();
    const swm_demands demands = swm_pass_demands(pass);
    const int workers = swm_workers_for(&demands, backend->threads, rows, batches);
    int64_t bytes = swm_times(workers, demands.worker_bytes);
    for (int i = 0; i < pass->sink_count; i++)
        bytes = swm_plus(
            bytes, swm_most_partial_bytes(pass, &pass->sinks[i], &demands, workers, rows, batches));
    return bytes;
}

static swm_status finish(swm_kernel *kernel, int index, const swm_target *target, int64_t slots,
                         swm_queue queue, swm_error *error) {
    (void)queue, (void)error;
    const swm_pass *pass = kernel->pass;
    const swm_sink *sink = &pass->sinks[index];
    if (sink->kind == SWM_SINK_HISTOGRAM) {
        const size_t bytes = (size_t)(sink->result.channels * sink->bins.count) * sizeof(i64);
        if (target->opens)
            memset(target->result, 0, bytes);
        else
            memcpy(target->result, target->state, bytes);
        return SWM_OK;
    }
    const bool is_whole = sink->kind == SWM_SINK_ALL;
    const int64_t count = slots * pass->channels * (is_whole ? 1 : pass->row_samples);
    if (target->opens)
        swm_finish_nothing(&sink->fold, count, target->result);
    else
        swm_finish_accumulators(&sink->fold, target->state, count,
                                target->rows * (is_whole ? pass->row_samples : 1), target->result);
    return SWM_OK;
}

swm_backend swm_cpu_backend(int threads) {
    static const swm_compute compute = {prepare,
                                        release,
                                        scratch_bytes,
                                        swm_cpu_run,
                                        finish,
                                        swm_cpu_count_peaks,
                                        swm_cpu_write_peaks};
    return (swm_backend){SWM_DEVICE_CPU,        threads, &compute, &swm_cpu_transport,
                         swm_cpu_loops()->name, NULL};
}
