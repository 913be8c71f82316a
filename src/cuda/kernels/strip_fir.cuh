// A filter along records whose results overlap a lot. The records of one phase of its step are a
// filter in steps of 1. For up to STRIP_TAPS of that filter's taps at a time, the block puts the
// tile's strip of those records through the Head into shared memory. A thread then moves down it
// with ROWS lines in registers, so that each line that it reads serves all its rows.
#pragma once

#include "cuda/kernels/fir.cuh"

template <class S> struct StripFir {
    typedef typename S::Work Work;
    typedef Real<Work> Tap;
    typedef Run<Work, WIDTH> Values;
    // Lines are staged in batches.
    static constexpr int STEP = S::STRIP_STEP, BATCH = TERMS_IN_FLIGHT * DOWN,
                         LINES = (TILE_ROWS + S::STRIP_TAPS + BATCH - 1) / BATCH * BATCH;
    // A gap after each thread's lines keeps a warp's short lines on different banks.
    static constexpr int GAP = TEAMS * ACROSS * sizeof(Values) < SWM_BANKS_BYTES;
    const Source &source;
    Values *const strip =
        exchange_area<Values, (LINES + GAP * (LINES / ROWS)) * TILE_RUNS>() + thread_across();

    DEVICE void put_line(u32 line, const Run<Run<Headed, WIDTH>, GROUPS> &x) const {
        EACH_GROUP (g) put(strip + (line + GAP * (line / ROWS)) * TILE_RUNS + g * ACROSS, x[g]);
    }

    // For a tile that keeps away from every edge, even with its last batch filled up.
    DEVICE void stage_clear(i64 first, int count) const {
        Walker<> starts = {source.inner_line(first + thread_down() * STEP, 0, true).start,
                           DOWN * STEP * source.input.record_stride};
        ROLLED (int done = thread_down(); done < count; done += BATCH) {
            const auto x = source.read<TERMS_IN_FLIGHT, true>([&](int i) {
                Line line = source.inner_line(first + (i64)done * STEP, i * DOWN * STEP, true);
                line.start = starts.next();
                return line;
            });
            EACH (i, TERMS_IN_FLIGHT) put_line(done + i * DOWN, x[i]);
        }
    }

    DEVICE void stage(i64 first, int count) const {
        ROLLED (int done = thread_down(); done < count; done += BATCH) {
            const auto lines = source.lines_from<TERMS_IN_FLIGHT, DOWN * STEP>(
                first + (i64)done * STEP, (count - done) * STEP);
            const auto x = source.read<TERMS_IN_FLIGHT>([&](int i) { return lines[i]; });
            EACH (i, TERMS_IN_FLIGHT)
                if (done + i * DOWN < count) put_line(done + i * DOWN, x[i]);
        }
    }

    // Takes ROWS taps, or with IS_SHORT only `count`. Row r meets the first in x[r]. Each line that
    // is done with makes way for the next one.
    template <bool IS_SHORT>
    static DEVICE void add_taps(Tile<Work> &sums, Tile<Work> &x, const Values *next,
                                const Tap *taps, int count) {
        Run<Tap, ROWS> weights;
        if constexpr (STEP == 1 && !IS_SHORT)
            weights = load<Run<Tap, ROWS>>(taps);
        else
            EACH (k, ROWS)
                weights[k] = load<Tap>(taps + (IS_SHORT ? least(k, count - 1) : k) * STEP);
        EACH (k, ROWS - IS_SHORT) {
            if (IS_SHORT && k == count) break;
            EACH_ROW (r)
                EACH_GROUP (g)
                    EACH_VALUE (v)
                        sums[r][g][v] =
                            plus_product(sums[r][g][v], x[(r + k) % ROWS][g][v], weights[k]);
            EACH_GROUP (g) x[k][g] = get<Values>(next + k * TILE_RUNS + g * ACROSS);
        }
    }

    // Adds `count` taps of one phase, from tap `first` on.
    DEVICE Tile<Work> with_taps(Tile<Work> sums, int first, int count) const {
        const Place &place = source.place;
        const swm_operator_arguments &filter = source.arguments.along_records;
        const i64 record = place.row * STEP - filter.before + first;
        const int lines = place.rows.stop > 0 ? place.rows.stop + count - 1 : 0;
        const bool is_clear = source.inner.first == 0 && source.inner.stop == TILE_COLUMNS &&
                              source.are_clear(record, (lines + BATCH - 1) / BATCH * BATCH * STEP);
        sync_block();
        if (is_clear)
            stage_clear(record, lines);
        else
            stage(record, lines);
        sync_block();
        Tile<Work> x;
        if (!place.has_row(0)) return sums;
        constexpr int ONWARDS = (ROWS + GAP) * TILE_RUNS;
        const Values *next = strip + thread_down() * ONWARDS;
        const Tap *taps = (const Tap *)filter.weights + first;
        EACH_ROW (r)
            EACH_GROUP (g) x[r][g] = get<Values>(next + r * TILE_RUNS + g * ACROSS);
        ROLLED (next += ONWARDS; count >= ROWS; count -= ROWS, taps += ROWS * STEP, next += ONWARDS)
            add_taps<false>(sums, x, next, taps, ROWS);
        if (count > 0) add_taps<true>(sums, x, next, taps, count);
        return sums;
    }

    // Sums of few terms are added to the total, which keeps its rounding small.
    DEVICE Tile<Work> results() const {
        const int terms = (int)source.arguments.along_records.terms;
        if constexpr (STEP == 1 && S::HAS_ONE_SUM) return with_taps({}, 0, terms);
        Tile<Work> total = {};
        ROLLED (int phase = 0; phase < STEP; phase++)
            ROLLED (int first = phase; first < terms; first += S::STRIP_TAPS * STEP) {
                const int count = least((terms - first + STEP - 1) / STEP, S::STRIP_TAPS);
                total = S::HAS_ONE_SUM ? with_taps(total, first, count)
                                       : combined<SWM_SUM>(total, with_taps({}, first, count));
            }
        return total;
    }
};
