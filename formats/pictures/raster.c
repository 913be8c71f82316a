#include "figure.h"

#ifdef HAVE_TIFF
#include "../geotiff.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MODEL_KEY = 1024, LINEAR_UNIT_KEY = 3076, GEOGRAPHIC = 2, METRE = 9001 };

static int geo_key(TIFF *file, int key) {
    uint16_t count = 0, *keys = NULL;
    TIFFGetField(file, KEY_DIRECTORY, &count, &keys);
    for (int i = 4; keys && i + 4 <= count; i += 4)
        if (keys[i] == key) return keys[i + 3];
    return 0;
}

static void place_axis(const writer *out, figure_axis *axis) {
    const georeference *map = out->source->map;
    const swm_grid grid = axis->about.grid;
    const bool is_north = (grid.source == SWM_AXIS_RECORDS) != out->source->transposed;
    const bool in_degrees = geo_key(map->file, MODEL_KEY) == GEOGRAPHIC;
    const double *formula = is_north ? map->y : map->x;
    axis->first = formula[2] + formula[is_north] * (grid.origin + map->centre);
    axis->step = formula[is_north] * grid.step;
    axis->counts = false;
    axis->about.unit = in_degrees                                     ? "°"
                       : geo_key(map->file, LINEAR_UNIT_KEY) == METRE ? "m"
                                                                      : axis->about.unit;
    snprintf(axis->name, sizeof axis->name, "%s",
             in_degrees ? (is_north ? "Latitude" : "Longitude")
                        : (is_north ? "Northing" : "Easting"));
}

static bool is_upright(const georeference *map) {
    return map->is_affine && map->x[1] == 0 && map->y[0] == 0 && isnormal(map->x[0]) &&
           isnormal(map->y[1]) && isfinite(map->x[2] + map->y[2]);
}

static swm_status take_palette(TIFF *file, figure *made, swm_error *error) {
    const int bits = short_tag(file, TIFFTAG_BITSPERSAMPLE);
    uint16_t *red, *green, *blue;
    if (short_tag(file, TIFFTAG_PHOTOMETRIC) != PHOTOMETRIC_PALETTE || bits > 16 ||
        !TIFFGetField(file, TIFFTAG_COLORMAP, &red, &green, &blue))
        return SWM_OK;
    made->palette_length = 1 << bits;
    made->palette = malloc(sizeof *made->palette << bits);
    if (!made->palette) return no_memory(error);
    for (int i = 0; i < made->palette_length; i++)
        made->palette[i] = (colour)((red[i] >> 8) << 16 | (green[i] >> 8) << 8 | blue[i] >> 8);
    return SWM_OK;
}

static bool is_in_colour(TIFF *file, const figure *made) {
    const swm_grid bands = made->panels.about.grid;
    const int colours = short_tag(file, TIFFTAG_PHOTOMETRIC);
    const bool is_decoded_to_rgb =
        colours == PHOTOMETRIC_YCBCR && short_tag(file, TIFFTAG_COMPRESSION) == COMPRESSION_JPEG;
    return (colours == PHOTOMETRIC_RGB || is_decoded_to_rgb) && made->values.is_like_input &&
           made->panels.length >= 3 && bands.origin == 0 && bands.step == 1;
}

swm_status describe_raster(const writer *out, figure *made, swm_error *error) {
    const georeference *map = out->source->map;
    if (!map) return SWM_OK;
    if (is_raster(out) && made->rows.about.index == RECORDS &&
        made->columns.about.index == SAMPLES) {
        const bool is_placed = is_upright(map);
        if (is_placed) place_axis(out, &made->rows);
        if (is_placed) place_axis(out, &made->columns);
        if (made->rows.length != SWM_UNKNOWN &&
            strcmp(made->rows.about.unit, made->columns.about.unit) == 0)
            made->cell_shape = fabs(made->rows.step / made->columns.step);
    }
    const bool is_scaled = made->options.range.is_given || made->options.logarithmic;
    if (!is_scaled && is_raster(out) && is_in_colour(map->file, made))
        made->colour_bits = short_tag(map->file, TIFFTAG_BITSPERSAMPLE);
    return out->output->holds_codes && !is_scaled ? take_palette(map->file, made, error) : SWM_OK;
}

#else

swm_status describe_raster(const writer *out, figure *made, swm_error *error) {
    (void)out, (void)made, (void)error;
    return SWM_OK;
}

#endif
