/* Writes the lines of a generated header. */
#ifndef SWM_CUDA_WRITER_H
#define SWM_CUDA_WRITER_H

#include "base/text.h"
#include "cuda/tiling.h"
#include "cuda/transforms.h"

typedef struct swm_writer {
    swm_text *text;
    const swm_pass *pass;
    int first_op; /* of the next expression: ops are numbered in the order of swm_expression_at */
    bool runs_are_aligned;  /* those of the next expression begin at a multiple of their length */
    bool wants_whole_lines; /* of the main input */
} swm_writer;

static inline const char *swm_truth(bool condition) { return condition ? "true" : "false"; }

static inline void swm_add_int(swm_writer *w, const char *name, int value) {
    swm_text_add(w->text, "static constexpr int %s = %d;\n", name, value);
}

static inline void swm_add_bool(swm_writer *w, const char *name, bool value) {
    swm_text_add(w->text, "static constexpr bool %s = %s;\n", name, swm_truth(value));
}

static inline void swm_add_enum(swm_writer *w, const char *type, const char *name, unsigned value) {
    swm_text_add(w->text, "static constexpr %s %s = (%s)%u;\n", type, name, type, value);
}

static inline void swm_add_type(swm_writer *w, const char *name, swm_type type) {
    swm_text_add(w->text, "typedef %s %s;\n", swm_type_name(type), name);
}

/* expressions.c: what kernels/operands.cuh describes. */
void swm_begin_header(swm_writer *w);
/* Runs have `width` values. */
void swm_add_inputs(swm_writer *w, const swm_access *access, int width);
/* Gives the type of its result. */
swm_type swm_add_expression(swm_writer *w, const char *name, swm_expression expression,
                            swm_type entry);

#endif
