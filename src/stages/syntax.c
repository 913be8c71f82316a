#include "stages/syntax.h"

#include "stages/units.h"
#include "system/process.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS

/* A token is a name, a number, "<=", ">=", or any one other character. */
typedef struct parser {
    swm_script *script;
    swm_span token;       /* empty at the end */
    const char *consumed; /* the end of the token before */
    int nesting;
    bool is_in_vector;
    swm_term spare; /* stands in for new terms after a failure */
} parser;

#define reject(p, place, ...) swm_script_fail((p)->script, SWM_ERROR_PIPELINE, place, __VA_ARGS__)

static bool is_fine(const parser *p) { return p->script->status == SWM_OK; }

/* A number takes a sign only in its exponent. Letters that follow are its unit, as is "/m". */
static size_t word_length(const char *at) {
    size_t length = strspn(at, NAME_CHARACTERS ".");
    if (length == 0 || !strchr(DIGITS ".", *at)) return length;
    const bool is_hexadecimal = length > 1 && (at[1] == 'x' || at[1] == 'X');
    if (strchr(is_hexadecimal ? "pP" : "eE", at[length - 1]) &&
        (at[length] == '-' || at[length] == '+'))
        length += 1 + strspn(at + length + 1, NAME_CHARACTERS ".");
    if (at[length] != '/') return length;
    const swm_span per = {at + length, 1 + (int)strspn(at + length + 1, NAME_CHARACTERS)};
    swm_unit unit;
    int exponent;
    return length + (swm_read_symbol(per, &unit, &exponent) ? (size_t)per.length : 0);
}

static swm_span token_after(const char *at) {
    for (at += strspn(at, " \t\r\n\f\v"); *at == '#'; at += strspn(at, " \t\r\n\f\v"))
        at += strcspn(at, "\r\n");
    size_t length = (*at == '<' || *at == '>') && at[1] == '=' ? 2 : word_length(at);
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

/* ---- Numbers ---- */

swm_number swm_number_of(double real) {
    const bool is_integer = real == floor(real) && real >= -0x1p63 && real < 0x1p63;
    return (swm_number){real, is_integer ? (int64_t)real : 0, is_integer};
}

static bool is_number(swm_span token) {
    return token.length > 0 &&
           (strchr(DIGITS ".", *token.at) || swm_word_index(token, "inf nan") >= 0);
}

/* A unit that stands apart from its number, or has a sign for micro. */
static void check_loose_unit(parser *p) {
    const swm_span next = p->token, rest = token_after(next.at + next.length);
    const bool has_sign = (unsigned char)*next.at > '~' && rest.at == next.at + next.length;
    swm_unit unit;
    int exponent;
    if (swm_read_symbol((swm_span){next.at, next.length + (has_sign ? rest.length : 0)}, &unit,
                        &exponent))
        reject(p, next, "write a unit directly after its number, and u for micro, as in 4us");
}

static swm_number parse_number(parser *p, swm_unit *unit) {
    const swm_span token = take(p);
    check_loose_unit(p);
    char *end = NULL;
    errno = 0;
    const int64_t integer = strtoll(token.at, &end, 10);
    if (end == p->consumed && errno == 0) return (swm_number){(double)integer, integer, true};

    errno = 0;
    const double real = swm_strtod(token.at, &end);
    const bool overflows = isinf(real) && errno == ERANGE;
    const swm_span symbol = {end, (int)(p->consumed - end)};
    int exponent = 0;
    if (end == token.at || (symbol.length && !swm_read_symbol(symbol, unit, &exponent)))
        reject(p, token, "'%.*s' is not a number; write one such as 12, -0.5 or 1e-3%s",
               SWM_QUOTE(token),
               p->consumed[-1] == 'j' ? ", and bind a complex vector as @name"
                                      : ", or with a unit, such as 4ms, 2kHz or 10m");
    if (overflows) reject(p, token, "this number is too large; for infinity, write inf");
    return swm_number_of(swm_shift_point(real, exponent));
}

double swm_operate(swm_operation operation, double left, double right) {
    switch (operation) {
    case SWM_ADD: return left + right;
    case SWM_SUBTRACT: return left - right;
    case SWM_MULTIPLY: return left * right;
    case SWM_DIVIDE: return left / right;
    case SWM_LESS: return left < right;
    case SWM_AT_MOST: return left <= right;
    case SWM_GREATER: return left > right;
    default: return left >= right;
    }
}

/* ---- Terms ---- */

static swm_term *new_term(parser *p, swm_term_kind kind) {
    swm_term *term = swm_script_allocate(p->script, sizeof *term);
    if (!term) term = &p->spare;
    *term = (swm_term){.kind = kind};
    return term;
}

static swm_term *parse_chain(parser *p);
static swm_term *parse_term(parser *p);
static swm_term *parse_unary(parser *p);

static swm_term *parse_nested(parser *p, swm_term *(*parse)(parser *), bool is_in_vector) {
    if (p->nesting == SWM_DEEPEST_NESTING)
        reject(p, p->token, "brackets and signs nest at most %d deep", SWM_DEEPEST_NESTING);
    if (!is_fine(p)) return new_term(p, SWM_TERM_NUMBER);
    const bool was_in_vector = p->is_in_vector;
    p->nesting++;
    p->is_in_vector = is_in_vector;
    swm_term *term = parse(p);
    p->nesting--;
    p->is_in_vector = was_in_vector;
    return term;
}

static swm_term *parse_vector(parser *p) {
    swm_term *term = new_term(p, SWM_TERM_VECTOR);
    int64_t most = 1;
    for (swm_span t = p->token; t.length && *t.at != ']'; t = token_after(t.at + t.length))
        most += *t.at == ',';
    double *vector = swm_script_allocate(p->script, most * (int64_t)sizeof *vector);
    for (bool goes_on = vector != NULL; goes_on; goes_on = list_goes_on(p, ']', "',' or ']'")) {
        if (*p->token.at == ']') expected(p, "a number");
        const swm_term *value = parse_nested(p, parse_term, true);
        if (value->kind != SWM_TERM_NUMBER)
            reject(p, value->whole, "expected a number in a vector");
        if (is_fine(p)) vector[term->length++] = value->number.real;
    }
    term->vector = vector;
    return term;
}

static swm_term *parse_argument(parser *p) {
    swm_span label = {0};
    if (*token_after(p->token.at + p->token.length).at == '=') {
        label = parse_name(p, "an argument's name");
        take(p);
    }
    swm_term *argument = parse_nested(p, parse_chain, false);
    argument->label = label;
    return argument;
}

static swm_term *parse_call(parser *p) {
    swm_term *call = new_term(p, SWM_TERM_CALL);
    call->name = parse_name(p, p->nesting ? "a number, a word, a [vector] or a @name"
                                          : "a stage, such as max(samples)");
    call->has_call = true;
    bool goes_on = accept(p, '(') && !accept(p, ')');
    for (swm_term **link = &call->parts; goes_on; link = &(*link)->next) {
        *link = parse_argument(p);
        goes_on = list_goes_on(p, ')', "',' or ')'");
    }
    return call;
}

static swm_term *joined(parser *p, swm_operation operation, swm_span sign, swm_term *left,
                        swm_term *right) {
    if (left->kind == SWM_TERM_QUANTITY || right->kind == SWM_TERM_QUANTITY)
        reject(p, sign,
               "a number with a unit must be the whole argument, as in movmean(4ms, time)");
    if (left->kind == SWM_TERM_NUMBER && right->kind == SWM_TERM_NUMBER) {
        left->number = swm_number_of(swm_operate(operation, left->number.real, right->number.real));
        return left;
    }
    swm_term *term = new_term(p, SWM_TERM_OPERATION);
    term->operation = operation;
    term->name = sign;
    term->has_call = left->has_call || right->has_call;
    term->parts = left;
    left->next = right;
    return term;
}

/* A whole number stays exact under a sign. Anything else is multiplied by 1 or -1. */
static swm_term *parse_signed(parser *p) {
    const swm_span sign = take(p);
    const int factor = *sign.at == '-' ? -1 : 1;
    swm_term *term = parse_nested(p, parse_unary, false);
    swm_number *number = &term->number;
    if (term->kind == SWM_TERM_QUANTITY) {
        *number = swm_number_of(factor * number->real);
        return term;
    }
    if (term->kind == SWM_TERM_NUMBER && number->is_integer && number->integer != INT64_MIN) {
        *number = (swm_number){factor * number->real, factor * number->integer, true};
        return term;
    }
    swm_term *one = new_term(p, SWM_TERM_NUMBER);
    one->number = swm_number_of(factor);
    return joined(p, SWM_MULTIPLY, sign, term, one);
}

static swm_term *parse_unary(parser *p) {
    const char *start = p->token.at;
    swm_term *term = NULL;
    if (*start == '-' || *start == '+') {
        term = parse_signed(p);
    } else if (accept(p, '(')) {
        term = parse_nested(p, parse_chain, false);
        if (!accept(p, ')')) expected(p, "')'");
    } else if (accept(p, '[')) {
        term = parse_vector(p);
    } else if (accept(p, '@')) {
        term = new_term(p, SWM_TERM_BINDING);
        term->name = parse_name(p, "the name of a bound array");
    } else if (is_number(p->token)) {
        term = new_term(p, SWM_TERM_NUMBER);
        term->number = parse_number(p, &term->unit);
        if (term->unit != SWM_NO_UNIT) term->kind = SWM_TERM_QUANTITY;
    } else {
        term = parse_call(p);
    }
    term->whole = since(p, start);
    return term;
}

/* In MATLAB, [1 -1] is two numbers; to take it for their sum would be a quiet mistake. */
static void check_sign_in_vector(parser *p) {
    const swm_span sign = p->token;
    if (p->is_in_vector && sign.at > p->consumed && token_after(sign.at + 1).at == sign.at + 1)
        reject(p, sign,
               "put a comma between a vector's numbers, or spaces on both sides of this sign");
}

/* The operations that bind equally tightly, from the loosest on. */
static const struct {
    const char *signs;
    swm_operation first;
} precedence[] = {{"< <= > >=", SWM_LESS}, {"+ -", SWM_ADD}, {"* /", SWM_MULTIPLY}};

static swm_term *parse_operations(parser *p, size_t level) {
    if (level == sizeof precedence / sizeof *precedence) return parse_unary(p);
    const char *start = p->token.at;
    const swm_operation first = precedence[level].first;
    swm_term *term = parse_operations(p, level + 1);
    for (int count = 0; is_fine(p); count++) {
        const int which = swm_word_index(p->token, precedence[level].signs);
        if (which < 0) break;
        if (first == SWM_LESS && count > 0)
            reject(p, p->token, "comparisons do not chain; for a range, write (x > 1) * (x < 2)");
        if (first == SWM_ADD) check_sign_in_vector(p);
        const swm_span sign = take(p);
        term = joined(p, first + (unsigned)which, sign, term, parse_operations(p, level + 1));
        term->whole = since(p, start);
    }
    return term;
}

static swm_term *parse_term(parser *p) {
    if (*p->token.at == '{') reject(p, p->token, "branches cannot stand within brackets");
    return parse_operations(p, 0);
}

static swm_term *parse_chain(parser *p) {
    const char *start = p->token.at;
    swm_term *last = parse_term(p);
    if (*p->token.at != '|') return last;
    swm_term *chain = new_term(p, SWM_TERM_CHAIN);
    for (chain->parts = last; accept(p, '|');) {
        swm_term *next = parse_term(p);
        last->next = next;
        last = next;
    }
    chain->whole = since(p, start);
    chain->has_call = true;
    return chain;
}

/* ---- Branches ---- */

static void parse_pipeline(parser *p, swm_branch *branch, int level);

static void parse_branches(parser *p, swm_branch **link, int level) {
    if (level > SWM_MOST_LEVELS)
        reject(p, p->token, "branches nest at most %d levels deep", SWM_MOST_LEVELS);
    take(p);
    for (bool goes_on = true; goes_on; link = &(*link)->next) {
        *link = swm_script_allocate(p->script, sizeof **link);
        if (!*link) return;
        (*link)->name = parse_name(p, "a branch's name, as in { peak: max(samples) }");
        if (!accept(p, ':')) expected(p, "':' after a branch's name, as in { peak: max(samples) }");
        parse_pipeline(p, *link, level);
        goes_on = list_goes_on(p, '}', "'|', ',' or '}'");
    }
    if (*p->token.at == '|')
        reject(p, p->token, "nothing can follow branches; put the stage inside each branch");
}

static void parse_pipeline(parser *p, swm_branch *branch, int level) {
    for (swm_term **link = &branch->terms; *p->token.at != '{'; link = &(*link)->next) {
        *link = parse_term(p);
        if (!accept(p, '|')) return;
    }
    parse_branches(p, &branch->branches, level + 1);
}

swm_branch *swm_parse(swm_script *script, const char *text) {
    /* Some editors begin a file with a byte-order mark. */
    if (strncmp(text, "\xEF\xBB\xBF", 3) == 0) text += 3;
    parser p = {.script = script, .token = token_after(text), .consumed = text};
    swm_branch *root = swm_script_allocate(script, sizeof *root);
    if (!root) return NULL;
    parse_pipeline(&p, root, 0);
    if (p.token.length) expected(&p, root->branches ? "the end" : "'|' or the end");
    return is_fine(&p) ? root : NULL;
}
