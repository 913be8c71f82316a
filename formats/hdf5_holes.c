#include "hdf5_holes.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEEPEST_SOURCE = 8, MISSING_FILES_SOUGHT = 64 };

/* The indices from `first` to `last`, both included, along each axis. */
typedef struct box {
    int rank;
    hsize_t first[H5S_MAX_RANK], last[H5S_MAX_RANK];
} box;

static swm_status check_dataset(hid_t file, const char *name, const box *part, int depth,
                                swm_error *error);

static swm_status check_chunks(hid_t dataset, hid_t creation, const box *part, swm_error *error) {
    hsize_t chunk[H5S_MAX_RANK], at[H5S_MAX_RANK];
    if (H5Pget_chunk(creation, H5S_MAX_RANK, chunk) != part->rank) return check_hdf5(-1, error);
    for (int i = 0; i < part->rank; i++) at[i] = part->first[i] / chunk[i] * chunk[i];
    for (int axis = 0; axis >= 0;) {
        hsize_t bytes = 0;
        if (H5Dget_chunk_storage_size(dataset, at, &bytes) < 0 || bytes == 0) {
            char place[256] = "";
            for (int i = 0; i < part->rank; i++)
                APPEND(place, "%s%" PRIu64, i ? ", " : "", (uint64_t)at[i]);
            return bad_file(error, "its chunk at [%s] was never written", place);
        }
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

static bool exists_in(const char *folder, size_t length, const char *name, char path[PATH_MAX]) {
    *path = '\0';
    append_text(path, PATH_MAX, "%.*s%s%s", (int)length, folder, length ? "/" : "", name);
    return access(path, F_OK) == 0;
}

/* Looks where HDF5 does, in its order, since it will not say which file it took. */
static bool locate_source(hid_t dataset, const char *name, char path[PATH_MAX]) {
    if (*name == '/' && exists_in("", 0, name, path)) return true;
    if (*name == '/') name = strrchr(name, '/') + 1;
    for (const char *list = getenv("HDF5_VDS_PREFIX"); list && *list; list += *list == ':') {
        const size_t length = strcspn(list, ":");
        if (exists_in(list, length, name, path)) return true;
        list += length;
    }
    char prefix[PATH_MAX] = "", own[PATH_MAX] = "", real[PATH_MAX];
    const hid_t settings = H5Dget_access_plist(dataset);
    H5Pget_virtual_prefix(settings, prefix, sizeof prefix);
    drop_id(settings);
    H5Fget_name(dataset, own, sizeof own);
    const char *slash = strrchr(own, '/');
    return (*prefix && exists_in(prefix, strlen(prefix), name, path)) ||
           (slash && exists_in(own, (size_t)(slash + 1 - own), name, path)) ||
           exists_in("", 0, name, path) ||
           (realpath(own, real) &&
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
static swm_status check_source(hid_t file, hid_t creation, size_t index, const char *name,
                               int depth, swm_error *error) {
    const hid_t taken = H5Pget_virtual_srcspace(creation, index);
    box part = {.rank = H5Sget_simple_extent_ndims(taken)};
    const bool is_bounded = H5Sget_select_type(taken) == H5S_SEL_HYPERSLABS &&
                            !is_unlimited(taken) &&
                            H5Sget_select_bounds(taken, part.first, part.last) >= 0;
    drop_id(taken);
    return check_dataset(file, name, is_bounded ? &part : NULL, depth + 1, error);
}

static swm_status check_mapping(hid_t dataset, hid_t creation, size_t index, int depth,
                                swm_error *error) {
    char file_name[PATH_MAX] = "", name[1024] = "", path[PATH_MAX], shown[512] = "";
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
    const swm_status status =
        file >= 0 && H5Oexists_by_name(file, name, H5P_DEFAULT) > 0
            ? blame(shown, check_source(file, creation, index, name, depth, error), error)
            : bad_file(error, "%s is missing", shown);
    drop_id(file);
    return status;
}

/* `mapped` gets the number of values that have a source, or SWM_UNKNOWN if that has no limit. */
static swm_status check_mappings(hid_t dataset, hid_t creation, int depth, int64_t *mapped,
                                 swm_error *error) {
    size_t count;
    TRY(check_hdf5(H5Pget_virtual_count(creation, &count), error));
    if (depth == DEEPEST_SOURCE) return bad_file(error, "its sources lead round in a circle");
    *mapped = 0;
    for (size_t i = 0; i < count; i++) {
        TRY(check_mapping(dataset, creation, i, depth, error));
        const hid_t target = H5Pget_virtual_vspace(creation, i);
        if (*mapped == SWM_UNKNOWN || is_unlimited(target) ||
            __builtin_add_overflow(*mapped, H5Sget_select_npoints(target), mapped))
            *mapped = SWM_UNKNOWN;
        drop_id(target);
    }
    return SWM_OK;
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

/* `part` is NULL for all of it. `unmapped` gets the values of a virtual dataset that have no
 * source, or SWM_UNKNOWN if its mappings have no limit. */
static swm_status check_storage(hid_t dataset, hid_t creation, const box *part, int depth,
                                int64_t *unmapped, swm_error *error) {
    box whole = {0};
    const hid_t space = H5Dget_space(dataset);
    const int64_t values = H5Sget_simple_extent_npoints(space);
    whole.rank = H5Sget_simple_extent_dims(space, whole.last, NULL);
    drop_id(space);
    for (int i = 0; i < whole.rank; i++) {
        if (part && (part->rank != whole.rank || part->last[i] >= whole.last[i]))
            return bad_file(error, "it is smaller than the part that is taken from it");
        whole.last[i]--;
    }
    const H5D_layout_t layout = H5Pget_layout(creation);
    if (layout == H5D_VIRTUAL) {
        int64_t mapped;
        TRY(check_mappings(dataset, creation, depth, &mapped, error));
        *unmapped = mapped == SWM_UNKNOWN ? SWM_UNKNOWN : greatest(values - mapped, 0);
    }
    if (values <= 0) return SWM_OK;
    if (layout == H5D_CHUNKED) return check_chunks(dataset, creation, part ? part : &whole, error);
    if (layout == H5D_CONTIGUOUS && H5Pget_external_count(creation) == 0 &&
        H5Dget_storage_size(dataset) == 0)
        return bad_file(error, "its values were never written");
    return SWM_OK;
}

static swm_status check_dataset(hid_t file, const char *name, const box *part, int depth,
                                swm_error *error) {
    const hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT);
    TRY(check_hdf5(dataset, error));
    const hid_t creation = H5Dget_create_plist(dataset);
    int64_t unmapped = 0;
    const swm_status status = check_storage(dataset, creation, part, depth, &unmapped, error);
    drop_id(creation);
    drop_id(dataset);
    TRY(status);
    if (unmapped > 0)
        return bad_file(error, "it is virtual, and %" PRId64 " of its values have no source",
                        unmapped);
    if (unmapped == SWM_UNKNOWN && values_in_view(file, name, H5D_VDS_FIRST_MISSING) <
                                       values_in_view(file, name, H5D_VDS_LAST_AVAILABLE))
        return bad_file(
            error, "it is virtual, and one of its sources is missing or ends before the others");
    return SWM_OK;
}

swm_status find_holes(hid_t file, const char *name, swm_error *error) {
    return check_dataset(file, name, NULL, 0, error);
}
