/* Sizes the blocks of a run or a stream to the memory budget, and lays out its workspace. */
#ifndef SWM_EXEC_MEMORY_PLAN_H
#define SWM_EXEC_MEMORY_PLAN_H

#include "exec/geometry.h"
#include "plan/program.h"

/* Blocks in each ring between the host and the GPU, and in each queue of results. */
enum { SWM_RING = 3 };

/* The way that records come in and results go out. */
typedef struct swm_route {
    bool is_stream;      /* results wait in queues, and running ones can be seen */
    bool is_whole;       /* the input is one array on the device; else it comes in frames */
    bool is_host_bound;  /* the input is expected to come through uploads */
    bool stages_uploads; /* through pinned blocks */
    bool downloads;      /* a run's results go through rings to the host */
    int lent_buffers;
    swm_frame frame; /* of a whole array, only the geometry */
} swm_route;

/* The records of the input or of a sink, for the passes that read them. */
typedef struct swm_source_plan {
    int first_reader; /* a pass, or -1 */
    int64_t tail;     /* the most records that readers need again */
    int64_t block;    /* the most that are supplied at once */
    bool is_whole;    /* all are supplied at once */
    swm_record_buffer buffer;
} swm_source_plan;

typedef struct swm_sink_plan {
    swm_source_plan results;
    int64_t record_bytes;
    int64_t slots;                     /* of state, each with a tally */
    int64_t first_tally;               /* among those of all sinks */
    int64_t marks_offset;              /* or -1 */
    int64_t state_offset, state_bytes; /* of one slot */
} swm_sink_plan;

typedef struct swm_pass_plan {
    int next_reader;     /* of the same source, or -1 */
    int64_t wanted_rows; /* fewer in a job would spend much of the time on overlap */
    int64_t rows;        /* the most in a job */
    bool is_one_job;
    int64_t scratch_offset, baseline_offset;
    swm_record_buffer pocket; /* for the terms of a GROUP that spans blocks */
    swm_sink_plan sinks[SWM_PASS_SINKS];
} swm_pass_plan;

/* Where an output's results wait, unless they are written in place. */
typedef struct swm_output_plan {
    int running_pass, running_sink; /* the first running sink on its way; else the pass is -1 */
    int64_t block, capacity;        /* in records */
    int64_t offset, staging_offset, snapshot_offset;
} swm_output_plan;

typedef struct swm_memory_plan {
    swm_route route;
    swm_source_plan input;
    swm_pass_plan *passes;
    swm_output_plan outputs[SWM_MOST_OUTPUTS];
    int64_t tallies;

    int64_t block_bytes;  /* of input, in whole frames */
    int64_t upload_slots; /* 0 on the CPU */
    int64_t upload_pitch; /* between slots, staging blocks and lent buffers */
    int64_t upload_offset, staging_offset, lent_offset;
    int64_t partial_offset; /* of a frame that has come in part */

    int64_t device_bytes; /* the workspace; offsets lie in it, but for those of pinned memory */
    int64_t pinned_bytes; /* staging and lent buffers */
} swm_memory_plan;

typedef struct swm_limits {
    int64_t memory;        /* 0 for the default */
    int64_t device_memory; /* what the GPU can spare */
    int64_t chunk;         /* 0, or the most records in a block */
} swm_limits;

/* Makes the fastest memory plan within the limits, or else the smallest. `minimum` gets the working
 * memory of the smallest. Release it even on failure. */
swm_status swm_memory_plan_make(swm_memory_plan *memory, const swm_program *program,
                                const swm_backend *backend, const swm_route *route,
                                const swm_limits *limits, int64_t *minimum, swm_error *error);
void swm_memory_plan_release(swm_memory_plan *memory);

/* All working memory, on the host and on the GPU. */
int64_t swm_memory_plan_bytes(const swm_memory_plan *memory);

/* What one slot of a sink's state holds. */
typedef struct swm_tally {
    int64_t rows;
    int64_t terms; /* the input records in those rows */
} swm_tally;

/* The records that a pass's source has in all, or SWM_UNKNOWN. */
static inline int64_t swm_source_records(const swm_program *program, const swm_pass *pass) {
    if (pass->source_pass == SWM_SOURCE_INPUT) return program->input.shape.records;
    return program->passes[pass->source_pass].sinks[pass->source_sink].result.records;
}

/* Whether a sink gathers all rows, and gives its results at the end. */
static inline bool swm_sink_is_running(const swm_sink *sink) {
    return sink->kind == SWM_SINK_RECORDS || sink->kind == SWM_SINK_ALL ||
           sink->kind == SWM_SINK_CYCLE || sink->kind == SWM_SINK_HISTOGRAM;
}

#endif
