/* The outputs of a run, each with its writer and its file. */
#ifndef CLI_OUTPUTS_H
#define CLI_OUTPUTS_H

#include "destination.h"
#include "job.h"
#include "signals.h"
#include "writer.h"

typedef struct outputs {
    int count;
    bool to_terminal, force;
    writer writers[MOST_OUTPUTS];
    destination files[MOST_OUTPUTS]; /* not opened for an output that joins an earlier one's */
    destination *file_of[MOST_OUTPUTS];
    /* If a format writes a pair, the second file, and the names of both; else NULL names. */
    destination companions[MOST_OUTPUTS];
    char *pair_names[MOST_OUTPUTS][2];
    const series *input;
    bool live;         /* the input cannot be read again, so a failure must not discard them */
    swm_error failure; /* the first one that they have outlasted, or SWM_OK */
} outputs;

/* Close the outputs even if this fails. */
swm_status open_outputs(outputs *all, const job *work, const arguments *call, swm_error *error);
/* Passes `status` on, unless the input is live. Then a failure is kept for the end of the run. */
swm_status outlast(outputs *all, swm_status status, const swm_error *error);
swm_status write_output(outputs *all, int index, const void *records, int64_t count,
                        swm_error *error);
/* Prints a running result so far, for an output that takes turns. */
swm_status print_snapshot(outputs *all, int index, const swm_buffer *snapshot, swm_error *error);
/* No file appears before every one is whole, or has been given up. */
swm_status publish_outputs(outputs *all, swm_error *error);
void close_outputs(outputs *all);

#endif
