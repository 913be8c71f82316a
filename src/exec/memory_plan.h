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
typedef struct swm_source_memory {
    int64_t wanted; /* fewer at once would make a reader spend much of its time on overlap */
    int64_t block;  /* the most that come at once */
    bool is_whole;  /* all come at once */
    swm_record_buffer buffer;
} swm_source_memory;

typedef struct swm_sink_memory {
    int64_t block;        /* the most results of a job */
    int64_t first_slot;   /* among those of all sinks */
    int64_t marks_offset; /* or -1 */
    int64_t state_offset; /* or -1 */
} swm_sink_memory;

typedef struct swm_pass_memory {
    int64_t wanted_rows; /* fewer in a job would spend much of the time on overlap */
    int64_t rows;        /* the most in a job */
    bool is_one_job;
    int64_t scratch_offset;
    int64_t carry_offset; /* or -1 */
    swm_memo_size memo;   /* all 0 if there is none */
    int64_t memo_offset;
    swm_record_buffer
        group_buffers[SWM_PASS_INPUTS]; /* for an operator's group that spans blocks */
    swm_sink_memory sinks[SWM_PASS_SINKS];
} swm_pass_memory;

/* Where an output's results wait, unless they are written in place. */
typedef struct swm_output_memory {
    bool has_running_result;
    int64_t block, capacity; /* in records */
    int64_t offset, staging_offset, snapshot_offset;
} swm_output_memory;

typedef struct swm_memory_plan {
    swm_route route;
    swm_source_memory *sources;
    swm_pass_memory *passes;
    swm_output_memory outputs[SWM_MOST_OUTPUTS];
    int64_t slots; /* of all sinks */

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
typedef struct swm_slot_count {
    int64_t rows;
    int64_t terms; /* the input records in those rows */
} swm_slot_count;

#endif
