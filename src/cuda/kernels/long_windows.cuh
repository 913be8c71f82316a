// Windows too long for shared memory. They read their earliest chunks again, and take the totals
// between from a pyramid. S::TERMS is only what their length leaves over whole chunks.
#pragma once

#include "cuda/kernels/windows.cuh"

template <class S> struct Pyramid {
    typedef typename S::Work Work;
    const swm_pyramid &shape;

    DEVICE Work *entry(i64 line, i64 index) const {
        return (Work *)shape.totals + line * shape.line_stride + index * shape.chunk_stride;
    }

    // The totals of chunks [first, stop) in the first `lines` of N neighbouring columns, or in one
    // row: the odd chunks at each end, and then the rest a level up.
    template <int N> DEVICE Run<Work, N> totals(i64 line, int lines, i64 first, i64 stop) const {
        constexpr int RADIX = SWM_PYRAMID_RADIX;
        const Work none = neutral<S::REDUCTION, Work>();
        const i64 stride = IS_SAME<S, AlongRecords> ? shape.chunk_stride : 1;
        const Work *level = entry(line, 0);
        Run<Work, N> sum;
        EACH (n, N) sum[n] = none;
        ROLLED (i64 entries = shape.chunks; first < stop; entries = (i64)((u64)entries / RADIX)) {
            const Work *left = level + first * stride, *right = level + (stop - 1) * stride;
            const int count = (int)least<i64>(stop - first, 2 * RADIX);
            const int lefts = least((int)(-first & (RADIX - 1)), count);
            const int rights = least((int)(stop & (RADIX - 1)), count - lefts);
            EACH (n, N) {
                const auto term = [&](int i) {
                    const Work *at = i % 2 ? right - i / 2 * stride : left + i / 2 * stride;
                    return load_or(at + n, n < lines && i / 2 < (i % 2 ? rights : lefts), none);
                };
                sum[n] = combined<S::REDUCTION>(sum[n], tree<S::REDUCTION, 2 * (RADIX - 1)>(term));
            }
            first = (i64)((u64)(first + RADIX - 1) / RADIX);
            stop = (i64)((u64)stop / RADIX);
            level += entries * stride;
        }
        return sum;
    }

    // Makes one entry of the level above the one that `shape` names.
    DEVICE void build_entry(i64 number) const {
        const i64 entries = shape.built;
        if (number >= entries * shape.lines) return;
        const i64 line = shape.line_stride == 1 ? number % shape.lines : number / entries;
        const i64 index =
            shape.first_built + (shape.line_stride == 1 ? number / shape.lines : number % entries);
        *entry(line, shape.level_at + shape.entries + index) =
            tree<S::REDUCTION, SWM_PYRAMID_RADIX>([&](int i) {
                return *entry(line, shape.level_at + index * SWM_PYRAMID_RADIX + i);
            });
    }
};

template <class S> struct LongWindowAlongRecords {
    typedef typename S::Work Work;
    const Place &place;

    DEVICE i64 line(int g, int v) const {
        return place.channel * place.arguments.samples + place.column + column_position(g, v);
    }
    DEVICE i64 chunk() const {
        return (place.record() - place.arguments.pyramid.anchor) / ROWS + thread_down();
    }

    DEVICE void store_totals(Source &source) const {
        const Pyramid<S> pyramid = {place.arguments.pyramid};
        const Tile<Headed> x = window_records(source);
        EACH_GROUP (g)
            EACH_VALUE (v)
                if (place.has_row(0) && place.has_column(g, v))
                    *pyramid.entry(line(g, v), chunk()) =
                        tree<S::REDUCTION, ROWS>([&](int r) { return term_of<S>(x[r][g][v]); });
    }

    DEVICE Tile<typename S::Output> results(Source &source) const {
        const Pyramid<S> pyramid = {place.arguments.pyramid};
        const i64 terms = place.arguments.along_records.terms, back = (terms - 1) / ROWS;
        const Tile<Headed> x = window_records(source), near = window_records(source, back * ROWS),
                           far = window_records(source, (back + 1) * ROWS);
        Tile<Work> y;
        EACH_GROUP (g) {
            const auto nears = suffixes<S::REDUCTION>(chunk_of_rows<S>(near, g));
            const auto fars = suffixes<S::REDUCTION>(chunk_of_rows<S>(far, g));
            Run<Work, WIDTH> between = {};
            if (row_position(0) < place.rows.stop)
                between = pyramid.template totals<WIDTH>(line(g, 0),
                                                         place.columns.stop - column_position(g, 0),
                                                         chunk() - back + 1, chunk());
            const auto found = windows<S::REDUCTION, 2, S::TERMS - 1>(
                chunk_of_rows<S>(x, g), [&](int r) { return nears[r]; },
                [&](int r) { return fars[r]; }, [&] { return between; });
            EACH_ROW (r) y[r][g] = found[r];
        }
        return slide_results<S>(y, terms);
    }
};

template <class S> struct LongWindowAlongSamples {
    typedef typename S::Work Work;
    const Place &place;

    DEVICE i64 line(int r) const {
        const i64 first = place.arguments.first_row,
                  earlier = place.batch * (place.arguments.stop_row - first);
        return (earlier + place.row + row_position(r) - first) * place.channels() + place.channel;
    }
    DEVICE i64 chunk(int g) const {
        return (place.sample() - place.arguments.pyramid.anchor) / WIDTH + run_position(g);
    }

    DEVICE Tile<Work> chunks(i64 back) const {
        Source source(place, back * WIDTH);
        return window_samples<S>(source, source.read_rows());
    }

    DEVICE void store_totals(Source &) const {
        const Pyramid<S> pyramid = {place.arguments.pyramid};
        const Tile<Work> x = chunks(0);
        EACH_ROW (r)
            EACH_GROUP (g)
                if (place.has_row(r) && chunk(g) < pyramid.shape.chunks)
                    *pyramid.entry(line(r), chunk(g)) =
                        tree<S::REDUCTION, WIDTH>([&](int v) { return x[r][g][v]; });
    }

    DEVICE Tile<typename S::Output> results(Source &) const {
        const Pyramid<S> pyramid = {place.arguments.pyramid};
        const i64 terms = place.arguments.along_samples.terms, back = (terms - 1) / WIDTH;
        const Tile<Work> x = chunks(0), near = chunks(back), far = chunks(back + 1);
        Tile<Work> y;
        EACH_ROW (r)
            EACH_GROUP (g) {
                const auto nears = suffixes<S::REDUCTION>(near[r][g]),
                           fars = suffixes<S::REDUCTION>(far[r][g]);
                Work between = {};
                if (place.has_row(r) && column_position(g, 0) < place.columns.stop)
                    between =
                        pyramid.template totals<1>(line(r), 1, chunk(g) - back + 1, chunk(g))[0];
                y[r][g] = windows<S::REDUCTION, 2, S::TERMS - 1>(
                    x[r][g], [&](int v) { return nears[v]; }, [&](int v) { return fars[v]; },
                    [&] { return between; });
            }
        return slide_results<S>(y, terms);
    }
};
