/* Reads the rows of a CSV file as records of f64. */
#include "table.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define BYTE_ORDER_MARK "\ufeff"

enum { PIECE_BYTES = 1 << 16, LONGEST_HEAD = 1 << 24, HEAD_LINES = 1100, LEAST_LINES = 20 };

static const double patience = 0.5; /* the seconds that the rows of a slow pipe wait for more */

typedef struct table_reader {
    table_plan plan;
    splitter rows;
    const char **cells; /* of the present row */
    char *titles;       /* those of the columns, one string after another; or NULL */
    int64_t title_count;
    const char **chosen_titles; /* those of the columns that are read */
    time_column times;
    char *text; /* the head of the file at first, and then each piece */
    int64_t bytes, fed, records;
    double last_time;
    bool text_ended, finished;
    bool is_hasty;     /* the plan was made from the few rows that a slow pipe had given */
    swm_error failure; /* which waits until the rows before it have been read */
} table_reader;

static swm_status refuse_text(const char *cell, swm_error *error) {
    char shown[40];
    return bad_file(error, "'%s' is not a number; --columns and --lines choose what to read",
                    show_cell(cell, shown));
}

static swm_status convert_cell(const table_plan *plan, const char *cell, double *number,
                               swm_error *error) {
    const cell_value value = read_cell(cell);
    char shown[40];
    *number = value.number;
    if (value.kind != CELL_EMPTY && !holds_number(value.kind)) return refuse_text(cell, error);
    if (value.kind == CELL_IN_THOUSANDS)
        return bad_file(error, "'%s' has its thousands marked; save the numbers with no grouping",
                        show_cell(cell, shown));
    if (plan->decimal_comma ? value.mark == '.' && value.unsure
                            : value.mark == ',' && (value.unsure || plan->separator == ','))
        return bad_file(error,
                        "the '%c' in '%s' may mark decimals or thousands; save the numbers "
                        "with no grouping",
                        value.mark, show_cell(cell, shown));
    return SWM_OK;
}

static swm_status blame_cell(const row *found, int64_t column, swm_error *error) {
    char place[64] = "";
    APPEND(place, "line %" PRId64 ", column %" PRId64, found->line, column + 1);
    return blame(place, SWM_ERROR_DATA, error);
}

static swm_status refuse_late_number(const table_reader *self, int64_t column, swm_error *error) {
    const char *title = column < self->title_count ? self->titles : "";
    char shown[40];
    for (int64_t i = 0; i < column && column < self->title_count; i++) title = next_cell(title);
    return bad_file(error,
                    "the column%s%s has no number above, but has one here; say with "
                    "--columns which to read",
                    *title ? " " : "", show_cell(title, shown));
}

/* The first rows decided which columns are left out, and a later row may prove them wrong. */
static swm_status check_left_out(table_reader *self, int64_t column, swm_error *error) {
    const table_plan *plan = &self->plan;
    const char *cell = self->cells[column];
    if (plan->roles[column] == COLUMN_TEXT && holds_number(read_cell(cell).kind))
        return refuse_late_number(self, column, error);
    if (plan->roles[column] == COLUMN_TIME && !isdigit((unsigned char)cell[*cell == '-']) &&
        read_cell(cell).kind == CELL_WORD)
        return refuse_text(cell, error);
    if (plan->roles[column] == COLUMN_COPY && strcmp(cell, self->cells[plan->time_column]) != 0 &&
        *cell && read_cell(cell).number != read_cell(self->cells[plan->time_column]).number)
        return bad_file(error,
                        "it was equal to the time until here; say with --columns which to read");
    /* A slow pipe had fewer rows to judge by than a file would. */
    if (column == plan->time_column && plan->time_must_rise && self->is_hasty &&
        self->records < SURVEYED_ROWS) {
        const double time = read_cell(cell).number;
        if (self->records && !(time > self->last_time))
            return bad_file(error,
                            "it rose like a time until here; say with --columns which to read");
        self->last_time = time;
    }
    return SWM_OK;
}

static swm_status index_cells(table_reader *self, const row *found, swm_error *error) {
    const char *cell = found->cells;
    for (int64_t i = found->count; i < self->plan.width; i++) self->cells[i] = "";
    for (int64_t i = 0; i < found->count; i++, cell = next_cell(cell)) {
        if (i < self->plan.width) {
            self->cells[i] = cell;
        } else if (read_cell(cell).kind == CELL_NUMBER) {
            set_error(error, SWM_ERROR_DATA, "the row has more numbers than those above it");
            return blame_cell(found, i, error);
        }
    }
    return SWM_OK;
}

/* A row may lack its last cells, unless it is the stump of a row, or a remark. */
static swm_status check_reach(reader *in, const row *found, swm_error *error) {
    const table_plan *plan = &((const table_reader *)in->state)->plan;
    int64_t missing = 0;
    for (int64_t i = 0; i < plan->count; i++) missing += plan->columns[i] >= found->count;
    double number;
    if (missing && found->unfinished && in->live) /* failing would lose the rows before it */
        in->cut_line = found->line;
    else if (missing == plan->count && convert_cell(plan, found->cells, &number, error) != SWM_OK)
        return blame_cell(found, 0, error);
    else if (missing && found->unfinished)
        return bad_file(error, "it is cut off within line %" PRId64, found->line);
    else if (missing && plan->separator == ' ')
        return bad_file(error, "line %" PRId64 " lacks a cell, and spaces do not show which",
                        found->line);
    return SWM_OK;
}

static swm_status convert_row(table_reader *self, const row *found, double *numbers,
                              swm_error *error) {
    const table_plan *plan = &self->plan;
    for (int64_t column = 0; column < plan->width; column++)
        if (plan->roles[column] != COLUMN_READ && check_left_out(self, column, error) != SWM_OK)
            return blame_cell(found, column, error);
    for (int64_t i = 0; i < plan->count; i++)
        if (convert_cell(plan, self->cells[plan->columns[i]], &numbers[i], error) != SWM_OK)
            return blame_cell(found, plan->columns[i], error);
    self->records++;
    return SWM_OK;
}

/* A pipe cannot be looked over beforehand. */
static void watch_times(reader *in, table_reader *self, const row *found) {
    time_column *times = &self->times;
    if (!in->live || !times->unit || times->run.is_uneven || self->records < times->rows ||
        in->about.rulers[RECORDS].step == 0 || in->options.steps[RECORDS].step != 0)
        return;
    add_time(times, self->records, found);
    if (times->run.is_uneven) in->uneven_line = found->line;
}

static swm_status take_row(void *user, const row *found, swm_error *error) {
    reader *in = user;
    table_reader *self = in->state;
    const line_range *lines = &in->options.lines;
    char shown[40];
    if (found->line < self->plan.first_line) return SWM_OK;
    if (lines->last && found->line > lines->last) return SWM_CANCELLED;
    if (!lines->first && begins_summary(first_filled(found)))
        return bad_file(error,
                        "line %" PRId64
                        " begins with '%s', so it may sum up the others; give --lines %" PRId64
                        "-%" PRId64 " to stop above it, or --lines %" PRId64 "- if it is data",
                        found->line, show_cell(first_filled(found), shown), self->plan.first_line,
                        greatest(found->line - 1, self->plan.first_line), self->plan.first_line);
    TRY(index_cells(self, found, error));
    TRY(check_reach(in, found, error));
    if (in->cut_line) return SWM_OK;
    watch_times(in, self, found);
    const int64_t before = in->slab.filled;
    TRY(size_slab(in, before + in->layout.record_stride, error));
    const swm_status status = convert_row(self, found, (void *)(in->slab.data + before), error);
    if (status != SWM_OK) in->slab.filled = before;
    return status;
}

static swm_status refill(reader *in, swm_error *error) {
    table_reader *self = in->state;
    while (in->slab.filled == 0 && !self->finished && !in->waiting) {
        if (self->fed == self->bytes && !self->text_ended) {
            self->fed = 0;
            TRY(read_available(in, self->text, PIECE_BYTES, &self->bytes, &self->text_ended,
                               error));
            in->waiting = self->bytes < PIECE_BYTES && !self->text_ended;
        }
        /* A short row gives as many values as a long one, so wide tables take small bites. */
        const int64_t bite = greatest(MEBIBYTE / self->plan.count, 2);
        const int64_t bytes = least(least(self->bytes - self->fed, PIECE_BYTES), bite);
        self->finished = self->text_ended && self->fed + bytes == self->bytes;
        const swm_status status = splitter_feed(&self->rows, self->text + self->fed, bytes,
                                                self->finished, &self->failure);
        self->fed += bytes;
        self->finished |= status != SWM_OK;
        in->waiting &= !self->finished;
    }
    if (in->slab.filled > 0 || self->failure.status == SWM_OK) return SWM_OK;
    return (*error = self->failure).status;
}

static swm_status keep_titles(table_reader *self, const row *titles, swm_error *error) {
    const char *end = titles->cells;
    for (int64_t i = 0; i < titles->count; i++) end = next_cell(end);
    self->titles = malloc((size_t)(end - titles->cells) + 1);
    if (!self->titles) return no_memory(error);
    memcpy(self->titles, titles->cells, (size_t)(end - titles->cells));
    self->title_count = titles->count;
    return SWM_OK;
}

static void forget_plan(table_reader *self) {
    free(self->plan.columns);
    free(self->plan.roles);
    free(self->plan.tells_time);
    free(self->titles);
    self->plan = (table_plan){.is_provisional = true};
    self->titles = NULL;
    self->title_count = 0;
}

static swm_status survey_head(reader *in, table_reader *self, swm_error *error) {
    table_head head = {0};
    table_outline outline = {0};
    forget_plan(self);
    *in->about.note = *in->about.warning = '\0';
    free(in->identity.lines);
    in->identity = (identity){0};
    self->fed = self->bytes >= 3 && memcmp(self->text, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
    swm_status status = split_head(self->text + self->fed, self->bytes - self->fed,
                                   self->text_ended, &in->options, &head, error);
    if (status == SWM_OK) status = outline_table(&head, &in->options, &outline, error);
    if (status == SWM_OK) status = plan_table(in, &outline, &self->plan, error);
    if (status == SWM_OK && outline.titles) status = keep_titles(self, outline.titles, error);
    if (status == SWM_OK) choose_times(&outline, &self->plan, &self->times);
    free(outline.usual);
    free(head.cells);
    return status;
}

static bool ends_line(char character) { return character == '\n' || character == '\r'; }

/* Reads another piece of the head, and counts the lines that begin in it, other than remarks. */
static swm_status extend_head(reader *in, table_reader *self, int64_t *lines, int64_t *got,
                              swm_error *error) {
    char *grown = realloc(self->text, (size_t)self->bytes + PIECE_BYTES);
    if (!grown) return no_memory(error);
    self->text = grown;
    TRY(read_available(in, grown + self->bytes, PIECE_BYTES, got, &self->text_ended, error));
    for (int64_t i = greatest(self->bytes, 1); i < self->bytes + *got; i++)
        *lines += ends_line(grown[i - 1]) && !ends_line(grown[i]) &&
                  (grown[i] != '#' || in->options.lines.first);
    self->bytes += *got;
    return SWM_OK;
}

/* Surveys the first rows: fewer if they are very long, and from a slow pipe as few as will do. */
static swm_status find_plan(reader *in, table_reader *self, swm_error *error) {
    double deadline = INFINITY;
    int64_t lines = 0, surveyed = 0;
    while (!self->text_ended && lines < HEAD_LINES + in->options.lines.first &&
           self->bytes < (lines < LEAST_LINES ? 4 : 1) * (int64_t)LONGEST_HEAD) {
        int64_t got;
        TRY(extend_head(in, self, &lines, &got, error));
        if (got) deadline = fmin(deadline, swm_now() + patience);
        if (got == PIECE_BYTES || self->text_ended || self->bytes == surveyed ||
            swm_now() < deadline)
            continue;
        surveyed = self->bytes;
        const swm_status status = survey_head(in, self, error);
        self->is_hasty = !self->plan.is_provisional;
        if (self->is_hasty) return status;
    }
    return survey_head(in, self, error);
}

static void release(void *state) {
    table_reader *self = state;
    splitter_close(&self->rows);
    forget_plan(self);
    free((void *)self->cells);
    free((void *)self->chosen_titles);
    free(self->text);
}

static swm_status name_samples(reader *in, table_reader *self, swm_error *error) {
    const table_plan *plan = &self->plan;
    self->chosen_titles = (const char **)calloc((size_t)plan->count, sizeof *self->chosen_titles);
    if (!self->chosen_titles) return no_memory(error);
    char *title = self->titles;
    for (int64_t i = 0; i < plan->width; i++) {
        self->cells[i] = i < self->title_count ? title : "";
        if (i >= self->title_count) continue;
        make_printable(title);
        title += strlen(title) + 1;
    }
    for (int64_t i = 0; i < plan->count; i++)
        self->chosen_titles[i] = self->cells[plan->columns[i]];
    in->about.titles = self->chosen_titles;
    return SWM_OK;
}

static swm_status read_axes(reader *in, table_reader *self, swm_error *error) {
    if (self->titles) TRY(name_samples(in, self, error));
    if (self->times.column < 0) return SWM_OK;
    TRY(survey_times(in, self->plan.separator, &self->times, error));
    follow_times(in, &self->times);
    in->about.samples_are_separate = !self->times.is_index;
    return SWM_OK;
}

swm_status open_csv_reader(reader *in, swm_error *error) {
    table_reader *self = attach_state(in, sizeof *self, release);
    if (!self) return no_memory(error);
    TRY(find_plan(in, self, error));
    self->cells = (const char **)calloc((size_t)self->plan.width, sizeof *self->cells);
    if (!self->cells) return no_memory(error);
    splitter_open(&self->rows, self->plan.separator, take_row, in);
    in->layout = swm_layout_dense(SWM_F64, SWM_UNKNOWN, self->plan.count);
    in->bytes = SWM_UNKNOWN;
    in->refill = refill;
    return read_axes(in, self, error);
}
