/* What a fuzzer gives to libFuzzer, or to seeded.c in its place. */
#ifndef TESTS_FUZZ_FUZZER_H
#define TESTS_FUZZ_FUZZER_H

#undef NDEBUG
#include <assert.h>
#include <stddef.h>
#include <stdint.h>

/* Aborts if the input shows a fault. Returns 0. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { FUZZ_EXAMPLE_BYTES = 4096 };

/* Turns random bytes into an input that is likely to be accepted, and gives its size. */
size_t fuzz_example(uint8_t input[FUZZ_EXAMPLE_BYTES], unsigned *seed);

/* How many inputs have gone all the way, rather than being refused. */
extern int64_t fuzz_accepted;

#endif
