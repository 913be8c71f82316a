// A transform or convolution that does not fit a tile, or that goes along records: see
// operators/fourier.h. Each leg is a kernel, whose block does LANES neighbouring butterflies of it.
// A table is one block of the operator: BLOCK_LENGTH lines, each of a value for every column.
#include "cuda/kernels/sequences.cuh"

// What the legs come to before the one whose results this kernel gives.
template <class L> constexpr int DONE_AT_END = L::TURNS_BACK ? 1 : L::DONE;

// A first leg's results are neighbours, so threads take those in turn: the leg TRANSPOSES. Each
// line of them is then turned by its number, so that both a line and a column lie in different
// banks. Short lines also change places, or the first round's results would share banks.
template <class L> struct LegMemory {
    static constexpr u32 LANES = SWM_THREADS / L::THREADS, TURNS = LEAST<LANES, 16>;
    static constexpr bool TRANSPOSES =
        IS_ONE_WIDE && DONE_AT_END<L> == 1 && !(IS_REAL && L::IS_LAST);
    static constexpr u32 LINE_BYTES = LANES * sizeof(Complex),
                         SPREAD = L::TURNS_BACK && LINE_BYTES < SWM_BANKS_BYTES
                                      ? SWM_BANKS_BYTES / LINE_BYTES
                                      : 1,
                         PERIOD = SPREAD > 1 ? L::RADICES[0] * SPREAD : 1;
    u32 lane;

    template <int UNIT = 1, bool IS_RESULT = false> DEVICE Complex &at(int base, int offset) const {
        const u32 turn = TRANSPOSES && IS_RESULT ? ((u32)base + offset % TURNS) % TURNS : 0;
        const u32 near = base + offset % PERIOD, line = near ^ near * SPREAD / PERIOD % SPREAD;
        return ((Complex *)shared_memory() +
                (int)(line * LANES + (lane ^ turn)))[offset / (int)PERIOD * (int)(PERIOD * LANES)];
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

    // Of a table between two legs: the values from `position` on that lie GAP apart.
    template <int GAP> DEVICE auto walk(const void *tables, int position) const {
        return Walker<IS_ONE_WIDE>{(const Complex *)tables +
                                       (table * BLOCK_LENGTH + position) * width + column,
                                   GAP * width * (i64)sizeof(Complex)};
    }
};

template <class L>
DEVICE Complex weighed(const swm_pass_arguments &arguments, Complex y, int position, int offset) {
    if (!L::WEIGHS) return y;
    const Complex *after = (const Complex *)arguments.transforms[0].after + position;
    return weighted(y, load_or(after + offset, position + offset < KEPT, Complex{}));
}

template <class L, class R>
DEVICE void unfold(const Butterfly<L> &own, const Sequence &sequence, const R &rounds,
                   const Complex *factors) {
    const LegMemory<L> mirrored = {rounds.memory.lane ^ Butterfly<L>::OWN_LANES};
    // A butterfly that is its own mirror is done twice. The second gives only the highest
    // frequency.
    const bool is_spare =
        rounds.memory.lane >= Butterfly<L>::OWN_LANES && (own.k == 0 || 2 * own.k == L::DONE);
    constexpr int GAP = L::THREADS * L::DONE;
    const int position = is_spare ? BLOCK_LENGTH : own.k + rounds.thread * L::DONE;
    Giver<GAP> giver(sequence, position);
    EACH (g, R::VALUES) {
        const bool is_wanted =
            rounds.has(g, L::LENGTH) && (!is_spare || (g == 0 && rounds.thread == 0 && own.k == 0));
        const int r = rounds.has(g, L::LENGTH) ? rounds.thread + g * L::THREADS : 0,
                  back = own.k > 0 ? L::LENGTH - 1 - r
                         : r > 0   ? L::LENGTH - r
                                   : 0;
        giver.give(g,
                   unfolded(rounds.memory.at(r, 0), mirrored.at(back, 0),
                            load_or(factors + position + g * GAP, is_wanted, Complex{})),
                   is_wanted);
    }
}

// The results of the block's butterflies follow each other. Only a leg that is a whole transform
// can be the last or have weights, and each of its butterflies is then a table.
template <class L> DEVICE void give_in_turn(const swm_pass_arguments &arguments) {
    constexpr int LANES = Butterfly<L>::LANES, SKIPPED = L::IS_LAST ? HALO : 0,
                  BLOCKS = L::IS_LAST && PAIRS_BLOCKS ? 2 : 1,
                  IN_BLOCK = L::IS_LAST ? KEPT - HALO : L::LENGTH, EACH_GIVES = BLOCKS * IN_BLOCK,
                  TURNS = (LANES * EACH_GIVES + SWM_THREADS - 1) / SWM_THREADS;
    const i64 first = (i64)blockIdx.x * LANES;
    const u32 count =
        (u32)least<i64>(arguments.leg.tables * Butterfly<L>::COUNT - first, LANES) * EACH_GIVES;
    const auto result = [&](int g) {
        const u32 i = least<u32>(threadIdx.x + g * SWM_THREADS, LANES * EACH_GIVES - 1),
                  r = SKIPPED + i % IN_BLOCK;
        const Complex y = LegMemory<L>{i / EACH_GIVES}.template at<1, true>(r, 0);
        return weighed<L>(arguments, i / IN_BLOCK % BLOCKS ? Complex{y.im, 0} : y, r, 0);
    };
    if constexpr (L::IS_LAST) {
        const Sequence sequence(arguments, first, 0);
        Giver<SWM_THREADS, 0, SKIPPED + LANES * EACH_GIVES> giver(sequence, SKIPPED + threadIdx.x);
        EACH (g, TURNS) giver.give(g, result(g), threadIdx.x + g * SWM_THREADS < count);
    } else {
        Complex *const to = (Complex *)arguments.leg.to + first * EACH_GIVES + threadIdx.x;
        EACH (g, TURNS)
            store_if<WIDEST_UNIT<sizeof(Complex)>>(threadIdx.x + g * SWM_THREADS < count,
                                                   to + g * SWM_THREADS, result(g));
    }
}

template <class L, class R>
DEVICE void give_own(const Butterfly<L> &own, const Sequence &sequence, const R &rounds,
                     const typename R::Values &x) {
    constexpr int DONE = DONE_AT_END<L>, GAP = L::THREADS * DONE;
    const int k = own.j % DONE, position = (own.j - k) * L::LENGTH + k + rounds.thread * DONE;
    if constexpr (L::IS_LAST) {
        Giver<GAP> giver(sequence, position);
        EACH (g, R::VALUES)
            giver.give(g, weighed<L>(own.arguments, x[g], position, g * GAP),
                       rounds.has(g, L::LENGTH));
        if constexpr (PAIRS_BLOCKS) {
            const Sequence second = sequence.second();
            Giver<GAP> other(second, position);
            EACH (g, R::VALUES) other.give(g, Complex{x[g].im, 0}, rounds.has(g, L::LENGTH));
        }
    } else {
        auto to = own.template walk<GAP>(own.arguments.leg.to, position);
        EACH (g, R::VALUES)
            store_if<WIDEST_UNIT<sizeof(Complex)>>(
                own.is_live() && rounds.has(g, L::LENGTH), to.next(),
                weighed<L>(own.arguments, x[g], position, g * GAP));
    }
}

template <class L, class Term = Head::Result>
DEVICE void run_leg(const swm_pass_arguments &arguments) {
    typedef Rounds<L, Complex, L::IS_INVERSE || L::TURNS_BACK, LegMemory<L>> R;
    constexpr int LANES = Butterfly<L>::LANES, COUNT = Butterfly<L>::COUNT,
                  GAP = L::THREADS * COUNT;
    const Complex *twiddles = (const Complex *)arguments.transforms[0].twiddles;
    const R rounds = {{threadIdx.x % LANES}, (int)(threadIdx.x / LANES), twiddles + L::INNER_AT};
    const Butterfly<L> own(arguments, rounds.memory.lane);
    const Sequence sequence(arguments, own.table, own.column);
    const int position = own.j + rounds.thread * COUNT;
    typename R::Values x;
    if constexpr (L::IS_FIRST) {
        // Neighbouring real values are the parts of one.
        constexpr int PARTS = IS_REAL ? 2 : 1;
        const auto terms = terms_of<R::VALUES, PARTS, GAP * PARTS>(sequence, position * PARTS);
        if constexpr (IS_REAL || IS_COMPLEX<Term>) {
            x = same_bytes<typename R::Values>(terms);
        } else {
            Run<Term, R::VALUES> later = {};
            if (PAIRS_BLOCKS) later = terms_of<R::VALUES, 1, GAP>(sequence.second(), position);
            EACH (g, R::VALUES) x[g] = Complex{terms[g], later[g]};
        }
    } else {
        Pending<Complex> loads[R::VALUES];
        auto from = own.template walk<GAP>(arguments.leg.from, position);
        EACH (g, R::VALUES) loads[g].start(from.next(), own.is_live() && rounds.has(g, L::LENGTH));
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
    if constexpr (L::TURNS_BACK) {
        const Rounds<L, Complex, false, LegMemory<L>> forwards = {rounds.memory, rounds.thread,
                                                                  rounds.twiddles};
        forwards.template run<false, false>(x);
        const Complex *spectrum = (const Complex *)arguments.transforms[0].after + position;
        EACH (g, R::VALUES) x[g] = weighted(x[g], load<Complex>(spectrum + g * GAP));
    }
    rounds.template run<false, LegMemory<L>::TRANSPOSES || Butterfly<L>::UNFOLDS>(x);
    if constexpr (Butterfly<L>::UNFOLDS)
        unfold(own, sequence, rounds, twiddles + UNFOLDING_AT);
    else if constexpr (LegMemory<L>::TRANSPOSES)
        give_in_turn<L>(arguments);
    else
        give_own(own, sequence, rounds, x);
}

template <class L> constexpr int RESIDENT = L::HELD * sizeof(Complex) > 160 ? 2 : 3;

#define LEG(INDEX)                                                                                 \
    KERNEL(leg_##INDEX, SWM_THREADS, RESIDENT<Leg##INDEX>, swm_pass_arguments) {                   \
        follow_earlier_kernel();                                                                   \
        run_leg<Leg##INDEX>(arguments);                                                            \
    }
LEGS(LEG)
