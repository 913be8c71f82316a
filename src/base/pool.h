/* The process's worker threads. They start on first use, and again in a forked child. */
#ifndef SWM_BASE_POOL_H
#define SWM_BASE_POOL_H

#include <sweepmill.h>

/* `worker` is below the call's `threads`, and no two tasks of a call hold it at once. */
typedef void swm_task(void *context, int64_t index, int worker);

/* What a caller does now and then while it waits for the last tasks of other threads. */
typedef struct swm_watch {
    void (*look)(void *context);
    void *context;
} swm_watch;

/* Runs tasks 0 to count - 1 on up to `threads` threads, the caller among them, and waits for all.
 * Any thread may call this. It cannot fail: without helpers, the caller does the work. The caller
 * is worker 0. `watch` may be NULL. */
void swm_parallel_watched(int threads, int64_t count, swm_task *task, void *context,
                          const swm_watch *watch);

static inline void swm_parallel(int threads, int64_t count, swm_task *task, void *context) {
    swm_parallel_watched(threads, count, task, context, NULL);
}

typedef swm_status swm_attempt(void *context, int64_t index, swm_error *error);

/* The same for tasks that can fail. The first failure is given, and no task starts after it. */
swm_status swm_attempt_all(int threads, int64_t count, swm_attempt *attempt, void *context,
                           swm_error *error);

#endif
