/* The block loop of runs and streams. Records are supplied to the passes that read them; each pass
 * at once runs every row that it can, a block at a time, and supplies the results onwards. So a
 * buffer between passes never holds more than a block and the tail that its readers need again. */
#ifndef SWM_STREAM_FLOW_H
#define SWM_STREAM_FLOW_H

#include "stream/engine.h"

/* Where the outputs' results go. */
typedef struct swm_outlet {
    /* Gives room on the device for the next `records`, at most a block. A peak table may be given
     * NULL, and is then only counted. */
    swm_status (*reserve)(void *self, int output, int64_t records, void **room, swm_error *error);
    /* The work that fills the room is on the flow's queue. With no records, there was no room. */
    swm_status (*commit)(void *self, int output, int64_t records, swm_batch batch,
                         swm_error *error);
    bool (*cancelled)(void *self); /* asked before each job */
    void *self;
} swm_outlet;

/* What a sink has given. */
typedef struct swm_sink_progress {
    swm_view held; /* on its shelf */
    int64_t next;  /* result */
    bool has_ended;
} swm_sink_progress;

/* How far a pass has come. */
typedef struct swm_progress {
    int64_t seen;      /* records, as the pass numbers them */
    int64_t next;      /* row, or group */
    swm_tally open;    /* the group that has come in part */
    swm_view pocket;   /* its records, for a GROUP slide */
    int64_t left_over; /* input records that gave no result */
    bool has_ended;
    swm_sink_progress sinks[SWM_PASS_SINKS];
} swm_progress;

typedef struct swm_flow {
    const swm_engine *engine;
    const swm_schedule *schedule;
    char *workspace;
    swm_queue queue;
    swm_outlet outlet;
    swm_error *error; /* for the failures of all the functions below */

    swm_view held; /* the input's tail; `stop` is the next record */
    swm_progress *passes;
    swm_tally *tallies;
    int64_t outside; /* values that histograms left out before their last reset */
} swm_flow;

/* The host memory that a flow keeps its progress in. */
int64_t swm_flow_bytes(const swm_engine *engine, const swm_schedule *schedule);
/* The members down to `error` are set, and `memory` is zeroed. */
void swm_flow_start(swm_flow *flow, void *memory);

/* Works through the next `records` of the input, whose first value lies at `data` on the device.
 * They are not needed once the queue gets this far. */
swm_status swm_flow_feed(swm_flow *flow, const char *data, int64_t records, bool is_last);
swm_status swm_flow_skip(swm_flow *flow, int64_t lost_records);
/* NULL, or the kind of stage that has no answer across a gap. */
const char *swm_flow_gap_obstacle(const swm_program *program);

/* Fills in the records left over and, waiting for the queue if it must, the values outside. */
swm_status swm_flow_count(swm_flow *flow, swm_counters *counters);

/* These take an output that has a running sink. */
swm_status swm_flow_reset(swm_flow *flow, int output);
/* Waits for the queue. `results` may lie anywhere, and `terms` may be NULL. `is_stalled`: the
 * call comes from within the outlet. */
swm_status swm_flow_snapshot(swm_flow *flow, int output, bool is_stalled, char *results,
                             int64_t *terms);

#endif
