#include "writer.h"

#include <stdlib.h>

swm_status writer_open(writer *out, swm_error *error) {
    return blame(out->name, out->format->open_writer(out, error), error);
}

swm_status writer_write(writer *out, const void *records, int64_t count, swm_error *error) {
    TRY(blame(out->name, out->write(out, records, count, error), error));
    out->records += count;
    return SWM_OK;
}

swm_status writer_finish(writer *out, swm_error *error) {
    return out->finish ? blame(out->name, out->finish(out, error), error) : SWM_OK;
}

void writer_close(writer *out) {
    if (out->release && out->state) out->release(out->state);
    free(out->state);
    out->state = NULL;
}
