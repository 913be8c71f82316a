/* Several files read as one stream of records. */
#ifndef FORMATS_SERIES_H
#define FORMATS_SERIES_H

#include "folder.h"
#include "reader.h"

typedef void note_function(const char *name, const char *text);

typedef struct series {
    swm_layout layout;
    int64_t bytes;     /* of whole records in all the files, or SWM_UNKNOWN */
    int64_t cut_bytes; /* of a last record that is cut short, if `bytes` is known */
    bool live;         /* some file cannot be read again */
    bool ended;
    bool decodes; /* no one coding fits the files, so each is read as floats */
    bool differs; /* in their codes of missing values or their packing */
    bool has_missing;
    int64_t position;
    /* The records that were lost just before `position`. Reading stops there, and goes on once the
     * caller has declared the gap and set this to 0. */
    int64_t gap;
    int64_t losses_passed; /* of those within file `current` */

    path_list files;
    const char *const *paths; /* of those files: a folder has given way to what is in it */
    int count, current;
    int model; /* the first file that has an identity, or else 0 */
    read_options options;
    note_function *note;
    /* The first, the model and the live ones stay open; others only while they are read. */
    reader **readers;
    int64_t *sizes; /* each file's bytes when the series was opened, or SWM_UNKNOWN */
    int64_t *gaps;  /* the records lost before each */
    bool has_gaps;
    bool has_warned; /* of uneven times */
    own_times times; /* of the latest file that was looked at */
} series;

/* Looks at every file, so that one which does not fit is found before any work. `note` gets what
 * the user should know, unless it has had it from an earlier opening and `again` says so. Close the
 * series even if this fails. */
swm_status series_open(series *all, const char *const *paths, int count,
                       const read_options *options, note_function *note, bool again,
                       swm_error *error);
/* Tells the library which values are missing, how the others are packed, and what the axes stand
 * for. The options then refer to the series. */
void series_coding(const series *all, swm_options *options);
/* Gives less than `capacity` only at the end, at a gap, or when a pipe has nothing for a moment.
 * After a failure too, `got` counts the good bytes. */
swm_status series_read(series *all, char *to, int64_t capacity, int64_t *got, swm_error *error);
/* Takes about `capacity` bytes, up to a multiple of `unit`, or nothing if they have to be read.
 * `is_shared` is as for reader_map. */
swm_status series_map(series *all, int64_t capacity, int64_t unit, bool is_shared, mapping *window,
                      swm_error *error);
void series_close(series *all);

/* Gives `note` a file's warning, if it has one. */
void pass_on_warning(note_function *note, const char *name, const char *warning);

#endif
