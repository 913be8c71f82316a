// Writes a tile to dense results, so that a warp's stores are neighbours at any alignment.
#pragma once

#include "cuda/kernels/packed_folds.cuh"
#include "cuda/kernels/tile.cuh"

template <class S> struct Store {
    typedef typename S::Input T;
    static constexpr int VALUE_UNIT = LEAST<sizeof(T), S::ALIGNMENT>;
    static constexpr int RUN_UNIT = LEAST<WIDEST_UNIT<sizeof(T) * WIDTH>, S::ALIGNMENT>;
    const Place &place;
    const swm_sink_arguments &sink;
    i64 pitch, corner; // in values

    DEVICE explicit Store(const Place &given)
        : place(given), sink(given.arguments.sinks[S::INDEX]) {
        const swm_pass_arguments &arguments = place.arguments;
        pitch = place.channels() * arguments.row_samples;
        corner = (place.row - arguments.first_row) * pitch + place.channel * arguments.row_samples +
                 place.column;
    }

    DEVICE T *at(int row, int column) const {
        return (T *)sink.result + corner + row * pitch + column;
    }

    // Where tiles overlap: how far a row of the tile begins past a sector, and which of its
    // positions are this tile's to store.
    static DEVICE int skew_of(const T *row_start) {
        return (int)((u64)row_start / sizeof(T)) & (COLUMN_OVERLAP - 1);
    }

    DEVICE Span own_share(int skew) const {
        return {place.column ? COLUMN_OVERLAP - skew : 0,
                least(TILE_COLUMNS - skew, place.columns.stop)};
    }

    DEVICE void write(const Tile<T> &x) const {
        if constexpr (S::FEEDS_PEAKS)
            if (sink.store.marks) return write_marked(x);
        if constexpr (STORING == SWM_STORE_RUNS)
            write_runs(x);
        else if constexpr (STORING == SWM_STORE_STAGED)
            write_staged(x);
        else
            write_values(x);
    }

    DEVICE void write_values(const Tile<T> &x) const {
        EACH_ROW (r)
            EACH_GROUP (g)
                EACH_VALUE (v)
                    if (place.has_row(r) && place.has_column(g, v))
                        put<VALUE_UNIT>(at(row_position(r), column_position(g, v)), x[r][g][v]);
    }

    // Under a branch, the compiler would work out each address from the start.
    DEVICE Walker<> own_rows(int column) const {
        return {at(row_position(0), column), row_offset(1) * pitch * (i64)sizeof(T)};
    }

    DEVICE void write_runs(const Tile<T> &x) const {
        if constexpr (TRANSFORMS) return write_spectra(x);
        Walker<> rows = own_rows(column_position(0, 0));
        EACH_ROW (r) {
            T *const own = (T *)rows.next();
            const Span share = own_share(skew_of(own - column_position(0, 0)));
            EACH_GROUP (g)
                if (g < RESULT_GROUPS)
                    store_if<RUN_UNIT>(place.has_row(r) &&
                                           (COLUMN_OVERLAP ? share.has(column_position(g, 0))
                                                           : place.has_column(g, 0)),
                                       own + Groups::offset(g) * WIDTH, x[r][g]);
        }
    }

    // A transform is quicker if the compiler is free to place its stores.
    DEVICE void write_spectra(const Tile<T> &x) const {
        T *const own = at(row_position(0), column_position(0, 0));
        EACH_ROW (r)
            EACH_GROUP (g) {
                if (place.has_row(r) && place.has_column(g, 0))
                    store<RUN_UNIT>(own + row_offset(r) * pitch + Groups::offset(g) * WIDTH,
                                    x[r][g]);
            }
    }

    DEVICE void write_staged(const Tile<T> &x) const {
        T *const area = exchange_area<T, TILE_ROWS * STORE_PITCH>();
        sync_block();
        EACH_ROW (r)
            EACH_GROUP (g)
                if (g < RESULT_GROUPS && Groups::has(thread_across(), g) &&
                    thread_down() % SHARERS == 0)
                    put(area + row_position(r) * STORE_PITCH + column_position(g, 0), x[r][g]);
        sync_block();
        constexpr bool HAS_UNITS = STORE_UNIT > 0 && STORE_PITCH * sizeof(T) % 4 == 0;
        if constexpr (COLUMN_OVERLAP > 0)
            copy_sectors(area);
        else if constexpr (HAS_UNITS && sizeof(T) < 4)
            copy_units(area);
        else if constexpr (ACROSS >= SWM_WARP / 2 && !TRANSFORMS && SHARERS == 1)
            copy_own_rows(area);
        else if constexpr (HAS_UNITS)
            each_spot<TILE_COLUMNS>([&](int row, int column, T *row_start) {
                if (place.columns.has(column))
                    put<VALUE_UNIT>(row_start + column, area[row * STORE_PITCH + column]);
            });
        else
            copy_short_rows(area);
    }

    // The threads of a row take its values in turn.
    DEVICE void copy_own_rows(const T *area) const {
        const auto columns = OwnColumns::of(place.columns, place.inside.across, thread_across());
        Walker<> rows = own_rows(thread_across());
        EACH_ROW (r) {
            T *const own = (T *)rows.next();
            UNROLLED (int first = 0; first < TILE_COLUMNS; first += ACROSS) {
                const int column = first + thread_across();
                store_if<VALUE_UNIT>(place.has_row(r) && columns.has_offsets(first, first),
                                     own + first, area[row_position(r) * STORE_PITCH + column]);
            }
        }
    }

    // Threads take the spots of the live rows in turn, COLUMNS to a row, a power of two.
    template <int COLUMNS, class Visit> DEVICE void each_spot(Visit visit) const {
        const int own_row = (int)(team_thread() % TEAM_THREADS / COLUMNS);
        T *const own_start = at(own_row, 0);
        UNROLLED (int first = 0; first < TILE_ROWS * COLUMNS; first += TEAM_THREADS) {
            const int row = own_row + first / COLUMNS;
            if (place.rows.has(row))
                visit(row, first % COLUMNS + (int)(team_thread() % LEAST<COLUMNS, TEAM_THREADS>),
                      own_start + first / COLUMNS * pitch);
        }
    }

    // Much of such a tile may be dead, so threads count through the results alone.
    DEVICE void copy_short_rows(const T *area) const {
        const Span rows = place.rows, columns = place.columns;
        const int width = most(columns.stop - columns.first, 0),
                  count = (rows.stop - rows.first) * width;
        const u32 inverse = 0x80000000U / (u32)most(width, 1) + 1;
        T *const first = at(rows.first, columns.first);
        area += rows.first * STORE_PITCH + columns.first;
        const auto row_of = [&](u32 i) { return (u32)((u64)(2 * i) * inverse >> 32); };
        const auto copy = [&](auto gap) {
            UNROLLED_BY_4 (int i = (int)team_thread(); i < count; i += TEAM_THREADS)
                put<VALUE_UNIT>(first + i + row_of(i) * gap,
                                area[i + (int)row_of(i) * (STORE_PITCH - width)]);
        };
        if (pitch == width)
            copy(0);
        else
            copy(pitch - width);
    }

    // From values in shared memory, which begin `column` values into an aligned row.
    template <int UNIT> static DEVICE void store_unit(T *to, const T *row, int column) {
        constexpr int WORDS = UNIT / 4;
        const u32 byte = (u32)column * sizeof(T), bits = byte % 4 * 8;
        const u32 *words = (const u32 *)row + byte / 4;
        Run<u32, WORDS> moved;
        EACH (i, WORDS)
            moved[i] = funnel_right(words[i], words[i + (i + 1 < WORDS || bits > 0)], bits);
        store<UNIT>(to + column, moved);
    }

    // Units are aligned in the results, so only those at the ends of a whole row are cut.
    DEVICE void copy_sectors(const T *area) const {
        constexpr int N = sizeof(T) < 4 && STORE_PITCH * sizeof(T) % 4 == 0 ? 16 / sizeof(T) : 1;
        each_spot<TILE_COLUMNS / N>([&](int row, int unit, T *row_start) {
            const int skew = skew_of(row_start), column = unit * N - skew;
            const Span share = own_share(skew);
            const T *const from = area + row * STORE_PITCH;
            if constexpr (N == 1) {
                store_if<VALUE_UNIT>(share.has(column), row_start + column, from[most(column, 0)]);
            } else if (column >= share.first && column + N <= share.stop) {
                store_unit<16>(row_start, from, column);
            } else {
                ROLLED (int i = most(column, share.first); i < least(column + N, share.stop); i++)
                    row_start[i] = from[i];
            }
        });
    }

    // Narrow values go out in aligned units, but for the few at each end of a row.
    template <int UNIT = STORE_UNIT> DEVICE void copy_units(const T *area) const {
        constexpr int N = UNIT / sizeof(T);
        const Span columns = place.columns;
        const auto unaligned = [](const T *at) { return (int)((u64)at % UNIT / sizeof(T)); };
        each_spot<TILE_COLUMNS / N>([&](int row, int unit, T *row_start) {
            const int column = unit * N + (-unaligned(row_start) & (N - 1));
            if (column < columns.first || column + N > columns.stop) return;
            store_unit<UNIT>(row_start, area + row * STORE_PITCH, column);
        });
        each_spot<2 * N>([&](int row, int spot, T *row_start) {
            const bool is_left = spot < N;
            const int column = is_left ? columns.first + spot : columns.stop - 1 - (spot - N);
            const int unit_column = column - unaligned(row_start + column);
            if (columns.has(column) &&
                (is_left ? unit_column < columns.first
                         : unit_column >= columns.first && unit_column + N > columns.stop))
                row_start[column] = area[row * STORE_PITCH + column];
        });
    }

    // One test for a long run costs less than one for each value.
    template <class Level> static DEVICE bool may_reach(const Run<T, WIDTH> &run, Level release) {
        if constexpr (IS_INTEGER<Level> && WIDTH >= 8) {
            const auto words = same_bytes<Run<u32, sizeof run / 4>>(run);
            return Packed<T>::template take<SWM_MAX, i32, sizeof run / 4>(
                       [&](int i) { return words[i]; }, [](int) { return ~0U; }) >= release;
        }
        return true;
    }

    // Peaks are mostly sparse, so leaving out all else saves writing and reading nearly everything.
    DEVICE void write_marked(const Tile<T> &x) const {
        // A narrow integer is compared as one, since conversions are slow.
        typedef Either<IS_FLOAT<T>, T, Either<sizeof(T) <= 2, i32, f64>> Level;
        const Level release =
            (Level)(IS_INTEGER<Level> ? fmin(fmax(ceil(sink.store.release), -1e6), 1e6)
                                      : sink.store.release);
        EACH_ROW (r)
            EACH_GROUP (g) {
                u32 bits = 0;
                if (may_reach(x[r][g], release))
                    EACH_VALUE (v)
                        bits |= (u32)((Level)x[r][g][v] >= release && place.has_column(g, v)) << v;
                // Memory would have to read a sector of which only a part is written.
                constexpr bool PAIRS_UP =
                    STORING == SWM_STORE_RUNS && RUN_UNIT == 16 && ACROSS > 1 && TEAMS == 1;
                const u32 beside = PAIRS_UP ? shuffle_xor(bits, 1) : 0;
                if (!(bits | beside) || !place.has_row(r) || (PAIRS_UP && !place.has_column(g, 0)))
                    continue;
                const i64 index = corner + row_position(r) * pitch + column_position(g, 0);
                if constexpr (STORING == SWM_STORE_RUNS)
                    store<RUN_UNIT>((T *)sink.result + index, x[r][g]);
                else
                    EACH_VALUE (v)
                        if (bits >> v & 1)
                            put<VALUE_UNIT>((T *)sink.result + index + v, x[r][g][v]);
                const u64 shifted = (u64)bits << (index & 31);
                EACH (half, 2) {
                    const u32 word = (u32)(shifted >> 32 * half);
                    if (word) atomic_or(sink.store.marks + (index >> 5) + half, word);
                }
            }
    }
};
