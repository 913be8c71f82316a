// Moving windows. An axis is cut into chunks, a thread's ROWS or WIDTH values. The window that
// ends in a chunk is a suffix of an earlier chunk, the totals of those between and a prefix of
// its own, so nothing is ever subtracted and a longer window costs little more. The earlier chunks
// wait in shared memory.
#pragma once

#include "cuda/kernels/fir.cuh"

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

template <class S, class T, class Work = typename S::Work>
DEVICE Run<Run<Work, WIDTH>, ROWS> chunk_of_rows(const Tile<T> &x, int g) {
    Run<Run<Work, WIDTH>, ROWS> chunk;
    EACH_ROW (r) chunk[r] = term_of<S>(x[r][g]);
    return chunk;
}

// The tile's records, or those that lie `back` before them.
DEVICE Tile<Headed> window_records(Source &source, i64 back = 0) {
    const Place &place = source.place;
    const i64 first = place.record() - back;
    source.stage(first, TILE_ROWS);
    const auto lines = source.lines_from<ROWS>(first + row_position(0),
                                               back > 0 || (place.inside.down && !place.is_idle())
                                                   ? ROWS
                                                   : place.rows.stop - row_position(0));
    return source.read<ROWS>([&](int r) { return lines[r]; });
}

// The windows of TERMS that end in a chunk of rows. ring(back, r) is a suffix of an earlier chunk.
template <swm_reduction R, int TERMS, class Values, class Ring>
DEVICE Run<Values, ROWS> windows_of_rows(const Run<Values, ROWS> &chunk, Ring ring) {
    constexpr int BACK = (TERMS - 1) / ROWS, EXTRA = (TERMS - 1) % ROWS;
    return windows<R, BACK, EXTRA>(
        chunk, [&](int r) { return ring(BACK, r); }, [&](int r) { return ring(BACK + 1, r); },
        [&] { return total_of_chunks<R, BACK - 1>([&](int back) { return ring(back, 0); }); });
}

// The block marches down its strip with the suffixes of the latest chunks in a ring. That serves
// the shorter window of a pair too.
template <class S>
DEVICE Tile<typename S::Result> window_along_records(const Tile<Headed> &x, int step) {
    typedef Run<typename S::Work, WIDTH> Values;
    constexpr int BACK = (S::TERMS - 1) / ROWS, EXTRA = (S::TERMS - 1) % ROWS;
    constexpr int SLOTS = BACK + 1 + DOWN;
    static_assert(sizeof(Values) * ROWS * TILE_RUNS * SLOTS <= RING_BYTES, "the ring is too small");
    constexpr u32 SLOT_BYTES = ACROSS * sizeof(Values), PLANE_BYTES = SLOTS * SLOT_BYTES;
    const u32 own = ((u32)step % SLOTS * DOWN + thread_down()) % SLOTS * SLOT_BYTES +
                    thread_across() * (u32)sizeof(Values);
    // An offset before the first slot has wrapped, and is then the greater one.
    const auto ring = [&](int back, int r, int g) {
        const u32 at = own - back * SLOT_BYTES;
        return team_memory() + RING_AT + (r * GROUPS + g) * PLANE_BYTES +
               (back ? least(at, at + PLANE_BYTES) : at);
    };
    // Even warps that share no ring keep in step, so that they fill the sectors between them
    // together.
    sync_block();
    EACH_GROUP (g) {
        const auto ends = suffixes<S::REDUCTION>(chunk_of_rows<S>(x, g));
        EACH_ROW (r)
            if (BACK > 0 || r >= ROWS - EXTRA) put(ring(0, r, g), ends[r]);
    }
    sync_block();
    Tile<typename S::Work> y, shorter;
    EACH_GROUP (g) {
        const auto kept = [&](int back, int r) { return get<Values>(ring(back, r, g)); };
        const auto found = windows_of_rows<S::REDUCTION, S::TERMS>(chunk_of_rows<S>(x, g), kept);
        EACH_ROW (r) y[r][g] = found[r];
        if constexpr (S::PAIRED_TERMS > 0) {
            const auto also =
                windows_of_rows<S::REDUCTION, S::PAIRED_TERMS>(chunk_of_rows<S>(x, g), kept);
            EACH_ROW (r) shorter[r][g] = also[r];
        }
    }
    if constexpr (S::PAIRED_TERMS == 0) {
        return slide_results<S, S::TERMS>(y);
    } else {
        Tile<typename S::Result> pairs;
        EACH_ROW (r)
            EACH_GROUP (g)
                EACH_VALUE (v)
                    pairs[r][g][v] = {slide_result<S, S::TERMS>(y[r][g][v]),
                                      slide_result<S, S::PAIRED_TERMS>(shorter[r][g][v])};
        return pairs;
    }
}

template <class S, class T, class Work = typename S::Work>
DEVICE Tile<Work> window_samples(const Source &source, const Tile<T> &x) {
    Tile<Work> y;
    EACH_GROUP (g)
        EACH_VALUE (v) {
            const bool is_blank =
                SAMPLE_EDGE == SWM_EDGE_ZERO && !source.own_inner.has(g, IS_RAGGED ? v : 0);
            EACH_ROW (r) y[r][g][v] = is_blank ? Work{} : term_of<S>(x[r][g][v]);
        }
    return y;
}

// The totals of the chunks before a thread's, and from it on, within a bunch of COUNT neighbours.
template <class T> struct InBunch { T before, from; };

template <swm_reduction R, int COUNT, class T> DEVICE InBunch<T> totals_in_bunch(T total) {
    InBunch<T> totals = {neutral<R, T>(), total};
    UNROLLED (int mask = 1; mask < COUNT; mask *= 2) {
        const T other = exchanged(total, mask * TEAMS);
        if (thread_across() & mask)
            totals.before = combined<R>(totals.before, other);
        else
            totals.from = combined<R>(totals.from, other);
        total = combined<R>(total, other);
    }
    return totals;
}

// The tile's first COLUMN_HALO positions lack their earlier chunks, and give no results. Where many
// chunks lie between a window's ends, they are cut into bunches just as values are into chunks.
template <class S, class T>
DEVICE Tile<typename S::Output> window_along_samples(const Source &source, const Tile<T> &input) {
    typedef typename S::Work Work;
    constexpr swm_reduction R = S::REDUCTION;
    constexpr int BACK = (S::TERMS - 1) / WIDTH, EXTRA = (S::TERMS - 1) % WIDTH;
    constexpr int BUNCH = BACK <= SWM_FEW_CHUNKS
                              ? 1
                              : LEAST<LEAST<ACROSS, TEAM_WARP>, (BACK > 100  ? 32
                                                                 : BACK > 40 ? 16
                                                                 : BACK > 20 ? 8
                                                                             : 4)>;
    constexpr int CHUNKS = TEAM_THREADS * GROUPS, PLANES = WIDTH + (BUNCH > 1);
    Work *const area = exchange_area<Work, BACK + 1 + ROWS * PLANES * CHUNKS>() + BACK + 1;
    const auto suffix = [&](int r, int g, int back, int v) -> Work & {
        return area[(r * PLANES + v) * CHUNKS + thread_down() * TILE_RUNS + run_position(g) - back];
    };
    const Tile<Work> x = window_samples<S>(source, input);
    Work earlier[ROWS][GROUPS];
    sync_block();
    EACH_ROW (r)
        EACH_GROUP (g) {
            const auto ends = suffixes<R>(x[r][g]);
            EACH_VALUE (v)
                if (BACK > 0 || v >= WIDTH - EXTRA) suffix(r, g, 0, v) = ends[v];
            if constexpr (BUNCH > 1) {
                const auto totals = totals_in_bunch<R, BUNCH>(ends[0]);
                suffix(r, g, 0, WIDTH) = totals.from;
                earlier[r][g] = totals.before;
            }
        }
    sync_block();
    const auto between = [&](int r, int g) {
        if constexpr (BUNCH == 1) {
            return total_of_chunks<R, BACK - 1>([&](int back) { return suffix(r, g, back, 0); });
        } else {
            constexpr int BUNCHES = (BACK - 2) / BUNCH;
            const int own = thread_across() % BUNCH;
            const auto whole = [&](int nth) { return suffix(r, g, own + nth * BUNCH, WIDTH); };
            Work total = combined<R>(earlier[r][g], suffix(r, g, BACK - 1, WIDTH));
            if constexpr (BUNCHES > 1)
                total = combined<R>(total, total_of_chunks<R, BUNCHES - 1>(whole));
            if (BUNCHES > 0 && own + BUNCHES * BUNCH < BACK - 1)
                total = combined<R>(total, whole(BUNCHES));
            return total;
        }
    };
    Tile<Work> y;
    EACH_ROW (r)
        EACH_GROUP (g)
            y[r][g] = windows<R, BACK, EXTRA>(
                x[r][g], [&](int v) { return suffix(r, g, BACK, v); },
                [&](int v) { return suffix(r, g, BACK + 1, v); }, [&] { return between(r, g); });
    return slide_results<S, S::TERMS>(y);
}
