/* Devices and their memory. */
#include "api/device.h"

#include "api/api.h"
#include "base/error.h"
#include "base/sizes.h"
#include "cpu/cpu.h"
#include "cuda/cuda.h"
#include "cuda/runtime/driver.h"
#include "system/memory.h"
#include "system/threads.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

swm_status swm_device_parse(const char *name, int *device, swm_error *error) {
    SWM_REQUIRE(name && device, error, "the device's name or number is NULL");
    const char *number = strncmp(name, "cuda:", 5) == 0 ? name + 5 : "";
    const size_t digits = strspn(number, "0123456789");
    if (strcmp(name, "auto") == 0)
        *device = SWM_DEVICE_AUTO;
    else if (strcmp(name, "cpu") == 0)
        *device = SWM_DEVICE_CPU;
    else if (strcmp(name, "cuda") == 0 || (digits >= 1 && digits <= 4 && !number[digits]))
        *device = (int)strtol(number, NULL, 10);
    else
        return swm_fail(error, SWM_ERROR_ARGUMENT,
                        "unknown device '%.40s'; write auto, cpu, cuda or cuda:N", name);
    return SWM_OK;
}

swm_status swm_open_backend(int device, int threads, swm_backend *backend, swm_error *error) {
    SWM_REQUIRE(device >= SWM_DEVICE_CPU, error,
                "the device must be SWM_DEVICE_CPU or a GPU's number");
    if (device != SWM_DEVICE_CPU) return swm_cuda_backend(device, threads, backend, error);
    *backend = swm_cpu_backend(threads);
    return SWM_OK;
}

int swm_gpu_count(void) { return swm_cuda_device_count(); }

void swm_describe_devices(char *text, size_t capacity) {
    const swm_backend cpu = swm_cpu_backend(swm_core_count());
    swm_text description = {0};
    swm_text_add(&description, "cpu: %s, %d threads\n", cpu.name, cpu.threads);
    swm_cuda_describe(&description);
    if (text) (void)snprintf(text, capacity, "%s", description.chars ? description.chars : "");
    swm_free(description.chars);
}

swm_status swm_memory_allocate(int device, swm_place place, int64_t bytes, void **data,
                               swm_error *error) {
    SWM_REQUIRE(data && bytes >= 0 && (unsigned)place <= SWM_ON_GPU, error,
                "allocating needs a place, a size of at least 0, and a pointer to set");
    *data = NULL;
    if (place == SWM_HOST) {
        *data = swm_allocate_block(bytes);
        return *data ? SWM_OK : swm_out_of_memory(error);
    }
    swm_backend backend;
    SWM_TRY(swm_open_backend(device, 1, &backend, error));
    return backend.transport->allocate(&backend, place, swm_max(bytes, 1), data, error);
}

void swm_memory_free(int device, swm_place place, void *data) {
    swm_backend backend;
    if (place == SWM_HOST)
        swm_free(data);
    else if (data && swm_open_backend(device, 1, &backend, NULL) == SWM_OK)
        backend.transport->free(&backend, place, data);
}

swm_status swm_memory_device(const void *data, int *device, swm_error *error) {
    return swm_driver_find_gpu(data, device, error);
}

swm_status swm_memory_copy(int device, void *to, const void *from, int64_t bytes,
                           swm_error *error) {
    if (bytes == 0) return SWM_OK;
    SWM_REQUIRE(to && from && bytes > 0, error,
                "copying needs two pointers and a size of at least 0");
    swm_backend backend;
    SWM_TRY(swm_open_backend(device, 1, &backend, error));
    return backend.transport->copy(&backend, to, from, bytes, NULL, error);
}

swm_status swm_device_wait(int device, void *cuda_stream, swm_error *error) {
    swm_backend backend;
    SWM_TRY(swm_open_backend(device, 1, &backend, error));
    return backend.transport->wait_for_queue(&backend, cuda_stream, error);
}

swm_status swm_device_order(int device, void *earlier_stream, void *later_stream,
                            swm_error *error) {
    if (device == SWM_DEVICE_CPU || earlier_stream == later_stream) return SWM_OK;
    swm_backend backend;
    swm_event *event = NULL;
    SWM_TRY(swm_open_backend(device, 1, &backend, error));
    SWM_TRY(backend.transport->create_event(&backend, &event, error));
    swm_status status = backend.transport->record(&backend, event, earlier_stream, error);
    if (status == SWM_OK) status = backend.transport->follow(&backend, later_stream, event, error);
    backend.transport->destroy_event(&backend, event);
    return status;
}
