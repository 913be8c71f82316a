// A transform or convolution that does not fit a tile, or that goes along records: see
// operators/fourier.h. Each leg is a kernel, whose block does LANES neighbouring butterflies of it.
// A table is one block of the operator: BLOCK_LENGTH lines, each of a value for every column.
#include "cuda/kernels/operands.cuh"
#include "cuda/kernels/rounds.cuh"
#include "generated.cuh"

constexpr swm_edge EDGE = GOES_DOWN ? RECORD_EDGE : SAMPLE_EDGE;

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

    template <class T> static DEVICE Complex as_complex(T x) {
        if constexpr (IS_COMPLEX<T>)
            return x;
        else
            return Complex{x, 0};
    }

    DEVICE Complex term(const NarrowLoad<Input0> &load, const Spot<SWM_EDGE_VALID> &k,
                        int position) const {
        Complex x = as_complex(evaluated<Head>(decoded<Input0>(load.finish()), k));
        if (HAS_TAPS)
            x = weighted(x, ::load<Tap>((const Tap *)arguments.transforms[0].taps +
                                        least(position, TERMS - 1)));
        return either(k.is_wanted(), x, Complex{});
    }

    template <class S, class T> DEVICE void store_in(i64 at, T x) const {
        const swm_sink_arguments &sink = arguments.sinks[S::INDEX];
        store<LEAST<sizeof(T), S::ALIGNMENT>>((T *)sink.result + at, x);
        if constexpr (S::FEEDS_PEAKS)
            if (sink.marks && (f64)x >= sink.release)
                atomic_or(sink.marks + (at >> 5), 1U << (at & 31));
    }

    DEVICE void give(int position, Complex y) const {
        const i64 index =
            block * arguments.leg.result_step + arguments.leg.result_origin + position;
        const bool is_wanted = GOES_DOWN
                                   ? index >= arguments.first_row && index < arguments.stop_row
                                   : !HALO || index < arguments.row_samples;
        if (!is_live || !is_wanted || position < HALO || position >= KEPT) return;
        const auto k = spot(index, arguments.row_samples, true);
        const auto row = evaluated<Tail>(y, k);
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

    DEVICE void sync() const { sync_block(); }
};

template <class L> struct Butterfly {
    static constexpr u32 LANES = LegMemory<L>::LANES, COUNT = BLOCK_LENGTH / L::LENGTH;
    const swm_pass_arguments &arguments;
    i64 width, column, table;
    u32 j, k;

    DEVICE Butterfly(const swm_pass_arguments &given, u32 lane)
        : arguments(given), width(IS_ONE_WIDE ? 1 : given.leg.width) {
        const u64 number = (u64)blockIdx.x * LANES + lane, line = number / width;
        column = number - line * width;
        table = line / COUNT;
        j = (u32)(line % COUNT);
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

template <class L> DEVICE void run_leg(const swm_pass_arguments &arguments) {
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
        const auto spot_of = [&](int g) {
            return sequence.term_spot(rounds.has(g, L::LENGTH) ? position_of(g) : TERMS);
        };
        NarrowLoad<Input0> loads[R::VALUES];
        EACH (g, R::VALUES) loads[g] = sequence.request(spot_of(g));
        EACH (g, R::VALUES) x[g] = sequence.term(loads[g], spot_of(g), position_of(g));
    } else {
        Pending<Complex> loads[R::VALUES];
        EACH (g, R::VALUES)
            loads[g].start((const Complex *)arguments.leg.from + own.place_of(position_of(g)),
                           own.is_live() && rounds.has(g, L::LENGTH));
        EACH (g, R::VALUES) {
            const int r = rounds.thread + g * L::THREADS;
            x[g] = loads[g].value();
            if (L::DONE > 1 && r > 0 && rounds.has(g, L::LENGTH))
                x[g] = twiddled<L::IS_INVERSE>(x[g],
                                               twiddles + L::OUTER_AT + (r - 1) * L::DONE + own.k);
        }
    }
    rounds.template run<false, TRANSPOSES>(x);
    if constexpr (TRANSPOSES) {
        UNROLLED_BY_4 (u32 i = threadIdx.x; i < LANES * L::LENGTH; i += SWM_THREADS) {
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
