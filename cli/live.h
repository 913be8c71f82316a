/* --every: pictures and running results are rewritten whole while the input runs.
 *
 * The reading thread only takes a copy of what there is to show. A second thread draws it, writes
 * it under a hidden name and renames it. While that one is busy, no new copy is taken. */
#ifndef CLI_LIVE_H
#define CLI_LIVE_H

#include "outputs.h"
#include "system/threads.h"

#include <stdatomic.h>

/* One output as it is at a moment. */
typedef struct view {
    swm_buffer snapshot; /* with no data unless the output is a running result */
    writer out;          /* with no format unless it is under way */
    /* These are used in the first of the views that share a file. */
    destination file;
    bool has_file, is_written, is_placed, has_warned;
    swm_error failure;
} view;

typedef struct live_views {
    double every; /* 0 if there are none */
    double printing_due, files_due;
    bool reads_files; /* and so perhaps calls the libraries that the outputs need */
    outputs *all;
    swm_stream *stream;
    view views[MOST_OUTPUTS];
    swm_thread painter;
    atomic_bool is_painting;
} live_views;

/* `self` is zeroed, and nothing has been pushed yet. End the views even if this fails. */
swm_status start_views(live_views *self, const series *input, outputs *all, swm_stream *stream,
                       double every, swm_error *error);
/* Does what is due. A file that cannot be rewritten only gets a warning. */
swm_status refresh_views(live_views *self, swm_error *error);
/* Call before output `index` is written, since its format's library may not bear two threads. */
void make_way_for(live_views *self, int index);
/* Waits for the ones under way. It may be called again. */
void end_views(live_views *self);

#endif
