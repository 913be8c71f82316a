/* Writes an output as uncompressed strips: a record is a row, and a channel is a band. The results
 * of a stack are a stack again: a record is a page, and a channel is a row. */
#include "geotiff.h"

#include <stdlib.h>
#include <string.h>

static const int64_t classic_limit = 4000 * MEBIBYTE;

enum { DIRECTORY_BYTES = 1024, PALETTE_BYTES = 6 << 16 }; /* the most that a page adds */

typedef struct tiff_writer {
    TIFF *file;
    int64_t bands, row_bytes;
    char *row;
} tiff_writer;

static swm_status begin_page(writer *out, bool is_first, swm_error *error) {
    static uint16_t unspecified[UINT16_MAX];
    const tiff_writer *self = out->state;
    TIFF *file = self->file;
    const swm_output stored = stored_output(out);
    const swm_shape *shape = &stored.shape;
    const char kind = type_kind(shape->type);
    TIFFSetField(file, TIFFTAG_IMAGEWIDTH, (uint32_t)shape->samples);
    TIFFSetField(file, TIFFTAG_IMAGELENGTH, 1); /* it grows with the rows */
    TIFFSetField(file, TIFFTAG_ROWSPERSTRIP, (uint32_t)greatest(MEBIBYTE / 4 / self->row_bytes, 1));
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
    write_georeference(out, file);
    return write_cell_meaning(out, file, error);
}

/* `values` has a row of each band in turn. */
static swm_status write_row(const writer *out, const char *values, int64_t row, swm_error *error) {
    const tiff_writer *self = out->state;
    const int64_t size = type_bytes(out->output->shape.type), width = out->output->shape.samples;
    if (self->bands == 1)
        memcpy(self->row, values, (size_t)self->row_bytes);
    else
        for (int64_t band = 0; band < self->bands; band++)
            for (int64_t column = 0; column < width; column++, values += size)
                memcpy(self->row + (column * self->bands + band) * size, values, (size_t)size);
    return TIFFWriteScanline(self->file, self->row, (uint32_t)row, 0) < 0 ? tiff_failure(error)
                                                                          : SWM_OK;
}

static swm_status write_rows(writer *out, const void *records, int64_t count, swm_error *error) {
    if (out->records + count > INT32_MAX) return bad_file(error, "TIFF holds under 2^31 rows");
    for (int64_t i = 0; i < count; i++)
        TRY(write_row(out, (const char *)records + i * out->output->record_bytes, out->records + i,
                      error));
    return SWM_OK;
}

static swm_status write_pages(writer *out, const void *records, int64_t count, swm_error *error) {
    const tiff_writer *self = out->state;
    const char *values = records;
    for (int64_t page = out->records; page < out->records + count; page++) {
        if (page > 0 && !TIFFWriteDirectory(self->file)) return tiff_failure(error);
        if (page > 0) TRY(begin_page(out, false, error));
        for (int64_t row = 0; row < out->output->shape.channels; row++, values += self->row_bytes)
            TRY(write_row(out, values, row, error));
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
    const tiff_writer *self = out->state;
    if (out->records == 0) return bad_file(error, "the result is empty, which TIFF cannot hold");
    if (out->output->is_split && out->records < out->output->shape.records)
        return bad_file(error, "the result is part of a row, which TIFF cannot hold");
    return TIFFWriteDirectory(self->file) ? SWM_OK : tiff_failure(error);
}

static void release(void *state) {
    tiff_writer *self = state;
    if (self->file) TIFFClose(self->file);
    free(self->row);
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
    self->row = output.is_split ? NULL : malloc((size_t)self->row_bytes);
    if (!self->row && !output.is_split) return no_memory(error);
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
