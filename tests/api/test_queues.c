/* A stream's buffers and queues: waiting, stalling, lending, failing and closing. */
#include "rig.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SAMPLES = 1000, RECORD = 2 * SAMPLES, RECORDS = 400, DEPTH = 2 };

typedef struct fixture {
    swm_plan *plan;
    swm_stream *stream;
    char *data;
    _Atomic int released;
    _Atomic bool is_out_of_order;
} fixture;

/* The tests push the data in ascending pieces. */
static void note_release(void *user, const void *data) {
    static _Thread_local const char *last;
    fixture *self = user;
    if (self->released++ && (const char *)data <= last) self->is_out_of_order = true;
    last = data;
}

/* The budget holds far fewer records than the data has. */
static void open_fixture(fixture *self, const char *text, int64_t records, int lent_buffers) {
    swm_options options = test_options(SWM_HOST);
    options.memory = 512 << 10;
    options.threads = 1;
    *self = (fixture){.data = random_bytes((int64_t)RECORDS * RECORD)};
    self->plan = plan_with(text, swm_layout_dense(SWM_I16, records, SAMPLES), options);
    const swm_stream_options settings = {sizeof settings, DEPTH, lent_buffers, NULL,
                                         note_release,    self};
    OK(swm_stream_open(self->plan, &settings, &self->stream, &error));
}

static void close_fixture(fixture *self) {
    swm_stream_close(self->stream);
    swm_plan_destroy(self->plan);
    free(self->data);
}

static swm_status push(fixture *self, int64_t first, int64_t records, double timeout) {
    return swm_stream_push(self->stream, self->data + first * RECORD, records * RECORD, SWM_HOST,
                           timeout, &error);
}

static void stall(fixture *self) {
    OK(push(self, 0, RECORDS - 2, SWM_NO_WAIT));
    OK(push(self, RECORDS - 2, 1, SWM_NO_WAIT));
    OK(swm_stream_wait(self->stream, SWM_EVENT_STALLED, 60, &error));
}

/* Gives the records of output 0, or NULL on a failure. */
static void *read_to_the_end(void *argument) {
    const fixture *self = argument;
    char *all = allocate((int64_t)RECORDS * RECORD);
    swm_batch batch = {0};
    for (int64_t done = 0; !batch.ended;) {
        swm_buffer buffer = {all + done * RECORD, SWM_HOST, RECORDS - done, 0};
        if (swm_stream_wait(self->stream, SWM_EVENT_RESULTS, 60, NULL) ||
            swm_stream_read(self->stream, 0, &buffer, &batch, NULL)) {
            free(all);
            return NULL;
        }
        done += buffer.records;
    }
    return all;
}

static void assert_reader_got_the_data(const fixture *self, pthread_t reader) {
    void *all = NULL;
    pthread_join(reader, &all);
    assert_non_null(all);
    assert_memory_equal(all, self->data, (size_t)RECORDS * RECORD);
    free(all);
}

static void unread_results_stall_the_input_and_nothing_is_lost(void **state) {
    (void)state;
    fixture self;
    open_fixture(&self, "accumulate(1, max)", SWM_UNKNOWN, 0);
    stall(&self);
    FAILS(push(&self, RECORDS - 1, 1, SWM_NO_WAIT), SWM_FULL, "full");
    FAILS(push(&self, RECORDS - 1, 1, 0.01), SWM_FULL, "full");
    FAILS(swm_stream_wait(self.stream, SWM_EVENT_IDLE | SWM_EVENT_FREE, 0.01, &error),
          SWM_TIMED_OUT, "timed out");

    pthread_t reader;
    assert_int_equal(pthread_create(&reader, NULL, read_to_the_end, &self), 0);
    OK(push(&self, RECORDS - 1, 1, SWM_FOREVER));
    OK(swm_stream_finish(self.stream, &error));
    assert_reader_got_the_data(&self, reader);
    OK(swm_stream_wait(self.stream, SWM_EVENT_FREE, 60, &error));
    swm_counters counters = SWM_COUNTERS_INIT;
    swm_stream_counters(self.stream, &counters);
    assert_true(counters.longest_hold >= 0.02);
    assert_int_equal(self.released, 3);
    assert_false(self.is_out_of_order);
    close_fixture(&self);
}

static void a_stalled_stream_gives_snapshots_and_closes(void **state) {
    (void)state;
    fixture self;
    open_fixture(&self, "{ all: accumulate(1, max), total: sum }", SWM_UNKNOWN, 0);
    stall(&self);
    int64_t total = 0, terms = 0;
    OK(swm_stream_snapshot(self.stream, 1, &(swm_buffer){&total, SWM_HOST, 1, 0}, &terms, &error));
    assert_in_range(terms, 1, RECORDS - 2);
    for (int64_t i = 0; i < terms * SAMPLES; i++) total -= ((int16_t *)(void *)self.data)[i];
    assert_int_equal(total, 0);

    swm_status status = SWM_OK;
    for (int i = 0; i < 100000 && status == SWM_OK; i++)
        status = swm_stream_gap(self.stream, 1, &error);
    FAILS(status, SWM_FULL, "read the results");
    OK(swm_stream_finish(self.stream, &error));
    close_fixture(&self);
    assert_int_equal(self.released, 2);
}

static void lent_buffers_hold_whole_records_and_come_back(void **state) {
    (void)state;
    fixture self;
    open_fixture(&self, "accumulate(1, max)", SWM_UNKNOWN, 2);
    void *first = NULL, *second = NULL, *third = NULL;
    int64_t bytes = 0;
    OK(swm_stream_borrow(self.stream, &first, &bytes, SWM_NO_WAIT, &error));
    OK(swm_stream_borrow(self.stream, &second, &bytes, SWM_NO_WAIT, &error));
    FAILS(swm_stream_borrow(self.stream, &third, &bytes, 0.001, &error), SWM_FULL, "lent");
    assert_true(bytes >= RECORD && bytes % RECORD == 0);
    FAILS(swm_stream_push(self.stream, first, bytes + 1, SWM_HOST, 0, &error), SWM_ERROR_ARGUMENT,
          "past the end");
    OK(swm_stream_push(self.stream, first, 0, SWM_HOST, SWM_FOREVER, &error));
    OK(swm_stream_push(self.stream, second, 0, SWM_HOST, SWM_FOREVER, &error));
    FAILS(swm_stream_push(self.stream, first, 0, SWM_HOST, 0, &error), SWM_ERROR_ARGUMENT, "once");

    pthread_t reader;
    assert_int_equal(pthread_create(&reader, NULL, read_to_the_end, &self), 0);
    for (int64_t done = 0, total = (int64_t)RECORDS * RECORD; done < total; done += bytes) {
        OK(swm_stream_borrow(self.stream, &first, &bytes, SWM_FOREVER, &error));
        bytes = bytes - 1 < total - done ? bytes - 1 : total - done;
        memcpy(first, self.data + done, (size_t)bytes);
        OK(swm_stream_push(self.stream, first, bytes, SWM_HOST, SWM_FOREVER, &error));
    }
    OK(swm_stream_finish(self.stream, &error));
    assert_reader_got_the_data(&self, reader);
    close_fixture(&self);
}

static void a_tight_budget_lends_fewer_buffers(void **state) {
    (void)state;
    fixture self;
    open_fixture(&self, "accumulate(1, max)", SWM_UNKNOWN, 1000);
    void *data = NULL;
    int64_t bytes = 0, lent = 0;
    while (swm_stream_borrow(self.stream, &data, &bytes, SWM_NO_WAIT, NULL) == SWM_OK)
        lent += bytes;
    assert_in_range(lent, RECORD, 512 << 10);
    close_fixture(&self);
}

static void a_wrong_call_changes_nothing(void **state) {
    (void)state;
    fixture self;
    open_fixture(&self, "max(samples)", 3, 0);
    int16_t greatest[3];
    swm_buffer buffer = {greatest, SWM_HOST, 3, 0};
    void *data = NULL;
    int64_t bytes = 0;
    FAILS(push(&self, 0, 4, 0), SWM_ERROR_ARGUMENT, "past the 3 records");
    FAILS(push(&self, 0, -1, 0), SWM_ERROR_ARGUMENT, "size");
    FAILS(push(&self, 0, 1, NAN), SWM_ERROR_ARGUMENT, "NaN");
    FAILS(swm_stream_push(self.stream, self.data, 1, (swm_place)7, 0, &error), SWM_ERROR_ARGUMENT,
          "swm_place");
    FAILS(swm_stream_gap(self.stream, INT64_MAX, &error), SWM_ERROR_ARGUMENT, "past");
    FAILS(swm_stream_borrow(self.stream, &data, &bytes, 0, &error), SWM_ERROR_ARGUMENT, "lent");
    FAILS(swm_stream_read(self.stream, 1, &buffer, NULL, &error), SWM_ERROR_ARGUMENT, "no output");
    FAILS(swm_stream_reset(self.stream, 0, &error), SWM_ERROR_ARGUMENT, "running");
    FAILS(swm_stream_snapshot(self.stream, 0, &buffer, NULL, &error), SWM_ERROR_ARGUMENT,
          "running");
    FAILS(swm_stream_wait(self.stream, 0, 0, &error), SWM_ERROR_ARGUMENT, "SWM_EVENT");
    FAILS(swm_stream_finish(NULL, &error), SWM_ERROR_ARGUMENT, "NULL");

    OK(swm_stream_push(self.stream, self.data, 1, SWM_HOST, 0, &error));
    OK(swm_stream_gap(self.stream, 0, &error));
    OK(swm_stream_push(self.stream, self.data + 1, 2 * RECORD - 1, SWM_HOST, 0, &error));
    OK(swm_stream_finish(self.stream, &error));
    FAILS(push(&self, 2, 1, 0), SWM_ERROR_ARGUMENT, "finished");
    OK(swm_stream_wait(self.stream, SWM_EVENT_IDLE, 60, &error));
    swm_batch batch;
    OK(swm_stream_read(self.stream, 0, &buffer, &batch, &error));
    assert_true(buffer.records == 2 && batch.first == 0 && batch.ended);
    close_fixture(&self);
}

static void a_forked_child_is_told_that_the_stream_is_not_its_own(void **state) {
    (void)state;
    fixture self;
    open_fixture(&self, "max(samples)", 3, 0);
    const pid_t child = fork();
    if (child == 0) {
        const bool is_told = push(&self, 0, 1, SWM_FOREVER) && strstr(error.message, "forked");
        swm_stream_close(self.stream);
        _exit(!is_told);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    close_fixture(&self);
}

static void a_failure_keeps_earlier_results_and_releases_every_buffer(void **state) {
    (void)state;
    fixture self;
    open_fixture(&self, "{ each: max(samples), none: accumulate(9) | max }", SWM_UNKNOWN, 0);
    OK(push(&self, 0, 3, 0));
    OK(swm_stream_finish(self.stream, &error));
    FAILS(swm_stream_wait(self.stream, SWM_EVENT_IDLE, 60, &error), SWM_ERROR_DATA,
          "max of nothing");
    int16_t greatest[3];
    swm_buffer buffer = {greatest, SWM_HOST, 3, 0};
    OK(swm_stream_read(self.stream, 0, &buffer, NULL, &error));
    assert_int_equal(buffer.records, 3);
    FAILS(swm_stream_read(self.stream, 0, &buffer, NULL, &error), SWM_ERROR_DATA, "max of nothing");
    FAILS(push(&self, 3, 1, 0), SWM_ERROR_DATA, "max of nothing");
    close_fixture(&self);
    assert_int_equal(self.released, 1);
}

static void what_needs_the_count_of_records_fails_if_fewer_come(void **state) {
    (void)state;
    const char *texts[] = {"transpose", "resize(records=2)"};
    for (int i = 0; i < COUNT(texts); i++) {
        fixture self;
        open_fixture(&self, texts[i], 5, 0);
        OK(push(&self, 0, 4, 0));
        OK(swm_stream_finish(self.stream, &error));
        FAILS(swm_stream_wait(self.stream, SWM_EVENT_IDLE, 60, &error), SWM_ERROR_DATA,
              "planned for 5 records, but the input ended after 4");
        close_fixture(&self);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unread_results_stall_the_input_and_nothing_is_lost),
        cmocka_unit_test(a_stalled_stream_gives_snapshots_and_closes),
        cmocka_unit_test(lent_buffers_hold_whole_records_and_come_back),
        cmocka_unit_test(a_tight_budget_lends_fewer_buffers),
        cmocka_unit_test(a_wrong_call_changes_nothing),
        cmocka_unit_test(a_forked_child_is_told_that_the_stream_is_not_its_own),
        cmocka_unit_test(a_failure_keeps_earlier_results_and_releases_every_buffer),
        cmocka_unit_test(what_needs_the_count_of_records_fails_if_fewer_come),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
