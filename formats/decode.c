#include "decode.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PIECE = 4096, WIDEST_VALUE = 16 };

typedef struct decoder {
    reader *from;
    coding coding;
    int64_t held; /* the bytes of a value that a pipe has given only in part */
    _Alignas(double) char stored[PIECE * WIDEST_VALUE];
    double parts[2 * PIECE];
} decoder;

static swm_type stored_part(swm_type type) {
    return type == SWM_CI8 ? SWM_I8 : type == SWM_CI16 ? SWM_I16 : part_type(type);
}

static void widen(decoder *self, swm_type part, int64_t count) {
#define WIDEN(type)                                                                                \
    for (int64_t i = 0; i < count; i++) self->parts[i] = (double)((const type *)self->stored)[i]
    switch (part) {
    case SWM_U8: WIDEN(uint8_t); break;
    case SWM_I8: WIDEN(int8_t); break;
    case SWM_U16: WIDEN(uint16_t); break;
    case SWM_I16: WIDEN(int16_t); break;
    case SWM_U32: WIDEN(uint32_t); break;
    case SWM_I32: WIDEN(int32_t); break;
    case SWM_I64: WIDEN(int64_t); break;
    case SWM_F32: WIDEN(float); break;
    default: WIDEN(double); break;
    }
#undef WIDEN
}

static void mark_code(decoder *self, cell_code code, int64_t count) {
    double *parts = self->parts;
    const double wide = (double)code;
    if (self->coding.type == SWM_I64) {
        const int64_t whole = (int64_t)code, *stored = (const int64_t *)self->stored;
        for (int64_t i = 0; i < count; i++) parts[i] = stored[i] == whole ? NAN : parts[i];
    } else if (is_complex(self->coding.type)) {
        for (int64_t i = 0; i < 2 * count; i += 2)
            if (parts[i] == wide && parts[i + 1] == 0) parts[i] = parts[i + 1] = NAN;
    } else {
        for (int64_t i = 0; i < count; i++) parts[i] = parts[i] == wide ? NAN : parts[i];
    }
}

static void mark_absent(decoder *self, const uint8_t *absent, int64_t count) {
    const int shift = is_complex(self->coding.type);
    for (int64_t i = 0; i < count << shift; i++)
        self->parts[i] = absent[i >> shift] ? NAN : self->parts[i];
}

/* It rounds as the library does, so that a file has the same values whichever unpacks it. `first`
 * counts the values before these. */
static void unpack(decoder *self, int64_t first, int64_t count) {
    const coding *codes = &self->coding;
    const swm_layout *layout = &self->from->layout;
    const int shift = is_complex(codes->type);
    const bool single = part_type(working_type(codes->type)) == SWM_F32;
    const int64_t run = codes->bands ? layout->channel_stride / type_bytes(codes->type) : INT64_MAX;
    int64_t band = codes->bands ? first / run % codes->band_count : 0, left = run - first % run;
    for (int64_t at = 0; at < count; left = run) {
        const packing by = codes->bands ? codes->bands[band] : codes->packing;
        const int64_t end = at + least(left, count - at);
        for (int64_t i = at << shift; i < end << shift; i++) {
            const double offset = i & shift ? 0 : by.offset;
            self->parts[i] = single ? (float)self->parts[i] * (float)by.scale + (float)offset
                                    : self->parts[i] * by.scale + offset;
        }
        at = end;
        band = band + 1 == codes->band_count ? 0 : band + 1;
    }
}

static swm_status convert(reader *in, int64_t count, swm_error *error) {
    decoder *self = in->state;
    const reader *from = self->from;
    const swm_type part = stored_part(self->coding.type), type = in->layout.shape.type;
    const int64_t size = type_bytes(self->coding.type), parts = count << is_complex(type);
    if (from->layout.big_endian) swap_bytes(self->stored, count * size, type_bytes(part));
    widen(self, part, parts);
    for (int i = 0; i < self->coding.code_count; i++) mark_code(self, self->coding.codes[i], count);
    if (from->absent) mark_absent(self, from->absent + from->slab.taken / size - count, count);
    if (self->coding.is_packed && !in->options.codes)
        unpack(self, from->position / size - count, count);
    TRY(size_slab(in, count * type_bytes(type), error));
    if (part_type(type) == SWM_F64)
        memcpy(in->slab.data, self->parts, (size_t)in->slab.filled);
    else
        for (int64_t i = 0; i < parts; i++) ((float *)in->slab.data)[i] = (float)self->parts[i];
    return SWM_OK;
}

static swm_status refill(reader *in, swm_error *error) {
    decoder *self = in->state;
    reader *from = self->from;
    const int64_t size = type_bytes(self->coding.type);
    int64_t wanted = PIECE * size - self->held, got;
    /* A mask's marks last only as long as their slab, so a piece does not go on into the next. */
    if (self->coding.has_mask || self->coding.has_alpha)
        wanted = least(wanted, greatest(from->slab.filled - from->slab.taken, size));
    TRY(read_records(from, self->stored + self->held, wanted, &got, error));
    in->cut_line = from->cut_line;
    in->uneven_line = from->uneven_line;
    in->waiting = got < wanted && !from->ended;
    const int64_t count = (self->held + got) / size;
    if (count) TRY(convert(in, count, error));
    self->held = (self->held + got) % size;
    memmove(self->stored, self->stored + count * size, (size_t)self->held);
    if (self->held && from->ended) return bad_file(error, "it ends within a value");
    return SWM_OK;
}

static void release(void *state) { reader_close(((decoder *)state)->from); }

/* The values stay in their order, so every distance grows by one factor. */
static swm_status set_decoded_layout(reader *in, swm_error *error) {
    swm_layout *layout = &in->layout;
    const int64_t size = type_bytes(layout->shape.type);
    if (layout->header % size || layout->record_stride % size)
        return bad_call(error, "this nodata needs a header and footer of whole values");
    layout->shape.type = working_type(layout->shape.type);
    layout->big_endian = false;
    int64_t *distances[] = {&layout->header, &layout->record_stride, &layout->channel_stride,
                            &layout->sample_stride, &in->bytes};
    for (size_t i = 0; i < COUNT(distances) - (in->bytes == SWM_UNKNOWN); i++)
        if (__builtin_mul_overflow(*distances[i], type_bytes(layout->shape.type) / size,
                                   distances[i]))
            return bad_file(error, "it claims a size beyond 2^63 bytes");
    return SWM_OK;
}

static coding decoded(coding stored, bool unpacks) {
    stored.is_decoded = true;
    stored.code_count = stored.code_count || stored.has_mask || stored.has_alpha;
    stored.codes[0] = NAN;
    stored.has_mask = stored.has_alpha = false;
    if (!unpacks || !stored.is_packed) return stored;
    stored.is_packed = stored.flips_sign = stored.has_classes = false;
    stored.bands = NULL;
    stored.band_count = 0;
    return stored;
}

swm_status decode_reader(reader **in, swm_error *error) {
    reader *from = *in;
    if (from->about.coding.is_decoded) return SWM_OK;
    decoder *self = wrap_reader(in, sizeof *self, release);
    if (!self) return no_memory(error);
    reader *floats = *in;
    self->from = from;
    self->coding = from->about.coding;
    floats->about.coding = decoded(self->coding, !from->options.codes);
    floats->layout = from->layout;
    floats->bytes = from->bytes;
    floats->refill = refill;
    return set_decoded_layout(floats, error);
}
