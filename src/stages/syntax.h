/* The grammar, in which a list may end in a comma:
 *
 *   chain    = { call "|" } ( call | "{" name ":" chain { "," name ":" chain } "}" )
 *   call     = name [ "(" [ argument { "," argument } ] ")" ]
 *   argument = [ name "=" ] ( number | name | "@" name | "[" number { "," number } "]" )
 */
#ifndef SWM_STAGES_SYNTAX_H
#define SWM_STAGES_SYNTAX_H

#include "stages/script.h"

enum { SWM_MOST_TEXT = 64 << 10, SWM_MOST_STAGES = 256, SWM_MOST_LEVELS = 8 };

typedef struct swm_number {
    double real;
    int64_t integer; /* exact, where `real` may be rounded */
    bool is_integer;
} swm_number;

swm_number swm_number_of(double real);

typedef enum swm_argument_kind {
    SWM_ARGUMENT_NUMBER,
    SWM_ARGUMENT_WORD,
    SWM_ARGUMENT_VECTOR,
    SWM_ARGUMENT_BINDING
} swm_argument_kind;

typedef struct swm_argument {
    swm_argument_kind kind;
    swm_span name; /* empty if it goes by position */
    swm_span value;
    swm_number number;
    const double *vector;
    int64_t length;
    struct swm_argument *next;
} swm_argument;

typedef struct swm_call {
    swm_span name, whole;
    swm_argument *arguments;
    struct swm_call *next;
} swm_call;

/* A chain of calls, and then the branches that it ends in. */
typedef struct swm_branch {
    swm_span name;
    swm_call *calls;
    struct swm_branch *branches, *next;
} swm_branch;

/* Reads `text`, which is the script's own unless it is known to be right. NULL on failure. */
swm_branch *swm_parse(swm_script *script, const char *text);

#endif
