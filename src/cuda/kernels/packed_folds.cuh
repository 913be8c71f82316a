// Reduces narrow integers as they lie in the loaded words, two or four with one instruction. To
// take them apart first would cost more than their bytes take to arrive.
#pragma once

#include "cuda/kernels/tallies.cuh"

// The extreme for each place in a word. Of a half that holds two bytes the upper one decides, so
// the lower ones are moved up in their turn.
template <swm_reduction R, class T> struct PackedExtremes {
    static constexpr int IN_HALF = 2 / sizeof(T);
    u32 halves[IN_HALF];

    static DEVICE u32 neutral_word() {
        return sizeof(T) == 1 ? (u8)neutral<R, T>() * 0x01010101U
                              : (u16)neutral<R, T>() * 0x00010001U;
    }

    static DEVICE u32 moved(u32 word, int i) { return word << 8 * (IN_HALF - 1 - i); }

    DEVICE void start(u32 word) {
        EACH (i, IN_HALF) halves[i] = moved(word, i);
    }

    DEVICE void add(u32 word) {
        EACH (i, IN_HALF)
            halves[i] = extreme_halves<IS_MAX<R>, IS_SIGNED<T>>(halves[i], moved(word, i));
    }

    DEVICE T at(int place) const {
        return (T)(halves[place % IN_HALF] >> (place / IN_HALF * 16 + 8 * (IN_HALF - 1)));
    }
};

template <class T> struct Packed {
    static constexpr int IN_WORD = sizeof(T) < 4 ? 4 / sizeof(T) : 1;

    // The bits of a word's first values. There may be more or fewer than it holds.
    static DEVICE u32 mask_of(int values) { return low_bits(most(values, 0) * 8 * sizeof(T)); }

    // The tally of N words. mask(i) has the bits of the live values.
    template <swm_reduction R, class Tally, int N, class Word, class Mask>
    static DEVICE Tally take(Word word, Mask mask) {
        if constexpr (R == SWM_MIN || R == SWM_MAX) {
            PackedExtremes<R, T> extremes;
            EACH (i, N) {
                const u32 live = (word(i) & mask(i)) | (extremes.neutral_word() & ~mask(i));
                i == 0 ? extremes.start(live) : extremes.add(live);
            }
            return (T)tree<R, IN_WORD>([&](int i) { return (i32)extremes.at(i); });
        } else {
            i32 sum = 0, squares = 0, bits = 0;
            EACH (i, N) {
                const u32 x = word(i) & mask(i);
                sum = plus_products<T>(sum, x, 0x01010101);
                if (R == SWM_STD)
                    squares = plus_products<T>(squares, x, x), bits += count_bits(mask(i));
            }
            if constexpr (R == SWM_STD)
                return {bits / 8, sum, (u64)squares};
            else
                return sum;
        }
    }
};
