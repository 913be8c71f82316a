// Slides whose results each add up their own terms: groups, filters, steps and resizing.
#pragma once

#include "cuda/kernels/cells.cuh"
#include "cuda/kernels/source.cuh"

template <class S, class Work> DEVICE typename S::Output slide_result(Work work, i64 terms) {
    typedef typename S::Output Output;
    if constexpr (S::REDUCTION == SWM_MEAN)
        return divided(converted<Output>(work), (Real<Output>)terms);
    else
        return converted<Output>(work);
}

template <class S, class Work>
DEVICE Tile<typename S::Output> slide_results(const Tile<Work> &work, i64 terms) {
    Tile<typename S::Output> y;
    EACH_ROW(r) EACH_GROUP(g) EACH_VALUE(v) y[r][g][v] = slide_result<S>(work[r][g][v], terms);
    return y;
}

// ---- Small groups of records ----

template <class S, int FIRST = 0>
DEVICE void add_group_terms(const Source &source, Tile<typename S::Work> &sum) {
    constexpr int N = LEAST<TERMS_IN_FLIGHT, S::TERMS - FIRST>;
    const Place &place = source.place;
    const auto x = source.read<ROWS * N>([&](int i) {
        return source.inner_line((place.row + row_position(0)) * S::TERMS,
                                 row_offset(i / N) * S::TERMS + FIRST + i % N,
                                 place.has_row(i / N));
    });
    EACH_ROW(r) EACH_GROUP(g) {
        const auto part = tree<S::REDUCTION, N>(
            [&](int k) { return converted<typename S::Work>(x[r * N + k][g]); });
        sum[r][g] = FIRST == 0 ? part : combined<S::REDUCTION>(sum[r][g], part);
    }
    if constexpr (FIRST + N < S::TERMS) add_group_terms<S, FIRST + N>(source, sum);
}

template <class S> DEVICE Tile<typename S::Output> grouped(Source &source) {
    const Place &place = source.place;
    const int few = (int)place.arguments.short_group;
    Tile<typename S::Work> sum = {};
    source.stage(few ? place.arguments.first_record : place.row * S::TERMS, TILE_ROWS * S::TERMS);
    if (!few) add_group_terms<S>(source, sum);
    ROLLED for (int k = 0; k < few; k++) {
        const auto x = source.read<1>([&](int) {
            return source.inner_line(place.arguments.first_record + k, 0, place.has_row(0));
        });
        EACH_GROUP(g) {
            const auto term = converted<typename S::Work>(x[0][g]);
            sum[0][g] = k == 0 ? term : combined<S::REDUCTION>(sum[0][g], term);
        }
    }
    return slide_results<S>(sum, few ? few : S::TERMS);
}

// ---- Any terms ----

// One result under way. With many terms, a float sum is moved to a cell every so often.
template <class S> struct Gathered {
    typedef typename S::Work Work;
    static constexpr bool SPILLS = S::HAS_MANY_TERMS && IS_SUM<S::REDUCTION> && !IS_INTEGER<Work>;
    static constexpr int SPILL_EVERY = 64;

    Work recent = neutral<S::REDUCTION, Work>();
    typename SumFold<Work>::Cell earlier = {};

    DEVICE void add(Headed x, Real<Work> weight) {
        if constexpr (S::IS_WEIGHTED)
            recent = plus_product(recent, x, weight);
        else
            recent = combined<S::REDUCTION>(recent, converted<Work>(x));
    }

    DEVICE void spill() {
        if constexpr (SPILLS) {
            earlier = SumFold<Work>::merge(earlier, SumFold<Work>::cell_of(recent));
            recent = Work{};
        }
    }

    DEVICE Work total() {
        spill();
        if constexpr (SPILLS) return SumFold<Work>::template finish<Work>(earlier, 0);
        return recent;
    }
};

// The terms of one result, which is the job's `nth` along the axis.
template <class S> struct Terms {
    typedef Real<typename S::Work> Weight;
    typedef Either<S::HAS_MANY_TERMS, i64, int> Count;
    i64 first;
    Count count;
    const Weight *weights;

    DEVICE Terms() {}
    DEVICE Terms(const swm_slide_arguments &slide, i64 result, i64 nth, bool is_wanted) {
        swm_taps taps = {result * slide.step - slide.before, slide.terms};
        weights = (const Weight *)slide.weights;
        if constexpr (S::WALK == SWM_WALK_RESIZE) {
            taps = load_or(slide.taps + nth, is_wanted, taps);
            weights += nth * slide.terms;
        }
        first = taps.first;
        count = is_wanted ? taps.count : 0;
    }

    DEVICE bool has(Count k) const { return k >= 0 && k < count; }
    DEVICE Weight weight(Count k) const {
        return S::IS_WEIGHTED ? load_or(weights + k, has(k), Weight{}) : Weight{};
    }
};

// A thread's rows overlap, so it reads each record once and offers it to all of them.
template <class S> DEVICE Tile<typename S::Output> gathered_along_records(const Source &source) {
    typedef typename Terms<S>::Count Count;
    const Place &place = source.place;
    Terms<S> terms[ROWS];
    Count starts[ROWS], count = 0;
    EACH_ROW(r) {
        const i64 row = place.row + row_position(r);
        terms[r] = Terms<S>(place.arguments.along_records, row, row - place.arguments.first_row,
                            place.has_row(r));
        starts[r] = (Count)(terms[r].first - terms[0].first);
        if (place.has_row(r)) count = most(count, starts[r] + terms[r].count);
    }
    Gathered<S> sums[ROWS][GROUPS][WIDTH];
    ROLLED for (Count done = 0; done < count; done += TERMS_IN_FLIGHT) {
        const auto x = source.read<TERMS_IN_FLIGHT>(
            [&](int i) { return source.line(terms[0].first + done, i, done + i < count); });
        EACH_ROW(r) {
            const Count first = done - starts[r];
            if (first + TERMS_IN_FLIGHT <= 0 || first >= terms[r].count) continue;
            typename Terms<S>::Weight weights[TERMS_IN_FLIGHT];
            UNROLL for (int i = 0; i < TERMS_IN_FLIGHT; i++) weights[i] =
                terms[r].weight(first + i);
            UNROLL for (int i = 0; i < TERMS_IN_FLIGHT; i++) if (terms[r].has(first + i))
                EACH_GROUP(g) EACH_VALUE(v) sums[r][g][v]
                    .add(x[i][g][v], weights[i]);
        }
        if (done % Gathered<S>::SPILL_EVERY == 0)
            EACH_ROW(r) EACH_GROUP(g) EACH_VALUE(v) sums[r][g][v].spill();
    }
    Tile<typename S::Work> totals;
    EACH_ROW(r) EACH_GROUP(g) EACH_VALUE(v) totals[r][g][v] = sums[r][g][v].total();
    return slide_results<S>(totals, place.arguments.along_records.terms);
}

// LANES threads share a result's terms, so that a warp reads neighbours at any step.
template <class S> DEVICE Tile<typename S::Output> gathered_along_samples(const Source &source) {
    typedef typename Terms<S>::Count Count;
    const Place &place = source.place;
    const i64 column = place.column + column_position(0, 0);
    const Terms<S> terms(place.arguments.along_samples, column, column,
                         place.columns.has(column_position(0, 0)));
    Line lines[ROWS];
    EACH_ROW(r) lines[r] = source.row_line(r);
    Gathered<S> sums[ROWS];
    ROLLED for (Count done = 0; done < terms.count; done += TERMS_IN_FLIGHT * LANES) {
        const auto term = [&](int i) { return done + thread_across() % LANES + i * LANES; };
        i64 at[TERMS_IN_FLIGHT];
        NarrowLoad loads[TERMS_IN_FLIGHT][ROWS];
        typename Terms<S>::Weight weights[TERMS_IN_FLIGHT];
        UNROLL for (int i = 0; i < TERMS_IN_FLIGHT; i++) {
            const i64 index = terms.first + term(0) + i * LANES;
            at[i] = SAMPLE_EDGE == SWM_EDGE_VALID ? index : source.safe_sample(index);
            EACH_ROW(r) loads[i][r] = source.request_value(lines[r], at[i], term(i) < terms.count);
            weights[i] = terms.weight(term(i));
        }
        UNROLL for (int i = 0; i < TERMS_IN_FLIGHT; i++) {
            if (term(i) >= terms.count) continue;
            const bool is_blank = SAMPLE_EDGE == SWM_EDGE_ZERO && at[i] != terms.first + term(i);
            EACH_ROW(r)
            sums[r].add(is_blank ? Headed{}
                                 : source.through_head(loads[i][r].finish(), lines[r], at[i]),
                        weights[i]);
        }
        if (done / LANES % Gathered<S>::SPILL_EVERY == 0) EACH_ROW(r) sums[r].spill();
    }
    Tile<typename S::Work> totals;
    EACH_ROW(r) {
        auto total = sums[r].total();
        UNROLL for (int mask = 1; mask < LANES; mask *= 2) total =
            combined<S::REDUCTION>(total, exchanged(total, mask));
        totals[r][0][0] = total;
    }
    return slide_results<S>(totals, place.arguments.along_samples.terms);
}

// Tabulates a resize's taps and weights for `count` results from `first`, a warp for each.
template <class S>
DEVICE void tabulate_resize(const swm_slide_arguments &slide, i64 first, i64 count) {
    const i64 nth = ((i64)blockIdx.x * SWM_THREADS + threadIdx.x) / SWM_WARP;
    const int lane = (int)(threadIdx.x % SWM_WARP);
    if (nth >= count) return;
    const i64 result = first + nth, start = swm_resize_first(slide.resize, result);
    const swm_taps taps = {start, swm_resize_stop(slide.resize, result) - start};
    if (lane == 0) slide.taps[nth] = taps;
    if constexpr (S::IS_WEIGHTED) {
        typedef Real<typename S::Work> Weight;
        Weight *weights = (Weight *)slide.weights + nth * slide.terms;
        typename SumFold<f64>::Cell sum = {};
        ROLLED for (i64 k = lane; k < taps.count; k += SWM_WARP) {
            const f64 weight = swm_resize_weight(slide.resize, result, start + k);
            weights[k] = (Weight)weight;
            sum = SumFold<f64>::merge(sum, SumFold<f64>::cell_of(weight));
        }
        const f64 total = SumFold<f64>::sum_of(merged_in_warp<SumFold<f64>, 1, SWM_WARP>(sum));
        ROLLED for (i64 k = lane; k < taps.count; k += SWM_WARP) weights[k] =
            (Weight)(weights[k] / total);
    }
}
