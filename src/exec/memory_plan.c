#include "exec/memory_plan.h"

#include "base/error.h"
#include "base/sizes.h"
#include "exec/runner.h"
#include "plan/bursts.h"
#include "plan/footprint.h"
#include "system/memory.h"

#include <string.h>

#define MIB (INT64_C(1) << 20)

/* A job spans this many times the records that it shares with the next, if memory allows. */
enum { SPAN_PER_OVERLAP = 8, LONG_OVERLAP = 256 };
/* A memo saves more time than large blocks do, so it is given up later. */
enum { BLOCKS_FOR_A_MEMO = 16 };

/* The bytes that each kind of block would like to have. */
typedef struct preferences {
    int64_t input, between, output;
    int64_t job;    /* of its main input */
    int64_t reread; /* the same, if a later pass reads that beside the job's results */
    int64_t spare;  /* the default budget, beyond the minimum */
} preferences;

typedef struct draft {
    swm_memory_plan *memory;
    const swm_program *program;
    const swm_backend *backend;
    preferences preferred;
    int64_t chunk;
    int64_t allowance; /* no block has more bytes, unless it holds the fewest records it can */
} draft;

/* The CPU's blocks stay in its caches. A GPU's are large, to hide the cost of launches and
 * transfers, but a short input still takes several uploads, so that they overlap. */
static preferences preferences_for(const swm_backend *backend, int64_t input_bytes, bool is_roomy) {
    if (backend->device != SWM_DEVICE_CPU)
        return (preferences){swm_clamp(input_bytes / 8, 2 * MIB, 32 * MIB),
                             is_roomy ? 1024 * MIB : 256 * MIB,
                             32 * MIB,
                             MIB * MIB,
                             MIB * MIB,
                             2048 * MIB};
    const int64_t cached = swm_min(backend->threads * (2 * MIB), 64 * MIB);
    const int64_t moved = swm_clamp(backend->threads * MIB, 4 * MIB, 32 * MIB);
    return (preferences){moved, cached, moved, backend->threads * (256 * MIB), cached, 512 * MIB};
}

static int64_t or_endless(int64_t records) {
    return records == SWM_UNKNOWN ? SWM_ENDLESS : records;
}

static int64_t place(int64_t *end, int64_t bytes) {
    const int64_t offset = *end;
    *end = swm_plus(offset, swm_round_up(bytes, SWM_ALIGNMENT));
    return offset;
}

static void place_buffer(draft *d, swm_record_buffer *buffer, const swm_geometry *geometry,
                         int64_t records) {
    *buffer = swm_record_buffer_for(geometry, records);
    buffer->offset = place(&d->memory->device_bytes, buffer->bytes);
}

/* ---- What readers ask of their sources, whatever the budget ---- */

static int64_t wanted_records(const draft *d, const swm_sink *sink) {
    return sink->output < 0 ? d->memory->sources[sink->source].wanted : 1;
}

static int64_t wanted_rows(const draft *d, const swm_pass *pass) {
    int64_t wanted = 1;
    if (swm_sliding_operator(pass))
        wanted =
            swm_pass_advance(pass, SPAN_PER_OVERLAP * swm_input_span(pass, &pass->inputs[0], 1));
    /* Each turn of a cycle reads and writes all of its state. */
    if (pass->sinks[0].kind == SWM_SINK_CYCLE) wanted = SPAN_PER_OVERLAP * pass->sinks[0].period;
    for (const swm_sink *sink = pass->sinks; sink < pass->sinks + pass->sink_count; sink++)
        if (swm_sink_keeps_rows(sink)) wanted = swm_max(wanted, wanted_records(d, sink));
    return wanted;
}

static void note_wishes(draft *d) {
    swm_memory_plan *memory = d->memory;
    for (int s = 0; s < d->program->source_count; s++) memory->sources[s].wanted = 1;
    for (int p = d->program->pass_count - 1; p >= 0; p--) {
        const swm_pass *pass = &d->program->passes[p];
        memory->passes[p].wanted_rows = wanted_rows(d, pass);
        for (const swm_input *input = pass->inputs; input < pass->inputs + pass->input_count;
             input++) {
            int64_t *wanted = &memory->sources[input->source].wanted;
            if (!input->is_transposed)
                *wanted =
                    swm_max(*wanted, swm_input_span(pass, input, memory->passes[p].wanted_rows));
        }
        for (int s = 0; s < pass->sink_count; s++) {
            const swm_sink *sink = &pass->sinks[s];
            memory->passes[p].sinks[s].first_slot = memory->slots;
            memory->slots += swm_sink_slots(sink);
            if (sink->output >= 0)
                memory->outputs[sink->output].has_running_result =
                    swm_has_running_result(d->program, pass, sink);
        }
    }
}

/* ---- Blocks, for one allowance ---- */

/* The records of `bytes` each in a block that would like `preferred` bytes and `wanted` records. */
static int64_t block_of(const draft *d, int64_t bytes, int64_t preferred, int64_t wanted) {
    if (bytes == 0) return SWM_ENDLESS;
    return swm_clamp(swm_max(preferred / bytes, wanted), 1, d->allowance / bytes);
}

/* Cuts a block down, if it is long enough, so that it leaves no group of a reader open and the
 * next one is aligned. */
static int64_t rounded(const draft *d, int source, int64_t block) {
    const swm_pass *reader = d->program->passes, *end = reader + d->program->pass_count;
    while (reader < end && reader->inputs[0].source != source) reader++;
    int64_t unit = reader < end ? swm_max(swm_pass_period(reader), 1) : 1;
    if (block / unit >= 128) unit *= 16;
    return block < unit ? block : block - block % unit;
}

static bool writes_in_place(const draft *d, const swm_sink *sink) {
    return sink->output >= 0 && !d->memory->route.is_stream && !d->memory->route.downloads;
}

/* The most results that a sink has room for at once. */
static int64_t room_of(const draft *d, const swm_sink *sink) {
    if (writes_in_place(d, sink)) return SWM_ENDLESS;
    const int64_t preferred = sink->output >= 0 ? d->preferred.output : d->preferred.between;
    const int64_t room =
        block_of(d, swm_record_bytes(&sink->result), preferred, wanted_records(d, sink));
    return room >= or_endless(sink->result.records) ? room : rounded(d, sink->source, room);
}

static int64_t rows_for_sinks(const draft *d, int p, int64_t rows) {
    const swm_pass *pass = &d->program->passes[p];
    for (const swm_sink *sink = pass->sinks; sink < pass->sinks + pass->sink_count; sink++) {
        const int64_t room = room_of(d, sink), bytes = swm_record_bytes(&sink->result);
        if (sink->kind == SWM_SINK_GROUPS) rows = swm_min(rows, swm_times(room, sink->period));
        if (swm_sink_keeps_rows(sink))
            rows = swm_min(rows,
                           swm_max(room, block_of(d, bytes, 0, d->memory->passes[p].wanted_rows)));
    }
    return rows;
}

/* Whether a later pass reads the same records, row by row, beside this one's results. */
static bool is_reread(const draft *d, int p) {
    const swm_program *program = d->program;
    const int main = program->passes[p].inputs[0].source;
    for (const swm_pass *later = &program->passes[p + 1];
         later <= &program->passes[program->sources[main].last_reader]; later++) {
        bool has_main = false, has_results = false;
        for (const swm_input *input = later->inputs; input < later->inputs + later->input_count;
             input++) {
            has_main |= input->source == main;
            has_results |= program->sources[input->source].pass == p &&
                           !program->sources[input->source].is_final;
        }
        if (has_main && has_results) return true;
    }
    return false;
}

static bool comes_whole(const draft *d, const swm_input *input) {
    return d->memory->sources[input->source].is_whole || input->is_transposed ||
           input->along[SWM_RECORDS].repeats;
}

static int64_t rows_of_job(const draft *d, int p) {
    const swm_pass *pass = &d->program->passes[p];
    const swm_input *main = &pass->inputs[0];
    const swm_source *source = &d->program->sources[main->source];
    /* The marks that guide a search for peaks are those of one whole block. */
    if (source->pass >= 0 && d->memory->passes[source->pass].sinks[source->sink].marks_offset >= 0)
        return d->memory->sources[main->source].block;
    const swm_shape read = {
        main->encoding, 0, 1,
        swm_max(main->along[SWM_CHANNELS].stop - main->along[SWM_CHANNELS].first, pass->channels),
        pass->samples};
    int64_t records = swm_max((is_reread(d, p) ? d->preferred.reread : d->preferred.job) /
                                  swm_max(swm_record_bytes(&read), 1),
                              swm_input_span(pass, main, d->memory->passes[p].wanted_rows));
    for (const swm_input *input = pass->inputs; input < pass->inputs + pass->input_count; input++)
        if (input->level == 0 && !comes_whole(d, input))
            records = swm_min(records, swm_plus(d->memory->sources[input->source].block,
                                                d->program->sources[input->source].lag));
    const swm_footprint *down = &swm_operator_along(pass, SWM_RECORDS)->footprint;
    if (d->chunk) records = swm_min(records, d->chunk);
    if (down->is_block) records = swm_max(records, down->step);
    int64_t rows =
        rows_for_sinks(d, p, swm_clamp(swm_pass_advance(pass, records), 1, or_endless(pass->rows)));
    /* Smaller jobs would work more of a long overlap twice, along either axis. */
    const int64_t overlap = pass->operator_count ? pass->operators[0].footprint.after : 0;
    const int64_t most = swm_plus(
        swm_job_scratch_bytes(d->backend, pass, 1),
        d->allowance * (overlap >= LONG_OVERLAP && !pass->operators[0].footprint.is_block ? 4 : 1));
    while (rows > 1 && swm_job_scratch_bytes(d->backend, pass, rows) > most)
        rows = swm_divide_up(rows, 2);
    /* Each job that took a part of a block's results would work out all of them. */
    return down->is_block && down->step > 1
               ? swm_max(rows, swm_min(down->per, or_endless(pass->rows)))
               : rows;
}

static int64_t results_of_job(const draft *d, const swm_pass *pass, const swm_sink *sink,
                              int64_t rows) {
    if (swm_sink_keeps_rows(sink)) return rows;
    switch (sink->kind) {
    case SWM_SINK_GROUPS: return swm_max(rows / sink->period, 1);
    case SWM_SINK_CYCLE: return swm_min(room_of(d, sink), sink->period);
    case SWM_SINK_PEAKS: /* room for a peak in every 64 values; more take several turns */
        return swm_clamp(swm_times(rows, pass->channels * pass->samples) / 64 + 1024, 1,
                         room_of(d, sink));
    default: return swm_slot_records(sink);
    }
}

static void place_output(draft *d, const swm_sink *sink, int64_t block) {
    swm_memory_plan *memory = d->memory;
    swm_output_memory *output = &memory->outputs[sink->output];
    const int64_t record_bytes = swm_record_bytes(&sink->result);
    output->block = block;
    if (writes_in_place(d, sink)) return;
    const int64_t total = swm_max(or_endless(sink->result.records), 1);
    output->capacity = swm_times(swm_min(SWM_RING, swm_divide_up(total, block)), block);
    /* Small results may pile up for a while before they are read. */
    if (memory->route.is_stream)
        output->capacity =
            swm_clamp(block_of(d, record_bytes, d->preferred.output, 1), output->capacity, total);
    const int64_t bytes = swm_times(output->capacity, record_bytes);
    output->offset = place(&memory->device_bytes, bytes);
    if (memory->route.downloads) output->staging_offset = place(&memory->pinned_bytes, bytes);
}

/* With room for twice the lag, what is kept can be moved to the front without overlapping itself.
 */
static int64_t buffer_records(const swm_source *source, int64_t block) {
    return swm_min(swm_plus(swm_times(2, source->lag), block), or_endless(source->shape.records));
}

static void place_sink(draft *d, int p, int s) {
    swm_memory_plan *memory = d->memory;
    const swm_pass *pass = &d->program->passes[p];
    const swm_sink *sink = &pass->sinks[s];
    const bool is_one_job = memory->passes[p].is_one_job, is_cycle = sink->kind == SWM_SINK_CYCLE;
    swm_sink_memory *own = &memory->passes[p].sinks[s];
    own->block = results_of_job(d, pass, sink, memory->passes[p].rows);
    own->state_offset = own->marks_offset = -1;
    if (!is_one_job || is_cycle || sink->kind == SWM_SINK_HISTOGRAM || memory->route.is_stream)
        own->state_offset =
            place(&memory->device_bytes, swm_times(swm_sink_slots(sink), swm_slot_bytes(sink)));
    if (swm_sink_finds_bursts(sink))
        own->state_offset = place(&memory->device_bytes, swm_burst_state_bytes(pass));
    if (sink->feeds_peaks && d->backend->device != SWM_DEVICE_CPU)
        own->marks_offset = place(
            &memory->device_bytes,
            swm_mark_bytes(swm_times(own->block, sink->result.channels * sink->result.samples)));
    if (sink->output >= 0) {
        place_output(d, sink, own->block);
        return;
    }
    swm_source_memory *results = &memory->sources[sink->source];
    const swm_geometry dense = swm_geometry_dense(&sink->result);
    results->block = own->block;
    results->is_whole =
        !is_cycle && sink->kind != SWM_SINK_PEAKS && (is_one_job || swm_sink_is_running(sink));
    place_buffer(d, &results->buffer, &dense,
                 buffer_records(&d->program->sources[sink->source], own->block));
}

/* Only a stream's jobs may be far shorter than the plan would like. */
static void place_memo(draft *d, const swm_pass *pass, swm_pass_memory *own) {
    own->memo = (swm_memo_size){0};
    if (!d->memory->route.is_stream || own->is_one_job || swm_pass_is_hollow(pass)) return;
    const swm_memo_size memo = d->backend->compute->memo_size(pass);
    if (memo.job_rows == 0 || memo.bytes > swm_times(BLOCKS_FOR_A_MEMO, d->allowance)) return;
    own->memo = memo;
    own->memo_offset = place(&d->memory->device_bytes, memo.bytes);
}

static void place_pass(draft *d, int p) {
    const swm_pass *pass = &d->program->passes[p];
    const swm_footprint *down = &swm_operator_along(pass, SWM_RECORDS)->footprint;
    swm_pass_memory *own = &d->memory->passes[p];
    bool all_come_whole = true;
    for (int i = 0; i < pass->input_count; i++) all_come_whole &= comes_whole(d, &pass->inputs[i]);
    own->rows = rows_of_job(d, p);
    own->carry_offset =
        down->carry_bytes ? place(&d->memory->device_bytes, swm_carry_bytes(pass)) : -1;
    memset(own->group_buffers, 0, sizeof own->group_buffers);
    own->is_one_job =
        all_come_whole && own->rows >= or_endless(pass->rows) && !swm_pass_keeps_tail(pass);
    place_memo(d, pass, own);
    for (int i = 0; down->is_group && i < pass->input_count; i++)
        if (!comes_whole(d, &pass->inputs[i]))
            place_buffer(d, &own->group_buffers[i],
                         &d->memory->sources[pass->inputs[i].source].buffer.geometry, down->terms);
    for (int s = 0; s < pass->sink_count; s++) place_sink(d, p, s);
}

/* Jobs run one after another and so share their scratch, but for the search for peaks, whose
 * findings must last while its readers work. */
static void place_scratch(draft *d) {
    swm_memory_plan *memory = d->memory;
    int64_t most = 0;
    for (int p = 0; p < d->program->pass_count; p++) {
        const swm_pass *pass = &d->program->passes[p];
        const int64_t bytes = swm_job_scratch_bytes(d->backend, pass, memory->passes[p].rows);
        if (pass->sinks[0].kind == SWM_SINK_PEAKS)
            memory->passes[p].scratch_offset = place(&memory->device_bytes, bytes);
        else
            most = swm_max(most, bytes);
    }
    const int64_t shared = place(&memory->device_bytes, most);
    for (int p = 0; p < d->program->pass_count; p++)
        if (d->program->passes[p].sinks[0].kind != SWM_SINK_PEAKS)
            memory->passes[p].scratch_offset = shared;
}

static void place_frames(draft *d) {
    swm_memory_plan *memory = d->memory;
    const swm_route *route = &memory->route;
    const swm_frame *frame = &route->frame;
    swm_source_memory *input = &memory->sources[0];
    const swm_source *source = &d->program->sources[0];
    const int64_t records = d->program->graph.input.shape.records;
    const int64_t total = swm_max(swm_divide_up(or_endless(records), frame->records), 1);
    const int64_t wanted = d->chunk ? d->chunk : input->wanted;
    int64_t frames = block_of(d, frame->bytes, d->chunk ? 0 : d->preferred.input,
                              swm_divide_up(wanted, frame->records));
    frames = frames >= total ? total : d->chunk ? frames : rounded(d, 0, frames);
    const int64_t blocks = swm_divide_up(total, frames);

    /* A buffer that is read in place may have any size. */
    input->block = route->is_host_bound ? swm_times(frames, frame->records) : SWM_ENDLESS;
    place_buffer(d, &input->buffer, &frame->geometry, buffer_records(source, source->lag));
    memory->block_bytes = swm_times(frames, frame->bytes);
    memory->upload_pitch = swm_round_up(memory->block_bytes + SWM_ALIGNMENT, SWM_ALIGNMENT);
    memory->upload_slots = d->backend->device == SWM_DEVICE_CPU ? 0 : swm_min(SWM_RING, blocks);
    const int64_t ring_bytes = swm_times(memory->upload_slots, memory->upload_pitch);
    memory->upload_offset = place(&memory->device_bytes, ring_bytes);
    if (route->stages_uploads) memory->staging_offset = place(&memory->pinned_bytes, ring_bytes);
    memory->lent_offset =
        place(&memory->pinned_bytes, swm_times(route->lent_buffers, memory->upload_pitch));
    if (route->is_stream)
        memory->partial_offset = place(&memory->device_bytes, frame->bytes + SWM_ALIGNMENT);
}

static void place_snapshots(draft *d) {
    for (int o = 0; o < d->program->graph.output_count; o++) {
        swm_output_memory *output = &d->memory->outputs[o];
        if (!output->has_running_result) continue;
        const int64_t bytes = swm_times(output->block, d->program->graph.outputs[o].record_bytes);
        output->snapshot_offset = place(&d->memory->device_bytes, bytes);
    }
}

static int64_t lay_out(draft *d, int64_t allowance) {
    swm_memory_plan *memory = d->memory;
    d->allowance = allowance;
    memory->device_bytes = memory->pinned_bytes = 0;
    memory->sources[0].is_whole = memory->route.is_whole;
    if (memory->route.is_whole)
        memory->sources[0].buffer.geometry = memory->route.frame.geometry;
    else
        place_frames(d);
    for (int p = 0; p < d->program->pass_count; p++) place_pass(d, p);
    place_scratch(d);
    if (memory->route.is_stream) place_snapshots(d);
    return swm_memory_plan_bytes(memory);
}

int64_t swm_memory_plan_bytes(const swm_memory_plan *memory) {
    return swm_plus(swm_plus(memory->device_bytes, memory->pinned_bytes),
                    swm_times(memory->slots, sizeof(swm_slot_count)));
}

swm_status swm_memory_plan_make(swm_memory_plan *memory, const swm_program *program,
                                const swm_backend *backend, const swm_route *route,
                                const swm_limits *limits, int64_t *minimum, swm_error *error) {
    *memory = (swm_memory_plan){.route = *route};
    memory->passes = swm_allocate(program->pass_count * (int64_t)sizeof(swm_pass_memory));
    memory->sources = swm_allocate(program->source_count * (int64_t)sizeof(swm_source_memory));
    if (!memory->passes || !memory->sources) return swm_out_of_memory(error);
    const swm_shape *input = &program->graph.input.shape;
    const int64_t input_bytes = swm_times(or_endless(input->records), swm_record_bytes(input));
    /* Each job ends with a GPU that is partly idle, so a large card takes an array in few. */
    const bool is_roomy = route->is_whole && limits->device_memory >= 24 * (1024 * MIB);
    draft d = {memory,        program, backend, preferences_for(backend, input_bytes, is_roomy),
               limits->chunk, 0};
    note_wishes(&d);

    *minimum = lay_out(&d, 0);
    const int64_t budget = limits->memory ? limits->memory : swm_plus(*minimum, d.preferred.spare);
    /* A long overlap sets the minimum, and a caller's budget can pay for blocks to match it. */
    const int64_t most =
        swm_max(swm_max(256 * MIB, d.preferred.between), swm_min(*minimum, limits->memory));
    for (int64_t allowance = most; allowance > 0; allowance = allowance * 3 / 4)
        if (lay_out(&d, allowance) <= budget && memory->device_bytes <= limits->device_memory)
            return SWM_OK;
    lay_out(&d, 0);
    return SWM_OK;
}

void swm_memory_plan_release(swm_memory_plan *memory) {
    swm_free(memory->passes);
    swm_free(memory->sources);
}
