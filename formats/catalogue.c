#include "catalogue.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void describe_entry(catalogue_entry *entry, const char *type, int rank, const int64_t *lengths) {
    APPEND(entry->shape, "%s", type);
    entry->rank = rank;
    entry->values = 1;
    for (int i = 0; i < rank; i++) {
        APPEND(entry->shape, "%s%" PRId64, i ? " x " : " ", lengths[i]);
        entry->values *= (double)lengths[i];
    }
}

void count_long_axes(catalogue_entry *entry, const int64_t *lengths) {
    for (int i = entry->rank - 1; i >= 0; i--) entry->rank -= lengths[i] == 1;
}

swm_status add_entry(catalogue *found, const char *name, catalogue_entry entry, swm_error *error) {
    if (found->count == found->capacity) {
        catalogue_entry *grown = realloc(found->entries, (2 * found->count + 1) * sizeof *grown);
        if (!grown) return no_memory(error);
        found->entries = grown;
        found->capacity = 2 * found->count + 1;
    }
    entry.name = strdup(name);
    if (!entry.name) return no_memory(error);
    found->entries[found->count++] = entry;
    return SWM_OK;
}

void free_catalogue(catalogue *found) {
    for (size_t i = 0; i < found->count; i++) free(found->entries[i].name);
    free(found->entries);
}

static bool is_candidate(const catalogue_entry *entry) {
    return entry->values != 1 && !entry->is_coordinate;
}

void list_entries(const catalogue *found, char *text, size_t capacity) {
    /* The likeliest come first, since a long list is cut. */
    for (int likelihood = 2; likelihood >= 0; likelihood--)
        for (size_t i = 0; i < found->count; i++) {
            const catalogue_entry *entry = &found->entries[i];
            char line[512] = "";
            if ((is_candidate(entry) ? 1 + (entry->rank > 1) : 0) != likelihood) continue;
            APPEND(line, "  %s%s  %s%s%s", found->lead, entry->name, entry->shape,
                   entry->is_coordinate ? ", a coordinate" : "",
                   entry->is_in_other_file ? ", in another file" : "");
            make_printable(line);
            append_text(text, capacity, "%s\n", line);
        }
}

static const catalogue_entry *default_entry(const catalogue *found) {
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
    return is_clear && !best->is_in_other_file ? best : NULL;
}

static const catalogue_entry *named_entry(const catalogue *found, const char *name) {
    for (size_t i = 0; i < found->count; i++)
        if (strcmp(found->entries[i].name, name) == 0) return &found->entries[i];
    return *name == '/' ? named_entry(found, name + 1) : NULL;
}

swm_status choose_entry(reader *in, const catalogue *found, const catalogue_entry **chosen,
                        swm_error *error) {
    metadata *about = &in->about;
    const char *wanted = in->options.dataset, *noun = found->noun;
    list_entries(found, about->details, sizeof about->details);
    *chosen = wanted ? named_entry(found, wanted) : default_entry(found);
    if (wanted && !*chosen)
        return bad_call(error, "it has no %s %s; those with numbers are:\n%s", noun, wanted,
                        about->details);
    if (found->count == 0) return bad_file(error, "it has no %s of numbers", noun);
    if (!*chosen && !in->options.browsing)
        return bad_call(error, "choose one of its %ss with --dataset:\n%s", noun, about->details);
    if (!*chosen || wanted) return SWM_OK;
    if (found->count > 1)
        ADD_CLAUSE(about->note, "read the %s %s%s, one of %zu that info lists", noun, found->lead,
                   (*chosen)->name, found->count);
    make_printable(about->note);
    if (found->count == 1 && !*found->lead) return SWM_OK; /* often named after its file */
    return identify(in, error, "the %s %s%s", noun, found->lead, (*chosen)->name);
}
