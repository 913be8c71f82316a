/* A page of PNG, SVG or PDF, with its text and axes. Lengths are in pixels. */
#ifndef PICTURES_PAGE_H
#define PICTURES_PAGE_H

#include "colours.h"

#include <cairo.h>

enum { INK = 0x1e1e1e, FAINT_INK = 0x666666 };
/* Around the plot, on a page whose `zoom` is 1. */
enum { LEFT_MARGIN = 92, TOP_MARGIN = 66, BOTTOM_MARGIN = 72, RIGHT_MARGIN = 36 };

typedef struct box {
    double left, top, width, height;
} box;

typedef struct page {
    cairo_surface_t *surface;
    cairo_t *pen;
    int width, height;
    double zoom; /* of text and margins */
    const writer *out;
    swm_error failure; /* of writing */
} page;

double zoom_for(picture_size size);
/* Cairo remembers a failure, so only closing can report one. */
void open_page(page *sheet, const writer *out, int width, int height);
swm_status close_page(page *sheet, swm_error *error);

void set_tint(page *sheet, colour ink, double opacity);
void set_colour(page *sheet, colour ink);
void fill_box(page *sheet, box area, colour ink);
/* Just outside the box. */
void draw_frame(page *sheet, box area);

typedef struct text_style {
    double size;   /* before the zoom */
    double anchor; /* 0 puts the text's start at the place, 0.5 its middle, and 1 its end */
    double room;   /* a longer text is cut short; 0 is no limit */
    colour ink;
    bool is_upward;
} text_style;

extern const text_style label_style;

double text_width(page *sheet, const char *text, text_style style);
/* The place is half way up a digit. */
void draw_text(page *sheet, double x, double y, const char *text, text_style style);
/* The input's name, and below it the pipeline and a remark. */
void draw_heading(page *sheet, const figure *shown, box area, const char *remark);

/* ---- ticks.c ---- */

typedef enum side { BELOW, LEFT, RIGHT } side;

typedef struct ruled_axis {
    const char *name, *unit; /* with no name, it has no title */
    const char *epoch;       /* NULL or empty if it has none */
    value_scale scale;       /* `low` is at the left or at the bottom, and may be the greater */
    bool counts;             /* its ticks are at whole numbers */
    bool has_grid;
    const figure_axis *titled; /* NULL, or the axis whose titles stand at the ticks */
} ruled_axis;

/* From the outer edge of the first of `length` places to that of the last. */
ruled_axis ruled_places(const figure_axis *axis, int64_t length);
ruled_axis ruled_values(const figure *shown, value_scale scale);
void draw_axis(page *sheet, box area, side where, const ruled_axis *given);

/* ---- draw_lines.c, draw_map.c ---- */

swm_status draw_lines(const writer *out, const figure *shown, const traces *lines,
                      swm_error *error);

/* Starts the mosaic with the cells that the page has room for. */
swm_status start_map(const figure *shown, mosaic *cells, swm_error *error);
/* The pixels along the rows, before a plot is fitted to their number. */
int room_for_rows(const figure *shown);
swm_status draw_map(const writer *out, const figure *shown, mosaic *cells, swm_error *error);

#endif
