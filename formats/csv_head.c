/* The separator is the one that gives the most numbers. Only the comma is in doubt then, since it
 * may also mark decimals. */
#include "table.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

enum { MOST_COLUMNS = 1 << 22 };

typedef struct splitting {
    const char *text;
    int64_t bytes;
    bool whole;
    const read_options *options;
    table_head *head;
    size_t used; /* of the head's cells */
    int passed;  /* the latest rows that are of no use but as titles */
} splitting;

static bool has_number(const row *found) {
    const char *cell = found->cells;
    for (int64_t i = 0; i < found->count; i++, cell = next_cell(cell))
        if (holds_number(read_cell(cell).kind)) return true;
    return false;
}

static swm_status keep_row(void *user, const row *found, swm_error *error) {
    splitting *self = user;
    table_head *head = self->head;
    const line_range *lines = &self->options->lines;
    if (head->count == SURVEYED_ROWS || (lines->last && found->line > lines->last))
        return SWM_CANCELLED;
    if (found->count > MOST_COLUMNS)
        return bad_file(error, "line %" PRId64 " has over %d columns", found->line, MOST_COLUMNS);
    head_row kept = {*found, lines->first
                                 ? found->line < lines->first
                                 : *found->cells == '#' && !is_failed_number(found->cells)};
    if (head->separator == ' ' && kept.is_preamble && found->count > 1 &&
        strcmp(found->cells, "#") == 0)
        kept.text = (row){found->line, found->count - 1, next_cell(found->cells), false};
    /* A table of triggers may be longer than the survey, so just its last two rows are kept. */
    self->passed = kept.is_preamble && (!lines->first || has_number(found)) ? self->passed + 1 : 0;
    if (self->passed > 2) {
        head->count--;
        head->rows[head->count - 1] = head->rows[head->count];
    }
    const char *end = kept.text.cells;
    for (int64_t i = 0; i < kept.text.count; i++) end = next_cell(end);
    const size_t bytes = (size_t)(end - kept.text.cells);
    kept.text.cells = memcpy(head->cells + self->used, kept.text.cells, bytes);
    self->used += bytes;
    head->rows[head->count++] = kept;
    head->width = greatest(head->width, kept.text.count);
    return SWM_OK;
}

/* A fault below some numbers is left for the reader to meet, after it has given them. */
static swm_status split(splitting *self, char separator, swm_error *error) {
    table_head *head = self->head;
    splitter rows;
    head->separator = separator;
    head->width = head->count = self->passed = 0;
    self->used = 0;
    splitter_open(&rows, separator, keep_row, self);
    const swm_status status = splitter_feed(&rows, self->text, self->bytes, self->whole, error);
    splitter_close(&rows);
    for (int i = 0; i < head->count && status == SWM_ERROR_DATA; i++)
        if (!head->rows[i].is_preamble && has_number(&head->rows[i].text)) return SWM_OK;
    return status == SWM_CANCELLED ? SWM_OK : status;
}

typedef struct score {
    int64_t numbers;
    bool parts_numbers;  /* some row has a number and another cell */
    bool has_labels;     /* some row has a number and text */
    bool has_separators; /* some cell holds another separator */
} score;

/* Spaces also lie within dates and names, so they score only in rows with no other separator. */
static score score_head(const table_head *head) {
    score total = {0};
    for (const head_row *each = head->rows; each < head->rows + head->count; each++) {
        int64_t numbers = 0;
        bool has_separator = false;
        const char *cell = each->text.cells;
        for (int64_t i = 0; i < each->text.count && !each->is_preamble;
             i++, cell = next_cell(cell)) {
            const bool is_number = holds_number(read_cell(cell).kind);
            const char *comma = strchr(cell, ',');
            numbers += is_number;
            has_separator |=
                strpbrk(cell, ";\t") || (comma && !(is_number && comma > cell && comma[1]));
        }
        total.has_separators |= has_separator;
        if (has_separator && head->separator == ' ') continue;
        total.numbers += numbers;
        total.parts_numbers |= numbers > 0 && each->text.count > 1;
        total.has_labels |= numbers > 0 && numbers < each->text.count;
    }
    return total;
}

/* Whether lines such as 1,5 show a sign of being one number, and none of being two. */
static bool may_be_one_column(const table_head *head) {
    bool has_sign = false;
    for (const head_row *each = head->rows; each < head->rows + head->count; each++) {
        const row *found = &each->text;
        const char *whole = found->cells, *fraction = found->count > 1 ? next_cell(whole) : "";
        const cell_value first = read_cell(whole), second = read_cell(fraction);
        const bool padded = whole[0] == '0' && whole[1];
        if (found->count > 1 &&
            (first.kind != CELL_NUMBER || second.kind != CELL_NUMBER || padded || first.mark ||
             second.mark || !isdigit((unsigned char)*fraction)))
            return false;
        has_sign |= found->count == 1 || strcmp(whole, "-0") == 0 ||
                    (fraction[0] == '0' && fraction[1]) || strpbrk(fraction, "eE");
    }
    return has_sign;
}

static swm_status settle_lone_comma(splitting *self, swm_error *error) {
    const char *wanted = self->options->columns;
    if (self->head->width != 2 || !may_be_one_column(self->head)) return SWM_OK;
    if (wanted && strpbrk(wanted, "2") && !wanted[strspn(wanted, "12,-")]) return SWM_OK;
    if (wanted) return split(self, ';', error);
    return bad_file(error, "its commas may part two columns or mark the decimals of one; give "
                           "--columns 1,2 for two, or --columns 1 for one");
}

swm_status split_head(const char *text, int64_t bytes, bool whole, const read_options *options,
                      table_head *head, swm_error *error) {
    splitting self = {
        .text = text, .bytes = bytes, .whole = whole, .options = options, .head = head};
    head->cells = malloc((size_t)bytes + 1); /* a cell's end takes the place of its separator */
    if (!head->cells) return no_memory(error);
    char best = ',';
    score most = {0};
    bool is_tied = false;
    /* The comma is last, and loses a tie. */
    for (const char *separator = "\t; ,"; *separator; separator++) {
        if (!memchr(text, *separator, (size_t)bytes)) continue;
        const swm_status status = split(&self, *separator, error);
        if (status == SWM_ERROR_MEMORY) return status;
        const score found = score_head(head);
        if (status != SWM_OK || (*separator == ' ' && !found.parts_numbers)) continue;
        /* As in "Run 1,5". A title such as "name,value" decides for the comma. */
        is_tied = best == ' ' && found.numbers == most.numbers && most.has_labels;
        if (found.numbers <= most.numbers && !(is_tied && most.has_separators)) continue;
        most = found;
        best = *separator;
    }
    if (is_tied && best == ' ')
        return bad_file(error, "its commas may part columns, or mark decimals between spaces; "
                               "add titles with commas between them, or save it with semicolons");
    TRY(split(&self, best, error));
    return best == ',' ? settle_lone_comma(&self, error) : SWM_OK;
}
