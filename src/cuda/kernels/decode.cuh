// From an input's bytes to values. `I` is one of the Input structs of generated.cuh.
#pragma once

#include "cuda/kernels/values.cuh"

// One value as it lies in memory.
template <class I> using StoredIn = Run<typename I::Part, IS_COMPLEX<typename I::Decoded> ? 2 : 1>;
template <class I> constexpr int BYTES_IN = sizeof(StoredIn<I>);
template <class I> constexpr bool ADJOIN_IN = I::SAMPLE_STRIDE == BYTES_IN<I>;
template <class I> constexpr int VALUE_UNIT_IN = LEAST<I::ALIGNMENT, BYTES_IN<I>>;
template <class I, int N> using WordsIn = Run<u32, N * BYTES_IN<I> / 4>;

template <class I, class T> DEVICE T in_host_order(T part) {
    if constexpr (!I::SWAPS_BYTES || sizeof(T) == 1) {
        return part;
    } else if constexpr (sizeof(T) == 2) {
        return (T)pick_bytes((u32)part, 0, 0x01);
    } else {
        constexpr int WORDS = sizeof(T) / 4;
        const auto words = same_bytes<Run<u32, WORDS>>(part);
        Run<u32, WORDS> swapped;
        EACH (i, WORDS) swapped[WORDS - 1 - i] = pick_bytes(words[i], 0, 0x0123);
        return same_bytes<T>(swapped);
    }
}

template <class I, class T = typename I::Decoded> DEVICE T decoded(const StoredIn<I> &stored) {
    if constexpr (IS_COMPLEX<T>) {
        const T x = {(Real<T>)in_host_order<I>(stored[0]), (Real<T>)in_host_order<I>(stored[1])};
        return IS_SAME<typename I::Part, u8> ? T{x.re - 127.5F, x.im - 127.5F} : x;
    } else {
        return in_host_order<I>(stored[0]);
    }
}

template <class I, int N>
DEVICE Run<typename I::Decoded, N> decoded_run(const Run<StoredIn<I>, N> &stored) {
    Run<typename I::Decoded, N> x;
    if constexpr (IS_COMPLEX<typename I::Decoded> && IS_SAME<typename I::Part, u8> && N % 2 == 0) {
        // Set into the bits of 32768, a byte adds its value. That takes half the instructions.
        const auto words = same_bytes<WordsIn<I, N>>(stored);
        const auto part = [&](int i) {
            return same_bytes<f32>(
                       pick_bytes(words[i / 4], same_bytes<u32>(32768.0F), 0x7404 | i % 4 << 4)) -
                   (32768 + 127.5F);
        };
        EACH (v, N) x[v] = {part(2 * v), part(2 * v + 1)};
    } else {
        EACH (v, N) x[v] = decoded<I>(stored[v]);
    }
    return x;
}

template <class I> DEVICE i64 sample_stride(const swm_input_arguments &input) {
    return I::SAMPLE_STRIDE ? I::SAMPLE_STRIDE : input.sample_stride;
}

// Where a channel begins in the view's first record. Packed values find their channel later.
template <class I>
DEVICE const char *plane_start(const swm_input_arguments &input, u32 batch, u32 channel) {
    return input.data + batch * input.batch_stride +
           (I::IS_PACKED ? 0 : channel * input.channel_stride);
}

// One value. A packed one lies in the low or the high 12 bits of two bytes.
template <class I> struct NarrowLoad {
    Pending<StoredIn<I>, VALUE_UNIT_IN<I>, I::CACHING> pending;
    bool is_high = false;

    DEVICE void start(const swm_input_arguments &input, const char *line, u32 channel, i64 sample,
                      u32 wanted) {
        const i64 half_byte =
            input.first_half_byte + channel * input.channel_stride + sample * input.sample_stride;
        is_high = half_byte & 1;
        if constexpr (I::IS_READ)
            pending.start(line + (I::IS_PACKED ? half_byte >> 1 : sample * sample_stride<I>(input)),
                          wanted);
    }

    DEVICE StoredIn<I> finish() const {
        if constexpr (!I::IS_PACKED) return pending.value();
        return {{(typename I::Part)((i32)((u32)pending.value()[0] << (is_high ? 16 : 20)) >> 20)}};
    }
};

// N neighbouring values, fetched by wide loads. If they are not aligned, it takes the aligned
// units round them and shifts, which is far quicker than narrow loads.
template <class I, int N, bool IS_NEVER_REREAD = false> struct WideLoad {
    static constexpr int BYTES = N * BYTES_IN<I>;
    static constexpr bool SHIFTS = I::ALIGNMENT < LEAST<BYTES, 8>;
    static constexpr int UNIT = LEAST<BYTES, (SHIFTS ? 16 : I::ALIGNMENT)>;
    static constexpr int WORDS = (BYTES + (SHIFTS ? UNIT : 0) + 3) / 4;
    typedef Run<u32, WORDS> Words;
    // Loads that are not aligned share their lines with others.
    static constexpr bool IS_READ_ONCE = IS_NEVER_REREAD && I::ALIGNMENT == 16 && BYTES == 16;

    Pending<Words, UNIT, IS_READ_ONCE ? SWM_CACHE_BRIEFLY : I::CACHING> pending;
    u32 shift = 0;

    static DEVICE u32 shift_of(const char *at) {
        return !SHIFTS ? 0 : (u32)(I::SKEW < 0 ? (i64)at : I::SKEW) % UNIT;
    }

    static DEVICE bool stays_inside(const swm_input_arguments &input, const char *at) {
        at -= shift_of(at);
        return at >= input.lowest && at + sizeof(Words) <= input.highest;
    }

    DEVICE void start(const char *at, bool wanted) {
        shift = shift_of(at);
        if constexpr (I::IS_READ) pending.start(at - shift, wanted);
    }

    DEVICE Run<StoredIn<I>, N> finish() const {
        Words moved = pending.value();
        if constexpr (SHIFTS) {
            if constexpr (UNIT > 8)
                EACH (i, WORDS - 2) moved[i] = either(shift & 8, moved[i + 2], moved[i]);
            if constexpr (UNIT > 4)
                EACH (i, WORDS - 1) moved[i] = either(shift & 4, moved[i + 1], moved[i]);
            if constexpr (I::ALIGNMENT < 4)
                EACH (i, BYTES / 4) moved[i] = funnel_right(moved[i], moved[i + 1], 8 * shift);
        }
        return same_bytes<Run<StoredIn<I>, N>>(moved);
    }
};

// Out of line, since few threads ever come here and its division is long.
OUTLINED i64 folded_back(i64 index, i64 length, swm_edge edge) {
    return swm_edge_index(index, length, edge);
}

template <swm_edge EDGE, class Index> DEVICE Index edge_index(Index index, i64 length) {
    if constexpr (EDGE == SWM_EDGE_REFLECT || EDGE == SWM_EDGE_MIRROR || EDGE == SWM_EDGE_WRAP)
        return is_within(index, length) ? index : (Index)folded_back(index, length, EDGE);
    else
        return within(index, length);
}

// The same for an index that passes an end by less than the length.
template <swm_edge EDGE, class Index> DEVICE Index turned_once(Index index, Index length) {
    constexpr int REPEATED = EDGE == SWM_EDGE_REFLECT;
    if constexpr (EDGE != SWM_EDGE_REFLECT && EDGE != SWM_EDGE_MIRROR) return within(index, length);
    const Index turned = most(index, -index - REPEATED);
    return least(turned, 2 * length - 2 + REPEATED - turned);
}

// Of a side input. In a part of a pass, its `samples` take in some of the neighbouring parts'.
struct Shift {
    Sample by, samples;
};

template <class I, int N, swm_edge EDGE>
OUTLINED WordsIn<I, N> load_values(const char *line, Sample first, Sample length, Shift shift) {
    Sample indices[N];
    // A run mostly turns once at most, and then needs no call for each index.
    if (EDGE != SWM_EDGE_WRAP && first > -length && first + N < 2 * length - 1) {
        EACH (i, N) indices[i] = turned_once<EDGE>(first + i, length);
    } else {
        EACH (i, N) indices[i] = edge_index<EDGE>(first + i, length);
    }
    // The main input is never shifted.
    if constexpr (I::INDEX > 0)
        EACH (i, N) indices[i] = within(indices[i] - shift.by, shift.samples);
    Run<StoredIn<I>, N> run;
    EACH (i, N) run[i] = load<StoredIn<I>, VALUE_UNIT_IN<I>>(line + (i64)indices[i] * BYTES_IN<I>);
    return same_bytes<WordsIn<I, N>>(run);
}

// What a WideLoad would give, for a run that crosses the end of its axis or of the buffer. A call
// returns only four words in registers.
template <class I, int N, swm_edge EDGE>
DEVICE WordsIn<I, N> load_at_edge(const char *line, Sample first, Sample length, Shift shift = {}) {
    constexpr int FEW = LEAST<N, 16 / BYTES_IN<I>>;
    if constexpr (!I::IS_READ) return {};
    Run<WordsIn<I, FEW>, N / FEW> pieces;
    EACH (i, N / FEW) pieces[i] = load_values<I, FEW, EDGE>(line, first + i * FEW, length, shift);
    return same_bytes<WordsIn<I, N>>(pieces);
}
