#include "widen.h"

#include "reader.h"
#include "system/files.h"

#include <inttypes.h>
#include <string.h>

static const struct {
    const char *name;
    char kind;
    swm_type carrier, widened;
} forms[] = {[HALF_FLOAT] = {"f16", 'f', SWM_U16, SWM_F32},
             [UNSIGNED_64] = {"u64", 'u', SWM_I64, SWM_I64},
             [TRUE_OR_FALSE] = {"bool", 'b', SWM_U8, SWM_U8},
             [COMPLEX_I32] = {"ci32", 'j', SWM_CF32, SWM_CF64},
             [COMPLEX_U16] = {"cu16", 0, SWM_CI16, SWM_CF32}};

swm_status parse_stored_type(const char *name, stored_type *stored, swm_error *error) {
    for (value_form form = HALF_FLOAT; form <= COMPLEX_U16; form++) {
        const size_t length = strlen(forms[form].name);
        if (strncmp(name, forms[form].name, length) != 0) continue;
        *stored = (stored_type){forms[form].carrier, form, strcmp(name + length, "be") == 0};
        if (!name[length] || stored->big_endian) return SWM_OK;
    }
    stored->form = AS_IT_IS;
    if (swm_type_parse(name, &stored->type, &stored->big_endian, NULL) == SWM_OK) return SWM_OK;
    return bad_call(
        error,
        "unknown type '%.40s'; the types are u8 i8 u16 i16 u32 i32 u64 i64 f16 f32 f64 "
        "cf32 cf64 ci8 ci16 ci32 cu8 cu16, each also big-endian as in i16be, bool and i12p",
        name);
}

swm_status find_stored_type(char kind, int64_t bytes, stored_type *stored, swm_error *error) {
    for (stored->form = HALF_FLOAT; stored->form <= COMPLEX_I32; stored->form++) {
        stored->type = forms[stored->form].carrier;
        if (forms[stored->form].kind == kind && type_bytes(stored->type) == bytes) return SWM_OK;
    }
    stored->form = AS_IT_IS;
    stored->type = bytes == 2 ? SWM_CI8 : SWM_CI16;
    if (kind == 'j' && (bytes == 2 || bytes == 4)) return SWM_OK;
    return find_type(kind, bytes, &stored->type, error);
}

const char *stored_name(stored_type stored) {
    return stored.form ? forms[stored.form].name : swm_type_name(stored.type);
}

swm_type widened_type(stored_type stored) {
    return stored.form ? forms[stored.form].widened : stored.type;
}

/* Moving the bits into a float's places and scaling by the difference of the biases is right for
 * subnormal numbers too. */
static float from_half(uint16_t half) {
    uint32_t bits = (half & 0x7fffU) << 13;
    float value;
    if ((half & 0x7c00) == 0x7c00) bits |= 0x7f800000;
    memcpy(&value, &bits, sizeof value);
    return value * (half & 0x8000 ? -0x1p112F : 0x1p112F);
}

static swm_status check_unsigned(const char *values, int64_t count, swm_error *error) {
    for (int64_t i = 0; i < count; i++) {
        uint64_t value;
        memcpy(&value, values + 8 * i, sizeof value);
        if (value > INT64_MAX)
            return bad_file(error, "it holds the u64 value %" PRIu64 ", which is too great for i64",
                            value);
    }
    return SWM_OK;
}

swm_status widen_values(stored_type stored, char *values, int64_t count, swm_error *error) {
    const int64_t size = type_bytes(stored.type), parts = count << is_complex(stored.type);
    if (stored.big_endian) swap_bytes(values, count * size, size >> is_complex(stored.type));
/* From the last one back, since each grows. */
#define WIDEN(from, to, formula)                                                                   \
    for (int64_t i = parts - 1; i >= 0; i--) {                                                     \
        from part;                                                                                 \
        memcpy(&part, values + (size_t)i * sizeof part, sizeof part);                              \
        memcpy(values + (size_t)i * sizeof(to), &(to){formula}, sizeof(to));                       \
    }
    switch (stored.form) {
    case AS_IT_IS: break;
    case HALF_FLOAT: WIDEN(uint16_t, float, from_half(part)) break;
    case UNSIGNED_64: return check_unsigned(values, count, error);
    case TRUE_OR_FALSE: WIDEN(uint8_t, uint8_t, part != 0) break;
    case COMPLEX_I32: WIDEN(int32_t, double, part) break;
    case COMPLEX_U16: WIDEN(uint16_t, float, (float)part - 32767.5F) break;
    }
#undef WIDEN
    return SWM_OK;
}

/* ---- The reader ---- */

enum { PIECE_BYTES = 1 << 17 };

/* Headers and footers are dropped, since they need not be whole values. */
typedef struct widener {
    reader *from;
    stored_type stored;
    int64_t value_bytes; /* in a stored record */
    char rest[16];       /* of a value that has come only in part */
    int64_t held;
} widener;

static int64_t drop_framing(const widener *self, char *piece, int64_t position, int64_t bytes) {
    const swm_layout *layout = &self->from->layout;
    if (layout->record_stride == self->value_bytes) return bytes;
    int64_t kept = 0;
    for (int64_t start = layout->header - position % layout->record_stride; start < bytes;
         start += layout->record_stride) {
        const int64_t first = greatest(start, 0), end = least(start + self->value_bytes, bytes);
        if (end <= first) continue;
        memmove(piece + kept, piece + first, (size_t)(end - first));
        kept += end - first;
    }
    return kept;
}

static swm_status refill(reader *in, swm_error *error) {
    widener *self = in->state;
    reader *from = self->from;
    const int64_t size = type_bytes(self->stored.type);
    int64_t count = 0, got;
    TRY(size_slab(in, 2 * (PIECE_BYTES + size), error));
    in->slab.filled = 0;
    while (count == 0 && !from->ended && !in->waiting) {
        char *piece = in->slab.data;
        memcpy(piece, self->rest, (size_t)self->held);
        TRY(read_records(from, piece + self->held, PIECE_BYTES, &got, error));
        in->waiting = got < PIECE_BYTES && !from->ended;
        const int64_t bytes =
            self->held + drop_framing(self, piece + self->held, from->position - got, got);
        count = bytes / size;
        self->held = bytes % size;
        memcpy(self->rest, piece + count * size, (size_t)self->held);
    }
    TRY(widen_values(self->stored, in->slab.data, count, error));
    in->slab.filled = count * type_bytes(in->layout.shape.type);
    return SWM_OK;
}

static swm_status read_region(reader *in, const region *part, char *to, swm_error *error) {
    const widener *self = in->state;
    TRY(self->from->read_region(self->from, part, to, error));
    return widen_values(self->stored, to,
                        part->count[RECORDS] * part->count[CHANNELS] * part->count[SAMPLES], error);
}

static void release(void *state) { reader_close(((widener *)state)->from); }

static swm_status set_widened_layout(reader *in, widener *self, swm_error *error) {
    const reader *from = self->from;
    const swm_shape *shape = &from->layout.shape;
    const int64_t size = type_bytes(shape->type);
    if (shape->samples == 0) return bad_file(error, "its records have no samples");
    swm_framing framing = SWM_FRAMING_INIT;
    framing.channels = shape->axes & SWM_AXIS_CHANNELS ? shape->channels : 0;
    framing.planar = from->layout.sample_stride == size;
    self->value_bytes = shape->channels * shape->samples * size;
    TRY(set_framed_layout(in, widened_type(self->stored), shape->records, shape->samples, &framing,
                          error));
    in->layout.shape.axes = shape->axes;
    in->bytes = SWM_UNKNOWN;
    if (from->bytes == SWM_UNKNOWN) return SWM_OK;
    const int64_t stride = from->layout.record_stride;
    const bool is_framed = stride != self->value_bytes;
    const int64_t cut = from->bytes % (is_framed ? stride : size);
    if (cut && in->options.join)
        return bad_file(error, "it ends within a %s, which for %s cannot go on in another file",
                        is_framed ? "record" : "value", stored_name(self->stored));
    if (cut && !is_framed) return bad_file(error, "it ends within a value");
    if (cut)
        ADD_CLAUSE(in->about.warning,
                   "the last record is cut short; its %" PRId64 " of %" PRId64
                   " bytes are left out",
                   cut, stride);
    const int64_t values =
        is_framed ? from->bytes / stride * (self->value_bytes / size) : from->bytes / size;
    if (__builtin_mul_overflow(values, type_bytes(in->layout.shape.type), &in->bytes))
        return bad_file(error, "it claims a size beyond 2^63 bytes");
    return SWM_OK;
}

swm_status widen_reader(reader **in, swm_error *error) {
    reader *from = *in;
    widener *self = wrap_reader(in, sizeof *self, release);
    if (!self) return no_memory(error);
    reader *wide = *in;
    self->from = from;
    self->stored = (stored_type){from->layout.shape.type, from->form, from->layout.big_endian};
    wide->column_major = from->column_major;
    wide->grain = from->grain;
    wide->refill = refill;
    wide->read_region = from->read_region ? read_region : NULL;
    APPEND(wide->about.details, "  stored as %s%s\n", stored_name(self->stored),
           self->stored.big_endian ? ", big-endian" : "");
    if ((wide->fd = swm_duplicate(from->fd)) < 0) /* a temporary copy takes its place */
        return system_failure(error);
    return set_widened_layout(wide, self, error);
}
