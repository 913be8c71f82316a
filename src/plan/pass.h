/* A pass reads its source once:
 *
 *   decode -> head -> along records -> middle -> along samples -> tail -> sinks
 *
 * where head, middle and tail are pointwise chains and any part but the sinks may be absent. The
 * planner keeps to these rules, so back ends need handle nothing else:
 *
 *   - A slide along samples follows a slide along records only if it is a WINDOW: of at most
 *     SWM_SHORT_WINDOW terms after a GROUP, or of at most SWM_FUSED_SAMPLE_WINDOW after a WINDOW
 *     of at most SWM_FUSED_RECORD_WINDOW. Or both are a RESIZE that shrinks, in the same
 *     reduction and the same type of at most 4 bytes: along samples to at most half, from at least
 *     SWM_FUSED_RESIZE_SAMPLES, with at most a quarter of that many taps, and for a GPU with no
 *     filter wider than LINEAR.
 *   - Without a slide along records, `middle` is empty.
 *   - `variety` takes the place of both slides, between head and tail.
 *   - Only `head` may have a PER_RECORD op, and only one.
 *   - A GROUPS or CYCLE sink, or a HISTOGRAM of a peak column, is alone in a pass that has no
 *     slide and no variety.
 *   - A PEAKS sink is alone in a pass that has no ops either, over a dense buffer of a pass's.
 *   - A pass has at most SWM_PASS_SINKS sinks and SWM_PASS_OPS ops in all.
 */
#ifndef SWM_PLAN_PASS_H
#define SWM_PLAN_PASS_H

#include "stages/primitives.h"

enum {
    SWM_SHORT_WINDOW = 512,
    SWM_FUSED_RECORD_WINDOW = 17,
    SWM_FUSED_SAMPLE_WINDOW = 33,
    SWM_FUSED_RESIZE_SAMPLES = 1024,
    SWM_PASS_SINKS = 4,
    SWM_PASS_OPS = 32,
    SWM_MOST_OUTPUTS = 32
};

typedef struct swm_chain {
    const swm_op *ops;
    int count;
} swm_chain;

/* A "row" is a record after the pass's slides. Results are dense. */
typedef enum swm_sink_kind {
    SWM_SINK_STORE,     /* each row gives channels x samples */
    SWM_SINK_SAMPLES,   /* each row gives a value for each channel; an arg index is the sample */
    SWM_SINK_RECORDS,   /* all rows give channels x samples; an arg index is the row */
    SWM_SINK_ALL,       /* all rows give a value for each channel; arg: row * samples + sample */
    SWM_SINK_GROUPS,    /* as RECORDS, for each `period` neighbouring rows */
    SWM_SINK_CYCLE,     /* as RECORDS, for the rows that are equal modulo `period` */
    SWM_SINK_HISTOGRAM, /* all rows give channels x bins; the state is those i64 and then one that
                           counts the values outside */
    SWM_SINK_PEAKS      /* each row gives any number of peaks */
} swm_sink_kind;

typedef struct swm_sink {
    swm_sink_kind kind;
    swm_chain chain; /* applied first, for this sink alone */
    swm_type input;  /* after `chain` */
    swm_fold fold;
    int64_t period;
    bool keeps_tail; /* GROUPS: a last short group gives a result */
    swm_bins bins;
    /* A HISTOGRAM of a peak table: each row counts the value in this column, for the channel that
     * the row names, of result.channels. Otherwise -1. */
    int peak_column;
    swm_peaks peaks;
    bool feeds_peaks; /* STORE: only a search for `peaks` reads it, from the first row on */
    swm_shape result;
    /* Either the output that this sink writes, or -1: then later passes read its buffer. */
    int output;
} swm_sink;

/* Names the pipeline's input as a source. */
enum { SWM_SOURCE_INPUT = -1 };

typedef struct swm_pass {
    /* The source: the input, or a sink of an earlier pass. Several passes may share one. */
    int source_pass, source_sink;
    /* The source is read with records and samples swapped, so all of it must be at hand. Whoever
     * makes the jobs swaps the strides; what follows describes the swapped source. */
    bool is_transposed;
    /* Only these of the source's records are read, and they are numbered from 0. Whoever makes
     * the jobs sees to that. `stop_record` may be SWM_ENDLESS. */
    int64_t first_record, stop_record;
    int64_t records; /* after that crop, or SWM_UNKNOWN */

    swm_type encoding; /* of the source */
    bool big_endian;
    int64_t channels;
    int64_t first_sample, samples; /* the back end reads only these, and numbers them from 0 */

    /* NULL, or a pass over the same records whose one SAMPLES sink gives, as f64 or cf64, the
     * means that the PER_RECORD op takes. It has no slides, and is not in the list of passes. */
    const struct swm_pass *baseline;

    swm_chain head;
    swm_slide along_records;
    bool keeps_tail; /* a GROUP's last short group gives a row */
    swm_chain middle;
    swm_slide along_samples;
    swm_variety variety; /* size 0 for none */
    swm_chain tail;

    swm_type row_type;   /* after `tail` */
    int64_t row_samples; /* the same */
    int64_t rows;        /* or SWM_UNKNOWN */

    swm_sink sinks[SWM_PASS_SINKS];
    int sink_count;
} swm_pass;

/* The rows that `records` records give. If more may follow (`has_ended` is false), only those
 * that no later record can change. */
int64_t swm_pass_rows(const swm_pass *pass, int64_t records, bool has_ended);

/* The records [*low, *high) that rows [first, first + count) read, edges included, of `records`
 * in all, which may be SWM_ENDLESS. `count` is at least 1. */
void swm_pass_reach(const swm_pass *pass, int64_t first, int64_t count, int64_t records,
                    int64_t *low, int64_t *high);

/* Wherever they begin, `rows` rows read a span of at most this many records. */
int64_t swm_pass_most_records(const swm_pass *pass, int64_t rows);

/* The bytes of state that a sink keeps for one slot: 0 for STORE, SAMPLES and PEAKS. */
int64_t swm_sink_state_bytes(const swm_pass *pass, const swm_sink *sink);

#endif
