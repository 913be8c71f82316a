#ifndef SWM_TESTS_FUZZ_PIPELINE_H
#define SWM_TESTS_FUZZ_PIPELINE_H

#include "plan/pass.h"

#include <stddef.h>
#include <stdint.h>

/* The bytes at the start of a fuzz input that choose the layout and options. Then comes the text.
 */
enum { FUZZ_SETTINGS = 3 };

/* Aborts unless the text is refused with a message, or becomes passes that keep the rules of
 * plan/pass.h. Returns 0. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Two back ends that fuse all they may. Only the second folds rows, as a GPU does. */
extern const swm_fusion fuzz_fusions[2];

/* How many inputs have become passes. */
extern int64_t fuzz_programs;

#endif
