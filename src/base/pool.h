/* The process's worker threads. They start on first use, and again in a forked child. */
#ifndef SWM_BASE_POOL_H
#define SWM_BASE_POOL_H

#include <sweepmill.h>

/* The cores that this process may use. */
int swm_core_count(void);

/* `worker` is below the call's `threads`, and no two tasks of a call hold it at once. */
typedef void swm_task(void *context, int64_t index, int worker);

/* Runs tasks 0 to count - 1 on up to `threads` threads, the caller among them, and waits for all.
 * Any thread may call this. It cannot fail: without helpers, the caller does the work. */
void swm_parallel(int threads, int64_t count, swm_task *task, void *context);

typedef swm_status swm_attempt(void *context, int64_t index, swm_error *error);

/* The same for tasks that can fail. The first failure is given, and no task starts after it. */
swm_status swm_attempt_all(int threads, int64_t count, swm_attempt *attempt, void *context,
                           swm_error *error);

#endif
