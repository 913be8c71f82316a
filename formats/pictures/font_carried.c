/* The file FONT_FILE is part of the command, which therefore needs no fonts on its machine. */
#include "font.h"

#include "system/threads.h"

#include <cairo-ft.h>

extern const unsigned char font_start[], font_end[];
__asm__(".data\nfont_start: .incbin \"" FONT_FILE "\"\nfont_end:\n.text");

static cairo_font_face_t *font;

static void load_font(void) {
    FT_Library library = NULL;
    FT_Face face = NULL;
    const FT_Long bytes = (FT_Long)((uintptr_t)font_end - (uintptr_t)font_start);
    if (!FT_Init_FreeType(&library) && !FT_New_Memory_Face(library, font_start, bytes, 0, &face))
        font = cairo_ft_font_face_create_for_ft_face(face, 0);
}

/* If memory ran out, NULL gives Cairo's own plain font. */
void choose_font(cairo_t *pen) {
    static swm_once once;
    swm_do_once(&once, load_font);
    cairo_set_font_face(pen, font);
}
