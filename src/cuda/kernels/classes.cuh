// Variety and majority of a tile that holds few classes, as maps do. The classes are numbered in
// the order of their values. A cell then becomes a word, with a bit for its class or a count of 1
// in its class's field, and a window is those words joined: first down the columns, then along the
// rows. That takes a round for each word's worth of classes. Other tiles go to
// kernels/comparisons.cuh.
#pragma once

#include "cuda/kernels/comparisons.cuh"

template <class V> struct Classes : Comparisons<V> {
    typedef Comparisons<V> Base;
    typedef typename V::Input T;
    typedef typename V::Output Output;
    typedef Run<u32, WIDTH> Words;
    using Base::is_known, Base::line_exists, Base::lines, Base::own_run, Base::source, Base::work;
    using Base::LAG, Base::REACH, Base::SIZE;

    // A table has an entry for each value of a byte. A wider cell is replaced by its entry, which
    // is its distance from the tile's lowest value; the last two stand for missing cells.
    typedef Either<sizeof(T) == 1, u8,
                   Either<sizeof(T) == 2, u16, Either<sizeof(T) == 4, u32, u64>>>
        Entry;
    static constexpr bool IS_BYTE = sizeof(T) == 1;
    static constexpr int ENTRIES = IS_BYTE ? 256 : 1024, OWN = ENTRIES / SWM_THREADS;
    static constexpr u32 OF_NODATA = ENTRIES - 2, OF_NAN = ENTRIES - 1;
    static constexpr u32 SIGN = IS_SAME<T, i8> ? 0x80 : 0; // turns a byte's entry into its order
    static constexpr int FIELD = !V::ELECTS ? 1 : SIZE * SIZE < 256 ? 8 : 16, IN_WORD = 32 / FIELD;
    // With more, comparing is quicker.
    static constexpr int MOST_QUICKER = IN_WORD * LEAST<SIZE * SIZE, ENTRIES> / (V::ELECTS ? 1 : 2);
    // A class's number shares a field's width with its votes.
    static constexpr int MOST_NUMBERED = FIELD == 8 ? 256 : ENTRIES;
    static constexpr int MOST_CLASSES = LEAST<MOST_QUICKER, MOST_NUMBERED>;

    struct Shared {
        u32 table[ENTRIES], zeros[ENTRIES];
        u16 orders[ENTRIES]; // of the classes
        u32 in_warps[DOWN];
        i32 lowest[DOWN], highest[DOWN];
    };
    DEVICE Shared &shared() const {
        static_assert(sizeof(Shared) <= SWM_CELL_WORK_BYTES, "the host set too little aside");
        return *(Shared *)work;
    }

    // ---- Numbering ----

    // Stages the cells and counts each entry's. False if they have none: a wider type's must be
    // whole numbers that lie close together.
    DEVICE bool count_entries(i32 &lowest) const {
        sync_block();
        EACH (i, OWN)
            shared().table[threadIdx.x * OWN + i] = shared().zeros[threadIdx.x * OWN + i] = 0;
        if constexpr (IS_BYTE) {
            sync_block();
            Base::stage([&](T x) { atomic_add(shared().table + (u8)x, 1U); });
            return true;
        } else {
            constexpr i32 FAR = 1 << 30;
            i32 highest = -FAR;
            lowest = FAR;
            Base::stage([&](T x) {
                if (!is_known(x)) return;
                const bool is_near =
                    sizeof(T) == 2 ||
                    (x < (T)FAR && (IS_SAME<T, u32> || x > (T)-FAR) && x == (T)(i32)x);
                lowest = least(lowest, is_near ? (i32)x : -FAR);
                highest = most(highest, is_near ? (i32)x : FAR - 1);
            });
            shared_extremes(lowest, highest);
            if (highest >= lowest && (u32)(highest - lowest) >= OF_NODATA) return false;
            ROLLED (int line = thread_down(); line < lines; line += DOWN) {
                const auto x = get<Run<T, WIDTH>>(own_run(line));
                Run<Entry, WIDTH> entries;
                EACH_VALUE (v) {
                    const u32 entry = !Base::has_live_run() || x[v] != x[v] ? OF_NAN
                                      : is_known(x[v])                      ? (i32)x[v] - lowest
                                                                            : OF_NODATA;
                    atomic_add(shared().table + entry, 1U);
                    entries[v] = (Entry)entry;
                }
                put(own_run(line), entries);
            }
            return true;
        }
    }

    DEVICE void shared_extremes(i32 &lowest, i32 &highest) const {
        lowest = combined_in_warp<SWM_MIN, 1, SWM_WARP>(lowest);
        highest = combined_in_warp<SWM_MAX, 1, SWM_WARP>(highest);
        if (thread_across() == 0)
            shared().lowest[thread_down()] = lowest, shared().highest[thread_down()] = highest;
        sync_block();
        lowest = tree<SWM_MIN, DOWN>([&](int warp) { return shared().lowest[warp]; });
        highest = tree<SWM_MAX, DOWN>([&](int warp) { return shared().highest[warp]; });
    }

    static DEVICE u32 own_entry(int i) { return (threadIdx.x * OWN + i) ^ SIGN; }

    // Gives how many there are, and the number of each of the thread's entries, or ~0 for none.
    DEVICE int number_classes(Run<u32, OWN> &numbers) const {
        sync_block();
        bool is_class[OWN];
        u32 before = 0, count = 0;
        EACH (i, OWN) {
            const u32 entry = own_entry(i);
            is_class[i] =
                shared().table[entry] && (IS_BYTE ? is_known((T)entry) : entry < OF_NODATA);
            const u32 lanes = ballot(is_class[i]);
            before += count_bits(lanes & ((1U << thread_across()) - 1));
            count += count_bits(lanes);
        }
        if (thread_across() == 0) shared().in_warps[thread_down()] = count;
        sync_block();
        count = 0;
        EACH (warp, DOWN) {
            if (warp == thread_down()) before += count;
            count += shared().in_warps[warp];
        }
        EACH (i, OWN) {
            numbers[i] = is_class[i] ? before++ : ~0U;
            if (V::ELECTS && is_class[i]) shared().orders[numbers[i]] = (u16)(own_entry(i) ^ SIGN);
        }
        return (int)count;
    }

    // ---- A round ----

    static DEVICE u32 joined(u32 a, u32 b) { return V::ELECTS ? a + b : a | b; }
    static DEVICE Words joined(Words a, const Words &b) {
        EACH_VALUE (v) a[v] = joined(a[v], b[v]);
        return a;
    }

    // Of the run on which the thread's windows are centred.
    static DEVICE int centre_position() {
        return (column_position(0, 0) - LAG) & (TILE_COLUMNS - 1);
    }

    // `offset` counts lines from the top of the thread's first window.
    DEVICE Run<Entry, WIDTH> entries_at(int offset) const {
        const int line = least(row_position(0) + offset, lines - 1);
        return get<Run<Entry, WIDTH>>(Base::staged + line * TILE_COLUMNS + centre_position());
    }

    // A repeated edge has no votes.
    DEVICE Words words_at(int offset, Span existing) const {
        const u32 *table = !V::ELECTS || existing.has(offset) ? shared().table : shared().zeros;
        const auto entries = entries_at(offset);
        Words words;
        EACH_VALUE (v) words[v] = table[entries[v]];
        return words;
    }

    DEVICE Run<Words, ROWS> joined_down(Span existing) const {
        Run<Words, ROWS> y = {};
        if constexpr (SIZE <= ROWS) {
            EACH (line, ROWS + SIZE - 1) {
                const Words words = words_at(line, existing);
                EACH_ROW (r)
                    if (line >= r && line < r + SIZE) y[r] = joined(y[r], words);
            }
        } else {
            UNROLLED_BY_4 (int line = ROWS - 1; line < SIZE; line++)
                y[ROWS - 1] = joined(y[ROWS - 1], words_at(line, existing));
            UNROLLED (int r = ROWS - 2; r >= 0; r--) y[r] = joined(y[r + 1], words_at(r, existing));
            Words later = {};
            UNROLLED (int r = 1; r < ROWS; r++) {
                later = joined(later, words_at(SIZE - 1 + r, existing));
                y[r] = joined(y[r], later);
            }
        }
        return y;
    }

    // A window is the end of one lane's run, the whole runs of some more, and the start of another.
    static DEVICE Words joined_across(const Words &x) {
        constexpr int WHOLE = (REACH - 1) / WIDTH;
        const auto from_lane = [](u32 word, int away) {
            return away ? shuffle_from(word, (thread_across() + away) & (SWM_WARP - 1)) : word;
        };
        Words starts = x, ends = x, y = {};
        EACH (v, WIDTH - 1) starts[v + 1] = joined(starts[v], x[v + 1]);
        UNROLLED (int v = WIDTH - 2; v >= 0; v--) ends[v] = joined(x[v], ends[v + 1]);
        u32 wholes[2 * WHOLE + 1];
        EACH (i, 2 * WHOLE + 1) wholes[i] = from_lane(ends[0], i - WHOLE);
        EACH_VALUE (v) {
            const int first = v - REACH + TILE_COLUMNS, last = v + REACH + TILE_COLUMNS;
            const int first_lane = first / WIDTH - SWM_WARP, last_lane = last / WIDTH - SWM_WARP;
            if (first_lane == last_lane) {
                EACH (k, SIZE) y[v] = joined(y[v], x[(first + k) % WIDTH]);
                continue;
            }
            EACH (i, 2 * WHOLE + 1)
                if (i - WHOLE > first_lane && i - WHOLE < last_lane) y[v] = joined(y[v], wholes[i]);
            y[v] = joined(y[v], joined(from_lane(ends[first % WIDTH], first_lane),
                                       from_lane(starts[last % WIDTH], last_lane)));
        }
        return y;
    }

    // Calls take(r, words) with the windows of each row, and their centres' words.
    template <class Take> DEVICE void each_row(Take take) const {
        const Span existing = span(source.place.row + row_position(0) - REACH, 0,
                                   source.arguments.records, ROWS + SIZE);
        auto columns = joined_down(existing);
        EACH_ROW (r) {
            Words centres = {};
            if (V::IS_CROSS || V::COUNTS_OTHERS) centres = words_at(r + REACH, existing);
            EACH_VALUE (v)
                if (V::ELECTS && !source.inner.has(centre_position() + v)) columns[r][v] = 0;
            take(r,
                 V::IS_CROSS ? joined(columns[r], joined_across(centres))
                             : joined_across(columns[r]),
                 centres);
        }
    }

    // Calls visit(first) for each word's worth of classes, with their words in the table.
    template <class Visit>
    DEVICE void each_round(int classes, const Run<u32, OWN> &numbers, Visit visit) const {
        ROLLED (int first = 0; first < classes; first += IN_WORD) {
            if (first > 0) sync_block();
            EACH (i, OWN) {
                const u32 place = numbers[i] - first;
                shared().table[own_entry(i)] = place < IN_WORD ? 1U << place * FIELD : 0;
            }
            sync_block();
            if (source.place.has_row(0)) visit(first);
        }
    }

    DEVICE Tile<Output> varieties(int classes, const Run<u32, OWN> &numbers) const {
        constexpr int PACKED = 4 / sizeof(Output);
        Run<Run<u32, WIDTH / PACKED>, ROWS> counts = {};
        each_round(classes, numbers, [&](int) {
            each_row([&](int r, const Words &sets, const Words &centres) {
                EACH_VALUE (v)
                    counts[r][v / PACKED] +=
                        (u32)count_bits(V::COUNTS_OTHERS ? sets[v] & ~centres[v] : sets[v])
                        << 32 / PACKED * (v % PACKED);
            });
        });
        return same_bytes<Tile<Output>>(counts);
    }

    // A class's key has its votes above its number from the top, so the greatest key wins. Where
    // those are bytes, a word holds two keys.
    static DEVICE u32 with_votes(u32 best, u32 votes, int first) {
        if constexpr (FIELD == 8) {
            const u32 numbers = ~(first * 0x01010101U + 0x03020100U);
            return extreme_halves<true>(best,
                                        extreme_halves<true>(pick_bytes(numbers, votes, 0x5140),
                                                             pick_bytes(numbers, votes, 0x7362)));
        } else {
            const u32 numbers = ~(first * 0x10001U + 0x10000U);
            return most(
                best, most(pick_bytes(numbers, votes, 0x5410), pick_bytes(numbers, votes, 0x7632)));
        }
    }

    static DEVICE u32 winner(u32 best) {
        return FIELD == 8 ? ~most(best >> 16, best & 0xffff) & 0xff : ~best & 0xffff;
    }

    DEVICE Tile<T> majorities(int classes, const Run<u32, OWN> &numbers, i32 lowest) const {
        Run<Words, ROWS> best = {};
        each_round(classes, numbers, [&](int first) {
            each_row([&](int r, const Words &votes, const Words &) {
                EACH_VALUE (v) best[r][v] = with_votes(best[r][v], votes[v], first);
            });
        });
        Tile<T> y;
        EACH_ROW (r) {
            const auto centres = entries_at(r + REACH);
            EACH_VALUE (v) {
                const u32 order = shared().orders[winner(best[r][v]) % ENTRIES];
                if constexpr (IS_BYTE)
                    y[r][0][v] = (T)(is_known((T)centres[v]) ? order ^ SIGN : centres[v]);
                else if (IS_FLOAT<T> && centres[v] == OF_NAN)
                    y[r][0][v] = IS_FLOAT<T> ? (T)same_bytes<f32>(0x7fc00000U) : 0;
                else
                    y[r][0][v] = V::HAS_NODATA && centres[v] == OF_NODATA
                                     ? Base::nodata()
                                     : (T)(lowest + (i32)order);
            }
        }
        return y;
    }

    DEVICE Tile<Output> results() const {
        if constexpr (V::STAGES_CELLS) {
            i32 lowest = 0;
            const bool has_entries = !V::COUNTS_DIFFERENT && count_entries(lowest);
            if (has_entries) {
                Run<u32, OWN> numbers;
                const int classes = number_classes(numbers);
                if (classes <= MOST_CLASSES) {
                    if constexpr (V::ELECTS)
                        return majorities(classes, numbers, lowest);
                    else
                        return varieties(classes, numbers);
                }
            }
            if (V::COUNTS_DIFFERENT || (has_entries && !IS_BYTE)) {
                sync_block();
                Base::stage([](T) {});
            }
        }
        return Base::by_comparing();
    }
};
