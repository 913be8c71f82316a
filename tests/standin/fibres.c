/* Runs a grid one block at a time, each thread as a fibre. A warp runs as far ahead of the others
 * as barriers let it, and the order of blocks, warps and lanes varies. */
#include "standin.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>

typedef enum stop { AT_END, AT_BLOCK_BARRIER, AT_WARP_BARRIER, AT_EXCHANGE } stop;

typedef struct fibre {
    void *resume[5];
    char *stack;
    stop stopped;
    int line;
    unsigned word;
} fibre;

standin_position standin_now;

static fibre fibres[MOST_THREADS];
static void *scheduler[5];
static unsigned exchanged[WARP];

standin_index standin_thread(void) { return (standin_index){standin_now.thread}; }
standin_index standin_block(void) { return (standin_index){standin_now.block}; }
standin_index standin_grid(void) { return (standin_index){standin_now.launch->blocks}; }

void standin_fault(const char *format, ...) {
    char cause[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    const standin_launch *launch = standin_now.launch;
    standin_print_stack(launch->function);
    standin_abort("%s, block %u of %u, thread %u of %u: %s", launch->function->name,
                  standin_now.block, launch->blocks, standin_now.thread, launch->threads, cause);
}

/* swapcontext would make a system call at each switch. The call is through a pointer so that the
 * compiler assumes nothing about which registers and variables survive it. */
static void long_jump(void **to) { __builtin_longjmp(to, 1); }
static void (*volatile const jump)(void **to) = long_jump;

__attribute__((noinline)) static void switch_to(void **to, void **from) {
    if (!__builtin_setjmp(from)) jump(to);
}

static void yield(stop stopped, int line) {
    fibre *self = &fibres[standin_now.thread];
    self->stopped = stopped;
    self->line = line;
    switch_to(scheduler, self->resume);
}

static void run_fibre(void) {
    for (;;) {
        standin_now.launch->function->kernel->entry(standin_now.launch->arguments);
        standin_finish_copies();
        yield(AT_END, 0);
    }
}

__attribute__((noinline)) static void start(fibre *thread) {
    static ucontext_t context;
    thread->stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (thread->stack == MAP_FAILED || getcontext(&context) != 0)
        standin_abort("could not make a fibre");
    standin_now.stack = thread->stack;
    context.uc_stack = (stack_t){.ss_sp = thread->stack, .ss_size = STACK_BYTES};
    makecontext(&context, run_fibre, 0);
    if (!__builtin_setjmp(scheduler)) setcontext(&context);
}

static void resume(unsigned thread) {
    standin_now.thread = thread;
    standin_now.stack = fibres[thread].stack;
    if (standin_now.stack)
        switch_to(fibres[thread].resume, scheduler);
    else
        start(&fibres[thread]);
}

static void check_together(unsigned thread, unsigned other) {
    static const char *const places[] = {"the kernel's end", "a block barrier", "a warp barrier",
                                         "a shuffle or ballot"};
    const fibre *a = &fibres[thread];
    const fibre *b = &fibres[other];
    if (a->stopped == b->stopped && a->line == b->line) return;
    standin_now.thread = thread;
    standin_fault("threads diverge: this one is at %s (line %d), and thread %u at %s (line %d)",
                  places[a->stopped], a->line, other, places[b->stopped], b->line);
}

/* The i-th of `count` in an order that `choice` picks. */
static unsigned shuffled(unsigned i, unsigned count, unsigned choice) {
    const unsigned turned = (unsigned)(((uint64_t)i + choice / 2) % count);
    return choice % 2 ? turned : count - 1 - turned;
}

static void run_warp(unsigned first, unsigned lanes) {
    for (standin_now.warp_barriers = 0;;) {
        const unsigned choice = standin_random();
        for (unsigned i = 0; i < lanes; i++) resume(first + shuffled(i, lanes, choice));
        for (unsigned i = 1; i < lanes; i++) check_together(first + i, first);
        if (fibres[first].stopped <= AT_BLOCK_BARRIER) return;
        if (lanes < WARP) standin_fault("a warp of %u lanes uses a warp's operation", lanes);
        for (unsigned i = 0; i < WARP; i++) exchanged[i] = fibres[first + i].word;
        standin_now.warp_barriers += fibres[first].stopped == AT_WARP_BARRIER;
    }
}

static void run_block(unsigned threads) {
    const unsigned warps = (threads + WARP - 1) / WARP;
    standin_begin_block();
    do {
        standin_now.barriers++;
        const unsigned choice = standin_random();
        for (unsigned i = 0; i < warps; i++) {
            const unsigned first = WARP * shuffled(i, warps, choice);
            run_warp(first, threads - first < WARP ? threads - first : WARP);
        }
        for (unsigned i = 1; i < warps; i++) check_together(WARP * i, 0);
    } while (fibres[0].stopped != AT_END);
}

void standin_run(const standin_launch *launch) {
    const unsigned choice = standin_random();
    standin_now.launch = launch;
    for (unsigned i = 0; i < launch->blocks; i++) {
        standin_now.block = shuffled(i, launch->blocks, choice);
        run_block(launch->threads);
    }
}

void standin_sync_block(int line) { yield(AT_BLOCK_BARRIER, line); }
void standin_sync_warp(int line) { yield(AT_WARP_BARRIER, line); }

unsigned standin_shuffle(unsigned word, int lane, int line) {
    fibres[standin_now.thread].word = word;
    yield(AT_EXCHANGE, line);
    return exchanged[(unsigned)lane % WARP];
}

unsigned standin_ballot(int vote, int line) {
    (void)standin_shuffle(vote != 0, 0, line);
    unsigned votes = 0;
    for (unsigned i = 0; i < WARP; i++) votes |= exchanged[i] << i;
    return votes;
}
