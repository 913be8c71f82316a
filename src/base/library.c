#include "base/library.h"

#include "system/process.h"

#include <string.h>

bool swm_library_open(const char *path, const char *const *names, int count, void *functions,
                      swm_text *failures) {
    void *library = swm_load_library(path);
    const char *missing = NULL;
    for (int i = 0; library && !missing && i < count; i++) {
        void *function = swm_find_function(library, names[i]);
        memcpy((void **)functions + i, &function, sizeof function);
        if (!function) missing = names[i];
    }
    if (library && !missing) return true;
    char cause[SWM_PATH_BYTES];
    swm_describe_load_failure(path, missing, cause, sizeof cause);
    swm_text_add(failures, "\n  %s", cause);
    return false;
}
