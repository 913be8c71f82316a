/* Failures, text, sizes and files, for the formats and the command. */
#ifndef FORMATS_SUPPORT_H
#define FORMATS_SUPPORT_H

#include "sweepmill.h"
#include "system/process.h"
#include "system/threads.h"

#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define MEBIBYTE ((int64_t)1 << 20)

void set_error(swm_error *error, swm_status status, const char *format, ...) PRINTF_LIKE(3, 4);

/* Expressions whose value is the status: the call is wrong, or a file is. */
#define FAIL(error, status, ...) (set_error(error, status, __VA_ARGS__), (swm_status)(status))
#define bad_call(error, ...) FAIL(error, SWM_ERROR_ARGUMENT, __VA_ARGS__)
#define bad_file(error, ...) FAIL(error, SWM_ERROR_DATA, __VA_ARGS__)
#define no_memory(error) FAIL(error, SWM_ERROR_MEMORY, "out of memory")
#define system_failure(error) (set_system_error(error), (swm_status)SWM_ERROR_DATA)
void set_system_error(swm_error *error);

#define TRY(call)                                                                                  \
    do {                                                                                           \
        const swm_status tried_ = (call);                                                          \
        if (tried_ != SWM_OK) return tried_;                                                       \
    } while (0)

/* Passes `status` on, and puts `path` before the message of a failure. */
swm_status blame(const char *path, swm_status status, swm_error *error);

/* Adds to the string in an array, as far as it fits. */
#define APPEND(array, ...) append_text(array, sizeof(array), __VA_ARGS__)
void append_text(char *text, size_t capacity, const char *format, ...) PRINTF_LIKE(3, 4);

/* Replaces control characters and what is not UTF-8, so that a file's text is fit to show. */
void make_printable(char *text);

/* The "s" of a plural. */
static inline const char *plural(int64_t count) { return count == 1 ? "" : "s"; }
static inline int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t greatest(int64_t a, int64_t b) { return a > b ? a : b; }

static inline int64_t type_bytes(swm_type type) { return swm_type_bits(type) / 8; }
static inline bool is_complex(swm_type type) { return type >= SWM_CF32 && type <= SWM_CU8; }
/* The type of a complex result's two parts; any other type itself. */
static inline swm_type part_type(swm_type type) {
    return type == SWM_CF32 ? SWM_F32 : type == SWM_CF64 ? SWM_F64 : type;
}

/* NumPy's letter for a type: 'u', 'i', 'f' or 'c'. */
char type_kind(swm_type type);
/* Finds the type of that kind and size, or names those that there are. */
swm_status find_type(char kind, int64_t bytes, swm_type *type, swm_error *error);
/* Element `index` of an array of real values. */
double value_at(const void *values, swm_type type, int64_t index);

/* Reverses each value of `size` bytes. */
void swap_bytes(char *values, int64_t bytes, int64_t size);

/* The lengths of the axes that a shape has, outermost first. Returns how many there are. */
int shape_lengths(const swm_shape *shape, int64_t lengths[3]);
/* Such as "i16, 200 records x 45000 samples". */
void describe_shape(const swm_shape *shape, char *text, size_t capacity);

/* "-" is standard input or output, and so is "-.csv", which also names a format. */
bool is_standard_stream(const char *path);
/* The last part of a path. */
const char *file_name_of(const char *path);
/* What messages call the input at `path`. */
const char *input_name(const char *path);

/* Reads the next `bytes` of the file, or as many as it has. */
swm_status read_fully(int fd, void *to, int64_t bytes, int64_t *got, swm_error *error);
swm_status write_all(int fd, const void *data, int64_t bytes, swm_error *error);
/* Makes an empty file in the folder for temporary files. `path` is the caller's to free. */
swm_status create_scratch_file(char **path, int *fd, swm_error *error);

#endif
