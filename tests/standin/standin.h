/* The parts of the stand-in. All but the compiler run under the driver's one lock. */
#ifndef STANDIN_STANDIN_H
#define STANDIN_STANDIN_H

#include "cuda/runtime/declarations.h"
#include "kernel_abi.h"

#include <stdbool.h>
#include <stdint.h>

#define DECLARE(NAME, ...) unsigned NAME(__VA_ARGS__);
SWM_DRIVER_FUNCTIONS(DECLARE)
SWM_NVRTC_FUNCTIONS(DECLARE)

enum { WARP = 32, MOST_THREADS = 1024, MOST_ARGUMENT_BYTES = 4096 };

/* ---- harness.c ---- */

/* The number in the variable `name`, or `usual`. */
long standin_setting(const char *name, long usual);
unsigned standin_random(void);
/* Fills memory with values that spoil a result. */
void standin_poison(void *data, size_t bytes);
void *standin_allocate(size_t bytes);
/* Counts a call, and says whether it is one that STANDIN_FAIL names. */
bool standin_should_fail(const char *function);
_Noreturn void standin_abort(const char *format, ...) __attribute__((format(printf, 1, 2)));

typedef struct standin_counters {
    _Atomic long calls, failures, compilations, launches;
    _Atomic long held; /* allocations, streams, events and programs */
} standin_counters;
extern standin_counters standin_counts;

/* ---- memory.c ---- */

typedef enum standin_place { PAGEABLE, PINNED, ON_DEVICE } standin_place;

size_t standin_total_bytes(void);
size_t standin_free_bytes(void);
/* NULL if the GPU is full. */
void *standin_map(standin_place place, size_t bytes);
void standin_unmap(standin_place place, const void *data);
standin_place standin_place_of(const void *address);
/* Whether the range lies within one allocation. */
bool standin_is_mapped(const void *address, size_t bytes);
/* The host can touch device memory only while queued work runs. */
void standin_expose_device(bool is_exposed);

/* ---- compiler.c ---- */

typedef struct standin_image {
    char magic[8];
    size_t size;
    char library[];
} standin_image;
#define STANDIN_MAGIC "standin"

/* ---- modules.c ---- */

struct CUmod_st {
    standin_image *image; /* NULL for code that only a real GPU runs */
    void *library;
    CUfunction functions;
};

struct CUfunc_st {
    char name[64];
    CUmodule module;
    const standin_kernel *kernel;
    unsigned most_shared_bytes;
    CUfunction next;
};

CUmodule standin_load_module(const void *image);
CUfunction standin_find_function(CUmodule module, const char *name);
/* Prints the source lines of the function's frames on the running stack. */
void standin_print_stack(CUfunction function);

/* ---- fibres.c and accesses.c ---- */

typedef struct standin_launch {
    CUfunction function;
    unsigned blocks, threads, shared_bytes;
    void *arguments;
} standin_launch;

/* The thread that is running. */
typedef struct standin_position {
    const standin_launch *launch;
    unsigned block, thread;
    unsigned barriers, warp_barriers; /* how many it has passed; `barriers` never starts again */
    const char *stack;
} standin_position;
extern standin_position standin_now;

enum { STACK_BYTES = 512 << 10 };

void standin_run(const standin_launch *launch);
/* Reports a fault of the running thread. */
_Noreturn void standin_fault(const char *format, ...) __attribute__((format(printf, 1, 2)));
void standin_begin_block(void);

/* ---- queues.c ---- */

/* A point in a stream's work. */
typedef struct standin_mark {
    CUstream stream;
    long position;
} standin_mark;

typedef struct standin_work {
    enum { LAUNCH, COPY, FILL, FOLLOW, FREE } kind;
    standin_launch launch;
    void *to;
    const void *from;
    size_t bytes;
    int value;
    standin_mark awaited;
    void *owned; /* freed when the work is done */
    struct standin_work *next;
} standin_work;

CUstream standin_create_stream(void);
void standin_destroy_stream(CUstream stream);
void standin_enqueue(CUstream stream, standin_work work);
standin_mark standin_end_of(CUstream stream);
bool standin_is_reached(standin_mark mark);
/* Does the work that the mark depends on, and no other. */
void standin_reach(standin_mark mark);
void standin_finish_all(void);

#endif
