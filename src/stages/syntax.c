#include "stages/syntax.h"

#include "base/error.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS

/* A token is a run of the characters of names and numbers, or any one other character. */
typedef struct parser {
    swm_script *script;
    swm_span token;       /* empty at the end */
    const char *consumed; /* the end of the token before */
    int calls;
} parser;

#define reject(p, place, ...) swm_script_fail((p)->script, SWM_ERROR_PIPELINE, place, __VA_ARGS__)

static bool is_fine(const parser *p) { return p->script->status == SWM_OK; }

static swm_span token_after(const char *at) {
    for (at += strspn(at, " \t\r\n\f\v"); *at == '#'; at += strspn(at, " \t\r\n\f\v"))
        at += strcspn(at, "\r\n");
    size_t length = strspn(at, NAME_CHARACTERS ".+-");
    if (length == 0 && *at)
        for (length = 1; length < 4 && (at[length] & 0xC0) == 0x80;) length++;
    return (swm_span){at, (int)length};
}

static swm_span take(parser *p) {
    const swm_span token = p->token;
    p->consumed = token.at + token.length;
    p->token = token_after(p->consumed);
    return token;
}

static bool accept(parser *p, char mark) {
    if (!is_fine(p) || *p->token.at != mark) return false;
    take(p);
    return true;
}

static swm_span since(const parser *p, const char *start) {
    return (swm_span){start, (int)(p->consumed - start)};
}

static void expected(parser *p, const char *what) {
    const unsigned char first = (unsigned char)*p->token.at;
    if (first == '\0')
        reject(p, ((swm_span){p->consumed, 0}), "expected %s, but the pipeline ends here", what);
    else if (first == '"' || first == '\'')
        reject(p, p->token, "expected %s; leave out the quotes", what);
    else if (first < ' ' || first > '~')
        reject(p, p->token, "expected %s, not this character; outside comments, write plain ASCII",
               what);
    else
        reject(p, p->token, "expected %s, not '%.*s'", what, SWM_QUOTE(p->token));
}

static bool is_name(swm_span token) {
    return token.length > 0 && strspn(token.at, NAME_CHARACTERS) == (size_t)token.length &&
           !strchr(DIGITS, *token.at);
}

static swm_span parse_name(parser *p, const char *what) {
    if (!is_name(p->token)) expected(p, what);
    return take(p);
}

/* Whether another item of a list follows the one just read. */
static bool list_goes_on(parser *p, char close, const char *what) {
    if (accept(p, ',')) return !accept(p, close);
    if (!accept(p, close)) expected(p, what);
    return false;
}

/* ---- Values ---- */

swm_number swm_number_of(double real) {
    const bool is_integer = real == floor(real) && real >= -0x1p63 && real < 0x1p63;
    return (swm_number){real, is_integer ? (int64_t)real : 0, is_integer};
}

static bool is_number(swm_span token) {
    return token.length > 0 &&
           (strchr(DIGITS ".+-", *token.at) || swm_word_index(token, "inf nan") >= 0);
}

static swm_number parse_number(parser *p) {
    if (!is_number(p->token)) expected(p, "a number");
    const swm_span token = take(p);
    char *end = NULL;
    errno = 0;
    const int64_t integer = strtoll(token.at, &end, 10);
    if (end == p->consumed && errno == 0) return (swm_number){(double)integer, integer, true};

    /* The program's own locale may have a decimal comma. */
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) {
        p->script->status = swm_out_of_memory(p->script->error);
        return swm_number_of(0);
    }
    errno = 0;
    const double real = strtod_l(token.at, &end, plain);
    if (end != p->consumed)
        reject(p, token, "'%.*s' is not a number; write one such as 12, -0.5 or 1e-3%s",
               SWM_QUOTE(token),
               p->consumed[-1] == 'j' ? ", and bind a complex vector as @name" : "");
    if (isinf(real) && errno == ERANGE)
        reject(p, token, "this number is too large; for infinity, write inf");
    freelocale(plain);
    return swm_number_of(real);
}

static void parse_vector(parser *p, swm_argument *argument) {
    int64_t most = 1;
    for (swm_span t = p->token; t.length && *t.at != ']'; t = token_after(t.at + t.length))
        most += *t.at == ',';
    double *vector = swm_script_allocate(p->script, most * (int64_t)sizeof *vector);
    if (!vector) return;
    do vector[argument->length++] = parse_number(p).real;
    while (list_goes_on(p, ']', "',' or ']'"));
    argument->vector = vector;
}

static void parse_argument(parser *p, swm_argument *argument) {
    if (*token_after(p->token.at + p->token.length).at == '=') {
        argument->name = parse_name(p, "an argument's name");
        take(p);
    }
    const char *start = p->token.at;
    if (accept(p, '[')) {
        argument->kind = SWM_ARGUMENT_VECTOR;
        parse_vector(p, argument);
    } else if (accept(p, '@')) {
        argument->kind = SWM_ARGUMENT_BINDING;
        start = parse_name(p, "the name of a bound array").at;
    } else if (is_number(p->token)) {
        argument->kind = SWM_ARGUMENT_NUMBER;
        argument->number = parse_number(p);
    } else {
        argument->kind = SWM_ARGUMENT_WORD;
        parse_name(p, "a number, a word, a [vector] or a @name");
    }
    argument->value = since(p, start);
}

/* ---- Chains ---- */

static void parse_call(parser *p, swm_call *call) {
    call->name = parse_name(p, "a stage, such as max(samples)");
    if (++p->calls > SWM_MOST_STAGES)
        reject(p, call->name, "a pipeline has at most %d stages", SWM_MOST_STAGES);
    bool goes_on = accept(p, '(') && !accept(p, ')');
    for (swm_argument **link = &call->arguments; goes_on; link = &(*link)->next) {
        *link = swm_script_allocate(p->script, sizeof **link);
        if (!*link) return;
        parse_argument(p, *link);
        goes_on = list_goes_on(p, ')', "',' or ')'");
    }
    call->whole = since(p, call->name.at);
}

static void parse_chain(parser *p, swm_branch *branch, int level);

static void parse_branches(parser *p, swm_branch **link, int level) {
    if (level > SWM_MOST_LEVELS)
        reject(p, p->token, "branches nest at most %d levels deep", SWM_MOST_LEVELS);
    take(p);
    for (bool goes_on = true; goes_on; link = &(*link)->next) {
        *link = swm_script_allocate(p->script, sizeof **link);
        if (!*link) return;
        (*link)->name = parse_name(p, "a branch's name, as in { peak: max(samples) }");
        if (!accept(p, ':')) expected(p, "':' after a branch's name, as in { peak: max(samples) }");
        parse_chain(p, *link, level);
        goes_on = list_goes_on(p, '}', "'|', ',' or '}'");
    }
    if (*p->token.at == '|')
        reject(p, p->token, "nothing can follow branches; put the stage inside each branch");
}

static void parse_chain(parser *p, swm_branch *branch, int level) {
    for (swm_call **link = &branch->calls; *p->token.at != '{'; link = &(*link)->next) {
        *link = swm_script_allocate(p->script, sizeof **link);
        if (!*link) return;
        parse_call(p, *link);
        if (!accept(p, '|')) return;
    }
    parse_branches(p, &branch->branches, level + 1);
}

swm_branch *swm_parse(swm_script *script, const char *text) {
    /* Some editors begin a file with a byte-order mark. */
    if (strncmp(text, "\xEF\xBB\xBF", 3) == 0) text += 3;
    parser p = {script, token_after(text), text, 0};
    swm_branch *root = swm_script_allocate(script, sizeof *root);
    if (!root) return NULL;
    parse_chain(&p, root, 0);
    if (p.token.length) expected(&p, root->branches ? "the end" : "'|' or the end");
    return is_fine(&p) ? root : NULL;
}
