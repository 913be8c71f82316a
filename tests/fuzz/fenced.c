#include "fenced.h"

#undef NDEBUG
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* A whole number of pages on any machine. */
static const int64_t guard = 64 << 10;

static void map_between_guards(fenced *buffer, bool is_at_end) {
    const int64_t inside = (buffer->bytes + guard - 1) / guard * guard;
    buffer->allocated = inside + 2 * guard;
    buffer->allocation =
        mmap(NULL, (size_t)buffer->allocated, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert(buffer->allocation != MAP_FAILED);
    assert(mprotect(buffer->allocation + guard, (size_t)inside, PROT_READ | PROT_WRITE) == 0);
    buffer->data = buffer->allocation + guard + (is_at_end ? inside - buffer->bytes : 0);
}

static void copy(const fenced *buffer, void *to, const void *from) {
    assert(swm_memory_copy(buffer->device, to, from, buffer->bytes, NULL) == SWM_OK);
    assert(swm_device_wait(buffer->device, NULL, NULL) == SWM_OK);
}

fenced fenced_create(int device, int64_t bytes, int lead, int fill) {
    fenced buffer = {device, device == SWM_DEVICE_CPU ? SWM_HOST : SWM_ON_GPU, .bytes = bytes};
    if (device == SWM_DEVICE_CPU) {
        map_between_guards(&buffer, lead > 0);
        memset(buffer.data, fill, (size_t)bytes);
        return buffer;
    }
    void *allocation = NULL, *filling = malloc((size_t)bytes + 1);
    assert(filling && !swm_memory_allocate(device, SWM_ON_GPU, lead + bytes, &allocation, NULL));
    buffer.allocation = allocation;
    buffer.data = buffer.allocation + lead;
    fenced_write(&buffer, memset(filling, fill, (size_t)bytes));
    free(filling);
    return buffer;
}

void fenced_write(const fenced *buffer, const void *from) { copy(buffer, buffer->data, from); }

char *fenced_read(const fenced *buffer) {
    char *bytes = malloc((size_t)buffer->bytes + 1);
    assert(bytes);
    copy(buffer, bytes, buffer->data);
    return bytes;
}

void fenced_destroy(const fenced *buffer) {
    if (buffer->device == SWM_DEVICE_CPU)
        munmap(buffer->allocation, (size_t)buffer->allocated);
    else
        swm_memory_free(buffer->device, SWM_ON_GPU, buffer->allocation);
}
