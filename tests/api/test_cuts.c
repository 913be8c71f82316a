/* However the input lies, arrives and is cut into blocks, the results are those of one whole run.
 */
#include "rig.h"

#include <stdlib.h>
#include <string.h>

enum { RECORDS = 97, CHANNELS = 2, SAMPLES = 38 };

static const double tolerance = 1e-5;

/* Between them, these take every way that the block loop has. */
static const char *const pipelines[] = {
    "accumulate(3) | cast(f32)",
    "accumulate(4, max, tail=keep) | accumulate(3, tail=keep)",
    "{ whole: accumulate(40), kept: crop(3, 90, records) | accumulate(33, mean, tail=keep) }",
    "{ a: sum(records), b: argmax(records), c: argmin(samples), d: std, e: histogram(9, 0, 9e3) }",
    "baseline(2, 20) | { turns: cycle(7), groups: accumulate(35), pairs: accumulate(2) }",
    "{ a: movmedian(6, records, mirror), b: movmedian(9, records, step=4), c: median(records) }",
    "{ a: lowpass(0.3, records, 3, true), b: cumsum(records), c: x - lowpass(0.01, records) }",
    "cycle(200, sum) | movmax(3, records)",
    "{ a: movsum(9, records), b: crop(20, 70, records) | movmin(4, records, mirror) }",
    "movmax(30, records, reflect) | fir([1, 2], records, mirror) | movsum(2, records, step=5)",
    "{ up: resize(records=301, filter=cubic), down: resize(7, 9), few: bits(0, 2) | variety }",
    "{ direct: transpose, later: accumulate(2) | transpose | accumulate(5) }",
    "{ table: peaks(2e4, -2e4, records), w: peaks(0, axis=records) | histogram(8, 0, 8, width) }",
    "{ table: peaks(2e4), heights: accumulate(2) | peaks(0) | histogram(8, 0, 4e4, of=height) }",
    "{ a: x - movmean(9, records, reflect), b: x / max(samples), c: diff(records) | crossing(0) }",
    "movmax(21, records, mirror) - movmin(2, records, zero) | x * shift(-2.5, records)",
    "{ a: x - mean(records), b: x - (crop(3, 50, records) | max(records)) | accumulate(4) }",
    "(movmax(5, records, reflect) | accumulate(3)) - accumulate(3, min) | x - max(channels)",
    "movmax(4, records, reflect) + shift(5 - argmax(samples), samples) | accumulate(40, max)",
    "movmax(5, samples, zero) - movmin(9, records, zero) | accumulate(7, max, keep)",
    "{ a: accumulate(3) - max(records), b: accumulate(40, max) / (crop(0, 60, records) | max) }",
    "cycle(5, sum) | accumulate(40, min, keep) - (accumulate(8, max, keep) | shift(-1, records))",
    "{ a: psd(16, samples) | accumulate(3), b: mix(0.1, records) | fft(records, 6) | abs }",
    "max(samples) | { a: frame(7, records, 3), b: fir([1, 2, 3], records, mirror, method=fft) }",
};

static swm_layout framed(swm_type type, int64_t records, int64_t header, bool planar) {
    const swm_framing framing = {sizeof framing, CHANNELS, planar, false, header, header / 2};
    swm_layout layout;
    OK(swm_layout_framed(type, records, SAMPLES, &framing, &layout, &error));
    return layout;
}

static swm_plan *plan_in_chunks(const char *text, swm_layout layout, swm_place input,
                                int64_t chunk) {
    swm_options options = test_options(input);
    options.chunk = chunk;
    return plan_with(text, layout, options);
}

static void check_stream(const swm_plan *plan, const char *data, int64_t bytes, swm_place place,
                         const results *expected, const char *label) {
    feeder stream;
    feeder_open(&stream, plan, place, (swm_place)random_below(place_count()));
    feeder_push_cut(&stream, data, bytes, random_below(2) ? 500 : 9000);
    assert_int_equal(feeder_close(&stream).records_in, RECORDS);
    assert_agree(&stream.got, expected, tolerance, label);
    for (int o = 0; o < stream.got.count; o++)
        for (int64_t r = 0; r < stream.got.of[o].records; r++)
            assert_int_equal(stream.got.of[o].indices[r], r);
    free_results(&stream.got);
}

static void check_run(const swm_plan *plan, const char *data, int64_t bytes, int64_t start,
                      swm_place place, const results *expected, const char *label) {
    char *input = placed(place, data, bytes);
    results got = run_plan(plan, input + start, (swm_place)random_below(place_count()));
    assert_agree(&got, expected, tolerance, label);
    free_results(&got);
    free_placed(place, input);
}

static void any_blocks_and_pushes_give_the_same_results(void **state) {
    (void)state;
    const swm_layout layout = framed(SWM_I16, RECORDS, 8, true);
    const int64_t bytes = RECORDS * layout.record_stride, chunks[] = {1, 5, 41, 0};
    char *data = random_bytes(bytes);
    for (int p = 0; p < COUNT(pipelines); p++) {
        results expected = reference(pipelines[p], layout, data);
        for (int turn = p; turn < p + rounds(); turn++) {
            const swm_place place = (swm_place)(turn % place_count());
            swm_plan *plan =
                plan_in_chunks(pipelines[p], layout, place, chunks[turn % COUNT(chunks)]);
            check_run(plan, data, bytes, 0, place, &expected, pipelines[p]);
            check_stream(plan, data, bytes, place, &expected, pipelines[p]);
            swm_plan_destroy(plan);
        }
        free_results(&expected);
    }
    free(data);
}

/* As explain prints it, in kibibytes. */
static int64_t minimum_of(const char *text, swm_layout layout) {
    swm_plan *plan = plan_for(text, layout);
    const char *line = strstr(swm_plan_explain(plan), "minimum ");
    assert_non_null(line);
    char *unit = NULL;
    const int64_t minimum = strtol(line + strlen("minimum "), &unit, 10);
    assert_int_equal(*unit, 'K');
    swm_plan_destroy(plan);
    return 1024 * minimum;
}

static void the_minimum_budget_is_enough_and_less_fails(void **state) {
    (void)state;
    const swm_layout layout = framed(SWM_I16, RECORDS, 8, true);
    const int64_t bytes = RECORDS * layout.record_stride;
    char *data = random_bytes(bytes);
    for (int p = 0; p < COUNT(pipelines) && p < 2 * rounds(); p++) {
        results expected = reference(pipelines[p], layout, data);
        swm_options options = test_options(SWM_HOST);
        options.memory = minimum_of(pipelines[p], layout);
        swm_plan *plan = plan_with(pipelines[p], layout, options);
        assert_true(swm_plan_workspace(plan) <= options.memory);
        check_run(plan, data, bytes, 0, SWM_HOST, &expected, pipelines[p]);
        check_stream(plan, data, bytes, SWM_HOST, &expected, pipelines[p]);
        swm_plan_destroy(plan);
        free_results(&expected);
        options.memory -= 1024;
        FAILS(swm_plan_create(pipelines[p], &layout, &options, &plan, &error), SWM_ERROR_BUDGET,
              "minimum");
    }
    free(data);
}

/* This needs a window's tail, open groups, an edge and sides that lag, but no count of the records.
 */
static const char carried[] =
    "{ a: movsum(5, records, reflect), b: accumulate(3),"
    "  c: shift(-3, records) - max(samples), d: x - min(samples) | accumulate(30, max) }";

static void a_cards_framing_may_be_cut_at_any_byte(void **state) {
    (void)state;
    const swm_layout layouts[] = {framed(SWM_I12P, RECORDS, 5, false),
                                  framed(SWM_I16, RECORDS, 3, false)};
    for (int i = 0; i < COUNT(layouts); i++) {
        swm_layout layout = layouts[i];
        const int64_t bytes = RECORDS * layout.record_stride;
        char *data = random_bytes(bytes);
        results expected = reference(carried, layout, data);
        layout.shape.records = SWM_UNKNOWN;
        /* A plan takes pushes from any place, not only from the one that it expects. */
        for (int planned = 0; planned < place_count(); planned++) {
            swm_plan *plan = plan_in_chunks(carried, layout, (swm_place)planned, 11);
            for (int place = 0; place < place_count(); place++)
                check_stream(plan, data, bytes, (swm_place)place, &expected, carried);
            swm_plan_destroy(plan);
        }
        free_results(&expected);
        free(data);
    }
}

static void channels_may_come_first_in_each_buffer(void **state) {
    (void)state;
    enum { PER_BUFFER = 10, BUFFERS = 10, HEADER = 4, LINE = 2 * SAMPLES, PITCH = HEADER + LINE };
    const swm_layout plain = framed(SWM_I16, RECORDS, 0, true);
    swm_layout banked = plain;
    banked.header = HEADER;
    banked.record_stride = PITCH;
    banked.channel_stride = PER_BUFFER * PITCH + 6;
    const int64_t bytes = banked.channel_stride * CHANNELS * BUFFERS;
    char *data = random_bytes(RECORDS * plain.record_stride), *buffers = random_bytes(bytes);
    for (int64_t r = 0; r < RECORDS; r++)
        for (int64_t c = 0; c < CHANNELS; c++)
            memcpy(buffers + (r / PER_BUFFER * CHANNELS + c) * banked.channel_stride +
                       r % PER_BUFFER * PITCH + HEADER,
                   data + (r * CHANNELS + c) * LINE, LINE);
    results expected = reference(carried, plain, data);
    for (int place = 0; place < place_count(); place++) {
        swm_plan *plan = plan_in_chunks(carried, banked, (swm_place)place, 25);
        check_stream(plan, buffers, bytes, (swm_place)place, &expected, carried);
        swm_plan_destroy(plan);
    }
    free_results(&expected);
    free(buffers);
    free(data);
}

static int64_t reach_below(int64_t length, int64_t stride) {
    return stride < 0 ? (1 - length) * stride : 0;
}

static void an_array_may_have_any_strides(void **state) {
    (void)state;
    /* Reversed, in Fortran's order, channels first, sparse, broadcast, overlapping, and odd. */
    static const int64_t strides[][3] = {{-152, -76, -2}, {2, 194, 388}, {76, 7372, 2},
                                         {1000, 400, 6},  {0, 76, 2},    {152, 0, 0},
                                         {2, 2, 2},       {161, 79, -2}};
    for (int i = 0; i < COUNT(strides); i++) {
        const int64_t *by = strides[i];
        const int64_t start = reach_below(RECORDS, by[0]) + reach_below(CHANNELS, by[1]) +
                              reach_below(SAMPLES, by[2]);
        const int64_t bytes = start + reach_below(RECORDS, -by[0]) + reach_below(CHANNELS, -by[1]) +
                              reach_below(SAMPLES, -by[2]) + 2;
        char *data = random_bytes(bytes);
        int16_t dense[RECORDS][CHANNELS][SAMPLES];
        for (int r = 0; r < RECORDS; r++)
            for (int c = 0; c < CHANNELS; c++)
                for (int s = 0; s < SAMPLES; s++)
                    memcpy(&dense[r][c][s], data + start + r * by[0] + c * by[1] + s * by[2], 2);
        swm_layout layout = framed(SWM_I16, RECORDS, 0, true);
        results expected = reference(carried, layout, dense);
        layout.record_stride = by[0];
        layout.channel_stride = by[1];
        layout.sample_stride = by[2];
        for (int turn = i; turn < i + rounds(); turn++) {
            const swm_place place = (swm_place)(turn % place_count());
            swm_plan *plan = plan_in_chunks(carried, layout, place, 13);
            check_run(plan, data, bytes, start, place, &expected, carried);
            swm_plan_destroy(plan);
        }
        free_results(&expected);
        free(data);
    }
}

static void packed_records_may_lie_far_apart(void **state) {
    (void)state;
    const swm_layout layout = framed(SWM_I12P, RECORDS, 301, false);
    const int64_t bytes = RECORDS * layout.record_stride;
    char *data = random_bytes(bytes);
    results expected = reference(carried, layout, data);
    swm_plan *plan = plan_in_chunks(carried, layout, SWM_HOST, 13);
    check_run(plan, data, bytes, 0, SWM_HOST, &expected, carried);
    swm_plan_destroy(plan);
    free_results(&expected);
    free(data);
}

static void the_same_pushes_give_the_same_bits_at_any_pace(void **state) {
    (void)state;
    enum { PUSHES = 40, PUSH = 1001 };
    char *data = random_bytes((int64_t)PUSHES * PUSH);
    const char *text = "scale(0.1) | { a: movsum(7, records), b: sum(records), c: std }";
    swm_plan *plan = plan_for(text, swm_layout_dense(SWM_I16, SWM_UNKNOWN, SAMPLES));
    feeder streams[2];
    for (int patient = 0; patient < 2; patient++) {
        feeder_open(&streams[patient], plan, SWM_HOST, SWM_HOST);
        for (int64_t i = 0; i < PUSHES; i++) {
            feeder_push(&streams[patient], data + i * PUSH, PUSH);
            if (patient) feeder_await(&streams[patient], SWM_EVENT_IDLE);
        }
        feeder_close(&streams[patient]);
    }
    assert_agree(&streams[0].got, &streams[1].got, 0, text);
    free_results(&streams[0].got);
    free_results(&streams[1].got);
    swm_plan_destroy(plan);
    free(data);
}

/* Long copies to and from a GPU's staging memory are cut into tasks, which bypass the caches. */
static void long_blocks_may_begin_and_end_at_any_byte(void **state) {
    (void)state;
    enum { ROWS = 601, COLUMNS = 1003, BYTES = ROWS * COLUMNS, START = 3 };
    char *data = random_bytes(START + BYTES);
    swm_options options = test_options(SWM_HOST);
    options.memory = 0;
    swm_plan *plan = plan_with("cast(u8)", swm_layout_dense(SWM_U8, ROWS, COLUMNS), options);
    results got = run_plan(plan, data + START, SWM_HOST);
    assert_memory_equal(got.of[0].values, data + START, BYTES);
    free_results(&got);
    swm_plan_destroy(plan);
    free(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_blocks_and_pushes_give_the_same_results),
        cmocka_unit_test(the_minimum_budget_is_enough_and_less_fails),
        cmocka_unit_test(a_cards_framing_may_be_cut_at_any_byte),
        cmocka_unit_test(channels_may_come_first_in_each_buffer),
        cmocka_unit_test(an_array_may_have_any_strides),
        cmocka_unit_test(packed_records_may_lie_far_apart),
        cmocka_unit_test(the_same_pushes_give_the_same_bits_at_any_pace),
        cmocka_unit_test(long_blocks_may_begin_and_end_at_any_byte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
