/* The channels of a frame that --columns picks. */
#ifndef FORMATS_CHANNELS_H
#define FORMATS_CHANNELS_H

#include "support.h"

typedef struct channel_choice {
    int64_t *indices; /* from 0, in the order asked for; the caller frees them */
    int64_t count;
} channel_choice;

/* `wanted` lists titles, numbers from 1 and ranges, or is NULL for all. `titles` may be NULL. */
swm_status choose_channels(const char *wanted, const char *const *titles, int64_t count,
                           channel_choice *chosen, swm_error *error);

#endif
