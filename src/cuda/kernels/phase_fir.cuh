// A filter in long steps along one sequence: the samples, or records of one sample. A warp works
// out RESULTS neighbouring results, and its lanes share the phases of the step, so they read
// neighbours. Each value that a lane loads serves all the results that take it.
#pragma once

#include "cuda/kernels/fir.cuh"

template <class S> struct PhaseFir {
    typedef typename S::Work Work;
    typedef Real<Work> Tap;
    static constexpr bool GOES_DOWN = IS_SAME<S, AlongRecords>;
    static constexpr int RESULTS = SWM_WARP / (GOES_DOWN ? SHARERS : LANES), DEPTH = S::PHASE_TAPS;
    static constexpr int TERMS = RESULTS + DEPTH - 1, IN_FLIGHT = (TERMS + 1) / 2;
    static constexpr swm_edge EDGE = GOES_DOWN ? RECORD_EDGE : SAMPLE_EDGE;
    const Source &source;
    const swm_operator_arguments &filter =
        GOES_DOWN ? source.arguments.along_records : source.arguments.along_samples;
    const int step = (int)filter.step, lane = (int)(threadIdx.x % SWM_WARP);

    // Of the value at that index. Past the edge, it is left to `outer`.
    DEVICE Line line(i64 index, bool is_wanted) const {
        return GOES_DOWN ? source.inner_line(index, 0, is_wanted) : row_line();
    }

    DEVICE Line row_line() const {
        return source.inner_line(source.place.row + row_position(0), 0,
                                 source.place.rows.has(row_position(0)));
    }

    DEVICE Work outer(i64 index) const {
        if (EDGE == SWM_EDGE_ZERO) return {};
        return GOES_DOWN ? source.value(source.line(index, 0, true), 0)
                         : source.value(row_line(), source.safe_sample(index));
    }

    // The positions count from index `first`, and only those below `count` are needed.
    template <bool IS_INNER>
    DEVICE void add_phase(Run<Work, RESULTS> &sums, int phase, i64 first, int count,
                          Span inner) const {
        const bool has_last = phase + (DEPTH - 1) * step < (int)filter.terms;
        Tap weights[DEPTH];
        EACH (k, DEPTH)
            weights[k] = load_or((const Tap *)filter.weights + phase + k * step,
                                 k < DEPTH - 1 || has_last, Tap{});
        EACH (half, 2) {
            const auto position = [&](int i) { return phase + (half * IN_FLIGHT + i) * step; };
            const auto is_inside = [&](int i) {
                return half * IN_FLIGHT + i < TERMS &&
                       (IS_INNER ? position(i) < count : inner.has(position(i)));
            };
            NarrowLoad<Input0> loads[IN_FLIGHT];
            EACH (i, IN_FLIGHT)
                loads[i] = source.request_value(line(first + position(i), is_inside(i)),
                                                GOES_DOWN ? 0 : first + position(i), is_inside(i));
            EACH (i, IN_FLIGHT) {
                Work x =
                    source.through_head(loads[i].finish(), line(first + position(i), is_inside(i)),
                                        GOES_DOWN ? 0 : first + position(i));
                if (!IS_INNER && !is_inside(i) && position(i) < count)
                    x = outer(first + position(i));
                EACH (u, RESULTS) {
                    const int k = half * IN_FLIGHT + i - u;
                    if (k >= 0 && k < DEPTH && (k < DEPTH - 1 || has_last))
                        sums[u] = plus_product(sums[u], x, weights[k]);
                }
            }
        }
    }

    // Each of two lanes takes half of the sums, until a result is left with each few neighbours.
    template <int N> DEVICE Work joined(const Run<Work, N> &sums) const {
        constexpr int MASK = SWM_WARP / RESULTS * N / 2;
        if constexpr (N == 1) {
            return combined_in_warp<SWM_SUM, 1, SWM_WARP / RESULTS>(sums[0]);
        } else {
            Run<Work, N / 2> half;
            EACH (i, N / 2)
                half[i] = plus(either(lane & MASK, sums[N / 2 + i], sums[i]),
                               exchanged(either(lane & MASK, sums[i], sums[N / 2 + i]), MASK));
            return joined(half);
        }
    }

    DEVICE Tile<Work> results() const {
        const Place &place = source.place;
        const int own = (GOES_DOWN ? row_position(0) : column_position(0, 0)) / RESULTS * RESULTS;
        const int wanted = least((GOES_DOWN ? place.rows : place.columns).stop - own, RESULTS);
        const i64 first = ((GOES_DOWN ? place.row : place.column) + own) * step - filter.before;
        const int count = (wanted - 1) * step + (int)filter.terms;
        const Span inner =
            span(first, 0, GOES_DOWN ? source.arguments.records : source.arguments.samples, count);
        Run<Work, RESULTS> total = {};
        ROLLED (int phase = lane; phase < step && wanted > 0; phase += SWM_WARP) {
            if (EDGE == SWM_EDGE_VALID || (inner.first == 0 && inner.stop == count))
                add_phase<true>(total, phase, first, count, inner);
            else
                add_phase<false>(total, phase, first, count, inner);
        }
        return same_bytes<Tile<Work>>(joined(total));
    }
};
