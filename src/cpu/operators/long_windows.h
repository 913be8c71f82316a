/* SWM_METHOD_ENDS: a window far longer than a tile, along one sequence of items. An item is a
 * sample, or a short record.
 *
 * A result joins a suffix of the tile at the window's start, the totals of the whole tiles that
 * follow, and a prefix of the tile at its end. So each input is read twice, and only the totals are
 * kept. To fill the vectors, a tile is taken as lines of several items, and all of this is done
 * down the lines. A short window, as long as a line, then joins the items. */
#ifndef SWM_CPU_OPERATORS_LONG_WINDOWS_H
#define SWM_CPU_OPERATORS_LONG_WINDOWS_H

#include "cpu/worker.h"

/* For items of `width` values. */
bool swm_is_long_window(const swm_operator *op, int64_t width);
swm_ends swm_ends_of(const swm_operator *op, int64_t width);

/* Gives an area of results in the operator's work type. Along samples it has one row. Unless it
 * `is_first`, it follows on from the last, which was a whole tile. */
void swm_slide_ends(swm_worker *worker, const swm_operator *op, swm_area area, bool is_first,
                    swm_tile *tile);

#endif
