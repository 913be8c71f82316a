/* What a file's stored values stand for: which are missing, and how the others are packed. */
#ifndef FORMATS_CODING_H
#define FORMATS_CODING_H

#include "support.h"

enum { MOST_CODES = 16 };

/* A stored value of any real type. On x86-64 and on Linux for ARM it holds every i64. */
typedef long double cell_code;

/* A value is its code * scale + offset. */
typedef struct packing {
    double scale, offset;
} packing;

typedef struct coding {
    swm_type type;               /* of the codes */
    bool big_endian;             /* in the file */
    cell_code codes[MOST_CODES]; /* of missing values; NaN only if there is no other */
    int code_count;
    bool has_mask, has_alpha; /* the reader marks more values as missing */
    bool is_packed;
    packing packing;
    const packing *bands; /* one for each channel if they differ, which the reader owns; or NULL */
    int64_t band_count;
    bool flips_sign;  /* HDF5's _Unsigned: signed codes stand for unsigned ones, or the reverse */
    bool has_classes; /* the values name classes, as a palette's do */
    bool is_decoded;  /* the reader gives floats, with NaN for what is missing */
} coding;

/* Whether the whole text is a number, nan or inf. */
bool parse_code(const char *text, cell_code *code);
/* With the fewest digits that read back as the same value of `type`. Returns `text`. */
const char *code_text(cell_code code, swm_type type, char text[32]);
/* Writes one value of `type`. A complex one gets the code as its real part. */
void store_code(cell_code code, swm_type type, void *to);

/* The type of a value's parts, once read. */
swm_type real_type_of(swm_type type);
/* The float type in which pipelines work on `type`. */
swm_type working_type(swm_type type);

/* Adds a code of missing values. `name` says where it comes from, for the message. */
swm_status add_code(coding *to, cell_code code, const char *name, swm_error *error);
swm_status check_scale(double scale, const char *name, swm_error *error);
swm_status check_offset(double offset, const char *name, swm_error *error);

bool same_codes(const coding *a, const coding *b);
bool same_packing(const coding *a, const coding *b);
/* Whether one code, scale and offset say it all, so that the library can apply them. */
bool is_simple(const coding *of, bool unpacks);

/* Clauses that say what is missing, and how the values are packed. Nothing if there is none. */
void describe_missing(const coding *of, char *text, size_t capacity);
void describe_packing(const coding *of, char *text, size_t capacity);

#endif
