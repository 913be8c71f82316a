#include "page.h"

#include "font.h"

#include <cairo-pdf.h>
#include <cairo-svg.h>
#include <string.h>

enum { LONGEST_TEXT = 320 };

const text_style label_style = {.size = 13, .anchor = 0.5, .ink = INK};

#ifdef __SANITIZE_ADDRESS__
/* Fontconfig links its lasting data by offsets, so LeakSanitizer takes that for lost. */
#pragma GCC visibility push(default)
const char *__lsan_default_suppressions(void) { return "leak:libfontconfig"; }
const char *__lsan_default_options(void) { return "print_suppressions=0"; }
#pragma GCC visibility pop
#endif

double zoom_for(picture_size size) {
    return size.width ? fmax(fmin(size.width / 1100.0, size.height / 640.0), 0.75) : 1;
}

static cairo_status_t put_bytes(void *context, const unsigned char *data, unsigned bytes) {
    page *sheet = context;
    if (sheet->failure.status == SWM_OK) write_all(sheet->out->fd, data, bytes, &sheet->failure);
    return sheet->failure.status == SWM_OK ? CAIRO_STATUS_SUCCESS : CAIRO_STATUS_WRITE_ERROR;
}

static bool is_format(const page *sheet, const char *name) {
    return strcmp(sheet->out->format->name, name) == 0;
}

void open_page(page *sheet, const writer *out, int width, int height) {
    *sheet =
        (page){.width = width, .height = height, .zoom = zoom_for(out->options.size), .out = out};
    if (is_format(sheet, "SVG")) {
        sheet->surface = cairo_svg_surface_create_for_stream(put_bytes, sheet, width, height);
        cairo_svg_surface_set_document_unit(sheet->surface, CAIRO_SVG_UNIT_PX);
    } else if (is_format(sheet, "PDF")) {
        sheet->surface = cairo_pdf_surface_create_for_stream(put_bytes, sheet, width, height);
    } else {
        sheet->surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height);
    }
    sheet->pen = cairo_create(sheet->surface);
    choose_font(sheet->pen);
    /* The desktop's settings would give coloured fringes, made for one screen. */
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_SLIGHT);
    cairo_set_font_options(sheet->pen, options);
    cairo_font_options_destroy(options);
    fill_box(sheet, (box){0, 0, width, height}, 0xffffff);
}

swm_status close_page(page *sheet, swm_error *error) {
    cairo_status_t status = cairo_status(sheet->pen);
    cairo_destroy(sheet->pen);
    if (!status && is_format(sheet, "PNG"))
        status = cairo_surface_write_to_png_stream(sheet->surface, put_bytes, sheet);
    cairo_surface_finish(sheet->surface);
    if (!status) status = cairo_surface_status(sheet->surface);
    cairo_surface_destroy(sheet->surface);
    if (sheet->failure.status != SWM_OK) return (*error = sheet->failure).status;
    if (status == CAIRO_STATUS_NO_MEMORY) return no_memory(error);
    return status ? bad_file(error, "Cairo failed: %s", cairo_status_to_string(status)) : SWM_OK;
}

void set_tint(page *sheet, colour ink, double opacity) {
    cairo_set_source_rgba(sheet->pen, (ink >> 16) / 255.0, (ink >> 8 & 255) / 255.0,
                          (ink & 255) / 255.0, opacity);
}

void set_colour(page *sheet, colour ink) { set_tint(sheet, ink, 1); }

void fill_box(page *sheet, box area, colour ink) {
    set_colour(sheet, ink);
    cairo_rectangle(sheet->pen, area.left, area.top, area.width, area.height);
    cairo_fill(sheet->pen);
}

void draw_frame(page *sheet, box area) {
    const double width = round(sheet->zoom);
    set_colour(sheet, INK);
    cairo_set_line_width(sheet->pen, width);
    cairo_rectangle(sheet->pen, area.left - width / 2, area.top - width / 2, area.width + width,
                    area.height + width);
    cairo_stroke(sheet->pen);
}

/* Cairo gives up on a page for one sequence that is overlong, a surrogate or no character. */
static void make_drawable(char *text) {
    make_printable(text);
    for (unsigned char *at = (unsigned char *)text; *at; at++) {
        if (*at < 0xe0) continue;
        const size_t length = *at < 0xf0 ? 3 : 4;
        uint32_t code = *at & 0x0fU;
        for (size_t i = 1; i < length; i++) code = code << 6 | (at[i] & 0x3fU);
        if (code < (length == 3 ? 0x800U : 0x10000U) || code > 0x10ffff || code >> 11 == 0x1b ||
            (code >= 0xfdd0 && code <= 0xfdef) || (code & 0xfffe) == 0xfffe)
            memset(at, '?', length);
    }
}

static double advance_of(cairo_t *pen, const char *text) {
    cairo_text_extents_t extents;
    cairo_text_extents(pen, text, &extents);
    return extents.x_advance;
}

/* Sets the font's size, and gives the text as it will be drawn. Returns its width. */
static double fit_text(page *sheet, const char *text, text_style style, char fitted[LONGEST_TEXT]) {
    static const char ellipsis[] = "…";
    cairo_set_font_size(sheet->pen, style.size * sheet->zoom);
    *fitted = '\0';
    append_text(fitted, LONGEST_TEXT - sizeof ellipsis, "%s", text);
    make_drawable(fitted);
    for (size_t end = strlen(fitted);
         style.room > 0 && end > 0 && advance_of(sheet->pen, fitted) > style.room;) {
        do end--;
        while (end > 0 && (fitted[end] & 0xc0) == 0x80);
        memcpy(fitted + end, ellipsis, sizeof ellipsis);
    }
    return advance_of(sheet->pen, fitted);
}

double text_width(page *sheet, const char *text, text_style style) {
    char fitted[LONGEST_TEXT];
    return fit_text(sheet, text, style, fitted);
}

void draw_text(page *sheet, double x, double y, const char *text, text_style style) {
    char fitted[LONGEST_TEXT];
    const double width = fit_text(sheet, text, style, fitted);
    cairo_save(sheet->pen);
    cairo_translate(sheet->pen, round(x), round(y));
    if (style.is_upward) cairo_transform(sheet->pen, &(cairo_matrix_t){.yx = -1, .xy = 1});
    set_colour(sheet, style.ink);
    cairo_move_to(sheet->pen, round(-width * style.anchor), round(0.36 * style.size * sheet->zoom));
    cairo_show_text(sheet->pen, fitted);
    cairo_new_path(sheet->pen);
    cairo_restore(sheet->pen);
}

void draw_heading(page *sheet, const figure *shown, box area, const char *remark) {
    const double zoom = sheet->zoom, top = area.top - TOP_MARGIN * zoom;
    const double right = sheet->width - 12 * zoom;
    const text_style title = {.size = 17, .room = right - area.left, .ink = INK};
    const text_style steps = {.size = 12, .room = right - area.left, .ink = FAINT_INK};
    const text_style aside = {
        .size = 11, .anchor = 1, .room = sheet->width - 16 * zoom, .ink = FAINT_INK};
    const bool is_plain = strcmp(shown->values.steps, "x") == 0;
    const double baseline = top + (is_plain && shown->panels.length == 1 ? 44 : 20) * zoom;
    draw_text(sheet, area.left, baseline, shown->source, title);
    if (!is_plain) draw_text(sheet, area.left, top + 41 * zoom, shown->values.steps, steps);
    draw_text(sheet, right, area.top + area.height + (BOTTOM_MARGIN - 11) * zoom, remark, aside);
}
