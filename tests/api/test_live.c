/* Gaps, snapshots, resets and counters, against sums worked out here. */
#include "rig.h"

#include <math.h>
#include <string.h>

enum { RECORDS = 400, SAMPLES = 4, RECORD = 2 * SAMPLES };

/* A recording in which only sample 0 of each record is not 0, and some records were lost. */
typedef struct recording {
    int16_t values[RECORDS][SAMPLES];
    bool arrives[RECORDS];
} recording;

static recording with_gaps(void) {
    recording made = {0};
    for (int r = 0; r < RECORDS; r++) made.values[r][0] = (int16_t)(1 + random_below(1000));
    for (int64_t r = random_below(3); r < RECORDS; r += 1 + random_below(random_below(8) ? 3 : 90))
        for (int64_t stop = r + 1 + random_below(random_below(2) ? 3 : 90);
             r < stop && r < RECORDS;)
            made.arrives[r++] = true;
    return made;
}

static swm_plan *endless(const char *text, int64_t chunk) {
    swm_options options = test_options(SWM_HOST);
    options.chunk = chunk;
    return plan_with(text, swm_layout_dense(SWM_I16, SWM_UNKNOWN, SAMPLES), options);
}

/* Some gaps begin within a record. */
static results play(const swm_plan *plan, const recording *input) {
    feeder stream;
    feeder_open(&stream, plan, (swm_place)random_below(place_count()), SWM_HOST);
    int64_t lost = 0, cut_bytes = 0;
    for (int64_t first = 0, stop = 0; first < RECORDS; first = stop) {
        while (stop < RECORDS && input->arrives[stop] == input->arrives[first]) stop++;
        if (input->arrives[first]) {
            feeder_push_cut(&stream, input->values[first], (stop - first) * RECORD, 600);
            continue;
        }
        const int64_t cut = random_below(2) * random_below(RECORD);
        feeder_push(&stream, input->values[first], cut);
        OK(swm_stream_gap(stream.stream, stop - first, &error));
        lost += stop - first;
        cut_bytes += cut;
    }
    const swm_counters counters = feeder_close(&stream);
    assert_int_equal(counters.records_in, RECORDS - lost);
    assert_int_equal(counters.records_lost, lost);
    assert_int_equal(counters.bytes_left_over, cut_bytes);
    return stream.got;
}

typedef struct total {
    double sum;
    int64_t terms;
} total;

static total total_of(const recording *input, int64_t first, int64_t stop, int64_t step) {
    total made = {0};
    for (int64_t r = first; r < stop && r < RECORDS; r += step) {
        made.sum += input->arrives[r] * input->values[r][0];
        made.terms += input->arrives[r];
    }
    return made;
}

/* `scale` is what the pipeline does to a record's first sample. */
static void check_record(const result *got, int64_t at, int64_t index, total expected, bool is_mean,
                         double scale) {
    assert_true(at < got->records);
    assert_int_equal(got->indices[at], index);
    assert_int_equal(got->terms[at], expected.terms);
    const double value = value_at(got, at * SAMPLES);
    if (is_mean && expected.terms == 0) {
        assert_true(isnan(value));
        return;
    }
    const double exact = scale * expected.sum / (is_mean ? (double)expected.terms : 1);
    assert_true(fabs(value - exact) <= 1e-6 * exact);
}

static void groups_stay_on_their_grid(void **state) {
    (void)state;
    static const struct {
        const char *text;
        int64_t period;
        bool is_mean, keeps_tail;
        double scale;
    } cases[] = {{"accumulate(7)", 7, false, false, 1},
                 {"accumulate(7, mean, tail=keep)", 7, true, true, 1},
                 {"accumulate(37)", 37, false, false, 1},
                 {"accumulate(37, mean, tail=keep)", 37, true, true, 1},
                 {"accumulate(3) | accumulate(5) | accumulate(2)", 30, false, false, 1},
                 {"baseline(0, 2) | accumulate(6, mean)", 6, true, false, 0.5},
                 {"x - mean(samples) | accumulate(6, mean)", 6, true, false, 0.75},
                 {"x + shift(-argmax(samples), samples) | accumulate(37)", 37, false, false, 2},
                 {"movsum(3, samples, wrap) | accumulate(4, tail=keep)", 4, false, true, 1},
                 {"accumulate(5) | x + max(samples)", 5, false, false, 2},
                 {"accumulate(5) + (x * 2 | accumulate(5))", 5, false, false, 3},
                 {"accumulate(40) + (accumulate(8) | accumulate(5))", 40, false, false, 2},
                 {"movmax(2, samples, zero) + movsum(3, samples, zero)", 1, false, false, 2},
                 {"cast(i32)", 1, false, false, 1}};
    for (int i = 0; i < rounds() * COUNT(cases); i++) {
        const int64_t period = cases[i / rounds()].period;
        const recording input = with_gaps();
        swm_plan *plan = endless(cases[i / rounds()].text, i % 3 * INT64_C(5));
        results got = play(plan, &input);
        int64_t at = 0;
        for (int64_t g = 0; g * period + (cases[i / rounds()].keeps_tail ? 1 : period) <= RECORDS;
             g++) {
            const total expected = total_of(&input, g * period, (g + 1) * period, 1);
            if (expected.terms)
                check_record(&got.of[0], at++, g, expected, cases[i / rounds()].is_mean,
                             cases[i / rounds()].scale);
        }
        assert_int_equal(got.of[0].records, at);
        free_results(&got);
        swm_plan_destroy(plan);
    }
}

static void check_peaks(const result *table, const recording *input) {
    int64_t at = 0;
    for (int64_t r = 0; r < RECORDS; r++) {
        if (!input->arrives[r] || input->values[r][0] < 500) continue;
        assert_true(at < table->records && value_at(table, 8 * at) == (double)r);
        assert_true(value_at(table, 8 * at++ + 5) == input->values[r][0]);
    }
    assert_int_equal(table->records, at);
}

static void means_cycles_and_indices_hold_what_arrived(void **state) {
    (void)state;
    for (int i = 0; i < rounds(); i++) {
        swm_plan *plan = endless("{ mean: mean(records), short: cycle(7), long: cycle(300), "
                                 "  greatest: argmax(records), events: peaks(500) }",
                                 (i + 1) % 3 * INT64_C(9));
        const recording input = with_gaps();
        results got = play(plan, &input);
        check_record(&got.of[0], 0, 0, total_of(&input, 0, RECORDS, 1), true, 1);
        for (int slot = 0; slot < 7; slot++)
            check_record(&got.of[1], slot, slot, total_of(&input, slot, RECORDS, 7), true, 1);
        for (int slot = 0; slot < 300; slot++)
            check_record(&got.of[2], slot, slot, total_of(&input, slot, RECORDS, 300), true, 1);
        int greatest = 0;
        for (int r = 0; r < RECORDS; r++)
            if (total_of(&input, r, r + 1, 1).sum > total_of(&input, greatest, greatest + 1, 1).sum)
                greatest = r;
        assert_int_equal(value_at(&got.of[3], 0), greatest);
        check_peaks(&got.of[4], &input);
        free_results(&got);
        swm_plan_destroy(plan);
    }
}

static void a_pipeline_with_no_answer_refuses_a_gap(void **state) {
    (void)state;
    static const char *const cases[][2] = {{"{ a: sum, b: movsum(3, records) }", "window"},
                                           {"accumulate(2) | fir([1, 2], records)", "window"},
                                           {"variety", "variety"},
                                           {"resize(records=3)", "resize"},
                                           {"transpose", "transpose"},
                                           {"diff(records)", "other records"},
                                           {"shift(1, records)", "other records"},
                                           {"x - mean(records)", "other records"},
                                           {"x - movmax(3, records, zero)", "window"},
                                           {"max(records) - min(records)", NULL},
                                           {"crossing(1)", NULL},
                                           {"cycle(5, sum) | movsum(3, records)", NULL},
                                           {"movsum(3, samples)", NULL}};
    for (int i = 0; i < COUNT(cases); i++) {
        swm_plan *plan = plan_for(cases[i][0], swm_layout_dense(SWM_I16, 10, SAMPLES));
        swm_stream *stream = NULL;
        OK(swm_stream_open(plan, NULL, &stream, &error));
        if (cases[i][1])
            FAILS(swm_stream_gap(stream, 1, &error), SWM_ERROR_PIPELINE, cases[i][1]);
        else
            OK(swm_stream_gap(stream, 1, &error));
        swm_stream_close(stream);
        swm_plan_destroy(plan);
    }
}

static const int16_t steps[][SAMPLES] = {{1, 0, 0, 9}, {2, 0, 0, 9}, {3, 0, 0, 9},
                                         {4, 0, 0, 9}, {5, 0, 0, 9}, {6, 0, 0, 9}};

/* `expected` is the first value of each record, then the terms of each. */
static void check_snapshot(const feeder *stream, int output, const int64_t *expected) {
    const swm_output *about = swm_plan_output(stream->plan, output);
    const int64_t records = about->shape.records, bytes = records * about->record_bytes;
    for (int place = 0; place < place_count(); place++) {
        int64_t values[3 * SAMPLES] = {0}, terms[3] = {0};
        swm_buffer buffer = {placed((swm_place)place, NULL, bytes), (swm_place)place, records, 0};
        OK(swm_stream_snapshot(stream->stream, output, &buffer, terms, &error));
        assert_int_equal(buffer.records, records);
        assert_in_range(records, 1, COUNT(terms));
        copy_and_wait(values, buffer.data, bytes);
        for (int64_t r = 0; r < records && records <= COUNT(terms); r++) {
            assert_int_equal(values[r * about->shape.samples], expected[r]);
            assert_int_equal(terms[r], expected[records + r]);
        }
        free_placed(buffer.place, buffer.data);
    }
}

static void snapshots_hold_all_pushes_since_the_last_reset(void **state) {
    (void)state;
    enum { SUM, CYCLE, VALUES, HEIGHTS };
    swm_plan *plan =
        endless("{ sum: sum(records), cycle: cycle(3, sum), values: histogram(1, 1, 4),"
                "  heights: peaks(4) | histogram(1, 0, 8, of=height) }",
                0);
    feeder stream;
    feeder_open(&stream, plan, SWM_HOST, SWM_HOST);
    check_snapshot(&stream, SUM, (int64_t[6]){0, 0});
    feeder_push(&stream, steps, 2 * RECORD + 3);
    check_snapshot(&stream, SUM, (int64_t[6]){3, 2});
    check_snapshot(&stream, CYCLE, (int64_t[6]){1, 2, 0, 1, 1, 0});
    check_snapshot(&stream, VALUES, (int64_t[6]){2, 2});
    check_snapshot(&stream, HEIGHTS, (int64_t[6]){0, 2});

    OK(swm_stream_reset(stream.stream, CYCLE, &error));
    OK(swm_stream_reset(stream.stream, VALUES, &error));
    check_snapshot(&stream, VALUES, (int64_t[6]){0, 0});
    feeder_push(&stream, (const char *)steps[2] + 3, 4 * RECORD - 3);
    check_snapshot(&stream, SUM, (int64_t[6]){21, 6});
    check_snapshot(&stream, CYCLE, (int64_t[6]){4, 5, 9, 1, 1, 2});
    check_snapshot(&stream, VALUES, (int64_t[6]){2, 4});
    check_snapshot(&stream, HEIGHTS, (int64_t[6]){3, 6});

    assert_int_equal(feeder_close(&stream).values_outside, (24 - 4) + 6);
    assert_int_equal(value_at(&stream.got.of[SUM], 0), 21);
    assert_int_equal(value_at(&stream.got.of[CYCLE], 0), 4);
    free_results(&stream.got);
    swm_plan_destroy(plan);
}

static void what_gives_no_result_is_counted(void **state) {
    (void)state;
    static const struct {
        const char *text;
        int64_t left_over;
    } cases[] = {{"accumulate(2)", 1},
                 {"accumulate(2, tail=keep)", 0},
                 {"accumulate(2) | accumulate(3)", 5},
                 {"{ a: accumulate(3), b: accumulate(4) }", 2},
                 {"accumulate(40)", 5},
                 {"movsum(6, records)", 5},
                 {"movsum(5, records)", 0},
                 {"histogram2(x, abs, 4, -1, 1) | movsum(9, records)", 4},
                 {"histogram2(x, abs, 4, -1, 1) | accumulate(3)", 1},
                 {"frame(2, records)", 1},
                 {"fft(records, 3)", 2}};
    for (int i = 0; i < COUNT(cases); i++) {
        swm_plan *plan = endless(cases[i].text, 0);
        feeder stream;
        feeder_open(&stream, plan, SWM_HOST, SWM_HOST);
        feeder_push(&stream, steps, 5 * RECORD + 3);
        const swm_counters counters = feeder_close(&stream);
        assert_int_equal(counters.records_left_over, cases[i].left_over);
        assert_int_equal(counters.bytes_left_over, 3);
        free_results(&stream.got);
        swm_plan_destroy(plan);
    }
}

/* The snapshot of each output is what a run on these records gives. */
static void check_like_run(const feeder *stream, const char *text, const void *data,
                           int64_t count) {
    results expected = reference(text, swm_layout_dense(SWM_I16, count, SAMPLES), data);
    for (int o = 0; o < expected.count; o++) {
        const result *wanted = &expected.of[o];
        int64_t values[8 * SAMPLES];
        swm_buffer buffer = {values, SWM_HOST, wanted->records, 0};
        OK(swm_stream_snapshot(stream->stream, o, &buffer, NULL, &error));
        assert_int_equal(buffer.records, wanted->records);
        assert_memory_equal(values, wanted->values,
                            (size_t)(wanted->records * wanted->record_bytes));
    }
    free_results(&expected);
}

static void snapshots_go_through_later_stages(void **state) {
    (void)state;
    static const char *const texts[] = {
        "max(records) | { scaled: scale(2), top: max, counts: histogram(4, 0, 600) }",
        "cycle(6, sum) | { smooth: movsum(3, records), pairs: accumulate(2), all: sum(records) }",
        "max(records) - min(records) | { range: x, share: x / max(samples) }",
        "cycle(6, sum) - sum(records) | { steps: diff(records), centred: x - max(records) }",
        "x - max(samples) | histogram2(x, abs, [3, 4], -500, 500) | { counts: x, share: x / sum }"};
    const recording input = with_gaps();
    for (int i = 0; i < COUNT(texts); i++) {
        swm_plan *plan = endless(texts[i], 5);
        feeder stream;
        feeder_open(&stream, plan, SWM_HOST, SWM_HOST);
        feeder_push(&stream, input.values, INT64_C(20) * RECORD);
        check_like_run(&stream, texts[i], input.values, 20);
        feeder_push(&stream, input.values[20], INT64_C(10) * RECORD);
        check_like_run(&stream, texts[i], input.values, 30);
        OK(swm_stream_reset(stream.stream, 1, &error));
        feeder_push(&stream, input.values[30], INT64_C(9) * RECORD);
        check_like_run(&stream, texts[i], input.values[30], 9);
        OK(swm_stream_finish(stream.stream, &error));
        check_like_run(&stream, texts[i], input.values[30], 9);
        feeder_close(&stream);
        results last = reference(texts[i], swm_layout_dense(SWM_I16, 9, SAMPLES), input.values[30]);
        assert_agree(&stream.got, &last, 0, texts[i]);
        free_results(&last);
        free_results(&stream.got);
        swm_plan_destroy(plan);
    }
}

static void a_branch_that_looks_ahead_does_not_delay_a_snapshot(void **state) {
    (void)state;
    static const char *const texts[] = {
        "{ total: sum(records), steps: x - shift(-1, records) }",
        "{ total: max(samples) | sum(records), steps: x - shift(-1, records) }",
        "{ steps: x - shift(-2, records), total: histogram(1, 1, 4) }",
        "movmax(1, samples) | { total: max(samples) | sum, steps: x - shift(-1, records) }"};
    static const int64_t outputs[] = {0, 0, 1, 0},
                         expected[][6] = {{6, 3}, {27, 3}, {3, 3}, {27, 3}};
    for (int i = 0; i < COUNT(texts); i++) {
        swm_plan *plan = endless(texts[i], 0);
        feeder stream;
        feeder_open(&stream, plan, SWM_HOST, SWM_HOST);
        feeder_push(&stream, steps, INT64_C(3) * RECORD);
        check_snapshot(&stream, (int)outputs[i], expected[i]);
        feeder_close(&stream);
        free_results(&stream.got);
        swm_plan_destroy(plan);
    }
}

/* What the first records gave stays in use, whatever is looked at in between. */
static void snapshots_leave_a_finished_side_as_it_is(void **state) {
    (void)state;
    static const char *const texts[] = {
        "x - (crop(0, 8, records) | max(records)) | sum(records)",
        "(crop(0, 8, records) | cycle(7, sum)) - cycle(7, sum)",
        "(crop(0, 8, records) | cycle(7, sum) | movsum(2, records) | sum(records)) - sum(records)",
        "(x - (crop(0, 8, records) | max) | min(records)) * (crop(0, 8, records) | max)"};
    const recording input = with_gaps();
    for (int i = 0; i < COUNT(texts); i++) {
        swm_plan *plan = endless(texts[i], 3);
        feeder stream;
        feeder_open(&stream, plan, SWM_HOST, SWM_HOST);
        for (int64_t first = 0; first < 30; first += 10) {
            feeder_push(&stream, input.values[first], INT64_C(10) * RECORD);
            check_like_run(&stream, texts[i], input.values, first + 10);
        }
        feeder_close(&stream);
        results last = reference(texts[i], swm_layout_dense(SWM_I16, 30, SAMPLES), input.values);
        assert_agree(&stream.got, &last, 0, texts[i]);
        free_results(&last);
        free_results(&stream.got);
        swm_plan_destroy(plan);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(groups_stay_on_their_grid),
        cmocka_unit_test(means_cycles_and_indices_hold_what_arrived),
        cmocka_unit_test(a_pipeline_with_no_answer_refuses_a_gap),
        cmocka_unit_test(snapshots_go_through_later_stages),
        cmocka_unit_test(a_branch_that_looks_ahead_does_not_delay_a_snapshot),
        cmocka_unit_test(snapshots_leave_a_finished_side_as_it_is),
        cmocka_unit_test(snapshots_hold_all_pushes_since_the_last_reset),
        cmocka_unit_test(what_gives_no_result_is_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
