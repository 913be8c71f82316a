/* NumPy's zip file of NPY files. */
#include "bundle.h"
#include "catalogue.h"
#include "npy.h"

#include <inttypes.h>
#include <string.h>

static swm_status fetch(void *source, void *to, int64_t bytes, int64_t *got, swm_error *error) {
    return read_member(source, to, bytes, got, error);
}

static swm_status list_member(bundle *members, catalogue *found, swm_error *error) {
    npy_header header;
    TRY(read_npy_header(fetch, members, &header, error));
    if (!header.kind || strchr("USOMm", header.kind) || header.rank == 0) return SWM_OK;
    catalogue_entry entry = {.place = members->index};
    stored_type stored;
    swm_error ignored;
    const bool is_read =
        find_stored_type(header.kind, header.value_bytes, &stored, &ignored) == SWM_OK;
    describe_entry(&entry, is_read ? stored_name(stored) : "(other type)", header.rank,
                   header.lengths);
    char name[512] = "";
    const size_t length = strlen(members->name) - (has_extension(members->name, ".npy ") ? 4 : 0);
    APPEND(name, "%.*s", (int)length, members->name);
    if (!*name) APPEND(name, "#%" PRId64, members->index + 1);
    return add_entry(found, name, entry, error);
}

static swm_status open_array(reader *in, bundle *members, catalogue *found, swm_error *error) {
    TRY(open_member_at(members, in, 0, error));
    while (members->name) {
        TRY(list_member(members, found, error));
        TRY(next_member(members, error));
    }
    const catalogue_entry *chosen;
    npy_header header;
    TRY(choose_entry(in, found, &chosen, error));
    if (!chosen) return SWM_OK;
    TRY(open_member_at(members, in, chosen->place, error));
    TRY(read_npy_header(fetch, members, &header, error));
    in->refill = refill_from_member;
    return set_npy_layout(in, header, greatest(members->size, 0), error);
}

swm_status open_npz_reader(reader *in, swm_error *error) {
    bundle *members = attach_state(in, sizeof *members, close_bundle);
    if (!members) return no_memory(error);
    catalogue found = {.noun = "array", .lead = ""};
    const swm_status status = open_array(in, members, &found, error);
    free_catalogue(&found);
    return status;
}
