/* Reads a TIFF file. In a single page, a row is a record and a band is a channel. In a stack, a
 * page is a record and a row is a channel, which makes no difference to the order of the bytes. */
#include "geotiff.h"
#include "tiff_coding.h"
#include "tiff_mask.h"
#include "tiff_pages.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct tiff_reader {
    tiff_image page;
    tiff_mask mask;
    georeference map;
    tiff_pages pages;
    packing *bands;
    int64_t next_page, next_row;
} tiff_reader;

/* Pages are alike in their cells, but each has strips or tiles of its own. */
static swm_status turn_page(reader *in, swm_error *error) {
    tiff_reader *self = in->state;
    tiff_image *page = &self->page;
    const swm_layout before = page->layout;
    self->next_page++;
    self->next_row = 0;
    if (page->start) {
        page->start += before.shape.records * page->block_pitch;
        return SWM_OK;
    }
    TRY(next_page(page->file, error));
    TRY(examine_image(page, error));
    if (page->layout.record_stride != before.record_stride ||
        page->layout.shape.type != before.shape.type ||
        page->layout.shape.records != before.shape.records)
        return bad_file(error, "it changed while being read");
    TRY(check_page_coding(in, page->file, self->next_page + 1, error));
    return in->about.coding.has_mask ? find_inner_mask(&self->mask, page, error) : SWM_OK;
}

static swm_status refill(reader *in, swm_error *error) {
    tiff_reader *self = in->state;
    tiff_image *page = &self->page;
    const coding *codes = &in->about.coding;
    const int64_t rows = page->layout.shape.records, stride = page->layout.record_stride;
    if (self->next_row == rows && self->next_page + 1 < self->pages.count)
        TRY(turn_page(in, error));
    const int64_t first = self->next_row, top = first - first % page->block_height;
    const int64_t end = least(least(top + page->block_height, rows),
                              first + rows_per_slab(in, stride, page->block_height));
    if (first == end) return SWM_OK;
    TRY(size_slab(in, (end - first) * stride, error));
    self->next_row = end;
    TRY(read_image_rows(page, first, end, in->slab.data, error));
    unify_extremes(codes, in->slab.data, in->slab.filled);
    if (!codes->has_mask && !codes->has_alpha) return SWM_OK;
    TRY(mark_masked(&self->mask, &page->layout, first, end, in->slab.data, error));
    in->absent = self->mask.absent;
    return SWM_OK;
}

static swm_status describe_storage(reader *in, const tiff_image *self, swm_error *error) {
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
    close_image(&self->page);
    close_mask(&self->mask);
    free(self->bands);
}

swm_status open_tiff_reader(reader *in, swm_error *error) {
    tiff_reader *self = attach_state(in, sizeof *self, release);
    if (!self) return no_memory(error);
    tiff_image *page = &self->page;
    const swm_shape *shape = &page->layout.shape;
    TRY(open_tiff(in->fd, "rm", &page->file, error)); /* m: not mapped into memory */
    TRY(find_pages(in, page->file, &self->pages, error));
    page->start = self->pages.start;
    TRY(examine_image(page, error));
    in->layout = page->layout;
    if (__builtin_mul_overflow(shape->records, in->layout.record_stride, &in->bytes))
        return bad_file(error, "it claims a size beyond 2^63 bytes");
    TRY(describe_storage(in, page, error));
    TRY(read_georeference(in, page->file, &self->map, error));
    TRY(read_tiff_coding(in, page, &self->bands, error));
    in->refill = refill;
    in->about.stacked = self->pages.count > 1;
    read_map_rulers(in, &self->map);
    if (!in->options.nodata.is_none)
        TRY(open_mask(&self->mask, in, page, self->pages.may_have_masks, error));
    if (!in->about.stacked) return SWM_OK;
    const int64_t lengths[] = {self->pages.count, shape->records, shape->samples};
    return set_array_layout(in, shape->type, false, 3, lengths, error);
}
