// Many maps label their classes with small whole numbers. Those can serve as the classes' numbers,
// so a thread can read the lines of its windows for itself, and nothing need be staged or looked
// up.
#pragma once

#include "cuda/kernels/packed_folds.cuh"
#include "cuda/kernels/source.cuh"

// The lowest byte of each cell in a thread's run, for each line. A missing cell has MISSING.
template <class V, u32 MISSING> struct Labels {
    typedef typename V::Input T;
    typedef Either<sizeof(T) == 1, u8, Either<sizeof(T) == 2, u16, u32>> Unsigned;
    static constexpr int REACH = V::SIZE / 2, LINES = ROWS + 2 * REACH;
    static constexpr bool FIT_REGISTERS =
        IS_INTEGER<T> && sizeof(T) <= 4 && LINES <= 32 && LINES * sizeof(T) <= 64;
    // Threads read some lines twice, which is dear if the samples lie apart.
    static constexpr bool ARE_QUICKER = FIT_REGISTERS && (ADJOIN_IN<Input0> || 8 * REACH <= ROWS);
    Run<u32, LINES> bytes;
    u32 highest = 0; // of the known cells, taken as unsigned

    typedef Run<u32, LINES * sizeof(T)> Words;
    Words words;

    DEVICE auto cells() const { return same_bytes<Run<Run<T, WIDTH>, LINES>>(words); }

    static DEVICE Words clear_lines(const Source &source, i64 first) {
        return as_words(
            source.read<LINES, true>([&](int i) { return source.inner_line(first, i, true); }));
    }

    // Value by value, since a call for each run at an edge would wait for its own loads.
    static DEVICE Words any_lines(const Source &source, i64 first) {
        const auto lines = source.lines_from<LINES>(first, LINES);
        const auto sample = [&](int v) {
            return source.safe_sample(source.sample + column_position(0, v));
        };
        Run<Run<T, WIDTH>, LINES> x;
        constexpr int TOGETHER = LINES % 2 ? LINES : LINES / 2;
        UNROLLED (int top = 0; top < LINES; top += TOGETHER) {
            NarrowLoad<Input0> loads[TOGETHER][WIDTH];
            EACH (i, TOGETHER)
                EACH_VALUE (v) loads[i][v] = source.request_value(lines[top + i], sample(v));
            EACH (i, TOGETHER)
                EACH_VALUE (v)
                    x[top + i][v] =
                        source.through_head(loads[i][v].finish(), lines[top + i], sample(v));
        }
        return as_words(x);
    }

    DEVICE explicit Labels(const Source &source) {
        const i64 first = source.place.row + row_position(0) - REACH;
        words =
            source.are_clear(first, LINES) ? clear_lines(source, first) : any_lines(source, first);
        const auto x = cells();
        if constexpr (V::HAS_NODATA || sizeof(T) == 4) {
            const T nodata = same_bytes<T>(source.arguments.nodata);
            EACH (line, LINES) {
                u32 own[WIDTH];
                EACH_VALUE (v) {
                    const bool is_missing = V::HAS_NODATA && x[line][v] == nodata;
                    own[v] = is_missing ? MISSING : (Unsigned)x[line][v];
                    if (!is_missing) highest = most(highest, own[v]);
                }
                bytes[line] = pick_bytes(pick_bytes(own[0], own[1], 0x40),
                                         pick_bytes(own[2], own[3], 0x40), 0x5410);
            }
        } else {
            highest = Packed<Unsigned>::template take<SWM_MAX, u32, LINES * sizeof(T)>(
                [&](int i) { return words[i]; }, [](int) { return ~0U; });
            EACH (line, LINES)
                bytes[line] = sizeof(T) == 1
                                  ? words[line]
                                  : pick_bytes(words[sizeof(T) * line],
                                               words[sizeof(T) * (line + 1) - 1], 0x6420);
        }
    }
};
