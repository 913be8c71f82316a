#include "hdf5_support.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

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

swm_status transfer_slice(hid_t dataset, hid_t type, int axis, int64_t first, int64_t count,
                          void *into, const void *from, swm_error *error) {
    hsize_t start[3] = {0}, lengths[3];
    const hid_t in_file = H5Dget_space(dataset);
    TRY(check_hdf5(in_file, error));
    const int rank = H5Sget_simple_extent_dims(in_file, lengths, NULL);
    start[axis] = (hsize_t)first;
    lengths[axis] = (hsize_t)count;
    const hid_t in_memory = H5Screate_simple(rank, lengths, NULL);
    herr_t result = H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, lengths, NULL);
    if (result >= 0)
        result = into ? H5Dread(dataset, type, in_memory, in_file, H5P_DEFAULT, into)
                      : H5Dwrite(dataset, type, in_memory, in_file, H5P_DEFAULT, from);
    const swm_status status = check_hdf5(result, error);
    drop_id(in_memory);
    drop_id(in_file);
    return status;
}
