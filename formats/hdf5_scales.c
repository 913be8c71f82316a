#include "hdf5_scales.h"

#include "axes.h"
#include "quantity.h"

#include <hdf5_hl.h>
#include <stdio.h>
#include <string.h>

enum { VALUES_AT_ONCE = 8192, NAME_BYTES = 256, UNIT_BYTES = 64 };

typedef struct scale {
    const writer *out;
    const swm_output *output;
    result_axis axis;
    char unit[UNIT_BYTES];
} scale;

/* Writes the coordinates, or if `matches` is given, compares them with the dataset's. */
static swm_status transfer(const scale *self, hid_t dataset, bool *matches, swm_error *error) {
    const hdf5_array array = {.rank = 1, .memory_type = H5T_NATIVE_DOUBLE};
    double own[VALUES_AT_ONCE], found[VALUES_AT_ONCE];
    for (int64_t first = 0; first < self->axis.length; first += VALUES_AT_ONCE) {
        const int64_t count = least(VALUES_AT_ONCE, self->axis.length - first);
        for (int64_t i = 0; i < count; i++)
            own[i] = swm_output_coordinate(self->output, self->axis.index,
                                           index_on_axis(self->out, self->axis.index, first + i));
        TRY(transfer_box(dataset, &array, &first, &count, matches ? found : NULL, own, error));
        for (int64_t i = 0; matches && i < count; i++) *matches &= own[i] == found[i];
    }
    return SWM_OK;
}

/* Whether another output has left the same scale under this name. */
static swm_status compare(const scale *self, hid_t found, bool *matches, swm_error *error) {
    char unit[LONGEST_WORDS], wanted[UNIT_BYTES + 1] = "";
    const hdf5_array array = examine_dataset(found);
    drop_id(array.memory_type);
    read_words(found, "units", unit);
    if (*self->unit) APPEND(wanted, "%s ", self->unit);
    *matches = H5DSis_scale(found) > 0 && array.lengths[0] == self->axis.length &&
               strcmp(unit, wanted) == 0;
    return *matches ? transfer(self, found, matches, error) : SWM_OK;
}

static swm_status create(const scale *self, hid_t file, const char *name, hid_t *made,
                         swm_error *error) {
    const hsize_t length = (hsize_t)self->axis.length;
    const hid_t space = H5Screate_simple(1, &length, NULL);
    *made = H5Dcreate2(file, name, H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    const swm_status status = check_hdf5(*made, error);
    drop_id(space);
    TRY(status);
    const char *unit = self->unit;
    TRY(check_hdf5(H5DSset_scale(*made, name), error));
    if (*unit) TRY(attach_text(*made, "units", &unit, 0, error));
    return transfer(self, *made, NULL, error);
}

/* An axis is called by its kind, such as "time". If that is taken, by "time_2" and so on. */
static swm_status attach(const scale *self, hid_t file, hid_t dataset, unsigned dimension,
                         swm_error *error) {
    const char *given = self->output->axis_names[self->axis.index];
    for (int attempt = 1;; attempt++) {
        char name[NAME_BYTES] = "";
        APPEND(name, "%s", given ? given : self->axis.name);
        if (attempt > 1) APPEND(name, "_%d", attempt);
        const htri_t exists = H5Lexists(file, name, H5P_DEFAULT);
        TRY(check_hdf5(exists, error));
        hid_t found = -1;
        bool fits = true;
        if (exists) {
            TRY(check_hdf5(found = H5Dopen2(file, name, H5P_DEFAULT), error));
            TRY(compare(self, found, &fits, error));
            for (unsigned earlier = 0; fits && earlier < dimension; earlier++)
                fits = H5DSis_attached(dataset, found, earlier) == 0;
        } else {
            TRY(create(self, file, name, &found, error));
        }
        if (fits) TRY(check_hdf5(H5DSattach_scale(dataset, found, dimension), error));
        TRY(check_hdf5(H5Dclose(found), error));
        if (fits) return SWM_OK;
    }
}

swm_status write_hdf5_scales(const writer *out, hid_t file, hid_t dataset, swm_error *error) {
    const swm_output stored = stored_output(out);
    const quantity values = quantity_of(out);
    const char *unit = values.unit;
    if (stored.columns) return SWM_OK;
    if (*unit) TRY(attach_text(dataset, "units", &unit, 0, error));
    result_axis axes[3];
    int64_t lengths[3];
    const int rank = list_axes(&stored, out->source, axes);
    stored_lengths(out, out->records, lengths);
    bool has_ruler = false;
    for (int i = 0; i < rank; i++) has_ruler |= axes[i].ruler.step != 0;
    /* netCDF wants a scale for every axis of a dataset, or for none. */
    for (int i = 0; has_ruler && i < rank; i++) {
        scale self = {out, &stored, axes[i], ""};
        self.axis.length = lengths[i];
        if (*axes[i].epoch)
            APPEND(self.unit, "seconds since %s", axes[i].epoch);
        else
            APPEND(self.unit, "%s", axes[i].unit);
        TRY(attach(&self, file, dataset, (unsigned)i, error));
    }
    return SWM_OK;
}
