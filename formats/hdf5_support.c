#include "hdf5_support.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char locked[] = "a program is writing it without SWMR; wait until that has closed it";
static const char unclosed[] = "its writer has not closed it; wait for that, or if the writer has "
                               "crashed, run h5clear -s on a copy";

void start_hdf5(void) {
    H5dont_atexit(); /* its clean-up crashes on a file that could not be closed */
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

static herr_t keep_cause(unsigned depth, const H5E_error2_t *entry, void *user) {
    static const char system_cause[] = "errno = ";
    if (depth > 0 || !entry->desc) return 0;
    const char *number = strstr(entry->desc, system_cause);
    if (number) {
        errno = (int)strtol(number + strlen(system_cause), NULL, 10);
        set_system_error(user);
    } else {
        set_error(user, SWM_ERROR_DATA, "HDF5 failed: %s", entry->desc);
    }
    return 0;
}

swm_status check_hdf5(int64_t result, swm_error *error) {
    if (result >= 0) return SWM_OK;
    set_error(error, SWM_ERROR_DATA, "HDF5 failed");
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_cause, error);
    return SWM_ERROR_DATA;
}

void drop_id(hid_t id) {
    if (id > 0) H5Idec_ref(id);
}

swm_status check_opening(hid_t file, swm_error *error) {
    if (check_hdf5(file, error) == SWM_OK) return SWM_OK;
    if (strcmp(error->message, strerror(EWOULDBLOCK)) == 0) return bad_file(error, "%s", locked);
    return strstr(error->message, "already open for write") ? bad_file(error, "%s", unclosed)
                                                            : error->status;
}

swm_status open_hdf5_file(const char *path, hid_t *file, bool *growing, swm_error *error) {
    *growing = false;
    *file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    if (check_opening(*file, error) == SWM_OK) return SWM_OK;
    /* SWMR is not tried otherwise, since it would read a cut-off file, with zeros for the rest. */
    if (strcmp(error->message, unclosed) != 0) return error->status;
    *file = H5Fopen(path, H5F_ACC_RDONLY | H5F_ACC_SWMR_READ, H5P_DEFAULT);
    *growing = *file >= 0;
    return *growing ? SWM_OK : error->status;
}

hid_t make_memory_type(swm_type type, const char *real, const char *imaginary) {
    const hid_t parts[] = {[SWM_U8] = H5T_NATIVE_UINT8,    [SWM_I8] = H5T_NATIVE_INT8,
                           [SWM_U16] = H5T_NATIVE_UINT16,  [SWM_I16] = H5T_NATIVE_INT16,
                           [SWM_U32] = H5T_NATIVE_UINT32,  [SWM_I32] = H5T_NATIVE_INT32,
                           [SWM_I64] = H5T_NATIVE_INT64,   [SWM_F32] = H5T_NATIVE_FLOAT,
                           [SWM_F64] = H5T_NATIVE_DOUBLE,  [SWM_CF32] = H5T_NATIVE_FLOAT,
                           [SWM_CF64] = H5T_NATIVE_DOUBLE, [SWM_CI8] = H5T_NATIVE_INT8,
                           [SWM_CI16] = H5T_NATIVE_INT16};
    if (!is_complex(type)) return H5Tcopy(parts[type]);
    const size_t size = (size_t)type_bytes(type);
    const hid_t pair = H5Tcreate(H5T_COMPOUND, size);
    if (H5Tinsert(pair, real, 0, parts[type]) >= 0 &&
        H5Tinsert(pair, imaginary, size / 2, parts[type]) >= 0)
        return pair;
    drop_id(pair);
    return -1;
}

static bool real_type(hid_t stored, swm_type *type) {
    const H5T_class_t class = H5Tget_class(stored);
    const int64_t size = (int64_t)H5Tget_size(stored);
    swm_error ignored;
    if (class == H5T_FLOAT) return find_type('f', greatest(size, 4), type, &ignored) == SWM_OK;
    if (class != H5T_INTEGER && class != H5T_ENUM) return false;
    *type = SWM_U8; /* for h5py's bool */
    if (class == H5T_ENUM && H5Tget_nmembers(stored) == 2 &&
        H5Tget_member_index(stored, "TRUE") >= 0)
        return true;
    return find_type(H5Tget_sign(stored) == H5T_SGN_NONE ? 'u' : 'i', size, type, &ignored) ==
           SWM_OK;
}

static bool names_parts(const char *real, const char *imaginary) {
    static const char *const pairs[][2] = {{"r", "i"}, {"re", "im"}, {"real", "imag"}, {"i", "q"}};
    for (size_t i = 0; real && imaginary && i < COUNT(pairs); i++)
        if (strcasecmp(real, pairs[i][0]) == 0 && strcasecmp(imaginary, pairs[i][1]) == 0)
            return true;
    return false;
}

static hid_t complex_memory_type(hid_t stored, swm_type *type) {
    static const swm_type pairs[][2] = {{SWM_F32, SWM_CF32},
                                        {SWM_F64, SWM_CF64},
                                        {SWM_I8, SWM_CI8},
                                        {SWM_I16, SWM_CI16},
                                        {SWM_I32, SWM_CF64}};
    if (H5Tget_nmembers(stored) != 2) return -1;
    char *real = H5Tget_member_name(stored, 0), *imaginary = H5Tget_member_name(stored, 1);
    const hid_t first = H5Tget_member_type(stored, 0), second = H5Tget_member_type(stored, 1);
    hid_t made = -1;
    swm_type part;
    if (names_parts(real, imaginary) && H5Tequal(first, second) > 0 && real_type(first, &part))
        for (size_t i = 0; i < COUNT(pairs); i++)
            if (pairs[i][0] == part) made = make_memory_type(*type = pairs[i][1], real, imaginary);
    drop_id(first);
    drop_id(second);
    H5free_memory(real);
    H5free_memory(imaginary);
    return made;
}

hdf5_array examine_dataset(hid_t dataset) {
    hdf5_array found = {.memory_type = -1};
    hsize_t lengths[H5S_MAX_RANK];
    const hid_t space = H5Dget_space(dataset), stored = H5Dget_type(dataset);
    found.rank = H5Sget_simple_extent_dims(space, lengths, NULL);
    for (int i = 0; i < found.rank; i++) found.lengths[i] = (int64_t)lengths[i];
    if (H5Tget_class(stored) == H5T_COMPOUND)
        found.memory_type = complex_memory_type(stored, &found.type);
    else if (H5Tget_class(stored) == H5T_INTEGER && H5Tget_size(stored) == 8 &&
             H5Tget_sign(stored) == H5T_SGN_NONE) {
        found.type = SWM_I64;
        found.form = UNSIGNED_64;
        found.memory_type = H5Tcopy(H5T_NATIVE_UINT64);
    } else if (real_type(stored, &found.type))
        found.memory_type = make_memory_type(found.type, NULL, NULL);
    drop_id(space);
    drop_id(stored);
    return found;
}

swm_status transfer_box(hid_t dataset, const hdf5_array *array, const int64_t *first,
                        const int64_t *count, void *into, const void *from, swm_error *error) {
    hsize_t start[3], lengths[3];
    const hid_t in_file = H5Dget_space(dataset), type = array->memory_type;
    TRY(check_hdf5(in_file, error));
    for (int i = 0; i < array->rank; i++) {
        start[i] = (hsize_t)first[i];
        lengths[i] = (hsize_t)count[i];
    }
    const hid_t in_memory = H5Screate_simple(array->rank, lengths, NULL);
    herr_t result = H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, lengths, NULL);
    if (result >= 0)
        result = into ? H5Dread(dataset, type, in_memory, in_file, H5P_DEFAULT, into)
                      : H5Dwrite(dataset, type, in_memory, in_file, H5P_DEFAULT, from);
    const swm_status status = check_hdf5(result, error);
    drop_id(in_memory);
    drop_id(in_file);
    return status;
}

void read_words(hid_t object, const char *name, char text[LONGEST_WORDS]) {
    *text = '\0';
    if (H5Aexists(object, name) <= 0) return;
    const hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    const hid_t type = H5Aget_type(attribute), space = H5Aget_space(attribute);
    const int64_t count = H5Sget_simple_extent_npoints(space), size = (int64_t)H5Tget_size(type);
    const bool is_text = H5Tget_class(type) == H5T_STRING && count > 0 && count <= MOST_WORDS;
    char *strings[MOST_WORDS], padded[LONGEST_WORDS];
    if (is_text && H5Tis_variable_str(type) > 0) {
        if (H5Aread(attribute, type, (void *)strings) >= 0)
            for (int64_t i = 0; i < count; i++) {
                if (strings[i]) append_text(text, LONGEST_WORDS, "%s ", strings[i]);
                H5free_memory(strings[i]);
            }
    } else if (is_text && count * size <= LONGEST_WORDS && H5Aread(attribute, type, padded) >= 0) {
        for (int64_t i = 0; i < count; i++)
            append_text(text, LONGEST_WORDS, "%.*s ", (int)size, padded + i * size);
    }
    drop_id(space);
    drop_id(type);
    drop_id(attribute);
}

swm_status attach_text(hid_t object, const char *name, const char *const *texts, hsize_t count,
                       swm_error *error) {
    const hid_t type = H5Tcopy(H5T_C_S1), space = H5Screate_simple(count > 0, &count, NULL);
    H5Tset_size(type, H5T_VARIABLE);
    H5Tset_cset(type, H5T_CSET_UTF8);
    const hid_t attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    const swm_status status =
        check_hdf5(attribute < 0 ? attribute : H5Awrite(attribute, type, texts), error);
    drop_id(attribute);
    drop_id(space);
    drop_id(type);
    return status;
}
