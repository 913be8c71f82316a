#include "format.h"

#include "reader.h"
#include "signatures.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

/* The last three fields of a format that needs a library. */
#ifdef HAVE_CSV
#define CSV_CODE open_csv_reader, open_csv_writer, NULL
#else
#define CSV_CODE NULL, open_csv_writer, "libcsv"
#endif
#ifdef HAVE_HDF5
#define HDF5_CODE open_hdf5_reader, open_hdf5_writer, NULL
#else
#define HDF5_CODE NULL, NULL, "libhdf5"
#endif
#ifdef HAVE_TIFF
#define TIFF_CODE open_tiff_reader, open_tiff_writer, NULL
#else
#define TIFF_CODE NULL, NULL, "libtiff"
#endif
#ifdef HAVE_SIGMF
#define SIGMF_CODE open_sigmf_reader, open_sigmf_writer, NULL
#else
#define SIGMF_CODE NULL, NULL, "libjansson"
#endif
#ifdef HAVE_WAV
#define WAV_CODE open_wav_reader, open_wav_writer, NULL
#else
#define WAV_CODE NULL, NULL, "libsndfile"
#endif
#if defined HAVE_ARCHIVE
#define NPZ_CODE open_npz_reader, NULL, NULL
#else
#define NPZ_CODE NULL, NULL, "libarchive"
#endif
#if defined HAVE_ARCHIVE && defined HAVE_SIGMF
#define TAR_CODE open_sigmf_archive_reader, NULL, NULL
#else
#define TAR_CODE NULL, NULL, "libarchive and libjansson"
#endif
#ifdef HAVE_MAT
#define MAT_CODE open_mat_reader, NULL, NULL
#else
#define MAT_CODE NULL, NULL, "libmatio"
#endif
#ifdef HAVE_SEGY
#define SEGY_CODE open_segy_reader, NULL, NULL
#else
#define SEGY_CODE NULL, NULL, "libsegyio"
#endif
#if defined HAVE_CSV
#define LVM_CODE open_lvm_reader, NULL, NULL
#else
#define LVM_CODE NULL, NULL, "libcsv"
#endif
#ifdef HAVE_PICTURES
#define PICTURE_CODE NULL, open_picture_writer, NULL
#else
#define PICTURE_CODE NULL, NULL, "libcairo"
#endif

enum { SEEKS = READS_BY_SEEKING | WRITES_BY_SEEKING, HAS_CHANNELS = TAKES_SAMPLES | TAKES_COLUMNS };

static const file_format formats[] = {
    {"raw", ".bin .raw .dat ", TAKES_SAMPLES, open_raw_reader, open_raw_writer, NULL},
    {"NPY", ".npy ", COUNTS_FIRST, open_npy_reader, open_npy_writer, NULL},
    {"CSV", ".csv .tsv .txt ", TAKES_COLUMNS | TAKES_LINES | SHOWS_MISSING, CSV_CODE},
    {"HDF5", ".h5 .hdf5 .hdf .he5 .nxs ", TAKES_DATASET | SEEKS | HOLDS_SEVERAL | HOLDS_A_CODING,
     HDF5_CODE},
    {"TIFF", ".tif .tiff .btf ", TAKES_PAGE | SEEKS | HOLDS_A_PLACE | HOLDS_A_CODING, TIFF_CODE},
    {"SigMF", ".sigmf-meta .sigmf-data ", TAKES_SAMPLES | READS_BY_SEEKING | WRITES_A_PAIR,
     SIGMF_CODE},
    {"WAV", ".wav .rf64 .w64 ", HAS_CHANNELS | SEEKS, WAV_CODE},
    {"SigMF-archive", ".sigmf ", TAKES_SAMPLES | TAKES_DATASET | READS_BY_SEEKING, TAR_CODE},
    {"IQ", ".cu8 .cs8 .cu16 .cs16 .cs32 .ci8 .ci16 .ci32 .cf32 .cf64 .cfile ", TAKES_SAMPLES,
     open_iq_reader, NULL, NULL},
    {"NPZ", ".npz ", TAKES_DATASET | READS_BY_SEEKING, NPZ_CODE},
    {"MAT", ".mat ", TAKES_DATASET | READS_BY_SEEKING, MAT_CODE},
    {"SEG-Y", ".sgy .segy ", READS_BY_SEEKING, SEGY_CODE},
    {"TDMS", ".tdms ", HAS_CHANNELS | TAKES_DATASET | READS_BY_SEEKING, open_tdms_reader, NULL,
     NULL},
    {"LVM", ".lvm ", HAS_CHANNELS | READS_BY_SEEKING, LVM_CODE},
    {"PNG", ".png ", IS_PICTURE | SHOWS_MISSING, PICTURE_CODE},
    {"SVG", ".svg ", IS_PICTURE | SHOWS_MISSING, PICTURE_CODE},
    {"PDF", ".pdf ", IS_PICTURE | SHOWS_MISSING, PICTURE_CODE},
};

const file_format *const raw_format = &formats[0];
static const file_format *const npy_format = &formats[1];
const file_format *const csv_format = &formats[2];
static const file_format *const hdf5_format = &formats[3];

const char *extension_of(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? dot : "";
}

bool has_extension(const char *path, const char *extensions) {
    char word[16];
    const char *extension = extension_of(path);
    return *extension && snprintf(word, sizeof word, "%s ", extension) < (int)sizeof word &&
           strcasestr(extensions, word);
}

const file_format *format_by_name(const char *path) {
    for (size_t i = 0; i < COUNT(formats); i++)
        if (has_extension(path, formats[i].extensions)) return &formats[i];
    return NULL;
}

char *sigmf_path(const char *given, const char *ending) {
    char *path = strdup(given);
    if (!path) return NULL;
    char *last = path + strlen(path) - strlen(ending);
    for (; *ending; ending++, last++)
        *last = (char)(isupper((unsigned char)*last) ? toupper(*ending) : *ending);
    return path;
}

static swm_status unavailable(const file_format *format, const char *action, swm_error *error) {
    if (!format->missing) return bad_call(error, "%s files cannot be %s", format->name, action);
    return bad_file(error,
                    "%s needs %s, which this build lacks; install its development package and "
                    "build again",
                    format->name, format->missing);
}

static bool has_bytes(int fd, int64_t place, const char *bytes) {
    char found[8];
    const size_t length = strlen(bytes);
    return swm_read_at(fd, found, (int64_t)length, place) == (int64_t)length &&
           memcmp(found, bytes, length) == 0;
}

/* The signature may follow a user block, whose size is a power of two from 512 up. */
static bool is_hdf5(int fd, int64_t size) {
    for (uint64_t place = 0; place < (uint64_t)greatest(size, 0); place = place ? 2 * place : 512)
        if (has_bytes(fd, (int64_t)place, "\211HDF\r\n\032\n")) return true;
    return false;
}

swm_status format_for_reading(const char *path, int fd, int64_t size, const file_format **format,
                              swm_error *error) {
    char head[SIGNATURE_BYTES] = "";
    int64_t got;
    if (size > 0) TRY(read_at(fd, head, 0, 0, sizeof head, &got, error));
    const char *by_content = extension_by_content(head);
    *format = is_hdf5(fd, size)        ? hdf5_format
              : strcmp(path, "-") == 0 ? npy_format
                                       : format_by_name(path);
    if (!*format || *format == raw_format ||
        (*format == csv_format && strcmp(by_content, ".lvm") == 0 && !is_standard_stream(path)))
        *format = format_by_name(by_content);
    if (!*format || (*format)->traits & IS_PICTURE) TRY(refuse_foreign(path, head, error));
    if (!*format)
        return bad_call(error,
                        "for raw input, give --type and --samples; its extension and its content "
                        "are those of no format that sweepmill --version lists");
    return (*format)->open_reader ? SWM_OK : unavailable(*format, "read", error);
}

swm_status format_for_writing(const char *path, const file_format **format, swm_error *error) {
    const char *extension = extension_of(path);
    swm_type type;
    bool big_endian;
    *format = format_by_name(path);
    if (!*extension || swm_type_parse(extension + 1, &type, &big_endian, NULL) == SWM_OK)
        *format = raw_format;
    if (!*format)
        return bad_call(error,
                        "no format has the extension %s; write .npy .csv .h5 .tif .wav .sigmf-meta "
                        ".png .svg or .pdf, "
                        "or .bin for raw values",
                        extension);
    return (*format)->open_writer ? SWM_OK : unavailable(*format, "written", error);
}

void describe_formats(char *text, size_t capacity) {
    snprintf(text, capacity, "reads:");
    for (size_t i = 0; i < COUNT(formats); i++)
        if (formats[i].open_reader) append_text(text, capacity, " %s", formats[i].name);
    append_text(text, capacity, "\nwrites:");
    for (size_t i = 0; i < COUNT(formats); i++)
        if (formats[i].open_writer) append_text(text, capacity, " %s", formats[i].name);
}
