/* Reads the rows of a CSV file as records of f64. */
#include "table.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define BYTE_ORDER_MARK "\ufeff"

enum { PIECE_BYTES = 1 << 16, LONGEST_HEAD = 1 << 24, HEAD_LINES = 1100, LEAST_LINES = 20 };

typedef struct table_reader {
    table_plan plan;
    splitter rows;
    const char **cells; /* of the present row */
    char *text;         /* the head of the file at first, and then each piece */
    int64_t bytes, fed;
    bool text_ended, finished;
} table_reader;

static swm_status convert_cell(const table_plan *plan, const char *cell, double *number,
                               swm_error *error) {
    const cell_value value = read_cell(cell);
    char shown[40];
    *number = value.number;
    if (value.kind == CELL_TEXT)
        return bad_file(error, "'%s' is not a number", show_cell(cell, shown));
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

static swm_status index_cells(table_reader *self, const row *found, swm_error *error) {
    const char *cell = found->cells;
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
    return SWM_OK;
}

static swm_status take_row(void *user, const row *found, swm_error *error) {
    reader *in = user;
    table_reader *self = in->state;
    const table_plan *plan = &self->plan;
    if (found->line < plan->first_line) return SWM_OK;
    TRY(index_cells(self, found, error));
    TRY(check_reach(in, found, error));
    if (in->cut_line) return SWM_OK;
    const int64_t before = in->slab.filled;
    TRY(size_slab(in, before + in->layout.record_stride, error));
    double *numbers = (void *)(in->slab.data + before);
    for (int64_t i = 0; i < plan->count; i++) {
        const int64_t column = plan->columns[i];
        const char *cell = column < found->count ? self->cells[column] : "";
        if (convert_cell(plan, cell, &numbers[i], error) != SWM_OK)
            return blame_cell(found, column, error);
    }
    return SWM_OK;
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
        TRY(splitter_feed(&self->rows, self->text + self->fed, bytes, self->finished, error));
        self->fed += bytes;
    }
    return SWM_OK;
}

/* Reads enough for the survey: its rows, or fewer if they are very long. */
static swm_status read_head(reader *in, table_reader *self, swm_error *error) {
    for (int64_t lines = 0; !self->text_ended && lines < HEAD_LINES;) {
        if (self->bytes >= (lines < LEAST_LINES ? 4 : 1) * (int64_t)LONGEST_HEAD) break;
        char *grown = realloc(self->text, (size_t)self->bytes + PIECE_BYTES);
        if (!grown) return no_memory(error);
        self->text = grown;
        char *piece = grown + self->bytes;
        int64_t got;
        TRY(read_fully(in->fd, piece, PIECE_BYTES, &got, error));
        for (int64_t i = 1; i < got; i++)
            lines += strchr("\r\n", piece[i]) && !strchr("\r\n", piece[i - 1]);
        self->bytes += got;
        self->text_ended = got < PIECE_BYTES;
    }
    if (self->bytes >= 3 && memcmp(self->text, BYTE_ORDER_MARK, 3) == 0) self->fed = 3;
    return SWM_OK;
}

static void release(void *state) {
    table_reader *self = state;
    splitter_close(&self->rows);
    free(self->plan.columns);
    free((void *)self->cells);
    free(self->text);
}

swm_status open_csv_reader(reader *in, swm_error *error) {
    table_reader *self = attach_state(in, sizeof *self, release);
    if (!self) return no_memory(error);
    TRY(read_head(in, self, error));
    TRY(survey_table(in, self->text + self->fed, self->bytes - self->fed, self->text_ended,
                     &self->plan, error));
    self->cells = (const char **)calloc((size_t)self->plan.width, sizeof *self->cells);
    if (!self->cells) return no_memory(error);
    splitter_open(&self->rows, self->plan.separator, take_row, in);
    in->layout = swm_layout_dense(SWM_F64, SWM_UNKNOWN, self->plan.count);
    in->bytes = SWM_UNKNOWN;
    in->refill = refill;
    return SWM_OK;
}
