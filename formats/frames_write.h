/* What the writers of WAV and SigMF share: an output as frames that follow each other in time. */
#ifndef FORMATS_FRAMES_WRITE_H
#define FORMATS_FRAMES_WRITE_H

#include "writer.h"

typedef struct frame_plan {
    int64_t channels;   /* the values in a frame */
    int64_t per_record; /* frames */
    double rate, start; /* the rate is 0 if it is not known */
    swm_type type;      /* of the values in the file: the output's, or one that holds them all */
} frame_plan;

/* The caller sets the type. */
swm_status plan_frames(const writer *out, frame_plan *plan, swm_error *error);

typedef swm_status frame_sink(writer *out, const void *values, int64_t count, swm_error *error);

/* Gives `take` the values of the records, in whole frames. */
swm_status write_frames(writer *out, const frame_plan *plan, const void *records, int64_t count,
                        frame_sink *take, swm_error *error);

#endif
