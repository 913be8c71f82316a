#include "base/memory.h"

#include "base/sizes.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20 };

void *swm_allocate(int64_t bytes) { return calloc(1, (size_t)swm_max(bytes, 1)); }

void *swm_allocate_block(int64_t bytes) {
    const int is_large = bytes >= INT64_C(2) * HUGE_PAGE;
    void *block = NULL;
    if (posix_memalign(&block, is_large ? HUGE_PAGE : SWM_ALIGNMENT, (size_t)swm_max(bytes, 1)))
        return NULL;
    /* Walking down a column touches a page for each record, which small pages make slow. */
    if (is_large) (void)madvise(block, (size_t)bytes, MADV_HUGEPAGE);
    return block;
}

void *swm_reallocate(void *memory, int64_t bytes) {
    return realloc(memory, (size_t)swm_max(bytes, 1));
}

void swm_free(void *memory) { free(memory); }

int64_t swm_host_memory_bytes(void) {
    const long pages = sysconf(_SC_PHYS_PAGES);
    return pages > 0 ? swm_times(pages, sysconf(_SC_PAGESIZE)) : SWM_TOO_LARGE;
}
