/* Chooses a tiling. The aims, in order: warps read whole cache lines, each thread has many bytes
 * in flight, few threads idle at the end of a record, and several blocks fit a multiprocessor. */
#include "cuda/tiling.h"

#include "cuda/traits.h"

enum {
    WIDEST_ACCESS = 16,
    CACHE_LINE = 128,
    WINDOW_CHUNK = 8,
    STAGED_TILE_BYTES = 24 << 10,
    LONGEST_PITCH_FOR_A_SLIDE = 2048, /* staged, which then needs many records in a tile */
    MOST_STAGED_GROUPS = 16,
    MOST_REDUCED_GROUPS = 36, /* where nothing is kept for each column */

    SHARED_BYTES_ANYWHERE = 48 << 10
};

typedef struct request {
    const swm_pass *pass;
    const swm_access *access;
    int64_t rows;
    int value_bytes; /* in the source */
    int work_bytes;  /* of the widest value that a thread holds a tile of */
    /* While shared memory is short, these divide the tile's width and a thread's share of it. */
    int narrowing, thinning;
    int teams;
} request;

static int within(int64_t x, int64_t low, int64_t high) { return (int)swm_clamp(x, low, high); }

static int threads_of(const request *r) { return SWM_THREADS / r->teams; }

static int group_terms(const swm_pass *pass) {
    return pass->along_records.kind == SWM_SLIDE_GROUP ? (int)pass->along_records.terms : 1;
}

static bool has_sink(const swm_pass *pass, swm_sinking sinking) {
    return swm_widest_sink(pass, sinking) > 0;
}

static int work_bytes(const swm_pass *pass) {
    int64_t bytes = swm_max(4, swm_type_bytes(pass->row_type));
    if (pass->along_records.kind) bytes = swm_max(bytes, swm_type_bytes(pass->along_records.work));
    if (pass->along_samples.kind) bytes = swm_max(bytes, swm_type_bytes(pass->along_samples.work));
    return (int)swm_max(bytes, swm_widest_sink(pass, SWM_INTO_STORE));
}

static int window_halo(const swm_pass *pass) {
    const swm_slide *slide = &pass->along_samples;
    return swm_walk_of(slide) == SWM_WALK_WINDOW ? (int)slide->terms - 1 : 0;
}

/* The runs that one tile needs to give a whole row. */
static int64_t runs_in_row(const swm_pass *pass, int width) {
    const swm_slide *slide = &pass->along_samples;
    const int64_t lead =
        swm_is_window(slide) ? swm_round_up(slide->before, width) - slide->before : 0;
    return swm_divide_up(pass->row_samples + lead + window_halo(pass), width);
}

/* The widest tile, of `fewest` to `most` runs, that wastes little on halos and the row's end. */
static int fitting_runs(const swm_pass *pass, int width, int fewest, int most) {
    const int64_t needed = runs_in_row(pass, width), halo = swm_divide_up(window_halo(pass), width);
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

/* ---- Tiles of their own kind ---- */

static swm_tiling for_peak_table(void) {
    return (swm_tiling){SWM_LOAD_VALUES, .across = 1, .rows = 1, .groups = SWM_PEAK_COLUMNS,
                        .width = 1};
}

static swm_tiling for_fir_along_samples(const request *r) {
    const swm_pass *pass = r->pass;
    const swm_slide *slide = &pass->along_samples;
    const int64_t terms = swm_most_terms(slide);
    int run = within(WIDEST_ACCESS / r->value_bytes, 1, 8);
    const bool has_runs = r->access->near == SWM_NEAR_SAMPLES && pass->samples % run == 0 &&
                          r->access->source_alignment >= run * r->value_bytes;
    if (!has_runs || terms < INT64_C(2) * run) run = 1;
    /* Where results overlap, memory is not the limit, and a whole warp would spend its time on
     * joining a few terms from each lane. */
    const bool joining_is_dear = swm_overlap(slide) > 1 && terms < INT64_C(8) * SWM_WARP;
    const int lanes = within(swm_power_below(swm_min(2 * swm_least_step(slide), terms / 2) / run),
                             1, SWM_WARP / swm_max(r->teams, joining_is_dear ? 2 : 1));
    const int rows =
        within(swm_power_below(r->rows), 1, swm_max(1, 32 / r->work_bytes / r->thinning));
    return (swm_tiling){
        SWM_LOAD_VALUES,
        .across = within(swm_power_above(pass->row_samples * lanes), 1, threads_of(r)),
        .rows = rows,
        .groups = 1,
        .width = 1,
        .lanes = lanes,
        .term_run = run,
        .terms_in_flight =
            within((run > 1 ? 8 : 16) / rows, 1, swm_min(4, swm_power_above(terms / lanes / run)))};
}

static bool shares_long_fir(const swm_pass *pass) {
    const swm_slide *slide = &pass->along_records;
    return swm_is_fir(slide) && pass->samples <= SWM_WARP / 2 &&
           swm_least_step(slide) >= SWM_WARP && swm_most_terms(slide) >= SWM_WARP;
}

/* A warp for each result, which reads neighbouring records. */
static swm_tiling for_fir_of_short_records(const request *r) {
    const int across = (int)swm_power_above(r->pass->samples);
    return (swm_tiling){SWM_LOAD_VALUES, .across = across, .rows = 1,
                        .groups = 1,     .width = 1,       .sharers = SWM_WARP / across};
}

static swm_loading loading_for(const request *r, int width) {
    const bool is_wide =
        r->access->near == SWM_NEAR_SAMPLES && width > 1 && width * r->value_bytes >= 4;
    return is_wide ? SWM_LOAD_RUNS : SWM_LOAD_VALUES;
}

static swm_tiling for_variety(const request *r) {
    const swm_variety *variety = &r->pass->variety;
    const int bytes = (int)swm_max(r->value_bytes, swm_type_bytes(variety->input));
    const bool packs = bytes == 1 && variety->count != SWM_VARIETY_DIFFERENT;
    int width = 1, rows = 1;
    if (variety->size <= 3)
        width = packs ? 16 : within(WIDEST_ACCESS / bytes, 2, 4), rows = packs || bytes > 4 ? 4 : 5;
    else if (variety->size <= SWM_LARGEST_REGISTER_VARIETY)
        width = packs ? 4 : 2, rows = 2;
    width = within(width, 1, swm_power_above(r->pass->samples));
    width = (int)swm_max(1, width / swm_max(1, r->thinning / rows));
    const int across =
        fitting_runs(r->pass, width, SWM_WARP, r->rows < 32 ? SWM_THREADS : SWM_WARP);
    const bool would_shift = r->access->source_alignment < 8 && r->value_bytes >= 4;
    return (swm_tiling){would_shift ? SWM_LOAD_VALUES : loading_for(r, width), .across = across,
                        .rows = within(rows / r->thinning, 1, r->rows), .groups = 1,
                        .width = width};
}

/* A square of values for each thread, loaded down its columns and stored along its rows. */
static swm_tiling for_near_records(const request *r) {
    const int rows = WIDEST_ACCESS / r->value_bytes;
    const int widest = (int)swm_max(r->value_bytes, swm_widest_sink(r->pass, SWM_INTO_STORE));
    /* Longer rows of results have fewer ends that lie in mid-sector. */
    const bool is_ragged =
        widest < 4 && has_sink(r->pass, SWM_INTO_STORE) && r->access->result_alignments[0] < 8;
    const int width =
        within(WIDEST_ACCESS / widest / r->thinning, 1,
               swm_min(widest == 1 || is_ragged ? 8 : 4, swm_power_above(r->pass->samples)));
    const int64_t runs = swm_power_above(runs_in_row(r->pass, width));
    const int64_t to_fill_block = SWM_THREADS / swm_power_above(swm_divide_up(r->rows, rows));
    const int across = within(swm_max(is_ragged ? SWM_WARP : SWM_WARP / 2, to_fill_block), 1, runs);
    return (swm_tiling){
        SWM_LOAD_COLUMNS, .across = across, .rows = rows,
        .groups = within(swm_min(runs / across, 8 / width / r->thinning), 1, widest < 4 ? 1 : 2),
        .width = width};
}

/* ---- Short records ---- */

/* Whether wide loads alone would waste lanes, or leave a warp's accesses far apart. */
static bool wants_staging(const request *r) {
    const swm_pass *pass = r->pass;
    const swm_walk walk = swm_walk_of(&pass->along_records);
    const int pitch = r->access->short_pitch;
    if (!pitch || r->rows < 64 || walk > SWM_WALK_WINDOW || pass->along_samples.kind) return false;
    if (walk != SWM_WALK_NONE && pitch > LONGEST_PITCH_FOR_A_SLIDE) return false;
    if (r->access->near != SWM_NEAR_SAMPLES) return true;
    /* A thread's wide loads of a group's records hit the same lines; staged, the same banks. */
    if (walk <= SWM_WALK_GROUP && pitch >= 8 && pitch == swm_power_below(pitch) &&
        r->access->source_alignment >= 8)
        return false;
    if (r->access->source_alignment < WIDEST_ACCESS) return true;
    const int64_t runs = swm_divide_up(pass->samples * r->value_bytes, WIDEST_ACCESS);
    if (runs < 8 && walk == SWM_WALK_WINDOW) return true;
    return runs < SWM_WARP && 4 * runs < 3 * swm_power_above(runs);
}

/* The most words that a warp asks of one bank of shared memory, when it reads staged rows. */
static int bank_conflicts(const request *r, int64_t row_bytes, int across) {
    int words[SWM_WARP] = {0}, most = 0;
    int64_t last = -1;
    for (int lane = 0; lane < SWM_WARP; lane++) {
        const int64_t word =
            (lane / across * row_bytes + (int64_t)(lane % across) * r->value_bytes) / 4;
        if (word > last) most = (int)swm_max(most, ++words[word % SWM_WARP]);
        last = swm_max(last, word);
    }
    return most;
}

/* The fewest threads across, from `fewest` on, with which the banks keep up with memory. A thread
 * that reduces a row needs several values, to pay for its share of the shuffles. */
static int spread_over_banks(const request *r, int64_t row_bytes, int fewest) {
    const int64_t most = r->pass->samples / (has_sink(r->pass, SWM_INTO_ROW_ACCUMULATORS) ? 7 : 1);
    for (int across = fewest; across <= swm_min(most, SWM_WARP); across *= 2)
        if (bank_conflicts(r, row_bytes, across) <= swm_max(2, r->value_bytes)) return across;
    return fewest;
}

/* A window's chunks are odd, which keeps the threads of a warp on different banks. */
static swm_tiling for_short_records(const request *r) {
    const swm_pass *pass = r->pass;
    const int64_t runs = pass->samples;
    const bool is_window = swm_is_window(&pass->along_records);
    const bool keeps_tile = is_window || has_sink(pass, SWM_INTO_STORE);
    const int values = (int)swm_max(1, (keeps_tile ? 64 : 192) / r->work_bytes / r->thinning);
    const int64_t row_bytes = (int64_t)r->access->short_pitch * group_terms(pass);
    const int64_t tile_rows = swm_max(1, STAGED_TILE_BYTES / r->thinning / row_bytes);
    const int accumulator = swm_widest_sink(pass, SWM_INTO_COLUMN_ACCUMULATORS);
    /* Once a row takes a whole warp, more of its threads cost no conflicts between banks. */
    const bool spreads_accumulators = accumulator && runs > SWM_WARP * MOST_STAGED_GROUPS / 2;
    const int most_groups =
        within(swm_min(values / (is_window ? 5 : 1), 128 / swm_max(1, accumulator)), 1,
               spreads_accumulators        ? MOST_STAGED_GROUPS / 2
               : keeps_tile || accumulator ? MOST_STAGED_GROUPS
                                           : MOST_REDUCED_GROUPS);
    const int fewest = within(swm_power_above(swm_max(swm_divide_up(runs, most_groups),
                                                      swm_divide_up(SWM_THREADS, tile_rows))),
                              1, SWM_THREADS);
    const int across = is_window ? fewest : spread_over_banks(r, row_bytes, fewest);
    const int groups = (int)swm_divide_up(runs, across);
    const int64_t most_rows =
        swm_min(values / groups, swm_min(tile_rows, r->rows) * across / SWM_THREADS);
    const int terms = group_terms(pass);
    const int64_t unrolled =
        accumulator && terms == 1 ? 32 : swm_max(1, 16 / swm_divide_up(terms, 4));
    const int rows = within(most_rows, 1, is_window ? 15 : unrolled);
    const bool is_usable = groups <= most_groups && row_bytes <= STAGED_TILE_BYTES;
    return (swm_tiling){is_usable ? SWM_LOAD_STAGED : SWM_LOAD_VALUES, .across = across,
                        .rows = is_window ? (rows - 1) | 1 : (int)swm_power_below(rows),
                        .groups = groups, .width = 1};
}

/* ---- Everything else ---- */

static int run_width(const request *r) {
    const swm_pass *pass = r->pass;
    const int alignment = r->access->source_alignment;
    if (swm_is_long_window(&pass->along_samples)) return SWM_LONG_WINDOW_CHUNK;
    const int shortening = (int)swm_max(1, r->thinning / 8); /* a last resort */
    if (swm_is_window(&pass->along_samples))
        return within(32 / r->work_bytes / shortening, 2,
                      swm_is_window(&pass->along_records) || r->teams > 1 ? 4 : WINDOW_CHUNK);
    /* Values of a word or more are loaded as quickly one at a time as by shifting. */
    if (r->access->near != SWM_NEAR_SAMPLES || (alignment < 8 && r->value_bytes >= 4)) return 1;
    if (swm_is_window(&pass->along_records) && alignment < 8 && r->value_bytes >= 2) return 1;
    if (swm_is_long_window(&pass->along_records) && r->value_bytes >= 4)
        return within(WIDEST_ACCESS / swm_max(r->value_bytes, r->work_bytes), 1,
                      swm_min(2, pass->samples));
    const bool holds_work = swm_is_window(&pass->along_records) || swm_is_fir(&pass->along_records);
    const int64_t widest = swm_max(
        swm_max(r->value_bytes, swm_widest_sink(pass, SWM_INTO_STORE)),
        holds_work ? r->work_bytes : swm_widest_sink(pass, SWM_INTO_COLUMN_ACCUMULATORS) / 8);
    const int64_t width = swm_min(swm_power_below(WIDEST_ACCESS / widest) / shortening,
                                  swm_power_above(pass->samples));
    return width * r->value_bytes < 4 ? 1 : (int)width;
}

/* The runs that a thread should have in flight. */
static int runs_in_flight(const request *r, int width) {
    const int run_bytes = width * r->value_bytes;
    const bool shifts = width > 1 && r->access->source_alignment < swm_min(run_bytes, 8);
    return within(swm_power_below((shifts ? 64 : 128) / run_bytes), 1, 16);
}

/* The runs of results that a thread may hold. */
static int runs_held(const request *r, int width) {
    const swm_pass *pass = r->pass;
    const bool keeps_tile =
        pass->along_samples.kind || has_sink(pass, SWM_INTO_STORE) || has_sink(pass, SWM_INTO_BINS);
    if (swm_is_long_window(&pass->along_samples)) return 1;
    const int64_t values = (keeps_tile ? 64 : 256) / r->work_bytes / r->thinning;
    const int64_t in_flight = runs_in_flight(r, width) / swm_power_above(group_terms(pass));
    return within(swm_min(in_flight, swm_power_below(values / width)), 1, 16);
}

static int rows_of_fir(const request *r) {
    const swm_slide *slide = &r->pass->along_records;
    const bool adds_rows = swm_least_step(slide) == 0;
    return within(swm_overlap(slide) < 2 && !adds_rows ? 1 : 4, 1, r->rows);
}

/* All of a block's threads stand in one row. */
static swm_tiling for_marching_resize(const request *r, int width) {
    const int64_t step = swm_least_step(&r->pass->along_records);
    const int groups =
        width > 1
            ? 1
            : within(swm_min(16 / r->work_bytes / r->thinning, r->pass->samples / SWM_THREADS), 1,
                     4);
    return (swm_tiling){loading_for(r, width),
                        .across = SWM_THREADS,
                        .rows = 1,
                        .groups = groups,
                        .width = width,
                        .terms_in_flight =
                            step >= 8 && swm_open_rows(r->pass) != 4 &&
                                    swm_most_terms(&r->pass->along_records) <= SWM_FEW_TERMS
                                ? 8
                                : 4};
}

/* The tile is that of the resize along records, wide enough for several results along samples. */
static swm_tiling for_resize_both_ways(const request *r) {
    const swm_slide *slide = &r->pass->along_samples;
    swm_tiling tiling = for_marching_resize(r, run_width(r));
    tiling.groups = SWM_FUSED_RESIZE_SAMPLES / SWM_THREADS / tiling.width;
    tiling.term_sharers = within(swm_power_below(swm_least_step(slide) / 4), 1, SWM_WARP);
    if (swm_open_rows(r->pass)) return tiling;
    tiling.rows = rows_of_fir(r);
    tiling.terms_in_flight = 0;
    return tiling;
}

/* Threads keep to their columns, and a block covers a strip. */
static swm_tiling for_marching(const request *r, int width) {
    const swm_pass *pass = r->pass;
    const swm_slide *slide = &pass->along_records;
    const int accumulator = swm_widest_sink(pass, SWM_INTO_COLUMN_ACCUMULATORS);
    int rows = 0, groups = 1;
    if (swm_is_long_window(slide)) {
        rows = SWM_LONG_WINDOW_CHUNK;
    } else if (slide->kind > SWM_SLIDE_GROUP) {
        rows = swm_is_fir(slide) ? rows_of_fir(r) : pass->along_samples.kind ? 4 : WINDOW_CHUNK;
        rows = (int)swm_max(1, rows / r->thinning);
        if (width == 1 && r->thinning == 1)
            groups = (int)swm_max(1, 8 / swm_max(r->work_bytes, r->value_bytes));
    } else {
        /* With so few records, a block spends more on handing its accumulators over than on loads.
         */
        const int runs =
            r->rows <= 4 && width > 1 ? within(runs_held(r, width), 1, 4) : runs_held(r, width);
        rows = within(has_sink(pass, SWM_INTO_ROW_ACCUMULATORS) || width == 1 ? runs / 2 : runs, 1,
                      r->rows);
        groups =
            within(runs / swm_power_above(rows), 1, swm_power_below(64 / (accumulator * width)));
    }
    const int64_t deep = swm_power_below(r->rows / rows / (slide->kind > SWM_SLIDE_GROUP ? 1 : 8));
    /* Two blocks that write to one sector, at different times, make memory read it as well. */
    const bool splits_sectors =
        has_sink(pass, SWM_INTO_STORE) && r->access->result_alignments[0] < WIDEST_ACCESS;
    const int wanted = splits_sectors && width == 1 ? 4 * SWM_WARP
                       : pass->along_samples.kind   ? 2 * SWM_WARP
                                                    : SWM_WARP;
    const int across =
        within(swm_max(threads_of(r) / deep, wanted) / r->narrowing, 1, threads_of(r));
    const int fewest = (int)swm_min(across, splits_sectors && width == 1 ? wanted : SWM_WARP);
    const int runs = fitting_runs(pass, width, fewest, across * groups);
    groups = within(runs / fewest, swm_divide_up(runs, threads_of(r)),
                    swm_max(groups, swm_divide_up(runs, threads_of(r))));
    return (swm_tiling){loading_for(r, width), .across = runs / groups, .rows = rows,
                        .groups = groups, .width = width};
}

/* A window's halo makes it dear to cut a short row, and idle lanes still do its work. So a row a
 * little over a power of two gets an odd number of groups. `across` is 0 if that does not fit. */
static swm_tiling for_whole_rows(const request *r, int width, int groups) {
    const int64_t needed = runs_in_row(r->pass, width);
    const int64_t across = swm_power_above(needed) / swm_power_above(groups);
    const bool fits = across * groups >= needed && across <= threads_of(r) / 4;
    return (swm_tiling){loading_for(r, width), .across = fits ? (int)across : 0, .rows = 1,
                        .groups = groups, .width = width};
}

/* Tiles are as wide as fits, which is the order of memory. */
static swm_tiling for_sweeping(const request *r, int width) {
    const int held = runs_held(r, width);
    if (window_halo(r->pass) && held > 1) {
        swm_tiling whole = for_whole_rows(r, width / 2, 5);
        if (!whole.across || r->value_bytes >= 4) whole = for_whole_rows(r, width, 3);
        if (whole.across) return whole;
    }
    const int most = threads_of(r) * held;
    const int fewest = within(most / swm_power_above(r->rows), SWM_WARP, most);
    const int runs = fitting_runs(r->pass, width, fewest, most);
    /* A row is reduced across its lanes, so the fewer the better, down to a cache line. */
    const int lanes = has_sink(r->pass, SWM_INTO_ROW_ACCUMULATORS)
                          ? within(CACHE_LINE / (width * r->value_bytes), 4, SWM_WARP)
                          : 2 * SWM_WARP;
    const int groups =
        (int)swm_max(within(runs / lanes, 1, held), swm_divide_up(runs, threads_of(r)));
    return (swm_tiling){loading_for(r, width), .across = runs / groups,
                        .rows = within(held / groups, 1, r->rows), .groups = groups,
                        .width = width};
}

static swm_tiling first_fields(const request *r) {
    const swm_pass *pass = r->pass;
    if (swm_counts_peaks(&pass->sinks[0])) return for_peak_table();
    if (swm_resizes_both_ways(pass)) return for_resize_both_ways(r);
    if (swm_is_fir(&pass->along_samples)) return for_fir_along_samples(r);
    if (shares_long_fir(pass)) return for_fir_of_short_records(r);
    if (pass->variety.size) return for_variety(r);
    if (r->access->near == SWM_NEAR_RECORDS && !pass->along_records.kind &&
        !pass->along_samples.kind && r->rows * r->value_bytes >= WIDEST_ACCESS && r->narrowing == 1)
        return for_near_records(r);
    /* A staged tile holds whole records, so it cannot be narrowed. */
    if (r->narrowing == 1 && r->teams == 1 && wants_staging(r)) {
        const swm_tiling staged = for_short_records(r);
        if (staged.loading == SWM_LOAD_STAGED) return staged;
    }
    const int width = run_width(r);
    if (swm_open_rows(pass)) return for_marching_resize(r, width);
    const bool marches =
        pass->along_records.kind > SWM_SLIDE_GROUP || has_sink(pass, SWM_INTO_COLUMN_ACCUMULATORS);
    return marches ? for_marching(r, width) : for_sweeping(r, width);
}

static swm_tiling attempt(const request *r) {
    swm_tiling tiling = first_fields(r);
    tiling.teams = r->teams;
    tiling.lanes = (int)swm_max(1, tiling.lanes);
    tiling.sharers = (int)swm_max(1, tiling.sharers);
    tiling.term_sharers = (int)swm_max(1, tiling.term_sharers);
    const int sharing = !swm_is_fir(&r->pass->along_records) ? tiling.rows
                        : tiling.rows > 1                    ? 2
                                                             : 1;
    tiling.term_run = (int)swm_max(1, tiling.term_run);
    if (!tiling.terms_in_flight)
        tiling.terms_in_flight =
            within(swm_power_below(runs_in_flight(r, tiling.width) / tiling.groups / sharing), 1,
                   swm_min(8, swm_power_above(swm_most_terms(&r->pass->along_records))));
    swm_complete_tiling(r->pass, r->access, r->rows, &tiling);
    return tiling;
}

static swm_tiling fitted(request r, int64_t room) {
    swm_tiling tiling = attempt(&r);
    /* A window's ring grows with the tile's width, and the rest with a thread's share. */
    while (tiling.shared_bytes > room && (r.narrowing <= SWM_THREADS || r.thinning < 64)) {
        const int64_t row_bytes = (int64_t)tiling.tile_columns * r.teams * r.work_bytes;
        const bool ring_is_wide = 2 * row_bytes * r.pass->along_records.terms > room / 2 &&
                                  tiling.ring_bytes > 0 && r.narrowing <= SWM_THREADS;
        if (r.thinning >= 64 ||
            (ring_is_wide && (row_bytes > CACHE_LINE || r.thinning > r.narrowing / 8)))
            r.narrowing *= 2;
        else
            r.thinning *= 2;
        tiling = attempt(&r);
    }
    return tiling;
}

/* Teams are for the kernels that memory holds back, and that keep no more than tiles. */
static int teams_for(const request *r) {
    const swm_pass *pass = r->pass;
    const bool suits = r->access->near == SWM_NEAR_CHANNELS && !pass->variety.size &&
                       !has_sink(pass, SWM_INTO_BINS) && !swm_open_rows(pass) &&
                       !swm_resizes_both_ways(pass) && !shares_long_fir(pass) &&
                       !swm_slide_that(pass, SWM_WALK_LONG_WINDOW) && !wants_staging(r);
    if (!suits) return 1;
    /* More teams read more of each line, but leave a warp fewer neighbours to store or share. */
    const int most = swm_slide_that(pass, SWM_WALK_WINDOW) ? SWM_FEWEST_TEAMS
                     : has_sink(pass, SWM_INTO_STORE)      ? 2 * SWM_FEWEST_TEAMS
                                                           : 4 * SWM_FEWEST_TEAMS;
    return within(swm_power_below(pass->channels / 2), SWM_FEWEST_TEAMS, most);
}

swm_tiling swm_choose_tiling(const swm_gpu *gpu, const swm_pass *pass, const swm_access *access,
                             int64_t rows) {
    const int64_t room = swm_clamp(gpu->shared_bytes_per_multiprocessor / 3 - 1024,
                                   SHARED_BYTES_ANYWHERE, gpu->shared_bytes_per_block);
    request r = {pass, access, rows, swm_type_bytes(pass->encoding), work_bytes(pass), 1, 1, 1};
    r.teams = teams_for(&r);
    swm_tiling tiling = fitted(r, room);
    if (tiling.shared_bytes > room && r.teams > 1) {
        r.teams = 1;
        tiling = fitted(r, room);
    }
    tiling.resident = (int)swm_min(tiling.resident, gpu->threads_per_multiprocessor / SWM_THREADS);
    return tiling;
}
