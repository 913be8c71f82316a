/* Up to eight lines, with a legend. Where values share a pixel, a line covers them all. */
#include "page.h"

enum { PAGE_WIDTH = 1100, PAGE_HEIGHT = 560, MOST_DOTS = 64, NAME_BYTES = 96 };

static const colour inks[MOST_LINES] = {0x1f5ea8, 0xe07b18, 0x2a9453, 0xc8313b,
                                        0x8257b8, 0x17a2b0, 0x8a5a3c, 0xd05fa8};

typedef struct plot {
    page sheet;
    box area;
    value_scale scale;
    int64_t length, span, bins;
    double inset; /* in places: 0.5 if the first and the last lie on the frame */
} plot;

static double x_of(const plot *self, double place) {
    return self->area.left +
           (place - self->inset) / ((double)self->length - 2 * self->inset) * self->area.width;
}

static double x_of_bin(const plot *self, int64_t bin) {
    const int64_t first = bin * self->span;
    return x_of(self, (double)first + (double)least(self->span, self->length - first) / 2);
}

/* Cairo's coordinates are limited, so a value that is far off the plot is brought nearer. */
static double y_of(const plot *self, double value) {
    const double share = fmin(fmax(share_of(&self->scale, value), -20), 21);
    return self->area.top + (1 - share) * self->area.height;
}

static value_scale choose_scale(const figure *shown, const traces *lines, int64_t bins) {
    const write_options *options = &shown->options;
    const bool stands_on_zero = axis_along(shown)->about.is_binned && !options->logarithmic;
    extremes values = stands_on_zero ? (extremes){0, 0} : NO_EXTREMES;
    for (int64_t line = 0; line < axis_of_lines(shown)->length; line++)
        for (int64_t i = 0; i < 2 * bins; i++) {
            const double value =
                i % 2 ? lines->bins[line][i / 2].high : lines->bins[line][i / 2].low;
            if (can_show(value, options->logarithmic))
                values = joined(values, (extremes){value, value});
        }
    value_scale scale = make_scale(values, options);
    const double padding = options->range.is_given ? 0 : 0.04;
    if (scale.is_logarithmic) {
        const double factor = fmin(pow(scale.high / scale.low, padding), 2);
        return (value_scale){scale.low / factor, scale.high * factor, true};
    }
    const double margin = (scale.high - scale.low) * padding;
    if (!stands_on_zero || scale.low != 0) scale.low -= margin;
    scale.high += margin;
    return scale;
}

/* The bins from `first` up to `end`, none of which is empty. */
static void draw_run(plot *self, const extremes *bins, int64_t first, int64_t end) {
    cairo_t *pen = self->sheet.pen;
    cairo_move_to(pen, x_of_bin(self, first), y_of(self, bins[first].high));
    for (int64_t i = first; i < end; i++)
        cairo_line_to(pen, x_of_bin(self, i), y_of(self, bins[i].high));
    if (self->span > 1) {
        for (int64_t i = end - 1; i >= first; i--)
            cairo_line_to(pen, x_of_bin(self, i), y_of(self, bins[i].low));
        cairo_close_path(pen);
        cairo_fill_preserve(pen);
    }
    cairo_stroke(pen);
}

static void draw_curve(plot *self, const extremes *bins) {
    cairo_t *pen = self->sheet.pen;
    for (int64_t first = 0, end; first < self->bins; first = end + 1) {
        for (end = first; end < self->bins && !is_empty(bins[end]);) end++;
        if (end > first) draw_run(self, bins, first, end);
    }
    for (int64_t i = 0; self->length <= MOST_DOTS && i < self->bins; i++) {
        if (is_empty(bins[i])) continue;
        cairo_arc(pen, x_of_bin(self, i), y_of(self, bins[i].high), 3 * self->sheet.zoom, 0,
                  2 * M_PI);
        cairo_fill(pen);
    }
}

/* A histogram: level from each bin's lower edge to its upper one. */
static void draw_steps(plot *self, const extremes *bins, colour ink, bool is_filled) {
    cairo_t *pen = self->sheet.pen;
    cairo_move_to(pen, x_of(self, 0), y_of(self, 0));
    for (int64_t i = 0; i < self->bins; i++) {
        const double y = y_of(self, is_empty(bins[i]) ? 0 : bins[i].high);
        cairo_line_to(pen, x_of(self, (double)(i * self->span)), y);
        cairo_line_to(pen, x_of(self, (double)least((i + 1) * self->span, self->length)), y);
    }
    cairo_line_to(pen, x_of(self, (double)self->length), y_of(self, 0));
    set_colour(&self->sheet, mix_colours(ink, 0xffffff, 0.7));
    if (is_filled) cairo_fill_preserve(pen);
    set_colour(&self->sheet, ink);
    cairo_stroke(pen);
}

static bool all_miss(const traces *lines, int64_t count, int64_t bin) {
    for (int64_t line = 0; line < count; line++)
        if (!is_empty(lines->bins[line][bin])) return false;
    return true;
}

/* A gap that is narrower than a pixel only breaks the line. */
static void draw_gaps(plot *self, const traces *lines, int64_t count) {
    for (int64_t first = 0, end; first < self->bins; first = end + 1) {
        for (end = first; end < self->bins && all_miss(lines, count, end);) end++;
        const double left = x_of(self, (double)(first * self->span));
        const double width = x_of(self, (double)(end * self->span)) - left;
        if (width >= 1)
            fill_box(&self->sheet, (box){left, self->area.top, width, self->area.height},
                     MISSING_GREY);
    }
}

static void draw_traces(plot *self, const figure *shown, const traces *lines) {
    cairo_t *pen = self->sheet.pen;
    const int64_t count = axis_of_lines(shown)->length;
    cairo_save(pen);
    cairo_rectangle(pen, self->area.left, self->area.top, self->area.width, self->area.height);
    cairo_clip(pen);
    draw_gaps(self, lines, count);
    cairo_set_line_width(pen, (self->length > 2000 ? 1.1 : 1.4) * self->sheet.zoom);
    cairo_set_line_join(pen, CAIRO_LINE_JOIN_ROUND);
    cairo_set_line_cap(pen, CAIRO_LINE_CAP_ROUND);
    const bool is_dense = count > 1 && self->span > 1; /* so one line could hide another */
    for (int64_t line = 0; line < count; line++) {
        set_tint(&self->sheet, inks[line], is_dense ? 0.75 : 1);
        if (axis_along(shown)->about.is_binned)
            draw_steps(self, lines->bins[line], inks[line], count == 1);
        else
            draw_curve(self, lines->bins[line]);
    }
    cairo_restore(pen);
}

/* At the right edge of the page. Returns its width, which is 0 for a single line. */
static double draw_legend(page *sheet, const figure_axis *lines) {
    const double zoom = sheet->zoom;
    const text_style style = {.size = 13, .room = sheet->width / 6.0, .ink = INK};
    char names[MOST_LINES][NAME_BYTES];
    double widest = 0;
    if (lines->length == 1) return 0;
    for (int64_t i = 0; i < lines->length; i++) {
        name_index(lines, i, names[i], NAME_BYTES);
        widest = fmax(widest, text_width(sheet, names[i], style));
    }
    const double left = round(sheet->width - widest - 42 * zoom);
    for (int64_t i = 0; i < lines->length; i++) {
        const double y = round((TOP_MARGIN + 10 + 22 * (double)i) * zoom);
        fill_box(sheet, (box){left, y - round(zoom), round(20 * zoom), round(3 * zoom)}, inks[i]);
        draw_text(sheet, left + 28 * zoom, y, names[i], style);
    }
    return sheet->width - left + 16 * zoom;
}

swm_status draw_lines(const writer *out, const figure *shown, const traces *lines,
                      swm_error *error) {
    const picture_size size = shown->options.size;
    const figure_axis *along = axis_along(shown);
    plot self = {.length = trace_length(lines, shown), .span = lines->span};
    page *sheet = &self.sheet;
    self.bins = parts(self.length, self.span);
    self.scale = choose_scale(shown, lines, self.bins);
    self.inset = along->about.is_binned || self.length <= MOST_DOTS ? 0 : 0.5;
    open_page(sheet, out, size.width ? size.width : PAGE_WIDTH,
              size.height ? size.height : PAGE_HEIGHT);
    const double zoom = sheet->zoom, left = round(LEFT_MARGIN * zoom),
                 top = round(TOP_MARGIN * zoom);
    const double right = round(fmax(draw_legend(sheet, axis_of_lines(shown)), RIGHT_MARGIN * zoom));
    self.area = (box){left, top, sheet->width - left - right,
                      sheet->height - top - round(BOTTOM_MARGIN * zoom)};

    ruled_axis across = ruled_places(along, self.length), up = ruled_values(shown, self.scale);
    across.scale.low += self.inset * along->step;
    across.scale.high -= self.inset * along->step;
    across.has_grid = up.has_grid = true;
    draw_axis(sheet, self.area, BELOW, &across);
    draw_axis(sheet, self.area, LEFT, &up);
    draw_traces(&self, shown, lines);
    draw_frame(sheet, self.area);
    draw_heading(sheet, shown, self.area, "");
    return close_page(sheet, error);
}
