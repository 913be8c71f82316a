/* A draft is a pass that can still take steps, as far as the rules of pass.h allow. It is a plain
 * value: a copy can go its own way. */
#ifndef SWM_PLAN_DRAFT_H
#define SWM_PLAN_DRAFT_H

#include "plan/pass.h"
#include "stages/steps.h"

typedef struct swm_draft {
    swm_pass pass;
    swm_shape shape; /* of its rows */
    int op_count;    /* its sinks' included */
    bool is_bare;    /* it has taken no step */
    bool is_placed;  /* it has taken a step that depends on where a value lies */
} swm_draft;

swm_draft swm_draft_of_input(const swm_layout *input);
swm_draft swm_draft_of_sink(int pass, int sink, swm_shape shape);

bool swm_draft_can_take(const swm_draft *draft, const swm_step *step);
/* For the steps that do not end a pass. */
void swm_draft_take(swm_script *script, swm_draft *draft, const swm_step *step);

/* Adds a sink that applies `op_count` OP steps and then `end`, a step that ends a pass, or NULL
 * to store. Returns its index. */
int swm_draft_add_sink(swm_script *script, swm_draft *draft, const swm_step *ops, int op_count,
                       const swm_step *end, int output);

swm_pass swm_draft_finish(swm_script *script, const swm_draft *draft);

#endif
