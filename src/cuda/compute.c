/* Makes passes ready for a GPU: a variant for each class of addresses. */
#include "base/error.h"
#include "base/memory.h"
#include "cuda/cuda.h"
#include "cuda/generate.h"
#include "cuda/grid.h"
#include "cuda/joining.h"
#include "cuda/kernel.h"
#include "cuda/kernels/scan_arguments.h"
#include "cuda/medians.h"
#include "cuda/swapping.h"
#include "cuda/traits.h"

#include <string.h>

/* ---- Variants ---- */

static swm_status find_functions(const swm_kernel *kernel, swm_module *module, swm_variant *variant,
                                 swm_error *error) {
    swm_gpu *gpu = kernel->backend.gpu;
    const swm_pass *pass = kernel->pass;
    const bool has_pyramid = swm_operator_that(pass, SWM_WALK_LONG_WINDOW);
    const struct {
        bool is_needed;
        const char *name;
        swm_function **function;
    } helpers[] = {{swm_operator_that(pass, SWM_WALK_RESIZE), "tabulate", &variant->tabulate},
                   {has_pyramid, "total_chunks", &variant->total_chunks},
                   {has_pyramid, "build_level", &variant->build_level}};
    for (int i = 0; i < SWM_COUNT(helpers); i++)
        if (helpers[i].is_needed)
            SWM_TRY(swm_module_function(gpu, module, helpers[i].name, SWM_THREADS,
                                        variant->merge_shared_bytes, helpers[i].function, NULL,
                                        error));
    int resident = 0;
    SWM_TRY(swm_module_function(gpu, module, "run_pass", swm_threads_in_block(&variant->tiling),
                                variant->tiling.shared_bytes, &variant->run_pass, &resident,
                                error));
    variant->capacity = swm_max(1, resident) * gpu->multiprocessors;
    return swm_find_digit_functions(kernel, module, variant, error);
}

static swm_status find_legs(const swm_kernel *kernel, swm_module *module, swm_variant *variant,
                            swm_error *error) {
    for (int i = 0; i < kernel->legs.count; i++) {
        const char name[] = {'l', 'e', 'g', '_', (char)('0' + i), '\0'};
        SWM_TRY(swm_module_function(kernel->backend.gpu, module, name, SWM_THREADS,
                                    kernel->legs.of[i].shared_bytes, &variant->legs[i], NULL,
                                    error));
    }
    return SWM_OK;
}

static swm_status find_scans(const swm_kernel *kernel, swm_module *module, swm_variant *variant,
                             swm_error *error) {
    swm_gpu *gpu = kernel->backend.gpu;
    const swm_scan_tiling *tiling = &variant->scan_tiling;
    if (kernel->pass->operators[0].scan->padding)
        SWM_TRY(swm_module_function(gpu, module, "scan_backwards", tiling->threads,
                                    tiling->shared_bytes, &variant->scan_backwards, NULL, error));
    SWM_TRY(swm_module_function(gpu, module, "scan_forwards", tiling->threads, tiling->shared_bytes,
                                &variant->scan_forwards, NULL, error));
    return swm_module_function(gpu, module, "chain_summaries", SWM_SCAN_THREADS, 0,
                               &variant->chain_summaries, NULL, error);
}

/* Compiles the kernels for the variant's tiling, and finds their functions. */
static swm_status load(const swm_kernel *kernel, swm_variant *variant, swm_error *error) {
    swm_gpu *gpu = kernel->backend.gpu;
    const bool has_legs = kernel->legs.count > 0, scans = swm_has_scan(kernel->pass);
    swm_text header = {0};
    swm_module *module = NULL;
    if (has_legs)
        swm_generate_legs(kernel->pass, &variant->access, &kernel->legs, &header);
    else if (scans)
        swm_generate_scan(kernel->pass, &variant->access, &variant->scan_tiling, &header);
    else
        swm_generate_pass(kernel->pass, &variant->access, &variant->tiling, &header);
    if (header.failed) {
        swm_free(header.chars);
        return swm_out_of_memory(error);
    }
    const swm_status status = swm_module_load(gpu,
                                              has_legs ? "cuda/kernels/legs.cu"
                                              : scans  ? "cuda/kernels/scans.cu"
                                                       : "cuda/kernels/pass.cu",
                                              header.chars, &module, error);
    swm_free(header.chars);
    SWM_TRY(status);
    SWM_TRY((has_legs ? find_legs
             : scans  ? find_scans
                      : find_functions)(kernel, module, variant, error));
    if (!variant->merge_shared_bytes) return SWM_OK;
    return swm_module_function(gpu, module, "merge_parts", SWM_THREADS, variant->merge_shared_bytes,
                               &variant->merge_parts, NULL, error);
}

/* A tiling only guesses what registers its kernel needs. If that spills, it is compiled once more,
 * for fewer resident blocks. */
static swm_status relieve(const swm_kernel *kernel, swm_variant *variant, swm_error *error) {
    enum { HARMLESS_BYTES = 56 };
    int spilled = 0;
    if (kernel->legs.count) return SWM_OK;
    SWM_TRY(swm_spilled_bytes(kernel->backend.gpu,
                              variant->run_pass ? variant->run_pass : variant->scan_forwards,
                              &spilled, error));
    if (spilled <= HARMLESS_BYTES) return SWM_OK;
    const bool is_changed = variant->run_pass ? swm_relieve_tiling(&variant->tiling, spilled)
                                              : swm_relieve_scan_tiling(&variant->scan_tiling);
    return is_changed ? load(kernel, variant, error) : SWM_OK;
}

static swm_status create_variant(const swm_kernel *kernel, const swm_access *access,
                                 swm_variant **created, swm_error *error) {
    const swm_gpu *gpu = kernel->backend.gpu;
    swm_variant variant = {*access, .merge_shared_bytes = swm_merge_shared_bytes(kernel->pass)};
    if (swm_has_scan(kernel->pass))
        variant.scan_tiling = swm_scan_tiling_for(gpu, kernel->pass, kernel->usual_rows);
    else if (!kernel->legs.count)
        variant.tiling = swm_choose_tiling(gpu, kernel->pass, access, kernel->usual_rows);
    variant.tiling.joined_channels = kernel->joined_channels;
    SWM_TRY(load(kernel, &variant, error));
    SWM_TRY(relieve(kernel, &variant, error));
    *created = swm_allocate(sizeof variant);
    if (!*created) return swm_out_of_memory(error);
    **created = variant;
    return SWM_OK;
}

/* A stream is sure to cut some groups, whose jobs cannot be joined. Other passes get variants of
 * their own only once such a job comes. */
static bool is_always_joined(const swm_kernel *kernel) {
    return kernel->joined && !(swm_joining_of(kernel->pass) == SWM_JOINS_TERMS &&
                               kernel->pass->sinks[0].kind == SWM_SINK_GROUPS);
}

static bool suits(const swm_variant *variant, const swm_access *access) {
    return memcmp(&variant->access, access, sizeof *access) == 0;
}

static swm_status find_variant(swm_kernel *kernel, const swm_job *job, swm_variant **found,
                               swm_error *error) {
    const swm_access access = swm_access_of(kernel->pass, job);
    /* Better alignment than usual is not worth a wait for the compiler. */
    if (!is_always_joined(kernel) && swm_access_allows(&access, &kernel->variants->access)) {
        *found = kernel->variants;
        return SWM_OK;
    }
    swm_lock_enter(&kernel->lock);
    swm_variant **link = &kernel->variants;
    while (*link && !suits(*link, &access)) link = &(*link)->next;
    const swm_status status = *link ? SWM_OK : create_variant(kernel, &access, link, error);
    *found = *link;
    swm_lock_leave(&kernel->lock);
    return status;
}

/* ---- The interface ---- */

static void release(swm_kernel *kernel) {
    if (!kernel) return;
    release(kernel->joined);
    while (kernel->variants) {
        swm_variant *variant = kernel->variants;
        kernel->variants = variant->next;
        swm_free(variant);
    }
    kernel->backend.transport->free(&kernel->backend, SWM_ON_GPU, kernel->constants);
    for (int axis = 0; axis < SWM_AXES; axis++)
        kernel->backend.transport->free(&kernel->backend, SWM_ON_GPU, kernel->tables[axis]);
    swm_free(kernel);
}

static bool finds_peaks(const swm_pass *pass) { return pass->sinks[0].kind == SWM_SINK_PEAKS; }

static swm_status make_ready(swm_kernel *kernel, const swm_job *usual, swm_error *error) {
    if (finds_peaks(kernel->pass)) return swm_cuda_prepare_peaks(kernel, error);
    const swm_access access = swm_access_of(kernel->pass, usual);
    kernel->usual_rows = swm_max(1, usual->count);
    if (swm_goes_in_legs(kernel->backend.gpu, kernel->pass))
        kernel->legs = swm_legs_for(&kernel->pass->operators[0]);
    else if (!swm_has_scan(kernel->pass))
        kernel->most_strips = swm_most_strips(kernel->backend.gpu, kernel->pass);
    SWM_TRY(swm_cuda_fix_arguments(kernel, error));
    if (is_always_joined(kernel)) return SWM_OK;
    SWM_TRY(create_variant(kernel, &access, &kernel->variants, error));
    return swm_cuda_make_tables(kernel, error);
}

static swm_status add_joined(swm_kernel *kernel, const swm_job *usual, swm_error *error) {
    swm_kernel *joined = kernel->joined = swm_allocate(sizeof *joined);
    if (!joined) return swm_out_of_memory(error);
    joined->backend = kernel->backend;
    joined->recast = swm_joined_pass(kernel->pass);
    joined->pass = &joined->recast;
    if (swm_joining_of(kernel->pass) == SWM_JOINS_SAMPLES)
        joined->joined_channels = (int)kernel->pass->channels;
    const swm_job job = swm_joined_job(kernel->pass, usual);
    return make_ready(joined, &job, error);
}

static swm_status prepare_for(swm_kernel *kernel, swm_job job, swm_error *error) {
    const swm_pass *pass = kernel->pass;
    if (swm_rearranging_pays(kernel->backend.gpu, pass, &job)) {
        SWM_TRY(
            swm_prepare_rearranger(kernel->backend.gpu, pass, &job, &kernel->rearranger, error));
        job = swm_rearranged_job(pass, &job);
    }
    if (!kernel->rearranger.function && swm_swapping_pays(pass, &job)) {
        kernel->recast = swm_swapped_pass(pass);
        kernel->pass = &kernel->recast;
        job = swm_swapped_job(pass, &job);
    } else if (swm_can_join_job(pass, &job)) {
        SWM_TRY(add_joined(kernel, &job, error));
    }
    return make_ready(kernel, &job, error);
}

static swm_status prepare(const swm_backend *backend, const swm_pass *pass, const swm_job *usual,
                          swm_kernel **prepared, swm_error *error) {
    swm_kernel *kernel = swm_allocate(sizeof *kernel);
    if (!kernel) return swm_out_of_memory(error);
    kernel->backend = *backend;
    kernel->pass = pass;
    const swm_status status = prepare_for(kernel, *usual, error);
    if (status == SWM_OK)
        *prepared = kernel;
    else
        release(kernel);
    return status;
}

static int64_t scratch_as_it_is(const swm_backend *backend, const swm_pass *pass, int64_t rows,
                                int64_t batches) {
    if (finds_peaks(pass)) return swm_cuda_peak_scratch_bytes(pass, rows);
    if (swm_has_scan(pass)) return swm_cuda_scan_scratch_bytes(backend->gpu, pass, rows);
    if (swm_goes_in_legs(backend->gpu, pass)) return swm_cuda_leg_scratch_bytes(pass, rows);
    return swm_lay_out_scratch(pass, swm_most_strips(backend->gpu, pass), rows, batches).bytes;
}

static int64_t scratch_bytes(const swm_backend *backend, const swm_pass *pass, int64_t rows,
                             int64_t batches) {
    int64_t bytes = scratch_as_it_is(backend, pass, rows, batches);
    if (swm_joining_of(pass)) {
        const swm_pass joined = swm_joined_pass(pass);
        const swm_job job = swm_joined_job(pass, &(swm_job){.count = rows, .batches = batches});
        bytes = swm_max(bytes, scratch_as_it_is(backend, &joined, job.count, job.batches));
    }
    if (swm_may_swap(pass)) {
        const swm_pass swapped = swm_swapped_pass(pass);
        bytes = swm_max(bytes, scratch_as_it_is(backend, &swapped, rows, batches));
    }
    return swm_plus(bytes, swm_rearranged_bytes(backend->gpu, pass, swm_times(rows, batches)));
}

static swm_status launch(swm_kernel *kernel, const swm_job *job, swm_queue queue,
                         swm_error *error) {
    swm_variant *variant = NULL;
    SWM_TRY(find_variant(kernel, job, &variant, error));
    if (variant->scan_forwards) return swm_cuda_launch_scan(kernel, variant, job, queue, error);
    return (kernel->legs.count ? swm_cuda_launch_legs : swm_cuda_launch_job)(kernel, variant, job,
                                                                             queue, error);
}

static swm_status run(swm_kernel *kernel, const swm_job *job, swm_queue queue, swm_error *error) {
    swm_job rearranged;
    if (kernel->rearranger.function && swm_can_rearrange(kernel->pass, job)) {
        SWM_TRY(swm_rearrange(kernel->backend.gpu, &kernel->rearranger, kernel->pass, job, queue,
                              error));
        rearranged = swm_rearranged_job(kernel->pass, job);
        job = &rearranged;
    }
    if (kernel->joined && swm_can_join_job(kernel->pass, job)) {
        const swm_job joined = swm_joined_job(kernel->pass, job);
        return launch(kernel->joined, &joined, queue, error);
    }
    if (kernel->pass != &kernel->recast) return launch(kernel, job, queue, error);
    const swm_job swapped = swm_swapped_job(kernel->pass, job);
    return launch(kernel, &swapped, queue, error);
}

static swm_status finish(swm_kernel *kernel, int sink, const swm_target *target, int64_t slots,
                         swm_queue queue, swm_error *error) {
    return swm_cuda_finish(is_always_joined(kernel) ? kernel->joined : kernel, sink, target, slots,
                           queue, error);
}

static void describe(const swm_kernel *kernel, swm_text *text) {
    if (kernel->rearranger.function) swm_text_add(text, "a rearranged copy, then ");
    if (kernel->joined) kernel = kernel->joined;
    if (finds_peaks(kernel->pass)) {
        swm_text_add(text, "stretches of the buffer");
        return;
    }
    if (swm_has_scan(kernel->pass)) {
        const swm_scan_tiling *tiling = &kernel->variants->scan_tiling;
        swm_text_add(text, "segments of lines, loaded %s the axis, with %d thread%s for each",
                     tiling->transposes ? "along" : "across", tiling->sharers,
                     tiling->sharers == 1 ? "" : "s");
        return;
    }
    for (int i = 0; i < kernel->legs.count; i++)
        swm_text_add(text, i ? " x %d" : "transforms in legs of %d",
                     kernel->legs.of[i].rounds.length);
    if (kernel->legs.count) return;
    const swm_tiling *tiling = &kernel->variants->tiling;
    swm_text_add(text, "%s, in tiles of %d x %d", tiling->name, tiling->tile_rows,
                 tiling->tile_columns);
}

const swm_compute swm_cuda_compute = {
    .fusion = &swm_cuda_fusion,
    .prepare = prepare,
    .release = release,
    .describe = describe,
    .scratch_bytes = scratch_bytes,
    .memo_size = swm_cuda_memo_size,
    .run = run,
    .finish = finish,
    .count_peaks = swm_cuda_count_peaks,
    .write_peaks = swm_cuda_write_peaks,
    .carry_bursts = swm_cuda_carry_bursts,
};
