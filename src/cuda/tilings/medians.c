/* The method and the tiles of a median: see kernels/medians.cuh. */
#include "cuda/medians.h"
#include "cuda/tilings/request.h"

enum {
    /* The terms of the longest networks. They are quicker than the other methods until registers
       run out, but take long to compile. */
    SLIDING_NETWORK_TERMS = 80,
    SLIDING_NETWORK_BYTES = 512,
    LONE_NETWORK_BYTES = 256,
    /* A thread's results of a sliding network. More share more comparisons, and are more loads in
       flight, but take registers and shared memory. */
    HELD_BYTES = 64,
    LONGEST_NARROW_WINDOW = 9,  /* up to here, a run along samples is one wide store */
    LONGEST_MEDIUM_WINDOW = 32, /* and up to here, half of what a thread may hold */
    STRIP_COLUMNS = 32,         /* along records; a wider tile reads more of its halo twice */
    HALO_FOR_A_THREAD = 8,      /* along samples, which bounds shared memory for short rows */
    WAVELET_RUN = 8,            /* more results share the halo, but each has two queries */
    /* The terms that a warp, or a block, selects from in its registers. */
    WARP_SELECTION_BYTES = 12 << 10,
    BLOCK_SELECTION_BYTES = 64 << 10
};

static int64_t window_bytes(const swm_operator *op) {
    return op->footprint.terms * swm_type_bytes(op->work);
}

swm_median_method swm_median_method_of(const swm_operator *op) {
    const int64_t bytes = window_bytes(op);
    if (!op->removes_axis && op->footprint.step == 1)
        return op->footprint.terms <= SLIDING_NETWORK_TERMS && bytes <= SLIDING_NETWORK_BYTES
                   ? SWM_MEDIAN_SLIDING_NETWORK
                   : SWM_MEDIAN_WAVELET;
    return bytes <= LONE_NETWORK_BYTES      ? SWM_MEDIAN_LONE_NETWORK
           : bytes <= BLOCK_SELECTION_BYTES ? SWM_MEDIAN_RADIX
                                            : SWM_MEDIAN_LAUNCHES;
}

swm_type swm_counted_type(const swm_pass *pass) {
    const swm_type stored = swm_type_decoded(pass->inputs[0].encoding);
    const bool is_narrow = swm_type_is_integer(stored) && swm_type_bits(stored) <= 16 &&
                           pass->input_count == 1 && pass->levels[0].count == 1;
    return is_narrow ? stored : swm_median_of(pass)->work;
}

/* ---- Tiles ---- */

static swm_tiling tiling_of(int64_t across, int64_t rows, int64_t groups, int64_t width) {
    return (swm_tiling){SWM_LOAD_VALUES, .across = (int)across, .rows = (int)rows,
                        .groups = (int)groups, .width = (int)width};
}

static swm_tiling for_sliding_network(const swm_tiling_request *r, const swm_operator *op) {
    const int64_t terms = op->footprint.terms, size = swm_type_bytes(op->work);
    const int64_t narrowest = SWM_WIDEST_ACCESS / size,
                  held = swm_max(HELD_BYTES / size / r->thinning, narrowest);
    /* An odd number of rows keeps the threads of a narrow strip in different banks. */
    if (op->axes == SWM_AXIS_RECORDS)
        return tiling_of(swm_min(swm_power_above(r->pass->samples), STRIP_COLUMNS),
                         swm_min(held, r->rows) | 1, 1, 1);
    const int64_t width = terms <= LONGEST_NARROW_WINDOW   ? narrowest
                          : terms <= LONGEST_MEDIUM_WINDOW ? swm_min(held, HELD_BYTES / 8)
                                                           : held;
    const int64_t most_groups = terms <= 2 * width + 1 ? held / width : 1;
    const int64_t runs =
        swm_fitting_runs(r->pass, (int)width, SWM_WARP, (int)(SWM_THREADS * most_groups));
    const int64_t across = swm_max(swm_max(runs / most_groups, swm_min(runs, SWM_WARP / 4)),
                                   swm_power_above(terms) / HALO_FOR_A_THREAD);
    return tiling_of(across, 1, swm_max(runs / across, 1), width);
}

/* A block takes a stretch of one line. */
static swm_tiling for_wavelet(const swm_tiling_request *r, const swm_operator *op) {
    const bool is_down = op->axes == SWM_AXIS_RECORDS;
    const int64_t results = is_down ? r->rows : r->pass->row_samples;
    const int64_t run = swm_min(swm_power_above(swm_divide_up(results, SWM_THREADS)), WAVELET_RUN);
    return is_down ? tiling_of(1, run, 1, 1) : tiling_of(SWM_THREADS, 1, 1, run);
}

/* One result for each thread, or for each `lanes` of them. */
static swm_tiling for_lone_results(const swm_tiling_request *r, int lanes) {
    swm_tiling tiling = tiling_of(
        lanes * swm_min(swm_power_above(r->pass->row_samples), SWM_THREADS / lanes), 1, 1, 1);
    tiling.lanes = lanes;
    return tiling;
}

static bool applies(const swm_tiling_request *r) { return swm_median_of(r->pass); }

static swm_tiling for_method(const swm_tiling_request *r, swm_median_method method) {
    const swm_operator *op = swm_median_of(r->pass);
    switch (method) {
    case SWM_MEDIAN_SLIDING_NETWORK: return for_sliding_network(r, op);
    case SWM_MEDIAN_WAVELET: return for_wavelet(r, op);
    case SWM_MEDIAN_RADIX:
        return for_lone_results(r,
                                window_bytes(op) <= WARP_SELECTION_BYTES ? SWM_WARP : SWM_THREADS);
    default: return for_lone_results(r, 1);
    }
}

static swm_tiling choose(const swm_tiling_request *r) {
    const swm_median_method method = swm_median_method_of(swm_median_of(r->pass));
    swm_tiling tiling = for_method(r, method);
    tiling.median_method = method;
    return tiling;
}

const swm_tiling_family swm_median_tiling = {"medians", applies, choose};

/* ---- What follows from a tile ---- */

int swm_median_run(const swm_operator *op, const swm_tiling *t) {
    return op->axes == SWM_AXIS_RECORDS ? t->rows : t->width;
}

int swm_median_keys(const swm_operator *op, const swm_tiling *t) {
    const int64_t terms = op->footprint.terms;
    if (t->median_method == SWM_MEDIAN_RADIX) return (int)swm_divide_up(terms, t->lanes);
    return swm_median_run(op, t) + (int)swm_divide_up(terms - 1, SWM_THREADS);
}

int64_t swm_median_shared_bytes(const swm_operator *op, const swm_tiling *t) {
    const int64_t size = swm_type_bytes(op->work), halo = SWM_MEDIAN_HALO(op->footprint.terms);
    switch (t->median_method) {
    case SWM_MEDIAN_SLIDING_NETWORK:
        return size * (op->axes == SWM_AXIS_RECORDS ? (t->tile_rows + halo) * t->tile_columns
                                                    : t->tile_rows * (t->tile_columns + halo));
    case SWM_MEDIAN_WAVELET: return SWM_WAVELET_BYTES(swm_median_keys(op, t), size);
    case SWM_MEDIAN_RADIX: return SWM_THREADS / t->lanes * (int64_t)sizeof(swm_radix_shared);
    default: return 0;
    }
}

/* Registers for a thread's terms, queries, side inputs and accumulators, and a few more. */
int swm_median_resident_blocks(const swm_pass *pass, const swm_tiling *t) {
    enum { REGISTERS = 256, OTHER_REGISTERS = 22, MOST_BLOCKS = 5 };
    const swm_operator *op = swm_median_of(pass);
    const swm_median_method method = t->median_method;
    const int64_t words = swm_type_bytes(op->work) / 4, run = swm_median_run(op, t);
    int64_t held = 0;
    if (method <= SWM_MEDIAN_LONE_NETWORK)
        held = words * (op->footprint.terms + run * (t->groups + 1 + op->skips_nan));
    else if (method != SWM_MEDIAN_LAUNCHES)
        held =
            words * swm_median_keys(op, t) * 3 / 2 + (method == SWM_MEDIAN_WAVELET ? 7 * run : 0);
    held += run * t->groups *
            (swm_side_bytes(pass, 1) + swm_widest_sink(pass, SWM_INTO_COLUMN_ACCUMULATORS)) / 4;
    return swm_within(REGISTERS / (held + OTHER_REGISTERS), 1, MOST_BLOCKS);
}
