/* The font of all text: the system's DejaVu Sans, or the copy that a wheel carries. */
#ifndef FORMATS_PICTURES_FONT_H
#define FORMATS_PICTURES_FONT_H

#include <cairo.h>

void choose_font(cairo_t *pen);

#endif
