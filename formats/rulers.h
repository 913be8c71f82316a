/* What the axes of a file stand for, and when it was recorded. */
#ifndef FORMATS_RULERS_H
#define FORMATS_RULERS_H

#include "reader.h"
#include "spacing.h"

/* Does nothing unless the start is finite, and the step finite and not 0. */
void set_ruler(reader *in, int axis, swm_unit unit, double start, double step);
/* For frames that lie `step` seconds apart, whether or not the options cut them into records. */
void set_frame_rulers(reader *in, double start, double step);
/* Says that the file has times of its own along `axis`, so that a series can be checked. `step` is
 * 0 if they are uneven. Set the epoch first. */
void set_own_times(reader *in, int axis, double start, double step, int64_t count, double error);
void set_value_unit(reader *in, const char *unit);

/* For a file whose records and samples have changed places. */
void turn_rulers(metadata *about);
/* Puts the options' steps in place of the file's, and tells the user of the outcome. */
void settle_rulers(reader *in);

#endif
