/* SEG-Y, up to revision 2: a text header, a binary one, and traces that each have a header of their
 * own. The traces lie there as plain records, so only IBM's floats need segyio to decode them. */
#include "rulers.h"
#include "system/files.h"

#include <inttypes.h>
#include <math.h>
#include <segyio/segy.h>
#include <string.h>

enum { FILE_HEADER = SEGY_TEXT_HEADER_SIZE + SEGY_BINARY_HEADER_SIZE };

/* The fields that revision 2 added. Like segyio's, their places count from 1. */
enum {
    LONG_SAMPLES = 3269,
    EXACT_INTERVAL = 3273,
    MORE_TRACE_HEADERS = 3507,
    FIRST_TRACE = 3521,
    TRAILERS = 3529
};

typedef struct segy_reader {
    char head[FILE_HEADER];
    bool big_endian, is_revised;
    int64_t next_trace;
    swm_status (*read_stored)(reader *in, const region *part, char *to, swm_error *error);
} segy_reader;

static uint64_t field(const segy_reader *self, const char *header, int place, int bytes) {
    uint64_t value = 0;
    for (int i = 0; i < bytes; i++)
        value = value << 8 | (uint8_t)header[place - 1 + (self->big_endian ? i : bytes - 1 - i)];
    return value;
}

static int64_t short_field(const segy_reader *self, const char *header, int place) {
    return (int64_t)field(self, header, place, 2);
}

/* 0 in an older file, where these bytes may hold anything. */
static uint64_t revised_field(const segy_reader *self, int place, int bytes) {
    return self->is_revised ? field(self, self->head, place, bytes) : 0;
}

static void convert_floats(const segy_reader *self, char *values, int64_t count) {
    if (!self->big_endian) swap_bytes(values, 4 * count, 4);
    segy_to_native(SEGY_IBM_FLOAT_4_BYTE, count, values);
}

static swm_status read_ibm_region(reader *in, const region *part, char *to, swm_error *error) {
    const segy_reader *self = in->state;
    TRY(self->read_stored(in, part, to, error));
    convert_floats(self, to, part->count[RECORDS] * part->count[SAMPLES]);
    return SWM_OK;
}

static swm_status refill_from_ibm(reader *in, swm_error *error) {
    segy_reader *self = in->state;
    const swm_layout *layout = &in->layout;
    const int64_t stride = layout->record_stride;
    const int64_t count =
        least(rows_per_slab(in, stride, 1), layout->shape.records - self->next_trace);
    int64_t got;
    TRY(size_slab(in, count * stride, error));
    TRY(read_at(in->fd, in->slab.data, in->start + self->next_trace * stride, count * stride,
                count * stride, &got, error));
    self->next_trace += count;
    for (int64_t i = 0; i < count; i++)
        convert_floats(self, in->slab.data + i * stride + layout->header, layout->shape.samples);
    return SWM_OK;
}

/* The code of the format is small, which shows the byte order. */
static swm_status find_format(segy_reader *self, int64_t *code, stored_type *stored,
                              swm_error *error) {
    static const char *const types[] = {[1] = "f32", "i32",      "i16",      [5] = "f32",
                                        "f64",       [8] = "i8", "i64",      "u32",
                                        "u16",       "u64",      [16] = "u8"};
    self->big_endian = !self->head[SEGY_BIN_FORMAT - 1];
    /* Some programs write the revision's two bytes as one little-endian number. */
    const char *revision = self->head + SEGY_BIN_SEGY_REVISION - 1;
    self->is_revised = revision[0] == 2 || (!self->big_endian && revision[1] == 2);
    *code = short_field(self, self->head, SEGY_BIN_FORMAT);
    if (*code < 1 || *code >= (int64_t)COUNT(types))
        return bad_file(
            error,
            "it is not SEG-Y, or its header is damaged: no sample format has the code %" PRId64,
            *code);
    if (!types[*code])
        return bad_file(error, "its sample format %" PRId64 " is not read; save it with floats",
                        *code);
    return parse_stored_type(types[*code], stored, error);
}

static swm_status find_first_trace(const segy_reader *self, int64_t *start, swm_error *error) {
    const int16_t texts = (int16_t)short_field(self, self->head, SEGY_BIN_EXT_HEADERS);
    const uint64_t given = revised_field(self, FIRST_TRACE, 8);
    *start =
        given ? (int64_t)(given & INT64_MAX) : FILE_HEADER + (int64_t)texts * SEGY_TEXT_HEADER_SIZE;
    return *start >= FILE_HEADER ? SWM_OK
                                 : bad_file(error, "it does not say how many text headers it has");
}

static swm_status read_trace_header(const reader *in, int64_t offset, char *header,
                                    swm_error *error) {
    int64_t got;
    return read_at(in->fd, header, offset, SEGY_TRACE_HEADER_SIZE, SEGY_TRACE_HEADER_SIZE, &got,
                   error);
}

/* In seconds. Its scalar multiplies, or if negative divides. */
static double delay_of(const segy_reader *self, const char *trace) {
    const double scalar = (int16_t)short_field(self, trace, SEGY_TR_SCALAR_TRACE_HEADER);
    const double delay = (int16_t)short_field(self, trace, SEGY_TR_DELAY_REC_TIME);
    return (scalar > 0 ? delay * scalar : scalar < 0 ? delay / -scalar : delay) / 1000;
}

static swm_status read_times(reader *in, const segy_reader *self, const char *trace,
                             swm_error *error) {
    const uint64_t bits = revised_field(self, EXACT_INTERVAL, 8);
    const int64_t of_file = short_field(self, self->head, SEGY_BIN_INTERVAL);
    const int64_t of_trace = short_field(self, trace, SEGY_TR_SAMPLE_INTER);
    double micros;
    memcpy(&micros, &bits, sizeof micros);
    if (!(micros > 0)) {
        micros = (double)(of_file ? of_file : of_trace);
        if (of_file && of_trace && of_file != of_trace) micros = 0;
    }
    set_ruler(in, SAMPLES, SWM_SECONDS, delay_of(self, trace), micros / 1e6);
    if (micros != 0) return identify(in, error, "samples %.9g us apart", micros);
    APPEND(in->about.why_no_ruler[SAMPLES], "its headers give %s",
           of_file ? "two sample intervals" : "no sample interval");
    return SWM_OK;
}

/* After a trace of another length, every later header would be out of place. */
static swm_status check_lengths(const reader *in, const segy_reader *self, const char *first,
                                swm_error *error) {
    enum { LOOKS = 16 };
    const int64_t samples = short_field(self, first, SEGY_TR_SAMPLE_COUNT),
                  last = in->layout.shape.records - 1;
    char trace[SEGY_TRACE_HEADER_SIZE];
    for (int64_t look = 1; look <= LOOKS; look++) {
        const int64_t index = last * look / LOOKS;
        TRY(read_trace_header(in, in->start + index * in->layout.record_stride, trace, error));
        if (short_field(self, trace, SEGY_TR_SAMPLE_COUNT) != samples)
            return bad_file(error,
                            "its traces are not all of %" PRId64
                            " samples, as the header of trace %" PRId64
                            " shows; save it with traces of one length",
                            in->layout.shape.samples, index + 1);
    }
    return SWM_OK;
}

static swm_status set_trace_layout(reader *in, const segy_reader *self, stored_type stored,
                                   int64_t start, const char *trace, swm_error *error) {
    swm_framing framing = SWM_FRAMING_INIT;
    /* Writers disagree on whether this count has two bytes or four. */
    const int64_t wide = (int64_t)revised_field(self, MORE_TRACE_HEADERS, 4);
    const int64_t more =
        wide > UINT16_MAX ? (int64_t)revised_field(self, MORE_TRACE_HEADERS, 2) : wide;
    framing.header = (1 + more) * SEGY_TRACE_HEADER_SIZE;
    framing.big_endian = self->big_endian;
    int64_t samples = (int64_t)revised_field(self, LONG_SAMPLES, 4);
    if (!samples) samples = short_field(self, self->head, SEGY_BIN_SAMPLES);
    if (!samples) samples = short_field(self, trace, SEGY_TR_SAMPLE_COUNT);
    const int64_t trailers = greatest((int32_t)revised_field(self, TRAILERS, 4), 0);
    const int64_t bytes = in->file_bytes - start - trailers * SEGY_TEXT_HEADER_SIZE;
    const int64_t stride = framing.header + samples * type_bytes(stored.type);
    if (!samples || bytes < stride)
        return bad_file(error, "it holds no whole trace of the %" PRId64 " samples that it claims",
                        samples);
    if (bytes % stride)
        ADD_CLAUSE(in->about.warning,
                   "the last trace is cut short; its %" PRId64 " of %" PRId64 " bytes are left out",
                   bytes % stride, stride);
    in->form = stored.form;
    return set_framed_layout(in, stored.type, bytes / stride, samples, &framing, error);
}

swm_status open_segy_reader(reader *in, swm_error *error) {
    segy_reader *self = attach_state(in, sizeof *self, NULL);
    if (!self) return no_memory(error);
    char trace[SEGY_TRACE_HEADER_SIZE];
    int64_t got, code, start;
    stored_type stored;
    if (in->file_bytes < FILE_HEADER)
        return bad_file(error, "it is cut off within its SEG-Y header");
    TRY(read_at(in->fd, self->head, 0, FILE_HEADER, FILE_HEADER, &got, error));
    TRY(find_format(self, &code, &stored, error));
    TRY(find_first_trace(self, &start, error));
    if (start > in->file_bytes - SEGY_TRACE_HEADER_SIZE)
        return bad_file(error, "it holds no trace");
    TRY(read_trace_header(in, start, trace, error));
    TRY(set_trace_layout(in, self, stored, start, trace, error));
    if (swm_seek(in->fd, start, SEEK_SET) < 0) return system_failure(error);
    TRY(begin_plain_records(in, error));
    TRY(check_lengths(in, self, trace, error));
    TRY(read_times(in, self, trace, error));
    if (code != SEGY_IBM_FLOAT_4_BYTE) return SWM_OK;
    APPEND(in->about.details, "  stored as IBM floats\n");
    in->layout.big_endian = false;
    self->read_stored = in->read_region;
    in->read_region = read_ibm_region;
    in->refill = refill_from_ibm;
    return SWM_OK;
}
