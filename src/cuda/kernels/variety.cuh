// Counts the different values in small windows. A thread holds its cells and their surroundings in
// registers, and a cell counts if no earlier one of the window equals it. The source repeats its
// edge, which adds no new value to a window.
#pragma once

#include "cuda/kernels/source.cuh"

// Compares one cell at a time.
template <class T> struct SingleCells {
    typedef T Cells;
    typedef bool Flags;
    static constexpr int COUNT = 1;
    static constexpr Flags ALL = true;
    static DEVICE Cells repeated(T x) { return x; }
    static DEVICE Flags differ(Cells a, Cells b) { return a != b; }
    static DEVICE Flags both(Flags a, Flags b) { return a && b; }
    static DEVICE Flags are_numbers(Cells x) { return x == x; }
    static DEVICE void count(u32 &counts, Flags flags) { increment_if(flags, counts); }
    static DEVICE u32 ones(Flags flags) { return flags; }
};

// Compares four bytes in a word, with a flag in the top bit of each.
template <class T> struct PackedCells {
    typedef u32 Cells;
    typedef u32 Flags;
    static constexpr int COUNT = 4;
    static constexpr Flags ALL = 0x80808080U;
    static DEVICE Cells repeated(T x) { return (u8)x * 0x01010101U; }
    static DEVICE Flags differ(Cells a, Cells b) { return (((a ^ b) & ~ALL) + ~ALL) | (a ^ b); }
    static DEVICE Flags both(Flags a, Flags b) { return a & b; }
    static DEVICE Flags are_numbers(Cells) { return ALL; }
    static DEVICE void count(u32 &counts, Flags flags) { counts += ones(flags); }
    static DEVICE u32 ones(Flags flags) { return flags >> 7; }
};

template <class V> struct Neighbourhood {
    typedef typename V::Input T;
    static constexpr int SIZE = V::SIZE, REACH = SIZE / 2, CENTRE = SIZE * SIZE / 2;
    static constexpr int LINES = ROWS + 2 * REACH;
    static constexpr bool PACKS = sizeof(T) == 1 && WIDTH % 4 == 0 && !V::COUNTS_DIFFERENT;
    typedef Either<PACKS, PackedCells<T>, SingleCells<T>> C;
    typedef Run<Run<u32, WIDTH / C::COUNT>, ROWS> Counts;
    const Source &source;

    static DEVICE bool is_in_window(int k) {
        return !V::IS_CROSS || k / SIZE == REACH || k % SIZE == REACH;
    }

    DEVICE typename C::Flags are_known(typename C::Cells x) const {
        const auto nodata = C::repeated(same_bytes<T>(source.arguments.nodata));
        return C::both(C::are_numbers(x),
                       V::HAS_NODATA ? C::both(C::ALL, C::differ(x, nodata)) : C::ALL);
    }

    // Whether the cell at that distance from the thread's value lies in the array.
    DEVICE bool exists(int r, int v, int down, int across) const {
        const Place &place = source.place;
        return (u64)(place.row + row_position(r) + down) < (u64)source.arguments.records &&
               (u64)(place.column + column_position(0, v) + across) < (u64)source.arguments.samples;
    }

    // cell(k) gives the window's cells, row by row.
    template <class Cell> DEVICE u32 count_unrolled(int r, int v, Cell cell) const {
        u32 count = 0;
        EACH (k, SIZE * SIZE) {
            if (!is_in_window(k)) continue;
            auto counts = are_known(cell(k));
            if constexpr (V::COUNTS_DIFFERENT) {
                counts = counts && C::differ(cell(k), cell(CENTRE)) &&
                         exists(r, v, k / SIZE - REACH, k % SIZE - REACH);
            } else {
                EACH (earlier, k)
                    if (is_in_window(earlier))
                        counts = C::both(counts, C::differ(cell(k), cell(earlier)));
            }
            C::count(count, counts);
        }
        return V::COUNTS_OTHERS ? count - C::ones(are_known(cell(CENTRE))) : count;
    }

    // Squares down a column share most of their comparisons: a line's cells that are new to the
    // line, and then new to one more line above it, count for one window after another.
    template <class Cell> DEVICE Run<u32, ROWS> count_squares(Cell cell) const {
        Run<u32, ROWS> counts = {};
        EACH (line, LINES)
            EACH (k, SIZE) {
                const auto x = cell(line, k);
                auto is_new = are_known(x);
                EACH (up, SIZE) {
                    const int r = line - up;
                    if (r < 0) continue;
                    EACH (other, up == 0 ? k : SIZE)
                        is_new = C::both(is_new, C::differ(x, cell(r, other)));
                    if (r < ROWS) C::count(counts[r], is_new);
                }
            }
        if (V::COUNTS_OTHERS)
            EACH_ROW (r) counts[r] -= C::ones(are_known(cell(r + REACH, REACH)));
        return counts;
    }

    // cells[i][j] begins at the thread's value j - REACH. A table compiles faster than lambdas.
    typedef Run<Run<typename C::Cells, WIDTH + 2 * REACH>, LINES> Surroundings;

    template <bool IS_CLEAR> DEVICE Surroundings surroundings(i64 first) const {
        const Place &place = source.place;
        const auto line_of = [&](int i) {
            return IS_CLEAR ? source.inner_line(first, i, true)
                            : source.line(first, i, place.has_row(0) && place.has_column(0, 0));
        };
        constexpr int SIDES = REACH ? 2 * REACH : 1; // an array cannot be empty
        const auto side_of = [&](int k) {
            return source.safe_sample(
                place.column + column_position(0, k < REACH ? k - REACH : k - REACH + WIDTH));
        };
        NarrowLoad<Input0> sides[LINES][SIDES];
        EACH (i, LINES)
            EACH (k, 2 * REACH) sides[i][k] = source.request_value(line_of(i), side_of(k));
        const auto own = source.read<LINES, IS_CLEAR>(line_of);
        Surroundings cells = {};
        EACH (i, LINES) {
            T side[SIDES];
            EACH (k, 2 * REACH)
                side[k] = source.through_head(sides[i][k].finish(), line_of(i), side_of(k));
            if constexpr (PACKS) {
                const auto inner = same_bytes<Run<u32, (WIDTH + 3) / 4>>(own[i][0]);
                u32 words[WIDTH / 4 + 2] = {};
                EACH (w, WIDTH / 4) words[w + 1] = inner[w];
                EACH (k, REACH) {
                    words[0] |= (u32)(u8)side[k] << 8 * (4 - REACH + k);
                    words[WIDTH / 4 + 1] |= (u32)(u8)side[REACH + k] << 8 * k;
                }
                EACH (j, WIDTH + 2 * REACH - 3) {
                    const int w = (j + 4 - REACH) / 4, shift = (j + 4 - REACH) % 4;
                    cells[i][j] =
                        shift ? funnel_right(words[w], words[w + 1], 8 * shift) : words[w];
                }
            } else {
                EACH_VALUE (v) cells[i][REACH + v] = own[i][0][v];
                EACH (k, 2 * REACH) cells[i][k < REACH ? k : k + WIDTH] = side[k];
            }
        }
        return cells;
    }

    // ---- Small labels, which can be the bits of a set ----

    static constexpr bool MAY_HAVE_LABELS =
        IS_INTEGER<T> && sizeof(T) <= 4 && !V::COUNTS_DIFFERENT && SIZE > 1;
    static constexpr int BEGINNINGS = WIDTH + 2 * REACH - C::COUNT + 1; // of cells in a line

    // A cell as an unsigned number.
    static DEVICE u32 label_of(const Surroundings &cells, int line, int j) {
        if constexpr (!PACKS) return converted<i32>(cells[line][j]);
        const int first = least(j / 4 * 4, BEGINNINGS - 1);
        return pick_bytes(cells[line][first], 0, 0x4440 + j - first);
    }

    DEVICE u32 missing_label() const {
        const T nodata = same_bytes<T>(source.arguments.nodata);
        return PACKS ? (u8)nodata : (u32)nodata;
    }

    // In the first N lines of all the warp's threads.
    template <int N> DEVICE bool are_labels(const Surroundings &cells) const {
        u32 all = 0;
        EACH (line, N) {
            if constexpr (PACKS && !V::HAS_NODATA)
                EACH (w, (BEGINNINGS + 6) / 4) all |= cells[line][least(4 * w, BEGINNINGS - 1)];
            else
                EACH (j, WIDTH + 2 * REACH)
                    if (!V::HAS_NODATA || label_of(cells, line, j) != missing_label())
                        all |= label_of(cells, line, j);
        }
        return !ballot(all & (PACKS ? 0xe0e0e0e0 : ~31U));
    }

    DEVICE Counts sizes_of_sets(const Surroundings &cells) const {
        const u32 known = V::HAS_NODATA ? ~bit_at(missing_label()) : ~0U;
        Run<Run<u32, WIDTH + 2 * REACH>, LINES> bits;
        EACH (line, LINES)
            EACH (j, WIDTH + 2 * REACH) bits[line][j] = bit_at(label_of(cells, line, j));
        Counts counts = {};
        EACH_ROW (r) {
            u32 columns[WIDTH + 2 * REACH] = {};
            EACH (j, WIDTH + 2 * REACH)
                EACH (k, SIZE) columns[j] |= bits[r + k][j];
            EACH_VALUE (v) {
                u32 set = columns[v + REACH];
                EACH (k, SIZE) set |= V::IS_CROSS ? bits[r + REACH][v + k] : columns[v + k];
                counts[r][v / C::COUNT] +=
                    count_bits(set & known & ~(V::COUNTS_OTHERS ? bits[r + REACH][v + REACH] : 0))
                    << v % C::COUNT * 8;
            }
        }
        return counts;
    }

    DEVICE Counts by_comparing(const Surroundings &cells) const {
        Counts counts;
        UNROLLED (int v = 0; v < WIDTH; v += C::COUNT) {
            const auto cell = [&](int line, int k) { return cells[line][v + k]; };
            if constexpr (V::IS_CROSS || V::COUNTS_DIFFERENT) {
                EACH_ROW (r)
                    counts[r][v / C::COUNT] =
                        count_unrolled(r, v, [&](int k) { return cell(r + k / SIZE, k % SIZE); });
            } else {
                const auto column = count_squares(cell);
                EACH_ROW (r) counts[r][v / C::COUNT] = column[r];
            }
        }
        return counts;
    }

    DEVICE Counts counts_of(const Surroundings &cells) const {
        if constexpr (MAY_HAVE_LABELS)
            if (are_labels<1>(cells) && are_labels<LINES>(cells)) return sizes_of_sets(cells);
        return by_comparing(cells);
    }

    // The checks at the edges would be a fifth of the work.
    DEVICE Tile<typename V::Output> counts() const {
        const i64 first = source.place.row + row_position(0) - REACH;
        const Counts counts =
            counts_of(source.are_clear(first, LINES) ? surroundings<true>(first)
                                                     : surroundings<false>(first));
        Tile<typename V::Output> y;
        if constexpr (PACKS)
            y = same_bytes<Tile<typename V::Output>>(counts);
        else
            EACH_ROW (r)
                EACH (v, WIDTH / C::COUNT) y[r][0][v] = (typename V::Output)counts[r][v];
        return y;
    }
};

// Gives 0 where a window leaves the array.
template <int REACH, class T> DEVICE void blank_edges(const Place &place, Tile<T> &y) {
    const auto is_inner = [](i64 index, i64 length) {
        return index >= REACH && index + REACH < length;
    };
    EACH_ROW (r)
        EACH_VALUE (v)
            if (!is_inner(place.row + row_position(r), place.arguments.records) ||
                !is_inner(place.column + column_position(0, v), place.arguments.samples))
                y[r][0][v] = 0;
}
