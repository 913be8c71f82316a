/* Where an output goes. A file is written under a hidden name, and renamed once it is whole. */
#ifndef CLI_DESTINATION_H
#define CLI_DESTINATION_H

#include "support.h"

typedef struct destination {
    int index;        /* of the output */
    const char *name; /* for messages */
    char *path;       /* with links resolved; NULL for standard output */
    bool exists;
    swm_file_facts found; /* if it exists */
    bool is_stream;       /* standard output, a pipe or a device, which is written to as it is */
    int fd;               /* for the writer; -1 until opened */
    bool abandoned;       /* it will not be published */
    bool is_ours;         /* a live view has put a file at the path */
    int speaker;          /* of outputs that take turns on it, the last to write, plus 1 */
    char *draft;          /* the path of `fd`, unless that is the stream itself */
} destination;

/* Looks at `path` and changes nothing. Close the destination even if this fails. */
swm_status find_destination(destination *to, int index, const char *path, swm_error *error);
bool same_destination(const destination *a, const destination *b);
/* If `postponed`, a stream gets its bytes only at the end, from a temporary file. */
swm_status open_destination(destination *to, bool postponed, swm_error *error);
/* Everything that can still fail, short of the renaming. */
swm_status complete_destination(destination *to, swm_error *error);
/* Only the renaming, which any thread may do. */
swm_status rename_draft(const destination *to, bool replaces, swm_error *error);
swm_status publish_destination(destination *to, bool force, swm_error *error);
/* Lets the draft stay on the disk. */
void forget_draft(destination *to);
/* Removes what was not published. */
void close_destination(destination *to);

#endif
