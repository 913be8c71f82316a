/* Writes frames as WAV, with every value as it is: nothing is scaled or clipped. */
#include "frames_write.h"
#include "reader.h"
#include "system/files.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <sndfile.h>

enum { MOST_CHANNELS = 1024 }; /* libsndfile's limit */

typedef struct wav_writer {
    frame_plan plan;
    SNDFILE *file;
    int fd;
    int64_t position, bytes;
    swm_error failure; /* the library drops some of them */
    double peak;       /* of floats */
} wav_writer;

static sf_count_t measure(void *user) { return ((const wav_writer *)user)->bytes; }
static sf_count_t tell(void *user) { return ((const wav_writer *)user)->position; }

static sf_count_t seek(sf_count_t offset, int origin, void *user) {
    wav_writer *self = user;
    self->position = offset + (origin == SEEK_CUR   ? self->position
                               : origin == SEEK_END ? self->bytes
                                                    : 0);
    if (swm_seek(self->fd, self->position, SEEK_SET) < 0) set_system_error(&self->failure);
    return self->position;
}

static sf_count_t put(const void *data, sf_count_t bytes, void *user) {
    wav_writer *self = user;
    if (self->failure.status != SWM_OK ||
        write_all(self->fd, data, bytes, &self->failure) != SWM_OK)
        return 0;
    self->position += bytes;
    self->bytes = greatest(self->bytes, self->position);
    return bytes;
}

static swm_status check(const wav_writer *self, bool has_worked, swm_error *error) {
    if (self->failure.status != SWM_OK) return (*error = self->failure).status;
    return has_worked ? SWM_OK : bad_file(error, "%s", sf_strerror(self->file));
}

static swm_status take(writer *out, const void *values, int64_t count, swm_error *error) {
    wav_writer *self = out->state;
    const swm_type part = part_type(self->plan.type);
    const int64_t bytes = count * type_bytes(self->plan.type);
    for (int64_t i = 0; type_kind(part) == 'f' && i < bytes / type_bytes(part); i++) {
        const double size =
            fabs(part == SWM_F32 ? ((const float *)values)[i] : ((const double *)values)[i]);
        if (size > self->peak) self->peak = size;
    }
    return check(self, sf_write_raw(self->file, values, bytes) == bytes, error);
}

static swm_status write_records(writer *out, const void *records, int64_t count, swm_error *error) {
    return write_frames(out, &((const wav_writer *)out->state)->plan, records, count, take, error);
}

static swm_status finish(writer *out, swm_error *error) {
    if (out->gap_count)
        ADD_CLAUSE(out->note, "WAV cannot mark a gap, so the frames after one come too early");
    wav_writer *self = out->state;
    const int result = sf_close(self->file);
    self->file = NULL;
    if (self->peak > 1)
        ADD_CLAUSE(out->note,
                   "its floats reach %.4g and are kept, but players clip beyond 1; scale or "
                   "cast(i16) first to play it",
                   self->peak);
    return check(self, result == 0, error);
}

static void release(void *state) {
    wav_writer *self = state;
    if (self->file) sf_close(self->file);
}

/* WAV's bytes are unsigned, and its wider integers signed. */
static int choose_type(writer *out, frame_plan *plan) {
    const swm_type given = out->output->shape.type;
    plan->type = given == SWM_I8                        ? SWM_I16
                 : given == SWM_U16                     ? SWM_I32
                 : given == SWM_U32 || given == SWM_I64 ? SWM_F64
                                                        : given;
    if (plan->type != given)
        ADD_CLAUSE(out->note, "WAV has no %s, so the values are written as %s",
                   swm_type_name(given), swm_type_name(plan->type));
    if (is_complex(given))
        ADD_CLAUSE(out->note, "each complex value is written as two channels, I and Q");
    switch (part_type(plan->type)) {
    case SWM_U8: return SF_FORMAT_PCM_U8;
    case SWM_I16: return SF_FORMAT_PCM_16;
    case SWM_I32: return SF_FORMAT_PCM_32;
    case SWM_F32: return SF_FORMAT_FLOAT;
    default: return SF_FORMAT_DOUBLE;
    }
}

static swm_status check_plan(writer *out, const frame_plan *plan, int64_t channels,
                             swm_error *error) {
    if (plan->rate == 0)
        return bad_call(
            error,
            "WAV needs a rate, and the result has no axis in seconds; give the input's, as in "
            "--step records=48kHz");
    if (plan->rate < 1 || plan->rate > INT_MAX)
        return bad_call(error, "WAV cannot hold %.9g frames a second; write SigMF or HDF5",
                        plan->rate);
    if (channels > MOST_CHANNELS)
        return bad_call(error, "WAV holds %d channels, and the result has %" PRId64, MOST_CHANNELS,
                        channels);
    if (plan->rate != rint(plan->rate))
        ADD_CLAUSE(out->note, "WAV's rates are whole, so it says %.0f frames a second for %.9g",
                   rint(plan->rate), plan->rate);
    return SWM_OK;
}

swm_status open_wav_writer(writer *out, swm_error *error) {
    wav_writer *self = attach_writer_state(out, sizeof *self, release);
    if (!self) return no_memory(error);
    frame_plan *plan = &self->plan;
    const swm_shape *shape = &out->output->shape;
    TRY(plan_frames(out, plan, error));
    const int64_t channels = plan->channels << is_complex(shape->type);
    TRY(check_plan(out, plan, channels, error));
    SF_INFO info = {.samplerate = (int)rint(plan->rate),
                    .channels = (int)channels,
                    .format = choose_type(out, plan)};
    const double bytes = (double)shape->records *
                         (double)(plan->per_record * plan->channels * type_bytes(plan->type));
    const bool is_named_rf64 = has_extension(out->name, ".rf64 ");
    info.format |= has_extension(out->name, ".w64 ")           ? SF_FORMAT_W64
                   : is_named_rf64 || bytes < 0 || bytes > 4e9 ? SF_FORMAT_RF64
                                                               : SF_FORMAT_WAV;
    self->fd = out->fd;
    self->file =
        sf_open_virtual(&(SF_VIRTUAL_IO){measure, seek, NULL, put, tell}, SFM_WRITE, &info, self);
    TRY(check(self, self->file != NULL, error));
    /* RF64 that stays under 4 GiB ends as plain WAV. The library does not see the values' peak. */
    if (!is_named_rf64) sf_command(self->file, SFC_RF64_AUTO_DOWNGRADE, NULL, SF_TRUE);
    if ((info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_WAV)
        sf_command(self->file, SFC_SET_ADD_PEAK_CHUNK, NULL, SF_FALSE);
    out->write = write_records;
    out->finish = finish;
    return SWM_OK;
}
