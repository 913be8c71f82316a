/* Whether the files of a series follow each other in time, and share their rulers. */
#ifndef FORMATS_SEAMS_H
#define FORMATS_SEAMS_H

#include "reader.h"

/* The records that were lost between the times `before`, of the file `name`, and the file `next`.
 * It is an error if they are out of order. */
swm_status measure_gap(const own_times *before, const char *name, const reader *next,
                       int64_t *records, swm_error *error);
/* Takes from `whole`, which describes the series, what does not hold for `next` too. */
void join_rulers(metadata *whole, const reader *next);

#endif
