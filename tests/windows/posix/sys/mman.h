/* Pages that cannot be touched until they are allowed, as the fences around test buffers need. */
#include <stddef.h>

void *VirtualAlloc(void *address, size_t bytes, unsigned long kind, unsigned long access);
int VirtualFree(void *address, size_t bytes, unsigned long kind);

enum { RESERVE = 0x2000, COMMIT = 0x1000, RELEASE = 0x8000, NO_ACCESS = 1, READ_AND_WRITE = 4 };

#define MAP_FAILED NULL
#define mmap(address, bytes, ...) VirtualAlloc(address, bytes, RESERVE, NO_ACCESS)
#define mprotect(address, bytes, access)                                                           \
    ((bytes) && !VirtualAlloc(address, bytes, COMMIT, READ_AND_WRITE))
#define munmap(address, bytes) VirtualFree(address, 0, RELEASE)
