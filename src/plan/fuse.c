/* Packs steps into as few passes as it can. Along a leg, the draft in hand takes each step that
 * fits, and is otherwise stored for a new one to read. At a fork, the legs that are only pointwise
 * ops and a sink join the draft as its sinks, and the others start passes of their own. */
#include "plan/draft.h"
#include "plan/route.h"

typedef struct planner {
    swm_script *script;
    bool unfused, is_for_gpu;
    swm_pass *passes;
    int pass_count, capacity;
} planner;

/* Returns its index. */
static int add_pass(planner *p, const swm_draft *draft) {
    if (p->pass_count == p->capacity) {
        const int64_t bytes = p->capacity * (int64_t)sizeof *p->passes;
        swm_pass *more =
            swm_script_copy(p->script, p->passes, bytes, bytes + (int64_t)sizeof *more);
        if (!more) return 0;
        p->passes = more;
        p->capacity = 2 * p->capacity + 1;
    }
    p->passes[p->pass_count] = swm_draft_finish(p->script, draft);
    return p->pass_count++;
}

static swm_draft reader_of(const swm_draft *writer, int pass, int sink) {
    return swm_draft_of_sink(pass, sink, writer->pass.sinks[sink].result);
}

/* Ends the draft in `end`, or in a store if that is NULL, and starts one that reads the result. */
static void end_pass(planner *p, swm_draft *draft, const swm_step *end, int output) {
    const int sink = swm_draft_add_sink(p->script, draft, NULL, 0, end, output);
    *draft = reader_of(draft, add_pass(p, draft), sink);
}

static swm_leg after(swm_leg leg, int steps) {
    leg.steps += steps;
    leg.step_count -= steps;
    return leg;
}

static void plan_leg(planner *p, swm_draft draft, swm_leg leg);

/* ---- Forks ---- */

/* Each of them leads to an output of its own, which bounds their number. */
typedef struct leg_list {
    swm_leg legs[SWM_MOST_OUTPUTS];
    int count;
} leg_list;

static int leading_ops(const swm_leg *leg) {
    int count = 0;
    while (count < leg->step_count && leg->steps[count].kind == SWM_STEP_OP) count++;
    return count;
}

/* Lists the legs that `fork` ends in, each behind a copy of its steps. A leg that is only
 * pointwise ops and another fork gives way to its own legs, so that they can join too. */
static void flatten(planner *p, const swm_leg *fork, leg_list *list) {
    const int64_t bytes = sizeof *fork->steps;
    for (const swm_leg *inner = fork->legs; inner; inner = inner->next) {
        swm_step *steps = swm_script_copy(p->script, fork->steps, fork->step_count * bytes,
                                          inner->step_count * bytes);
        if (!steps) return;
        for (int i = 0; i < inner->step_count; i++) steps[fork->step_count + i] = inner->steps[i];
        swm_leg leg = *inner;
        leg.steps = steps;
        leg.step_count += fork->step_count;
        if (leg.legs && leading_ops(&leg) == leg.step_count)
            flatten(p, &leg, list);
        else
            list->legs[list->count++] = leg;
    }
}

/* A light draft is as cheap to do again as its stored rows would be to read. */
static bool is_light(const swm_draft *draft) {
    const swm_pass *pass = &draft->pass;
    return !pass->baseline && !pass->along_records.kind && !pass->along_samples.kind &&
           !pass->variety.size;
}

/* The sink that stores the draft's rows, unchanged, for later passes. */
static int shared_store(planner *p, swm_draft *draft) {
    for (int i = 0; i < draft->pass.sink_count; i++) {
        const swm_sink *sink = &draft->pass.sinks[i];
        if (sink->kind == SWM_SINK_STORE && sink->chain.count == 0 && sink->output < 0) return i;
    }
    return swm_draft_add_sink(p->script, draft, NULL, 0, NULL, -1);
}

/* Makes the start of the leg a sink of the draft, and returns that sink, or -1 if it cannot. */
static int join(planner *p, swm_draft *draft, swm_leg *leg) {
    const int ops = leading_ops(leg);
    const swm_step *next = ops < leg->step_count ? &leg->steps[ops] : NULL;
    const bool reduces = next && (next->kind == SWM_STEP_REDUCE ||
                                  (next->kind == SWM_STEP_HISTOGRAM && next->peak_column < 0));
    const bool feeds_peaks =
        next && next->kind == SWM_STEP_PEAKS && (ops > 0 || !swm_draft_can_take(draft, next));
    if ((next && !reduces && !feeds_peaks) || draft->op_count + ops > SWM_PASS_OPS) return -1;
    if (feeds_peaks && ops == 0) return shared_store(p, draft);
    const swm_step *first = leg->steps;
    *leg = after(*leg, ops + reduces);
    return swm_draft_add_sink(p->script, draft, first, ops, reduces ? next : NULL,
                              leg->step_count == 0 ? leg->output : -1);
}

/* Makes one pass of the draft and the legs that can join it, and takes those off the list. Leaves
 * the draft that the others start from, and returns whether there was such a pass. */
static bool plan_sinks(planner *p, swm_draft *draft, leg_list *list) {
    swm_draft shared = *draft;
    leg_list joined = {.count = 0};
    int sinks[SWM_MOST_OUTPUTS], left = 0;
    for (int i = 0; i < list->count; i++) {
        swm_leg leg = list->legs[i];
        const bool may_store = !is_light(draft) && (left > 0 || i + 1 < list->count);
        const bool has_room = shared.pass.sink_count + may_store < SWM_PASS_SINKS;
        const int sink = has_room ? join(p, &shared, &leg) : -1;
        if (sink < 0) {
            list->legs[left++] = leg;
        } else {
            sinks[joined.count] = sink;
            joined.legs[joined.count++] = leg;
        }
    }
    list->count = left;
    const int store = left > 0 && !is_light(draft) ? shared_store(p, &shared) : -1;
    if (shared.pass.sink_count == 0) return false;
    const int pass = add_pass(p, &shared);
    if (store >= 0) *draft = reader_of(&shared, pass, store);
    for (int i = 0; i < joined.count; i++)
        if (shared.pass.sinks[sinks[i]].output < 0)
            plan_leg(p, reader_of(&shared, pass, sinks[i]), joined.legs[i]);
    return true;
}

static void plan_fork(planner *p, swm_draft draft, const swm_leg *fork) {
    if (p->unfused || !fork->legs->next) {
        if (p->unfused && !draft.is_bare) end_pass(p, &draft, NULL, -1);
        for (const swm_leg *leg = fork->legs; leg; leg = leg->next) plan_leg(p, draft, *leg);
        return;
    }
    leg_list list = {.count = 0};
    flatten(p, fork, &list);
    while (plan_sinks(p, &draft, &list)) continue;
    for (int i = 0; i < list.count; i++) plan_leg(p, draft, list.legs[i]);
}

/* ---- Legs ---- */

/* Wide filters are held back by arithmetic. Only the CPU gains by fusing them, and only if they
 * shrink enough to leave little of it. */
static bool resizes_quicker_apart(const planner *p, const swm_slide *down,
                                  const swm_slide *across) {
    if (down->kind != SWM_SLIDE_RESIZE || across->kind != SWM_SLIDE_RESIZE) return false;
    if (down->resize.filter <= SWM_FILTER_LINEAR && across->resize.filter <= SWM_FILTER_LINEAR)
        return false;
    return p->is_for_gpu || across->resize.length < 3 * across->resize.size;
}

static bool is_kept_apart(const planner *p, const swm_draft *draft, const swm_step *step) {
    if (p->unfused && step->begins_stage && !draft->is_bare) return true;
    return step->kind == SWM_STEP_SLIDE &&
           resizes_quicker_apart(p, &draft->pass.along_records, &step->slide);
}

static void plan_leg(planner *p, swm_draft draft, swm_leg leg) {
    for (; leg.step_count > 0; leg = after(leg, 1)) {
        const swm_step *step = leg.steps;
        if (is_kept_apart(p, &draft, step) || !swm_draft_can_take(&draft, step))
            end_pass(p, &draft, NULL, -1);
        if (step->kind < SWM_STEP_REDUCE) {
            swm_draft_take(p->script, &draft, step);
            continue;
        }
        const int output = leg.step_count == 1 ? leg.output : -1;
        end_pass(p, &draft, step, output);
        if (output >= 0) return;
    }
    if (leg.legs)
        plan_fork(p, draft, &leg);
    else
        end_pass(p, &draft, NULL, leg.output);
}

static int count_readers(const planner *p, int pass, int sink) {
    int count = 0;
    for (int i = 0; i < p->pass_count; i++)
        count += p->passes[i].source_pass == pass && p->passes[i].source_sink == sink;
    return count;
}

static void note_feeders_of_peaks(const planner *p) {
    for (int i = 0; i < p->pass_count; i++) {
        const swm_pass *search = &p->passes[i];
        if (search->sinks[0].kind != SWM_SINK_PEAKS || search->first_record > 0) continue;
        swm_sink *feeder = &p->passes[search->source_pass].sinks[search->source_sink];
        if (feeder->kind != SWM_SINK_STORE ||
            count_readers(p, search->source_pass, search->source_sink) > 1)
            continue;
        feeder->feeds_peaks = true;
        feeder->peaks = search->sinks[0].peaks;
    }
}

void swm_fuse(swm_script *script, swm_program *program, const swm_options *options) {
    planner p = {.script = script,
                 .unfused = options->unfused,
                 .is_for_gpu = options->device > SWM_DEVICE_CPU || options->input == SWM_ON_GPU};
    plan_leg(&p, swm_draft_of_input(&program->input), *program->route);
    if (script->status == SWM_OK) note_feeders_of_peaks(&p);
    program->passes = p.passes;
    program->pass_count = p.pass_count;
}
