/* Lets the caller stop a long job. */
#include "cpu/worker.h"

enum { EFFORT_UNASKED = 1 << 26 /* steps between looks at the interruption: some milliseconds */ };

void swm_ask_whether_to_stop(void *context) {
    swm_work *work = context;
    const swm_interruption *interruption = work->job->interruption;
    if (interruption && interruption->is_wanted && !work->is_stopped &&
        interruption->is_wanted(interruption->context))
        __atomic_store_n(&work->is_stopped, true, __ATOMIC_RELAXED);
}

bool swm_must_stop(swm_worker *worker, int64_t values) {
    swm_work *work = worker->work;
    if (worker->is_caller && (work->effort += values * worker->kernel->effort) >= EFFORT_UNASKED) {
        work->effort = 0;
        swm_ask_whether_to_stop(work);
    }
    return __atomic_load_n(&work->is_stopped, __ATOMIC_RELAXED);
}
