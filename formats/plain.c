/* Records that lie in a file or a pipe as they are. */
#include "reader.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

enum { PIECE_BYTES = 1 << 18, RUN_BYTES = 1 << 12 };

/* mincore says yes for any file that the user may not write, and some file systems cannot read
 * without waiting, so both are asked. */
static bool is_cached(int fd, int64_t offset) {
    void *page = mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, offset - offset % sysconf(_SC_PAGESIZE));
    if (page == MAP_FAILED) return false;
    unsigned char state = 0;
    mincore(page, 1, &state);
    munmap(page, 1);
    return state & 1 &&
           (preadv2(fd, &(struct iovec){&state, 1}, 1, offset, RWF_NOWAIT) >= 0 || errno != EAGAIN);
}

mapping reader_map(reader *in, int64_t bytes, bool is_shared) {
    const int64_t offset = in->start + in->position, lead = offset % sysconf(_SC_PAGESIZE);
    struct stat file;
    if (in->refill || in->file_bytes == SWM_UNKNOWN || bytes > in->bytes - in->position ||
        fstat(in->fd, &file) != 0 || file.st_size < offset + bytes)
        return (mapping){0};
    /* One thread cannot fill in page tables as fast as many read, so those take the faults of
     * cached pages themselves. But a disk is best read in order, and ahead of the work. */
    const int eager = is_shared && is_cached(in->fd, offset + bytes - 1) ? 0 : MAP_POPULATE;
    const char *pages =
        mmap(NULL, (size_t)(lead + bytes), PROT_READ, MAP_SHARED | eager, in->fd, offset - lead);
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

swm_status read_at(int fd, char *to, int64_t offset, int64_t needed, int64_t wanted, int64_t *got,
                   swm_error *error) {
    *got = 0;
    for (ssize_t count = 1; count != 0 && *got < wanted; *got += greatest(count, 0)) {
        count = pread(fd, to + *got, (size_t)(wanted - *got), offset + *got);
        if (count < 0 && errno != EINTR) return system_failure(error);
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
    in->start = lseek(in->fd, 0, SEEK_CUR);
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
