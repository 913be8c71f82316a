/* What the TIFF reader and writer share: the library's set-up, and a raster's place on the map. */
#ifndef FORMATS_GEOTIFF_H
#define FORMATS_GEOTIFF_H

#include "reader.h"
#include "writer.h"

#include <tiffio.h>

/* Opens a copy of `fd`. */
swm_status open_tiff(int fd, const char *mode, TIFF **file, swm_error *error);
/* Fetches the cause of the library's last failure. */
swm_status tiff_failure(swm_error *error);

/* A raster's tags, which last as long as its file is open. */
struct georeference {
    TIFF *file;
    bool is_affine; /* its place is given by `x` and `y` */
    /* A coordinate is [0] * column + [1] * row + [2]. */
    double x[3], y[3];
    double centre; /* the column and row at the centre of the first cell */
};

void read_georeference(TIFF *file, georeference *map, metadata *about);
/* Carries over as much as holds for the output. */
void write_georeference(writer *out, TIFF *file);

#endif
