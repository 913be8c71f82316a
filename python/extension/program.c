/* The memory that a cached program or plan holds. */
#include "extension.h"

#include "api/api.h"
#include "base/types.h"

/* Upper bounds, for either back end, on the weights that are worked out for each result. */
enum { WEIGHT_BYTES_PER_INDEX = 128, MOST_WEIGHT_BYTES = 16 << 20 };

static int64_t vector_bytes(const swm_pass *pass) {
    const int64_t samples = swm_max(pass->samples, pass->row_samples);
    int64_t bytes = 0;
    for (int e = 0; e < swm_expression_count(pass); e++) {
        const swm_expression expression = swm_expression_at(pass, e);
        for (const swm_op *op = expression.ops; op < expression.ops + expression.count; op++)
            for (int i = 0; i < SWM_OPERANDS; i++)
                if (op->operands[i].kind == SWM_OPERAND_VECTOR)
                    bytes += samples * swm_type_bytes(op->operands[i].type);
    }
    return bytes;
}

static int64_t weight_bytes(const swm_operator *op) {
    const swm_footprint *f = &op->footprint;
    /* Twiddles, and at most as many again for a window or a spectrum. */
    if (op->is->kind == SWM_OPERATOR_TRANSFORM || op->is->kind == SWM_OPERATOR_CONVOLUTION)
        return 2 * op->transform.length * swm_type_bytes(op->work);
    if (op->taps) return f->terms * swm_type_bytes(swm_type_real(op->work));
    if (!f->length) return 0;
    const int64_t indices = swm_max(f->length, swm_footprint_advance(f, f->length));
    return swm_min(swm_times(indices, WEIGHT_BYTES_PER_INDEX), MOST_WEIGHT_BYTES);
}

int64_t program_bytes(const swm_program *program) {
    return swm_arena_bytes(program->graph.script.arena);
}

int64_t plan_bytes(const swm_plan *plan) {
    const swm_program *program = plan->program;
    int64_t bytes = program_bytes(program);
    for (int p = 0; p < program->pass_count; p++) {
        const swm_pass *pass = &program->passes[p];
        bytes += vector_bytes(pass);
        for (int i = 0; i < pass->operator_count; i++) bytes += weight_bytes(&pass->operators[i]);
    }
    return bytes;
}
