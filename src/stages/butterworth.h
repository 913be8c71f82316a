/* Designs Butterworth filters, as scipy.signal.butter does. */
#ifndef SWM_STAGES_BUTTERWORTH_H
#define SWM_STAGES_BUTTERWORTH_H

#include "math/scans.h"

typedef enum swm_band { SWM_LOWPASS, SWM_HIGHPASS, SWM_BANDPASS, SWM_BANDSTOP } swm_band;

/* Adds the sections. Cuts are in cycles for each value, and only a band has a `high` one. */
void swm_design_butterworth(swm_scan *filter, swm_band band, int order, double low, double high);

#endif
