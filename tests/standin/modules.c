/* A module is a shared library of kernels that were built for the host. */
#include "standin.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TEMPORARY "/tmp/standin-module-XXXXXX"

static void write_library(const standin_image *image, char *path) {
    const int file = mkstemp(path);
    if (file < 0 || write(file, image->library, image->size) != (ssize_t)image->size)
        standin_abort("could not write %s", path);
    close(file);
}

/* Lets modules find the stand-in's functions, though it was opened privately. */
static void publish_functions(void) {
    Dl_info self;
    if (!dladdr(&standin_counts, &self) || !dlopen(self.dli_fname, RTLD_NOW | RTLD_GLOBAL))
        standin_abort("could not find its own library");
}

CUmodule standin_load_module(const void *image) {
    const bool is_ours = strcmp(image, STANDIN_MAGIC) == 0;
    if (!is_ours && strncmp(image, "\177ELF", 4) != 0 && !strstr(image, ".target sm_")) return NULL;
    CUmodule module = standin_allocate(sizeof *module);
    if (!is_ours) return module;
    const size_t size = sizeof(standin_image) + ((const standin_image *)image)->size;
    module->image = memcpy(standin_allocate(size), image, size);
    char path[] = TEMPORARY;
    write_library(module->image, path);
    publish_functions();
    module->library = dlopen(path, RTLD_NOW);
    unlink(path);
    if (!module->library) standin_abort("%s", dlerror());
    return module;
}

CUfunction standin_find_function(CUmodule module, const char *name) {
    for (CUfunction known = module->functions; known; known = known->next)
        if (strcmp(known->name, name) == 0) return known;
    const standin_kernel *kernel = module->library ? dlsym(module->library, name) : NULL;
    if (module->library && !kernel) return NULL;
    CUfunction function = standin_allocate(sizeof *function);
    *function = (struct CUfunc_st){"", module, kernel, 48 << 10, module->functions};
    snprintf(function->name, sizeof function->name, "%s", name);
    module->functions = function;
    return function;
}

void standin_print_stack(CUfunction function) {
    char path[] = TEMPORARY;
    write_library(function->module->image, path);
    char command[128];
    snprintf(command, sizeof command, "addr2line -Cfips -e %s >&2", path);
    FILE *addresses = popen(command, "w"); // NOLINT(cert-env33-c): the command is our own
    void *frames[32];
    const int count = addresses ? backtrace(frames, 32) : 0;
    for (int i = 0; i < count; i++) {
        const char *frame = frames[i];
        if (frame > function->kernel->module_start && frame < function->kernel->module_end)
            fprintf(addresses, "%tx\n", frame - 1 - function->kernel->module_start);
    }
    if (addresses) pclose(addresses);
    unlink(path);
}
