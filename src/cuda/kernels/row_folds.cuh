// Reduces each row of a tile that holds whole rows, and gives the result to all of the row's
// threads.
#pragma once

#include "cuda/kernels/tallies.cuh"
#include "cuda/kernels/tile.cuh"

template <class S, class T>
DEVICE Run<typename S::Output, ROWS> folded_rows(const Place &place, const Tile<T> &x) {
    typedef Tally<S::REDUCTION, T, typename S::Output, S::SKIPS_NAN> F;
    typedef typename F::Accumulator Accumulator;
    constexpr int WARPS = ACROSS / SWM_WARP;
    Accumulator accumulators[ROWS];
    EACH_ROW (r) {
        accumulators[r] = merged_in_warp<F, 1, ACROSS>(F::template take<GROUPS * WIDTH>(
            [&](int i) { return x[r][i / WIDTH][i % WIDTH]; },
            // Only a thread's last run can pass the end of the row.
            [&](int i) {
                return i / WIDTH < GROUPS - 1 || place.has_column(GROUPS - 1, i % WIDTH);
            },
            [&](u32 i) { return (i64)column_position(i / WIDTH, i % WIDTH); }));
        // Lanes merge spreads in different orders, and so round them differently.
        if constexpr (S::REDUCTION == SWM_STD && WARPS <= 1)
            accumulators[r] =
                taken_from(accumulators[r], (int)threadIdx.x % SWM_WARP - thread_across());
    }
    if constexpr (WARPS > 1) {
        Accumulator *const area = exchange_area<Accumulator, TILE_ROWS * WARPS>();
        sync_block();
        EACH_ROW (r)
            if (threadIdx.x % SWM_WARP == 0)
                area[row_position(r) * WARPS + thread_across() / SWM_WARP] = accumulators[r];
        sync_block();
        EACH_ROW (r) {
            accumulators[r] = area[row_position(r) * WARPS];
            UNROLLED (int warp = 1; warp < WARPS; warp++)
                accumulators[r] = F::merge(accumulators[r], area[row_position(r) * WARPS + warp]);
        }
    }
    Run<typename S::Output, ROWS> results;
    EACH_ROW (r)
        results[r] = Fold<S::REDUCTION, T, S::SKIPS_NAN>::template finish<typename S::Output>(
            F::kept(accumulators[r]), (f64)place.arguments.row_samples);
    return results;
}
