/* Some files are cheap to read only across many records at once, more than memory holds: those with
 * tall chunks, and long ones whose columns are the records. Such a stripe of records goes a tile at
 * a time into a temporary file, and comes back from there in order. */
#ifndef FORMATS_STRIPES_H
#define FORMATS_STRIPES_H

#include "reader.h"

typedef struct stripes stripes;

/* `axis` of `source` gives the records, and is RECORDS or SAMPLES. `at_once` of them fit in memory.
 * `made` stays NULL if reading so many at a time is cheap enough, or no temporary file has room. */
swm_status open_stripes(reader *source, int axis, int64_t at_once, stripes **made,
                        swm_error *error);
/* Puts the next records in the slab of `in`, or none at the end. */
swm_status refill_from_stripes(stripes *self, reader *in, swm_error *error);
void close_stripes(stripes *self);

#endif
