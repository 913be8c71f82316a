#include "arrays.h"

#include "decode.h"
#include "input.h"
#include "report.h"
#include "series.h"

#include <stdlib.h>
#include <string.h>

static swm_status read_vector(reader *in, swm_binding *array, swm_error *error) {
    const swm_shape *shape = &in->layout.shape;
    const bool holds_sections = shape->channels == 1 && shape->samples == 6;
    if (!holds_sections &&
        (shape->records > 1) + (shape->channels > 1) + (shape->samples > 1) > 1) {
        char found[128];
        describe_shape(shape, found, sizeof found);
        return bad_call(error,
                        "%s: --array needs one row or one column, or rows of six for iir, not %s",
                        in->name, found);
    }
    char *values = calloc((size_t)in->bytes + 1, 1);
    if (!values) return no_memory(error);
    array->values = values;
    array->type = shape->type;
    array->length = shape->records * shape->channels * shape->samples;
    for (int64_t got; !in->ended;)
        TRY(reader_read(in, values + in->position, in->bytes - in->position, &got, error));
    if (in->layout.big_endian) swap_bytes(values, in->bytes, type_bytes(part_type(shape->type)));
    return SWM_OK;
}

static swm_status load_array(const char *word, swm_binding *array, bool *has_rows,
                             swm_error *error) {
    if (!name_length(word)) return bad_call(error, "--array needs NAME=FILE, not '%s'", word);
    array->name = strndup(word, name_length(word));
    if (!array->name) return no_memory(error);
    const read_options options = {.counted = true};
    reader *in;
    TRY(reader_open(file_of(word), &options, &in, error));
    if (*in->about.note) note_on_file(in->name, in->about.note);
    pass_on_warning(note_on_file, in->name, in->about.warning);
    if (*in->about.applied) note_on_file(in->name, in->about.applied);
    swm_status status = SWM_OK;
    if (in->about.coding.code_count || in->about.coding.is_packed)
        status = blame(input_name(file_of(word)), decode_reader(&in, error), error);
    if (status == SWM_OK) status = read_vector(in, array, error);
    *has_rows = in->layout.shape.records > 1 && in->layout.shape.samples > 1;
    reader_close(in);
    return status;
}

swm_status load_arrays(const word_list *words, swm_options *options, swm_error *error) {
    swm_binding *arrays = calloc((size_t)words->count + 1, sizeof *arrays);
    if (!arrays) return no_memory(error);
    options->bindings = arrays;
    options->binding_count = (size_t)words->count;
    for (int i = 0; i < words->count; i++) {
        bool has_rows = false;
        TRY(load_array(words->words[i], &arrays[i], &has_rows, error));
        if (i < 64) options->section_bindings |= (uint64_t)has_rows << i;
        for (int earlier = 0; earlier < i; earlier++)
            if (strcmp(arrays[earlier].name, arrays[i].name) == 0)
                return bad_call(error, "--array binds @%s twice", arrays[i].name);
    }
    return SWM_OK;
}

void free_arrays(const swm_options *options) {
    for (size_t i = 0; i < options->binding_count; i++) {
        free((void *)options->bindings[i].name);
        free((void *)options->bindings[i].values);
    }
    free((void *)options->bindings);
}
