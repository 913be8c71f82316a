/* What the command cannot show of the planner: reach, grids, failed allocations and locales. */
#include "fuzz_pipeline.h"

#include "base/sizes.h"
#include "plan/footprint.h"
#include "plan/program.h"

#include <locale.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

static swm_status create(const char *text, int64_t records, swm_program **program) {
    const swm_layout layout = {
        .shape = {SWM_F32, SWM_AXIS_RECORDS | SWM_AXIS_SAMPLES, records, 1, 90}};
    const swm_options options = SWM_OPTIONS_INIT;
    const swm_status status = swm_program_create(text, &layout, &options, program, NULL);
    return status == SWM_OK ? swm_program_fuse(*program, &fuzz_fusions[1], NULL) : status;
}

static swm_program *program_of(const char *text, int64_t records) {
    swm_program *program = NULL;
    assert_int_equal(create(text, records, &program), SWM_OK);
    return program;
}

/* ---- Reach ---- */

/* The lowest and the highest record that a row reads, term by term. */
static void terms_of(const swm_operator *op, int64_t row, int64_t records, int64_t span[2]) {
    const swm_footprint *f = &op->footprint;
    for (int64_t term = 0; term < f->terms; term++) {
        int64_t at = row * f->step - f->before + term;
        if (op->is->kind == SWM_OPERATOR_RESIZE)
            at = swm_min(swm_resize_first(op->resize, row) + term,
                         swm_resize_stop(op->resize, row) - 1);
        at = swm_edge_index(at, records, f->edge);
        span[0] = swm_min(span[0], at);
        span[1] = swm_max(span[1], at);
    }
}

static int64_t rows_ready(const swm_pass *pass, int64_t records) {
    return swm_pass_readiness(pass, &(swm_arrival){records, false}).rows;
}

static void check_reach(const char *text, int64_t records) {
    swm_program *program = program_of(text, records);
    swm_pass pass = program->passes[0];
    const swm_input *input = &pass.inputs[0];
    pass.records = SWM_UNKNOWN;
    for (int64_t first = 0; first < pass.rows && pass.operator_count; first++) {
        int64_t span[2] = {INT64_MAX, -1};
        for (int64_t count = 1; first + count <= pass.rows; count++) {
            const swm_range rows = {first, first + count};
            terms_of(&pass.operators[0], rows.stop - 1, records, span);
            swm_range reach = swm_input_reach(&pass, input, rows, records, records);
            assert_true(0 <= reach.first && reach.first <= span[0]);
            assert_true(span[1] < reach.stop && reach.stop <= records);
            /* A stream drops what lies below the reach before it knows of the end. */
            reach = swm_input_reach(&pass, input, rows, SWM_ENDLESS, SWM_ENDLESS);
            assert_true(reach.first <= span[0]);
            assert_true(swm_range_length(reach) <= swm_input_span(&pass, input, count));
        }
        const int64_t stop =
            swm_input_reach(&pass, input, (swm_range){0, first + 1}, SWM_ENDLESS, SWM_ENDLESS).stop;
        assert_true(rows_ready(&pass, stop) > first);
        assert_true(rows_ready(&pass, stop - 1) <= first);
    }
    swm_program_destroy(program);
}

static void reach_covers_every_term(void **state) {
    (void)state;
    static const char *const edges[] = {"valid", "reflect", "mirror", "nearest", "zero"};
    static const char *const filters[] = {"box", "linear", "cubic", "lanczos", "max"};
    char text[100];
    for (int records = 1; records < 20; records++)
        for (int n = 1; n < 9; n++)
            for (int choice = 0; choice < 15; choice++) {
                const int step = 1 + choice / 5;
                sprintf(text, "movsum(%d, records, %s, %d)", n, edges[choice % 5], step);
                check_reach(text, records);
                sprintf(text, "movmax(%d, records, %s, %d, end)", n, edges[choice % 5], step);
                check_reach(text, records);
                sprintf(text, "fir([%.*s], records, %s, %d)", 2 * n, "1,1,1,1,1,1,1,1,",
                        edges[choice % 5], step);
                check_reach(text, records);
                sprintf(text, "accumulate(%d, tail=%s)", n, choice % 2 ? "keep" : "drop");
                check_reach(text, records);
                sprintf(text, "resize(%d, filter=%s)", n * step, filters[choice % 5]);
                check_reach(text, records);
                sprintf(text, "frame(%d, records, %d)", n, step);
                check_reach(text, records);
            }
}

/* ---- Grids ---- */

static void grids_follow_the_stages(void **state) {
    (void)state;
    enum { R = SWM_AXIS_RECORDS, S = SWM_AXIS_SAMPLES };
    static const struct {
        const char *text;
        swm_grid grids[2];
    } cases[] = {
        {"crop(10, 99, records) | accumulate(4) | crop(2, 9, records)", {{R, 19.5, 4}, {S, 0, 1}}},
        {"movsum(5, samples, step=3) | movmax(4, records, zero)", {{R, -0.5, 1}, {S, 2, 3}}},
        {"decimate(4, samples) | transpose", {{S, 0, 4}, {R, 0, 1}}},
        {"resize(200, 30)", {{R, -0.25, 0.5}, {S, 1, 3}}},
        {"diff(samples) | movsum(5, records, zero, align=end)", {{R, 0, 1}, {S, 0.5, 1}}},
        {"mean(records) - accumulate(2)", {{R, 0.5, 2}, {S, 0, 1}}},
        {"crossing(1)", {{R, 0, 1}, {0, 0, 1}}},
        {"cycle(5)", {{0, 0, 1}, {S, 0, 1}}},
        {"histogram(5, 0, 1)", {{0, 0, 1}, {0, 0, 1}}},
    };
    for (int i = 0; i < SWM_COUNT(cases); i++) {
        swm_program *program = program_of(cases[i].text, 100);
        const swm_output *output = &program->graph.outputs[0];
        const swm_grid got[] = {output->record_grid, output->sample_grid};
        for (int axis = 0; axis < 2; axis++) {
            const swm_grid want = cases[i].grids[axis];
            assert_int_equal(got[axis].source, want.source);
            assert_true(got[axis].origin == want.origin && got[axis].step == want.step);
        }
        swm_program_destroy(program);
    }
}

/* ---- Failed allocations ---- */

static int64_t allocations_left = INT64_MAX;
static bool fails_once;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
void *__real_swm_arena_allocate(struct swm_arena **arena, int64_t bytes);
void *__wrap_swm_arena_allocate(struct swm_arena **arena, int64_t bytes) {
    const int64_t left = allocations_left--;
    return left == 0 || (left < 0 && !fails_once) ? NULL : __real_swm_arena_allocate(arena, bytes);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void any_allocation_may_fail(void **state) {
    (void)state;
    const char *text =
        "baseline(0, 9) | crop(3, 6, samples) | multiply([1, 2, 3]) | accumulate(2) |"
        "{ a: abs | { b: sum, c: peaks(1) | histogram(4, 0, 1, of=area) },"
        "  d: gaussian(1, samples) | fir([1, 2], records) | resize(5, 5),"
        "  e: -x / max(samples) + [1, 2, 3] * 2 | shift([0, 1, 2.5], records) | crossing(1),"
        "  f: histogram2(x, shift(argmax(samples), samples), [2, 3], 0, 1),"
        "  g: mix(0.1, records) | psd(2, samples) | hilbert(samples) | fft(records, 97, hann, "
        "true),"
        "  h: lowpass(0.1, records, 2, true) | iir([1, 0, 0, 1, -1, 0], samples) | cumsum(records),"
        "  i: interp([0.5, 1]) | fir([1, 2], records, method=fft) | irfft(samples, 23) }";
    for (int64_t nth = 0;; nth++) {
        allocations_left = nth / 2;
        fails_once = nth % 2;
        swm_program *program = NULL;
        const swm_status status = create(text, 100, &program);
        const bool has_failed = allocations_left < 0;
        allocations_left = INT64_MAX;
        swm_program_destroy(program);
        assert_int_equal(status, has_failed ? SWM_ERROR_MEMORY : SWM_OK);
        if (has_failed) continue;
        assert_true(nth > 100);
        return;
    }
}

/* ---- Text ---- */

static void numbers_ignore_the_locale(void **state) {
    (void)state;
    if (!setlocale(LC_NUMERIC, "de_DE.UTF-8")) skip();
    swm_program *program = program_of("scale(1.5,2.5)", 1);
    setlocale(LC_NUMERIC, "C");
    const swm_operand *operands = program->passes[0].levels[0].ops->operands;
    assert_true(operands[1].number.f32 == 1.5F && operands[2].number.f32 == 2.5F);
    swm_program_destroy(program);
}

static unsigned seed = 1;

static int random_below(int count) { return rand_r(&seed) % count; }

#define ONE_OF(words) (words)[random_below(SWM_COUNT(words))]

/* Its stages keep each axis or remove it, so that two sides mostly agree. */
static char *write_formula(char *text, int depth) {
    static const char *const sides[] = {"x",
                                        "x",
                                        "x",
                                        "2",
                                        "-1/3",
                                        "@a",
                                        "[1,2,3]",
                                        "abs",
                                        "exp",
                                        "mean(samples)",
                                        "max(samples)",
                                        "std(records)",
                                        "sum(channels)",
                                        "mean",
                                        "crossing(1)",
                                        "crop(1,2,samples)",
                                        "crop(0,1,channels)",
                                        "(crop(0,5,records)|mean(records))",
                                        "(transpose|abs|transpose)",
                                        "shift(1,records)",
                                        "shift(-2.5,records,nearest)",
                                        "shift(@a,records)",
                                        "shift(1.5,samples)",
                                        "shift(argmax(samples),samples)",
                                        "movmean(5,records,reflect)",
                                        "movsum(3,records,zero,align=end)",
                                        "movmax(3,samples,wrap)",
                                        "gaussian(1,samples)",
                                        "mix(0.1,records)",
                                        "mix(0.3,samples)",
                                        "fill(0)",
                                        "majority",
                                        "fir(@b,records,zero,1,fft)",
                                        "variety"};
    if (depth == 0 || random_below(4) == 0) return stpcpy(text, ONE_OF(sides));
    text = write_formula(stpcpy(text, random_below(9) ? "(" : "-("), depth - 1);
    *text++ = "+-*/+-*/<>||||"[random_below(14)];
    return stpcpy(write_formula(text, depth - 1), ")");
}

static char *write_chain(char *text, int depth) {
    static const char *const calls[] = {"abs",
                                        "abs|db|sqrt|power|abs|db|sqrt|power",
                                        "above(1)",
                                        "cast(i32)",
                                        "subtract(@a)",
                                        "multiply(@b)",
                                        "crop(1,4,samples)",
                                        "crop(2,50,records)",
                                        "baseline(0,2)",
                                        "accumulate(2)",
                                        "accumulate(40,mean)",
                                        "cycle(3)",
                                        "frame(3,samples,2)",
                                        "frame(4,records,3)",
                                        "fft(samples,12,hann,true)",
                                        "rfft(records,7)",
                                        "ifft(samples,97)",
                                        "irfft(samples,10)",
                                        "psd(2,samples)",
                                        "psd(11,records)",
                                        "interp([0,1.5,7])",
                                        "resize(9,2,nearest)",
                                        "(crop(0,50,samples)|hilbert(samples))",
                                        "diff(records)",
                                        "diff(samples)",
                                        "clip(0,9)",
                                        "crop(1,inf,channels)",
                                        "argmax(channels)",
                                        "median(channels)",
                                        "median(records)",
                                        "cumsum(records)",
                                        "unwrap(samples)",
                                        "lowpass(0.2,records,1,true)",
                                        "movmedian(4,records,mirror,2)",
                                        "histogram2(x,mean(samples),[3,4],0,1)",
                                        "movsum(3,records)",
                                        "movmean(40,samples,zero,2)",
                                        "movmax(3,samples)",
                                        "fir([1,2],records)",
                                        "resize(7,3)",
                                        "variety",
                                        "transpose",
                                        "sum",
                                        "max(records)",
                                        "mean(samples)",
                                        "histogram(3,0,1)",
                                        "movmean(3ms,time,step=2e3us)",
                                        "crop(2m,0.1km,distance)",
                                        "crop(-1kHz,88Hz,frequency)",
                                        "crop(0,1e300Ts,time)",
                                        "bandpass(5Hz,0.2kHz,time)",
                                        "lowpass(10/km,x)",
                                        "shift(-1.5ms,time)",
                                        "mix(-7Hz,time)",
                                        "gaussian(3m,samples)",
                                        "(psd(8ms,time)|crop(0Hz,inf,frequency))",
                                        "(fft(time,4)|cycle(4)|ifft(records))",
                                        "accumulate(2ms)",
                                        "baseline(0m,5m)",
                                        "peaks(1)|histogram(3,0,9,width)",
                                        "peaks(1,0,records)|histogram(3,0,9,sample)"};
    for (int count = random_below(4); count > 0; count--) {
        text = random_below(3)
                   ? stpcpy(text, calls[random_below(random_below(SWM_COUNT(calls)) + 1)])
                   : write_formula(text, random_below(5 - depth));
        text = stpcpy(text, "|");
    }
    if (depth == 2 || random_below(2 + 2 * depth))
        return stpcpy(text, random_below(9) ? ONE_OF(calls) : "peaks(1)");
    text = stpcpy(text, "{");
    for (int count = 1 + random_below(6); count > 0; count--) {
        text += sprintf(text, "o%d:", random_below(1000));
        text = stpcpy(write_chain(text, depth + 1), ",");
    }
    return stpcpy(text, "}");
}

/* With FUZZ_CORPUS naming a folder, the first inputs are saved there to start the fuzzer from. */
static void save_for_fuzzer(const char *input, size_t size, int index) {
    const char *folder = getenv("FUZZ_CORPUS");
    if (!folder || index >= 1000) return;
    char path[4096];
    snprintf(path, sizeof path, "%s/%d", folder, index);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    fwrite(input, 1, size, file);
    fclose(file);
}

static char input[1 << 17];

static void show_input(int signal) {
    (void)signal;
    (void)!write(STDERR_FILENO, input + FUZZ_SETTINGS, strlen(input + FUZZ_SETTINGS));
}

static void random_text_is_refused_or_keeps_the_rules(void **state) {
    (void)state;
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = show_input}, NULL);
    for (int i = 0; i < 30000; i++) {
        for (int setting = 0; setting < FUZZ_SETTINGS; setting++)
            input[setting] = (char)random_below(256);
        const int size = (int)(write_chain(input + FUZZ_SETTINGS, 0) - input);
        if (i % 4 == 0) input[random_below(size)] = (char)random_below(256);
        save_for_fuzzer(input, (size_t)size, i);
        LLVMFuzzerTestOneInput((const uint8_t *)input, (size_t)size);
    }
    assert_true(fuzz_programs > 3000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reach_covers_every_term),
        cmocka_unit_test(grids_follow_the_stages),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(numbers_ignore_the_locale),
        cmocka_unit_test(random_text_is_refused_or_keeps_the_rules),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
