/* What stages with a moving window share. */
#ifndef SWM_STAGES_WINDOWS_H
#define SWM_STAGES_WINDOWS_H

#include "stages/stage.h"

/* Reads "n", "axis", "edge", "step" and "align". */
swm_footprint swm_read_moving_window(swm_call *call, int64_t longest, int *axis);
/* For an operator that shares work among neighbouring windows. Unless its step leaves them little
 * in common, it gives all of them, and the results are picked from those. */
void swm_add_moving_operator(swm_call *call, swm_operator op);

#endif
