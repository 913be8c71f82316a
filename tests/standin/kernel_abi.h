/* What a kernel that is built for the host and the stand-in driver know of each other. */
#ifndef STANDIN_KERNEL_ABI_H
#define STANDIN_KERNEL_ABI_H

#include <stddef.h>

/* A module exports one of these under each kernel's name. */
typedef struct standin_kernel {
    void (*entry)(const void *arguments);
    size_t argument_bytes;
    unsigned most_threads;
    const char *module_start, *module_end;
} standin_kernel;

typedef struct standin_index {
    unsigned x;
} standin_index;

standin_index standin_thread(void) __attribute__((const));
standin_index standin_block(void) __attribute__((const));
standin_index standin_grid(void) __attribute__((const));
char *standin_shared(void) __attribute__((const));

/* Threads that meet must have come from the same `line`. */
void standin_sync_block(int line);
void standin_sync_warp(int line);
unsigned standin_shuffle(unsigned word, int lane, int line);
unsigned standin_ballot(int vote, int line);

void standin_read(const void *address, size_t bytes);
void standin_write(const void *address, size_t bytes);
void standin_load_global(void *to, const void *from, size_t bytes);
void standin_atomic_add(void *counter, unsigned long long amount, size_t bytes);
void standin_start_copy(void *to, const void *global);
void standin_finish_copies(void);

#endif
