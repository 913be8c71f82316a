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

    // One of PARTS shares of the same, for columns. Each takes some of the levels' ends, so that
    // the loads of all levels are in flight together.
    template <int N, int PARTS>
    DEVICE Run<Work, N> share_of_totals(int part, i64 line, int lines, i64 first, i64 stop) const {
        constexpr int RADIX = SWM_PYRAMID_RADIX;
        const Work none = neutral<S::REDUCTION, Work>();
        Run<Work, N> sum;
        EACH (n, N) sum[n] = none;
        i64 level_at = 0, entries = shape.chunks;
        ROLLED (int end = part, level = 0;; end += PARTS) {
            ROLLED (; level < end / 2; level++) {
                first = (i64)((u64)(first + RADIX - 1) / RADIX);
                stop = (i64)((u64)stop / RADIX);
                level_at += entries;
                entries = (i64)((u64)entries / RADIX);
            }
            if (first >= stop) return sum;
            const int count = (int)least<i64>(stop - first, 2 * RADIX);
            const int lefts = least((int)(-first & (RADIX - 1)), count);
            const int own = end % 2 ? least((int)(stop & (RADIX - 1)), count - lefts) : lefts;
            const Work *at = entry(line, level_at + (end % 2 ? stop - own : first));
            EACH (n, N)
                sum[n] = combined<S::REDUCTION>(sum[n], tree<S::REDUCTION, RADIX - 1>([&](int i) {
                                                    return load_or(at + i * shape.chunk_stride + n,
                                                                   n < lines && i < own, none);
                                                }));
        }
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
        typedef Run<Work, WIDTH> Values;
        constexpr swm_reduction R = S::REDUCTION;
        constexpr int EXTRA = S::TERMS - 1, FARS = EXTRA ? EXTRA : 1;
        const Pyramid<S> pyramid = {place.arguments.pyramid};
        const i64 terms = place.arguments.along_records.terms, back = (terms - 1) / ROWS;
        const Tile<Headed> x = window_records(source), near = window_records(source, back * ROWS);
        const auto far = source.read<FARS>([&](int r) {
            return source.line(place.record() + row_position(0) - back * ROWS - FARS, r, EXTRA > 0);
        });
        const auto lines = [&](int g) {
            return place.is_idle() ? 0 : place.columns.stop - column_position(g, 0);
        };
        Values between[GROUPS] = {};
        if constexpr (DOWN > SWM_MOST_LOOKING_TOGETHER) {
            EACH_GROUP (g)
                if (row_position(0) < place.rows.stop)
                    between[g] = pyramid.template totals<WIDTH>(line(g, 0), lines(g),
                                                                chunk() - back + 1, chunk());
        } else {
            // The windows of a tile share most of their chunks. The others are those that the
            // threads above have just read, and those below have read again.
            Values *const area = exchange_area<Values, 3 * DOWN * TILE_RUNS>();
            const auto slot = [&](int index, int g) {
                return area + index * TILE_RUNS + run_position(g);
            };
            const auto total = [&](const Tile<Headed> &tile, int g) {
                return tree<R, ROWS>([&](int r) { return term_of<S>(tile[r][g]); });
            };
            const i64 top = chunk() - thread_down();
            EACH_GROUP (g)
                between[g] = pyramid.template share_of_totals<WIDTH, DOWN>(
                    thread_down(), line(g, 0), lines(g), top + DOWN - back, top);
            sync_block();
            EACH_GROUP (g) {
                put(slot(thread_down(), g), total(near, g));
                put(slot(DOWN + thread_down(), g), between[g]);
                put(slot(2 * DOWN + thread_down(), g), total(x, g));
            }
            sync_block();
            EACH_GROUP (g)
                between[g] = tree<R, 2 * DOWN - 1>(
                    [&](int i) { return get<Values>(slot(thread_down() + 1 + i, g)); });
        }
        Tile<Work> y;
        EACH_GROUP (g) {
            const auto nears = suffixes<R>(chunk_of_rows<S>(near, g));
            Run<Values, FARS> fars;
            EACH (r, FARS) fars[r] = term_of<S>(far[r][g]);
            fars = suffixes<R>(fars);
            const auto found = windows<R, 2, EXTRA>(
                chunk_of_rows<S>(x, g), [&](int r) { return nears[r]; },
                [&](int r) { return fars[r - (ROWS - FARS)]; }, [&] { return between[g]; });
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
