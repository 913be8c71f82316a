#include "tiff_mask.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static swm_status take_mask(tiff_mask *self, const tiff_image *page, swm_error *error) {
    const swm_shape *own = &self->image.layout.shape, *cells = &page->layout.shape;
    TRY(examine_image(&self->image, error));
    if (own->type != SWM_U8 || own->records != cells->records || own->samples != cells->samples ||
        (own->channels != 1 && own->channels != cells->channels))
        return bad_file(error,
                        "it is not a mask of %" PRId64 " x %" PRId64
                        " bits or bytes; --nodata none reads the image without it",
                        cells->records, cells->samples);
    free(self->rows);
    self->rows = NULL;
    self->first = self->end = 0;
    self->is_present = true;
    return SWM_OK;
}

/* A mask lies between its page and the next, among the overviews and their masks. */
swm_status find_inner_mask(tiff_mask *self, const tiff_image *page, swm_error *error) {
    TIFF *file = self->image.file;
    self->is_present = false;
    if (!TIFFSetSubDirectory(file, TIFFCurrentDirOffset(page->file))) return tiff_failure(error);
    while (!TIFFLastDirectory(file) && TIFFReadDirectory(file)) {
        const uint32_t kind =
            long_tag(file, TIFFTAG_SUBFILETYPE) & (FILETYPE_MASK | FILETYPE_REDUCEDIMAGE);
        if (kind == FILETYPE_MASK) return blame("its mask", take_mask(self, page, error), error);
        if (!kind) break;
    }
    return SWM_OK;
}

static swm_status open_mask_file(tiff_mask *self, reader *in, const tiff_image *page, int fd,
                                 swm_error *error) {
    if (self->image.file) TIFFClose(self->image.file);
    self->image.file = NULL;
    if (!swm_examine(fd, &in->about.companion)) return system_failure(error);
    TRY(open_tiff(fd, "rm", &self->image.file, error));
    return take_mask(self, page, error);
}

static swm_status find_mask_file(tiff_mask *self, reader *in, const tiff_image *page,
                                 swm_error *error) {
    static const char *const endings[] = {"msk", "MSK"};
    for (size_t i = 0; i < COUNT(endings); i++) {
        char name[SWM_PATH_BYTES] = "";
        APPEND(name, "%s.%s", in->path, endings[i]);
        const int fd = swm_open(name);
        if (fd < 0 && (errno == ENOENT || errno == ENAMETOOLONG)) continue;
        if (fd < 0) return blame(name, system_failure(error), error);
        const swm_status status = open_mask_file(self, in, page, fd, error);
        swm_close(fd);
        return blame(name, status, error);
    }
    return SWM_OK;
}

static int64_t find_alpha(const tiff_image *page) {
    const swm_shape *shape = &page->layout.shape;
    uint16_t count = 0, *kinds = NULL;
    TIFFGetField(page->file, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    if (shape->channels < 2 || count > shape->channels || is_complex(shape->type)) return 0;
    for (int i = 0; i < count; i++)
        if (kinds[i] == EXTRASAMPLE_ASSOCALPHA || kinds[i] == EXTRASAMPLE_UNASSALPHA)
            return shape->channels - count + i + 1;
    return 0;
}

swm_status open_mask(tiff_mask *self, reader *in, const tiff_image *page, bool looks_within,
                     swm_error *error) {
    coding *codes = &in->about.coding;
    self->most_rows = rows_per_slab(in, page->layout.record_stride, page->layout.shape.records + 1);
    if (looks_within) {
        if (swm_seek(in->fd, 0, SEEK_SET) < 0) return system_failure(error);
        TRY(open_tiff(in->fd, "rm", &self->image.file, error));
        TRY(find_inner_mask(self, page, error));
    }
    if (!self->is_present && !in->about.stacked && in->options.page <= 1)
        TRY(find_mask_file(self, in, page, error));
    self->alpha = find_alpha(page);
    codes->has_mask = self->is_present || (looks_within && in->about.stacked);
    codes->has_alpha = self->alpha > 0;
    return SWM_OK;
}

/* Its blocks may be higher than the page's, so their rows are kept. */
static swm_status fetch_row(tiff_mask *self, int64_t row, swm_error *error) {
    const swm_layout *layout = &self->image.layout;
    const int64_t height = self->image.block_height, most = least(height, self->most_rows);
    if (!self->rows) self->rows = malloc((size_t)(most * layout->record_stride));
    if (!self->rows) return no_memory(error);
    if (row >= self->end) {
        self->first = row;
        self->end = least(least(row + most, row - row % height + height), layout->shape.records);
        TRY(blame("its mask", read_image_rows(&self->image, row, self->end, self->rows, error),
                  error));
    }
    return SWM_OK;
}

static void mark_by_mask(const swm_layout *mask, const char *valid, const swm_layout *page,
                         uint8_t *absent) {
    const int64_t size = type_bytes(page->shape.type), step = page->sample_stride / size;
    for (int64_t band = 0; band < page->shape.channels; band++) {
        const char *from = valid + (mask->shape.channels > 1 ? band * mask->channel_stride : 0);
        uint8_t *to = absent + band * page->channel_stride / size;
        for (int64_t i = 0, count = page->shape.samples, stride = mask->sample_stride; i < count;
             i++)
            to[i * step] = !from[i * stride];
    }
}

/* The alpha band keeps its own zeros, as in GDAL. */
static void mark_by_alpha(int64_t alpha, const char *cells, const swm_layout *page,
                          uint8_t *absent) {
    const int64_t size = type_bytes(page->shape.type);
    const int64_t across = page->channel_stride / size, along = page->sample_stride / size;
    for (int64_t i = 0; i < page->shape.samples; i++) {
        if (value_at(cells, page->shape.type, alpha * across + i * along) != 0) continue;
        for (int64_t band = 0; band < page->shape.channels; band++)
            absent[band * across + i * along] |= band != alpha;
    }
}

swm_status mark_masked(tiff_mask *self, const swm_layout *page, int64_t first, int64_t end,
                       const char *cells, swm_error *error) {
    const int64_t width = page->shape.channels * page->shape.samples, count = (end - first) * width;
    if (count > self->capacity) {
        uint8_t *grown = realloc(self->absent, (size_t)count);
        if (!grown) return no_memory(error);
        self->absent = grown;
        self->capacity = count;
    }
    memset(self->absent, 0, (size_t)count);
    for (int64_t row = first; row < end; row++, cells += page->record_stride) {
        uint8_t *absent = self->absent + (row - first) * width;
        if (self->is_present) {
            TRY(fetch_row(self, row, error));
            const char *valid = self->rows + (row - self->first) * self->image.layout.record_stride;
            mark_by_mask(&self->image.layout, valid, page, absent);
        }
        if (self->alpha) mark_by_alpha(self->alpha - 1, cells, page, absent);
    }
    return SWM_OK;
}

void close_mask(tiff_mask *self) {
    close_image(&self->image);
    free(self->rows);
    free(self->absent);
}
