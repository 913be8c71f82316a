/* A program is a pipeline's text made into passes. It knows nothing of devices or blocks. */
#ifndef SWM_PLAN_PROGRAM_H
#define SWM_PLAN_PROGRAM_H

#include "base/text.h"
#include "plan/pass.h"

typedef struct swm_program {
    swm_layout input;
    const swm_pass *passes; /* each after the pass that it reads */
    int pass_count;
    swm_output outputs[SWM_MOST_OUTPUTS]; /* each is written by exactly one sink */
    int output_count;
    const struct swm_leg *route; /* the stages that the passes were made from */
    struct swm_arena *arena;     /* owns all that the program points to */
} swm_program;

/* `input` has been checked. Of `options`, this reads the bindings, nodata, `unfused` and whether
 * they name a GPU. The program of one that does suits any device. */
swm_status swm_program_create(const char *text, const swm_layout *input, const swm_options *options,
                              swm_program **program, swm_error *error);
void swm_program_destroy(swm_program *program);

/* The stages with their shapes and types, and the passes with the bytes that each moves. */
void swm_program_explain(const swm_program *program, swm_text *text);

#endif
