#include "cuda/tilings/request.h"

enum {
    /* What a thread loads before it waits. Fewer bytes leave memory idle; more cost registers, and
       so blocks. */
    BYTES_IN_FLIGHT = 128,
    /* The same trade for its results: where it holds them until they are stored, and where it
       reduces them at once. */
    HELD_BYTES = 64,
    REDUCED_BYTES = 256,
    WINDOW_RUN_BYTES = 32, /* of a chunk along samples */
    MOST_COUNTED = 16,     /* values of a histogram that follows an expression */
    MOST_RUNS = 16, /* each is unrolled, so more would lengthen the code and its compilation */
    FIR_ROWS = 4    /* more would share more loads, but each has sums and weights in registers */
};

int swm_widest_side(const swm_pass *pass) {
    int64_t widest = 0;
    for (const swm_input *side = pass->inputs + 1; side < pass->inputs + pass->input_count; side++)
        if (!side->along[SWM_SAMPLES].repeats)
            widest = swm_max(widest, swm_type_bytes(side->encoding));
    return (int)widest;
}

int64_t swm_runs_in_row(const swm_pass *pass, int width) {
    const swm_operator *op = swm_across(pass);
    const int64_t lead =
        swm_is_window(op) ? swm_round_up(op->footprint.before, width) - op->footprint.before : 0;
    return swm_divide_up(pass->row_samples + lead + swm_window_halo(pass, width), width);
}

int swm_fitting_runs(const swm_pass *pass, int width, int fewest, int most) {
    const int64_t needed = swm_runs_in_row(pass, width),
                  halo = swm_divide_up(swm_window_halo(pass, width), width);
    if (needed <= fewest) return (int)swm_power_above(needed);
    int64_t best = 0, least_spent = 0;
    for (int64_t runs = swm_max(most, swm_power_above(2 * halo)); runs >= fewest; runs /= 2) {
        if (runs < 2 * halo && runs < needed) break;
        const int64_t spent =
            runs >= needed ? runs : swm_divide_up(needed - halo, runs - halo) * runs;
        if (best == 0 || 10 * spent < 9 * least_spent) best = runs, least_spent = spent;
    }
    return (int)best;
}

swm_loading swm_loading_for(const swm_tiling_request *r, int width) {
    const bool is_wide =
        r->access->near == SWM_NEAR_SAMPLES && width > 1 && width * r->value_bytes >= 4;
    return is_wide ? SWM_LOAD_RUNS : SWM_LOAD_VALUES;
}

/* A thread with long runs has few rows. These then share what is done once for a column of a tile:
 * adding to its tally, working out its tone, or finding the sample that it takes. */
static int most_columns(const swm_pass *pass) {
    const int tally = swm_widest_sink(pass, SWM_INTO_COLUMN_ACCUMULATORS);
    const bool picks = tally && !pass->reads_main && swm_count_ops(pass, true) > 0;
    const int most = picks || swm_has_tone_across(pass) ? 4 : SWM_WIDEST_ACCESS;
    /* A lone `std` would be left with loads that are too narrow. */
    const int tally_bytes = tally <= 16 || pass->sink_count > 3 ? 64 : 128;
    return swm_within(tally_bytes / swm_max(tally, 1), 1, most);
}

int swm_run_width(const swm_tiling_request *r) {
    const swm_pass *pass = r->pass;
    const int alignment = r->access->source_alignment;
    if (swm_is_long_window(swm_across(pass))) return SWM_LONG_WINDOW_CHUNK;
    const int shortening = (int)swm_max(1, r->thinning / 8); /* a last resort */
    if (swm_trailing(pass)->axes)
        return swm_within(WINDOW_RUN_BYTES / r->work_bytes / shortening, 2,
                          swm_is_window(swm_down(pass)) || r->teams > 1 ? 4 : SWM_WINDOW_CHUNK);
    /* Values of a word or more are loaded as quickly one at a time as by shifting. */
    if (r->access->near != SWM_NEAR_SAMPLES || (alignment < 8 && r->value_bytes >= 4)) return 1;
    if (swm_is_window(swm_down(pass)) && alignment < 8 && r->value_bytes >= 2) return 1;
    if (swm_is_long_window(swm_down(pass)) && r->value_bytes >= 4)
        return swm_within(SWM_WIDEST_ACCESS / swm_max(r->value_bytes, r->work_bytes), 1,
                          swm_min(2, pass->samples));
    const bool holds_work = swm_is_window(swm_down(pass)) || swm_is_fir(swm_down(pass));
    const int64_t widest = swm_max(swm_max(swm_max(r->value_bytes, swm_widest_side(pass)),
                                           swm_widest_sink(pass, SWM_INTO_STORE)),
                                   holds_work ? r->work_bytes : 0);
    const int64_t most = swm_within(SWM_WIDEST_ACCESS / widest, 1,
                                    holds_work ? SWM_WIDEST_ACCESS : most_columns(pass));
    const int64_t width =
        swm_min(swm_power_below(most) / shortening, swm_power_above(pass->samples));
    return width * r->value_bytes < 4 ? 1 : (int)width;
}

int swm_runs_in_flight(const swm_tiling_request *r, int width) {
    const int run_bytes = width * r->value_bytes;
    const int all_bytes =
        (r->pass->reads_main ? run_bytes : 0) + width * swm_side_bytes(r->pass, 0);
    const bool shifts = width > 1 && r->access->source_alignment < swm_min(run_bytes, 8);
    return swm_within(
        swm_power_below(BYTES_IN_FLIGHT / (shifts ? 2 : 1) / swm_max(all_bytes, run_bytes)), 1,
        MOST_RUNS);
}

bool swm_reduces_in_place(const swm_pass *pass) {
    if (swm_counts_bytes(pass)) return true;
    bool is_plain = swm_count_ops(pass, false) == 0 && pass->sink_count <= 2 &&
                    pass->inputs[0].encoding == swm_type_decoded(pass->inputs[0].encoding);
    for (int i = 0; i < pass->sink_count; i++) is_plain &= pass->sinks[i].fold.reduction != SWM_STD;
    return is_plain;
}

static bool looks_up(const swm_pass *pass) {
    bool does = false;
    for (int i = 1; i < pass->input_count; i++)
        does |= swm_is_shifted(&pass->inputs[i].along[SWM_SAMPLES]);
    return does;
}

/* For bytes that stay bytes, or an operator whose tiles overlap along samples. With narrow values,
 * too few bytes would else be in flight, and too few values would share the work on a tile's edges.
 */
static bool holds_more(const swm_tiling_request *r, int width) {
    const swm_pass *pass = r->pass;
    if (!pass->operator_count) return width == SWM_WIDEST_ACCESS && swm_count_ops(pass, false) <= 2;
    const bool has_room =
        r->access->near == SWM_NEAR_SAMPLES && pass->input_count == 1 && pass->operator_count == 1;
    return (r->value_bytes == 1 || (has_room && r->value_bytes < r->work_bytes)) &&
           swm_trailing(pass)->axes && r->teams == 1 &&
           swm_window_halo(pass, width) <= SWM_SHORT_WINDOW;
}

int swm_runs_held(const swm_tiling_request *r, int width) {
    const swm_pass *pass = r->pass;
    /* Samples that are looked up for each record arrive one after another. */
    if (swm_is_long_window(swm_across(pass)) || (pass->samples == 1 && looks_up(pass))) return 1;
    const bool stores_few = swm_only_feeds_peaks(pass) && swm_reduces_in_place(pass);
    const bool keeps_tile =
        swm_across(pass)->axes || (swm_sinks_into(pass, SWM_INTO_STORE) && !stores_few);
    /* Two reductions of a row would each unpack all of its words. */
    const bool stays_packed =
        swm_reduces_in_place(pass) &&
        (pass->sink_count == 1 || swm_sinks_into(pass, SWM_INTO_COLUMN_ACCUMULATORS));
    const int bytes = keeps_tile ? HELD_BYTES << holds_more(r, width)
                      : stays_packed || swm_finds_narrow_rises(pass->levels[0]) ? REDUCED_BYTES
                                                                                : REDUCED_BYTES / 2;
    /* Each count is a few instructions, so many would make long code. */
    const bool counts_results = swm_sinks_into(pass, SWM_INTO_BINS) && swm_count_ops(pass, false) &&
                                !swm_counts_bytes(pass);
    const int64_t values =
        swm_min(bytes / r->work_bytes, counts_results ? MOST_COUNTED : bytes) / r->thinning;
    const int64_t in_flight = swm_runs_in_flight(r, width) / swm_power_above(swm_group_terms(pass));
    return swm_within(swm_min(in_flight, swm_power_below(values / width)), 1, MOST_RUNS);
}

int swm_rows_of_fir(const swm_tiling_request *r) {
    const swm_operator *op = swm_down(r->pass);
    const bool adds_rows = swm_least_step(op) == 0;
    return swm_within(swm_overlap(op) < 2 && !adds_rows ? 1 : FIR_ROWS, 1, r->rows);
}
