// Where a tile's values go. A block tells each of its sinks to `take` every tile, when it has
// finished a row of tiles, and when it has finished altogether.
#pragma once

#include "cuda/kernels/byte_counts.cuh"
#include "cuda/kernels/folding.cuh"
#include "cuda/kernels/packed_folds.cuh"
#include "cuda/kernels/store.cuh"

template <class S> struct StoreSink : IdleSink {
    DEVICE void take(const Place &place, const Tile<typename S::Input> &x) {
        Store<S>(place).write(x);
    }
};

template <class S> struct FoldSink : IdleSink, Folding<S> {
    static DEVICE void deliver(const Place &place, i64 index, i64 part,
                               const typename Folding<S>::F::Accumulator &tally) {
        if (!place.is_idle())
            Folding<S>::deliver(place.arguments.sinks[S::INDEX], index, part, tally);
    }

    typedef Packed<typename S::Input> Words;
    static constexpr int IN_RUN = WIDTH / Words::IN_WORD;

    static DEVICE u32 word_of(const Run<typename S::Input, WIDTH> &run, int i) {
        return same_bytes<Run<u32, IN_RUN>>(run)[i];
    }

    // The tally of N of the thread's rows, from `first` on. Such a pass has no halo.
    template <int N>
    static DEVICE auto packed_rows(const Place &place, const Tile<typename S::Input> &x, int first,
                                   bool is_full) {
        constexpr int IN_ROW = GROUPS * IN_RUN;
        return Words::template take<S::REDUCTION, typename Folding<S>::F::Accumulator, N * IN_ROW>(
            [&](int i) { return word_of(x[first + i / IN_ROW][i % IN_ROW / IN_RUN], i % IN_RUN); },
            [&](int i) {
                const int g = i % IN_ROW / IN_RUN;
                if (is_full) return ~0U;
                if (!place.has_row(first + i / IN_ROW)) return 0U;
                if (!IS_RAGGED) return place.has_column(g, 0) ? ~0U : 0U;
                return Words::mask_of(place.columns.stop -
                                      column_position(g, i % IN_RUN * Words::IN_WORD));
            });
    }
};

// An accumulator for each row.
template <class S> struct RowSink : FoldSink<S> {
    typedef FoldSink<S> Base;
    typedef typename Base::F F;
    Run<typename F::Accumulator, ROWS> accumulators;

    DEVICE void begin(const Place &) {
        // Where nothing rises, the first sample stands for the search's result.
        EACH_ROW (r) accumulators[r] = S::SEEKS_RISE ? typename F::Accumulator{} : F::empty();
    }

    static DEVICE auto values_of(const Tile<typename S::Input> &x, int r) {
        return [&x, r](int i) { return x[r][i / WIDTH][i % WIDTH]; };
    }
    static DEVICE auto indices_in(const Place &place) {
        return [&place](u32 i) { return place.column + column_position(i / WIDTH, i % WIDTH); };
    }

    DEVICE void take(const Place &place, const Tile<typename S::Input> &x) {
        const auto add_rows = [&](bool is_full) {
            EACH_ROW (r) {
                if constexpr (S::IS_PACKED)
                    accumulators[r] = F::merge(accumulators[r],
                                               Base::template packed_rows<1>(place, x, r, is_full));
                else
                    Base::template add<GROUPS * WIDTH>(
                        accumulators[r], is_full, values_of(x, r),
                        [&](int i) { return place.has_column(i / WIDTH, i % WIDTH); },
                        indices_in(place));
            }
        };
        if constexpr (S::SEEKS_RISE)
            seek_rises(place, x);
        else
            FULL_GROUPS == 0 && place.has_all_columns() ? add_rows(true) : add_rows(false);
    }

    // The first flag that is set wins, so what lies past the row's end hides nothing, and is
    // dropped afterwards. Most runs have none.
    DEVICE void seek_rises(const Place &place, const Tile<typename S::Input> &x) {
        EACH_ROW (r) {
            if constexpr (S::HAS_PACKED_FLAGS) {
                u32 any = 0;
                EACH_GROUP (g)
                    EACH (i, WIDTH / 4) any |= Base::word_of(x[r][g], i);
                if (!any) continue;
            }
            const auto first = F::template take<GROUPS * WIDTH>(
                values_of(x, r), [](int) { return true; }, indices_in(place));
            accumulators[r] = F::merge(
                accumulators[r], either(first.index < place.arguments.row_samples, first, {0, 0}));
        }
    }

    DEVICE void deliver_row(const Place &place, int position,
                            const typename F::Accumulator &accumulator) {
        const i64 row = place.row + position - place.arguments.first_row;
        if (place.rows.has(position))
            Base::deliver(place, row * place.channels() + place.channel, place.strip, accumulator);
    }

    // Joins the N rows of the lanes that differ in the bits from MASK up, and calls
    // give(r, accumulator) in one lane for each row. While it can, each of two lanes takes half of
    // the rows, which spares most of the shuffles and shares out the rest of the work.
    template <int MASK, int N, class Give>
    static DEVICE void join_lanes(Run<typename F::Accumulator, N> own, int first, bool gives,
                                  Give give) {
        const bool is_upper = threadIdx.x & MASK;
        if constexpr (MASK >= LEAST<ACROSS * TEAMS, SWM_WARP>) {
            EACH (i, N)
                if (gives) give(first + i, own[i]);
        } else if constexpr (N % 2) {
            EACH (i, N) own[i] = F::merge(own[i], exchanged(own[i], MASK));
            join_lanes<2 * MASK>(own, first, gives && !is_upper, give);
        } else {
            Run<typename F::Accumulator, N / 2> half;
            EACH (i, N / 2)
                half[i] = F::merge(either(is_upper, own[N / 2 + i], own[i]),
                                   exchanged(either(is_upper, own[i], own[N / 2 + i]), MASK));
            join_lanes<2 * MASK>(half, first + (is_upper ? N / 2 : 0), gives, give);
        }
    }

    DEVICE void end_rows(const Place &place) {
        const bool gives = thread_across() % LANES == 0;
        if constexpr (ACROSS <= TEAM_WARP) {
            join_lanes<LANES * TEAMS>(accumulators, 0, gives, [&](int r, const auto &accumulator) {
                if (place.has_row(r)) deliver_row(place, row_position(r), accumulator);
            });
        } else {
            constexpr int WARPS = ACROSS / TEAM_WARP;
            auto *const area = exchange_area<typename F::Accumulator, TILE_ROWS * WARPS>();
            sync_block();
            join_lanes<LANES * TEAMS>(accumulators, 0, gives, [&](int r, const auto &accumulator) {
                area[row_position(r) * WARPS + thread_across() / TEAM_WARP] = accumulator;
            });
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
                    area[(thread_down() / SHARING * WIDTH + v) * PITCH + g * ACROSS +
                         thread_across()] = accumulator;
            }
        sync_block();
        UNROLLED_BY_4 (u32 own = team_thread(); own < COLUMNS; own += TEAM_THREADS) {
            const int g = first + (int)(own / (COLUMNS / COUNT)),
                      across = (int)(own % (COLUMNS / COUNT));
            const u32 position =
                Groups::IS_PLAIN ? own + first * (COLUMNS / COUNT) : Groups::offset(g) + across;
            if (!Groups::has(across, g) || !place.columns.has((int)position)) continue;
            const auto *layer = area + own % WIDTH * PITCH + own * LANES / WIDTH;
            auto accumulator = *layer;
            UNROLLED (int i = 1; i < LAYERS; i++)
                accumulator = F::merge(accumulator, layer[i * WIDTH * PITCH]);
            deliver_column(place, position, accumulator);
        }
    }

    DEVICE void deliver_column(const Place &place, u32 position,
                               const typename F::Accumulator &accumulator) {
        const Sample samples = (Sample)place.arguments.row_samples,
                     column = (Sample)place.column + (int)position;
        const Sample parted =
            column % JOINED_CHANNELS * (samples / JOINED_CHANNELS) + column / JOINED_CHANNELS;
        Base::deliver(place, place.plane() * samples + parted, place.segment, accumulator);
    }

    // A transform's tile cannot be narrowed to make room for all groups at once.
    DEVICE void end(const Place &place) {
        if constexpr (!TRANSFORMS && !STACKS_PLANES) {
            end_groups<GROUPS>(place, 0);
        } else if constexpr (DOWN > 1 && !STACKS_PLANES) {
            constexpr int ROOM = EXCHANGE_BYTES / sizeof(typename F::Accumulator) /
                                 LEAST<DOWN, SWM_THREADS / SWM_WARP>;
            constexpr int FEW = LEAST<(ROOM - SWM_COLUMN_PADDING) / ACROSS, RESULT_GROUPS>,
                          REST = RESULT_GROUPS % FEW;
            EACH (i, RESULT_GROUPS / FEW) end_groups<FEW>(place, i * FEW);
            if constexpr (REST > 0) end_groups<REST>(place, RESULT_GROUPS - REST);
        } else {
            EACH (g, RESULT_GROUPS)
                EACH_VALUE (v)
                    if (place.has_column(g, v))
                        deliver_column(place, column_position(g, v), accumulators[g][v]);
        }
    }
};

// The same for extremes of narrow integers, which stay in their words until the end.
template <class S> struct PackedColumnSink : ColumnSink<S> {
    typedef ColumnSink<S> Base;
    static constexpr int IN_WORD = Base::Words::IN_WORD;
    PackedExtremes<S::REDUCTION, typename S::Input> extremes[GROUPS][Base::IN_RUN];

    DEVICE void begin(const Place &) {
        EACH_GROUP (g)
            EACH (w, Base::IN_RUN) extremes[g][w].start(extremes[g][w].neutral_word());
    }

    DEVICE void take(const Place &place, const Tile<typename S::Input> &x) {
        EACH_ROW (r)
            EACH_GROUP (g)
                EACH (w, Base::IN_RUN)
                    if (place.has_row(r)) extremes[g][w].add(Base::word_of(x[r][g], w));
    }

    DEVICE void end(const Place &place) {
        EACH_GROUP (g)
            EACH_VALUE (v) this->accumulators[g][v] = extremes[g][v / IN_WORD].at(v % IN_WORD);
        Base::end(place);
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
        const bool is_full = place.has_all_rows() && place.has_all_columns();
        if constexpr (S::IS_PACKED)
            accumulator = F::merge(accumulator,
                                   is_full ? Base::template packed_rows<ROWS>(place, x, 0, true)
                                           : Base::template packed_rows<ROWS>(place, x, 0, false));
        else
            Base::template add<ROWS * IN_ROW>(
                accumulator, is_full,
                [&](int i) { return x[i / IN_ROW][i % IN_ROW / WIDTH][i % WIDTH]; },
                [&](int i) {
                    return place.has_row(i / IN_ROW) &&
                           place.has_column(i % IN_ROW / WIDTH, i % WIDTH);
                },
                [&](u32 i) {
                    return (place.row + row_position(i / IN_ROW)) * place.arguments.row_samples +
                           place.column + column_position(i % IN_ROW / WIDTH, i % WIDTH);
                });
    }

    DEVICE void end(const Place &place) {
        constexpr int SHARING = STACKS_PLANES ? ACROSS : TEAM_THREADS,
                      WARPS = TEAM_THREADS / TEAM_WARP;
        auto *const area =
            exchange_area<typename F::Accumulator, WARPS>() + team_thread() / TEAM_WARP;
        accumulator = merged_in_warp<F, TEAMS, SHARING * TEAMS>(accumulator);
        sync_block();
        if (team_thread() % TEAM_WARP == 0) *area = accumulator;
        sync_block();
        if (team_thread() % SHARING != 0) return;
        UNROLLED (int warp = 1; warp < SHARING / TEAM_WARP; warp++)
            accumulator = F::merge(accumulator, area[warp]);
        Base::deliver(place, place.channel,
                      (i64)place.segment * place.arguments.strips.count + place.strip, accumulator);
    }
};

template <class S> DEVICE auto sink_for() {
    if constexpr (S::SINKING == SWM_INTO_STORE)
        return StoreSink<S>();
    else if constexpr (S::SINKING == SWM_INTO_BINS)
        return Either<COUNTS_BYTES, ByteCountSink<S>, HistogramSink<S>>();
    else if constexpr (S::SINKING == SWM_INTO_ROW_ACCUMULATORS)
        return RowSink<S>();
    else if constexpr (S::SINKING == SWM_INTO_ONE_ACCUMULATOR)
        return WholeSink<S>();
    else
        return Either<S::IS_PACKED, PackedColumnSink<S>, ColumnSink<S>>();
}

template <class S> using Sink = decltype(sink_for<S>());
