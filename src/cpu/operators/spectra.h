/* The operators that work on whole blocks: transforms, convolutions by transforms, and frames. */
#ifndef SWM_CPU_OPERATORS_SPECTRA_H
#define SWM_CPU_OPERATORS_SPECTRA_H

#include "cpu/worker.h"

/* For the pass's operator of that index. False if memory ran out. */
bool swm_prepare_transform(swm_kernel *kernel, int index);
void swm_release_transform(swm_cpu_transform *transform);

swm_rows_maker swm_make_transforms, swm_make_convolution, swm_make_frames;

/* block_tiles.c: a tile of such a pass. */
typedef struct swm_block_tile {
    int64_t rows, columns;
    int64_t granule;       /* tiles and tasks begin at multiples of this row */
    int64_t values;        /* that a buffer must hold */
    int64_t scratch_bytes; /* that the operator needs beside the buffers */
} swm_block_tile;

/* `samples` is the columns on level 0, and about `values` fit L1. */
swm_block_tile swm_block_tile_of(const swm_pass *pass, int64_t samples, int64_t values);

#endif
