/* Reads the members of a zip or tar file in turn, through libarchive. */
#ifndef FORMATS_BUNDLE_H
#define FORMATS_BUNDLE_H

#include "reader.h"

typedef struct bundle {
    struct archive *archive;
    int fd;
    int64_t bytes, position; /* of the file */
    swm_error failure;       /* of reading it */
    const char *name;        /* of the present member; NULL after the last */
    int64_t index, size;     /* of that member */
    int64_t given;           /* the bytes of records that it has given */
    char piece[1 << 16];
} bundle;

/* Goes to member `index`, from 0. Folders and links do not count. `self` starts zeroed. */
swm_status open_member_at(bundle *self, const reader *in, int64_t index, swm_error *error);
swm_status next_member(bundle *self, swm_error *error);
/* Reads the next `bytes` of the member, or as many as it has. */
swm_status read_member(bundle *self, void *to, int64_t bytes, int64_t *got, swm_error *error);
/* Takes a bundle, so that it can be a reader's `release`. */
void close_bundle(void *state);
/* For a reader whose state is a bundle, and whose records are the member's next bytes. */
swm_status refill_from_member(reader *in, swm_error *error);

#endif
