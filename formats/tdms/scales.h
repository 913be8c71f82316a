/* NI's scales turn a channel's stored values into volts, degrees or strain. Each takes the stored
 * values or the results of earlier ones, and the last gives the answer. */
#ifndef FORMATS_TDMS_SCALES_H
#define FORMATS_TDMS_SCALES_H

#include "file.h"

enum { MOST_SCALES = 16, SCALED_AT_ONCE = 256 };

typedef struct scaling scaling;

/* Whether the properties of this object ask for scaling. */
bool has_scales(const tdms_file *file, int64_t owner);
/* Free `made` even if this fails. */
swm_status read_scales(const tdms_file *file, int64_t owner, scaling **made, swm_error *error);
/* Fails if a scale takes stored values that the channel lacks. */
swm_status check_sources(const scaling *scales, const tdms_object *channel, swm_error *error);
/* `stored` has values for each of the channel's sources. */
void apply_scales(const scaling *scales, const tdms_object *channel,
                  double (*stored)[SCALED_AT_ONCE], int64_t count, double *to);
void free_scales(scaling *scales);

#endif
