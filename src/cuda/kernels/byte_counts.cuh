// A histogram of bytes, or of any formula of them alone. It counts the bytes as they are, and only
// at the end takes each of the 256 through the formula to its bin. Every lane of a warp has
// counters of its own, which keeps the lanes on different banks.
#pragma once

#include "cuda/kernels/histograms.cuh"

template <class S, class Byte = Row> struct ByteCountSink : IdleSink {
    typedef HistogramSink<S> Bins;

    DEVICE void begin(const Place &) { clear_counters(Bins::counters(), SWM_BYTE_COUNTERS); }

    // Of the lane's counter, in bytes. From a word, one instruction picks the byte and scales it.
    static DEVICE u32 offset_of(const Run<Byte, WIDTH> &run, int v) {
        constexpr u32 PITCH = SWM_WARP * sizeof(u32);
        const u32 own = threadIdx.x % SWM_WARP * sizeof(u32);
        if constexpr (LOADING == SWM_LOAD_RUNS)
            return plus_products<u8>(own,
                                     same_bytes<Run<u32, WIDTH * sizeof(Byte) / 4>>(run)[v / 4],
                                     PITCH << v % 4 * 8);
        else
            return own + (u8)run[v] * PITCH;
    }

    DEVICE void take(const Place &place, const Tile<Byte> &x) {
        each_result<true>(place, x, [&](const Run<Byte, WIDTH> &run, int v) {
            atomic_add((u32 *)((char *)Bins::counters() + offset_of(run, v)), 1U);
        });
    }

    // A team has every TEAMS-th lane. Threads begin at different ones, and so at different banks.
    static DEVICE u32 count_of(u32 byte) {
        u32 count = 0;
        UNROLLED_BY_4 (int i = 0; i < TEAM_WARP; i++)
            count += Bins::counters()[byte * SWM_WARP + (threadIdx.x + i * TEAMS) % SWM_WARP];
        return count;
    }

    DEVICE void end(const Place &place) {
        sync_block();
        ROLLED (u32 byte = team_thread(); byte < 256; byte += TEAM_THREADS) {
            const auto x = S::Formula::of(Run<Byte, 1>{{(Byte)byte}}, {},
                                          Spot<SWM_EDGE_VALID>{place.arguments})[0];
            const i32 bin = swm_bin_of(Bins::of(place).bins, (f64)x);
            u32 count = S::SKIPS_NAN && is_nan(x) ? 0 : count_of(byte);
            // Neighbours in one bin are summed first, since additions to one address queue up.
            UNROLLED (int mask = TEAMS; mask < SWM_WARP; mask *= 2) {
                const u32 other = exchanged(count, mask);
                if (exchanged(bin, mask) == bin) count = threadIdx.x & mask ? 0 : count + other;
            }
            if (count)
                atomic_add(bin < 0 ? Bins::outside(place) : Bins::result(place, 0, bin),
                           (u64)count);
        }
    }
};
