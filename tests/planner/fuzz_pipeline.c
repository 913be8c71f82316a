#include "fuzz_pipeline.h"

#include "base/memory.h"
#include "base/sizes.h"
#include "base/types.h"
#include "plan/program.h"

#undef NDEBUG
#include <assert.h>
#include <stdlib.h>
#include <string.h>

int64_t fuzz_programs;

/* What has been met on the way through a pass. */
typedef struct walk {
    swm_type type;
    int64_t samples;
    int ops, baselines;
} walk;

static void walk_chain(walk *w, swm_chain chain) {
    for (const swm_op *op = chain.ops; chain.count-- > 0; op++) {
        assert(op->formula->input == w->type);
        if (op->operands == SWM_OPERANDS_PER_SAMPLE && w->samples > 0) {
            const volatile char *vector = op->vector;
            (void)vector[w->samples * swm_type_bytes(op->formula->operand) - 1];
        }
        w->type = op->formula->output;
        w->ops++;
        w->baselines += op->operands == SWM_OPERANDS_PER_RECORD;
    }
}

static void walk_slide(walk *w, const swm_slide *slide) {
    if (!slide->kind) return;
    assert(slide->input == w->type && slide->terms >= 1 && slide->step >= 1);
    assert(slide->kind != SWM_SLIDE_WINDOW || slide->step == 1);
    assert(slide->kind != SWM_SLIDE_GROUP || slide->terms <= SWM_SMALL_GROUP);
    assert(slide->edge != SWM_EDGE_VALID || slide->before == 0);
    assert(slide->reduction != SWM_MEAN || slide->work == SWM_I32 || slide->work == slide->output);
    w->type = slide->output;
}

static void check_slides(const swm_pass *pass) {
    const swm_slide *down = &pass->along_records, *across = &pass->along_samples;
    assert(down->kind || pass->middle.count == 0);
    assert(!pass->variety.size || (!down->kind && !across->kind));
    if (!down->kind || !across->kind) return;
    if (across->kind == SWM_SLIDE_RESIZE) {
        assert(down->kind == SWM_SLIDE_RESIZE && down->work == across->work &&
               across->resize.length >=
                   swm_max(SWM_FUSED_RESIZE_SAMPLES, 2 * across->resize.size) &&
               4 * swm_resize_most_taps(across->resize) <= SWM_FUSED_RESIZE_SAMPLES);
        return;
    }
    assert(across->kind == SWM_SLIDE_WINDOW);
    assert(down->kind == SWM_SLIDE_GROUP
               ? across->terms <= SWM_SHORT_WINDOW
               : down->kind == SWM_SLIDE_WINDOW && down->terms <= SWM_FUSED_RECORD_WINDOW &&
                     across->terms <= SWM_FUSED_SAMPLE_WINDOW);
}

static void check_sink(const swm_pass *pass, const swm_sink *sink, walk *w) {
    w->type = pass->row_type;
    walk_chain(w, sink->chain);
    assert(sink->input == w->type);
    if (sink->kind == SWM_SINK_STORE)
        assert(sink->result.type == w->type && sink->result.samples == pass->row_samples);
    else if (sink->kind <= SWM_SINK_CYCLE)
        assert(sink->fold.input == w->type && sink->fold.output == sink->result.type);
    if (sink->kind == SWM_SINK_GROUPS || sink->kind == SWM_SINK_CYCLE ||
        sink->kind == SWM_SINK_PEAKS || sink->peak_column >= 0)
        assert(pass->sink_count == 1 && !pass->along_records.kind && !pass->along_samples.kind &&
               !pass->variety.size);
    if (sink->kind == SWM_SINK_PEAKS)
        assert(w->ops == 0 && pass->source_pass != SWM_SOURCE_INPUT && !pass->is_transposed);
    assert(swm_sink_state_bytes(pass, sink) >= 0);
}

static void check_pass(const swm_pass *pass, swm_shape source) {
    assert(pass->encoding == source.type && pass->channels == source.channels);
    assert(pass->first_sample + pass->samples <=
           (pass->is_transposed ? source.records : source.samples));
    assert(pass->first_record <= pass->stop_record);
    walk w = {swm_type_decoded(pass->encoding), pass->samples, 0, 0};
    walk_chain(&w, pass->head);
    assert(w.baselines == (pass->baseline != NULL));
    walk_slide(&w, &pass->along_records);
    walk_chain(&w, pass->middle);
    walk_slide(&w, &pass->along_samples);
    if (pass->variety.size) w.type = pass->variety.output;
    w.samples = pass->row_samples;
    walk_chain(&w, pass->tail);
    assert(w.type == pass->row_type);
    check_slides(pass);
    assert(pass->sink_count >= 1 && pass->sink_count <= SWM_PASS_SINKS);
    for (int i = 0; i < pass->sink_count; i++) check_sink(pass, &pass->sinks[i], &w);
    assert(w.ops <= SWM_PASS_OPS && w.baselines == (pass->baseline != NULL));
    assert(pass->records == SWM_UNKNOWN || pass->rows == swm_pass_rows(pass, pass->records, true));
    if (!pass->baseline) return;
    assert(pass->baseline->first_record == pass->first_record);
    check_pass(pass->baseline, source);
}

static void check_program(const swm_program *program) {
    int writers[SWM_MOST_OUTPUTS] = {0};
    for (int i = 0; i < program->pass_count; i++) {
        const swm_pass *pass = &program->passes[i];
        swm_shape source = program->input.shape;
        if (pass->source_pass != SWM_SOURCE_INPUT) {
            const swm_sink *from = &program->passes[pass->source_pass].sinks[pass->source_sink];
            assert(pass->source_pass < i && from->output < 0);
            source = from->result;
        }
        check_pass(pass, source);
        for (const swm_sink *sink = pass->sinks; sink < pass->sinks + pass->sink_count; sink++) {
            if (sink->output < 0) continue;
            writers[sink->output]++;
            assert(!memcmp(&sink->result, &program->outputs[sink->output].shape, sizeof source));
        }
    }
    for (int i = 0; i < program->output_count; i++) assert(writers[i] == 1);
}

static swm_layout layout_of(const uint8_t *settings) {
    static const int64_t lengths[] = {SWM_UNKNOWN, 0, 1, 3, 3, 100, 1000, INT64_C(1) << 26};
    swm_shape shape = {(swm_type)(settings[0] % SWM_INPUT_TYPES),
                       SWM_AXIS_SAMPLES | (settings[2] % 8 ? SWM_AXIS_RECORDS : 0), 1, 1,
                       llabs(lengths[settings[1] % 8])};
    if (shape.axes & SWM_AXIS_RECORDS) shape.records = lengths[settings[1] / 8 % 8];
    return (swm_layout){.size = sizeof(swm_layout), .shape = shape};
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < FUZZ_SETTINGS) return 0;
    static const cf32 values[100];
    const swm_binding bindings[] = {{"a", SWM_I16, 3, values}, {"b", SWM_CF32, 100, values}};
    swm_options options = SWM_OPTIONS_INIT;
    options.bindings = bindings;
    options.binding_count = SWM_COUNT(bindings);
    options.unfused = data[2] >= 192;
    options.device = data[2] % 2 ? SWM_DEVICE_CUDA : SWM_DEVICE_CPU;
    const swm_layout layout = layout_of(data);
    char *text = strndup((const char *)data + FUZZ_SETTINGS, size - FUZZ_SETTINGS);
    swm_program *program = NULL;
    swm_error error = {0};
    const swm_status status = swm_program_create(text, &layout, &options, &program, &error);
    free(text);
    if (status != SWM_OK) {
        assert(!program && error.status == status && error.message[0]);
        return 0;
    }
    check_program(program);
    swm_text explained = {0};
    swm_program_explain(program, &explained);
    swm_free(explained.chars);
    swm_program_destroy(program);
    fuzz_programs++;
    return 0;
}
