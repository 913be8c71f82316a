/* A pipeline's text while it is read, checked and planned. The first failure is kept and later
 * ones are ignored, so a run of checks needs only one test, at its end. */
#ifndef SWM_STAGES_SCRIPT_H
#define SWM_STAGES_SCRIPT_H

#include "base/arena.h"
#include "sweepmill.h"

/* A piece of text. */
typedef struct swm_span {
    const char *at;
    int length;
} swm_span;

/* The arguments of a "%.*s" that quotes a span, cut short if need be. */
#define SWM_QUOTE(span) ((span).length < 64 ? (span).length : 64), (span).at

swm_span swm_span_of(const char *text);
bool swm_span_is(swm_span span, const char *text);
bool swm_spans_match(swm_span a, swm_span b);

typedef struct swm_script {
    const char *text;
    swm_arena *arena;
    swm_status status;
    swm_error *error;
} swm_script;

/* Fails with a message, and under it the line of `place` with the place marked. */
void swm_script_fail(swm_script *script, swm_status status, swm_span place, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Fails because `word` is not among `known`, words with spaces between them, and suggests the
 * nearest. `what` is such as "stage". */
void swm_script_unknown(swm_script *script, const char *what, swm_span word, const char *known);

/* The place of `word` among `known`, or -1. */
int swm_word_index(swm_span word, const char *known);

/* These give zeroed memory of the arena's, or NULL once the script has failed. */
void *swm_script_allocate(swm_script *script, int64_t bytes);
void *swm_script_copy(swm_script *script, const void *from, int64_t bytes, int64_t spare_bytes);

#endif
