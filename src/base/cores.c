#include "base/cores.h"

#include "base/sizes.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static cpu_set_t process_cores;

/* The system keeps an affinity for each thread and none for the process. The one at loading shows
 * what taskset or a batch system allows, before the program pins threads of its own. */
__attribute__((constructor)) static void note_process_cores(void) {
    (void)sched_getaffinity(getpid(), sizeof process_cores, &process_cores);
}

void swm_unpin(pthread_t thread) {
    (void)pthread_setaffinity_np(thread, sizeof process_cores, &process_cores);
}

/* The first two numbers of a cgroup's file. What is missing, or is "max", reads as 0. */
static void read_numbers(const char *folder, const char *name, int64_t numbers[2]) {
    char path[PATH_MAX], line[64] = "", *rest = NULL;
    FILE *file =
        snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX ? fopen(path, "re") : NULL;
    if (file && !fgets(line, sizeof line, file)) *line = '\0';
    if (file) (void)fclose(file);
    numbers[0] = strtoll(line, &rest, 10);
    numbers[1] = strtoll(rest, NULL, 10);
}

static int64_t quota_of(const char *folder, bool is_version_2) {
    int64_t quota[2], period[2];
    read_numbers(folder, is_version_2 ? "cpu.max" : "cpu.cfs_quota_us", quota);
    if (!is_version_2) {
        read_numbers(folder, "cpu.cfs_period_us", period);
        quota[1] = period[0];
    }
    return quota[0] > 0 && quota[1] > 0 ? swm_divide_up(quota[0], quota[1]) : INT_MAX;
}

/* A quota on any cgroup above this one binds it too. */
static int64_t quota_from(const char *mount, const char *cgroup, bool is_version_2) {
    char folder[PATH_MAX];
    const char *controller = is_version_2 ? "" : "/cpu";
    if (snprintf(folder, sizeof folder, "%s%s%s/", mount, controller, cgroup) >= PATH_MAX)
        return INT_MAX;
    int64_t cores = INT_MAX;
    char *const below_mount = folder + strlen(mount) + strlen(controller);
    for (char *slash = NULL; (slash = strrchr(below_mount, '/'));) {
        *slash = '\0';
        cores = swm_min(cores, quota_of(folder, is_version_2));
    }
    return cores;
}

int swm_quota_cores(const char *membership, const char *mount) {
    FILE *file = fopen(membership, "re");
    int64_t cores = INT_MAX;
    /* Each line is number:controllers:path, and version 2 names no controllers. */
    for (char line[PATH_MAX]; file && fgets(line, sizeof line, file);) {
        char *rest = line;
        (void)strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        const char *cgroup = strsep(&rest, "\n");
        if (!cgroup) continue;
        if (!*controllers) cores = swm_min(cores, quota_from(mount, cgroup, true));
        for (const char *name = NULL; (name = strsep(&controllers, ","));)
            if (strcmp(name, "cpu") == 0) cores = swm_min(cores, quota_from(mount, cgroup, false));
    }
    if (file) (void)fclose(file);
    return (int)cores;
}

static int core_count;

static void count_cores(void) {
    /* The set is empty on a machine with more cores than it can name. */
    const int64_t cores =
        CPU_COUNT(&process_cores) ? CPU_COUNT(&process_cores) : sysconf(_SC_NPROCESSORS_ONLN);
    core_count = (int)swm_clamp(cores, 1, swm_quota_cores("/proc/self/cgroup", "/sys/fs/cgroup"));
}

int swm_core_count(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, count_cores);
    return core_count;
}
