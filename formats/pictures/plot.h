/* Draws a reduced result as a waterfall or a line, with its axes. */
#ifndef FORMATS_PLOT_H
#define FORMATS_PLOT_H

#include "canvas.h"

enum { PLOT_WIDTH = 1024, PLOT_HEIGHT = 640 };

/* The least and the greatest of the values that share a pixel; low > high if all were missing. */
typedef struct extremes {
    double low, high;
} extremes;

typedef struct plot_axis {
    const char *title;
    int cells;
    double start, end; /* what is written at the outer edges of the first and the last cell */
    bool counts;       /* its labels are whole numbers */
} plot_axis;

/* Both give a canvas with no pixels if memory is short. */
canvas draw_line_plot(const char *title, const extremes *cells, plot_axis across);
/* Shows the `high` of each cell. */
canvas draw_waterfall(const char *title, const extremes *cells, plot_axis across, plot_axis down);

#endif
