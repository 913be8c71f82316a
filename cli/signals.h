/* Ctrl-C and its kin must leave no unfinished file behind. */
#ifndef CLI_SIGNALS_H
#define CLI_SIGNALS_H

#include "reader.h"

/* An output may have a draft of its own, one for the live view, and one for a second file. */
enum { MOST_OUTPUTS = 32, MOST_DRAFTS = 3 * MOST_OUTPUTS };

/* From now on a signal removes the unfinished files and ends the process. If `gently`, the first
 * Ctrl-C or termination only sets stop_requested. */
void catch_signals(bool gently);
bool stop_requested(void);

/* From now on a page that is lost from one of these ends the process, naming its file. */
void watch_windows(const mapping *windows, int count);

/* Names the unfinished file of output `index`, or NULL. From MOST_OUTPUTS on, those of the live
 * views. */
void set_unfinished(int index, const char *path);

/* Makes signals wait, so that a file and its entry above change together. */
void hold_signals(bool held);

#endif
