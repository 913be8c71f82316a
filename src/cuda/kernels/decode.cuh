// From the source's bytes to values.
#pragma once

#include "cuda/kernels/tile.cuh"

// One value as it lies in memory.
typedef Run<Part, IS_COMPLEX<Decoded> ? 2 : 1> Stored;
constexpr int STORED_BYTES = sizeof(Stored);

template <class T> DEVICE T in_host_order(T part) {
    if constexpr (!SWAPS_BYTES || sizeof(T) == 1) {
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

template <class T = Decoded> DEVICE T decoded(const Stored &stored) {
    if constexpr (IS_COMPLEX<T>) {
        const T x = {(Real<T>)in_host_order(stored[0]), (Real<T>)in_host_order(stored[1])};
        return IS_SAME<Part, u8> ? T{x.re - 127.5F, x.im - 127.5F} : x;
    } else {
        return in_host_order(stored[0]);
    }
}

constexpr int VALUE_UNIT = LEAST<SOURCE_ALIGNMENT, STORED_BYTES>;

// One value. A packed one lies in the low or the high 12 bits of two bytes.
struct NarrowLoad {
    Pending<Stored, VALUE_UNIT> pending;
    bool is_high = false;

    DEVICE Stored finish() const {
        if constexpr (!IS_PACKED) return pending.value();
        return Stored{{(Part)((i32)((u32)pending.value()[0] << (is_high ? 16 : 20)) >> 20)}};
    }
};

// N neighbouring values, fetched by wide loads. If they are not aligned, it takes the aligned
// units round them and shifts, which is far quicker than narrow loads.
template <int N> struct WideLoad {
    static constexpr int BYTES = N * STORED_BYTES;
    static constexpr bool SHIFTS = SOURCE_ALIGNMENT < LEAST<BYTES, 8>;
    static constexpr int UNIT = LEAST < BYTES, SHIFTS ? 16 : SOURCE_ALIGNMENT > ;
    static constexpr int WORDS = (BYTES + (SHIFTS ? UNIT : 0) + 3) / 4;
    typedef Run<u32, WORDS> Words;
    // A march never comes back to a record, and the next pass gains from finding its rows cached.
    // But loads that are not aligned share their lines with others.
    static constexpr bool IS_READ_ONCE = OPEN_ROWS > 0 && SOURCE_ALIGNMENT == 16 && BYTES == 16;

    Pending<Words, UNIT, IS_READ_ONCE> pending;
    u32 shift = 0;

    static DEVICE u32 shift_of(const char *at) { return SHIFTS ? (u32)(u64)at % UNIT : 0; }

    static DEVICE bool stays_inside(const swm_pass_arguments &arguments, const char *at) {
        at -= shift_of(at);
        return at >= arguments.lowest && at + sizeof(Words) <= arguments.highest;
    }

    DEVICE void start(const char *at, bool wanted) {
        shift = shift_of(at);
        pending.start(at - shift, wanted);
    }

    DEVICE Run<Stored, N> finish() const {
        Words moved = pending.value();
        if constexpr (SHIFTS) {
            if constexpr (UNIT > 8)
                EACH (i, WORDS - 2) moved[i] = either(shift & 8, moved[i + 2], moved[i]);
            if constexpr (UNIT > 4)
                EACH (i, WORDS - 1) moved[i] = either(shift & 4, moved[i + 1], moved[i]);
            if constexpr (SOURCE_ALIGNMENT < 4)
                EACH (i, BYTES / 4) moved[i] = funnel_right(moved[i], moved[i + 1], 8 * shift);
        }
        return same_bytes<Run<Stored, N>>(moved);
    }
};

// Out of line, since few threads ever come here and its division is long.
OUTLINED i64 folded_back(i64 index, i64 length, swm_edge edge) {
    return swm_edge_index(index, length, edge);
}

template <swm_edge EDGE> DEVICE i64 edge_index(i64 index, i64 length) {
    if constexpr (EDGE == SWM_EDGE_REFLECT || EDGE == SWM_EDGE_MIRROR)
        return (u64)index < (u64)length ? index : folded_back(index, length, EDGE);
    else
        return clamped(index, 0, length - 1);
}

template <int N, swm_edge EDGE>
OUTLINED Run<u32, N * STORED_BYTES / 4> load_values(const char *line, i64 first, i64 length) {
    i64 indices[N];
    EACH (i, N) indices[i] = edge_index<EDGE>(first + i, length);
    Run<Stored, N> run;
    EACH (i, N) run[i] = load<Stored, VALUE_UNIT>(line + indices[i] * STORED_BYTES);
    return same_bytes<Run<u32, N * STORED_BYTES / 4>>(run);
}

// What a WideLoad would give, for a run that crosses the end of its axis or of the buffer. A call
// returns only four words in registers.
template <int N, swm_edge EDGE>
DEVICE Run<u32, N * STORED_BYTES / 4> load_at_edge(const char *line, i64 first, i64 length) {
    constexpr int FEW = LEAST<N, 16 / STORED_BYTES>;
    Run<Run<u32, FEW * STORED_BYTES / 4>, N / FEW> pieces;
    EACH (i, N / FEW) pieces[i] = load_values<FEW, EDGE>(line, first + i * FEW, length);
    return same_bytes<Run<u32, N * STORED_BYTES / 4>>(pieces);
}
