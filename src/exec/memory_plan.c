#include "exec/memory_plan.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "exec/job.h"

#define MIB (INT64_C(1) << 20)

/* A job spans this many times the records that it shares with the next, if memory allows. */
enum { SPAN_PER_OVERLAP = 8 };

/* The bytes that each kind of block would like to have. */
typedef struct preferences {
    int64_t input, between, output;
    int64_t job;   /* of its source; on the CPU, few enough that a run can be cancelled */
    int64_t spare; /* the default budget, beyond the minimum */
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
static preferences preferences_for(const swm_backend *backend, int64_t input_bytes) {
    if (backend->device != SWM_DEVICE_CPU)
        return (preferences){swm_clamp(input_bytes / 8, 2 * MIB, 32 * MIB), 256 * MIB, 32 * MIB,
                             MIB * MIB, 2048 * MIB};
    const int64_t cached = swm_min(backend->threads * (2 * MIB), 64 * MIB);
    const int64_t moved = swm_clamp(backend->threads * MIB, 4 * MIB, 32 * MIB);
    return (preferences){moved, cached, moved, backend->threads * (256 * MIB), 512 * MIB};
}

static int64_t or_endless(int64_t records) {
    return records == SWM_UNKNOWN ? SWM_ENDLESS : records;
}

static int64_t place(int64_t *end, int64_t bytes) {
    const int64_t offset = *end;
    *end = swm_plus(offset, swm_round_up(bytes, SWM_ALIGNMENT));
    return offset;
}

static void place_shelf(draft *d, swm_record_buffer *buffer, const swm_geometry *geometry,
                        int64_t records) {
    *buffer = swm_record_buffer_for(geometry, records);
    buffer->offset = place(&d->memory->device_bytes, buffer->bytes);
}

static swm_source_plan *source_of(const draft *d, const swm_pass *pass) {
    if (pass->source_pass == SWM_SOURCE_INPUT) return &d->memory->input;
    return &d->memory->passes[pass->source_pass].sinks[pass->source_sink].results;
}

/* ---- What readers ask of their sources, whatever the budget ---- */

/* The rows by which `records` more records advance a pass, roughly. */
static int64_t rows_of_records(const swm_pass *pass, int64_t records) {
    const swm_slide *slide = &pass->along_records;
    if (slide->kind == SWM_SLIDE_RESIZE)
        return swm_divide_up(swm_times(records, slide->resize.size),
                             swm_max(slide->resize.length, 1));
    return slide->kind == SWM_SLIDE_NONE ? records : swm_divide_up(records, slide->step);
}

static int64_t wanted_records(const draft *d, const swm_source_plan *source) {
    int64_t wanted = 1;
    for (int p = source->first_reader; p >= 0; p = d->memory->passes[p].next_reader) {
        const swm_pass *pass = &d->program->passes[p];
        if (pass->is_transposed) continue;
        wanted = swm_max(wanted, swm_pass_most_records(pass, d->memory->passes[p].wanted_rows));
    }
    return wanted;
}

static int64_t wanted_rows(const draft *d, int p) {
    const swm_pass *pass = &d->program->passes[p];
    int64_t wanted = 1;
    if (swm_pass_has_window(pass))
        wanted = rows_of_records(pass, SPAN_PER_OVERLAP * swm_pass_most_records(pass, 1));
    /* Each turn of a cycle reads and writes all of its state. */
    if (pass->sinks[0].kind == SWM_SINK_CYCLE) wanted = SPAN_PER_OVERLAP * pass->sinks[0].period;
    for (int s = 0; s < pass->sink_count; s++) {
        const swm_sink_kind kind = pass->sinks[s].kind;
        if (kind == SWM_SINK_STORE || kind == SWM_SINK_SAMPLES)
            wanted = swm_max(wanted, wanted_records(d, &d->memory->passes[p].sinks[s].results));
    }
    return wanted;
}

static void find_running_sink(const draft *d, int p, int s, swm_output_plan *output) {
    output->running_pass = -1;
    while (p != SWM_SOURCE_INPUT) {
        const swm_pass *pass = &d->program->passes[p];
        if (swm_sink_is_running(&pass->sinks[s]))
            *output = (swm_output_plan){.running_pass = p, .running_sink = s};
        p = pass->source_pass;
        s = pass->source_sink;
    }
}

static void describe_sinks(draft *d, int p) {
    const swm_pass *pass = &d->program->passes[p];
    for (int s = 0; s < pass->sink_count; s++) {
        const swm_sink *sink = &pass->sinks[s];
        swm_sink_plan *plan = &d->memory->passes[p].sinks[s];
        plan->results.first_reader = -1;
        plan->record_bytes = swm_record_bytes(&sink->result);
        plan->state_bytes = swm_sink_state_bytes(pass, sink);
        plan->slots = sink->kind == SWM_SINK_CYCLE ? sink->period : 1;
        plan->first_tally = d->memory->tallies;
        d->memory->tallies += plan->slots;
        if (sink->output >= 0) find_running_sink(d, p, s, &d->memory->outputs[sink->output]);
    }
}

static void link_readers(draft *d) {
    d->memory->input.first_reader = -1;
    for (int p = 0; p < d->program->pass_count; p++) describe_sinks(d, p);
    for (int p = d->program->pass_count - 1; p >= 0; p--) {
        const swm_pass *pass = &d->program->passes[p];
        swm_source_plan *source = source_of(d, pass);
        d->memory->passes[p].next_reader = source->first_reader;
        d->memory->passes[p].wanted_rows = wanted_rows(d, p);
        source->first_reader = p;
        if (pass->is_transposed)
            source->tail = or_endless(swm_source_records(d->program, pass));
        else if (swm_pass_has_window(pass))
            source->tail = swm_max(source->tail, swm_pass_most_records(pass, 1));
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
static int64_t rounded(const draft *d, const swm_source_plan *source, int64_t block) {
    const int reader = source->first_reader;
    const int64_t period = reader < 0 ? 0 : swm_pass_period(&d->program->passes[reader]);
    int64_t unit = swm_max(period, 1);
    if (block / unit >= 128) unit *= 16;
    return block < unit ? block : block - block % unit;
}

static bool writes_in_place(const draft *d, const swm_sink *sink) {
    return sink->output >= 0 && !d->memory->route.is_stream && !d->memory->route.downloads;
}

/* The most results that a sink has room for at once. */
static int64_t room_of(const draft *d, const swm_sink *sink, const swm_sink_plan *plan) {
    if (writes_in_place(d, sink)) return SWM_ENDLESS;
    const int64_t preferred = sink->output >= 0 ? d->preferred.output : d->preferred.between;
    const int64_t room =
        block_of(d, plan->record_bytes, preferred, wanted_records(d, &plan->results));
    return room >= or_endless(sink->result.records) ? room : rounded(d, &plan->results, room);
}

static int64_t rows_for_sinks(const draft *d, int p, int64_t rows) {
    const swm_pass *pass = &d->program->passes[p];
    const swm_pass_plan *plan = &d->memory->passes[p];
    for (int s = 0; s < pass->sink_count; s++) {
        const swm_sink *sink = &pass->sinks[s];
        const int64_t room = room_of(d, sink, &plan->sinks[s]);
        const int64_t bytes = plan->sinks[s].record_bytes;
        if (sink->kind == SWM_SINK_GROUPS) rows = swm_min(rows, swm_times(room, sink->period));
        if (sink->kind == SWM_SINK_STORE || sink->kind == SWM_SINK_SAMPLES)
            rows = swm_min(rows, swm_max(room, block_of(d, bytes, 0, plan->wanted_rows)));
    }
    return rows;
}

static int64_t job_bytes(const draft *d, const swm_pass *pass, int64_t rows) {
    return swm_plus(swm_job_scratch_bytes(d->backend, pass, rows),
                    swm_job_baseline_bytes(pass, rows));
}

static int64_t rows_of_job(const draft *d, int p) {
    const swm_pass *pass = &d->program->passes[p];
    const swm_source_plan *source = source_of(d, pass);
    const swm_shape read = {pass->encoding, 0, 1, pass->channels, pass->samples};
    int64_t records = swm_max(d->preferred.job / swm_max(swm_record_bytes(&read), 1),
                              swm_pass_most_records(pass, d->memory->passes[p].wanted_rows));
    if (!source->is_whole && !pass->is_transposed)
        records = swm_min(records, swm_plus(source->block, source->tail));
    if (d->chunk) records = swm_min(records, d->chunk);

    int64_t rows = swm_clamp(rows_of_records(pass, records), 1, or_endless(pass->rows));
    rows = rows_for_sinks(d, p, rows);
    const int64_t most = swm_plus(job_bytes(d, pass, 1), d->allowance);
    while (rows > 1 && job_bytes(d, pass, rows) > most) rows = swm_divide_up(rows, 2);
    return rows;
}

static int64_t results_of_job(const draft *d, int p, int s) {
    const swm_pass *pass = &d->program->passes[p];
    const swm_pass_plan *plan = &d->memory->passes[p];
    const swm_sink *sink = &pass->sinks[s];
    const int64_t room = room_of(d, sink, &plan->sinks[s]);
    switch (sink->kind) {
    case SWM_SINK_STORE:
    case SWM_SINK_SAMPLES: return plan->rows;
    case SWM_SINK_GROUPS: return swm_max(plan->rows / sink->period, 1);
    case SWM_SINK_CYCLE: return swm_min(room, sink->period);
    case SWM_SINK_PEAKS: /* room for a peak in every 64 values; more take several turns */
        return swm_clamp(swm_times(plan->rows, pass->channels * pass->samples) / 64 + 1024, 1,
                         room);
    default: return 1;
    }
}

static void place_output(draft *d, const swm_sink *sink, const swm_sink_plan *plan) {
    swm_memory_plan *memory = d->memory;
    swm_output_plan *output = &memory->outputs[sink->output];
    output->block = plan->results.block;
    if (writes_in_place(d, sink)) return;
    const int64_t total = swm_max(or_endless(sink->result.records), 1);
    const int64_t blocks = swm_min(SWM_RING, swm_divide_up(total, output->block));
    output->capacity = swm_times(blocks, output->block);
    /* Small results may pile up for a while before they are read. */
    if (memory->route.is_stream)
        output->capacity = swm_clamp(block_of(d, plan->record_bytes, d->preferred.output, 1),
                                     output->capacity, total);
    const int64_t bytes = swm_times(output->capacity, plan->record_bytes);
    output->offset = place(&memory->device_bytes, bytes);
    if (memory->route.downloads) output->staging_offset = place(&memory->pinned_bytes, bytes);
}

/* With room for two tails, one can be moved to the front without overlapping itself. */
static int64_t buffer_records(const swm_source_plan *source, int64_t block, int64_t total) {
    return swm_min(swm_plus(swm_times(2, source->tail), block), or_endless(total));
}

static void place_sink(draft *d, int p, int s) {
    const swm_sink *sink = &d->program->passes[p].sinks[s];
    const swm_pass_plan *pass = &d->memory->passes[p];
    swm_sink_plan *plan = &d->memory->passes[p].sinks[s];
    swm_source_plan *results = &plan->results;
    const bool is_cycle = sink->kind == SWM_SINK_CYCLE;
    results->block = results_of_job(d, p, s);
    results->is_whole = !is_cycle && sink->kind != SWM_SINK_PEAKS &&
                        (pass->is_one_job || swm_sink_is_running(sink));
    if (!pass->is_one_job || is_cycle || sink->kind == SWM_SINK_HISTOGRAM ||
        d->memory->route.is_stream)
        plan->state_offset =
            place(&d->memory->device_bytes, swm_times(plan->slots, plan->state_bytes));
    else
        plan->state_offset = -1;
    plan->marks_offset = -1;
    if (sink->feeds_peaks && d->backend->device != SWM_DEVICE_CPU)
        plan->marks_offset =
            place(&d->memory->device_bytes,
                  swm_mark_bytes(
                      swm_times(results->block, sink->result.channels * sink->result.samples)));

    if (sink->output >= 0) {
        place_output(d, sink, plan);
        return;
    }
    const swm_geometry dense = swm_geometry_dense(&sink->result);
    place_shelf(d, &results->buffer, &dense,
                buffer_records(results, results->block, sink->result.records));
}

static void place_pass(draft *d, int p) {
    const swm_pass *pass = &d->program->passes[p];
    const swm_source_plan *source = source_of(d, pass);
    swm_pass_plan *plan = &d->memory->passes[p];
    const bool comes_whole = source->is_whole || pass->is_transposed;
    plan->rows = rows_of_job(d, p);
    plan->is_one_job = comes_whole && plan->rows >= or_endless(pass->rows) && !pass->keeps_tail &&
                       !pass->sinks[0].keeps_tail;
    if (pass->along_records.kind == SWM_SLIDE_GROUP && !comes_whole)
        place_shelf(d, &plan->pocket, &source->buffer.geometry, pass->along_records.terms);
    for (int s = 0; s < pass->sink_count; s++) place_sink(d, p, s);
}

/* Jobs run one after another and so share their memory, but for the search for peaks, which must
 * last while its readers work. */
static void place_job_memory(draft *d) {
    swm_memory_plan *memory = d->memory;
    int64_t most = 0;
    for (int p = 0; p < d->program->pass_count; p++) {
        const swm_pass *pass = &d->program->passes[p];
        if (pass->sinks[0].kind != SWM_SINK_PEAKS) continue;
        memory->passes[p].scratch_offset =
            place(&memory->device_bytes, job_bytes(d, pass, memory->passes[p].rows));
    }
    for (int p = 0; p < d->program->pass_count; p++) {
        const swm_pass *pass = &d->program->passes[p];
        if (pass->sinks[0].kind == SWM_SINK_PEAKS) continue;
        swm_pass_plan *plan = &memory->passes[p];
        int64_t end = memory->device_bytes;
        plan->scratch_offset = place(&end, swm_job_scratch_bytes(d->backend, pass, plan->rows));
        plan->baseline_offset = place(&end, swm_job_baseline_bytes(pass, plan->rows));
        most = swm_max(most, end);
    }
    memory->device_bytes = swm_max(memory->device_bytes, most);
}

static void place_frames(draft *d) {
    swm_memory_plan *memory = d->memory;
    const swm_route *route = &memory->route;
    const swm_frame *frame = &route->frame;
    swm_source_plan *input = &memory->input;
    const int64_t records = d->program->input.shape.records;
    const int64_t total = swm_max(swm_divide_up(or_endless(records), frame->records), 1);
    const int64_t wanted = d->chunk ? d->chunk : wanted_records(d, input);
    int64_t frames = block_of(d, frame->bytes, d->chunk ? 0 : d->preferred.input,
                              swm_divide_up(wanted, frame->records));
    frames = frames >= total ? total : d->chunk ? frames : rounded(d, input, frames);
    const int64_t blocks = swm_divide_up(total, frames);

    /* A buffer that is read in place may have any size. */
    input->block = route->is_host_bound ? swm_times(frames, frame->records) : SWM_ENDLESS;
    place_shelf(d, &input->buffer, &frame->geometry, buffer_records(input, input->tail, records));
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
    for (int o = 0; o < d->program->output_count; o++) {
        swm_output_plan *output = &d->memory->outputs[o];
        if (output->running_pass < 0) continue;
        const int64_t bytes = swm_times(output->block, d->program->outputs[o].record_bytes);
        output->snapshot_offset = place(&d->memory->device_bytes, bytes);
    }
}

static int64_t lay_out(draft *d, int64_t allowance) {
    swm_memory_plan *memory = d->memory;
    d->allowance = allowance;
    memory->device_bytes = memory->pinned_bytes = 0;
    memory->input.is_whole = memory->route.is_whole;
    if (memory->route.is_whole)
        memory->input.buffer.geometry = memory->route.frame.geometry;
    else
        place_frames(d);
    for (int p = 0; p < d->program->pass_count; p++) place_pass(d, p);
    place_job_memory(d);
    if (memory->route.is_stream) place_snapshots(d);
    return swm_memory_plan_bytes(memory);
}

int64_t swm_memory_plan_bytes(const swm_memory_plan *memory) {
    return swm_plus(swm_plus(memory->device_bytes, memory->pinned_bytes),
                    swm_times(memory->tallies, sizeof(swm_tally)));
}

swm_status swm_memory_plan_make(swm_memory_plan *memory, const swm_program *program,
                                const swm_backend *backend, const swm_route *route,
                                const swm_limits *limits, int64_t *minimum, swm_error *error) {
    *memory = (swm_memory_plan){.route = *route};
    memory->passes = swm_allocate(program->pass_count * (int64_t)sizeof(swm_pass_plan));
    if (!memory->passes) return swm_out_of_memory(error);
    const swm_shape *input = &program->input.shape;
    const int64_t input_bytes = swm_times(or_endless(input->records), swm_record_bytes(input));
    draft d = {memory, program, backend, preferences_for(backend, input_bytes), limits->chunk, 0};
    link_readers(&d);

    *minimum = lay_out(&d, 0);
    const int64_t budget = limits->memory ? limits->memory : swm_plus(*minimum, d.preferred.spare);
    for (int64_t allowance = 256 * MIB; allowance > 0; allowance = allowance * 3 / 4)
        if (lay_out(&d, allowance) <= budget && memory->device_bytes <= limits->device_memory)
            return SWM_OK;
    lay_out(&d, 0);
    return SWM_OK;
}

void swm_memory_plan_release(swm_memory_plan *memory) { swm_free(memory->passes); }
