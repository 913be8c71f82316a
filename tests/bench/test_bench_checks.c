/* Every pipeline that `sweepmill bench` runs on the CPU passes its check, and fails it once the
 * library gives a wrong value, though every plan gives the same one. */
#include "bench_trial.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static bool is_faulty;
static int sound_runs; /* that come before the fault shows */

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): the linker's names */
__typeof__(swm_run) __real_swm_run, __wrap_swm_run;

/* The fault is in the last value alone: about 1% of a float, or an integer's lowest bit. */
swm_status __wrap_swm_run(const swm_plan *plan, const void *input, swm_buffer *outputs,
                          const swm_run_options *options, swm_error *error) {
    TRY(__real_swm_run(plan, input, outputs, options, error));
    if (!is_faulty || sound_runs-- > 0) return SWM_OK;
    const int last = swm_plan_output_count(plan) - 1;
    const swm_output *output = swm_plan_output(plan, last);
    char *end = (char *)outputs[last].data + outputs[last].records * output->record_bytes;
    if (part_type(output->shape.type) == SWM_F32)
        ((float *)end)[-1] += 0.01F * (1 + fabsf(((float *)end)[-1]));
    else if (output->shape.type == SWM_F64)
        ((double *)end)[-1] += 0.01 * (1 + fabs(((double *)end)[-1]));
    else
        end[-type_bytes(output->shape.type)] ^= 1;
    return SWM_OK;
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */

static swm_error run_at(bench_case what, int64_t records, int64_t samples) {
    const room host = {.device = SWM_DEVICE_CPU, .place = SWM_HOST};
    bench shared = {SWM_OPTIONS_INIT, SWM_FRAMING_INIT, .expected = host, .host_results = host};
    shared.options.device = SWM_DEVICE_CPU;
    shared.options.threads = 1;
    what.records = records;
    what.samples = samples;
    what.stays_cached = what.is_swept = true;
    trial each = {.what = what};
    assert_int_equal(plan_trial(&shared, &each), SWM_OK);
    supply *values = &shared.supplies[supply_kind(&what)];
    values->wanted_bytes = each.pitch;
    each.error.status = run_trial(&shared, &each);
    swm_plan_destroy(each.plan);
    free_supply(values);
    free_room(&shared.expected);
    free_room(&shared.host_results);
    return each.error;
}

static void each_case_fails_only_with_a_fault(void **state) {
    (void)state;
    case_list list = {0};
    swm_error error;
    const char *const workloads[] = {NULL, "sweep", "length", "spectra", "recurrences", "missing"};
    for (size_t i = 0; i < COUNT(workloads); i++)
        assert_int_equal(add_workload(&list, workloads[i], NULL, false, &error), SWM_OK);
    for (const bench_case *what = list.cases; what < list.cases + list.count; what++) {
        if (what > list.cases && what->pipeline == what[-1].pipeline &&
            what->type == what[-1].type && what->has_nodata == what[-1].has_nodata)
            continue;
        is_faulty = false;
        error = run_at(*what, 41, 70);
        if (error.status != SWM_OK) fail_msg("%s: %s", what->pipeline, error.message);
        is_faulty = true;
        error = run_at(*what, 41, 70);
        if (error.status != SWM_ERROR_DATA) fail_msg("%s: the fault passed", what->pipeline);
        assert_non_null(strstr(error.message, "wrong result"));
    }
    free(list.cases);
}

/* Their windows are long, so the axis that they run along is too. */
static void each_floor_fails_only_with_a_fault(void **state) {
    (void)state;
    case_list list = {0};
    swm_error error;
    assert_int_equal(add_workload(&list, "floors", NULL, false, &error), SWM_OK);
    sound_runs = 0;
    for (const bench_case *what = list.cases; what < list.cases + list.count; what++)
        for (int turn = 0; turn < 2; turn++) {
            is_faulty = turn;
            error = strstr(what->pipeline, "records") ? run_at(*what, 2003, 26)
                                                      : run_at(*what, 9, 2003);
            if (error.status != (is_faulty ? SWM_ERROR_DATA : SWM_OK))
                fail_msg("%s: %s", what->pipeline, is_faulty ? "the fault passed" : error.message);
        }
    free(list.cases);
}

/* Most have no plain loops. The first run is the one that the others are held against. */
static void the_gpus_cases_fail_only_if_they_differ(void **state) {
    (void)state;
    case_list list = {0};
    swm_error error;
    assert_int_equal(add_workload(&list, "spectra", NULL, true, &error), SWM_OK);
    assert_int_equal(add_workload(&list, "recurrences", NULL, true, &error), SWM_OK);
    for (const bench_case *what = list.cases; what < list.cases + list.count; what++) {
        if (what > list.cases && what->pipeline == what[-1].pipeline) continue;
        for (int turn = 0; turn < 2; turn++) {
            is_faulty = turn;
            sound_runs = 1;
            error = run_at(*what, 128, least(what->samples, 1024));
            if (error.status != (is_faulty ? SWM_ERROR_DATA : SWM_OK))
                fail_msg("%s: %s", what->pipeline, is_faulty ? "the fault passed" : error.message);
        }
    }
    free(list.cases);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_case_fails_only_with_a_fault),
                                       cmocka_unit_test(each_floor_fails_only_with_a_fault),
                                       cmocka_unit_test(the_gpus_cases_fail_only_if_they_differ)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
