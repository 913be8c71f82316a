/* Several files read as one stream of records. */
#ifndef FORMATS_SERIES_H
#define FORMATS_SERIES_H

#include "reader.h"

typedef struct series {
    swm_layout layout;
    int64_t bytes;     /* of whole records in all the files, or SWM_UNKNOWN */
    int64_t cut_bytes; /* of a last record that is cut short, if `bytes` is known */
    bool live;         /* some file cannot be read again */
    bool ended;
    int64_t position;

    const char *const *paths;
    int count, current;
    read_options options;
    reader **readers; /* the first and the live ones stay open; others only while they are read */
} series;

/* Looks at every file, so that one which does not fit is found before any work. `note`, unless
 * NULL, gets what the user should know. Close the series even if this fails. */
swm_status series_open(series *all, const char *const *paths, int count,
                       const read_options *options,
                       void (*note)(const char *name, const char *text), swm_error *error);
/* Gives less than `capacity` only at the end, or when a pipe has nothing for a moment. */
swm_status series_read(series *all, char *to, int64_t capacity, int64_t *got, swm_error *error);
/* Takes about `capacity` bytes, up to the end of a record, or nothing if they have to be read. */
swm_status series_map(series *all, int64_t capacity, mapping *window, swm_error *error);
void series_close(series *all);

#endif
