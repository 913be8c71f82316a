/* The objects of a TDMS file by their paths, and their properties by name, in one hash table. */
#ifndef FORMATS_TDMS_NAMES_H
#define FORMATS_TDMS_NAMES_H

#include "support.h"

enum { NO_OWNER = -1 };

typedef struct named_value {
    int64_t owner; /* the object that has the property; NO_OWNER for a path */
    char *name;
    double number; /* a time is in seconds since 1970; NaN for text; for a path, its object */
    char *text;    /* NULL unless it is text */
} named_value;

/* It starts zeroed. */
typedef struct name_table {
    named_value *slots;
    size_t count, capacity;
    int64_t probes; /* all that adding has cost */
} name_table;

/* Finds the entry, or adds one whose number is NaN. It moves when the next is added. */
swm_status enter_name(name_table *table, int64_t owner, const char *name, named_value **entry,
                      swm_error *error);
/* NaN, or "", if there is no such value. */
double number_named(const name_table *table, int64_t owner, const char *name);
const char *text_named(const name_table *table, int64_t owner, const char *name);
void free_names(name_table *table);

#endif
