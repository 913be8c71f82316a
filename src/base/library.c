#include "base/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

bool swm_library_open(const char *path, const char *const *names, int count, void *functions,
                      swm_text *failures) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    bool is_whole = library != NULL;
    for (int i = 0; is_whole && i < count; i++) {
        void *function = dlsym(library, names[i]);
        memcpy((void **)functions + i, &function, sizeof function);
        is_whole = function != NULL;
    }
    if (!is_whole) swm_text_add(failures, "\n  %s", dlerror());
    return is_whole;
}

void swm_library_path(const void *address, swm_text *path) {
    Dl_info symbol;
    struct link_map *object = NULL;
    char full[PATH_MAX];
    /* The main program is the object without a name. */
    const bool is_named =
        dladdr1(address, &symbol, (void **)&object, RTLD_DL_LINKMAP) && object->l_name[0];
    swm_text_add(path, "%s",
                 realpath(is_named ? object->l_name : "/proc/self/exe", full) ? full : "");
}
