/* How a job is cut up, and the scratch memory that this takes.
 *
 * A job is shared out as tasks, each a box of batches, channels, rows and columns. A task walks
 * its rows in panels, and each panel in strips of columns. Down a strip it makes one tile at a
 * time, small enough to pass through all stages within the caches. If the strip is wider than a
 * tile, it goes across each band of rows first. */
#ifndef SWM_CPU_TILING_H
#define SWM_CPU_TILING_H

#include "base/sizes.h"
#include "cpu/kernels/loops.h"
#include "plan/backend.h"
#include "system/memory.h"

enum {
    SWM_LEAST_BUFFERS =
        5, /* the tiles that a worker holds at once, if no expression holds several */
    SWM_MOST_BUFFERS = SWM_LEAST_BUFFERS + SWM_PASS_OPS + 4,
    SWM_LINES_AT_ONCE = 64, /* that one call of a loop joins, so that long sums are trees */
    SWM_MOST_LANES = 1024,  /* of a sink, beyond one for each column */
    SWM_BLOCK = 64,         /* tiles are multiples of this where they can be */
    SWM_NARROW_BYTES = 256, /* shorter rows do not fill the vectors by themselves */
    SWM_MANY_TAPS = 48,
    SWM_FILTER_CHUNK = 64, /* the taps that a filter along records reads its lines for at once */
    SWM_COUNTER_SETS = 4,
    SWM_FEW_CHANNELS = 32,      /* more that alternate need tiles of their own */
    SWM_MOST_BATCH_COLUMNS = 16 /* columns of a batch that is moved as one value */
};

/* Sizes for inner loops, which cannot afford a call. */
static inline int64_t swm_size_of(swm_type type) {
    static const int8_t sizes[SWM_INPUT_TYPES] = {1, 1, 2, 2, 4, 4, 8, 4, 8, 8, 16, 2, 4, 2, 2};
    return sizes[type];
}
static inline int swm_parts_of(swm_type type) { return swm_type_is_complex(type) ? 2 : 1; }

/* The room that an array takes in scratch memory. */
static inline int64_t swm_padded(int64_t bytes) {
    return swm_round_up(swm_plus(bytes, SWM_OVERRUN), SWM_ALIGNMENT);
}

/* The ways to carry out an operator along an axis. */
typedef enum swm_method {
    SWM_METHOD_NONE,
    SWM_METHOD_FLAT,  /* on a tile as one sequence: by doubling, or by phases of the step */
    SWM_METHOD_LINES, /* each line of results from its own lines: records, or transposed columns */
    SWM_METHOD_RING,  /* a window down the records, with state from tile to tile */
    SWM_METHOD_ENDS,  /* a long window along a sequence, from its two ends and a ring of totals */
    SWM_METHOD_MEMO,  /* a window down the records, with state from job to job */
    SWM_METHOD_RUNS   /* each result from a run of neighbouring values */
} swm_method;

/* How SWM_METHOD_ENDS cuts up its sequence: see operators/long_windows.h. */
typedef struct swm_ends {
    int64_t line;  /* items in a line: a power of two */
    int64_t tile;  /* items in a tile: whole lines */
    int64_t tiles; /* whose totals a result takes */
    int64_t line_bytes;
} swm_ends;

/* The lines of a memo: see operators/memos.h. */
typedef struct swm_memo_layout {
    int64_t chunk, totals, pitch;
} swm_memo_layout;

/* Offsets are in bytes, from the start of a worker's scratch. The buffers come first. */
typedef struct swm_tiling {
    int64_t channels, samples, row_samples; /* as the job sees them */
    int64_t parted;                         /* the channels, in a tiling for many that alternate */
    swm_method along_records, along_samples;
    swm_ends ends;
    int64_t rows, columns; /* the most results in a tile */
    int64_t granule; /* tiles and tasks begin at multiples of this row, where the job allows */
    int64_t chunk;   /* the records that LINES and RING read at once */
    int64_t panel;   /* rows */
    int64_t strip;   /* columns */
    bool
        gathers_chunks; /* LINES copies them, since far-spaced lines may share a set of the cache */
    bool filters_lines; /* LINES is done by operators/filters.h */
    bool is_unaided;    /* the processor is left to fetch the source by itself */
    int buffers;
    int64_t buffer_bytes;
    int64_t ring, prefix, record_weights, sample_weights, block_scratch;
    struct {
        int64_t lanes, plane_bytes; /* a plane is one array of swm_lanes */
        int64_t accumulators;
    } sinks[SWM_PASS_SINKS];
    int64_t worker_bytes;
} swm_tiling;

/* `joined` is 0, or the columns that come of laying channels and batches side by side. If
 * `is_column_major`, the source's records lie closer together than its samples. */
swm_tiling swm_tile_pass(const swm_pass *pass, int64_t joined, bool is_column_major);

/* For many channels that alternate: tiles that hold enough samples of each to be worth parting. */
swm_tiling swm_tile_many_channels(const swm_pass *pass);

/* For a job that has a memo, in the place of its `usual` tiling. */
swm_tiling swm_tile_with_memo(const swm_pass *pass, const swm_tiling *usual);

static inline bool swm_has_bands(const swm_tiling *tiling) {
    return tiling->strip > tiling->columns;
}

static inline int64_t swm_past_granule(const swm_tiling *tiling, int64_t row) {
    return tiling->granule > 1 ? row % tiling->granule : 0;
}

/* Whether the pass treats all columns alike and apart, so that it may be joined. */
bool swm_can_join(const swm_pass *pass);
/* The same for a few channels that alternate. These can be parted again for a sink that needs it.
 */
bool swm_can_interleave(const swm_pass *pass);
bool swm_can_interleave_many(const swm_pass *pass);

/* sinks/histogram.c: the sets of counters that a worker has room for; 0 or a power of two. */
int64_t swm_counter_sets(const swm_sink *sink);

/* channel_groups.c: the most frames along records whose channels are parted at once, or 0. */
int64_t swm_grouped_frames(const swm_pass *pass);

/* Rounds down to a multiple of SWM_BLOCK, or else to a power of two. */
static inline int64_t swm_round_to_block(int64_t count) {
    if (count >= SWM_BLOCK) return count & -SWM_BLOCK;
    return count > 1 ? INT64_C(1) << (63 - __builtin_clzll((u64)count)) : 1;
}

/* The bytes of a line in a window's ring: whole vectors, unless padding would cost much memory. */
static inline int64_t swm_ring_pitch(const swm_operator *op, int64_t columns) {
    const int64_t bytes = columns * swm_size_of(op->work);
    return bytes < SWM_NARROW_BYTES ? bytes : swm_round_up(bytes, SWM_CACHE_LINE);
}

/* What sharing out needs to know of a pass. */
typedef struct swm_demands {
    int64_t worker_bytes;  /* under any tiling */
    int64_t strip;         /* the same */
    int64_t row_bytes;     /* read and written */
    int64_t overlap;       /* rows' worth of records that a job reads beyond its own */
    int64_t least_rows;    /* that are worth a task */
    int64_t parted_strips; /* the most in a row, if its channels may be interleaved; else 0 */
    bool cuts_columns_first;
} swm_demands;

swm_demands swm_pass_demands(const swm_pass *pass);
/* Kept apart, so that the larger tiles do not cost other layouts their workers. */
swm_demands swm_many_channel_demands(const swm_pass *pass);

/* Into how many pieces each axis is cut. */
typedef struct swm_shares {
    int workers;
    int64_t batches, channels, rows, columns;
} swm_shares;

static inline int64_t swm_job_bytes(const swm_demands *demands, int64_t rows, int64_t batches) {
    return swm_times(swm_plus(swm_times(rows, batches), demands->overlap), demands->row_bytes);
}

/* More than one for each, so that a slow worker does not hold up the job. */
static inline int64_t swm_tasks_for(int workers) { return workers == 1 ? 1 : (int64_t)workers * 4; }

int swm_workers_for(const swm_demands *demands, int threads, int64_t rows, int64_t batches);
swm_shares swm_share_out(const swm_demands *demands, const swm_tiling *tiling, int workers,
                         int64_t rows, int64_t batches);

/* The most bytes of accumulators that the tasks of a job leave for a sink, to be merged afterwards.
 */
int64_t swm_most_partial_bytes(const swm_pass *pass, const swm_sink *sink,
                               const swm_demands *demands, int workers, int64_t rows,
                               int64_t batches);

/* Piece `index` of `length` cut into `pieces`, at multiples of `unit`, which is a power of two. */
static inline swm_range swm_piece(int64_t length, int64_t pieces, int64_t index, int64_t unit) {
    if (pieces == 1) return (swm_range){0, length};
    const int64_t size = length / pieces;
    const int64_t longer = length % pieces;
    const int64_t mask = size >= unit ? -unit : -1;
    const int64_t stop = (index + 1) * size + swm_min(index + 1, longer);
    return (swm_range){(index * size + swm_min(index, longer)) & mask,
                       stop == length ? length : stop & mask};
}

#endif
