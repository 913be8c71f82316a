#include "names.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The entry, or the empty slot where it belongs. The hash is FNV-1a. */
static named_value *find_slot(const name_table *table, int64_t owner, const char *name,
                              int64_t *probes) {
    uint64_t hash = 0xcbf29ce484222325 ^ (uint64_t)owner * 0x9e3779b97f4a7c15;
    for (const char *at = name; *at; at++) hash = (hash ^ (uint8_t)*at) * 0x100000001b3;
    for (hash ^= hash >> 32;; hash++, ++*probes) {
        named_value *slot = &table->slots[hash & (table->capacity - 1)];
        if (!slot->name || (slot->owner == owner && strcmp(slot->name, name) == 0)) return slot;
    }
}

static swm_status grow(name_table *table, swm_error *error) {
    name_table grown = *table;
    grown.capacity = table->capacity ? 2 * table->capacity : 64;
    grown.slots = calloc(grown.capacity, sizeof *grown.slots);
    if (!grown.slots) return no_memory(error);
    for (size_t i = 0; i < table->capacity; i++) {
        const named_value *entry = &table->slots[i];
        if (entry->name) *find_slot(&grown, entry->owner, entry->name, &grown.probes) = *entry;
    }
    free(table->slots);
    *table = grown;
    return SWM_OK;
}

swm_status enter_name(name_table *table, int64_t owner, const char *name, named_value **entry,
                      swm_error *error) {
    if (2 * table->count >= table->capacity) TRY(grow(table, error));
    *entry = find_slot(table, owner, name, &table->probes);
    if ((*entry)->name) return SWM_OK;
    **entry = (named_value){owner, strdup(name), NAN, NULL};
    table->count++;
    return (*entry)->name ? SWM_OK : no_memory(error);
}

double number_named(const name_table *table, int64_t owner, const char *name) {
    const named_value *slot = find_slot(table, owner, name, &(int64_t){0});
    return slot->name ? slot->number : NAN;
}

const char *text_named(const name_table *table, int64_t owner, const char *name) {
    const named_value *slot = find_slot(table, owner, name, &(int64_t){0});
    return slot->text ? slot->text : "";
}

void free_names(name_table *table) {
    for (size_t i = 0; i < table->capacity; i++) {
        free(table->slots[i].name);
        free(table->slots[i].text);
    }
    free(table->slots);
}
