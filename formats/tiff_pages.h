/* The pages of a TIFF file: its images, less the overviews and masks. */
#ifndef FORMATS_TIFF_PAGES_H
#define FORMATS_TIFF_PAGES_H

#include "reader.h"
#include "tiff_support.h"

typedef struct tiff_pages {
    int64_t count; /* to be read */
    /* Where the first of them begins, if they lie one after another with a single directory; else
     * 0. */
    int64_t start;
    bool may_have_masks;
} tiff_pages;

/* Leaves the file at the directory of the first page to read. Several must be alike. */
swm_status find_pages(reader *in, TIFF *file, tiff_pages *pages, swm_error *error);
swm_status next_page(TIFF *file, swm_error *error);

#endif
