// Variety and majority of cells with any values, at a cost in step with the window's area. Each
// cell is compared with those before it, once for all the windows that hold it. The tile is done in
// bands of rows, with a word of shared memory for each window, named by its top left corner.
#pragma once

#include "cuda/kernels/cells.cuh"
#include "cuda/kernels/windows.cuh"
#include "math/medians.h"

template <class V> struct Comparisons : Cells<V> {
    typedef Cells<V> Base;
    typedef typename V::Input T;
    typedef typename V::Output Output;
    typedef Either<sizeof(T) == 8, u64, u32> Key;
    using Base::at, Base::is_known, Base::line_exists, Base::lines, Base::source, Base::work;
    using Base::LAG, Base::REACH, Base::SIZE;
    // A narrow value fits beside its votes. A wider one needs a word of its own.
    static constexpr bool HAS_KEYS = V::ELECTS && sizeof(T) > 2;
    static constexpr int BAND =
        LEAST<TILE_ROWS, SWM_CELL_WORK_BYTES / TILE_COLUMNS / (HAS_KEYS ? 2 * sizeof(Key) : 4)>;
    static constexpr int WINDOWS = BAND * TILE_COLUMNS, LAST_LEFT = TILE_COLUMNS - SIZE;

    DEVICE u32 *words() const { return (u32 *)work; }
    DEVICE Key *keys() const { return (Key *)(words() + WINDOWS); }

    // Calls visit(x, line, position) for the known cells of a band's windows.
    template <class Visit> DEVICE void each_cell(int top, Visit visit) const {
        const int position = (int)(threadIdx.x % TILE_COLUMNS);
        ROLLED (int line = top + (int)(threadIdx.x / TILE_COLUMNS);
                line < least(top + BAND + SIZE - 1, lines) && source.live.has(position);
                line += SWM_THREADS / TILE_COLUMNS) {
            const T x = at(line, position);
            if (is_known(x)) visit(x, line, position);
        }
    }

    // Of the windows in one row, a cell is the first with its value in a range. That narrows as the
    // rows go up. The range's ends are noted, to be summed along the row.
    DEVICE void note_firsts(int top) const {
        each_cell(top, [&](T x, int line, int position) {
            int first = most(position - SIZE + 1, 0), last = least(position, LAST_LEFT);
            ROLLED (int up = 0; up < SIZE && line - up >= top; up++) {
                int left = SIZE, right = SIZE;
                UNROLLED_BY_4 (int away = SIZE - 1; away > 0; away--)
                    if (at(line - up, position - away) == x) left = away;
                if (up > 0) {
                    UNROLLED_BY_4 (int away = SIZE - 1; away > 0; away--)
                        if (at(line - up, position + away) == x) right = away;
                    if (at(line - up, position) == x) left = 0;
                }
                first = most(first, position - left + 1);
                last = least(last, position + right - SIZE);
                if (first > last) break;
                if (line - up >= top + BAND) continue;
                u32 *const row = words() + (line - up - top) * TILE_COLUMNS;
                atomic_add(row + first, 1U);
                atomic_add(row + last + 1, ~0U);
            }
        });
    }

    DEVICE void sum_along_rows() const {
        ROLLED (int row = thread_down(); row < BAND; row += DOWN) {
            u32 *const own = words() + row * TILE_COLUMNS + column_position(0, 0);
            auto sums = get<Run<u32, WIDTH>>(own);
            EACH (v, WIDTH - 1) sums[v + 1] += sums[v];
            const u32 before = totals_in_bunch<SWM_SUM, SWM_WARP>(sums[WIDTH - 1]).before;
            EACH_VALUE (v) sums[v] += before;
            put(own, sums);
        }
    }

    // Calls vote(x, window, votes) for each cell and each of its windows. The votes are its own and
    // those of the equal cells before it, so a value's last cell has them all.
    template <class Vote> DEVICE void each_vote(int top, Vote vote) const {
        each_cell(top, [&](T x, int line, int position) {
            if (!line_exists(line) || !source.inner.has(position)) return;
            const int first = position - SIZE + 1;
            u32 equals[2 * SIZE - 1] = {};
            ROLLED (int up = 0; up < SIZE && line - up >= top; up++) {
                if (line_exists(line - up))
                    EACH (k, 2 * SIZE - 1)
                        if (k < SIZE || up > 0)
                            increment_if(at(line - up, first + k) == x &&
                                             source.inner.has(first + k),
                                         equals[k]);
                if (line - up >= top + BAND) continue;
                u32 votes = 0;
                EACH (k, SIZE - 1) votes += equals[k];
                EACH (k, SIZE) {
                    votes += equals[k + SIZE - 1];
                    if ((u32)(first + k) <= LAST_LEFT)
                        vote(x, (line - up - top) * TILE_COLUMNS + first + k, votes);
                    votes -= equals[k];
                }
            }
        });
    }

    // A lower value has a greater key, and so wins a tie.
    static DEVICE Key key_of(T x) {
        if constexpr (IS_SAME<T, f32>) return ~swm_key_of_f32(x);
        if constexpr (IS_SAME<T, f64>) return ~swm_key_of_f64(x);
        return (Key)neutral<SWM_MIN, T>() - (Key)x;
    }

    static DEVICE T value_of(Key key) {
        if constexpr (IS_SAME<T, f32>) return swm_from_key_f32(~key);
        if constexpr (IS_SAME<T, f64>) return swm_from_key_f64(~key);
        return (T)((Key)neutral<SWM_MIN, T>() - key);
    }

    DEVICE void elect(int top) const {
        each_vote(top, [&](T x, int window, u32 votes) {
            atomic_max(words() + window, HAS_KEYS ? votes : votes << 16 | (u32)key_of(x));
        });
        if constexpr (HAS_KEYS) {
            sync_block();
            each_vote(top, [&](T x, int window, u32 votes) {
                if (votes == words()[window]) atomic_max(keys() + window, key_of(x));
            });
        }
    }

    // A cross has few cells, and those that differ from the centre need no pairs.
    DEVICE u32 count_alone(int top, int left) const {
        constexpr int CELLS = V::IS_CROSS ? 2 * SIZE - 1 : SIZE * SIZE;
        const auto down = [](int k) {
            return !V::IS_CROSS ? k / SIZE : k < SIZE ? REACH : k - SIZE + (k - SIZE >= REACH);
        };
        const auto across = [](int k) { return !V::IS_CROSS ? k % SIZE : k < SIZE ? k : REACH; };
        const auto cell = [&](int k) { return at(top + down(k), left + across(k)); };
        const T centre = at(top + REACH, left + REACH);
        u32 count = 0;
        UNROLLED_BY_4 (int k = 0; k < CELLS; k++) {
            const T x = cell(k);
            bool counts = is_known(x);
            if (V::COUNTS_DIFFERENT)
                counts = counts && x != centre && line_exists(top + down(k)) &&
                         source.inner.has(left + across(k));
            else
                ROLLED (int earlier = k - 1; counts && earlier >= 0; earlier--)
                    counts = cell(earlier) != x;
            count += counts;
        }
        return count;
    }

    DEVICE void do_band(int top) const {
        sync_block();
        ROLLED (int i = 16 * (int)threadIdx.x; i < SWM_CELL_WORK_BYTES; i += 16 * SWM_THREADS)
            put(work + i, Run<u32, 4>{});
        sync_block();
        if constexpr (V::ELECTS) {
            elect(top);
        } else if constexpr (V::IS_CROSS || V::COUNTS_DIFFERENT) {
            ROLLED (int i = (int)threadIdx.x; i < WINDOWS; i += SWM_THREADS) {
                const int row = top + i / TILE_COLUMNS, left = i % TILE_COLUMNS;
                if (source.place.rows.has(row) && source.place.columns.has(left + REACH + LAG))
                    words()[i] = count_alone(row, left);
            }
        } else {
            note_firsts(top);
            sync_block();
            sum_along_rows();
        }
        sync_block();
    }

    DEVICE Output result(int top, int row, int left) const {
        const int window = (row - top) * TILE_COLUMNS + left;
        const T centre = at(row + REACH, left + REACH);
        if constexpr (V::ELECTS)
            return !is_known(centre)
                       ? centre
                       : value_of(HAS_KEYS ? keys()[window] : words()[window] & 0xffff);
        else
            return (Output)(words()[window] - (V::COUNTS_OTHERS && is_known(centre)));
    }

    // The cells must be staged.
    DEVICE Tile<Output> by_comparing() const {
        Tile<Output> y = {};
        ROLLED (int top = 0; top < source.place.rows.stop; top += BAND) {
            do_band(top);
            EACH_ROW (r)
                EACH_VALUE (v)
                    if (row_position(r) / BAND == top / BAND && source.place.has_row(r) &&
                        source.place.has_column(0, v))
                        y[r][0][v] =
                            result(top, row_position(r), column_position(0, v) - LAG - REACH);
        }
        return y;
    }
};
