/* Transforms obey their identities within the promised error, and keep to themselves. */
#include "rig.h"

#include <complex.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef double complex number;

/* Lines of values, each of which is transformed. Along records they lie in the columns. */
typedef struct setting {
    int64_t length;
    bool is_double, is_down;
} setting;

enum { IMPULSE, FIRST, SECOND, BOTH, SHIFTED, LINES };

static int64_t place_of(setting s, int64_t length, int64_t line, int64_t j) {
    return s.is_down ? j * LINES + line : line * length + j;
}

static void *stored(setting s, const number *lines, int64_t length, int parts) {
    void *data = allocate(LINES * length * parts * (int64_t)sizeof(double));
    for (int64_t i = 0; i < LINES * length * parts; i++) {
        const number x = lines[i / parts];
        const double value = i % parts ? cimag(x) : creal(x);
        const int64_t at =
            place_of(s, length, i / parts / length, i / parts % length) * parts + i % parts;
        if (s.is_double)
            ((double *)data)[at] = value;
        else
            ((float *)data)[at] = (float)value;
    }
    return data;
}

static number *loaded(setting s, result got, int64_t length) {
    const int parts = got.type == SWM_CF32 || got.type == SWM_CF64 ? 2 : 1;
    assert_int_equal(got.records * got.record_bytes, LINES * length * parts * (4 << s.is_double));
    got.type = s.is_double ? SWM_F64 : SWM_F32;
    number *lines = allocate(LINES * length * (int64_t)sizeof *lines);
    for (int64_t i = 0; i < LINES * length; i++) {
        const int64_t at = place_of(s, length, i / length, i % length) * parts;
        lines[i] = value_at(&got, at) + (parts == 2 ? value_at(&got, at + 1) * I : 0);
    }
    return lines;
}

/* Gives the lines after the stage, to be freed. */
static number *transformed(setting s, const char *stage, const number *lines) {
    static const swm_type types[2][2] = {{SWM_CF32, SWM_CF64}, {SWM_F32, SWM_F64}};
    const bool is_real = strcmp(stage, "rfft") == 0;
    const int64_t half = s.length / 2 + 1, terms = strcmp(stage, "irfft") == 0 ? half : s.length;
    char text[64];
    snprintf(text, sizeof text, "%s(%s, %" PRId64 ")", stage, s.is_down ? "records" : "samples",
             s.length);
    swm_options options = test_options(SWM_HOST);
    options.memory = s.length > 1000 ? 0 : options.memory;
    const swm_layout layout = swm_layout_dense(
        types[is_real][s.is_double], s.is_down ? terms : LINES, s.is_down ? LINES : terms);
    swm_plan *plan = plan_with(text, layout, options);
    void *input = stored(s, lines, terms, is_real ? 1 : 2);
    results got = run_plan(plan, input, SWM_HOST);
    number *after = loaded(s, got.of[0], is_real ? half : s.length);
    free_results(&got);
    free(input);
    swm_plan_destroy(plan);
    return after;
}

static double energy_of(const number *x, int64_t count) {
    long double sum = 0;
    for (int64_t j = 0; j < count; j++) sum += creal(x[j] * conj(x[j]));
    return (double)sum;
}

/* The rms of the difference is within the promised error of so many transforms. */
static void assert_close(setting s, const char *identity, const number *got, const number *expected,
                         int64_t count, double transforms) {
    double squares = 0;
    for (int64_t j = 0; j < count; j++) squares += energy_of(&(number){got[j] - expected[j]}, 1);
    const double share = sqrt(squares / energy_of(expected, count));
    if (!(share <= transforms * (s.is_double ? 1e-14 : 2e-6)))
        fail_msg("%s is out by %g at length %" PRId64 ", in f%d along %s", identity, share,
                 s.length, s.is_double ? 64 : 32, s.is_down ? "records" : "samples");
}

static number turn(int64_t part, int64_t whole) {
    return cexp(-2 * M_PI * I * (double)(part % whole) / (double)whole);
}

/* Whole numbers, so that a sum of two is exact, and of one sign, so that it does not cancel. */
static number *test_lines(int64_t n, int64_t delay, bool is_real) {
    number *x = allocate(LINES * n * (int64_t)sizeof *x);
    x[IMPULSE * n + delay] = 1;
    for (int64_t j = FIRST * n; j < BOTH * n; j++)
        x[j] = (double)(1 + random_below(999)) + (is_real ? 0 : (double)random_below(999) * I);
    for (int64_t j = 0; j < n; j++) {
        x[BOTH * n + j] = x[FIRST * n + j] + x[SECOND * n + j];
        x[SHIFTED * n + (j + delay) % n] = x[FIRST * n + j];
    }
    return x;
}

static void check_identities(setting s, bool is_real) {
    const int64_t n = s.length, delay = random_below(n), kept = is_real ? n / 2 + 1 : n;
    number *x = test_lines(n, delay, is_real), *y = transformed(s, is_real ? "rfft" : "fft", x);
    number *expected = allocate(kept * (int64_t)sizeof *expected);
    const number *first = y + FIRST * kept;
    for (int64_t k = 0; k < kept; k++) expected[k] = turn(k * delay, n);
    assert_close(s, "an impulse", y + IMPULSE * kept, expected, kept, 1);
    for (int64_t k = 0; k < kept; k++) expected[k] *= first[k];
    assert_close(s, "a shift", y + SHIFTED * kept, expected, kept, 2);
    for (int64_t k = 0; k < kept; k++) expected[k] = first[k] + y[SECOND * kept + k];
    assert_close(s, "a sum", y + BOTH * kept, expected, kept, 2);
    const double energy = energy_of(first, kept) + energy_of(first + 1, n - kept);
    assert_close(s, "the energy", &(number){sqrt(energy / (double)n)},
                 &(number){sqrt(energy_of(x + FIRST * n, n))}, 1, 1);
    if (!is_real || !s.is_down) {
        number *back = transformed(s, is_real ? "irfft" : "ifft", y);
        for (int line = 0; line < LINES; line++)
            assert_close(s, "a round trip", back + line * n, x + line * n, n, 2);
        free(back);
    }
    free(expected);
    free(y);
    free(x);
}

/* Each bit of `way` is a choice. */
static void check_way(int64_t length, int way) {
    check_identities((setting){length, way & 1, way & 2}, way & 4);
}

/* A GPU compiles kernels for each length, so it takes one for each of its rounds. */
static void identities_hold_at_every_short_length(void **state) {
    (void)state;
    if (test_device() == SWM_DEVICE_CPU)
        for (int i = 0; i < 300 * 8; i++) check_way(1 + i / 8, i % 8);
    else
        for (int i = 0; i < rounds(); i++) check_way(1 + (59 + 101 * i) % 300, (4 + 3 * i) % 8);
}

static void identities_hold_at_long_and_prime_lengths(void **state) {
    (void)state;
    static const int64_t lengths[] = {16384, 1009, 1024,  2310,  4096,   6561, 8191,
                                      10000, 4374, 32768, 65537, 131072, 22050};
    const bool is_cpu = test_device() == SWM_DEVICE_CPU;
    for (int i = 0; i < (is_cpu ? 2 * COUNT(lengths) : rounds()); i++)
        check_way(lengths[i % COUNT(lengths)], (3 * i + i / COUNT(lengths)) % 8);
}

static void check_isolation(setting s, const char *stage, double poison) {
    const int64_t n = s.length, kept = strcmp(stage, "rfft") == 0 ? n / 2 + 1 : n;
    number *x = test_lines(n, 0, false), *clean = transformed(s, stage, x);
    x[SECOND * n + random_below(n)] = poison;
    number *y = transformed(s, stage, x);
    for (int line = 0; line < LINES; line++)
        if (line != SECOND)
            assert_memory_equal(y + line * kept, clean + line * kept, (size_t)kept * sizeof *y);
    for (int64_t k = 0; k < kept; k++) assert_false(cabs(y[SECOND * kept + k]) < 1e20);
    free(y);
    free(clean);
    free(x);
}

static void a_nan_or_a_huge_value_stays_in_its_transform(void **state) {
    (void)state;
    static const int64_t lengths[] = {60, 2, 8, 15, 97, 256, 1000, 4096, 7, 64, 1009, 3};
    static const char *const stages[] = {"rfft", "fft", "ifft"};
    const int ways = test_device() == SWM_DEVICE_CPU ? 12 : 1;
    for (int i = 0; i < rounds() * ways; i++) {
        const setting s = {lengths[i / ways % COUNT(lengths)], i & 1, i & 2};
        check_isolation(s, stages[i % 3], NAN);
        check_isolation(s, stages[i % 3], 1e30);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(identities_hold_at_every_short_length),
        cmocka_unit_test(identities_hold_at_long_and_prime_lengths),
        cmocka_unit_test(a_nan_or_a_huge_value_stays_in_its_transform),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
