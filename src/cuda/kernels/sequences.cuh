// How the first leg of a transform reads its terms, and how the last one gives its results.
#pragma once

#include "cuda/kernels/rounds.cuh"
#include "cuda/kernels/single_values.cuh"

constexpr swm_edge EDGE = GOES_DOWN ? RECORD_EDGE : SAMPLE_EDGE;

// A convolution of real values gives the real parts, which come first.
typedef Either<IS_REAL || IS_COMPLEX<Head::Result>, Complex, Head::Result> Result;

// One column of one table, and where it lies in the pass.
struct Sequence {
    const swm_pass_arguments &arguments;
    i64 block, other; // `other` is the sample or the row, whichever it does not run along
    u32 channel;
    bool is_live;
    int later = 0; // how far along the axis it lies from its table's first block

    DEVICE Sequence(const swm_pass_arguments &given, i64 table, i64 column)
        : arguments(given), is_live(table < given.leg.tables) {
        const u64 number = given.leg.first_table + (is_live ? table : 0),
                  line = GOES_DOWN ? 0
                         : HALO    ? number / given.leg.blocks
                                   : number;
        block = GOES_DOWN ? number : HALO ? number - line * given.leg.blocks : 0;
        channel = !HAS_CHANNELS
                      ? 0
                      : (u32)(GOES_DOWN ? (u64)column / given.samples : line % given.channels);
        other = GOES_DOWN ? column - channel * given.samples
                          : given.first_row + (HAS_CHANNELS ? line / given.channels : line);
    }

    // Where a table PAIRS_BLOCKS, the one in its imaginary parts.
    DEVICE Sequence second() const {
        Sequence other = *this;
        other.later = KEPT - HALO;
        return other;
    }

    DEVICE Spot<SWM_EDGE_VALID> spot(i64 index, i64 samples, bool is_wanted) const {
        return {arguments,
                0,
                channel,
                GOES_DOWN ? index : other,
                (Sample)(GOES_DOWN ? other : index),
                (Sample)samples,
                is_wanted,
                is_wanted,
                nullptr};
    }
};

// The offsets from a thread's first position that lie within some bounds, which may be far off.
struct Offsets {
    u32 first, count;

    DEVICE Offsets(i64 from, i64 to)
        : first((u32)clamped(from, 0, 1 << 30)), count((u32)clamped(to, first, 1 << 30) - first) {}
    DEVICE bool has(int offset) const { return offset - first < count; }
};

// A thread's terms: COUNT sets of PARTS neighbours, which begin at `position` and lie GAP apart.
// Positions below GAP make up the first set of all threads. The block has zeros from TERMS on.
template <int COUNT, int PARTS, int GAP, class Term = Head::Result>
DEVICE Run<Term, COUNT * PARTS> terms_of(const Sequence &sequence, int position) {
    const swm_pass_arguments &arguments = sequence.arguments;
    const swm_input_arguments &input = arguments.inputs[0];
    const i64 first = sequence.block * arguments.leg.input_step + arguments.leg.input_origin +
                      sequence.later + position,
              length = GOES_DOWN ? arguments.records : arguments.samples;
    i64 stop = TERMS - position;
    if (HALO) stop = least(stop, arguments.leg.input_stop - first);
    if (EDGE == SWM_EDGE_ZERO) stop = least(stop, length - first);
    const Offsets read(EDGE == SWM_EDGE_ZERO ? -first : 0, stop);
    const auto offset_of = [](int i) { return i / PARTS * GAP + i % PARTS; };
    // A sequence that is not live reads the first table's terms, to no purpose but no harm.
    const auto has = [&](int i) {
        if (!HALO && EDGE == SWM_EDGE_VALID && (i / PARTS + 1) * GAP <= TERMS) return true;
        return offset_of(i) < TERMS && read.has(offset_of(i));
    };
    const auto spot_of = [&](int i) {
        const i64 index = first + offset_of(i);
        return sequence.spot(EDGE == SWM_EDGE_VALID ? index : edge_index<EDGE>(index, length),
                             arguments.samples, has(i));
    };

    NarrowLoad<Input0> loads[COUNT * PARTS];
    if constexpr (Input0::IS_PACKED || (EDGE != SWM_EDGE_VALID && EDGE != SWM_EDGE_ZERO)) {
        EACH (i, COUNT * PARTS) {
            const auto k = spot_of(i);
            loads[i].start(input, record_of(k), k.channel, k.first, has(i));
        }
    } else {
        const auto k = sequence.spot(first, arguments.samples, true);
        const i64 stride = GOES_DOWN ? input.record_stride : sample_stride<Input0>(input);
        Walker<(!GOES_DOWN && Input0::SAMPLE_STRIDE > 0)> from = {
            record_of(k) + k.first * sample_stride<Input0>(input), GAP * stride};
        EACH (g, COUNT) {
            const char *set = from.next();
            EACH (p, PARTS)
                loads[g * PARTS + p].start(input, set + p * stride, 0, 0, has(g * PARTS + p));
        }
    }
    const Tap *taps = (const Tap *)arguments.transforms[0].taps + position;
    Run<Term, COUNT * PARTS> terms;
    EACH (i, COUNT * PARTS) {
        auto x = evaluated<Head>(decoded<Input0>(loads[i].finish()), spot_of(i));
        if (HAS_TAPS) x = weighted(x, load_or(taps + offset_of(i), has(i), Tap{}));
        terms[i] = either(has(i), x, Term{});
    }
    return terms;
}

// Takes a thread's results in turn, which begin at `position` and lie GAP apart. Positions below
// GAP make up the first result of all threads. Those from FROM up to TO are kept.
template <int GAP, int FROM = HALO, int TO = KEPT> struct Giver {
    const Sequence &sequence;
    const swm_pass_arguments &arguments;
    const i64 first, pitch;
    const Offsets kept;
#define PLACE(S) Walker<!GOES_DOWN> to_##S;
    SINKS(PLACE)

    DEVICE Giver(const Sequence &given, int position)
        : sequence(given), arguments(given.arguments),
          first(given.block * arguments.leg.result_step + arguments.leg.result_origin +
                given.later + position),
          pitch((HAS_CHANNELS ? arguments.channels : 1) * arguments.row_samples),
          kept(GOES_DOWN ? most<i64>(FROM - position, arguments.first_row - first)
                         : FROM - position,
               !given.is_live ? 0
               : GOES_DOWN    ? least<i64>(TO - position, arguments.stop_row - first)
               : HALO         ? least<i64>(TO - position, arguments.row_samples - first)
                              : TO - position) {
        const auto k = given.spot(first, arguments.row_samples, true);
        const i64 at =
            (k.row - arguments.first_row) * pitch + k.channel * arguments.row_samples + k.first;
#define BEGIN(S)                                                                                   \
    to_##S = {(S::Input *)arguments.sinks[S::INDEX].result + at,                                   \
              (GOES_DOWN ? pitch : 1) * GAP * (i64)sizeof(S::Input)};
        SINKS(BEGIN)
    }

    DEVICE void give(int g, Complex y, bool is_wanted = true) {
        is_wanted &= g * GAP < TO && (g + 1) * GAP > FROM && kept.has(g * GAP);
        const auto k = sequence.spot(first + g * GAP, arguments.row_samples, is_wanted);
        const auto row = evaluated<Tail>(same_bytes<Result>(y), k);
#define STORE(S)                                                                                   \
    store_value<S>(arguments, to_##S.next(), evaluated<S::Expression>(row, k), is_wanted);
        if (g * GAP < TO) {
            SINKS(STORE)
        }
    }
};
