/* The executor of runs and streams. It always runs a job of the last pass that has both records to
 * work on and room for the results. So results move on while they are in the cache, and a buffer
 * between passes never holds more than a block and what its readers lag behind. */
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
    bool (*cancelled)(void *self); /* asked before each job, and during a long one */
    void *self;
} swm_destination;

/* What a source has on offer. */
typedef struct swm_source_state {
    swm_view view;
    int64_t terms; /* the input records in each of the latest */
} swm_source_state;

/* How far a pass has come. */
typedef struct swm_progress {
    int64_t next;                            /* row; for a group operator, record */
    int64_t group;                           /* that is open, or comes next */
    swm_range memo_rows;                     /* that the memo has served since it was begun */
    swm_slot_count open;                     /* what has come of that */
    swm_view group_records[SWM_PASS_INPUTS]; /* for a group operator, the records themselves */
    struct {
        int64_t rows, found, written;
        bool has_open_bursts; /* there may be some, which the input's end will close */
    } search;          /* for peaks, of the rows from `next`, while some are not yet written */
    int64_t left_over; /* input records that gave no result here */
    int64_t left_over_so_far; /* and in the passes before */
    bool is_closing;          /* all rows are done, and the sinks are giving their last results */
    bool has_ended;
    struct {
        int64_t next; /* result */
        bool has_ended;
        bool is_on_way; /* to the output of the last snapshot or reset */
    } sinks[SWM_PASS_SINKS];
} swm_progress;

typedef struct swm_executor {
    const swm_engine *engine;
    const swm_memory_plan *memory;
    char *workspace;
    swm_queue queue;
    swm_destination destination;
    swm_error *error; /* for the failures of all the functions below */

    swm_view held; /* the input's records that are kept; `stop` is the next to come */
    /* These two lie side by side, and a stream has room after them for a copy. */
    swm_progress *passes;
    swm_source_state *sources;
    swm_slot_count *counts;
    int64_t outside; /* values that histograms left out before their last reset */
} swm_executor;

/* The host memory that an executor keeps its progress in. */
int64_t swm_executor_bytes(const swm_engine *engine, const swm_memory_plan *memory);
/* The members down to `error` are set, and `books` is zeroed. */
void swm_executor_start(swm_executor *executor, void *books);

/* Works through the next `records` of the input, whose first value lies at `data` on the device.
 * They are not needed once the queue gets this far. */
swm_status swm_executor_feed(swm_executor *executor, const char *data, int64_t records,
                             bool is_last);
swm_status swm_executor_skip(swm_executor *executor, int64_t lost_records);
/* Runs jobs until no pass can go on. */
swm_status swm_executor_drain(swm_executor *executor);
/* Fills in the records left over and, waiting for the queue if it must, the values outside. */
swm_status swm_executor_count(swm_executor *executor, swm_counters *counters);

/* snapshot.c. These take an output that has a running result. */
swm_status swm_executor_reset(swm_executor *executor, int output);
/* Waits for the queue. `results` may lie anywhere, and `terms` may be NULL. `is_stalled`: the
 * call comes from within the destination. */
swm_status swm_executor_snapshot(swm_executor *executor, int output, bool is_stalled, char *results,
                                 int64_t *terms);

#endif
