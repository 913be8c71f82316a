/* Packs a graph into as few passes as it can. To make a node, a pass is traced back from it. If
 * that meets something that cannot be part of the pass, that is made first, and the trace begins
 * again. Whatever else can be had from the same read then joins the pass as a further sink. */
#include "base/types.h"
#include "plan/draft.h"
#include "plan/program.h"

typedef struct fuser {
    swm_script *script;
    swm_program *program;
    swm_demand demand;
    int capacity; /* of the program's passes */
    swm_draft draft, trial;
} fuser;

static void set_made(const fuser *f, const swm_draft *draft, bool is_made) {
    for (int s = 0; s < draft->sink_count; s++)
        f->demand.nodes[draft->sinks[s].node->index].is_made = is_made;
}

/* Marks what will still be wanted once the draft has run. */
static void mark_wanted_after(const fuser *f, const swm_draft *draft) {
    set_made(f, draft, true);
    swm_mark_wanted(&f->demand, NULL);
}

/* The formula that is the only use of a node, and has as many values; else NULL. A pass that stores
 * the node may as well store that. */
static const swm_node *next_formula(const fuser *f, const swm_node *node) {
    const swm_node *reader = swm_only_reader(&f->demand, node);
    if (!reader || reader->kind != SWM_NODE_FORMULA) return NULL;
    for (int axis = 0; axis < SWM_AXES; axis++)
        if (swm_is_repeated(node->shape, reader->shape, axis)) return NULL;
    return reader;
}

/* ---- Further sinks ---- */

/* Outputs and reductions have to be made in any case, and so have the values that `peaks` searches.
 */
static const swm_node *candidate_for(const swm_node *node) {
    if (node->kind == SWM_NODE_SINK && node->sink.kind == SWM_SINK_PEAKS) return node->inputs[0];
    return node->kind == SWM_NODE_SINK || node->kind == SWM_NODE_OUTPUT ? node : NULL;
}

static void add_candidates(const fuser *f, swm_draft *draft, int most_sinks) {
    for (int n = 0; n < f->demand.count && draft->sink_count < most_sinks; n++) {
        const swm_node *node = candidate_for(f->demand.nodes[n].node);
        if (!node || swm_is_made(&f->demand, node)) continue;
        mark_wanted_after(f, draft);
        const swm_node *reader = swm_only_reader(&f->demand, node);
        const bool is_open =
            f->demand.nodes[n].is_wanted && !swm_is_made(&f->demand, node) &&
            !(node->kind == SWM_NODE_SINK && reader && reader->kind == SWM_NODE_OUTPUT);
        set_made(f, draft, false);
        if (is_open) swm_draft_add(&f->demand, node, draft);
    }
}

/* An operator's work is not worth doing twice, so its results are stored if more passes want them.
 * False if there is no room for that. */
static bool store_for_others(fuser *f, swm_draft *draft) {
    if (draft->operator_count == 0) return true;
    const swm_node *cropped = draft->operators[0].view.cropped,
                   *node = cropped ? cropped : draft->operators[0].node;
    mark_wanted_after(f, draft);
    const bool is_wanted = f->demand.nodes[node->index].is_wanted && !swm_is_made(&f->demand, node);
    set_made(f, draft, false);
    const swm_draft before = *draft;
    for (; is_wanted && node; set_made(f, &before, false)) {
        swm_draft more = before;
        if (!swm_draft_add(&f->demand, node, &more)) break;
        *draft = more;
        mark_wanted_after(f, &before);
        node = next_formula(f, node);
    }
    return !is_wanted || draft->sink_count > before.sink_count;
}

/* A sink that joined may have computed for itself what an earlier one was to store for it. False if
 * the others cannot be traced without that one. */
static bool drop_unread_sinks(const fuser *f, swm_draft *draft) {
    const swm_node *kept[SWM_PASS_SINKS] = {0};
    int count = 0;
    mark_wanted_after(f, draft);
    for (int s = 0; s < draft->sink_count; s++)
        if (f->demand.nodes[draft->sinks[s].node->index].is_wanted)
            kept[count++] = draft->sinks[s].node;
    set_made(f, draft, false);
    if (count == draft->sink_count) return true;
    bool fits = count > 0 && !swm_draft_start(&f->demand, kept[0], draft);
    for (int s = 1; fits && s < count; s++) fits = swm_draft_add(&f->demand, kept[s], draft);
    return fits;
}

static void add_sinks(fuser *f) {
    for (int most_sinks = SWM_PASS_SINKS; most_sinks >= SWM_PASS_SINKS - 1; most_sinks--) {
        f->trial = f->draft;
        add_candidates(f, &f->trial, most_sinks);
        if (store_for_others(f, &f->trial)) break;
    }
    if (drop_unread_sinks(f, &f->trial)) f->draft = f->trial;
}

/* ---- Passes ---- */

static swm_pass *new_pass(fuser *f) {
    swm_program *program = f->program;
    if (program->pass_count == f->capacity) {
        const int64_t bytes = f->capacity * (int64_t)sizeof *program->passes;
        swm_pass *more =
            swm_script_copy(f->script, program->passes, bytes, bytes + (int64_t)sizeof *more);
        if (!more) return NULL;
        program->passes = more;
        f->capacity = 2 * f->capacity + 1;
    }
    return &program->passes[program->pass_count++];
}

static void add_pass(fuser *f) {
    swm_program *program = f->program;
    swm_pass *pass = new_pass(f);
    if (!pass) return;
    *pass = swm_draft_finish(f->script, &f->demand, &f->draft);
    for (int s = 0; s < f->draft.sink_count; s++) {
        swm_sink *sink = &pass->sinks[s];
        swm_node_status *status = &f->demand.nodes[f->draft.sinks[s].node->index];
        status->is_made = true;
        status->source = sink->source = sink->output < 0 ? program->source_count++ : -1;
        if (sink->output < 0)
            program->sources[sink->source] = (swm_source){
                sink->result, swm_most_records(status->node), program->pass_count - 1, .sink = s};
    }
}

/* A draft that stores a node takes in the formulas after it. Those that would only make the stored
 * values wider are left to the pass that reads them. */
static void take_next_formulas(fuser *f, const swm_node *node) {
    for (;;) {
        swm_mark_wanted(&f->demand, NULL);
        node = next_formula(f, node);
        if (!node || swm_draft_start(&f->demand, node, &f->trial)) return;
        const bool widens =
            swm_type_bits(node->shape.type) > swm_type_bits(f->draft.sinks[0].sink.input);
        if (!widens || !f->demand.fusion || f->trial.input_count > f->draft.input_count)
            f->draft = f->trial;
    }
}

/* Gives NULL, or a node that has to be made first. */
static const swm_node *make(fuser *f, const swm_node *node) {
    const swm_node *blocker = swm_draft_start(&f->demand, node, &f->draft);
    if (blocker) return blocker;
    if (f->draft.sinks[0].sink.kind == SWM_SINK_STORE) take_next_formulas(f, node);
    if (f->demand.fusion) add_sinks(f);
    add_pass(f);
    return NULL;
}

/* Making a blocker may have gone on to make the very node that it blocked, or its only reader. */
static void make_output(fuser *f, const swm_node *output, const swm_node **stack) {
    int height = 0;
    for (stack[height++] = output; height > 0 && f->script->status == SWM_OK;) {
        const swm_node *node = stack[height - 1];
        swm_mark_wanted(&f->demand, NULL);
        const bool is_needed =
            f->demand.nodes[node->index].is_wanted && !swm_is_made(&f->demand, node);
        const swm_node *blocker = is_needed ? make(f, node) : NULL;
        if (blocker)
            stack[height++] = blocker;
        else
            height--;
    }
}

/* A GPU stores only the values that can belong to a peak, if nothing else reads them. */
static void note_feeders_of_peaks(const swm_program *program) {
    for (const swm_source *source = program->sources + 1;
         source < program->sources + program->source_count; source++) {
        swm_sink *feeder = &program->passes[source->pass].sinks[source->sink];
        int readers = 0;
        for (const swm_pass *pass = program->passes; pass < program->passes + program->pass_count;
             pass++)
            for (int i = 0; i < pass->input_count; i++) {
                if (pass->inputs[i].source != feeder->source || feeder->kind != SWM_SINK_STORE)
                    continue;
                feeder->feeds_peaks = readers++ == 0 && pass->sinks[0].kind == SWM_SINK_PEAKS;
                feeder->peaks = pass->sinks[0].peaks;
            }
    }
}

void swm_fuse(swm_program *program, const swm_fusion *fusion) {
    swm_script *script = &program->graph.script;
    fuser f = {script, program, swm_demand_of(&program->graph, fusion), .capacity = 0};
    /* A blocker comes earlier in the graph than what it blocks, which bounds the stack. */
    const swm_node **stack =
        swm_script_allocate(script, f.demand.count * (int64_t)sizeof(const swm_node *));
    program->sources =
        swm_script_allocate(script, f.demand.count * (int64_t)sizeof *program->sources);
    if (script->status != SWM_OK) return;
    program->sources[0] = (swm_source){program->graph.input.shape,
                                       swm_most_records(program->graph.nodes.first), .pass = -1};
    program->source_count = 1;
    program->pass_count = 0;
    for (const swm_node *node = program->graph.nodes.first; node; node = node->next)
        if (node->kind == SWM_NODE_OUTPUT) make_output(&f, node, stack);
    if (script->status == SWM_OK) note_feeders_of_peaks(program);
}
