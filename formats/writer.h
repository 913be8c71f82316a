/* A writer puts one output of a pipeline into a file, in fixed memory. */
#ifndef FORMATS_WRITER_H
#define FORMATS_WRITER_H

#include "format.h"

typedef struct coding coding;
typedef struct metadata metadata;

typedef struct value_range {
    bool is_given;
    double low, high;
} value_range;

typedef struct picture_size {
    int width, height; /* in pixels; 0 chooses */
} picture_size;

typedef struct write_options {
    bool labels; /* CSV has titles, and the coordinates of its lines */
    value_range range;
    bool logarithmic;
    picture_size size;
    double every; /* the seconds between live views, or 0 */
} write_options;

/* By the time that so many records were written, so many in all had been lost. */
typedef struct record_gap {
    int64_t written, lost;
} record_gap;

struct writer {
    /* The caller sets these, and zeroes the rest. */
    const char *name; /* the file's, for messages */
    const file_format *format;
    int fd;           /* the caller closes it */
    int companion_fd; /* if the format writes a pair, that of the description; as `fd` */
    const char *path; /* of `fd`, which is a regular file if the format writes by seeking */
    const swm_output *output;
    const char *pipeline;
    const metadata *source; /* of the first input */
    const char *input_name;
    write_options options;
    bool takes_turns;  /* with others on a stream, so the caller asks for its titles each time */
    bool shows_latest; /* a waterfall drops its older records; set before the first is written */
    /* It is one of the columns of a CSV. The first has the file, and leads to the others. */
    bool is_column;
    writer *next_column;

    bool
        withdrawn; /* set by the caller: the output has no result, so a shared file leaves it out */

    int64_t records; /* written so far */
    record_gap *gaps;
    int64_t gap_count;
    bool placed;    /* the input's georeferencing was carried over */
    bool packed;    /* so were the scale and offset of its codes */
    char note[512]; /* something that the file could not hold */

    /* The rest is for the formats. */
    swm_status (*write)(writer *out, const void *records, int64_t count, swm_error *error);
    swm_status (*write_titles)(writer *out, swm_error *error); /* CSV only */
    /* Pictures only: gives a newly opened writer what this one has been given so far. */
    swm_status (*copy)(const writer *out, writer *copy, swm_error *error);
    swm_status (*finish)(writer *out, swm_error *error); /* may be NULL */
    void (*release)(void *state);                        /* may be NULL */
    void *state;                                         /* freed after `release` */
};

/* Messages begin with the file's name. A writer is closed even if it failed to open. */
swm_status writer_open(writer *out, swm_error *error);
swm_status writer_write(writer *out, const void *records, int64_t count, swm_error *error);
/* Says that the next record is result `index`, which jumps after a gap in the input. */
swm_status writer_place(writer *out, int64_t index, swm_error *error);
swm_status writer_finish(writer *out, swm_error *error);
void writer_close(writer *out);

/* Whether two outputs can be columns of one CSV: each has one axis, and their places on it agree.
 */
bool are_columns(const writer *a, const writer *b);

/* ---- For the formats ---- */

/* Gives `out` a zeroed state, or returns NULL. */
void *attach_writer_state(writer *out, size_t size, void (*release)(void *state));
/* The output as its file shows it. The records of a split output become the samples of one record
 * again. */
swm_output stored_output(const writer *out);
/* The lengths of its axes there, once so many records are written. Returns how many there are. */
int stored_lengths(const writer *out, int64_t records, int64_t lengths[3]);
/* The index on the result's axis of what is written at `position`. They differ after a gap. */
int64_t index_on_axis(const writer *out, int axis, int64_t position);
/* Whether the output has two axes that lie along the rows and columns of the input. */
bool is_raster(const writer *out);
/* Whether a value of the output equals its code for missing ones. NaN is left to the caller. */
bool is_nodata(const swm_output *output, const void *values, int64_t index);
/* The input's coding, if the output holds codes that it would unpack; else NULL. */
const coding *kept_packing(const writer *out);
/* Writes records to `fd` as they are. */
swm_status write_plain(writer *out, const void *records, int64_t count, swm_error *error);

#endif
