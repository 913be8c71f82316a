#include "input.h"

#include "decode.h"
#include "rulers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static swm_status check_options(const reader *in, swm_error *error) {
    const read_options *options = &in->options;
    const unsigned traits = in->format->traits;
    const char *stray = options->samples && !(traits & TAKES_SAMPLES)     ? "--samples"
                        : options->dataset && !(traits & TAKES_DATASET)   ? "--dataset"
                        : options->columns && !(traits & TAKES_COLUMNS)   ? "--columns"
                        : options->lines.first && !(traits & TAKES_LINES) ? "--lines"
                        : options->page && !(traits & TAKES_PAGE)         ? "--page"
                                                                          : NULL;
    if (!stray) return SWM_OK;
    return bad_call(error, "%s does not apply to %s input%s", stray, in->format->name,
                    options->samples && !options->raw ? "; for raw input, give --type too" : "");
}

static swm_status open_file(reader *in, swm_error *error) {
    const bool standard = is_standard_stream(in->path);
    swm_file_facts file;
    in->fd = standard ? swm_duplicate(SWM_STDIN) : swm_open(in->path);
    if (in->fd < 0 || !swm_examine(in->fd, &file)) return system_failure(error);
    if (file.kind == SWM_FOLDER) return bad_file(error, "%s", strerror(EISDIR));
    const bool regular = file.kind == SWM_ORDINARY_FILE;
    in->live = standard || !regular;
    const int64_t position = regular ? swm_seek(in->fd, 0, SEEK_CUR) : 0;
    if (position < 0) return system_failure(error);
    in->file_bytes = regular ? greatest(file.bytes - position, 0) : SWM_UNKNOWN;
    if (!regular) swm_widen_pipe(in->fd, (int)MEBIBYTE); /* only for speed */
    return SWM_OK;
}

static void describe_coding(reader *in) {
    const coding *found = &in->about.coding;
    const read_options *options = &in->options;
    const char *floats = swm_type_name(working_type(found->type));
    char missing[400] = "", packed[128] = "";
    /* The user needs no telling of their own option. */
    if (!options->nodata.is_given || options->browsing || found->has_mask || found->has_alpha)
        describe_missing(found, missing, sizeof missing);
    describe_packing(found, packed, sizeof packed);
    APPEND(in->about.applied, "%s", missing);
    if (*packed && !options->codes)
        ADD_CLAUSE(in->about.applied, "unpacked to %s with %s (--codes reads what is stored)",
                   floats, packed);
    else if (!is_simple(found, false))
        ADD_CLAUSE(in->about.applied, "read as %s with NaN (--nodata none reads what is stored)",
                   floats);
    if (*packed && options->codes && options->browsing)
        ADD_CLAUSE(in->about.applied, "not unpacked with %s", packed);
}

static swm_status arrange_records(reader **opened, swm_error *error) {
    reader *in = *opened;
    const bool has_rows = in->layout.shape.axes & SWM_AXIS_RECORDS;
    if (has_rows && in->options.transpose != in->column_major)
        return transpose_reader(opened, error);
    if (in->layout.shape.samples == 0) return bad_file(error, "its records have no samples");
    return in->options.counted && in->bytes == SWM_UNKNOWN ? spool(in, error) : SWM_OK;
}

static swm_status open_format(reader **opened, swm_error *error) {
    reader *in = *opened;
    TRY(open_file(in, error));
    if (!in->options.raw)
        TRY(format_for_reading(in->path, in->fd, in->file_bytes, &in->format, error));
    TRY(check_options(in, error));
    if (in->live && in->format->traits & READS_BY_SEEKING)
        return bad_call(error, "%s cannot be read from a pipe", in->format->name);
    TRY(in->format->open_reader(in, error));
    if (!in->layout.size) return SWM_OK; /* browsing */
    if (in->form) TRY(widen_reader(opened, error));
    in = *opened;
    coding *found = &in->about.coding;
    found->type = in->layout.shape.type;
    found->big_endian = in->layout.big_endian;
    TRY(overrule_codes(in, error));
    describe_coding(in);
    const bool decodes = !is_simple(found, !in->options.codes) && !in->options.browsing;
    /* Masks and bands go by the file's own order. Codes can wait, which spares a temporary copy. */
    if (decodes && (found->has_mask || found->has_alpha || found->bands))
        TRY(decode_reader(opened, error));
    TRY(arrange_records(opened, error));
    settle_rulers(*opened);
    return decodes ? decode_reader(opened, error) : SWM_OK;
}

swm_status reader_open(const char *path, const read_options *options, reader **in,
                       swm_error *error) {
    const char *name = input_name(path);
    *in = malloc(sizeof **in);
    if (!*in) return no_memory(error);
    **in =
        (reader){.path = path, .name = name, .format = raw_format, .options = *options, .fd = -1};
    const swm_status status = open_format(in, error);
    if (status != SWM_OK) {
        reader_close(*in);
        *in = NULL;
    }
    return blame(name, status, error);
}
