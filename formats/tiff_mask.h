/* The cells of a TIFF page that a mask or an alpha band marks as missing. */
#ifndef FORMATS_TIFF_MASK_H
#define FORMATS_TIFF_MASK_H

#include "reader.h"
#include "tiff_image.h"

typedef struct tiff_mask {
    tiff_image image;
    bool is_present; /* the page has a mask, which is `image` */
    int64_t alpha;   /* the band, counted from 1; 0 if there is none */
    char *rows;      /* of `image`, from `first` to `end` */
    int64_t first, end, most_rows;
    uint8_t *absent; /* what mark_masked found */
    int64_t capacity;
} tiff_mask;

/* Looks for a mask within the file if it may have one, then for NAME.msk, and for an alpha band.
 * The reader's coding says what was found. `self` starts zeroed; close it even if this fails. */
swm_status open_mask(tiff_mask *self, reader *in, const tiff_image *page, bool looks_within,
                     swm_error *error);
/* Turns to the mask of a stack's present page, which may have none. */
swm_status find_inner_mask(tiff_mask *self, const tiff_image *page, swm_error *error);
/* Sets `absent`, with a byte for each of the `cells` in rows [first, end) of a page. */
swm_status mark_masked(tiff_mask *self, const swm_layout *page, int64_t first, int64_t end,
                       const char *cells, swm_error *error);
void close_mask(tiff_mask *self);

#endif
