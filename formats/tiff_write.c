/* Writes an output as uncompressed strips: a record is a row, and a channel is a band. */
#include "geotiff.h"

#include <stdlib.h>
#include <string.h>

static const int64_t classic_limit = 4000 * MEBIBYTE;

typedef struct tiff_writer {
    TIFF *file;
    char *row;
} tiff_writer;

static void interleave(const swm_shape *shape, const char *record, char *row) {
    const int64_t size = type_bytes(shape->type);
    if (shape->channels == 1) {
        memcpy(row, record, (size_t)(shape->samples * size));
        return;
    }
    for (int64_t channel = 0; channel < shape->channels; channel++)
        for (int64_t sample = 0; sample < shape->samples; sample++, record += size)
            memcpy(row + (sample * shape->channels + channel) * size, record, (size_t)size);
}

static swm_status write_rows(writer *out, const void *records, int64_t count, swm_error *error) {
    const tiff_writer *self = out->state;
    if (out->records + count > INT32_MAX) return bad_file(error, "TIFF holds under 2^31 rows");
    for (int64_t i = 0; i < count; i++) {
        interleave(&out->output->shape, (const char *)records + i * out->output->record_bytes,
                   self->row);
        if (TIFFWriteScanline(self->file, self->row, (uint32_t)(out->records + i), 0) < 0)
            return tiff_failure(error);
    }
    return SWM_OK;
}

static swm_status finish(writer *out, swm_error *error) {
    const tiff_writer *self = out->state;
    if (out->records == 0) return bad_file(error, "the result is empty, which TIFF cannot hold");
    return TIFFWriteDirectory(self->file) ? SWM_OK : tiff_failure(error);
}

static void release(void *state) {
    tiff_writer *self = state;
    if (self->file) TIFFClose(self->file);
    free(self->row);
}

static void describe_image(const writer *out, TIFF *file) {
    static const uint16_t unspecified[1024];
    const swm_shape *shape = &out->output->shape;
    const char kind = type_kind(shape->type);
    TIFFSetField(file, TIFFTAG_IMAGEWIDTH, (uint32_t)shape->samples);
    TIFFSetField(file, TIFFTAG_IMAGELENGTH, 1); /* it grows with the rows */
    TIFFSetField(file, TIFFTAG_ROWSPERSTRIP,
                 (uint32_t)greatest(MEBIBYTE / 4 / out->output->record_bytes, 1));
    TIFFSetField(file, TIFFTAG_SAMPLESPERPIXEL, (int)shape->channels);
    if (shape->channels > 1)
        TIFFSetField(file, TIFFTAG_EXTRASAMPLES, (int)shape->channels - 1, unspecified);
    TIFFSetField(file, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(file, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    TIFFSetField(file, TIFFTAG_BITSPERSAMPLE, swm_type_bits(shape->type));
    TIFFSetField(file, TIFFTAG_SAMPLEFORMAT,
                 kind == 'u'   ? SAMPLEFORMAT_UINT
                 : kind == 'i' ? SAMPLEFORMAT_INT
                 : kind == 'f' ? SAMPLEFORMAT_IEEEFP
                               : SAMPLEFORMAT_COMPLEXIEEEFP);
    TIFFSetField(file, TIFFTAG_IMAGEDESCRIPTION, out->pipeline);
}

swm_status open_tiff_writer(writer *out, swm_error *error) {
    const swm_output *output = out->output;
    if (output->shape.samples > INT32_MAX) return bad_call(error, "TIFF holds under 2^31 columns");
    tiff_writer *self = attach_writer_state(out, sizeof *self, release);
    if (self) self->row = malloc((size_t)output->record_bytes);
    if (!self || !self->row) return no_memory(error);
    const bool big = output->shape.records == SWM_UNKNOWN ||
                     output->shape.records > classic_limit / output->record_bytes;
    TRY(open_tiff(out->fd, big ? "w8" : "w", &self->file, error));
    describe_image(out, self->file);
    write_georeference(out, self->file);
    out->write = write_rows;
    out->finish = finish;
    return SWM_OK;
}
