/* Reads a TIFF file. In a single page, a row is a record and a band is a channel. In a stack, a
 * page is a record and a row is a channel, which makes no difference to the order of the bytes. */
#include "geotiff.h"
#include "tiff_pages.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const int64_t largest_block = 1024 * MEBIBYTE;

/* The file is decoded in blocks: tiles, strips, or single rows of a strip. */
typedef struct tiff_reader {
    TIFF *file;
    georeference map;
    tiff_pages pages;
    swm_layout page; /* with a record for each row */
    enum { TILES, STRIPS, ROWS } kind;
    uint32_t block_width, block_height;
    int64_t block_pitch; /* bytes from row to row */
    uint16_t bits, planes;
    unsigned char *block;
    int64_t next_page, next_row;
} tiff_reader;

static swm_status find_cell_type(const tiff_reader *self, swm_type *type, swm_error *error) {
    const uint16_t format = short_tag(self->file, TIFFTAG_SAMPLEFORMAT);
    const char kind = (char)(format == SAMPLEFORMAT_INT             ? 'i'
                             : format == SAMPLEFORMAT_IEEEFP        ? 'f'
                             : format == SAMPLEFORMAT_COMPLEXIEEEFP ? 'c'
                             : format == SAMPLEFORMAT_COMPLEXINT    ? '?'
                                                                    : 'u');
    *type = kind == '?' ? SWM_CI16 : SWM_U8;
    if (kind == '?' && self->bits == 32) return SWM_OK;
    if (kind == 'u' && self->bits > 0 && 8 % self->bits == 0) return SWM_OK;
    return find_type(kind, self->bits % 8 ? 0 : self->bits / 8, type, error);
}

/* GDAL leaves out blocks that hold nothing but nodata. */
static void fill_with_nodata(const reader *in, const tiff_reader *self) {
    const swm_type type = self->page.shape.type;
    const int64_t bytes = self->block_pitch * self->block_height;
    memset(self->block, 0, (size_t)bytes);
    if (!in->about.has_nodata || is_complex(type)) return;
    const double nodata = in->about.nodata;
    const float single = (float)nodata;
    const int64_t whole = nodata > -0x1p63 && nodata < 0x1p63 ? (int64_t)nodata : 0;
    const void *value = type == SWM_F64   ? &nodata
                        : type == SWM_F32 ? (const void *)&single
                                          : &whole;
    for (int64_t at = 0; at < bytes; at += type_bytes(type))
        memcpy(self->block + at, value, (size_t)type_bytes(type));
}

static swm_status read_plain_row(const reader *in, const tiff_reader *self, uint32_t row,
                                 swm_error *error) {
    const int64_t rows_before = self->next_page * self->page.shape.records + row;
    int64_t got;
    if (lseek(in->fd, self->pages.start + rows_before * self->block_pitch, SEEK_SET) < 0)
        return system_failure(error);
    TRY(read_fully(in->fd, self->block, self->block_pitch, &got, error));
    if (got < self->block_pitch) return bad_file(error, "it was cut off while being read");
    if (TIFFIsByteSwapped(self->file))
        swap_bytes((char *)self->block, got,
                   self->bits / (is_complex(self->page.shape.type) ? 16 : 8));
    return SWM_OK;
}

static swm_status decode_block(const reader *in, uint32_t left, uint32_t top, uint16_t plane,
                               swm_error *error) {
    const tiff_reader *self = in->state;
    if (self->pages.start) return read_plain_row(in, self, top, error);
    TIFF *file = self->file;
    const uint32_t index = self->kind == TILES ? TIFFComputeTile(file, left, top, 0, plane)
                                               : TIFFComputeStrip(file, top, plane);
    int failed = 0;
    tmsize_t result = 0;
    if (TIFFGetStrileByteCountWithErr(file, index, &failed) == 0 && !failed)
        fill_with_nodata(in, self);
    else
        result = self->kind == TILES    ? TIFFReadEncodedTile(file, index, self->block, -1)
                 : self->kind == STRIPS ? TIFFReadEncodedStrip(file, index, self->block, -1)
                                        : TIFFReadScanline(file, self->block, top, plane);
    return result < 0 ? tiff_failure(error) : SWM_OK;
}

static void copy_cells(const unsigned char *from, int64_t count, int bits, char *to) {
    if (bits >= 8)
        memcpy(to, from, (size_t)(count * bits / 8));
    else
        for (int64_t i = 0; i < count; i++)
            to[i] = (char)(from[i * bits / 8] >> (8 - bits - i * bits % 8) & ((1 << bits) - 1));
}

/* Copies rows [first, end) out of the row of blocks that begins at `top`. */
static swm_status read_blocks(reader *in, int64_t top, int64_t first, int64_t end, char *to,
                              swm_error *error) {
    const tiff_reader *self = in->state;
    const swm_layout *layout = &self->page;
    for (uint16_t plane = 0; plane < self->planes; plane++)
        for (int64_t left = 0; left < layout->shape.samples; left += self->block_width) {
            TRY(decode_block(in, (uint32_t)left, (uint32_t)top, plane, error));
            const int64_t cells = least(self->block_width, layout->shape.samples - left) *
                                  layout->shape.channels / self->planes;
            char *corner = to + plane * layout->channel_stride + left * layout->sample_stride;
            for (int64_t row = first; row < end; row++)
                copy_cells(self->block + (row - top) * self->block_pitch, cells, self->bits,
                           corner + (row - first) * layout->record_stride);
        }
    return SWM_OK;
}

static uint32_t strip_rows(const tiff_reader *self) {
    return (uint32_t)least(long_tag(self->file, TIFFTAG_ROWSPERSTRIP), self->page.shape.records);
}

static swm_status measure_blocks(tiff_reader *self, swm_error *error) {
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
        self->block_width = (uint32_t)self->page.shape.samples;
        self->block_height = self->kind == ROWS ? 1 : strip_rows(self);
        self->block_pitch = TIFFScanlineSize(file);
    }
    const int64_t cells = self->block_width * self->page.shape.channels / self->planes;
    if (!cells || !self->block_height || self->block_pitch < (cells * self->bits + 7) / 8)
        return bad_file(error, "its strips or tiles do not hold whole cells");
    if (self->block_pitch > largest_block / self->block_height)
        return bad_file(error, "it claims strips or tiles of more than 1 GiB");
    return SWM_OK;
}

/* Pages are alike in their cells, but each has strips or tiles of its own. */
static swm_status turn_page(tiff_reader *self, swm_error *error) {
    self->next_page++;
    self->next_row = 0;
    if (self->pages.start) return SWM_OK;
    free(self->block);
    self->block = NULL;
    TRY(next_page(self->file, error));
    if (short_tag(self->file, TIFFTAG_BITSPERSAMPLE) != self->bits ||
        long_tag(self->file, TIFFTAG_IMAGEWIDTH) != self->page.shape.samples)
        return bad_file(error, "it changed while being read");
    return measure_blocks(self, error);
}

static swm_status refill(reader *in, swm_error *error) {
    tiff_reader *self = in->state;
    if (self->next_row == self->page.shape.records && self->next_page + 1 < self->pages.count)
        TRY(turn_page(self, error));
    const int64_t stride = self->page.record_stride, first = self->next_row;
    const int64_t top = first - first % self->block_height;
    const int64_t end = least(least(top + self->block_height, self->page.shape.records),
                              first + rows_per_slab(in, stride, self->block_height));
    if (first == end) return SWM_OK;
    if (!self->block) self->block = malloc((size_t)(self->block_pitch * self->block_height));
    if (!self->block) return no_memory(error);
    TRY(size_slab(in, (end - first) * stride, error));
    self->next_row = end;
    return read_blocks(in, top, first, end, in->slab.data, error);
}

static swm_status describe_storage(reader *in, const tiff_reader *self, swm_error *error) {
    TIFF *file = self->file;
    if (self->kind == TILES)
        APPEND(in->about.details, "  tiles of %" PRIu32 " x %" PRIu32, self->block_height,
               self->block_width);
    else
        APPEND(in->about.details, "  strips of %" PRIu32 " row%s", strip_rows(self),
               plural(strip_rows(self)));
    const uint16_t compression = short_tag(file, TIFFTAG_COMPRESSION);
    const TIFFCodec *codec = TIFFFindCODEC(compression);
    if (!codec || !TIFFIsCODECConfigured(compression))
        return bad_file(error, "libtiff lacks its compression, %s (number %d)",
                        codec ? codec->name : "unknown", compression);
    APPEND(in->about.details, ", compression %s%s%s\n", codec->name,
           TIFFIsBigTIFF(file) ? ", BigTIFF" : "",
           short_tag(file, TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_PALETTE ? ", palette" : "");
    return SWM_OK;
}

static void release(void *state) {
    tiff_reader *self = state;
    if (self->file) TIFFClose(self->file);
    free(self->block);
}

swm_status open_tiff_reader(reader *in, swm_error *error) {
    tiff_reader *self = attach_state(in, sizeof *self, release);
    if (!self) return no_memory(error);
    TRY(open_tiff(in->fd, "rm", &self->file, error)); /* m: not mapped into memory */
    TIFF *file = self->file;
    TRY(find_pages(in, file, &self->pages, error));
    const uint16_t bands = short_tag(file, TIFFTAG_SAMPLESPERPIXEL);
    swm_framing framing = SWM_FRAMING_INIT;
    framing.channels = bands > 1 ? bands : 0;
    framing.planar = bands > 1 && short_tag(file, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    self->planes = framing.planar ? bands : 1;
    self->bits = short_tag(file, TIFFTAG_BITSPERSAMPLE);
    swm_type type;
    TRY(find_cell_type(self, &type, error));
    TRY(set_framed_layout(in, type, long_tag(file, TIFFTAG_IMAGELENGTH),
                          long_tag(file, TIFFTAG_IMAGEWIDTH), &framing, error));
    self->page = in->layout;
    TRY(measure_blocks(self, error));
    TRY(describe_storage(in, self, error));
    TRY(read_georeference(in, file, &self->map, error));
    in->refill = refill;
    in->about.stacked = self->pages.count > 1;
    if (!in->about.stacked) return SWM_OK;
    const int64_t lengths[] = {self->pages.count, self->page.shape.records,
                               self->page.shape.samples};
    return set_array_layout(in, type, false, 3, lengths, error);
}
