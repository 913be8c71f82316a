// Operators whose results each add up their own terms: groups, filters, steps and resizing.
#pragma once

#include "cuda/kernels/accumulators.cuh"
#include "cuda/kernels/source.cuh"

// A mean of floats first divides its terms by this power of two, so that their sum cannot overflow.
template <class S> constexpr Real<typename S::Output> HEADROOM = (u64)1 << S::HEADROOM_BITS;

template <class S, class T> DEVICE typename S::Work term_of(T x) {
    const auto term = converted<typename S::Work>(x);
    if constexpr (S::HEADROOM_BITS > 0) return scaled(term, 1 / HEADROOM<S>);
    return term;
}

template <class S, class T, int N> DEVICE Run<typename S::Work, N> term_of(const Run<T, N> &x) {
    Run<typename S::Work, N> terms;
    EACH (i, N) terms[i] = term_of<S>(x[i]);
    return terms;
}

// TERMS is their number, if that is known when compiling.
template <class S, int TERMS = 0, class Work>
DEVICE typename S::Output slide_result(Work work, i64 terms = TERMS) {
    typedef typename S::Output Output;
    const Output total = converted<Output>(work);
    if constexpr (S::REDUCTION != SWM_MEAN)
        return total;
    else if constexpr (TERMS > 0 && (TERMS & (TERMS - 1)) == 0)
        return scaled(total, HEADROOM<S> / TERMS);
    else
        return scaled(divided<IS_INTEGER<Work>>(total, (Real<Output>)terms), HEADROOM<S>);
}

template <class S, int TERMS = 0, class Work>
DEVICE Tile<typename S::Output> slide_results(const Tile<Work> &work, i64 terms = TERMS) {
    Tile<typename S::Output> y;
    EACH_ROW (r)
        EACH_GROUP (g)
            EACH_VALUE (v) y[r][g][v] = slide_result<S, TERMS>(work[r][g][v], terms);
    return y;
}

// ---- Small groups of records ----

template <class S, int FIRST = 0>
DEVICE void add_group_terms(const Source &source, Tile<typename S::Work> &sum) {
    constexpr int N = LEAST<TERMS_IN_FLIGHT, S::TERMS - FIRST>;
    const Place &place = source.place;
    // Staged groups of tiny records would begin at the same banks. So each thread has its own order
    // of the terms, of a kind that leaves their tree as it is.
    constexpr bool TWISTS = TINY_PITCH > 0 && S::TERMS % N == 0 && (N & (N - 1)) == 0 &&
                            S::TERMS * TINY_PITCH % 32 == 0;
    const int twist =
        TWISTS ? (int)((u32)thread_down() * LEAST<S::TERMS * TINY_PITCH, SWM_BANKS_BYTES> /
                       SWM_BANKS_BYTES % N)
               : 0;
    const auto x = source.read<ROWS * N>([&](int i) {
        return source.inner_line(
            (place.row + row_position(0)) * S::TERMS + (TWISTS ? i % N ^ twist : 0),
            row_offset(i / N) * S::TERMS + FIRST + (TWISTS ? 0 : i % N), place.has_row(i / N));
    });
    EACH_ROW (r)
        EACH_GROUP (g) {
            const auto part =
                tree<S::REDUCTION, N>([&](int k) { return term_of<S>(x[r * N + k][g]); });
            sum[r][g] = FIRST == 0 ? part : combined<S::REDUCTION>(sum[r][g], part);
        }
    if constexpr (FIRST + N < S::TERMS) add_group_terms<S, FIRST + N>(source, sum);
}

template <class S> DEVICE Tile<typename S::Output> grouped(Source &source) {
    const Place &place = source.place;
    const int few = place.inside.down ? 0 : (int)place.arguments.short_group;
    Tile<typename S::Work> sum = {};
    source.stage(few ? source.input.first_record : place.row * S::TERMS, TILE_ROWS * S::TERMS);
    if (!few) add_group_terms<S>(source, sum);
    ROLLED (int k = 0; k < few; k++) {
        const auto x = source.read<1>([&](int) {
            return source.inner_line(source.input.first_record + k, 0, place.has_row(0));
        });
        EACH_GROUP (g) {
            const auto term = term_of<S>(x[0][g]);
            sum[0][g] = k == 0 ? term : combined<S::REDUCTION>(sum[0][g], term);
        }
    }
    return slide_results<S>(sum, few ? few : S::TERMS);
}

// ---- Any terms ----

// One result under way. With many terms, a float sum is moved to an accumulator every so often.
template <class S> struct PartialSum {
    typedef typename S::Work Work;
    static constexpr bool SPILLS = S::HAS_MANY_TERMS && IS_SUM<S::REDUCTION> && !IS_INTEGER<Work>;
    static constexpr int SPILL_EVERY = 64;

    Work recent = neutral<S::REDUCTION, Work>();
    typename SumFold<Work>::Accumulator earlier = {};

    template <class T> DEVICE void add(T x, Real<Work> weight) {
        if constexpr (S::IS_WEIGHTED)
            recent = plus_product(recent, x, weight);
        else
            recent = combined<S::REDUCTION>(recent, term_of<S>(x));
    }

    DEVICE void spill() {
        if constexpr (SPILLS) {
            earlier = SumFold<Work>::merge(earlier, SumFold<Work>::accumulator_of(recent));
            recent = Work{};
        }
    }

    DEVICE Work total() {
        spill();
        if constexpr (SPILLS) return SumFold<Work>::template finish<Work>(earlier, 0);
        return recent;
    }
};

// Combines the values of lanes whose numbers differ only in the bits from LOW up to HIGH.
template <swm_reduction R, int LOW, int HIGH, class T> DEVICE T combined_in_warp(T x) {
    UNROLLED (int mask = LOW; mask < HIGH; mask *= 2) x = combined<R>(x, exchanged(x, mask));
    return x;
}

// The terms of one result.
template <class S> struct Terms {
    typedef Real<typename S::Work> Weight;
    typedef Either<S::HAS_MANY_TERMS, i64, int> Count;
    i64 first;
    Count count;
    const Weight *weights;

    DEVICE Terms() {}
    DEVICE Terms(const swm_operator_arguments &slide, i64 result, bool is_wanted) {
        swm_term_range taps = {result * slide.step - slide.before, slide.terms};
        weights = (const Weight *)slide.weights;
        if constexpr (S::WALK == SWM_WALK_RESIZE) {
            const i64 nth = result - slide.first_tabulated;
            taps = load_or(slide.taps + nth, is_wanted, taps);
            weights += nth * slide.terms;
        }
        first = is_wanted ? taps.first : 0;
        count = is_wanted ? taps.count : 0;
    }

    DEVICE bool has(Count k) const { return (Either<S::HAS_MANY_TERMS, u64, u32>)k < count; }

    DEVICE Weight weight(Count base, int offset) const {
        Pending<Weight> weight;
        if (S::IS_WEIGHTED) weight.start(weights + base + offset, has(base + offset));
        return weight.value();
    }
};

// A thread's rows overlap, so it reads each record once and offers it to all of them. If records
// are short and a row takes many, SHARERS threads of a warp take them in turn.
template <class S> DEVICE Tile<typename S::Output> filtered_along_records(const Source &source) {
    typedef typename Terms<S>::Count Count;
    const Place &place = source.place;
    Terms<S> terms[ROWS];
    Count starts[ROWS], count = 0;
    EACH_ROW (r) {
        const bool is_wanted = place.rows.has(row_position(r));
        terms[r] = Terms<S>(place.arguments.along_records, place.row + row_position(r), is_wanted);
        starts[r] = (Count)(terms[r].first - terms[0].first);
        if (is_wanted) count = starts[r] + terms[r].count;
    }
    PartialSum<S> sums[ROWS][GROUPS][WIDTH];
    ROLLED (Count done = thread_down() % SHARERS; done < count; done += TERMS_IN_FLIGHT * SHARERS) {
        const auto lines = source.lines_from<TERMS_IN_FLIGHT, SHARERS>(
            terms[0].first + done, (int)least<Count>(count - done, TERMS_IN_FLIGHT * SHARERS));
        const auto x = source.read<TERMS_IN_FLIGHT>([&](int i) { return lines[i]; });
        EACH_ROW (r) {
            const Count k = done - starts[r];
            if (k + TERMS_IN_FLIGHT <= 0 || k >= terms[r].count) continue;
            typename Terms<S>::Weight weights[TERMS_IN_FLIGHT];
            EACH (i, TERMS_IN_FLIGHT) weights[i] = terms[r].weight(k, i * SHARERS);
            EACH (i, TERMS_IN_FLIGHT) {
                if (!terms[r].has(k + i * SHARERS)) continue;
                EACH_GROUP (g)
                    EACH_VALUE (v) sums[r][g][v].add(x[i][g][v], weights[i]);
            }
        }
        if (done / SHARERS % PartialSum<S>::SPILL_EVERY == 0)
            EACH_ROW (r)
                EACH_GROUP (g)
                    EACH_VALUE (v) sums[r][g][v].spill();
    }
    Tile<typename S::Work> totals;
    EACH_ROW (r)
        EACH_GROUP (g)
            EACH_VALUE (v)
                totals[r][g][v] =
                    combined_in_warp<S::REDUCTION, ACROSS, ACROSS * SHARERS>(sums[r][g][v].total());
    return slide_results<S>(totals, place.arguments.along_records.terms);
}

// TERM_RUN neighbouring terms of one line. If there are several, they are aligned.
template <int N = TERM_RUN> struct TermLoad {
    Either<N == 1, NarrowLoad<Input0>, Pending<Run<Stored, N>>> load;

    // `at` is the index of the first, or if N is 1 the index that stands in for it.
    DEVICE void start(const Source &source, const Line &line, i64 at, bool wanted) {
        if constexpr (N == 1)
            load = source.request_value(line, at, wanted);
        else
            load.start(line.start + at * STORED_BYTES,
                       wanted && line.is_live && !source.is_past_edge(at));
    }

    DEVICE Run<Stored, N> finish(const Source &source, const Line &line, i64 at) const {
        if constexpr (N == 1) {
            return {load.finish()};
        } else {
            auto words = same_bytes<Run<u32, N * STORED_BYTES / 4>>(load.value());
            if (SAMPLE_EDGE != SWM_EDGE_ZERO && source.is_past_edge(at) && line.is_live)
                words =
                    load_at_edge<Input0, N, SAMPLE_EDGE>(line.start, at, source.arguments.samples);
            return same_bytes<Run<Stored, N>>(words);
        }
    }
};

// LANES threads share a result's terms, so that a warp reads neighbours at any step.
template <class S> DEVICE Tile<typename S::Output> filtered_along_samples(const Source &source) {
    typedef typename Terms<S>::Count Count;
    constexpr int STRIDE = LANES * TERM_RUN, BATCH = TERMS_IN_FLIGHT * STRIDE;
    const Place &place = source.place;
    const Terms<S> terms(place.arguments.along_samples, place.column + column_position(0, 0),
                         place.columns.has(column_position(0, 0)));
    Line lines[ROWS];
    EACH_ROW (r) lines[r] = source.row_line(r);
    PartialSum<S> sums[ROWS];
    Count k = thread_across() % LANES * TERM_RUN - (Count)(terms.first & (TERM_RUN - 1));
    ROLLED (u32 round = 0; k < terms.count; k += BATCH, round++) {

        i64 at[TERMS_IN_FLIGHT];
        TermLoad<> loads[TERMS_IN_FLIGHT][ROWS];
        typename Terms<S>::Weight weights[TERMS_IN_FLIGHT][TERM_RUN];
        EACH (i, TERMS_IN_FLIGHT) {
            const i64 index = terms.first + k + i * STRIDE;
            at[i] =
                SAMPLE_EDGE == SWM_EDGE_VALID || TERM_RUN > 1 ? index : source.safe_sample(index);
            EACH_ROW (r) loads[i][r].start(source, lines[r], at[i], k + i * STRIDE < terms.count);
            EACH (v, TERM_RUN) weights[i][v] = terms.weight(k, i * STRIDE + v);
        }
        EACH (i, TERMS_IN_FLIGHT) {
            const bool is_blank =
                SAMPLE_EDGE == SWM_EDGE_ZERO && source.is_past_edge(terms.first + k + i * STRIDE);
            EACH_ROW (r) {
                const auto stored = loads[i][r].finish(source, lines[r], at[i]);
                EACH (v, TERM_RUN) {
                    const Headed x = source.through_head(stored[v], lines[r], at[i] + v);
                    if (terms.has(k + i * STRIDE + v))
                        sums[r].add(is_blank ? Headed{} : x, weights[i][v]);
                }
            }
        }
        if (round * TERMS_IN_FLIGHT * TERM_RUN % PartialSum<S>::SPILL_EVERY == 0)
            EACH_ROW (r) sums[r].spill();
    }
    Tile<typename S::Work> totals;
    EACH_ROW (r)
        totals[r][0][0] = combined_in_warp<S::REDUCTION, TEAMS, LANES * TEAMS>(sums[r].total());
    return slide_results<S>(totals, place.arguments.along_samples.terms);
}
