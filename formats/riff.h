/* Where the frames of a WAV file end, whatever its header claims. */
#ifndef FORMATS_RIFF_H
#define FORMATS_RIFF_H

#include "support.h"

typedef enum riff_kind {
    RIFF_LITTLE_ENDIAN,
    RIFF_BIG_ENDIAN,
    RIFF_RF64,  /* the sizes that count are in a chunk of their own */
    RIFF_WAVE64 /* a chunk's name has 16 bytes and its size 8 */
} riff_kind;

typedef struct riff_file {
    int fd;
    riff_kind kind;
    int64_t bytes;
    int64_t start; /* of the frames */
} riff_file;

/* The bytes of frames that the file holds, and those that its header claims. */
swm_status measure_frames(const riff_file *file, int64_t *held, uint64_t *claimed,
                          swm_error *error);

#endif
