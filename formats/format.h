/* The table of file formats. */
#ifndef FORMATS_FORMAT_H
#define FORMATS_FORMAT_H

#include "support.h"

typedef struct reader reader;
typedef struct writer writer;

/* Each sets up the reader or writer that it is given. Its messages leave out the file's name. */
typedef swm_status open_reader_function(reader *in, swm_error *error);
typedef swm_status open_writer_function(writer *out, swm_error *error);

enum {
    TAKES_SAMPLES = 1, /* the options that apply to it */
    TAKES_DATASET = 2,
    TAKES_COLUMNS = 4,
    TAKES_PAGE = 8,
    READS_BY_SEEKING = 16,
    WRITES_BY_SEEKING = 32,
    COUNTS_FIRST = 64,    /* it seeks only if the number of records is not known beforehand */
    HOLDS_SEVERAL = 128,  /* outputs in one file */
    HOLDS_A_PLACE = 256,  /* on the Earth */
    HOLDS_A_CODING = 512, /* a code for missing values, a scale and an offset */
    SHOWS_MISSING = 1024, /* in a way of its own, whatever their code */
    IS_PICTURE = 2048
};

typedef struct file_format {
    const char *name;
    const char *extensions; /* each followed by a space */
    unsigned traits;
    open_reader_function *open_reader; /* NULL if it cannot be read */
    open_writer_function *open_writer; /* NULL if it cannot be written */
    const char *missing;               /* the library that the build lacked, or NULL */
} file_format;

extern const file_format *const raw_format, *const csv_format;

/* The format that the extension of `path` names, unless the file at `fd` has HDF5's signature.
 * `size` is the file's, or SWM_UNKNOWN for a pipe. */
swm_status format_for_reading(const char *path, int fd, int64_t size, const file_format **format,
                              swm_error *error);
swm_status format_for_writing(const char *path, const file_format **format, swm_error *error);

/* Two lines: the formats that this build reads, and those that it writes. */
void describe_formats(char *text, size_t capacity);

open_reader_function open_raw_reader, open_npy_reader, open_csv_reader, open_hdf5_reader,
    open_tiff_reader, open_sigmf_reader, open_wav_reader;
open_writer_function open_raw_writer, open_npy_writer, open_csv_writer, open_hdf5_writer,
    open_tiff_writer, open_picture_writer;

#endif
