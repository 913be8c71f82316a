/* Applies a file's coding while it is read, for an input that the library cannot be told about. */
#ifndef FORMATS_DECODE_H
#define FORMATS_DECODE_H

#include "reader.h"

/* Replaces `*in` with a reader of the working float: unpacked unless the options ask for codes, and
 * with NaN for what is missing. It does nothing to one that is decoded already. */
swm_status decode_reader(reader **in, swm_error *error);

#endif
