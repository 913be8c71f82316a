/* An operator makes each result from several neighbouring values. Each kind has a file here, whose
 * function fills in all that the planner needs. Only the back ends look at the kind. */
#ifndef SWM_OPERATORS_OPERATOR_H
#define SWM_OPERATORS_OPERATOR_H

#include "base/text.h"
#include "math/accumulators.h"
#include "math/scans.h"
#include "operators/axes.h"
#include "operators/expression.h"
#include "operators/footprint.h"

typedef enum swm_operator_kind {
    SWM_OPERATOR_NONE,
    SWM_OPERATOR_GROUP,         /* along records only, of at most SWM_SMALL_GROUP terms */
    SWM_OPERATOR_WINDOW,        /* in steps of 1, at a cost that hardly depends on its terms */
    SWM_OPERATOR_FIR,           /* each result from its own terms, with `taps` or without */
    SWM_OPERATOR_RESIZE,        /* a sum with the weights of `resize`, or a max with none */
    SWM_OPERATOR_NEIGHBOURHOOD, /* a square window, along records and samples at once */
    SWM_OPERATOR_SCAN,          /* each result from its input and a state */
    SWM_OPERATOR_MEDIAN,        /* of a window, or of all samples or channels */
    SWM_OPERATOR_TRANSFORM,     /* of Fourier, for each block */
    SWM_OPERATOR_CONVOLUTION,   /* a FIR in steps of 1, by transforms of overlapping blocks */
    SWM_OPERATOR_FRAMES /* each result is a record, cut from along the records or the samples */
} swm_operator_kind;

enum {
    SWM_SMALL_GROUP = 32,
    SWM_SHORT_WINDOW = 512,       /* along samples, the longest that can follow a group */
    SWM_FUSED_RECORD_WINDOW = 33, /* the longest windows along both axes that share a pass */
    SWM_FUSED_SAMPLE_WINDOW = 33,
    SWM_FUSED_FIR = 41,             /* the same for filters with weights */
    SWM_FUSED_RESIZE_SAMPLES = 1024 /* of a tile that is resized both ways at once */
};

/* How terms are combined: they are converted from `input` to `work` as C does, and combined in that
 * type; a mean is then converted to `output` and divided. With weights all three types are the
 * same float or complex type, and for min and max the same type. An integer sum works in i32 or
 * i64. A mean works in i32 or in its output type. */
typedef struct swm_combination {
    swm_reduction reduction; /* sum, mean, min or max */
    swm_type input, work, output;
} swm_combination;

typedef enum swm_variety_count {
    SWM_VARIETY_ALL,
    SWM_VARIETY_OTHERS,
    SWM_VARIETY_DIFFERENT,
    SWM_MAJORITY /* not a count, but the commonest value */
} swm_variety_count;

typedef struct swm_neighbourhood {
    int size;
    bool is_cross;
    bool blanks_edge;
    bool has_nodata; /* false too if no value of the input's type equals it */
    swm_variety_count count;
    swm_scalar nodata; /* of the input's type */
} swm_neighbourhood;

/* A block is multiplied by the `taps`, padded with zeros and transformed. The first results are
 * kept, and multiplied by `after`. A convolution has only the length, the spectrum of its taps, and
 * `direct`. The taps and `after` can be too long to copy, so SWM_TABLE_SPARE_BYTES follow each, for
 * loops that read whole vectors.
 */
enum { SWM_TABLE_SPARE_BYTES = 1024 };
typedef struct swm_transform {
    int64_t length;  /* swm_is_smooth */
    bool is_inverse; /* it does not divide by the length */
    bool has_complex_taps;
    const void *after;  /* NULL, or of the complex type `work` */
    const void *direct; /* the taps of a FIR that gives the same */
} swm_transform;

typedef struct swm_frames {
    int64_t step;
    bool cuts_records; /* each sample then makes a channel; else it cuts the samples */
} swm_frames;

typedef struct swm_operator swm_operator;

/* What the operators of one kind have in common. */
typedef struct swm_operator_class {
    swm_operator_kind kind;
    const char *noun; /* for messages, such as "a window" */
    /* For `explain`, such as "moving sum of 16 records". */
    void (*describe)(const swm_operator *op, swm_text *text);
    /* Whether two that agree in all else have the same parameters. May be NULL. */
    bool (*match)(const swm_operator *a, const swm_operator *b);
    /* Whether one along samples can share a pass with the operator before it. May be
     * NULL. */
    bool (*can_follow)(const swm_operator *down, const swm_operator *across);
    /* For one that makes new records: their shape, but for their number. Otherwise NULL. */
    swm_shape (*reshape)(const swm_operator *op, swm_shape input);
    /* For such a one: makes it give the same from a lone record whose samples have become records.
     */
    void (*stand_upright)(swm_operator *op);
    /* If it can, makes one operator of two with the same input and real results. That gives those
     * of the one with more terms as its real parts, and the other's as its imaginary parts. */
    bool (*pair)(const swm_operator *a, const swm_operator *b, swm_operator *both);
    /* For one whose footprint has a carry: makes the summaries of `length` inputs, of `values`
     * values each, into the carry after them. */
    void (*chain)(const swm_operator *op, const void *before, void *summaries, int64_t values,
                  int64_t length);
    /* NULL, or how to make it look less far ahead, where its arguments do not show that. */
    const char *saving;
} swm_operator_class;

struct swm_operator {
    const swm_operator_class *is;
    unsigned axes;           /* SWM_AXIS_* flags */
    swm_footprint footprint; /* along each of them */
    swm_reduction reduction;
    swm_type input, work, output;
    /* The steps of arithmetic for each input, or 0 if it keeps up with memory. */
    double effort;
    const void *taps;     /* NULL, or a weight for each term in order, of the real type of `work` */
    int64_t paired_terms; /* 0, or those of the shorter of a pair */
    int64_t frame_samples; /* of each new record, if it reshapes */
    bool removes_axis;     /* its one result along the axis stands for all of it */
    union {
        bool skips_nan; /* of a median */
        swm_transform transform;
        swm_frames frames;
        const swm_scan *scan;
        swm_resize resize;
        swm_neighbourhood neighbourhood;
    };
};

/* Gives each input as it is. It stands in along an axis that has no operator. */
extern const swm_operator swm_no_operator;

bool swm_operators_match(const swm_operator *a, const swm_operator *b);
/* Whether every back end has a way to do both in one pass. */
bool swm_can_follow(const swm_operator *first, const swm_operator *second);

/* Whether a resize along samples has records long enough, and values narrow enough, for any back
 * end to gain by that. */
bool swm_fills_resized_tile(const swm_operator *across);

/* What the functions below start from. */
static inline swm_operator swm_operator_of(const swm_operator_class *is, unsigned axes,
                                           swm_footprint footprint, swm_combination how) {
    return (swm_operator){is,        axes,     footprint,  how.reduction,
                          how.input, how.work, how.output, .taps = NULL};
}

/* Those along which a result is not made from the input at its own place. */
static inline unsigned swm_moved_axes(const swm_operator *op) {
    return op->axes | (op->is->reshape ? SWM_AXIS_CHANNELS | SWM_AXIS_SAMPLES : 0U);
}

/* Of an operator that works along one. */
static inline int swm_operator_axis(const swm_operator *op) { return __builtin_ctz(op->axes); }

static inline const char *swm_operator_axis_name(const swm_operator *op) {
    return swm_axis_name(swm_operator_axis(op));
}

/* A power of two by which the terms of a mean can be divided, so that their sum cannot overflow. */
static inline double swm_mean_headroom(int64_t terms) {
    return (double)(UINT64_C(1) << (63 - __builtin_clzll(2 * (u64)terms - 1)));
}

static inline const char *swm_reduction_name(swm_reduction reduction) {
    static const char *const names[] = {"sum", "mean", "min", "max", "argmin", "argmax", "std"};
    return names[reduction];
}

/* window.c */
swm_operator swm_group_operator(swm_combination how, int64_t terms, bool keeps_tail);
swm_operator swm_window_operator(swm_combination how, int axis, swm_footprint footprint);
/* fir.c */
swm_operator swm_fir_operator(swm_combination how, int axis, swm_footprint footprint,
                              const void *taps);
/* resize.c */
swm_operator swm_resize_operator(swm_combination how, int axis, swm_resize resize);
/* transform.c. Real input is allowed along samples, for an even length and at most half of the
 * results and one. */
swm_operator swm_transform_operator(swm_type input, int axis, swm_footprint block,
                                    swm_transform transform, const void *taps);
/* Whether it takes neighbouring real values as the parts of one, and so has half the length. */
static inline bool swm_is_real_transform(const swm_operator *op) {
    return op->footprint.is_block && op->input != op->work;
}
/* `type` may be real. */
swm_operator swm_convolution_operator(swm_type type, int axis, swm_footprint footprint,
                                      swm_transform transform);
/* frames.c: `samples` is the number in a record, if it cuts those; else 0. */
swm_operator swm_frames_operator(swm_type type, int64_t length, int64_t step, int64_t samples);
/* median.c: of a float type. A block footprint is a whole axis, other than the records. */
swm_operator swm_median_operator(swm_type type, int axis, swm_footprint footprint, bool skips_nan);
/* neighbourhood.c */
swm_operator swm_neighbourhood_operator(swm_type input, swm_type output,
                                        swm_neighbourhood neighbourhood);

#endif
