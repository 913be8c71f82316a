#include "table.h"

#include <ctype.h>
#include <strings.h>

#define FULL_WIDTH "\xef" /* the first byte of East Asian brackets and their kin */

/* Each word of `list` is followed by a bar. */
static bool is_listed(const char *word, size_t length, const char *list) {
    for (size_t size; *list; list += size + 1) {
        size = strcspn(list, "|");
        if (size == length && strncasecmp(list, word, length) == 0) return true;
    }
    return false;
}

/* Only a title made wholly of such words counts, since "Rise time" is a measurement. */
title_kind classify_title(const char *cell) {
    static const char times[] =
        "time|timestamp|date|datetime|elapsed|epoch|zeit|datum|index|sequence|";
    static const char units[] =
        "s|sec|secs|second|seconds|ms|millis|milliseconds|us|\u00b5s|\u03bcs|micros|ns|ps|";
    static const char vague[] =
        "t|n|no|nr|number|sample|samples|scan|record|row|point|frame|id|name|label|";
    static const char additions[] = "in|of|day|stamp|relative|rel|unix|utc|local|min|h|";
    static const char gaps[] = " #_-/.:,*()[]" FULL_WIDTH;
    bool has_time = false, has_unit = false, has_t = false, has_vague = false;
    if (!*cell) return TITLE_VAGUE;                 /* as pandas leaves it over its index */
    if (strcmp(cell, "T") == 0) return TITLE_OTHER; /* a temperature */
    for (size_t length; *cell && !(has_time && strchr("([" FULL_WIDTH, *cell));
         cell += length ? length : 1) {
        length = strcspn(cell, gaps);
        if (length == 0) continue;
        has_t |= is_listed(cell, length, "t|");
        if (is_listed(cell, length, times))
            has_time = true;
        else if (is_listed(cell, length, units))
            has_unit = true;
        else if (is_listed(cell, length, vague))
            has_vague = true;
        else if (!is_listed(cell, length, additions))
            return TITLE_OTHER;
    }
    if (has_time || (has_t && has_unit)) return TITLE_TIME;
    return has_unit || has_vague ? TITLE_VAGUE : TITLE_OTHER;
}

bool names_index(const char *cell) {
    static const char counts[] =
        "index|sequence|n|no|nr|number|sample|samples|scan|record|row|point|frame|id|name|label|";
    bool has_count = false;
    for (size_t length; *cell; cell += length ? length : 1) {
        length = strcspn(cell, " #_-/.:,*()[]");
        if (is_listed(cell, length, "time|timestamp|")) return false;
        has_count |= is_listed(cell, length, counts);
    }
    return has_count;
}

bool is_failed_number(const char *cell) {
    const size_t length = strlen(cell);
    if (is_listed(cell, length, "n/a|na|#n/a|null|-|--|---|err|over|overload|ovl|ovf|"))
        return true;
    if (*cell == '#') return cell[length - 1] == '!' && !strchr(cell, ' ');
    return strpbrk(cell, "0123456789") && !cell[strspn(cell, "0123456789.,+-()<>* ")];
}

bool begins_summary(const char *cell) {
    static const char words[] = "total|totals|subtotal|grand "
                                "total|sum|mean|average|avg|median|std|min|minimum|max|maximum|";
    return isalpha((unsigned char)*cell) && is_listed(cell, strcspn(cell, ":"), words);
}
