#include "cuda/cuda.h"

#include "base/error.h"
#include "cuda/runtime/cache.h"
#include "cuda/runtime/driver.h"
#include "cuda/runtime/nvrtc_search.h"

/* Without a driver, NVRTC is sought as for one of this version. */
enum { LATEST_CUDA = 13 };

static swm_status load_libraries(swm_error *error) {
    SWM_TRY(swm_driver_load(error));
    return swm_nvrtc_load(swm_cuda.major, error);
}

swm_status swm_cuda_backend(int device, int threads, swm_backend *backend, swm_error *error) {
    SWM_TRY(load_libraries(error));
    if (device < 0 || device >= swm_cuda.gpu_count)
        return swm_fail(error, SWM_ERROR_DEVICE,
                        "there is no cuda:%d; GPUs are numbered from 0, and this machine has %d",
                        device, swm_cuda.gpu_count);
    swm_gpu *gpu = &swm_cuda.gpus[device];
    SWM_TRY(swm_gpu_open(gpu, error));
    *backend = (swm_backend){.device = device,
                             .threads = threads,
                             .compute = &swm_cuda_compute,
                             .transport = &swm_cuda_transport,
                             .name = gpu->name,
                             .gpu = gpu};
    return SWM_OK;
}

int swm_cuda_device_count(void) { return load_libraries(NULL) == SWM_OK ? swm_cuda.gpu_count : 0; }

static void describe_gpu(const swm_gpu *gpu, swm_text *text) {
    swm_text_add(text, "cuda:%d: %s, sm_%d%s, %d multiprocessors, %.1f GiB\n", gpu->ordinal,
                 gpu->name, gpu->architecture,
                 gpu->architecture < SWM_OLDEST_ARCHITECTURE ? " (too old to use)" : "",
                 gpu->multiprocessors, (double)gpu->memory_bytes / (1 << 30));
}

void swm_cuda_describe(swm_text *text) {
    swm_error error;
    const bool has_driver = swm_driver_load(&error) == SWM_OK;
    for (int i = 0; has_driver && i < swm_cuda.gpu_count; i++)
        describe_gpu(&swm_cuda.gpus[i], text);
    if (has_driver)
        swm_text_add(text, "driver: CUDA %d.%d\n", swm_cuda.major, swm_cuda.minor);
    else
        swm_text_add(text, "driver: %s\n", error.message);
    if (swm_check_not_forked(NULL) != SWM_OK) return;
    swm_nvrtc_describe(has_driver ? swm_cuda.major : LATEST_CUDA, text);
    swm_text_add(text, "kernel cache: ");
    swm_text_add(text, "%s\n", swm_cache_folder(text) ? "" : "none; SWEEPMILL_CACHE can name one");
}
