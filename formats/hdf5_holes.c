#include "hdf5_holes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { DEEPEST_SOURCE = 8 };

/* The indices from `first` to `last`, both included, along each axis. */
typedef struct box {
    int rank;
    hsize_t first[H5S_MAX_RANK], last[H5S_MAX_RANK];
} box;

/* The dataset itself at depth 0, or a source of it. */
typedef struct visit {
    hdf5_holes *holes;
    hdf5_chunks *chunks;
    int depth;
    hid_t dataset, creation;
} visit;

static swm_status check_dataset(hid_t file, const char *name, const box *part, visit at,
                                swm_error *error);

static bool fills_with_value(const visit *at) {
    double fill[2] = {0};
    H5D_fill_time_t time;
    return H5Pget_fill_time(at->creation, &time) >= 0 && time != H5D_FILL_TIME_NEVER &&
           H5Pget_fill_value(at->creation, at->holes->type, fill) >= 0 &&
           memcmp((const char *)fill, (const char *)at->holes->value,
                  H5Tget_size(at->holes->type)) == 0;
}

/* Lets the hole that `error` describes pass, if it will hold the right value. */
static swm_status meet_hole(const visit *at, patch_kind patch, swm_error *error) {
    hdf5_holes *holes = at->holes;
    const bool is_filled = fills_with_value(at), can_patch = at->depth == 0 && patch != NO_PATCH;
    if (holes->policy == REFUSE_HOLES ||
        (holes->policy == HOLES_HOLD_VALUE && !is_filled && !can_patch)) {
        APPEND(error->message, ", and %s; --codes reads HDF5's fill value there",
               holes->policy == REFUSE_HOLES ? "no _FillValue marks that as missing"
                                             : "HDF5 does not fill that with the missing value");
        return error->status;
    }
    if (!*holes->first)
        APPEND(holes->first, "%s", at->depth ? "one of its sources has a hole" : error->message);
    if (!is_filled && can_patch) holes->patch = patch;
    return SWM_OK;
}

#define HOLE(at, patch, error, ...)                                                                \
    (set_error(error, SWM_ERROR_DATA, __VA_ARGS__), meet_hole(at, patch, error))

static bool is_chunk_written(hid_t dataset, const hsize_t *corner) {
    hsize_t bytes = 0;
    return H5Dget_chunk_storage_size(dataset, corner, &bytes) >= 0 && bytes > 0;
}

static swm_status meet_unwritten(const visit *of, const hsize_t *corner, int rank,
                                 swm_error *error) {
    char place[256] = "";
    for (int i = 0; i < rank; i++) APPEND(place, "%s%" PRIu64, i ? ", " : "", (uint64_t)corner[i]);
    return HOLE(of, PATCH_CHUNKS, error, "its chunk at [%s] was never written", place);
}

static swm_status start_patching(hdf5_holes *holes, const hsize_t *chunk, const box *whole,
                                 swm_error *error) {
    size_t count = 1;
    for (int i = 0; i < whole->rank; i++)
        count *= holes->chunk_counts[i] = whole->last[i] / chunk[i] + 1;
    memcpy(holes->chunk, chunk, sizeof holes->chunk);
    holes->unwritten = calloc(count / 8 + 1, 1);
    return holes->unwritten ? SWM_OK : no_memory(error);
}

static swm_status check_chunks(const visit *of, const box *part, swm_error *error) {
    hdf5_holes *holes = of->holes;
    hsize_t chunk[H5S_MAX_RANK] = {0}, at[H5S_MAX_RANK];
    if (H5Pget_chunk(of->creation, H5S_MAX_RANK, chunk) != part->rank) return check_hdf5(-1, error);
    for (int i = 0; i < part->rank; i++) at[i] = part->first[i] / chunk[i] * chunk[i];
    size_t index = 0;
    for (int axis = 0; axis >= 0; index++) {
        const bool is_written = is_chunk_written(of->dataset, at);
        if (!is_written && !holes->unwritten) {
            TRY(meet_unwritten(of, at, part->rank, error));
            if (holes->patch != PATCH_CHUNKS) return SWM_OK;
            TRY(start_patching(holes, chunk, part, error));
        }
        if (!is_written) holes->unwritten[index / 8] |= (uint8_t)(1U << index % 8);
        for (axis = part->rank - 1; axis >= 0 && (at[axis] += chunk[axis]) > part->last[axis];
             axis--)
            at[axis] = part->first[axis] / chunk[axis] * chunk[axis];
    }
    return SWM_OK;
}

/* ---- Virtual datasets ---- */

/* In the name of a source, %% is a percent sign and %b counts blocks. This gives the first name. */
static void expand_name(char *name) {
    char *to = name;
    for (const char *from = name; *from; from++)
        *to++ = (char)(*from != '%' || !from[1] ? *from : *++from == 'b' ? '0' : *from);
    *to = '\0';
}

static bool exists_in(const char *folder, size_t length, const char *name,
                      char path[SWM_PATH_BYTES]) {
    *path = '\0';
    append_text(path, SWM_PATH_BYTES, "%.*s%s%s", (int)length, folder, length ? "/" : "", name);
    return swm_examine_path(path, &(swm_file_facts){0});
}

/* Looks where HDF5 does, in its order, since it will not say which file it took. */
static bool locate_source(hid_t dataset, char *given, char path[SWM_PATH_BYTES]) {
    swm_use_slashes(given);
    const char *name = given;
    if (swm_is_absolute(name) && exists_in("", 0, name, path)) return true;
    if (swm_is_absolute(name)) name = file_name_of(name);
    const char separator[] = {swm_system.list_separator, '\0'};
    for (const char *list = swm_variable("HDF5_VDS_PREFIX"); list && *list;
         list += *list == *separator) {
        const size_t length = strcspn(list, separator);
        if (exists_in(list, length, name, path)) return true;
        list += length;
    }
    char prefix[SWM_PATH_BYTES] = "", own[SWM_PATH_BYTES] = "", real[SWM_PATH_BYTES];
    const hid_t settings = H5Dget_access_plist(dataset);
    H5Pget_virtual_prefix(settings, prefix, sizeof prefix);
    drop_id(settings);
    H5Fget_name(dataset, own, sizeof own);
    const char *slash = strrchr(own, '/');
    return (*prefix && exists_in(prefix, strlen(prefix), name, path)) ||
           (slash && exists_in(own, (size_t)(slash + 1 - own), name, path)) ||
           exists_in("", 0, name, path) ||
           (swm_resolve_path(own, real) &&
            exists_in(real, (size_t)(strrchr(real, '/') + 1 - real), name, path));
}

/* HDF5 opens a source as it opened the virtual file, and takes a failure for a missing source. */
static swm_status open_source(hid_t dataset, const char *path, hid_t *file, swm_error *error) {
    const hid_t own = H5Iget_file_id(dataset);
    unsigned intent = H5F_ACC_RDONLY;
    H5Fget_intent(own, &intent);
    drop_id(own);
    *file = H5Fopen(path, intent, H5P_DEFAULT);
    return check_opening(*file, error);
}

static bool is_unlimited(hid_t space) {
    hsize_t start[H5S_MAX_RANK], stride[H5S_MAX_RANK], count[H5S_MAX_RANK], block[H5S_MAX_RANK];
    if (H5Sget_select_type(space) != H5S_SEL_HYPERSLABS || H5Sis_regular_hyperslab(space) <= 0 ||
        H5Sget_regular_hyperslab(space, start, stride, count, block) < 0)
        return false;
    for (int i = 0; i < H5Sget_simple_extent_ndims(space); i++)
        if (count[i] == H5S_UNLIMITED || block[i] == H5S_UNLIMITED) return true;
    return false;
}

/* Checks the part of its source that a mapping takes. */
static swm_status check_source(const visit *at, hid_t file, size_t index, const char *name,
                               swm_error *error) {
    const hid_t taken = H5Pget_virtual_srcspace(at->creation, index);
    box part = {.rank = H5Sget_simple_extent_ndims(taken)};
    const bool is_bounded = H5Sget_select_type(taken) == H5S_SEL_HYPERSLABS &&
                            !is_unlimited(taken) &&
                            H5Sget_select_bounds(taken, part.first, part.last) >= 0;
    drop_id(taken);
    hdf5_chunks chunks = {0};
    TRY(check_dataset(file, name, is_bounded ? &part : NULL,
                      (visit){.holes = at->holes, .chunks = &chunks, .depth = at->depth + 1},
                      error));
    add_source_chunks(at->chunks, at->creation, index, &chunks);
    return SWM_OK;
}

static swm_status check_mapping(const visit *at, size_t index, patch_kind patch, bool *is_there,
                                swm_error *error) {
    const hid_t dataset = at->dataset, creation = at->creation;
    char file_name[SWM_PATH_BYTES] = "", name[1024] = "", path[SWM_PATH_BYTES], shown[512] = "";
    H5Pget_virtual_filename(creation, index, file_name, sizeof file_name - 1);
    H5Pget_virtual_dsetname(creation, index, name, sizeof name - 1);
    expand_name(file_name);
    expand_name(name);
    APPEND(shown, "its source %s in %s", name, file_name);
    make_printable(shown);
    hid_t file = -1;
    if (strcmp(file_name, ".") == 0)
        file = H5Iget_file_id(dataset);
    else if (locate_source(dataset, file_name, path))
        TRY(blame(shown, open_source(dataset, path, &file, error), error));
    *is_there = file >= 0 && H5Oexists_by_name(file, name, H5P_DEFAULT) > 0;
    const swm_status status = *is_there
                                  ? blame(shown, check_source(at, file, index, name, error), error)
                                  : HOLE(at, patch, error, "%s is missing", shown);
    drop_id(file);
    return status;
}

static bool has_no_limit(hid_t creation, size_t count) {
    bool found = false;
    for (size_t i = 0; i < count && !found; i++) {
        const hid_t target = H5Pget_virtual_vspace(creation, i);
        found = is_unlimited(target);
        drop_id(target);
    }
    return found;
}

/* Takes the values that a mapping covers out of a selection. */
static swm_status strike_out(hid_t rest, hid_t creation, size_t index, swm_error *error) {
    if (H5Sget_select_npoints(rest) == 0) return SWM_OK;
    const hid_t target = H5Pget_virtual_vspace(creation, index);
    const H5S_sel_type kind = H5Sget_select_type(target);
    const swm_status status =
        check_hdf5(kind == H5S_SEL_NONE  ? 0
                   : kind == H5S_SEL_ALL ? H5Sselect_none(rest)
                                         : H5Smodify_select(rest, H5S_SELECT_NOTB, target),
                   error);
    drop_id(target);
    return status;
}

static hid_t select_whole(hid_t dataset) {
    hsize_t start[H5S_MAX_RANK] = {0}, lengths[H5S_MAX_RANK];
    const hid_t space = H5Dget_space(dataset);
    H5Sget_simple_extent_dims(space, lengths, NULL);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, lengths, NULL);
    return space;
}

/* `is_endless` gets whether a mapping has no limit. If none has, `values` all need a source. */
static swm_status check_mappings(const visit *at, int64_t values, bool *is_endless,
                                 swm_error *error) {
    size_t count;
    TRY(check_hdf5(H5Pget_virtual_count(at->creation, &count), error));
    if (at->depth == DEEPEST_SOURCE) return bad_file(error, "its sources lead round in a circle");
    *is_endless = has_no_limit(at->creation, count);
    const bool patches = COMBINES_SELECTIONS && at->depth == 0 && !*is_endless &&
                         at->holes->policy != REFUSE_HOLES && !fills_with_value(at);
    const patch_kind patch = patches ? PATCH_SOURCELESS : NO_PATCH;
    if (patches) at->holes->sourceless = select_whole(at->dataset);
    for (size_t i = 0; i < count; i++) {
        bool is_there;
        TRY(check_mapping(at, i, patch, &is_there, error));
        if (patches && is_there) TRY(strike_out(at->holes->sourceless, at->creation, i, error));
        const hid_t target = H5Pget_virtual_vspace(at->creation, i);
        if (!*is_endless) values = greatest(values - H5Sget_select_npoints(target), 0);
        drop_id(target);
    }
    if (patches) values = H5Sget_select_npoints(at->holes->sourceless);
    if (*is_endless || values <= 0) return SWM_OK;
    return HOLE(at, patch, error, "it is virtual, and %" PRId64 " of its values have no source",
                values);
}

/* A virtual dataset that has no limit ends, as `view` says, with its longest source or before the
 * first value that has none. */
static int64_t values_in_view(hid_t file, const char *name, H5D_vds_view_t view) {
    const hid_t settings = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_virtual_view(settings, view);
    H5Pset_virtual_printf_gap(settings, MISSING_FILES_SOUGHT);
    const hid_t dataset = H5Dopen2(file, name, settings), space = H5Dget_space(dataset);
    const int64_t values = H5Sget_simple_extent_npoints(space);
    drop_id(space);
    drop_id(dataset);
    drop_id(settings);
    return values;
}

/* ---- Any dataset ---- */

/* `part` is NULL for all of it. */
static swm_status check_storage(const visit *at, const box *part, bool *is_endless,
                                swm_error *error) {
    box whole = {0};
    const hid_t space = H5Dget_space(at->dataset);
    const int64_t values = H5Sget_simple_extent_npoints(space);
    whole.rank = H5Sget_simple_extent_dims(space, whole.last, NULL);
    drop_id(space);
    for (int i = 0; i < whole.rank; i++) {
        if (part && (part->rank != whole.rank || part->last[i] >= whole.last[i]))
            return bad_file(error, "it is smaller than the part that is taken from it");
        whole.last[i]--;
    }
    const H5D_layout_t layout = H5Pget_layout(at->creation);
    if (layout == H5D_VIRTUAL) return check_mappings(at, values, is_endless, error);
    if (values <= 0) return SWM_OK;
    if (layout == H5D_CHUNKED) return check_chunks(at, part ? part : &whole, error);
    if (layout == H5D_CONTIGUOUS && H5Pget_external_count(at->creation) == 0 &&
        H5Dget_storage_size(at->dataset) == 0)
        return HOLE(at, PATCH_ALL, error, "its values were never written");
    return SWM_OK;
}

static swm_status check_dataset(hid_t file, const char *name, const box *part, visit at,
                                swm_error *error) {
    at.dataset = H5Dopen2(file, name, H5P_DEFAULT);
    TRY(check_hdf5(at.dataset, error));
    at.creation = H5Dget_create_plist(at.dataset);
    *at.chunks = own_chunks(at.dataset, at.creation);
    bool is_endless = false;
    swm_status status = check_storage(&at, part, &is_endless, error);
    drop_id(at.dataset);
    if (status == SWM_OK && is_endless &&
        values_in_view(file, name, H5D_VDS_FIRST_MISSING) <
            values_in_view(file, name, H5D_VDS_LAST_AVAILABLE))
        status = HOLE(&at, NO_PATCH, error,
                      "it is virtual, and one of its sources is missing or ends before the others");
    drop_id(at.creation);
    return status;
}

swm_status find_holes(hid_t file, const char *name, hdf5_holes *holes, hdf5_chunks *chunks,
                      swm_error *error) {
    return check_dataset(file, name, NULL, (visit){.holes = holes, .chunks = chunks}, error);
}

void free_holes(hdf5_holes *holes) {
    free(holes->unwritten);
    drop_id(holes->sourceless);
}
