/* A stream stops for good if one branch fails at the end, as the max of no peaks does, and the
 * sums of the other branches never come out. On a live input, snapshots taken just before the end
 * stand in for them. */
#ifndef CLI_SALVAGE_H
#define CLI_SALVAGE_H

#include "outputs.h"

typedef struct snapshots {
    swm_buffer results[MOST_OUTPUTS]; /* with no records for an output that has no snapshot */
} snapshots;

/* The stream is idle, and its results have been written. */
void take_snapshots(snapshots *taken, swm_stream *stream, const outputs *all);
/* Gives an output that has no result its snapshot, or else withdraws it. */
swm_status salvage_output(const snapshots *taken, outputs *all, int index, swm_error *error);
void free_snapshots(snapshots *taken);

#endif
