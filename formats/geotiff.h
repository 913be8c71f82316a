/* A raster's place on the map and its colours, from the input to the output. */
#ifndef FORMATS_GEOTIFF_H
#define FORMATS_GEOTIFF_H

#include "reader.h"
#include "tiff_support.h"
#include "writer.h"

/* A raster's tags, which last as long as its file is open. */
struct georeference {
    TIFF *file;
    bool is_affine; /* its place is given by `x` and `y` */
    /* A coordinate is [0] * column + [1] * row + [2]. */
    double x[3], y[3];
    double centre; /* the column and row at the centre of the first cell */
};

/* From the tags, or else from a world file beside the input. */
swm_status read_georeference(reader *in, TIFF *file, georeference *map, swm_error *error);
/* For a map in metres that is not turned. */
void read_map_rulers(reader *in, const georeference *map);
/* These carry over as much as holds for the output: the place, and the colours. */
void write_georeference(writer *out, TIFF *file);
swm_status write_colours(const writer *out, TIFF *file, swm_error *error);

#endif
