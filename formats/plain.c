/* Records that lie in a file or a pipe as they are. */
#include "reader.h"

#include <stdlib.h>
#include <string.h>

enum { PIECE_BYTES = 1 << 18, RUN_BYTES = 1 << 12 };

mapping reader_map(reader *in, int64_t bytes, bool is_shared) {
    const int64_t offset = in->start + in->position;
    swm_file_facts file;
    if (in->refill || in->file_bytes == SWM_UNKNOWN || bytes > in->bytes - in->position ||
        !swm_examine(in->fd, &file) || file.bytes < offset + bytes)
        return (mapping){0};
    /* One thread cannot fill in page tables as fast as many read, so those take the faults of
     * cached pages themselves. But a disk is best read in order, and ahead of the work. */
    const bool is_eager = !is_shared || !swm_is_cached(in->fd, offset + bytes - 1);
    mapping window = {swm_map(in->fd, offset, bytes, is_eager), bytes, input_name(in->path)};
    if (!window.data) return (mapping){0};
    if (swm_seek(in->fd, offset + bytes, SEEK_SET) < 0) unmap(&window);
    in->position += window.bytes;
    in->ended = in->position == in->bytes;
    return window;
}

void unmap(mapping *window) {
    if (window->data) swm_unmap(window->data, window->bytes);
    *window = (mapping){0};
}

/* A stretch of the file, kept so that many short reads close together cost one call. */
typedef struct stretch {
    char data[PIECE_BYTES];
    int64_t offset, bytes;
} stretch;

swm_status read_at(int fd, char *to, int64_t offset, int64_t needed, int64_t wanted, int64_t *got,
                   swm_error *error) {
    *got = 0;
    for (int64_t count = 1; count != 0 && *got < wanted; *got += count) {
        count = swm_read_at(fd, to + *got, wanted - *got, offset + *got);
        if (count < 0) return system_failure(error);
    }
    return *got < needed ? bad_file(error, "it was cut off while being read") : SWM_OK;
}

/* Reads `count` values that lie `stride` apart, within one stretch. If that has to be read, it gets
 * `wanted` bytes. */
static swm_status gather(const reader *in, stretch *near, int64_t wanted, int64_t offset,
                         int64_t count, char *to, swm_error *error) {
    const int64_t size = type_bytes(in->layout.shape.type), stride = in->layout.sample_stride;
    const int64_t span = (count - 1) * stride + size;
    if (offset < near->offset || offset + span > near->offset + near->bytes) {
        TRY(read_at(in->fd, near->data, offset, span, wanted, &near->bytes, error));
        near->offset = offset;
    }
    const char *from = near->data + (offset - near->offset);
    if (stride == size)
        memcpy(to, from, (size_t)span);
    else
        for (int64_t i = 0; i < count; i++) memcpy(to + i * size, from + i * stride, (size_t)size);
    return SWM_OK;
}

/* Channels that alternate all take their values from a stretch before the next is read. */
static swm_status read_part_of_record(const reader *in, stretch *near, const region *part,
                                      int64_t record, char *to, swm_error *error) {
    const swm_layout *layout = &in->layout;
    const int64_t size = type_bytes(layout->shape.type), stride = layout->sample_stride;
    const int64_t count = part->count[SAMPLES], most = greatest(PIECE_BYTES / stride, 1);
    const int64_t pitch = layout->record_stride / (stride > size ? 1 : part->count[CHANNELS]);
    const bool is_dense = pitch - count * stride < RUN_BYTES;
    const int64_t start = in->start + layout->header + record * layout->record_stride +
                          part->first[CHANNELS] * layout->channel_stride;
    for (int64_t done = 0; done < count; done += most) {
        const int64_t run = least(most, count - done);
        const int64_t wanted =
            is_dense && count <= most ? PIECE_BYTES : least(run * stride, PIECE_BYTES);
        const int64_t offset = start + (part->first[SAMPLES] + done) * stride;
        for (int64_t channel = 0; channel < part->count[CHANNELS]; channel++)
            TRY(gather(in, near, wanted, offset + channel * layout->channel_stride, run,
                       to + (channel * count + done) * size, error));
    }
    return SWM_OK;
}

static swm_status read_plain_region(reader *in, const region *part, char *to, swm_error *error) {
    const int64_t bytes =
        part->count[CHANNELS] * part->count[SAMPLES] * type_bytes(in->layout.shape.type);
    stretch *near = calloc(1, sizeof *near);
    if (!near) return no_memory(error);
    swm_status status = SWM_OK;
    for (int64_t i = 0; i < part->count[RECORDS] && status == SWM_OK; i++)
        status =
            read_part_of_record(in, near, part, part->first[RECORDS] + i, to + i * bytes, error);
    free(near);
    return status;
}

swm_status begin_plain_records(reader *in, swm_error *error) {
    in->refill = NULL;
    if (in->file_bytes == SWM_UNKNOWN) return SWM_OK;
    in->start = swm_seek(in->fd, 0, SEEK_CUR);
    in->read_region = read_plain_region;
    in->grain = (grain){.lengths = {1, 1, 1}, .run_bytes = RUN_BYTES};
    return in->start < 0 ? system_failure(error) : SWM_OK;
}

static swm_status copy_records(reader *in, int fd, swm_error *error) {
    char piece[PIECE_BYTES];
    const bool keeps_rows =
        in->live && in->options.transpose && !in->column_major && !in->options.browsing;
    for (swm_status status = SWM_OK; !in->ended && status == SWM_OK;) {
        int64_t got;
        status = read_records(in, piece, sizeof piece, &got, error);
        if (!keeps_rows || in->position < in->layout.record_stride) TRY(status);
        if (blame(in->name, status, error) != SWM_OK) in->failure = *error;
        TRY(blame("its temporary copy", write_all(fd, piece, got, error), error));
    }
    return swm_seek(fd, 0, SEEK_SET) == 0 ? SWM_OK : system_failure(error);
}

swm_status spool(reader *in, swm_error *error) {
    char *path;
    int fd;
    TRY(create_scratch_file(&path, &fd, error));
    swm_remove(path);
    free(path);
    const swm_status status = copy_records(in, fd, error);
    if (in->fd >= 0) swm_close(in->fd);
    in->fd = fd;
    TRY(status);
    in->bytes = in->file_bytes = in->position;
    in->layout.shape.records = in->bytes / in->layout.record_stride;
    in->position = 0;
    in->ended = false;
    return begin_plain_records(in, error);
}
