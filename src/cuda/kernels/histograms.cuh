// Counts values in shared memory, and adds those counts to the result at the end. They are
// integers, so the order of the atomic additions does not show. If the counters do not fit, several
// blocks read each tile, and each counts for its own slice of them.
#pragma once

#include "cuda/kernels/accumulators.cuh"
#include "cuda/kernels/tile.cuh"

// As swm_bin_of, but with another number for what lies outside. Adding 1.5 times a large power of
// two rounds a number to a whole one, and leaves that in the low bits, which is much quicker than a
// conversion.
template <swm_binning BINNING, class T>
DEVICE i32 bin_of(const swm_bins &bins, T value, i32 outside = -1) {
    if constexpr (BINNING == SWM_BIN_BY_F32_STEP || BINNING == SWM_BIN_BY_F32_EDGE) {
        const f32 low = (f32)bins.low, x = value,
                  guess = fmaf(x - low, (f32)bins.per_unit, 0x1.8p23F);
        const u32 nearest = same_bytes<u32>(guess) - same_bytes<u32>(0x1.8p23F);
        const f64 k = same_bytes<f64>(Run<u32, 2>{{nearest, 0x43300000}}) - 0x1p52;
        const f32 edge = BINNING == SWM_BIN_BY_F32_STEP
                             ? fmaf(guess - 0x1.8p23F, (f32)bins.width, low)
                             : (f32)(k * bins.width + bins.low);
        const i32 bin = least<i32>(nearest - (x < edge), bins.count - 1);
        return x >= low && x <= (f32)bins.high ? bin : outside;
    } else if constexpr (BINNING == SWM_BIN_BY_F64_EDGE) {
        const f64 x = (f64)value, guess = fma(x - bins.low, bins.per_unit, 0x1.8p52);
        f64 edge = (guess - 0x1.8p52) * bins.width + bins.low;
        if (IS_FLOAT<T> && bins.is_f32) edge = (f32)edge;
        const i32 bin = least<i32>(same_bytes<u32>(guess) - (x < edge), bins.count - 1);
        return x >= swm_bin_edge(bins, 0) && x <= swm_bin_edge(bins, bins.count) ? bin : outside;
    } else {
        const i32 bin = swm_bin_of(bins, (f64)value);
        return bin < 0 ? outside : bin;
    }
}

DEVICE void clear_counters(u32 *counters, int count) {
    ROLLED (int i = 4 * (int)threadIdx.x; i < count; i += 4 * SWM_THREADS)
        put(counters + i, Run<u32, 4>{});
    sync_block();
}

// If `visit` IS_SHORT, it is worth a second copy for the runs that need no test of each value.
template <bool IS_SHORT, class T, class Visit>
DEVICE void each_result(const Place &place, const Tile<T> &x, Visit visit) {
    EACH_ROW (r) {
        if (!place.has_row(r)) continue;
        EACH_GROUP (g) {
            if (WIDTH > 1 && IS_SHORT && place.has_column(g, 0) && place.has_column(g, WIDTH - 1)) {
                EACH_VALUE (v) visit(x[r][g], v);
            } else if (place.own_columns.has_any_of(g)) {
                EACH_VALUE (v)
                    if (place.has_column(g, v)) visit(x[r][g], v);
            }
        }
    }
}

template <class S> struct HistogramSink : IdleSink {
    static constexpr bool HAS_PAIRS = IS_COMPLEX<typename S::Input>;
    static constexpr int WORDS = S::COUNTERS * TEAMS;
    u32 strays = 0; // if it counts in global memory

    static DEVICE u32 *counters() { return (u32 *)(shared_memory() + S::COUNTERS_AT); }
    static DEVICE const swm_sink_arguments &sink(const Place &place) {
        return place.arguments.sinks[S::INDEX];
    }
    static DEVICE const auto &of(const Place &place) { return sink(place).histogram; }

    // A line of bins is one of the first side's bins, or for peaks their channel.
    static DEVICE u64 *result(const Place &place, i64 line, i32 bin) {
        return (u64 *)sink(place).state +
               (line * place.channels() + place.channel) * of(place).bins.count + bin;
    }
    static DEVICE u64 *outside(const Place &place) {
        return (u64 *)sink(place).state + sink(place).accumulators;
    }

    DEVICE void begin(const Place &) {
        if constexpr (WORDS > 0) clear_counters(counters(), WORDS);
    }

    static DEVICE void increment(const Place &place, u32 counter) {
        if (HAS_SLICES) counter -= place.slice * S::COUNTERS;
        if (!HAS_SLICES || counter < S::COUNTERS)
            atomic_add(counters() + team() + counter * TEAMS, 1U);
    }

    template <class T> DEVICE void count(const Place &place, i32 line, T x) {
        const swm_counter_map &map = of(place).counters;
        if constexpr (S::BINNING == SWM_BIN_BY_VALUE) {
            const u32 distance = converted<u32>(x) - map.lowest;
            increment(place, distance <= map.span ? distance >> map.shift : map.outside);
        } else {
            if (S::SKIPS_NAN && is_nan(x)) return;
            if constexpr (WORDS > 0 && !HAS_PAIRS && S::PEAK_COLUMN < 0)
                return increment(place, bin_of<S::BINNING>(of(place).bins, x, (i32)map.outside));
            i32 bin = 0;
            if constexpr (HAS_PAIRS)
                line = bin_of<S::BINNING>(of(place).record_bins, x.re),
                bin = bin_of<S::BINNING>(of(place).bins, x.im);
            else
                bin = bin_of<S::BINNING>(of(place).bins, x);
            const bool is_outside = (bin | line) < 0;
            if constexpr (WORDS > 0)
                increment(place, is_outside ? map.outside : line * of(place).bins.count + bin);
            else if (is_outside)
                strays++;
            else
                atomic_add(result(place, line, bin), (u64)1);
        }
    }

    DEVICE void take(const Place &place, const Tile<typename S::Input> &x) {
        if constexpr (S::PEAK_COLUMN >= 0) {
            EACH_ROW (r)
                if (place.has_row(r))
                    count(place, (i32)x[r][S::CHANNEL_COLUMN][0], x[r][S::PEAK_COLUMN][0]);
        } else {
            each_result<S::BINNING != SWM_BIN_BY_SEARCH>(
                place, x, [&](const auto &run, int v) { count(place, 0, run[v]); });
        }
    }

    static DEVICE u64 *result_of_counter(const Place &place, u32 counter) {
        const auto &own = of(place);
        if (counter == own.counters.outside) return outside(place);
        if constexpr (S::BINNING == SWM_BIN_BY_VALUE) {
            const auto first =
                (typename S::Input)(own.counters.lowest + (counter << own.counters.shift));
            return result(place, 0, swm_bin_of(own.bins, (f64)first));
        }
        const u32 line = HAS_PAIRS || S::PEAK_COLUMN >= 0 ? counter / own.bins.count : 0;
        return result(place, line, (i32)(counter - line * own.bins.count));
    }

    // Where counters share a bin they are summed first, since additions to one address queue up.
    static DEVICE void hand_over_bins(const Place &place) {
        const swm_bins &bins = of(place).bins;
        const swm_counter_map &map = of(place).counters;
        const auto first_of = [&](i32 bin) {
            if (bin >= bins.count) return (i64)map.outside + (bin - bins.count);
            const f64 distance = ceil(swm_bin_edge(bins, bin)) - (f64)(typename S::Input)map.lowest;
            return distance > map.span ? (i64)map.outside : (i64)fmax(distance, 0.0) >> map.shift;
        };
        const i64 skipped = place.slice * S::COUNTERS;
        ROLLED (i32 bin = (i32)team_thread(); bin <= bins.count; bin += TEAM_THREADS) {
            const int stop = (int)clamped(first_of(bin + 1) - skipped, 0, S::COUNTERS);
            u64 count = 0;
            UNROLLED_BY_4 (int i = (int)clamped(first_of(bin) - skipped, 0, S::COUNTERS); i < stop;
                           i++)
                count += counters()[i * TEAMS + team()];
            if (count) atomic_add(bin < bins.count ? result(place, 0, bin) : outside(place), count);
        }
    }

    DEVICE void end(const Place &place) {
        if constexpr (WORDS == 0) {
            const i64 count = merged_in_warp<SumFold<i64>, 1, SWM_WARP>(strays);
            if (count && threadIdx.x % SWM_WARP == 0) atomic_add(outside(place), (u64)count);
        } else {
            sync_block();
            if constexpr (S::BINNING == SWM_BIN_BY_VALUE)
                if ((u32)of(place).bins.count < of(place).counters.outside)
                    return hand_over_bins(place);
            ROLLED (u32 i = team_thread(); i < S::COUNTERS; i += TEAM_THREADS)
                if (const u64 count = counters()[i * TEAMS + team()])
                    atomic_add(result_of_counter(place, place.slice * S::COUNTERS + i), count);
        }
    }
};
