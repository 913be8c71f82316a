/* Threads, a lock with one condition, and the clock. */
#ifndef SWM_BASE_MONITOR_H
#define SWM_BASE_MONITOR_H

#include <pthread.h>
#include <stdbool.h>

/* Seconds on a clock that never goes back. */
double swm_now(void);

typedef struct swm_monitor {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
} swm_monitor;
#define SWM_MONITOR_INIT                                                                           \
    { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER }

void swm_monitor_enter(swm_monitor *monitor);
void swm_monitor_leave(swm_monitor *monitor);
void swm_monitor_wake(swm_monitor *monitor);
/* Wakes every waiter, and leaves. */
void swm_monitor_announce(swm_monitor *monitor);
/* Leaves until woken or until swm_now() reaches `deadline`, which may be INFINITY. False, without
 * waiting, if it has passed. */
bool swm_monitor_wait(swm_monitor *monitor, double deadline);

typedef struct swm_thread {
    pthread_t handle;
    int process; /* that started it, or 0 */
} swm_thread;

/* The thread may use every core, and leaves signals such as Ctrl-C to the program's own threads. */
bool swm_thread_start(swm_thread *thread, void *(*body)(void *), void *argument);
/* Does nothing if it never started. */
void swm_thread_join(swm_thread *thread);
/* True in a forked child, where the thread does not exist. */
bool swm_thread_is_lost(const swm_thread *thread);

#endif
