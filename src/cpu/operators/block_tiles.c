/* The shapes of tiles that hold whole blocks. */
#include "cpu/operators/fourier.h"
#include "cpu/operators/spectra.h"

enum {
    SIDE_BY_SIDE = 16,    /* short transforms that fill the widest vectors */
    MOST_VALUES = 1 << 18 /* beyond this, a tile takes fewer columns than fill a cache line */
};

static int64_t lines_for(int64_t length, int64_t values) {
    return swm_max(swm_round_to_block(values / length),
                   length <= 2 * (int64_t)SWM_LONGEST_LEG ? SIDE_BY_SIDE : 1);
}

static swm_block_tile along_records(const swm_operator *op, int64_t samples, int64_t values) {
    const swm_footprint *f = &op->footprint;
    const int64_t length = op->transform.length,
                  lines = swm_max(lines_for(length, values),
                                  swm_min(MOST_VALUES / length, SIDE_BY_SIDE));
    const int64_t columns = swm_min(lines, samples),
                  blocks = f->is_block ? swm_max(lines_for(length, values) / columns, 1) : 1;
    return (swm_block_tile){f->is_block ? blocks * f->per : length - f->terms + 1, columns,
                            f->is_block ? f->per : 1, .values = blocks * columns * length};
}

swm_block_tile swm_block_tile_of(const swm_pass *pass, int64_t samples, int64_t values) {
    const swm_operator *last = &pass->operators[pass->operator_count - 1];
    if (last->is->reshape) {
        const int64_t columns = pass->row_samples <= values ? pass->row_samples
                                                            : swm_round_to_block(values),
                      rows = swm_round_to_block(values / columns);
        return (swm_block_tile){rows, columns, 1, .values = rows * columns};
    }
    if (last->axes == SWM_AXIS_RECORDS) return along_records(last, samples, values);
    int64_t longest = 0, shortest = INT64_MAX;
    for (const swm_operator *op = pass->operators + swm_pass_reshapes(pass); op <= last; op++) {
        longest = swm_max(longest, op->transform.length + 2);
        shortest = swm_min(shortest, op->transform.length);
    }
    const int64_t rows = longest > MOST_VALUES / SIDE_BY_SIDE
                             ? 1
                             : lines_for(shortest, values * shortest / (longest - 2));
    const int64_t columns =
        last->footprint.is_block
            ? pass->row_samples
            : swm_min(last->transform.length - last->footprint.terms + 1, pass->row_samples);
    return (swm_block_tile){rows, columns, 1, .values = rows * longest};
}
