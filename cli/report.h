/* What the command says on standard error: notes, the progress bar and the closing line. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "support.h"

/* One line, in place of the progress bar if that is showing. */
void say(const char *format, ...) PRINTF_LIKE(1, 2);
void note_on_file(const char *name, const char *text);

typedef struct progress {
    int64_t total; /* bytes, or SWM_UNKNOWN */
    bool bar;
    double started, drawn;
} progress;

progress start_progress(int64_t total, bool bar_wanted);
void show_progress(progress *meter, int64_t bytes);
void show_closing_line(const progress *meter, int64_t records, int64_t bytes, int device);
void erase_progress(void);

/* Such as "3.60 GB". Returns `text`. */
const char *size_text(double bytes, char text[16]);

#endif
