/* Which values a picture spans, and the colours that stand for them. */
#ifndef PICTURES_COLOURS_H
#define PICTURES_COLOURS_H

#include "mosaic.h"

enum { MISSING_GREY = 0xbebebe, SHADES = 511 };

typedef struct value_scale {
    double low, high; /* never equal */
    bool is_logarithmic;
} value_scale;

/* Spans the finite `values`, or what the options give. */
value_scale make_scale(extremes values, const write_options *options);
/* 0 at the low end and 1 at the high one. What a logarithm cannot show is at minus infinity. */
double share_of(const value_scale *scale, double value);
/* Whether the value has a place on a scale of that kind. */
bool can_show(double value, bool is_logarithmic);

typedef struct colouring {
    value_scale scale;
    bool is_diverging; /* white is zero */
    bool clips_low, clips_high;
    extremes values; /* all of them */
    /* Shares of the scale. A pixel shows its own extreme, not its mean, if that lies beyond. */
    extremes usual;
    colour shades[SHADES]; /* from the low end to the high one */
} colouring;

swm_status choose_colouring(const figure *shown, const cell *cells, int64_t count, colouring *made,
                            swm_error *error);
colour colour_of(const figure *shown, const colouring *key, const cell *pixel);
/* Of a picture in colour, whose bands lie `stride` cells apart. */
colour true_colour(const figure *shown, const colouring *key, const cell *red, int64_t stride);
colour mix_colours(colour from, colour to, double share);

#endif
