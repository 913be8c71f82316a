/* Makes passes ready for a GPU: their constants, and a variant for each class of addresses. */
#include "base/error.h"
#include "base/memory.h"
#include "cuda/generate.h"
#include "cuda/grid.h"
#include "cuda/kernel.h"
#include "cuda/traits.h"

#include <string.h>

_Static_assert((int)SWM_KERNEL_OPS == SWM_PASS_OPS && (int)SWM_KERNEL_SINKS == SWM_PASS_SINKS &&
                   (int)SWM_KERNEL_INPUTS == SWM_PASS_INPUTS &&
                   (int)SWM_KERNEL_OPERANDS == SWM_OPERANDS,
               "the kernels' arguments must hold any pass");

/* ---- Constants ---- */

/* An array of the pass's, and the argument that is to point at its copy on the device. */
typedef struct constant {
    const void *values;
    int64_t bytes;
    void *argument;
} constant;

typedef struct constants {
    constant list[SWM_PASS_OPS * SWM_OPERANDS + SWM_PASS_OPERATORS];
    int count, ops;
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

static swm_status fix_arguments(swm_kernel *kernel, swm_error *error) {
    const swm_pass *pass = kernel->pass;
    swm_pass_arguments *arguments = &kernel->arguments;
    constants found = {0};
    arguments->samples = pass->samples;
    arguments->row_samples = pass->row_samples;
    arguments->channels = (u32)pass->channels;
    const swm_operator *variety = swm_neighbourhood_of(pass);
    if (variety)
        memcpy(&arguments->nodata, &variety->neighbourhood.nodata, sizeof arguments->nodata);
    note_operator(&found, swm_down(pass), &arguments->along_records);
    note_operator(&found, swm_across(pass), &arguments->along_samples);
    for (int i = 0; i < swm_expression_count(pass); i++)
        note_expression(&found, swm_expression_at(pass, i), swm_level_samples(pass, i), arguments);
    for (int i = 0; i < pass->sink_count; i++) {
        arguments->sinks[i].record_bins = pass->sinks[i].record_bins;
        arguments->sinks[i].bins = pass->sinks[i].bins;
        arguments->sinks[i].release = pass->sinks[i].peaks.release;
    }
    return upload(kernel, &found, error);
}

/* ---- Variants ---- */

static swm_status find_functions(const swm_kernel *kernel, swm_module *module, swm_variant *variant,
                                 swm_error *error) {
    swm_gpu *gpu = kernel->backend.gpu;
    const swm_pass *pass = kernel->pass;
    const bool has_pyramid = swm_operator_that(pass, SWM_WALK_LONG_WINDOW);
    variant->merge_shared_bytes = swm_merge_shared_bytes(pass);
    const struct {
        bool is_needed;
        const char *name;
        swm_function **function;
    } helpers[] = {{variant->merge_shared_bytes > 0, "merge_parts", &variant->merge_parts},
                   {swm_operator_that(pass, SWM_WALK_RESIZE), "tabulate", &variant->tabulate},
                   {has_pyramid, "total_chunks", &variant->total_chunks},
                   {has_pyramid, "build_level", &variant->build_level}};
    for (int i = 0; i < SWM_COUNT(helpers); i++)
        if (helpers[i].is_needed)
            SWM_TRY(swm_module_function(gpu, module, helpers[i].name, SWM_THREADS,
                                        variant->merge_shared_bytes, helpers[i].function, NULL,
                                        error));
    int resident = 0;
    SWM_TRY(swm_module_function(gpu, module, "run_pass", SWM_THREADS, variant->tiling.shared_bytes,
                                &variant->run_pass, &resident, error));
    variant->capacity = swm_max(1, resident) * gpu->multiprocessors;
    return SWM_OK;
}

static swm_status create_variant(const swm_kernel *kernel, const swm_access *access,
                                 swm_variant **created, swm_error *error) {
    swm_gpu *gpu = kernel->backend.gpu;
    swm_variant variant = {
        *access, swm_choose_tiling(gpu, kernel->pass, access, kernel->usual_rows), .next = NULL};
    swm_text header = {0};
    swm_module *module = NULL;
    swm_generate_pass(kernel->pass, access, &variant.tiling, &header);
    if (header.failed) {
        swm_free(header.chars);
        return swm_out_of_memory(error);
    }
    const swm_status status =
        swm_module_load(gpu, "cuda/kernels/pass.cu", header.chars, &module, error);
    swm_free(header.chars);
    SWM_TRY(status);
    SWM_TRY(find_functions(kernel, module, &variant, error));
    *created = swm_allocate(sizeof variant);
    if (!*created) return swm_out_of_memory(error);
    **created = variant;
    return SWM_OK;
}

static bool suits(const swm_variant *variant, const swm_access *access) {
    return memcmp(&variant->access, access, sizeof *access) == 0;
}

static swm_status find_variant(swm_kernel *kernel, const swm_job *job, swm_variant **found,
                               swm_error *error) {
    const swm_access access = swm_access_of(kernel->pass, job);
    *found = kernel->variants;
    if (suits(*found, &access)) return SWM_OK;
    pthread_mutex_lock(&kernel->lock);
    swm_variant **link = &kernel->variants->next;
    while (*link && !suits(*link, &access)) link = &(*link)->next;
    const swm_status status = *link ? SWM_OK : create_variant(kernel, &access, link, error);
    *found = *link;
    pthread_mutex_unlock(&kernel->lock);
    return status;
}

/* ---- The interface ---- */

static void release(swm_kernel *kernel) {
    if (!kernel) return;
    while (kernel->variants) {
        swm_variant *variant = kernel->variants;
        kernel->variants = variant->next;
        swm_free(variant);
    }
    kernel->backend.transport->free(&kernel->backend, SWM_ON_GPU, kernel->constants);
    for (int axis = 0; axis < SWM_AXES; axis++)
        kernel->backend.transport->free(&kernel->backend, SWM_ON_GPU, kernel->tables[axis]);
    pthread_mutex_destroy(&kernel->lock);
    swm_free(kernel);
}

static bool finds_peaks(const swm_pass *pass) { return pass->sinks[0].kind == SWM_SINK_PEAKS; }

static swm_status make_ready(swm_kernel *kernel, const swm_job *usual, swm_error *error) {
    if (finds_peaks(kernel->pass)) return swm_cuda_prepare_peaks(kernel, error);
    const swm_access access = swm_access_of(kernel->pass, usual);
    kernel->usual_rows = swm_max(1, usual->count);
    kernel->most_strips = swm_most_strips(kernel->backend.gpu, kernel->pass);
    SWM_TRY(fix_arguments(kernel, error));
    SWM_TRY(create_variant(kernel, &access, &kernel->variants, error));
    return swm_cuda_make_tables(kernel, error);
}

static swm_status prepare(const swm_backend *backend, const swm_pass *pass, const swm_job *usual,
                          swm_kernel **prepared, swm_error *error) {
    swm_kernel *kernel = swm_allocate(sizeof *kernel);
    if (!kernel) return swm_out_of_memory(error);
    kernel->backend = *backend;
    kernel->pass = pass;
    pthread_mutex_init(&kernel->lock, NULL);
    const swm_status status = make_ready(kernel, usual, error);
    if (status == SWM_OK)
        *prepared = kernel;
    else
        release(kernel);
    return status;
}

static int64_t scratch_bytes(const swm_backend *backend, const swm_pass *pass, int64_t rows,
                             int64_t batches) {
    if (finds_peaks(pass)) return swm_cuda_peak_scratch_bytes(pass, rows);
    return swm_lay_out_scratch(pass, swm_most_strips(backend->gpu, pass), rows, batches).bytes;
}

static swm_status run(swm_kernel *kernel, const swm_job *job, swm_queue queue, swm_error *error) {
    swm_variant *variant = NULL;
    SWM_TRY(find_variant(kernel, job, &variant, error));
    return swm_cuda_launch_job(kernel, variant, job, queue, error);
}

static void describe(const swm_kernel *kernel, swm_text *text) {
    if (finds_peaks(kernel->pass)) {
        swm_text_add(text, "stretches of the buffer");
        return;
    }
    const swm_tiling *tiling = &kernel->variants->tiling;
    swm_text_add(text, "%s, in tiles of %d x %d", tiling->name, tiling->tile_rows,
                 tiling->tile_columns);
}

/* Arithmetic limits the wider filters of a resize, so fusing them would only add the work on their
 * halos. */
static bool can_follow(const swm_operator *first, const swm_operator *second) {
    return !swm_is_resize(second) || (first->resize.filter <= SWM_FILTER_LINEAR &&
                                      second->resize.filter <= SWM_FILTER_LINEAR);
}

/* A row must fit the registers of one block. */
static bool can_fold_rows(int64_t samples, int value_bytes) {
    enum { LONGEST_ROW = 64 * SWM_THREADS, WIDEST_VALUE = 8 };
    return samples > 1 &&
           samples * swm_max(value_bytes, WIDEST_VALUE) <= (int64_t)LONGEST_ROW * WIDEST_VALUE;
}

const swm_fusion swm_cuda_fusion = {can_follow, can_fold_rows};

const swm_compute swm_cuda_compute = {
    .fusion = &swm_cuda_fusion,
    .prepare = prepare,
    .release = release,
    .describe = describe,
    .scratch_bytes = scratch_bytes,
    .run = run,
    .finish = swm_cuda_finish,
    .count_peaks = swm_cuda_count_peaks,
    .write_peaks = swm_cuda_write_peaks,
};
