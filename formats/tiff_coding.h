/* GDAL's tags for what a raster's values stand for: nodata, and each band's scale and offset. */
#ifndef FORMATS_TIFF_CODING_H
#define FORMATS_TIFF_CODING_H

#include "reader.h"
#include "tiff_image.h"
#include "writer.h"

/* Sets the reader's coding, and the page's blank. `bands` is the caller's to free. */
swm_status read_tiff_coding(reader *in, tiff_image *page, packing **bands, swm_error *error);
/* Fails if a later page of a stack has tags that contradict the first's. */
swm_status check_page_coding(const reader *in, TIFF *file, int64_t page, swm_error *error);
/* A nodata at the end of a float's range is often written with too few digits, in the tag or in
 * the cells. GDAL takes all of those as missing, so this gives them the one code. */
void unify_extremes(const coding *of, char *cells, int64_t bytes);

swm_status write_tiff_coding(writer *out, TIFF *file, swm_error *error);

#endif
