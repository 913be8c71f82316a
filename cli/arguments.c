#include "arguments.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef enum value_kind {
    FLAG,
    TEXT,
    LIST,
    NUMBER,
    THREADS,
    BYTES,
    LINES,
    NODATA,
    DEVICE,
    STEP,
    RANGE,
    SIZE,
    PACE,
    TYPE
} value_kind;

typedef struct option {
    const char *name, *value;
    value_kind kind;
    size_t field;
    const char *help;
} option;

#define AT(member) offsetof(arguments, member)

static const option options[] = {
    {"-o", "[NAME=]FILE", LIST, AT(outputs),
     "where a result goes: .npy .csv .h5 .tif .wav .png .pdf"},
    {"--output", "[NAME=]FILE", LIST, AT(outputs), "the same as -o"},
    {"--force", "", FLAG, AT(force), "replace an output that exists"},
    {"--labels", "", FLAG, AT(writing.labels), "CSV output: add titles, and the axis's values"},
    {"--range", "LOW,HIGH", RANGE, AT(writing.range), "pictures: the values that are shown"},
    {"--log", "", FLAG, AT(writing.logarithmic), "pictures: values on a logarithmic scale"},
    {"--size", "WIDTHxHEIGHT", SIZE, AT(writing.size), "pictures: the size in pixels"},
    {"--every", "TIME", PACE, AT(writing.every), "rewrite pictures and running results: 0.5s"},
    {"--array", "NAME=FILE", LIST, AT(arrays), "the vector that the pipeline calls @NAME"},
    {"--device", "DEVICE", DEVICE, AT(planning.device), "auto (the default), cpu, cuda or cuda:N"},
    {"--memory", "SIZE", BYTES, AT(planning.memory), "the budget for working memory: 256M, 2G"},
    {"--threads", "N", THREADS, AT(planning.threads), "how many threads to use"},
    {"--chunk", "RECORDS", NUMBER, AT(planning.chunk), "the records in a block"},
    {"--unfused", "", FLAG, AT(planning.unfused), "a pass for each stage, to compare against"},
    {"--type", "TYPE", TYPE, AT(reading.type), "the input is raw values: i16, u16be, f32, cu8 ..."},
    {"--samples", "N", NUMBER, AT(reading.samples),
     "raw input and frames: the samples in a record"},
    {"--channels", "C", NUMBER, AT(reading.framing.channels),
     "raw: channels, which alternate sample by sample"},
    {"--planar", "", FLAG, AT(reading.framing.planar),
     "raw: channels follow each other in a record"},
    {"--offset", "BYTES", BYTES, AT(reading.offset), "raw: bytes to pass over at a file's start"},
    {"--header", "BYTES", BYTES, AT(reading.framing.header), "raw: bytes before each record"},
    {"--footer", "BYTES", BYTES, AT(reading.framing.footer), "raw: bytes after each record"},
    {"--dataset", "PATH", TEXT, AT(reading.dataset), "HDF5, MAT, NPZ: the array; TDMS: the group"},
    {"--columns", "LIST", TEXT, AT(reading.columns),
     "CSV, WAV, TDMS, LVM: by name or number from 1"},
    {"--lines", "FIRST-[LAST]", LINES, AT(reading.lines), "CSV: the lines that are data, from 1"},
    {"--page", "N", NUMBER, AT(reading.page), "TIFF: one page of a stack, from 1"},
    {"--nodata", "VALUE", NODATA, AT(reading.nodata),
     "what marks missing values: a number, nan or none"},
    {"--codes", "", FLAG, AT(reading.codes), "read what is stored, without scale and offset"},
    {"--step", "AXIS=STEP", STEP, AT(reading.steps),
     "an axis's step or rate: samples=4ns, records=48kHz"},
    {"--transpose", "", FLAG, AT(reading.transpose), "the file holds one record in each column"},
    {"--join", "", FLAG, AT(reading.join), "inputs are one run, though they seem not to match"},
    {"--quiet", "", FLAG, AT(quiet), "no progress bar and no closing line"},
    {"--help", "", FLAG, AT(help), "this text"},
    {"-h", "", FLAG, AT(help), NULL},
};

void print_options(void) {
    for (size_t i = 0; i < COUNT(options); i++)
        if (options[i].help)
            printf("  %s %-*s %s\n", options[i].name, 21 - (int)strlen(options[i].name),
                   options[i].value, options[i].help);
}

size_t name_length(const char *word) {
    size_t length = 0;
    while (isalnum((unsigned char)word[length]) || word[length] == '_') length++;
    return word[length] == '=' ? length : 0;
}

const char *file_of(const char *word) {
    return name_length(word) ? word + name_length(word) + 1 : word;
}

static swm_status parse_number(const char *text, int64_t most, int64_t *number, swm_error *error) {
    char *end;
    errno = 0;
    *number = strtoll(text, &end, 10);
    if (!*end && !errno && *number >= 1 && *number <= most) return SWM_OK;
    if (*end || *number < 1) return bad_call(error, "'%s' is not a whole number from 1 up", text);
    return bad_call(error, "%s is above the limit of %" PRId64, text, most);
}

static swm_status parse_bytes(const char *text, int64_t *bytes, swm_error *error) {
    static const char units[] = "KMGT";
    char *end;
    double value = strtod(text, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        value = floor(ldexp(value, 10 * (int)(unit - units + 1)));
        end += 1 + (end[1] == 'i');
    }
    if (!isdigit((unsigned char)*text) || (*end && strcasecmp(end, "B") != 0) ||
        value != floor(value) || value > 0x1p53)
        return bad_call(error, "'%s' is not a number of bytes, such as 24, 256M or 2G", text);
    *bytes = (int64_t)value;
    return SWM_OK;
}

static swm_status parse_lines(const char *text, line_range *lines, swm_error *error) {
    char *end;
    *lines = (line_range){strtoll(text, &end, 10), 0};
    const bool has_dash = *end == '-', has_last = has_dash && *++end;
    if (has_last) lines->last = strtoll(end, &end, 10);
    if (has_dash && !*end && lines->first >= 1 && lines->first < INT32_MAX &&
        (!has_last || lines->last >= lines->first))
        return SWM_OK;
    return bad_call(error, "'%s' is not a range of lines, such as 3-100 or 3-", text);
}

static swm_status parse_nodata(const char *text, nodata_option *nodata, swm_error *error) {
    *nodata = (nodata_option){.is_given = true, .is_none = strcasecmp(text, "none") == 0};
    if (nodata->is_none || parse_code(text, &nodata->code)) return SWM_OK;
    return bad_call(error, "'%s' is not a number, nan or none", text);
}

static bool is_word(const char *name, const char *text, size_t length) {
    return strlen(name) == length && strncmp(name, text, length) == 0;
}

static swm_status parse_step(const char *text, swm_ruler steps[3], swm_error *error) {
    static const char *const axes[] = {"records", "channels", "samples"};
    for (int axis = RECORDS; axis <= SAMPLES; axis++) {
        if (!is_word(axes[axis], text, name_length(text))) continue;
        if (steps[axis].step != 0) return bad_call(error, "it is given twice for %s", axes[axis]);
        return swm_ruler_parse(file_of(text), &steps[axis], error);
    }
    return bad_call(error, "'%s' does not begin with records=, channels= or samples=", text);
}

static swm_status parse_range(const char *text, value_range *range, swm_error *error) {
    char *end;
    *range = (value_range){true, strtod(text, &end), NAN};
    const char *second = end > text && *end == ',' ? end + 1 : "";
    range->high = strtod(second, &end);
    if (end > second && !*end && range->low < range->high && isfinite(range->high - range->low))
        return SWM_OK;
    return bad_call(error, "'%s' is not a lower and a higher number, such as -80,0", text);
}

static swm_status parse_size(const char *text, picture_size *size, swm_error *error) {
    const long long least_width = 320, least_height = 240, most = 4096;
    char *end;
    const long long width = strtoll(text, &end, 10);
    const long long height = *end == 'x' ? strtoll(end + 1, &end, 10) : 0;
    if (*end || width < least_width || height < least_height || width > most || height > most)
        return bad_call(error, "'%s' is not a size from %lldx%lld to %lldx%lld", text, least_width,
                        least_height, most, most);
    *size = (picture_size){(int)width, (int)height};
    return SWM_OK;
}

static swm_status parse_pace(const char *text, double *seconds, swm_error *error) {
    swm_ruler pace;
    if (swm_ruler_parse(text, &pace, NULL) != SWM_OK || pace.unit != SWM_SECONDS || pace.step <= 0)
        return bad_call(error, "'%s' is not a time, such as 0.5s or 200ms", text);
    *seconds = pace.step;
    return SWM_OK;
}

static swm_status parse_type(const char *text, read_options *reading, swm_error *error) {
    stored_type stored;
    TRY(parse_stored_type(text, &stored, error));
    reading->raw = true;
    reading->type = stored.type;
    reading->form = stored.form;
    reading->framing.big_endian = stored.big_endian;
    return SWM_OK;
}

static swm_status set_option(const option *which, const char *text, arguments *parsed,
                             swm_error *error) {
    void *field = (char *)parsed + which->field;
    word_list *list = field;
    int64_t threads;
    switch (which->kind) {
    case FLAG: *(bool *)field = true; break;
    case TEXT: *(const char **)field = text; break;
    case LIST: list->words[list->count++] = text; break;
    case NUMBER: return parse_number(text, (int64_t)1 << 53, field, error);
    case BYTES: return parse_bytes(text, field, error);
    case LINES: return parse_lines(text, field, error);
    case NODATA: return parse_nodata(text, field, error);
    case DEVICE: return swm_device_parse(text, field, error);
    case STEP: return parse_step(text, field, error);
    case RANGE: return parse_range(text, field, error);
    case SIZE: return parse_size(text, field, error);
    case PACE: return parse_pace(text, field, error);
    case THREADS:
        TRY(parse_number(text, INT_MAX, &threads, error));
        *(int *)field = (int)threads;
        break;
    case TYPE: return parse_type(text, &parsed->reading, error);
    }
    return SWM_OK;
}

/* Takes the option at `*next`, and its value, which follows "=" or is the next word. */
static swm_status parse_option(char ***next, arguments *parsed, swm_error *error) {
    const char *word = *(*next)++;
    const size_t length = strcspn(word, "=");
    for (const option *which = options; which < options + COUNT(options); which++) {
        if (!is_word(which->name, word, length)) continue;
        const char *text = word[length] ? word + length + 1 : NULL;
        if (which->kind == FLAG && text) return bad_call(error, "%s takes no value", which->name);
        if (which->kind != FLAG && !text && **next) text = *(*next)++;
        if (which->kind != FLAG && (!text || !*text))
            return bad_call(error, "%s needs a value: %s %s", which->name, which->name,
                            which->value);
        return blame(which->name, set_option(which, text, parsed, error), error);
    }
    return bad_call(error, "there is no option %.*s; see sweepmill --help", (int)length, word);
}

/* Whether a word that begins with a minus is a formula, and not an option, even a mistyped one. */
static bool is_negation(const char *word) {
    const char *name = word + 1;
    if (!isalpha((unsigned char)*name)) return *name != '-';
    const size_t before_value = strcspn(name, "=");
    for (const option *which = options; which < options + COUNT(options); which++)
        if (is_word(which->name + strspn(which->name, "-"), name, before_value)) return false;
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_') length++;
    for (int i = 0; swm_stage(i); i++)
        if (is_word(swm_stage(i)->name, name, length)) return true;
    return is_word("x", name, length) || (name[length] && strchr("(| \t\n", name[length]));
}

static swm_status check_raw_options(const read_options *reading, swm_error *error) {
    const swm_framing *framing = &reading->framing;
    if (reading->raw && !reading->samples)
        return bad_call(error, "raw input needs --samples, the number of samples in a record");
    if (framing->planar && !framing->channels) return bad_call(error, "--planar needs --channels");
    if (!reading->raw &&
        (framing->channels || framing->header || framing->footer || reading->offset))
        return bad_call(error, "--channels, --offset, --header and --footer describe raw input; "
                               "give --type and --samples too");
    return SWM_OK;
}

/* The words are those of argv, which may be changed. */
static void use_slashes(const word_list *paths, int first) {
    for (int i = first; i < paths->count; i++) swm_use_slashes((char *)paths->words[i]);
}

swm_status parse_arguments(int argc, char **argv, bool takes_pipeline, arguments *parsed,
                           swm_error *error) {
    *parsed = (arguments){.reading.framing = SWM_FRAMING_INIT, .planning = SWM_OPTIONS_INIT};
    const char **room = (const char **)calloc(3 * (size_t)argc + 1, sizeof *room);
    if (!room) return no_memory(error);
    parsed->operands.words = room;
    parsed->outputs.words = room + argc;
    parsed->arrays.words = parsed->outputs.words + argc;
    for (bool options_ended = false; *argv;) {
        const bool may_be_pipeline = takes_pipeline && parsed->operands.count == 0;
        if (options_ended || **argv != '-' || is_standard_stream(*argv) ||
            (may_be_pipeline && is_negation(*argv))) {
            parsed->operands.words[parsed->operands.count++] = *argv++;
        } else if (strcmp(*argv, "--") == 0) {
            options_ended = true;
            argv++;
        } else {
            TRY(parse_option(&argv, parsed, error));
        }
    }
    use_slashes(&parsed->operands, takes_pipeline);
    use_slashes(&parsed->outputs, 0);
    use_slashes(&parsed->arrays, 0);
    parsed->reading.memory = parsed->planning.memory;
    const write_options *writing = &parsed->writing;
    if (writing->logarithmic && writing->range.is_given && writing->range.low <= 0)
        return bad_call(error, "with --log, --range must lie above 0");
    return check_raw_options(&parsed->reading, error);
}

void free_arguments(arguments *parsed) { free((void *)parsed->operands.words); }
