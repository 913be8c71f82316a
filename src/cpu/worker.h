/* What the parts of the tile runner share. An operator makes a tile of its results by pulling tiles
 * from the level before it. */
#ifndef SWM_CPU_WORKER_H
#define SWM_CPU_WORKER_H

#include "cpu/operators/terms.h"
#include "cpu/tiling.h"

/* ---- A prepared pass ---- */

typedef struct swm_area {
    int64_t row, rows, column, columns;
} swm_area;

typedef struct swm_worker swm_worker;
typedef struct swm_tile swm_tile;

/* Gives an area of what leaves a level. */
typedef void swm_rows_maker(swm_worker *worker, swm_area area, swm_tile *tile);

typedef struct swm_cpu_op {
    const swm_op *op;
    swm_map_loop *loop;         /* of a formula */
    bool takes_one_tile;        /* its other operands are numbers */
    u64 spent;                  /* a bit for each value that nothing after this op needs */
    cf64 numbers[SWM_OPERANDS]; /* room for any type */
    char *vectors[SWM_OPERANDS];
    u8 *runs;    /* NULL, or for a load with a shift for each sample, as swm_shifts has them */
    char *tones; /* NULL, or a tone's value for each sample */
} swm_cpu_op;

typedef struct swm_cpu_expression {
    const swm_cpu_op *ops;
    int count;
    int64_t samples, repeats; /* each vector holds its samples that many times over */
} swm_cpu_expression;

typedef struct swm_fourier swm_fourier;

/* What a transform or a convolution needs. Arrays are padded, and NULL where it has no use for
 * them. */
typedef struct swm_cpu_transform {
    swm_fourier *plan, *inverse;
    char *doubled_taps; /* real ones of complex values, with one for each part */
    char *unfolding;
    swm_map_loop *multiply;   /* of complex values */
    swm_map_loop *to_complex; /* for a convolution of real ones */
} swm_cpu_transform;

struct swm_kernel {
    const swm_pass *pass;
    swm_loops loops;
    int threads;
    swm_demands demands, many_channel_demands;
    bool can_join, can_interleave, can_interleave_many;
    swm_tiling tilings[2][2]; /* [channels are joined][is column major] */
    swm_tiling many_channel_tiling;
    swm_memo_layout memo;
    i32 *bin_tables[SWM_PASS_SINKS]; /* NULL, or a histogram's bin for each short integer */
    swm_rows_maker *make_rows;       /* of the last level */
    int64_t effort;                  /* steps of arithmetic for each value of a row */
    swm_cpu_expression levels[SWM_PASS_OPERATORS + 1], sink_expressions[SWM_PASS_SINKS];
    swm_cpu_op ops[SWM_PASS_OPS];
    int op_count;
    swm_cpu_transform transforms[SWM_PASS_OPERATORS];
    swm_network *network; /* of a median */
    swm_term_table along_records, along_samples;
    void *tables[2]; /* what those two point to */
};

/* ---- A job under way ---- */

typedef struct swm_work {
    const swm_kernel *kernel;
    const swm_job *job;
    const swm_tiling *tiling;
    swm_demands demands;
    swm_shares shares;
    int64_t batches;                         /* 1 if they are joined */
    int64_t column_strides[SWM_PASS_INPUTS]; /* between the tiling's columns */
    const char *ends[SWM_PASS_INPUTS];       /* of what may be read */
    int64_t
        batch_columns;   /* if over 1, so many columns lie together, and the stride parts batches */
    int64_t interleaved; /* if over 1, the columns are that many channels, sample by sample, and
                            every area holds whole samples */

    bool prefetches;
    bool shares_lines; /* the channels take turns at a panel whose lines they all read */
    int64_t grouped;   /* if not 0, so many of them are parted at once: see channel_groups.c */
    char *group_room;  /* for each worker's group */
    bool is_column_major;
    bool is_large;                  /* the job does not fit the caches */
    char *partials[SWM_PASS_SINKS]; /* accumulators that tasks leave to be merged, or NULL */
    bool summarises;                /* its tasks are a scan's first round */
    char *summaries;                /* of a scan's pieces */
    /* On lines of their own, since the calling thread writes them while the others read the rest:
     */
    _Alignas(SWM_CACHE_LINE) int64_t effort; /* since it last asked whether to stop */
    _Alignas(SWM_CACHE_LINE) bool is_stopped;
} swm_work;

/* A fold in progress: terms go into lanes, and lanes now and then into accumulators. */
typedef struct swm_folding {
    swm_lanes lanes;
    char *accumulators;
    bool has_accumulators;
    int64_t first_row; /* of the lanes */
    int64_t repeats;   /* the short rows that lie side by side in the lanes */
    int64_t terms;     /* in each lane */
} swm_folding;

/* Some channels of the main input's rows, one channel after another. */
typedef struct swm_channel_group {
    char *data;
    swm_range channels, records;
    int64_t batch, pitch;
} swm_channel_group;

struct swm_worker {
    const swm_loops *loops;
    const swm_kernel *kernel;
    const swm_pass *pass;
    const swm_job *job;
    const swm_tiling *tiling;
    swm_work *work;
    char *scratch;
    char *buffers[SWM_MOST_BUFFERS]; /* the free ones; the last is the warmest */
    int free_buffers;
    /* Where it is: */
    int64_t row_piece, column_piece;
    swm_area task, strip;
    int64_t batch, channel;
    swm_range channels; /* of the task */
    swm_channel_group group;
    swm_prefetcher prefetcher;
    swm_window window;
    int64_t next_result; /* the result that the window would give next */
    swm_range stretch;   /* of a zero-phase filter's results that it holds */
    /* Along each axis: a mean has overflowed, so its terms are now made smaller first. */
    bool shrinks[SWM_AXES];
    bool is_caller; /* this is the thread that runs the job */

    swm_folding folds[SWM_PASS_SINKS];
};

/* ---- Tiles ---- */

/* SWM_OVERRUN bytes may be read past the end of each row. A function that takes a tile by address
 * changes it, and frees the buffer that it was in. */
struct swm_tile {
    const char *data;
    int64_t pitch, rows, columns;
    swm_type type;
    char *buffer; /* that the tile owns; NULL if it lies in the source, or is borrowed */
};

/* Shorter rows are moved together before a loop goes over them. */
enum { SWM_SHORT_ROW = 64 };

static inline char *swm_take_buffer(swm_worker *worker) {
    return worker->buffers[--worker->free_buffers];
}

static inline void swm_free_buffer(swm_worker *worker, char *buffer) {
    if (buffer) worker->buffers[worker->free_buffers++] = buffer;
}

static inline swm_tile swm_new_tile(swm_worker *worker, int64_t rows, int64_t columns,
                                    swm_type type) {
    char *buffer = swm_take_buffer(worker);
    return (swm_tile){buffer, columns * swm_size_of(type), rows, columns, type, buffer};
}

static inline void swm_replace_tile(swm_worker *worker, swm_tile *tile, swm_tile next) {
    swm_free_buffer(worker, tile->buffer);
    *tile = next;
}

/* For a loop over the tile that does not fetch ahead by itself. */
static inline void swm_prefetch_for(swm_worker *worker, const swm_tile *tile) {
    swm_prefetch(&worker->prefetcher,
                 tile->rows * tile->columns * swm_size_of(tile->type) / SWM_CACHE_LINE + 1);
}

static inline bool swm_is_dense(const swm_tile *tile) {
    return tile->rows == 1 || tile->pitch == tile->columns * swm_size_of(tile->type);
}

/* A tile of one row stands for any number. */
static inline const char *swm_row_of(const swm_tile *tile, int64_t row) {
    return tile->rows > 1 ? tile->data + row * tile->pitch : tile->data;
}

static inline swm_move swm_move_of(const swm_tile *tile, char *to, int64_t pitch) {
    return (swm_move){
        to, pitch, tile->data, tile->pitch, tile->rows, tile->columns, swm_size_of(tile->type)};
}

/* tiles.c */
void swm_make_dense(swm_worker *worker, swm_tile *tile);
/* The same for a tile whose columns are `stride` bytes apart, with any alignment. */
void swm_gather_tile(swm_worker *worker, swm_tile *tile, int64_t stride);
/* A move whose values lie `stride` bytes apart in each line. With 0, one is repeated. */
void swm_pick_lines(const swm_worker *worker, swm_move move, int64_t stride);
/* Swaps rows and columns. */
void swm_transpose_tile(swm_worker *worker, swm_tile *tile);
/* Real to real, as far as the loops have it, or complex to complex. */
void swm_convert_tile(swm_worker *worker, swm_tile *tile, swm_type type);
/* Copies a tile, whose one row or one column is repeated if it has no more. */
void swm_broadcast_tile(swm_worker *worker, swm_tile *tile, int64_t rows, int64_t columns);
/* Makes a tile of the area `held` into a dense one of `wanted`, with the nearest values outside. */
void swm_pad_tile(swm_worker *worker, swm_tile *tile, swm_area held, swm_area wanted);
/* Of real or complex floats. */
void swm_multiply_tile(swm_worker *worker, swm_tile *tile, f64 factor);
/* The tile must own its buffer. False if a result is not finite. */
bool swm_divide_tile(swm_worker *worker, swm_tile *tile, int64_t divisor);
/* Writes results of a sink. */
void swm_store_tile(swm_worker *worker, const swm_tile *tile, char *to, int64_t pitch);
/* The same for a tile of interleaved channels. `to` is for the first value of the first channel,
 * in dense rows of all channels. */
void swm_store_channels(swm_worker *worker, const swm_tile *tile, char *to);

/* A loop over `rows` rows, `together` at a time, which must then be dense. */
typedef struct swm_map {
    swm_map_loop *loop;
    swm_type output;
    int parts;   /* for the loop, in each value */
    int varying; /* as the loop takes it */
    int64_t rows, together;
} swm_map;

swm_tile swm_map_tiles(swm_worker *worker, const swm_map *map, const swm_tile *x, const swm_tile *a,
                       const swm_tile *b);
/* `repeats` copies end to end, from which a loop may overrun. NULL if memory ran out. */
char *swm_padded_copy(const void *data, int64_t bytes, int64_t repeats);

/* ---- source.c: the pass's inputs, decoded ---- */

/* Whether a side input has one value for all samples of a channel, as a mean of them does. */
static inline bool swm_is_one_sample(const swm_pass *pass, int input) {
    return input > 0 && pass->inputs[input].along[SWM_SAMPLES].repeats &&
           pass->inputs[input].encoding != SWM_I12P;
}

const char *swm_input_end(const swm_pass *pass, const swm_job *job, int input);
int64_t swm_input_length(const swm_worker *worker, int input, int axis);
/* The input's indices along an axis that an area reads, before they are held within its length. */
swm_range swm_shifted_range(const swm_worker *worker, int input, int axis, swm_area area);
/* An area that lies within the input, with no shift. */
void swm_read_input(swm_worker *worker, int input, swm_area area, swm_tile *tile);
/* With its shifts. Gives one row or column along an axis where the input repeats. */
void swm_load_tile(swm_worker *worker, int input, swm_area area, swm_tile *tile);
/* A further shift along `axis`: for each row or for each column if that is samples, or else for
 * each column. */
typedef struct swm_shifts {
    int axis;
    const swm_tile *by;
    const u8 *runs; /* NULL, or how many columns from each on have its shift, within a cache line */
} swm_shifts;

void swm_look_up_tile(swm_worker *worker, int input, swm_area area, swm_shifts shifts,
                      swm_tile *tile);

/* channel_groups.c. The bytes that each worker needs, and the channels of a job's groups, or 0. */
int64_t swm_channel_group_bytes(const swm_pass *pass);
int64_t swm_channels_in_group(const swm_work *work);
/* Turns a tile that lies in the source into one of the worker's group, if that can hold it. */
bool swm_read_from_group(swm_worker *worker, int input, swm_area area, swm_tile *tile);

/* Neighbouring indices that stand for `first`, `first` + `step` and so on. */
typedef struct swm_edge_run {
    int64_t first, step, count;
} swm_edge_run;

/* operators/edges.c: the longest from `index` on, up to `stop`. */
swm_edge_run swm_edge_run_at(int64_t index, int64_t stop, int64_t length, swm_edge edge);
/* An area that may pass the ends of the operator's axis. If that is samples, it
 * has one row. */
void swm_read_past_edges(swm_worker *worker, const swm_operator *op, swm_area area, swm_tile *tile);

/* operators/slides.c: for operators along one axis each */
swm_rows_maker swm_slide_both_ways;
/* As swm_read_past_edges, with a mean's terms made smaller if they have to be. */
void swm_read_padded(swm_worker *worker, const swm_operator *op, swm_area area, swm_tile *tile);
/* What an area of a window's results reads, with the values that stand in beyond the edges. */
void swm_read_terms(swm_worker *worker, const swm_operator *op, swm_area area, swm_tile *tile);

/* The rows, counted from the job's first, and the samples of a piece of a job. */
static inline swm_range swm_rows_of_piece(const swm_work *work, int64_t piece) {
    const swm_tiling *tiling = work->tiling;
    const int64_t first = work->job->first;
    swm_range rows = swm_piece(work->job->count, work->shares.rows, piece,
                               swm_round_to_block(swm_min(tiling->rows, 64)));
    if (rows.first > 0) rows.first -= swm_past_granule(tiling, first + rows.first);
    if (rows.stop < work->job->count) rows.stop -= swm_past_granule(tiling, first + rows.stop);
    return rows;
}

static inline swm_range swm_samples_of_piece(const swm_work *work, int64_t piece) {
    return swm_piece(work->tiling->row_samples / work->interleaved, work->shares.columns, piece,
                     64);
}

/* interruption.c. The first is a swm_watch on a swm_work, for the thread that runs the job. */
void swm_ask_whether_to_stop(void *context);
/* Before working on so many more values. */
bool swm_must_stop(swm_worker *worker, int64_t values);

/* run.c */
swm_status swm_cpu_run(swm_kernel *kernel, const swm_job *job, swm_queue queue, swm_error *error);

#endif
