/* Values with no description of their own. */
#include "rulers.h"
#include "writer.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

static swm_status skip(reader *in, int64_t bytes, swm_error *error) {
    int64_t skipped = 0;
    if (in->file_bytes != SWM_UNKNOWN) {
        skipped = least(bytes, in->file_bytes);
        if (swm_seek(in->fd, skipped, SEEK_CUR) < 0) return system_failure(error);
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
    in->form = options->form;
    TRY(skip(in, options->offset, error));
    TRY(begin_plain_records(in, error));
    in->bytes = SWM_UNKNOWN;
    if (in->file_bytes != SWM_UNKNOWN) {
        in->bytes = in->file_bytes - options->offset;
        in->layout.shape.records = in->bytes / in->layout.record_stride;
    }
    return SWM_OK;
}

/* Radio programs name the type in the extension, as in .cu8 or .cs16. */
swm_status open_iq_reader(reader *in, swm_error *error) {
    char name[8] = "";
    stored_type stored;
    APPEND(name, "%s", extension_of(in->path) + 1);
    for (char *letter = name; *letter; letter++) *letter = (char)tolower((unsigned char)*letter);
    if (name[1] == 's') name[1] = 'i';
    TRY(parse_stored_type(strcmp(name, "cfile") == 0 ? "cf32" : name, &stored, error));
    const bool is_sized = in->file_bytes != SWM_UNKNOWN;
    const int64_t frames = is_sized ? whole_frames(in, in->file_bytes, type_bytes(stored.type)) : 0;
    TRY(set_frame_layout(in, stored.type, false, 1, frames, error));
    if (!is_sized) in->bytes = in->layout.shape.records = SWM_UNKNOWN;
    in->form = stored.form;
    set_frame_rulers(in, 0, 0);
    APPEND(in->about.why_no_ruler[RECORDS], "a raw file does not hold its rate");
    return begin_plain_records(in, error);
}

swm_status open_raw_writer(writer *out, swm_error *error) {
    (void)error;
    out->write = write_plain;
    return SWM_OK;
}
