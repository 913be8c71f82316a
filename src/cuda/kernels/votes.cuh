// The majority among a few numbered classes. A word holds a byte for each cell of a thread's run,
// so each instruction counts for four windows. A warp spans the tile: see kernels/cells.cuh.
#pragma once

#include "cuda/kernels/tile.cuh"

template <int SIZE> struct Votes {
    static constexpr int REACH = SIZE / 2, LINES = ROWS + SIZE - 1;
    // Numbers, and the votes along a line, must fit four bits.
    static constexpr u32 ABSTAINS = 15;
    static constexpr int MOST_CLASSES = SIZE <= SWM_LARGEST_PACKED_VOTE ? ABSTAINS : 0;

    // The bytes that multiply a run to give its share in the windows of the run so many lanes on.
    static DEVICE u32 spread(int lanes) {
        u32 ones = 0;
        EACH_VALUE (v)
            ones |= (u32)(WIDTH * lanes + v >= -REACH && WIDTH * lanes + v <= REACH) << 8 * v;
        return ones;
    }

    static DEVICE u32 summed_across(u32 columns) {
        constexpr int FURTHEST = (REACH + WIDTH - 1) / WIDTH;
        u32 sums = 0;
        UNROLLED (int lanes = -FURTHEST; lanes <= FURTHEST; lanes++) {
            const u32 share =
                (u32)((u64)columns * spread(lanes)) + (u32)((u64)columns * spread(lanes - 1) >> 32);
            sums += lanes ? shuffle_from(share, (thread_across() - lanes) & (SWM_WARP - 1)) : share;
        }
        return sums;
    }

    // Takes the numbers of the thread's run in each line, and gives those of the winners in the
    // windows centred on it. `inner` has the positions in the run that exist, and `existing` the
    // lines.
    static DEVICE Run<u32, ROWS> winners(Run<u32, LINES> numbers, int classes, Span inner,
                                         Span existing) {
        const u32 outside =
            ~(low_bits(4 * most(inner.stop, 0)) & ~low_bits(4 * most(inner.first, 0)));
        EACH (line, LINES)
            numbers[line] = pick_bytes(numbers[line] | numbers[line] >> 4, 0, 0x20) | outside;
        if (!existing.has(0) || !existing.has(LINES - 1))
            EACH (line, LINES)
                if (!existing.has(line)) numbers[line] = ~0U;
        // A class's key has its votes above its number from the top, so the greatest key wins.
        Run<Run<u32, 2>, ROWS> best = {};
        // Two classes go along the lines together, in the halves of each byte.
        ROLLED (int first = 0; first < classes; first += 2) {
            if (first == 8)
                EACH (line, LINES) numbers[line] ^= 0x8888;
            const u64 table = (u64)(first + 1 < classes ? 0x1001 : 0x01) << 8 * (first % 8);
            const u32 ranks = ~(first * 0x0101U + 0x0100U);

            Run<u32, LINES> both, upper;
            u32 all = 0, uppers = 0;
            EACH (line, LINES) {
                both[line] = summed_across(small_bytes_or_zeros(table, numbers[line]));
                upper[line] = both[line] >> 4 & 0x0f0f0f0f;
                all += both[line] - (line >= SIZE ? both[line - SIZE] : 0);
                uppers += upper[line] - (line >= SIZE ? upper[line - SIZE] : 0);
                if (line < SIZE - 1) continue;
                // The lower halves cannot overflow in the smallest window.
                if (SIZE * SIZE < 16) uppers = all >> 4 & 0x0f0f0f0f;
                const u32 lowers = all - 16 * uppers;
                auto &keys = best[line - (SIZE - 1)];
                EACH (half, 2)
                    keys[half] = extreme_halves<true>(
                        keys[half],
                        extreme_halves<true>(pick_bytes(lowers, ranks, 0x1404 + 0x2020 * half),
                                             pick_bytes(uppers, ranks, 0x1505 + 0x2020 * half)));
            }
        }
        Run<u32, ROWS> won;
        EACH_ROW (r) won[r] = ~pick_bytes(best[r][0], best[r][1], 0x6420);
        return won;
    }
};
