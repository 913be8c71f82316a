// Finds the commonest value round each cell.
#pragma once

#include "cuda/kernels/variety.cuh"

template <class V> struct Majority : Neighbourhood<V> {
    typedef Neighbourhood<V> Base;
    typedef typename V::Input T;
    typedef typename Base::Surroundings Surroundings;
    using Base::are_known, Base::cell_at, Base::exists, Base::source;
    using Base::CENTRE, Base::LINES, Base::REACH, Base::SIZE;

    DEVICE bool has_vote(T x, int r, int v, int k) const {
        return are_known(x) && exists(r, v, k / SIZE - REACH, k % SIZE - REACH);
    }

    // Each cell counts itself and the equal ones before it, so a value's last cell has all its
    // votes.
    template <bool IS_CLEAR> DEVICE Tile<T> elected_in_registers(const Surroundings &cells) const {
        Tile<T> y;
        EACH_ROW (r)
            EACH_VALUE (v) {
                const auto cell = [&](int k) { return cells[r + k / SIZE][v + k % SIZE]; };
                const auto votes = [&](int k) {
                    return IS_CLEAR ? are_known(cell(k)) : has_vote(cell(k), r, v, k);
                };
                T best = cell(CENTRE);
                u32 most = 0;
                EACH (k, SIZE * SIZE) {
                    u32 count = 1;
                    EACH (earlier, k)
                        increment_if(cell(earlier) == cell(k) && (IS_CLEAR || votes(earlier)),
                                     count);
                    if (votes(k) && (count > most || (count == most && cell(k) < best)))
                        best = cell(k), most = count;
                }
                y[r][0][v] = are_known(cell(CENTRE)) ? best : cell(CENTRE);
            }
        return y;
    }

    // Goes through the window once for each value in it, from the lowest up, until none can win.
    DEVICE T elected_in_loops() const {
        T best = cell_at(CENTRE), candidate = neutral<SWM_MAX, T>();
        int most = 0, left = are_known(best) ? SIZE * SIZE : 0;
        ROLLED (; left > most;) {
            T next = neutral<SWM_MIN, T>();
            int count = 0;
            left = 0;
            ROLLED (int k = 0; k < SIZE * SIZE; k++) {
                const T x = cell_at(k);
                if (!has_vote(x, 0, 0, k)) continue;
                count += x == candidate;
                if (x > candidate) left++, next = least(next, x);
            }
            if (count > most) best = candidate, most = count;
            candidate = next;
        }
        return best;
    }

    DEVICE Tile<T> elected() const {
        if constexpr (V::FITS_REGISTERS) {
            const i64 first = source.place.row + row_position(0) - REACH;
            const bool is_clear = source.are_clear(first, LINES) && exists(0, 0, 0, -REACH) &&
                                  exists(0, WIDTH - 1, 0, REACH);
            return is_clear
                       ? elected_in_registers<true>(Base::template surroundings<true>(first))
                       : elected_in_registers<false>(Base::template surroundings<false>(first));
        } else {
            Tile<T> y = {};
            if (source.place.has_row(0) && source.place.has_column(0, 0))
                y[0][0][0] = elected_in_loops();
            return y;
        }
    }
};
