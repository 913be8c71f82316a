/* Runs a fuzzer on its own examples, with any compiler:  seeded_NAME COUNT [FIRST]
 * With FUZZ_CORPUS naming a folder, they are saved there for libFuzzer to start from. */
#include "fuzzer.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char advice[80];

static void advise(int signal) {
    (void)!write(STDERR_FILENO, advice, strlen(advice));
    raise(signal);
}

static void save(const char *folder, long index, const uint8_t *input, size_t size) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%ld", folder, index);
    FILE *file = fopen(path, "wb");
    assert(file && fwrite(input, 1, size, file) == size && fclose(file) == 0);
}

int main(int argc, char **argv) {
    if (argc < 2) return 2;
    const long count = strtol(argv[1], NULL, 10), first = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    const char *corpus = getenv("FUZZ_CORPUS");
    const struct sigaction action = {.sa_handler = advise, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGABRT, &action, NULL);
    sigaction(SIGSEGV, &action, NULL);
    for (long index = first; index < first + count; index++) {
        snprintf(advice, sizeof advice, "the arguments '1 %ld' repeat this\n", index);
        unsigned seed = (unsigned)index * 2654435761U;
        uint8_t input[FUZZ_EXAMPLE_BYTES];
        for (size_t i = 0; i < sizeof input; i++) input[i] = (uint8_t)(rand_r(&seed) >> 8);
        const size_t size = fuzz_example(input, &seed);
        if (corpus) save(corpus, index, input, size);
        LLVMFuzzerTestOneInput(input, size);
    }
    printf("%lld of %ld inputs were accepted\n", (long long)fuzz_accepted, count);
    return fuzz_accepted < count / 3;
}
