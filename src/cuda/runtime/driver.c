#include "cuda/runtime/driver.h"

#include "base/error.h"
#include "base/files.h"
#include "base/library.h"
#include "base/sizes.h"
#include "system/memory.h"
#include "system/threads.h"

#include <stdatomic.h>

swm_driver swm_cuda;

static swm_lock lock;
static swm_once watching_forks;
static atomic_bool is_in_use;
static bool is_forked;

static void note_fork(void) { is_forked = is_in_use; }
static void watch_forks(void) { (void)swm_after_fork(note_fork); }

#define FORK_ADVICE                                                                                \
    "CUDA does not work in a process that was forked after its parent used CUDA; start the "       \
    "process afresh (in Python, with the 'spawn' method) or use the CPU"

swm_status swm_check_not_forked(swm_error *error) {
    return is_forked ? swm_fail(error, SWM_ERROR_DEVICE, FORK_ADVICE) : SWM_OK;
}

static swm_status check(unsigned result, const char *action, swm_error *error) {
    if (!result) return SWM_OK;
    const char *cause = NULL;
    if (swm_cuda.call.cuGetErrorString(result, &cause)) cause = "unknown error";
    const swm_status status =
        result == SWM_CUDA_ERROR_OUT_OF_MEMORY ? SWM_ERROR_MEMORY : SWM_ERROR_DEVICE;
    /* This is all that the driver says of a fork after another library used it. */
    const char *advice = result == SWM_CUDA_ERROR_NOT_INITIALIZED ? ". " FORK_ADVICE : "";
    return swm_fail(error, status, "CUDA could not %s: %s (error %u)%s", action, cause, result,
                    advice);
}

static swm_status open_library(swm_error *error) {
    static const char *const names[] = {SWM_DRIVER_FUNCTIONS(SWM_FUNCTION_NAME)};
    const char *chosen = swm_variable("SWEEPMILL_CUDA_DRIVER");
    swm_text failure = {0};
    swm_status status = SWM_OK;
    if (!swm_library_open(chosen ? chosen : swm_system.cuda_driver, names, SWM_COUNT(names),
                          &swm_cuda.call, &failure))
        status =
            swm_fail(error, SWM_ERROR_DEVICE, "no NVIDIA driver for CUDA %d or later was found:%s",
                     SWM_OLDEST_CUDA, failure.failed ? "" : failure.chars);
    swm_free(failure.chars);
    return status;
}

static unsigned read_gpu(int ordinal, swm_gpu *gpu) {
    int major = 0;
    int minor = 0;
    const struct {
        unsigned attribute;
        int *value;
    } facts[] = {
        {SWM_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major},
        {SWM_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor},
        {SWM_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &gpu->multiprocessors},
        {SWM_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, &gpu->threads_per_multiprocessor},
        {SWM_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &gpu->shared_bytes_per_block},
        {SWM_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR,
         &gpu->shared_bytes_per_multiprocessor},
        {SWM_CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, &gpu->has_pools},
    };
    unsigned result = swm_cuda.call.cuDeviceGet(&gpu->handle, ordinal);
    for (int i = 0; !result && i < SWM_COUNT(facts); i++)
        result =
            swm_cuda.call.cuDeviceGetAttribute(facts[i].value, facts[i].attribute, gpu->handle);
    if (!result) result = swm_cuda.call.cuDeviceTotalMem_v2(&gpu->memory_bytes, gpu->handle);
    if (!result)
        result = swm_cuda.call.cuDeviceGetName(gpu->name, sizeof gpu->name - 1, gpu->handle);
    gpu->ordinal = ordinal;
    gpu->architecture = 10 * major + minor;
    return result;
}

static swm_status list_gpus(swm_error *error) {
    int count = 0;
    SWM_TRY(check(swm_cuda.call.cuDeviceGetCount(&count), "count the GPUs", error));
    swm_gpu *gpus = swm_allocate(count * (int64_t)sizeof *gpus);
    if (!gpus) return swm_out_of_memory(error);
    unsigned result = 0;
    for (int i = 0; !result && i < count; i++) result = read_gpu(i, &gpus[i]);
    if (result) {
        swm_free(gpus);
        return check(result, "describe a GPU", error);
    }
    swm_cuda.gpu_count = count;
    swm_cuda.gpus = gpus;
    return SWM_OK;
}

static swm_status start_driver(swm_error *error) {
    SWM_TRY(open_library(error));
    int version = 0;
    SWM_TRY(check(swm_cuda.call.cuDriverGetVersion(&version), "give its version", error));
    swm_cuda.major = version / 1000;
    swm_cuda.minor = version % 1000 / 10;
    if (swm_cuda.major < SWM_OLDEST_CUDA)
        return swm_fail(error, SWM_ERROR_DEVICE,
                        "the NVIDIA driver is for CUDA %d.%d; update it to one for %d or later",
                        swm_cuda.major, swm_cuda.minor, SWM_OLDEST_CUDA);
    SWM_TRY(check(swm_cuda.call.cuInit(0), "start", error));
    return list_gpus(error);
}

swm_status swm_driver_load(swm_error *error) {
    SWM_TRY(swm_check_not_forked(error));
    swm_do_once(&watching_forks, watch_forks);
    swm_lock_enter(&lock);
    is_in_use = true;
    const swm_status status = swm_cuda.gpus ? SWM_OK : start_driver(error);
    is_in_use = status == SWM_OK;
    swm_lock_leave(&lock);
    return status;
}

swm_status swm_driver_find_gpu(const void *data, int *ordinal, swm_error *error) {
    SWM_TRY(swm_driver_load(error));
    return check(swm_cuda.call.cuPointerGetAttribute(
                     ordinal, SWM_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, swm_device_address(data)),
                 "find the GPU that holds an array", error);
}

/* The device's own pool returns its memory at each wait, and its settings are not ours to change.
 */
static unsigned create_pool(swm_gpu *gpu) {
    const swm_pool_properties properties = {.allocation_type = SWM_CU_MEM_ALLOCATION_TYPE_PINNED,
                                            .location_type = SWM_CU_MEM_LOCATION_TYPE_DEVICE,
                                            .device = gpu->ordinal};
    CUmemoryPool pool = NULL;
    unsigned result = swm_cuda.call.cuMemPoolCreate(&pool, (const void *)&properties);
    if (result) return result;
    uint64_t kept = UINT64_MAX;
    result =
        swm_cuda.call.cuMemPoolSetAttribute(pool, SWM_CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &kept);
    if (result)
        (void)swm_cuda.call.cuMemPoolDestroy(pool);
    else
        gpu->pool = pool;
    return result;
}

static swm_status create_setup_queue(swm_gpu *gpu, swm_error *error) {
    SWM_RETURN_ON_GPU(
        gpu, error, "create a stream",
        swm_cuda.call.cuStreamCreate((CUstream *)&gpu->setup_queue, SWM_CU_STREAM_NON_BLOCKING));
}

static swm_status complete_gpu(swm_gpu *gpu, swm_error *error) {
    if (!gpu->context) {
        CUcontext context = NULL;
        SWM_TRY(check(swm_cuda.call.cuDevicePrimaryCtxRetain(&context, gpu->handle), "open the GPU",
                      error));
        gpu->context = context;
    }
    if (!gpu->setup_queue) SWM_TRY(create_setup_queue(gpu, error));
    if (gpu->pool || !gpu->has_pools) return SWM_OK;
    SWM_RETURN_ON_GPU(gpu, error, "create a memory pool", create_pool(gpu));
}

swm_status swm_gpu_open(swm_gpu *gpu, swm_error *error) {
    if (gpu->architecture < SWM_OLDEST_ARCHITECTURE)
        return swm_fail(error, SWM_ERROR_DEVICE, "cuda:%d, %s, is sm_%d; sm_%d or later is needed",
                        gpu->ordinal, gpu->name, gpu->architecture, SWM_OLDEST_ARCHITECTURE);
    swm_lock_enter(&lock);
    const swm_status status = complete_gpu(gpu, error);
    swm_lock_leave(&lock);
    return status;
}

swm_status swm_gpu_enter(const swm_gpu *gpu, swm_visit *visit, swm_error *error) {
    SWM_TRY(swm_check_not_forked(error));
    CUcontext current = NULL;
    unsigned result = swm_cuda.call.cuCtxGetCurrent(&current);
    *visit = (swm_visit){current != gpu->context, SWM_CU_STREAM_CAPTURE_MODE_RELAXED};
    if (!result && visit->is_pushed) result = swm_cuda.call.cuCtxPushCurrent_v2(gpu->context);
    if (!result) (void)swm_cuda.call.cuThreadExchangeStreamCaptureMode(&visit->capture_mode);
    return check(result, "select the GPU", error);
}

swm_status swm_gpu_leave(swm_visit visit, unsigned result, const char *action, swm_error *error) {
    CUcontext ours = NULL;
    (void)swm_cuda.call.cuThreadExchangeStreamCaptureMode(&visit.capture_mode);
    if (visit.is_pushed) (void)swm_cuda.call.cuCtxPopCurrent_v2(&ours);
    return check(result, action, error);
}
