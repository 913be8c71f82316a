/* A GPU's memory, queues and events. */
#include "base/error.h"
#include "base/sizes.h"
#include "cuda/runtime/driver.h"

#include <stdio.h>

#define RETURN_CALL(action, driver_call) SWM_RETURN_ON_GPU(backend->gpu, error, action, driver_call)

/* For releases, whose failure nobody could act on. */
#define CALL_QUIETLY(driver_call)                                                                  \
    do {                                                                                           \
        swm_visit visit;                                                                           \
        if (swm_gpu_enter(backend->gpu, &visit, NULL) == SWM_OK)                                   \
            (void)swm_gpu_leave(visit, driver_call, "", NULL);                                     \
    } while (0)

static const swm_driver_functions *const cuda = &swm_cuda.call;

/* Device memory comes from `pool`, unless that is NULL. */
static unsigned take_memory(swm_place place, CUmemoryPool pool, int64_t bytes, swm_queue queue,
                            void **data) {
    const size_t size = (size_t)swm_max(bytes, 1);
    if (place != SWM_ON_GPU) return cuda->cuMemHostAlloc(data, size, SWM_CU_MEMHOSTALLOC_PORTABLE);
    CUdeviceptr address = 0;
    const unsigned result = pool ? cuda->cuMemAllocFromPoolAsync(&address, size, pool, queue)
                                 : cuda->cuMemAlloc_v2(&address, size);
    if (!result) *data = (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
    return result;
}

static swm_status allocate(const swm_backend *backend, swm_place place, int64_t bytes, void **data,
                           swm_error *error) {
    char action[64];
    (void)snprintf(action, sizeof action, "allocate %lld bytes of %s memory", (long long)bytes,
                   place == SWM_ON_GPU ? "GPU" : "pinned");
    RETURN_CALL(action, take_memory(place, NULL, bytes, NULL, data));
}

static void release(const swm_backend *backend, swm_place place, void *data) {
    if (!data) return;
    CALL_QUIETLY(place == SWM_ON_GPU ? cuda->cuMemFree_v2(swm_device_address(data))
                                     : cuda->cuMemFreeHost(data));
}

static swm_status borrow(const swm_backend *backend, int64_t bytes, swm_queue queue, void **data,
                         swm_error *error) {
    RETURN_CALL("allocate a workspace on the GPU",
                take_memory(SWM_ON_GPU, backend->gpu->pool, bytes, queue, data));
}

static unsigned free_in_order(const swm_gpu *gpu, void *data, swm_queue queue) {
    if (gpu->pool) return cuda->cuMemFreeAsync(swm_device_address(data), queue);
    (void)cuda->cuStreamSynchronize(queue);
    return cuda->cuMemFree_v2(swm_device_address(data));
}

static void give_back(const swm_backend *backend, void *data, swm_queue queue) {
    if (data) CALL_QUIETLY(free_in_order(backend->gpu, data, queue));
}

static swm_status copy(const swm_backend *backend, void *to, const void *from, int64_t bytes,
                       swm_queue queue, swm_error *error) {
    if (bytes == 0) return SWM_OK;
    RETURN_CALL("copy", cuda->cuMemcpyAsync(swm_device_address(to), swm_device_address(from),
                                            (size_t)bytes, queue));
}

static unsigned measure_free_memory(int64_t *bytes) {
    size_t available = 0;
    size_t total = 0;
    const unsigned result = cuda->cuMemGetInfo_v2(&available, &total);
    *bytes = (int64_t)available;
    return result;
}

static swm_status available_bytes(const swm_backend *backend, int64_t *bytes, swm_error *error) {
    RETURN_CALL("measure the GPU's free memory", measure_free_memory(bytes));
}

static swm_status create_queue(const swm_backend *backend, swm_queue *queue, swm_error *error) {
    RETURN_CALL("create a stream",
                cuda->cuStreamCreate((CUstream *)queue, SWM_CU_STREAM_NON_BLOCKING));
}

static void destroy_queue(const swm_backend *backend, swm_queue queue) {
    if (queue) CALL_QUIETLY(cuda->cuStreamDestroy_v2(queue));
}

static swm_status wait_for_queue(const swm_backend *backend, swm_queue queue, swm_error *error) {
    RETURN_CALL("finish its work", cuda->cuStreamSynchronize(queue));
}

static swm_status create_event(const swm_backend *backend, swm_event **event, swm_error *error) {
    RETURN_CALL("create an event",
                cuda->cuEventCreate((CUevent *)event, SWM_CU_EVENT_DISABLE_TIMING));
}

static void destroy_event(const swm_backend *backend, swm_event *event) {
    if (event) CALL_QUIETLY(cuda->cuEventDestroy_v2((CUevent)event));
}

static swm_status record(const swm_backend *backend, swm_event *event, swm_queue queue,
                         swm_error *error) {
    RETURN_CALL("record an event", cuda->cuEventRecord((CUevent)event, queue));
}

static swm_status follow(const swm_backend *backend, swm_queue queue, swm_event *event,
                         swm_error *error) {
    RETURN_CALL("order two streams", cuda->cuStreamWaitEvent(queue, (CUevent)event, 0));
}

static unsigned query(swm_event *event, bool *happened) {
    const unsigned result = cuda->cuEventQuery((CUevent)event);
    *happened = !result;
    return result == SWM_CUDA_ERROR_NOT_READY ? 0 : result;
}

static swm_status has_happened(const swm_backend *backend, swm_event *event, bool *happened,
                               swm_error *error) {
    RETURN_CALL("finish its work", query(event, happened));
}

static swm_status wait_for_event(const swm_backend *backend, swm_event *event, swm_error *error) {
    RETURN_CALL("finish its work", cuda->cuEventSynchronize((CUevent)event));
}

static unsigned find_graph(swm_queue queue, void **graph) {
    unsigned status = 0;
    const unsigned result =
        cuda->cuStreamGetCaptureInfo_v2(queue, &status, NULL, (CUgraph *)graph, NULL, NULL);
    if (status != SWM_CU_STREAM_CAPTURE_STATUS_ACTIVE) *graph = NULL;
    return result;
}

static swm_status capturing_graph(const swm_backend *backend, swm_queue queue, void **graph,
                                  swm_error *error) {
    RETURN_CALL("tell whether a stream is captured", find_graph(queue, graph));
}

/* An object that the graph refuses is never released, so `on_end` is then never called. */
static unsigned add_user_object(CUgraph graph, void (*on_end)(void *), void *context) {
    CUuserObject object = NULL;
    const unsigned result = cuda->cuUserObjectCreate(&object, context, on_end, 1,
                                                     SWM_CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    return result ? result
                  : cuda->cuGraphRetainUserObject(graph, object, 1, SWM_CU_GRAPH_USER_OBJECT_MOVE);
}

static swm_status watch_graph(const swm_backend *backend, void *graph, void (*on_end)(void *),
                              void *context, swm_error *error) {
    RETURN_CALL("tie a plan to a graph", add_user_object(graph, on_end, context));
}

const swm_transport swm_cuda_transport = {
    .allocate = allocate,
    .free = release,
    .borrow = borrow,
    .give_back = give_back,
    .copy = copy,
    .available_bytes = available_bytes,
    .create_queue = create_queue,
    .destroy_queue = destroy_queue,
    .wait_for_queue = wait_for_queue,
    .create_event = create_event,
    .destroy_event = destroy_event,
    .record = record,
    .follow = follow,
    .has_happened = has_happened,
    .wait_for_event = wait_for_event,
    .capturing_graph = capturing_graph,
    .watch_graph = watch_graph,
};
