/* SWM_METHOD_MEMO: a window along records, for jobs with too few rows to repay reading all of it.
 *
 * Results are taken in chunks of about the window's square root, and so are the records at which
 * they end. A result joins a suffix at the window's start, the totals of the whole chunks that
 * follow, and the prefix of its own chunk. The memo holds a ring of the totals, where the prefix
 * takes the place of the oldest, and the suffixes of one chunk, each already joined to the totals.
 * Those are made from the records again, so nothing is ever subtracted. */
#ifndef SWM_CPU_OPERATORS_MEMOS_H
#define SWM_CPU_OPERATORS_MEMOS_H

#include "cpu/worker.h"

/* The memo of swm_compute. */
swm_memo_size swm_cpu_memo_size(const swm_pass *pass);
/* Of a pass that has a memo. */
swm_memo_layout swm_memo_layout_of(const swm_pass *pass);

/* Gives an area of the window's results. Each column's must be asked for once, and in order. */
void swm_slide_memo(swm_worker *worker, const swm_operator *op, swm_area area, swm_tile *tile);

#endif
