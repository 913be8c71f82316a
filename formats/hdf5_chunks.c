#include "hdf5_chunks.h"

/* The axes along which a selection has more than one index. A mapping pairs them in order. */
typedef struct long_axes {
    int count, axes[H5S_MAX_RANK];
    hsize_t taken[H5S_MAX_RANK], steps[H5S_MAX_RANK]; /* how many indices, and how far apart */
} long_axes;

static hsize_t fewer(hsize_t a, hsize_t b) { return a < b ? a : b; }

/* Drops `space`. */
static long_axes find_long_axes(hid_t space, const hdf5_chunks *of) {
    hsize_t start[H5S_MAX_RANK], stride[H5S_MAX_RANK], count[H5S_MAX_RANK], block[H5S_MAX_RANK];
    hsize_t last[H5S_MAX_RANK];
    const bool is_part = H5Sget_select_type(space) == H5S_SEL_HYPERSLABS &&
                         H5Sget_simple_extent_ndims(space) == of->rank;
    const bool is_regular = is_part && H5Sis_regular_hyperslab(space) > 0 &&
                            H5Sget_regular_hyperslab(space, start, stride, count, block) >= 0;
    const bool is_bounded = is_part && !is_regular && H5Sget_select_bounds(space, start, last) >= 0;
    drop_id(space);
    long_axes found = {0};
    for (int i = 0; i < of->rank; i++) {
        hsize_t taken = is_bounded ? last[i] - start[i] + 1 : of->lengths[i];
        /* With no limit, the mapping takes a block of each source, or all that one has. */
        if (is_regular && block[i] != H5S_UNLIMITED && count[i] != H5S_UNLIMITED)
            taken = count[i] * block[i];
        if (taken <= 1) continue;
        const bool skips = is_regular && count[i] > 1 && block[i] && stride[i] > block[i];
        found.axes[found.count] = i;
        found.taken[found.count] = taken;
        found.steps[found.count++] = skips ? stride[i] / block[i] : 1;
    }
    return found;
}

hdf5_chunks own_chunks(hid_t dataset, hid_t creation) {
    hdf5_chunks found = {0};
    const hid_t space = H5Dget_space(dataset);
    found.rank = H5Sget_simple_extent_dims(space, found.lengths, NULL);
    drop_id(space);
    if (H5Pget_nfilters(creation) <= 0 ||
        H5Pget_chunk(creation, H5S_MAX_RANK, found.spans) != found.rank)
        return found;
    found.values = 1;
    for (int i = 0; i < found.rank; i++) found.values *= fewer(found.spans[i], found.lengths[i]);
    return found;
}

/* A mapping that reshapes its source gets spans that are merely a guess, which costs only time. */
void add_source_chunks(hdf5_chunks *all, hid_t creation, size_t index, const hdf5_chunks *source) {
    if (!source->values) return;
    const long_axes from = find_long_axes(H5Pget_virtual_srcspace(creation, index), source);
    const long_axes to = find_long_axes(H5Pget_virtual_vspace(creation, index), all);
    for (int i = from.count - 1, j = to.count - 1; i >= 0 && j >= 0; i--, j--) {
        const hsize_t in_chunk = (source->spans[from.axes[i]] + from.steps[i] - 1) / from.steps[i];
        const hsize_t span = fewer(in_chunk, from.taken[i]) * to.steps[j];
        const int axis = to.axes[j];
        if (span > all->spans[axis]) all->spans[axis] = fewer(span, all->lengths[axis]);
    }
    if (source->values > all->values) all->values = source->values;
}
