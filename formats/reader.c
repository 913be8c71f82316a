#include "reader.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const double patience = 0.1; /* seconds */

swm_status read_available(const reader *in, char *to, int64_t bytes, int64_t *got, bool *ended,
                          swm_error *error) {
    *got = 0;
    /* A slow pipe is not waited for long, so that results and Ctrl-C do not lag behind. */
    const double deadline = swm_now() + patience;
    while (*got < bytes && !*ended) {
        if (in->file_bytes == SWM_UNKNOWN && !swm_becomes_readable(in->fd, deadline - swm_now()))
            break;
        const int64_t count = swm_read(in->fd, to + *got, bytes - *got);
        if (count < 0 && errno != EAGAIN) return system_failure(error);
        *ended = count == 0;
        *got += greatest(count, 0);
    }
    return SWM_OK;
}

static swm_status read_decoded(reader *in, char *to, int64_t capacity, int64_t *got,
                               swm_error *error) {
    slab *ready = &in->slab;
    in->waiting = false;
    while (*got < capacity && !in->ended) {
        if (ready->taken == ready->filled) {
            if (in->waiting) break;
            ready->taken = ready->filled = 0;
            TRY(in->refill(in, error));
            in->ended = ready->filled == 0 && !in->waiting;
            continue;
        }
        const int64_t bytes = least(capacity - *got, ready->filled - ready->taken);
        memcpy(to + *got, ready->data + ready->taken, (size_t)bytes);
        ready->taken += bytes;
        *got += bytes;
    }
    return SWM_OK;
}

swm_status read_records(reader *in, char *to, int64_t capacity, int64_t *got, swm_error *error) {
    const bool sized = in->bytes != SWM_UNKNOWN;
    if (sized) capacity = least(capacity, in->bytes - in->position);
    *got = 0;
    const swm_status status = in->refill ? read_decoded(in, to, capacity, got, error)
                                         : read_available(in, to, capacity, got, &in->ended, error);
    in->position += *got;
    TRY(status);
    if (sized && in->ended && in->position < in->bytes)
        return bad_file(error, "it is cut off after %" PRId64 " of %" PRId64 " bytes of values",
                        in->position, in->bytes);
    if (in->position == in->bytes) in->ended = true;
    return SWM_OK;
}

swm_status reader_read(reader *in, char *to, int64_t capacity, int64_t *got, swm_error *error) {
    return blame(in->name, read_records(in, to, capacity, got, error), error);
}

void reader_close(reader *in) {
    if (!in) return;
    if (in->release) in->release(in->state);
    if (in->fd >= 0) swm_close(in->fd);
    free(in->state);
    free(in->slab.data);
    free(in->identity.lines);
    free(in->losses);
    free(in);
}

swm_status identify(reader *in, swm_error *error, const char *format, ...) {
    identity *known = &in->identity;
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    make_printable(line);
    const size_t needed = known->length + strlen(line) + sizeof "\n";
    if (needed > known->capacity) {
        char *grown = realloc(known->lines, 2 * needed);
        if (!grown) return no_memory(error);
        known->lines = grown;
        known->capacity = 2 * needed;
    }
    known->length += (size_t)sprintf(known->lines + known->length, "%s\n", line);
    return SWM_OK;
}

void *attach_state(reader *in, size_t size, void (*release)(void *state)) {
    in->state = calloc(1, size);
    if (in->state) in->release = release;
    return in->state;
}

void *wrap_reader(reader **in, size_t size, void (*release)(void *state)) {
    reader *inner = *in, *outer = malloc(sizeof *outer);
    if (!outer) return NULL;
    *outer = (reader){.path = inner->path,
                      .name = inner->name,
                      .format = inner->format,
                      .options = inner->options,
                      .about = inner->about,
                      .identity = inner->identity,
                      .losses = inner->losses,
                      .loss_count = inner->loss_count,
                      .live = inner->live,
                      .cut_line = inner->cut_line,
                      .uneven_line = inner->uneven_line,
                      .failure = inner->failure,
                      .fd = -1};
    if (!attach_state(outer, size, release)) {
        free(outer);
        return NULL;
    }
    inner->identity = (identity){0};
    inner->losses = NULL;
    inner->loss_count = 0;
    *in = outer;
    return outer->state;
}

swm_status size_slab(reader *in, int64_t bytes, swm_error *error) {
    if (bytes > in->slab.capacity) {
        const int64_t capacity = greatest(bytes, 2 * in->slab.capacity);
        char *grown = realloc(in->slab.data, (size_t)capacity);
        if (!grown) return no_memory(error);
        in->slab.data = grown;
        in->slab.capacity = capacity;
    }
    in->slab.filled = bytes;
    return SWM_OK;
}

int64_t slab_limit(const reader *in) {
    return in->options.memory ? in->options.memory / 4 : 256 * MEBIBYTE;
}

int64_t rows_per_slab(const reader *in, int64_t row_bytes, int64_t unit) {
    const int64_t limit = greatest(slab_limit(in), in->grain.unkept_bytes);
    const int64_t most = greatest(limit / greatest(row_bytes, 1), 1);
    const int64_t wanted = 4 * MEBIBYTE / greatest(row_bytes, 1);
    const int64_t rows = least(greatest(wanted / unit, 1) * unit, most);
    return rows > unit ? rows - rows % unit : rows;
}

swm_status set_array_layout(reader *in, swm_type type, bool big_endian, int rank,
                            const int64_t *lengths, swm_error *error) {
    if (rank < 1 || rank > 3)
        return bad_file(error, "it has %d dimensions, where 1 to 3 are needed", rank);
    int64_t product = type_bytes(type);
    for (int i = 0; i < rank; i++)
        if (lengths[i] < 0 || __builtin_mul_overflow(product, greatest(lengths[i], 1), &product))
            return bad_file(error, "it claims a size beyond 2^63 bytes");
    if (rank == 3 && lengths[1] == 0) return bad_file(error, "its records have no channels");
    const swm_framing framing = {sizeof framing, rank == 3 ? lengths[1] : 0, .planar = true,
                                 .big_endian = big_endian};
    TRY(set_framed_layout(in, type, rank > 1 ? lengths[0] : 1, lengths[rank - 1], &framing, error));
    if (rank == 1) in->layout.shape.axes = SWM_AXIS_SAMPLES;
    return SWM_OK;
}

swm_status set_framed_layout(reader *in, swm_type type, int64_t records, int64_t samples,
                             const swm_framing *framing, swm_error *error) {
    if (swm_layout_framed(type, records, samples, framing, &in->layout, error) != SWM_OK)
        return error->status = SWM_ERROR_DATA; /* the sizes are the file's, not the caller's */
    if (__builtin_mul_overflow(records, in->layout.record_stride, &in->bytes))
        return bad_file(error, "it claims a size beyond 2^63 bytes");
    return SWM_OK;
}

swm_status set_frame_layout(reader *in, swm_type type, bool big_endian, int64_t channels,
                            int64_t frames, swm_error *error) {
    const int64_t cut = in->options.samples;
    swm_framing framing = SWM_FRAMING_INIT;
    framing.big_endian = big_endian;
    framing.channels = cut ? channels : 0;
    TRY(swm_layout_framed(type, SWM_UNKNOWN, cut ? cut : channels, &framing, &in->layout, error));
    in->bytes = frames * channels * type_bytes(type);
    in->layout.shape.records = in->bytes / in->layout.record_stride;
    return SWM_OK;
}

int64_t whole_frames(reader *in, int64_t bytes, int64_t frame_bytes) {
    if (bytes % frame_bytes)
        ADD_CLAUSE(in->about.warning,
                   "the last frame is cut short; its %" PRId64 " of %" PRId64 " bytes are left out",
                   bytes % frame_bytes, frame_bytes);
    return bytes / frame_bytes;
}

static swm_status excuse(reader *in, bool is_overruled, const char *remedy, swm_error *error) {
    if (is_overruled) return SWM_OK;
    APPEND(error->message, "; %s", remedy);
    if (!in->options.browsing) return error->status;
    ADD_CLAUSE(in->about.warning, "%s", error->message);
    return SWM_OK;
}

swm_status excuse_codes(reader *in, swm_status status, swm_error *error) {
    if (status == SWM_OK) return SWM_OK;
    in->about.coding.code_count = 0;
    return excuse(in, in->options.nodata.is_given, "give --nodata with the right value, or none",
                  error);
}

swm_status excuse_packing(reader *in, swm_status status, swm_error *error) {
    if (status == SWM_OK) return SWM_OK;
    return excuse(in, in->options.codes, "--codes reads the values as they are stored", error);
}

swm_status overrule_codes(reader *in, swm_error *error) {
    const nodata_option *given = &in->options.nodata;
    if (given->is_given) in->about.coding.code_count = 0;
    if (!given->is_given || given->is_none ||
        add_code(&in->about.coding, given->code, "--nodata", error) == SWM_OK)
        return SWM_OK;
    return error->status = SWM_ERROR_ARGUMENT;
}
