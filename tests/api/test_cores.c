/* Which cores the library's threads use, and how many. */
#include "rig.h"

#include "system/cgroups.h"
#include "system/threads.h"

#include <dirent.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void threads_do_not_keep_a_pinned_callers_core(void **state) {
    (void)state;
    cpu_set_t all, one;
    assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);

    const swm_layout layout = swm_layout_dense(SWM_U8, 4096, 4096);
    swm_options options = SWM_OPTIONS_INIT;
    options.threads = 2;
    swm_plan *plan = plan_with("sum", layout, options);
    void *values = allocate(INT64_C(4096) * 4096);
    int64_t sum = 0;
    swm_stream *stream = NULL;
    OK(swm_run(plan, values, &(swm_buffer){&sum, SWM_HOST, 1, 0}, NULL, &error));
    OK(swm_stream_open(plan, NULL, &stream, &error));

    int unpinned = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (const struct dirent *task = NULL; (task = readdir(tasks));) {
        const pid_t id = (pid_t)strtol(task->d_name, NULL, 10);
        cpu_set_t own;
        if (id && id != getpid() && sched_getaffinity(id, sizeof own, &own) == 0)
            unpinned += CPU_EQUAL(&own, &all);
    }
    assert_true(unpinned >= 3); /* the pool's helper, and the stream's two */
    closedir(tasks);
    swm_stream_close(stream);
    swm_plan_destroy(plan);
    free(values);
}

static void put(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void the_tightest_quota_above_a_process_counts(void **state) {
    (void)state;
    char folder[] = "cgroups-XXXXXX";
    assert_true(mkdtemp(folder) && chdir(folder) == 0);
    assert_true(!mkdir("a", 0700) && !mkdir("a/b", 0700) && !mkdir("cpu", 0700));
    assert_int_equal(swm_quota_cores("missing", "."), INT_MAX);

    put("member", "0::/a/b\n");
    put("a/b/cpu.max", "max 100000\n");
    assert_int_equal(swm_quota_cores("member", "."), INT_MAX);
    put("a/cpu.max", "250000 100000\n");
    assert_int_equal(swm_quota_cores("member", "."), 3);

    /* In a container, version 1 names the host's path, and mounts that as the root. */
    put("member", "5:cpuset:/other\n4:cpu,cpuacct:/docker/1f\n");
    put("cpu/cpu.cfs_period_us", "50000\n");
    put("cpu/cpu.cfs_quota_us", "-1\n");
    assert_int_equal(swm_quota_cores("member", "."), INT_MAX);
    put("cpu/cpu.cfs_quota_us", "100000\n");
    assert_int_equal(swm_quota_cores("member", "."), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_do_not_keep_a_pinned_callers_core),
        cmocka_unit_test(the_tightest_quota_above_a_process_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
