// Medians of long windows, at a cost that hardly depends on their length, by a wavelet matrix.
//
// A block holds the keys of a stretch of one line. For each bit from the highest, it moves the keys
// with a 0 there before those with a 1, keeping their order. The keys of a window that agree so far
// stay together, so a query follows its rank into one of two ranges, by counting the 1s before the
// ends of its own. The queries go along with the moves, so only one level is ever kept.
#pragma once

#include "cuda/kernels/median_terms.cuh"

template <class M> struct Wavelet {
    static constexpr int KEYS = M::KEYS, LENGTH = KEYS * SWM_THREADS,
                         WARPS = SWM_THREADS / SWM_WARP;
    static constexpr int QUERIES = M::TERMS % 2 && !M::SKIPS_NAN ? 1 : 2;

    // The bits of 32 keys, and the 1s before them.
    struct Word {
        u32 bits, before;
    };
    struct Shared {
        Key keys[LENGTH], set_bits[WARPS];
        u32 totals[WARPS];
        Word words[LENGTH / SWM_WARP + 1];
    };
    struct Query {
        u32 first, stop, rank;
    };

    Shared &shared = *exchange_area<Shared, 1>();
    const u32 warp = threadIdx.x / SWM_WARP, own = warp * KEYS * SWM_WARP + warp_lane();
    Run<Key, KEYS> keys;

    // Gives the bits that any term has. No other can tell two keys of one sign apart.
    DEVICE Key read(const Place &place) {
        const int count = count_on_line(place) - (int)own;
        const auto x = terms_of_line(place).template read<KEYS, SWM_WARP>(own, count);
        Key bits = 0;
        EACH (k, KEYS) {
            keys[k] = k * SWM_WARP < count ? key_of(x[k]) : MISSING_KEY;
            if (keys[k] != MISSING_KEY) bits |= same_bytes<Key>(x[k]);
        }
        bits = joined_in_warp(bits, [](Key a, Key b) { return a | b; });
        if (warp_lane() == 0) shared.set_bits[warp] = bits;
        sync_block();
        EACH (other, WARPS) bits |= shared.set_bits[other];
        return bits;
    }

    // Gives the number of 0s.
    template <class IsOne> DEVICE u32 partition(IsOne is_one) {
        u32 ones = 0, before = 0, total = 0;
        EACH (k, KEYS) increment_if(is_one(keys[k]), ones);
        ones = sum_in_warp(ones);
        if (warp_lane() == 0) shared.totals[warp] = ones;
        sync_block();
        const auto totals = get<Run<u32, WARPS>>(shared.totals);
        EACH (other, WARPS) {
            if (other == warp) before = total;
            total += totals[other];
        }
        const u32 zeros = LENGTH - total, earlier_lanes = (1U << warp_lane()) - 1;
        EACH (k, KEYS) {
            const u32 bits = ballot(is_one(keys[k])),
                      ones_before = before + count_bits(bits & earlier_lanes);
            shared.keys[is_one(keys[k]) ? zeros + ones_before : own + k * SWM_WARP - ones_before] =
                keys[k];
            if (warp_lane() == 0) put(shared.words + warp * KEYS + k, Word{bits, before});
            before += count_bits(bits);
        }
        if (threadIdx.x == 0) put(shared.words + LENGTH / SWM_WARP, Word{0, total});
        sync_block();
        EACH (k, KEYS) keys[k] = shared.keys[own + k * SWM_WARP];
        return zeros;
    }

    DEVICE u32 ones_before(u32 position) const {
        const Word word = get<Word>(shared.words + position / SWM_WARP);
        return word.before + count_bits(word.bits & ~(~0U << position % SWM_WARP));
    }

    DEVICE Query followed(Query q, u32 zeros) const {
        const u32 first = ones_before(q.first), stop = ones_before(q.stop);
        const u32 own_zeros = (q.stop - stop) - (q.first - first);
        return either(q.rank < own_zeros, Query{q.first - first, q.stop - stop, q.rank},
                      Query{zeros + first, zeros + stop, q.rank - own_zeros});
    }

    DEVICE Term found(Query q) const { return from_key(shared.keys[least(q.first, LENGTH - 1U)]); }

    DEVICE Tile<Term> medians(const Place &place) {
        const Key set_bits = read(place);
        // The first level sets the NaNs aside.
        partition([](Key key) { return key == MISSING_KEY; });
        Query queries[M::RUN][QUERIES];
        u32 are_nan = 0;
        EACH (j, M::RUN) {
            const u32 start = threadIdx.x * M::RUN + j, end = start + M::TERMS;
            const u32 first = start - ones_before(start), stop = end - ones_before(end);
            are_nan |= (u32)(stop - first < (M::SKIPS_NAN ? 1 : M::TERMS)) << j;
            EACH (i, QUERIES) queries[j][i] = {first, stop, (stop - first - 1 + i) / 2};
        }
        ROLLED (Key bit = (Key)1 << (KEY_BITS - 1); bit; bit >>= 1) {
            if (!(set_bits & bit)) continue;
            const u32 zeros = partition([&](Key key) { return (key & bit) != 0; });
            EACH (j, M::RUN)
                EACH (i, QUERIES) queries[j][i] = followed(queries[j][i], zeros);
        }
        Run<Term, M::RUN> y;
        EACH (j, M::RUN) {
            const Term lower = found(queries[j][0]);
            y[j] = are_nan >> j & 1 ? (Term)SWM_NAN
                   : QUERIES == 1   ? lower
                                    : midpoint(lower, found(queries[j][QUERIES - 1]));
        }
        return same_bytes<Tile<Term>>(y);
    }
};
