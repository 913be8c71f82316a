/* Writes an output as compressed strips: a record is a row, and a channel is a band. The results
 * of a stack are a stack again: a record is a page, and a channel is a row. */
#include "geotiff.h"
#include "tiff_coding.h"

#include <stdlib.h>
#include <string.h>

static const int64_t classic_limit = 4000 * MEBIBYTE;

enum { STRIPS_STORED = 7 };                               /* after one that would not shrink */
enum { DIRECTORY_BYTES = 1024, PALETTE_BYTES = 6 << 16 }; /* the most that a page adds */

typedef struct tiff_writer {
    TIFF *file;
    int64_t bands, row_bytes;
    int64_t strip_rows;
    char *strip;
    int64_t rows; /* of this page, with those that wait in `strip` */
    int to_store; /* how many more strips go uncompressed */
} tiff_writer;

/* Deflate, and the predictor for integers, are what every reader knows without a plug-in. A split
 * output's one row comes in parts, and libtiff compresses only whole ones. */
static void choose_compression(const writer *out, TIFF *file) {
    const swm_type type = out->output->shape.type;
    if (out->output->is_split || !TIFFIsCODECConfigured(COMPRESSION_ADOBE_DEFLATE)) return;
    TIFFSetField(file, TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
    const bool are_classes = out->source->coding.has_classes && out->output->holds_codes;
    if (!are_classes && (type == SWM_U16 || type == SWM_I16 || type == SWM_U32 || type == SWM_I32))
        TIFFSetField(file, TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
}

static swm_status begin_page(writer *out, bool is_first, swm_error *error) {
    static uint16_t unspecified[UINT16_MAX];
    const tiff_writer *self = out->state;
    TIFF *file = self->file;
    const swm_output stored = stored_output(out);
    const swm_shape *shape = &stored.shape;
    const char kind = type_kind(shape->type);
    TIFFSetField(file, TIFFTAG_IMAGEWIDTH, (uint32_t)shape->samples);
    TIFFSetField(file, TIFFTAG_IMAGELENGTH, 1); /* it grows with the rows */
    TIFFSetField(file, TIFFTAG_ROWSPERSTRIP, (uint32_t)self->strip_rows);
    TIFFSetField(file, TIFFTAG_SAMPLESPERPIXEL, (int)self->bands);
    if (self->bands > 1)
        TIFFSetField(file, TIFFTAG_EXTRASAMPLES, (int)self->bands - 1, unspecified);
    TIFFSetField(file, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(file, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    TIFFSetField(file, TIFFTAG_BITSPERSAMPLE, swm_type_bits(shape->type));
    TIFFSetField(file, TIFFTAG_SAMPLEFORMAT,
                 kind == 'u'   ? SAMPLEFORMAT_UINT
                 : kind == 'i' ? SAMPLEFORMAT_INT
                 : kind == 'f' ? SAMPLEFORMAT_IEEEFP
                               : SAMPLEFORMAT_COMPLEXIEEEFP);
    if (is_first) TIFFSetField(file, TIFFTAG_IMAGEDESCRIPTION, out->pipeline);
    choose_compression(out, file);
    write_georeference(out, file);
    TRY(write_tiff_coding(out, file, error));
    return write_colours(out, file, error);
}

/* Whether so many values equal the one before that the strip is sure to shrink, as a margin of
 * missing values does. It looks at a sample. */
static bool has_runs(const char *strip, int64_t bytes) {
    enum { RUN = 16, LOOKS = 64 };
    int found = 0;
    for (int64_t i = 0; i < LOOKS && bytes > (int64_t)2 * RUN; i++) {
        const char *at = strip + (bytes - (int64_t)2 * RUN) * i / LOOKS;
        found += memcmp(at, at + RUN, RUN) == 0;
    }
    return found >= LOOKS / 8;
}

/* Noise takes the longest to compress and gains the least, so most of it is only stored. */
static swm_status write_strip(tiff_writer *self, swm_error *error) {
    TIFF *file = self->file;
    const uint32_t index = (uint32_t)((self->rows - 1) / self->strip_rows);
    const int64_t bytes = (self->rows - index * self->strip_rows) * self->row_bytes;
    if (has_runs(self->strip, bytes)) self->to_store = 0;
    TIFFSetField(file, TIFFTAG_IMAGELENGTH, (uint32_t)self->rows);
    if (short_tag(file, TIFFTAG_COMPRESSION) != COMPRESSION_NONE)
        TIFFSetField(file, TIFFTAG_ZIPQUALITY, self->to_store ? 0 : 1);
    if (TIFFWriteEncodedStrip(file, index, self->strip, (tmsize_t)bytes) < 0)
        return tiff_failure(error);
    if (self->to_store)
        self->to_store--;
    else if ((int64_t)TIFFGetStrileByteCount(file, index) > bytes - bytes / 8)
        self->to_store = STRIPS_STORED;
    return SWM_OK;
}

/* `values` has a row of each band in turn. */
static swm_status write_row(const writer *out, const char *values, swm_error *error) {
    tiff_writer *self = out->state;
    const int64_t size = type_bytes(out->output->shape.type), width = out->output->shape.samples;
    char *row = self->strip + self->rows++ % self->strip_rows * self->row_bytes;
    if (self->bands == 1)
        memcpy(row, values, (size_t)self->row_bytes);
    else
        for (int64_t band = 0; band < self->bands; band++)
            for (int64_t column = 0; column < width; column++, values += size)
                memcpy(row + (column * self->bands + band) * size, values, (size_t)size);
    return self->rows % self->strip_rows ? SWM_OK : write_strip(self, error);
}

static swm_status end_page(const writer *out, swm_error *error) {
    tiff_writer *self = out->state;
    if (self->rows % self->strip_rows) TRY(write_strip(self, error));
    self->rows = 0;
    return TIFFWriteDirectory(self->file) ? SWM_OK : tiff_failure(error);
}

static swm_status write_rows(writer *out, const void *records, int64_t count, swm_error *error) {
    if (out->records + count > INT32_MAX) return bad_file(error, "TIFF holds under 2^31 rows");
    for (int64_t i = 0; i < count; i++)
        TRY(write_row(out, (const char *)records + i * out->output->record_bytes, error));
    return SWM_OK;
}

static swm_status write_pages(writer *out, const void *records, int64_t count, swm_error *error) {
    const tiff_writer *self = out->state;
    const char *values = records;
    for (int64_t page = out->records; page < out->records + count; page++) {
        if (page > 0) TRY(end_page(out, error));
        if (page > 0) TRY(begin_page(out, false, error));
        for (int64_t row = 0; row < out->output->shape.channels; row++, values += self->row_bytes)
            TRY(write_row(out, values, error));
    }
    return SWM_OK;
}

/* A split output is one row, which is one strip. Each write adds to that. */
static swm_status extend_row(writer *out, const void *records, int64_t count, swm_error *error) {
    const tiff_writer *self = out->state;
    const tmsize_t bytes = (tmsize_t)(count * out->output->record_bytes);
    return TIFFWriteRawStrip(self->file, 0, (void *)records, bytes) < 0 ? tiff_failure(error)
                                                                        : SWM_OK;
}

static swm_status finish(writer *out, swm_error *error) {
    if (out->records == 0) return bad_file(error, "the result is empty, which TIFF cannot hold");
    if (out->output->is_split && out->records < out->output->shape.records)
        return bad_file(error, "the result is part of a row, which TIFF cannot hold");
    return end_page(out, error);
}

static void release(void *state) {
    tiff_writer *self = state;
    if (self->file) TIFFClose(self->file);
    free(self->strip);
}

swm_status open_tiff_writer(writer *out, swm_error *error) {
    const swm_output output = stored_output(out);
    const swm_shape *shape = &output.shape;
    const bool stacked =
        out->source->stacked && shape->axes & SWM_AXIS_CHANNELS && shape->axes & SWM_AXIS_SAMPLES;
    if (shape->samples > INT32_MAX) return bad_call(error, "TIFF holds under 2^31 columns");
    if (shape->channels > UINT16_MAX && !stacked)
        return bad_call(error, "TIFF holds 65,535 bands at most");
    if (output.record_bytes == 0)
        return bad_file(error, "the result is empty, which TIFF cannot hold");
    tiff_writer *self = attach_writer_state(out, sizeof *self, release);
    if (!self) return no_memory(error);
    self->bands = stacked ? 1 : shape->channels;
    self->row_bytes = self->bands * shape->samples * type_bytes(shape->type);
    self->strip_rows = greatest(MEBIBYTE / 4 / self->row_bytes, 1);
    self->strip = output.is_split ? NULL : malloc((size_t)(self->strip_rows * self->row_bytes));
    if (!self->strip && !output.is_split) return no_memory(error);
    const bool has_palette =
        stacked && short_tag(out->source->map->file, TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_PALETTE;
    const int64_t tags = has_palette ? PALETTE_BYTES + DIRECTORY_BYTES
                         : stacked   ? DIRECTORY_BYTES
                                     : 0;
    const bool big = shape->records == SWM_UNKNOWN ||
                     shape->records > classic_limit / (output.record_bytes + tags);
    TRY(open_tiff(out->fd, big ? "w8" : "w", &self->file, error));
    out->write = output.is_split ? extend_row : stacked ? write_pages : write_rows;
    out->finish = finish;
    return begin_page(out, true, error);
}
