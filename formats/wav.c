/* Reads the frames of a WAV file, with integer codes as they are stored. libsndfile says what they
 * are and where they begin; it would stop where the header claims that they end. */
#include "channels.h"
#include "riff.h"
#include "rulers.h"

#include <inttypes.h>
#include <sndfile.h>
#include <stdlib.h>
#include <string.h>

typedef struct wav_reader {
    SF_INFO info;
    swm_type type;
    int stored_bytes; /* of a value */
    bool big_endian;
    int64_t start, frames_left;
    channel_choice chosen;
    char (*names)[16];
    const char **titles;
    char *frames;      /* as they are stored, if they have to be decoded */
    swm_error failure; /* of a read, which the library takes for the end */
} wav_reader;

static const struct {
    int subtype, stored_bytes;
    swm_type type;
} encodings[] = {
    {SF_FORMAT_PCM_U8, 1, SWM_U8},  {SF_FORMAT_PCM_16, 2, SWM_I16}, {SF_FORMAT_PCM_24, 3, SWM_I32},
    {SF_FORMAT_PCM_32, 4, SWM_I32}, {SF_FORMAT_FLOAT, 4, SWM_F32},  {SF_FORMAT_DOUBLE, 8, SWM_F64},
};

static void copy_value(const wav_reader *self, const char *from, char *to) {
    const uint8_t *code = (const uint8_t *)from;
    const int high = self->big_endian ? 0 : 2;
    if (self->stored_bytes == 3)
        memcpy(to, &(int32_t){(int8_t)code[high] * 65536 + code[1] * 256 + code[2 - high]}, 4);
    else
        memcpy(to, from, (size_t)self->stored_bytes);
}

/* Picks channels, and widens codes of three bytes to four. */
static swm_status refill(reader *in, swm_error *error) {
    wav_reader *self = in->state;
    const int64_t size = type_bytes(self->type),
                  frame_bytes = (int64_t)self->stored_bytes * self->info.channels;
    const int64_t most = rows_per_slab(in, 2 * size * self->info.channels, 1);
    int64_t got;
    if (!self->frames && !(self->frames = malloc((size_t)(most * frame_bytes))))
        return no_memory(error);
    TRY(read_fully(in->fd, self->frames, least(most, self->frames_left) * frame_bytes, &got,
                   error));
    const int64_t count = got / frame_bytes;
    TRY(size_slab(in, count * self->chosen.count * size, error));
    char *to = in->slab.data;
    for (int64_t i = 0; i < count; i++)
        for (int64_t j = 0; j < self->chosen.count; j++, to += size)
            copy_value(
                self, self->frames + i * frame_bytes + self->chosen.indices[j] * self->stored_bytes,
                to);
    self->frames_left -= count;
    return SWM_OK;
}

static void release(void *state) {
    wav_reader *self = state;
    free(self->chosen.indices);
    free(self->frames);
    free(self->names);
    free((void *)self->titles);
}

/* By the numbers that --columns takes. */
static swm_status name_channels(reader *in, wav_reader *self, swm_error *error) {
    self->names = calloc((size_t)self->chosen.count, sizeof *self->names);
    self->titles = (const char **)calloc((size_t)self->chosen.count, sizeof *self->titles);
    if (!self->names || !self->titles) return no_memory(error);
    for (int64_t i = 0; i < self->chosen.count; i++) {
        APPEND(self->names[i], "channel %d", (int)self->chosen.indices[i] + 1);
        self->titles[i] = self->names[i];
    }
    in->about.titles = self->titles;
    return SWM_OK;
}

static swm_status find_encoding(wav_reader *self, swm_error *error) {
    const int format = self->info.format;
    size_t i = 0;
    while (i < COUNT(encodings) && encodings[i].subtype != (format & SF_FORMAT_SUBMASK)) i++;
    if (i == COUNT(encodings) || (format & SF_FORMAT_TYPEMASK) == SF_FORMAT_FLAC)
        return bad_file(error, "it is compressed; save it as PCM or float");
    self->type = encodings[i].type;
    self->stored_bytes = encodings[i].stored_bytes;
    return SWM_OK;
}

static sf_count_t measure(void *in) { return ((const reader *)in)->file_bytes; }

static sf_count_t seek(sf_count_t offset, int origin, void *in) {
    return swm_seek(((const reader *)in)->fd, offset, origin);
}

static sf_count_t tell(void *in) { return seek(0, SEEK_CUR, in); }

static sf_count_t get(void *to, sf_count_t bytes, void *user) {
    reader *in = user;
    int64_t got;
    return read_fully(in->fd, to, bytes, &got, &((wav_reader *)in->state)->failure) == SWM_OK ? got
                                                                                              : 0;
}

static swm_status read_header(reader *in, wav_reader *self, swm_error *error) {
    SNDFILE *file = sf_open_virtual(&(SF_VIRTUAL_IO){measure, seek, get, NULL, tell}, SFM_READ,
                                    &self->info, in);
    if (self->failure.status != SWM_OK) {
        if (file) sf_close(file);
        return (*error = self->failure).status;
    }
    if (!file) return bad_file(error, "it cannot be read as WAV: %s", sf_strerror(NULL));
    self->big_endian = sf_command(file, SFC_RAW_DATA_NEEDS_ENDSWAP, NULL, 0);
    swm_status status = find_encoding(self, error);
    if (status == SWM_OK && sf_seek(file, 0, SEEK_SET) < 0)
        status = bad_file(error, "%s", sf_strerror(file));
    if (status == SWM_OK && (self->start = swm_seek(in->fd, 0, SEEK_CUR)) < 0)
        status = system_failure(error);
    sf_close(file);
    return status;
}

static swm_status count_frames(reader *in, const wav_reader *self, int64_t *frames,
                               swm_error *error) {
    riff_file file = {in->fd, RIFF_LITTLE_ENDIAN, in->file_bytes,
                      least(self->start, in->file_bytes)};
    switch (self->info.format & SF_FORMAT_TYPEMASK) {
    case SF_FORMAT_RF64: file.kind = RIFF_RF64; break;
    case SF_FORMAT_W64: file.kind = RIFF_WAVE64; break;
    case SF_FORMAT_WAV:
    case SF_FORMAT_WAVEX:
        if ((self->info.format & SF_FORMAT_ENDMASK) == SF_ENDIAN_BIG) file.kind = RIFF_BIG_ENDIAN;
        break;
    default: return bad_file(error, "it is a sound file of another format; save it as WAV");
    }
    const int64_t frame_bytes = (int64_t)self->stored_bytes * self->info.channels;
    int64_t held;
    uint64_t claimed;
    TRY(measure_frames(&file, &held, &claimed, error));
    if (claimed != (uint64_t)held)
        ADD_CLAUSE(in->about.warning,
                   "its header claims %" PRIu64 " frames, but it holds %" PRId64 ", which are read",
                   claimed / (uint64_t)frame_bytes, held / frame_bytes);
    *frames = whole_frames(in, held, frame_bytes);
    return SWM_OK;
}

swm_status open_wav_reader(reader *in, swm_error *error) {
    wav_reader *self = attach_state(in, sizeof *self, release);
    if (!self) return no_memory(error);
    int64_t frames;
    TRY(read_header(in, self, error));
    TRY(count_frames(in, self, &frames, error));
    const int rate = self->info.samplerate, bits = 8 * self->stored_bytes;
    APPEND(in->about.details, "  %d frames a second, %d bits\n", rate, bits);
    TRY(identify(in, error, "%d frames a second", rate));
    TRY(identify(in, error, "codes of %d bits", bits));
    TRY(choose_channels(in->options.columns, NULL, self->info.channels, &self->chosen, error));
    TRY(name_channels(in, self, error));
    TRY(set_frame_layout(in, self->type, self->big_endian && bits != 24, self->chosen.count, frames,
                         error));
    set_frame_rulers(in, 0, 1.0 / rate);
    if (swm_seek(in->fd, self->start, SEEK_SET) < 0) return system_failure(error);
    if (bits != 24 && !in->options.columns) return begin_plain_records(in, error);
    self->frames_left = frames;
    in->refill = refill;
    return SWM_OK;
}
