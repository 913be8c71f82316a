#include "table.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_ROW = 1 << 26, LONGEST_CELL = 1 << 20, LONGEST_NUMBER = 400 };

#define DIGITS "0123456789"
#define UNICODE_MINUS "\u2212"
#define UNICODE_INFINITY "\u221e"

static swm_status keep_cell(splitter *rows, const char *cell, size_t length) {
    if (rows->used + length >= LONGEST_ROW)
        return bad_file(rows->error, "line %" PRId64 " is longer than 64 MiB", rows->current.line);
    if (rows->used + length >= rows->capacity) {
        const size_t capacity = 2 * (rows->used + length + 1);
        char *grown = realloc(rows->text, capacity);
        if (!grown) return no_memory(rows->error);
        rows->text = grown;
        rows->capacity = capacity;
    }
    for (size_t i = 0; i < length; i++) {
        rows->text[rows->used++] = cell[i];
        rows->inner_lines += cell[i] == '\n';
    }
    rows->text[rows->used++] = '\0';
    rows->current.count++;
    return SWM_OK;
}

static void on_cell(void *cell, size_t length, void *user) {
    splitter *rows = user;
    const bool spaced = rows->separator == ' ';
    if (rows->status != SWM_OK || (spaced && length == 0)) return;
    /* Between spaces, a unit in brackets belongs to the title before it. */
    const char *text = cell;
    if (spaced && rows->current.count && strchr("([", *text) &&
        !isdigit((unsigned char)text[length > 1])) {
        rows->text[rows->used - 1] = ' ';
        rows->current.count--;
    }
    rows->status = keep_cell(rows, cell, length);
}

static bool is_blank(const row *found) {
    const char *cell = found->cells;
    for (int64_t i = 0; i < found->count; i++, cell = next_cell(cell))
        if (cell[strspn(cell, " \t\x1a")]) return false; /* DOS ends its files with 0x1a */
    return true;
}

static void on_line_end(int character, void *user) {
    splitter *rows = user;
    row *current = &rows->current;
    current->cells = rows->text;
    current->unfinished = character < 0;
    if (rows->status == SWM_OK && !is_blank(current))
        rows->status = rows->take(rows->user, current, rows->error);
    const bool second_half = character == '\n' && rows->after_return && current->count == 0;
    rows->after_return = character == '\r';
    current->line += rows->inner_lines + !second_half;
    current->count = rows->inner_lines = 0;
    rows->used = 0;
}

static int is_space(unsigned char character) { return character == ' '; }

static int is_never_space(unsigned char character) {
    (void)character;
    return false;
}

void splitter_open(splitter *rows, char separator, row_function *take, void *user) {
    *rows = (splitter){.separator = separator, .take = take, .user = user, .current.line = 1};
    csv_init(&rows->parser, CSV_REPALL_NL);
    csv_set_delim(&rows->parser, (unsigned char)separator);
    csv_set_space_func(&rows->parser, separator == ' ' ? is_never_space : is_space);
    csv_set_blk_size(&rows->parser, LONGEST_CELL / 4);
}

swm_status splitter_feed(splitter *rows, const char *text, int64_t bytes, bool last,
                         swm_error *error) {
    struct csv_parser *parser = &rows->parser;
    rows->error = error;
    const size_t length = bytes ? strnlen(text, (size_t)bytes) : 0;
    if (csv_parse(parser, text, length, on_cell, on_line_end, rows) != length)
        return no_memory(error);
    TRY(rows->status);
    if (length < (size_t)bytes)
        return bad_file(error,
                        "line %" PRId64
                        " holds a zero byte, so it is UTF-16 or not text; save it as UTF-8",
                        rows->current.line);
    if (csv_get_buffer_size(parser) > LONGEST_CELL)
        return bad_file(error,
                        "line %" PRId64 ": a cell is longer than 1 MiB, or its quotation "
                        "mark is never closed",
                        rows->current.line);
    if (!last) return SWM_OK;
    csv_set_opts(parser, CSV_STRICT | CSV_STRICT_FINI);
    if (csv_fini(parser, on_cell, on_line_end, rows) != 0)
        return bad_file(error, "line %" PRId64 ": a quotation mark is never closed",
                        rows->current.line);
    return rows->status;
}

void splitter_close(splitter *rows) {
    csv_free(&rows->parser);
    free(rows->text);
}

static bool skip_word(const char **text, const char *word) {
    const size_t length = strlen(word);
    if (strncmp(*text, word, length) != 0) return false;
    *text += length;
    return true;
}

static const char *skip_blanks(const char *text) {
    while (skip_word(&text, " ") || skip_word(&text, "\t") || skip_word(&text, "\u00a0") ||
           skip_word(&text, "\u202f"))
        continue;
    return text;
}

/* Reads a number with no sign. Returns where it ends, or NULL. */
static const char *read_magnitude(const char *text, cell_value *value) {
    if (skip_word(&text, UNICODE_INFINITY)) {
        value->number = INFINITY;
        return text;
    }
    char copy[LONGEST_NUMBER], *end;
    const size_t length = strlen(text), whole = strspn(text, DIGITS);
    const bool has_mark = text[whole] == '.' || text[whole] == ',';
    if (length >= sizeof copy || strpbrk(text, "xX") ||
        !(has_mark || isalnum((unsigned char)*text)))
        return NULL;
    memcpy(copy, text, length + 1);
    if (has_mark) {
        value->mark = text[whole];
        copy[whole] = '.';
    }
    value->number = strtod(copy, &end);
    value->unsure = has_mark && whole >= 1 && whole <= 3 && *text != '0' &&
                    strspn(text + whole + 1, DIGITS) == 3 && end == copy + whole + 4;
    return end == copy ? NULL : text + (end - copy);
}

static bool is_in_thousands(const char *text) {
    const size_t lead = strspn(text, DIGITS);
    const char *rest = text + lead;
    for (const char *next = rest; *rest; rest = next += 3) {
        if (strchr(",.'", *next)) next++;
        next = skip_blanks(next);
        if (next == rest || strspn(next, DIGITS) != 3) break;
    }
    if (lead < 1 || lead > 3 || rest == text + lead) return false;
    if (*rest == '.' || *rest == ',') rest += 1 + strspn(rest + 1, DIGITS);
    return !*rest;
}

/* `rest` follows a number at the start of the text, or is NULL. */
static cell_kind classify_text(const char *text, const char *rest) {
    enum { LONGEST_UNIT = 4 };
    if (is_in_thousands(text)) return CELL_IN_THOUSANDS;
    const bool leads = isdigit((unsigned char)*text);
    if (leads && rest) {
        const char *next = skip_blanks(rest);
        const bool is_unit = strlen(next) <= LONGEST_UNIT && !strpbrk(next, DIGITS);
        if (is_unit || (next > rest && !next[strspn(next, DIGITS ".,+-eE ")])) return CELL_IMPURE;
    }
    for (const char *at = text; (at = strpbrk(at, leads ? ":/.-" : ":")); at++)
        if (at > text && isdigit((unsigned char)at[-1]) && isdigit((unsigned char)at[1]))
            return CELL_DATE;
    return CELL_WORD;
}

cell_value read_cell(const char *cell) {
    cell_value value = {.kind = CELL_NUMBER};
    cell = skip_blanks(cell);
    if (!*cell) return (cell_value){.kind = CELL_EMPTY, .number = NAN};
    const bool negative = skip_word(&cell, "-") || skip_word(&cell, UNICODE_MINUS);
    if (!negative) skip_word(&cell, "+");
    const char *end = read_magnitude(cell, &value);
    if (!end || *skip_blanks(end)) return (cell_value){.kind = classify_text(cell, end)};
    if (negative) value.number = -value.number;
    return value;
}

const char *cell_at(const row *found, int64_t column) {
    if (!found || column >= found->count) return "";
    const char *cell = found->cells;
    for (int64_t i = 0; i < column; i++) cell = next_cell(cell);
    return cell;
}

const char *first_filled(const row *found) {
    const char *cell = found->cells;
    for (int64_t i = 1; i < found->count && !*skip_blanks(cell); i++) cell = next_cell(cell);
    return skip_blanks(cell);
}

const char *show_cell(const char *cell, char shown[40]) {
    shown[0] = '\0';
    append_text(shown, 40, "%s", skip_blanks(cell));
    make_printable(shown);
    return shown;
}
