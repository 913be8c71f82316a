/* A program is a graph packed into passes for a back end. It knows nothing of blocks or memory. */
#ifndef SWM_PLAN_PROGRAM_H
#define SWM_PLAN_PROGRAM_H

#include "plan/graph.h"

/* What passes read: the pipeline's input, which is source 0, or the results of a sink. */
typedef struct swm_source {
    swm_shape shape;
    double most_records; /* a crop can bound them where their number is unknown */
    int pass, sink;      /* that writes it; the pass is -1 for the input */
    int last_reader;
    int pace;    /* sources with the same one get the same records at the same time */
    int64_t lag; /* the greatest of its readers' */
    /* It comes from running sinks alone, so it has no records until those end, and a gap in the
     * input makes none in it. */
    bool is_final;
    bool has_uneven_terms; /* even with no gap, its records may hold different numbers of inputs */
    bool shares_terms;     /* its records all come from the same inputs, as a histogram's bins do */
} swm_source;

typedef struct swm_program {
    swm_graph graph;
    swm_pass *passes; /* each after those that it reads */
    int pass_count;
    swm_source *sources;
    int source_count;
} swm_program;

/* `input` has been checked. Of `options`, this reads what bears on the results. */
swm_status swm_program_create(const char *text, const swm_layout *input, const swm_options *options,
                              swm_program **program, swm_error *error);
/* Makes the passes, in the place of any earlier ones. With no `fusion`, each stage has its own. */
swm_status swm_program_fuse(swm_program *program, const swm_fusion *fusion, swm_error *error);
void swm_program_destroy(swm_program *program);

/* Whether all of a pass's inputs are final. */
bool swm_reads_only_finals(const swm_program *program, const swm_pass *pass);
/* Whether a sink's results can be seen before the input ends, by playing that end through. */
bool swm_has_running_result(const swm_program *program, const swm_pass *pass, const swm_sink *sink);
/* Names the part of the pipeline that has no answer across lost records, if there is one. */
bool swm_find_gap_obstacle(const swm_program *program, char *words, size_t capacity);

/* fuse.c and lag.c, the steps of swm_program_fuse. A failure is left in the graph's script. */
void swm_fuse(swm_program *program, const swm_fusion *fusion);
void swm_find_lags(swm_program *program);

/* explain.c: the terms with their shapes and types, and the passes with the bytes that each moves.
 */
void swm_program_explain(const swm_program *program, swm_text *text);

#endif
