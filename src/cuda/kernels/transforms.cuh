// Transforms and convolutions of a tile's rows, and the frames that may feed them. A row's threads
// hold its values in just the order that kernels/rounds.cuh wants.
#pragma once

#include "cuda/kernels/rounds.cuh"
#include "cuda/kernels/source.cuh"

// With narrow values, a block that has a single row spends most of its time on arithmetic, and
// would then wait for memory. So it asks for the row that it, or its successor, will read next.
constexpr bool FETCHES_AHEAD = DOWN == 1 && !HAS_FRAMES && Input0::IS_READ && ADJOIN_IN<Input0> &&
                               STORED_BYTES < sizeof(Headed);

// A block that steps down the rows would keep every twiddle and tap in registers, and spill those
// that do not fit. So it reads the twiddles again from this round on; at 0, the taps too.
constexpr bool IS_CROWDED = RESIDENT > 2 ? TAKES_PAIRS || !FETCHES_AHEAD
                                         : RESIDENT == 2 && GROUPS >= (TAKES_PAIRS ? 64 : 32);
constexpr int FIRST_REREAD_ROUND = !STEPS_DOWN ? 99 : IS_CROWDED ? 0 : 2;

// A gap after each line of banks keeps a butterfly's neighbours from asking for the same one.
template <class P> struct RowMemory {
    typedef typename P::Complex C;
    static constexpr bool HAS_GAPS = PADS && P::WANTS_GAPS;
    static constexpr int LINE = SWM_BANKS_BYTES / sizeof(C),
                         PITCH = P::LENGTH + (HAS_GAPS ? P::LENGTH / LINE : 0);
    C *const area = exchange_area<C, DOWN * PITCH>();

    static DEVICE int padded(int index) {
        return HAS_GAPS ? index + (int)((u32)index / LINE) : index;
    }

    // Where it can, it leaves a constant to add to the address.
    template <int UNIT = 1, bool = false> DEVICE C &at(int base, int offset) const {
        const bool splits = !HAS_GAPS || (offset % LINE == 0 && P::LENGTH % ACROSS == 0) ||
                            (offset < UNIT && (LINE % UNIT == 0 || UNIT % LINE == 0));
        const int first = thread_down() * PITCH + padded(splits ? base : base + offset);
        return (area + opaque(first))[splits ? padded(offset) : 0];
    }

    static DEVICE bool rereads(int round) { return round >= FIRST_REREAD_ROUND; }
    DEVICE void sync() const { ACROSS <= SWM_WARP ? sync_warp() : sync_block(); }
};

template <class P> struct RowTransform {
    typedef typename P::Complex C;
    template <bool IS_INVERSE> using RoundsOf = Rounds<P, C, IS_INVERSE, RowMemory<P>>;
    typedef typename RoundsOf<false>::Values Values;
    static constexpr int VALUES = RoundsOf<false>::VALUES;
    const swm_transform_arguments &arguments;

    template <bool IS_INVERSE> DEVICE RoundsOf<IS_INVERSE> rounds() const {
        return {{}, thread_across(), (const C *)arguments.twiddles};
    }

    typedef Order<ACROSS, P::TERM_SPAN> Terms;
    typedef Order<ACROSS, P::RESULT_SPAN> Results;

    static DEVICE bool is_below(int offset, int count) {
        return offset < count && (offset + ACROSS <= count || thread_across() + offset < count);
    }

    template <class T> static DEVICE const T *entry(const void *table, int offset) {
        return (const T *)table + (offset_base(thread_across()) + offset);
    }

    // `x` has the values in the order of input_position.
    DEVICE C term(const Tile<C> &x, int g) const {
        const int offset = Terms::offset(g);
        if (!is_below(offset, P::TERMS)) return C{};
        if constexpr (P::HAS_TAPS)
            return weighted(x[0][g][0], from_table(entry<typename P::Tap>(arguments.taps, offset),
                                                   FIRST_REREAD_ROUND == 0));
        return x[0][g][0];
    }

    DEVICE C term(const Tile<Real<C>> &x, int g) const {
        const int offset = Terms::offset(g);
        if (!is_below(offset, (P::TERMS + 1) / 2)) return C{};
        C pair = {x[0][least(2 * g, GROUPS - 1)][0], x[0][least(2 * g + 1, GROUPS - 1)][0]};
        if constexpr (P::HAS_TAPS) {
            const C taps = from_table(entry<C>(arguments.taps, offset), FIRST_REREAD_ROUND == 0);
            pair = C{pair.re * taps.re, pair.im * taps.im};
        }
        return C{pair.re, P::TERMS % 2 == 0 || is_below(offset, P::TERMS / 2) ? pair.im : 0};
    }

    DEVICE C finished(C y, int g) const {
        if (P::HAS_AFTER && is_below(Results::offset(g), P::KEPT))
            return weighted(y,
                            from_table(entry<C>(arguments.after, Results::offset(g)), STEPS_DOWN));
        return y;
    }

    DEVICE Tile<C> of(const Tile<C> &x) const {
        Values values;
        EACH (g, VALUES) values[g] = term(x, g);
        rounds<P::IS_INVERSE>().template run<false, false>(values);
        Tile<C> y = {};
        EACH (g, VALUES) y[0][g][0] = finished(values[g], g);
        return y;
    }

    // Neighbouring samples are the parts of one value.
    DEVICE Tile<C> of(const Tile<Real<C>> &x) const {
        const RowMemory<P> memory;
        Values values;
        EACH (g, VALUES) values[g] = term(x, g);
        // If the results end in their own threads, only their mirrors have to be read.
        constexpr bool KEEPS = RoundsOf<false>::ENDS_EVENLY;
        rounds<false>().template run<false, !KEEPS>(values);
        if (KEEPS) rounds<false>().put_values(values);
        Tile<C> y = {};
        EACH_GROUP (g) {
            const int offset = Results::offset(g), k = thread_across() + offset;
            if (!is_below(offset, P::KEPT)) continue;
            const bool is_last = offset + ACROSS > P::LENGTH,
                       is_end = (g == 0 && k == 0) || (is_last && k == P::LENGTH);
            const C own = is_last ? memory.at(is_end ? 0 : k, 0)
                          : KEEPS ? values[least(g, VALUES - 1)]
                                  : memory.at(thread_across(), offset);
            // The same place both ways, but the second has a constant offset.
            const C mirror = g == 0 || is_last
                                 ? memory.at(is_end ? 0 : P::LENGTH - k, 0)
                                 : memory.at(ACROSS - thread_across(), P::LENGTH - ACROSS - offset);
            y[0][g][0] =
                unfolded(own, mirror,
                         from_table(entry<C>(arguments.twiddles, offset) + P::LENGTH, STEPS_DOWN));
        }
        return y;
    }

    // It is circular, so the tile's first COLUMN_HALO positions give no results. Real values are
    // taken two blocks at once: the second, LATER groups on, as the imaginary parts.
    template <class T> DEVICE Tile<T> convolved(const Source &source, Tile<T> x) const {
        constexpr int LATER = GROUPS - VALUES;
        // Under a branch, these tests keep out of the way of the loads.
        if (source.live.first > 0 || source.live.stop < TILE_COLUMNS)
            EACH_GROUP (g)
                if (!source.live.has(run_position(g))) x[0][g][0] = T{};
        const auto at = [&](int g) { return x[0][g][0]; };
        Values values;
        EACH (g, VALUES) {
            if constexpr (IS_COMPLEX<T>)
                values[g] = at(g);
            else
                values[g] = C{at(g), LATER > 0 ? at(g + LATER) : 0};
        }
        rounds<false>().template run<false, false>(values);
        EACH (g, VALUES) values[g] = finished(values[g], g);
        rounds<true>().template run<false, false>(values);
        if constexpr (IS_COMPLEX<T>) {
            return same_bytes<Tile<T>>(values);
        } else {
            Tile<T> y;
            EACH (g, VALUES) y[0][g + LATER][0] = values[g].im;
            EACH (g, VALUES) y[0][g][0] = values[g].re;
            return y;
        }
    }
};

// Of a thread's value g, before the first transform. A real one takes neighbours in pairs.
DEVICE int input_offset(int g) {
    typedef Order<ACROSS, TERM_SPAN> Terms;
    return TAKES_PAIRS ? 2 * Terms::offset(g / 2) + g % 2 : Terms::offset(g);
}
DEVICE int input_position(int g, int across = thread_across()) {
    return across * (TAKES_PAIRS ? 2 : 1) + input_offset(g);
}

// Reads the records, or the frames. Each of those is read from where it lies, so that frames which
// overlap share their values in the cache.
struct BlockSource {
    static constexpr bool LOADS_PAIRS = TAKES_PAIRS && PAIRS_ARE_ALIGNED;
    const Source &source;
    const Place &place = source.place;
    const swm_pass_arguments &arguments = source.arguments;

    struct Start {
        i64 record, sample;
    };

    DEVICE Start start_of(i64 row) const {
        if (!HAS_FRAMES) return {row, 0};
        if (CUTS_RECORDS) return {row * arguments.frame_step, 0};
        const i64 record = (i64)((u64)row / (u64)arguments.frames_in_record);
        return {record, (row - record * arguments.frames_in_record) * arguments.frame_step};
    }

    DEVICE i64 length() const { return HAS_FRAMES ? arguments.middle_samples : arguments.samples; }

    DEVICE void fetch_ahead() const {
        const i64 row = place.row + (STEPS_DOWN ? 1 : arguments.wave);
        if (threadIdx.x == 0 && row < (STEPS_DOWN ? place.stop_row : arguments.stop_row))
            fetch_to_cache(source.inner_line(row, 0, true).start, (u32)length() * STORED_BYTES);
    }

    // The values of the thread that stands so far across its row.
    DEVICE Tile<Headed> read(int across) const {
        if constexpr (FETCHES_AHEAD) fetch_ahead();
        const i64 column = TRANSFORMS ? 0 : place.column;
        const Span columns = span<false, Sample>(column, 0, length(), TILE_COLUMNS);
        Line lines[ROWS][GROUPS];
        i64 samples[ROWS][GROUPS];
        NarrowLoad<Input0> loads[ROWS][GROUPS];
        Pending<Run<Stored, 2>> pairs[ROWS][GROUPS];
        EACH_ROW (r) {
            // Threads with no row read the last one again, which saves a test on each load.
            const Start start = start_of(least(place.row + row_position(r), place.stop_row - 1));
            const i64 first = column + offset_base(input_position(0, across));
            EACH_GROUP (g) {
                const bool is_wanted = g < FULL_LOADS || columns.has(input_position(g, across));
                const Line &line = lines[r][g] =
                    CUTS_RECORDS
                        ? source.inner_line(start.record + first, input_offset(g), is_wanted)
                        : source.inner_line(start.record, 0, is_wanted);
                samples[r][g] = CUTS_RECORDS ? 0 : start.sample + first + input_offset(g);
                if (!LOADS_PAIRS)
                    loads[r][g] = source.request_value(line, samples[r][g]);
                else if (g % 2 == 0)
                    pairs[r][g].start(line.start + samples[r][g] * STORED_BYTES, is_wanted);
            }
        }

        Tile<Headed> x;
        EACH_ROW (r)
            EACH_GROUP (g)
                x[r][g][0] = source.through_head(LOADS_PAIRS ? pairs[r][g & ~1].value()[g % 2]
                                                             : loads[r][g].finish(),
                                                 lines[r][g], samples[r][g],
                                                 g >= FULL_LOADS ? UNKNOWN
                                                 : CUTS_RECORDS  ? 0
                                                                 : input_offset(g));
        return x;
    }
};

// Where each row of threads has a channel, those are neighbours in memory. For a warp to read
// neighbours, threads load as if they stood ACROSS x DOWN, and then hand the values over.
template <bool HANDS_OVER = STACKING == SWM_STACK_CHANNELS>
DEVICE Tile<Headed> terms_of_rows(const Source &source) {
    if constexpr (!HANDS_OVER) {
        return BlockSource{source}.read(thread_across());
    } else {
        const u32 down = threadIdx.x % DOWN, across = threadIdx.x / DOWN;
        Place place = source.place;
        place.channel = least(place.channel / DOWN * DOWN + down, place.channels() - 1);
        place.is_past_last_plane = false;
        Tile<Headed> x = BlockSource{Source(place)}.read((int)across);
        Headed *const area = exchange_area<Headed, HANDS_OVER * GROUPS * SWM_THREADS>();
        // Each warp's values are turned to other banks.
        const auto slot = [&](u32 thread) { return area + (thread ^ thread / SWM_WARP * 4); };
        sync_block();
        EACH_GROUP (g) slot(down * ACROSS + across)[g * SWM_THREADS] = x[0][g][0];
        sync_block();
        EACH_GROUP (g) x[0][g][0] = slot(threadIdx.x)[g * SWM_THREADS];
        return x;
    }
}

template <class P, class T> DEVICE auto transformed(const Place &place, const Tile<T> &x) {
    // Warps that transform on their own must not overtake those that still use the area for a sink,
    // or for a transform of another length.
    if constexpr (ACROSS <= SWM_WARP && (STEPS_DOWN || STEPS_ACROSS || P::INDEX > 0)) sync_block();
    return RowTransform<P>{place.arguments.transforms[P::INDEX]}.of(x);
}

// The results of a pass's frames and transforms.
template <class First = Transform0, class Second = Transform1>
DEVICE auto blocks_of(Source &source) {
    const Place &place = source.place;
    const auto x = [&] {
        if constexpr (First::LENGTH == 0)
            return terms_of_rows(source);
        else
            return transformed<First>(place, terms_of_rows(source));
    }();
    if constexpr (Second::LENGTH == 0) {
        return x;
    } else {
        return transformed<Second>(
            place, evaluated<Middle>(x, [&](int r, int g) {
                const Sample samples = (Sample)place.arguments.middle_samples;
                const int position = HAS_FRAMES
                                         ? input_position(g)
                                         : thread_across() + RowTransform<Second>::Terms::offset(g);
                return Spot<SWM_EDGE_VALID>{
                    place.arguments, place.batch, place.channel,    place.row + row_position(r),
                    position,        samples,     place.has_row(r), position < samples,
                    nullptr};
            }));
    }
}
