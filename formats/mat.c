/* MATLAB's files of versions 5 to 7, through matio. Those of 7.3 are HDF5, and are read as that. */
#include "catalogue.h"

#include <inttypes.h>
#include <limits.h>
#include <matio.h>
#include <stdlib.h>
#include <string.h>

/* matio inflates a variable from its start for each part, so there are few parts. */
enum { HEADER_BYTES = 128, MOST_PARTS = 16, DEEPEST_FIELD = 8, MOST_DIMENSIONS = 32 };

typedef struct mat_reader {
    mat_t *file;
    matvar_t *variable, *array; /* the array is the variable, or a field within it */
    int64_t variables, values, next;
    char *halves; /* the real parts of complex values, and then the imaginary ones */
} mat_reader;

/* The library's handler is global, and it does not always pass a failure on. */
static char first_complaint[200];

static void keep_complaint(int level, const char *message) {
    if (!*first_complaint && level & (MATIO_LOG_LEVEL_ERROR | MATIO_LOG_LEVEL_CRITICAL))
        APPEND(first_complaint, "%s", message);
}

static swm_status check_matio(bool has_worked, swm_error *error) {
    if (has_worked && !*first_complaint) return SWM_OK;
    make_printable(first_complaint);
    return bad_file(error, "it is damaged%s%s", *first_complaint ? ": " : "", first_complaint);
}

static int64_t word_at(const char *bytes, bool big_endian) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return big_endian ? __builtin_bswap32(word) : word;
}

/* matio would give zeros for what a file lacks, and take damage for the end of the file. */
static swm_status count_variables(const reader *in, int64_t *count, swm_error *error) {
    char head[HEADER_BYTES] = "", tag[8];
    int64_t got;
    TRY(read_at(in->fd, head, 0, 0, sizeof head, &got, error));
    const bool big_endian = memcmp(head + 124, "\1\0MI", 4) == 0;
    if (!big_endian && memcmp(head + 124, "\0\1IM", 4) != 0)
        return bad_file(error, "it is not a MAT file of version 5 or later; save it with -v7");
    for (int64_t at = HEADER_BYTES; at != in->file_bytes; at += 8 + word_at(tag + 4, big_endian)) {
        if (at + 8 > in->file_bytes) return bad_file(error, "it is cut off within a variable");
        TRY(read_at(in->fd, tag, at, 8, 8, &got, error));
        if (word_at(tag, big_endian) != MAT_T_MATRIX &&
            word_at(tag, big_endian) != MAT_T_COMPRESSED)
            return bad_file(error, "it is damaged at byte %" PRId64, at);
        ++*count;
    }
    return SWM_OK;
}

/* Complex integers become floats, but matio gives them in their own type. */
static bool find_part(const matvar_t *array, stored_type *part) {
    static const char *const names[] = {
        [MAT_C_DOUBLE] = "f64", [MAT_C_SINGLE] = "f32", [MAT_C_INT8] = "i8",
        [MAT_C_UINT8] = "u8",   [MAT_C_INT16] = "i16",  [MAT_C_UINT16] = "u16",
        [MAT_C_INT32] = "i32",  [MAT_C_UINT32] = "u32", [MAT_C_INT64] = "i64",
        [MAT_C_UINT64] = "u64"};
    swm_error ignored;
    const size_t class = array->class_type;
    return class < COUNT(names) && names[class] &&
           parse_stored_type(names[class], part, &ignored) == SWM_OK &&
           !(array->isComplex && part->form);
}

static swm_type type_of(const matvar_t *array, stored_type part) {
    if (!array->isComplex) return part.type;
    return working_type(part.type) == SWM_F32 ? SWM_CF32 : SWM_CF64;
}

static bool is_one_struct(const matvar_t *variable) {
    return variable->class_type == MAT_C_STRUCT && variable->rank == 2 && variable->dims[0] == 1 &&
           variable->dims[1] == 1 && variable->data;
}

typedef struct search {
    catalogue *found;
    int64_t place;  /* counts the arrays that were met */
    int64_t wanted; /* the place at which to stop, or -1 to list them all */
    matvar_t *array;
} search;

/* Cells and sparse arrays count too, or a small array beside them would be read in their place. */
static swm_status visit(search *self, matvar_t *variable, const char *name, int depth,
                        swm_error *error) {
    if (!variable || !variable->dims || variable->rank > MOST_DIMENSIONS) return SWM_OK;
    const bool has_fields = is_one_struct(variable) && depth < DEEPEST_FIELD;
    char *const *fields = has_fields ? Mat_VarGetStructFieldnames(variable) : NULL;
    for (unsigned i = 0; fields && i < Mat_VarGetNumberOfFields(variable); i++) {
        char path[512] = "";
        APPEND(path, "%s/%s", name, fields[i] ? fields[i] : "");
        TRY(visit(self, Mat_VarGetStructFieldByIndex(variable, i, 0), path, depth + 1, error));
    }
    stored_type part;
    const bool is_read = find_part(variable, &part);
    if (has_fields ||
        (!is_read && variable->class_type != MAT_C_CELL && variable->class_type != MAT_C_STRUCT &&
         variable->class_type != MAT_C_SPARSE))
        return SWM_OK;
    catalogue_entry entry = {.place = self->place++};
    if (entry.place == self->wanted) self->array = variable;
    if (self->wanted >= 0) return SWM_OK;
    int64_t lengths[MOST_DIMENSIONS];
    for (int i = 0; i < variable->rank; i++) lengths[i] = (int64_t)(variable->dims[i] & INT64_MAX);
    describe_entry(&entry,
                   !is_read    ? "(other type)"
                   : part.form ? stored_name(part)
                               : swm_type_name(type_of(variable, part)),
                   variable->rank, lengths);
    count_long_axes(&entry, lengths);
    return entry.values != 0 ? add_entry(self->found, name, entry, error) : SWM_OK;
}

static swm_status search_file(mat_reader *self, search *hunt, swm_error *error) {
    TRY(check_matio(Mat_Rewind(self->file) == 0, error));
    for (int64_t i = 0; i < self->variables && !hunt->array; i++) {
        Mat_VarFree(self->variable);
        self->variable = Mat_VarReadNextInfo(self->file);
        TRY(check_matio(self->variable != NULL, error));
        /* MATLAB keeps the insides of its objects in a variable with no name. */
        const char *name = self->variable->name;
        if (name && *name) TRY(visit(hunt, self->variable, name, 0, error));
    }
    return SWM_OK;
}

static void join_halves(const char *halves, swm_type part, int64_t count, swm_type type, void *to) {
    for (int64_t i = 0; i < 2 * count; i++) {
        const double value = value_at(halves, part, i / 2 + i % 2 * count);
        if (type == SWM_CF32)
            ((float *)to)[i] = (float)value;
        else
            ((double *)to)[i] = value;
    }
}

static swm_status refill(reader *in, swm_error *error) {
    mat_reader *self = in->state;
    const swm_type type = in->layout.shape.type;
    const int64_t size = type_bytes(type);
    const int64_t most = self->variable->compression == MAT_COMPRESSION_NONE
                             ? rows_per_slab(in, size, 1)
                             : greatest(slab_limit(in) / size / 2, self->values / MOST_PARTS + 1);
    const int64_t count = least(most, self->values - self->next);
    stored_type part;
    if (count == 0 || !find_part(self->array, &part)) return SWM_OK;
    TRY(size_slab(in, count * size, error));
    in->slab.filled = 0;
    const bool is_split = self->array->isComplex;
    if (is_split && !self->halves && !(self->halves = calloc((size_t)count, (size_t)size)))
        return no_memory(error);
    mat_complex_split_t halves = {self->halves,
                                  is_split ? self->halves + count * type_bytes(part.type) : NULL};
    *first_complaint = '\0';
    TRY(check_matio(Mat_VarReadDataLinear(self->file, self->array,
                                          is_split ? (void *)&halves : in->slab.data,
                                          (int)self->next, 1, (int)count) == 0,
                    error));
    if (is_split) join_halves(self->halves, part.type, count, type, in->slab.data);
    in->slab.filled = count * size;
    self->next += count;
    return SWM_OK;
}

/* The columns lie one after another, which for a single row or column makes no difference. */
static swm_status set_layout(reader *in, mat_reader *self, const catalogue_entry *entry,
                             swm_error *error) {
    enum { BEST_COMPRESSION = 1032 };
    const matvar_t *array = self->array;
    stored_type part;
    if (!find_part(array, &part))
        return bad_file(error, "%s is a cell, struct or sparse array; save a full array of numbers",
                        entry->name);
    const double room =
        (double)in->file_bytes * (self->variable->compression ? BEST_COMPRESSION : 1);
    if (entry->values > room || entry->values > INT_MAX)
        return bad_file(error, "%s claims more values than the file can hold", entry->name);
    int64_t lengths[MOST_DIMENSIONS];
    in->column_major = entry->rank > 1;
    for (int i = 0; i < array->rank; i++)
        lengths[i] = (int64_t)array->dims[in->column_major ? array->rank - 1 - i : i];
    self->values = (int64_t)entry->values;
    in->form = part.form;
    in->refill = refill;
    return set_array_layout(in, type_of(array, part), false, array->rank, lengths, error);
}

static swm_status open_array(reader *in, mat_reader *self, catalogue *found, swm_error *error) {
    const catalogue_entry *chosen;
    TRY(search_file(self, &(search){found, .wanted = -1}, error));
    TRY(choose_entry(in, found, &chosen, error));
    if (!chosen) return SWM_OK;
    search hunt = {found, .wanted = chosen->place};
    TRY(search_file(self, &hunt, error));
    self->array = hunt.array;
    return self->array ? set_layout(in, self, chosen, error)
                       : bad_file(error, "it changed while being read");
}

static void release(void *state) {
    mat_reader *self = state;
    Mat_VarFree(self->variable);
    if (self->file) Mat_Close(self->file);
    free(self->halves);
}

swm_status open_mat_reader(reader *in, swm_error *error) {
    mat_reader *self = attach_state(in, sizeof *self, release);
    if (!self) return no_memory(error);
    TRY(count_variables(in, &self->variables, error));
    Mat_LogInitFunc("sweepmill", (void *)keep_complaint); /* only later versions have its const */
    *first_complaint = '\0';
    self->file = Mat_Open(in->path, MAT_ACC_RDONLY);
    TRY(check_matio(self->file != NULL, error));
    catalogue found = {.noun = "array", .lead = ""};
    const swm_status status = open_array(in, self, &found, error);
    free_catalogue(&found);
    return status;
}
