/* A SigMF archive: a tar file of one or more recordings. */
#include "bundle.h"
#include "catalogue.h"
#include "sigmf.h"

#include <inttypes.h>
#include <string.h>

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static swm_status list_recordings(bundle *members, catalogue *found, swm_error *error) {
    while (members->name) {
        const char *base = base_name(members->name);
        char name[512] = "";
        APPEND(name, "%.*s", (int)(extension_of(base) - base), base);
        /* macOS adds a hidden namesake of each file. */
        if (has_extension(base, ".sigmf-meta ") && *base != '.')
            TRY(add_entry(found, name, (catalogue_entry){.rank = 1, .place = members->index},
                          error));
        TRY(next_member(members, error));
    }
    return SWM_OK;
}

static size_t fill(void *to, size_t bytes, void *source) {
    bundle *members = source;
    int64_t got;
    swm_error failure;
    if (read_member(members, to, (int64_t)bytes, &got, &failure) == SWM_OK) return (size_t)got;
    members->failure = failure;
    return (size_t)-1;
}

static swm_status open_data(reader *in, bundle *members, const char *path, const json_t *root,
                            swm_error *error) {
    TRY(open_member_at(members, in, 0, error));
    while (members->name && strcmp(members->name, path) != 0) TRY(next_member(members, error));
    if (!members->name) return bad_file(error, "the archive lacks %s", path);
    int64_t header;
    TRY(follow_description(in, root, greatest(members->size, 0), &header, error));
    char passed[4096];
    for (int64_t got = 1; header > 0 && got > 0; header -= got)
        TRY(read_member(members, passed, least(header, sizeof passed), &got, error));
    in->refill = refill_from_member;
    return SWM_OK;
}

static swm_status open_recording(reader *in, bundle *members, catalogue *found, swm_error *error) {
    const catalogue_entry *chosen;
    TRY(open_member_at(members, in, 0, error));
    TRY(list_recordings(members, found, error));
    TRY(choose_entry(in, found, &chosen, error));
    if (!chosen) return SWM_OK;
    TRY(open_member_at(members, in, chosen->place, error));
    char path[1024] = "";
    APPEND(path, "%.*s", (int)(base_name(members->name) - members->name), members->name);
    json_t *root;
    const swm_status parsed = parse_description(fill, members, &root, error);
    if (parsed != SWM_OK)
        return members->failure.status ? (*error = members->failure).status : parsed;
    const char *dataset = dataset_name(root);
    APPEND(path, "%s%s", dataset ? dataset : chosen->name, dataset ? "" : ".sigmf-data");
    const swm_status status = open_data(in, members, path, root, error);
    json_decref(root);
    return status;
}

swm_status open_sigmf_archive_reader(reader *in, swm_error *error) {
    bundle *members = attach_state(in, sizeof *members, close_bundle);
    if (!members) return no_memory(error);
    catalogue found = {.noun = "recording", .lead = ""};
    const swm_status status = open_recording(in, members, &found, error);
    free_catalogue(&found);
    return status;
}
