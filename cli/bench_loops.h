/* Plain loops for stages, which share no code with the library. A stage is a function that gives
 * one value from those of the stage before. Nothing is stored, so a value costs all the reads that
 * lead to it. */
#ifndef CLI_BENCH_LOOPS_H
#define CLI_BENCH_LOOPS_H

#include "bench_cases.h"
#include "bench_vectors.h"

enum { RECORDS, SAMPLES, BOTH_AXES };

typedef struct point {
    int64_t along[2];
} point;

/* Rounding errors are relative to `size`: the same formula on absolute values. */
typedef struct number {
    double _Complex value;
    double size;
    int64_t terms; /* of a sum */
} number;

typedef struct source {
    const bench_case *what;
    const swm_layout *layout;
    const char *data;
    int64_t reads;
    bool lacks_memory;
} source;

typedef struct stage stage;
typedef number stage_function(const stage *self, point at);

struct stage {
    stage_function *value;
    const stage *before;
    source *input;
    int64_t n[2]; /* the arguments that are whole numbers */
    double reals[3];
    const vector_recipe *vector;
    int axis;
    int64_t lengths[2]; /* of its result; 1 along an axis that it has removed */
};

typedef enum reshaping {
    KEEPS,
    GROUPS,
    SLIDES,
    REDUCES,
    RESIZES,
    TRANSPOSES,
    HALVES,
    THINS,
    CYCLES,
    BINS
} reshaping;

/* In a spelling, # stands for a whole number, % for any number, @ for an axis and $ for a vector.
 */
typedef struct known_stage {
    const char *spelling;
    stage_function *value; /* NULL for a table of peaks, which has no value at a point */
    reshaping shape;
    enum { NONE_MISSING, ANY_MISSING, REAL_INPUT /* itself, with none missing */ } takes;
} known_stage;

/* It ends with a row that has no spelling. */
extern const known_stage known_stages[];

number input_value(const stage *self, point at);

static inline number read_before(const stage *self, point at) {
    return self->before->value(self->before, at);
}

static inline point moved(point at, int axis, int64_t index) {
    at.along[axis] = index;
    return at;
}

#endif
