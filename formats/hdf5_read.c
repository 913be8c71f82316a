/* Reads one dataset of an HDF5 file, a row of chunks at a time. */
#include "hdf5_support.h"
#include "reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A dataset as this reader sees it. */
typedef struct array {
    int rank;
    int64_t lengths[H5S_MAX_RANK];
    swm_type type;
    hid_t memory_type; /* negative if the values are of no type that pipelines take */
} array;

typedef struct hdf5_reader {
    hid_t file, dataset, creation;
    char *name; /* from this file; HDF5's own name for a linked dataset is that in the other */
    array values;
    int64_t row_grain, next_row;
} hdf5_reader;

static bool real_type(hid_t stored, swm_type *type) {
    const H5T_class_t class = H5Tget_class(stored);
    const int64_t size = (int64_t)H5Tget_size(stored);
    swm_error ignored;
    if (class == H5T_FLOAT) return find_type('f', greatest(size, 4), type, &ignored) == SWM_OK;
    if (class != H5T_INTEGER && class != H5T_ENUM) return false;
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
    static const swm_type pairs[][2] = {
        {SWM_F32, SWM_CF32}, {SWM_F64, SWM_CF64}, {SWM_I8, SWM_CI8}, {SWM_I16, SWM_CI16}};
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

static array examine(hid_t dataset) {
    array found = {.memory_type = -1};
    hsize_t lengths[H5S_MAX_RANK];
    const hid_t space = H5Dget_space(dataset), stored = H5Dget_type(dataset);
    found.rank = H5Sget_simple_extent_dims(space, lengths, NULL);
    for (int i = 0; i < found.rank; i++) found.lengths[i] = (int64_t)lengths[i];
    if (H5Tget_class(stored) == H5T_COMPOUND)
        found.memory_type = complex_memory_type(stored, &found.type);
    else if (real_type(stored, &found.type))
        found.memory_type = make_memory_type(found.type, NULL, NULL);
    drop_id(space);
    drop_id(stored);
    return found;
}

/* ---- Choosing the dataset ---- */

/* The datasets of numbers: [0] those of one dimension, [1] those of more. */
typedef struct catalogue {
    int counts[2];
    char *first[2];
    char lists[2][3000];
} catalogue;

static herr_t list_dataset(hid_t root, const char *name, const H5L_info_t *link, void *user) {
    catalogue *found = user;
    if (link->type != H5L_TYPE_HARD) return 0;
    const hid_t object = H5Oopen(root, name, H5P_DEFAULT);
    const array values = H5Iget_type(object) == H5I_DATASET ? examine(object) : (array){0};
    drop_id(object);
    drop_id(values.memory_type);
    if (values.rank < 1 || values.memory_type < 0) return 0;
    const int kind = values.rank > 1;
    char line[512] = "";
    APPEND(line, "  /%s  %s", name, swm_type_name(values.type));
    for (int i = 0; i < values.rank; i++)
        APPEND(line, "%s%" PRId64, i ? " x " : " ", values.lengths[i]);
    make_printable(line);
    APPEND(found->lists[kind], "%s\n", line);
    if (found->counts[kind]++ == 0) found->first[kind] = strdup(name);
    return found->first[kind] ? 0 : -1;
}

static swm_status open_named(hdf5_reader *self, const char *name, const catalogue *found,
                             swm_error *error) {
    self->name = strdup(name);
    if (!self->name) return no_memory(error);
    self->dataset = H5Dopen2(self->file, name, H5P_DEFAULT);
    if (self->dataset < 0)
        return bad_call(error, "it has no dataset %s; those with numbers are:\n%s%s", name,
                        found->lists[1], found->lists[0]);
    self->creation = H5Dget_create_plist(self->dataset);
    self->values = examine(self->dataset);
    if (self->values.memory_type >= 0) return check_hdf5(self->creation, error);
    return blame(name, find_type(0, 0, &self->values.type, error), error);
}

/* Leaves `dataset` unopened when the choice is the user's and the reader only browses. */
static swm_status choose_dataset(reader *in, catalogue *found, swm_error *error) {
    hdf5_reader *self = in->state;
    const char *name = in->options.dataset;
    if (!name || in->options.browsing || H5Oexists_by_name(self->file, name, H5P_DEFAULT) <= 0)
        TRY(check_hdf5(H5Lvisit(self->file, H5_INDEX_NAME, H5_ITER_INC, list_dataset, found),
                       error));
    const int kind = found->counts[1] > 0;
    APPEND(in->about.details, "%s%s", found->lists[1], found->lists[0]);
    if (name) return open_named(self, name, found, error);
    if (found->counts[kind] == 1) return open_named(self, found->first[kind], found, error);
    if (found->counts[kind] == 0) return bad_file(error, "it has no dataset of numbers");
    if (in->options.browsing) return SWM_OK;
    return bad_call(error, "it has %d datasets; choose one with --dataset:\n%s",
                    found->counts[kind], found->lists[kind]);
}

/* ---- Reading it ---- */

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

/* Opens the dataset again with a cache that holds a chunk, in case one is read in parts. */
static swm_status follow_chunks(reader *in, hdf5_reader *self, swm_error *error) {
    hsize_t chunk[3];
    const int rank = H5Pget_chunk(self->creation, 3, chunk);
    TRY(check_hdf5(rank, error));
    self->row_grain = greatest((int64_t)chunk[0], 1);
    in->column_grain = greatest((int64_t)chunk[rank - 1], 1);
    size_t bytes = (size_t)type_bytes(self->values.type);
    APPEND(in->about.details, "  chunks of");
    for (int i = 0; i < rank; i++) {
        APPEND(in->about.details, "%s%" PRIu64, i ? " x " : " ", (uint64_t)chunk[i]);
        bytes *= chunk[i];
    }
    APPEND(in->about.details, "\n");
    drop_id(self->dataset);
    const hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_chunk_cache(access, H5D_CHUNK_CACHE_NSLOTS_DEFAULT, bytes, 1);
    self->dataset = H5Dopen2(self->file, self->name, access);
    const swm_status status = check_hdf5(self->dataset, error);
    drop_id(access);
    return status;
}

static swm_status refill(reader *in, swm_error *error) {
    hdf5_reader *self = in->state;
    const int64_t length = self->values.lengths[0], first = self->next_row;
    if (first == length) return SWM_OK;
    const int64_t row_bytes = in->bytes / length;
    const int64_t rows = least(rows_per_slab(in, row_bytes, self->row_grain), length - first);
    TRY(size_slab(in, rows * row_bytes, error));
    self->next_row += rows;
    return transfer_slice(self->dataset, self->values.memory_type, 0, first, rows, in->slab.data,
                          NULL, error);
}

static swm_status read_columns(reader *in, int64_t first, int64_t count, char *to,
                               swm_error *error) {
    const hdf5_reader *self = in->state;
    return transfer_slice(self->dataset, self->values.memory_type, self->values.rank - 1, first,
                          count, to, NULL, error);
}

static void release(void *state) {
    const hdf5_reader *self = state;
    drop_id(self->values.memory_type);
    drop_id(self->creation);
    drop_id(self->dataset);
    drop_id(self->file);
    free(self->name);
}

swm_status open_hdf5_reader(reader *in, swm_error *error) {
    hdf5_reader *self = attach_state(in, sizeof *self, release);
    if (!self) return no_memory(error);
    start_hdf5();
    self->file = H5Fopen(in->path, H5F_ACC_RDONLY, H5P_DEFAULT);
    TRY(check_hdf5(self->file, error));
    catalogue found = {0};
    const swm_status status = choose_dataset(in, &found, error);
    free(found.first[0]);
    free(found.first[1]);
    if (status != SWM_OK || !self->dataset) return status;
    TRY(set_array_layout(in, self->values.type, false, self->values.rank, self->values.lengths,
                         error));
    in->refill = refill;
    in->read_columns = read_columns;
    in->column_grain = self->row_grain = 1;
    const H5D_layout_t storage = H5Pget_layout(self->creation);
    if (storage == H5D_CHUNKED) TRY(follow_chunks(in, self, error));
    if (storage == H5D_VIRTUAL)
        APPEND(in->about.note, "it is virtual: if a source is missing, HDF5 gives the fill value");
    return check_filters(in, self->creation, error);
}
