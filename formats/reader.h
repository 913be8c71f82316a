/* A reader turns one file into a layout and the bytes of its records, in fixed memory. */
#ifndef FORMATS_READER_H
#define FORMATS_READER_H

#include "coding.h"
#include "format.h"
#include "widen.h"

/* From 1, with both ends included. 0 is an end that is not given. */
typedef struct line_range {
    int64_t first, last;
} line_range;

/* What the user says is missing, in place of what the file says. */
typedef struct nodata_option {
    bool is_given, is_none;
    cell_code code;
} nodata_option;

typedef struct read_options {
    bool raw; /* the file is raw values of `type`, whatever its name */
    swm_type type;
    value_form form;
    int64_t samples; /* 0 if not given */
    swm_framing framing;
    int64_t offset;
    const char *dataset;
    const char *columns;
    line_range lines;
    int64_t page; /* from 1; 0 if not given */
    nodata_option nodata;
    bool codes; /* values are read as they are stored, not unpacked */
    bool transpose;
    swm_ruler steps[3]; /* in place of the file's, for the axes as the reader gives them */
    bool join;          /* a series is one run, even if its files do not seem to belong together */
    bool counted;       /* learn the number of records, even if that takes reading them all */
    bool browsing;      /* a file with several arrays may open with a list of them and no layout */
    int64_t memory;     /* the run's budget, or 0 */
} read_options;

typedef struct georeference georeference;

/* When a file was recorded, in seconds: since 1970 if it is dated. */
typedef struct own_times {
    bool is_known;
    int axis;
    double start, end; /* of its first frame, and of the one that would follow its last */
    double step;       /* from frame to frame; if that is uneven, it is 0 and `end` is `start` */
    double error;      /* how far off `start` may be */
} own_times;

/* What a file says beside its values. */
typedef struct metadata {
    char details[4096]; /* indented lines for `info` */
    char note[1024];    /* a choice that the user should know of */
    char warning[512];  /* a sign that the file is damaged or incomplete */
    char applied[512];  /* how missing and packed values are read */
    coding coding;
    bool packings_differ;      /* between this file and others of its series */
    const georeference *map;   /* a TIFF's tags, which the reader owns; else NULL */
    bool placed;               /* they place it on the Earth */
    bool stacked;              /* records are pages, and channels their rows */
    bool transposed;           /* records are the map's columns */
    swm_ruler rulers[3];       /* of the records, channels and samples, as the reader gives them */
    char why_no_ruler[3][160]; /* why an axis has none, if the file comes near to giving one */
    own_times times;
    bool holds_frames;
    bool samples_are_separate; /* they are the channels of a frame, as in a WAV file */
    bool is_dated;
    double epoch;        /* if so, the zero of its ruler in seconds, in seconds since 1970 UTC */
    char value_unit[32]; /* such as "V"; empty if the file does not say */
    /* NULL, or a title for each of the file's columns or channels, which the reader owns. */
    const char *const *titles;
    int titled_axis; /* the one that they lie along */
    int64_t title_count;
    swm_file_facts companion; /* a second file that is read; zeroed if there is none */
} metadata;

/* What a file's values are, beyond their type and shape, in lines such as "48000 frames a second".
 * The files of a series must agree in them. */
typedef struct identity {
    char *lines; /* NULL if the file does not say */
    size_t length, capacity;
} identity;

/* A gap within a file: `count` records were lost just before its record `before`. */
typedef struct loss {
    int64_t before, count;
} loss;

/* Decoded records that wait to be read. */
typedef struct slab {
    char *data;
    int64_t capacity, filled, taken;
} slab;

enum { RECORDS, CHANNELS, SAMPLES };

/* A part of a file's values, along each of those axes. */
typedef struct region {
    int64_t first[3], count[3];
} region;

/* Which regions are cheap to read. */
typedef struct grain {
    int64_t lengths[3];   /* of a chunk, which is read whole for any of its values; at least 1 */
    int64_t run_bytes;    /* with no chunks: a shorter run of samples costs about as much */
    int64_t unkept_bytes; /* of a chunk, if the last one read is not kept for the next read */
    bool is_compressed;
} grain;

struct reader {
    const char *path;
    const char *name; /* for messages */
    const file_format *format;
    read_options options;
    swm_layout layout;
    int64_t bytes; /* all that it will give, or SWM_UNKNOWN */
    metadata about;
    identity identity;
    loss *losses; /* in order */
    int64_t loss_count;
    bool live; /* a pipe or standard input, which cannot be read again */
    bool ended;
    int64_t position;    /* the bytes given so far */
    int64_t cut_line;    /* the unfinished last line of a live CSV, which was left out; else 0 */
    int64_t uneven_line; /* where the times of a live CSV left the step of its first rows; else 0 */
    /* What cut short a live input that was read whole, to be transposed. The rows before it remain.
     */
    swm_error failure;

    /* The rest is for the formats. */
    int fd;
    int64_t file_bytes; /* from where reading began; SWM_UNKNOWN for a pipe */
    int64_t start;      /* where the records begin in `fd`, if they lie there as they are */
    value_form form;    /* of the values, if they have yet to be converted */
    bool column_major;  /* the file's axes are in the opposite order to its meaning */
    /* Decodes the next records into `slab`, or none at the end. NULL if they need no decoding. */
    swm_status (*refill)(reader *in, swm_error *error);
    bool waiting; /* set by `refill` when a pipe has no more for now */
    /* Gives a region as records x channels x samples. NULL if the format cannot. */
    swm_status (*read_region)(reader *in, const region *part, char *to, swm_error *error);
    grain grain;
    void (*release)(void *state);
    void *state; /* freed after `release` */
    slab slab;
    /* If the coding has a mask or alpha, a byte for each value in `slab`: whether it is missing. */
    const uint8_t *absent;
};

/* Gives less than `capacity` only at the end, or when a pipe has nothing for a moment. After a
 * failure too, `got` counts the good bytes. Messages begin with the file's name. */
swm_status reader_read(reader *in, char *to, int64_t capacity, int64_t *got, swm_error *error);
void reader_close(reader *in);

/* Some of a file's records, mapped into memory, which spares copying them. Touching them is a
 * fault if the file shrinks or its disk fails. */
typedef struct mapping {
    const char *data; /* NULL if nothing is mapped */
    int64_t bytes;
    const char *name; /* of the file; it outlives the reader */
} mapping;

/* Takes the next `bytes` as a mapping, or takes nothing if they have to be read. `is_shared` says
 * that several threads will each read a part of it. */
mapping reader_map(reader *in, int64_t bytes, bool is_shared);
void unmap(mapping *window);

/* ---- For the formats ---- */

/* Reads the next `bytes` of the file, but gives up early when a pipe has nothing for a moment. */
swm_status read_available(const reader *in, char *to, int64_t bytes, int64_t *got, bool *ended,
                          swm_error *error);
/* reader_read, without the file's name in its messages. */
swm_status read_records(reader *in, char *to, int64_t capacity, int64_t *got, swm_error *error);
/* Adds a clause to a note or a warning. */
#define ADD_CLAUSE(array, ...)                                                                     \
    (APPEND(array, "%s", *(array) ? "; " : ""), APPEND(array, __VA_ARGS__))
/* Adds a line to the identity. */
swm_status identify(reader *in, swm_error *error, const char *format, ...) PRINTF_LIKE(3, 4);
/* Gives `in` a zeroed state, or returns NULL. */
void *attach_state(reader *in, size_t size, void (*release)(void *state));
/* Replaces `*in` with a new reader of the same file, which has a zeroed state and no layout. The
 * old one is that state's to close. If this returns NULL, nothing has changed. */
void *wrap_reader(reader **in, size_t size, void (*release)(void *state));
/* Makes room in the slab for `bytes`, which then count as filled. */
swm_status size_slab(reader *in, int64_t bytes, swm_error *error);
/* The most bytes that a slab should have. */
int64_t slab_limit(const reader *in);
/* How many rows of `row_bytes` to decode at once: whole multiples of `unit` if they fit. */
int64_t rows_per_slab(const reader *in, int64_t row_bytes, int64_t unit);

/* The layout of a dense array of 1 to 3 dimensions. */
swm_status set_array_layout(reader *in, swm_type type, bool big_endian, int rank,
                            const int64_t *lengths, swm_error *error);
swm_status set_framed_layout(reader *in, swm_type type, int64_t records, int64_t samples,
                             const swm_framing *framing, swm_error *error);
/* The layout of frames, cut into records as the options ask. */
swm_status set_frame_layout(reader *in, swm_type type, bool big_endian, int64_t channels,
                            int64_t frames, swm_error *error);

/* The whole frames in `bytes`. A last part of one is left out with a warning, since it would shift
 * the channels of the next file. */
int64_t whole_frames(reader *in, int64_t bytes, int64_t frame_bytes);

/* These pass on the failure to read a file's codes of missing values, or its packing. But they
 * forget those instead if an option takes their place, and only warn when browsing. */
swm_status excuse_codes(reader *in, swm_status status, swm_error *error);
swm_status excuse_packing(reader *in, swm_status status, swm_error *error);
/* Puts the options' nodata, if they have one, in place of the file's. */
swm_status overrule_codes(reader *in, swm_error *error);

/* plain.c: records that lie in the file as they are. */

/* Reads from `offset` on: at least `needed` bytes, and up to `wanted`. */
swm_status read_at(int fd, char *to, int64_t offset, int64_t needed, int64_t wanted, int64_t *got,
                   swm_error *error);
/* Declares that the records begin at the file's present position. */
swm_status begin_plain_records(reader *in, swm_error *error);
/* Reads all the records into a temporary file, from which they are plain and counted. */
swm_status spool(reader *in, swm_error *error);

/* transpose.c */

/* Makes columns x rows of rows x columns, for values of `size` bytes. */
void turn_values(const char *from, char *to, int64_t rows, int64_t columns, int64_t size);
/* Replaces `*in` with a reader of its columns. */
swm_status transpose_reader(reader **in, swm_error *error);

#endif
