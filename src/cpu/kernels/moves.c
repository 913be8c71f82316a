/* Loops that move values and decode them. */
#include "cpu/kernels/intrinsics.h"

/* Calls FUNCTION(..., size) with `size` as a constant. */
#define BY_SIZE(size, FUNCTION, ...)                                                               \
    switch (size) {                                                                                \
    case 1: FUNCTION(__VA_ARGS__, 1); break;                                                       \
    case 2: FUNCTION(__VA_ARGS__, 2); break;                                                       \
    case 4: FUNCTION(__VA_ARGS__, 4); break;                                                       \
    case 8: FUNCTION(__VA_ARGS__, 8); break;                                                       \
    default: FUNCTION(__VA_ARGS__, 16); break;                                                     \
    }

/* ---- Copies ---- */

/* Lines of `piece` to 2 * `piece` bytes take two moves, which may overlap. */
INLINE void copy_short(swm_move move, int64_t bytes, int64_t piece) {
    if (bytes == piece) {
#pragma GCC unroll 4
        for (int64_t line = 0; line < move.lines; line++)
            memcpy(move.to + line * move.to_pitch, move.from + line * move.from_pitch,
                   (size_t)piece);
        return;
    }
    for (int64_t line = 0; line < move.lines; line++) {
        char *to = move.to + line * move.to_pitch;
        const char *from = move.from + line * move.from_pitch;
        memcpy(to, from, (size_t)piece);
        memcpy(to + bytes - piece, from + bytes - piece, (size_t)piece);
    }
}

/* Makes one line of lines that touch. */
INLINE swm_move joined(const swm_move *move) {
    swm_move one = *move;
    if (one.to_pitch == one.count * one.size && one.from_pitch == one.to_pitch) {
        one.count *= one.lines;
        one.lines = 1;
    }
    return one;
}

static void copy(const swm_move *lines) {
    const swm_move move = joined(lines);
    const int64_t bytes = move.count * move.size;
    if (bytes >= 128) {
        for (int64_t line = 0; line < move.lines; line++)
            memcpy(move.to + line * move.to_pitch, move.from + line * move.from_pitch,
                   (size_t)bytes);
    } else if (bytes >= 64) {
        copy_short(move, bytes, 64);
    } else if (bytes >= 32) {
        copy_short(move, bytes, 32);
    } else if (bytes > 0) {
        BY_SIZE(1 << (63 - __builtin_clzll((u64)bytes)), copy_short, move, bytes)
    }
}

/* An ordinary store would first read its cache line, so the ends of a line are streamed too. */
INLINE void stream_end(char *to, const char *from, int64_t bytes) {
    if (((uintptr_t)to | (uintptr_t)bytes) % 4 != 0) {
        memcpy(to, from, (size_t)bytes);
        return;
    }
    for (int64_t at = 0; at < bytes; at += 4) stream_word(to + at, from + at);
}

/* Streams a cache line of `kept` bytes from `tail`, and then the first of `head`. It reads on from
 * the one and back from the other, into the gap between them. */
INLINE void stream_seam(char *to, const char *tail, const char *head, int64_t kept) {
    typedef u8 bytes __attribute__((vector_size(VECTOR_BYTES), aligned(1)));
    static const u64 ones_then_zeros[16] = {~0ULL, ~0ULL, ~0ULL, ~0ULL, ~0ULL, ~0ULL, ~0ULL, ~0ULL};
    const char *mask = (const char *)ones_then_zeros + SWM_CACHE_LINE - kept;
    for (int64_t at = 0; at < SWM_CACHE_LINE; at += VECTOR_BYTES) {
        const bytes is_tail = *(const bytes *)(mask + at);
        const bytes seam = (*(const bytes *)(tail + at) & is_tail) |
                           (*(const bytes *)(head - kept + at) & ~is_tail);
        stream_vector(to + at, (const char *)&seam);
    }
}

static void stream(const swm_move *lines, swm_prefetcher *restrict ahead) {
    const swm_move move = joined(lines);
    const int64_t bytes = move.count * move.size;
    /* Ends are slow, so lines that come to touch share a cache line instead. */
    const bool has_seams = move.to_pitch == bytes && move.from_pitch > bytes;
    const bool has_ends =
        ((uintptr_t)move.to | (uintptr_t)(move.to_pitch | bytes)) % SWM_CACHE_LINE;
    if (bytes < (has_seams || !has_ends ? SWM_CACHE_LINE : 2 * SWM_CACHE_LINE)) {
        copy(&move);
        return;
    }
    for (int64_t line = 0; line < move.lines; line++) {
        char *to = move.to + line * move.to_pitch;
        const char *from = move.from + line * move.from_pitch;
        int64_t at = (int64_t)(-(uintptr_t)to % SWM_CACHE_LINE);
        const int64_t stop = bytes - (bytes - at) % SWM_CACHE_LINE;
        if (!has_seams || line == 0) stream_end(to, from, at);
        while (at < stop) {
            swm_prefetch(ahead, 32);
            for (const int64_t pause = swm_min(at + SWM_FETCH_BYTES, stop); at < pause;
                 at += VECTOR_BYTES)
                stream_vector(to + at, from + at);
        }
        if (!has_seams || line + 1 == move.lines)
            stream_end(to + at, from + at, bytes - at);
        else if (at < bytes)
            stream_seam(to + at, from + at, from + move.from_pitch, bytes - at);
    }
}

/* ---- Strides ---- */

typedef u8 __attribute__((aligned(1))) loose1;
typedef u16 __attribute__((aligned(1))) loose2;
typedef u32 __attribute__((aligned(1))) loose4;
typedef u64 __attribute__((aligned(1))) loose8;

/* With a constant `step`, these loops vectorise as shuffles. They return how many they did. */
#define SHUFFLES(T)                                                                                \
    INLINE int64_t pick_##T(T *restrict to, const T *restrict from, int64_t count, int step) {     \
        const int64_t whole = (count - 1) & -LANES(T);                                             \
        EACH (i, whole) to[i] = from[i * step];                                                    \
        return whole;                                                                              \
    }                                                                                              \
    INLINE int64_t weave_##T(T *restrict to, const char *restrict from, int64_t pitch,             \
                             int64_t count, int step) {                                            \
        const int64_t whole = count & -LANES(T);                                                   \
        EACH (i, whole) {                                                                          \
            to[i * step] = ((const T *)from)[i];                                                   \
            to[i * step + 1] = ((const T *)(from + pitch))[i];                                     \
            if (step > 2) to[i * step + 2] = ((const T *)(from + 2 * pitch))[i];                   \
            if (step > 3) to[i * step + 3] = ((const T *)(from + 3 * pitch))[i];                   \
        }                                                                                          \
        return whole;                                                                              \
    }
SHUFFLES(loose1)
SHUFFLES(loose2)
SHUFFLES(loose4)
SHUFFLES(loose8)

enum { MOST_SHUFFLED = 4 };

#define BY_STEP(step, FUNCTION, ...)                                                               \
    ((step) == 2   ? FUNCTION(__VA_ARGS__, 2)                                                      \
     : (step) == 3 ? FUNCTION(__VA_ARGS__, 3)                                                      \
     : (step) == 4 ? FUNCTION(__VA_ARGS__, 4)                                                      \
                   : 0)
#define SHUFFLE(NAME, size, step, ...)                                                             \
    ((size) == 1   ? BY_STEP(step, NAME##_loose1, __VA_ARGS__)                                     \
     : (size) == 2 ? BY_STEP(step, NAME##_loose2, __VA_ARGS__)                                     \
     : (size) == 4 ? BY_STEP(step, NAME##_loose4, __VA_ARGS__)                                     \
     : (size) == 8 ? BY_STEP(step, NAME##_loose8, __VA_ARGS__)                                     \
                   : 0)

/* The number of values in `stride` bytes if that is 1 to MOST_SHUFFLED, else 0. */
INLINE int step_of(int64_t stride, int64_t size) {
    for (int step = 1; step <= MOST_SHUFFLED; step++)
        if (stride == step * size) return step;
    return 0;
}

static void pick(char *restrict to, const char *restrict from, int64_t stride, int64_t count,
                 int64_t size) {
    const int step = step_of(stride, size);
    int64_t done = SHUFFLE(pick, size, step, (void *)to, (const void *)from, count);
    if (!step && stride > 0 && stride % 2 == 0 && size == 2)
        done = pick_by_permutes(to, from, stride / 2, count, 2);
    if (!step && stride > 0 && stride % 4 == 0 && size == 4)
        done = pick_by_permutes(to, from, stride / 4, count, 4);
    copy(&(swm_move){to + done * size, size, from + done * stride, stride, count - done, 1, size});
}

/* ---- Transposition ---- */

/* Turns a quad from each of a vector's worth of lines, and keeps the first `kept` new lines. */
INLINE void turn_block(char *to, int64_t to_pitch, const char *from, int64_t from_pitch,
                       int64_t kept, int size) {
    const int side = QUAD / size;
    vector now[QUAD];
    vector next[QUAD];
#pragma GCC unroll 16
    for (int i = 0; i < side; i++) now[i] = load_quads(from + i * from_pitch, side * from_pitch);
#pragma GCC unroll 4
    for (int round = 0; round < __builtin_ctz((unsigned)side); round++) {
#pragma GCC unroll 16
        for (int i = 0; i < side; i++) next[i] = zip(now[i / 2], now[(i + side) / 2], size, i % 2);
#pragma GCC unroll 16
        for (int i = 0; i < side; i++) now[i] = next[i];
    }
#pragma GCC unroll 16
    for (int i = 0; i < side; i++)
        if (i < kept) memcpy(to + i * to_pitch, &now[i], sizeof(vector));
}

/* The last block in each direction overlaps the one before. */
INLINE void turn_blocks(swm_move move, int size) {
    const int64_t side = QUAD / size;
    const int64_t height = VECTOR_BYTES / size;
    for (int64_t next_line = 0; next_line < move.lines; next_line += height) {
        const int64_t line = swm_min(next_line, move.lines - height);
        for (int64_t next = 0; next < move.count; next += side) {
            const int64_t at = swm_max(0, swm_min(next, move.count - side));
            turn_block(move.to + at * move.to_pitch + line * size, move.to_pitch,
                       move.from + line * move.from_pitch + at * size, move.from_pitch, move.count,
                       size);
        }
    }
}

/* One value at a time, along the longer side. */
static void turn_values(swm_move move) {
    const int64_t size = move.size;
    if (move.lines >= move.count) {
        for (int64_t i = 0; i < move.count; i++)
            pick(move.to + i * move.to_pitch, move.from + i * size, move.from_pitch, move.lines,
                 size);
        return;
    }
    const int step = move.to_pitch == move.lines * size ? (int)move.lines : 0;
    const int64_t done =
        SHUFFLE(weave, size, step, (void *)move.to, move.from, move.from_pitch, move.count);
    for (int64_t line = 0; line < move.lines; line++)
        copy(&(swm_move){move.to + done * move.to_pitch + line * size, move.to_pitch,
                         move.from + line * move.from_pitch + done * size, size, move.count - done,
                         1, size});
}

static void transpose(const swm_move *whole) {
    swm_move move = *whole;
    const int64_t size = move.size;
    /* Lines shorter than a quad are read on into the next, which the last few cannot do. */
    const bool is_short = move.count * size < QUAD;
    const int64_t lines = is_short ? move.lines - MOST_SHUFFLED : move.lines;
    const bool has_blocks = size <= QUAD && (size & (size - 1)) == 0 &&
                            lines * size >= VECTOR_BYTES &&
                            (!is_short || !step_of(move.from_pitch, size)) &&
                            (!is_short || move.from_pitch >= MOST_SHUFFLED * size);
    if (has_blocks) {
        move.lines = lines;
        BY_SIZE(size, turn_blocks, move)
        move.to += lines * size;
        move.lines = whole->lines - lines;
        if (move.lines == 0) return;
        move.from += lines * move.from_pitch;
    }
    turn_values(move);
}

/* ---- Encodings ---- */

static void swap_bytes(void *restrict out, const void *restrict in, int64_t count, int64_t size) {
    const int64_t whole = (count + VECTOR_BYTES - 1) & -VECTOR_BYTES;
    if (size == 2)
        EACH (i, whole) ((u16 *)out)[i] = __builtin_bswap16(((const u16 *)in)[i]);
    if (size == 4)
        EACH (i, whole) ((u32 *)out)[i] = __builtin_bswap32(((const u32 *)in)[i]);
    if (size == 8)
        EACH (i, whole) ((u64 *)out)[i] = __builtin_bswap64(((const u64 *)in)[i]);
}

static void widen_cu8(f32 *restrict out, const u8 *restrict in, int64_t count) {
    EACH (i, (count + VECTOR_BYTES - 1) & -VECTOR_BYTES) out[i] = (f32)in[i] - 127.5F;
}

INLINE i16 low_i12(u8 first, u8 second) { return (i16)((i16)((second << 8 | first) << 4) >> 4); }
INLINE i16 high_i12(u8 first, u8 second) { return (i16)((i16)(second << 8 | first) >> 4); }

INLINE i16 i12_at(const u8 *in, int64_t half_byte) {
    const u8 *bytes = in + (half_byte >> 1);
    if (half_byte & 1) return high_i12(bytes[0], bytes[1]);
    return low_i12(bytes[0], bytes[1]);
}

static void unpack_i12(i16 *restrict out, const u8 *restrict in, int64_t start, int64_t stride,
                       int64_t count) {
    int64_t done = 0;
    if (stride == 3) {
        if (start & 1) out[done++] = i12_at(in, start);
        const u8 *bytes = in + ((start + 3 * done) >> 1);
        const int64_t pairs = (count - done) / 2 & -VECTOR_BYTES;
        i16 *pair = out + done;
        EACH (i, pairs) {
            pair[2 * i] = low_i12(bytes[3 * i], bytes[3 * i + 1]);
            pair[2 * i + 1] = high_i12(bytes[3 * i + 1], bytes[3 * i + 2]);
        }
        done += 2 * pairs;
    }
    for (; done < count; done++) out[done] = i12_at(in, start + done * stride);
}

const swm_move_loops TABLE(moves) = {copy,  stream,     transpose, pick,
                                     fence, swap_bytes, widen_cu8, unpack_i12};
