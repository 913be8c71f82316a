/* What swm_options has gained since 0.1.0, for new programs and for those built before. */
#include "sweepmill.h"

#include <setjmp.h>
#include <stdarg.h>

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

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_a_longer_record_is_split),
                                       cmocka_unit_test(what_follows_an_older_struct_is_not_read)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
