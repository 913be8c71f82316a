#include "channels.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct chooser {
    const char *const *titles;
    int64_t count;
    bool *is_taken;
    channel_choice *chosen;
} chooser;

static swm_status take(const chooser *self, int64_t number, swm_error *error) {
    if (number < 1 || number > self->count)
        return bad_call(error, "it has no channel %" PRId64 "; they go from 1 to %" PRId64, number,
                        self->count);
    if (self->is_taken[number - 1])
        return bad_call(error, "--columns has channel %" PRId64 " twice", number);
    self->is_taken[number - 1] = true;
    self->chosen->indices[self->chosen->count++] = number - 1;
    return SWM_OK;
}

/* The channel's number, 0 for none, or -1 for several. */
static int64_t find_title(const chooser *self, const char *name,
                          int (*compare)(const char *, const char *, size_t), size_t length) {
    int64_t found = 0;
    for (int64_t i = 0; self->titles && i < self->count; i++)
        if (compare(self->titles[i], name, length) == 0 && !self->titles[i][length])
            found = found ? -1 : i + 1;
    return found;
}

static swm_status take_item(const chooser *self, const char *item, size_t length,
                            swm_error *error) {
    char *end, known[600] = "";
    const int64_t first = strtoll(item, &end, 10);
    const int64_t last = *end == '-' ? strtoll(end + 1, &end, 10) : first;
    if (length && end == item + length && first >= 0 && last >= first) {
        for (int64_t number = first; number <= last; number++) TRY(take(self, number, error));
        return SWM_OK;
    }
    int64_t found = find_title(self, item, strncmp, length);
    if (!found) found = find_title(self, item, strncasecmp, length);
    if (found > 0) return take(self, found, error);
    for (int64_t i = 0; self->titles && i < least(self->count, sizeof known); i++)
        APPEND(known, "%s%" PRId64 " \"%s\"", i ? ", " : "; it has ", i + 1, self->titles[i]);
    return bad_call(error, "%s the name '%.*s'%s",
                    found ? "several channels have" : "no channel has", (int)length, item,
                    self->titles ? known : "; give their numbers, from 1");
}

static swm_status take_list(const chooser *self, const char *wanted, swm_error *error) {
    do {
        wanted += strspn(wanted, " ");
        const size_t length = strcspn(wanted, ",");
        TRY(take_item(self, wanted, length, error));
        wanted += length;
    } while (*wanted++);
    return SWM_OK;
}

swm_status choose_channels(const char *wanted, const char *const *titles, int64_t count,
                           channel_choice *chosen, swm_error *error) {
    const chooser self = {titles, count, calloc((size_t)count + 1, sizeof(bool)), chosen};
    *chosen = (channel_choice){calloc((size_t)count + 1, sizeof *chosen->indices), 0};
    swm_status status = self.is_taken && chosen->indices ? SWM_OK : no_memory(error);
    if (status == SWM_OK && wanted) status = take_list(&self, wanted, error);
    for (int64_t i = 1; status == SWM_OK && !wanted && i <= count; i++)
        status = take(&self, i, error);
    free(self.is_taken);
    return status;
}
