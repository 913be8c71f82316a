/* Reads the text files in which Linux states a process's CPU quota. */
#ifndef SWM_SYSTEM_CGROUPS_H
#define SWM_SYSTEM_CGROUPS_H

/* The tightest CPU quota on a process, in cores and rounded up, or INT_MAX. `membership` names a
 * file like /proc/self/cgroup, and `mount` a folder like /sys/fs/cgroup. */
int swm_quota_cores(const char *membership, const char *mount);

#endif
