/* A sink ends a pass: it stores the rows, reduces them, counts them or searches them. A "row" is a
 * record after the pass's operators. Results are dense. */
#ifndef SWM_OPERATORS_SINK_H
#define SWM_OPERATORS_SINK_H

#include "math/accumulators.h"
#include "math/indexing.h"
#include "operators/expression.h"

/* Reduces a whole axis through the accumulators of math/accumulators.h. The input of a mean is
 * never an integer of over 16 bits. */
typedef struct swm_fold {
    swm_reduction reduction;
    swm_type input, output;
    bool skips_nan; /* only for std; and a HISTOGRAM then does not count NaN as outside */
} swm_fold;

int swm_fold_accumulator_bytes(const swm_fold *fold);
/* The result of no terms, in the fold's output type: 0 or NaN. NULL for an extreme, which has none.
 */
const void *swm_fold_of_nothing(const swm_fold *fold);

/* Values are compared as f64, with levels that are already rounded to a float input's type. */
typedef struct swm_peaks {
    f64 level, release;
    bool are_bursts; /* they lie along records: see math/bursts.h */
} swm_peaks;

/* A peak is a row of f64: record, channel, start, width, position, height, area, centroid. A burst
 * has its sample in place of the record. */
enum { SWM_PEAK_COLUMNS = 8, SWM_PEAK_CHANNEL_COLUMN = 1 };

typedef enum swm_sink_kind {
    SWM_SINK_STORE,    /* each row gives channels x samples */
    SWM_SINK_SAMPLES,  /* each row gives a value for each channel; an arg index is the sample */
    SWM_SINK_RECORDS,  /* all rows give channels x samples; an arg index is the row */
    SWM_SINK_ALL,      /* all rows give a value for each channel; arg: row * samples + sample */
    SWM_SINK_GROUPS,   /* as RECORDS, for each `period` neighbouring rows */
    SWM_SINK_CYCLE,    /* as RECORDS, for the rows that are equal modulo `period` */
    SWM_SINK_CHANNELS, /* as RECORDS, for the `period` channels of each row: see plan/jobs.h */
    /* All rows give counts. The state is the result, and then an i64 for the values outside. */
    SWM_SINK_HISTOGRAM,
    SWM_SINK_PEAKS /* each row gives any number of peaks */
} swm_sink_kind;

typedef struct swm_sink {
    swm_sink_kind kind;
    swm_fold fold;
    int64_t period;
    bool keeps_tail; /* GROUPS: a last short group gives a result */
    /* A HISTOGRAM's `bins` are the samples of its result. Of complex values they take the imaginary
     * part, and `record_bins` the real part. */
    swm_bins bins, record_bins;
    /* A HISTOGRAM of a peak table: each row counts the value in `peak_column`, for the channel that
     * the row names. */
    bool counts_peaks;
    int peak_column;
    swm_peaks peaks;
    swm_shape result;

    /* The planner fills in the rest. */
    swm_expression expression; /* applied first, for this sink alone */
    swm_type input;            /* after that */
    bool feeds_peaks;          /* STORE: only a search for `peaks` reads it */
    int output;                /* that it writes; or -1, and then later passes read it as */
    int source;
} swm_sink;

/* Whether it gathers all rows, and gives its results at the end. */
static inline bool swm_sink_is_running(const swm_sink *sink) {
    return sink->kind == SWM_SINK_RECORDS || sink->kind == SWM_SINK_ALL ||
           sink->kind == SWM_SINK_CYCLE || sink->kind == SWM_SINK_HISTOGRAM;
}

/* Whether each row gives one result record. */
static inline bool swm_sink_keeps_rows(const swm_sink *sink) {
    return sink->kind == SWM_SINK_STORE || sink->kind == SWM_SINK_SAMPLES ||
           sink->kind == SWM_SINK_CHANNELS;
}

/* Whether its jobs come in batches, each of which is reduced down its columns. */
static inline bool swm_sink_has_batches(const swm_sink *sink) {
    return sink->kind == SWM_SINK_GROUPS || sink->kind == SWM_SINK_CYCLE ||
           sink->kind == SWM_SINK_CHANNELS;
}

static inline bool swm_sink_folds_columns(const swm_sink *sink) {
    return sink->kind == SWM_SINK_RECORDS || swm_sink_has_batches(sink);
}

static inline bool swm_sink_finds_bursts(const swm_sink *sink) {
    return sink->kind == SWM_SINK_PEAKS && sink->peaks.are_bursts;
}

/* Whether it needs a pass to itself. */
static inline bool swm_sink_is_solitary(const swm_sink *sink) {
    return sink->kind == SWM_SINK_GROUPS || sink->kind == SWM_SINK_CYCLE ||
           sink->kind == SWM_SINK_PEAKS || sink->counts_peaks;
}

/* The rows of a job for CHANNELS are channels, which no other kind could take. */
static inline bool swm_sinks_can_share(const swm_sink *a, const swm_sink *b) {
    return !swm_sink_is_solitary(a) && !swm_sink_is_solitary(b) &&
           (a->kind == SWM_SINK_CHANNELS) == (b->kind == SWM_SINK_CHANNELS);
}

/* State is kept in slots: one for each place in a cycle, and otherwise one. */
static inline int64_t swm_sink_slots(const swm_sink *sink) {
    return sink->kind == SWM_SINK_CYCLE ? sink->period : 1;
}

/* The result records of one slot. */
static inline int64_t swm_slot_records(const swm_sink *sink) {
    return sink->kind == SWM_SINK_HISTOGRAM ? sink->result.records : 1;
}

/* The counts in a histogram's result. */
static inline int64_t swm_sink_counts(const swm_sink *sink) {
    return sink->result.records * sink->result.channels * sink->result.samples;
}

/* The bytes of one slot; 0 if the sink keeps no state. */
int64_t swm_slot_bytes(const swm_sink *sink);

/* How its slots are merged and finished. */
static inline swm_fold swm_sink_fold(const swm_sink *sink) {
    const bool folds = sink->kind != SWM_SINK_STORE && sink->kind != SWM_SINK_HISTOGRAM;
    return folds ? sink->fold : (swm_fold){SWM_SUM, sink->result.type, .output = sink->result.type};
}

bool swm_sinks_match(const swm_sink *a, const swm_sink *b);

#endif
