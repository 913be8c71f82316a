#include "hdf5_rulers.h"

#include "rulers.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <strings.h>

/* Of a longer scale, only so many pieces are read, since a gap shifts every later value. */
enum { PIECE = 4096, MOST_PIECES = 256 };

static int role_of(const hdf5_array *values, int axis) {
    return axis + 1 == values->rank ? SAMPLES : axis;
}

static void read_text(hid_t object, const char *name, char text[LONGEST_WORDS]) {
    read_words(object, name, text);
    for (size_t length = strlen(text); length && text[length - 1] == ' ';) text[--length] = '\0';
}

/* NaN unless the attribute is one number. */
static double read_number(hid_t object, const char *name) {
    double number = NAN;
    if (H5Aexists(object, name) <= 0) return number;
    const hid_t attribute = H5Aopen(object, name, H5P_DEFAULT), space = H5Aget_space(attribute);
    if (H5Sget_simple_extent_npoints(space) != 1 ||
        H5Aread(attribute, H5T_NATIVE_DOUBLE, &number) < 0)
        number = NAN;
    drop_id(space);
    drop_id(attribute);
    return number;
}

/* Positions are taken from `origin`, since nanoseconds since 1970 have more digits than a double.
 */
typedef struct positions {
    spacing run;
    long double origin;
} positions;

static bool read_positions(hid_t scale, int64_t length, positions *found) {
    hdf5_array array = examine_dataset(scale);
    drop_id(array.memory_type);
    if (array.memory_type < 0 || array.rank != 1 || array.lengths[0] != length || length < 1 ||
        is_complex(array.type))
        return false;
    array.memory_type = H5T_NATIVE_LDOUBLE;
    const bool is_whole = type_kind(array.type) != 'f';
    const double precision = array.type == SWM_F32 ? 2 * FLT_EPSILON : 2 * DBL_EPSILON;
    const int64_t stride = greatest(length / MOST_PIECES, PIECE);
    long double piece[PIECE];
    swm_error ignored;
    for (int64_t first = 0, count; first < length && !found->run.is_uneven;
         first = greatest(least(first + stride, length - PIECE), first + count)) {
        count = least(PIECE, length - first);
        if (transfer_box(scale, &array, &first, &count, piece, NULL, &ignored) != SWM_OK)
            return false;
        if (first == 0) found->origin = piece[0];
        for (int64_t i = 0; i < count; i++)
            add_position(&found->run, first + i, (double)(piece[i] - found->origin),
                         is_whole ? 1 : precision * fabs((double)piece[i]));
    }
    return true;
}

/* ---- Dimension scales ---- */

/* The first that is attached to `axis`, or a negative number. */
static hid_t open_scale(hid_t dataset, int rank, int axis) {
    if (H5Aexists(dataset, "DIMENSION_LIST") <= 0) return -1;
    const hid_t attribute = H5Aopen(dataset, "DIMENSION_LIST", H5P_DEFAULT);
    const hid_t space = H5Aget_space(attribute), type = H5Tvlen_create(H5T_STD_REF_OBJ);
    hvl_t lists[3] = {{0}};
    hid_t scale = -1;
    if (H5Sget_simple_extent_npoints(space) == rank && H5Aread(attribute, type, lists) >= 0 &&
        lists[axis].len > 0)
        scale = H5Rdereference2(dataset, H5P_DEFAULT, H5R_OBJECT, lists[axis].p);
    for (int i = 0; i < rank; i++) H5free_memory(lists[i].p);
    drop_id(type);
    drop_id(space);
    drop_id(attribute);
    return scale;
}

static void follow_scale(reader *in, hid_t scale, int role, int64_t length) {
    metadata *about = &in->about;
    char words[LONGEST_WORDS];
    positions found = {0};
    read_text(scale, "NAME", words);
    if (strstr(words, "not a netCDF variable") || H5Aexists(scale, "scale_factor") > 0 ||
        !read_positions(scale, length, &found))
        return;
    read_text(scale, "units", words);
    char *since = strstr(words, " since "); /* as CF writes times */
    if (since) *since = '\0';
    swm_unit unit = SWM_NO_UNIT;
    double factor = 1;
    moment epoch;
    read_unit(words, &unit, &factor);
    const double start = (double)(found.origin * factor), step = even_step(&found.run) * factor;
    set_ruler(in, role, unit, start, step);
    if (step == 0 || !unit)
        APPEND(about->why_no_ruler[role], "its dimension scale %s",
               step != 0    ? "has no unit of time, length or frequency"
               : length > 1 ? "is uneven"
                            : "has only one value");
    if (unit != SWM_SECONDS || about->times.is_known) return;
    const bool is_dated = since && read_moment(since + strlen(" since "), &epoch) && epoch.is_dated;
    read_text(scale, "calendar", words);
    about->is_dated =
        is_dated && (!*words || strcasecmp(words, "standard") == 0 || strstr(words, "gregorian"));
    about->epoch = about->is_dated ? epoch.day + epoch.seconds : 0;
    if (since && !about->is_dated) return;
    if (about->is_dated) { /* an axis that began in 1970 would be hard to read */
        about->epoch += start;
        about->rulers[role].start = 0;
    }
    set_own_times(in, role, about->is_dated ? 0 : start, step, length,
                  spacing_error(&found.run) * factor);
}

/* ---- PRODML, the standard for fibre sensing ---- */

/* Its times are microseconds since 1970. A GPS clock makes them jitter, so the stated rate counts
 * too, if it leads from the first time to the last. */
static void follow_prodml_times(reader *in, hid_t group, int role, int64_t length) {
    const hid_t times = H5Oopen(group, "RawDataTime", H5P_DEFAULT);
    const double stated = 1 / read_number(group, "OutputDataRate");
    positions found = {0};
    const bool has_times = read_positions(times, length, &found);
    hdf5_array array = {.rank = 1, .memory_type = H5T_NATIVE_LDOUBLE};
    const int64_t last_index = length - 1, one = 1;
    long double last = NAN;
    swm_error ignored;
    if (has_times) transfer_box(times, &array, &last_index, &one, &last, NULL, &ignored);
    drop_id(times);
    const double span = (double)(last - found.origin) / 1e6;
    const bool is_as_stated = !has_times || fabs(span - stated * (double)last_index) < stated / 2;
    const double step = is_as_stated ? stated : even_step(&found.run) / 1e6;
    set_ruler(in, role, SWM_SECONDS, 0, step);
    if (!has_times) return;
    if (step == 0) APPEND(in->about.why_no_ruler[role], "its RawDataTime is uneven");
    in->about.is_dated = true;
    in->about.epoch = (double)(found.origin / 1e6);
    set_own_times(in, role, 0, step, length, 1e-6);
}

static void follow_prodml_loci(reader *in, hid_t group, hid_t acquisition, int role) {
    static const char *const names[] = {"SpatialSamplingIntervalUnit",
                                        "SpatialSamplingInterval.uom"};
    char name[LONGEST_WORDS] = "";
    swm_unit unit = SWM_METRES;
    double factor = 1, first = read_number(group, "StartLocusIndex");
    for (size_t i = 0; i < COUNT(names) && !*name; i++) read_text(acquisition, names[i], name);
    if (*name && !read_unit(name, &unit, &factor)) return;
    if (isnan(first)) first = read_number(acquisition, "StartLocusIndex");
    const double step = read_number(acquisition, "SpatialSamplingInterval") * factor;
    set_ruler(in, role, unit, isnan(first) ? 0 : first * step, step);
}

static void follow_prodml(reader *in, hid_t file, const char *name, hid_t dataset,
                          const hdf5_array *values) {
    const char *slash = strrchr(name, '/');
    char words[LONGEST_WORDS] = "";
    if (values->rank != 2 || !slash || strcmp(slash, "/RawData") != 0) return;
    APPEND(words, "%.*s", (int)(slash - name), name);
    const hid_t group = H5Oopen(file, words, H5P_DEFAULT);
    char *outer = strrchr(words, '/');
    if (outer) *outer = '\0';
    const hid_t acquisition = H5Oopen(file, words, H5P_DEFAULT);
    read_text(dataset, "Dimensions", words);
    const int time = strncasecmp(words, "locus", 5) == 0 || strncasecmp(words, "distance", 8) == 0;
    follow_prodml_times(in, group, role_of(values, time), values->lengths[time]);
    follow_prodml_loci(in, group, acquisition, role_of(values, !time));
    read_text(group, "RawDataUnit", words);
    if (*words) set_value_unit(in, words);
    drop_id(acquisition);
    drop_id(group);
}

void read_hdf5_rulers(reader *in, hid_t file, const char *name, hid_t dataset,
                      const hdf5_array *values) {
    char unit[LONGEST_WORDS];
    read_text(dataset, "units", unit);
    if (!*unit) read_text(dataset, "DataUnitLabel", unit); /* Neubrex's */
    if (!in->options.codes || !in->about.coding.is_packed) set_value_unit(in, unit);
    follow_prodml(in, file, name, dataset, values);
    for (int axis = 0; axis < values->rank; axis++) {
        const int role = role_of(values, axis);
        const hid_t scale = open_scale(dataset, values->rank, axis);
        if (scale >= 0 && in->about.rulers[role].step == 0)
            follow_scale(in, scale, role, values->lengths[axis]);
        drop_id(scale);
    }
}
