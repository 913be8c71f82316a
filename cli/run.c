/* sweepmill run. This thread reads and writes, while the stream computes in the background. */
#include "commands.h"
#include "live.h"
#include "report.h"
#include "salvage.h"

#include <inttypes.h>

/* Once a push is taken, the one QUEUE_DEPTH before it is released, so its window is free. */
enum { QUEUE_DEPTH = 3, WINDOWS = QUEUE_DEPTH + 1 };

static const int64_t largest_window = 16 * MEBIBYTE;
static const double patience = 0.1; /* seconds between looks at Ctrl-C and the progress bar */
static const double grace = 0.5;    /* the most seconds of reading after Ctrl-C */

typedef struct run {
    job work;
    outputs out;
    swm_stream *stream;
    int threads; /* that compute on the CPU; 0 for a GPU */
    mapping windows[WINDOWS];
    int64_t window_bytes, windows_pushed;
    swm_place place; /* of lent buffers and `results`: a GPU reaches pinned memory fastest */
    void *results;
    int64_t results_bytes;
    bool ended[MOST_OUTPUTS];
    int ended_count;
    snapshots last; /* of a live input, just before its end */
    live_views views;
    progress meter;
} run;

static swm_status drain_output(run *self, int index, swm_error *error) {
    const int64_t record_bytes = swm_plan_output(self->work.plan, index)->record_bytes;
    swm_buffer buffer = {self->results, self->place,
                         self->results_bytes / greatest(record_bytes, 1), 1};
    while (buffer.records > 0 && !self->ended[index]) {
        swm_batch batch;
        TRY(swm_stream_read(self->stream, index, &buffer, &batch, error));
        if (buffer.records > 0) {
            make_way_for(&self->views, index);
            TRY(writer_place(&self->out.writers[index], batch.first, error));
            TRY(write_output(&self->out, index, buffer.data, buffer.records, error));
        }
        self->ended[index] = batch.ended;
        self->ended_count += batch.ended;
    }
    return SWM_OK;
}

/* Waits a little for results or for one of `events`, and writes the results that there are. */
static swm_status write_results(run *self, unsigned events, swm_error *error) {
    const swm_status status =
        swm_stream_wait(self->stream, events | SWM_EVENT_RESULTS, patience, error);
    if (status != SWM_TIMED_OUT) TRY(status);
    for (int i = 0; i < self->out.count; i++) TRY(drain_output(self, i, error));
    show_progress(&self->meter, self->work.input.position);
    return refresh_views(&self->views, error);
}

static swm_status borrow(run *self, void **data, int64_t *capacity, swm_error *error) {
    swm_status status;
    do {
        TRY(write_results(self, SWM_EVENT_LENDING, error));
        status = swm_stream_borrow(self->stream, data, capacity, SWM_NO_WAIT, error);
    } while (status == SWM_FULL);
    return status;
}

static swm_status push(run *self, const void *data, int64_t bytes, swm_place place,
                       swm_error *error) {
    swm_status status;
    while ((status = swm_stream_push(self->stream, data, bytes, place, SWM_NO_WAIT, error)) ==
           SWM_FULL)
        TRY(write_results(self, SWM_EVENT_ROOM, error));
    return status;
}

static bool is_complete(const run *self) { return self->ended_count == self->out.count; }

/* After a crop along records, the outputs may be complete long before the input ends. */
static bool wants_input(const run *self) {
    return !self->work.input.ended && !is_complete(self) && self->out.failure.status == SWM_OK;
}

static swm_status push_next_buffer(run *self, swm_error *error) {
    series *input = &self->work.input;
    void *data;
    int64_t capacity, got;
    TRY(borrow(self, &data, &capacity, error));
    TRY(outlast(&self->out, series_read(input, data, capacity, &got, error), error));
    while (got == 0 && !input->gap && wants_input(self) && !stop_requested()) {
        TRY(write_results(self, SWM_EVENT_IDLE, error));
        TRY(outlast(&self->out, series_read(input, data, capacity, &got, error), error));
    }
    return got ? push(self, data, got, self->place, error) : SWM_OK;
}

static swm_status declare_gap(run *self, swm_error *error) {
    series *input = &self->work.input;
    swm_status status;
    while ((status = swm_stream_gap(self->stream, input->gap, error)) == SWM_FULL)
        TRY(write_results(self, SWM_EVENT_IDLE, error));
    input->gap = 0;
    if (status != SWM_ERROR_PIPELINE) return status;
    APPEND(error->message, "; --join reads the input as one run all the same");
    return blame(input_name(input->paths[input->current]), error->status = SWM_ERROR_DATA, error);
}

/* A large file is pushed where it lies in the page cache; anything else is read into a buffer. */
static swm_status push_next(run *self, swm_error *error) {
    if (self->work.input.gap) TRY(declare_gap(self, error));
    mapping *window = &self->windows[self->windows_pushed % WINDOWS];
    unmap(window);
    TRY(series_map(&self->work.input, self->window_bytes,
                   swm_plan_input(self->work.plan)->record_stride, self->threads > 1, window,
                   error));
    if (!window->data) return push_next_buffer(self, error);
    self->windows_pushed++;
    TRY(write_results(self, SWM_EVENT_ROOM, error));
    return push(self, window->data, window->bytes, SWM_HOST, error);
}

/* After Ctrl-C, what has arrived may still wait in the pipe. */
static swm_status push_input(run *self, swm_error *error) {
    const series *input = &self->work.input;
    while (wants_input(self) && !stop_requested()) TRY(push_next(self, error));
    const double deadline = swm_now() + grace;
    for (int64_t before = -1;
         wants_input(self) && input->position > before && swm_now() < deadline;) {
        before = input->position;
        TRY(push_next(self, error));
    }
    return SWM_OK;
}

static swm_status finish_stream(run *self, swm_error *error) {
    if (is_complete(self)) return SWM_OK;
    if (self->out.live && self->out.count > 1) {
        while (swm_stream_wait(self->stream, SWM_EVENT_IDLE, SWM_NO_WAIT, NULL) == SWM_TIMED_OUT)
            TRY(write_results(self, SWM_EVENT_IDLE, error));
        TRY(write_results(self, SWM_EVENT_IDLE, error));
        take_snapshots(&self->last, self->stream, &self->out);
    }
    TRY(swm_stream_finish(self->stream, error));
    while (!is_complete(self)) TRY(write_results(self, SWM_EVENT_IDLE, error));
    return SWM_OK;
}

/* The stream has failed, but its earlier results can still be read. */
static swm_status salvage(run *self, swm_error *error) {
    for (int i = 0; i < self->out.count; i++) {
        TRY(outlast(&self->out, drain_output(self, i, error), error));
        if (!self->ended[i]) TRY(salvage_output(&self->last, &self->out, i, error));
    }
    return SWM_OK;
}

static bool keeps_any(const outputs *all) {
    for (int i = 0; i < all->count; i++)
        if (!all->file_of[i]->abandoned) return true;
    return false;
}

static void report_leftovers(const run *self, const swm_counters *counted) {
    const series *input = &self->work.input;
    const bool split = is_split(&self->work);
    const char *unit = split ? "sample" : "record";
    const int64_t cut =
        (split ? 0 : counted->bytes_left_over) + (input->ended ? input->cut_bytes : 0);
    const char *last = input->paths[input->count - 1];
    if ((stop_requested() || self->out.failure.status != SWM_OK) && keeps_any(&self->out))
        say("%s; the outputs hold the %" PRId64 " %s%s that had arrived%s",
            stop_requested() ? "interrupted" : "stopped", counted->records_in, unit,
            plural(counted->records_in),
            is_complete(self) ? "" : ", less any that a window or group was still waiting on");
    if (cut)
        say("warning: %s: the last record is cut short; its %" PRId64 " of %" PRId64
            " bytes are left out",
            input_name(last), cut, input->layout.record_stride);
    for (reader **in = input->readers; in < input->readers + input->count; in++)
        if (*in && (*in)->cut_line)
            say("warning: %s: line %" PRId64 " is cut short, and is left out", (*in)->name,
                (*in)->cut_line);
    if (counted->records_in == 0) say("the input holds no whole %s", unit);
    if (counted->records_left_over)
        say("%" PRId64 " record%s left over at the end, too few for a group or window",
            counted->records_left_over, plural(counted->records_left_over));
    if (counted->values_outside)
        say("%" PRId64 " value%s fell outside the histogram's range", counted->values_outside,
            plural(counted->values_outside));
}

static int count_threads(const swm_options *options) {
    return options->threads ? options->threads : swm_core_count();
}

/* The stream's threads share the copying of results, so a read has a part for each that fits its
 * cache. What that adds to the usual mebibyte comes out of the windows' half of the budget. */
static void size_buffers(run *self, int64_t budget) {
    const int64_t most = budget ? least(largest_window, budget / 16) : largest_window;
    self->results_bytes = greatest(least(self->threads * MEBIBYTE / 2, most), MEBIBYTE);
    const int64_t mapped = budget / 2 - (self->results_bytes - MEBIBYTE);
    self->window_bytes = budget ? least(largest_window, mapped / WINDOWS) : largest_window;
}

static swm_status open_stream(run *self, const swm_options *planning, swm_error *error) {
    const int device = swm_plan_device(self->work.plan);
    self->threads = device == SWM_DEVICE_CPU ? count_threads(planning) : 0;
    size_buffers(self, planning->memory);
    for (int i = 0; i < self->out.count; i++)
        self->results_bytes =
            greatest(self->results_bytes, swm_plan_output(self->work.plan, i)->record_bytes);
    self->place = device == SWM_DEVICE_CPU ? SWM_HOST : SWM_PINNED;
    TRY(swm_memory_allocate(device, self->place, self->results_bytes, &self->results, error));
    swm_stream_options options = SWM_STREAM_OPTIONS_INIT;
    options.queue_depth = options.lent_buffers = QUEUE_DEPTH;
    return swm_stream_open(self->work.plan, &options, &self->stream, error);
}

/* What memory a job needs follows from its records, which a damaged file may claim to be vast. */
static swm_status blame_records(const series *input, swm_status status, swm_error *error) {
    if (status != SWM_ERROR_MEMORY) return status;
    APPEND(error->message, "; its records have %" PRId64 " bytes, and explain shows the job's need",
           input->layout.record_stride);
    return blame(input_name(input->paths[0]), status, error);
}

static swm_status run_job(run *self, const arguments *call, swm_error *error) {
    const series *input = &self->work.input;
    catch_signals(count_standard_inputs(call) &&
                  !swm_is_terminal(SWM_STDIN)); /* opening reads, too */
    TRY(open_job(&self->work, call, error));
    catch_signals(input->live);
    watch_windows(self->windows, WINDOWS);
    TRY(open_outputs(&self->out, &self->work, call, error));
    TRY(blame_records(input, open_stream(self, &call->planning, error), error));
    TRY(start_views(&self->views, input, &self->out, self->stream, call->writing.every, error));
    self->meter = start_progress(input->bytes, !call->quiet && !self->out.to_terminal);
    TRY(outlast(&self->out, push_input(self, error), error));
    end_views(&self->views);
    for (reader **in = input->readers; in < input->readers + input->count; in++)
        if (*in) TRY(outlast(&self->out, (*in)->failure.status, &(*in)->failure));
    TRY(outlast(&self->out, finish_stream(self, error), error));
    swm_counters counted = SWM_COUNTERS_INIT;
    swm_stream_counters(self->stream, &counted);
    const swm_error *failure = &self->out.failure;
    if (failure->status == SWM_OK || counted.records_in > 0) {
        if (!is_complete(self)) TRY(salvage(self, error));
        TRY(publish_outputs(&self->out, error));
        report_leftovers(self, &counted);
    }
    if (failure->status != SWM_OK) return (*error = *failure).status;
    if (!call->quiet)
        show_closing_line(&self->meter, is_split(&self->work) ? 1 : counted.records_in,
                          input->position, swm_plan_device(self->work.plan));
    return SWM_OK;
}

swm_status run_command(const arguments *call, swm_error *error) {
    run self = {0};
    const swm_status status = run_job(&self, call, error);
    end_views(&self.views);
    if (self.stream) swm_stream_close(self.stream);
    for (int i = 0; i < WINDOWS; i++) unmap(&self.windows[i]);
    if (self.results) swm_memory_free(swm_plan_device(self.work.plan), self.place, self.results);
    free_snapshots(&self.last);
    close_outputs(&self.out);
    close_job(&self.work);
    return status;
}
