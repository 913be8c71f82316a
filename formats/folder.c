#include "folder.h"

#include "format.h"
#include "system/files.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"

static bool add_path(path_list *list, const char *path) {
    if (list->count == list->capacity) {
        if (list->count >= INT_MAX / 2) return false;
        char **grown =
            (char **)realloc((void *)list->paths, (2 * (size_t)list->count + 1) * sizeof *grown);
        if (!grown) return false;
        list->paths = grown;
        list->capacity = 2 * list->count + 1;
    }
    list->paths[list->count] = strdup(path);
    return list->paths[list->count] && ++list->count;
}

static bool is_companion(const char *path) {
    static const char extensions[] = ".tdms_index .sigmf-data .tfw .tifw .wld .msk .ovr .prj .xml "
                                     ".json .md .log .ini .db .md5 .sha256 ";
    static const char *const beginnings[] = {"readme", "license", "licence"};
    for (size_t i = 0; i < COUNT(beginnings); i++)
        if (strncasecmp(file_name_of(path), beginnings[i], strlen(beginnings[i])) == 0) return true;
    return has_extension(path, extensions);
}

/* A file that cannot be examined is kept, so that opening it says why. */
static bool visit(void *context, const char *path) {
    path_list *list = context;
    swm_file_facts facts;
    if (!is_companion(path) && (!swm_examine_path(path, &facts) || facts.kind == SWM_ORDINARY_FILE))
        return !add_path(list, path);
    list->left_out++;
    return false;
}

static int compare_naturally(const void *first, const void *second) {
    const char *const whole[] = {*(const char *const *)first, *(const char *const *)second};
    const char *a = whole[0], *b = whole[1];
    while (*a && *b) {
        int order = tolower((unsigned char)*a) - tolower((unsigned char)*b);
        size_t length = 1;
        if (isdigit((unsigned char)*a) && isdigit((unsigned char)*b)) {
            a += strspn(a, "0"), b += strspn(b, "0");
            length = strspn(a, DIGITS);
            const size_t other = strspn(b, DIGITS);
            order = length != other ? (length < other ? -1 : 1) : strncmp(a, b, length);
        }
        if (order) return order;
        a += length, b += length;
    }
    return *a || *b ? !*b - !*a : strcmp(whole[0], whole[1]);
}

/* Parts are often numbered in the extension, as in run.001. */
static bool are_alike(const char *a, const char *b) {
    const char *ours = extension_of(a), *theirs = extension_of(b);
    const size_t length = strcspn(ours, DIGITS);
    const file_format *format = format_by_name(a);
    if (format || format_by_name(b))
        return format == format_by_name(b) &&
               (format != raw_format || strcasecmp(ours, theirs) == 0);
    return length == strcspn(theirs, DIGITS) && strncasecmp(ours, theirs, length) == 0;
}

static swm_status list_path(path_list *list, const char *path, bool may_mix, swm_error *error) {
    swm_file_facts facts;
    if (is_standard_stream(path) || !swm_examine_path(path, &facts) || facts.kind != SWM_FOLDER)
        return add_path(list, path) ? SWM_OK : no_memory(error);
    char root[SWM_PATH_BYTES] = "";
    const int first = list->count;
    APPEND(root, "%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/");
    const int outcome = swm_find_paths(root, "*", false, visit, list);
    if (outcome) return outcome > 0 ? no_memory(error) : blame(path, system_failure(error), error);
    if (list->count == first) return bad_file(error, "%s: the folder has no file of data", path);
    qsort((void *)(list->paths + first), (size_t)(list->count - first), sizeof *list->paths,
          compare_naturally);
    for (int i = first + 1; i < list->count && !may_mix; i++)
        if (!are_alike(list->paths[first], list->paths[i]))
            return bad_call(error,
                            "%s: the folder has files of several kinds, such as %s and %s; name "
                            "those to read, as in %s*%s",
                            path, list->paths[first] + strlen(root), list->paths[i] + strlen(root),
                            root, extension_of(list->paths[first]));
    return SWM_OK;
}

static bool add_match(void *list, const char *path) { return !add_path(list, path); }

static swm_status list_matches(path_list *list, const char *pattern, bool may_mix,
                               swm_error *error) {
    path_list matches = {0};
    const int outcome = swm_find_paths("", pattern, false, add_match, &matches);
    swm_status status = outcome > 0     ? no_memory(error)
                        : outcome < 0   ? blame(pattern, system_failure(error), error)
                        : matches.count ? SWM_OK
                                        : bad_file(error, "%s: no file matches it", pattern);
    if (status == SWM_OK)
        qsort((void *)matches.paths, (size_t)matches.count, sizeof *matches.paths,
              compare_naturally);
    for (int i = 0; i < matches.count && status == SWM_OK; i++)
        status = list_path(list, matches.paths[i], may_mix, error);
    free_paths(&matches);
    return status;
}

swm_status list_inputs(path_list *list, const char *path, bool may_mix, swm_error *error) {
    const bool is_pattern = !swm_system.shell_expands_wildcards && strpbrk(path, "*?") &&
                            !swm_examine_path(path, &(swm_file_facts){0});
    return (is_pattern ? list_matches : list_path)(list, path, may_mix, error);
}

void free_paths(path_list *list) {
    for (int i = 0; i < list->count; i++) free(list->paths[i]);
    free((void *)list->paths);
    *list = (path_list){0};
}
