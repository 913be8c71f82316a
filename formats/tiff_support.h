/* The library's set-up, which the TIFF reader and writer share. */
#ifndef FORMATS_TIFF_SUPPORT_H
#define FORMATS_TIFF_SUPPORT_H

#include "support.h"

#include <tiffio.h>

/* The tags of GeoTIFF and GDAL, which open_tiff makes known. */
enum {
    PIXEL_SCALE = 33550,
    TIE_POINTS = 33922,
    TRANSFORMATION = 34264,
    KEY_DIRECTORY = 34735,
    KEY_DOUBLES = 34736,
    KEY_TEXTS = 34737,
    GDAL_METADATA = 42112,
    NODATA = 42113
};

/* Opens a copy of `fd`. */
swm_status open_tiff(int fd, const char *mode, TIFF **file, swm_error *error);
/* Fetches the cause of the library's last failure. */
swm_status tiff_failure(swm_error *error);

/* A tag's value in the present directory, or its default, or 0. */
uint16_t short_tag(TIFF *file, uint32_t tag);
uint32_t long_tag(TIFF *file, uint32_t tag);

#endif
