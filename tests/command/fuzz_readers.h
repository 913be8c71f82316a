#ifndef TESTS_FUZZ_READERS_H
#define TESTS_FUZZ_READERS_H

#include <stddef.h>
#include <stdint.h>

/* The first byte of an input is one of these, and the second gives options. The file follows. */
enum {
    FUZZ_NPY,
    FUZZ_CSV,
    FUZZ_SIGMF,
    FUZZ_RAW,
    FUZZ_TDMS,
    FUZZ_SEGY,
    FUZZ_LVM,
    FUZZ_NPZ,
    FUZZ_SIGMF_ARCHIVE,
    FUZZ_MAT,
    FUZZ_FORMATS
};

/* Aborts unless the file is refused with a message that names it, or gives the bytes that its
 * layout promises. Returns 0. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* How many files have been read to their end. */
extern int64_t fuzz_files_read;

#endif
