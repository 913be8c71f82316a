/* NumPy's format: a magic string, a version, a Python dict as text, then the values. */
#include "reader.h"
#include "writer.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAGIC "\x93NUMPY"

enum { MAGIC_BYTES = 6, LONGEST_HEADER = 1 << 16, WRITTEN_HEADER = 192, MOST_DIMENSIONS = 64 };

static const char *skip_spaces(const char *text) { return text + strspn(text, " \t\r\n"); }

/* The text after `'key':`, or "" if there is none. */
static const char *find_value(const char *dict, const char *key) {
    const char *found = strstr(dict, key);
    if (!found) return "";
    found += strlen(key);
    if (*found != '\'' && *found != '"') return "";
    found = skip_spaces(found + 1);
    return *found == ':' ? skip_spaces(found + 1) : "";
}

static swm_status parse_type(const char *text, swm_type *type, bool *big_endian, swm_error *error) {
    if (*text == '[') return bad_file(error, "it is a structured array; save one field of it");
    if (*text != '\'' && *text != '"') return bad_file(error, "its NPY header names no type");
    text++;
    *big_endian = *text == '>';
    if (*text && strchr("<>|=", *text)) text++;
    const char kind = (char)(*text == 'b' ? 'u' : *text); /* a bool is a byte */
    return find_type(kind, kind ? strtol(text + 1, NULL, 10) : 0, type, error);
}

static bool parse_shape(const char *text, int64_t *lengths, int *rank) {
    if (*text != '(') return false;
    text = skip_spaces(text + 1);
    for (*rank = 0; *rank < MOST_DIMENSIONS && isdigit((unsigned char)*text); ++*rank) {
        char *end;
        lengths[*rank] = strtoll(text, &end, 10);
        text = skip_spaces(end + (*end == 'L')); /* Python 2 marked long integers */
        if (*text != ',' && *text != ')') return false;
        text = skip_spaces(text + (*text == ','));
    }
    return *text == ')';
}

static swm_status parse_header(reader *in, const char *dict, swm_error *error) {
    swm_type type;
    bool big_endian;
    int64_t lengths[MOST_DIMENSIONS];
    int rank;
    TRY(parse_type(find_value(dict, "descr"), &type, &big_endian, error));
    const char *order = find_value(dict, "fortran_order");
    in->column_major = strncmp(order, "True", 4) == 0;
    if (!parse_shape(find_value(dict, "shape"), lengths, &rank) ||
        (!in->column_major && strncmp(order, "False", 5) != 0))
        return bad_file(error, "its NPY header is damaged");
    if (in->column_major && rank > 1) {
        const int64_t outermost = lengths[0];
        lengths[0] = lengths[rank - 1];
        lengths[rank - 1] = outermost;
        APPEND(in->about.details, "  Fortran order\n");
    }
    return set_array_layout(in, type, big_endian, rank, lengths, error);
}

static swm_status read_header_part(reader *in, void *to, int64_t bytes, swm_error *error) {
    int64_t got;
    TRY(read_fully(in->fd, to, bytes, &got, error));
    return got == bytes ? SWM_OK : bad_file(error, "it is cut off within its NPY header");
}

swm_status open_npy_reader(reader *in, swm_error *error) {
    unsigned char lead[MAGIC_BYTES + 6] = {0};
    int64_t got;
    TRY(read_fully(in->fd, lead, MAGIC_BYTES, &got, error));
    if (memcmp(lead, MAGIC, MAGIC_BYTES) != 0) {
        if (strcmp(in->path, "-") != 0) return bad_file(error, "it is not an NPY file");
        return bad_call(error, "it is not NPY; give --type and --samples for raw values, or "
                               "write -.csv for CSV");
    }
    TRY(read_header_part(in, lead + MAGIC_BYTES, 2, error));
    const int version = lead[MAGIC_BYTES], length_bytes = version == 1 ? 2 : 4;
    if (version < 1 || version > 3) return bad_file(error, "NPY version %d is unknown", version);
    TRY(read_header_part(in, lead + 8, length_bytes, error));
    const int64_t length = lead[8] | lead[9] << 8 | lead[10] << 16 | (int64_t)lead[11] << 24;
    if (length > LONGEST_HEADER) return bad_file(error, "its NPY header is longer than 64 KiB");
    char dict[LONGEST_HEADER + 1];
    TRY(read_header_part(in, dict, length, error));
    dict[length] = '\0';
    TRY(parse_header(in, dict, error));
    const int64_t present = in->file_bytes - 8 - length_bytes - length;
    if (in->file_bytes != SWM_UNKNOWN && present < in->bytes)
        return bad_file(error, "it is cut off after %" PRId64 " of %" PRId64 " bytes of values",
                        present, in->bytes);
    if (in->file_bytes != SWM_UNKNOWN && present > in->bytes)
        APPEND(in->about.note, "the %" PRId64 " bytes after the array are left out",
               present - in->bytes);
    return begin_plain_records(in, error);
}

/* The header has a fixed length, so that it can be written again once the records are counted. */
static swm_status write_header(writer *out, int64_t records, swm_error *error) {
    const swm_shape shape = out->output->shape;
    int64_t lengths[3];
    const int rank = stored_lengths(out, records, lengths);
    char dict[WRITTEN_HEADER - 11] = "";
    APPEND(dict, "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (",
           type_bytes(shape.type) == 1 ? '|' : '<', type_kind(shape.type),
           (int)type_bytes(shape.type));
    for (int i = 0; i < rank; i++) APPEND(dict, "%" PRId64 ", ", lengths[i]);
    APPEND(dict, "), }");
    char header[WRITTEN_HEADER + 1] = MAGIC "\1";
    header[8] = (char)(WRITTEN_HEADER - 10);
    snprintf(header + 10, sizeof header - 10, "%-*s\n", WRITTEN_HEADER - 11, dict);
    return write_all(out->fd, header, WRITTEN_HEADER, error);
}

static swm_status correct_header(writer *out, swm_error *error) {
    if (out->records == out->output->shape.records) return SWM_OK;
    if (lseek(out->fd, 0, SEEK_SET) != 0) return system_failure(error);
    return write_header(out, out->records, error);
}

swm_status open_npy_writer(writer *out, swm_error *error) {
    out->write = write_plain;
    out->finish = correct_header;
    return write_header(out, out->output->shape.records, error);
}
