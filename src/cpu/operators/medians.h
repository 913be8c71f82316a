/* Medians: by a network for windows and short axes, and by selection for long axes. */
#ifndef SWM_CPU_OPERATORS_MEDIANS_H
#define SWM_CPU_OPERATORS_MEDIANS_H

#include "cpu/operators/spectra.h"

/* medians.c. False if memory ran out. */
bool swm_prepare_median(swm_kernel *kernel);
/* `samples` is the columns on level 0. */
swm_block_tile swm_median_tile_of(const swm_pass *pass, int64_t samples);
/* For a median along channels: those from `first` on, each as a row with all of the area. */
void swm_read_channels(swm_worker *worker, swm_area area, int64_t first, int64_t count,
                       swm_tile *tile);

/* selection.c */
swm_rows_maker swm_select_medians;
swm_block_tile swm_selection_tile_of(const swm_pass *pass);

static inline const swm_median_loops *swm_median_loops_of(const swm_worker *worker) {
    return worker->pass->operators[0].work == SWM_F32 ? worker->loops->medians_f32
                                                      : worker->loops->medians_f64;
}

#endif
