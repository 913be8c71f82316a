/* The shapes of a scan's tiles and tasks. */
#include "cpu/operators/scans.h"
#include "system/memory.h"

enum {
    TILE_WORDS = 2048,
    FILTER_STEPS = 32, /* in a tile along records, which repay loading and storing the states */
    OTHER_STEPS = 2,   /* few leave long rows, which memory is quickest with */
    ROWS_IN_TILE = 16, /* along samples: lines for several vectors */
    FOLDED_ROWS = 256,
    STRETCH_BYTES = 3 << 20,
    STRETCH_PER_REACH = 8 /* so a zero-phase filter spends a sixth of its time on overlap */
};

static bool goes_down(const swm_pass *pass) { return pass->operators[0].axes == SWM_AXIS_RECORDS; }

static int64_t stretch_for(const swm_pass *pass, int64_t steps) {
    const int64_t length = goes_down(pass) ? pass->rows : pass->samples;
    const int64_t wanted = STRETCH_PER_REACH * swm_max(pass->operators[0].footprint.after, 128);
    return swm_round_up(length == SWM_UNKNOWN ? wanted : swm_clamp(length, 1, wanted), steps);
}

int64_t swm_stretch_of(const swm_pass *pass, const swm_tiling *tiling) {
    return stretch_for(pass, goes_down(pass) ? tiling->rows : tiling->columns);
}

int64_t swm_shape_scan_tiles(const swm_pass *pass, swm_tiling *tiling) {
    const swm_operator *op = &pass->operators[0];
    const int64_t size = swm_size_of(op->work), values = TILE_WORDS / swm_parts_of(op->work),
                  overlap = 2 * op->footprint.after;
    int64_t lines = goes_down(pass)
                        ? values / (op->scan->section_count ? FILTER_STEPS : OTHER_STEPS)
                        : ROWS_IN_TILE;
    if (overlap)
        lines = swm_min(lines, swm_round_to_block(swm_max(
                                   STRETCH_BYTES / (stretch_for(pass, 1) + overlap) / size, 4)));
    if (goes_down(pass)) {
        tiling->columns = lines = swm_min(lines, tiling->samples);
        tiling->rows = swm_round_to_block(values / lines);
    } else {
        if (pass->rows != SWM_UNKNOWN) lines = swm_clamp(pass->rows, 1, lines);
        tiling->columns = swm_min(swm_round_to_block(values / lines), tiling->samples);
        tiling->rows = lines = swm_max(lines, swm_round_to_block(values / tiling->columns));
    }
    const int64_t stretch = swm_stretch_of(pass, tiling);
    tiling->panel = overlap && goes_down(pass) ? stretch : tiling->rows;
    /* After each panel, a fold of the columns merges all its accumulators. */
    if (!overlap && goes_down(pass) && swm_has_sink(pass, SWM_SINK_RECORDS))
        tiling->panel = swm_round_up(FOLDED_ROWS, tiling->rows);
    return swm_times(
        lines * size,
        swm_words_of(op->scan) +
            (overlap ? stretch + overlap + (goes_down(pass) ? tiling->rows : tiling->columns) : 0));
}

void swm_demand_scan(const swm_pass *pass, swm_demands *demands) {
    const swm_operator *op = &pass->operators[0];
    const int64_t bytes = pass->channels * pass->samples * swm_size_of(op->work);
    demands->row_bytes =
        swm_max(demands->row_bytes, swm_times(bytes, 1 + (int64_t)op->effort / 24));
    demands->overlap = goes_down(pass) ? 2 * op->footprint.after : 0;
    demands->least_rows = goes_down(pass) ? swm_max(1024, 2 * demands->overlap) : ROWS_IN_TILE;
    /* Lines are shared out before they are cut, if the sinks allow. */
    demands->cuts_columns_first = goes_down(pass) && !swm_has_sink(pass, SWM_SINK_SAMPLES);
}

/* An axis is cut only once those before it are cut up entirely, which bounds a task's lines. */
int64_t swm_most_summary_bytes(const swm_pass *pass, const swm_demands *demands, int workers,
                               int64_t rows) {
    const int64_t each = pass->operators[0].footprint.carry_bytes, tasks = swm_tasks_for(workers);
    if (tasks == 1) return 0;
    int64_t lines = tasks * 2 * demands->least_rows;
    if (goes_down(pass)) {
        lines =
            swm_times(swm_min(rows / demands->least_rows, tasks), pass->channels * pass->samples);
        if (demands->cuts_columns_first) lines = swm_min(lines, tasks * demands->strip);
    }
    return swm_round_up(swm_times(lines, each), SWM_ALIGNMENT);
}
