/* The clock, threads and locks. Each struct here starts as {0}, and needs no freeing. */
#ifndef SWM_SYSTEM_THREADS_H
#define SWM_SYSTEM_THREADS_H

#include <stdbool.h>
#include <stdint.h>

/* Seconds on a clock that never goes back. */
double swm_now(void);
void swm_sleep(double seconds);

/* How many threads can run at once: the process's cores, or fewer under a CPU quota. */
int swm_core_count(void);

typedef struct swm_thread {
    uintptr_t handle;
    int process; /* that started it, or 0 */
} swm_thread;

/* The thread may use every core, and leaves signals such as Ctrl-C to the program's own threads. */
bool swm_thread_start(swm_thread *thread, void *(*body)(void *), void *argument);
/* Does nothing if it never started. */
void swm_thread_join(swm_thread *thread);
/* True in a forked child, where the thread does not exist. */
bool swm_thread_is_lost(const swm_thread *thread);
/* Has `prepare` called in each child that is forked from now on. */
bool swm_after_fork(void (*prepare)(void));

typedef struct swm_once {
    uintptr_t state;
} swm_once;

/* Returns when `action` has run, in this call or in another with the same `once`. */
void swm_do_once(swm_once *once, void (*action)(void));

typedef struct swm_lock {
    uint64_t state[6];
} swm_lock;

void swm_lock_enter(swm_lock *lock);
/* False if another thread has it. */
bool swm_lock_try(swm_lock *lock);
void swm_lock_leave(swm_lock *lock);

typedef struct swm_condition {
    _Alignas(8) uint32_t state[2];
} swm_condition;

/* Leaves `lock` until woken, or for at most `seconds`. It may also return for no reason. */
void swm_condition_wait(swm_condition *condition, swm_lock *lock, double seconds);
void swm_condition_wake_one(swm_condition *condition);
void swm_condition_wake_all(swm_condition *condition);

/* A lock with one condition. */
typedef struct swm_monitor {
    swm_lock lock;
    swm_condition changed;
} swm_monitor;
#define SWM_MONITOR_INIT                                                                           \
    {                                                                                              \
        .lock = { {0} }                                                                            \
    }

static inline void swm_monitor_enter(swm_monitor *monitor) { swm_lock_enter(&monitor->lock); }
static inline void swm_monitor_leave(swm_monitor *monitor) { swm_lock_leave(&monitor->lock); }

static inline void swm_monitor_wake(swm_monitor *monitor) {
    swm_condition_wake_all(&monitor->changed);
}

/* Wakes every waiter, and leaves. */
static inline void swm_monitor_announce(swm_monitor *monitor) {
    swm_monitor_wake(monitor);
    swm_monitor_leave(monitor);
}

/* Leaves until woken or until swm_now() reaches `deadline`, which may be INFINITY. False, without
 * waiting, if it has passed. */
static inline bool swm_monitor_wait(swm_monitor *monitor, double deadline) {
    const double left = deadline - swm_now();
    if (left <= 0) return false;
    swm_condition_wait(&monitor->changed, &monitor->lock, left < 3600 ? left : 3600);
    return true;
}

#endif
