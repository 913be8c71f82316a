/* What swm_options has gained since 0.1.0, for new programs and for those built before. */
#include "sweepmill.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { SAMPLES = 5 };

static swm_plan *plan_with(size_t size, int64_t split_above) {
    const swm_layout layout = swm_layout_dense(SWM_I16, 1, SAMPLES);
    swm_options options = SWM_OPTIONS_INIT;
    options.size = size;
    options.split_above = split_above;
    swm_plan *plan = NULL;
    assert_int_equal(swm_plan_create("diff(samples)", &layout, &options, &plan, NULL), SWM_OK);
    return plan;
}

static void check(swm_plan *plan, bool is_split) {
    const int16_t input[SAMPLES] = {1, 4, 9, 16, 25};
    const int32_t expected[SAMPLES - 1] = {3, 5, 7, 9};
    int32_t found[SAMPLES - 1];
    const swm_output *output = swm_plan_output(plan, 0);
    assert_int_equal(swm_plan_input(plan)->shape.records, is_split ? SAMPLES : 1);
    assert_int_equal(output->is_split, is_split);
    assert_int_equal(output->shape.records, is_split ? SAMPLES - 1 : 1);
    assert_int_equal(output->shape.records * output->record_bytes, sizeof found);
    swm_buffer buffer = {found, SWM_HOST, output->shape.records, 0};
    assert_int_equal(swm_run(plan, input, &buffer, NULL, NULL), SWM_OK);
    assert_memory_equal(found, expected, sizeof found);
    swm_plan_destroy(plan);
}

static void only_a_longer_record_is_split(void **state) {
    (void)state;
    check(plan_with(sizeof(swm_options), SAMPLES - 1), true);
    check(plan_with(sizeof(swm_options), SAMPLES), false);
    check(plan_with(sizeof(swm_options), 0), false);
}

static void what_follows_an_older_struct_is_not_read(void **state) {
    (void)state;
    check(plan_with(offsetof(swm_options, split_above), SAMPLES - 1), false);
}

static swm_status plan_of_probes(const char *text, swm_ruler samples, swm_plan **plan,
                                 swm_error *error) {
    const swm_layout layout = swm_layout_dense(SWM_I16, 64, 4);
    swm_options options = SWM_OPTIONS_INIT;
    assert_int_equal(swm_ruler_parse("8kHz", &options.rulers[0], NULL), SWM_OK);
    options.rulers[2] = samples;
    options.samples_are_separate = true;
    return swm_plan_create(text, &layout, &options, plan, error);
}

static void separate_samples_are_no_signal(void **state) {
    (void)state;
    static const char *const refused[] = {
        "gaussian(1, samples)",
        "movmedian(3, samples)",
        "fft(samples)",
        "psd(2, samples)",
        "lowpass(0.1, samples)",
        "baseline(0, 2)",
        "peaks(1)",
        "crossing(1)",
        "resize(8, 2)",
        "variety",
        "x - (transpose | movmean(3, records, zero) | transpose)"};
    static const char *const taken[] = {"max(samples)",
                                        "diff(samples)",
                                        "resize(8, 4)",
                                        "peaks(1, axis=time)",
                                        "frame(8, time) | fft(samples)",
                                        "transpose | gaussian(1, time)"};
    swm_plan *plan = NULL;
    swm_error error;
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++) {
        assert_int_equal(plan_of_probes(refused[i], (swm_ruler){0}, &plan, &error),
                         SWM_ERROR_PIPELINE);
        assert_non_null(strstr(error.message, "separate channels"));
        assert_int_equal(plan_of_probes(refused[i], (swm_ruler){SWM_METRES, 0, 1}, &plan, NULL),
                         SWM_OK);
        swm_plan_destroy(plan);
    }
    for (size_t i = 0; i < sizeof taken / sizeof *taken; i++) {
        assert_int_equal(plan_of_probes(taken[i], (swm_ruler){0}, &plan, NULL), SWM_OK);
        swm_plan_destroy(plan);
    }
}

static void outputs_tell_their_axes(void **state) {
    (void)state;
    swm_plan *plan = NULL;
    const char *text = "{ a: fft(time, 4), b: psd(1ms, time), c: histogram(4, 0, 2) }";
    assert_int_equal(plan_of_probes(text, (swm_ruler){0}, &plan, NULL), SWM_OK);
    const swm_output *a = swm_plan_output(plan, 0), *b = swm_plan_output(plan, 1),
                     *c = swm_plan_output(plan, 2);
    static const double frequencies[] = {0, 2000, -4000, -2000};
    for (int i = 0; i < 64; i++) assert_true(swm_output_coordinate(a, 0, i) == frequencies[i % 4]);
    assert_int_equal(a->periodic_axes, SWM_AXIS_RECORDS);
    assert_string_equal(swm_unit_symbol(a->rulers[0].unit), "Hz");
    assert_true(swm_output_coordinate(a, 2, 3) == 3);
    assert_int_equal(b->separate_axes, SWM_AXIS_CHANNELS);
    assert_int_equal(b->spectral_axes | b->periodic_axes, SWM_AXIS_SAMPLES);
    assert_true(swm_output_coordinate(b, 0, 1) == 0.001 && swm_output_coordinate(b, 2, 4) == 4000);
    assert_int_equal(c->binned_axes, SWM_AXIS_SAMPLES);
    assert_string_equal(c->axis_names[2], "bin");
    assert_true(swm_output_coordinate(c, 2, 0) == 0.25);
    swm_plan_destroy(plan);
}

static void a_split_input_keeps_its_ruler(void **state) {
    (void)state;
    const swm_layout layout = swm_layout_dense(SWM_I16, 1, 100);
    swm_options options = SWM_OPTIONS_INIT;
    options.split_above = 10;
    options.rulers[2] = (swm_ruler){SWM_SECONDS, 5, 0.5};
    swm_plan *plan = NULL;
    assert_int_equal(swm_plan_create("crop(1s, inf, time)", &layout, &options, &plan, NULL),
                     SWM_OK);
    assert_true(swm_plan_output(plan, 0)->is_split);
    assert_true(swm_output_coordinate(swm_plan_output(plan, 0), 0, 1) == 6.5);
    assert_non_null(strstr(swm_plan_explain(plan), "98 records (every 500ms from 6s)"));
    swm_plan_destroy(plan);
}

static void units_are_read_as_files_name_them(void **state) {
    (void)state;
    static const struct {
        const char *name;
        swm_unit unit;
        double factor;
    } cases[] = {{"ms", SWM_SECONDS, 1e-3},        {"Second", SWM_SECONDS, 1},
                 {"\xC2\xB5s", SWM_SECONDS, 1e-6}, {"usec", SWM_SECONDS, 1e-6},
                 {"MHz", SWM_HERTZ, 1e6},          {"mm", SWM_METRES, 1e-3},
                 {"kilometers", SWM_METRES, 1e3},  {"1/m", SWM_PER_METRE, 1}};
    swm_unit unit = SWM_NO_UNIT;
    double factor = 0;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_int_equal(swm_unit_parse(cases[i].name, &unit, &factor, NULL), SWM_OK);
        assert_true(unit == cases[i].unit && factor == cases[i].factor);
    }
    assert_int_equal(swm_unit_parse("m/s", &unit, &factor, NULL), SWM_ERROR_ARGUMENT);
    assert_int_equal(swm_unit_parse("", &unit, &factor, NULL), SWM_ERROR_ARGUMENT);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_a_longer_record_is_split),
                                       cmocka_unit_test(what_follows_an_older_struct_is_not_read),
                                       cmocka_unit_test(separate_samples_are_no_signal),
                                       cmocka_unit_test(outputs_tell_their_axes),
                                       cmocka_unit_test(a_split_input_keeps_its_ruler),
                                       cmocka_unit_test(units_are_read_as_files_name_them)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
