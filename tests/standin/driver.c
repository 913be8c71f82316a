/* The driver's functions, with the limits and errors of CUDA's reference. */
#include "standin.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    INVALID_VALUE = 1,
    NO_DEVICE = 100,
    INVALID_DEVICE = 101,
    INVALID_IMAGE = 200,
    INVALID_CONTEXT = 201,
    NOT_FOUND = 500,
    NOT_SUPPORTED = 801,
    UNKNOWN = 999
};

enum { RESERVED_SHARED_BYTES = 1024, THREADS_PER_MULTIPROCESSOR = 1024 };

struct CUevent_st {
    standin_mark mark;
    bool was_queried;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic pid_t started_in;
static char the_context, the_pool;
static _Thread_local int context_depth;
static _Thread_local unsigned capture_mode;

static int take_lock(void) { return pthread_mutex_lock(&lock); }
static void drop_lock(const int *held __attribute__((unused))) { pthread_mutex_unlock(&lock); }

#define STARTED_CALL()                                                                             \
    if (started_in != getpid()) return SWM_CUDA_ERROR_NOT_INITIALIZED;                             \
    if (standin_should_fail(__func__)) return UNKNOWN

/* Releases are never made to fail, so what is still held at the end is the caller's leak. */
#define RELEASING_CALL()                                                                           \
    if (!context_depth) standin_abort("%s is called with no context", __func__);                   \
    if (capture_mode != SWM_CU_STREAM_CAPTURE_MODE_RELAXED)                                        \
        standin_abort("%s could spoil the capture of a graph", __func__);                          \
    const int held __attribute__((cleanup(drop_lock), unused)) = take_lock()

#define CALL()                                                                                     \
    STARTED_CALL();                                                                                \
    RELEASING_CALL()

static void *pointer(CUdeviceptr address) {
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

static int shared_bytes_per_block(void) {
    return (int)standin_setting("STANDIN_SHARED_BYTES", 64 << 10);
}

/* ---- The device and its context ---- */

unsigned cuInit(unsigned flags) {
    if (!started_in) started_in = getpid();
    STARTED_CALL();
    return flags ? INVALID_VALUE : standin_setting("STANDIN_GPUS", 1) ? 0 : NO_DEVICE;
}

unsigned cuDriverGetVersion(int *version) {
    *version = (int)standin_setting("STANDIN_CUDA", 13000);
    return 0;
}

unsigned cuGetErrorString(unsigned code, const char **text) {
    *text = code == SWM_CUDA_ERROR_OUT_OF_MEMORY ? "out of memory"
            : code == NO_DEVICE                  ? "no CUDA-capable device is detected"
            : code == INVALID_VALUE              ? "invalid argument"
                                                 : "the stand-in refused";
    return 0;
}

unsigned cuDeviceGetCount(int *count) {
    STARTED_CALL();
    *count = 1;
    return 0;
}

unsigned cuDeviceGet(int *device, int ordinal) {
    STARTED_CALL();
    *device = 0;
    return ordinal ? INVALID_DEVICE : 0;
}

unsigned cuDeviceGetName(char *name, int capacity, int device) {
    STARTED_CALL();
    snprintf(name, (size_t)capacity, "Stand-in GPU");
    return device ? INVALID_DEVICE : 0;
}

static long attribute_value(unsigned attribute) {
    const long architecture = standin_setting("STANDIN_ARCHITECTURE", 90);
    switch (attribute) {
    case SWM_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return architecture / 10;
    case SWM_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return architecture % 10;
    case SWM_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
        return standin_setting("STANDIN_MULTIPROCESSORS", 3);
    case SWM_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
        return standin_setting("STANDIN_THREADS", THREADS_PER_MULTIPROCESSOR);
    case SWM_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return shared_bytes_per_block();
    case SWM_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR:
        return shared_bytes_per_block() + RESERVED_SHARED_BYTES;
    case SWM_CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED: return standin_setting("STANDIN_POOLS", 1);
    default: standin_abort("the attribute %u is not known", attribute);
    }
}

unsigned cuDeviceGetAttribute(int *value, unsigned attribute, int device) {
    STARTED_CALL();
    *value = (int)attribute_value(attribute);
    return device ? INVALID_DEVICE : 0;
}

unsigned cuDeviceTotalMem_v2(size_t *bytes, int device) {
    STARTED_CALL();
    *bytes = standin_total_bytes();
    return device ? INVALID_DEVICE : 0;
}

unsigned cuDevicePrimaryCtxRetain(CUcontext *context, int device) {
    STARTED_CALL();
    *context = (CUcontext)&the_context;
    return device ? INVALID_DEVICE : 0;
}

unsigned cuCtxGetCurrent(CUcontext *context) {
    if (started_in != getpid()) return SWM_CUDA_ERROR_NOT_INITIALIZED;
    *context = context_depth ? (CUcontext)&the_context : NULL;
    return 0;
}

unsigned cuCtxPushCurrent_v2(CUcontext context) {
    if (context != (CUcontext)&the_context) return INVALID_CONTEXT;
    context_depth++;
    standin_counts.held++;
    return 0;
}

unsigned cuCtxPopCurrent_v2(CUcontext *context) {
    if (!context_depth) return INVALID_CONTEXT;
    *context = (CUcontext)&the_context;
    context_depth--;
    standin_counts.held--;
    return 0;
}

/* ---- Kernels ---- */

unsigned cuModuleLoadData(CUmodule *module, const void *image) {
    CALL();
    *module = standin_load_module(image);
    return *module ? 0 : INVALID_IMAGE;
}

unsigned cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    CALL();
    *function = standin_find_function(module, name);
    return *function ? 0 : NOT_FOUND;
}

unsigned cuFuncGetAttribute(int *value, unsigned attribute, CUfunction function) {
    CALL();
    if (attribute != SWM_CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES || !function) return INVALID_VALUE;
    *value = (int)standin_setting("STANDIN_SPILLED_BYTES", 0);
    return 0;
}

unsigned cuFuncSetAttribute(CUfunction function, unsigned attribute, int value) {
    CALL();
    if (attribute != SWM_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES ||
        value > shared_bytes_per_block())
        return INVALID_VALUE;
    function->most_shared_bytes = (unsigned)value;
    return 0;
}

unsigned cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function, int threads,
                                                     size_t shared_bytes) {
    CALL();
    if (threads < 1) return INVALID_VALUE;
    const long by_threads =
        attribute_value(SWM_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR) / threads;
    const long by_memory =
        attribute_value(SWM_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) /
        ((long)shared_bytes + RESERVED_SHARED_BYTES);
    *blocks = (int)(by_threads < by_memory ? by_threads : by_memory);
    if (shared_bytes > function->most_shared_bytes) *blocks = 0;
    return 0;
}

unsigned cuLaunchKernelEx(const struct CUlaunchConfig_st *given, CUfunction function,
                          void **arguments, void **extra) {
    CALL();
    const swm_launch_config *config = (const swm_launch_config *)given;
    const unsigned blocks = config->grid[0], threads = config->block[0];
    const unsigned shared_bytes = config->shared_bytes;
    const standin_kernel *kernel = function->kernel;
    if (!kernel) return 0; /* real NVRTC built it, so it cannot run here */
    if (extra || config->grid[1] * config->grid[2] * config->block[1] * config->block[2] != 1)
        return NOT_SUPPORTED;
    if (blocks < 1 || blocks > INT32_MAX || threads < 1 || threads > MOST_THREADS ||
        threads > kernel->most_threads || shared_bytes > function->most_shared_bytes ||
        kernel->argument_bytes > MOST_ARGUMENT_BYTES)
        return INVALID_VALUE;
    void *kept =
        memcpy(standin_allocate(kernel->argument_bytes), *arguments, kernel->argument_bytes);
    const standin_launch launch = {function, blocks, threads, shared_bytes, kept};
    standin_enqueue(config->stream,
                    (standin_work){.kind = LAUNCH, .launch = launch, .owned = kept});
    standin_counts.launches++;
    return 0;
}

/* ---- Memory ---- */

unsigned cuMemGetInfo_v2(size_t *available, size_t *total) {
    CALL();
    *available = standin_free_bytes();
    *total = standin_total_bytes();
    return 0;
}

static unsigned allocate(standin_place place, size_t bytes, void *address) {
    if (!bytes) return INVALID_VALUE;
    if (bytes > standin_free_bytes()) standin_finish_all();
    const void *data = standin_map(place, bytes);
    if (!data) return SWM_CUDA_ERROR_OUT_OF_MEMORY;
    memcpy(address, &data, sizeof data);
    standin_counts.held++;
    return 0;
}

static unsigned release(standin_place place, const void *data) {
    standin_finish_all();
    standin_unmap(place, data);
    standin_counts.held--;
    return 0;
}

unsigned cuMemAlloc_v2(CUdeviceptr *address, size_t bytes) {
    CALL();
    return allocate(ON_DEVICE, bytes, address);
}

unsigned cuMemFree_v2(CUdeviceptr address) {
    RELEASING_CALL();
    return release(ON_DEVICE, pointer(address));
}

unsigned cuMemHostAlloc(void **data, size_t bytes, unsigned flags __attribute__((unused))) {
    CALL();
    return allocate(PINNED, bytes, data);
}

unsigned cuMemFreeHost(void *data) {
    RELEASING_CALL();
    return release(PINNED, data);
}

unsigned cuMemPoolCreate(CUmemoryPool *pool, const struct CUmemPoolProps_st *properties) {
    CALL();
    *pool = (CUmemoryPool)&the_pool;
    return properties && standin_setting("STANDIN_POOLS", 1) ? 0 : NOT_SUPPORTED;
}

unsigned cuMemPoolDestroy(CUmemoryPool pool) { return pool ? 0 : INVALID_VALUE; }

unsigned cuMemPoolSetAttribute(CUmemoryPool pool, unsigned attribute, void *value) {
    CALL();
    return pool && value && attribute == SWM_CU_MEMPOOL_ATTR_RELEASE_THRESHOLD ? 0 : INVALID_VALUE;
}

unsigned cuMemAllocFromPoolAsync(CUdeviceptr *address, size_t bytes, CUmemoryPool pool,
                                 CUstream stream __attribute__((unused))) {
    CALL();
    return pool ? allocate(ON_DEVICE, bytes, address) : INVALID_VALUE;
}

unsigned cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
    RELEASING_CALL();
    standin_enqueue(stream, (standin_work){.kind = FREE, .to = pointer(address)});
    standin_counts.held--;
    return 0;
}

unsigned cuPointerGetAttribute(void *value, unsigned attribute, CUdeviceptr address) {
    STARTED_CALL();
    const int held __attribute__((cleanup(drop_lock), unused)) = take_lock();
    if (attribute != SWM_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL ||
        standin_place_of(pointer(address)) == PAGEABLE)
        return INVALID_VALUE;
    *(int *)value = 0;
    return 0;
}

/* Pageable memory is read, or written, before the call returns. */
unsigned cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
    CALL();
    standin_work copy = {.kind = COPY, .to = pointer(to), .from = pointer(from), .bytes = bytes};
    if (standin_place_of(copy.from) == PAGEABLE)
        copy.from = copy.owned = memcpy(standin_allocate(bytes), copy.from, bytes);
    standin_enqueue(stream, copy);
    if (standin_place_of(copy.to) == PAGEABLE) standin_reach(standin_end_of(stream));
    return 0;
}

unsigned cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream) {
    CALL();
    if (standin_place_of(pointer(to)) == PAGEABLE) return INVALID_VALUE;
    standin_enqueue(
        stream, (standin_work){.kind = FILL, .to = pointer(to), .bytes = bytes, .value = value});
    return 0;
}

/* ---- Capture. No stream is ever captured here, but each call must be ready for that. ---- */

unsigned cuThreadExchangeStreamCaptureMode(unsigned *mode) {
    const unsigned before = capture_mode;
    capture_mode = *mode;
    *mode = before;
    return 0;
}

unsigned cuStreamGetCaptureInfo_v2(CUstream stream, unsigned *status, uint64_t *id, CUgraph *graph,
                                   const CUgraphNode **dependencies, size_t *dependency_count) {
    CALL();
    *status = 0;
    return stream && graph && !id && !dependencies && !dependency_count ? 0 : NOT_SUPPORTED;
}

unsigned cuUserObjectCreate(CUuserObject *object, void *data, void (*destroy)(void *),
                            unsigned references, unsigned flags) {
    (void)object, (void)data, (void)destroy, (void)references, (void)flags;
    return NOT_SUPPORTED;
}

unsigned cuGraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned count,
                                 unsigned flags) {
    (void)graph, (void)object, (void)count, (void)flags;
    return NOT_SUPPORTED;
}

/* ---- Streams and events ---- */

unsigned cuStreamCreate(CUstream *stream, unsigned flags) {
    CALL();
    if (flags != SWM_CU_STREAM_NON_BLOCKING) return NOT_SUPPORTED;
    *stream = standin_create_stream();
    /* The first is the GPU's own, for the life of the process. */
    static bool has_first;
    standin_counts.held += has_first;
    has_first = true;
    return 0;
}

unsigned cuStreamDestroy_v2(CUstream stream) {
    RELEASING_CALL();
    standin_destroy_stream(stream);
    standin_counts.held--;
    return 0;
}

unsigned cuStreamSynchronize(CUstream stream) {
    CALL();
    standin_reach(standin_end_of(stream));
    return 0;
}

unsigned cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
    CALL();
    if (flags) return INVALID_VALUE;
    standin_enqueue(stream, (standin_work){.kind = FOLLOW, .awaited = event->mark});
    return 0;
}

unsigned cuEventCreate(CUevent *event, unsigned flags __attribute__((unused))) {
    CALL();
    *event = standin_allocate(sizeof **event);
    standin_counts.held++;
    return 0;
}

unsigned cuEventDestroy_v2(CUevent event) {
    RELEASING_CALL();
    free(event);
    standin_counts.held--;
    return 0;
}

unsigned cuEventRecord(CUevent event, CUstream stream) {
    CALL();
    *event = (struct CUevent_st){standin_end_of(stream), false};
    return 0;
}

/* Whoever asks twice is taken to be waiting. */
unsigned cuEventQuery(CUevent event) {
    CALL();
    if (event->was_queried) standin_reach(event->mark);
    event->was_queried = true;
    return standin_is_reached(event->mark) ? 0 : SWM_CUDA_ERROR_NOT_READY;
}

unsigned cuEventSynchronize(CUevent event) {
    CALL();
    standin_reach(event->mark);
    return 0;
}
