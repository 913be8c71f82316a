#include "hdf5_catalogue.h"

#include <stdlib.h>
#include <string.h>

/* ---- Coordinates ---- */

static int compare_names(const void *a, const void *b) {
    return strcmp(((const catalogue_entry *)a)->name, ((const catalogue_entry *)b)->name);
}

/* Marks the datasets that an attribute of `object` names. They lie beside `entry`. */
static void mark_named(catalogue *found, const catalogue_entry *entry, hid_t object,
                       const char *attribute) {
    const char *slash = strrchr(entry->name, '/');
    char words[LONGEST_WORDS], *rest;
    read_words(object, attribute, words);
    for (char *word = strtok_r(words, " :,", &rest); word; word = strtok_r(NULL, " :,", &rest)) {
        char path[2 * LONGEST_WORDS] = "";
        APPEND(path, "%.*s%s", slash ? (int)(slash + 1 - entry->name) : 0, entry->name, word);
        catalogue_entry *named = bsearch(&(catalogue_entry){.name = path}, found->entries,
                                         found->count, sizeof *named, compare_names);
        if (named && named != entry) named->is_coordinate = true;
    }
}

/* HDF5 has its dimension scales. CF names coordinates on the data, and NeXus on the data's group.
 */
static void mark_coordinates(hid_t file, catalogue *found, catalogue_entry *entry) {
    const char *slash = strrchr(entry->name, '/');
    char words[LONGEST_WORDS], folder[LONGEST_WORDS] = "/";
    APPEND(folder, "%.*s", slash ? (int)(slash - entry->name) : 0, entry->name);
    const hid_t dataset = H5Oopen(file, entry->name, H5P_DEFAULT),
                group = H5Oopen(file, folder, H5P_DEFAULT);
    read_words(dataset, "CLASS", words);
    entry->is_coordinate |= strcmp(words, "DIMENSION_SCALE ") == 0;
    mark_named(found, entry, dataset, "coordinates");
    mark_named(found, entry, dataset, "bounds");
    mark_named(found, entry, dataset, "climatology");
    mark_named(found, entry, group, "coordinates");
    mark_named(found, entry, group, "axes");
    drop_id(group);
    drop_id(dataset);
}

/* ---- The list ---- */

bool is_from_matlab(hid_t dataset) { return H5Aexists(dataset, "MATLAB_class") > 0; }

/* MATLAB stores text, empty arrays and its objects as numbers, and cells in groups of its own. */
static bool holds_no_data(hid_t dataset, const char *name) {
    char class[LONGEST_WORDS];
    read_words(dataset, "MATLAB_class", class);
    return strcmp(class, "char ") == 0 || H5Aexists(dataset, "MATLAB_empty") > 0 ||
           H5Aexists(dataset, "MATLAB_object_decode") > 0 || strncmp(name, "#refs#/", 7) == 0 ||
           strncmp(name, "#subsystem#/", 12) == 0;
}

/* Numbers that pipelines do not take count too, or a mask beside them would be read in their place.
 */
static bool describe(hid_t dataset, catalogue_entry *entry) {
    const hdf5_array array = examine_dataset(dataset);
    const hid_t stored = H5Dget_type(dataset);
    const H5T_class_t class = H5Tget_class(stored);
    const bool is_turned = is_from_matlab(dataset);
    int64_t lengths[H5S_MAX_RANK];
    drop_id(stored);
    drop_id(array.memory_type);
    for (int i = 0; i < array.rank; i++)
        lengths[i] = array.lengths[is_turned ? array.rank - 1 - i : i];
    describe_entry(entry,
                   array.memory_type < 0
                       ? "(other type)"
                       : stored_name((stored_type){array.type, array.form, false}),
                   array.rank, lengths);
    if (is_turned) count_long_axes(entry, lengths);
    return array.rank > 0 && class != H5T_STRING && class != H5T_REFERENCE && class != H5T_OPAQUE;
}

static herr_t visit_link(hid_t root, const char *name, const H5L_info_t *link, void *user) {
    catalogue_entry entry = {.is_in_other_file = link->type == H5L_TYPE_EXTERNAL};
    if (link->type != H5L_TYPE_HARD && !entry.is_in_other_file) return 0;
    const hid_t object = H5Oopen(root, name, H5P_DEFAULT);
    const bool has_numbers = H5Iget_type(object) == H5I_DATASET && !holds_no_data(object, name) &&
                             describe(object, &entry);
    drop_id(object);
    swm_error ignored;
    return has_numbers && add_entry(user, name, entry, &ignored) != SWM_OK;
}

swm_status read_catalogue(hid_t file, catalogue *found, swm_error *error) {
    const herr_t result = H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, visit_link, found);
    if (result != 0) return result > 0 ? no_memory(error) : check_hdf5(result, error);
    if (found->count < 2) return SWM_OK;
    qsort(found->entries, found->count, sizeof *found->entries, compare_names);
    for (size_t i = 0; i < found->count; i++) mark_coordinates(file, found, &found->entries[i]);
    return SWM_OK;
}
