/* What a SigMF recording's description says, whether it is a pair of files or in an archive. */
#ifndef FORMATS_SIGMF_H
#define FORMATS_SIGMF_H

#include "reader.h"

#include <jansson.h>

/* `fill` gives the text. The caller drops `root`. */
swm_status parse_description(json_load_callback_t fill, void *source, json_t **root,
                             swm_error *error);
/* core:dataset, the data file's name if that is not the usual one; else NULL. */
const char *dataset_name(const json_t *root);
/* Sets the layout and metadata for a data file of `bytes`, in which `header` bytes come first. */
swm_status follow_description(reader *in, const json_t *root, int64_t bytes, int64_t *header,
                              swm_error *error);
/* Sets the reader's losses, once it has its rulers. */
swm_status find_gaps(reader *in, const json_t *root, int64_t frames, swm_error *error);

#endif
