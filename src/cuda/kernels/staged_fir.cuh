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
    static constexpr int PITCH = SWM_PHASE_PITCH(THREADS, RUN, DEPTH),
                         TAP_PITCH = (DEPTH / RUN + 1) * RUN;
    static constexpr int TAP_BYTES = (STEP * TAP_PITCH * sizeof(Tap) + 15) / 16 * 16;
    // Sums of few terms are added to the total, which keeps its rounding small.
    static constexpr int CHUNKS_IN_SUM = 64 / RUN, IN_FLIGHT = 8;
    const Source &source;
    const int thread = GOES_DOWN ? thread_down() : thread_across();
    char *const area =
        exchange_area<char, TAP_BYTES + SWM_THREADS / THREADS * STEP * PITCH * sizeof(Work)>();
    Tap *const taps = (Tap *)area;
    Work *const terms = (Work *)(area + TAP_BYTES) + (GOES_DOWN ? 0 : thread_down() * STEP * PITCH);

    DEVICE const swm_operator_arguments &filter() const {
        return GOES_DOWN ? source.arguments.along_records : source.arguments.along_samples;
    }

    template <bool IS_INNER> DEVICE void stage_terms(i64 first, int count) const {
        ROLLED (int done = thread; done < count; done += IN_FLIGHT * THREADS) {
            Line lines[IN_FLIGHT];
            i64 samples[IN_FLIGHT];
            NarrowLoad<Input0> loads[IN_FLIGHT];
            EACH (i, IN_FLIGHT) {
                const bool is_wanted = done + i * THREADS < count;
                const i64 index = first + done + i * THREADS;
                lines[i] = !GOES_DOWN ? source.row_line(0)
                           : IS_INNER ? source.inner_line(first + done, i * THREADS, is_wanted)
                                      : source.line(first + done, i * THREADS, is_wanted);
                samples[i] = GOES_DOWN ? 0
                             : IS_INNER || SAMPLE_EDGE == SWM_EDGE_VALID
                                 ? index
                                 : source.safe_sample(index);
                loads[i] = source.request_value(lines[i], samples[i], is_wanted);
            }
            EACH (i, IN_FLIGHT) {
                const u32 at = done + i * THREADS, place_in_phase = at / STEP;
                const bool is_blank = !IS_INNER && !GOES_DOWN && SAMPLE_EDGE == SWM_EDGE_ZERO &&
                                      source.is_past_edge(first + at);
                const Work x = source.through_head(loads[i].finish(), lines[i], samples[i]);
                if (at < (u32)count)
                    terms[at % STEP * PITCH + place_in_phase + place_in_phase / RUN] =
                        either(is_blank, Work{}, x);
            }
        }
    }

    // Takes COUNT taps. `x` holds the RUN values from the first one's on, and moves on by RUN.
    template <int COUNT>
    static DEVICE void add_chunk(Run<Work, RUN> &sums, Run<Work, RUN> &x, const Work *next,
                                 const Tap *from, bool has_last) {
        const auto weights = get<Run<Tap, RUN>>(from);
        Run<Work, RUN> later;
        EACH (u, RUN) later[u] = next[u];
        EACH (k, COUNT)
            if (k + 1 < COUNT || has_last)
                EACH (u, RUN)
                    sums[u] = plus_product(
                        sums[u], u + k < RUN ? x[(u + k) % RUN] : later[(u + k) % RUN], weights[k]);
        x = later;
    }

    DEVICE Run<Work, RUN> phase_sums(int phase) const {
        const Work *values = terms + phase * PITCH + thread * (RUN + 1);
        const Tap *weights = taps + phase * TAP_PITCH;
        Run<Work, RUN> x, total = {};
        EACH (u, RUN) x[u] = values[u];
        ROLLED (int first = 0; first < DEPTH / RUN; first += CHUNKS_IN_SUM) {
            Run<Work, RUN> sums = {};
            UNROLLED_BY_4 (int chunk = first; chunk < least(first + CHUNKS_IN_SUM, DEPTH / RUN);
                           chunk++)
                add_chunk<RUN>(sums, x, values + (chunk + 1) * (RUN + 1), weights + chunk * RUN,
                               true);
            total = combined<SWM_SUM>(total, sums);
        }
        // The first phases have one tap more.
        add_chunk<DEPTH % RUN + 1>(total, x, values + (DEPTH / RUN + 1) * (RUN + 1),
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
        const bool is_inner = first >= 0 && first + count <= (GOES_DOWN ? source.arguments.records
                                                                        : source.arguments.samples);
        is_inner ? stage_terms<true>(first, count) : stage_terms<false>(first, count);
        sync_block();
        Run<Work, RUN> sums = {};
        ROLLED (int phase = 0; phase < STEP; phase++)
            sums = combined<SWM_SUM>(sums, phase_sums(phase));
        return same_bytes<Tile<Work>>(sums);
    }
};
