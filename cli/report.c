#include "report.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { BAR_WIDTH = 24 };

static const double redraw_seconds = 0.1;
static bool bar_showing;

void erase_progress(void) {
    if (bar_showing) fputs("\r\033[K", stderr);
    bar_showing = false;
}

void say(const char *format, ...) {
    char line[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    erase_progress();
    fprintf(stderr, "sweepmill: %s\n", line);
}

void note_on_file(const char *name, const char *text) { say("%s: %s", name, text); }

const char *size_text(double bytes, char text[16]) {
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < COUNT(units); unit++) bytes /= 1000;
    snprintf(text, 16, "%.3g %s", bytes, units[unit]);
    return text;
}

progress start_progress(int64_t total, bool bar_wanted) {
    const double time = swm_now();
    return (progress){total, bar_wanted && swm_is_terminal(SWM_STDERR), time, time};
}

void show_progress(progress *meter, int64_t bytes) {
    if (!meter->bar || swm_now() - meter->drawn < redraw_seconds) return;
    meter->drawn = swm_now();
    const double rate = (double)bytes / (meter->drawn - meter->started);
    char line[128] = "", size[16], speed[16];
    APPEND(line, "%s  %s/s", size_text((double)bytes, size), size_text(rate, speed));
    if (meter->total > 0 && bytes > 0) {
        const double share = (double)bytes / (double)meter->total;
        const int64_t left = (int64_t)((double)(meter->total - bytes) / rate + 0.5);
        APPEND(line, "  [");
        for (int i = 0; i < BAR_WIDTH; i++) APPEND(line, "%c", i < share * BAR_WIDTH ? '#' : '.');
        APPEND(line, "] %d%%  %" PRId64 ":%02d left", (int)(100 * share), left / 60,
               (int)(left % 60));
    }
    fprintf(stderr, "\r%s\033[K", line);
    bar_showing = true;
}

void show_closing_line(const progress *meter, int64_t records, int64_t bytes, int device) {
    const double seconds = swm_now() - meter->started;
    char where[32] = "cpu", size[16], speed[16];
    if (device != SWM_DEVICE_CPU) snprintf(where, sizeof where, "cuda:%d", device);
    say("%" PRId64 " record%s, %s in %.2f s, %s/s on %s", records, plural(records),
        size_text((double)bytes, size), seconds, size_text((double)bytes / seconds, speed), where);
}
