// Where the expressions of generated.cuh find their operands. Each works on a run of N samples of
// one record, in two steps: Loads<N>::start requests its side inputs, and of() gives its results.
// That header first names the type of a Sample, an index along samples. It is a word unless records
// are huge, since 64 bits take twice the instructions.
#pragma once

#include "cuda/kernels/decode.cuh"
#include "cuda/kernels/quick_formulas.cuh"

struct Folded;
constexpr int UNKNOWN = -1;

// Whether a tile is known, when compiling, to read nothing past the ends of an axis. If it is so
// `down` the records, its wide loads cannot leave their buffers either.
struct Inside {
    bool down, across;
};

// Where a run lies. It may pass the ends of the record, and EDGE then says what stands in.
template <swm_edge EDGE_MODE> struct Spot {
    static constexpr swm_edge EDGE = EDGE_MODE;
    const swm_pass_arguments &arguments;
    u32 batch, channel;
    i64 row;
    Sample first, samples;
    bool has_row, has_samples; // else any values will do
    const Folded *folded;      // the row's folds, if the pass has any
    // If it is known, when compiling, to lie within the record: the part of `first` that is known
    // then too, and so costs nothing in an address.
    int known = UNKNOWN;
    Inside inside = {};
    int row_offset = 0; // likewise a part of `row`, so that rows share the work on their addresses

    DEVICE bool is_wanted() const { return has_row && has_samples; }
    DEVICE Sample sample(int v) const {
        return known != UNKNOWN || inside.across ? first + v : edge_index<EDGE>(first + v, samples);
    }
};

template <class T, class K> DEVICE T number(const K &k, int op, int operand) {
    const u64 bytes = k.arguments.operands[op][operand];
    if constexpr (IS_COMPLEX<T>)
        return T{same_bytes<Real<T>>(bytes), 0};
    else
        return same_bytes<T>(bytes);
}

// A vector's memory is aligned and padded, so an aligned run can be loaded whole.
template <class T, int N, bool IS_ALIGNED, class K>
DEVICE Run<T, N> of_samples(const K &k, int op, int operand) {
    const T *const vector = number<const T *>(k, op, operand);
    if constexpr (IS_ALIGNED && N > 1 && (N & (N - 1)) == 0)
        if (K::EDGE == SWM_EDGE_VALID || k.inside.across ||
            (k.first >= 0 && k.first + N <= k.samples))
            return load<Run<T, N>>(vector +
                                   (k.inside.across ? k.first : within(k.first, k.samples) & -N));
    Run<T, N> values;
    EACH (v, N)
        values[v] =
            load<T>(k.known == UNKNOWN ? vector + k.sample(v)
                                       : vector + (offset_base(k.first - k.known) + k.known + v));
    return values;
}

template <class T, bool IS_DOWN, class K>
DEVICE T tone(const K &k, int v, i64 high, i64 low, i64 first) {
    const swm_pass_arguments &job = k.arguments;
    const i64 index =
        first +
        (IS_DOWN ? job.origin + k.row * job.row_step + k.batch * job.batch_step : k.sample(v));
    if constexpr (IS_SAME<T, cf32>)
        return swm_tone_f32_i64(swm_phase_at(index, high, low, false), 0, 0);
    else
        return swm_tone_f64_i64(swm_phase_at(index, high, low, true), 0, 0);
}

// ---- Side inputs ----

template <class I, class K> DEVICE const swm_input_arguments &input_of(const K &k) {
    return k.arguments.inputs[I::INDEX];
}

// The input's index for the spot's row or for one of its samples, which may lie beyond its ends.
template <class I, bool IS_DOWN, class K> DEVICE auto side_index(const K &k, int v) {
    const swm_input_arguments &input = input_of<I>(k);
    if constexpr (IS_DOWN)
        return k.row + k.batch * input.batch_records - input.record_shift;
    else
        return k.sample(v) - (Sample)input.sample_shift;
}

// The view holds all that wanted rows read, so its nearest record is the input's nearest.
template <class I, class K> DEVICE const char *side_line(const K &k, i64 displacement = 0) {
    const swm_input_arguments &input = input_of<I>(k);
    const char *const plane = plane_start<I>(input, k.batch, k.channel);
    if (I::HAS_ONE_RECORD) return plane;
    const i64 index = I::IS_SHIFTED_DOWN ? side_index<I, true>(k, 0) - displacement : k.row;
    if (k.inside.down)
        return opaque((char *)plane +
                      (index - k.row_offset - input.first_record) * input.record_stride) +
               k.row_offset * input.record_stride;
    const i64 record = I::IS_SHIFTED_DOWN
                           ? clamped(index, input.first_record, input.stop_record - 1)
                       : k.has_row ? index
                                   : input.first_record;
    return plane + (record - input.first_record) * input.record_stride;
}

template <class I, bool IS_DOWN, class K, class Displacement>
DEVICE NarrowLoad<I> request_side_value(const K &k, int v, Displacement displacement) {
    const swm_input_arguments &input = input_of<I>(k);
    const auto sample = side_index<I, false>(k, v) - (IS_DOWN ? 0 : displacement);
    NarrowLoad<I> load;
    load.start(input, side_line<I>(k, IS_DOWN ? displacement : 0), k.channel,
               I::HAS_ONE_SAMPLE ? 0
               : k.inside.across ? sample
                                 : within(sample, input.samples),
               k.is_wanted());
    return load;
}

template <class I, bool IS_DOWN, class K>
DEVICE typename I::Decoded looked_up(const K &k, int v, i64 displacement) {
    return decoded<I>(request_side_value<I, IS_DOWN>(k, v, displacement).finish());
}

// The same for a vector of displacements along samples. Those that are wanted stay within the
// record, so 32 bits and one bound are enough.
template <class I, bool IS_DOWN, class K>
DEVICE typename I::Decoded picked(const K &k, int v, i64 displacement) {
    const swm_input_arguments &input = input_of<I>(k);
    const u32 sample = (u32)k.sample(v) - (u32)input.sample_shift - (u32)displacement;
    NarrowLoad<I> load;
    load.start(input, opaque((char *)side_line<I>(k)), k.channel,
               least(sample, (u32)input.samples - 1), k.is_wanted());
    return decoded<I>(load.finish());
}

template <class I, bool IS_DOWN, class K, class T, class Displacement = int>
DEVICE T blanked(const K &k, int v, Displacement displacement, T x) {
    if (IS_DOWN ? k.inside.down : k.inside.across) return x;
    const i64 length = IS_DOWN ? input_of<I>(k).records : input_of<I>(k).samples;
    // With no edge mode, a value beyond the record is not wanted.
    if constexpr (!IS_DOWN && K::EDGE == SWM_EDGE_VALID)
        return is_within(k.first + v - (Sample)input_of<I>(k).sample_shift - displacement, length)
                   ? x
                   : T{};
    return is_within(side_index<I, IS_DOWN>(k, v) - displacement, length) ? x : T{};
}

// One value for the whole record. It is loaded with no condition, so that the compiler can share
// it, and all that is made of it, among a thread's runs.
template <class I, int N> struct RepeatedSideLoad {
    StoredIn<I> stored;

    template <class K> DEVICE void start(const K &k) {
        stored = load<StoredIn<I>, VALUE_UNIT_IN<I>>(side_line<I>(k));
    }

    template <class K> DEVICE Run<typename I::Decoded, N> finish(const K &) const {
        const auto value = decoded<I>(stored);
        Run<typename I::Decoded, N> x;
        EACH (v, N) x[v] = value;
        return x;
    }
};

template <class I, int N> struct NarrowSideLoad {
    NarrowLoad<I> loads[N];

    template <class K> DEVICE void start(const K &k) {
        // With no edge mode and no shift, no sample stands in for another.
        EACH (v, N) {
            if constexpr (K::EDGE == SWM_EDGE_VALID && !I::IS_SHIFTED_ACROSS && !I::HAS_ONE_SAMPLE)
                loads[v].start(input_of<I>(k), side_line<I>(k), k.channel, k.first + v,
                               k.is_wanted() &&
                                   (k.inside.across || is_within(k.first + v, k.samples)));
            else
                loads[v] = request_side_value<I, false>(k, v, 0);
        }
    }

    template <class K> DEVICE Run<typename I::Decoded, N> finish(const K &) const {
        Run<typename I::Decoded, N> x;
        EACH (v, N) x[v] = decoded<I>(loads[v].finish());
        return x;
    }
};

template <class I, int N> struct WideSideLoad {
    WideLoad<I, N> run;
    bool is_at_edge = false;

    template <class K> DEVICE void start(const K &k) {
        const swm_input_arguments &input = input_of<I>(k);
        const Sample first = k.first - (Sample)input.sample_shift;
        const char *at = side_line<I>(k) + (i64)first * BYTES_IN<I>;
        // With no edge mode and no shift, what lies past the record's ends is read and then
        // ignored.
        constexpr bool HAS_ENDS = K::EDGE != SWM_EDGE_VALID || I::IS_SHIFTED_ACROSS;
        const bool is_inner =
            (!HAS_ENDS || k.inside.across ||
             (least(first, k.first) >= 0 && most(first, k.first) + N <= k.samples)) &&
            (((HAS_ENDS || k.inside.across) && !run.SHIFTS) ||
             (k.inside.down && !I::HAS_ONE_RECORD) || run.stays_inside(input, at));
        is_at_edge = k.is_wanted() && !is_inner;
        run.start(at, k.is_wanted() && is_inner);
    }

    template <class K> DEVICE Run<typename I::Decoded, N> finish(const K &k) const {
        auto words = same_bytes<WordsIn<I, N>>(run.finish());
        const swm_input_arguments &input = input_of<I>(k);
        if (is_at_edge)
            words =
                load_at_edge<I, N, K::EDGE>(side_line<I>(k), k.first, k.samples,
                                            {(Sample)input.sample_shift, (Sample)input.samples});
        return decoded_run<I>(same_bytes<Run<StoredIn<I>, N>>(words));
    }
};

template <class I, int N>
using SideLoad = Either<I::HAS_ONE_SAMPLE && !I::IS_PACKED, RepeatedSideLoad<I, N>,
                        Either<(ADJOIN_IN<I> && N > 1 && N * BYTES_IN<I> >= 4), WideSideLoad<I, N>,
                               NarrowSideLoad<I, N>>>;
