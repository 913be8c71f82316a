#include "support.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void set_error(swm_error *error, swm_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = status;
}

void set_system_error(swm_error *error) { set_error(error, SWM_ERROR_DATA, "%s", strerror(errno)); }

swm_status blame(const char *path, swm_status status, swm_error *error) {
    if (status == SWM_OK) return status;
    const swm_error cause = *error;
    set_error(error, status, "%s: %s", path, cause.message);
    return status;
}

static bool continues_letter(int byte) { return (byte & 0xc0) == 0x80; }

void append_text(char *text, size_t capacity, const char *format, ...) {
    const size_t used = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    const int added = vsnprintf(text + used, capacity - used, format, arguments);
    va_end(arguments);
    if (used + (size_t)added < capacity) return;
    char *cut = text + capacity - sizeof "...";
    while (cut > text && continues_letter(*cut)) *cut-- = '.';
    *cut = '.';
    memcpy(text + capacity - sizeof "...", "...", sizeof "...");
}

void make_printable(char *text) {
    for (unsigned char *at = (unsigned char *)text; *at;) {
        const int length = *at < 0xc2 || *at > 0xf4 ? 1 : *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4;
        int found = 1;
        while (found < length && continues_letter(at[found])) found++;
        if (found < length || (length == 1 && !isprint(*at))) memset(at, '?', (size_t)found);
        at += found;
    }
}

char type_kind(swm_type type) { return swm_type_name(type)[0]; }

swm_status find_type(char kind, int64_t bytes, swm_type *type, swm_error *error) {
    for (*type = SWM_U8; *type <= SWM_CF64; ++*type)
        if (type_kind(*type) == kind && type_bytes(*type) == bytes) return SWM_OK;
    return bad_file(error,
                    "its values are of none of the types u8 i8 u16 i16 u32 i32 u64 i64 f16 f32 f64 "
                    "cf32 cf64 bool");
}

double value_at(const void *values, swm_type type, int64_t index) {
    switch (type) {
    case SWM_U8: return ((const uint8_t *)values)[index];
    case SWM_I8: return ((const int8_t *)values)[index];
    case SWM_U16: return ((const uint16_t *)values)[index];
    case SWM_I16: return ((const int16_t *)values)[index];
    case SWM_U32: return ((const uint32_t *)values)[index];
    case SWM_I32: return ((const int32_t *)values)[index];
    case SWM_I64: return (double)((const int64_t *)values)[index];
    case SWM_F32: return ((const float *)values)[index];
    default: return ((const double *)values)[index];
    }
}

void swap_bytes(char *values, int64_t bytes, int64_t size) {
    for (char *value = values; size > 1 && value < values + bytes; value += size)
        for (int64_t low = 0, high = size - 1; low < high; low++, high--) {
            const char kept = value[low];
            value[low] = value[high];
            value[high] = kept;
        }
}

int shape_lengths(const swm_shape *shape, int64_t lengths[3]) {
    int rank = 0;
    if (shape->axes & SWM_AXIS_RECORDS) lengths[rank++] = shape->records;
    if (shape->axes & SWM_AXIS_CHANNELS) lengths[rank++] = shape->channels;
    if (shape->axes & SWM_AXIS_SAMPLES) lengths[rank++] = shape->samples;
    return rank;
}

void describe_shape(const swm_shape *shape, char *text, size_t capacity) {
    static const char *const nouns[] = {"record", "channel", "sample"};
    const int64_t lengths[] = {shape->records, shape->channels, shape->samples};
    const char *separator = ", ";
    snprintf(text, capacity, "%s", swm_type_name(shape->type));
    for (unsigned axis = 0; axis < 3; axis++) {
        if (!(shape->axes & 1U << axis)) continue;
        if (lengths[axis] == SWM_UNKNOWN)
            append_text(text, capacity, "%srecords", separator);
        else
            append_text(text, capacity, "%s%" PRId64 " %s%s", separator, lengths[axis], nouns[axis],
                        plural(lengths[axis]));
        separator = " x ";
    }
}

bool is_standard_stream(const char *path) { return path[0] == '-' && (!path[1] || path[1] == '.'); }

const char *file_name_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *input_name(const char *path) {
    return is_standard_stream(path) ? "standard input" : path;
}

swm_status read_fully(int fd, void *to, int64_t bytes, int64_t *got, swm_error *error) {
    for (*got = 0; *got < bytes;) {
        const int64_t count = swm_read(fd, (char *)to + *got, bytes - *got);
        if (count == 0) break;
        if (count < 0) return system_failure(error);
        *got += count;
    }
    return SWM_OK;
}

swm_status write_all(int fd, const void *data, int64_t bytes, swm_error *error) {
    for (int64_t done = 0; done < bytes;) {
        const int64_t written = swm_write(fd, (const char *)data + done, bytes - done);
        if (written < 0) return system_failure(error);
        done += written;
    }
    return SWM_OK;
}

swm_status create_scratch_file(char **path, int *fd, swm_error *error) {
    char folder[SWM_PATH_BYTES];
    swm_scratch_folder(folder);
    char *name = NULL;
    if (asprintf(&name, "%s/sweepmill-XXXXXX", folder) < 0) return no_memory(error);
    *fd = swm_create_unique(name);
    if (*fd < 0) {
        set_error(error, SWM_ERROR_DATA, "no temporary file can be made in %s (set TMPDIR): %s",
                  folder, strerror(errno));
        free(name);
        return SWM_ERROR_DATA;
    }
    *path = name;
    return SWM_OK;
}
