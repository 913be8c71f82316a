/* Runs the parts of plan/part.h, and merges and finishes their accumulators. This is private to the
 * Python package, which gives the parts to Dask. */
#ifndef SWM_API_PART_H
#define SWM_API_PART_H

#include "plan/backend.h"
#include "plan/part.h"
#include "plan/program.h"

/* As swm_plan_create, but for no device: a part takes one when it runs, so its passes suit all.
 * `split_above` applies only if there are frames, scans or peaks, since other passes can be cut
 * along samples. */
swm_status swm_part_program(const char *pipeline, const swm_layout *input,
                            const swm_options *options, swm_program **program, swm_error *error);

/* What a part gives for one sink. */
typedef struct swm_part_output {
    /* Room for its results, where the source lies, or for its slots of accumulators, on the host.
     */
    swm_buffer buffer;
    int64_t *terms; /* for each slot of accumulators */
} swm_part_output;

/* Just a part's reach of one input. On its way from the host to a GPU, it must be dense. */
typedef struct swm_part_input {
    const void *data;
    swm_layout layout;
    swm_place place;
} swm_part_input;

typedef struct swm_part_call {
    const swm_pass *pass;
    swm_part part;
    swm_part_input inputs[SWM_PASS_INPUTS];
    int device, threads;
    void *cuda_stream;
    swm_interruption interruption; /* may be all zeros */
    swm_part_output outputs[SWM_PASS_SINKS];
    /* For bursts: none, or one slot of swm_burst_state_bytes. If it has terms, it is the state
     * after all earlier rows. If not, the part gives no table, but the state after its own rows
     * alone. Such states merge in order, from the first row on. */
    swm_part_output bursts;
    /* On the host: the carry before the part, which one that begins the records does not need. If
     * the part `summarises`, it has no outputs, and writes its summary here. */
    void *carry;
    bool summarises;
} swm_part_call;

/* The work is done on return. A peak table's `records` is set to its length; if that is above its
 * capacity, nothing else is written. */
swm_status swm_part_run(swm_part_call *call, swm_error *error);

/* Slots of accumulators on the host. A slot of no terms holds nothing. */
typedef struct swm_accumulators {
    char *data;
    int64_t *terms;
    int64_t slots, slot_bytes;
} swm_accumulators;

void swm_part_merge(const swm_sink *sink, const swm_accumulators *into,
                    const swm_accumulators *from);
/* Writes `values` results for each slot. */
swm_status swm_part_finish(const swm_sink *sink, const swm_accumulators *accumulators,
                           int64_t values, void *results, swm_error *error);

#endif
