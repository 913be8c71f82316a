/* A job's input goes through a stream twice, with the same gaps, resets and snapshots, but in other
 * pushes and blocks. Both must give the same indices, terms and counters, and the same values
 * unless floats are summed. If nothing was lost or reset, so must an unfused run on the whole
 * input. Each push lies at a fence, and is unmapped as it is released. */
#include "fenced.h"
#include "fuzzer.h"
#include "jobs.h"

#include "base/sizes.h"
#include "base/types.h"
#include "cuda/runtime/cache.h"
#include "plan/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { QUEUE_DEPTH = 2, BUFFERS = QUEUE_DEPTH + 2, MOST_EVENTS = 4 };

int64_t fuzz_accepted;

typedef struct life {
    const swm_plan *plan;
    bool is_exact;
    unsigned cuts; /* a seed; 0 for pushes that are as long as can be */
    swm_stream *stream;
    fenced buffers[BUFFERS];
    int64_t pushed, released;
    swm_hash seen[SWM_MOST_OUTPUTS + 1]; /* of each output, and of all else */
    swm_hash results[SWM_MOST_OUTPUTS];  /* the values alone, without snapshots */
    bool is_altered;                     /* by a gap or a reset */
    swm_error error;
} life;

#define TRY(call)                                                                                  \
    do {                                                                                           \
        if ((call) != SWM_OK) return self->error.status;                                           \
    } while (0)

static bool is_exact(swm_reduction reduction, swm_type type) {
    const bool adds = reduction == SWM_SUM || reduction == SWM_MEAN;
    return reduction != SWM_STD && (!adds || swm_type_is_integer(type));
}

static bool only_picks(const swm_operator *op) {
    return op->is->kind == SWM_OPERATOR_NEIGHBOURHOOD || op->is->kind == SWM_OPERATOR_FRAMES;
}

static bool sums_floats(const job *work) {
    swm_program *program = NULL;
    assert(swm_program_create(work->text, &work->layout, &work->options, &program, NULL) == SWM_OK);
    bool found = false;
    for (const swm_node *node = program->graph.nodes.first; node; node = node->next) {
        const swm_sink *sink = &node->sink;
        if (node->kind == SWM_NODE_OPERATOR && !only_picks(&node->op))
            found |= !is_exact(node->op.reduction, node->op.work);
        if (node->kind == SWM_NODE_SINK && sink->kind <= SWM_SINK_CHANNELS)
            found |= !is_exact(sink->fold.reduction, sink->fold.input);
    }
    swm_program_destroy(program);
    return found;
}

static void note(life *self, int topic, const void *data, int64_t bytes) {
    self->seen[topic] = swm_hash_bytes(self->seen[topic], data, (size_t)bytes);
}

static swm_status take(life *self, int o, bool is_snapshot, int64_t *records) {
    const swm_output *output = swm_plan_output(self->plan, o);
    const int64_t capacity = swm_max(capacity_of(output), 1), bytes = output->record_bytes;
    char *values = calloc((size_t)capacity, (size_t)bytes + 1);
    swm_buffer buffer = {values, SWM_HOST, capacity, 0};
    swm_batch batch = {0};
    const swm_status status =
        is_snapshot ? swm_stream_snapshot(self->stream, o, &buffer, NULL, &self->error)
                    : swm_stream_read(self->stream, o, &buffer, &batch, &self->error);
    normalise_floats(values, buffer.records * bytes, output->shape.type);
    for (int64_t r = 0; r < buffer.records; r++) {
        if (!is_snapshot)
            self->results[o] = swm_hash_bytes(self->results[o], values + r * bytes, (size_t)bytes);
        note(self, o, (int64_t[]){batch.first + r, batch.terms}, 2 * sizeof(int64_t));
        if (self->is_exact) note(self, o, values + r * bytes, bytes);
    }
    free(values);
    *records = buffer.records;
    return status;
}

/* Reads results until one of `events` holds. */
static swm_status await(life *self, unsigned events) {
    for (bool holds = false; !holds;) {
        TRY(swm_stream_wait(self->stream, events | SWM_EVENT_STALLED, 200, &self->error));
        holds = swm_stream_wait(self->stream, events, SWM_NO_WAIT, NULL) == SWM_OK;
        for (int o = 0; o < swm_plan_output_count(self->plan); o++)
            for (int64_t records = 1; records;) TRY(take(self, o, false, &records));
    }
    return SWM_OK;
}

static void release(void *user, const void *data) {
    life *self = user;
    const fenced *buffer = &self->buffers[self->released++ % BUFFERS];
    assert(data == buffer->data);
    fenced_destroy(buffer);
}

static swm_status push(life *self, const char *data, int64_t bytes) {
    const int64_t longest = 1 + bytes / 3;
    for (int64_t done = 0, count = bytes; done < bytes; done += count) {
        int lead = 0;
        if (self->cuts) {
            count = swm_min(rand_r(&self->cuts) % longest + 1, bytes - done);
            count = rand_r(&self->cuts) % 3 ? count : swm_min(count, 3);
            lead = rand_r(&self->cuts) % 2;
        }
        TRY(await(self, SWM_EVENT_ROOM));
        fenced *buffer = &self->buffers[self->pushed % BUFFERS];
        *buffer = fenced_create(swm_plan_device(self->plan), count, lead, 0);
        fenced_write(buffer, data + done);
        if (swm_stream_push(self->stream, buffer->data, count, buffer->place, 0, &self->error)) {
            fenced_destroy(buffer);
            return self->error.status;
        }
        self->pushed++;
    }
    return SWM_OK;
}

/* The call may be refused, as long as it is both times. */
static void interrupt(life *self, bool is_endless, unsigned *seed) {
    const int choice = rand_r(seed) % 4, output = rand_r(seed) % swm_plan_output_count(self->plan);
    int64_t records = rand_r(seed) % (2 << rand_r(seed) % 9);
    const swm_status status = choice == 0   ? swm_stream_reset(self->stream, output, NULL)
                              : choice == 1 ? take(self, output, true, &records)
                              : is_endless  ? swm_stream_gap(self->stream, records, NULL)
                                            : SWM_OK;
    self->is_altered |= status == SWM_OK && (choice == 0 || (choice > 1 && is_endless));
    note(self, SWM_MOST_OUTPUTS, &status, sizeof status);
}

static swm_status feed(life *self, const job *work, const char *input, int64_t bytes) {
    unsigned seed = work->seed;
    for (int events = rand_r(&seed) % MOST_EVENTS; events > 0; events--) {
        int64_t count = rand_r(&seed) % (bytes + 1);
        if (rand_r(&seed) % 2) count -= count % work->layout.record_stride;
        TRY(push(self, input, count));
        TRY(await(self, SWM_EVENT_IDLE));
        interrupt(self, work->layout.shape.records == SWM_UNKNOWN, &seed);
        input += count;
        bytes -= count;
    }
    TRY(push(self, input, bytes));
    TRY(swm_stream_finish(self->stream, &self->error));
    TRY(await(self, SWM_EVENT_IDLE));
    swm_counters got = SWM_COUNTERS_INIT;
    swm_stream_counters(self->stream, &got);
    const int64_t counts[] = {got.records_in, got.records_lost, got.records_left_over,
                              got.bytes_left_over, self->is_exact ? got.values_outside : 0};
    note(self, SWM_MOST_OUTPUTS, counts, sizeof counts);
    return SWM_OK;
}

/* False if the job is refused, or has no answer. */
static bool live(life *self, const job *work, int64_t bytes) {
    swm_plan *plan = plan_job(work);
    if (!plan) return false;
    self->plan = plan;
    self->is_exact = !sums_floats(work);
    const swm_stream_options options = {sizeof options, QUEUE_DEPTH, 0, NULL, release, self};
    char *input = input_bytes(bytes);
    swm_status status = swm_stream_open(plan, &options, &self->stream, &self->error);
    if (status == SWM_OK) status = feed(self, work, input, bytes);
    swm_stream_close(self->stream);
    swm_plan_destroy(plan);
    free(input);
    assert(self->released == self->pushed);
    if (status == SWM_OK || status == SWM_ERROR_DATA) return status == SWM_OK;
    fprintf(stderr, "%s\n", self->error.message);
    abort();
}

static void compare_with_run(const life *streamed, job work, int64_t bytes) {
    work.layout.shape.records = bytes / work.layout.record_stride;
    work.options.input = SWM_HOST;
    work.options.unfused = true;
    swm_plan *plan = strstr(work.text, "peaks") ? NULL : plan_job(&work);
    if (!plan) return;
    swm_buffer buffers[SWM_MOST_OUTPUTS];
    for (int o = 0; o < swm_plan_output_count(plan); o++) {
        const swm_output *output = swm_plan_output(plan, o);
        const int64_t records = output->shape.records;
        buffers[o] =
            (swm_buffer){input_bytes(records * output->record_bytes), SWM_HOST, records, 0};
    }
    char *input = input_bytes(bytes);
    assert(swm_run(plan, input, buffers, NULL, NULL) == SWM_OK);
    for (int o = 0; o < swm_plan_output_count(plan); o++) {
        const swm_output *output = swm_plan_output(plan, o);
        char *values = buffers[o].data;
        normalise_floats(values, buffers[o].records * output->record_bytes, output->shape.type);
        swm_hash hash = {0};
        for (int64_t r = 0; r < buffers[o].records; r++)
            hash = swm_hash_bytes(hash, values + r * output->record_bytes,
                                  (size_t)output->record_bytes);
        assert(hash == streamed->results[o]);
        free(values);
    }
    free(input);
    swm_plan_destroy(plan);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    job work;
    if (!read_job(data, size, true, &work)) return 0;
    const int64_t bytes = work.layout.shape.records * work.layout.record_stride;
    if (work.seed % 5) work.layout.shape.records = SWM_UNKNOWN;
    life cut = {.cuts = 1 + work.seed}, whole = {0};
    if (!live(&cut, &work, bytes)) return 0;
    work.options.chunk = work.options.memory = 0;
    assert(live(&whole, &work, bytes));
    /* After a sum of floats, even the number of peaks may differ. */
    for (int topic = 0; topic <= SWM_MOST_OUTPUTS; topic++)
        assert(cut.seen[topic] == whole.seen[topic] ||
               (!cut.is_exact && strstr(work.text, "peaks")));
    if (cut.is_exact && !cut.is_altered) compare_with_run(&cut, work, bytes);
    fuzz_accepted++;
    return 0;
}
