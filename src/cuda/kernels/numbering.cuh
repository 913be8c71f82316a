// Numbers the classes that a tile holds, in the order of their values, by way of a table in shared
// memory. That table then gives each staged cell a word.
#pragma once

#include "cuda/kernels/comparisons.cuh"

template <class V> struct Numbering : Comparisons<V> {
    typedef Comparisons<V> Base;
    typedef typename V::Input T;
    typedef Run<u32, WIDTH> Words;
    using Base::is_known, Base::LAG, Base::lines, Base::own_run, Base::work;

    // A table has an entry for each value of a byte. A wider cell is replaced by its entry, which
    // is its distance from the tile's lowest value; the last two stand for missing cells.
    typedef Either<sizeof(T) == 1, u8,
                   Either<sizeof(T) == 2, u16, Either<sizeof(T) == 4, u32, u64>>>
        Entry;
    static constexpr bool IS_BYTE = sizeof(T) == 1;
    static constexpr int ENTRIES = IS_BYTE ? 256 : 1024, OWN = ENTRIES / SWM_THREADS;
    static constexpr u32 OF_NODATA = ENTRIES - 2, OF_NAN = ENTRIES - 1;
    static constexpr u32 SIGN = IS_SAME<T, i8> ? 0x80 : 0; // turns a byte's entry into its order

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

    // Stages the cells and counts each entry's. False if they have none: a wider type's must be
    // whole numbers that lie close together.
    template <class Stage> DEVICE bool count_entries(i32 &lowest, Stage stage) const {
        sync_block();
        EACH (i, OWN)
            shared().table[threadIdx.x * OWN + i] = shared().zeros[threadIdx.x * OWN + i] = 0;
        if constexpr (IS_BYTE) {
            sync_block();
            stage([&](T x) { atomic_add(shared().table + (u8)x, 1U); });
            return true;
        } else {
            constexpr i32 FAR = 1 << 30;
            i32 highest = -FAR;
            lowest = FAR;
            stage([&](T x) {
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
        const auto of_warp = [&](i32 low, i32 high) {
            lowest = (i32)(least_in_warp(low ^ 0x80000000) ^ 0x80000000);
            highest = (i32)(least_in_warp(high ^ 0x7fffffff) ^ 0x7fffffff);
        };
        of_warp(lowest, highest);
        if (thread_across() == 0)
            shared().lowest[thread_down()] = lowest, shared().highest[thread_down()] = highest;
        sync_block();
        of_warp(shared().lowest[thread_across() % DOWN], shared().highest[thread_across() % DOWN]);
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
        return (int)least_in_warp(count); // the compiler then knows that a warp branches as one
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

    DEVICE Words looked_up(const u32 *table, int offset) const {
        const auto entries = entries_at(offset);
        Words words;
        EACH_VALUE (v) words[v] = table[entries[v]];
        return words;
    }
};
