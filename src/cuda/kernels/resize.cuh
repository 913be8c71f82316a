// A resize's tables, and quicker ways than gathering to shrink long records.
#pragma once

#include "cuda/kernels/fir.cuh"

// Gathering tiles share records with their neighbours, and at a large ratio those have left the
// cache when they are wanted again. So the block marches down instead, a row at a time, and adds
// each record to the N rows that take it. The table holds their weights record by record.
template <class S, int N = OPEN_ROWS> struct MarchingResize {
    typedef typename S::Work Work;
    typedef Run<Real<Work>, N> Weights;
    PartialSum<S> sums[N][GROUPS][WIDTH];
    i64 next_record, stop_record, first_tabulated;

    static DEVICE swm_term_range taps_of(const Place &place, i64 row) {
        const swm_operator_arguments &slide = place.arguments.along_records;
        return load<swm_term_range>(slide.taps +
                                    (least(row, place.stop_row - 1) - slide.first_tabulated));
    }

    DEVICE void add_records(const Source &source, i64 first, int count) {
        const Weights *table =
            (const Weights *)source.arguments.along_records.weights + (first - first_tabulated);
        Pending<Weights> weights[TERMS_IN_FLIGHT];
        EACH (i, TERMS_IN_FLIGHT) weights[i].start(table + i, i < count);
        const auto x = source.read<TERMS_IN_FLIGHT>(
            [&](int i) { return source.inner_line(first, i, i < count); });
        EACH (i, TERMS_IN_FLIGHT)
            EACH (n, N) {
                const auto weight = weights[i].value()[n];
                if (i >= count || (n == N - 1 && weight != weight)) continue;
                EACH_GROUP (g)
                    EACH_VALUE (v) sums[n][g][v].add(x[i][g][v], weight);
            }
    }

    // The first N - 1 steps only open rows.
    DEVICE Tile<Work> next_row(const Source &source, int step) {
        const Place &place = source.place;
        const auto stop_of = [](swm_term_range taps) { return taps.first + taps.count; };
        if (step == 0) {
            first_tabulated = taps_of(place, place.arguments.along_records.first_tabulated).first;
            next_record = taps_of(place, place.row + N - 1).first;
            stop_record = stop_of(taps_of(place, place.row));
        }
        const swm_term_range next = taps_of(place, place.row + 1);
        ROLLED (i64 done = 0; next_record + done < stop_record; done += TERMS_IN_FLIGHT) {
            add_records(source, next_record + done,
                        (int)least<i64>(stop_record - next_record - done, TERMS_IN_FLIGHT));
            if (done % PartialSum<S>::SPILL_EVERY == 0)
                EACH (n, N)
                    EACH_GROUP (g)
                        EACH_VALUE (v) sums[n][g][v].spill();
        }
        next_record = most(next_record, stop_record);
        stop_record = stop_of(next);
        Tile<Work> y;
        EACH_GROUP (g)
            EACH_VALUE (v) {
                y[0][g][v] = sums[0][g][v].total();
                EACH (n, N - 1) sums[n][g][v] = sums[n + 1][g][v];
                sums[N - 1][g][v] = PartialSum<S>{};
            }
        return y;
    }
};

// Follows a resize along records, whose tile it passes through shared memory. TERM_SHARERS threads
// share a result's terms. The results take the tile's first positions.
template <class S, class T>
DEVICE Tile<typename S::Output> resized_along_samples(const Source &source, const Tile<T> &x) {
    typedef typename S::Work Work;
    constexpr int PITCH = TILE_COLUMNS * 2;
    const Place &place = source.place;
    Work *const inputs = exchange_area<Work, ROWS * PITCH>(), *const results =
                                                                  inputs + TILE_COLUMNS;
    sync_block();
    EACH_ROW (r)
        EACH_GROUP (g) put(inputs + r * PITCH + column_position(g, 0), converted<Work>(x[r][g]));
    sync_block();
    const int places = (place.columns.stop * TERM_SHARERS + SWM_WARP - 1) & -SWM_WARP;
    ROLLED (int i = (int)threadIdx.x; i < places; i += SWM_THREADS) {
        const int position = i / TERM_SHARERS;
        const bool is_wanted = place.columns.has(position);
        const Terms<S> terms(source.arguments.along_samples, place.column + position, is_wanted);
        const int first = (int)(terms.first - source.sample);
        PartialSum<S> sums[ROWS];
        UNROLLED_BY_4 (int k = i % TERM_SHARERS; k < (int)terms.count; k += TERM_SHARERS) {
            const auto weight = terms.weight(k, 0);
            EACH_ROW (r) sums[r].add(inputs[r * PITCH + first + k], weight);
        }
        EACH_ROW (r) {
            const Work total = combined_in_warp<S::REDUCTION, 1, TERM_SHARERS>(sums[r].total());
            if (is_wanted && i % TERM_SHARERS == 0) results[r * PITCH + position] = total;
        }
    }
    sync_block();
    Tile<Work> y = {};
    EACH_ROW (r)
        EACH_GROUP (g)
            EACH_VALUE (v)
                if (place.has_column(g, v)) y[r][g][v] = results[r * PITCH + column_position(g, v)];
    return slide_results<S>(y);
}

// Before that, along records, where a row has few terms too. Each row reads its own, since the
// cache serves them again sooner than a thread could find out which rows share them.
template <class S> DEVICE Tile<typename S::Output> resized_gently_down(const Source &source) {
    constexpr int N = S::FEW_TERMS, TOGETHER = LEAST<ROWS, (N > 2 || sizeof(Stored) > 4 ? 2 : 4)>;
    const Place &place = source.place;
    const swm_operator_arguments &slide = source.arguments.along_records;
    const auto nth = [&](int r) {
        return place.row - slide.first_tabulated + least(r, place.rows.stop - 1);
    };

    Tile<typename S::Work> y;
    UNROLLED (int top = 0; top < ROWS; top += TOGETHER) {
        swm_term_range taps[TOGETHER];
        EACH (r, TOGETHER) taps[r] = load<swm_term_range>(slide.taps + nth(top + r));
        const auto x = source.read<TOGETHER * N>([&](int i) {
            return source.inner_line(taps[i / N].first + least(i % N, (int)taps[i / N].count - 1),
                                     0, true);
        });
        EACH (r, TOGETHER) {
            if (top + r >= ROWS) break;
            PartialSum<S> sums[GROUPS][WIDTH];
            EACH (k, N) {
                Real<typename S::Work> weight = {};
                if constexpr (S::IS_WEIGHTED)
                    weight = load<decltype(weight)>((const decltype(weight) *)slide.weights +
                                                    nth(top + r) * N + k);
                if (k < (int)taps[r].count)
                    EACH_GROUP (g)
                        EACH_VALUE (v) sums[g][v].add(x[r * N + k][g][v], weight);
            }
            EACH_GROUP (g)
                EACH_VALUE (v) y[top + r][g][v] = sums[g][v].total();
        }
    }
    return slide_results<S>(y);
}

// The same where a result has few terms: each thread works out those at its own positions.
template <class S, class T>
DEVICE Tile<typename S::Output> resized_gently(const Source &source, const Tile<T> &x) {
    typedef typename S::Work Work;
    const Place &place = source.place;
    const swm_operator_arguments &slide = source.arguments.along_samples;
    Work *const inputs = exchange_area<Work, ROWS * TILE_COLUMNS>();
    swm_term_range taps[GROUPS];
    Real<Work> weights[GROUPS][S::FEW_TERMS] = {};
    EACH_GROUP (g) {
        const i64 result = place.column + least(run_position(g), place.columns.stop - 1);
        taps[g] = load<swm_term_range>(slide.taps + result);
        if constexpr (S::IS_WEIGHTED)
            EACH (k, S::FEW_TERMS)
                weights[g][k] =
                    load<Real<Work>>((const Real<Work> *)slide.weights + result * S::FEW_TERMS + k);
    }
    sync_block();
    EACH_ROW (r)
        EACH_GROUP (g) inputs[r * TILE_COLUMNS + run_position(g)] = converted<Work>(x[r][g][0]);
    sync_block();
    Tile<Work> y;
    EACH_GROUP (g) {
        const Work *const first = inputs + (int)(taps[g].first - source.sample);
        PartialSum<S> sums[ROWS];
        EACH (k, S::FEW_TERMS)
            if (k < (int)taps[g].count)
                EACH_ROW (r) sums[r].add(first[r * TILE_COLUMNS + k], weights[g][k]);
        EACH_ROW (r) y[r][g][0] = sums[r].total();
    }
    return slide_results<S>(y);
}

// A thread or a warp tabulates the taps and weights of one result. A march begins with results
// before the first, which have no taps.
template <class S> DEVICE void tabulate_resize(const swm_operator_arguments &slide, bool marches) {
    typedef Real<typename S::Work> Weight;
    typedef SumFold<f64> Sum;
    const swm_resize resize = slide.resize;
    const u32 lanes = SWM_TABULATORS(slide.terms), lane = threadIdx.x % lanes;
    const i64 nth = (i64)blockIdx.x * (SWM_THREADS / lanes) + threadIdx.x / lanes;
    if (nth >= slide.tabulated) return;
    const i64 result = slide.first_tabulated + nth;
    const i64 first = swm_resize_first(resize, result),
              stop = most(first, swm_resize_stop(resize, result));
    if (lane == 0) slide.taps[nth] = swm_term_range{first, stop - first};
    if constexpr (S::IS_WEIGHTED) {
        if (result < 0) return;
        Sum::Accumulator sum = {};
        ROLLED (i64 i = first + lane; i < stop; i += lanes)
            sum = Sum::merge(sum, Sum::accumulator_of(swm_resize_weight(resize, result, i)));
        if (lanes > 1) sum = merged_in_warp<Sum, 1, SWM_WARP>(sum);
        const f64 total = Sum::finish<f64>(sum, 1);
        const auto weight = [&](i64 i) {
            return (Weight)(swm_resize_weight(resize, result, i) / total);
        };
        Weight *const table = (Weight *)slide.weights;
        if (!marches)
            ROLLED (i64 i = first + lane; i < stop; i += lanes)
                table[nth * slide.terms + (i - first)] = weight(i);
        // While row result - n is being finished, this one is the nth open row. NaN marks a record
        // that lies just on the filter's radius, and so is no tap.
        const i64 origin = swm_resize_first(resize, slide.first_tabulated);
        ROLLED (int n = 0; marches && n < OPEN_ROWS; n++) {
            const i64 until = swm_resize_stop(resize, result - n);
            ROLLED (i64 i = most(origin, swm_resize_stop(resize, result - n - 1)) + lane; i < until;
                    i += lanes)
                table[(i - origin) * OPEN_ROWS + n] =
                    i < first ? (Weight)same_bytes<f32>(0x7fc00000U) : weight(i);
        }
    }
}
