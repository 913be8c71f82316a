/* The grammar, in which a list may end in a comma:
 *
 *   pipeline = { term "|" } ( term | "{" name ":" pipeline { "," name ":" pipeline } "}" )
 *   chain    = term { "|" term }
 *   term     = sum [ ( "<" | "<=" | ">" | ">=" ) sum ]
 *   sum      = product { ( "+" | "-" ) product }
 *   product  = unary { ( "*" | "/" ) unary }
 *   unary    = ( "-" | "+" ) unary | number [ unit ] | "[" term { "," term } "]" | "@" name
 *            | call | "(" chain ")"
 *   call     = name [ "(" [ argument { "," argument } ] ")" ]
 *   argument = [ name "=" ] chain
 */
#ifndef SWM_STAGES_SYNTAX_H
#define SWM_STAGES_SYNTAX_H

#include "stages/script.h"

enum { SWM_MOST_TEXT = 64 << 10, SWM_MOST_LEVELS = 8, SWM_DEEPEST_NESTING = 32 };

typedef struct swm_number {
    double real;
    int64_t integer; /* exact, where `real` may be rounded */
    bool is_integer;
} swm_number;

swm_number swm_number_of(double real);

typedef enum swm_operation {
    SWM_ADD,
    SWM_SUBTRACT,
    SWM_MULTIPLY,
    SWM_DIVIDE,
    SWM_LESS,
    SWM_AT_MOST,
    SWM_GREATER,
    SWM_AT_LEAST
} swm_operation;

/* A comparison gives 0 or 1. */
double swm_operate(swm_operation operation, double left, double right);

typedef enum swm_term_kind {
    SWM_TERM_NUMBER,   /* operations on numbers alone are already worked out */
    SWM_TERM_QUANTITY, /* a number with a unit, which takes part in no operation */
    SWM_TERM_VECTOR,
    SWM_TERM_BINDING,
    SWM_TERM_CALL, /* with no arguments, it may also be x, or a word such as `records` */
    SWM_TERM_OPERATION,
    SWM_TERM_CHAIN
} swm_term_kind;

typedef struct swm_term {
    swm_term_kind kind;
    swm_span whole;
    swm_span name;  /* of a call or a binding; the sign of an operation */
    swm_span label; /* the name that an argument is given by, if any */
    bool has_call;  /* within it */
    swm_number number;
    swm_unit unit;
    const double *vector;
    int64_t length;
    swm_operation operation;
    struct swm_term *parts; /* a call's arguments, an operation's two sides, or a chain's terms */
    struct swm_term *next;
} swm_term;

static inline bool swm_is_word(const swm_term *term) {
    return term->kind == SWM_TERM_CALL && term->whole.length == term->name.length;
}

/* A chain of terms, and then the branches that it ends in. */
typedef struct swm_branch {
    swm_span name;
    swm_term *terms;
    struct swm_branch *branches, *next;
} swm_branch;

/* Reads `text`, which is the script's own unless it is known to be right. NULL on failure. */
swm_branch *swm_parse(swm_script *script, const char *text);

#endif
