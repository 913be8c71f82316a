/* The data begins at the first row that has numbers, and no text, where most rows have numbers. If
 * that row may be titles, or the one above it may be data, the user has to say which it is. */
#include "table.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* What a row has in the columns that have a usual kind. */
typedef struct row_summary {
    int64_t filled, numbers, dates, failed;
    int64_t misfits; /* cells of another kind than the usual one */
    int64_t misfit;  /* the column of the first of those */
    const char *misfit_cell;
    cell_kind lead, usual_lead; /* in the first such column */
} row_summary;

static swm_status find_usual_kinds(table_outline *self, swm_error *error) {
    const table_head *head = self->head;
    int(*votes)[2] =
        calloc((size_t)head->width + 1, sizeof *votes); /* for numbers, and for dates */
    self->usual = calloc((size_t)head->width + 1, sizeof *self->usual);
    int voters = 0;
    for (const head_row *each = head->rows; votes && each < head->rows + head->count; each++) {
        bool has_number = false;
        const char *cell = each->text.cells;
        for (int64_t i = 0; i < each->text.count && !each->is_preamble;
             i++, cell = next_cell(cell)) {
            const cell_kind kind = read_cell(cell).kind;
            has_number |= holds_number(kind);
            votes[i][0] += holds_number(kind);
            votes[i][1] += kind == CELL_DATE;
        }
        voters += has_number;
    }
    for (int64_t i = 0; votes && self->usual && i < head->width; i++) {
        self->usual[i] = 2 * votes[i][0] > voters   ? CELL_NUMBER
                         : 2 * votes[i][1] > voters ? CELL_DATE
                                                    : CELL_EMPTY;
        self->usual_count += self->usual[i] != CELL_EMPTY;
    }
    const bool has_memory = votes && self->usual;
    free(votes);
    return has_memory ? SWM_OK : no_memory(error);
}

static row_summary summarize(const table_outline *self, int index) {
    const row *found = &self->head->rows[index].text;
    row_summary summary = {0};
    const char *cell = found->cells;
    for (int64_t i = 0; i < found->count; i++, cell = next_cell(cell)) {
        const cell_kind given = read_cell(cell).kind,
                        kind = holds_number(given) ? CELL_NUMBER : given;
        if (!self->usual[i]) continue;
        if (!summary.usual_lead) summary.lead = kind, summary.usual_lead = self->usual[i];
        if (kind == CELL_EMPTY) continue;
        summary.filled++;
        summary.numbers += kind == CELL_NUMBER;
        summary.dates += kind == CELL_DATE;
        summary.failed += is_failed_number(cell);
        if (kind != self->usual[i] && summary.misfits++ == 0)
            summary.misfit = i, summary.misfit_cell = cell;
    }
    return summary;
}

static bool is_data(const table_outline *self, int index) {
    const row_summary summary = summarize(self, index);
    return !self->head->rows[index].is_preamble && summary.numbers > 0 && summary.misfits == 0;
}

/* A row that begins as the data does is data, even if the rest of it is empty or will be refused.
 */
static bool begins_as_data(const table_outline *self, int index) {
    const row_summary summary = summarize(self, index);
    return !self->head->rows[index].is_preamble && summary.lead &&
           summary.lead == summary.usual_lead;
}

/* The number of rows, if there is no data. */
static int find_first_row(const table_outline *self, bool is_given) {
    const table_head *head = self->head;
    int first = 0;
    if (is_given) {
        while (first < head->count && head->rows[first].is_preamble) first++;
        return first;
    }
    while (first < head->count && !is_data(self, first)) first++;
    while (first > 0 && begins_as_data(self, first - 1)) first--;
    return first;
}

static bool spans_the_table(const table_outline *self, int index) {
    const table_head *head = self->head;
    const row_summary summary = summarize(self, index);
    const int64_t cells = head->rows[index].text.count;
    /* Between spaces, titles of several words cannot be matched with their columns. */
    if (head->separator == ' ' && cells != head->rows[self->first].text.count) return false;
    return summary.filled && 2 * (summary.filled + !summary.lead) > self->usual_count;
}

/* Not a setting such as "Points,1000". */
static bool is_title_row(const table_outline *self, int index) {
    const row_summary summary = summarize(self, index);
    return spans_the_table(self, index) && summary.numbers + summary.dates == 0;
}

static void find_titles(table_outline *self) {
    const head_row *rows = self->head->rows;
    int last = self->first - 1;
    while (last >= 0 && !is_title_row(self, last)) last--;
    /* Over a single column, a heading would look just like a title over its unit. */
    const bool has_units = last > 0 && self->usual_count > 1 && is_title_row(self, last - 1);
    self->titles = last < 0 ? NULL : &rows[last - has_units].text;
    self->units = has_units ? &rows[last].text : NULL;
}

static swm_status ask_for_lines(const table_outline *self, int index, const char *cause,
                                swm_error *error) {
    const int64_t line = self->head->rows[index].text.line;
    return bad_file(error,
                    "line %" PRId64 "%s; give --lines %" PRId64
                    "- if it is not data, or --lines %" PRId64 "- if it is",
                    line, cause, line + 1, line);
}

/* The row above the data has text, but it may be data with a bad cell. */
static swm_status check_row_above(table_outline *self, swm_error *error) {
    const head_row *above = &self->head->rows[self->first - 1];
    const row_summary summary = summarize(self, self->first - 1);
    const bool has_failed =
        summary.failed > 0 && summary.failed + summary.numbers >= summary.filled;
    if (above->is_preamble || !summary.misfits || !(summary.numbers || has_failed)) return SWM_OK;
    const bool is_setting = summary.numbers == 1 && summary.filled < self->usual_count;
    const bool are_titles = classify_title(first_filled(&above->text)) == TITLE_TIME ||
                            (summary.usual_lead == CELL_DATE && !self->titles);
    if (is_setting && !is_failed_number(summary.misfit_cell)) return SWM_OK;
    if (are_titles && !is_failed_number(summary.misfit_cell)) {
        self->titles = &above->text;
        self->units = NULL;
        return SWM_OK;
    }
    char cause[128] = "", shown[40];
    APPEND(cause,
           ", column %" PRId64 ": '%s' is not a number, so the line may be titles or damaged data",
           summary.misfit + 1, show_cell(summary.misfit_cell, shown));
    return ask_for_lines(self, self->first - 1, cause, error);
}

/* As pandas writes above columns with no names: an empty cell, then 0, 1, 2 ... */
static bool counts_columns(const row *found) {
    const char *cell = next_cell(found->cells);
    for (int64_t i = 1; i < found->count; i++, cell = next_cell(cell)) {
        char expected[24];
        snprintf(expected, sizeof expected, "%" PRId64, i - 1);
        if (strcmp(cell, expected) != 0) return false;
    }
    return !*found->cells && found->count > 1;
}

/* As in 400,450,500 or 0,1, with nothing but fractions below. */
static bool numbers_the_columns(const row *found, const row *below) {
    double last = -1;
    const char *cell = found->cells, *under = below->cells;
    for (int64_t i = 0; i < least(found->count, below->count); i++) {
        const cell_value value = read_cell(cell);
        if (value.kind != CELL_NUMBER || value.mark || !(value.number > last) ||
            !read_cell(under).mark)
            return false;
        last = value.number;
        cell = next_cell(cell), under = next_cell(under);
    }
    return found->count == below->count && (found->count > 2 || (found->count == 2 && last == 1));
}

/* With no titles above it, the first row of numbers may itself be the titles. */
static swm_status check_first_row(table_outline *self, swm_error *error) {
    if (self->first + 1 == self->head->count) return SWM_OK;
    const row *found = &self->head->rows[self->first].text,
              *below = &self->head->rows[self->first + 1].text;
    if (self->usual[0] && counts_columns(found)) {
        self->titles = found;
        self->first++;
        return SWM_OK;
    }
    const bool has_corner = *below->cells && read_cell(found->cells).kind <= CELL_WORD &&
                            classify_title(found->cells) != TITLE_OTHER;
    if (!has_corner && !numbers_the_columns(found, below)) return SWM_OK;
    return ask_for_lines(self, self->first, " may be titles that are numbers", error);
}

swm_status outline_table(const table_head *head, const read_options *options,
                         table_outline *outline, swm_error *error) {
    const bool is_given = options->lines.first > 0;
    *outline = (table_outline){.head = head};
    TRY(find_usual_kinds(outline, error));
    outline->first = find_first_row(outline, is_given);
    if (outline->first == head->count && is_given)
        return bad_call(error, "it has no row within --lines, or none in its first 16 MiB");
    if (outline->first == head->count) return bad_file(error, NO_NUMBERS);
    find_titles(outline);
    if (is_given && outline->first > 0 && !outline->titles &&
        spans_the_table(outline, outline->first - 1) &&
        classify_title(first_filled(&head->rows[outline->first - 1].text)) != TITLE_OTHER)
        outline->titles = &head->rows[outline->first - 1].text;
    if (is_given) return SWM_OK;
    if (outline->first > 0) TRY(check_row_above(outline, error));
    return outline->titles ? SWM_OK : check_first_row(outline, error);
}
