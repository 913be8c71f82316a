/* Reads one dataset of an HDF5 file, a row of chunks at a time. */
#include "hdf5_catalogue.h"
#include "hdf5_coding.h"
#include "hdf5_patch.h"
#include "hdf5_rulers.h"
#include "stripes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { SIEVE_BYTES = 1 << 16 }; /* the least that HDF5 reads of a dataset with no chunks */

typedef struct hdf5_reader {
    hid_t file, dataset, creation, access;
    char *name; /* from this file; HDF5's own name for a linked dataset is that in the other */
    hdf5_array values;
    hdf5_holes holes;
    int axis; /* that is read along: RECORDS, or SAMPLES for just one record of one channel */
    int64_t next_row;
    stripes *detour; /* NULL if rows come straight from the file */
} hdf5_reader;

/* Which of RECORDS, CHANNELS and SAMPLES an axis of the dataset is. */
static int role_of(const hdf5_reader *self, int axis) {
    return axis + 1 == self->values.rank ? SAMPLES : axis;
}

static swm_status open_named(hdf5_reader *self, const char *name, swm_error *error) {
    self->name = strdup(name);
    if (!self->name) return no_memory(error);
    self->dataset = H5Dopen2(self->file, name, self->access);
    return SWM_OK;
}

/* Leaves `dataset` unopened when the choice is the user's and the reader only browses. */
static swm_status open_dataset(reader *in, catalogue *found, swm_error *error) {
    hdf5_reader *self = in->state;
    const char *name = in->options.dataset;
    if (name) TRY(open_named(self, name, error));
    if (self->dataset > 0 && !in->options.browsing) return SWM_OK;
    TRY(read_catalogue(self->file, found, error));
    if (name) list_entries(found, in->about.details, sizeof in->about.details);
    if (self->dataset < 0)
        return bad_call(error, "it has no dataset %s; those with numbers are:\n%s", name,
                        in->about.details);
    const catalogue_entry *chosen = NULL;
    if (!name) TRY(choose_entry(in, found, &chosen, error));
    if (!chosen) return SWM_OK;
    TRY(open_named(self, chosen->name, error));
    return check_hdf5(self->dataset, error);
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
static swm_status check_holes(reader *in, hdf5_chunks *chunks, swm_error *error) {
    hdf5_reader *self = in->state;
    const swm_status status = find_holes(self->file, self->name, &self->holes, chunks, error);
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

/* Sets a cache that holds a chunk, in case one is read in parts. With a weight of 1 in place of the
 * 0, HDF5 would keep every chunk that is partly read, whatever the size of the cache. */
static swm_status follow_chunks(reader *in, hdf5_reader *self, swm_error *error) {
    hsize_t chunk[3];
    const int rank = H5Pget_chunk(self->creation, 3, chunk);
    TRY(check_hdf5(rank, error));
    in->grain.run_bytes = 0;
    size_t bytes = (size_t)type_bytes(self->values.type);
    APPEND(in->about.details, "  chunks of");
    for (int i = 0; i < rank; i++) {
        APPEND(in->about.details, "%s%" PRIu64, i ? " x " : " ", (uint64_t)chunk[i]);
        bytes *= chunk[i];
        in->grain.lengths[role_of(self, i)] = greatest((int64_t)chunk[i], 1);
    }
    APPEND(in->about.details, "\n");
    return check_hdf5(H5Pset_chunk_cache(self->access, H5D_CHUNK_CACHE_NSLOTS_DEFAULT, bytes, 0),
                      error);
}

/* Each source would keep a cache of its own to the end, so none is set, and reads hold whole chunks
 * instead. */
static void follow_sources(reader *in, const hdf5_reader *self, const hdf5_chunks *chunks) {
    in->grain.run_bytes = 0;
    in->grain.unkept_bytes = (int64_t)chunks->values * type_bytes(self->values.type);
    for (int i = 0; i < self->values.rank; i++)
        in->grain.lengths[role_of(self, i)] = greatest((int64_t)chunks->spans[i], 1);
}

/* A dataset keeps the settings of its first opening, so it is closed while others are tried. */
static swm_status prepare_access(reader *in, hdf5_reader *self, swm_error *error) {
    const H5D_layout_t layout = H5Pget_layout(self->creation);
    in->grain = (grain){.lengths = {1, 1, 1}, .run_bytes = SIEVE_BYTES};
    if (layout == H5D_CHUNKED) TRY(follow_chunks(in, self, error));
    choose_hole_policy(in, self);
    drop_id(self->dataset);
    self->dataset = 0;
    hdf5_chunks chunks = {0};
    TRY(check_holes(in, &chunks, error));
    in->grain.is_compressed = chunks.values > 0;
    if (layout == H5D_VIRTUAL && chunks.values) follow_sources(in, self, &chunks);
    self->dataset = H5Dopen2(self->file, self->name, self->access);
    return check_hdf5(self->dataset, error);
}

static swm_status read_region(reader *in, const region *part, char *to, swm_error *error) {
    const hdf5_reader *self = in->state;
    int64_t first[3], count[3];
    for (int i = 0; i < self->values.rank; i++) {
        first[i] = part->first[role_of(self, i)];
        count[i] = part->count[role_of(self, i)];
    }
    TRY(transfer_box(self->dataset, &self->values, first, count, to, NULL, error));
    TRY(patch_box(&self->values, &self->holes, first, count, to, error));
    return widen_values((stored_type){self->values.type, self->values.form, false}, to,
                        part->count[RECORDS] * part->count[CHANNELS] * part->count[SAMPLES], error);
}

static swm_status refill(reader *in, swm_error *error) {
    hdf5_reader *self = in->state;
    const swm_shape *shape = &in->layout.shape;
    const int axis = self->axis;
    region rows = {.count = {shape->records, shape->channels, shape->samples}};
    const int64_t left = rows.count[axis] - self->next_row;
    if (left == 0) return SWM_OK;
    const int64_t row_bytes = axis == RECORDS ? in->layout.record_stride : type_bytes(shape->type);
    rows.first[axis] = self->next_row;
    rows.count[axis] = least(rows_per_slab(in, row_bytes, in->grain.lengths[axis]), left);
    if (axis == RECORDS && self->next_row == 0 && !self->detour)
        TRY(open_stripes(in, RECORDS, rows.count[axis], &self->detour, error));
    if (self->detour) return refill_from_stripes(self->detour, in, error);
    TRY(size_slab(in, rows.count[axis] * row_bytes, error));
    self->next_row += rows.count[axis];
    return read_region(in, &rows, in->slab.data, error);
}

static void release(void *state) {
    hdf5_reader *self = state;
    close_stripes(self->detour);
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
    catalogue found = {.noun = "dataset", .lead = "/"};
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
    in->column_major = is_from_matlab(self->dataset);
    read_hdf5_rulers(in, self->file, self->name, self->dataset, &self->values);
    if (growing)
        ADD_CLAUSE(in->about.warning, "its writer has not closed it; what it holds now is read");
    if (in->layout.shape.records == 1 && in->layout.shape.channels == 1) self->axis = SAMPLES;
    in->refill = refill;
    in->read_region = read_region;
    TRY(prepare_access(in, self, error));
    return check_filters(in, self->creation, error);
}
