/* Loops that compare the cells of a small window, for many windows at once. */
#include "cpu/kernels/vectors.h"

#define FLOAT_KEYS(F, KEY)                                                                         \
    static void keys_##F(void *restrict out, const void *restrict in, int64_t count, u64 blank) {  \
        KEY *keys = out;                                                                           \
        EACH (i, (count + LANES(F) - 1) & -LANES(F)) {                                             \
            const F x = ((const F *)in)[i] + 0; /* -0 + 0 is 0 */                                  \
            keys[i] = x == x ? (union {                                                            \
                                   F value;                                                        \
                                   KEY key;                                                        \
                               }){x}                                                               \
                                   .key                                                            \
                             : (KEY)blank;                                                         \
        }                                                                                          \
    }
FLOAT_KEYS(f32, u32)
FLOAT_KEYS(f64, u64)

/* The last block overlaps the one before.  */
#define NARROW(KEY)                                                                                \
    INLINE KEY distance_##KEY(KEY key, u64 base, const swm_neighbours *blanks, bool has_blank) {   \
        const KEY distance = (KEY)(key - (KEY)base);                                               \
        return !has_blank                  ? distance                                              \
               : key == (KEY)blanks->blank ? 255                                                   \
               : distance == 255           ? 256                                                   \
                                           : distance;                                                       \
    }                                                                                              \
    INLINE bool narrow_blocks_##KEY(u8 *restrict out, const KEY *restrict keys, int64_t count,     \
                                    u64 base, const swm_neighbours *restrict blanks,               \
                                    bool has_blank) {                                              \
        PARTIALS(KEY);                                                                             \
        for (int64_t next = 0; next < count; next += BLOCK) {                                      \
            swm_prefetch(blanks->ahead, 8);                                                        \
            const int64_t at = swm_min(next, count - BLOCK);                                       \
            WITH_PARTIALS(KEY, {                                                                   \
                const KEY distance = distance_##KEY(keys[at + i], base, blanks, has_blank);        \
                partial[i] |= distance;                                                            \
                out[at + i] = (u8)distance;                                                        \
            });                                                                                    \
        }                                                                                          \
        const partial_vector beyond = (partial0 | partial1 | partial2 | partial3) >> 8;            \
        u64 words[LANES(u64)];                                                                     \
        u64 any = 0;                                                                               \
        memcpy(words, &beyond, sizeof words);                                                      \
        for (int i = 0; i < LANES(u64); i++) any |= words[i];                                      \
        return !any;                                                                               \
    }                                                                                              \
    static bool narrow_##KEY(u8 *restrict out, const void *restrict in, int64_t count, u64 base,   \
                             const swm_neighbours *blanks) {                                       \
        if (count < INT64_C(4) * LANES(KEY)) return false;                                         \
        return blanks->has_blank ? narrow_blocks_##KEY(out, in, count, base, blanks, true)         \
                                 : narrow_blocks_##KEY(out, in, count, base, blanks, false);       \
    }
NARROW(u16)
NARROW(u32)
NARROW(u64)

/* A cell counts unless it equals an earlier one: then the least of their differences is 0. With a
 * constant number of `cells`, their keys stay in registers. */
#define DISTINCT(KEY)                                                                              \
    INLINE void count_##KEY(u8 *restrict out, const swm_neighbours *neighbours, int64_t count,     \
                            bool others, int cells) {                                              \
        enum { BLOCK = LANES(KEY) };                                                               \
        const KEY blank = (KEY)neighbours->blank;                                                  \
        const KEY has_no_blank = !neighbours->has_blank;                                           \
        for (int64_t at = 0; at < count; at += BLOCK) {                                            \
            swm_prefetch(neighbours->ahead, cells *cells / 2);                                     \
            KEY found[BLOCK];                                                                      \
            const KEY *first = (const KEY *)neighbours->cells[0] + at;                             \
            EACH (i, BLOCK) found[i] = min_##KEY(!others, (first[i] ^ blank) | has_no_blank);      \
            _Pragma("GCC unroll 8") for (int cell = 1; cell < cells; cell++) {                     \
                const KEY *keys = (const KEY *)neighbours->cells[cell] + at;                       \
                KEY is_new[BLOCK];                                                                 \
                EACH (i, BLOCK) is_new[i] = min_##KEY(1, (keys[i] ^ blank) | has_no_blank);        \
                for (int earlier = 0; earlier < cell; earlier++) {                                 \
                    const KEY *seen = (const KEY *)neighbours->cells[earlier] + at;                \
                    EACH (i, BLOCK) is_new[i] = min_##KEY(is_new[i], keys[i] ^ seen[i]);           \
                }                                                                                  \
                EACH (i, BLOCK) found[i] = (KEY)(found[i] + is_new[i]);                            \
            }                                                                                      \
            EACH (i, BLOCK) out[at + i] = (u8)found[i];                                            \
        }                                                                                          \
    }                                                                                              \
    static void distinct_##KEY(u8 *restrict out, const swm_neighbours *neighbours, int64_t count,  \
                               bool others) {                                                      \
        if (neighbours->count == 9)                                                                \
            count_##KEY(out, neighbours, count, others, 9);                                        \
        else                                                                                       \
            count_##KEY(out, neighbours, count, others, neighbours->count);                        \
    }                                                                                              \
    static void different_##KEY(u16 *restrict out, const void *cells, const void *centres,         \
                                int64_t count, const swm_neighbours *blanks) {                     \
        const KEY *keys = cells;                                                                   \
        const KEY *own = centres;                                                                  \
        const KEY blank = (KEY)blanks->blank;                                                      \
        const KEY has_no_blank = !blanks->has_blank;                                               \
        EACH (i, count)                                                                            \
            out[i] +=                                                                              \
                (u16)min_##KEY(min_##KEY(1, keys[i] ^ own[i]), (keys[i] ^ blank) | has_no_blank);  \
    }
JOINS(u64, )
DISTINCT(u8)
DISTINCT(u16)
DISTINCT(u32)
DISTINCT(u64)

/* Going down, a line's cells that are new to it, and then new to one more line above, count for one
 * window after another. That takes 21 comparisons for a window of 3 x 3, not 36. */
#define EACH_OF_THREE(i) _Pragma("GCC unroll 3") for (int i = 0; i < 3; i++)
#define SQUARES(KEY)                                                                               \
    INLINE void march_##KEY(u8 *restrict out, const KEY *restrict keys, int64_t pitch,             \
                            int64_t rows, const swm_neighbours *blanks, bool others) {             \
        enum { BLOCK = LANES(KEY) };                                                               \
        const KEY blank = (KEY)blanks->blank, has_no_blank = !blanks->has_blank;                   \
        swm_prefetcher *restrict ahead = blanks->ahead;                                            \
        KEY cells[3][3][BLOCK] = {0}, counts[3][BLOCK] = {0};                                      \
        for (int64_t line = -2; line < rows; line++, keys += pitch) {                              \
            swm_prefetch(ahead, 12);                                                               \
            KEY is_new[BLOCK];                                                                     \
            EACH (i, BLOCK)                                                                        \
                counts[2][i] = counts[1][i], counts[1][i] = counts[0][i], counts[0][i] = 0;        \
            EACH_OF_THREE (k)                                                                      \
                EACH (i, BLOCK)                                                                    \
                    cells[2][k][i] = cells[1][k][i], cells[1][k][i] = cells[0][k][i],              \
                    cells[0][k][i] = keys[k + i];                                                  \
            EACH_OF_THREE (k) {                                                                    \
                EACH (i, BLOCK) is_new[i] = min_##KEY(1, (cells[0][k][i] ^ blank) | has_no_blank); \
                if (k == 1 && others)                                                              \
                    EACH (i, BLOCK) counts[1][i] = (KEY)(counts[1][i] - is_new[i]);                \
                EACH_OF_THREE (up) {                                                               \
                    EACH_OF_THREE (other)                                                          \
                        if (up > 0 || other < k)                                                   \
                            EACH (i, BLOCK)                                                        \
                                is_new[i] =                                                        \
                                    min_##KEY(is_new[i], cells[0][k][i] ^ cells[up][other][i]);    \
                    EACH (i, BLOCK) counts[up][i] = (KEY)(counts[up][i] + is_new[i]);              \
                }                                                                                  \
            }                                                                                      \
            if (line >= 0)                                                                         \
                EACH (i, BLOCK) out[line * pitch + i] = (u8)counts[2][i];                          \
        }                                                                                          \
    }                                                                                              \
    /* Right to left, since the last block of a row runs on into the first of the next. */         \
    static void squares_##KEY(u8 *restrict out, const void *keys, int64_t pitch, int64_t rows,     \
                              const swm_neighbours *blanks, bool others) {                         \
        for (int64_t at = (pitch - 3) & -LANES(KEY); at >= 0; at -= LANES(KEY))                    \
            march_##KEY(out + at, (const KEY *)keys + at, pitch, rows, blanks, others);            \
    }
SQUARES(u8)
SQUARES(u16)
SQUARES(u32)
SQUARES(u64)

/* The same for larger windows, whose earlier lines are read again. Where `counts[up]` is for the
 * window that begins `up` lines above, each has so far only its lines down to this one. A match is
 * -1. */
#define ACROSS_WINDOW(k) _Pragma("GCC unroll 13") for (int k = 0; k < size; k++)
#define EACH_LARGE_SIZE(n) _Pragma("GCC unroll 5") for (int n = 5; n <= SWM_LARGEST_MARCH; n += 2)
#define LARGE_SQUARES(KEY)                                                                         \
    INLINE void march_large_##KEY(u8 *restrict out, const KEY *keys, int64_t pitch, int64_t rows,  \
                                  int size, const swm_neighbours *blanks, bool others) {           \
        typedef KEY some __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(KEY))));         \
        const KEY blank = (KEY)blanks->blank, has_blank = (KEY)(0 - blanks->has_blank);            \
        some counts[SWM_LARGEST_MARCH] = {0};                                                      \
        for (int64_t line = 0; line < rows + size - 1; line++, keys += pitch) {                    \
            swm_prefetch(blanks->ahead, (int64_t)size *size);                                      \
            some cells[SWM_LARGEST_MARCH], is_old[SWM_LARGEST_MARCH], count = {0};                 \
            ACROSS_WINDOW(k) {                                                                     \
                cells[k] = *(const some *)(keys + k);                                              \
                is_old[k] = (some)(cells[k] == blank) & has_blank;                                 \
                ACROSS_WINDOW(other)                                                               \
                if (other < k) is_old[k] |= (some)(cells[k] == cells[other]);                      \
            }                                                                                      \
            for (int64_t up = 0; up <= swm_min(line, size - 1); up++) {                            \
                for (int other = 0; up > 0 && other < size; other++) {                             \
                    const some seen = *(const some *)(keys - up * pitch + other);                  \
                    ACROSS_WINDOW(k) is_old[k] |= (some)(cells[k] == seen);                        \
                }                                                                                  \
                some sum = count + (KEY)size;                                                      \
                ACROSS_WINDOW(k) sum += is_old[k];                                                 \
                count = counts[up];                                                                \
                counts[up] = sum;                                                                  \
            }                                                                                      \
            if (line < size - 1) continue;                                                         \
            const some centre = *(const some *)(keys - size / 2 * (pitch - 1));                    \
            count = counts[size - 1];                                                              \
            if (others) count += ~((some)(centre == blank) & has_blank);                           \
            EACH (i, LANES(KEY)) out[(line - size + 1) * pitch + i] = (u8)count[i];                \
        }                                                                                          \
    }                                                                                              \
    static void large_squares_##KEY(u8 *restrict out, const void *keys, int64_t pitch,             \
                                    int64_t rows, int size, const swm_neighbours *blanks,          \
                                    bool others) {                                                 \
        for (int64_t at = (pitch - size) & -LANES(KEY); at >= 0; at -= LANES(KEY))                 \
            EACH_LARGE_SIZE(known)                                                                 \
        if (size == known)                                                                         \
            march_large_##KEY(out + at, (const KEY *)keys + at, pitch, rows, known, blanks,        \
                              others);                                                             \
    }
LARGE_SQUARES(u8)
LARGE_SQUARES(u16)
LARGE_SQUARES(u32)
LARGE_SQUARES(u64)

const swm_variety_loops TABLE(variety) = {
    .float_keys = {NULL, NULL, keys_f32, keys_f64},
    .narrow = {NULL, narrow_u16, narrow_u32, narrow_u64},
    .distinct = {distinct_u8, distinct_u16, distinct_u32, distinct_u64},
    .squares = {squares_u8, squares_u16, squares_u32, squares_u64},
    .large_squares = {large_squares_u8, large_squares_u16, large_squares_u32, large_squares_u64},
    .different = {different_u8, different_u16, different_u32, different_u64},
};
