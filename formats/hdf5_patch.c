#include "hdf5_patch.h"

#include <string.h>

/* A box, with leading axes of length 1 to make three. */
typedef struct box {
    int64_t first[3], end[3];
} box;

static void fill_part(const box *slice, const box *part, const void *value, int64_t size,
                      char *values) {
    int64_t low[3], high[3], lengths[3];
    for (int i = 0; i < 3; i++) {
        low[i] = greatest(part->first[i], slice->first[i]) - slice->first[i];
        high[i] = least(part->end[i], slice->end[i]) - slice->first[i];
        lengths[i] = slice->end[i] - slice->first[i];
    }
    for (int64_t i = low[0]; i < high[0]; i++)
        for (int64_t j = low[1]; j < high[1]; j++)
            for (int64_t k = low[2]; k < high[2]; k++)
                memcpy(values + ((i * lengths[1] + j) * lengths[2] + k) * size, value,
                       (size_t)size);
}

static void patch_chunks(const hdf5_array *array, const hdf5_holes *holes, const box *slice,
                         char *values) {
    const int lead = 3 - array->rank;
    hsize_t chunk[3] = {1, 1, 1}, start[3], at[3];
    memcpy(chunk + lead, holes->chunk, (size_t)array->rank * sizeof *chunk);
    for (int i = 0; i < 3; i++) at[i] = start[i] = (hsize_t)slice->first[i] / chunk[i] * chunk[i];
    for (int axis = 0; axis >= 0;) {
        box part;
        for (int i = 0; i < 3; i++) {
            part.first[i] = (int64_t)at[i];
            part.end[i] = (int64_t)(at[i] + chunk[i]);
        }
        hsize_t index = 0;
        for (int i = lead; i < 3; i++)
            index = index * holes->chunk_counts[i - lead] + at[i] / chunk[i];
        if (holes->unwritten[index / 8] >> index % 8 & 1)
            fill_part(slice, &part, holes->value, type_bytes(array->type), values);
        for (axis = 2; axis >= 0 && (at[axis] += chunk[axis]) >= (hsize_t)slice->end[axis]; axis--)
            at[axis] = start[axis];
    }
}

static swm_status patch_selection(const hdf5_array *array, const hdf5_holes *holes,
                                  const box *slice, char *values, swm_error *error) {
    hsize_t start[3], lengths[3];
    for (int i = 0, lead = 3 - array->rank; i < array->rank; i++) {
        start[i] = (hsize_t)slice->first[lead + i];
        lengths[i] = (hsize_t)slice->end[lead + i] - start[i];
    }
    const hid_t in_file = H5Scopy(holes->sourceless);
    const hid_t in_memory = H5Screate_simple(array->rank, lengths, NULL);
    H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, lengths, NULL);
    const hid_t part = H5Sselect_project_intersection(in_file, in_memory, holes->sourceless);
    const swm_status status = check_hdf5(
        part < 0 || H5Sget_select_npoints(part) == 0
            ? part
            : H5Dfill(holes->value, array->memory_type, values, array->memory_type, part),
        error);
    drop_id(part);
    drop_id(in_memory);
    drop_id(in_file);
    return status;
}

swm_status patch_box(const hdf5_array *array, const hdf5_holes *holes, const int64_t *first,
                     const int64_t *count, char *values, swm_error *error) {
    const int lead = 3 - array->rank;
    box slice = {{0, 0, 0}, {1, 1, 1}};
    for (int i = 0; i < array->rank; i++) {
        slice.first[lead + i] = first[i];
        slice.end[lead + i] = first[i] + count[i];
    }
    switch (holes->patch) {
    case NO_PATCH: break;
    case PATCH_ALL: fill_part(&slice, &slice, holes->value, type_bytes(array->type), values); break;
    case PATCH_CHUNKS: patch_chunks(array, holes, &slice, values); break;
    case PATCH_SOURCELESS: return patch_selection(array, holes, &slice, values, error);
    }
    return SWM_OK;
}
