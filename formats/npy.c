/* NumPy's format: a magic string, a version, a Python dict as text, then the values. */
#include "npy.h"

#include "writer.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"

enum { MAGIC_BYTES = 6, LONGEST_HEADER = 1 << 16, WRITTEN_HEADER = 192 };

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

static swm_status parse_type(const char *text, npy_header *header, swm_error *error) {
    header->kind = 'V';
    if (*text == '[') return SWM_OK;
    if ((*text != '\'' && *text != '"') || !text[1] || !text[2])
        return bad_file(error, "its NPY header names no type");
    header->big_endian = *++text == '>';
    if (strchr("<>|=", *text)) text++;
    header->kind = (char)(*text == 'b' ? 'u' : *text); /* a bool is a byte */
    header->value_bytes = strtoll(text + 1, NULL, 10);
    return SWM_OK;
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

static swm_status parse_header(const char *dict, npy_header *header, swm_error *error) {
    TRY(parse_type(find_value(dict, "descr"), header, error));
    const char *order = find_value(dict, "fortran_order");
    header->column_major = strncmp(order, "True", 4) == 0;
    if (!parse_shape(find_value(dict, "shape"), header->lengths, &header->rank) ||
        (!header->column_major && strncmp(order, "False", 5) != 0))
        return bad_file(error, "its NPY header is damaged");
    return SWM_OK;
}

static swm_status read_header_part(fetch_function *fetch, void *source, void *to, int64_t bytes,
                                   swm_error *error) {
    int64_t got;
    TRY(fetch(source, to, bytes, &got, error));
    return got == bytes ? SWM_OK : bad_file(error, "it is cut off within its NPY header");
}

swm_status read_npy_header(fetch_function *fetch, void *source, npy_header *header,
                           swm_error *error) {
    unsigned char lead[MAGIC_BYTES + 6] = {0};
    int64_t got;
    *header = (npy_header){0};
    TRY(fetch(source, lead, MAGIC_BYTES, &got, error));
    if (memcmp(lead, MAGIC, MAGIC_BYTES) != 0) return SWM_OK;
    TRY(read_header_part(fetch, source, lead + MAGIC_BYTES, 2, error));
    const int version = lead[MAGIC_BYTES], length_bytes = version == 1 ? 2 : 4;
    if (version < 1 || version > 3) return bad_file(error, "NPY version %d is unknown", version);
    TRY(read_header_part(fetch, source, lead + 8, length_bytes, error));
    const int64_t length = lead[8] | lead[9] << 8 | lead[10] << 16 | (int64_t)lead[11] << 24;
    if (length > LONGEST_HEADER) return bad_file(error, "its NPY header is longer than 64 KiB");
    char dict[LONGEST_HEADER + 1];
    TRY(read_header_part(fetch, source, dict, length, error));
    dict[length] = '\0';
    header->bytes = 8 + length_bytes + length;
    return parse_header(dict, header, error);
}

swm_status set_npy_layout(reader *in, npy_header header, int64_t file_bytes, swm_error *error) {
    stored_type stored;
    if (header.kind == 'V')
        return bad_file(error, "it is a structured array; save one field of it");
    TRY(find_stored_type(header.kind, header.value_bytes, &stored, error));
    in->form = stored.form;
    in->column_major = header.column_major;
    if (in->column_major && header.rank > 1) {
        const int64_t outermost = header.lengths[0];
        header.lengths[0] = header.lengths[header.rank - 1];
        header.lengths[header.rank - 1] = outermost;
        APPEND(in->about.details, "  Fortran order\n");
    }
    TRY(set_array_layout(in, stored.type, header.big_endian, header.rank, header.lengths, error));
    const int64_t present = file_bytes - header.bytes;
    if (file_bytes != SWM_UNKNOWN && present < in->bytes)
        return bad_file(error, "it is cut off after %" PRId64 " of %" PRId64 " bytes of values",
                        present, in->bytes);
    if (file_bytes != SWM_UNKNOWN && present > in->bytes)
        ADD_CLAUSE(in->about.note, "the %" PRId64 " bytes after the array are left out",
                   present - in->bytes);
    return SWM_OK;
}

static swm_status fetch_from_file(void *source, void *to, int64_t bytes, int64_t *got,
                                  swm_error *error) {
    return read_fully(((const reader *)source)->fd, to, bytes, got, error);
}

swm_status open_npy_reader(reader *in, swm_error *error) {
    npy_header header;
    TRY(read_npy_header(fetch_from_file, in, &header, error));
    if (!header.kind && strcmp(in->path, "-") != 0) return bad_file(error, "it is not an NPY file");
    if (!header.kind)
        return bad_call(error, "it is not NPY; give --type and --samples for raw values, or "
                               "write -.csv for CSV");
    TRY(set_npy_layout(in, header, in->file_bytes, error));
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
    if (swm_seek(out->fd, 0, SEEK_SET) != 0) return system_failure(error);
    return write_header(out, out->records, error);
}

swm_status open_npy_writer(writer *out, swm_error *error) {
    out->write = write_plain;
    out->finish = correct_header;
    return write_header(out, out->output->shape.records, error);
}
