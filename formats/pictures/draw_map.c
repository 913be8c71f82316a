/* A colour map in one or more panels, with its colour bar. */
#include "page.h"

#include <stdlib.h>

enum {
    PLOT_WIDTH = 900,
    PLOT_HEIGHT = 520,
    RASTER_HEIGHT = 720,
    LEAST_RASTER = 120,
    PANEL_GAP = 24,
    BAR_GAP = 18,
    BAR_WIDTH = 18,
    BAR_MARGIN = 132
};

/* ---- Sizes ---- */

static bool has_bar(const figure *shown) { return !shown->palette && !shown->colour_bits; }

static int drawn_panels(const figure *shown) {
    return shown->colour_bits ? 1 : (int)shown->panels.length;
}

static int right_margin(const figure *shown) { return has_bar(shown) ? BAR_MARGIN : RIGHT_MARGIN; }

static int zoomed(const figure *shown, int length) {
    return (int)lround(length * zoom_for(shown->options.size));
}

static int panel_gap(const figure *shown) {
    const int width = shown->options.size.width;
    return (int)least(zoomed(shown, PANEL_GAP), width ? width / 50 : PANEL_GAP);
}

static picture_size margins_of(const figure *shown) {
    return (picture_size){zoomed(shown, LEFT_MARGIN) + zoomed(shown, right_margin(shown)) +
                              (drawn_panels(shown) - 1) * panel_gap(shown),
                          zoomed(shown, TOP_MARGIN) + zoomed(shown, BOTTOM_MARGIN)};
}

/* The room for one panel. */
static picture_size room_of(const figure *shown) {
    const picture_size given = shown->options.size, margins = margins_of(shown);
    picture_size room = {PLOT_WIDTH, shown->cell_shape > 0 ? RASTER_HEIGHT : PLOT_HEIGHT};
    if (shown->rows_run_across) room.width = room.height = (PLOT_HEIGHT + RASTER_HEIGHT) / 2;
    if (given.width)
        room = (picture_size){given.width - margins.width, given.height - margins.height};
    room.width /= drawn_panels(shown);
    return room;
}

int room_for_rows(const figure *shown) {
    return shown->rows_run_across ? room_of(shown).width : room_of(shown).height;
}

/* If the page may take any size, each cell gets the same whole number of pixels. */
static int fitted(const figure *shown, int64_t cells, int room) {
    if (shown->options.size.width || shown->options.every > 0 || 3 * cells > 4 * (int64_t)room)
        return room;
    return (int)(cells * greatest(llround((double)room / (double)cells), 1));
}

/* A panel's pixels along the columns and along the rows. */
static picture_size panel_size(const figure *shown, int64_t rows) {
    const picture_size room = room_of(shown);
    const int64_t columns = shown->columns.length;
    if (shown->cell_shape > 0) {
        const double height = (double)shown->rows.length * shown->cell_shape;
        double scale = fmin(room.width / (double)columns, room.height / height);
        if (!shown->options.size.width && scale >= 0.75) scale = fmax(floor(scale + 1 / 3.0), 1);
        const double across = round((double)columns * scale), down = round(height * scale);
        /* A raster that is a mere strip is stretched. */
        if (fmin(across, down) * PLOT_WIDTH >= LEAST_RASTER * fmax(across, down) / 2 &&
            fmin(across, down) >= 1)
            return (picture_size){(int)across, (int)down};
    }
    return (picture_size){fitted(shown, columns, shown->rows_run_across ? room.height : room.width),
                          fitted(shown, rows, room_for_rows(shown))};
}

swm_status start_map(const figure *shown, mosaic *cells, swm_error *error) {
    const picture_size size =
        panel_size(shown, shown->rows.length == SWM_UNKNOWN ? INT32_MAX : shown->rows.length);
    return start_mosaic(cells, shown, size.width, size.height, error);
}

/* ---- Panels ---- */

typedef struct map {
    const figure *shown;
    page sheet;
    colouring key;
    colour *colours;       /* of the cells */
    int64_t rows, columns; /* of a panel's cells */
    picture_size size;
} map;

/* The cells that a pixel covers: `first`, and `share` of it lies on the next. */
typedef struct cover {
    int64_t first, next;
    double share;
} cover;

static cover cover_of(const map *self, int64_t pixel, int64_t pixels, int64_t cells) {
    const int64_t first = pixel * cells / pixels,
                  beyond = (pixel + 1) * cells - (first + 1) * pixels;
    const double share = (double)greatest(beyond, 0) / (double)cells;
    return (cover){first, least(first + 1, cells - 1), self->shown->palette ? round(share) : share};
}

static colour colour_along(const colour *row, cover x) {
    return x.share > 0 ? mix_colours(row[x.first], row[x.next], x.share) : row[x.first];
}

/* Frequencies and bins rise up the page, as on a graph. All else runs down it, as it is stored. */
static bool rises(const figure_axis *axis) {
    return axis->about.is_binned || axis->about.is_spectral;
}

static void paint(page *sheet, cairo_surface_t *image, box area) {
    cairo_surface_mark_dirty(image);
    cairo_set_source_surface(sheet->pen, image, area.left, area.top);
    cairo_pattern_set_filter(cairo_get_source(sheet->pen), CAIRO_FILTER_NEAREST);
    cairo_rectangle(sheet->pen, area.left, area.top, area.width, area.height);
    cairo_fill(sheet->pen);
    cairo_surface_destroy(image);
}

static void paint_panel(map *self, int64_t panel, box area) {
    const figure *shown = self->shown;
    const int64_t width = (int64_t)area.width, height = (int64_t)area.height;
    const int64_t stride = shown->panels.length * self->columns;
    const bool is_turned = shown->rows_run_across, upward = is_turned || rises(&shown->rows);
    cairo_surface_t *image =
        cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)width, (int)height);
    colour *pixels = (colour *)cairo_image_surface_get_data(image);
    for (int64_t i = 0; pixels && i < self->size.height; i++) {
        const cover row = cover_of(self, i, self->size.height, self->rows);
        const colour *first = self->colours + panel * self->columns + row.first * stride;
        const colour *next = first + (row.next - row.first) * stride;
        for (int64_t j = 0; j < self->size.width; j++) {
            const cover column = cover_of(self, j, self->size.width, self->columns);
            const int64_t x = is_turned ? i : j, y = is_turned ? j : i;
            colour ink = colour_along(first, column);
            if (row.share > 0) ink = mix_colours(ink, colour_along(next, column), row.share);
            pixels[(upward ? height - 1 - y : y) * width + x] = ink;
        }
    }
    paint(&self->sheet, image, area);
}

/* Returns the box around them all. */
static box draw_panels(map *self, box area, int64_t length) {
    const figure *shown = self->shown;
    const bool is_turned = shown->rows_run_across;
    const ruled_axis rows = ruled_places(&shown->rows, length);
    const ruled_axis columns = ruled_places(&shown->columns, shown->columns.length);
    ruled_axis upright = is_turned ? columns : rows;
    if (!is_turned && !rises(&shown->rows))
        upright.scale = (value_scale){rows.scale.high, rows.scale.low, false};
    draw_axis(&self->sheet, area, LEFT, &upright);
    box all = area;
    for (int64_t panel = 0; panel < drawn_panels(shown); panel++) {
        ruled_axis across = is_turned ? rows : columns;
        char name[96];
        name_index(&shown->panels, panel, name, sizeof name);
        if (area.width < 200 * self->sheet.zoom && panel != (drawn_panels(shown) - 1) / 2)
            across.name = NULL;
        paint_panel(self, panel, area);
        draw_frame(&self->sheet, area);
        draw_axis(&self->sheet, area, BELOW, &across);
        if (drawn_panels(shown) > 1)
            draw_text(&self->sheet, area.left + area.width / 2, area.top - 9 * self->sheet.zoom,
                      name,
                      (text_style){.size = 12, .anchor = 0.5, .room = area.width, .ink = INK});
        all.width = area.left + area.width - all.left;
        area.left += area.width + panel_gap(shown);
    }
    return all;
}

/* ---- The colour bar ---- */

/* A point at the bar's end says that values lie beyond it, and have its colour. */
static void draw_point(page *sheet, box bar, double base, double tip, colour ink) {
    cairo_move_to(sheet->pen, bar.left - 0.5, base);
    cairo_line_to(sheet->pen, bar.left + bar.width / 2, tip);
    cairo_line_to(sheet->pen, bar.left + bar.width + 0.5, base);
    set_colour(sheet, ink);
    cairo_fill_preserve(sheet->pen);
    set_colour(sheet, INK);
    cairo_set_line_width(sheet->pen, round(sheet->zoom));
    cairo_stroke(sheet->pen);
}

static void draw_bar(map *self, box plot) {
    const colouring *key = &self->key;
    page *sheet = &self->sheet;
    const double point = fmin(zoomed(self->shown, BAR_WIDTH), floor(plot.height / 4));
    box bar = {plot.left + plot.width + zoomed(self->shown, BAR_GAP),
               plot.top + point * key->clips_high, zoomed(self->shown, BAR_WIDTH),
               plot.height - point * (key->clips_high + key->clips_low)};
    const int width = (int)bar.width, height = (int)bar.height;
    cairo_surface_t *image = cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height);
    colour *pixels = (colour *)cairo_image_surface_get_data(image);
    for (int i = 0; pixels && i < width * height; i++)
        pixels[i] =
            key->shades[(height - 1 - i / width) * (int64_t)(SHADES - 1) / greatest(height - 1, 1)];
    paint(sheet, image, bar);
    if (key->clips_high) draw_point(sheet, bar, bar.top, plot.top, key->shades[SHADES - 1]);
    if (key->clips_low)
        draw_point(sheet, bar, bar.top + bar.height, plot.top + plot.height, key->shades[0]);
    draw_frame(sheet, bar);
    const ruled_axis values = ruled_values(self->shown, key->scale);
    draw_axis(sheet, bar, RIGHT, &values);
}

static void write_remark(const map *self, int64_t length, char *text, size_t capacity) {
    const colouring *key = &self->key;
    const double pooled = (double)length / (double)self->rows *
                          (double)self->shown->columns.length / (double)self->columns;
    if (self->shown->colour_bits && self->shown->colour_bits != 8)
        append_text(text, capacity, "full brightness is %.5g", key->scale.high);
    if (!has_bar(self->shown)) return;
    if (key->clips_low || key->clips_high)
        append_text(text, capacity, "values from %.5g to %.5g", key->values.low, key->values.high);
    if (pooled > 1)
        append_text(text, capacity, "%sa pixel blends %.*f values", *text ? "; " : "", pooled < 10,
                    pooled);
    if (pooled > 1 && key->is_diverging)
        append_text(text, capacity, "; purple is a blend of both signs");
}

static swm_status draw_page(map *self, const writer *out, int64_t length, swm_error *error) {
    const figure *shown = self->shown;
    const picture_size margins = margins_of(shown), given = shown->options.size;
    const int width = shown->rows_run_across ? self->size.height : self->size.width;
    const int height = shown->rows_run_across ? self->size.width : self->size.height;
    const picture_size needed = {margins.width + width * drawn_panels(shown),
                                 margins.height + height};
    const picture_size size = given.width ? given : needed;
    const int left = zoomed(shown, LEFT_MARGIN) + (size.width - needed.width) / 2;
    const int top = zoomed(shown, TOP_MARGIN) + (size.height - needed.height) / 2;
    char remark[192] = "";
    open_page(&self->sheet, out, size.width, size.height);
    const box plot = draw_panels(self, (box){left, top, width, height}, length);
    if (has_bar(shown)) draw_bar(self, plot);
    write_remark(self, length, remark, sizeof remark);
    draw_heading(&self->sheet, shown, plot, remark);
    return close_page(&self->sheet, error);
}

swm_status draw_map(const writer *out, const figure *shown, mosaic *cells, swm_error *error) {
    const int64_t length = mosaic_length(cells, shown);
    map self = {.shown = shown, .columns = cells->width, .size = panel_size(shown, length)};
    self.rows = least(self.size.height, greatest(length / cells->row_span, 1));
    const int64_t count = self.rows * shown->panels.length * self.columns;
    cell *pixels = finish_mosaic(cells, shown, self.rows);
    self.colours = malloc((size_t)count * sizeof *self.colours);
    swm_status status = pixels && self.colours
                            ? choose_colouring(shown, pixels, count, &self.key, error)
                            : no_memory(error);
    for (int64_t i = 0; status == SWM_OK && i < count; i++)
        if (!shown->colour_bits)
            self.colours[i] = colour_of(shown, &self.key, &pixels[i]);
        else if (i / self.columns % shown->panels.length == 0)
            self.colours[i] = true_colour(shown, &self.key, &pixels[i], self.columns);
    free(pixels);
    if (status == SWM_OK) status = draw_page(&self, out, length, error);
    free(self.colours);
    return status;
}
