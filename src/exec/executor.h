/* The block loop of runs and streams. Records are supplied to the passes that read them; each pass
 * at once runs every row that it can, a block at a time, and supplies the results onwards. So a
 * buffer between passes never holds more than a block and the tail that its readers need again. */
#ifndef SWM_EXEC_EXECUTOR_H
#define SWM_EXEC_EXECUTOR_H

#include "exec/engine.h"

/* Where the outputs' results go. */
typedef struct swm_destination {
    /* Gives room on the device for the next `records`, at most a block. A peak table may be given
     * NULL, and is then only counted. */
    swm_status (*reserve)(void *self, int output, int64_t records, void **room, swm_error *error);
    /* The work that fills the room is on the executor's queue. With no records, there was no room.
     */
    swm_status (*commit)(void *self, int output, int64_t records, swm_batch batch,
                         swm_error *error);
    bool (*cancelled)(void *self); /* asked before each job */
    void *self;
} swm_destination;

/* What a sink has given. */
typedef struct swm_sink_progress {
    swm_view held; /* on its buffer */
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

typedef struct swm_executor {
    const swm_engine *engine;
    const swm_memory_plan *memory;
    char *workspace;
    swm_queue queue;
    swm_destination destination;
    swm_error *error; /* for the failures of all the functions below */

    swm_view held; /* the input's tail; `stop` is the next record */
    swm_progress *passes;
    swm_tally *tallies;
    int64_t outside; /* values that histograms left out before their last reset */
} swm_executor;

/* The host memory that an executor keeps its progress in. */
int64_t swm_executor_bytes(const swm_engine *engine, const swm_memory_plan *memory);
/* The members down to `error` are set, and `memory` is zeroed. */
void swm_executor_start(swm_executor *executor, void *memory);

/* Works through the next `records` of the input, whose first value lies at `data` on the device.
 * They are not needed once the queue gets this far. */
swm_status swm_executor_feed(swm_executor *executor, const char *data, int64_t records,
                             bool is_last);
swm_status swm_executor_skip(swm_executor *executor, int64_t lost_records);
/* NULL, or the kind of stage that has no answer across a gap. */
const char *swm_executor_gap_obstacle(const swm_program *program);

/* Fills in the records left over and, waiting for the queue if it must, the values outside. */
swm_status swm_executor_count(swm_executor *executor, swm_counters *counters);

/* These take an output that has a running sink. */
swm_status swm_executor_reset(swm_executor *executor, int output);
/* Waits for the queue. `results` may lie anywhere, and `terms` may be NULL. `is_stalled`: the
 * call comes from within the destination. */
swm_status swm_executor_snapshot(swm_executor *executor, int output, bool is_stalled, char *results,
                                 int64_t *terms);

#endif
