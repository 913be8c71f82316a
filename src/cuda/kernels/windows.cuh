// Moving windows. An axis is cut into chunks, a thread's ROWS or WIDTH values. The window that
// ends in a chunk is a suffix of an earlier chunk, the totals of those between and a prefix of
// its own, so nothing is ever subtracted and a longer window costs little more. A short window
// finds the earlier chunks in shared memory. A long one reads them again, and takes the totals
// between from a pyramid.
#pragma once

#include "cuda/kernels/gather.cuh"

template <swm_reduction R, class T, int N> DEVICE Run<T, N> suffixes(Run<T, N> x) {
    UNROLLED (int i = N - 2; i >= 0; i--) x[i] = combined<R>(x[i], x[i + 1]);
    return x;
}

// The windows that end at each value of chunk x, when they reach BACK whole chunks and EXTRA
// values further back. near(i) and far(i) are the suffixes of the chunks BACK and BACK + 1 before;
// between() is the total of those after them.
template <swm_reduction R, int BACK, int EXTRA, class T, int N, class Near, class Far,
          class Between>
DEVICE Run<T, N> windows(const Run<T, N> &x, Near near, Far far, Between between) {
    Run<T, N> y;
    T prefix = x[0];
    if constexpr (BACK > 1) prefix = combined<R>(between(), prefix);
    EACH (i, N) {
        if (i > 0) prefix = combined<R>(prefix, x[i]);
        if (i < EXTRA)
            y[i] =
                combined<R>(far(i - EXTRA + N), BACK > 0 ? combined<R>(near(0), prefix) : prefix);
        else if (BACK > 0)
            y[i] = combined<R>(near(i - EXTRA), prefix);
        else
            y[i] = tree<R, EXTRA + 1>([&](int k) { return x[i - EXTRA + k]; });
    }
    return y;
}

// total(1) to total(COUNT), in unrolled trees of a few.
template <swm_reduction R, int COUNT, class Total> DEVICE auto total_of_chunks(Total total) {
    constexpr int FEW = 8, ODD = COUNT < 1 ? 1 : (COUNT - 1) % FEW + 1;
    auto sum = tree<R, ODD>([&](int k) { return total(1 + k); });
    ROLLED (int done = ODD; done < COUNT; done += FEW)
        sum = combined<R>(sum, tree<R, FEW>([&](int k) { return total(1 + done + k); }));
    return sum;
}

template <class Work, class T>
DEVICE Run<Run<Work, WIDTH>, ROWS> chunk_of_rows(const Tile<T> &x, int g) {
    Run<Run<Work, WIDTH>, ROWS> chunk;
    EACH_ROW (r) chunk[r] = converted<Work>(x[r][g]);
    return chunk;
}

// The tile's records, or those that lie `back` before them.
DEVICE Tile<Headed> window_records(Source &source, i64 back = 0) {
    const Place &place = source.place;
    const i64 first = place.record() - back;
    source.stage(first, TILE_ROWS);
    return source.read<ROWS>([&](int r) {
        return source.line(first + row_position(0), r,
                           back > 0 || row_position(r) < place.rows.stop);
    });
}

// ---- Short windows ----

// The block marches down its strip with the suffixes of the latest chunks in a ring.
template <class S> DEVICE Tile<typename S::Output> window_along_records(Source &source, int step) {
    typedef Run<typename S::Work, WIDTH> Values;
    constexpr int BACK = (S::TERMS - 1) / ROWS, EXTRA = (S::TERMS - 1) % ROWS;
    constexpr int SLOTS = BACK + 1 + DOWN;
    static_assert(sizeof(Values) * ROWS * TILE_RUNS * SLOTS <= RING_BYTES, "the ring is too small");
    const int own = (int)(((u32)step % SLOTS * DOWN + thread_down()) % SLOTS);
    const auto ring = [&](int back, int r, int g) {
        const int slot = own >= back ? own - back : own - back + SLOTS;
        return (Values *)(shared_memory() + RING_AT) + ((r * GROUPS + g) * SLOTS + slot) * ACROSS +
               thread_across();
    };
    const Tile<Headed> x = window_records(source);
    // Even warps that share no ring keep in step, so that they fill the sectors between them
    // together.
    sync_block();
    EACH_GROUP (g) {
        const auto ends = suffixes<S::REDUCTION>(chunk_of_rows<typename S::Work>(x, g));
        EACH_ROW (r)
            if (BACK > 0 || r >= ROWS - EXTRA) put(ring(0, r, g), ends[r]);
    }
    sync_block();
    Tile<typename S::Work> y;
    EACH_GROUP (g) {
        const auto found = windows<S::REDUCTION, BACK, EXTRA>(
            chunk_of_rows<typename S::Work>(x, g),
            [&](int r) { return get<Values>(ring(BACK, r, g)); },
            [&](int r) { return get<Values>(ring(BACK + 1, r, g)); },
            [&] {
                return total_of_chunks<S::REDUCTION, BACK - 1>(
                    [&](int back) { return get<Values>(ring(back, 0, g)); });
            });
        EACH_ROW (r) y[r][g] = found[r];
    }
    return slide_results<S>(y, S::TERMS);
}

template <class Work, class T>
DEVICE Tile<Work> window_samples(const Source &source, const Tile<T> &x) {
    Tile<Work> y;
    EACH_GROUP (g)
        EACH_VALUE (v) {
            const bool is_blank =
                SAMPLE_EDGE == SWM_EDGE_ZERO && !source.inner.has(column_position(g, v));
            EACH_ROW (r) y[r][g][v] = is_blank ? Work{} : converted<Work>(x[r][g][v]);
        }
    return y;
}

// The tile's first COLUMN_HALO positions lack their earlier chunks, and give no results.
template <class S, class T>
DEVICE Tile<typename S::Output> window_along_samples(const Source &source, const Tile<T> &input) {
    typedef typename S::Work Work;
    constexpr int BACK = (S::TERMS - 1) / WIDTH, EXTRA = (S::TERMS - 1) % WIDTH;
    constexpr int CHUNKS = SWM_THREADS * GROUPS;
    Work *const area = exchange_area<Work, BACK + 1 + ROWS * WIDTH * CHUNKS>() + BACK + 1;
    const auto suffix = [&](int r, int g, int back, int v) -> Work & {
        return area[(r * WIDTH + v) * CHUNKS + thread_down() * TILE_RUNS + run_position(g) - back];
    };
    const Tile<Work> x = window_samples<Work>(source, input);
    sync_block();
    EACH_ROW (r)
        EACH_GROUP (g) {
            const auto ends = suffixes<S::REDUCTION>(x[r][g]);
            EACH_VALUE (v)
                if (BACK > 0 || v >= WIDTH - EXTRA) suffix(r, g, 0, v) = ends[v];
        }
    sync_block();
    Tile<Work> y;
    EACH_ROW (r)
        EACH_GROUP (g)
            y[r][g] = windows<S::REDUCTION, BACK, EXTRA>(
                x[r][g], [&](int v) { return suffix(r, g, BACK, v); },
                [&](int v) { return suffix(r, g, BACK + 1, v); },
                [&] {
                    return total_of_chunks<S::REDUCTION, BACK - 1>(
                        [&](int back) { return suffix(r, g, back, 0); });
                });
    return slide_results<S>(y, S::TERMS);
}

// ---- Long windows. S::TERMS is only what their length leaves over whole chunks. ----

template <class S> struct Pyramid {
    typedef typename S::Work Work;
    const swm_pyramid &shape;

    DEVICE Work *entry(i64 line, i64 index) const {
        return (Work *)shape.totals + line * shape.line_stride + index * shape.chunk_stride;
    }

    // The total of chunks [first, stop): the odd ones at each end, then the rest a level up.
    DEVICE Work total(i64 line, i64 first, i64 stop) const {
        constexpr int RADIX = SWM_PYRAMID_RADIX;
        Work sum = neutral<S::REDUCTION, Work>();
        ROLLED (i64 level_at = 0, entries = shape.chunks; first < stop; entries /= RADIX) {
            const Work *left = entry(line, level_at + first),
                       *right = entry(line, level_at + stop - 1);
            const int lefts = (int)least(-first & (RADIX - 1), stop - first);
            const int rights = (int)least(stop & (RADIX - 1), stop - first - lefts);
            sum = combined<S::REDUCTION>(
                sum, tree<S::REDUCTION, 2 * (RADIX - 1)>([&](int i) {
                    const i64 distance = i / 2 * shape.chunk_stride;
                    return load_or(i % 2 ? right - distance : left + distance,
                                   i / 2 < (i % 2 ? rights : lefts), neutral<S::REDUCTION, Work>());
                }));
            first = (i64)((u64)(first + RADIX - 1) / RADIX);
            stop = (i64)((u64)stop / RADIX);
            level_at += entries;
        }
        return sum;
    }

    // Makes one entry of the level above the one that `shape` names.
    DEVICE void build_entry(i64 number) const {
        const i64 entries = shape.entries / SWM_PYRAMID_RADIX;
        if (number >= entries * shape.lines) return;
        const i64 line = shape.line_stride == 1 ? number % shape.lines : number / entries;
        const i64 index = shape.line_stride == 1 ? number / shape.lines : number % entries;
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
                    *pyramid.entry(line(g, v), chunk()) = tree<S::REDUCTION, ROWS>(
                        [&](int r) { return converted<Work>(x[r][g][v]); });
    }

    DEVICE Tile<typename S::Output> results(Source &source) const {
        const Pyramid<S> pyramid = {place.arguments.pyramid};
        const i64 terms = place.arguments.along_records.terms, back = (terms - 1) / ROWS;
        const Tile<Headed> x = window_records(source), near = window_records(source, back * ROWS),
                           far = window_records(source, (back + 1) * ROWS);
        Tile<Work> y;
        EACH_GROUP (g) {
            const auto nears = suffixes<S::REDUCTION>(chunk_of_rows<Work>(near, g));
            const auto fars = suffixes<S::REDUCTION>(chunk_of_rows<Work>(far, g));
            Run<Work, WIDTH> between = {};
            EACH_VALUE (v)
                if (row_position(0) < place.rows.stop && place.has_column(g, v))
                    between[v] = pyramid.total(line(g, v), chunk() - back + 1, chunk());
            const auto found = windows<S::REDUCTION, 2, S::TERMS - 1>(
                chunk_of_rows<Work>(x, g), [&](int r) { return nears[r]; },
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
        return (place.row + row_position(r) - place.arguments.first_row) * place.channels() +
               place.channel;
    }
    DEVICE i64 chunk(int g) const {
        return (place.sample() - place.arguments.pyramid.anchor) / WIDTH + run_position(g);
    }

    DEVICE Tile<Work> chunks(i64 back) const {
        Source source(place, back * WIDTH);
        return window_samples<Work>(source, source.read_rows());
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
                    between = pyramid.total(line(r), chunk(g) - back + 1, chunk(g));
                y[r][g] = windows<S::REDUCTION, 2, S::TERMS - 1>(
                    x[r][g], [&](int v) { return nears[v]; }, [&](int v) { return fars[v]; },
                    [&] { return between; });
            }
        return slide_results<S>(y, terms);
    }
};
