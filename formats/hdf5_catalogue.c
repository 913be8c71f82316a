#include "hdf5_catalogue.h"

#include <inttypes.h>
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

/* Numbers that pipelines do not take count too, or a mask beside them would be read in their place.
 */
static bool describe(hid_t dataset, catalogue_entry *entry) {
    const hdf5_array array = examine_dataset(dataset);
    const hid_t stored = H5Dget_type(dataset);
    const H5T_class_t class = H5Tget_class(stored);
    const bool is_u64 = class == H5T_INTEGER && H5Tget_size(stored) == 8;
    drop_id(stored);
    drop_id(array.memory_type);
    APPEND(entry->shape, "%s",
           array.memory_type >= 0 ? swm_type_name(array.type)
           : is_u64               ? "u64"
                                  : "(other type)");
    entry->rank = array.rank;
    entry->values = 1;
    for (int i = 0; i < array.rank; i++) {
        APPEND(entry->shape, "%s%" PRId64, i ? " x " : " ", array.lengths[i]);
        entry->values *= (double)array.lengths[i];
    }
    return array.rank > 0 && class != H5T_STRING && class != H5T_REFERENCE && class != H5T_OPAQUE;
}

static herr_t add_entry(hid_t root, const char *name, const H5L_info_t *link, void *user) {
    catalogue *found = user;
    catalogue_entry entry = {.is_in_other_file = link->type == H5L_TYPE_EXTERNAL};
    if (link->type != H5L_TYPE_HARD && !entry.is_in_other_file) return 0;
    const hid_t object = H5Oopen(root, name, H5P_DEFAULT);
    const bool has_numbers = H5Iget_type(object) == H5I_DATASET && describe(object, &entry);
    drop_id(object);
    if (!has_numbers) return 0;
    if (found->count == found->capacity) {
        catalogue_entry *grown = realloc(found->entries, (2 * found->count + 1) * sizeof *grown);
        if (!grown) return 1;
        found->entries = grown;
        found->capacity = 2 * found->count + 1;
    }
    entry.name = strdup(name);
    if (!entry.name) return 1;
    found->entries[found->count++] = entry;
    return 0;
}

swm_status read_catalogue(hid_t file, catalogue *found, swm_error *error) {
    const herr_t result = H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, add_entry, found);
    if (result != 0) return result > 0 ? no_memory(error) : check_hdf5(result, error);
    if (found->count < 2) return SWM_OK;
    qsort(found->entries, found->count, sizeof *found->entries, compare_names);
    for (size_t i = 0; i < found->count; i++) mark_coordinates(file, found, &found->entries[i]);
    return SWM_OK;
}

void free_catalogue(catalogue *found) {
    for (size_t i = 0; i < found->count; i++) free(found->entries[i].name);
    free(found->entries);
}

static bool is_candidate(const catalogue_entry *entry) {
    return entry->values != 1 && !entry->is_coordinate;
}

void list_datasets(const catalogue *found, char *text, size_t capacity) {
    /* The likeliest come first, since a long list is cut. */
    for (int likelihood = 2; likelihood >= 0; likelihood--)
        for (size_t i = 0; i < found->count; i++) {
            const catalogue_entry *entry = &found->entries[i];
            char line[512] = "";
            if ((is_candidate(entry) ? 1 + (entry->rank > 1) : 0) != likelihood) continue;
            APPEND(line, "  /%s  %s%s%s", entry->name, entry->shape,
                   entry->is_coordinate ? ", a coordinate" : "",
                   entry->is_in_other_file ? ", in another file" : "");
            make_printable(line);
            append_text(text, capacity, "%s\n", line);
        }
}

const char *default_dataset(const catalogue *found) {
    const catalogue_entry *best = NULL;
    size_t candidates = 0, tables = 0; /* those of two or more dimensions */
    double most_values = 0;
    for (size_t i = 0; i < found->count; i++) {
        const catalogue_entry *entry = &found->entries[i];
        if (found->count > 1 && !is_candidate(entry)) continue;
        if (candidates++ == 0 || entry->rank > 1) best = entry;
        tables += entry->rank > 1;
        if (entry->values > most_values) most_values = entry->values;
    }
    const bool is_clear = candidates == 1 || (tables == 1 && best->values == most_values);
    return is_clear && !best->is_in_other_file ? best->name : NULL;
}
