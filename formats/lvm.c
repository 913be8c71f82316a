/* LabVIEW's measurement text: a header, and then segments that each have a header, a row of titles
 * and rows of frames. A first pass counts the frames and looks over their times. */
#include "channels.h"
#include "rulers.h"
#include "table.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { PIECE_BYTES = 1 << 16 };

typedef struct lvm_channel {
    int64_t column, time_column;
    double start, step; /* X0 and Delta_X */
    char unit[32];
    bool is_over_time;
} lvm_channel;

typedef struct lvm_reader {
    splitter rows;
    char separator;
    enum { IN_HEADER, IN_FRAMES } part;
    bool in_special, is_surveyed, ended;
    int64_t offset, frames, segments;
    row starts, steps, units, dimensions, titles; /* of the first segment; they own their cells */
    lvm_channel *channels;
    const char **names, **cells;
    channel_choice chosen;
    time_column times;
    bool has_jump; /* a later segment does not begin where the one before it ends */
    char text[PIECE_BYTES];
} lvm_reader;

static size_t row_bytes(const row *found) {
    const char *end = found->cells;
    for (int64_t i = 0; i < found->count; i++) end = next_cell(end);
    return (size_t)(end - found->cells);
}

static swm_status keep_row(row *kept, const row *found, swm_error *error) {
    char *cells = malloc(row_bytes(found) + 1);
    if (!cells) return no_memory(error);
    free((void *)kept->cells);
    *kept = (row){found->line, found->count, memcpy(cells, found->cells, row_bytes(found)), false};
    return SWM_OK;
}

static void index_cells(const lvm_reader *self, const row *found) {
    const char *cell = found->cells;
    for (int64_t i = 0; i < self->titles.count; i++) {
        self->cells[i] = i < found->count ? cell : "";
        if (i < found->count) cell = next_cell(cell);
    }
}

static double number_in(const char *cell) {
    const cell_value value = read_cell(cell);
    return value.kind == CELL_NUMBER ? value.number : NAN;
}

/* A header gives each channel's setting in the channel's column. */
static void read_settings(lvm_reader *self, int64_t count) {
    lvm_channel *end = self->channels + count;
    index_cells(self, &self->starts);
    for (lvm_channel *each = self->channels; each < end; each++)
        each->start = number_in(self->cells[each->column]);
    index_cells(self, &self->steps);
    for (lvm_channel *each = self->channels; each < end; each++)
        each->step = number_in(self->cells[each->column]);
    index_cells(self, &self->units);
    for (lvm_channel *each = self->channels; each < end; each++)
        APPEND(each->unit, "%s", self->cells[each->column]);
    index_cells(self, &self->dimensions);
    for (lvm_channel *each = self->channels; each < end; each++)
        each->is_over_time =
            !*self->cells[each->column] || strcmp(self->cells[each->column], "Time") == 0;
}

static const lvm_channel *chosen_channel(const lvm_reader *self, int64_t index) {
    return &self->channels[self->chosen.indices[index]];
}

static swm_status take_titles(reader *in, lvm_reader *self, const row *found, swm_error *error) {
    TRY(keep_row(&self->titles, found, error));
    const size_t width = (size_t)found->count;
    self->channels = calloc(width, sizeof *self->channels);
    self->names = (const char **)calloc(2 * width, sizeof *self->names); /* all, and the chosen */
    self->cells = (const char **)calloc(width, sizeof *self->cells);
    if (!self->channels || !self->names || !self->cells) return no_memory(error);
    int64_t count = 0, times = 0;
    char *title = (char *)self->titles.cells;
    for (int64_t i = 0; i < found->count; i++, title += strlen(title) + 1) {
        make_printable(title);
        if (strcmp(title, "X_Value") == 0) times = i;
        if (i == times || strcmp(title, "Comment") == 0 || (!*title && i + 1 == found->count))
            continue;
        self->channels[count] = (lvm_channel){.column = i, .time_column = times};
        self->names[count++] = title;
    }
    if (count == 0) return bad_file(error, "line %" PRId64 " names no channel", found->line);
    read_settings(self, count);
    TRY(choose_channels(in->options.columns, self->names, count, &self->chosen, error));
    in->about.titles = self->names + width;
    for (int64_t i = 0; i < self->chosen.count; i++) {
        const char *name = self->names[width + (size_t)i] = self->names[self->chosen.indices[i]];
        const double step = chosen_channel(self, i)->step, first = chosen_channel(self, 0)->step;
        if (fabs(step - first) > 1e-6 * fabs(first))
            return bad_file(
                error, "its channels %s and %s have different rates; choose some with --columns",
                in->about.titles[0], name);
        TRY(identify(in, error, "the channel \"%s\"", name));
    }
    start_times(&self->times, chosen_channel(self, 0)->time_column);
    return SWM_OK;
}

static swm_status check_titles(const lvm_reader *self, const row *found, swm_error *error) {
    const char *title = found->cells, *first = self->titles.cells;
    bool is_same = found->count == self->titles.count;
    for (int64_t i = 0; is_same && i < found->count;
         i++, title = next_cell(title), first = next_cell(first)) {
        char shown[40], expected[40];
        is_same = strcmp(show_cell(title, shown), show_cell(first, expected)) == 0;
    }
    if (is_same) return SWM_OK;
    return bad_file(error, "the segment at line %" PRId64 " has other channels than the first",
                    found->line);
}

/* Many programs give every segment the same start, and mean that they follow each other. */
static void check_later_setting(lvm_reader *self, const row *found) {
    const lvm_channel *first = chosen_channel(self, 0);
    const double value = number_in(cell_at(found, first->column));
    if (strcmp(found->cells, "Delta_X") == 0)
        self->has_jump |= fabs(value - first->step) > 1e-6 * first->step;
    if (strcmp(found->cells, "X0") != 0 || value == first->start) return;
    const double span = first->step * (double)self->frames;
    self->has_jump |=
        fabs(value - first->start - span) > first->step / 2 + 5e-7 * (double)self->frames;
}

static swm_status take_header_row(reader *in, lvm_reader *self, const row *found,
                                  swm_error *error) {
    const char *tag = found->cells;
    if (strcmp(tag, "X_Value") == 0) {
        self->part = IN_FRAMES;
        self->segments += !self->is_surveyed;
        return self->titles.cells ? check_titles(self, found, error)
                                  : take_titles(in, self, found, error);
    }
    if (self->titles.cells) {
        if (!self->is_surveyed) check_later_setting(self, found);
        return SWM_OK;
    }
    row *kept = strcmp(tag, "X0") == 0             ? &self->starts
                : strcmp(tag, "Delta_X") == 0      ? &self->steps
                : strcmp(tag, "Y_Unit_Label") == 0 ? &self->units
                : strcmp(tag, "X_Dimension") == 0  ? &self->dimensions
                                                   : NULL;
    return kept ? keep_row(kept, found, error) : SWM_OK;
}

static swm_status take_frame(reader *in, const lvm_reader *self, const row *found,
                             swm_error *error) {
    const int64_t before = in->slab.filled;
    TRY(size_slab(in, before + self->chosen.count * (int64_t)sizeof(double), error));
    double *values = (void *)(in->slab.data + before);
    for (int64_t i = 0; i < self->chosen.count; i++) {
        const int64_t column = chosen_channel(self, i)->column;
        const cell_value value = read_cell(self->cells[column]);
        char shown[40];
        values[i] = value.number;
        if (value.kind != CELL_NUMBER && value.kind != CELL_EMPTY)
            return bad_file(error, "line %" PRId64 ", column %" PRId64 ": '%s' is not a number",
                            found->line, column + 1, show_cell(self->cells[column], shown));
    }
    return SWM_OK;
}

static bool begins_segment(const char *tag) {
    static const char *const tags[] = {"Channels", "Notes",   "Test_",
                                       "UUT_",     "X_Value", "LabVIEW Measurement"};
    for (size_t i = 0; i < COUNT(tags); i++)
        if (strncmp(tag, tags[i], strlen(tags[i])) == 0) return true;
    return false;
}

static swm_status take_row(void *user, const row *found, swm_error *error) {
    reader *in = user;
    lvm_reader *self = in->state;
    const char *tag = found->cells;
    if (self->in_special || strcmp(tag, "***Start_Special***") == 0) {
        self->in_special = strcmp(tag, "***End_Special***") != 0;
        return SWM_OK;
    }
    if (self->part == IN_FRAMES && read_cell(tag).kind == CELL_WORD && begins_segment(tag))
        self->part = IN_HEADER;
    if (self->part == IN_HEADER) return take_header_row(in, self, found, error);
    index_cells(self, found);
    bool has_value = false, is_short = false;
    for (int64_t i = 0; i < self->chosen.count; i++) {
        has_value |= *self->cells[chosen_channel(self, i)->column] != '\0';
        is_short |= chosen_channel(self, i)->column >= found->count;
    }
    if (is_short && found->unfinished)
        return bad_file(error, "it is cut off within line %" PRId64, found->line);
    if (!has_value) return SWM_OK; /* a comment, or the rest of a longer channel */
    if (self->is_surveyed) return take_frame(in, self, found, error);
    if (self->times.run.count || *self->cells[self->times.column])
        add_time(&self->times, self->frames, found);
    self->frames++;
    return SWM_OK;
}

static swm_status feed(reader *in, lvm_reader *self, swm_error *error) {
    /* A short row gives as many values as a long one, so wide tables take small bites. */
    const int64_t bite =
        least(greatest(MEBIBYTE / greatest(self->chosen.count, 1), 16), PIECE_BYTES);
    int64_t got;
    TRY(read_at(in->fd, self->text, self->offset, 0, least(bite, in->file_bytes - self->offset),
                &got, error));
    self->offset += got;
    self->ended = got < bite;
    /* A quotation mark has no meaning here, so one in a comment must not open a cell. */
    for (char *mark = self->text; (mark = memchr(mark, '"', (size_t)(self->text + got - mark)));)
        *mark = '\'';
    return splitter_feed(&self->rows, self->text, got, self->ended, error);
}

static swm_status refill(reader *in, swm_error *error) {
    lvm_reader *self = in->state;
    while (in->slab.filled == 0 && !self->ended) TRY(feed(in, self, error));
    return SWM_OK;
}

/* Delta_X has only six decimals, and is a mere 1 where each row has its own time. */
static void read_times(reader *in, const lvm_reader *self) {
    const lvm_channel *first = chosen_channel(self, 0);
    const spacing *run = &self->times.run;
    const bool has_column = run->count > 1;
    const double step = has_column ? even_step(run) : self->has_jump ? 0 : first->step;
    const double start = has_column ? run->first : isfinite(first->start) ? first->start : 0;
    set_frame_rulers(in, start, first->is_over_time ? step : 0);
    if (in->about.rulers[RECORDS].step == 0)
        APPEND(in->about.why_no_ruler[RECORDS], "%s",
               !first->is_over_time ? "its X_Dimension is not time"
               : has_column         ? "its X_Value is uneven"
               : self->has_jump     ? "its segments do not follow each other evenly"
                                    : "it has no Delta_X");
    set_value_unit(in, first->unit);
    for (int64_t i = 1; i < self->chosen.count; i++)
        if (strcmp(chosen_channel(self, i)->unit, first->unit) != 0) set_value_unit(in, "");
}

static void release(void *state) {
    lvm_reader *self = state;
    const row *kept[] = {&self->starts, &self->steps, &self->units, &self->dimensions,
                         &self->titles};
    for (size_t i = 0; i < COUNT(kept); i++) free((void *)kept[i]->cells);
    splitter_close(&self->rows);
    free(self->channels);
    free((void *)self->names);
    free((void *)self->cells);
    free(self->chosen.indices);
}

static void start_pass(reader *in, lvm_reader *self) {
    splitter_open(&self->rows, self->separator, take_row, in);
    self->offset = 0;
    self->part = IN_HEADER;
    self->ended = self->in_special = false;
}

swm_status open_lvm_reader(reader *in, swm_error *error) {
    lvm_reader *self = attach_state(in, sizeof *self, release);
    if (!self) return no_memory(error);
    int64_t got;
    TRY(read_at(in->fd, self->text, 0, 0, PIECE_BYTES - 1, &got, error));
    const char *first = strpbrk(self->text, "\t,;"); /* it follows the first tag */
    self->separator = (char)(first ? *first : '\t');
    for (start_pass(in, self); !self->ended;) TRY(feed(in, self, error));
    if (!self->titles.cells)
        return bad_file(error,
                        "it has no row of titles that begins with X_Value; if it was saved with no "
                        "headers, name it .txt");
    splitter_close(&self->rows);
    start_pass(in, self);
    self->is_surveyed = true;
    if (self->segments > 1)
        APPEND(in->about.note, "its %" PRId64 " segments are read as one", self->segments);
    read_times(in, self);
    in->refill = refill;
    return set_frame_layout(in, SWM_F64, false, self->chosen.count, self->frames, error);
}
