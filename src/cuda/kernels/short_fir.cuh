// A filter of few taps along samples. Like a window it works on a tile, so it gets wide loads and
// can follow a filter along records. The tile's first COLUMN_HALO positions give no results.
#pragma once

#include "cuda/kernels/windows.cuh"

template <class S, class T>
DEVICE Tile<typename S::Output> short_fir(const Source &source, const Tile<T> &input) {
    typedef typename S::Work Work;
    // Runs are kept in pieces of one wide access, with those of neighbouring threads side by side.
    constexpr int PIECE = LEAST<WIDTH, 16 / sizeof(Work)>, PIECES = WIDTH / PIECE;
    typedef Run<Work, PIECE> Piece;
    constexpr int BACK = COLUMN_HALO / WIDTH, PITCH = BACK + TILE_ROWS * TILE_RUNS;
    // How far before a result's position its first term lies.
    constexpr int REACH = (S::AFTER + WIDTH - 1) / WIDTH * WIDTH + S::TERMS - 1 - S::AFTER;
    Piece *const area = exchange_area<Piece, PIECES * PITCH>();
    const auto piece = [&](int r, int g, int index) {
        return area + index % PIECES * PITCH + row_position(r) * TILE_RUNS + run_position(g) +
               index / PIECES;
    };
    const Tile<Work> x = window_samples<S>(source, input);
    sync_block();
    EACH_ROW (r)
        EACH_GROUP (g)
            EACH (i, PIECES)
                put(piece(r, g, BACK * PIECES + i), same_bytes<Run<Piece, PIECES>>(x[r][g])[i]);
    constexpr int PADDED = (S::TERMS + 3) / 4 * 4;
    const auto weights = load<Run<Real<Work>, PADDED>>(source.arguments.along_samples.weights);
    sync_block();
    Tile<Work> y = {};
    EACH_ROW (r)
        EACH_GROUP (g)
            EACH (i, (BACK + 1) * PIECES) {
                const int first_tap = i * PIECE - (COLUMN_HALO - REACH);
                if (first_tap + PIECE <= 0 || first_tap >= S::TERMS + WIDTH - 1) continue;
                const Piece terms = get<Piece>(piece(r, g, i));
                EACH (u, PIECE)
                    EACH_VALUE (v) {
                        const int tap = first_tap + u - v;
                        if (tap >= 0 && tap < S::TERMS)
                            y[r][g][v] = plus_product(y[r][g][v], terms[u], weights[tap]);
                    }
            }
    return y;
}
