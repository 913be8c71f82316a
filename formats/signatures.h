/* Knows a format by its content, and knows many that are not read. Advice to read one of those as
 * raw values would give plausible garbage. */
#ifndef FORMATS_SIGNATURES_H
#define FORMATS_SIGNATURES_H

#include "support.h"

enum { SIGNATURE_BYTES = 3600 };

/* `head` is the start of a file, filled up with zeros. This gives the usual extension of a format
 * that is read, or "". */
const char *extension_by_content(const char head[SIGNATURE_BYTES]);
/* Fails, naming the format, if it is one that is known and not read. */
swm_status refuse_foreign(const char *path, const char head[SIGNATURE_BYTES], swm_error *error);

#endif
