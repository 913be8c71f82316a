/* Learns a table's separator, decimal mark, titles and columns from its first rows. */
#include "table.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { SURVEYED_ROWS = 1000, LEAST_RISE = 16, LISTED_COLUMNS = 8, MOST_COLUMNS = 1 << 22 };

typedef struct column {
    int numbers;
    int rise;    /* the data rows through which it has risen; -1 once it has not */
    double last; /* in the data rows so far */
    bool filled; /* some data row has something in it */
    bool numeric, chosen;
} column;

/* Signs that a file such as "1,5" has one column with decimal commas rather than two. */
typedef struct comma_signs {
    bool ruled_out, doubtful;
} comma_signs;

typedef struct survey {
    const char *head;
    int64_t bytes;
    bool whole;
    table_plan *plan;

    column *columns;
    int64_t rows; /* in this walk so far */
    int64_t rows_with_numbers, numbers, data_rows;
    int64_t title_lines[2]; /* the last two rows above the data */
    bool numbers_in_titles; /* in the last of them */
    int64_t points, sure_points, sure_commas, comma_line;
    char comma_cell[40];
} survey;

/* Numbers in thousands count too, so that they are refused rather than passed over. */
static bool holds_number(cell_value value) {
    return value.kind == CELL_NUMBER || value.kind == CELL_IN_THOUSANDS;
}

/* Gives each of the first rows to `take`. */
static swm_status walk(survey *self, row_function *take, void *user, swm_error *error) {
    splitter rows;
    self->rows = 0;
    splitter_open(&rows, self->plan->separator, take, user);
    const swm_status status = splitter_feed(&rows, self->head, self->bytes, self->whole, error);
    splitter_close(&rows);
    return status;
}

/* ---- The separator is the one that gives the most numbers ---- */

static swm_status widen(survey *self, const row *found, swm_error *error) {
    const int64_t width = self->plan->width;
    if (found->count <= width) return SWM_OK;
    if (found->count > MOST_COLUMNS)
        return bad_file(error, "line %" PRId64 " has over %d columns", found->line, MOST_COLUMNS);
    column *grown = realloc(self->columns, (size_t)found->count * sizeof *grown);
    if (!grown) return no_memory(error);
    memset(grown + width, 0, (size_t)(found->count - width) * sizeof *grown);
    self->columns = grown;
    self->plan->width = found->count;
    return SWM_OK;
}

static swm_status count_numbers(void *user, const row *found, swm_error *error) {
    survey *self = user;
    if (++self->rows > SURVEYED_ROWS) return SWM_OK;
    TRY(widen(self, found, error));
    const int64_t before = self->numbers;
    const char *cell = found->cells;
    for (int64_t i = 0; i < found->count; i++, cell = next_cell(cell)) {
        const bool is_number = holds_number(read_cell(cell));
        self->columns[i].numbers += is_number;
        self->numbers += is_number;
    }
    self->rows_with_numbers += self->numbers > before;
    return SWM_OK;
}

static swm_status try_separator(survey *self, char separator, swm_error *error) {
    self->plan->separator = separator;
    self->plan->width = self->numbers = self->rows_with_numbers = 0;
    TRY(walk(self, count_numbers, self, error));
    for (int64_t i = 0; i < self->plan->width; i++)
        self->columns[i].numeric = 2 * (int64_t)self->columns[i].numbers > self->rows_with_numbers;
    return SWM_OK;
}

static swm_status weigh_comma(void *user, const row *found, swm_error *error) {
    (void)error;
    comma_signs *signs = user;
    const char *whole = found->cells, *fraction = found->count > 1 ? next_cell(whole) : "";
    const cell_value first = read_cell(whole);
    if (first.kind != CELL_NUMBER || found->count == 1) {
        signs->ruled_out |= found->count > 1;
        signs->doubtful = true;
        return SWM_OK;
    }
    const cell_value second = read_cell(fraction);
    const bool padded = whole[0] == '0' && whole[1];
    signs->ruled_out |= padded || first.mark || second.mark || second.kind != CELL_NUMBER ||
                        !isdigit((unsigned char)*fraction);
    signs->doubtful |=
        strcmp(whole, "-0") == 0 || (fraction[0] == '0' && fraction[1]) || strpbrk(fraction, "eE");
    return SWM_OK;
}

static swm_status settle_lone_comma(survey *self, const char *wanted, swm_error *error) {
    comma_signs signs = {0};
    TRY(walk(self, weigh_comma, &signs, error));
    if (signs.ruled_out || !signs.doubtful) return SWM_OK;
    if (wanted && strpbrk(wanted, "2") && !wanted[strspn(wanted, "12,-")]) return SWM_OK;
    if (wanted) return try_separator(self, ';', error);
    return bad_file(error, "its commas may part two columns or mark the decimals of one; give "
                           "--columns 1,2 for two, or --columns 1 for one");
}

static swm_status find_separator(survey *self, const char *wanted, swm_error *error) {
    char best = ',';
    int64_t most = 0;
    /* The comma is last, and loses a tie, because it may also mark decimals. */
    for (const char *separator = "\t;,"; *separator; separator++) {
        if (!memchr(self->head, *separator, (size_t)self->bytes)) continue;
        if (try_separator(self, *separator, error) != SWM_OK || self->numbers <= most) continue;
        most = self->numbers;
        best = *separator;
    }
    TRY(try_separator(self, best, error));
    return best == ',' && self->plan->width == 2 ? settle_lone_comma(self, wanted, error) : SWM_OK;
}

/* ---- The data begins at the first numbers ---- */

/* As pandas writes above columns with no names: an empty cell, then 0, 1, 2 ... */
static bool counts_columns(const row *found) {
    const char *cell = next_cell(found->cells);
    for (int64_t i = 1; i < found->count; i++, cell = next_cell(cell)) {
        char expected[24];
        snprintf(expected, sizeof expected, "%" PRId64, i - 1);
        if (strcmp(cell, expected) != 0) return false;
    }
    return !*found->cells;
}

/* What a spreadsheet or a logger leaves where a number should be, rather than a title. */
static bool is_failed_number(const char *cell) {
    static const char *const words[] = {"n/a", "na", "#n/a", "null", "-", "--", "---"};
    for (size_t i = 0; i < COUNT(words); i++)
        if (strcasecmp(cell, words[i]) == 0) return true;
    if (*cell == '#') return cell[strlen(cell) - 1] == '!';
    return strpbrk(cell, "0123456789") && !cell[strspn(cell, "0123456789.,+-()<>* ")];
}

static bool has_numbers(const survey *self, const row *found) {
    const char *cell = found->cells;
    for (int64_t i = 0; i < found->count; i++, cell = next_cell(cell))
        if (self->columns[i].numeric && holds_number(read_cell(cell))) return true;
    return false;
}

/* A setting such as "Points,1000" has text before its number, and is a title. */
static bool begins_data(const survey *self, const row *found) {
    if (self->rows == 1 && self->columns[0].numeric && counts_columns(found)) return false;
    const char *cell = found->cells;
    for (int64_t i = 0; i < least(found->count, self->plan->width); i++, cell = next_cell(cell)) {
        const cell_value value = read_cell(cell);
        if (self->columns[i].numeric && value.kind != CELL_EMPTY)
            return holds_number(value) || (is_failed_number(cell) && has_numbers(self, found));
    }
    return false;
}

static void count_mark(survey *self, const row *found, const char *cell, cell_value value) {
    self->points += value.mark == '.';
    self->sure_points += value.mark == '.' && !value.unsure;
    self->sure_commas += value.mark == ',' && !value.unsure;
    if (value.mark != ',' || self->comma_line) return;
    self->comma_line = found->line;
    show_cell(cell, self->comma_cell);
}

static swm_status study_row(void *user, const row *found, swm_error *error) {
    (void)error;
    survey *self = user;
    table_plan *plan = self->plan;
    if (++self->rows > SURVEYED_ROWS) return SWM_OK;
    if (!plan->first_line && !begins_data(self, found)) {
        self->title_lines[0] = self->title_lines[1];
        self->title_lines[1] = found->line;
        self->numbers_in_titles = has_numbers(self, found);
        return SWM_OK;
    }
    if (self->data_rows++ == 0) plan->first_line = found->line;
    const char *cell = found->cells;
    for (int64_t i = 0; i < found->count; i++, cell = next_cell(cell)) {
        column *each = &self->columns[i];
        const cell_value value = read_cell(cell);
        const bool rises = value.kind == CELL_NUMBER && (!each->rise || value.number > each->last);
        each->rise = rises && each->rise >= 0 ? each->rise + 1 : -1;
        each->last = value.number;
        each->filled |= value.kind != CELL_EMPTY;
        if (each->numeric) count_mark(self, found, cell, value);
    }
    return SWM_OK;
}

static swm_status settle_decimal_mark(survey *self, swm_error *error) {
    table_plan *plan = self->plan;
    plan->decimal_comma = self->comma_line != 0;
    if (!self->comma_line || self->sure_commas || (plan->separator == ';' && !self->points))
        return SWM_OK;
    return bad_file(error,
                    "line %" PRId64 ": the comma in '%s' may mark decimals or thousands; "
                    "save the numbers with a decimal point and no grouping",
                    self->comma_line, self->comma_cell);
}

static bool is_index(const survey *self, const column *each) {
    return each->rise >= LEAST_RISE && each->rise == self->data_rows;
}

/* ---- Titles ---- */

typedef struct title_search {
    const survey *table;
    const char *name; /* to find the column of */
    int (*compare)(const char *, const char *);
    int64_t column; /* to find the title of; or the one found, -1 for none, -2 for several */
    char title[96];
} title_search;

static swm_status match_title(void *user, const row *found, swm_error *error) {
    (void)error;
    title_search *search = user;
    const char *cell = found->cells;
    if (found->line >= search->table->plan->first_line) return SWM_CANCELLED;
    for (int64_t i = 0; i < found->count; i++, cell = next_cell(cell))
        if (search->table->columns[i].filled && search->compare(cell, search->name) == 0)
            search->column = search->column == -1 || search->column == i ? i : -2;
    return SWM_OK;
}

static swm_status collect_title(void *user, const row *found, swm_error *error) {
    (void)error;
    title_search *search = user;
    const char *cell = found->cells;
    char shown[40];
    if (found->line >= search->table->plan->first_line) return SWM_CANCELLED;
    if (found->line < search->table->title_lines[0] || found->count <= search->column ||
        (found->count == 1 && search->table->plan->width > 1))
        return SWM_OK;
    for (int64_t i = 0; i < search->column; i++) cell = next_cell(cell);
    if (*cell) APPEND(search->title, "%s%s", *search->title ? " " : "", show_cell(cell, shown));
    return SWM_OK;
}

static void name_column(survey *self, int64_t index, char *text, size_t capacity) {
    title_search search = {.table = self, .column = index};
    swm_error ignored; /* a title is only for show */
    walk(self, collect_title, &search, &ignored);
    append_text(text, capacity, "%" PRId64, index + 1);
    if (*search.title) append_text(text, capacity, " \"%s\"", search.title);
}

/* ---- The columns to read ---- */

static swm_status choose(survey *self, int64_t index, swm_error *error) {
    table_plan *plan = self->plan;
    if (index < 0 || index >= plan->width)
        return bad_call(error, "it has no column %" PRId64 "; they go from 1 to %" PRId64,
                        index + 1, plan->width);
    if (self->columns[index].chosen)
        return bad_call(error, "--columns has column %" PRId64 " twice", index + 1);
    self->columns[index].chosen = true;
    plan->columns[plan->count++] = index;
    return SWM_OK;
}

static void list_columns(survey *self, const int64_t *indices, int64_t count, char *text,
                         size_t capacity) {
    for (int64_t i = 0; i < least(count, LISTED_COLUMNS); i++) {
        if (i) append_text(text, capacity, ", ");
        name_column(self, indices[i], text, capacity);
    }
    if (count > LISTED_COLUMNS)
        append_text(text, capacity, " and %" PRId64 " more", count - LISTED_COLUMNS);
}

typedef enum selection { WITH_NUMBERS, UNCHOSEN_INDICES, UNCHOSEN_OTHERS } selection;

static void list_selection(survey *self, selection which, const char *before, const char *after,
                           char *text, size_t capacity) {
    int64_t indices[LISTED_COLUMNS], count = 0;
    for (int64_t i = 0; i < self->plan->width; i++) {
        const column *each = &self->columns[i];
        const bool selected[] = {each->numeric, !each->chosen && each->numeric,
                                 !each->numeric && each->filled};
        if (selected[which] && count++ < LISTED_COLUMNS) indices[count - 1] = i;
    }
    if (count == 0) return;
    append_text(text, capacity, "%scolumn%s ", before, plural(count));
    list_columns(self, indices, count, text, capacity);
    append_text(text, capacity, "%s", after);
}

static swm_status choose_by_title(survey *self, const char *name, swm_error *error) {
    title_search search = {.table = self, .name = name, .column = -1};
    for (int attempt = 0; attempt < 2 && search.column == -1; attempt++) {
        search.compare = attempt ? strcasecmp : strcmp;
        const swm_status status = walk(self, match_title, &search, error);
        if (status != SWM_CANCELLED) TRY(status);
    }
    if (search.column >= 0) return choose(self, search.column, error);
    char known[700] = "";
    list_selection(self, WITH_NUMBERS, "; it has numbers in ", "", known, sizeof known);
    return bad_call(error, "%s the title '%s'%s",
                    search.column == -1 ? "no column has" : "several columns have", name, known);
}

/* A number, a range such as 2-5, or a title. */
static swm_status choose_item(survey *self, const char *item, swm_error *error) {
    char *end;
    const int64_t first = strtoll(item, &end, 10);
    const int64_t last = *end == '-' ? strtoll(end + 1, &end, 10) : first;
    if (end == item || *end || first < 0 || last < first) return choose_by_title(self, item, error);
    for (int64_t number = first; number <= last; number++) TRY(choose(self, number - 1, error));
    return SWM_OK;
}

static swm_status choose_wanted(survey *self, const char *wanted, swm_error *error) {
    do {
        wanted += strspn(wanted, " ");
        const size_t length = strcspn(wanted, ",");
        char *item = strndup(wanted, length);
        if (!item) return no_memory(error);
        const swm_status status = choose_item(self, item, error);
        free(item);
        TRY(status);
        wanted += length;
    } while (*wanted++);
    return SWM_OK;
}

static swm_status choose_by_default(survey *self, swm_error *error) {
    for (int with_indices = 0; with_indices < 2 && self->plan->count == 0; with_indices++)
        for (int64_t i = 0; i < self->plan->width; i++)
            if (self->columns[i].numeric && (with_indices || !is_index(self, &self->columns[i])))
                TRY(choose(self, i, error));
    return SWM_OK;
}

static void write_note(survey *self, bool by_default, char *note, size_t capacity) {
    const table_plan *plan = self->plan;
    append_text(note, capacity, "read column%s ", plural(plan->count));
    list_columns(self, plan->columns, plan->count, note, capacity);
    append_text(note, capacity, " from line %" PRId64 " on%s", plan->first_line,
                plan->decimal_comma ? ", with decimal commas" : "");
    if (plan->separator == ';' && self->points && !self->sure_points)
        append_text(note, capacity, "; warning: points are taken to mark decimals, not thousands");
    if (self->numbers_in_titles)
        append_text(note, capacity,
                    "; warning: line %" PRId64 " holds numbers, but is taken as titles",
                    self->title_lines[1]);
    if (!by_default) return;
    list_selection(self, UNCHOSEN_INDICES, "; left out ", " as a time or index", note, capacity);
    list_selection(self, UNCHOSEN_OTHERS, "; left out ", " as mostly not numbers", note, capacity);
}

static swm_status make_plan(survey *self, reader *in, swm_error *error) {
    const char *wanted = in->options.columns;
    table_plan *plan = self->plan;
    TRY(find_separator(self, wanted, error));
    TRY(walk(self, study_row, self, error));
    if (!plan->first_line)
        return bad_file(error, "no column of its first 1,000 rows holds plain numbers, between "
                               "commas, semicolons or tabs");
    TRY(settle_decimal_mark(self, error));
    plan->columns = calloc((size_t)plan->width, sizeof *plan->columns);
    if (!plan->columns) return no_memory(error);
    TRY(wanted ? choose_wanted(self, wanted, error) : choose_by_default(self, error));
    write_note(self, !wanted, in->about.note, sizeof in->about.note);
    return SWM_OK;
}

swm_status survey_table(reader *in, const char *head, int64_t bytes, bool whole, table_plan *plan,
                        swm_error *error) {
    survey self = {.head = head, .bytes = bytes, .whole = whole, .plan = plan};
    const swm_status status = make_plan(&self, in, error);
    free(self.columns);
    return status;
}
