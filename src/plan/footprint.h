/* The footprint of a whole pass along records, put together from its operators' and its inputs'. */
#ifndef SWM_PLAN_FOOTPRINT_H
#define SWM_PLAN_FOOTPRINT_H

#include "plan/pass.h"

/* How many of an input's records have come. */
typedef struct swm_arrival {
    int64_t records;
    bool has_ended;
} swm_arrival;

/* Of an input whose source, after any transpose, has come so far. */
swm_arrival swm_input_arrival(const swm_input *input, swm_arrival source);

/* What a pass can work on, once its inputs have come so far. */
typedef struct swm_readiness {
    int64_t records; /* on level 0, that groups can take in: no later side is missing for them */
    int64_t total;   /* of level 0, once no more can reach that; until then SWM_ENDLESS */
    int64_t rows;    /* that no later record can change */
    bool has_ended;
    bool is_uneven; /* inputs that stand beside each other have ended at different lengths */
} swm_readiness;

swm_readiness swm_pass_readiness(const swm_pass *pass, const swm_arrival *inputs);

/* The records of an input that some rows read. `records` is the number on level 0, and `own` the
 * input's; either may be SWM_ENDLESS. */
swm_range swm_input_reach(const swm_pass *pass, const swm_input *input, swm_range rows,
                          int64_t records, int64_t own);
/* Wherever they begin, so many rows read at most this many neighbouring records of an input. */
int64_t swm_input_span(const swm_pass *pass, const swm_input *input, int64_t rows);
/* The rows by which so many more records on level 0 advance a pass, roughly. */
int64_t swm_pass_advance(const swm_pass *pass, int64_t records);

/* NULL, or an operator along records whose results do not each have records of their own. */
const swm_operator *swm_sliding_operator(const swm_pass *pass);
/* Whether some records must be kept after they have come, for a row that is not ready. */
bool swm_pass_keeps_records(const swm_pass *pass);
/* Whether it goes on after lost records, though it keeps some: with swm_first_row_from the next
 * one. */
bool swm_pass_skips_gaps(const swm_pass *pass);
int64_t swm_first_row_from(const swm_pass *pass, int64_t record);
/* The records at the end, of so many on level 0, that are too few for a group or for any window. */
int64_t swm_pass_left_over(const swm_pass *pass, int64_t records);

#endif
