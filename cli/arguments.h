/* The command line of run, explain and info. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "reader.h"
#include "writer.h"

typedef struct word_list {
    const char **words;
    int count;
} word_list;

typedef struct arguments {
    word_list operands;
    word_list outputs; /* [NAME=]FILE */
    word_list arrays;  /* NAME=FILE */
    read_options reading;
    swm_options planning;
    write_options writing;
    bool force, quiet, help;
} arguments;

/* `argv` begins after the command's name. With `takes_pipeline`, the first operand may begin with a
 * minus. Free the result even if this fails. */
swm_status parse_arguments(int argc, char **argv, bool takes_pipeline, arguments *parsed,
                           swm_error *error);
void free_arguments(arguments *parsed);

void print_options(void);

/* The length of NAME in NAME=FILE, or 0 if the word does not begin so. */
size_t name_length(const char *word);
/* FILE in [NAME=]FILE. */
const char *file_of(const char *word);

#endif
