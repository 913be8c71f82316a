#include "series.h"

#include "input.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void describe_record(const reader *in, char *text, size_t capacity) {
    swm_shape shape = in->layout.shape;
    shape.axes &= ~(unsigned)SWM_AXIS_RECORDS;
    describe_shape(&shape, text, capacity);
    if (in->layout.big_endian) append_text(text, capacity, ", big-endian");
    if (shape.channels > 1 && in->layout.channel_stride < in->layout.sample_stride)
        append_text(text, capacity, ", interleaved");
}

static swm_status check_alike(const reader *first, const reader *next, swm_error *error) {
    char expected[128], found[128];
    describe_record(first, expected, sizeof expected);
    describe_record(next, found, sizeof found);
    if (strcmp(expected, found) == 0) return SWM_OK;
    return bad_file(error, "%s: its records (%s) differ from those of %s (%s)", next->name, found,
                    first->name, expected);
}

static void put_aside(series *all, int index) {
    if (index == 0 || all->readers[index]->live) return;
    reader_close(all->readers[index]);
    all->readers[index] = NULL;
}

/* Counts the bytes of file `index` in, and writes what there is to say about the join after it. */
static swm_status add_bytes(series *all, int index, char *note, size_t capacity, swm_error *error) {
    const reader *in = all->readers[index];
    if (in->bytes == SWM_UNKNOWN) all->bytes = SWM_UNKNOWN;
    if (all->bytes == SWM_UNKNOWN) return SWM_OK;
    if (__builtin_add_overflow(all->bytes, in->bytes, &all->bytes))
        return bad_file(error, "%s: the inputs claim a size beyond 2^63 bytes", in->name);
    const int64_t part = all->bytes % in->layout.record_stride;
    if (part && index + 1 < all->count)
        append_text(note, capacity, "it ends %" PRId64 " bytes into a record, which goes on in %s",
                    part, all->paths[index + 1]);
    return SWM_OK;
}

swm_status series_open(series *all, const char *const *paths, int count,
                       const read_options *options,
                       void (*note)(const char *name, const char *text), swm_error *error) {
    *all = (series){.paths = paths, .count = count, .options = *options};
    all->readers = calloc((size_t)count, sizeof(reader *));
    if (!all->readers) return no_memory(error);
    for (int i = 0; i < count; i++) {
        TRY(reader_open(paths[i], options, &all->readers[i], error));
        const reader *in = all->readers[i], *first = all->readers[0];
        char join[1024] = "";
        TRY(check_alike(first, in, error));
        TRY(add_bytes(all, i, join, sizeof join, error));
        if (note && *in->about.note && (i == 0 || strcmp(in->about.note, first->about.note) != 0))
            note(in->name, in->about.note);
        if (note && *join) note(in->name, join);
        if (note && i == 1 && first->about.placed)
            note(in->name, "its rows follow those of the first input, wherever it lies on the map");
        all->layout = first->layout;
        all->live |= in->live;
        put_aside(all, i);
    }
    all->layout.shape.records = SWM_UNKNOWN;
    if (count > 1) all->layout.shape.axes |= SWM_AXIS_RECORDS;
    if (all->bytes != SWM_UNKNOWN) {
        all->layout.shape.records = all->bytes / all->layout.record_stride;
        all->cut_bytes = all->bytes % all->layout.record_stride;
        all->bytes -= all->cut_bytes;
    }
    return SWM_OK;
}

static swm_status current_reader(series *all, reader **in, swm_error *error) {
    reader **slot = &all->readers[all->current];
    if (!*slot) {
        TRY(reader_open(all->paths[all->current], &all->options, slot, error));
        TRY(check_alike(all->readers[0], *slot, error));
    }
    *in = *slot;
    return SWM_OK;
}

static swm_status advance(series *all, const reader *in, int64_t bytes, swm_error *error) {
    all->position += bytes;
    if (in->ended) put_aside(all, all->current++);
    all->ended = all->current == all->count || all->position == all->bytes;
    if (all->ended && all->position < all->bytes)
        return bad_file(error, "%s: it, or an input before it, became shorter during the run",
                        input_name(all->paths[all->count - 1]));
    return SWM_OK;
}

swm_status series_read(series *all, char *to, int64_t capacity, int64_t *got, swm_error *error) {
    if (all->bytes != SWM_UNKNOWN) capacity = least(capacity, all->bytes - all->position);
    *got = 0;
    for (bool goes_on = true; goes_on && !all->ended;) {
        reader *in;
        int64_t bytes;
        TRY(current_reader(all, &in, error));
        TRY(reader_read(in, to + *got, capacity - *got, &bytes, error));
        *got += bytes;
        goes_on = in->ended;
        TRY(advance(all, in, bytes, error));
    }
    return SWM_OK;
}

swm_status series_map(series *all, int64_t capacity, mapping *window, swm_error *error) {
    const int64_t bytes = capacity - (all->position + capacity) % all->layout.record_stride;
    reader *in;
    *window = (mapping){0};
    if (bytes <= 0) return SWM_OK;
    TRY(current_reader(all, &in, error));
    *window = reader_map(in, bytes);
    return window->data ? advance(all, in, bytes, error) : SWM_OK;
}

void series_close(series *all) {
    for (int i = 0; all->readers && i < all->count; i++) reader_close(all->readers[i]);
    free((void *)all->readers);
    all->readers = NULL;
}
