/* What a device offers to the executor: kernels that carry out passes, and memory. */
#ifndef SWM_PLAN_BACKEND_H
#define SWM_PLAN_BACKEND_H

#include "plan/pass.h"

/* Records in the device's memory. Value (r, c, s) is at
 *   data + (r - first) * record_stride + c * channel_stride + s * sample_stride.
 * Strides count bytes, except that the channel and sample strides of SWM_I12P count half bytes.
 * Bytes between the lowest and the highest value of the view may be read; no others may. */
typedef struct swm_view {
    const char *data;
    int64_t record_stride, channel_stride, sample_stride;
    int64_t first, stop; /* the records that it holds */
    int64_t records;     /* in all, or SWM_ENDLESS until the last has come */
    /* Only in a job, where channels and samples count from the input's first: */
    bool half_byte; /* packed values begin half a byte after `data` */
    /* Batch b reads the view moved on by b * batch_stride bytes. Of an input that is shifted along
     * records, the view instead spans all batches, and b adds b * batch_records to each index. */
    int64_t batch_stride, batch_records;
} swm_view;

/* Records [first, stop) of a view. An empty part may lie outside it. */
static inline swm_view swm_view_part(swm_view view, int64_t first, int64_t stop) {
    if (first < stop && view.data) view.data += (first - view.first) * view.record_stride;
    view.first = first;
    view.stop = stop;
    return view;
}

/* Where one sink of a job works. */
typedef struct swm_target {
    /* STORE and SAMPLES: the result of the job's first row. Other sinks: NULL, or where to write
     * the result of all terms so far, for each batch. Aligned for the result's type. */
    void *result;
    /* The accumulators, one set of swm_slot_bytes for each batch. The job merges its rows
     * into them. May be NULL, except for a histogram, if the job both `opens` and has a `result`.
     */
    void *state;
    bool opens;   /* `state` holds nothing yet, and is not read */
    int64_t rows; /* that `result` holds in all, this job's included: a mean divides by it */
    /* On a GPU, a sink that feeds peaks may be given swm_mark_bytes here. It then need store only
     * the values that can belong to a peak, and notes here which those are. */
    void *marks;
} swm_target;

/* A bit for each value, in whole words with one to spare. */
static inline int64_t swm_mark_bytes(int64_t values) { return (values / 32 + 2) * 4; }

/* Lets the caller stop a long job on the CPU. It is asked now and then, on the calling thread. */
typedef struct swm_interruption {
    bool (*is_wanted)(void *context);
    void *context;
} swm_interruption;

/* One run of a pass over some rows. */
typedef struct swm_job {
    swm_view inputs[SWM_PASS_INPUTS]; /* each holds the reach of the rows */
    int64_t records;                  /* on level 0 in all, for edges, or SWM_ENDLESS */
    int64_t first, count;             /* the rows; count >= 1 */
    /* 0, or the number of terms of a group that is short; the job then has just that row. */
    int64_t short_group;
    int64_t batches; /* at least 1; batch b has the b-th state and result of the sink */
    /* Row r of batch b stands for the pass's row origin + r * row_step + b * batch_step. */
    int64_t origin, row_step, batch_step;

    /* NULL, or swm_carry_bytes: the carry before the rows, which the job makes the one after them.
     * It is not read if `first` is 0. */
    void *carry;
    /* The job gives no results and reads no carry, and leaves the summary of its rows there. */
    bool summarises;

    /* NULL, or a memo, which has served the `memo_rows` just before `first`. With 0 it is begun. */
    void *memo;
    int64_t memo_rows;

    const void *marks; /* for PEAKS: NULL, or those of the job that stored these very rows */
    swm_target targets[SWM_PASS_SINKS];
    void *scratch; /* scratch_bytes of it, aligned to SWM_ALIGNMENT, with any contents */
    const swm_interruption *interruption; /* or NULL */
} swm_job;

static inline int64_t swm_memo_first(const swm_job *job) { return job->first - job->memo_rows; }

/* A memo is what a job has worked out of a window's records, kept so that the next need not read
 * them all again. Unlike a carry, any job can do without it or begin it afresh. */
typedef struct swm_memo_size {
    int64_t bytes;    /* 0 if the pass has no use for one */
    int64_t job_rows; /* a job with more goes without */
    int64_t rows;     /* that it can serve before it has to begin afresh */
} swm_memo_size;

/* A pass made ready for one device. Threads may share it. */
typedef struct swm_kernel swm_kernel;
/* Work on a queue is done in order. On a GPU it is a CUstream; the CPU works at once. */
typedef void *swm_queue;
typedef struct swm_event swm_event;
typedef struct swm_backend swm_backend;

typedef struct swm_compute {
    const swm_fusion *fusion;

    /* `usual` has the strides, count and batches that most jobs will have, and no pointers; their
     * `data` and results are taken to be aligned. Any other job works too, but may be slower or
     * have to compile first. The pass outlives the kernel. */
    swm_status (*prepare)(const swm_backend *backend, const swm_pass *pass, const swm_job *usual,
                          swm_kernel **kernel, swm_error *error);
    void (*release)(swm_kernel *kernel);
    /* For `explain`: how it cuts its usual job into tiles. */
    void (*describe)(const swm_kernel *kernel, swm_text *text);
    /* Enough for every job of the pass that has at most `rows` rows in each of at most `batches`
     * batches. It needs no kernel, so that blocks can be sized first. */
    int64_t (*scratch_bytes)(const swm_backend *backend, const swm_pass *pass, int64_t rows,
                             int64_t batches);
    swm_memo_size (*memo_size)(const swm_pass *pass);
    /* Allocates nothing and waits for nothing. Not for PEAKS. */
    swm_status (*run)(swm_kernel *kernel, const swm_job *job, swm_queue queue, swm_error *error);
    /* Writes `target->result` from the state of `slots` slots of a sink, which hold some rows. It
     * changes no state. */
    swm_status (*finish)(swm_kernel *kernel, int sink, const swm_target *target, int64_t slots,
                         swm_queue queue, swm_error *error);
    /* Finds a job's peaks and waits for their number. */
    swm_status (*count_peaks)(swm_kernel *kernel, const swm_job *job, swm_queue queue,
                              int64_t *count, swm_error *error);
    /* Writes peaks [first, first + count) of the job just counted, whose source and scratch are
     * still as they were, to `table`. */
    swm_status (*write_peaks)(swm_kernel *kernel, const swm_job *job, int64_t first, int64_t count,
                              f64 *table, swm_queue queue, swm_error *error);
    /* For bursts, the two above also read the target's state, as plan/bursts.h says. This brings
     * that to the end of the job just counted, whose peaks can then no longer be written. */
    swm_status (*carry_bursts)(swm_kernel *kernel, const swm_job *job, swm_queue queue,
                               swm_error *error);
} swm_compute;

/* Any thread may call these and swm_compute's: each makes the device current for itself. */
typedef struct swm_transport {
    /* SWM_PINNED or SWM_ON_GPU; on the CPU, both are host memory. */
    swm_status (*allocate)(const swm_backend *backend, swm_place place, int64_t bytes, void **data,
                           swm_error *error);
    void (*free)(const swm_backend *backend, swm_place place, void *data);
    /* Device memory from a pool, in the queue's order; quick once the pool is warm. */
    swm_status (*borrow)(const swm_backend *backend, int64_t bytes, swm_queue queue, void **data,
                         swm_error *error);
    void (*give_back)(const swm_backend *backend, void *data, swm_queue queue);
    /* Between any places; the ranges do not overlap. Pageable memory makes it slow and blocking. */
    swm_status (*copy)(const swm_backend *backend, void *to, const void *from, int64_t bytes,
                       swm_queue queue, swm_error *error);
    swm_status (*available_bytes)(const swm_backend *backend, int64_t *bytes, swm_error *error);

    /* The new queue does not wait for the default one, which is NULL. */
    swm_status (*create_queue)(const swm_backend *backend, swm_queue *queue, swm_error *error);
    void (*destroy_queue)(const swm_backend *backend, swm_queue queue);
    swm_status (*wait_for_queue)(const swm_backend *backend, swm_queue queue, swm_error *error);

    swm_status (*create_event)(const swm_backend *backend, swm_event **event, swm_error *error);
    void (*destroy_event)(const swm_backend *backend, swm_event *event);
    /* The event happens when the queue gets this far. One never recorded has happened. */
    swm_status (*record)(const swm_backend *backend, swm_event *event, swm_queue queue,
                         swm_error *error);
    /* Later work on the queue waits for the event; the caller does not. */
    swm_status (*follow)(const swm_backend *backend, swm_queue queue, swm_event *event,
                         swm_error *error);
    swm_status (*has_happened)(const swm_backend *backend, swm_event *event, bool *happened,
                               swm_error *error);
    swm_status (*wait_for_event)(const swm_backend *backend, swm_event *event, swm_error *error);

    /* Only on a GPU: the CUDA graph that the queue's work is being captured into, or NULL. */
    swm_status (*capturing_graph)(const swm_backend *backend, swm_queue queue, void **graph,
                                  swm_error *error);
    /* Has `on_end` called once the graph, its copies and their launches have all ended. It comes on
     * a thread of the driver's, where it must not use the device. */
    swm_status (*watch_graph)(const swm_backend *backend, void *graph, void (*on_end)(void *),
                              void *context, swm_error *error);
} swm_transport;

/* A small value, which holds nothing that needs releasing. */
struct swm_backend {
    int device;  /* SWM_DEVICE_CPU or a GPU's number */
    int threads; /* for the CPU's kernels, and for staging */
    const swm_compute *compute;
    const swm_transport *transport;
    const char *name; /* such as "NVIDIA H100" or "AVX-512"; lives as long as the process */
    struct swm_gpu *gpu;
};

#endif
