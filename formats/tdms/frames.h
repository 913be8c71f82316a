/* Puts the values of some channels side by side, as frames. */
#ifndef FORMATS_TDMS_FRAMES_H
#define FORMATS_TDMS_FRAMES_H

#include "reader.h"
#include "scales.h"

typedef struct tdms_column {
    int64_t object;
    const scaling *scales; /* NULL if it is read as it is stored */
    int64_t copied;        /* its values in the temporary file */
} tdms_column;

typedef struct tdms_frames {
    tdms_file *file;
    tdms_column *columns;
    int64_t column_count;
    swm_type type;
    int64_t left;       /* the frames still to give */
    int64_t chunk, row; /* the next to read in the file's present block */
    /* Once the channels are out of step, the rest of each is copied into a temporary file. */
    bool is_copied;
    int copy;
    int64_t copied_frames;
} tdms_frames;

/* Goes to the first block. If that is all the frames, just as they are wanted, they become the
 * reader's plain records. */
swm_status begin_frames(tdms_frames *self, reader *in, swm_error *error);
swm_status refill_frames(tdms_frames *self, reader *in, swm_error *error);
void close_frames(tdms_frames *self);

#endif
