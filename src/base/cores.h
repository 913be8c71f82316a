/* The cores that the library's threads may use. */
#ifndef SWM_BASE_CORES_H
#define SWM_BASE_CORES_H

#include <pthread.h>

/* How many threads can run at once: the process's cores, or fewer under a cgroup's CPU quota. */
int swm_core_count(void);

/* Lets a new thread use all of the process's cores. It would otherwise keep its creator's, and a
 * program often pins the thread that serves its card. */
void swm_unpin(pthread_t thread);

/* The tightest CPU quota on a process, in cores and rounded up, or INT_MAX. `membership` names a
 * file like /proc/self/cgroup, and `mount` a folder like /sys/fs/cgroup. */
int swm_quota_cores(const char *membership, const char *mount);

#endif
