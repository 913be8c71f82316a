// A transform or convolution that does not fit a tile, or that goes along records: see
// operators/fourier.h. Each leg is a kernel, whose block does LANES neighbouring butterflies of it.
// A table is one block of the operator: BLOCK_LENGTH lines, each of a value for every column.
#include "cuda/kernels/operands.cuh"
#include "cuda/kernels/rounds.cuh"
#include "generated.cuh"

constexpr swm_edge EDGE = GOES_DOWN ? RECORD_EDGE : SAMPLE_EDGE;

// A convolution of real values gives the real parts, which come first.
typedef Either<IS_REAL || IS_COMPLEX<Head::Result>, Complex, Head::Result> Result;

// One column of one table, and where it lies in the pass.
struct Sequence {
    const swm_pass_arguments &arguments;
    i64 block, other; // `other` is the sample or the row, whichever it does not run along
    u32 channel;
    bool is_live;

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

    DEVICE Spot<SWM_EDGE_VALID> spot(i64 index, i64 samples, bool is_wanted) const {
        return {arguments,
                0,
                channel,
                GOES_DOWN ? index : other,
                GOES_DOWN ? other : index,
                samples,
                is_wanted,
                is_wanted,
                nullptr};
    }

    // It is not wanted where the block has a zero.
    DEVICE Spot<SWM_EDGE_VALID> term_spot(int position) const {
        const i64 index = block * arguments.leg.input_step + arguments.leg.input_origin + position;
        const i64 length = GOES_DOWN ? arguments.records : arguments.samples;
        const bool is_zero = position >= TERMS || (HALO && index >= arguments.leg.input_stop) ||
                             (EDGE == SWM_EDGE_ZERO && (u64)index >= (u64)length);
        return spot(EDGE == SWM_EDGE_VALID ? index : edge_index<EDGE>(index, length),
                    arguments.samples, is_live && !is_zero);
    }

    DEVICE NarrowLoad<Input0> request(const Spot<SWM_EDGE_VALID> &k) const {
        const swm_input_arguments &input = arguments.inputs[0];
        NarrowLoad<Input0> load;
        load.start(input,
                   plane_start<Input0>(input, 0, channel) +
                       (k.row - input.first_record) * input.record_stride,
                   channel, k.first, k.is_wanted());
        return load;
    }

    template <class E, class T> static DEVICE auto evaluated(T x, const Spot<SWM_EDGE_VALID> &k) {
        typename E::template Loads<1> sides;
        sides.start(k);
        return E::of(Run<T, 1>{{x}}, sides, k)[0];
    }

    DEVICE Head::Result term(const NarrowLoad<Input0> &load, const Spot<SWM_EDGE_VALID> &k,
                             int position) const {
        auto x = evaluated<Head>(decoded<Input0>(load.finish()), k);
        if (HAS_TAPS)
            x = weighted(x, ::load<Tap>((const Tap *)arguments.transforms[0].taps +
                                        least(position, TERMS - 1)));
        return either(k.is_wanted(), x, Head::Result{});
    }

    template <class S, class T> DEVICE void store_in(i64 at, T x) const {
        const swm_sink_arguments &sink = arguments.sinks[S::INDEX];
        store<LEAST<sizeof(T), S::ALIGNMENT>>((T *)sink.result + at, x);
        if constexpr (S::FEEDS_PEAKS)
            if (sink.store.marks && (f64)x >= sink.store.release)
                atomic_or(sink.store.marks + (at >> 5), 1U << (at & 31));
    }

    DEVICE void give(int position, Complex y) const {
        const i64 index =
            block * arguments.leg.result_step + arguments.leg.result_origin + position;
        const bool is_wanted = GOES_DOWN
                                   ? index >= arguments.first_row && index < arguments.stop_row
                                   : !HALO || index < arguments.row_samples;
        if (!is_live || !is_wanted || position < HALO || position >= KEPT) return;
        const auto k = spot(index, arguments.row_samples, true);
        const auto row = evaluated<Tail>(same_bytes<Result>(y), k);
        const i64 at =
            ((k.row - arguments.first_row) * (HAS_CHANNELS ? arguments.channels : 1) + channel) *
                arguments.row_samples +
            k.first;
#define STORE(S) store_in<S>(at, evaluated<S::Expression>(row, k));
        SINKS(STORE)
    }
};

// Each line is turned by its number, so that both a line and a column of it lie in different banks.
template <class L> struct LegMemory {
    static constexpr u32 LANES = SWM_THREADS / L::THREADS, TURNS = LEAST<LANES, 16>;
    u32 lane;

    template <int UNIT = 1> DEVICE Complex &at(int base, int offset) const {
        return ((Complex *)shared_memory())[(base + offset) * LANES +
                                            (lane ^ ((u32)base + offset % TURNS) % TURNS)];
    }

    static DEVICE bool rereads(int) { return false; }
    DEVICE void sync() const { sync_block(); }
};

template <class L> struct Butterfly {
    static constexpr u32 LANES = LegMemory<L>::LANES, COUNT = BLOCK_LENGTH / L::LENGTH;
    // The last leg of a real transform needs the results of butterfly k beside those of -k. So half
    // of its lanes take the latter.
    static constexpr bool UNFOLDS = IS_REAL && L::IS_LAST;
    static constexpr u32 OWN_LANES = UNFOLDS ? LANES / 2 : LANES,
                         OWN_COUNT = UNFOLDS ? COUNT / 2 + 1 : COUNT;
    const swm_pass_arguments &arguments;
    i64 width, column, table;
    u32 j, k;

    DEVICE Butterfly(const swm_pass_arguments &given, u32 lane)
        : arguments(given), width(IS_ONE_WIDE ? 1 : given.leg.width) {
        const u64 number = (u64)blockIdx.x * OWN_LANES + lane % OWN_LANES, line = number / width;
        column = number - line * width;
        table = line / OWN_COUNT;
        j = (u32)(line % OWN_COUNT);
        if (lane >= OWN_LANES) j = (COUNT - j) % COUNT;
        k = j % L::DONE;
    }

    DEVICE bool is_live() const { return table < arguments.leg.tables; }
    DEVICE i64 place_of(int position) const {
        return (table * BLOCK_LENGTH + position) * width + column;
    }

    DEVICE void give(const Sequence &sequence, int r, Complex y) const {
        const int position = (j - k) * L::LENGTH + k + r * L::DONE;
        if (L::WEIGHS)
            y = weighted(y, load<Complex>((const Complex *)arguments.transforms[0].after +
                                          least(position, KEPT - 1)));
        if constexpr (L::IS_LAST)
            sequence.give(position, y);
        else if (is_live())
            store<WIDEST_UNIT<sizeof y>>((Complex *)arguments.leg.to + place_of(position), y);
    }
};

template <class L, class R>
DEVICE void unfold(const Butterfly<L> &own, const Sequence &sequence, const R &rounds,
                   const Complex *factors) {
    const LegMemory<L> mirrored = {rounds.memory.lane ^ Butterfly<L>::OWN_LANES};
    // A butterfly that is its own mirror is done twice. The second gives only the highest
    // frequency.
    const bool is_spare =
        rounds.memory.lane >= Butterfly<L>::OWN_LANES && (own.k == 0 || 2 * own.k == L::DONE);
    EACH (g, R::VALUES) {
        const int r = rounds.thread + g * L::THREADS;
        if (!rounds.has(g, L::LENGTH) || (is_spare && (r > 0 || own.k > 0))) continue;
        const int position = is_spare ? BLOCK_LENGTH : own.k + r * L::DONE,
                  back = own.k > 0 ? L::LENGTH - 1 - r
                         : r > 0   ? L::LENGTH - r
                                   : 0;
        sequence.give(position, unfolded(rounds.memory.at(r, 0), mirrored.at(back, 0),
                                         load<Complex>(factors + position)));
    }
}

template <class L, class Term = Head::Result>
DEVICE void run_leg(const swm_pass_arguments &arguments) {
    typedef Rounds<L, Complex, L::IS_INVERSE, LegMemory<L>> R;
    constexpr u32 LANES = Butterfly<L>::LANES, COUNT = Butterfly<L>::COUNT;
    // The results of a first leg's butterfly are neighbours, so threads take those in turn instead.
    constexpr bool TRANSPOSES = IS_ONE_WIDE && L::DONE == 1;
    const Complex *twiddles = (const Complex *)arguments.transforms[0].twiddles;
    const R rounds = {{threadIdx.x % LANES}, (int)(threadIdx.x / LANES), twiddles + L::INNER_AT};
    const Butterfly<L> own(arguments, rounds.memory.lane);
    const Sequence sequence(arguments, own.table, own.column);
    const auto position_of = [&](int g) {
        return (int)(own.j + (rounds.thread + g * L::THREADS) * COUNT);
    };
    typename R::Values x;
    if constexpr (L::IS_FIRST) {
        // Neighbouring real values are the parts of one.
        constexpr int PARTS = IS_REAL ? 2 : 1;
        const auto term_of = [&](int i) {
            return rounds.has(i / PARTS, L::LENGTH) ? position_of(i / PARTS) * PARTS + i % PARTS
                                                    : TERMS;
        };
        NarrowLoad<Input0> loads[R::VALUES * PARTS];
        Run<Term, R::VALUES * PARTS> terms;
        EACH (i, R::VALUES * PARTS) loads[i] = sequence.request(sequence.term_spot(term_of(i)));
        EACH (i, R::VALUES * PARTS)
            terms[i] = sequence.term(loads[i], sequence.term_spot(term_of(i)), term_of(i));
        if constexpr (IS_REAL || IS_COMPLEX<Term>)
            x = same_bytes<typename R::Values>(terms);
        else
            EACH (g, R::VALUES) x[g] = Complex{terms[g], 0};
    } else {
        Pending<Complex> loads[R::VALUES];
        EACH (g, R::VALUES)
            loads[g].start((const Complex *)arguments.leg.from + own.place_of(position_of(g)),
                           own.is_live() && rounds.has(g, L::LENGTH));
        EACH (g, R::VALUES) x[g] = loads[g].value();
        // The twiddle of a value is that of its thread times that of its place in the thread. So a
        // block reads few rows of the table, which is as large as the data.
        const Complex *outer = twiddles + L::OUTER_AT + own.k;
        const Complex first = load_or(outer + (rounds.thread - 1) * L::DONE,
                                      L::DONE > 1 && rounds.thread > 0, Complex{1, 0});
        EACH (g, L::DONE > 1 ? R::VALUES : 0) {
            if (g > 0) x[g] = twiddled<L::IS_INVERSE>(x[g], outer + (g * L::THREADS - 1) * L::DONE);
            x[g] = turned(x[g], first.re, L::IS_INVERSE ? -first.im : first.im);
        }
    }
    rounds.template run<false, TRANSPOSES || Butterfly<L>::UNFOLDS>(x);
    if constexpr (Butterfly<L>::UNFOLDS) {
        unfold(own, sequence, rounds, twiddles + UNFOLDING_AT);
    } else if constexpr (TRANSPOSES) {
        EACH (g, R::VALUES) {
            const u32 i = threadIdx.x + g * SWM_THREADS;
            if (L::LENGTH % L::THREADS && i >= LANES * L::LENGTH) break;
            const Butterfly<L> other(arguments, i / L::LENGTH);
            other.give(Sequence(arguments, other.table, 0), i % L::LENGTH,
                       LegMemory<L>{i / L::LENGTH}.at(i % L::LENGTH, 0));
        }
    } else {
        EACH (g, R::VALUES)
            if (rounds.has(g, L::LENGTH)) own.give(sequence, rounds.thread + g * L::THREADS, x[g]);
    }
}

template <class L> constexpr int RESIDENT = L::LENGTH * sizeof(Complex) / L::THREADS > 160 ? 2 : 3;

#define LEG(INDEX)                                                                                 \
    KERNEL(leg_##INDEX, SWM_THREADS, RESIDENT<Leg##INDEX>, swm_pass_arguments) {                   \
        follow_earlier_kernel();                                                                   \
        run_leg<Leg##INDEX>(arguments);                                                            \
    }
LEGS(LEG)
