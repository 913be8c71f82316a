/* Frames, transforms and mixing in a stream that loses records, or is looked at while it runs. */
#include "rig.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { RECORDS = 300, SAMPLES = 12, RECORD = 2 * SAMPLES };

static swm_plan *endless(const char *text, swm_type type, int64_t samples, int64_t chunk) {
    swm_options options = test_options(SWM_HOST);
    options.chunk = chunk;
    return plan_with(text, swm_layout_dense(type, SWM_UNKNOWN, samples), options);
}

/* ---- Gaps ---- */

/* Each `step` records begin a group of `length`, which gives so many results. */
typedef struct grouping {
    const char *text;
    int64_t length, step, results;
} grouping;

static const grouping groupings[] = {
    {"frame(5, records, 2) | cast(f32)", 5, 2, 1},
    {"rfft(records, 6, hann) | abs", 6, 6, 4},
    {"frame(4, records) | cast(f32)", 4, 4, 1},
    {"frame(3, records, 7) | cast(f32)", 3, 7, 1},
    {"frame(4, samples, 3) | cast(f32)", 1, 1, 3},
    {"psd(8, records)", 8, 4, 1},
    {"psd(6, samples)", 1, 1, 3},
    {"fft(records, 23) | real", 23, 23, 23},
    {"fft(records, 4) | conj | ifft(records, 4) | real", 4, 4, 4},
    {"mix(0.3, records) | fft(samples) | fft(records, 8) | power", 8, 8, 8},
    {"max(samples) | frame(6, records, 4) | hilbert(samples) | abs", 6, 4, 1},
    {"x - mean(samples) | psd(5, records)", 5, 3, 1},
    {"frame(6, samples) | rfft(records, 8) | abs", 4, 4, 5},
    {"fir([1, 2, 3], samples, zero, method=fft) | interp([0.5, 7]) | frame(9, records)", 9, 9, 1},
    {"crop(0, 1, samples) | frame(2, records) | max(samples) | psd(3, records, 1)", 6, 2, 1},
    {"psd(4, records) | x / max(samples)", 4, 2, 1},
    {"baseline(0, 3) | fft(records, 4) | power", 4, 4, 4},
    {"frame(4, samples) | x - mean(samples) | rfft(samples) | abs", 1, 1, 3},
    {"frame(6, samples) | baseline(0, 2) | rfft(records, 8) | abs | x / max(samples)", 4, 4, 5},
    {"rfft(records, 4) | power | x - mean(samples)", 4, 4, 3}};

/* Gives which records arrived, to be freed. The last always do. */
static bool *feed_with_gaps(feeder *stream, const char *data) {
    bool *arrives = allocate(RECORDS);
    for (int64_t first = 0, count = 0; first < RECORDS; first += count) {
        count = 1 + random_below(random_below(2) ? 4 : 60);
        if (first + count < RECORDS - 50 && random_below(3) == 0) {
            OK(swm_stream_gap(stream->stream, count, &error));
            continue;
        }
        if (count > RECORDS - first) count = RECORDS - first;
        feeder_push_cut(stream, data + first * RECORD, count * RECORD, 900);
        memset(arrives + first, true, (size_t)count);
    }
    return arrives;
}

static void check_groups(const grouping *how, const bool *arrives, const results *got,
                         results whole) {
    result *kept = &whole.of[0];
    const int64_t bytes = kept->record_bytes;
    int64_t at = 0;
    for (int64_t index = 0; index < kept->records; index++) {
        if (memchr(arrives + index / how->results * how->step, false, (size_t)how->length))
            continue;
        if (at == got->of[0].records || got->of[0].indices[at] != index)
            fail_msg("%s: result %d is not in its place", how->text, (int)index);
        memmove(kept->values + at++ * bytes, kept->values + index * bytes, (size_t)bytes);
    }
    kept->records = at;
    assert_true(at > 0);
    assert_agree(got, &whole, 1e-5, how->text);
}

static void what_a_gap_cuts_gives_nothing_and_the_rest_goes_on(void **state) {
    (void)state;
    char *data = random_bytes((int64_t)RECORDS * RECORD);
    for (int g = 0; g < COUNT(groupings) && g < 2 * rounds(); g++)
        for (int round = 0; round < rounds(); round++) {
            const char *text = groupings[g].text;
            swm_plan *plan = endless(text, SWM_I16, SAMPLES, (int64_t[]){5, 0, 1}[round % 3]);
            feeder stream;
            feeder_open(&stream, plan, (swm_place)random_below(place_count()), SWM_HOST);
            bool *arrives = feed_with_gaps(&stream, data);
            feeder_close(&stream);
            results whole = reference(text, swm_layout_dense(SWM_I16, RECORDS, SAMPLES), data);
            check_groups(&groupings[g], arrives, &stream.got, whole);
            free_results(&whole);
            free_results(&stream.got);
            free(arrives);
            swm_plan_destroy(plan);
        }
    free(data);
}

/* ---- Mixing ---- */

static void check_phases(result got, double frequency, double tolerance) {
    got.type = got.type == SWM_CF32 ? SWM_F32 : SWM_F64;
    for (int64_t r = 0; r < got.records; r++) {
        const double k = (double)got.indices[r], rounded = frequency * k;
        const double angle = 2 * M_PI * (fmod(rounded, 1) + fma(frequency, k, -rounded));
        assert_true(hypot(value_at(&got, 2 * r) - cos(angle),
                          value_at(&got, 2 * r + 1) - sin(angle)) <= tolerance);
    }
}

static void the_phase_of_mix_counts_on_across_gaps_without_drift(void **state) {
    (void)state;
    enum { RUN = 700 };
    static const int64_t starts[] = {0, RUN + 3, (INT64_C(1) << 31) - 99, (INT64_C(1) << 32) - 99,
                                     (INT64_C(1) << 40) - RUN};
    static const char *const texts[] = {"mix(0.123456789, records)", "mix(-1e-7, records)",
                                        "cast(f64) | mix(0.123456789, records)",
                                        "cast(f64) | mix(-1e-7, records)"};
    uint8_t ones[RUN];
    memset(ones, 1, RUN);
    for (int t = 0; t < COUNT(texts); t++) {
        swm_plan *plan = endless(texts[t], SWM_U8, 1, 0);
        feeder stream;
        feeder_open(&stream, plan, SWM_HOST, SWM_HOST);
        for (int i = 0; i < COUNT(starts); i++) {
            if (i) OK(swm_stream_gap(stream.stream, starts[i] - starts[i - 1] - RUN, &error));
            feeder_push_cut(&stream, ones, RUN, RUN);
        }
        feeder_close(&stream);
        const result *got = &stream.got.of[0];
        assert_int_equal(got->records, COUNT(starts) * RUN);
        for (int64_t r = 0; r < got->records; r++)
            assert_int_equal(got->indices[r], starts[r / RUN] + r % RUN);
        check_phases(*got, t % 2 ? -1e-7 : 0.123456789, t < 2 ? 1e-6 : 1e-14);
        free_results(&stream.got);
        swm_plan_destroy(plan);
    }
}

/* ---- Snapshots ---- */

static void check_snapshot(const feeder *stream, const char *text, const char *data,
                           int64_t count) {
    results expected = reference(text, swm_layout_dense(SWM_I16, count, SAMPLES), data);
    results got = expected;
    got.of[0].values = allocate(got.of[0].records * got.of[0].record_bytes);
    swm_buffer buffer = {got.of[0].values, SWM_HOST, got.of[0].records, 0};
    OK(swm_stream_snapshot(stream->stream, 0, &buffer, NULL, &error));
    got.of[0].records = buffer.records;
    assert_agree(&got, &expected, 1e-5, text);
    free(got.of[0].values);
    free_results(&expected);
}

static void a_running_spectrum_has_snapshots(void **state) {
    (void)state;
    static const char *const texts[] = {"rfft(samples, window=hann) | power | mean(records)",
                                        "psd(8, records) | mean(records) | db",
                                        "psd(6, samples) | max(records)",
                                        "fft(records, 4) | power | cycle(4)",
                                        "mean(records) | hilbert(samples) | abs",
                                        "cycle(8) | rfft(records) | abs | frame(2, records)"};
    char *data = random_bytes((int64_t)RECORDS * RECORD);
    for (int t = 0; t < COUNT(texts) && t < rounds(); t++) {
        swm_plan *plan = endless(texts[t], SWM_I16, SAMPLES, 7);
        feeder stream;
        feeder_open(&stream, plan, SWM_HOST, SWM_HOST);
        for (int64_t first = 0, count = 19; first + count <= RECORDS; first += count, count += 31) {
            feeder_push(&stream, data + first * RECORD, count * RECORD);
            check_snapshot(&stream, texts[t], data, first + count);
        }
        feeder_close(&stream);
        free_results(&stream.got);
        swm_plan_destroy(plan);
    }
    free(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_a_gap_cuts_gives_nothing_and_the_rest_goes_on),
        cmocka_unit_test(the_phase_of_mix_counts_on_across_gaps_without_drift),
        cmocka_unit_test(a_running_spectrum_has_snapshots),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
