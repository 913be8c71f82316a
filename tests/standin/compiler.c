/* NVRTC's functions, which build a program with the host's C++ compiler. */
#include "base/files.h"
#include "standin.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COMPILATION_FAILED = 6, INTERNAL_ERROR = 11, LARGEST_FILE = 1 << 28 };

#define FAIL_IF_ASKED()                                                                            \
    if (standin_should_fail(__func__)) return INTERNAL_ERROR

struct _nvrtcProgram {
    char folder[32];
    swm_bytes log, library;
};

static const char *path_in(nvrtcProgram program, const char *name, char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s/%s", program->folder, name);
    return path;
}

static void write_source(nvrtcProgram program, const char *name, const char *text) {
    char path[PATH_MAX];
    if (!swm_file_write(path_in(program, name, path), text, strlen(text)))
        standin_abort("could not write %s", path);
}

/* A version that no real NVRTC has keeps the two apart in a cache. */
unsigned nvrtcVersion(int *major, int *minor) {
    FAIL_IF_ASKED();
    *major = 12;
    *minor = 99;
    return 0;
}

unsigned nvrtcGetNumSupportedArchs(int *count) {
    FAIL_IF_ASKED();
    *count = 2;
    return 0;
}

unsigned nvrtcGetSupportedArchs(int *architectures) {
    FAIL_IF_ASKED();
    architectures[0] = 75;
    architectures[1] = 90;
    return 0;
}

unsigned nvrtcCreateProgram(nvrtcProgram *made, const char *text,
                            const char *name __attribute__((unused)), int header_count,
                            const char *const *headers, const char *const *names) {
    FAIL_IF_ASKED();
    nvrtcProgram program = standin_allocate(sizeof *program);
    *program = (struct _nvrtcProgram){.folder = "/tmp/standin-build-XXXXXX"};
    if (!mkdtemp(program->folder)) standin_abort("could not make %s", program->folder);
    write_source(program, "main.cpp", text);
    for (int i = 0; i < header_count; i++)
        write_source(program, names[i],
                     strcmp(names[i], "cuda/kernels/device.cuh") == 0 ? "" : headers[i]);
    standin_counts.held++;
    *made = program;
    return 0;
}

static int remove_entry(const char *path, const struct stat *status __attribute__((unused)),
                        int kind __attribute__((unused)),
                        struct FTW *walk __attribute__((unused))) {
    return remove(path);
}

unsigned nvrtcDestroyProgram(nvrtcProgram *program) {
    nftw((*program)->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free((*program)->log.data);
    free((*program)->library.data);
    free(*program);
    *program = NULL;
    standin_counts.held--;
    return 0;
}

unsigned nvrtcCompileProgram(nvrtcProgram program, int option_count __attribute__((unused)),
                             const char *const *options __attribute__((unused))) {
    FAIL_IF_ASKED();
    standin_counts.compilations++;
    char path[PATH_MAX];
    char command[2 * PATH_MAX];
    snprintf(command, sizeof command, "cd %s && '%s' >log 2>&1", program->folder, BUILD_SCRIPT);
    const int status = system(command); // NOLINT(cert-env33-c): the command is our own
    swm_file_read(path_in(program, "log", path), LARGEST_FILE, &program->log);
    if (status == 0 &&
        swm_file_read(path_in(program, "kernels.so", path), LARGEST_FILE, &program->library))
        return 0;
    if (program->log.data) fwrite(program->log.data, 1, program->log.size, stderr);
    return COMPILATION_FAILED;
}

unsigned nvrtcGetProgramLogSize(nvrtcProgram program, size_t *size) {
    FAIL_IF_ASKED();
    *size = program->log.size + 1;
    return 0;
}

unsigned nvrtcGetProgramLog(nvrtcProgram program, char *log) {
    FAIL_IF_ASKED();
    if (program->log.data) memcpy(log, program->log.data, program->log.size);
    log[program->log.size] = '\0';
    return 0;
}

unsigned nvrtcGetCUBINSize(nvrtcProgram program, size_t *size) {
    FAIL_IF_ASKED();
    *size = sizeof(standin_image) + program->library.size;
    return 0;
}

unsigned nvrtcGetCUBIN(nvrtcProgram program, char *image) {
    FAIL_IF_ASKED();
    const standin_image head = {STANDIN_MAGIC, program->library.size};
    memcpy(image, &head, sizeof head);
    memcpy(image + sizeof head, program->library.data, head.size);
    return 0;
}

unsigned nvrtcGetPTXSize(nvrtcProgram program, size_t *size) {
    return nvrtcGetCUBINSize(program, size);
}

unsigned nvrtcGetPTX(nvrtcProgram program, char *image) { return nvrtcGetCUBIN(program, image); }
