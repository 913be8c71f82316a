/* A pipeline between its text and its passes: a tree of checked stages. */
#ifndef SWM_PLAN_ROUTE_H
#define SWM_PLAN_ROUTE_H

#include "plan/program.h"
#include "stages/steps.h"

/* A branch of the text, lowered. It ends in an output or in further legs. */
typedef struct swm_leg {
    const swm_branch *branch;
    const swm_shape *shapes; /* after each of the branch's calls */
    const swm_step *steps;
    int step_count;
    int output; /* or -1 */
    struct swm_leg *legs, *next;
} swm_leg;

/* Packs the steps of `program->route` into its passes. */
void swm_fuse(swm_script *script, swm_program *program, const swm_options *options);

#endif
