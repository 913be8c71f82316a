#include "tiff_image.h"

#include <stdlib.h>
#include <string.h>

static const int64_t largest_block = 1024 * MEBIBYTE;

static swm_status find_cell_type(tiff_image *self, swm_error *error) {
    const uint16_t format = short_tag(self->file, TIFFTAG_SAMPLEFORMAT);
    const char kind = (char)(format == SAMPLEFORMAT_INT             ? 'i'
                             : format == SAMPLEFORMAT_IEEEFP        ? 'f'
                             : format == SAMPLEFORMAT_COMPLEXIEEEFP ? 'c'
                             : format == SAMPLEFORMAT_COMPLEXINT    ? 'j'
                                                                    : 'u');
    const bool is_unpacked = kind == 'u' && self->bits < 16;
    const int bytes = is_unpacked ? (self->bits + 7) / 8 : self->bits % 8 ? 0 : self->bits / 8;
    return find_stored_type(kind, kind == 'j' && bytes < 4 ? 0 : bytes, &self->stored, error);
}

uint32_t strip_rows(const tiff_image *self) {
    return (uint32_t)least(long_tag(self->file, TIFFTAG_ROWSPERSTRIP), self->layout.shape.records);
}

static swm_status measure_blocks(tiff_image *self, swm_error *error) {
    TIFF *file = self->file;
    if (short_tag(file, TIFFTAG_COMPRESSION) == COMPRESSION_JPEG)
        TIFFSetField(file, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    /* Rows need the least memory, but a decoder cannot change planes in the midst of a strip. */
    self->kind = TIFFIsTiled(file) ? TILES : self->planes > 1 ? STRIPS : ROWS;
    if (self->kind == TILES) {
        self->block_width = long_tag(file, TIFFTAG_TILEWIDTH);
        self->block_height = long_tag(file, TIFFTAG_TILELENGTH);
        self->block_pitch = TIFFTileRowSize(file);
    } else {
        self->block_width = (uint32_t)self->layout.shape.samples;
        self->block_height = self->kind == ROWS ? 1 : strip_rows(self);
        self->block_pitch = TIFFScanlineSize(file);
    }
    const int64_t cells = self->block_width * self->layout.shape.channels / self->planes;
    if (!cells || !self->block_height || self->block_pitch < (cells * self->bits + 7) / 8)
        return bad_file(error, "its strips or tiles do not hold whole cells");
    if (self->block_pitch > largest_block / self->block_height)
        return bad_file(error, "it claims strips or tiles of more than 1 GiB");
    return SWM_OK;
}

swm_status examine_image(tiff_image *self, swm_error *error) {
    TIFF *file = self->file;
    free(self->block);
    self->block = NULL;
    const uint16_t bands = short_tag(file, TIFFTAG_SAMPLESPERPIXEL);
    swm_framing framing = SWM_FRAMING_INIT;
    framing.channels = bands > 1 ? bands : 0;
    framing.planar = bands > 1 && short_tag(file, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    self->planes = framing.planar ? bands : 1;
    self->bits = short_tag(file, TIFFTAG_BITSPERSAMPLE);
    TRY(find_cell_type(self, error));
    if (swm_layout_framed(widened_type(self->stored), long_tag(file, TIFFTAG_IMAGELENGTH),
                          long_tag(file, TIFFTAG_IMAGEWIDTH), &framing, &self->layout,
                          error) != SWM_OK)
        return error->status = SWM_ERROR_DATA; /* the sizes are the file's, not the caller's */
    return measure_blocks(self, error);
}

/* GDAL leaves out blocks that hold nothing but nodata. */
static void fill_with_blanks(const tiff_image *self, int64_t count, char *to) {
    const int64_t size = type_bytes(self->layout.shape.type);
    for (int64_t i = 0; i < count; i++) memcpy(to + i * size, self->blank, (size_t)size);
}

static swm_status read_plain_row(const tiff_image *self, uint32_t row, swm_error *error) {
    const int fd = TIFFFileno(self->file);
    int64_t got;
    if (swm_seek(fd, self->start + row * self->block_pitch, SEEK_SET) < 0)
        return system_failure(error);
    TRY(read_fully(fd, self->block, self->block_pitch, &got, error));
    if (got < self->block_pitch) return bad_file(error, "it was cut off while being read");
    if (TIFFIsByteSwapped(self->file) && self->bits % 8 == 0)
        swap_bytes((char *)self->block, got,
                   self->bits / (is_complex(self->layout.shape.type) ? 16 : 8));
    return SWM_OK;
}

static swm_status decode_block(const tiff_image *self, uint32_t left, uint32_t top, uint16_t plane,
                               bool *is_blank, swm_error *error) {
    *is_blank = false;
    if (self->start) return read_plain_row(self, top, error);
    TIFF *file = self->file;
    const uint32_t index = self->kind == TILES ? TIFFComputeTile(file, left, top, 0, plane)
                                               : TIFFComputeStrip(file, top, plane);
    int failed = 0;
    tmsize_t result = 0;
    if (TIFFGetStrileByteCountWithErr(file, index, &failed) == 0 && !failed)
        *is_blank = true;
    else
        result = self->kind == TILES    ? TIFFReadEncodedTile(file, index, self->block, -1)
                 : self->kind == STRIPS ? TIFFReadEncodedStrip(file, index, self->block, -1)
                                        : TIFFReadScanline(file, self->block, top, plane);
    return result < 0 ? tiff_failure(error) : SWM_OK;
}

/* Cells of an odd size follow each other with no gap, the high bits first. */
static void unpack_cells(const unsigned char *from, int64_t count, int bits, char *to) {
    uint32_t waiting = 0;
    int held = 0;
    for (int64_t i = 0; i < count; i++) {
        for (; held < bits; held += 8) waiting = waiting << 8 | *from++;
        held -= bits;
        const uint16_t cell = (uint16_t)(waiting >> held & ((1U << bits) - 1));
        if (bits < 8)
            to[i] = (char)cell;
        else
            memcpy(to + 2 * i, &cell, sizeof cell);
    }
}

static swm_status copy_cells(const tiff_image *self, const unsigned char *from, int64_t count,
                             char *to, swm_error *error) {
    if (self->bits % 8)
        unpack_cells(from, count, self->bits, to);
    else
        memcpy(to, from, (size_t)(count * self->bits / 8));
    return widen_values(self->stored, to, count, error);
}

/* Copies rows [first, end) out of the row of blocks that begins at `top`. */
static swm_status read_blocks(const tiff_image *self, int64_t top, int64_t first, int64_t end,
                              char *to, swm_error *error) {
    const swm_layout *layout = &self->layout;
    for (uint16_t plane = 0; plane < self->planes; plane++)
        for (int64_t left = 0; left < layout->shape.samples; left += self->block_width) {
            bool is_blank;
            TRY(decode_block(self, (uint32_t)left, (uint32_t)top, plane, &is_blank, error));
            const int64_t cells = least(self->block_width, layout->shape.samples - left) *
                                  layout->shape.channels / self->planes;
            char *corner = to + plane * layout->channel_stride + left * layout->sample_stride;
            for (int64_t row = first; row < end; row++) {
                char *start = corner + (row - first) * layout->record_stride;
                if (is_blank)
                    fill_with_blanks(self, cells, start);
                else
                    TRY(copy_cells(self, self->block + (row - top) * self->block_pitch, cells,
                                   start, error));
            }
        }
    return SWM_OK;
}

swm_status read_image_rows(tiff_image *self, int64_t first, int64_t end, char *to,
                           swm_error *error) {
    if (!self->block) self->block = malloc((size_t)(self->block_pitch * self->block_height));
    if (!self->block) return no_memory(error);
    for (int64_t top = first - first % self->block_height; top < end; top += self->block_height) {
        const int64_t row = greatest(top, first);
        TRY(read_blocks(self, top, row, least(top + self->block_height, end),
                        to + (row - first) * self->layout.record_stride, error));
    }
    return SWM_OK;
}

void close_image(tiff_image *self) {
    if (self->file) TIFFClose(self->file);
    free(self->block);
}
