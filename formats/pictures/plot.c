#include "plot.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    LEFT_MARGIN = 130,
    TOP_MARGIN = 40,
    BOTTOM_MARGIN = 60,
    RIGHT_MARGIN = 50,
    BAR_GAP = 20,
    BAR_WIDTH = 18,
    BAR_MARGIN = 160,
    LINE_PLOT_HEIGHT = 400,
    TICK = 5,
    SHADES = 256
};

static const colour black = {30, 30, 30}, blue = {31, 94, 168}, grey = {190, 190, 190};

typedef struct box {
    int left, top, width, height;
} box;

typedef enum side { BELOW, LEFT, RIGHT } side;

/* The largest whole number of pixels for each cell, so that every cell is as wide as the next. */
static int fitted(int cells, int most) { return most / cells * cells; }

static void draw_frame(canvas *page, box area) {
    fill_box(page, area.left - 1, area.top - 1, area.width + 2, 1, black);
    fill_box(page, area.left - 1, area.top + area.height, area.width + 2, 1, black);
    fill_box(page, area.left - 1, area.top, 1, area.height, black);
    fill_box(page, area.left + area.width, area.top, 1, area.height, black);
}

/* 1, 2 or 5 times a power of ten. */
static double tick_step(double rough) {
    const double unit = pow(10, floor(log10(rough))), factor = rough / unit;
    return unit * (factor > 5 ? 10 : factor > 2 ? 5 : factor > 1 ? 2 : 1);
}

static void write_label(char *text, size_t capacity, double value, double step, double largest) {
    const int digits = 1 + (int)(floor(log10(largest)) - floor(log10(step)));
    if (step >= 1e-5 && largest < 1e9)
        snprintf(text, capacity, "%.*f", step < 1 ? (int)ceil(-log10(step) - 1e-9) : 0, value + 0);
    else
        snprintf(text, capacity, "%.*g", digits, value + 0);
}

static void draw_tick(canvas *page, box area, side where, int offset, const char *label) {
    const int reach = 2 * TICK + (int)strlen(label) * LETTER_WIDTH / 2;
    const int right = area.left + area.width, bottom = area.top + area.height;
    if (where == BELOW) {
        fill_box(page, area.left + offset, bottom, 1, TICK, black);
        draw_text(page, area.left + offset, bottom + TICK + LETTER_HEIGHT + 2, label, false);
    } else {
        fill_box(page, where == LEFT ? area.left - TICK : right, area.top + offset, TICK, 1, black);
        draw_text(page, where == LEFT ? area.left - reach : right + reach, area.top + offset, label,
                  false);
    }
}

static void draw_axis(canvas *page, box area, side where, plot_axis axis) {
    const int length = where == BELOW ? area.width : area.height;
    const double low = fmin(axis.start, axis.end), high = fmax(axis.start, axis.end);
    const double rough = (high - low) / length * (where == BELOW ? 100 : 50);
    const double step = tick_step(axis.counts ? fmax(rough, 1) : rough);
    int longest = 0;
    for (int i = 0; i < length && (ceil(low / step) + i) * step <= high; i++) {
        const double value = (ceil(low / step) + i) * step;
        const double share = (value - axis.start) / (axis.end - axis.start);
        char label[32];
        write_label(label, sizeof label, value, step, fmax(fabs(low), fabs(high)));
        draw_tick(page, area, where, (int)fmin(share * length, length - 1), label);
        if ((int)strlen(label) > longest) longest = (int)strlen(label);
    }
    const int reach = 2 * TICK + longest * LETTER_WIDTH + 16, middle = area.top + area.height / 2;
    if (where == BELOW)
        draw_text(page, area.left + area.width / 2, area.top + area.height + 40, axis.title, false);
    else
        draw_text(page, where == LEFT ? area.left - reach : area.left + area.width + reach, middle,
                  axis.title, true);
}

static void draw_title(canvas *page, const char *title) {
    char line[256];
    const int room = page->width / LETTER_WIDTH - 2;
    if (snprintf(line, (size_t)room, "%s", title) >= room) memcpy(line + room - 4, "...", 4);
    draw_text(page, page->width / 2, TOP_MARGIN / 2, line, false);
}

/* An axis from the greatest finite value at the top to the least, never of no length. */
static plot_axis value_axis(const extremes *cells, int count, bool with_lows, double padding) {
    const double limit = DBL_MAX / 4;
    double low = INFINITY, high = -INFINITY;
    for (int i = 0; i < count; i++)
        for (int end = 0; end <= with_lows; end++) {
            const double value = end ? cells[i].low : cells[i].high;
            if (!isfinite(value)) continue;
            low = fmin(low, fmin(fmax(value, -limit), limit));
            high = fmax(high, fmin(fmax(value, -limit), limit));
        }
    if (low > high) low = high = 0;
    const double least_span = fmax(fabs(high) * 1e-12, 1e-300);
    const double margin = high - low > least_span ? (high - low) * padding
                                                  : fmax(fabs(high) * 0.05, high == 0 ? 1 : 1e-300);
    return (plot_axis){.title = "value", .start = high + margin, .end = low - margin};
}

/* Where `value` lies among `steps` steps down the axis. */
static int step_of(plot_axis axis, double value, int steps) {
    return (int)fmin(fmax((value - axis.start) / (axis.end - axis.start) * steps, 0), steps - 1);
}

static bool is_empty(extremes cell) { return cell.low > cell.high; }

/* Joins the cell at `x` to its left neighbour, `gap` pixels away, by their nearest ends. */
static void draw_join(canvas *page, int x, int gap, int from, int to) {
    for (int i = 0; i < gap; i++) {
        const int a = from + (to - from) * i / gap, b = from + (to - from) * (i + 1) / gap;
        fill_box(page, x - gap + i, a < b ? a : b, 1, (a < b ? b - a : a - b) + 1, blue);
    }
}

static int clamp(int value, int low, int high) {
    return value < low ? low : value > high ? high : value;
}

canvas draw_line_plot(const char *title, const extremes *cells, plot_axis across) {
    const box area = {LEFT_MARGIN, TOP_MARGIN, fitted(across.cells, PLOT_WIDTH), LINE_PLOT_HEIGHT};
    canvas page =
        make_canvas(area.left + area.width + RIGHT_MARGIN, area.top + area.height + BOTTOM_MARGIN);
    if (!page.pixels) return page;
    const plot_axis values = value_axis(cells, across.cells, true, 0.04);
    const int gap = area.width / across.cells, dot = gap >= 8;
    for (int i = 0; i < across.cells; i++)
        if (is_empty(cells[i]))
            fill_box(&page, area.left + i * gap, area.top, gap, area.height, grey);
    for (int i = 0, last_top = 0, last_bottom = 0; i < across.cells; i++) {
        if (is_empty(cells[i])) continue;
        const int x = area.left + i * gap + gap / 2;
        const int top = area.top + step_of(values, cells[i].high, area.height);
        const int bottom = area.top + step_of(values, cells[i].low, area.height);
        fill_box(&page, x - dot, top - dot, 1 + 2 * dot, bottom - top + 1 + 2 * dot, blue);
        const int from = clamp(top, last_top, last_bottom);
        if (i > 0 && !is_empty(cells[i - 1]))
            draw_join(&page, x, gap, from, clamp(from, top, bottom));
        last_top = top, last_bottom = bottom;
    }
    draw_frame(&page, area);
    draw_axis(&page, area, BELOW, across);
    draw_axis(&page, area, LEFT, values);
    draw_title(&page, title);
    return page;
}

canvas draw_waterfall(const char *title, const extremes *cells, plot_axis across, plot_axis down) {
    const box area = {LEFT_MARGIN, TOP_MARGIN, fitted(across.cells, PLOT_WIDTH),
                      fitted(down.cells, PLOT_HEIGHT)};
    const box bar = {area.left + area.width + BAR_GAP, area.top, BAR_WIDTH, area.height};
    canvas page =
        make_canvas(area.left + area.width + BAR_MARGIN, area.top + area.height + BOTTOM_MARGIN);
    if (!page.pixels) return page;
    colour shades[SHADES];
    for (int i = 0; i < SHADES; i++) shades[i] = map_colour(1 - (double)i / (SHADES - 1));
    const plot_axis values = value_axis(cells, across.cells * down.cells, false, 0);
    const int wide = area.width / across.cells, tall = area.height / down.cells;
    for (int i = 0; i < across.cells * down.cells; i++)
        fill_box(&page, area.left + i % across.cells * wide, area.top + i / across.cells * tall,
                 wide, tall,
                 is_empty(cells[i]) ? grey : shades[step_of(values, cells[i].high, SHADES)]);
    for (int y = 0; y < bar.height; y++)
        fill_box(&page, bar.left, bar.top + y, bar.width, 1, shades[y * SHADES / bar.height]);
    draw_frame(&page, area);
    draw_frame(&page, bar);
    draw_axis(&page, area, BELOW, across);
    draw_axis(&page, area, LEFT, down);
    draw_axis(&page, bar, RIGHT, values);
    draw_title(&page, title);
    return page;
}
