/* What a picture shows: its kind, its axes and its words. */
#ifndef PICTURES_FIGURE_H
#define PICTURES_FIGURE_H

#include "../axes.h"
#include "../quantity.h"

enum { MOST_LINES = 8, MOST_PANELS = 8 };

typedef uint32_t colour; /* 0xRRGGBB */

typedef struct figure_axis {
    result_axis about;
    char name[64];
    int64_t length;     /* or SWM_UNKNOWN */
    double first, step; /* the coordinates of its places, in the order drawn */
    /* Index i is drawn at place (i + turn) % length, which puts negative frequencies first. */
    int64_t turn;
    bool counts; /* its coordinates are indices */
} figure_axis;

typedef enum figure_kind { LINE_OF_EACH_COLUMN, LINE_OF_EACH_ROW, COLOUR_MAP } figure_kind;

/* The values arrive as rows x panels x columns. */
typedef struct figure {
    figure_kind kind;
    figure_axis rows, panels, columns;
    bool rows_run_across; /* as the first of a histogram's two formulas does */
    double cell_shape;    /* a raster's cells are so many times as high as wide; else 0 */
    colour *palette;      /* NULL, or a colour for each code */
    int64_t palette_length;
    /* If not 0, the first three panels are one picture's red, green and blue, of so many bits. */
    int colour_bits;
    quantity values;
    char source[256];
    write_options options;
} figure;

/* Free `palette` even if this fails. */
swm_status describe_figure(const writer *out, figure *made, swm_error *error);
/* Such as "CH1" or "record 3". */
void name_index(const figure_axis *axis, int64_t index, char *text, size_t capacity);

/* raster.c: adds what a TIFF input says of its place and its colours. */
swm_status describe_raster(const writer *out, figure *made, swm_error *error);

#endif
