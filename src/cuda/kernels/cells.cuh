// The cells round a tile, for variety and majority in large windows. A warp spans the tile, and the
// window of the result at position p is centred on the cell at p - LAG. The source repeats its
// edge, which adds no new value to a window.
#pragma once

#include "cuda/kernels/source.cuh"

template <class V> struct Cells {
    typedef typename V::Input T;
    typedef Run<T, WIDTH> Values;
    static constexpr int SIZE = V::SIZE, REACH = SIZE / 2, LAG = COLUMN_HALO / 2;
    static constexpr int LINES = TILE_ROWS + SIZE - 1;
    static constexpr int STAGED = V::STAGES_CELLS ? SWM_CELL_PADDING + LINES * TILE_COLUMNS : 0;
    const Source &source;
    char *const work = exchange_area<char, SWM_CELL_WORK_BYTES + STAGED * sizeof(T)>();
    T *const staged = (T *)(work + SWM_CELL_WORK_BYTES) + SWM_CELL_PADDING;
    // Those that the tile's results read.
    const int lines = source.place.rows.stop + SIZE - 1;

    DEVICE T nodata() const { return same_bytes<T>(source.arguments.nodata); }
    DEVICE bool is_known(T x) const { return x == x && !(V::HAS_NODATA && x == nodata()); }

    DEVICE bool line_exists(int line) const {
        return (u64)(source.place.row + line - REACH) < (u64)source.arguments.records;
    }

    DEVICE T at(int line, int position) const {
        if constexpr (V::STAGES_CELLS) return staged[line * TILE_COLUMNS + position];
        return source.value(source.line(source.place.row + line - REACH, 0, true),
                            source.safe_sample(source.sample + position));
    }

    DEVICE T *own_run(int line) const {
        return staged + line * TILE_COLUMNS + column_position(0, 0);
    }
    DEVICE bool has_live_run() const { return source.live.has(column_position(0, 0)); }

    template <bool IS_INNER, class Visit> DEVICE void stage_lines(Visit visit) const {
        constexpr int OWN = (LINES + DOWN - 1) / DOWN,
                      BATCHES = (OWN * LEAST<8, sizeof(T) + 2> + 47) / 48;
        constexpr int N = (OWN + BATCHES - 1) / BATCHES;
        ROLLED (int done = thread_down(); done < lines; done += N * DOWN) {
            const i64 first = source.place.row - REACH + done;
            const auto x = source.template read<N>([&](int i) {
                const bool is_wanted = done + i * DOWN < lines;
                return IS_INNER ? source.inner_line(first, i * DOWN, is_wanted)
                                : source.line(first, i * DOWN, is_wanted);
            });
            EACH (i, N) {
                if (done + i * DOWN >= lines) break;
                put(own_run(done + i * DOWN), x[i][0]);
                if (has_live_run())
                    EACH_VALUE (v) visit(x[i][0][v]);
            }
        }
    }

    // As `stage`, where each thread has read all lines of its own windows.
    template <int N, class Visit>
    DEVICE void stage_own(const Run<Values, N> &x, Visit visit) const {
        EACH (i, N) {
            if (row_position(i) >= lines || (i >= ROWS && thread_down() + 1 < DOWN)) break;
            put(own_run(row_position(i)), x[i]);
            if (has_live_run())
                EACH_VALUE (v) visit(x[i][v]);
        }
    }

    // Copies the cells to shared memory, and shows each to `visit`. The caller keeps the barriers.
    template <class Visit> DEVICE void stage(Visit visit) const {
        if (line_exists(0) && line_exists(lines - 1))
            stage_lines<true>(visit);
        else
            stage_lines<false>(visit);
    }
};
