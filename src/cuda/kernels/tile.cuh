// A block works on a tile at a time, which its threads hold in registers. They stand DOWN x ACROSS,
// and each has ROWS x GROUPS runs of WIDTH neighbouring samples. A "position" counts rows or
// columns within the tile.
#pragma once

#include "cuda/kernels/order.cuh"
#include "generated.cuh"

// Where many channels alternate in memory, the block is several teams, each with a channel and a
// tile of its own. Their threads alternate too, so that a warp uses the sectors that it reads. The
// places in a cycle of tiny records are shared out in the same way.
constexpr int TEAM_THREADS = BLOCK_THREADS / TEAMS, TEAM_WARP = SWM_WARP / TEAMS;
DEVICE u32 team() { return threadIdx.x % TEAMS; }
DEVICE u32 team_thread() { return threadIdx.x / TEAMS; }
DEVICE char *team_memory() { return shared_memory() + team() * TEAM_BYTES; }

typedef Head::Result Headed;
typedef Tail::Result Row;

constexpr int DOWN = TEAM_THREADS / ACROSS;
// Where a plane has little work, or its neighbours lie in the same cache lines, each row of threads
// has a channel or a batch of its own, and the tile is only what that row holds.
constexpr bool STACKS_PLANES = STACKING != SWM_STACK_ROWS;
constexpr int TILE_ROWS = STACKS_PLANES ? ROWS : DOWN * ROWS / SHARERS;
constexpr int TILE_RUNS = ACROSS * GROUPS;
constexpr int TILE_COLUMNS = TILE_RUNS * WIDTH / LANES;

constexpr bool TRANSFORMS = Transform0::LENGTH + Transform1::LENGTH > 0;

// Only the tiles of these can begin before the first result.
template <class S>
constexpr bool IS_WINDOW = S::WALK == SWM_WALK_WINDOW || S::WALK == SWM_WALK_LONG_WINDOW ||
                           S::WALK == SWM_WALK_CONVOLUTION;
constexpr bool SLIDES_DOWN = IS_WINDOW<AlongRecords> || OPEN_ROWS > 0;
constexpr bool SLIDES_ACROSS =
    IS_WINDOW<AlongSamples> || AlongSamples::WALK == SWM_WALK_SHORT_FIR || Variety::TRAILS;
constexpr bool RESIZES_BOTH_WAYS =
    AlongRecords::WALK == SWM_WALK_RESIZE && AlongSamples::WALK == SWM_WALK_RESIZE;

template <class T> using Tile = Run<Run<Run<T, WIDTH>, GROUPS>, ROWS>;

#define EACH_ROW(r) EACH (r, ROWS)
#define EACH_GROUP(g) EACH (g, GROUPS)
#define EACH_VALUE(v) EACH (v, WIDTH)

DEVICE int thread_across() { return (int)(team_thread() % ACROSS); }
DEVICE int thread_down() { return DOWN == 1 ? 0 : (int)(team_thread() / ACROSS); }

// A thread's rows are neighbours if a stage needs that. Else a warp's are, which suits memory.
// Where SHARERS threads share a row, the first of them holds its result.
DEVICE int row_offset(int r) { return ROWS_ADJOIN ? r : r * DOWN; }
DEVICE int row_position(int r) {
    if (STACKS_PLANES) return r;
    return thread_down() / SHARERS * (ROWS_ADJOIN ? ROWS : 1) + row_offset(r);
}

// Only the results of a transform have any but the plain order.
typedef Order<ACROSS, RESULT_SPAN> Groups;
DEVICE int run_position(int g) { return Groups::offset(g) + thread_across(); }

// Where LANES threads share a column, the first of them holds its result.
DEVICE int column_position(int g, int v) { return (run_position(g) * WIDTH + v) / LANES; }

// A span of columns as one thread sees it. Counted from its own first position, those that it asks
// for are constants. So each test is one comparison, and most of the lower ones are known.
struct OwnColumns {
    int first, stop;
    bool ends_with_tile; // as far as the compiler knows
    int latest_first;

    static constexpr bool COUNTS_FROM_OWN =
        LANES == 1 && (!TRANSFORMS || AlongSamples::WALK == SWM_WALK_CONVOLUTION);

    // Spans begin within the halo or the run after it, but for a long window's far end.
    static DEVICE OwnColumns of(Span span, bool is_inner, int own = column_position(0, 0)) {
        if (!COUNTS_FROM_OWN) return {span.first, span.stop};
        if (is_inner)
            return {span.first - own, span.stop - own, span.stop == TILE_COLUMNS, span.first};
        return {opaque(span.first - own), opaque(span.stop - own), false,
                !SLIDES_ACROSS                               ? 0
                : AlongSamples::WALK == SWM_WALK_LONG_WINDOW ? TILE_COLUMNS
                                                             : COLUMN_HALO + WIDTH};
    }

    DEVICE bool has_offsets(int low, int high) const {
        return ((low >= latest_first) | (low >= first)) & (ends_with_tile | (high < stop));
    }

    DEVICE bool has(int g, int low, int high) const {
        if constexpr (!COUNTS_FROM_OWN)
            return column_position(g, low) >= first && column_position(g, high) < stop;
        return has_offsets(g * ACROSS * WIDTH + low, g * ACROSS * WIDTH + high);
    }

    DEVICE bool has(int g, int v) const {
        return COUNTS_FROM_OWN ? has(g, v, v) : Span{first, stop}.has(column_position(g, v));
    }
    DEVICE bool has_all_of(int g) const { return has(g, 0, WIDTH - 1); }
    DEVICE bool has_any_of(int g) const { return has(g, WIDTH - 1, 0); }
};

// The positions whose indices lie in [first, stop), if position 0 has the index `origin`.
template <bool MAY_BEGIN_LATE = true, class Index = i64>
DEVICE Span span(i64 origin, i64 first, i64 stop, int size) {

    const auto position = [&](i64 index) {
        return (int)most<Index>(0, least<Index>((Index)index - (Index)origin, size));
    };
    return Span{MAY_BEGIN_LATE ? position(first) : 0, position(stop)};
}

// Where a block's tile lies.
struct Place {
    const swm_pass_arguments &arguments;
    u32 slice, channel, strip, segment, batch;
    bool is_past_last_plane = false; // the thread reads the last plane again, and has no rows
    i64 first_row, stop_row;         // of the block's segment
    i64 row, column;                 // of the results at position 0
    Span rows, columns;              // the positions that give results
    i64 first_sample, stop_sample;   // that the tile takes, if it is resized both ways

    OwnColumns own_columns;
    Inside inside = {};

    DEVICE explicit Place(const swm_pass_arguments &given) : arguments(given) {
        u32 block = blockIdx.x;
        slice = HAS_SLICES ? take(block, arguments.slices) : 0;
        channel = HAS_CHANNELS ? take(block, arguments.channel_sets) * TEAMS + team() : 0;
        const u32 in_stripe = HAS_STRIPES ? take(block, arguments.stripe) : 0;
        strip = take(block, arguments.strips);
        segment = HAS_BATCHES ? take(block, arguments.stripes) : block;
        if (HAS_STRIPES) segment = segment * arguments.stripe.count + in_stripe;
        batch = HAS_BATCHES ? block : 0;
        if (STACKING == SWM_STACK_CHANNELS) channel = stacked(channel, arguments.channels);
        if (STACKING == SWM_STACK_BATCHES) batch = stacked(batch, arguments.batches);
        if (TEAMS > 1 && !HAS_CHANNELS) batch = held_to(batch * TEAMS + team(), arguments.batches);
    }

    DEVICE u32 stacked(u32 set, u32 count) { return held_to(set * DOWN + thread_down(), count); }

    DEVICE u32 held_to(u32 own, u32 count) {
        is_past_last_plane = own >= count;
        return least(own, count - 1);
    }

    // Takes the lowest digit off a number.
    static DEVICE u32 take(u32 &number, const swm_divisor &base) {
        const u64 low = (u64)number * (u32)base.inverse, high = number * (base.inverse >> 32);
        const u32 rest = (u32)((high + (low >> 32)) >> 31), digit = number - rest * base.count;
        number = rest;
        return digit;
    }

    // The last stripe may be short of segments.
    DEVICE bool is_spare() const { return HAS_STRIPES && segment >= arguments.segments; }

    // The last set may be short of channels. An idle team has no rows, but keeps the barriers.
    DEVICE bool is_idle() const {
        return is_past_last_plane || (HAS_SPARE_TEAMS && channel >= arguments.channels);
    }

    DEVICE u32 safe_channel() const { return is_idle() ? 0 : channel; }

    DEVICE u32 channels() const { return HAS_CHANNELS ? arguments.channels : 1; }
    DEVICE i64 plane() const { return (i64)batch * channels() + channel; }

    // Each is false past the block's last tile.
    DEVICE bool move_down_to(int step) {
        first_row = arguments.first_row + segment * arguments.segment_rows;
        row = first_row + (SLIDES_DOWN ? arguments.row_origin : 0) + (i64)step * TILE_ROWS;
        // A long window has no halo. Its segments move back with its tiles, to where a chunk
        // begins.
        constexpr bool MOVES_BACK = AlongRecords::WALK == SWM_WALK_LONG_WINDOW;
        if (MOVES_BACK) first_row += arguments.row_origin;
        stop_row = least(first_row + arguments.segment_rows, arguments.stop_row);
        if (MOVES_BACK) first_row = most(first_row, arguments.first_row);
        rows = is_idle() ? Span{} : span<SLIDES_DOWN>(row, first_row, stop_row, TILE_ROWS);
        return row < stop_row;
    }

    DEVICE bool move_across_to(int step) {
        const u32 tile = STEPS_ACROSS ? strip * arguments.column_steps + step : strip;
        if (STEPS_ACROSS && (step == arguments.column_steps || tile == arguments.column_tiles))
            return false;
        const int advance = RESIZES_BOTH_WAYS ? arguments.resized_in_tile : COLUMN_ADVANCE;
        column = (SLIDES_ACROSS ? arguments.column_origin : 0) + (i64)tile * advance;
        columns = span<SLIDES_ACROSS, Sample>(column, 0, arguments.row_samples,
                                              RESIZES_BOTH_WAYS ? advance : TILE_COLUMNS);
        if constexpr (RESIZES_BOTH_WAYS) {
            const swm_term_range *taps = arguments.along_samples.taps + column;
            const swm_term_range last = load<swm_term_range>(taps + columns.stop - 1);
            first_sample = load<swm_term_range>(taps).first & -SWM_RESIZE_ALIGNMENT;
            stop_sample = last.first + last.count;
        }
        if constexpr (COLUMN_HALO > 0) {
            columns.first = most(columns.first, COLUMN_HALO);
            if (tile + 1 < arguments.column_tiles)
                columns.stop = least(columns.stop, COLUMN_HALO + COLUMN_ADVANCE);
            // Short of registers, the compiler would work this out again for each store. It cannot
            // see through a shuffle.
            if constexpr (TRANSFORMS) columns = taken_from(columns, 0);
        }
        own_columns = OwnColumns::of(columns, false);
        return true;
    }

    // The same for all threads of the block. A segment ends where a tile does.
    DEVICE bool is_inner() const {
        const swm_inner_tiles &inner = arguments.tiles.inner;
        return row >= inner.first_row && row < inner.stop_row &&
               (!SLIDES_DOWN || row >= first_row) &&
               (!HAS_BATCHES || batch - inner.first_batch < inner.batches) &&
               (INNER_AXES != SWM_INNER_BOTH_WAYS ||
                (column >= inner.first_column && column < inner.stop_column));
    }

    // For such a tile. It has constants, with which the compiler drops the tests.
    DEVICE Place as_inner() const {
        Place known = *this;
        known.inside = {true, INNER_AXES == SWM_INNER_BOTH_WAYS};
        known.rows = {0, is_idle() ? 0 : TILE_ROWS};
        if (known.inside.across) {
            known.columns = {COLUMN_HALO, COLUMN_HALO + COLUMN_ADVANCE};
            known.own_columns = OwnColumns::of(known.columns, true);
        }
        return known;
    }

    DEVICE bool has_row(int r) const {
        if (inside.down) return !is_idle();
        return thread_down() % SHARERS == 0 && rows.has(row_position(r));
    }
    DEVICE bool has_column(int g, int v) const {
        if (!Groups::has(thread_across(), g)) return false;
        return g < FULL_GROUPS ||
               (g < RESULT_GROUPS && thread_across() % LANES == 0 && own_columns.has(g, v));
    }
    DEVICE bool has_all_rows() const { return has_row(0) && has_row(ROWS - 1); }

    // A warp that spans the tile decides as one, or it would take both ways. To ask whether
    // columns.stop is TILE_COLUMNS gives wrong results with NVRTC 13.0 on sm_90.
    DEVICE bool has_all_columns() const {
        if (ACROSS > TEAM_WARP || !OwnColumns::COUNTS_FROM_OWN || FULL_GROUPS > 0 ||
            RESIZES_BOTH_WAYS)
            return has_column(0, 0) && has_column(GROUPS - 1, WIDTH - 1);
        const bool lies_in_row = (!SLIDES_ACROSS || column >= 0) &&
                                 (Sample)column + TILE_COLUMNS <= (Sample)arguments.row_samples;
        return COLUMN_HALO == 0 && (inside.across || lies_in_row);
    }

    // The input indices at position 0.
    DEVICE i64 record() const { return row + (SLIDES_DOWN ? arguments.row_lag : 0); }
    DEVICE i64 sample() const {
        if constexpr (RESIZES_BOTH_WAYS) return first_sample;
        return column + (SLIDES_ACROSS ? arguments.column_lag : 0);
    }
};

// The results of the pass's row folds, for one row.
struct Folded {
#define FOLDED(INDEX) RowFold##INDEX::Output of_##INDEX;
    ROW_FOLDS(FOLDED)
};

// Applies an expression to every run. spot_of(r, g) says where that lies.
template <class E, class T, class SpotOf>
DEVICE Tile<typename E::Result> evaluated(const Tile<T> &x, SpotOf spot_of) {
    typename E::template Loads<WIDTH> loads[ROWS][GROUPS];
    Tile<typename E::Result> y;
    EACH_ROW (r)
        EACH_GROUP (g) loads[r][g].start(spot_of(r, g));
    EACH_GROUP (g)
        EACH_ROW (r) y[r][g] = E::of(x[r][g], loads[r][g], spot_of(r, g));
    return y;
}

// For a tile of results. `folded` has an entry for each of the thread's rows.
template <class E, class T>
DEVICE Tile<typename E::Result> evaluated_results(const Place &place, const Tile<T> &x,
                                                  const Folded *folded) {
    return evaluated<E>(x, [&](int r, int g) {
        const int position = column_position(g, 0);
        const bool has_columns = g < RESULT_GROUPS && place.own_columns.has_any_of(g);
        return Spot<SWM_EDGE_VALID>{place.arguments,
                                    place.batch,
                                    place.safe_channel(),
                                    place.row + row_position(r),
                                    (Sample)place.column + position,
                                    (Sample)place.arguments.row_samples,
                                    place.has_row(r),
                                    has_columns,
                                    folded + r,
                                    TRANSFORMS && g < FULL_GROUPS ? Groups::offset(g) : UNKNOWN,
                                    place.inside,
                                    row_offset(r)};
    });
}

// An area of shared memory that any step may use between two barriers of its own.
template <class T, int COUNT> DEVICE T *exchange_area() {
    static_assert(sizeof(T) * COUNT <= EXCHANGE_BYTES, "the host set too little aside");
    return (T *)team_memory();
}

// What a sink does unless it says otherwise: see kernels/sinks.cuh.
struct IdleSink {
    DEVICE void begin(const Place &) {}
    DEVICE void end_rows(const Place &) {}
    DEVICE void end(const Place &) {}
};
