/* The benchmarks' clock, and the plain copies that their rates are held against. */
#ifndef CLI_BENCH_TIMING_H
#define CLI_BENCH_TIMING_H

#include "support.h"

typedef struct timed_call {
    int device; /* that the call may leave work queued on */
    swm_status (*call)(void *context, swm_error *error);
    void *context;
} timed_call;

/* The seconds of one call: the median over batches of calls that together take about `budget`. */
swm_status time_call(const timed_call *timed, double budget, double *seconds, swm_error *error);

/* Bytes read and written each second by a large copy within the device's memory. */
swm_status measure_copy(int device, int threads, double *rate, swm_error *error);
/* Bytes each second from pinned memory to the GPU. */
swm_status measure_link(int device, double *rate, swm_error *error);

#endif
