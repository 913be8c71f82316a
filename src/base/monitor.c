#include "base/monitor.h"

#include "base/cores.h"

#include <math.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

double swm_now(void) {
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void swm_monitor_enter(swm_monitor *monitor) { (void)pthread_mutex_lock(&monitor->mutex); }

void swm_monitor_leave(swm_monitor *monitor) { (void)pthread_mutex_unlock(&monitor->mutex); }

void swm_monitor_wake(swm_monitor *monitor) { (void)pthread_cond_broadcast(&monitor->changed); }

void swm_monitor_announce(swm_monitor *monitor) {
    swm_monitor_wake(monitor);
    swm_monitor_leave(monitor);
}

bool swm_monitor_wait(swm_monitor *monitor, double deadline) {
    const double now = swm_now();
    if (now >= deadline) return false;
    double seconds = 0;
    const double fraction = modf(fmin(deadline, now + 3600), &seconds);
    const struct timespec until = {(time_t)seconds, (long)(fraction * 1e9)};
    (void)pthread_cond_clockwait(&monitor->changed, &monitor->mutex, CLOCK_MONOTONIC, &until);
    return true;
}

bool swm_thread_start(swm_thread *thread, void *(*body)(void *), void *argument) {
    sigset_t blocked, before;
    (void)sigfillset(&blocked);
    /* A fault in a mapped file must still reach the program's handler. */
    (void)sigdelset(&blocked, SIGBUS);
    (void)sigdelset(&blocked, SIGSEGV);
    (void)pthread_sigmask(SIG_SETMASK, &blocked, &before);
    const bool started = pthread_create(&thread->handle, NULL, body, argument) == 0;
    (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) swm_unpin(thread->handle);
    thread->process = started ? getpid() : 0;
    return started;
}

void swm_thread_join(swm_thread *thread) {
    if (thread->process) (void)pthread_join(thread->handle, NULL);
}

bool swm_thread_is_lost(const swm_thread *thread) {
    return thread->process && thread->process != getpid();
}
