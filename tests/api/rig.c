#include "rig.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

swm_error error;

void assert_message(swm_status status, const char *words) {
    assert_int_equal(error.status, status);
    if (!strstr(error.message, words)) fail_msg("no '%s' in: %s", words, error.message);
}

int test_device(void) {
    const char *name = getenv("SWEEPMILL_TEST_DEVICE");
    int device = SWM_DEVICE_CPU;
    if (name && swm_device_parse(name, &device, NULL) != SWM_OK) abort();
    return device;
}

int place_count(void) { return test_device() == SWM_DEVICE_CPU ? 1 : 3; }

int rounds(void) {
    const char *asked = getenv("SWEEPMILL_TEST_ROUNDS");
    return test_device() == SWM_DEVICE_CPU ? 12 : asked ? (int)strtol(asked, NULL, 10) : 1;
}

int64_t random_below(int64_t limit) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)(state >> 24) % limit;
}

void *allocate(int64_t bytes) {
    void *memory = calloc(1, (size_t)bytes + 1);
    if (!memory) abort();
    return memory;
}

void *random_bytes(int64_t bytes) {
    unsigned char *data = allocate(bytes);
    for (int64_t i = 0; i < bytes; i++) data[i] = (unsigned char)random_below(256);
    return data;
}

void copy_and_wait(void *to, const void *from, int64_t bytes) {
    OK(swm_memory_copy(test_device(), to, from, bytes, &error));
    OK(swm_device_wait(test_device(), NULL, &error));
}

void *placed(swm_place place, const void *data, int64_t bytes) {
    void *copy = NULL;
    OK(swm_memory_allocate(test_device(), place, bytes, &copy, &error));
    if (data && place == SWM_ON_GPU) copy_and_wait(copy, data, bytes);
    if (data && place != SWM_ON_GPU) memcpy(copy, data, (size_t)bytes);
    return copy;
}

void free_placed(swm_place place, void *data) { swm_memory_free(test_device(), place, data); }

swm_options test_options(swm_place input) {
    swm_options options = SWM_OPTIONS_INIT;
    options.device = test_device();
    options.input = input;
    options.memory = 2 << 20; /* the stand-in takes time over each byte that is allocated */
    return options;
}

swm_plan *plan_with(const char *text, swm_layout layout, swm_options options) {
    swm_plan *plan = NULL;
    OK(swm_plan_create(text, &layout, &options, &plan, &error));
    return plan;
}

swm_plan *plan_for(const char *text, swm_layout layout) {
    return plan_with(text, layout, test_options(SWM_HOST));
}

static results no_results(const swm_plan *plan) {
    results all = {.count = swm_plan_output_count(plan)};
    assert_in_range(all.count, 1, MOST_OUTPUTS);
    for (int o = 0; o < all.count; o++) {
        all.of[o].type = swm_plan_output(plan, o)->shape.type;
        all.of[o].record_bytes = swm_plan_output(plan, o)->record_bytes;
    }
    return all;
}

void free_results(results *all) {
    for (int o = 0; o < all->count; o++) {
        free(all->of[o].values);
        free(all->of[o].indices);
        free(all->of[o].terms);
    }
}

static void *grown(void *memory, int64_t bytes) {
    void *larger = realloc(memory, (size_t)bytes + 1);
    if (!larger) abort();
    return larger;
}

static void append(result *output, const swm_buffer *buffer, swm_batch batch) {
    const int64_t records = output->records + buffer->records;
    const int64_t bytes = buffer->records * output->record_bytes;
    output->values = grown(output->values, records * output->record_bytes);
    output->indices = grown(output->indices, records * (int64_t)sizeof(int64_t));
    output->terms = grown(output->terms, records * (int64_t)sizeof(int64_t));
    char *end = output->values + output->records * output->record_bytes;
    if (buffer->place == SWM_ON_GPU)
        copy_and_wait(end, buffer->data, bytes);
    else
        memcpy(end, buffer->data, (size_t)bytes);
    for (; output->records < records; output->records++) {
        output->indices[output->records] = batch.first++;
        output->terms[output->records] = batch.terms;
    }
    output->ended = batch.ended;
}

double value_at(const result *output, int64_t index) {
    const void *values = output->values;
    switch (output->type) {
    case SWM_I16: return ((const int16_t *)values)[index];
    case SWM_I32: return ((const int32_t *)values)[index];
    case SWM_I64: return (double)((const int64_t *)values)[index];
    case SWM_F32: return ((const float *)values)[index];
    case SWM_F64: return ((const double *)values)[index];
    default: abort();
    }
}

static bool floats_agree(const result *got, const result *expected, double tolerance) {
    const int64_t count = got->records * got->record_bytes * 8 / swm_type_bits(got->type);
    double largest = 0;
    for (int64_t i = 0; i < count; i++) largest = fmax(largest, fabs(value_at(expected, i)));
    for (int64_t i = 0; i < count; i++) {
        const double x = value_at(got, i), y = value_at(expected, i);
        if (!(fabs(x - y) <= tolerance * largest) && !(isnan(x) && isnan(y))) return false;
    }
    return true;
}

void assert_agree(const results *got, const results *expected, double tolerance,
                  const char *label) {
    assert_int_equal(got->count, expected->count);
    for (int o = 0; o < got->count; o++) {
        const result *x = &got->of[o], *y = &expected->of[o];
        if (x->records != y->records)
            fail_msg("%s: output %d has %" PRId64 " records, not %" PRId64, label, o, x->records,
                     y->records);
        const size_t bytes = (size_t)(x->records * x->record_bytes);
        const bool is_float = x->type == SWM_F32 || x->type == SWM_F64;
        if (is_float && tolerance > 0 ? !floats_agree(x, y, tolerance)
                                      : bytes && memcmp(x->values, y->values, bytes) != 0)
            fail_msg("%s: output %d differs", label, o);
    }
}

results run_plan(const swm_plan *plan, const void *input, swm_place outputs) {
    results all = no_results(plan);
    swm_buffer buffers[MOST_OUTPUTS];
    for (int o = 0; o < all.count; o++) {
        const int64_t records = swm_plan_output(plan, o)->shape.records;
        buffers[o] = (swm_buffer){NULL, outputs, records == SWM_UNKNOWN ? 20000 : records, -1};
        buffers[o].data = placed(outputs, NULL, buffers[o].capacity * all.of[o].record_bytes);
    }
    OK(swm_run(plan, input, buffers, NULL, &error));
    for (int o = 0; o < all.count; o++) {
        append(&all.of[o], &buffers[o], (swm_batch){0});
        free_placed(outputs, buffers[o].data);
    }
    return all;
}

results reference(const char *text, swm_layout layout, const void *input) {
    swm_options options = SWM_OPTIONS_INIT;
    options.device = SWM_DEVICE_CPU;
    swm_plan *plan = plan_with(text, layout, options);
    const results all = run_plan(plan, input, SWM_HOST);
    swm_plan_destroy(plan);
    return all;
}

static void overwrite(void *user, const void *data) {
    static const char rubbish[FEEDER_BYTES] = {0x55};
    const feeder *self = user;
    if (self->input != SWM_ON_GPU)
        memset((void *)data, 0x55, FEEDER_BYTES);
    else if (swm_memory_copy(test_device(), (void *)data, rubbish, FEEDER_BYTES, NULL) ||
             swm_device_wait(test_device(), NULL, NULL))
        abort();
}

void feeder_open(feeder *self, const swm_plan *plan, swm_place input, swm_place output) {
    *self = (feeder){.plan = plan, .input = input, .output = output, .got = no_results(plan)};
    self->buffers = placed(input, NULL, (int64_t)FEEDER_BUFFERS * FEEDER_BYTES);
    swm_stream_options options = SWM_STREAM_OPTIONS_INIT;
    /* With a buffer to spare, room in the queue means that the oldest has been overwritten. */
    options.queue_depth = FEEDER_BUFFERS - 1;
    options.released = overwrite;
    options.user = self;
    OK(swm_stream_open(plan, &options, &self->stream, &error));
}

static void read_ready(feeder *self) {
    for (int o = 0; o < self->got.count; o++) {
        result *output = &self->got.of[o];
        swm_buffer buffer = {NULL, self->output, output->record_bytes > 64 ? 5 : 150, 0};
        buffer.data = placed(self->output, NULL, buffer.capacity * output->record_bytes);
        do {
            swm_batch batch;
            OK(swm_stream_read(self->stream, o, &buffer, &batch, &error));
            append(output, &buffer, batch);
        } while (buffer.records);
        free_placed(self->output, buffer.data);
    }
}

void feeder_await(feeder *self, unsigned events) {
    for (bool holds = false; !holds; read_ready(self)) {
        OK(swm_stream_wait(self->stream, events | SWM_EVENT_STALLED, 60, &error));
        holds = swm_stream_wait(self->stream, events, SWM_NO_WAIT, NULL) == SWM_OK;
    }
}

void feeder_push(feeder *self, const void *data, int64_t bytes) {
    assert_in_range(bytes, 0, FEEDER_BYTES);
    feeder_await(self, SWM_EVENT_ROOM);
    char *buffer = self->buffers + self->pushed++ % FEEDER_BUFFERS * FEEDER_BYTES;
    if (self->input == SWM_ON_GPU)
        OK(swm_memory_copy(test_device(), buffer, data, bytes, &error));
    else
        memcpy(buffer, data, (size_t)bytes);
    OK(swm_stream_push(self->stream, buffer, bytes, self->input, SWM_NO_WAIT, &error));
}

void feeder_push_cut(feeder *self, const void *data, int64_t bytes, int64_t most) {
    for (int64_t done = 0, count = 0; done < bytes; done += count) {
        count = random_below(1 + (random_below(4) ? most : 3));
        if (count > bytes - done) count = bytes - done;
        feeder_push(self, (const char *)data + done, count);
    }
}

swm_counters feeder_close(feeder *self) {
    swm_counters counters = SWM_COUNTERS_INIT;
    OK(swm_stream_finish(self->stream, &error));
    feeder_await(self, SWM_EVENT_IDLE);
    for (int o = 0; o < self->got.count; o++) assert_true(self->got.of[o].ended);
    OK(swm_stream_wait(self->stream, SWM_EVENT_FREE, 60, &error));
    swm_stream_counters(self->stream, &counters);
    assert_int_equal(counters.buffers_pushed, self->pushed);
    assert_int_equal(counters.buffers_released, self->pushed);
    swm_stream_close(self->stream);
    free_placed(self->input, self->buffers);
    return counters;
}
