/* Plans, and runs on whole arrays. */
#include "rig.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static const int16_t ramp[5][2] = {{0, 1}, {10, 11}, {20, 21}, {30, 31}, {40, 41}};

static swm_status try_plan(swm_layout layout, swm_options options) {
    swm_plan *plan = (swm_plan *)&plan;
    const swm_status status = swm_plan_create("sum", &layout, &options, &plan, &error);
    assert_null(plan);
    return status;
}

#define REFUSED(change, words)                                                                     \
    do {                                                                                           \
        swm_layout layout = swm_layout_dense(SWM_I16, 5, 2);                                       \
        swm_options options = test_options(SWM_HOST);                                              \
        change;                                                                                    \
        FAILS(try_plan(layout, options), SWM_ERROR_ARGUMENT, words);                               \
    } while (0)

static void a_wrong_layout_or_option_is_named(void **state) {
    (void)state;
    REFUSED(layout.size = 0, "swm_layout");
    REFUSED(layout.shape.type = (swm_type)99, "swm_type");
    REFUSED(layout.shape.records = -2, "negative");
    REFUSED(layout.shape.samples = INT64_MIN, "negative");
    REFUSED(layout.shape.channels = 2, "axes");
    REFUSED(layout.shape.channels = 65537, "65,536");
    REFUSED(layout.shape.samples = INT64_MAX, "2^56");
    REFUSED(layout.record_stride = INT64_MIN, "2^56");
    REFUSED(layout.sample_stride = INT64_MAX, "2^56");
    REFUSED(layout.header = -1, "header");
    REFUSED((layout.shape.records = SWM_UNKNOWN, layout.record_stride = 2), "record_stride");
    REFUSED(options.size = 8, "swm_options");
    REFUSED(options.device = -3, "device");
    REFUSED((options.device = SWM_DEVICE_CPU, options.input = SWM_ON_GPU), "host");
    REFUSED(options.memory = -1, "negative");
    REFUSED(options.threads = 5000, "1,024");
    REFUSED(options.binding_count = 1, "bindings");

    swm_layout layout;
    int device = 0;
    FAILS(swm_layout_framed(SWM_I12P, 1, 3, NULL, &layout, &error), SWM_ERROR_ARGUMENT, "even");
    FAILS(swm_device_parse("cuda:", &device, &error), SWM_ERROR_ARGUMENT, "cuda:N");
    FAILS(swm_device_parse("cuda:-1", &device, &error), SWM_ERROR_ARGUMENT, "cuda:N");
    OK(swm_device_parse("cuda:12", &device, &error));
    assert_int_equal(device, 12);
    assert_int_equal(swm_plan_create(NULL, NULL, NULL, NULL, NULL), SWM_ERROR_ARGUMENT);
}

static void a_wrong_buffer_is_named(void **state) {
    (void)state;
    swm_plan *plan = plan_for("accumulate(2)", swm_layout_dense(SWM_I16, 5, 2));
    int32_t sums[5];
    FAILS(swm_run(plan, ramp, &(swm_buffer){sums, SWM_HOST, 1, 0}, NULL, &error),
          SWM_ERROR_ARGUMENT, "room for 2");
    FAILS(swm_run(plan, ramp, &(swm_buffer){(char *)sums + 2, SWM_HOST, 2, 0}, NULL, &error),
          SWM_ERROR_ARGUMENT, "aligned");
    FAILS(swm_run(plan, ramp, &(swm_buffer){NULL, SWM_HOST, 2, 0}, NULL, &error),
          SWM_ERROR_ARGUMENT, "NULL");
    FAILS(swm_run(plan, NULL, &(swm_buffer){sums, SWM_HOST, 2, 0}, NULL, &error),
          SWM_ERROR_ARGUMENT, "NULL");
    assert_null(swm_plan_output(plan, 1));
    swm_plan_destroy(plan);
    plan = plan_for("accumulate(2)", swm_layout_dense(SWM_I16, SWM_UNKNOWN, 2));
    FAILS(swm_run(plan, ramp, &(swm_buffer){sums, SWM_HOST, 2, 0}, NULL, &error),
          SWM_ERROR_ARGUMENT, "streams");
    swm_plan_destroy(plan);
}

static void a_run_counts_what_it_leaves_out(void **state) {
    (void)state;
    swm_plan *plan = plan_for("{ sums: accumulate(2), counts: histogram(2, 0, 25) }",
                              swm_layout_dense(SWM_I16, 5, 2));
    int32_t sums[4];
    int64_t counts[2];
    swm_buffer outputs[] = {{sums, SWM_HOST, 2, 0}, {counts, SWM_HOST, 1, 0}};
    swm_counters counters = SWM_COUNTERS_INIT;
    swm_run_options options = SWM_RUN_OPTIONS_INIT;
    options.counters = &counters;
    OK(swm_run(plan, ramp, outputs, &options, &error));
    assert_memory_equal(sums, ((int32_t[]){10, 12, 50, 52}), sizeof sums);
    assert_memory_equal(counts, ((int64_t[]){4, 2}), sizeof counts);
    assert_int_equal(counters.records_in, 5);
    assert_int_equal(counters.records_left_over, 1);
    assert_int_equal(counters.values_outside, 4);
    swm_plan_destroy(plan);
}

static void a_short_peak_table_gives_the_room_that_it_needs(void **state) {
    (void)state;
    swm_options options = test_options(SWM_HOST);
    options.chunk = 2;
    swm_plan *plan = plan_with("peaks(11)", swm_layout_dense(SWM_I16, 5, 2), options);
    double table[4][8] = {{0}};
    swm_buffer output = {table, SWM_HOST, 2, 0};
    FAILS(swm_run(plan, ramp, &output, NULL, &error), SWM_FULL, "4 peaks");
    assert_true(table[2][3] == 0);
    output.capacity = output.records;
    OK(swm_run(plan, ramp, &output, NULL, &error));
    assert_memory_equal(table[3], ((double[]){4, 0, 0, 2, 1, 41, 81}), 7 * sizeof(double));
    swm_plan_destroy(plan);
}

static void check_empty(const char *text, int64_t records, int64_t samples, int64_t count,
                        double value) {
    for (int place = 0; place < place_count(); place++) {
        swm_plan *plan = plan_with(text, swm_layout_dense(SWM_I16, records, samples),
                                   test_options((swm_place)place));
        results got = run_plan(plan, NULL, (swm_place)place);
        const result *output = &got.of[0];
        assert_int_equal(output->records * output->record_bytes * 8,
                         count * swm_type_bits(output->type));
        for (int64_t i = 0; i < count; i++)
            assert_true(isnan(value) ? isnan(value_at(output, i)) : value_at(output, i) == value);
        free_results(&got);
        swm_plan_destroy(plan);
    }
}

static void empty_inputs_give_what_numpy_does(void **state) {
    (void)state;
    check_empty("sum(records)", 0, 7, 7, 0);
    check_empty("mean(records)", 0, 7, 7, NAN);
    check_empty("cycle(3)", 0, 7, 21, NAN);
    check_empty("histogram(5, 0, 1)", 0, 7, 5, 0);
    check_empty("accumulate(2)", 0, 7, 0, 0);
    check_empty("transpose | sum(samples)", 0, 7, 7, 0);
    check_empty("sum(samples)", 6, 0, 6, 0);
    check_empty("accumulate(2) | std(samples)", 6, 0, 3, NAN);
    check_empty("mean", 6, 0, 1, NAN);
    check_empty("max(records)", 6, 0, 0, 0);
}

static bool third_time(void *user) { return ++*(int *)user == 3; }

static void a_run_can_be_cancelled_between_blocks(void **state) {
    (void)state;
    swm_options chunked = test_options(SWM_HOST);
    chunked.chunk = 1;
    swm_plan *plan = plan_with("sum", swm_layout_dense(SWM_I16, 5, 2), chunked);
    int64_t sum = 0;
    int asked = 0;
    swm_buffer output = {&sum, SWM_HOST, 1, 0};
    swm_run_options options = SWM_RUN_OPTIONS_INIT;
    options.cancelled = third_time;
    options.user = &asked;
    FAILS(swm_run(plan, ramp, &output, &options, &error), SWM_CANCELLED, "cancelled");
    assert_int_equal(asked, 3);
    OK(swm_run(plan, ramp, &output, &options, &error));
    assert_int_equal(sum, 205);
    swm_plan_destroy(plan);
}

/* On a GPU the last block merges these, and has to leave its count ready for the next run. */
static void a_few_results_are_right_in_every_run(void **state) {
    (void)state;
    const struct {
        const char *text;
        int64_t records, samples;
    } cases[] = {{"{ a: sum, b: argmax, c: min(samples) }", 2, 40001}, {"sum(records)", 20001, 3}};
    for (int i = 0; i < COUNT(cases); i++) {
        const swm_layout layout = swm_layout_dense(SWM_I16, cases[i].records, cases[i].samples);
        const int64_t bytes = layout.shape.records * layout.record_stride;
        const swm_place place = (swm_place)(place_count() - 1);
        swm_plan *plan = plan_with(cases[i].text, layout, test_options(place));
        for (int run = 0; run < 3; run++) {
            void *values = random_bytes(bytes), *input = placed(place, values, bytes);
            results got = run_plan(plan, input, place);
            results expected = reference(cases[i].text, layout, values);
            assert_agree(&got, &expected, 0, cases[i].text);
            free_results(&got);
            free_results(&expected);
            free_placed(place, input);
            free(values);
        }
        swm_plan_destroy(plan);
    }
}

static void a_callers_workspace_needs_no_alignment_or_contents(void **state) {
    (void)state;
    swm_plan *plan = plan_for("cycle(2, sum) | sum", swm_layout_dense(SWM_I16, 5, 2));
    const int64_t bytes = swm_plan_workspace(plan) + 1;
    assert_true(bytes > 1);
    char *noise = random_bytes(bytes), *workspace = placed(SWM_ON_GPU, noise, bytes);
    int64_t sum = 0;
    swm_run_options options = SWM_RUN_OPTIONS_INIT;
    options.workspace = workspace + 1;
    OK(swm_run(plan, ramp, &(swm_buffer){&sum, SWM_HOST, 1, 0}, &options, &error));
    assert_int_equal(sum, 205);
    free_placed(SWM_ON_GPU, workspace);
    free(noise);
    swm_plan_destroy(plan);
}

static void memory_does_not_grow_with_the_records(void **state) {
    (void)state;
    swm_options options = test_options(SWM_HOST);
    options.memory = 8 << 20;
    const char *texts[] = {"accumulate(2) | cast(f32)",
                           "baseline(0, 9) | accumulate(2) | peaks(1)"};
    for (int i = 0; i < COUNT(texts); i++) {
        swm_plan *plan = plan_with(texts[i], swm_layout_dense(SWM_I16, 1000000000, 45000), options);
        assert_true(swm_plan_workspace(plan) <= options.memory);
        swm_plan_destroy(plan);
    }
    const swm_layout layout = swm_layout_dense(SWM_I16, 1000, 45000);
    swm_plan *plan = NULL;
    FAILS(swm_plan_create("transpose", &layout, &options, &plan, &error), SWM_ERROR_BUDGET,
          "minimum");
}

static void auto_leaves_a_light_pipeline_on_the_host(void **state) {
    (void)state;
    swm_plan *plan =
        plan_with("mean", swm_layout_dense(SWM_F32, 1000, 1000000), (swm_options)SWM_OPTIONS_INIT);
    assert_int_equal(swm_plan_device(plan), SWM_DEVICE_CPU);
    assert_non_null(strstr(swm_plan_explain(plan), "lies on the host"));
    swm_plan_destroy(plan);
}

static void auto_moves_a_heavy_pipeline_if_there_is_a_gpu(void **state) {
    (void)state;
    swm_options options = SWM_OPTIONS_INIT;
    options.threads = 1;
    swm_plan *plan =
        plan_with("gaussian(20, samples)", swm_layout_dense(SWM_F32, 100000, 45000), options);
    assert_int_equal(swm_plan_device(plan), swm_gpu_count() ? 0 : SWM_DEVICE_CPU);
    assert_non_null(strstr(swm_plan_explain(plan), swm_gpu_count() ? "heavy" : "none can be used"));
    swm_plan_destroy(plan);
}

static void *run_often(void *plan) {
    for (int i = 0; i < 20; i++) {
        int64_t sum = 0;
        if (swm_run(plan, ramp, &(swm_buffer){&sum, SWM_HOST, 1, 0}, NULL, NULL) || sum != 205)
            return NULL;
    }
    return plan;
}

static void threads_may_share_a_plan(void **state) {
    (void)state;
    swm_plan *plan = plan_for("cycle(2, sum) | sum", swm_layout_dense(SWM_I16, 5, 2));
    pthread_t threads[4];
    for (int i = 0; i < COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run_often, plan), 0);
    for (int i = 0; i < COUNT(threads); i++) {
        void *answer = NULL;
        pthread_join(threads[i], &answer);
        assert_ptr_equal(answer, plan);
    }
    swm_plan_destroy(plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wrong_layout_or_option_is_named),
        cmocka_unit_test(a_wrong_buffer_is_named),
        cmocka_unit_test(a_run_counts_what_it_leaves_out),
        cmocka_unit_test(a_short_peak_table_gives_the_room_that_it_needs),
        cmocka_unit_test(empty_inputs_give_what_numpy_does),
        cmocka_unit_test(a_run_can_be_cancelled_between_blocks),
        cmocka_unit_test(a_few_results_are_right_in_every_run),
        cmocka_unit_test(a_callers_workspace_needs_no_alignment_or_contents),
        cmocka_unit_test(memory_does_not_grow_with_the_records),
        cmocka_unit_test(auto_leaves_a_light_pipeline_on_the_host),
        cmocka_unit_test(auto_moves_a_heavy_pipeline_if_there_is_a_gpu),
        cmocka_unit_test(threads_may_share_a_plan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
