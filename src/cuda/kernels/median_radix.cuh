// The median of many terms, by radix selection: the keys in a range are counted by their next
// digit, and the range shrinks to the digit that holds the upper middle rank.
#pragma once

#include "cuda/kernels/median_terms.cuh"

template <class Count> struct Digit {
    u32 value;
    Count rank; // among the keys that have it
};

// For a whole warp. The counts add up to more than the rank.
template <class Count> DEVICE Digit<Count> digit_at(const Count *counts, Count rank) {
    constexpr int OWN = SWM_DIGITS / SWM_WARP;
    auto sums = get<Run<Count, OWN>>(counts + warp_lane() * OWN);
    UNROLLED (int i = 1; i < OWN; i++) sums[i] += sums[i - 1];
    Count through = sums[OWN - 1];
    UNROLLED (int back = 1; back < SWM_WARP; back *= 2) {
        const Count earlier = taken_from(through, (warp_lane() - back) & (SWM_WARP - 1));
        if (warp_lane() >= back) through += earlier;
    }
    const Count within = rank - (through - sums[OWN - 1]);
    Digit<Count> digit = {(u32)warp_lane() * OWN, within};
    EACH (i, OWN - 1)
        if (sums[i] <= within) digit = {digit.value + 1, within - sums[i]};
    const int lane = count_bits(ballot(through <= rank)) % SWM_WARP;
    return {taken_from(digit.value, lane), taken_from(digit.rank, lane)};
}

// A narrow integer's key is its distance from the type's lowest, in the top bits, so it has fewer
// digits than its float. Adding a large power of two leaves that distance in the float's low bits.
constexpr int LAST_SHIFT = KEY_BITS - 8 * sizeof(Median::Counted);
DEVICE Term lowest_counted() { return neutral<SWM_MAX, Median::Counted>(); }

DEVICE Key counted_key(Term x) {
    if constexpr (LAST_SHIFT == 0) return key_of(x);
    const Term lift = (Term)(sizeof(Term) == 4 ? 0x1p23 : 0x1p52) - lowest_counted();
    return is_nan(x) ? MISSING_KEY : same_bytes<Key>(x + lift) << LAST_SHIFT;
}

DEVICE Term from_counted_key(Key key) {
    return LAST_SHIFT == 0 ? from_key(key) : (Term)(key >> LAST_SHIFT) + lowest_counted();
}

// ---- In the registers of a warp or a block ----

template <class M> struct RadixSelection {
    static constexpr int KEYS = M::KEYS, WARPS = LANES / SWM_WARP;

    struct Extent {
        Key least, most;
        u32 count;
        Key slack; // keys that differ by no more than this are those of equal terms
    };

    swm_radix_shared &shared =
        exchange_area<swm_radix_shared, SWM_THREADS / LANES>()[threadIdx.x / LANES];
    const int lane = (int)(threadIdx.x % LANES);
    Run<Key, KEYS> keys;

    static DEVICE void sync() { WARPS > 1 ? sync_block() : sync_warp(); }

    static DEVICE Extent of_warp(Extent x) {
        return {least_in_warp(x.least), most_in_warp(x.most), sum_in_warp(x.count),
                least_in_warp(x.slack)};
    }

    // `turn` tells its uses apart, which have no barrier between them.
    DEVICE Extent of_all(Extent x, int turn) const {
        x = of_warp(x);
        if constexpr (WARPS == 1) return x;
        if (warp_lane() == 0) {
            shared.least[turn][lane / SWM_WARP] = x.least;
            shared.most[turn][lane / SWM_WARP] = x.most;
            shared.counts[turn][lane / SWM_WARP] = x.count;
            shared.slack[turn][lane / SWM_WARP] = x.slack;
        }
        sync_block();
        const int warp = lane % WARPS;
        return of_warp({(Key)shared.least[turn][warp], (Key)shared.most[turn][warp],
                        warp_lane() < WARPS ? shared.counts[turn][warp] : 0,
                        (Key)shared.slack[turn][warp]});
    }

    DEVICE void clear(int table) const {
        EACH (i, SWM_DIGITS / LANES) shared.digits[table][i * LANES + lane] = 0;
    }

    // Of the keys that are not missing.
    DEVICE Extent read(const Place &place) {
        const int count = has_result(place) ? (int)place.arguments.median.terms - lane : 0;
        const auto x = terms_of_result(place).template read<KEYS, LANES>(lane, count);
        Extent own = {MISSING_KEY, 0, 0};
        Key bits = LAST_SHIFT ? (Key)1 << LAST_SHIFT : 0;
        EACH (k, KEYS) {
            // A team with no result may select from anything.
            keys[k] = k + 1 < KEYS || k * LANES < count ? counted_key(x[k]) : MISSING_KEY;
            if (!LAST_SHIFT) bits |= same_bytes<Key>(x[k]);
            own.least = least(own.least, keys[k]);
            own.most = most(own.most, keys[k] + 1); // which a missing key wraps to 0
            increment_if(keys[k] != MISSING_KEY, own.count);
        }
        // Whole numbers end in zero bits, which need no rounds.
        own.slack = (bits - 1) & ~bits;
        clear(0);
        if constexpr (WARPS == 1) sync_warp();
        Extent all = of_all(own, 0);
        all.most--;
        return all;
    }

    DEVICE Term median(const Place &place) {
        const Extent all = read(place);
        if (all.count < (M::SKIPS_NAN ? 1 : place.arguments.median.terms)) return (Term)SWM_NAN;
        // The range begins as that of the keys, so that an offset costs no rounds. It ends once the
        // wanted key is its first. With three tables in turn, a round needs one barrier.
        Key low = all.least, span = all.most - all.least;
        u32 rank = all.count / 2;
        ROLLED (int table = 0; rank > 0 && span > all.slack; table = table == 2 ? 0 : table + 1) {
            const int shift = most(bit_length(span) - SWM_DIGIT_BITS, 0);
            u32 *const counts = shared.digits[table];
            EACH (k, KEYS)
                if (keys[k] - low <= span) atomic_add(counts + (u32)((keys[k] - low) >> shift), 1U);
            clear(table == 2 ? 0 : table + 1);
            sync();
            const Digit<u32> digit = digit_at(counts, rank);
            const Key skipped = (Key)digit.value << shift;
            low += skipped;
            span = least(span - skipped, ((Key)1 << shift) - 1);
            rank = digit.rank;
        }
        // The keys below the range wrap round, so the nearest of them becomes the greatest.
        Extent near = {MISSING_KEY, 0, 0};
        EACH (k, KEYS) {
            near.least = least(near.least, keys[k] - low);
            near.most = most(near.most, keys[k] - low);
        }
        near = of_all(near, 1);
        const Key lower = all.count % 2 || rank > 0 ? near.least : near.most;
        return midpoint(from_counted_key(low + lower), from_counted_key(low + near.least));
    }
};

// ---- In two launches for each digit, where the terms are too many for that ----

#ifdef COUNTS_DIGITS
// The selections count columns fastest, and then rows or channels, whichever lie nearer.
DEVICE Term selected(const Place &place) {
    const swm_pass_arguments &job = place.arguments;
    const MedianTerms terms = terms_of_result(place);
    const i64 own = terms.row - job.first_row,
              row = Median::CHANNELS_FIRST ? own * place.channels() + place.channel
                                           : place.channel * (job.stop_row - job.first_row) + own;
    if (!has_result(place)) return 0;
    return (Term)job.median.selections[row * job.row_samples + terms.column].median;
}

// Once the keys in the range fit where their counts would be, they are collected instead, which
// ends the search.
constexpr u32 MOST_COLLECTED = sizeof(swm_selection::digits) / sizeof(Key);
DEVICE bool collects(const swm_selection &selection) {
    return selection.left > 0 && selection.left <= MOST_COLLECTED;
}

// A block counts a PIECE of the terms of each of LINES neighbouring results.
KERNEL(count_digits, SWM_THREADS, 4, swm_pass_arguments) {
    constexpr int LINES = Median::LINES, STRIDE = SWM_THREADS / LINES, IN_FLIGHT = 64 / sizeof(Key);
    follow_earlier_kernel();
    const swm_median_arguments &median = arguments.median;
    const u32 groups = (u32)((median.results + LINES - 1) / LINES), line = threadIdx.x % LINES;
    const i64 index = least((i64)(blockIdx.x % groups) * LINES + line, median.results - 1);
    const bool is_live = index % LINES == line;
    swm_selection &selection = median.selections[index];
    const i64 rows = arguments.stop_row - arguments.first_row, row = index / arguments.row_samples;
    Place place(arguments);
    place.channel = (u32)(Median::CHANNELS_FIRST ? row % place.channels() : row / rows);
    place.row = place.column = 0;
    const MedianTerms terms = {
        place, arguments.first_row + (Median::CHANNELS_FIRST ? row / place.channels() : row % rows),
        index % arguments.row_samples};

    u32 *const counts = (u32 *)shared_memory() + line;
    ROLLED (u32 digit = threadIdx.x / LINES; digit < SWM_DIGITS; digit += STRIDE)
        counts[digit * LINES] = 0;
    sync_block();
    const Key low = (Key)selection.low,
              span = MISSING_KEY >> (KEY_BITS - SWM_DIGIT_BITS - median.shift);
    const i64 first = (i64)(blockIdx.x / groups) * Median::PIECE;
    const bool is_collecting = collects(selection);
    const int count =
        is_live && !selection.is_found ? (int)least(median.terms - first, (i64)Median::PIECE) : 0;
    Key furthest = 0;
    u32 nans = 0;
    ROLLED (int done = (int)(threadIdx.x / LINES); done < count; done += IN_FLIGHT * STRIDE) {
        const auto x = terms.read<IN_FLIGHT, STRIDE>(first + done, count - done);
        Key nearest = MISSING_KEY;
        EACH (k, IN_FLIGHT) {
            const bool is_term = k * STRIDE < count - done;
            const Key distance = counted_key(x[k]) - low;
            nearest = least(nearest, distance);
            if (is_term && distance <= span)
                atomic_add(counts + (u32)(distance >> median.shift) * LINES, 1U);
            increment_if(is_term && is_nan(x[k]), nans);
            if (is_term) furthest = most(furthest, distance);
        }
        if (is_collecting && nearest <= span)
            EACH (k, IN_FLIGHT)
                if (k * STRIDE < count - done && counted_key(x[k]) - low <= span)
                    ((Key *)selection.digits)[next_ticket(&selection.collected)] =
                        counted_key(x[k]);
    }
    sync_block();
    ROLLED (u32 digit = threadIdx.x / LINES; digit < SWM_DIGITS; digit += STRIDE)
        if (counts[digit * LINES] && !is_collecting)
            atomic_add(selection.digits + digit, (u64)counts[digit * LINES]);
    nans = joined_in_warp<LINES>(nans, [](u32 a, u32 b) { return a + b; });
    furthest = joined_in_warp<LINES>(furthest, [](Key a, Key b) { return most(a, b); });
    if (warp_lane() >= LINES) return;
    if (nans && span == MISSING_KEY) atomic_add(&selection.nans, (u64)nans);
    if (median.shift == LAST_SHIFT || is_collecting) atomic_max(&selection.furthest, (u64)furthest);
}

// For a whole warp: the collected key of that rank, bit by bit.
DEVICE Key collected_key(const swm_selection &selection, u64 rank) {
    constexpr int OWN = MOST_COLLECTED / SWM_WARP;
    Key keys[OWN], found = 0;
    EACH (i, OWN) {
        const u32 at = i * SWM_WARP + warp_lane();
        keys[i] = at < selection.left ? ((const Key *)selection.digits)[at] : MISSING_KEY;
    }
    ROLLED (Key bit = (Key)1 << (KEY_BITS - 1); bit > 0; bit /= 2) {
        u32 below = 0;
        EACH (i, OWN) increment_if(keys[i] < (found | bit), below);
        if (sum_in_warp(below) <= rank) found |= bit;
    }
    return found;
}

// A warp for each result. NaNs are counted as the greatest keys, where they move no rank.
KERNEL(choose_digit, SWM_THREADS, 1, swm_pass_arguments) {
    follow_earlier_kernel();
    const swm_median_arguments &median = arguments.median;
    const i64 index = ((i64)blockIdx.x * SWM_THREADS + threadIdx.x) / SWM_WARP;
    if (index >= median.results || median.selections[index].is_found) return;
    swm_selection &selection = median.selections[index];
    const u64 present = median.terms - selection.nans;
    const u64 rank = median.shift + SWM_DIGIT_BITS == KEY_BITS ? present / 2 : selection.rank;
    const Key low = (Key)selection.low;
    // As above, the key next below the range has wrapped round to be the furthest.
    const auto conclude = [&](Key before, Key upper) {
        const Key lower = present % 2 ? upper : rank > 0 ? before : low + (Key)selection.furthest;
        if (warp_lane() > 0) return;
        selection.median = present < (u64)(Median::SKIPS_NAN ? 1 : median.terms)
                               ? SWM_NAN
                               : midpoint(from_counted_key(lower), from_counted_key(upper));
        selection.is_found = true;
    };
    if (collects(selection))
        return conclude(collected_key(selection, rank - (rank > 0)),
                        collected_key(selection, rank));

    const Digit<u64> upper = digit_at(selection.digits, rank);
    const auto with_digit = [&](u32 digit) { return low + ((Key)digit << median.shift); };
    if (median.shift == LAST_SHIFT)
        return conclude(with_digit(digit_at(selection.digits, rank - (rank > 0)).value),
                        with_digit(upper.value));
    const u64 left = selection.digits[upper.value];
    sync_warp();
    EACH (i, SWM_DIGITS / SWM_WARP) selection.digits[i * SWM_WARP + warp_lane()] = 0;
    if (warp_lane() > 0) return;
    selection.low = with_digit(upper.value);
    selection.rank = upper.rank;
    selection.left = left;
}
#endif
