/* Every column that holds a number is read, but for times and for settings beside the data. */
#include "rulers.h"
#include "table.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

enum { LEAST_RISE = 16, LISTED_COLUMNS = 8 };

/* What the first rows of data have in a column. */
typedef struct column {
    const char *title, *unit; /* "" if it has none */
    int numbers, rises, falls;
    int labelled; /* the numbers that have a word to their left */
    double last;
    cell_kind first_kind; /* of the first cell that is not empty */
    bool in_last_row, is_time, is_copy;
} column;

typedef struct survey {
    const table_outline *outline;
    table_plan *plan;
    const head_row *rows; /* of data */
    int row_count;
    column *columns;
    int64_t points, sure_points, sure_commas, comma_line;
    const char *comma_cell;
} survey;

/* ---- What the columns hold ---- */

static const char *skip_remark_sign(const char *title) { return title + strspn(title, "# "); }

static void read_titles(survey *self) {
    const row *titles = self->outline->titles, *units = self->outline->units;
    const char *title = titles ? titles->cells : NULL, *unit = units ? units->cells : NULL;
    int64_t i = 0;
    do {
        const bool has_title = titles && i < titles->count, has_unit = units && i < units->count;
        self->columns[i].title = has_title ? skip_remark_sign(title) : "";
        self->columns[i].unit = has_unit ? skip_remark_sign(unit) : "";
        if (has_title) title = next_cell(title);
        if (has_unit) unit = next_cell(unit);
    } while (++i < self->plan->width);
}

static void count_mark(survey *self, const row *found, const char *cell, cell_value value) {
    self->points += value.mark == '.';
    self->sure_points += value.mark == '.' && !value.unsure;
    self->sure_commas += value.mark == ',' && !value.unsure;
    if (value.mark != ',' || self->comma_line) return;
    self->comma_line = found->line;
    self->comma_cell = cell;
}

static void study_row(survey *self, const row *found, bool is_last) {
    const char *cell = found->cells;
    cell_kind left = CELL_EMPTY;
    for (int64_t i = 0; i < found->count; i++, cell = next_cell(cell)) {
        column *each = &self->columns[i];
        const cell_value value = read_cell(cell);
        if (holds_number(value.kind)) {
            each->rises += each->numbers && value.number > each->last;
            each->falls += each->numbers && value.number < each->last;
            each->numbers++;
            each->labelled += left == CELL_WORD;
            each->last = value.number;
        }
        if (!each->first_kind) each->first_kind = value.kind;
        each->in_last_row = is_last && value.kind != CELL_EMPTY;
        if (self->outline->usual[i] == CELL_NUMBER) count_mark(self, found, cell, value);
        left = value.kind;
    }
}

static swm_status settle_decimal_mark(survey *self, swm_error *error) {
    table_plan *plan = self->plan;
    char shown[40];
    plan->decimal_comma = self->comma_line != 0;
    if (!self->comma_line || self->sure_commas || (plan->separator == ';' && !self->points))
        return SWM_OK;
    return bad_file(error,
                    "line %" PRId64 ": the comma in '%s' may mark decimals or thousands; "
                    "save the numbers with a decimal point and no grouping",
                    self->comma_line, show_cell(self->comma_cell, shown));
}

/* Some oscilloscopes list names and values beside the first rows. */
static bool holds_settings(const survey *self, int64_t index) {
    const column *values = &self->columns[index], *names = values - (index > 0);
    return values->numbers && values->labelled == values->numbers && !values->in_last_row &&
           !names->in_last_row;
}

/* A few rows that are longer than the titles and the first row have slipped or run together. */
static bool is_stray(const survey *self, int64_t index) {
    const row *titles = self->outline->titles;
    return !self->outline->usual[index] &&
           index >= greatest(self->rows->text.count, titles ? titles->count : 0);
}

static bool holds_numbers(const survey *self, int64_t index) {
    const column *each = &self->columns[index];
    return (each->numbers || each->first_kind == CELL_IMPURE) &&
           self->outline->usual[index] != CELL_DATE && !holds_settings(self, index) &&
           !is_stray(self, index);
}

/* ---- Times ---- */

static bool is_titled(const column *each, title_kind kind) {
    return classify_title(each->title) == kind ||
           (*each->unit && classify_title(each->unit) == kind);
}

static void find_copies(survey *self) {
    const int64_t time = self->plan->time_column;
    for (int64_t i = 0; i < self->plan->width; i++)
        self->columns[i].is_copy =
            !self->columns[i].is_time && self->columns[i].numbers == self->columns[time].numbers;
    for (const head_row *each = self->rows; each < self->rows + self->row_count; each++) {
        const char *cell = each->text.cells;
        if (time >= each->text.count) continue;
        for (int64_t i = 0; i < time; i++) cell = next_cell(cell);
        const cell_value expected = read_cell(cell);
        cell = each->text.cells;
        for (int64_t i = 0; i < each->text.count; i++, cell = next_cell(cell))
            if (self->columns[i].is_copy && expected.kind == CELL_NUMBER)
                self->columns[i].is_copy = read_cell(cell).number == expected.number;
    }
}

/* Returns whether more rows could not change the answer, if there are only a few. */
static bool find_times(survey *self) {
    table_plan *plan = self->plan;
    column *first = NULL;        /* of numbers */
    const column *titled = NULL; /* the first whose title says so */
    bool is_sure = true;
    for (int64_t i = plan->width - 1; i >= 0; i--) {
        column *each = &self->columns[i];
        each->is_time = each->first_kind && is_titled(each, TITLE_TIME);
        if (each->is_time) titled = each;
        if (holds_numbers(self, i)) first = each;
    }
    if (first && (!titled || titled > first) && self->outline->titles &&
        is_titled(first, TITLE_VAGUE)) {
        first->is_time = first->rises > 2 * first->falls;
        is_sure = first->is_time && first->rises > 1;
    } else if (first && !titled) {
        is_sure = first->rises + 1 < self->row_count;
        first->is_time = plan->time_must_rise = !is_sure && self->row_count >= LEAST_RISE;
    }
    for (int64_t i = plan->width - 1; i >= 0; i--)
        if (self->columns[i].is_time && self->columns[i].numbers) plan->time_column = i;
    if (plan->time_column >= 0) find_copies(self);
    for (column *each = self->columns; each < self->columns + plan->width; each++) {
        is_sure &= !each->is_copy;
        each->is_copy &= each->rises > 0; /* one value, or a constant, is equal by chance */
    }
    return is_sure;
}

/* ---- The columns to read ---- */

typedef bool column_test(const survey *self, int64_t index);

static void name_column(const survey *self, int64_t index, char *text, size_t capacity) {
    const column *each = &self->columns[index];
    char title[40], unit[40];
    append_text(text, capacity, "%" PRId64, index + 1);
    if (*each->title || *each->unit)
        append_text(text, capacity, " \"%s%s%s\"", show_cell(each->title, title),
                    *each->title && *each->unit ? " " : "", show_cell(each->unit, unit));
}

static void list_columns(const survey *self, const int64_t *indices, int64_t count, char *text,
                         size_t capacity) {
    append_text(text, capacity, "column%s ", plural(count));
    for (int64_t i = 0; i < least(count, LISTED_COLUMNS); i++) {
        if (i) append_text(text, capacity, ", ");
        name_column(self, indices[i], text, capacity);
    }
    if (count > LISTED_COLUMNS)
        append_text(text, capacity, " and %" PRId64 " more", count - LISTED_COLUMNS);
}

static void list_those(const survey *self, column_test *test, const char *before, const char *after,
                       char *text, size_t capacity) {
    int64_t indices[LISTED_COLUMNS], count = 0;
    for (int64_t i = 0; i < self->plan->width; i++)
        if (test(self, i) && count++ < LISTED_COLUMNS) indices[count - 1] = i;
    if (count == 0) return;
    append_text(text, capacity, "%s", before);
    list_columns(self, indices, count, text, capacity);
    append_text(text, capacity, "%s", after);
}

static swm_status choose(survey *self, int64_t index, swm_error *error) {
    table_plan *plan = self->plan;
    if (index < 0 || index >= plan->width)
        return bad_call(error, "it has no column %" PRId64 "; they go from 1 to %" PRId64,
                        index + 1, plan->width);
    if (plan->roles[index] == COLUMN_READ)
        return bad_call(error, "--columns has column %" PRId64 " twice", index + 1);
    plan->roles[index] = COLUMN_READ;
    plan->columns[plan->count++] = index;
    return SWM_OK;
}

/* The column with `name` in any row above the data: -1 for none, -2 for several. */
static int64_t find_title(const survey *self, const char *name,
                          int (*compare)(const char *, const char *)) {
    int64_t found = -1;
    for (const head_row *each = self->outline->head->rows; each < self->rows; each++) {
        const char *cell = each->text.cells;
        for (int64_t i = 0; i < least(each->text.count, self->plan->width);
             i++, cell = next_cell(cell)) {
            const bool is_column =
                self->columns[i].first_kind || &each->text == self->outline->titles;
            if (is_column &&
                (compare(cell, name) == 0 || compare(skip_remark_sign(cell), name) == 0))
                found = found == -1 || found == i ? i : -2;
        }
    }
    return found;
}

static swm_status choose_by_title(survey *self, const char *name, swm_error *error) {
    int64_t found = find_title(self, name, strcmp);
    if (found == -1) found = find_title(self, name, strcasecmp);
    if (found >= 0) return choose(self, found, error);
    char known[700] = "";
    list_those(self, holds_numbers, "; it has numbers in ", "", known, sizeof known);
    return bad_call(error, "%s the title '%s'%s",
                    found == -1 ? "no column has" : "several columns have", name, known);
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

static bool is_time(const survey *self, int64_t index) {
    return self->columns[index].is_time || self->columns[index].is_copy ||
           self->outline->usual[index] == CELL_DATE;
}

static swm_status choose_by_default(survey *self, swm_error *error) {
    table_plan *plan = self->plan;
    for (int with_times = 0; with_times < 2 && plan->count == 0; with_times++)
        for (int64_t i = 0; i < plan->width; i++)
            if (holds_numbers(self, i) && (with_times || !is_time(self, i)))
                TRY(choose(self, i, error));
    for (int64_t i = 0; i < plan->width; i++) {
        if (plan->roles[i] == COLUMN_READ) continue;
        if (self->columns[i].is_copy) plan->roles[i] = COLUMN_COPY;
        if (!is_time(self, i) && !holds_settings(self, i)) plan->roles[i] = COLUMN_TEXT;
    }
    return plan->count ? SWM_OK : bad_file(error, NO_NUMBERS);
}

/* ---- What the user is told ---- */

static bool is_left_out_time(const survey *self, int64_t index) {
    return self->plan->roles[index] != COLUMN_READ && is_time(self, index);
}

static bool is_left_out_text(const survey *self, int64_t index) {
    return self->plan->roles[index] != COLUMN_READ && !is_time(self, index) &&
           self->columns[index].first_kind;
}

static bool is_left_out_empty(const survey *self, int64_t index) {
    return *self->columns[index].title && !self->columns[index].first_kind;
}

static swm_status describe_plan(const survey *self, reader *in, swm_error *error) {
    const table_plan *plan = self->plan;
    char *note = in->about.note;
    const size_t capacity = sizeof in->about.note;
    append_text(note, capacity, "read ");
    list_columns(self, plan->columns, plan->count, note, capacity);
    append_text(note, capacity, " from line %" PRId64 " on%s", plan->first_line,
                plan->decimal_comma ? ", with decimal commas" : "");
    if (!in->options.columns) {
        list_those(self, is_left_out_time, "; left out ", " as a time or index", note, capacity);
        list_those(self, is_left_out_text, "; left out ", " as text or settings", note, capacity);
        list_those(self, is_left_out_empty, "; left out ", " as empty", note, capacity);
    }
    if (plan->separator == ';' && self->points && !self->sure_points)
        ADD_CLAUSE(in->about.warning, "points are taken to mark decimals, not thousands");
    for (int64_t i = 0; i < plan->count && self->outline->titles; i++) {
        const column *each = &self->columns[plan->columns[i]];
        TRY(identify(in, error, "the column \"%s%s%s\"", each->title, *each->unit ? " " : "",
                     each->unit));
    }
    return SWM_OK;
}

/* The one under every title that is read, or in brackets after each. */
static void find_value_unit(const survey *self, reader *in) {
    char common[sizeof in->about.value_unit] = "";
    for (int64_t i = 0; i < self->plan->count; i++) {
        const column *each = &self->columns[self->plan->columns[i]];
        const char *text = *each->unit ? each->unit : strpbrk(each->title, "([");
        char unit[sizeof common] = "";
        if (text) text += strspn(text, "([");
        if (text) APPEND(unit, "%.*s", (int)strcspn(text, ")]"), text);
        if (i == 0) APPEND(common, "%s", unit);
        if (strcmp(common, unit) != 0) *common = '\0';
    }
    set_value_unit(in, common);
}

static swm_status make_plan(survey *self, reader *in, swm_error *error) {
    table_plan *plan = self->plan;
    read_titles(self);
    for (int i = 0; i < self->row_count; i++)
        study_row(self, &self->rows[i].text, i + 1 == self->row_count);
    TRY(settle_decimal_mark(self, error));
    const bool is_sure = find_times(self) || in->options.columns;
    for (int64_t i = 0; i < plan->width && !in->options.lines.first; i++)
        if (is_time(self, i) && self->outline->usual[i]) plan->roles[i] = COLUMN_TIME;
    TRY(in->options.columns ? choose_wanted(self, in->options.columns, error)
                            : choose_by_default(self, error));
    plan->time_must_rise = plan->time_must_rise && !in->options.columns &&
                           plan->roles[plan->time_column] != COLUMN_READ;
    /* A few rows that begin with words may be settings, with the data still to come. */
    plan->is_provisional &= !is_sure || self->columns[0].first_kind == CELL_WORD;
    for (int64_t i = 0; i < plan->width; i++)
        plan->tells_time[i] = is_left_out_time(self, i) && !self->columns[i].is_copy;
    find_value_unit(self, in);
    return describe_plan(self, in, error);
}

swm_status plan_table(reader *in, const table_outline *outline, table_plan *plan,
                      swm_error *error) {
    const table_head *head = outline->head;
    survey self = {.outline = outline,
                   .plan = plan,
                   .rows = head->rows + outline->first,
                   .row_count = head->count - outline->first};
    *plan = (table_plan){.separator = head->separator,
                         .first_line = self.rows->text.line,
                         .width = head->width,
                         .time_column = -1,
                         .is_provisional = self.row_count < LEAST_RISE};
    self.columns = calloc((size_t)plan->width, sizeof *self.columns);
    plan->roles = calloc((size_t)plan->width, sizeof *plan->roles);
    plan->columns = calloc((size_t)plan->width, sizeof *plan->columns);
    plan->tells_time = calloc((size_t)plan->width, sizeof *plan->tells_time);
    const swm_status status = self.columns && plan->roles && plan->tells_time && plan->columns
                                  ? make_plan(&self, in, error)
                                  : no_memory(error);
    free(self.columns);
    return status;
}
