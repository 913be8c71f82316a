#include "plan/program.h"

#include "base/error.h"
#include "plan/footprint.h"
#include "system/memory.h"
#include "system/process.h"

#include <stdio.h>

swm_status swm_program_create(const char *text, const swm_layout *input, const swm_options *options,
                              swm_program **program, swm_error *error) {
    *program = NULL;
    swm_program *made = swm_allocate(sizeof *made);
    if (!made) return swm_out_of_memory(error);
    const unsigned precision = swm_widen_long_double(); /* for the design of filters */
    const swm_status status = swm_graph_build(&made->graph, text, input, options, error);
    swm_restore_long_double(precision);
    if (status == SWM_OK)
        *program = made;
    else
        swm_program_destroy(made);
    return status;
}

bool swm_reads_only_finals(const swm_program *program, const swm_pass *pass) {
    for (int i = 0; i < pass->input_count; i++)
        if (!program->sources[pass->inputs[i].source].is_final) return false;
    return true;
}

bool swm_has_running_result(const swm_program *program, const swm_pass *pass,
                            const swm_sink *sink) {
    return swm_sink_is_running(sink) || swm_reads_only_finals(program, pass);
}

static bool has_uneven_terms(const swm_program *program, const swm_pass *pass,
                             const swm_sink *sink) {
    if (swm_sink_is_running(sink)) return sink->kind == SWM_SINK_CYCLE;
    return swm_pass_keeps_tail(pass) || (!swm_sliding_operator(pass) &&
                                         program->sources[pass->inputs[0].source].has_uneven_terms);
}

static bool shares_terms(const swm_program *program, const swm_pass *pass, const swm_sink *sink) {
    const swm_input *main = &pass->inputs[0];
    return sink->result.records != 1 &&
           (sink->kind == SWM_SINK_HISTOGRAM || program->sources[main->source].shares_terms);
}

static void describe_sources(swm_program *program) {
    for (int p = 0; p < program->pass_count; p++) {
        const swm_pass *pass = &program->passes[p];
        for (const swm_input *input = pass->inputs; input < pass->inputs + pass->input_count;
             input++) {
            swm_source *source = &program->sources[input->source];
            source->last_reader = p;
            source->lag = swm_max(source->lag, input->lag);
        }
        for (const swm_sink *sink = pass->sinks; sink < pass->sinks + pass->sink_count; sink++) {
            if (sink->output >= 0) continue;
            swm_source *results = &program->sources[sink->source];
            results->is_final = swm_has_running_result(program, pass, sink);
            results->has_uneven_terms = has_uneven_terms(program, pass, sink);
            results->shares_terms = shares_terms(program, pass, sink);
        }
    }
}

swm_status swm_program_fuse(swm_program *program, const swm_fusion *fusion, swm_error *error) {
    swm_script *script = &program->graph.script;
    script->error = error;
    swm_fuse(program, fusion);
    if (script->status == SWM_OK) swm_find_lags(program);
    if (script->status == SWM_OK) describe_sources(program);
    return script->status;
}

void swm_program_destroy(swm_program *program) {
    if (program) swm_arena_free(program->graph.script.arena);
    swm_free(program);
}

bool swm_find_gap_obstacle(const swm_program *program, char *words, size_t capacity) {
    for (const swm_pass *pass = program->passes; pass < program->passes + program->pass_count;
         pass++) {
        if (swm_reads_only_finals(program, pass)) continue;
        if (swm_sink_finds_bursts(&pass->sinks[0])) {
            (void)snprintf(words, capacity, "peaks along records");
            return true;
        }
        if (!swm_pass_keeps_records(pass) || swm_pass_skips_gaps(pass)) continue;
        const swm_operator *sliding = swm_sliding_operator(pass);
        if (pass->inputs[0].is_transposed)
            (void)snprintf(words, capacity, "transpose");
        else if (sliding && !sliding->footprint.skips_gaps)
            (void)snprintf(words, capacity, "%s%s", sliding->is->noun,
                           sliding->axes == SWM_AXIS_RECORDS ? " along records" : "");
        else
            (void)snprintf(words, capacity, "a shift, diff or formula that takes in other records");
        return true;
    }
    return false;
}
