/* Reads the text, checks each stage against the data that reaches it, and lists the outputs. */
#include "plan/program.h"

#include "base/error.h"
#include "base/types.h"
#include "plan/route.h"

#include <string.h>

typedef struct checker {
    swm_script *script;
    const swm_options *options;
    swm_program *program;
} checker;

static int add_output(const checker *c, swm_span name, const swm_flow *flow) {
    swm_program *program = c->program;
    for (int i = 0; i < program->output_count; i++)
        if (swm_span_is(name, program->outputs[i].name))
            swm_script_fail(c->script, SWM_ERROR_PIPELINE, name,
                            "two outputs are named '%.*s'; give this one another name",
                            SWM_QUOTE(name));
    if (program->output_count == SWM_MOST_OUTPUTS)
        swm_script_fail(c->script, SWM_ERROR_PIPELINE, name, "a pipeline has at most %d outputs",
                        SWM_MOST_OUTPUTS);
    const char *copy = swm_script_copy(c->script, name.at, name.length, 1);
    if (!copy) return -1;
    const swm_shape shape = flow->shape;
    program->outputs[program->output_count] =
        (swm_output){.name = copy,
                     .shape = shape,
                     .record_bytes = shape.channels * shape.samples * swm_type_bytes(shape.type),
                     .columns = flow->is_table ? swm_peak_columns : NULL,
                     .record_grid = flow->record_grid,
                     .sample_grid = flow->sample_grid};
    return program->output_count++;
}

static swm_leg *lower_branch(const checker *c, const swm_branch *branch, swm_flow flow) {
    int64_t calls = 0;
    for (const swm_call *call = branch->calls; call; call = call->next) calls++;
    swm_leg *leg = swm_script_allocate(c->script, sizeof *leg);
    swm_shape *shapes = swm_script_allocate(c->script, calls * (int64_t)sizeof *shapes);
    swm_step *steps =
        swm_script_allocate(c->script, calls * SWM_STAGE_STEPS * (int64_t)sizeof *steps);
    if (!leg || !shapes || !steps) return NULL;
    *leg = (swm_leg){.branch = branch, .shapes = shapes, .steps = steps};
    for (const swm_call *call = branch->calls; call; call = call->next) {
        leg->step_count += swm_lower(c->script, call, c->options, &flow, steps + leg->step_count);
        *shapes++ = flow.shape;
    }
    leg->output = branch->branches ? -1 : add_output(c, branch->name, &flow);
    swm_leg **link = &leg->legs;
    for (const swm_branch *inner = branch->branches; inner; inner = inner->next) {
        *link = lower_branch(c, inner, flow);
        if (!*link) return NULL;
        link = &(*link)->next;
    }
    return leg;
}

swm_status swm_program_create(const char *text, const swm_layout *input, const swm_options *options,
                              swm_program **program, swm_error *error) {
    *program = NULL;
    const size_t length = strnlen(text, SWM_MOST_TEXT + 1);
    if (length > SWM_MOST_TEXT)
        return swm_fail(error, SWM_ERROR_PIPELINE,
                        "a pipeline has at most %d KiB of text; bind long vectors as @name",
                        SWM_MOST_TEXT >> 10);
    swm_script script = {.error = error};
    script.text = swm_script_copy(&script, text, (int64_t)length, 1);
    swm_program *made = swm_script_allocate(&script, sizeof *made);
    const swm_branch *root = made ? swm_parse(&script, script.text) : NULL;
    if (root) {
        made->input = *input;
        const checker c = {&script, options, made};
        made->route = lower_branch(&c, root, swm_flow_of(input->shape));
        if (script.status == SWM_OK) swm_fuse(&script, made, options);
        made->arena = script.arena;
    }
    if (script.status == SWM_OK)
        *program = made;
    else
        swm_arena_free(script.arena);
    return script.status;
}

void swm_program_destroy(swm_program *program) {
    if (program) swm_arena_free(program->arena);
}
