/* A picture in memory, and the few things that plots draw on it. */
#ifndef FORMATS_CANVAS_H
#define FORMATS_CANVAS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct colour {
    uint8_t red, green, blue;
} colour;

typedef struct canvas {
    int width, height;
    colour *pixels; /* the caller frees them */
} canvas;

enum { LETTER_WIDTH = 9, LETTER_HEIGHT = 10 };

/* A white canvas; `pixels` is NULL if memory is short. */
canvas make_canvas(int width, int height);
/* All drawing is cut at the canvas's edges. */
void fill_box(canvas *page, int left, int top, int width, int height, colour ink);
/* Black text, centred on (x, y). If `upright`, it reads from the bottom up. */
void draw_text(canvas *page, int x, int y, const char *text, bool upright);

/* The colour map at 0 <= share <= 1. */
colour map_colour(double share);

#endif
