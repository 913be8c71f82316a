#include "signals.h"

#include <stdatomic.h>
#include <stddef.h>
#include <string.h>

static _Atomic(const char *) unfinished[MOST_DRAFTS];
static atomic_bool gentle, stopping;
static atomic_int postponed;
/* How many threads make signals wait, or DYING. A handler may run beside any of them. */
static atomic_int holders;
enum { DYING = -1 };
static const mapping *watched;
static int watched_count;

static void remove_unfinished(void) {
    for (int i = 0; i < MOST_DRAFTS; i++) {
        const char *path = unfinished[i];
        if (path) swm_remove(path);
    }
}

static void die_unless_held(int number) {
    if (!atomic_compare_exchange_strong(&holders, &(int){0}, DYING)) return;
    remove_unfinished();
    swm_die_of_signal(number);
}

static void tell(const char *text) { (void)swm_write(SWM_STDERR, text, (int64_t)strlen(text)); }

static void on_lost_page(const void *address) {
    const char *name = "an input";
    for (const mapping *window = watched; window < watched + watched_count; window++)
        if ((uintptr_t)address - (uintptr_t)window->data < (uintptr_t)window->bytes)
            name = window->name;
    remove_unfinished();
    tell("sweepmill: ");
    tell(name);
    tell(": it was cut off while being read, or its disk failed\n");
}

static void on_signal(int number) {
    if (gentle && !atomic_exchange(&stopping, true)) return;
    postponed = number;
    die_unless_held(number);
}

void catch_signals(bool gently) {
    gentle = gently;
    swm_catch_signals(on_signal);
}

void watch_windows(const mapping *windows, int count) {
    watched = windows;
    watched_count = count;
    swm_catch_lost_pages(on_lost_page);
}

bool stop_requested(void) { return stopping; }

void set_unfinished(int index, const char *path) { unfinished[index] = path; }

void hold_signals(bool held) {
    for (bool is_counted = false; !is_counted;) {
        int count = holders;
        if (count == DYING)
            swm_sleep(1);
        else
            is_counted = atomic_compare_exchange_strong(&holders, &count, count + (held ? 1 : -1));
    }
    if (!held && postponed) die_unless_held(postponed);
}
