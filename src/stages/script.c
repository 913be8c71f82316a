#include "stages/script.h"

#include "base/error.h"
#include "base/sizes.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

swm_span swm_span_of(const char *text) { return (swm_span){text, (int)strlen(text)}; }

bool swm_spans_match(swm_span a, swm_span b) {
    return a.length == b.length && (a.length == 0 || memcmp(a.at, b.at, (size_t)a.length) == 0);
}

bool swm_span_is(swm_span span, const char *text) {
    return swm_spans_match(span, swm_span_of(text));
}

/* ---- Pointing at the place ---- */

/* The bytes of a long line that are shown on each side of the place's start. */
enum { CONTEXT = 60, EXCERPT = 2 * CONTEXT + 16 };

static bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

static void excerpt(const char *text, swm_span place, char line[EXCERPT], char marks[EXCERPT]) {
    const char *from = place.at, *to = place.at;
    while (from > text && from[-1] != '\n' && place.at - from < CONTEXT) from--;
    while (*to && *to != '\n' && to - place.at < CONTEXT) to++;
    while (from < place.at && continues_character(*from)) from++;
    while (to > place.at && continues_character(*to)) to--;
    if (from > text && from[-1] != '\n') {
        line = stpcpy(line, "...");
        marks = stpcpy(marks, "   ");
    }
    for (const char *at = from; at < to; at++) {
        *line++ = (char)((unsigned char)*at < ' ' ? ' ' : *at);
        if (at < place.at + place.length && !continues_character(*at))
            *marks++ = at < place.at ? ' ' : '^';
    }
    (void)stpcpy(line, *to && *to != '\n' ? "..." : "");
    (void)stpcpy(marks, place.length == 0 || to == place.at ? "^" : "");
}

void swm_script_fail(swm_script *script, swm_status status, swm_span place, const char *format,
                     ...) {
    if (script->status != SWM_OK) return;
    char cause[640], line[EXCERPT], marks[EXCERPT], number[32] = "";
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    excerpt(script->text, place, line, marks);
    int lines = 1;
    for (const char *at = script->text; at < place.at; at++) lines += *at == '\n';
    if (strchr(script->text, '\n')) (void)snprintf(number, sizeof number, "line %d: ", lines);
    script->status = swm_fail(script->error, status, "%s\n  %s%s\n  %*s%s", cause, number, line,
                              (int)strlen(number), "", marks);
}

/* ---- Suggesting a word ---- */

static swm_span next_word(const char **words) {
    const swm_span word = {*words, (int)strcspn(*words, " ")};
    *words += word.length + (word.at[word.length] == ' ');
    return word;
}

int swm_word_index(swm_span word, const char *known) {
    for (int index = 0; *known; index++)
        if (swm_spans_match(word, next_word(&known))) return index;
    return -1;
}

/* The letters to add, drop, change or swap with a neighbour, whatever their case. */
static int64_t edits_between(swm_span a, swm_span b) {
    enum { LONGEST = 32 };
    if (a.length >= LONGEST || b.length >= LONGEST) return INT32_MAX;
    int64_t edits[LONGEST][LONGEST] = {{0}};
    for (int i = 0; i <= a.length; i++)
        for (int j = 0; j <= b.length; j++) {
            edits[i][j] = i + j;
            if (i == 0 || j == 0) continue;
            const char x = a.at[i - 1], y = b.at[j - 1];
            const bool differ = tolower((unsigned char)x) != tolower((unsigned char)y);
            edits[i][j] = swm_min(edits[i - 1][j - 1] + differ,
                                  swm_min(edits[i - 1][j], edits[i][j - 1]) + 1);
            if (i > 1 && j > 1 && x == b.at[j - 2] && y == a.at[i - 2])
                edits[i][j] = swm_min(edits[i][j], edits[i - 2][j - 2] + 1);
        }
    return edits[a.length][b.length];
}

void swm_script_unknown(swm_script *script, const char *what, swm_span word, const char *known) {
    swm_span nearest = {0};
    int64_t fewest = (word.length + 1) / 3 + 1;
    for (const char *rest = known; *rest;) {
        const swm_span candidate = next_word(&rest);
        const int64_t edits = edits_between(word, candidate);
        if (edits >= fewest) continue;
        fewest = edits;
        nearest = candidate;
    }
    if (nearest.at)
        swm_script_fail(script, SWM_ERROR_PIPELINE, word, "unknown %s '%.*s'; did you mean '%.*s'?",
                        what, SWM_QUOTE(word), SWM_QUOTE(nearest));
    else
        swm_script_fail(script, SWM_ERROR_PIPELINE, word, "unknown %s '%.*s'; write one of: %s",
                        what, SWM_QUOTE(word), known);
}

/* ---- Memory ---- */

void *swm_script_allocate(swm_script *script, int64_t bytes) {
    if (script->status != SWM_OK) return NULL;
    void *memory = swm_arena_allocate(&script->arena, bytes);
    if (!memory) script->status = swm_out_of_memory(script->error);
    return memory;
}

void *swm_script_copy(swm_script *script, const void *from, int64_t bytes, int64_t spare_bytes) {
    void *copy = swm_script_allocate(script, bytes + spare_bytes);
    if (copy && bytes) memcpy(copy, from, (size_t)bytes);
    return copy;
}
