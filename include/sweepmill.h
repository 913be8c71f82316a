/* Sweepmill reduces records of samples at memory speed, on NVIDIA GPUs and on CPUs.
 *
 * A job is one line of text, such as "accumulate(2) | cast(f32)". To run it:
 *
 *   1. describe the input with a swm_layout;
 *   2. make a swm_plan from the text and the layout;
 *   3. give the plan a whole array with swm_run, or an endless input through a swm_stream.
 *
 * The library never prints, exits or aborts. A function that can fail returns a status and, if
 * `error` is not NULL, writes the cause there. Start a struct that begins with `size` from its
 * SWM_*_INIT value, since later versions may add to it; a swm_layout, from a function that makes
 * one. */
#ifndef SWEEPMILL_H
#define SWEEPMILL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef _WIN32
#define SWM_API /* the DLL exports a list that is made from these marks */
#else
#define SWM_API __attribute__((visibility("default")))
#endif

#define SWM_VERSION "0.2.0"

/* The version of the library that is running, which may be later than SWM_VERSION. */
SWM_API const char *swm_version(void);

/* ---- Failures ---- */

typedef enum swm_status {
    SWM_OK = 0,
    SWM_FULL,           /* a queue or an output has no room; nothing is lost */
    SWM_TIMED_OUT,      /* a wait ended before its event */
    SWM_CANCELLED,      /* the caller asked to stop */
    SWM_ERROR_ARGUMENT, /* the call is wrong */
    SWM_ERROR_PIPELINE, /* the text is wrong, or does not suit the input */
    SWM_ERROR_BUDGET,   /* the memory budget is below the plan's minimum */
    SWM_ERROR_DATA,     /* this input has no answer, such as the max of nothing */
    SWM_ERROR_MEMORY,   /* the host or the GPU has no more memory */
    SWM_ERROR_DEVICE    /* the GPU, its driver or its compiler is missing or failed */
} swm_status;

typedef struct swm_error {
    swm_status status;
    char message[1020]; /* for a pipeline error, several lines that point at the place */
} swm_error;

/* ---- The input ---- */

typedef enum swm_type {
    SWM_U8,
    SWM_I8,
    SWM_U16,
    SWM_I16,
    SWM_U32,
    SWM_I32,
    SWM_I64,
    SWM_F32,
    SWM_F64,
    SWM_CF32, /* two floats: real, imaginary */
    SWM_CF64,
    /* For input only: */
    SWM_CI8,  /* I then Q, read as cf32 */
    SWM_CI16, /* the same */
    SWM_CU8,  /* the same, with 127.5 taken off each part */
    SWM_I12P  /* two signed 12-bit values in three bytes, low bits first, read as i16 */
} swm_type;

/* The name that pipelines use, such as "i16". NULL if `type` is none of the above. */
SWM_API const char *swm_type_name(swm_type type);
/* Of one value as it is stored: 12 for SWM_I12P, and both parts of a complex one. */
SWM_API int swm_type_bits(swm_type type);
/* Reads a name such as "i16" or "i16be". */
SWM_API swm_status swm_type_parse(const char *name, swm_type *type, bool *big_endian,
                                  swm_error *error);

/* A number of records that is not known beforehand. */
#define SWM_UNKNOWN (-1)

/* An axis by its number, which is its place in an array that has an entry for each. */
enum { SWM_RECORDS, SWM_CHANNELS, SWM_SAMPLES };
/* The same as flags, for a set of axes. */
enum { SWM_AXIS_RECORDS = 1, SWM_AXIS_CHANNELS = 2, SWM_AXIS_SAMPLES = 4 };

/* An array of records x channels x samples. An axis that is not in `axes` has length 1. */
typedef struct swm_shape {
    swm_type type;
    unsigned axes;   /* SWM_AXIS_* flags */
    int64_t records; /* or SWM_UNKNOWN */
    int64_t channels;
    int64_t samples;
} swm_shape;

/* Where an input's values lie: value (r, c, s) is at
 *   data + header + r * record_stride + c * channel_stride + s * sample_stride.
 * Strides count bytes and need no alignment. swm_run takes any strides, negative ones too.
 * For SWM_I12P, the channel and sample strides count half bytes.
 *
 * A stream is a row of frames. Usually a frame is one record: record_stride bytes that hold its
 * header and values. Some cards put all of one channel's records first in each buffer; for those,
 * channel_stride is the size of one channel's share, and a frame is the whole buffer:
 * channels * channel_stride bytes, with channel_stride / record_stride records. */
typedef struct swm_layout {
    size_t size;
    swm_shape shape;
    bool big_endian;
    int64_t header;
    int64_t record_stride;
    int64_t channel_stride;
    int64_t sample_stride;
} swm_layout;

/* Records x samples, one after another with nothing between them. */
SWM_API swm_layout swm_layout_dense(swm_type type, int64_t records, int64_t samples);

/* Records as a digitizer frames them. */
typedef struct swm_framing {
    size_t size;
    int64_t channels; /* 0: no channel axis */
    bool planar;      /* channels follow each other in a record; else they alternate */
    bool big_endian;
    int64_t header; /* bytes before each record */
    int64_t footer; /* bytes after each record */
} swm_framing;
#define SWM_FRAMING_INIT                                                                           \
    { sizeof(swm_framing), 0, false, false, 0, 0 }

SWM_API swm_status swm_layout_framed(swm_type type, int64_t records, int64_t samples,
                                     const swm_framing *framing, swm_layout *layout,
                                     swm_error *error);

/* ---- Axes and units ---- */

typedef enum swm_unit { SWM_NO_UNIT, SWM_SECONDS, SWM_HERTZ, SWM_METRES, SWM_PER_METRE } swm_unit;

/* "", "s", "Hz", "m" or "1/m". NULL if `unit` is none of the above. */
SWM_API const char *swm_unit_symbol(swm_unit unit);
/* Reads a unit as files name it, such as "ms", "kHz" or "metres". `factor` turns values into
 * `unit`: 0.001 for "ms". */
SWM_API swm_status swm_unit_parse(const char *name, swm_unit *unit, double *factor,
                                  swm_error *error);

/* What the indices of an axis stand for: index i lies at start + i * step, in `unit`. A step of 0
 * says that nothing is known, so a zeroed ruler is none. */
typedef struct swm_ruler {
    swm_unit unit;
    double start, step;
} swm_ruler;

/* Reads a step such as "4ns", "2m" or a plain "0.5", or a rate such as "48kHz", which gives a step
 * in seconds. The start is 0. */
SWM_API swm_status swm_ruler_parse(const char *text, swm_ruler *ruler, swm_error *error);

/* ---- Plans ---- */

/* A device is one of these, or the number of a GPU. SWM_DEVICE_CUDA is the first GPU. */
enum { SWM_DEVICE_AUTO = -2, SWM_DEVICE_CPU = -1, SWM_DEVICE_CUDA = 0 };

/* Reads "auto", "cpu", "cuda" or "cuda:N". */
SWM_API swm_status swm_device_parse(const char *name, int *device, swm_error *error);

/* The kind of memory that a buffer lies in. */
typedef enum swm_place {
    SWM_HOST,   /* ordinary, pageable memory */
    SWM_PINNED, /* host memory that CUDA has page-locked */
    SWM_ON_GPU  /* the memory of the plan's GPU */
} swm_place;

/* The vector that a pipeline calls @name. The plan keeps a copy. */
typedef struct swm_binding {
    const char *name;
    swm_type type;
    int64_t length;
    const void *values; /* dense, on the host */
} swm_binding;

typedef struct swm_options {
    size_t size;
    int device;      /* SWM_DEVICE_AUTO works where the input lies; on a GPU, that is the first */
    swm_place input; /* where the input will lie */
    int64_t memory;  /* the budget for working memory in bytes; 0 chooses */
    int threads;     /* 0 takes every core */
    int64_t chunk;   /* the records in a block; 0 chooses */
    const swm_binding *bindings;
    size_t binding_count;
    /* Values that equal `nodata` are missing, and so is NaN. Stages skip them, and give floats. It
     * may be NaN itself, for floats. */
    bool has_nodata;
    double nodata;
    bool unfused; /* a pass for each stage, to compare against */
    /* 0, or a number of samples. An input of one record and one channel that has more is split, if
     * the pipeline allows: each sample counts as a record, so that it can come a block at a time.
     * swm_plan_input and each output's `is_split` tell whether it was. */
    int64_t split_above;
    /* The input holds codes, which are unpacked to the working float: code * scale + offset.
     * `nodata` is a code. */
    bool is_packed;
    bool has_classes; /* its values name classes, as a palette's do, so resize takes the nearest */
    double scale, offset;
    /* Bit i marks binding i as a table of filter sections, six to a row, which every stage but
     * `iir` then refuses. `iir` does not need the mark. */
    uint64_t section_bindings;
    swm_ruler rulers[3]; /* of the input's axes, as in rulers[SWM_RECORDS] */
    /* NULL, or why that axis has no ruler, as in "the time column is uneven". The error for a
     * quantity with a unit quotes it. */
    const char *why_no_ruler[3];
    const char *axis_names[3]; /* NULL, or one more name by which the pipeline may call it */
    /* The samples of a record are separate probes, so no stage may treat them as one signal. */
    bool samples_are_separate;
} swm_options;
#define SWM_OPTIONS_INIT                                                                           \
    {                                                                                              \
        sizeof(swm_options), SWM_DEVICE_AUTO, SWM_HOST, 0, 0, 0, NULL, 0, false, 0, false, 0,      \
            false, false, 1, 0, 0, {{SWM_NO_UNIT, 0, 0}}, {NULL}, {NULL}, false                    \
    }

/* A plan never changes once made, so threads may share it. It must outlive its runs and streams. */
typedef struct swm_plan swm_plan;

/* `options` may be NULL. For a GPU this compiles the kernels, or finds them in the cache. */
SWM_API swm_status swm_plan_create(const char *pipeline, const swm_layout *input,
                                   const swm_options *options, swm_plan **plan, swm_error *error);
SWM_API void swm_plan_destroy(swm_plan *plan);

/* SWM_DEVICE_CPU or a GPU's number. */
SWM_API int swm_plan_device(const swm_plan *plan);
/* The input as the plan takes it, which is as it was described unless it is split. The plan owns
 * the layout. */
SWM_API const swm_layout *swm_plan_input(const swm_plan *plan);
/* Shapes, types, passes, the device and why, and memory, for people. The plan owns the text. */
SWM_API const char *swm_plan_explain(const swm_plan *plan);

/* Where the results along an axis lie on the input: result i is centred on input index
 * origin + i * step. `source` is that input axis, a SWM_AXIS_*, which differs after a transpose; or
 * 0 if the results do not lie along the input, as a histogram's bins do not. */
typedef struct swm_grid {
    unsigned source;
    double origin;
    double step;
} swm_grid;

/* Outputs are dense, in the order records, channels, samples, and in the host's byte order. */
typedef struct swm_output {
    const char *name; /* "" if the pipeline has no branches */
    swm_shape shape;  /* a peak table's records are SWM_UNKNOWN */
    int64_t record_bytes;
    const char *const *columns; /* a table's titles, one for each sample; else NULL */
    swm_grid record_grid;
    swm_grid sample_grid;
    bool is_split; /* by `split_above`: records and samples have changed places in all the above */
    bool has_nodata;  /* values that equal `nodata`, which may be NaN, are missing */
    bool holds_codes; /* its values are the input's as stored, so that a palette still fits */
    double nodata;
    swm_grid channel_grid;
    /* These too describe the axes as `shape` has them. A ruler goes on from the input's, and so
     * shares its zero, where the axis's grid has a source. */
    swm_ruler rulers[3];
    const char *axis_names[3]; /* NULL, the caller's, or one such as "frequency" or "bin" */
    /* SWM_AXIS_* flags: */
    unsigned separate_axes; /* holds what `samples_are_separate` was said of */
    unsigned binned_axes;   /* a histogram's bins, whose centres the ruler gives */
    unsigned spectral_axes; /* frequencies; from an axis with no ruler, in cycles for each index */
    /* Frequencies that are not one rising run: a complex transform's that is not centred, or those
     * of several groups. They repeat every `periods` indices, each time from `period_starts`.
     * swm_output_coordinate allows for that. */
    unsigned periodic_axes;
    double periods[3], period_starts[3];
} swm_output;

SWM_API int swm_plan_output_count(const swm_plan *plan);
/* In the order of the text; NULL past the last. The plan owns the description. */
SWM_API const swm_output *swm_plan_output(const swm_plan *plan, int index);
/* Where result `index` lies along `axis`, such as SWM_RECORDS, in its ruler's unit. With no ruler,
 * that is its place on the input by its grid, or else the index itself. NaN if `axis` is none. */
SWM_API double swm_output_coordinate(const swm_output *output, int axis, int64_t index);

/* ---- Whole arrays ---- */

/* Room for results, which the caller owns. It must be aligned for their type. */
typedef struct swm_buffer {
    void *data;
    swm_place place;
    int64_t capacity; /* in records, each of the output's record_bytes */
    int64_t records;  /* set by the library: how many it wrote */
} swm_buffer;

/* What became of the input. */
typedef struct swm_counters {
    size_t size;
    int64_t buffers_pushed;
    int64_t buffers_released; /* buffers are released in the order pushed */
    int64_t records_in;
    int64_t records_lost;
    int64_t records_left_over; /* at the end: too few for a last group, or for any window */
    int64_t bytes_left_over;   /* at the end or a gap: of a frame that was cut short */
    int64_t values_outside;    /* of any histogram's range */
    double longest_hold;       /* seconds from a push to its release */
} swm_counters;
#define SWM_COUNTERS_INIT                                                                          \
    { sizeof(swm_counters), 0, 0, 0, 0, 0, 0, 0, 0 }

typedef struct swm_run_options {
    size_t size;
    void *cuda_stream; /* a CUstream or cudaStream_t; NULL is the default stream */
    void *workspace;   /* swm_plan_workspace bytes on the plan's device; NULL uses a pool */
    bool (*cancelled)(void *user); /* asked often, on the calling thread; true ends the run */
    void *user;
    swm_counters *counters; /* NULL, or filled in; a histogram on the GPU then has to wait */
} swm_run_options;
#define SWM_RUN_OPTIONS_INIT                                                                       \
    { sizeof(swm_run_options), NULL, NULL, NULL, NULL, NULL }

/* The size in bytes of a run's `workspace`. */
SWM_API int64_t swm_plan_workspace(const swm_plan *plan);

/* Runs the plan on the array that its layout describes, with a buffer for each output. If the
 * input and all outputs are on the GPU, the work is only queued on the CUDA stream (a peak table
 * has to wait for its count); otherwise it is done on return. If a peak table does not fit, the
 * status is SWM_FULL and its `records` is the capacity that it needs. After any other failure the
 * outputs hold nothing of use, and the plan can run again. `options` may be NULL. */
SWM_API swm_status swm_run(const swm_plan *plan, const void *input, swm_buffer *outputs,
                           const swm_run_options *options, swm_error *error);

/* ---- Streams ----
 *
 * A stream takes an input of any length in fixed memory. Buffers are pushed into a bounded queue
 * and worked on in the background; results wait in a bounded queue for each output, and a full
 * one stalls the input until it is read. One thread may push while others read, each from its own
 * outputs. The layout's `records`, unless SWM_UNKNOWN, is the most that the stream takes.
 *
 * A wrong call, or one that gives SWM_FULL or SWM_TIMED_OUT, changes nothing. If the work itself
 * fails, the stream stops for good: it goes on to release every buffer, the results from before
 * the failure can still be read, and all other calls give that error. Close it as usual. */

typedef struct swm_stream swm_stream;

/* How long a call may wait is given in seconds, or as one of these. */
#define SWM_NO_WAIT 0.0
#define SWM_FOREVER (-1.0)

typedef struct swm_stream_options {
    size_t size;
    int queue_depth;   /* the most buffers held at once; 0 chooses */
    int lent_buffers;  /* for swm_stream_borrow; a tight budget leaves fewer, but at least one */
    void *cuda_stream; /* buffers on the GPU are pushed and read in order on this CUDA stream */
    /* Called, on a thread of the library's and in the order pushed, when a buffer is free. */
    void (*released)(void *user, const void *data);
    void *user;
} swm_stream_options;
#define SWM_STREAM_OPTIONS_INIT                                                                    \
    { sizeof(swm_stream_options), 0, 0, NULL, NULL, NULL }

/* Allocates all that the stream will need. `options` may be NULL. */
SWM_API swm_status swm_stream_open(const swm_plan *plan, const swm_stream_options *options,
                                   swm_stream **stream, swm_error *error);
/* Drops unfinished work. Every buffer is free on return. */
SWM_API void swm_stream_close(swm_stream *stream);

/* Queues the next bytes of the input, which may end anywhere, even within a sample. They must
 * stay as they are until the buffer is released. SWM_FULL: the queue had no room in time, and
 * nothing was taken. */
SWM_API swm_status swm_stream_push(swm_stream *stream, const void *data, int64_t bytes,
                                   swm_place place, double timeout, swm_error *error);
/* Lends a host buffer for a whole number of frames, pinned if the plan is for a GPU. One push,
 * of any part of it or of no bytes, gives it back. SWM_FULL: none came free in time. */
SWM_API swm_status swm_stream_borrow(swm_stream *stream, void **data, int64_t *bytes,
                                     double timeout, swm_error *error);
/* Declares that the next `records` records were lost; those of a frame that was pushed only in
 * part are the first of them. SWM_ERROR_PIPELINE: the pipeline has no answer across a gap. This
 * and swm_stream_reset never wait; they give SWM_FULL if very many of them are still queued. */
SWM_API swm_status swm_stream_gap(swm_stream *stream, int64_t records, swm_error *error);
/* Declares the end of the input. The last results follow; read until each output has ended. */
SWM_API swm_status swm_stream_finish(swm_stream *stream, swm_error *error);

/* What one read gave. A read stops where the indices jump or `terms` changes. Groups, cycles and
 * reductions add up their records' terms; each result of a window or resize counts as one. */
typedef struct swm_batch {
    int64_t first; /* the index of the first result record */
    int64_t terms; /* the input records that each of them holds */
    bool ended;    /* this output has no more to come */
} swm_batch;

/* Moves the results that are ready, if any, into `buffer`. `batch` may be NULL. */
SWM_API swm_status swm_stream_read(swm_stream *stream, int output, swm_buffer *buffer,
                                   swm_batch *batch, swm_error *error);

enum {
    SWM_EVENT_ROOM = 1,    /* a push would not wait */
    SWM_EVENT_LENDING = 2, /* a borrow would not wait */
    SWM_EVENT_RESULTS = 4, /* some output has results, or its end, to read */
    SWM_EVENT_FREE = 8,    /* every buffer pushed so far is released */
    SWM_EVENT_IDLE = 16,   /* all that was pushed, and a finish, has been worked through */
    SWM_EVENT_STALLED = 32 /* the work cannot go on until results are read */
};

/* Waits until any of `events` holds. SWM_TIMED_OUT: none did in time. */
SWM_API swm_status swm_stream_wait(swm_stream *stream, unsigned events, double timeout,
                                   swm_error *error);

/* The result so far of an output that comes from a reduction along records, a cycle or a histogram,
 * with the stages after that applied. It waits for all earlier pushes, unless the stream is
 * stalled; then it holds what is done, or gives SWM_FULL if the final result is under way.
 * `terms`, unless NULL, gets the number of input records that each result record holds. */
SWM_API swm_status swm_stream_snapshot(swm_stream *stream, int output, swm_buffer *buffer,
                                       int64_t *terms, swm_error *error);
/* Starts that reduction afresh from the next push on, for all outputs that come from it. */
SWM_API swm_status swm_stream_reset(swm_stream *stream, int output, swm_error *error);

/* Start `counters` from SWM_COUNTERS_INIT. */
SWM_API void swm_stream_counters(swm_stream *stream, swm_counters *counters);

/* ---- Devices and their memory, for programs that do not use CUDA themselves ---- */

/* The number of GPUs, even ones too old for a plan: 0 without a driver or without NVRTC. */
SWM_API int swm_gpu_count(void);
/* The devices, and where the driver and NVRTC were sought, for people. Cut to fit `capacity`. */
SWM_API void swm_describe_devices(char *text, size_t capacity);

/* `device` is the GPU that pinned or device memory belongs to. */
SWM_API swm_status swm_memory_allocate(int device, swm_place place, int64_t bytes, void **data,
                                       swm_error *error);
SWM_API void swm_memory_free(int device, swm_place place, void *data);
/* Copies between any two places. For a GPU this is only queued, on the default stream: call
 * swm_device_wait before the host uses either side. */
SWM_API swm_status swm_memory_copy(int device, void *to, const void *from, int64_t bytes,
                                   swm_error *error);
/* Waits for a CUDA stream; NULL is the default one. */
SWM_API swm_status swm_device_wait(int device, void *cuda_stream, swm_error *error);
/* Makes later work on one CUDA stream wait for what is now queued on another. */
SWM_API swm_status swm_device_order(int device, void *earlier_stream, void *later_stream,
                                    swm_error *error);

/* ---- The stages, for help texts and bindings ---- */

typedef struct swm_stage_info {
    const char *name;
    const char *usage;   /* "accumulate(n, op=sum, tail=drop)" */
    const char *summary; /* one line */
    const char *help;    /* a paragraph */
} swm_stage_info;

/* NULL past the last stage. */
SWM_API const swm_stage_info *swm_stage(int index);

#ifdef __cplusplus
}
#endif

#endif
