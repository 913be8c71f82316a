#include "geotiff.h"

#include "rulers.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MODEL_KEY = 1024, RASTER_TYPE_KEY = 1025, LINEAR_UNIT_KEY = 3076 };
enum { PROJECTED = 1, PIXEL_IS_POINT = 2, METRE = 9001 };

/* ---- Reading ---- */

/* NULL unless the tag has `needed` values at least. */
static const void *array_tag(TIFF *file, uint32_t tag, int needed, int *count) {
    uint16_t found = 0;
    void *values = NULL;
    TIFFGetField(file, tag, &found, &values);
    if (count) *count = found;
    return found >= needed ? values : NULL;
}

/* 0 if the file lacks the key. */
static int key_value(TIFF *file, int key) {
    int count;
    const uint16_t *keys = array_tag(file, KEY_DIRECTORY, 4, &count);
    for (int i = 4; keys && i + 4 <= count; i += 4)
        if (keys[i] == key) return keys[i + 3];
    return 0;
}

void read_map_rulers(reader *in, const georeference *map) {
    if (!map->is_affine || map->x[1] != 0 || map->y[0] != 0 ||
        key_value(map->file, MODEL_KEY) != PROJECTED ||
        key_value(map->file, LINEAR_UNIT_KEY) != METRE)
        return;
    set_ruler(in, SAMPLES, SWM_METRES, map->x[2] + map->centre * map->x[0], map->x[0]);
    set_ruler(in, in->about.stacked ? CHANNELS : RECORDS, SWM_METRES,
              map->y[2] + map->centre * map->y[1], map->y[1]);
}

/* NAME.tfw, NAME.tifw or NAME.wld, in either case. -1 if there is none. */
static int open_world_file(const char *path, char name[SWM_PATH_BYTES]) {
    const char *dot = extension_of(path);
    errno = ENOENT;
    if (strlen(dot) < 2) return -1;
    char endings[3][8] = {{dot[1], dot[strlen(dot) - 1], 'w'}, "", "wld"};
    APPEND(endings[1], "%sw", dot + 1);
    for (size_t i = 0; i < 2 * COUNT(endings); i++) {
        for (char *at = endings[i / 2]; *at; at++)
            *at = (char)(i % 2 ? toupper(*at) : tolower(*at));
        snprintf(name, SWM_PATH_BYTES, "%.*s.%s", (int)(dot - path), path, endings[i / 2]);
        const int fd = swm_open(name);
        if (fd >= 0 || (errno != ENOENT && errno != ENAMETOOLONG)) return fd;
    }
    errno = ENOENT;
    return -1;
}

/* Its six lines are the steps of x and y along a row, those down a column, and the centre of the
 * first cell. */
static swm_status parse_world_file(int fd, georeference *map, swm_error *error) {
    char text[1024] = "", *next = text;
    int64_t got;
    TRY(read_fully(fd, text, sizeof text - 1, &got, error));
    for (char *comma = text; (comma = strchr(comma, ','));) *comma = '.';
    for (int i = 0; i < 6; i++) {
        const char *line = next;
        const double number = (i % 2 ? map->y : map->x)[i / 2] = strtod(line, &next);
        if (next == line || !isfinite(number))
            return bad_file(error, "a world file needs six numbers");
    }
    map->x[2] -= map->centre * (map->x[0] + map->x[1]);
    map->y[2] -= map->centre * (map->y[0] + map->y[1]);
    map->is_affine = true;
    return SWM_OK;
}

static swm_status read_world_file(const char *path, georeference *map, swm_error *error) {
    char name[SWM_PATH_BYTES];
    const int fd = open_world_file(path, name);
    if (fd < 0) return errno == ENOENT ? SWM_OK : blame(name, system_failure(error), error);
    const swm_status status = parse_world_file(fd, map, error);
    swm_close(fd);
    return blame(name, status, error);
}

swm_status read_georeference(reader *in, TIFF *file, georeference *map, swm_error *error) {
    metadata *about = &in->about;
    const double *scale = array_tag(file, PIXEL_SCALE, 2, NULL);
    const double *tie = array_tag(file, TIE_POINTS, 6, NULL);
    const double *matrix = array_tag(file, TRANSFORMATION, 16, NULL);
    /* A negative ScaleY is its writer's slip for north up. GDAL, and so most programs, take it so.
     */
    if (scale && tie)
        *map = (georeference){.x = {scale[0], 0, tie[3] - tie[0] * scale[0]},
                              .y = {0, -fabs(scale[1]), tie[4] + tie[1] * fabs(scale[1])}};
    else if (matrix)
        *map = (georeference){.x = {matrix[0], matrix[1], matrix[3]},
                              .y = {matrix[4], matrix[5], matrix[7]}};
    map->file = file;
    map->is_affine = (scale && tie) || matrix;
    map->centre = key_value(file, RASTER_TYPE_KEY) == PIXEL_IS_POINT ? 0 : 0.5;
    if (!map->is_affine) TRY(read_world_file(in->path, map, error));
    about->map = map;
    about->placed = tie || map->is_affine;
    if (map->is_affine)
        APPEND(about->details, "  georeferenced: origin %.12g, %.12g; cells of %.12g x %.12g\n",
               map->x[2], map->y[2], map->x[0], map->y[1]);
    return SWM_OK;
}

/* ---- Writing ---- */

/* One coordinate's formula for the output's columns and rows, from that for the input's. */
static void move_formula(const writer *out, const double from[3], double to[3]) {
    const swm_output stored = stored_output(out);
    const swm_grid *grids[] = {&stored.sample_grid, &stored.record_grid};
    const double centre = out->source->map->centre;
    to[2] = from[2];
    for (int i = 0; i < 2; i++) {
        const bool along_rows = (grids[i]->source == SWM_AXIS_RECORDS) != out->source->transposed;
        to[i] = from[along_rows] * grids[i]->step;
        to[2] += from[along_rows] * (grids[i]->origin + centre - centre * grids[i]->step);
    }
}

static void copy_tag(TIFF *from, TIFF *to, uint32_t tag, bool is_text) {
    const char *text;
    int count;
    const void *values = is_text ? NULL : array_tag(from, tag, 1, &count);
    if (values) TIFFSetField(to, tag, count, values);
    if (is_text && TIFFGetField(from, tag, &text)) TIFFSetField(to, tag, text);
}

static void write_place(writer *out, TIFF *file) {
    const georeference *map = out->source->map;
    double x[3], y[3];
    move_formula(out, map->x, x);
    move_formula(out, map->y, y);
    if (x[1] == 0 && y[0] == 0 && x[0] > 0 && y[1] < 0) {
        const double scale[] = {x[0], -y[1], 0}, tie[] = {0, 0, 0, x[2], y[2], 0};
        TIFFSetField(file, PIXEL_SCALE, 3, scale);
        TIFFSetField(file, TIE_POINTS, 6, tie);
    } else {
        const double matrix[16] = {x[0], x[1], 0, x[2], y[0], y[1], 0, y[2], [15] = 1};
        TIFFSetField(file, TRANSFORMATION, 16, matrix);
    }
    copy_tag(map->file, file, KEY_DIRECTORY, false);
    copy_tag(map->file, file, KEY_DOUBLES, false);
    copy_tag(map->file, file, KEY_TEXTS, true);
    out->placed = true;
}

/* Cells of a few bits are written as bytes, so their palette is filled up with black. */
static swm_status copy_palette(TIFF *from, TIFF *to, swm_error *error) {
    const int bits = short_tag(from, TIFFTAG_BITSPERSAMPLE);
    uint16_t *given[3];
    if (bits > 16 || !TIFFGetField(from, TIFFTAG_COLORMAP, &given[0], &given[1], &given[2]))
        return SWM_OK;
    uint16_t(*colours)[1 << 16] = calloc(3, sizeof *colours);
    if (!colours) return no_memory(error);
    for (int i = 0; i < 3; i++) memcpy(colours[i], given[i], sizeof **colours << bits);
    TIFFSetField(to, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_PALETTE);
    TIFFSetField(to, TIFFTAG_COLORMAP, colours[0], colours[1], colours[2]);
    free(colours);
    return SWM_OK;
}

/* Which bands are colours, and which of the others is alpha. */
static swm_status copy_colours(TIFF *from, TIFF *to, swm_error *error) {
    uint16_t colours, extra_count = 0, *extras = NULL;
    if (short_tag(from, TIFFTAG_SAMPLESPERPIXEL) != short_tag(to, TIFFTAG_SAMPLESPERPIXEL) ||
        !TIFFGetField(from, TIFFTAG_PHOTOMETRIC, &colours))
        return SWM_OK;
    if (colours == PHOTOMETRIC_YCBCR && short_tag(from, TIFFTAG_COMPRESSION) == COMPRESSION_JPEG)
        colours = PHOTOMETRIC_RGB; /* as it was decoded */
    if (colours == PHOTOMETRIC_PALETTE)
        TRY(copy_palette(from, to, error));
    else if (colours <= PHOTOMETRIC_RGB || colours == PHOTOMETRIC_SEPARATED ||
             colours == PHOTOMETRIC_CIELAB)
        TIFFSetField(to, TIFFTAG_PHOTOMETRIC, colours);
    else
        return SWM_OK;
    if (TIFFGetField(from, TIFFTAG_EXTRASAMPLES, &extra_count, &extras) && extra_count)
        TIFFSetField(to, TIFFTAG_EXTRASAMPLES, extra_count, extras);
    else
        TIFFUnsetField(to, TIFFTAG_EXTRASAMPLES);
    return SWM_OK;
}

void write_georeference(writer *out, TIFF *file) {
    const georeference *map = out->source->map;
    if (map && map->is_affine && is_raster(out)) write_place(out, file);
}

swm_status write_colours(const writer *out, TIFF *file, swm_error *error) {
    const georeference *map = out->source->map;
    if (!map || !out->output->holds_codes) return SWM_OK;
    const bool has_palette = short_tag(map->file, TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_PALETTE;
    if (has_palette && out->source->coding.is_decoded) return SWM_OK; /* floats can have none */
    return copy_colours(map->file, file, error);
}
