#include "system/cgroups.h"

#include "system/files.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static int64_t tighter(int64_t a, int64_t b) { return a < b ? a : b; }

/* The first two numbers of a cgroup's file. What is missing, or is "max", reads as 0. */
static void read_numbers(const char *folder, const char *name, int64_t numbers[2]) {
    char path[SWM_PATH_BYTES], line[64] = "", *rest = NULL;
    FILE *file = snprintf(path, sizeof path, "%s/%s", folder, name) < SWM_PATH_BYTES
                     ? swm_open_stream(path)
                     : NULL;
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
    return quota[0] > 0 && quota[1] > 0 ? (quota[0] - 1) / quota[1] + 1 : INT_MAX;
}

/* A quota on any cgroup above this one binds it too. */
static int64_t quota_from(const char *mount, const char *cgroup, bool is_version_2) {
    char folder[SWM_PATH_BYTES];
    const char *controller = is_version_2 ? "" : "/cpu";
    if (snprintf(folder, sizeof folder, "%s%s%s/", mount, controller, cgroup) >= SWM_PATH_BYTES)
        return INT_MAX;
    int64_t cores = INT_MAX;
    char *const below_mount = folder + strlen(mount) + strlen(controller);
    for (char *slash = NULL; (slash = strrchr(below_mount, '/'));) {
        *slash = '\0';
        cores = tighter(cores, quota_of(folder, is_version_2));
    }
    return cores;
}

int swm_quota_cores(const char *membership, const char *mount) {
    FILE *file = swm_open_stream(membership);
    int64_t cores = INT_MAX;
    /* Each line is number:controllers:path, and version 2 names no controllers. */
    for (char line[SWM_PATH_BYTES]; file && fgets(line, sizeof line, file);) {
        char *rest = line;
        (void)strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        const char *cgroup = strsep(&rest, "\n");
        if (!cgroup) continue;
        if (!*controllers) cores = tighter(cores, quota_from(mount, cgroup, true));
        for (const char *name = NULL; (name = strsep(&controllers, ","));)
            if (strcmp(name, "cpu") == 0) cores = tighter(cores, quota_from(mount, cgroup, false));
    }
    if (file) (void)fclose(file);
    return (int)cores;
}
