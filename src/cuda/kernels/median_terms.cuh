// Reads the terms of a median, along whichever axis it has.
#pragma once

#include "cuda/kernels/source.cuh"
#include "math/medians.h"

typedef Median::Value Term;
typedef Either<sizeof(Term) == 4, u32, u64> Key;
constexpr Key MISSING_KEY = ~(Key)0;
constexpr int KEY_BITS = 8 * sizeof(Key);

DEVICE u32 key_of(f32 x) { return swm_key_of_f32(x); }
DEVICE u64 key_of(f64 x) { return swm_key_of_f64(x); }
DEVICE f32 from_key(u32 key) { return swm_from_key_f32(key); }
DEVICE f64 from_key(u64 key) { return swm_from_key_f64(key); }
DEVICE f32 midpoint(f32 a, f32 b) { return swm_midpoint_f32(a, b); }
DEVICE f64 midpoint(f64 a, f64 b) { return swm_midpoint_f64(a, b); }

DEVICE int warp_lane() { return (int)(threadIdx.x % SWM_WARP); }

// Joins the values of the lanes whose numbers differ only from bit FIRST up.
template <int FIRST = 1, class T, class Join> DEVICE T joined_in_warp(T x, Join join) {
    UNROLLED (int mask = FIRST; mask < SWM_WARP; mask *= 2) x = join(x, exchanged(x, mask));
    return x;
}

DEVICE u64 least_in_warp(u64 x) {
    return joined_in_warp(x, [](u64 a, u64 b) { return least(a, b); });
}

DEVICE Key most_in_warp(Key x) { return ~least_in_warp(~x); }

// The terms of the result at a row and a column, which count from the start of its window.
struct MedianTerms {
    const Place &place;
    i64 row, column;

    DEVICE i64 start() const {
        const swm_median_arguments &median = place.arguments.median;
        if constexpr (!Median::GOES_DOWN && !Median::GOES_ACROSS) return 0;
        return (Median::GOES_DOWN ? row : column) * median.step - median.before;
    }

    // Calls visit(source, line, sample) for the input at first + offset along the axis.
    template <class Visit> DEVICE auto at(i64 first, int offset, bool wanted, Visit visit) const {
        Place own = place;
        if constexpr (!Median::GOES_DOWN && !Median::GOES_ACROSS) own.channel = (u32)first + offset;
        const Source source(own);
        return visit(source,
                     Median::GOES_DOWN ? source.inner_line(first, offset, wanted)
                                       : source.inner_line(row, 0, wanted),
                     Median::GOES_ACROSS ? first + offset : column);
    }

    DEVICE Term past_edge(i64 index) const {
        const Source source(place);
        if constexpr (Median::GOES_DOWN) return source.value(source.line(index, 0, true), column);
        if constexpr (SAMPLE_EDGE == SWM_EDGE_ZERO) return 0;
        return source.value(source.inner_line(row, 0, true), source.safe_sample(index));
    }

    // N terms, STRIDE apart from number `from`. Those that lie `count` or more on are arbitrary.
    template <int N, int STRIDE> DEVICE Run<Term, N> read(i64 from, int count) const {
        constexpr bool HAS_EDGE = RECORD_EDGE != SWM_EDGE_VALID || SAMPLE_EDGE != SWM_EDGE_VALID;
        const i64 first = start() + from;
        const i64 length = Median::GOES_DOWN ? place.arguments.records : place.arguments.samples;
        const Span inner = HAS_EDGE ? span(first, 0, length, most(count, 0)) : Span{0, count};
        NarrowLoad<Input0> loads[N];
        Run<Term, N> x;
        EACH (k, N)
            loads[k] = at(first, k * STRIDE, inner.has(k * STRIDE),
                          [&](const Source &source, const Line &line, i64 sample) {
                              return source.request_value(line, sample);
                          });
        EACH (k, N)
            x[k] = at(first, k * STRIDE, inner.has(k * STRIDE),
                      [&](const Source &source, const Line &line, i64 sample) {
                          return source.through_head(loads[k].finish(), line, sample);
                      });
        if constexpr (HAS_EDGE) {
            // Few threads come here, so it is written to be short.
            const int wanted = least(count, N * STRIDE);
            if (inner.first == 0 && inner.stop >= wanted) return x;
            ROLLED (int offset = 0; offset < wanted; offset += STRIDE) {
                if (inner.has(offset)) {
                    offset += (inner.stop - 1 - offset) / STRIDE * STRIDE;
                    continue;
                }
                const Term term = past_edge(first + offset);
                EACH (k, N) x[k] = either(offset == k * STRIDE, term, x[k]);
            }
        }
        return x;
    }
};

// Where a thread, or its LANES, have one result.
DEVICE MedianTerms terms_of_result(const Place &place) {
    return {place, place.row + row_position(0), place.column + column_position(0, 0)};
}

DEVICE bool has_result(const Place &place) {
    return place.rows.has(row_position(0)) && place.columns.has(column_position(0, 0));
}

// Where windows slide: those of the first result in the tile, on the thread's line.
DEVICE MedianTerms terms_of_line(const Place &place) {
    return {place, place.row + (Median::GOES_DOWN ? 0 : row_position(0)),
            place.column + (Median::GOES_DOWN ? column_position(0, 0) : 0)};
}

// The terms that all the tile's results on that line take.
DEVICE int count_on_line(const Place &place) {
    const bool is_live = Median::GOES_DOWN ? place.columns.has(column_position(0, 0))
                                           : place.rows.has(row_position(0));
    return is_live ? (Median::GOES_DOWN ? place.rows : place.columns).stop + Median::TERMS - 1 : 0;
}
