/* A SigMF recording: frames in NAME.sigmf-data, described by JSON in NAME.sigmf-meta. */
#include "sigmf.h"

#include "rulers.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* "ri16_le" is our i16, "ci16_be" our ci16be. */
static swm_status parse_type(const char *name, stored_type *stored, swm_error *error) {
    char ours[16] = "";
    const size_t length = strcspn(name, "_");
    const bool real = *name == 'r';
    APPEND(ours, "%.*s", (int)length - real, name + real);
    const bool known = parse_stored_type(ours, stored, error) == SWM_OK &&
                       stored->type != SWM_I12P && real != is_complex(stored->type);
    stored->big_endian = strcmp(name + length, "_be") == 0;
    if (known && (stored->big_endian || !name[length] || strcmp(name + length, "_le") == 0))
        return SWM_OK;
    char shown[32] = "";
    APPEND(shown, "%s", name);
    make_printable(shown);
    return bad_file(error,
                    "its core:datatype '%s' is none of rf32 rf64 ri8 ri16 ri32 ru8 ru16 "
                    "ru32 cf32 cf64 ci8 ci16 ci32 cu8 cu16",
                    shown);
}

static swm_status read_count(const json_t *object, const char *key, int64_t *count,
                             swm_error *error) {
    const json_t *value = json_object_get(object, key);
    if (!value) return SWM_OK;
    const double number = json_number_value(value);
    if (!json_is_number(value) || number < 0 || number > 0x1p53 ||
        number != (double)(int64_t)number)
        return bad_file(error, "its %s is not a count", key);
    *count = (int64_t)number;
    return SWM_OK;
}

/* The bytes before the first frame. */
static swm_status read_captures(reader *in, const json_t *captures, int64_t *header,
                                swm_error *error) {
    TRY(read_count(json_array_get(captures, 0), "core:header_bytes", header, error));
    for (size_t i = 1; i < json_array_size(captures); i++) {
        int64_t later = 0;
        TRY(read_count(json_array_get(captures, i), "core:header_bytes", &later, error));
        if (later)
            return bad_file(error, "it has headers between its captures; read its data file as "
                                   "raw, with --type and --header");
    }
    if (json_array_size(captures) > 1)
        APPEND(in->about.note, "its %zu captures are read as one", json_array_size(captures));
    const json_t *frequency = json_object_get(json_array_get(captures, 0), "core:frequency");
    if (frequency)
        APPEND(in->about.details, "  centre frequency %.12g Hz\n", json_number_value(frequency));
    return SWM_OK;
}

static void read_times(reader *in, const json_t *captures, double rate, int64_t frames) {
    const json_t *first = json_array_get(captures, 0);
    const char *date = json_string_value(json_object_get(first, "core:datetime"));
    const double step = rate > 0 ? 1 / rate : 0;
    moment when;
    set_frame_rulers(in, 0, step);
    if (!date || !read_moment(date, &when) || !when.is_dated) return;
    in->about.is_dated = true;
    in->about.epoch = when.day + when.seconds;
    /* Later captures may begin at any time, so the end is then unknown. */
    set_own_times(in, RECORDS, 0, json_array_size(captures) > 1 ? 0 : step, frames, when.grain);
}

/* core:dataset names a data file beside the description, if its name is not the usual one. */
static char *data_path(const char *given, const char *dataset) {
    if (!dataset) return sigmf_path(given, "data");
    const char *slash = strrchr(given, '/');
    char *path;
    return asprintf(&path, "%.*s%s", slash ? (int)(slash + 1 - given) : 0, given, dataset) < 0
               ? NULL
               : path;
}

static swm_status open_data(reader *in, const char *dataset, swm_error *error) {
    if (dataset && strpbrk(dataset, "/\\"))
        return bad_file(error, "its core:dataset is not the name of a file beside it");
    char *path = data_path(in->path, dataset);
    if (!path) return no_memory(error);
    swm_close(in->fd);
    in->fd = swm_open(path);
    swm_status status = SWM_OK;
    if (in->fd < 0 || !swm_examine(in->fd, &in->about.companion))
        status = blame(path, system_failure(error), error);
    free(path);
    in->file_bytes = in->about.companion.bytes;
    return status;
}

const char *dataset_name(const json_t *root) {
    return json_string_value(json_object_get(json_object_get(root, "global"), "core:dataset"));
}

swm_status follow_description(reader *in, const json_t *root, int64_t bytes, int64_t *header,
                              swm_error *error) {
    const json_t *global = json_object_get(root, "global");
    const char *datatype = json_string_value(json_object_get(global, "core:datatype"));
    if (!datatype) return bad_file(error, "its description has no core:datatype");
    stored_type stored;
    int64_t channels = 1, trailer = 0;
    *header = 0;
    TRY(parse_type(datatype, &stored, error));
    TRY(read_count(global, "core:num_channels", &channels, error));
    if (channels < 1 || channels > INT32_MAX)
        return bad_file(error, "it claims %" PRId64 " channels", channels);
    TRY(read_count(global, "core:trailing_bytes", &trailer, error));
    const json_t *rate = json_object_get(global, "core:sample_rate");
    if (rate) APPEND(in->about.details, "  %.12g frames a second\n", json_number_value(rate));
    if (rate) TRY(identify(in, error, "%.12g frames a second", json_number_value(rate)));
    TRY(read_captures(in, json_object_get(root, "captures"), header, error));
    if (*header + trailer > bytes) return bad_file(error, "its data file is cut off");
    if (bytes > INT64_MAX / 4) return bad_file(error, "it claims a size beyond 2^61 bytes");
    const int64_t frames =
        whole_frames(in, bytes - *header - trailer, channels * type_bytes(stored.type));
    read_times(in, json_object_get(root, "captures"), json_number_value(rate), frames);
    TRY(find_gaps(in, root, frames, error));
    in->form = stored.form;
    return set_frame_layout(in, stored.type, stored.big_endian, channels, frames, error);
}

typedef struct text_source {
    json_load_callback_t fill;
    void *source;
    bool has_begun;
} text_source;

/* Windows editors begin UTF-8 with a byte-order mark, which Jansson refuses. */
static size_t fill_without_mark(void *to, size_t bytes, void *user) {
    text_source *text = user;
    const size_t got = text->fill(to, bytes, text->source);
    if (!text->has_begun && got >= 3 && got <= bytes && memcmp(to, "\xef\xbb\xbf", 3) == 0)
        memset(to, ' ', 3);
    text->has_begun = true;
    return got;
}

swm_status parse_description(json_load_callback_t fill, void *source, json_t **root,
                             swm_error *error) {
    json_error_t fault;
    *root = json_load_callback(fill_without_mark, &(text_source){fill, source, false},
                               JSON_DECODE_INT_AS_REAL, &fault);
    return *root ? SWM_OK
                 : bad_file(error, "line %d of its description: %s", fault.line, fault.text);
}

static size_t fill_from_file(void *to, size_t bytes, void *file) {
    return fread(to, 1, bytes, file);
}

static swm_status open_frames(reader *in, const json_t *root, swm_error *error) {
    int64_t header;
    TRY(open_data(in, dataset_name(root), error));
    TRY(follow_description(in, root, in->file_bytes, &header, error));
    if (swm_seek(in->fd, header, SEEK_SET) < 0) return system_failure(error);
    return begin_plain_records(in, error);
}

static swm_status read_description(reader *in, FILE *file, swm_error *error) {
    json_t *root;
    TRY(parse_description(fill_from_file, file, &root, error));
    const swm_status status = open_frames(in, root, error);
    json_decref(root);
    return status;
}

swm_status open_sigmf_reader(reader *in, swm_error *error) {
    char *path = sigmf_path(in->path, "meta");
    if (!path) return no_memory(error);
    FILE *file = swm_open_stream(path);
    const swm_status status =
        file ? read_description(in, file, error) : blame(path, system_failure(error), error);
    if (file) fclose(file);
    free(path);
    return status;
}
