/* The host's side of kernels/peaks.cu and kernels/bursts.cu. */
#include "base/error.h"
#include "base/memory.h"
#include "cuda/kernel.h"
#include "cuda/traits.h"
#include "plan/bursts.h"

#include <stdio.h>

enum { SHARED_BYTES = sizeof(swm_peak_shared) };

static int threads_of(const swm_kernel *kernel, swm_function *const *function) {
    return function == &kernel->write_peaks ? SWM_PEAK_WRITERS : SWM_THREADS;
}

static bool finds_bursts(const swm_pass *pass) { return pass->sinks[0].peaks.are_bursts; }

swm_status swm_cuda_prepare_peaks(swm_kernel *kernel, swm_error *error) {
    swm_gpu *gpu = kernel->backend.gpu;
    char header[80];
    (void)snprintf(header, sizeof header, "typedef %s Value;\nconstexpr int MOST_RESIDENT = %d;\n",
                   swm_type_name(kernel->pass->inputs[0].encoding),
                   gpu->threads_per_multiprocessor / SWM_THREADS);
    swm_module *module = NULL;
    const bool has_bursts = finds_bursts(kernel->pass);
    SWM_TRY(swm_module_load(gpu, has_bursts ? "cuda/kernels/bursts.cu" : "cuda/kernels/peaks.cu",
                            header, &module, error));
    const struct {
        const char *name;
        swm_function **function;
        bool is_there;
    } all[] = {{"mark_values", &kernel->mark_values, true},
               {"find_peaks", &kernel->find_peaks, true},
               {"scan_peaks", &kernel->scan_peaks, true},
               {"write_peaks", &kernel->write_peaks, true},
               {"build_tier", &kernel->build_tier, has_bursts},
               {"carry_tails", &kernel->carry_tails, has_bursts}};
    for (int i = 0; i < SWM_COUNT(all); i++)
        if (all[i].is_there)
            SWM_TRY(swm_module_function(gpu, module, all[i].name,
                                        threads_of(kernel, all[i].function), SHARED_BYTES,
                                        all[i].function, NULL, error));
    return SWM_OK;
}

/* Bursts may also end in the row after the last. */
static int64_t block_count(const swm_pass *pass, int64_t rows) {
    return swm_divide_up(swm_times(rows + finds_bursts(pass), pass->channels * pass->samples),
                         SWM_PEAK_BLOCK);
}

static int64_t offset_bytes(int64_t blocks) {
    return swm_round_up((blocks + 1) * (int64_t)sizeof(i64), SWM_ALIGNMENT);
}

/* The offsets, the peaks' bits, the marks, and any pyramid. */
int64_t swm_cuda_peak_scratch_bytes(const swm_pass *pass, int64_t rows) {
    const int64_t blocks = block_count(pass, rows);
    return swm_plus(offset_bytes(blocks) + 2 * blocks * (SWM_PEAK_BLOCK / 8),
                    finds_bursts(pass) ? swm_burst_pyramid_bytes(pass, rows) : 0);
}

static swm_peak_arguments arguments_for(const swm_pass *pass, const swm_job *job) {
    const int64_t blocks = block_count(pass, job->count), words = blocks * SWM_PEAK_WORDS;
    u32 *const found = (u32 *)((char *)job->scratch + offset_bytes(blocks));
    swm_peak_arguments arguments = {.values = job->inputs[0].data,
                                    .count = job->count * pass->channels * pass->samples,
                                    .samples = pass->samples,
                                    .channels = pass->channels,
                                    .first_record = job->first,
                                    .level = pass->sinks[0].peaks.level,
                                    .release = pass->sinks[0].peaks.release,
                                    .marks = job->marks ? (u32 *)job->marks : found + words,
                                    .found = found,
                                    .offsets = job->scratch,
                                    .blocks = blocks};
    if (finds_bursts(pass))
        arguments.bursts = swm_burst_search_of(pass, job, arguments.marks, found + 2 * words);
    return arguments;
}

static swm_status launch(const swm_kernel *kernel, swm_function *const *function, int64_t blocks,
                         const swm_peak_arguments *arguments, swm_queue queue, swm_error *error) {
    const swm_launch request = {*function, blocks, threads_of(kernel, function), SHARED_BYTES,
                                .arguments = arguments};
    return swm_gpu_launch(kernel->backend.gpu, &request, queue, error);
}

swm_status swm_cuda_count_peaks(swm_kernel *kernel, const swm_job *job, swm_queue queue,
                                int64_t *count, swm_error *error) {
    const swm_backend *backend = &kernel->backend;
    swm_peak_arguments arguments = arguments_for(kernel->pass, job);
    if (!job->marks && job->count > 0)
        SWM_TRY(launch(kernel, &kernel->mark_values,
                       swm_divide_up(arguments.count, INT64_C(32) * SWM_THREADS), &arguments, queue,
                       error));
    for (; arguments.tier < arguments.bursts.tier_count; arguments.tier++)
        SWM_TRY(
            launch(kernel, &kernel->build_tier,
                   swm_divide_up(swm_tails_in_tier(&arguments.bursts, arguments.tier), SWM_THREADS),
                   &arguments, queue, error));
    SWM_TRY(launch(kernel, &kernel->find_peaks, arguments.blocks, &arguments, queue, error));
    SWM_TRY(launch(kernel, &kernel->scan_peaks, 1, &arguments, queue, error));
    SWM_TRY(backend->transport->copy(backend, count, arguments.offsets + arguments.blocks,
                                     sizeof *count, queue, error));
    return backend->transport->wait_for_queue(backend, queue, error);
}

swm_status swm_cuda_write_peaks(swm_kernel *kernel, const swm_job *job, int64_t first,
                                int64_t count, f64 *table, swm_queue queue, swm_error *error) {
    swm_peak_arguments arguments = arguments_for(kernel->pass, job);
    arguments.table = table;
    arguments.first_peak = first;
    arguments.stop_peak = first + count;
    return launch(kernel, &kernel->write_peaks, arguments.blocks, &arguments, queue, error);
}

swm_status swm_cuda_carry_bursts(swm_kernel *kernel, const swm_job *job, swm_queue queue,
                                 swm_error *error) {
    const swm_peak_arguments arguments = arguments_for(kernel->pass, job);
    return launch(kernel, &kernel->carry_tails,
                  swm_divide_up(arguments.bursts.columns, SWM_THREADS), &arguments, queue, error);
}
