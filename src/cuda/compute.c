/* Makes passes ready for a GPU: their constants, and a variant for each class of addresses. */
#include "base/error.h"
#include "base/memory.h"
#include "cuda/generate.h"
#include "cuda/grid.h"
#include "cuda/kernel.h"
#include "cuda/traits.h"

#include <string.h>

_Static_assert((int)SWM_KERNEL_OPS == SWM_PASS_OPS && (int)SWM_KERNEL_SINKS == SWM_PASS_SINKS,
               "the kernels' arguments must hold any pass");

/* ---- Constants ---- */

/* An array of the pass's, and the argument that is to point at its copy on the device. */
typedef struct constant {
    const void *values;
    int64_t bytes;
    void *argument;
} constant;

typedef struct constants {
    constant list[SWM_PASS_OPS + 2];
    int count, ops;
} constants;

static void note_chain(constants *found, const swm_chain *chain, int64_t samples,
                       swm_pass_arguments *arguments) {
    for (int i = 0; i < chain->count; i++) {
        const swm_op *op = &chain->ops[i];
        swm_op_arguments *argument = &arguments->ops[found->ops++];
        memcpy(&argument->a, &op->a, sizeof argument->a);
        memcpy(&argument->b, &op->b, sizeof argument->b);
        if (op->operands == SWM_OPERANDS_PER_SAMPLE)
            found->list[found->count++] = (constant){
                op->vector, samples * swm_type_bytes(op->formula->operand), &argument->vector};
    }
}

static void note_slide(constants *found, const swm_slide *slide, swm_slide_arguments *argument) {
    *argument = (swm_slide_arguments){swm_most_terms(slide), slide->step, slide->before,
                                      .resize = slide->resize};
    if (slide->taps)
        found->list[found->count++] =
            (constant){slide->taps, slide->terms * swm_weight_bytes(slide), &argument->weights};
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
    memcpy(&arguments->nodata, &pass->variety.nodata, sizeof arguments->nodata);
    note_slide(&found, &pass->along_records, &arguments->along_records);
    note_slide(&found, &pass->along_samples, &arguments->along_samples);
    note_chain(&found, &pass->head, pass->samples, arguments);
    note_chain(&found, &pass->middle, pass->samples, arguments);
    note_chain(&found, &pass->tail, pass->row_samples, arguments);
    for (int i = 0; i < pass->sink_count; i++) {
        note_chain(&found, &pass->sinks[i].chain, pass->row_samples, arguments);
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
    const bool has_pyramid = swm_slide_that(pass, SWM_WALK_LONG_WINDOW);
    variant->merge_shared_bytes = swm_merge_shared_bytes(pass);
    const struct {
        bool is_needed;
        const char *name;
        swm_function **function;
    } helpers[] = {{variant->merge_shared_bytes > 0, "merge_parts", &variant->merge_parts},
                   {swm_slide_that(pass, SWM_WALK_RESIZE), "tabulate", &variant->tabulate},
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
    for (int axis = 0; axis < SWM_SLIDES; axis++)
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

const swm_compute swm_cuda_compute = {
    .prepare = prepare,
    .release = release,
    .scratch_bytes = scratch_bytes,
    .run = run,
    .finish = swm_cuda_finish,
    .count_peaks = swm_cuda_count_peaks,
    .write_peaks = swm_cuda_write_peaks,
};
