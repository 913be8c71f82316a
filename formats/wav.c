/* Reads the frames of a WAV file, with integer codes as they are stored. */
#include "reader.h"

#include <inttypes.h>
#include <sndfile.h>
#include <string.h>

typedef struct wav_reader {
    SNDFILE *file;
    SF_INFO info;
    int stored_bytes; /* of a value */
} wav_reader;

static const struct {
    int subtype, stored_bytes;
    swm_type type;
} encodings[] = {
    {SF_FORMAT_PCM_U8, 1, SWM_U8},  {SF_FORMAT_PCM_16, 2, SWM_I16}, {SF_FORMAT_PCM_24, 3, SWM_I32},
    {SF_FORMAT_PCM_32, 4, SWM_I32}, {SF_FORMAT_FLOAT, 4, SWM_F32},  {SF_FORMAT_DOUBLE, 8, SWM_F64},
};

static swm_status refill(reader *in, swm_error *error) {
    const wav_reader *self = in->state;
    const int64_t size = type_bytes(in->layout.shape.type), channels = self->info.channels;
    const int64_t values = rows_per_slab(in, channels * size, 1) * channels;
    TRY(size_slab(in, values * size, error));
    if (self->stored_bytes == size) {
        in->slab.filled = sf_read_raw(self->file, in->slab.data, in->slab.filled);
    } else {
        int *codes = (void *)in->slab.data;
        const int64_t got = sf_read_int(self->file, codes, values);
        for (int64_t i = 0; i < got; i++) codes[i] /= 256; /* the library puts them at the top */
        in->slab.filled = got * size;
    }
    return sf_error(self->file) ? bad_file(error, "%s", sf_strerror(self->file)) : SWM_OK;
}

/* The bytes of frames that the header announces, or 0 if its writer did not know them. */
static int64_t announced_bytes(const wav_reader *self) {
    const bool wide = (self->info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_RF64;
    int64_t sizes[2] = {0}; /* of the whole file and of the frames */
    SF_CHUNK_INFO chunk = {.id_size = 4};
    memcpy(chunk.id, wide ? "ds64" : "data", 4);
    const SF_CHUNK_ITERATOR *found = sf_get_chunk_iterator(self->file, &chunk);
    if (!found || sf_get_chunk_size(found, &chunk) != SF_ERR_NO_ERROR) return 0;
    if (!wide) return chunk.datalen < 0x7ffff000 ? chunk.datalen : 0;
    chunk.data = sizes;
    chunk.datalen = sizeof sizes;
    return sf_get_chunk_data(found, &chunk) == SF_ERR_NO_ERROR ? sizes[1] : 0;
}

static void release(void *state) {
    wav_reader *self = state;
    if (self->file) sf_close(self->file);
}

swm_status open_wav_reader(reader *in, swm_error *error) {
    wav_reader *self = attach_state(in, sizeof *self, release);
    if (!self) return no_memory(error);
    const SF_INFO *info = &self->info;
    self->file = sf_open(in->path, SFM_READ, &self->info);
    if (!self->file) return bad_file(error, "it cannot be read as WAV: %s", sf_strerror(NULL));
    size_t i = 0;
    while (i < COUNT(encodings) && encodings[i].subtype != (info->format & SF_FORMAT_SUBMASK)) i++;
    if (i == COUNT(encodings) || (info->format & SF_FORMAT_TYPEMASK) == SF_FORMAT_FLAC)
        return bad_file(error, "it is compressed; save it as PCM or float");
    const swm_type type = encodings[i].type;
    self->stored_bytes = encodings[i].stored_bytes;
    const int64_t announced = announced_bytes(self) / self->stored_bytes / info->channels;
    if (announced > info->frames)
        return bad_file(error, "it is cut off after %" PRId64 " of %" PRId64 " frames",
                        (int64_t)info->frames, announced);
    const bool big_endian =
        self->stored_bytes != 3 && sf_command(self->file, SFC_RAW_DATA_NEEDS_ENDSWAP, NULL, 0);
    APPEND(in->about.details, "  %d frames a second, %d bits\n", info->samplerate,
           8 * self->stored_bytes);
    in->refill = refill;
    return set_frame_layout(in, type, big_endian, info->channels,
                            info->frames * info->channels * type_bytes(type), error);
}
