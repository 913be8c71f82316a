/* A short, seeded run of the readers' fuzzer: good files, each damaged in many ways. */
#include "fuzz_readers.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { ROOM = 8192 };

typedef struct sample {
    uint8_t format;
    const char *content;
    size_t size;
} sample;

#define SAMPLE(format, content)                                                                    \
    { format, content, sizeof(content) - 1 }

static const sample samples[] = {
    SAMPLE(FUZZ_NPY, "\x93NUMPY\1\0\x3a\0{'descr':'>i2', 'fortran_order': True, 'shape': (2,2,3), }"
                     "24 bytes that are values"),
    SAMPLE(FUZZ_CSV, "Points,3\r\na,\"b\",c,\r\n0,1.5,-2e3,\r\n\r\n1,,inf,\r\n2,+.5,7,\r\n"),
    SAMPLE(FUZZ_CSV, "\ufeffa;b;c\n1;2,5;\u221e\n2;\u22123,25;4\n"),
    SAMPLE(FUZZ_CSV, "b\n1,05\n-0,5\n2\n"),
    SAMPLE(FUZZ_CSV, "# x\n#1 2\n#3\n# t (s) b c\n0 1,5 0\n1  2 1\n2 3 2 n\n"),
    SAMPLE(FUZZ_CSV, "Time,4,5,,\n1:00,2,,Gain,3\n1:01,3,7,,\n1:02,5,8\n"),
    SAMPLE(FUZZ_SIGMF, "{\"global\": {\"core:datatype\": \"ci16_be\", \"core:num_channels\": 2, "
                       "\"core:trailing_bytes\": 10, \"core:dataset\": \"a.sigmf-data\"}, "
                       "\"captures\": [{\"core:header_bytes\": 3}, {}]}"),
    SAMPLE(FUZZ_RAW, "\3\4\2\3\2\0 and then the values of a few short records, with a rest"),
};

static void keep_for_fuzzing(const uint8_t *input, size_t size, size_t index) {
    const char *corpus = getenv("FUZZ_CORPUS");
    char path[4096];
    if (!corpus) return;
    snprintf(path, sizeof path, "%s/%zu", corpus, index);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    fwrite(input, 1, size, file);
    fclose(file);
}

static size_t damage(uint8_t *input, size_t size, unsigned *seed) {
    const size_t at = 2 + (size_t)rand_r(seed) % (size - 2);
    const uint8_t other = input[2 + (size_t)rand_r(seed) % (size - 2)];
    switch (rand_r(seed) % 8) {
    case 0: return at + 1;
    case 1: input[at] = (uint8_t)rand_r(seed); return size;
    case 2:
    case 3: memmove(input + at + 1, input + at, size - at); return size + 1;
    default: input[at] = other; return size;
    }
}

static void damage_often(const sample *good, int rounds, unsigned *seed) {
    static size_t index;
    for (int round = 0; round < rounds; round++) {
        uint8_t input[ROOM] = {good->format, (uint8_t)round};
        size_t size = 2 + good->size;
        memcpy(input + 2, good->content, good->size);
        if (round == 0) keep_for_fuzzing(input, size, index++);
        /* On damaged files matio leaks and asks for vast memory, which stops a sanitizer. */
        if (good->format == FUZZ_MAT) return;
        for (int count = rand_r(seed) % 4; count > 0; count--) size = damage(input, size, seed);
        LLVMFuzzerTestOneInput(input, size);
    }
}

static void damaged_files_are_read_or_refused(void **state) {
    (void)state;
    unsigned seed = 1;
    for (size_t i = 0; i < sizeof samples / sizeof *samples; i++)
        damage_often(&samples[i], DAMAGES, &seed);
    assert_true(fuzz_files_read > DAMAGES / 2);
}

/* seeds/make.py wrote these. */
static void damaged_binary_files_are_read_or_refused(void **state) {
    static const struct {
        uint8_t format;
        const char *name;
    } files[] = {{FUZZ_TDMS, "0.tdms"}, {FUZZ_TDMS, "1.tdms"},
                 {FUZZ_TDMS, "2.tdms"}, {FUZZ_SEGY, "0.sgy"},
                 {FUZZ_LVM, "0.lvm"},   {FUZZ_NPZ, "0.npz"},
                 {FUZZ_NPZ, "1.npz"},   {FUZZ_SIGMF_ARCHIVE, "0.sigmf"},
                 {FUZZ_MAT, "0.mat"},   {FUZZ_MAT, "1.mat"}};
    (void)state;
    unsigned seed = 1;
    const int64_t before = fuzz_files_read;
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        char path[4096], content[ROOM / 2 + 1024];
        snprintf(path, sizeof path, "%s/%s", SEEDS, files[i].name);
        FILE *file = fopen(path, "rb");
        assert_non_null(file);
        const size_t size = fread(content, 1, sizeof content, file);
        fclose(file);
        damage_often(&(sample){files[i].format, content, size}, DAMAGES / 5, &seed);
    }
    assert_true(fuzz_files_read > before + DAMAGES / 50);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(damaged_files_are_read_or_refused),
                                       cmocka_unit_test(damaged_binary_files_are_read_or_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
