// Where a tile's values go. A block tells each of its sinks to `take` every tile, when it has
// finished a row of tiles, and when it has finished altogether.
#pragma once

#include "cuda/kernels/accumulators.cuh"
#include "cuda/kernels/store.cuh"

struct IdleSink {
    DEVICE void begin(const Place &) {}
    DEVICE void end_rows(const Place &) {}
    DEVICE void end(const Place &) {}
    static DEVICE void merge(const swm_sink_arguments &, u32) {}
};

template <class S> struct StoreSink : IdleSink {
    DEVICE void take(const Place &place, const Tile<typename S::Input> &x) {
        Store<S>(place).write(x);
    }
};

// What the sinks that reduce have in common.
template <class S> struct FoldSink : IdleSink {
    typedef typename S::Input T;
    typedef Fold<S::REDUCTION, T, S::SKIPS_NAN> F;
    typedef typename F::Accumulator Accumulator;

    // Skips the checks in a tile that is full, as most are.
    template <int N, class Value, class IsLive, class IndexOf>
    static DEVICE void add(Accumulator &accumulator, bool is_full, Value value, IsLive is_live,
                           IndexOf index_of) {
        const auto always = [](int) { return true; };
        accumulator =
            F::merge(accumulator, is_full ? F::template take<N>(value, always, index_of)
                                          : F::template take<N>(value, is_live, index_of));
    }

    // Takes an accumulator that has all of the job's terms.
    static DEVICE void conclude(const swm_sink_arguments &sink, i64 index,
                                Accumulator accumulator) {
        typedef typename S::Output Output;
        if (!sink.opens)
            accumulator = F::merge(((const Accumulator *)sink.state)[index], accumulator);
        if (sink.state && sink.part_count > 0) ((Accumulator *)sink.state)[index] = accumulator;
        if (sink.result)
            ((Output *)sink.result)[index] = F::template finish<Output>(accumulator, sink.terms);
    }

    static DEVICE void deliver(const Place &place, i64 index, i64 part,
                               const Accumulator &accumulator) {
        const swm_sink_arguments &sink = place.arguments.sinks[S::INDEX];
        if (place.is_idle()) return;
        if (sink.part_count > 1)
            ((Accumulator *)sink.parts)[part * sink.accumulators + index] = accumulator;
        else
            conclude(sink, index, accumulator);
    }

    // One block of the merge kernel: its threads stand merge_lanes accumulators wide, and share the
    // parts.
    static DEVICE void merge(const swm_sink_arguments &sink, u32 block) {
        const u32 lanes = sink.merge_lanes, thread = threadIdx.x;
        const i64 index = (i64)block * lanes + thread % lanes;
        Accumulator accumulator = F::empty();
        if (index < sink.accumulators)
            UNROLLED_BY_4 (i64 part = thread / lanes; part < sink.part_count;
                           part += SWM_THREADS / lanes)
                accumulator =
                    F::merge(accumulator,
                             ((const Accumulator *)sink.parts)[part * sink.accumulators + index]);
        Accumulator *const area = (Accumulator *)shared_memory();
        ROLLED (u32 half = SWM_THREADS / 2; half >= lanes; half /= 2) {
            if (thread >= half && thread < 2 * half) area[thread] = accumulator;
            sync_block();
            if (thread < half) accumulator = F::merge(accumulator, area[thread + half]);
        }
        if (thread < lanes && index < sink.accumulators) conclude(sink, index, accumulator);
    }
};

// An accumulator for each row.
template <class S> struct RowSink : FoldSink<S> {
    typedef FoldSink<S> Base;
    typedef typename Base::F F;
    typename F::Accumulator accumulators[ROWS];

    DEVICE void begin(const Place &) {
        EACH_ROW (r) accumulators[r] = F::empty();
    }

    DEVICE void take(const Place &place, const Tile<typename S::Input> &x) {
        const auto add_rows = [&](bool is_full) {
            EACH_ROW (r)
                Base::template add<GROUPS * WIDTH>(
                    accumulators[r], is_full, [&](int i) { return x[r][i / WIDTH][i % WIDTH]; },
                    [&](int i) { return place.has_column(i / WIDTH, i % WIDTH); },
                    [&](u32 i) { return place.column + column_position(i / WIDTH, i % WIDTH); });
        };
        FULL_GROUPS == 0 && place.has_all_columns() ? add_rows(true) : add_rows(false);
    }

    DEVICE void deliver_row(const Place &place, int position,
                            const typename F::Accumulator &accumulator) {
        const i64 row = place.row + position - place.arguments.first_row;
        if (place.rows.has(position))
            Base::deliver(place, row * place.channels() + place.channel, place.strip, accumulator);
    }

    DEVICE void end_rows(const Place &place) {
        EACH_ROW (r)
            accumulators[r] = merged_in_warp<F, LANES * TEAMS, ACROSS * TEAMS>(accumulators[r]);
        if constexpr (ACROSS <= TEAM_WARP) {
            EACH_ROW (r)
                if (thread_across() == 0 && place.has_row(r))
                    deliver_row(place, row_position(r), accumulators[r]);
        } else {
            constexpr int WARPS = ACROSS / TEAM_WARP;
            auto *const area = exchange_area<typename F::Accumulator, TILE_ROWS * WARPS>();
            sync_block();
            EACH_ROW (r)
                if (team_thread() % TEAM_WARP == 0)
                    area[row_position(r) * WARPS + thread_across() / TEAM_WARP] = accumulators[r];
            sync_block();
            UNROLLED (int first = 0; first < TILE_ROWS; first += TEAM_THREADS) {
                const int row = first + (int)team_thread();
                if (row >= TILE_ROWS) break;
                auto accumulator = area[row * WARPS];
                UNROLLED (int warp = 1; warp < WARPS; warp++)
                    accumulator = F::merge(accumulator, area[row * WARPS + warp]);
                deliver_row(place, row, accumulator);
            }
        }
        begin(place);
    }
};

// An accumulator for each column. The block has one strip of tiles.
template <class S> struct ColumnSink : FoldSink<S> {
    typedef FoldSink<S> Base;
    typedef typename Base::F F;
    typename F::Accumulator accumulators[GROUPS][WIDTH];

    DEVICE void begin(const Place &) {
        EACH_GROUP (g)
            EACH_VALUE (v) accumulators[g][v] = F::empty();
    }

    DEVICE void take(const Place &place, const Tile<typename S::Input> &x) {
        const auto add_columns = [&](bool is_full) {
            EACH (g, RESULT_GROUPS)
                EACH_VALUE (v)
                    Base::template add<ROWS>(
                        accumulators[g][v], is_full, [&](int r) { return x[r][g][v]; },
                        [&](int r) { return place.has_row(r); },
                        [&](int r) { return place.row + row_position(r); });
        };
        if (place.has_all_rows())
            add_columns(true);
        else if (ROWS > 1 || !TRANSFORMS)
            add_columns(false);
    }

    // Joins the threads of each column, for COUNT groups from `first` on.
    template <int COUNT> DEVICE void end_groups(const Place &place, int first) {
        constexpr int LAYERS = LEAST<DOWN, TEAM_THREADS / TEAM_WARP>, SHARING = DOWN / LAYERS;
        constexpr int PITCH = ACROSS * COUNT + SWM_COLUMN_PADDING,
                      COLUMNS = ACROSS * COUNT * WIDTH / LANES;
        auto *const area = exchange_area<typename F::Accumulator, LAYERS * WIDTH * PITCH>();
        sync_block();
        EACH (g, COUNT)
            EACH_VALUE (v) {
                const auto accumulator =
                    merged_in_warp<F, ACROSS * TEAMS, SWM_WARP>(accumulators[first + g][v]);
                if (thread_down() % SHARING == 0)
                    area[(thread_down() / SHARING * WIDTH + v) * PITCH + run_position(g)] =
                        accumulator;
            }
        sync_block();
        UNROLLED_BY_4 (u32 own = team_thread(); own < COLUMNS; own += TEAM_THREADS) {
            const u32 position = own + first * (COLUMNS / COUNT);
            if (!place.columns.has((int)position)) continue;
            const auto *layer = area + own % WIDTH * PITCH + own * LANES / WIDTH;
            auto accumulator = *layer;
            UNROLLED (int i = 1; i < LAYERS; i++)
                accumulator = F::merge(accumulator, layer[i * WIDTH * PITCH]);
            deliver_column(place, position, accumulator);
        }
    }

    DEVICE void deliver_column(const Place &place, u32 position,
                               const typename F::Accumulator &accumulator) {
        Base::deliver(place, place.plane() * place.arguments.row_samples + place.column + position,
                      place.segment, accumulator);
    }

    // A transform's tile cannot be narrowed to make room for all groups at once.
    DEVICE void end(const Place &place) {
        if constexpr (!TRANSFORMS) {
            end_groups<GROUPS>(place, 0);
        } else if constexpr (DOWN > 1) {
            constexpr int ROOM = EXCHANGE_BYTES / sizeof(typename F::Accumulator) /
                                 LEAST<DOWN, SWM_THREADS / SWM_WARP>;
            constexpr int FEW = LEAST<(ROOM - SWM_COLUMN_PADDING) / ACROSS, RESULT_GROUPS>,
                          REST = RESULT_GROUPS % FEW;
            EACH (i, RESULT_GROUPS / FEW) end_groups<FEW>(place, i * FEW);
            if constexpr (REST > 0) end_groups<REST>(place, RESULT_GROUPS - REST);
        } else {
            EACH (g, RESULT_GROUPS)
                if (place.has_column(g, 0))
                    deliver_column(place, column_position(g, 0), accumulators[g][0]);
        }
    }
};

// One accumulator for the channel.
template <class S> struct WholeSink : FoldSink<S> {
    typedef FoldSink<S> Base;
    typedef typename Base::F F;
    static constexpr int IN_ROW = GROUPS * WIDTH;
    typename F::Accumulator accumulator;

    DEVICE void begin(const Place &) { accumulator = F::empty(); }

    DEVICE void take(const Place &place, const Tile<typename S::Input> &x) {
        Base::template add<ROWS * IN_ROW>(
            accumulator, place.has_all_rows() && place.has_all_columns(),
            [&](int i) { return x[i / IN_ROW][i % IN_ROW / WIDTH][i % WIDTH]; },
            [&](int i) {
                return place.has_row(i / IN_ROW) && place.has_column(i % IN_ROW / WIDTH, i % WIDTH);
            },
            [&](u32 i) {
                return (place.row + row_position(i / IN_ROW)) * place.arguments.row_samples +
                       place.column + column_position(i % IN_ROW / WIDTH, i % WIDTH);
            });
    }

    DEVICE void end(const Place &place) {
        constexpr int WARPS = TEAM_THREADS / TEAM_WARP;
        auto *const area = exchange_area<typename F::Accumulator, WARPS>();
        accumulator = merged_in_warp<F, TEAMS, SWM_WARP>(accumulator);
        sync_block();
        if (team_thread() % TEAM_WARP == 0) area[team_thread() / TEAM_WARP] = accumulator;
        sync_block();
        if (team_thread() != 0) return;
        UNROLLED (int warp = 1; warp < WARPS; warp++)
            accumulator = F::merge(accumulator, area[warp]);
        Base::deliver(place, place.channel,
                      (i64)place.segment * place.arguments.strips.count + place.strip, accumulator);
    }
};

// Counts are integers, so the order of the atomic additions does not show.
template <class S> struct HistogramSink : IdleSink {
    u32 outside = 0;

    static DEVICE u32 *shared_counts() { return (u32 *)(shared_memory() + S::BINS_AT); }
    static DEVICE const swm_sink_arguments &of(const Place &place) {
        return place.arguments.sinks[S::INDEX];
    }
    static constexpr bool HAS_PAIRS = IS_COMPLEX<typename S::Input>;

    // Those of one channel.
    static DEVICE int bin_count(const Place &place) {
        return of(place).bins.count * (HAS_PAIRS ? of(place).record_bins.count : 1);
    }

    static DEVICE u64 *counter(const Place &place, i32 record_bin, i64 channel, i32 bin) {
        return (u64 *)of(place).state +
               ((i64)record_bin * place.channels() + channel) * of(place).bins.count + bin;
    }

    DEVICE void begin(const Place &place) {
        if constexpr (S::SHARES_BINS) {
            ROLLED (int bin = (int)threadIdx.x; bin < bin_count(place); bin += SWM_THREADS)
                shared_counts()[bin] = 0;
            sync_block();
        }
    }

    template <class T> DEVICE void count(const Place &place, i64 channel, T x) {
        i32 record_bin = 0, bin = 0;
        if constexpr (HAS_PAIRS)
            record_bin = swm_bin_of(of(place).record_bins, x.re),
            bin = swm_bin_of(of(place).bins, x.im);
        else
            bin = swm_bin_of(of(place).bins, (f64)x);
        if (bin < 0 || record_bin < 0)
            outside += !(S::SKIPS_NAN && is_nan(x));
        else if (S::SHARES_BINS)
            atomic_add(shared_counts() + record_bin * of(place).bins.count + bin, 1U);
        else
            atomic_add(counter(place, record_bin, channel, bin), (u64)1);
    }

    DEVICE void take(const Place &place, const Tile<typename S::Input> &x) {
        EACH_ROW (r) {
            if (!place.has_row(r)) continue;
            if constexpr (S::PEAK_COLUMN >= 0)
                count(place, (i64)x[r][S::CHANNEL_COLUMN][0], x[r][S::PEAK_COLUMN][0]);
            else
                EACH_GROUP (g)
                    EACH_VALUE (v)
                        if (place.has_column(g, v)) count(place, place.channel, x[r][g][v]);
        }
    }

    DEVICE void end(const Place &place) {
        const i64 strays = merged_in_warp<SumFold<i64>, 1, SWM_WARP>(outside);
        if (strays && threadIdx.x % SWM_WARP == 0)
            atomic_add((u64 *)of(place).state + of(place).accumulators, (u64)strays);
        if constexpr (S::SHARES_BINS) {
            sync_block();
            ROLLED (int i = (int)threadIdx.x; i < bin_count(place); i += SWM_THREADS) {
                const int record_bin = HAS_PAIRS ? i / of(place).bins.count : 0;
                if (shared_counts()[i])
                    atomic_add(counter(place, record_bin, place.channel,
                                       i - record_bin * of(place).bins.count),
                               (u64)shared_counts()[i]);
            }
        }
    }
};

template <class S>
using Sink = Either<
    S::SINKING == SWM_INTO_STORE, StoreSink<S>,
    Either<S::SINKING == SWM_INTO_ROW_ACCUMULATORS, RowSink<S>,
           Either<S::SINKING == SWM_INTO_COLUMN_ACCUMULATORS, ColumnSink<S>,
                  Either<S::SINKING == SWM_INTO_ONE_ACCUMULATOR, WholeSink<S>, HistogramSink<S>>>>>;
