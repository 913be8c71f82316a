/* Types that files have and pipelines do not. They are converted as they are read. */
#ifndef FORMATS_WIDEN_H
#define FORMATS_WIDEN_H

#include "format.h"

/* Until values are converted, a layout gives them a type of the same size. */
typedef enum value_form {
    AS_IT_IS,
    HALF_FLOAT,
    UNSIGNED_64,
    TRUE_OR_FALSE,
    COMPLEX_I32,
    COMPLEX_U16
} value_form;

typedef struct stored_type {
    swm_type type;
    value_form form;
    bool big_endian;
} stored_type;

/* swm_type_parse, for these types too. */
swm_status parse_stored_type(const char *name, stored_type *stored, swm_error *error);
/* find_type, for these types too. The kind of complex integers is 'j'. It leaves the byte order. */
swm_status find_stored_type(char kind, int64_t bytes, stored_type *stored, swm_error *error);
const char *stored_name(stored_type stored);
swm_type widened_type(stored_type stored);

/* Converts values in place, to the machine's byte order too. There must be room for the result. */
swm_status widen_values(stored_type stored, char *values, int64_t count, swm_error *error);
/* Replaces `*in`, whose values have a form, with a reader of the converted ones. */
swm_status widen_reader(reader **in, swm_error *error);

#endif
