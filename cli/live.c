#include "live.h"

#include "report.h"

#include <stdlib.h>

/* Before the first push a reset changes nothing, but it is refused unless the result is running. */
static swm_status find_running(live_views *self, int index, swm_error *error) {
    const swm_output *output = self->all->writers[index].output;
    swm_buffer *snapshot = &self->views[index].snapshot;
    if (swm_stream_reset(self->stream, index, NULL) == SWM_ERROR_ARGUMENT ||
        output->shape.records <= 0 || output->record_bytes == 0)
        return SWM_OK;
    *snapshot = (swm_buffer){calloc((size_t)output->shape.records, (size_t)output->record_bytes),
                             SWM_HOST, output->shape.records, 0};
    return snapshot->data ? SWM_OK : no_memory(error);
}

swm_status start_views(live_views *self, const series *input, outputs *all, swm_stream *stream,
                       double every, swm_error *error) {
    self->reads_files = !input->live || input->count > 1;
    self->all = all;
    self->stream = stream;
    self->every = every;
    self->printing_due = self->files_due = swm_now() + every;
    for (int i = 0; every > 0 && i < all->count; i++) {
        TRY(find_running(self, i, error));
        all->writers[i].shows_latest = !self->views[i].snapshot.data;
    }
    return SWM_OK;
}

/* There may be no result yet, as with the greatest of no values. */
static bool take_snapshot(live_views *self, int index) {
    swm_buffer *snapshot = &self->views[index].snapshot;
    swm_counters counted = SWM_COUNTERS_INIT;
    swm_stream_counters(self->stream, &counted);
    return snapshot->data && counted.records_in > 0 && self->all->writers[index].records == 0 &&
           swm_stream_snapshot(self->stream, index, snapshot, NULL, NULL) == SWM_OK;
}

static bool shares_file(const live_views *self, int first, int index) {
    return self->all->file_of[index] == &self->all->files[first];
}

/* A file is rewritten only if there is something to show of every output in it. */
static bool has_news(live_views *self, int first) {
    const destination *to = &self->all->files[first];
    const writer *out = &self->all->writers[first];
    if (!shares_file(self, first, first) || to->is_stream || to->abandoned) return false;
    if (out->format->traits & WRITES_A_PAIR) return false; /* two files cannot change as one */
    self->views[first].snapshot.records = 0;
    if (out->copy && out->records > 0) return true;
    for (int i = first; i < self->all->count; i++)
        if (shares_file(self, first, i) && !take_snapshot(self, i)) return false;
    return true;
}

static swm_status open_view(live_views *self, int index, const destination *to, swm_error *error) {
    const writer *real = &self->all->writers[index];
    view *one = &self->views[index];
    one->out = (writer){.name = real->name,
                        .format = real->format,
                        .fd = real->fd < 0 ? -1 : to->fd,
                        .path = to->draft,
                        .output = real->output,
                        .pipeline = real->pipeline,
                        .source = real->source,
                        .input_name = real->input_name,
                        .options = real->options,
                        .is_column = real->is_column};
    if (real->next_column)
        one->out.next_column = &self->views[real->next_column - self->all->writers].out;
    TRY(writer_open(&one->out, error));
    return real->records > 0 ? blame(real->name, real->copy(real, &one->out, error), error)
                             : SWM_OK;
}

static swm_status write_file(live_views *self, int first, swm_error *error) {
    for (int i = first; i < self->all->count; i++) {
        view *one = &self->views[i];
        if (shares_file(self, first, i) && one->snapshot.records > 0)
            TRY(writer_write(&one->out, one->snapshot.data, one->snapshot.records, error));
    }
    for (int i = first; i < self->all->count; i++)
        if (shares_file(self, first, i)) TRY(writer_finish(&self->views[i].out, error));
    self->views[first].is_written = true;
    return SWM_OK;
}

static swm_status open_file(live_views *self, int first, swm_error *error) {
    const writer *real = &self->all->writers[first];
    view *one = &self->views[first];
    one->has_file = true;
    TRY(blame(real->name, find_destination(&one->file, MOST_OUTPUTS + first, real->name, error),
              error));
    TRY(blame(real->name, open_destination(&one->file, true, error), error));
    for (int i = first; i < self->all->count; i++)
        if (shares_file(self, first, i)) TRY(open_view(self, i, &one->file, error));
    /* The libraries of those formats do not bear two threads. Unlike a pipe, files can wait. */
    return self->reads_files && real->format->traits & WRITES_BY_SEEKING
               ? write_file(self, first, error)
               : SWM_OK;
}

static swm_status place_file(live_views *self, int first, bool replaces, swm_error *error) {
    view *one = &self->views[first];
    if (!one->is_written) TRY(write_file(self, first, error));
    TRY(blame(one->file.name, complete_destination(&one->file, error), error));
    TRY(blame(one->file.name, rename_draft(&one->file, replaces, error), error));
    one->is_placed = true;
    return SWM_OK;
}

static void *paint(void *context) {
    live_views *self = context;
    for (int i = 0; i < self->all->count; i++) {
        view *one = &self->views[i];
        const bool is_blank = one->out.records == 0 && one->snapshot.records == 0;
        if (one->has_file && one->failure.status == SWM_OK && !is_blank)
            place_file(self, i, self->all->force || one->is_placed, &one->failure);
    }
    self->is_painting = false;
    return NULL;
}

static void clear_away(live_views *self) {
    swm_thread_join(&self->painter);
    self->painter = (swm_thread){0};
    for (int i = 0; i < self->all->count; i++) writer_close(&self->views[i].out);
    for (int i = 0; i < self->all->count; i++) {
        view *one = &self->views[i];
        if (!one->has_file) continue;
        self->all->files[i].is_ours |= one->is_placed;
        if (one->failure.status != SWM_OK && !one->has_warned) {
            say("warning: the live view is not up to date: %s", one->failure.message);
            one->has_warned = true;
        }
        close_destination(&one->file);
        one->has_file = one->is_written = false;
        one->failure.status = SWM_OK;
    }
}

void make_way_for(live_views *self, int index) {
    if (self->every == 0 || !self->is_painting) return;
    const file_format *format = self->all->writers[index].format;
    for (int i = 0; format->traits & WRITES_BY_SEEKING && i < self->all->count; i++)
        if (self->views[i].has_file && self->all->writers[i].format == format) clear_away(self);
}

static bool is_due(double *due, double every) {
    const double now = swm_now();
    if (now < *due) return false;
    *due = (now - *due < every ? *due : now) + every;
    return true;
}

swm_status refresh_views(live_views *self, swm_error *error) {
    if (self->every == 0) return SWM_OK;
    const bool prints = is_due(&self->printing_due, self->every);
    for (int i = 0; prints && i < self->all->count; i++)
        if (self->all->writers[i].takes_turns && take_snapshot(self, i))
            TRY(print_snapshot(self->all, i, &self->views[i].snapshot, error));
    if (self->is_painting) return SWM_OK;
    clear_away(self);
    if (!is_due(&self->files_due, self->every)) return SWM_OK;
    for (int i = 0; i < self->all->count; i++)
        if (has_news(self, i)) open_file(self, i, &self->views[i].failure);
    self->is_painting = true;
    if (!swm_thread_start(&self->painter, paint, self)) paint(self);
    return SWM_OK;
}

void end_views(live_views *self) {
    if (self->every == 0) return;
    clear_away(self);
    for (int i = 0; i < self->all->count; i++) free(self->views[i].snapshot.data);
    self->every = 0;
}
