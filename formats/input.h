/* Opens an input with the reader that its name and the options call for. */
#ifndef FORMATS_INPUT_H
#define FORMATS_INPUT_H

#include "reader.h"

/* Messages begin with the file's name. */
swm_status reader_open(const char *path, const read_options *options, reader **in,
                       swm_error *error);

#endif
