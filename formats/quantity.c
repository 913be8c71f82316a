#include "quantity.h"

#include "reader.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { STEP_BYTES = 256 };

/* After any other stage, and after a formula, the unit is not known. */
static const char keep_the_unit[] =
    " x abs real imag conj clip fill cast baseline subtract mean std min max median movmean movmin"
    " movmax movmedian gaussian decimate interp shift diff hilbert frame lowpass highpass bandpass"
    " bandstop unwrap crop resize transpose majority ";
static const char keep_the_look[] =
    " x clip fill cast movmean movmedian movmin movmax gaussian shift"
    " crop resize transpose majority ";
static const char letters[] = "abcdefghijklmnopqrstuvwxyz0123456789_";

static const char *skip_blanks(const char *at) {
    while (isspace((unsigned char)*at) || *at == '#') at += *at == '#' ? strcspn(at, "\n") : 1;
    return at;
}

/* Copies up to the first of `ends` that is in no bracket, without comments. Returns that place. */
static const char *take_until(const char *at, const char *ends, char *text, size_t capacity) {
    *text = '\0';
    at = skip_blanks(at);
    for (int depth = 0; *at && (depth > 0 || !strchr(ends, *at));) {
        depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
        append_text(text, capacity, "%c", *at++);
        const char *next = skip_blanks(at);
        if (next > at && *next && (depth > 0 || !strchr(ends, *next)))
            append_text(text, capacity, " ");
        at = next;
    }
    return at;
}

/* The arguments of a step that is one stage, whose name is put between spaces; else NULL. */
static const char *split_stage(const char *step, char name[32]) {
    const size_t length = strspn(step, letters);
    const char *rest = skip_blanks(step + length);
    char arguments[STEP_BYTES];
    snprintf(name, 32, " %.*s ", (int)length, step);
    if (*rest != '(') return *rest ? NULL : rest;
    return strcmp(take_until(rest + 1, ")", arguments, sizeof arguments), ")") ? NULL : rest + 1;
}

static void become(quantity *found, const char *name, const char *unit) {
    const bool is_volt = strcasecmp(unit, "volt") == 0 || strcasecmp(unit, "volts") == 0;
    snprintf(found->name, sizeof found->name, "%s", name);
    snprintf(found->unit, sizeof found->unit, "%s", is_volt ? "V" : unit);
}

static void name_bins(quantity *found, const char *name, const char *arguments) {
    const size_t room = sizeof *found->counted;
    char argument[sizeof *found->counted];
    const bool has_two = strcmp(name, " histogram2 ") == 0;
    if (!has_two && *found->unit)
        snprintf(found->counted[1], room, "%s (%s)", found->name, found->unit);
    for (int i = 0; *arguments && *arguments != ')'; i++) {
        arguments = take_until(arguments, ",)", argument, room);
        arguments += *arguments == ',';
        const size_t length = strspn(argument, letters);
        const char *sign = skip_blanks(argument + length);
        const bool is_named = sign[0] == '=' && sign[1] != '=';
        const char *parameter = is_named ? argument : "";
        const int which = strncmp(parameter, "first", 5) == 0 ? 0
                          : strncmp(parameter, "second", 6) == 0 || strncmp(parameter, "of", 2) == 0
                              ? 1
                          : is_named ? 2
                          : has_two  ? i
                                     : 2 - (i == 3);
        if (which < 2)
            snprintf(found->counted[which], room, "%s",
                     is_named ? skip_blanks(sign + 1) : argument);
    }
    become(found, "count", "");
}

static void apply_step(quantity *found, const char *step) {
    char name[32];
    const char *arguments = split_stage(step, name);
    APPEND(found->steps, "%s%s", *found->steps ? " | " : "", step);
    if (!arguments) *name = '\0';
    found->is_like_input &= *name && strstr(keep_the_look, name);
    if (*name && strstr(keep_the_unit, name)) {
        if (strcmp(name, " transpose ") == 0) memset(found->counted, 0, sizeof found->counted);
    } else if (strcmp(name, " accumulate ") == 0 || strcmp(name, " cycle ") == 0) {
        if (!strstr(step, "mean") && !strstr(step, "max") && !strstr(step, "min"))
            become(found, "value", "");
    } else if (arguments && strncmp(name, " histogram", 10) == 0) {
        name_bins(found, name, arguments);
    } else if (strcmp(name, " db ") == 0) {
        become(found, "level", "dB");
    } else if (strcmp(name, " phase ") == 0) {
        become(found, "phase", "rad");
    } else {
        become(found, strcmp(name, " power ") == 0 ? "power" : "value", "");
    }
}

/* Follows a chain and its branches, and sets `found` at the end of the one named `wanted`. The
 * planner has accepted the text. Returns where the chain ends. */
static const char *follow(const char *at, const char *label, const char *wanted, quantity so_far,
                          quantity *found) {
    char text[STEP_BYTES];
    while (*(at = skip_blanks(at)) != '{') {
        at = take_until(at, "|,}", text, sizeof text);
        apply_step(&so_far, text);
        if (*at != '|') {
            if (strcmp(label, wanted) == 0) *found = so_far;
            return at;
        }
        at++;
    }
    while (*at == '{' || *at == ',') {
        at = take_until(at + 1, ":}", text, sizeof text);
        if (*at == ':') at = follow(at + 1, text, wanted, so_far, found);
    }
    return skip_blanks(at + (*at == '}'));
}

quantity quantity_of(const writer *out) {
    quantity input = {.is_like_input = true}, found = {.name = "value"};
    become(&input, "value", out->source->value_unit);
    follow(out->pipeline, "", out->output->name, input, &found);
    return found;
}
