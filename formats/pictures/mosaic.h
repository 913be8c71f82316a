/* A colour map of any size, reduced to its pixels in fixed memory.
 *
 * Taking each pixel's greatest value, or even its plain mean, lets a fast oscillation beat against
 * the pixels, which draws stripes that the data lacks. So values are filtered twice along each
 * axis: with triangular weights onto nodes that are closer than the pixels, and from those with a
 * Gaussian. */
#ifndef PICTURES_MOSAIC_H
#define PICTURES_MOSAIC_H

#include "traces.h"

/* The sums are weighted, and reach into the neighbours. The rest is of the cell's own values. */
typedef struct cell {
    double weight, sum, squares;
    extremes range;
    double pick; /* one of them, taken at random; NaN if that one is missing */
} cell;

typedef struct taps taps;

typedef struct mosaic {
    int64_t panels, columns, width; /* `width` cells stand for a panel's `columns` */
    int64_t column_span, nodes;     /* a node for each `column_span` columns, and one more */
    taps *across;                   /* for each cell of a panel */
    int64_t rows;                   /* so far */
    int64_t row_span, most_rows;    /* a row of `cells` for each `row_span` rows, and one more */
    int64_t ready_rows;             /* of `cells`, which have been cleared */
    cell *cells;
    /* The nodes above and below the rows that are arriving, which lie in `open_row` of `cells`. */
    cell *upper, *lower;
    int64_t open_row;
} mosaic;

/* For at most so many pixels in each panel. Free it even if this fails. */
swm_status start_mosaic(mosaic *self, const figure *shown, int width, int height, swm_error *error);
void free_mosaic(mosaic *self);

/* A row is begun, and then given its values in pieces, with NaN for missing ones. */
void begin_row(mosaic *self, const figure *shown);
void add_to_row(mosaic *self, const figure *shown, int64_t panel, int64_t place,
                const double *values, int64_t count);

/* The rows that the picture spans. */
int64_t mosaic_length(const mosaic *self, const figure *shown);
/* Gives `height` rows of cells, or NULL. They are no more than that length / `row_span`. */
cell *finish_mosaic(mosaic *self, const figure *shown, int64_t height);

#endif
