#include "bench_timing.h"

#include "bench_data.h"
#include "system/threads.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FEWEST_BATCHES = 3, MOST_BATCHES = 99 };
/* Long enough that the wait at its end does not count. */
static const double BATCH_SECONDS = 0.004;

static swm_status time_batch(const timed_call *timed, int calls, double *seconds,
                             swm_error *error) {
    const double started = swm_now();
    for (int i = 0; i < calls; i++) TRY(timed->call(timed->context, error));
    if (timed->device >= 0) TRY(swm_device_wait(timed->device, NULL, error));
    *seconds = (swm_now() - started) / calls;
    return SWM_OK;
}

static int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

swm_status time_call(const timed_call *timed, double budget, double *seconds, swm_error *error) {
    double times[MOST_BATCHES];
    TRY(time_batch(timed, 1, &times[0], error));
    const int calls = (int)ceil(BATCH_SECONDS / fmax(times[0], 1e-7));
    int count = 0;
    for (double spent = 0; count < FEWEST_BATCHES || (spent < budget && count < MOST_BATCHES);) {
        TRY(time_batch(timed, calls, &times[count], error));
        spent += calls * times[count++];
    }
    qsort(times, (size_t)count, sizeof *times, compare_times);
    *seconds = (times[(count - 1) / 2] + times[count / 2]) / 2;
    return SWM_OK;
}

typedef struct copy {
    room to, from;
    int threads;
    int64_t piece; /* the bytes of each memcpy on the CPU */
} copy;

static void copy_share(void *context, int64_t share) {
    const copy *job = context;
    const int64_t stop = job->to.bytes * (share + 1) / job->threads;
    for (int64_t at = job->to.bytes * share / job->threads; at < stop; at += job->piece)
        memcpy(job->to.data + at, job->from.data + at, (size_t)least(job->piece, stop - at));
}

static swm_status copy_once(void *context, swm_error *error) {
    const copy *job = context;
    if (job->to.device != SWM_DEVICE_CPU)
        return swm_memory_copy(job->to.device, job->to.data, job->from.data, job->to.bytes, error);
    run_in_parallel(job->threads, job->threads, copy_share, context);
    return SWM_OK;
}

static swm_status time_copies(copy *job, int64_t bytes, double *rate, swm_error *error) {
    const int device = job->to.device;
    TRY(grow_room(&job->to, bytes, error));
    TRY(grow_room(&job->from, bytes, error));
    if (job->from.place != SWM_ON_GPU) memset(job->from.data, 1, (size_t)bytes);
    /* memcpy writes through the caches or past them, by the size; either may be the faster. */
    const int64_t pieces[] = {bytes, 256 << 10, 2 << 10};
    *rate = 0;
    for (size_t i = 0; i < (device == SWM_DEVICE_CPU ? COUNT(pieces) : 1); i++) {
        double seconds = 0;
        job->piece = pieces[i];
        TRY(time_call(&(timed_call){device, copy_once, job}, 0.15, &seconds, error));
        *rate = fmax(*rate, (double)bytes / seconds);
    }
    return SWM_OK;
}

static swm_status measure(copy job, int64_t bytes, double *rate, swm_error *error) {
    const swm_status status = time_copies(&job, bytes, rate, error);
    free_room(&job.to);
    free_room(&job.from);
    return status;
}

swm_status measure_copy(int device, int threads, double *rate, swm_error *error) {
    const bool on_gpu = device != SWM_DEVICE_CPU;
    const room space = {.device = device, .place = on_gpu ? SWM_ON_GPU : SWM_HOST};
    TRY(measure((copy){space, space, threads, 0}, (on_gpu ? 1024 : 512) * MEBIBYTE, rate, error));
    *rate *= 2;
    return SWM_OK;
}

swm_status measure_link(int device, double *rate, swm_error *error) {
    const copy job = {.to = {.device = device, .place = SWM_ON_GPU},
                      .from = {.device = device, .place = SWM_PINNED}};
    /* More than a server's last cache holds, from which the link would read faster. */
    return measure(job, 1024 * MEBIBYTE, rate, error);
}
