#include "plan/draft.h"

#include "base/sizes.h"
#include "base/types.h"

swm_draft swm_draft_of_sink(int pass, int sink, swm_shape shape) {
    return (swm_draft){.pass = {.source_pass = pass,
                                .source_sink = sink,
                                .stop_record = SWM_ENDLESS,
                                .records = shape.records,
                                .encoding = shape.type,
                                .channels = shape.channels,
                                .samples = shape.samples},
                       .shape = shape,
                       .is_bare = true};
}

swm_draft swm_draft_of_input(const swm_layout *input) {
    swm_draft draft = swm_draft_of_sink(SWM_SOURCE_INPUT, 0, input->shape);
    draft.pass.big_endian = input->big_endian;
    draft.shape.type = swm_type_decoded(input->shape.type);
    return draft;
}

/* ---- What fits ---- */

static bool can_resize_both_ways(const swm_slide *along_records, const swm_slide *along_samples) {
    const swm_resize down = along_records->resize, across = along_samples->resize;
    return along_records->reduction == along_samples->reduction &&
           along_records->work == along_samples->work && swm_type_bytes(along_samples->work) <= 4 &&
           down.size < down.length && 2 * across.size <= across.length &&
           across.length >= SWM_FUSED_RESIZE_SAMPLES &&
           4 * swm_resize_most_taps(across) <= SWM_FUSED_RESIZE_SAMPLES;
}

static bool can_follow(const swm_slide *along_records, const swm_slide *along_samples) {
    if (along_records->kind == SWM_SLIDE_NONE) return true;
    if (along_records->kind == SWM_SLIDE_RESIZE && along_samples->kind == SWM_SLIDE_RESIZE)
        return can_resize_both_ways(along_records, along_samples);
    if (along_samples->kind != SWM_SLIDE_WINDOW) return false;
    if (along_records->kind == SWM_SLIDE_GROUP) return along_samples->terms <= SWM_SHORT_WINDOW;
    return along_records->kind == SWM_SLIDE_WINDOW &&
           along_records->terms <= SWM_FUSED_RECORD_WINDOW &&
           along_samples->terms <= SWM_FUSED_SAMPLE_WINDOW;
}

/* Constant ops give the same results after a transpose, but then their input is what is held.
 * Packed values have strides in half bytes, which a record cannot have. */
static bool can_transpose(const swm_draft *draft) {
    const swm_type source = draft->pass.encoding;
    return !draft->is_placed && source != SWM_I12P &&
           swm_type_bits(source) <= swm_type_bits(draft->shape.type);
}

bool swm_draft_can_take(const swm_draft *draft, const swm_step *step) {
    const swm_pass *pass = &draft->pass;
    const bool records_apart = !pass->along_records.kind && !pass->variety.size;
    const bool samples_apart = !pass->along_samples.kind && !pass->variety.size;
    const bool is_pointwise = records_apart && samples_apart;
    switch (step->kind) {
    case SWM_STEP_OP: return draft->op_count < SWM_PASS_OPS;
    case SWM_STEP_BASELINE:
        return is_pointwise && !pass->baseline && draft->op_count + 2 <= SWM_PASS_OPS;
    case SWM_STEP_CROP: return step->axes == SWM_AXIS_RECORDS ? records_apart : samples_apart;
    case SWM_STEP_TRANSPOSE: return can_transpose(draft);
    case SWM_STEP_SLIDE:
        if (step->axes == SWM_AXIS_RECORDS) return is_pointwise;
        return samples_apart && can_follow(&pass->along_records, &step->slide);
    case SWM_STEP_REDUCE:
    case SWM_STEP_HISTOGRAM: return true;
    case SWM_STEP_PEAKS: return draft->is_bare && pass->source_pass != SWM_SOURCE_INPUT;
    default: return is_pointwise;
    }
}

/* ---- Taking steps. A chain is copied to change it, since other drafts may share it. ---- */

static swm_op *own_ops(swm_script *script, swm_chain *chain) {
    const int64_t bytes = sizeof *chain->ops;
    swm_op *ops = swm_script_copy(script, chain->ops, chain->count * bytes, bytes);
    if (ops) chain->ops = ops;
    return ops;
}

static void append(swm_script *script, swm_draft *draft, swm_chain *chain, swm_op op) {
    swm_op *ops = own_ops(script, chain);
    if (ops) ops[chain->count++] = op;
    draft->op_count++;
}

static void shift_vectors(swm_script *script, swm_chain *chain, int64_t samples) {
    swm_op *ops = own_ops(script, chain);
    for (int i = 0; ops && i < chain->count; i++)
        if (ops[i].operands == SWM_OPERANDS_PER_SAMPLE)
            ops[i].vector =
                (const char *)ops[i].vector + samples * swm_type_bytes(ops[i].formula->operand);
}

static void crop_samples(swm_script *script, swm_draft *draft, const swm_step *step) {
    draft->pass.first_sample += step->start;
    draft->pass.samples = draft->shape.samples = step->stop - step->start;
    shift_vectors(script, &draft->pass.head, step->start);
    shift_vectors(script, &draft->pass.middle, step->start);
}

static void crop_records(swm_pass *pass, const swm_step *step) {
    pass->stop_record = swm_min(pass->stop_record, pass->first_record + step->stop);
    pass->first_record = swm_min(pass->stop_record, pass->first_record + step->start);
    pass->records = step->result.records;
}

static void measure_baseline(swm_script *script, swm_draft *draft, const swm_step *step) {
    swm_draft means = *draft;
    crop_samples(script, &means, step);
    if (step->op.formula) append(script, &means, &means.pass.head, step->op);
    means.shape.type = step->fold.input;
    swm_step mean = {.kind = SWM_STEP_REDUCE, .axes = SWM_AXIS_SAMPLES, .fold = step->fold};
    mean.result = (swm_shape){step->fold.output, means.shape.axes & ~(unsigned)SWM_AXIS_SAMPLES,
                              means.shape.records, means.shape.channels, 1};
    swm_draft_add_sink(script, &means, NULL, 0, &mean, -1);
    const swm_pass pass = swm_draft_finish(script, &means);
    draft->pass.baseline = swm_script_copy(script, &pass, sizeof pass, 0);
}

static swm_chain *last_chain(swm_pass *pass) {
    if (pass->along_samples.kind || pass->variety.size) return &pass->tail;
    return pass->along_records.kind ? &pass->middle : &pass->head;
}

void swm_draft_take(swm_script *script, swm_draft *draft, const swm_step *step) {
    swm_pass *pass = &draft->pass;
    const bool along_records = step->axes == SWM_AXIS_RECORDS;
    switch (step->kind) {
    case SWM_STEP_OP: append(script, draft, last_chain(pass), step->op); break;
    case SWM_STEP_BASELINE: measure_baseline(script, draft, step); break;
    case SWM_STEP_CROP:
        if (along_records)
            crop_records(pass, step);
        else
            crop_samples(script, draft, step);
        break;
    case SWM_STEP_TRANSPOSE:
        pass->is_transposed = true;
        pass->records = step->result.records;
        pass->samples = step->result.samples;
        break;
    case SWM_STEP_SLIDE:
        *(along_records ? &pass->along_records : &pass->along_samples) = step->slide;
        pass->keeps_tail = pass->keeps_tail || step->keeps_tail;
        break;
    default: pass->variety = step->variety; break;
    }
    draft->shape = step->result;
    draft->is_bare = false;
    if (step->kind != SWM_STEP_OP || step->op.operands != SWM_OPERANDS_CONSTANT)
        draft->is_placed = true;
}

/* ---- Ending ---- */

static swm_sink_kind sink_kind(const swm_step *end) {
    switch (end->kind) {
    case SWM_STEP_GROUPS: return SWM_SINK_GROUPS;
    case SWM_STEP_CYCLE: return SWM_SINK_CYCLE;
    case SWM_STEP_HISTOGRAM: return SWM_SINK_HISTOGRAM;
    case SWM_STEP_PEAKS: return SWM_SINK_PEAKS;
    default:
        return end->axes == SWM_AXIS_SAMPLES   ? SWM_SINK_SAMPLES
               : end->axes == SWM_AXIS_RECORDS ? SWM_SINK_RECORDS
                                               : SWM_SINK_ALL;
    }
}

int swm_draft_add_sink(swm_script *script, swm_draft *draft, const swm_step *ops, int op_count,
                       const swm_step *end, int output) {
    swm_sink *sink = &draft->pass.sinks[draft->pass.sink_count];
    *sink = (swm_sink){.kind = SWM_SINK_STORE,
                       .peak_column = -1,
                       .result = op_count ? ops[op_count - 1].result : draft->shape,
                       .output = output};
    sink->input = sink->result.type;
    for (int i = 0; i < op_count; i++) append(script, draft, &sink->chain, ops[i].op);
    if (end) {
        sink->kind = sink_kind(end);
        sink->fold = end->fold;
        sink->period = end->period;
        sink->keeps_tail = end->keeps_tail;
        sink->bins = end->bins;
        if (end->kind == SWM_STEP_HISTOGRAM) sink->peak_column = end->peak_column;
        sink->peaks = end->peaks;
        sink->result = end->result;
    }
    return draft->pass.sink_count++;
}

swm_pass swm_draft_finish(swm_script *script, const swm_draft *draft) {
    swm_pass pass = draft->pass;
    pass.row_type = draft->shape.type;
    pass.row_samples = draft->shape.samples;
    pass.rows = draft->shape.records;
    /* A crop of records may have followed the baseline. */
    swm_pass *means = pass.baseline ? swm_script_copy(script, pass.baseline, sizeof pass, 0) : NULL;
    if (means) {
        means->first_record = pass.first_record;
        means->stop_record = pass.stop_record;
        means->records = means->rows = means->sinks[0].result.records = pass.records;
        pass.baseline = means;
    }
    return pass;
}
