#include "cuda/runtime/module.h"

#include "base/error.h"
#include "cuda/runtime/compiler.h"
#include "cuda/runtime/driver.h"
#include "system/memory.h"
#include "system/threads.h"

/* A kernel may use this much shared memory without asking. */
enum { USUAL_SHARED_BYTES = 48 << 10 };

struct swm_module {
    swm_hash key;
    const swm_gpu *gpu;
    CUmodule handle;
    swm_lock loading; /* guards `handle`, so that different modules compile side by side */
    swm_module *next;
};

static const swm_driver_functions *const cuda = &swm_cuda.call;

static swm_module *find_or_add(const swm_gpu *gpu, swm_hash key) {
    static swm_lock lock;
    static swm_module *modules;
    swm_lock_enter(&lock);
    swm_module *module = modules;
    while (module && (module->key != key || module->gpu != gpu)) module = module->next;
    if (!module && (module = swm_allocate(sizeof *module))) {
        *module = (swm_module){key, gpu, NULL, {{0}}, modules};
        modules = module;
    }
    swm_lock_leave(&lock);
    return module;
}

static swm_status load_image(swm_module *module, const swm_bytes *image, swm_error *error) {
    SWM_RETURN_ON_GPU(module->gpu, error, "load a kernel",
                      cuda->cuModuleLoadData(&module->handle, image->data));
}

static bool load_cached(swm_module *module) {
    swm_bytes image = {0};
    const bool is_loaded = !swm_dump_folder() && swm_cache_read(module->key, &image) &&
                           load_image(module, &image, NULL) == SWM_OK;
    swm_free(image.data);
    return is_loaded;
}

static swm_status load(swm_module *module, const swm_compilation *compilation, swm_error *error) {
    if (module->handle || load_cached(module)) return SWM_OK;
    swm_bytes image;
    SWM_TRY(swm_compile(compilation, &image, error));
    const swm_status status = load_image(module, &image, error);
    if (status == SWM_OK) swm_cache_write(module->key, &image);
    swm_free(image.data);
    return status;
}

swm_status swm_module_load(swm_gpu *gpu, const char *file, const char *generated,
                           swm_module **module, swm_error *error) {
    SWM_TRY(swm_check_not_forked(error));
    const swm_compilation compilation = {file, generated, gpu->architecture};
    swm_module *found = find_or_add(gpu, swm_compilation_key(&compilation));
    if (!found) return swm_out_of_memory(error);
    swm_lock_enter(&found->loading);
    const swm_status status = load(found, &compilation, error);
    if (status == SWM_OK)
        *module = found;
    else
        found->handle = NULL;
    swm_lock_leave(&found->loading);
    return status;
}

static unsigned find_function(const swm_module *module, const char *name, int threads,
                              int shared_bytes, swm_function **function, int *resident) {
    CUfunction handle = NULL;
    unsigned result = cuda->cuModuleGetFunction(&handle, module->handle, name);
    /* Plans share the function, so its allowance is never one plan's own need. */
    if (!result && shared_bytes > USUAL_SHARED_BYTES)
        result =
            cuda->cuFuncSetAttribute(handle, SWM_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                     module->gpu->shared_bytes_per_block);
    if (!result && resident)
        result = cuda->cuOccupancyMaxActiveBlocksPerMultiprocessor(resident, handle, threads,
                                                                   (size_t)shared_bytes);
    if (!result) *function = (swm_function *)handle;
    return result;
}

swm_status swm_module_function(swm_gpu *gpu, swm_module *module, const char *name, int threads,
                               int shared_bytes, swm_function **function, int *resident,
                               swm_error *error) {
    if (shared_bytes > gpu->shared_bytes_per_block)
        return swm_fail(error, SWM_ERROR_DEVICE,
                        "the kernel %s needs %d bytes of shared memory, and %s has %d", name,
                        shared_bytes, gpu->name, gpu->shared_bytes_per_block);
    SWM_RETURN_ON_GPU(gpu, error, "prepare a kernel",
                      find_function(module, name, threads, shared_bytes, function, resident));
}

swm_status swm_spilled_bytes(swm_gpu *gpu, swm_function *function, int *bytes, swm_error *error) {
    SWM_RETURN_ON_GPU(gpu, error, "prepare a kernel",
                      cuda->cuFuncGetAttribute(bytes, SWM_CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
                                               (CUfunction)function));
}

swm_status swm_gpu_launch(swm_gpu *gpu, const swm_launch *launch, swm_queue queue,
                          swm_error *error) {
    if (launch->blocks == 0) return SWM_OK;
    if (launch->blocks > INT32_MAX)
        return swm_fail(error, SWM_ERROR_DEVICE, "a grid of %lld blocks is past CUDA's limit",
                        (long long)launch->blocks);
    void *arguments[] = {(void *)launch->arguments};
    /* See follow_earlier_kernel in kernels/device.cuh. NVRTC 12 and later know sm_90. */
    swm_launch_attribute early = {SWM_CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, {1}};
    const swm_launch_config config = {.grid = {(unsigned)launch->blocks, 1, 1},
                                      .block = {(unsigned)launch->threads, 1, 1},
                                      .shared_bytes = (unsigned)launch->shared_bytes,
                                      .stream = queue,
                                      .attributes = &early,
                                      .attribute_count = gpu->architecture >= 90 && !launch->waits};
    SWM_RETURN_ON_GPU(gpu, error, "launch a kernel",
                      cuda->cuLaunchKernelEx((const struct CUlaunchConfig_st *)&config,
                                             (CUfunction)launch->function, arguments, NULL));
}

swm_status swm_gpu_clear(swm_gpu *gpu, void *data, int64_t bytes, swm_queue queue,
                         swm_error *error) {
    if (bytes == 0) return SWM_OK;
    SWM_RETURN_ON_GPU(gpu, error, "clear memory",
                      cuda->cuMemsetD8Async(swm_device_address(data), 0, (size_t)bytes, queue));
}
