#include "cuda/runtime/compiler.h"

#include "base/error.h"
#include "base/sizes.h"
#include "cuda/runtime/nvrtc_search.h"
#include "cuda/runtime/sources.h"
#include "system/memory.h"

#include <stdio.h>
#include <string.h>

static const swm_nvrtc_functions *const nvrtc = &swm_compiler.call;

/* Every stage rounds to its own type, so a multiply and an add are fused only where the source
 * says so. */
static const char *const fixed_options[] = {"-std=c++17", "--fmad=false", "-default-device",
                                            "-no-source-include"};

swm_hash swm_compilation_key(const swm_compilation *compilation) {
    const int numbers[] = {swm_compiler.major, swm_compiler.minor, compilation->architecture};
    swm_hash key = swm_hash_bytes(0, numbers, sizeof numbers);
    for (int i = 0; i < SWM_COUNT(fixed_options); i++) key = swm_hash_text(key, fixed_options[i]);
    key = swm_hash_text(key, swm_sources_digest);
    key = swm_hash_text(key, compilation->file);
    return swm_hash_text(key, compilation->generated);
}

const char *swm_dump_folder(void) { return swm_variable("SWEEPMILL_DUMP"); }

static void dump(const swm_compilation *compilation, const char *suffix, const char *data,
                 size_t size) {
    if (!swm_dump_folder() || !data) return;
    swm_text path = {0};
    swm_text_add(&path, "%s", swm_dump_folder());
    swm_add_entry_name(&path, swm_compilation_key(compilation), suffix);
    if (!path.failed) (void)swm_file_write(path.chars, data, size);
    swm_free(path.chars);
}

static unsigned create_program(const swm_compilation *compilation, nvrtcProgram *program) {
    const int count = swm_source_count + 1;
    const char **names = swm_allocate((int64_t)sizeof *names * 2 * count);
    if (!names) return SWM_NVRTC_ERROR_OUT_OF_MEMORY;
    const char **texts = names + count;
    names[0] = "generated.cuh";
    texts[0] = compilation->generated;
    for (int i = 1; i < count; i++) {
        names[i] = swm_sources[i - 1].name;
        texts[i] = swm_sources[i - 1].text;
    }
    char text[256];
    (void)snprintf(text, sizeof text, "#include \"%s\"\n", compilation->file);
    const unsigned result =
        nvrtc->nvrtcCreateProgram(program, text, "main.cu", count, texts, names);
    swm_free(names);
    return result;
}

/* For a GPU that NVRTC does not know, this is an earlier one, whose PTX the driver can finish. */
static int nearest_architecture(int architecture) {
    int nearest = architecture;
    for (const int *known = swm_compiler.architectures; *known && *known <= architecture; known++)
        nearest = *known;
    return nearest;
}

static unsigned run_compiler(nvrtcProgram program, bool is_ptx, int architecture) {
    char target[32];
    (void)snprintf(target, sizeof target, "-arch=%s_%d", is_ptx ? "compute" : "sm", architecture);
    const char *options[SWM_COUNT(fixed_options) + 2];
    memcpy(options, fixed_options, sizeof fixed_options);
    int count = SWM_COUNT(fixed_options);
    options[count++] = target;
    if (swm_dump_folder()) options[count++] = "--ptxas-options=-v";
    return nvrtc->nvrtcCompileProgram(program, count, options);
}

static unsigned fetch(nvrtcProgram program, unsigned (*get_size)(nvrtcProgram, size_t *),
                      unsigned (*get)(nvrtcProgram, char *), swm_bytes *bytes) {
    const unsigned result = get_size(program, &bytes->size);
    if (result) return result;
    bytes->data = swm_allocate((int64_t)bytes->size + 1);
    return bytes->data ? get(program, bytes->data) : SWM_NVRTC_ERROR_OUT_OF_MEMORY;
}

static unsigned build(const swm_compilation *compilation, swm_bytes *image, swm_bytes *log) {
    const int architecture = nearest_architecture(compilation->architecture);
    const bool is_ptx = architecture != compilation->architecture;
    nvrtcProgram program = NULL;
    unsigned result = create_program(compilation, &program);
    if (result) return result;
    result = run_compiler(program, is_ptx, architecture);
    (void)fetch(program, nvrtc->nvrtcGetProgramLogSize, nvrtc->nvrtcGetProgramLog, log);
    if (!result)
        result = is_ptx ? fetch(program, nvrtc->nvrtcGetPTXSize, nvrtc->nvrtcGetPTX, image)
                        : fetch(program, nvrtc->nvrtcGetCUBINSize, nvrtc->nvrtcGetCUBIN, image);
    (void)nvrtc->nvrtcDestroyProgram(&program);
    dump(compilation, is_ptx ? ".ptx" : ".cubin", image->data, image->size);
    return result;
}

swm_status swm_compile(const swm_compilation *compilation, swm_bytes *image, swm_error *error) {
    swm_bytes log = {0};
    *image = (swm_bytes){0};
    dump(compilation, ".cuh", compilation->generated, strlen(compilation->generated));
    const unsigned result = build(compilation, image, &log);
    const char *report = log.data ? log.data : "";
    dump(compilation, ".log", report, strlen(report));
    swm_status status = SWM_OK;
    if (result == SWM_NVRTC_ERROR_OUT_OF_MEMORY)
        status = swm_out_of_memory(error);
    else if (result)
        status = swm_fail(error, SWM_ERROR_DEVICE,
                          "NVRTC %d.%d could not compile %s for sm_%d (error %u)\n%s",
                          swm_compiler.major, swm_compiler.minor, compilation->file,
                          compilation->architecture, result, report);
    swm_free(log.data);
    if (result) swm_free(image->data);
    return status;
}
