/* The header of an NPY file, which may be a member of an NPZ file. */
#ifndef FORMATS_NPY_H
#define FORMATS_NPY_H

#include "reader.h"

enum { MOST_DIMENSIONS = 64 };

typedef struct npy_header {
    char kind; /* NumPy's letter, or 'V' for a structured array; 0 if it is no NPY at all */
    int64_t value_bytes;
    bool big_endian, column_major;
    int rank;
    int64_t lengths[MOST_DIMENSIONS];
    int64_t bytes; /* of the header itself */
} npy_header;

/* Reads the next `bytes`, or as many as there are. */
typedef swm_status fetch_function(void *source, void *to, int64_t bytes, int64_t *got,
                                  swm_error *error);

swm_status read_npy_header(fetch_function *fetch, void *source, npy_header *header,
                           swm_error *error);
/* `file_bytes` count the header too, and may be SWM_UNKNOWN. */
swm_status set_npy_layout(reader *in, npy_header header, int64_t file_bytes, swm_error *error);

#endif
