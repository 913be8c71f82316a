/* The step of a table's time column. The first rows propose it, and the rest of the file is looked
 * over before any work, since a result cannot be taken back once a gap turns up. */
#include "rulers.h"
#include "table.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

/* A gap shifts every later row, so a few rows show it as well as all would. */
enum { PIECE_BYTES = 1 << 18, ROWS_APART = 64 };

/* ---- Times in cells ---- */

/* Programs drop a number's last zeros, so the longest numbers of a column show its precision. */
static double count_digits(time_column *self, const char *cell, double number) {
    int decimals = 0, significant = 0;
    bool after_mark = false;
    for (; *cell && *cell != 'e' && *cell != 'E'; cell++) {
        after_mark |= *cell == '.' || *cell == ',';
        if (!isdigit((unsigned char)*cell)) continue;
        decimals += after_mark;
        significant += significant || *cell != '0';
    }
    const double place = (*cell ? strtod(cell + 1, NULL) : 0) - decimals;
    if (significant) self->finest = fmin(self->finest, pow(10, place));
    self->digits = (int)greatest(self->digits, significant);
    const double by_digits =
        number != 0 ? pow(10, floor(log10(fabs(number))) + 1 - self->digits) : 0;
    return fmin(pow(10, place), fmax(self->finest, by_digits));
}

void start_times(time_column *self, int64_t column) {
    *self = (time_column){.column = column, .factor = 1, .finest = INFINITY};
}

void add_time(time_column *self, int64_t index, const row *found) {
    const char *cell = cell_at(found, self->column);
    const cell_value value = read_cell(cell);
    moment when;
    if (value.kind == CELL_NUMBER && isfinite(value.number)) {
        add_position(&self->run, index, value.number, count_digits(self, cell, value.number));
    } else if (value.kind == CELL_DATE && read_moment(cell, &when)) {
        if (self->run.count == 0) self->origin = when;
        self->has_moments = true;
        self->finest = fmin(self->finest, when.grain);
        add_position(&self->run, index,
                     when.day - self->origin.day + (when.seconds - self->origin.seconds),
                     self->finest);
    } else {
        self->run.is_uneven = self->is_unreadable = true;
    }
    if (self->run.is_uneven && !self->uneven_line) self->uneven_line = found->line;
}

/* The first pass learns the precision. */
static void add_first_rows(time_column *self, const table_outline *outline) {
    const table_head *head = outline->head;
    for (int pass = 0; pass < 2; pass++) {
        self->run = (spacing){0};
        self->uneven_line = 0;
        for (int i = outline->first; i < head->count; i++)
            add_time(self, i - outline->first, &head->rows[i].text);
    }
}

/* ---- What a column's title says ---- */

/* As in "Time (ms)", "t[s]", "time_us" or "Second". */
static bool find_unit(const char *title, swm_unit *unit, double *factor) {
    static const char gaps[] = " #_/,*()[]\xef\xbc\x88\x89"; /* the last are wide brackets */
    bool is_found = false;
    for (size_t length; *(title += strspn(title, gaps)); title += length) {
        char word[24] = "";
        length = strcspn(title, gaps);
        APPEND(word, "%.*s", (int)length, title);
        const char *symbol = strcmp(word, "\xb5s") == 0 ? "us" : word; /* Latin-1's micro */
        is_found |= read_unit(symbol, unit, factor);
    }
    return is_found;
}

typedef enum column_meaning { MEANS_INDEX, MEANS_UNKNOWN, MEANS_QUANTITY } column_meaning;

static column_meaning find_meaning(time_column *self, const table_outline *outline) {
    const char *title = cell_at(outline->titles, self->column);
    const char *unit = cell_at(outline->units, self->column);
    self->unit = SWM_SECONDS;
    if (self->has_moments || find_unit(unit, &self->unit, &self->factor) ||
        find_unit(title, &self->unit, &self->factor))
        return MEANS_QUANTITY;
    if (names_index(title) || names_index(unit)) return MEANS_INDEX;
    /* As seconds these would be thousands of years, so they are in some unit that is not named. */
    self->lacks_unit = fabs(self->run.first) >= 1e11;
    if (self->lacks_unit) return MEANS_UNKNOWN;
    const bool is_nameless = !*title || strcasecmp(title, "x") == 0;
    if (is_nameless && even_step(&self->run) == 1 && self->finest >= 1) return MEANS_INDEX;
    const bool has_other_unit =
        strpbrk(title, "([") || (*unit && classify_title(unit) == TITLE_OTHER);
    return !has_other_unit && (is_nameless || classify_title(title) != TITLE_OTHER) ? MEANS_QUANTITY
                                                                                    : MEANS_UNKNOWN;
}

/* The number under a title, in the row of units or else in the first row of data. */
static double find_setting(const table_outline *outline, const char *name) {
    const table_head *head = outline->head;
    for (int i = 0; i < outline->first; i++) {
        const row *titles = &head->rows[i].text;
        const char *cell = titles->cells;
        for (int64_t column = 0; column < titles->count; column++, cell = next_cell(cell)) {
            if (strcasecmp(cell, name) != 0) continue;
            const cell_value value = read_cell(cell_at(&head->rows[i + 1].text, column));
            if (value.kind == CELL_NUMBER) return value.number;
        }
    }
    return NAN;
}

/* Of several, the best is even, and is a time rather than an index. */
void choose_times(const table_outline *outline, const table_plan *plan, time_column *best) {
    int best_score = -1, tried = 0;
    start_times(best, -1);
    for (int64_t i = 0; i < plan->width && tried < ROWS_APART; i++) {
        if (!plan->tells_time[i]) continue;
        time_column each;
        tried++;
        start_times(&each, i);
        add_first_rows(&each, outline);
        column_meaning meaning = find_meaning(&each, outline);
        const double start = find_setting(outline, "Start"),
                     step = find_setting(outline, "Increment");
        if (meaning == MEANS_INDEX && isfinite(start) && step > 0) {
            meaning = MEANS_QUANTITY;
            each.offset = start;
            each.factor = step;
        }
        each.is_index = meaning == MEANS_INDEX;
        if (meaning != MEANS_QUANTITY) each.unit = SWM_NO_UNIT;
        const int score = 2 * (int)meaning + (even_step(&each.run) != 0);
        if (score > best_score) *best = each, best_score = score;
    }
    best->rows = outline->head->count - outline->first;
    best->last_line = outline->head->rows[outline->head->count - 1].text.line;
}

/* ---- The rest of the file ---- */

typedef struct scan {
    time_column *times;
    splitter cells;
    char blanks[8]; /* all that a blank row may hold */
    int64_t line;
    int64_t index; /* of the row that is being split */
} scan;

static swm_status take_time(void *user, const row *found, swm_error *error) {
    (void)error;
    scan *self = user;
    add_time(self->times, self->index, &(row){self->line, found->count, found->cells, false});
    return SWM_OK;
}

static swm_status look_at_row(scan *self, const char *text, int64_t bytes, swm_error *error) {
    self->index = self->times->rows - 1;
    if (self->index <= self->times->run.last_index) return SWM_OK;
    TRY(splitter_feed(&self->cells, text, bytes, false, error));
    return splitter_feed(&self->cells, "\n", 1, false, error);
}

/* Takes the lines that end in a piece, and gives their bytes. The last row is always looked at. */
static swm_status scan_piece(scan *self, const reader *in, const char *text, int64_t *bytes,
                             bool is_last, swm_error *error) {
    const char *end = text + *bytes, *at = text, *latest = NULL, *latest_end = NULL;
    const char line_end = memchr(text, '\n', (size_t)*bytes) ? '\n' : '\r';
    const int64_t last_line = in->options.lines.last ? in->options.lines.last : INT64_MAX;
    for (const char *stop; at < end && self->line < last_line; at = stop + (stop < end)) {
        stop = memchr(at, line_end, (size_t)(end - at));
        if (!stop && !is_last) break;
        if (!stop) stop = end;
        if (++self->line <= self->times->last_line || at + strspn(at, self->blanks) >= stop)
            continue;
        latest = at, latest_end = stop;
        if (self->times->rows++ % ROWS_APART == 0) TRY(look_at_row(self, at, stop - at, error));
    }
    *bytes = at - text;
    return latest ? look_at_row(self, latest, latest_end - latest, error) : SWM_OK;
}

static swm_status scan_file(scan *self, const reader *in, swm_error *error) {
    char *text = NULL;
    swm_status status = SWM_OK;
    int64_t room = PIECE_BYTES, got = room, used = 1;
    for (int64_t offset = 0; status == SWM_OK && got == room && !self->times->run.is_uneven;
         offset += used) {
        if (!used && self->line == in->options.lines.last && self->line) break;
        if (!used) room *= 2; /* a line is longer than the piece */
        char *grown = room <= 256 * MEBIBYTE ? realloc(text, (size_t)room + 1) : NULL;
        status =
            grown ? read_at(in->fd, text = grown, offset, 0, room, &got, error) : no_memory(error);
        if (status != SWM_OK) break;
        text[used = got] = '\0';
        status = scan_piece(self, in, text, &used, got < room, error);
        /* The reader meets a fault in the text too, once it has given the rows before it. */
        if (status == SWM_ERROR_DATA) self->times->run.is_uneven = true, status = SWM_OK;
    }
    free(text);
    return status;
}

swm_status survey_times(const reader *in, char separator, time_column *times, swm_error *error) {
    if (in->live || !times->unit || even_step(&times->run) == 0) return SWM_OK;
    scan self = {.times = times, .blanks = {' ', '\t', '\r', '\x1a', separator}};
    splitter_open(&self.cells, separator, take_time, &self);
    const swm_status status = scan_file(&self, in, error);
    splitter_close(&self.cells);
    return status;
}

void follow_times(reader *in, const time_column *times) {
    metadata *about = &in->about;
    const spacing *run = &times->run;
    const double start = times->offset + run->first * times->factor;
    const double step = times->unit ? even_step(run) * times->factor : 0;
    char cause[96] = "";
    about->is_dated = times->origin.is_dated;
    about->epoch = times->origin.day + times->origin.seconds;
    set_ruler(in, RECORDS, times->unit, start, step);
    if (times->unit == SWM_SECONDS && run->count && !in->live)
        set_own_times(in, RECORDS, start, step, times->rows, spacing_error(run) * times->factor);
    if (step != 0) return;
    APPEND(cause, "%s",
           times->is_index        ? "is an index, with no Start and Increment beside the titles"
           : times->lacks_unit    ? "is too great to be in seconds, and its title names no unit"
           : !times->unit         ? "has a title that names no unit of time, length or frequency"
           : times->is_unreadable ? "holds a time that is neither a number nor as in ISO 8601"
           : run->count < 2       ? "has only one time"
                                  : "is uneven");
    if (times->unit && times->uneven_line) APPEND(cause, ", by line %" PRId64, times->uneven_line);
    APPEND(about->why_no_ruler[RECORDS], "column %" PRId64 " %s", times->column + 1, cause);
}
