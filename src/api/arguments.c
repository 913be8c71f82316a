/* Checks that several exported functions make. */
#include "api/api.h"

#include "base/error.h"
#include "base/types.h"

#include <inttypes.h>
#include <string.h>

swm_status swm_read_grown_struct(void *defaults, const void *given, size_t first_size,
                                 const char *name, swm_error *error) {
    if (!given) return SWM_OK;
    const size_t known = *(size_t *)defaults, size = *(const size_t *)given;
    SWM_REQUIRE(size >= first_size && size <= 4096, error,
                "the size of a %s is %zu, not %zu: start it from its SWM_*_INIT value or from the "
                "function that makes one",
                name, size, known);
    memcpy((size_t *)defaults + 1, (const size_t *)given + 1,
           (size < known ? size : known) - sizeof known);
    return SWM_OK;
}

swm_status swm_check_place(const swm_engine *engine, swm_place place, swm_error *error) {
    SWM_REQUIRE((unsigned)place <= SWM_ON_GPU, error, "%d is no swm_place", (int)place);
    SWM_REQUIRE(place != SWM_ON_GPU || swm_engine_has_gpu(engine), error,
                "a buffer lies on a GPU, but the plan is for the CPU");
    return SWM_OK;
}

swm_status swm_check_buffer(const swm_engine *engine, int output, const swm_buffer *buffer,
                            int64_t records, swm_error *error) {
    SWM_REQUIRE(output >= 0 && output < engine->program->graph.output_count, error,
                "there is no output %d: the plan has %d", output,
                engine->program->graph.output_count);
    SWM_REQUIRE(buffer, error, "the buffer of output %d is NULL", output);
    SWM_TRY(swm_check_place(engine, buffer->place, error));
    const swm_output *about = &engine->program->graph.outputs[output];
    SWM_REQUIRE(buffer->capacity >= records, error,
                "output %d needs room for %" PRId64 " records, but its capacity is %" PRId64,
                output, records, buffer->capacity);
    SWM_REQUIRE(buffer->data || buffer->capacity == 0 || about->record_bytes == 0, error,
                "the data of output %d is NULL", output);
    const unsigned alignment = (unsigned)swm_type_bytes(swm_type_real(about->shape.type));
    SWM_REQUIRE(((uintptr_t)buffer->data & (alignment - 1)) == 0, error,
                "the data of output %d is not aligned to %u bytes", output, alignment);
    return SWM_OK;
}
