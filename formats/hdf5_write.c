/* Writes an output as a dataset. Writers with the same path share the file. */
#include "hdf5_coding.h"
#include "hdf5_scales.h"

typedef struct hdf5_writer {
    hid_t file, dataset, type;
} hdf5_writer;

static swm_status open_file(const writer *out, hdf5_writer *self, swm_error *error) {
    const int64_t size = swm_seek(out->fd, 0, SEEK_END);
    if (size < 0) return system_failure(error);
    const bool is_new = size == 0;
    self->file = is_new ? H5Fcreate(out->path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT)
                        : H5Fopen(out->path, H5F_ACC_RDWR, H5P_DEFAULT);
    TRY(check_hdf5(self->file, error));
    if (!is_new) return SWM_OK;
    TRY(attach_text(self->file, "pipeline", &out->pipeline, 0, error));
    return check_hdf5(H5Fflush(self->file, H5F_SCOPE_LOCAL), error);
}

static int lengths_with(const writer *out, int64_t records, hsize_t lengths[3]) {
    int64_t found[3];
    const int rank = stored_lengths(out, records, found);
    for (int i = 0; i < rank; i++) lengths[i] = (hsize_t)found[i];
    return rank;
}

static bool grows(const writer *out) { return out->output->shape.axes & SWM_AXIS_RECORDS; }

/* Chunks of about 256 KiB, filled from the innermost axis out. */
static void set_chunks(const writer *out, hid_t creation) {
    const int64_t records = out->output->shape.records;
    hsize_t chunk[3];
    const int rank = lengths_with(out, records == SWM_UNKNOWN ? MEBIBYTE : records, chunk);
    int64_t room = MEBIBYTE / 4 / type_bytes(out->output->shape.type);
    for (int i = rank - 1; i >= 0; i--) {
        const int64_t length = greatest((int64_t)chunk[i], 1), parts = (length + room - 1) / room;
        chunk[i] = (hsize_t)((length + parts - 1) / parts);
        room /= (int64_t)chunk[i];
    }
    H5Pset_chunk(creation, rank, chunk);
}

static const char *dataset_name(const writer *out) {
    return *out->output->name ? out->output->name : "data";
}

static swm_status create_dataset(const writer *out, hdf5_writer *self, swm_error *error) {
    hsize_t lengths[3], limits[3];
    const int rank = lengths_with(out, 0, lengths);
    lengths_with(out, (int64_t)H5S_UNLIMITED, limits);
    const hid_t space = H5Screate_simple(rank, lengths, limits);
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    if (grows(out)) set_chunks(out, creation);
    self->type = make_memory_type(out->output->shape.type, "r", "i");
    if (out->output->has_nodata) {
        double code[2];
        store_code(out->output->nodata, out->output->shape.type, code);
        H5Pset_fill_value(creation, self->type, code); /* netCDF has it equal the attribute */
    }
    self->dataset = H5Dcreate2(self->file, dataset_name(out), self->type, space, H5P_DEFAULT,
                               creation, H5P_DEFAULT);
    const swm_status status = check_hdf5(self->dataset, error);
    drop_id(creation);
    drop_id(space);
    return status;
}

static swm_status write_records(writer *out, const void *records, int64_t count, swm_error *error) {
    const hdf5_writer *self = out->state;
    start_hdf5(); /* a live view is written by another thread than opened it */
    if (!grows(out))
        return check_hdf5(
            H5Dwrite(self->dataset, self->type, H5S_ALL, H5S_ALL, H5P_DEFAULT, records), error);
    hsize_t lengths[3];
    lengths_with(out, out->records + count, lengths);
    TRY(check_hdf5(H5Dset_extent(self->dataset, lengths), error));
    hdf5_array array = {.memory_type = self->type};
    array.rank = stored_lengths(out, count, array.lengths);
    int64_t first[3] = {0};
    first[out->output->is_split ? array.rank - 1 : 0] = out->records;
    return transfer_box(self->dataset, &array, first, array.lengths, NULL, records, error);
}

/* After a failure the identifiers stay open: the library does not survive a second attempt. */
static swm_status finish(writer *out, swm_error *error) {
    const hdf5_writer *self = out->state;
    drop_id(self->type);
    if (out->withdrawn)
        TRY(check_hdf5(H5Ldelete(self->file, dataset_name(out), H5P_DEFAULT), error));
    else
        TRY(write_hdf5_scales(out, self->file, self->dataset, error));
    TRY(check_hdf5(H5Fflush(self->file, H5F_SCOPE_LOCAL), error));
    TRY(check_hdf5(H5Dclose(self->dataset), error));
    return check_hdf5(H5Fclose(self->file), error);
}

swm_status open_hdf5_writer(writer *out, swm_error *error) {
    hdf5_writer *self = attach_writer_state(out, sizeof *self, NULL);
    if (!self) return no_memory(error);
    out->write = write_records;
    out->finish = finish;
    start_hdf5();
    TRY(open_file(out, self, error));
    TRY(create_dataset(out, self, error));
    TRY(write_hdf5_coding(out, self->dataset, self->type, error));
    if (!out->output->columns) return SWM_OK;
    return attach_text(self->dataset, "columns", out->output->columns,
                       (hsize_t)out->output->shape.samples, error);
}
