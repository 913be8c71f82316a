/* What the parts of the CSV reader share. */
#ifndef FORMATS_TABLE_H
#define FORMATS_TABLE_H

#include "reader.h"
#include "spacing.h"

#include <csv.h>
#include <string.h>

/* ---- csv_cells.c: text to rows, and cells to numbers ---- */

typedef struct row {
    int64_t line; /* on which it begins, from 1 */
    int64_t count;
    const char *cells; /* one string after another */
    bool unfinished;   /* the text ends with no line end */
} row;

static inline const char *next_cell(const char *cell) { return cell + strlen(cell) + 1; }

/* "" if the row lacks it, or is NULL. */
const char *cell_at(const row *found, int64_t column);

/* Gets every row that is not blank. */
typedef swm_status row_function(void *user, const row *found, swm_error *error);

typedef struct splitter {
    struct csv_parser parser;
    row_function *take;
    void *user;
    row current;
    char *text;
    size_t used, capacity;
    int64_t inner_lines; /* line ends within the current row's quotes */
    char separator;
    bool after_return;
    swm_status status;
    swm_error *error;
} splitter;

/* Spaces as the separator may come in runs. */
void splitter_open(splitter *rows, char separator, row_function *take, void *user);
/* `last`: the text ends after these bytes. */
swm_status splitter_feed(splitter *rows, const char *text, int64_t bytes, bool last,
                         swm_error *error);
void splitter_close(splitter *rows);

typedef enum cell_kind {
    CELL_EMPTY,
    CELL_WORD,
    CELL_DATE,   /* or a time of day */
    CELL_IMPURE, /* a number and something after it, as 1.5 mV */
    CELL_NUMBER,
    CELL_IN_THOUSANDS /* as 1 234,5 */
} cell_kind;

typedef struct cell_value {
    cell_kind kind;
    double number;
    char mark;   /* its decimal mark, or 0 */
    bool unsure; /* the mark may as well separate thousands, as in 1,234 */
} cell_value;

/* Numbers in thousands count too, so that they are refused rather than passed over. */
static inline bool holds_number(cell_kind kind) {
    return kind == CELL_NUMBER || kind == CELL_IN_THOUSANDS;
}

cell_value read_cell(const char *cell);
/* The first cell of a row that is not empty. */
const char *first_filled(const row *found);
/* The start of a cell, fit to be shown in a message. Returns `shown`. */
const char *show_cell(const char *cell, char shown[40]);

/* ---- csv_words.c: what the text in a cell says ---- */

typedef enum title_kind {
    TITLE_OTHER,
    TITLE_VAGUE, /* such as t, ms or Sample, which may be a time or index, or a channel */
    TITLE_TIME   /* or an index */
} title_kind;

title_kind classify_title(const char *cell);
/* Such as Index or Sample, but not Sample time. */
bool names_index(const char *cell);
/* What a spreadsheet or a logger leaves where a number should be, such as n/a. */
bool is_failed_number(const char *cell);
/* Such as Total. */
bool begins_summary(const char *cell);

/* ---- csv_head.c: the first rows, and the separator that parts them ---- */

enum { SURVEYED_ROWS = 1000 };

typedef struct head_row {
    row text;
    bool is_preamble; /* a remark that begins with #, or a line above those of --lines */
} head_row;

typedef struct table_head {
    char separator;
    head_row rows[SURVEYED_ROWS];
    int count;
    int64_t width; /* the cells in the longest row */
    char *cells;
} table_head;

/* `whole`: the file ends with `text`. `head` starts zeroed; free its `cells` even if this fails. */
swm_status split_head(const char *text, int64_t bytes, bool whole, const read_options *options,
                      table_head *head, swm_error *error);

/* ---- csv_survey.c: where the data begins, and which rows are its titles ---- */

#define NO_NUMBERS                                                                                 \
    "no column of its first 1,000 rows holds plain numbers, between commas, semicolons, tabs or "  \
    "spaces"

typedef struct table_outline {
    const table_head *head;
    /* For each column: CELL_NUMBER or CELL_DATE if most rows have that there, else CELL_EMPTY. */
    cell_kind *usual;
    int64_t usual_count;       /* of the columns that have a usual kind */
    int first;                 /* the first row of data */
    const row *titles, *units; /* NULL if there is no such row */
} table_outline;

/* Free the outline's `usual` even if this fails. */
swm_status outline_table(const table_head *head, const read_options *options,
                         table_outline *outline, swm_error *error);

/* ---- csv_columns.c: which columns to read, and how to tell if later rows prove that wrong ---- */

typedef enum column_role {
    COLUMN_IGNORED,
    COLUMN_READ,
    COLUMN_TIME, /* it must hold no word, which would mark a row that is not data */
    COLUMN_COPY, /* it must stay equal to the time column */
    COLUMN_TEXT  /* it must hold no number */
} column_role;

typedef struct table_plan {
    char separator;
    bool decimal_comma;
    int64_t first_line; /* of the data */
    int64_t width;
    column_role *roles; /* for each column; the caller frees it */
    bool *tells_time;   /* for each column: it is a time or index, and is not read; as `roles` */
    int64_t *columns;   /* those to read, from 0; the caller frees it */
    int64_t count;
    int64_t time_column; /* the first one of numbers that is left out as a time, or -1 */
    bool time_must_rise; /* only its rise says that it is one */
    bool is_provisional; /* a few more rows could change the plan, or the failure to make one */
} table_plan;

/* Writes the reader's note and identity. */
swm_status plan_table(reader *in, const table_outline *outline, table_plan *plan, swm_error *error);

/* ---- csv_times.c: the step of the time column ---- */

typedef struct time_column {
    int64_t column; /* -1 if the table has none */
    bool is_index, is_unreadable, lacks_unit;
    swm_unit unit;         /* none if its values give no ruler */
    double offset, factor; /* turn its values into that unit */
    bool has_moments;
    moment origin; /* the first of them */
    double finest; /* the worth of the last digit in the longest fraction */
    int digits;    /* the most that are significant */
    spacing run;
    int64_t rows, last_line; /* that are known, and the last line of the first rows */
    int64_t uneven_line;
} time_column;

void start_times(time_column *self, int64_t column);
/* `index` counts the rows of data. */
void add_time(time_column *self, int64_t index, const row *found);
/* Finds the column, and takes its first rows. */
void choose_times(const table_outline *outline, const table_plan *plan, time_column *best);
/* Takes the rest of a file that is not live. */
swm_status survey_times(const reader *in, char separator, time_column *times, swm_error *error);
/* Gives the records their ruler, or the reason why they have none. */
void follow_times(reader *in, const time_column *times);

#endif
