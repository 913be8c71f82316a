// A filter whose results overlap a lot, along one sequence: the samples, or records of one sample.
// Its inputs go through the Head once, into shared memory, sorted by their place within a step.
// Each such phase is a filter in steps of 1, of which a thread works out RUN neighbouring results,
// so that a loaded value and a loaded tap each serve them all.
#pragma once

#include "cuda/kernels/fir.cuh"

template <class S> struct StagedFir {
    typedef typename S::Work Work;
    typedef Real<Work> Tap;
    static constexpr bool GOES_DOWN = IS_SAME<S, AlongRecords>;
    static constexpr int RUN = GOES_DOWN ? ROWS : WIDTH, THREADS = GOES_DOWN ? DOWN : ACROSS;
    static constexpr int STEP = S::STAGED_STEP, TAPS = S::STAGED_TERMS, DEPTH = TAPS / STEP;
    static constexpr int PIECE = LEAST<RUN, 16 / sizeof(Work)>,
                         RUN_PITCH = (RUN / PIECE | 1) * PIECE;
    static constexpr int PITCH = SWM_PHASE_PITCH(THREADS, RUN, RUN / PIECE, DEPTH) * PIECE,
                         TAP_PITCH = (DEPTH / RUN + 1) * RUN;
    static constexpr int TAP_BYTES = (STEP * TAP_PITCH * sizeof(Tap) + 15) / 16 * 16;
    // Sums of few terms are added to the total, which keeps its rounding small.
    static constexpr int CHUNKS_IN_SUM = 64 / RUN;
    const Source &source;
    const int thread = GOES_DOWN ? thread_down() : thread_across();
    char *const area =
        exchange_area<char, TAP_BYTES + SWM_THREADS / THREADS * STEP * PITCH * sizeof(Work)>();
    Tap *const taps = (Tap *)area;
    Work *const terms = (Work *)(area + TAP_BYTES) + (GOES_DOWN ? 0 : thread_down() * STEP * PITCH);

    DEVICE const swm_operator_arguments &filter() const {
        return GOES_DOWN ? source.arguments.along_records : source.arguments.along_samples;
    }

    static DEVICE int place_of(u32 phase, u32 nth) {
        return (int)(phase * PITCH + nth + nth / RUN * (RUN_PITCH - RUN));
    }

    // The terms from index `first` on, as far as their positions are `inner`.
    DEVICE void stage_inner(i64 first, Span inner) const {
        // If a few threads rest, the others each keep to one phase, and need not divide.
        constexpr int BUSY = THREADS % STEP <= THREADS / 8 ? THREADS - THREADS % STEP : THREADS;
        // Few threads fit a multiprocessor, so each needs many loads in flight.
        constexpr int LOADS = ((THREADS * RUN - 1) * STEP + TAPS + BUSY - 1) / BUSY;
        constexpr int MOST = sizeof(Head::Loads<1>) > 1 ? 10 : LEAST<26, 104 / STORED_BYTES>;
        constexpr int ROUNDS = (LOADS + MOST - 1) / MOST, IN_FLIGHT = (LOADS + ROUNDS - 1) / ROUNDS;
        const u32 count = most(inner.stop - inner.first, 0);
        ROLLED (int done = thread; done < inner.stop && thread < BUSY; done += IN_FLIGHT * BUSY) {
            const auto is_wanted = [&](int i) {
                return (u32)(done - inner.first + i * BUSY) < count;
            };
            const auto line = [&](int i) {
                return GOES_DOWN ? source.inner_line(first + done, i * BUSY, is_wanted(i))
                                 : source.row_line(0);
            };
            const auto sample = [&](int i) { return GOES_DOWN ? 0 : first + done + i * BUSY; };
            NarrowLoad<Input0> loads[IN_FLIGHT];
            EACH (i, IN_FLIGHT) loads[i] = source.request_value(line(i), sample(i), is_wanted(i));
            // Under the condition, the compiler would work out each place from the start.
            const int own = opaque(place_of((u32)done % STEP, (u32)done / STEP));
            EACH (i, IN_FLIGHT) {
                const u32 at = done + i * BUSY;
                const int place =
                    BUSY % (STEP * RUN) == 0
                        ? own + place_of(0, i * BUSY / STEP)
                        : opaque(BUSY % STEP ? place_of(at % STEP, at / STEP)
                                             : place_of((u32)thread % STEP,
                                                        (u32)done / STEP + i * (BUSY / STEP)));
                const Work x = source.through_head(loads[i].finish(), line(i), sample(i));
                if (is_wanted(i)) terms[place] = x;
            }
        }
    }

    // The others of the `count`, which lie past an end of the axis.
    DEVICE void stage_outer(i64 first, Span inner, int count) const {
        const int inside = most(inner.stop - inner.first, 0);
        ROLLED (int i = thread; i < count - inside; i += THREADS) {
            const u32 at = i < inner.first ? i : i + inside;
            Work x = {};
            if ((GOES_DOWN ? RECORD_EDGE : SAMPLE_EDGE) != SWM_EDGE_ZERO)
                x = GOES_DOWN ? source.value(source.line(first + at, 0, true), 0)
                              : source.value(source.row_line(0), source.safe_sample(first + at));
            terms[place_of(at % STEP, at / STEP)] = x;
        }
    }

    // Takes COUNT taps. `x` holds the RUN values from the first one's on, and moves on by RUN.
    template <int COUNT>
    static DEVICE void add_chunk(Run<Work, RUN> &sums, Run<Work, RUN> &x, const Work *next,
                                 const Tap *from, bool has_last) {
        const auto weights = get<Run<Tap, RUN>>(from);
        const auto later = get<Run<Work, RUN>>(next);
        EACH (k, COUNT)
            if (k + 1 < COUNT || has_last)
                EACH (u, RUN)
                    sums[u] = plus_product(
                        sums[u], u + k < RUN ? x[(u + k) % RUN] : later[(u + k) % RUN], weights[k]);
        x = later;
    }

    DEVICE Run<Work, RUN> phase_sums(int phase) const {
        const Work *values = terms + phase * PITCH + thread * RUN_PITCH;
        const Tap *weights = taps + phase * TAP_PITCH;
        Run<Work, RUN> x = get<Run<Work, RUN>>(values), total = {};
        ROLLED (int first = 0; first < DEPTH / RUN; first += CHUNKS_IN_SUM) {
            Run<Work, RUN> sums = {};
            UNROLLED_BY_4 (int chunk = first; chunk < least(first + CHUNKS_IN_SUM, DEPTH / RUN);
                           chunk++)
                add_chunk<RUN>(sums, x, values + (chunk + 1) * RUN_PITCH, weights + chunk * RUN,
                               true);
            total = combined<SWM_SUM>(total, sums);
        }
        // The first phases have one tap more.
        add_chunk<DEPTH % RUN + 1>(total, x, values + (DEPTH / RUN + 1) * RUN_PITCH,
                                   weights + DEPTH / RUN * RUN, phase < TAPS % STEP);
        return total;
    }

    DEVICE Tile<Work> results() const {
        sync_block();
        ROLLED (u32 k = threadIdx.x; k < TAPS; k += SWM_THREADS)
            taps[k % STEP * TAP_PITCH + k / STEP] = load<Tap>((const Tap *)filter().weights + k);
        const Place &place = source.place;
        const i64 first = (GOES_DOWN ? place.row : place.column) * STEP - filter().before;
        const int count = ((GOES_DOWN ? place.rows : place.columns).stop - 1) * STEP + TAPS;
        const Span inner =
            span(first, 0, GOES_DOWN ? source.arguments.records : source.arguments.samples, count);
        stage_inner(first, inner);
        if ((GOES_DOWN ? RECORD_EDGE : SAMPLE_EDGE) != SWM_EDGE_VALID)
            stage_outer(first, inner, count);
        sync_block();
        Run<Work, RUN> sums = {};
        ROLLED (int phase = 0; phase < STEP; phase++)
            sums = combined<SWM_SUM>(sums, phase_sums(phase));
        return same_bytes<Tile<Work>>(sums);
    }
};
