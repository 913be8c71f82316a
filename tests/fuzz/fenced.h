/* Buffers beside memory that may not be touched: a guard page on the CPU, and on a GPU the bounds
 * of an allocation, which the stand-in and compute-sanitizer check. */
#ifndef TESTS_FUZZ_FENCED_H
#define TESTS_FUZZ_FENCED_H

#include <sweepmill.h>

typedef struct fenced {
    int device;
    swm_place place;
    char *data, *allocation;
    int64_t bytes, allocated;
} fenced;

/* The buffer ends at the fence if `lead` is positive, and else starts there. On a GPU it lies
 * `lead` bytes past an aligned address. Each of its bytes is `fill`. */
fenced fenced_create(int device, int64_t bytes, int lead, int fill);
void fenced_write(const fenced *buffer, const void *from);
/* A copy on the host, to be freed. */
char *fenced_read(const fenced *buffer);
void fenced_destroy(const fenced *buffer);

#endif
