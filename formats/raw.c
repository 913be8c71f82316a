/* Values with no description of their own. */
#include "reader.h"
#include "writer.h"

#include <inttypes.h>
#include <unistd.h>

static swm_status skip(reader *in, int64_t bytes, swm_error *error) {
    int64_t skipped = 0;
    if (in->file_bytes != SWM_UNKNOWN) {
        skipped = least(bytes, in->file_bytes);
        if (lseek(in->fd, skipped, SEEK_CUR) < 0) return system_failure(error);
    } else {
        char piece[1 << 16];
        for (int64_t got = 1; got > 0 && skipped < bytes; skipped += got)
            TRY(read_fully(in->fd, piece, least(sizeof piece, bytes - skipped), &got, error));
    }
    if (skipped == bytes) return SWM_OK;
    return bad_file(error, "it ends after %" PRId64 " bytes, before --offset %" PRId64, skipped,
                    bytes);
}

swm_status open_raw_reader(reader *in, swm_error *error) {
    const read_options *options = &in->options;
    TRY(swm_layout_framed(options->type, SWM_UNKNOWN, options->samples, &options->framing,
                          &in->layout, error));
    TRY(skip(in, options->offset, error));
    TRY(begin_plain_records(in, error));
    in->bytes = SWM_UNKNOWN;
    if (in->file_bytes != SWM_UNKNOWN) {
        in->bytes = in->file_bytes - options->offset;
        in->layout.shape.records = in->bytes / in->layout.record_stride;
    }
    return SWM_OK;
}

swm_status open_raw_writer(writer *out, swm_error *error) {
    (void)error;
    out->write = write_plain;
    return SWM_OK;
}
