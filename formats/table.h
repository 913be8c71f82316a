/* What the parts of the CSV reader share. */
#ifndef FORMATS_TABLE_H
#define FORMATS_TABLE_H

#include "reader.h"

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
    bool after_return;
    swm_status status;
    swm_error *error;
} splitter;

void splitter_open(splitter *rows, char separator, row_function *take, void *user);
/* `last`: the text ends after these bytes. */
swm_status splitter_feed(splitter *rows, const char *text, int64_t bytes, bool last,
                         swm_error *error);
void splitter_close(splitter *rows);

typedef struct cell_value {
    enum { CELL_EMPTY, CELL_TEXT, CELL_NUMBER, CELL_IN_THOUSANDS /* as 1 234,5 */ } kind;
    double number;
    char mark;   /* its decimal mark, or 0 */
    bool unsure; /* the mark may as well separate thousands, as in 1,234 */
} cell_value;

cell_value read_cell(const char *cell);
/* The start of a cell, fit to be shown in a message. Returns `shown`. */
const char *show_cell(const char *cell, char shown[40]);

/* ---- csv_survey.c: what the first rows say about the file ---- */

typedef struct table_plan {
    char separator;
    bool decimal_comma;
    int64_t first_line; /* of the data */
    int64_t width;      /* the cells in the longest of the first rows */
    int64_t *columns;   /* those to read, from 0; the caller frees it */
    int64_t count;
} table_plan;

/* `whole`: the file ends with `head`. Writes the reader's note. */
swm_status survey_table(reader *in, const char *head, int64_t bytes, bool whole, table_plan *plan,
                        swm_error *error);

#endif
