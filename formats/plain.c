/* Records that lie in a file or a pipe as they are. */
#include "reader.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PIECE_BYTES = 1 << 18 };

mapping reader_map(reader *in, int64_t bytes) {
    const int64_t offset = in->start + in->position, lead = offset % sysconf(_SC_PAGESIZE);
    struct stat file;
    if (in->refill || in->file_bytes == SWM_UNKNOWN || bytes > in->bytes - in->position ||
        fstat(in->fd, &file) != 0 || file.st_size < offset + bytes)
        return (mapping){0};
    const char *pages = mmap(NULL, (size_t)(lead + bytes), PROT_READ, MAP_SHARED | MAP_POPULATE,
                             in->fd, offset - lead);
    if (pages == MAP_FAILED) return (mapping){0};
    mapping window = {pages + lead, bytes, lead, input_name(in->path)};
    if (lseek(in->fd, offset + bytes, SEEK_SET) < 0) unmap(&window);
    in->position += window.bytes;
    in->ended = in->position == in->bytes;
    return window;
}

void unmap(mapping *window) {
    if (window->data)
        munmap((void *)(window->data - window->lead), (size_t)(window->lead + window->bytes));
    *window = (mapping){0};
}

/* A stretch of the file, kept so that many short reads close together cost one call. */
typedef struct stretch {
    char data[PIECE_BYTES];
    int64_t offset, bytes;
} stretch;

static swm_status read_at(int fd, char *to, int64_t offset, int64_t needed, int64_t wanted,
                          int64_t *got, swm_error *error) {
    if (lseek(fd, offset, SEEK_SET) < 0) return system_failure(error);
    TRY(read_fully(fd, to, wanted, got, error));
    return *got < needed ? bad_file(error, "it was cut off while being read") : SWM_OK;
}

/* Reads `count` values that lie `stride` apart. `ahead` says whether the next call's are near. */
static swm_status gather(const reader *in, stretch *near, bool ahead, int64_t offset, int64_t count,
                         char *to, swm_error *error) {
    const int64_t size = type_bytes(in->layout.shape.type), stride = in->layout.sample_stride;
    while (count > 0) {
        const int64_t run = least(count, (PIECE_BYTES - size) / stride + 1);
        const int64_t span = (run - 1) * stride + size;
        if (offset < near->offset || offset + span > near->offset + near->bytes) {
            TRY(read_at(in->fd, near->data, offset, span, ahead ? PIECE_BYTES : span, &near->bytes,
                        error));
            near->offset = offset;
        }
        const char *from = near->data + (offset - near->offset);
        if (stride == size)
            memcpy(to, from, (size_t)span);
        else
            for (int64_t i = 0; i < run; i++)
                memcpy(to + i * size, from + i * stride, (size_t)size);
        offset += run * stride, to += run * size, count -= run;
    }
    return SWM_OK;
}

static swm_status read_plain_columns(reader *in, int64_t first, int64_t count, char *to,
                                     swm_error *error) {
    const swm_layout *layout = &in->layout;
    const int64_t channels = layout->shape.channels, bytes = count * type_bytes(layout->shape.type);
    const bool ahead = layout->record_stride / channels - bytes < 4096;
    stretch *near = calloc(1, sizeof *near);
    if (!near) return no_memory(error);
    swm_status status = SWM_OK;
    for (int64_t row = 0; row < layout->shape.records * channels && status == SWM_OK; row++) {
        const int64_t offset = in->start + layout->header + row / channels * layout->record_stride +
                               row % channels * layout->channel_stride +
                               first * layout->sample_stride;
        status = gather(in, near, ahead, offset, count, to + row * bytes, error);
    }
    free(near);
    return status;
}

swm_status begin_plain_records(reader *in, swm_error *error) {
    in->refill = NULL;
    if (in->file_bytes == SWM_UNKNOWN) return SWM_OK;
    in->start = lseek(in->fd, 0, SEEK_CUR);
    in->read_columns = read_plain_columns;
    in->column_grain = 1;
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
    return lseek(fd, 0, SEEK_SET) == 0 ? SWM_OK : system_failure(error);
}

swm_status spool(reader *in, swm_error *error) {
    char *path;
    int fd;
    TRY(create_scratch_file(&path, &fd, error));
    unlink(path);
    free(path);
    swm_status status = copy_records(in, fd, error);
    if (status == SWM_OK && dup2(fd, in->fd) < 0) status = system_failure(error);
    close(fd);
    TRY(status);
    in->bytes = in->file_bytes = in->position;
    in->layout.shape.records = in->bytes / in->layout.record_stride;
    in->position = 0;
    in->ended = false;
    return begin_plain_records(in, error);
}
