// What the searches along both axes share. A bit for each of the dense values says whether a peak
// was found there, so numbering the bits gives the order of the table.
// generated.cuh names the type, Value.
#pragma once

#include "cuda/kernels/values.cuh"
#include "generated.cuh"

constexpr int WARPS = SWM_THREADS / SWM_WARP, OWN_WORDS = SWM_PEAK_WORDS / SWM_THREADS;
typedef Run<u32, OWN_WORDS> Words;

DEVICE swm_peak_shared &shared() { return *(swm_peak_shared *)shared_memory(); }
DEVICE u32 own_word(int i) { return threadIdx.x * OWN_WORDS + i; }
DEVICE i64 first_own_word() { return (i64)blockIdx.x * SWM_PEAK_WORDS + own_word(0); }

// The sum of `own` over the block's earlier threads, and over all of them.
template <class T> struct Scanned { T before, total; };

template <int THREADS = SWM_THREADS, class T> DEVICE Scanned<T> scanned(T own) {
    T before = 0, in_warp = own;
    UNROLLED (int mask = 1; mask < SWM_WARP; mask *= 2) {
        const T other = exchanged(in_warp, mask);
        if (threadIdx.x & mask) before += other;
        in_warp += other;
    }
    T *const totals = (T *)shared().warp_totals;
    if (threadIdx.x % SWM_WARP == 0) totals[threadIdx.x / SWM_WARP] = in_warp;
    sync_block();
    T total = 0;
    UNROLLED (u32 warp = 0; warp < THREADS / SWM_WARP; warp++) {
        if (warp < threadIdx.x / SWM_WARP) before += totals[warp];
        total += totals[warp];
    }
    return {before, total};
}

template <int N> DEVICE u32 bits_in(const Run<u32, N> &words) {
    return tree<SWM_SUM, N>([&](int i) { return count_bits(words[i]); });
}

// Numbers the set bits of the block's words, so that its threads can take them in turn, however
// they cluster. Gives how many there are.
template <int N> DEVICE u32 number_bits(const Run<u32, N> &words) {
    const auto sums = scanned<SWM_PEAK_WORDS / N>(bits_in(words));
    Run<u32, N> before = {{sums.before}};
    EACH (i, N - 1) before[i + 1] = before[i] + count_bits(words[i]);
    put(shared().words + threadIdx.x * N, words);
    put(shared().bits_before + threadIdx.x * N, before);
    sync_block();
    return sums.total;
}

// Where in the block the bit of that number lies.
DEVICE u32 place_of_bit(u32 number) {
    u32 word = 0, bit = 0;
    UNROLLED (u32 step = SWM_PEAK_WORDS / 2; step > 0; step /= 2)
        if (shared().bits_before[word + step] <= number) word += step;
    const u32 bits = shared().words[word], rank = number - shared().bits_before[word];
    UNROLLED (u32 step = 16; step > 0; step /= 2)
        if ((u32)count_bits(bits & ((1U << (bit + step)) - 1)) <= rank) bit += step;
    return word * 32 + bit;
}

// For values that came without marks. A warp reads 32 words' worth, and each lane keeps one word.
KERNEL(mark_values, SWM_THREADS, 2, swm_peak_arguments) {
    follow_earlier_kernel();
    const int lane = (int)(threadIdx.x % SWM_WARP);
    const i64 word = (i64)blockIdx.x * SWM_THREADS + threadIdx.x, first = (word - lane) * 32 + lane;
    const int left = (int)clamped(arguments.count - first, 0, 32 * SWM_WARP);
    Pending<Value> x[SWM_WARP];
    EACH (i, SWM_WARP) x[i].start((const Value *)arguments.values + first + 32 * i, 32 * i < left);
    u32 marks = 0;
    EACH (i, SWM_WARP) {
        const u32 votes = ballot(32 * i < left && (f64)x[i].value() >= arguments.release);
        if (lane == i) marks = votes;
    }
    if (word * 32 < arguments.count) arguments.marks[word] = marks;
}

// One block turns the counts into offsets.
KERNEL(scan_peaks, SWM_THREADS, 1, swm_peak_arguments) {
    follow_earlier_kernel();
    constexpr int SHARE = 16;
    i64 earlier = 0;
    ROLLED (i64 done = 0; done < arguments.blocks; done += SHARE * SWM_THREADS) {
        const i64 first = done + threadIdx.x * SHARE;
        Run<i64, SHARE> counts;
        EACH (i, SHARE) counts[i] = first + i < arguments.blocks ? arguments.offsets[first + i] : 0;
        auto sums = scanned(tree<SWM_SUM, SHARE>([&](int i) { return counts[i]; }));
        EACH (i, SHARE) {
            if (first + i < arguments.blocks) arguments.offsets[first + i] = earlier + sums.before;
            sums.before += counts[i];
        }
        earlier += sums.total;
        sync_block();
    }
    if (threadIdx.x == 0) arguments.offsets[arguments.blocks] = earlier;
}

// Those of the block's candidates that stand for a peak.
template <class Test> DEVICE Words tested(Words words, Test is_peak) {
    const i64 first_word = (i64)blockIdx.x * SWM_PEAK_WORDS;
    EACH (i, OWN_WORDS) shared().found[own_word(i)] = 0;
    const u32 candidates = number_bits(words);
    ROLLED (u32 number = threadIdx.x; number < candidates; number += SWM_THREADS) {
        const u32 place = place_of_bit(number);
        if (is_peak(first_word * 32 + place))
            atomic_add(shared().found + place / 32, 1U << place % 32);
    }
    sync_block();
    EACH (i, OWN_WORDS) words[i] = shared().found[own_word(i)];
    return words;
}

// Notes where the block's peaks are, and how many.
DEVICE void note_peaks(const swm_peak_arguments &arguments, const Words &words) {
    store<sizeof words>(arguments.found + first_own_word(), words);
    const u32 count = sum_in_warp(bits_in(words));
    i64 *const totals = shared().warp_totals;
    if (threadIdx.x % SWM_WARP == 0) totals[threadIdx.x / SWM_WARP] = count;
    sync_block();
    if (threadIdx.x == 0)
        arguments.offsets[blockIdx.x] =
            tree<SWM_SUM, WARPS>([&](int warp) { return totals[warp]; });
}

// Gives `write` the place and the table's row of each of the block's peaks that is wanted.
template <class Write>
DEVICE void each_wanted_peak(const swm_peak_arguments &arguments, Write write) {
    const i64 first_word = (i64)blockIdx.x * SWM_PEAK_WORDS, before = arguments.offsets[blockIdx.x];
    const i64 first = most(before, arguments.first_peak),
              stop = least(arguments.offsets[blockIdx.x + 1], arguments.stop_peak);
    if (first >= stop) return;
    constexpr int N = SWM_PEAK_WORDS / SWM_PEAK_WRITERS;
    number_bits(load<Run<u32, N>>(arguments.found + first_word + threadIdx.x * N));
    ROLLED (i64 peak = first + threadIdx.x; peak < stop; peak += SWM_PEAK_WRITERS)
        write(first_word * 32 + place_of_bit((u32)(peak - before)),
              arguments.table + 8 * (peak - arguments.first_peak));
}
