/* The arguments that no job changes, and the arrays on the device that they point to. */
#include "base/error.h"
#include "base/memory.h"
#include "cuda/kernel.h"
#include "cuda/medians.h"

#include <string.h>

_Static_assert((int)SWM_KERNEL_OPS == SWM_PASS_OPS && (int)SWM_KERNEL_SINKS == SWM_PASS_SINKS &&
                   (int)SWM_KERNEL_INPUTS == SWM_PASS_INPUTS &&
                   (int)SWM_KERNEL_OPERANDS == SWM_OPERANDS,
               "the kernels' arguments must hold any pass");

/* An array of the pass's, and the argument that is to point at its copy on the device. */
typedef struct constant {
    const void *values;
    int64_t bytes;
    void *argument;
} constant;

typedef struct constants {
    constant list[SWM_PASS_OPS * SWM_OPERANDS + 3 * SWM_PASS_OPERATORS];
    int count, ops;
    void *twiddles[SWM_PASS_OPERATORS]; /* which it owns */
} constants;

static void note_expression(constants *found, swm_expression expression, int64_t samples,
                            swm_pass_arguments *arguments) {
    for (const swm_op *op = expression.ops; op < expression.ops + expression.count;
         op++, found->ops++)
        for (int i = 0; i < SWM_OPERANDS; i++) {
            const swm_operand *operand = &op->operands[i];
            u64 *argument = &arguments->operands[found->ops][i];
            if (operand->kind == SWM_OPERAND_NUMBER)
                memcpy(argument, &operand->number, sizeof *argument);
            if (operand->kind == SWM_OPERAND_VECTOR)
                found->list[found->count++] =
                    (constant){operand->vector, samples * swm_type_bytes(operand->type), argument};
        }
}

static void note_operator(constants *found, const swm_operator *op,
                          swm_operator_arguments *argument) {
    const swm_footprint *f = &op->footprint;
    *argument = (swm_operator_arguments){f->terms, f->step, f->before, .resize = op->resize};
    if (op->taps)
        found->list[found->count++] =
            (constant){op->taps, f->terms * swm_weight_bytes(op), &argument->weights};
}

static void note_array(constants *found, const void *values, int64_t count, swm_type type,
                       void *argument) {
    if (values)
        found->list[found->count++] = (constant){values, count * swm_type_bytes(type), argument};
}

/* False if memory ran out. */
static bool note_transform(constants *found, swm_kernel *kernel, int index) {
    const swm_operator *op = &kernel->pass->operators[index];
    const swm_footprint *f = &op->footprint;
    swm_transform_arguments *argument = &kernel->arguments.transforms[index];
    int64_t bytes = 0;
    found->twiddles[index] =
        swm_make_twiddles(kernel->backend.gpu, kernel->pass, op, kernel->backend.threads, &bytes);
    note_array(found, found->twiddles[index], bytes, SWM_U8, &argument->twiddles);
    note_array(found, op->taps, f->terms,
               op->transform.has_complex_taps ? op->work : swm_type_real(op->work),
               &argument->taps);
    note_array(found, op->transform.after, f->is_block ? f->per : op->transform.length, op->work,
               &argument->after);
    return found->twiddles[index];
}

static swm_status upload(swm_kernel *kernel, const constants *found, swm_error *error) {
    const swm_backend *backend = &kernel->backend;
    int64_t bytes = 0;
    for (int i = 0; i < found->count; i++)
        bytes += swm_round_up(found->list[i].bytes, SWM_ALIGNMENT);
    if (bytes == 0) return SWM_OK;
    void *memory = NULL;
    SWM_TRY(backend->transport->allocate(backend, SWM_ON_GPU, bytes, &memory, error));
    char *to = kernel->constants = memory;
    for (const constant *c = found->list; c < found->list + found->count; c++) {
        SWM_TRY(backend->transport->copy(backend, to, c->values, c->bytes,
                                         backend->gpu->setup_queue, error));
        memcpy(c->argument, &to, sizeof to);
        to += swm_round_up(c->bytes, SWM_ALIGNMENT);
    }
    return backend->transport->wait_for_queue(backend, backend->gpu->setup_queue, error);
}

swm_status swm_cuda_fix_arguments(swm_kernel *kernel, swm_error *error) {
    const swm_pass *pass = kernel->pass;
    swm_pass_arguments *arguments = &kernel->arguments;
    constants found = {0};
    arguments->samples = pass->samples;
    arguments->middle_samples = swm_level_samples(pass, 1);
    arguments->row_samples = pass->row_samples;
    if (swm_pass_reshapes(pass)) {
        arguments->frame_step = pass->operators[0].frames.step;
        arguments->frames_in_record = pass->operators[0].footprint.per;
    }
    arguments->channels = (u32)pass->channels;
    const swm_operator *variety = swm_neighbourhood_of(pass);
    if (variety)
        memcpy(&arguments->nodata, &variety->neighbourhood.nodata, sizeof arguments->nodata);
    if (swm_median_of(pass)) {
        const swm_footprint *f = &swm_median_of(pass)->footprint;
        arguments->median = (swm_median_arguments){f->terms, f->step, .before = f->before};
    }
    note_operator(&found, swm_down(pass), &arguments->along_records);
    note_operator(&found, swm_across(pass), &arguments->along_samples);
    for (int i = 0; i < swm_expression_count(pass); i++)
        note_expression(&found, swm_expression_at(pass, i), swm_level_samples(pass, i), arguments);
    for (int i = 0; i < pass->sink_count; i++) {
        const swm_sink *sink = &pass->sinks[i];
        if (sink->kind == SWM_SINK_STORE) arguments->sinks[i].store.release = sink->peaks.release;
        if (sink->kind != SWM_SINK_HISTOGRAM) continue;
        arguments->sinks[i].histogram.record_bins = sink->record_bins;
        arguments->sinks[i].histogram.bins = sink->bins;
    }
    if (swm_has_scan(pass)) {
        const swm_scan *scan = pass->operators[0].scan;
        note_array(&found, scan->powers,
                   scan->power_count * 4 * scan->section_count * scan->section_count, SWM_F64,
                   (void *)&kernel->powers);
    }
    bool has_memory = true;
    for (int i = 0; i < pass->operator_count; i++)
        if (swm_is_fourier(&pass->operators[i]))
            has_memory = note_transform(&found, kernel, i) && has_memory;
    swm_status status = SWM_OK;
    if (has_memory)
        status = upload(kernel, &found, error);
    else
        status = swm_out_of_memory(error);
    for (int i = 0; i < SWM_PASS_OPERATORS; i++) swm_free(found.twiddles[i]);
    return status;
}
