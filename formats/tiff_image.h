/* Decodes the rows of one directory of a TIFF file: a page, or a mask. */
#ifndef FORMATS_TIFF_IMAGE_H
#define FORMATS_TIFF_IMAGE_H

#include "tiff_support.h"
#include "widen.h"

/* It is decoded in blocks: tiles, strips, or single rows of a strip. */
typedef struct tiff_image {
    TIFF *file;
    swm_layout layout; /* with a record for each row, and a channel for each band */
    enum { TILES, STRIPS, ROWS } kind;
    uint32_t block_width, block_height;
    int64_t block_pitch; /* bytes from row to row */
    stored_type stored;
    uint16_t bits, planes;
    int64_t start;  /* if not 0, the rows lie there as they are, whatever the directory says */
    char blank[16]; /* the value of the cells in a block that the file leaves out */
    unsigned char *block;
} tiff_image;

/* Turns to the file's present directory. */
swm_status examine_image(tiff_image *self, swm_error *error);
uint32_t strip_rows(const tiff_image *self);
/* Gives rows [first, end). They are asked for in order. */
swm_status read_image_rows(tiff_image *self, int64_t first, int64_t end, char *to,
                           swm_error *error);
/* Closes its file too. */
void close_image(tiff_image *self);

#endif
