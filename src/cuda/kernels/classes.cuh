// Variety and majority of a tile that holds few classes, as maps do. A cell becomes a word, with a
// bit for its class or a count of 1 in its class's field, and a window is those words joined: first
// down the columns, then along the rows. That takes a round for each word's worth of classes. A
// majority of very few goes to kernels/votes.cuh, and a tile of very many to
// kernels/comparisons.cuh.
#pragma once

#include "cuda/kernels/labels.cuh"
#include "cuda/kernels/numbering.cuh"
#include "cuda/kernels/votes.cuh"

template <class V> struct Classes : Numbering<V> {
    typedef Numbering<V> Base;
    typedef typename V::Input T;
    typedef typename V::Output Output;
    typedef Run<u32, WIDTH> Words;
    typedef Run<u32, sizeof(Tile<Output>) / 4> ResultWords;
    typedef typename Base::Entry Entry;
    using Base::centre_position, Base::entries_at, Base::is_known, Base::looked_up, Base::own_entry,
        Base::shared, Base::source;
    using Base::ENTRIES, Base::IS_BYTE, Base::OF_NAN, Base::OF_NODATA, Base::OWN, Base::REACH,
        Base::SIGN, Base::SIZE;

    static constexpr int FIELD = V::ELECTS ? 8 : 1, IN_WORD = 32 / FIELD;
    // A column's votes always fit a byte. Where a window's do not, they are joined across in
    // halves.
    static constexpr bool WIDENS = V::ELECTS && SIZE * SIZE > 255;
    // With more, comparing is quicker.
    static constexpr int MOST_QUICKER =
        IN_WORD * LEAST<SIZE * SIZE, ENTRIES> / (V::ELECTS && !WIDENS ? 1 : 2);
    // A class's number is as wide as its votes.
    static constexpr int MOST_NUMBERED = V::ELECTS && !WIDENS ? 256 : ENTRIES;
    static constexpr int MOST_CLASSES = LEAST<MOST_QUICKER, MOST_NUMBERED>;

    typedef Votes<SIZE> Few;
    static constexpr u32 LABELS = V::ELECTS ? Few::MOST_CLASSES : IN_WORD;
    typedef Labels<V, LABELS> OwnLabels;
    static constexpr bool MAY_HAVE_LABELS =
        OwnLabels::ARE_QUICKER && LABELS > 0 && !V::COUNTS_DIFFERENT;

    // ---- A round ----

    static DEVICE u32 joined(u32 a, u32 b) { return V::ELECTS ? a + b : a | b; }
    static DEVICE Words joined(Words a, const Words &b) {
        EACH_VALUE (v) a[v] = joined(a[v], b[v]);
        return a;
    }

    // What lies in the array, of the lines from the top of the thread's first window, and of a run.
    DEVICE Span existing_lines() const {
        return span(source.place.row + row_position(0) - REACH, 0, source.arguments.records,
                    ROWS + SIZE);
    }
    DEVICE Span existing_from(int position) const {
        return {source.inner.first - position, source.inner.stop - position};
    }

    template <int N = ROWS, class WordsAt>
    static DEVICE Run<Words, N> joined_down(WordsAt words_at) {
        Run<Words, N> y = {};
        if constexpr (SIZE <= N) {
            EACH (line, N + SIZE - 1) {
                const Words words = words_at(line);
                EACH (r, N)
                    if (line >= r && line < r + SIZE) y[r] = joined(y[r], words);
            }
        } else {
            const auto add = [&](int line) { y[N - 1] = joined(y[N - 1], words_at(line)); };
            if constexpr (MAY_HAVE_LABELS && !V::ELECTS)
                UNROLLED (int line = N - 1; line < SIZE; line++) add(line);
            else
                UNROLLED_BY_4 (int line = N - 1; line < SIZE; line++) add(line);
            UNROLLED (int r = N - 2; r >= 0; r--) y[r] = joined(y[r + 1], words_at(r));
            Words later = {};
            UNROLLED (int r = 1; r < N; r++) {
                later = joined(later, words_at(SIZE - 1 + r));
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

    typedef Run<Run<u32, WIDTH * sizeof(Output) / 4>, ROWS> Counts;

    template <class WordsAt> static DEVICE void add_varieties(Counts &counts, WordsAt words_at) {
        constexpr int PACKED = 4 / sizeof(Output);
        const auto columns = joined_down(words_at);
        EACH_ROW (r) {
            Words centres = {};
            if (V::IS_CROSS || V::COUNTS_OTHERS) centres = words_at(r + REACH);
            const Words sets = V::IS_CROSS ? joined(columns[r], joined_across(centres))
                                           : joined_across(columns[r]);
            EACH_VALUE (v)
                counts[r][v / PACKED] +=
                    (u32)count_bits(V::COUNTS_OTHERS ? sets[v] & ~centres[v] : sets[v])
                    << 32 / PACKED * (v % PACKED);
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
        Counts counts = {};
        each_round(classes, numbers, [&](int) {
            add_varieties(counts, [&](int line) { return looked_up(shared().table, line); });
        });
        return same_bytes<Tile<Output>>(counts);
    }

    // A class's key has its votes above its number from the top, so the greatest key wins. Where
    // those are bytes, a word holds two keys.
    static DEVICE u32 with_votes(u32 best, u32 votes, int first) {
        if constexpr (!WIDENS) {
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
        return WIDENS ? ~best & 0xffff : ~most(best >> 16, best & 0xffff) & 0xff;
    }

    // The result for a window that the class of that number wins.
    DEVICE T value_of(u32 number, Entry centre, i32 lowest) const {
        const u32 order = shared().orders[number % ENTRIES];
        if constexpr (IS_BYTE) return (T)(is_known((T)centre) ? order ^ SIGN : centre);
        if (IS_FLOAT<T> && centre == OF_NAN)
            return IS_FLOAT<T> ? (T)same_bytes<f32>(0x7fc00000U) : 0;
        return V::HAS_NODATA && centre == OF_NODATA ? Base::nodata() : (T)(lowest + (i32)order);
    }

    // Of N rows from the thread's `top` on. number_of(r, v) gives their winners.
    template <int N, class NumberOf>
    DEVICE auto values_of(int top, i32 lowest, NumberOf number_of) const {
        Run<Run<T, WIDTH>, N> y;
        EACH (r, N) {
            const auto centres = entries_at(top + r + REACH);
            EACH_VALUE (v) y[r][v] = value_of(number_of(r, v), centres[v], lowest);
        }
        return as_words(y);
    }

    // A thread has registers for the keys of only so many rows at a time.
    DEVICE ResultWords majorities_of_many(int classes, const Run<u32, OWN> &numbers,
                                          i32 lowest) const {
        constexpr int N = LEAST<ROWS, 8>;
        const Span existing = existing_lines(), inner = existing_from(centre_position());
        Run<Run<u32, N * sizeof(T)>, ROWS / N> bands = {};
        ROLLED (int top = 0; top < ROWS; top += N) {
            Run<Words, N> best = {};
            if (top > 0) sync_block();
            each_round(classes, numbers, [&](int first) {
                // A repeated edge has no votes.
                auto columns = joined_down<N>([&](int line) {
                    return looked_up(existing.has(top + line) ? shared().table : shared().zeros,
                                     top + line);
                });
                EACH (r, N)
                    EACH_VALUE (v)
                        if (!inner.has(v)) columns[r][v] = 0;
                EACH (pair, WIDENS ? 2 : 1) {
                    if (first + 2 * pair >= classes) continue;
                    EACH (r, N) {
                        Words votes = columns[r];
                        if (WIDENS)
                            EACH_VALUE (v)
                                votes[v] = pick_bytes(votes[v], 0, 0x4140 + 0x202 * pair);
                        votes = joined_across(votes);
                        EACH_VALUE (v)
                            best[r][v] = with_votes(best[r][v], votes[v], first + 2 * pair);
                    }
                }
            });
            EACH (i, ROWS / N - 1) bands[i] = bands[i + 1];
            bands[ROWS / N - 1] =
                values_of<N>(top, lowest, [&](int r, int v) { return winner(best[r][v]); });
        }
        return same_bytes<ResultWords>(bands);
    }

    DEVICE ResultWords majorities(int classes, const Run<u32, OWN> &numbers, i32 lowest) const {
        if constexpr (Few::MOST_CLASSES > 0) {
            if (classes <= Few::MOST_CLASSES) {
                EACH (i, OWN) shared().table[own_entry(i)] = least(numbers[i], Few::ABSTAINS);
                sync_block();
                Run<u32, Few::LINES> bytes = {};
                EACH (line, Few::LINES) {
                    const Words words = looked_up(shared().table, line);
                    EACH_VALUE (v) bytes[line] += words[v] << 8 * v;
                }
                const auto won = Few::winners(bytes, classes, existing_from(centre_position()),
                                              existing_lines());
                return values_of<ROWS>(0, lowest,
                                       [&](int r, int v) { return (u8)(won[r] >> 8 * v); });
            }
        }
        return majorities_of_many(classes, numbers, lowest);
    }

    // ---- Small labels ----

    // From the thread whose run is at the windows' centres, to the one that has their results.
    static DEVICE u32 lagged(u32 word) { return shuffle_from(word, centre_position() / WIDTH); }

    DEVICE Tile<T> majorities_of(const OwnLabels &labels, int classes) const {
        const auto won = Few::winners(labels.bytes, classes, existing_from(column_position(0, 0)),
                                      existing_lines());
        Tile<T> y;
        EACH_ROW (r) {
            const u32 own = lagged(won[r]),
                      centres = V::HAS_NODATA ? lagged(labels.bytes[r + REACH]) : 0;
            EACH_VALUE (v)
                y[r][0][v] = (u8)(centres >> 8 * v) == Few::ABSTAINS ? Base::nodata()
                                                                     : (T)(u8)(own >> 8 * v);
        }
        return y;
    }

    DEVICE Tile<Output> varieties_of(const OwnLabels &labels) const {
        Counts counts = {};
        add_varieties(counts, [&](int line) {
            Words words;
            EACH_VALUE (v) words[v] = bit_at(pick_bytes(labels.bytes[line], 0, 0x4440 + v));
            return words;
        });
        EACH_ROW (r)
            EACH (i, (int)sizeof(Output)) counts[r][i] = lagged(counts[r][i]);
        return same_bytes<Tile<Output>>(counts);
    }

    DEVICE Tile<Output> results() const { return same_bytes<Tile<Output>>(result_words()); }

    DEVICE ResultWords result_words() const {
        if constexpr (MAY_HAVE_LABELS) {
            const OwnLabels labels(source);
            i32 lowest = 0, highest = (i32)least(labels.highest, LABELS);
            sync_block();
            Base::shared_extremes(lowest, highest);
            if (highest >= (i32)LABELS)
                return by_numbering([&](auto visit) { this->stage_own(labels.cells(), visit); });
            if constexpr (V::ELECTS)
                return as_words(majorities_of(labels, highest + 1));
            else
                return as_words(varieties_of(labels));
        } else {
            return by_numbering([&](auto visit) { this->stage(visit); });
        }
    }

    template <class Stage> DEVICE ResultWords by_numbering(Stage stage) const {
        if constexpr (V::STAGES_CELLS) {
            i32 lowest = 0;
            const bool has_entries = !V::COUNTS_DIFFERENT && Base::count_entries(lowest, stage);
            if (has_entries) {
                Run<u32, OWN> numbers;
                const int classes = Base::number_classes(numbers);
                if (classes <= MOST_CLASSES) {
                    if constexpr (V::ELECTS)
                        return majorities(classes, numbers, lowest);
                    else
                        return as_words(varieties(classes, numbers));
                }
            }
            if (V::COUNTS_DIFFERENT || (has_entries && !IS_BYTE)) {
                sync_block();
                Base::stage([](T) {});
            }
        }
        return as_words(Base::by_comparing());
    }
};
