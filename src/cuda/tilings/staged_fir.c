/* For filters that read each value many times: see kernels/staged_fir.cuh. */
#include "cuda/tilings/request.h"

enum {
    LEAST_OVERLAP = 6, /* with less, the cache serves the values as well as shared memory would */
    LONGEST_STEP = 32,
    MOST_TERMS = 4096,
    /* A thread's results. More of them share each load, but need a larger tile. */
    LONGEST_RUN = 8,
    SHORTEST_RUN = 2,
    RUN_BYTES = 64,       /* a thread holds four times that in registers */
    FEWEST_RESULTS = 256, /* along records, where a block has one sequence */
    FEWEST_IN_ROW = 64
};

int64_t swm_staged_fir_bytes(const swm_pass *pass, const swm_tiling *t) {
    const swm_operator *op = &pass->operators[0];
    const bool goes_down = op->axes == SWM_AXIS_RECORDS;
    const int64_t step = op->footprint.step, depth = op->footprint.terms / step;
    const int64_t run = goes_down ? t->rows : t->width,
                  threads = goes_down ? SWM_THREADS : t->across;
    const int64_t run_bytes = run * swm_type_bytes(op->work),
                  piece_bytes = swm_min(run_bytes, SWM_WIDEST_ACCESS);
    return swm_round_up(step * (depth / run + 1) * run * swm_weight_bytes(op), 16) +
           SWM_THREADS / threads * step *
               SWM_PHASE_PITCH(threads, run, run_bytes / piece_bytes, depth) * piece_bytes;
}

static swm_tiling choose(const swm_tiling_request *r) {
    const swm_operator *op = &r->pass->operators[0];
    const int64_t results = op->axes == SWM_AXIS_RECORDS ? r->rows : r->pass->row_samples;
    const bool doubles =
        op->footprint.step == 1 && r->work_bytes <= 4 && results >= INT64_C(16) * FEWEST_RESULTS;
    const int64_t longest = swm_min(LONGEST_RUN << doubles, RUN_BYTES / r->work_bytes);
    const int run = (int)swm_max(longest / r->thinning, SHORTEST_RUN);
    if (op->axes == SWM_AXIS_RECORDS)
        return (swm_tiling){SWM_LOAD_VALUES, .across = 1, .rows = run,
                            .groups = 1,     .width = 1,  .stages_terms = true};
    return (swm_tiling){
        SWM_LOAD_VALUES, .across = swm_fitting_runs(r->pass, run, SWM_WARP, SWM_THREADS),
        .rows = 1,       .groups = 1,
        .width = run,    .stages_terms = true};
}

/* If even the shortest run leaves no room, another family has to do. */
static bool applies(const swm_tiling_request *r) {
    const swm_pass *pass = r->pass;
    const swm_operator *op = &pass->operators[0];
    if (pass->operator_count != 1 || swm_walk_of(op) != SWM_WALK_FIR || !op->taps || r->teams > 1 ||
        r->thinning > LONGEST_RUN / SHORTEST_RUN)
        return false;
    const bool is_long = op->axes == SWM_AXIS_RECORDS
                             ? pass->samples == 1 && r->rows >= FEWEST_RESULTS
                             : pass->row_samples >= FEWEST_IN_ROW;
    return is_long && swm_overlap(op) >= LEAST_OVERLAP && op->footprint.step <= LONGEST_STEP &&
           op->footprint.terms <= MOST_TERMS;
}

const swm_tiling_family swm_staged_fir_tiling = {"filter in shared memory", applies, choose};
