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
    IS_PICTURE = 2048,
    TAKES_LINES = 4096,
    WRITES_A_PAIR = 8192 /* of files, as sigmf_path names them */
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

/* With its dot; "" if there is none. */
const char *extension_of(const char *path);
/* Each of `extensions` is followed by a space. */
bool has_extension(const char *path, const char *extensions);
/* NULL if the extension names none. */
const file_format *format_by_name(const char *path);
/* One file of a SigMF pair, from either; `ending` is "meta" or "data". NULL if memory is short. */
char *sigmf_path(const char *given, const char *ending);

/* The format that the extension of `path` names, or else the content of the file at `fd`.
 * `size` is the file's, or SWM_UNKNOWN for a pipe. */
swm_status format_for_reading(const char *path, int fd, int64_t size, const file_format **format,
                              swm_error *error);
swm_status format_for_writing(const char *path, const file_format **format, swm_error *error);

/* Two lines: the formats that this build reads, and those that it writes. */
void describe_formats(char *text, size_t capacity);

open_reader_function open_raw_reader, open_npy_reader, open_csv_reader, open_hdf5_reader,
    open_tiff_reader, open_sigmf_reader, open_sigmf_archive_reader, open_wav_reader, open_iq_reader,
    open_npz_reader, open_mat_reader, open_segy_reader, open_tdms_reader, open_lvm_reader;
open_writer_function open_raw_writer, open_npy_writer, open_csv_writer, open_hdf5_writer,
    open_tiff_writer, open_wav_writer, open_sigmf_writer, open_picture_writer;

#endif
