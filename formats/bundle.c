#include "bundle.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdio.h>

static la_ssize_t read_piece(struct archive *archive, void *user, const void **piece) {
    (void)archive;
    bundle *self = user;
    int64_t got;
    if (read_at(self->fd, self->piece, self->position, 0, sizeof self->piece, &got,
                &self->failure) != SWM_OK)
        return ARCHIVE_FATAL;
    self->position += got;
    *piece = self->piece;
    return (la_ssize_t)got;
}

static la_int64_t seek(struct archive *archive, void *user, la_int64_t offset, int origin) {
    (void)archive;
    bundle *self = user;
    const int64_t base = origin == SEEK_SET ? 0 : origin == SEEK_CUR ? self->position : self->bytes;
    if (offset < -base || offset > self->bytes - base) return ARCHIVE_FATAL;
    return self->position = base + offset;
}

static la_int64_t skip(struct archive *archive, void *user, la_int64_t bytes) {
    (void)archive;
    bundle *self = user;
    bytes = greatest(least(bytes, self->bytes - self->position), 0);
    self->position += bytes;
    return bytes;
}

static swm_status failure(const bundle *self, swm_error *error) {
    if (self->failure.status != SWM_OK) return (*error = self->failure).status;
    const char *cause = archive_error_string(self->archive);
    set_error(error, SWM_ERROR_DATA, "it is damaged or cut off, or no archive: %s",
              cause ? cause : "it cannot be unpacked");
    make_printable(error->message);
    return SWM_ERROR_DATA;
}

swm_status next_member(bundle *self, swm_error *error) {
    struct archive_entry *entry;
    do {
        const int result = archive_read_next_header(self->archive, &entry);
        self->name = NULL;
        if (result == ARCHIVE_EOF && self->failure.status == SWM_OK) return SWM_OK;
        if (result != ARCHIVE_OK && result != ARCHIVE_WARN) return failure(self, error);
    } while (archive_entry_filetype(entry) != AE_IFREG);
    self->name = archive_entry_pathname(entry);
    if (!self->name) self->name = ""; /* it has letters that the C locale lacks */
    self->size = archive_entry_size(entry);
    self->index++;
    return SWM_OK;
}

swm_status open_member_at(bundle *self, const reader *in, int64_t index, swm_error *error) {
    close_bundle(self);
    self->fd = in->fd;
    self->bytes = in->file_bytes;
    self->position = 0;
    self->index = -1;
    self->archive = archive_read_new();
    if (!self->archive) return no_memory(error);
    archive_read_support_format_zip_seekable(self->archive);
    archive_read_support_format_tar(self->archive);
    archive_read_set_read_callback(self->archive, read_piece);
    archive_read_set_seek_callback(self->archive, seek);
    archive_read_set_skip_callback(self->archive, skip);
    archive_read_set_callback_data(self->archive, self);
    if (archive_read_open1(self->archive) != ARCHIVE_OK) return failure(self, error);
    do TRY(next_member(self, error));
    while (self->name && self->index < index);
    return self->name ? SWM_OK : bad_file(error, "the archive is empty");
}

swm_status read_member(bundle *self, void *to, int64_t bytes, int64_t *got, swm_error *error) {
    *got = 0;
    for (la_ssize_t count = 1; count > 0 && *got < bytes; *got += count) {
        count = archive_read_data(self->archive, (char *)to + *got, (size_t)(bytes - *got));
        if (count < 0) return failure(self, error);
    }
    return SWM_OK;
}

void close_bundle(void *state) {
    bundle *self = state;
    archive_read_free(self->archive);
    self->archive = NULL;
}

/* It asks for more than the records, since the checksum is compared only at the member's end. */
swm_status refill_from_member(reader *in, swm_error *error) {
    const int64_t piece = least(MEBIBYTE, greatest(slab_limit(in), 1));
    int64_t got;
    TRY(size_slab(in, piece + 1, error));
    in->slab.filled = 0;
    bundle *self = in->state;
    const int64_t left = in->bytes - self->given;
    TRY(read_member(self, in->slab.data, left <= piece ? left + 1 : piece, &got, error));
    self->given += in->slab.filled = least(got, left);
    return SWM_OK;
}
