#include "signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <string.h>
#include <unistd.h>

static _Atomic(const char *) unfinished[MOST_DRAFTS];
static atomic_bool gentle, stopping, holding;
static atomic_int postponed;
static const mapping *watched;
static int watched_count;

static void remove_unfinished(void) {
    for (int i = 0; i < MOST_DRAFTS; i++) {
        const char *path = unfinished[i];
        if (path) unlink(path);
    }
}

static void die_of(int number) {
    remove_unfinished();
    signal(number, SIG_DFL);
    raise(number);
}

static void tell(const char *text) { (void)!write(STDERR_FILENO, text, strlen(text)); }

static void on_lost_page(int number, siginfo_t *fault, void *context) {
    (void)number, (void)context;
    const char *name = "an input";
    for (const mapping *window = watched; window < watched + watched_count; window++)
        if ((uintptr_t)fault->si_addr - (uintptr_t)window->data < (uintptr_t)window->bytes)
            name = window->name;
    remove_unfinished();
    tell("sweepmill: ");
    tell(name);
    tell(": it was cut off while being read, or its disk failed\n");
    _exit(1);
}

static void on_signal(int number) {
    if (gentle && !atomic_exchange(&stopping, true)) return;
    postponed = number;
    if (!holding) die_of(number);
}

void catch_signals(bool gently) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    gentle = gently;
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction before;
        sigaction(numbers[i], NULL, &before);
        if (before.sa_handler != SIG_IGN) sigaction(numbers[i], &action, NULL); /* as by nohup */
    }
    /* A closed pipe and a limit on file size then fail a write, which is reported. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

void watch_windows(const mapping *windows, int count) {
    const struct sigaction action = {.sa_sigaction = on_lost_page, .sa_flags = SA_SIGINFO};
    watched = windows;
    watched_count = count;
    sigaction(SIGBUS, &action, NULL);
}

bool stop_requested(void) { return stopping; }

void set_unfinished(int index, const char *path) { unfinished[index] = path; }

void hold_signals(bool held) {
    holding = held;
    if (!held && postponed) die_of(postponed);
}
