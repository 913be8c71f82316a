/* The outputs of a run, each with its writer and its file. */
#ifndef CLI_OUTPUTS_H
#define CLI_OUTPUTS_H

#include "destination.h"
#include "job.h"
#include "signals.h"
#include "writer.h"

typedef struct outputs {
    int count;
    bool to_terminal;
    writer writers[MOST_OUTPUTS];
    destination files[MOST_OUTPUTS]; /* not opened for an output that joins an earlier one's */
} outputs;

/* Close the outputs even if this fails. */
swm_status open_outputs(outputs *all, const job *work, const arguments *call, swm_error *error);
/* No file appears before every one is whole. */
swm_status publish_outputs(outputs *all, swm_error *error);
void close_outputs(outputs *all);

#endif
