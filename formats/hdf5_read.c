/* Reads one dataset of an HDF5 file, a row of chunks at a time. */
#include "hdf5_catalogue.h"
#include "hdf5_coding.h"
#include "hdf5_patch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct hdf5_reader {
    hid_t file, dataset, creation, access;
    char *name; /* from this file; HDF5's own name for a linked dataset is that in the other */
    hdf5_array values;
    hdf5_holes holes;
    int axis; /* that is read along: the first, or the last if there is just one record of one
                 channel */
    int64_t row_grain, next_row;
} hdf5_reader;

/* Leaves `dataset` unopened when the choice is the user's and the reader only browses. */
static swm_status take_default(reader *in, const catalogue *found, swm_error *error) {
    hdf5_reader *self = in->state;
    const char *name = default_dataset(found);
    if (found->count == 0) return bad_file(error, "it has no dataset of numbers");
    if (!name && in->options.browsing) return SWM_OK;
    if (!name)
        return bad_call(error, "choose one of its datasets with --dataset:\n%s", in->about.details);
    self->name = strdup(name);
    if (!self->name) return no_memory(error);
    if (found->count > 1)
        ADD_CLAUSE(in->about.note, "read the dataset /%s, one of %zu that info lists", name,
                   found->count);
    make_printable(in->about.note);
    TRY(identify(in, error, "the dataset /%s", name));
    self->dataset = H5Dopen2(self->file, name, self->access);
    return check_hdf5(self->dataset, error);
}

static swm_status open_dataset(reader *in, catalogue *found, swm_error *error) {
    hdf5_reader *self = in->state;
    const char *name = in->options.dataset;
    if (name) self->name = strdup(name);
    if (name && !self->name) return no_memory(error);
    if (name) self->dataset = H5Dopen2(self->file, name, self->access);
    if (self->dataset > 0 && !in->options.browsing) return SWM_OK;
    TRY(read_catalogue(self->file, found, error));
    list_datasets(found, in->about.details, sizeof in->about.details);
    if (self->dataset < 0)
        return bad_call(error, "it has no dataset %s; those with numbers are:\n%s", name,
                        in->about.details);
    return name ? SWM_OK : take_default(in, found, error);
}

static void choose_hole_policy(const reader *in, hdf5_reader *self) {
    const coding *codes = &in->about.coding;
    hdf5_holes *holes = &self->holes;
    holes->type = self->values.memory_type;
    if (in->options.codes) {
        holes->policy = HOLES_HOLD_FILL;
        H5Pget_fill_value(self->creation, holes->type, holes->value); /* it stays 0 if undefined */
    } else if (codes->code_count &&
               (in->options.nodata.is_given || H5Aexists(self->dataset, "_FillValue") > 0)) {
        holes->policy = HOLES_HOLD_VALUE;
        store_code(codes->codes[0], codes->type, holes->value);
    }
}

/* `info` only warns, so that it still shows the shape. */
static swm_status check_holes(reader *in, swm_error *error) {
    hdf5_reader *self = in->state;
    const swm_status status = find_holes(self->file, self->name, &self->holes, error);
    if (status == SWM_OK && *self->holes.first)
        ADD_CLAUSE(in->about.note, "%s, and all that is not stored is read as %s",
                   self->holes.first,
                   self->holes.policy == HOLES_HOLD_FILL ? "HDF5's fill value" : "missing");
    if (status != SWM_ERROR_DATA || !in->options.browsing) return status;
    ADD_CLAUSE(in->about.warning, "%s", error->message);
    return SWM_OK;
}

static swm_status check_filters(reader *in, hid_t creation, swm_error *error) {
    for (int i = 0; i < H5Pget_nfilters(creation); i++) {
        char name[64] = "";
        const H5Z_filter_t filter =
            H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, sizeof name, name, NULL);
        make_printable(name);
        const bool present = H5Zfilter_avail(filter) > 0;
        APPEND(in->about.details, "  filter %s%s\n", name, present ? "" : " (missing)");
        if (!present && !in->options.browsing)
            return bad_file(error,
                            "it needs the HDF5 filter '%s' (number %d), which is missing; "
                            "set HDF5_PLUGIN_PATH to a folder that has it",
                            name, filter);
    }
    return SWM_OK;
}

/* Sets a cache that holds a chunk, in case one is read in parts. */
static swm_status follow_chunks(reader *in, hdf5_reader *self, swm_error *error) {
    hsize_t chunk[3];
    const int rank = H5Pget_chunk(self->creation, 3, chunk);
    TRY(check_hdf5(rank, error));
    self->row_grain = greatest((int64_t)chunk[self->axis], 1);
    in->column_grain = greatest((int64_t)chunk[rank - 1], 1);
    size_t bytes = (size_t)type_bytes(self->values.type);
    APPEND(in->about.details, "  chunks of");
    for (int i = 0; i < rank; i++) {
        APPEND(in->about.details, "%s%" PRIu64, i ? " x " : " ", (uint64_t)chunk[i]);
        bytes *= chunk[i];
    }
    APPEND(in->about.details, "\n");
    return check_hdf5(H5Pset_chunk_cache(self->access, H5D_CHUNK_CACHE_NSLOTS_DEFAULT, bytes, 1),
                      error);
}

/* A dataset keeps the settings of its first opening, so it is closed while others are tried. */
static swm_status prepare_access(reader *in, hdf5_reader *self, swm_error *error) {
    if (H5Pget_layout(self->creation) == H5D_CHUNKED) TRY(follow_chunks(in, self, error));
    choose_hole_policy(in, self);
    drop_id(self->dataset);
    self->dataset = 0;
    TRY(check_holes(in, error));
    self->dataset = H5Dopen2(self->file, self->name, self->access);
    return check_hdf5(self->dataset, error);
}

static swm_status read_slice(const hdf5_reader *self, int axis, int64_t first, int64_t count,
                             char *to, swm_error *error) {
    TRY(transfer_slice(self->dataset, &self->values, axis, first, count, to, NULL, error));
    return patch_slice(&self->values, &self->holes, axis, first, count, to, error);
}

static swm_status refill(reader *in, swm_error *error) {
    hdf5_reader *self = in->state;
    const int64_t length = self->values.lengths[self->axis], first = self->next_row;
    if (first == length) return SWM_OK;
    const int64_t row_bytes = self->axis + 1 < self->values.rank ? in->layout.record_stride
                                                                 : type_bytes(self->values.type);
    const int64_t rows = least(rows_per_slab(in, row_bytes, self->row_grain), length - first);
    TRY(size_slab(in, rows * row_bytes, error));
    self->next_row += rows;
    return read_slice(self, self->axis, first, rows, in->slab.data, error);
}

static swm_status read_columns(reader *in, int64_t first, int64_t count, char *to,
                               swm_error *error) {
    const hdf5_reader *self = in->state;
    return read_slice(self, self->values.rank - 1, first, count, to, error);
}

static void release(void *state) {
    hdf5_reader *self = state;
    drop_id(self->values.memory_type);
    free_holes(&self->holes);
    drop_id(self->access);
    drop_id(self->creation);
    drop_id(self->dataset);
    drop_id(self->file);
    free(self->name);
}

swm_status open_hdf5_reader(reader *in, swm_error *error) {
    hdf5_reader *self = attach_state(in, sizeof *self, release);
    if (!self) return no_memory(error);
    start_hdf5();
    bool growing;
    TRY(open_hdf5_file(in->path, &self->file, &growing, error));
    self->access = H5Pcreate(H5P_DATASET_ACCESS);
    TRY(check_hdf5(H5Pset_virtual_printf_gap(self->access, MISSING_FILES_SOUGHT), error));
    catalogue found = {0};
    const swm_status status = open_dataset(in, &found, error);
    free_catalogue(&found);
    if (status != SWM_OK || !self->dataset) return status;
    self->values = examine_dataset(self->dataset);
    if (self->values.memory_type < 0) {
        make_printable(self->name);
        return blame(self->name, find_type(0, 0, &self->values.type, error), error);
    }
    self->creation = H5Dget_create_plist(self->dataset);
    TRY(check_hdf5(self->creation, error));
    TRY(read_hdf5_coding(in, self->dataset, &self->values, error));
    TRY(set_array_layout(in, in->about.coding.type, false, self->values.rank, self->values.lengths,
                         error));
    if (growing)
        ADD_CLAUSE(in->about.warning, "its writer has not closed it; what it holds now is read");
    if (in->layout.shape.records == 1 && in->layout.shape.channels == 1)
        self->axis = self->values.rank - 1;
    in->refill = refill;
    in->read_columns = read_columns;
    in->column_grain = self->row_grain = 1;
    TRY(prepare_access(in, self, error));
    return check_filters(in, self->creation, error);
}
