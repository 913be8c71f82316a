#include "geotiff.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    PIXEL_SCALE = 33550,
    TIE_POINTS = 33922,
    TRANSFORMATION = 34264,
    KEY_DIRECTORY = 34735,
    KEY_DOUBLES = 34736,
    KEY_TEXTS = 34737,
    NODATA = 42113,
    RASTER_TYPE_KEY = 1025,
    PIXEL_IS_POINT = 2
};

/* ---- The library's handlers are global, so their state is too ---- */

static char first_complaint[256];

static void keep_complaint(const char *module, const char *format, va_list arguments) {
    (void)module;
    if (*first_complaint) return;
    if (errno == ENOSPC || errno == EFBIG || errno == EDQUOT || errno == EIO)
        APPEND(first_complaint, "%s", strerror(errno));
    else
        vsnprintf(stpcpy(first_complaint, "TIFF failed: "), 200, format, arguments);
}

swm_status tiff_failure(swm_error *error) {
    return bad_file(error, "%s", *first_complaint ? first_complaint : "TIFF failed");
}

static void declare_tags(TIFF *file) {
#define ARRAY_TAG(tag, type)                                                                       \
    { tag, TIFF_VARIABLE, TIFF_VARIABLE, type, FIELD_CUSTOM, 1, 1, #tag }
#define TEXT_TAG(tag)                                                                              \
    { tag, TIFF_VARIABLE, TIFF_VARIABLE, TIFF_ASCII, FIELD_CUSTOM, 1, 0, #tag }
    static const TIFFFieldInfo tags[] = {ARRAY_TAG(PIXEL_SCALE, TIFF_DOUBLE),
                                         ARRAY_TAG(TIE_POINTS, TIFF_DOUBLE),
                                         ARRAY_TAG(TRANSFORMATION, TIFF_DOUBLE),
                                         ARRAY_TAG(KEY_DIRECTORY, TIFF_SHORT),
                                         ARRAY_TAG(KEY_DOUBLES, TIFF_DOUBLE),
                                         TEXT_TAG(KEY_TEXTS),
                                         TEXT_TAG(NODATA)};
    TIFFMergeFieldInfo(file, tags, COUNT(tags));
}

swm_status open_tiff(int fd, const char *mode, TIFF **file, swm_error *error) {
    TIFFSetErrorHandler(keep_complaint);
    TIFFSetWarningHandler(NULL);
    TIFFSetTagExtender(declare_tags);
    const int copy = dup(fd);
    if (copy < 0) return system_failure(error);
    *first_complaint = '\0';
    *file = TIFFFdOpen(copy, "", mode);
    if (!*file) {
        close(copy);
        return tiff_failure(error);
    }
    *first_complaint = '\0';
    return SWM_OK;
}

/* ---- Reading ---- */

/* NULL unless the tag has `needed` values at least. */
static const void *array_tag(TIFF *file, uint32_t tag, int needed, int *count) {
    uint16_t found = 0;
    void *values = NULL;
    TIFFGetField(file, tag, &found, &values);
    if (count) *count = found;
    return found >= needed ? values : NULL;
}

static bool cells_are_points(TIFF *file) {
    int count;
    const uint16_t *keys = array_tag(file, KEY_DIRECTORY, 4, &count);
    for (int i = 4; keys && i + 4 <= count; i += 4)
        if (keys[i] == RASTER_TYPE_KEY) return keys[i + 3] == PIXEL_IS_POINT;
    return false;
}

void read_georeference(TIFF *file, georeference *map, metadata *about) {
    const double *scale = array_tag(file, PIXEL_SCALE, 2, NULL);
    const double *tie = array_tag(file, TIE_POINTS, 6, NULL);
    const double *matrix = array_tag(file, TRANSFORMATION, 16, NULL);
    if (scale && tie)
        *map = (georeference){.x = {scale[0], 0, tie[3] - tie[0] * scale[0]},
                              .y = {0, -scale[1], tie[4] + tie[1] * scale[1]}};
    else if (matrix)
        *map = (georeference){.x = {matrix[0], matrix[1], matrix[3]},
                              .y = {matrix[4], matrix[5], matrix[7]}};
    map->file = file;
    map->is_affine = (scale && tie) || matrix;
    map->centre = cells_are_points(file) ? 0 : 0.5;
    about->map = map;
    about->placed = tie || matrix;
    if (map->is_affine)
        APPEND(about->details, "  georeferenced: origin %.12g, %.12g; cells of %.12g x %.12g\n",
               map->x[2], map->y[2], map->x[0], map->y[1]);

    char *text, *end;
    if (!TIFFGetField(file, NODATA, &text)) return;
    about->nodata = strtod(text, &end);
    about->has_nodata = end != text;
    if (about->has_nodata) APPEND(about->details, "  nodata %.17g\n", about->nodata);
}

/* ---- Writing ---- */

/* One coordinate's formula for the output's columns and rows, from that for the input's. */
static void move_formula(const writer *out, const double from[3], double to[3]) {
    const swm_grid *grids[] = {&out->output->sample_grid, &out->output->record_grid};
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

static bool has_word(const char *text, const char *word) {
    for (const char *at = strstr(text, word); at; at = strstr(at + 1, word))
        if ((at == text || !isalnum((unsigned char)at[-1])) &&
            !isalnum((unsigned char)at[strlen(word)]))
            return true;
    return false;
}

/* Whether the pipeline only moves values, so that their meaning stays. */
static bool keeps_values(const char *pipeline) {
    for (int i = 0; swm_stage(i); i++) {
        const char *name = swm_stage(i)->name;
        if (strcmp(name, "crop") != 0 && strcmp(name, "transpose") != 0 && has_word(pipeline, name))
            return false;
    }
    return true;
}

static void copy_palette(TIFF *from, TIFF *to) {
    uint16_t bits[2], *red, *green, *blue;
    TIFFGetFieldDefaulted(from, TIFFTAG_BITSPERSAMPLE, &bits[0]);
    TIFFGetFieldDefaulted(to, TIFFTAG_BITSPERSAMPLE, &bits[1]);
    if (bits[0] != bits[1] || !TIFFGetField(from, TIFFTAG_COLORMAP, &red, &green, &blue)) return;
    TIFFSetField(to, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_PALETTE);
    TIFFSetField(to, TIFFTAG_COLORMAP, red, green, blue);
}

void write_georeference(writer *out, TIFF *file) {
    const georeference *map = out->source->map;
    if (!map) return;
    if (map->is_affine && is_raster(out->output)) write_place(out, file);
    if (!keeps_values(out->pipeline)) return;
    copy_tag(map->file, file, NODATA, true);
    copy_palette(map->file, file);
}
