/* The few operations that a compiler does not find by itself. */
#ifndef SWM_CPU_KERNELS_INTRINSICS_H
#define SWM_CPU_KERNELS_INTRINSICS_H

#include "cpu/kernels/vectors.h"

/* A vector is made of quads of 16 bytes. */
enum { QUAD = 16, QUADS = VECTOR_BYTES / QUAD };

/* Each target gives:
 *   load_quads(from, pitch)   a vector whose quads lie `pitch` bytes apart
 *   zip(a, b, size, high)     in each quad, the values of one half of a and of b, in turn
 *   unzip(a, b, size, odd)    what undoes that, for values of 4 or 8 bytes
 *   reversed(a, size)         its values of 4 or 8 bytes, from the last to the first
 *   stream_vector(to, from)   a copy past the caches, to an aligned address
 *   stream_word(to, from)     the same for four bytes
 *   fence()                   makes those copies visible */

#if defined(__x86_64__)
#include <immintrin.h>

INLINE __m128i load_quad(const char *from) { return _mm_loadu_si128((const void *)from); }

#if defined(__AVX512BW__)
typedef __m512i vector;
#define X86(name) _mm512_##name
#define X86_WHOLE(name) _mm512_##name##_si512
INLINE vector load_quads(const char *from, int64_t pitch) {
    vector quads = _mm512_castsi128_si512(load_quad(from));
    quads = _mm512_inserti32x4(quads, load_quad(from + pitch), 1);
    quads = _mm512_inserti32x4(quads, load_quad(from + 2 * pitch), 2);
    return _mm512_inserti32x4(quads, load_quad(from + 3 * pitch), 3);
}
#elif defined(__AVX2__)
typedef __m256i vector;
#define X86(name) _mm256_##name
#define X86_WHOLE(name) _mm256_##name##_si256
INLINE vector load_quads(const char *from, int64_t pitch) {
    return _mm256_set_m128i(load_quad(from + pitch), load_quad(from));
}
#else
typedef __m128i vector;
#define X86(name) _mm_##name
#define X86_WHOLE(name) _mm_##name##_si128
INLINE vector load_quads(const char *from, __attribute__((unused)) int64_t pitch) {
    return load_quad(from);
}
#endif

INLINE vector zip(vector a, vector b, int size, bool high) {
    switch (size) {
    case 1: return high ? X86(unpackhi_epi8)(a, b) : X86(unpacklo_epi8)(a, b);
    case 2: return high ? X86(unpackhi_epi16)(a, b) : X86(unpacklo_epi16)(a, b);
    case 4: return high ? X86(unpackhi_epi32)(a, b) : X86(unpacklo_epi32)(a, b);
    default: return high ? X86(unpackhi_epi64)(a, b) : X86(unpacklo_epi64)(a, b);
    }
}

INLINE vector unzip(vector a, vector b, int size, bool odd) {
    if (size == 8) return zip(a, b, size, odd);
    typedef __typeof__(X86(setzero_ps)()) floats;
    const floats first = (floats)a, second = (floats)b;
    return odd ? (vector)X86(shuffle_ps)(first, second, 0xdd)
               : (vector)X86(shuffle_ps)(first, second, 0x88);
}

INLINE vector reversed(vector a, int size) {
#if defined(__AVX512BW__)
    const vector quads = _mm512_shuffle_i32x4(a, a, 0x1b);
#elif defined(__AVX2__)
    const vector quads = _mm256_permute4x64_epi64(a, 0x4e);
#else
    const vector quads = a;
#endif
    return size == 8 ? X86(shuffle_epi32)(quads, 0x4e) : X86(shuffle_epi32)(quads, 0x1b);
}

INLINE void stream_vector(char *to, const char *from) {
    X86_WHOLE(stream)((void *)to, X86_WHOLE(loadu)((const void *)from));
}

INLINE void stream_word(char *to, const char *from) {
    int word = 0;
    memcpy(&word, from, sizeof word);
    _mm_stream_si32((void *)to, word);
}

static inline void fence(void) { _mm_sfence(); }

#else
/* Compilers make one instruction of each of these on NEON, which also streams of its own accord. */
typedef u8 vector __attribute__((vector_size(QUAD)));

INLINE vector load_quads(const char *from, __attribute__((unused)) int64_t pitch) {
    vector quad;
    memcpy(&quad, from, sizeof quad);
    return quad;
}

INLINE vector zip(vector a, vector b, int size, bool high) {
    vector zipped = a;
#pragma GCC unroll 16
    for (int i = 0; i < QUAD; i++)
        zipped[i] = (i / size % 2 ? b : a)[high * QUAD / 2 + i / (2 * size) * size + i % size];
    return zipped;
}

INLINE vector unzip(vector a, vector b, int size, bool odd) {
    vector parted = a;
#pragma GCC unroll 16
    for (int i = 0; i < QUAD; i++)
        parted[i] = (i < QUAD / 2 ? a : b)[(i % (QUAD / 2) / size * 2 + odd) * size + i % size];
    return parted;
}

INLINE vector reversed(vector a, int size) {
    vector turned = a;
#pragma GCC unroll 16
    for (int i = 0; i < QUAD; i++) turned[i] = a[i ^ (QUAD - size)];
    return turned;
}

INLINE void stream_vector(char *to, const char *from) { memcpy(to, from, VECTOR_BYTES); }
INLINE void stream_word(char *to, const char *from) { memcpy(to, from, 4); }
static inline void fence(void) {}
#endif

/* The number of the first byte that is 0xff, where the others are 0, or else VECTOR_BYTES. */
INLINE int first_set(vector bytes) {
#if defined(__AVX512BW__)
    const u64 bits = _mm512_movepi8_mask(bytes);
#elif defined(__x86_64__)
    const u64 bits = (u32)X86(movemask_epi8)(bytes);
#else
    u64 halves[2];
    memcpy(halves, &bytes, sizeof halves);
    const u64 bits = halves[0]   ? UINT64_C(1) << __builtin_ctzll(halves[0]) / 8
                     : halves[1] ? UINT64_C(256) << __builtin_ctzll(halves[1]) / 8
                                 : 0;
#endif
    return bits ? __builtin_ctzll(bits) : VECTOR_BYTES;
}

/* A bit for each of 32 bytes that are 0 or 0xff. */
INLINE u32 bits_of(const u8 *flags) {
#if defined(__AVX2__)
    return (u32)_mm256_movemask_epi8(_mm256_loadu_si256((const void *)flags));
#else
    u32 bits = 0;
    EACH_OF_FOUR (i) {
        u64 eight = 0;
        memcpy(&eight, flags + 8L * i, sizeof eight);
        /* The product gathers a bit of each byte in its highest. */
        eight = (eight & UINT64_C(0x0101010101010101)) * UINT64_C(0x0102040810204080);
        bits |= (u32)(eight >> 56) << 8 * i;
    }
    return bits;
#endif
}

/* Takes every `step`-th of 2- or 4-byte values, where the instruction set can permute by any
 * pattern, and returns how many it took. It reads nothing past the last of `count`. */
#if defined(__AVX512BW__)
INLINE int64_t pick_by_permutes(char *to, const char *from, int64_t step, int64_t count, int size) {
    enum { LONGEST_STEP = 16 };
    const int lanes = VECTOR_BYTES / size;
    if (step > LONGEST_STEP || count < INT64_C(4) * lanes) return 0;
    u32 masks[LONGEST_STEP] = {0};
    u16 places[VECTOR_BYTES / 2] = {0};
    for (int lane = 0; lane < lanes; lane++) {
        masks[lane * step / lanes] |= 1U << lane;
        places[lane * size / 2] = (u16)(lane * step % lanes);
    }
    const vector index = _mm512_loadu_si512(places);
    const int64_t whole = (count - 1) & -lanes;
    for (char *stop = to + whole * size; to < stop; to += VECTOR_BYTES) {
        vector picked = _mm512_setzero_si512();
        for (int64_t i = 0; i < step; i++, from += VECTOR_BYTES) {
            const vector some = _mm512_loadu_si512(from);
            picked = size == 2 ? _mm512_mask_permutexvar_epi16(picked, masks[i], index, some)
                               : _mm512_mask_permutexvar_epi32(picked, (u16)masks[i], index, some);
        }
        _mm512_storeu_si512(to, picked);
    }
    return whole;
}
#else
#define pick_by_permutes(...) 0
#endif

/* The real or the imaginary parts of cf32 values. For AVX2 a compiler would take them with four
 * slow permutes across the quads. */
typedef f32 f32_vector __attribute__((vector_size(VECTOR_BYTES)));
#if defined(__AVX2__) && !defined(__AVX512BW__)
enum { PARTS_BY_HAND = 1 };
INLINE f32_vector parts_of(const void *values, bool imaginary) {
    const __m256 even = (__m256)load_quads(values, VECTOR_BYTES);
    const __m256 odd = (__m256)load_quads((const char *)values + QUAD, VECTOR_BYTES);
    return imaginary ? _mm256_shuffle_ps(even, odd, 0xdd) : _mm256_shuffle_ps(even, odd, 0x88);
}
#else
enum { PARTS_BY_HAND = 0 };
#define parts_of(...) ((f32_vector){0})
#endif

/* A vector of the lanes that LANE_SUMS gives a narrower type. A compiler would load a whole vector
 * and take it apart, with more than twice the shuffles. */
#if defined(__AVX2__)
enum { WIDENS_BY_HAND = 1 };
#if defined(__AVX512BW__)
#define HALF_VECTOR(from) _mm256_loadu_si256(from)
#define HALF_FLOATS(from) _mm256_loadu_ps(from)
#define QUARTER_VECTOR(from) _mm_loadu_si128(from)
#else
#define HALF_VECTOR(from) _mm_loadu_si128(from)
#define HALF_FLOATS(from) _mm_loadu_ps(from)
#define QUARTER_VECTOR(from) _mm_loadl_epi64(from)
#endif
INLINE vector load_widened(const void *from, swm_type type) {
    switch (type) {
    case TYPE_u8: return X86(cvtepu8_epi32)(QUARTER_VECTOR(from));
    case TYPE_i8: return X86(cvtepi8_epi32)(QUARTER_VECTOR(from));
    case TYPE_u16: return X86(cvtepu16_epi32)(HALF_VECTOR(from));
    case TYPE_i16: return X86(cvtepi16_epi32)(HALF_VECTOR(from));
    case TYPE_u32: return X86(cvtepu32_epi64)(HALF_VECTOR(from));
    case TYPE_i32: return X86(cvtepi32_epi64)(HALF_VECTOR(from));
    default: return (vector)X86(cvtps_pd)(HALF_FLOATS(from));
    }
}
#else
enum { WIDENS_BY_HAND = 0 };
#define load_widened(...) ((vector){0})
#endif

/* For vectors of 4-byte values: the lanes of `a` from number `by` on, and then those of `b`. */
#if defined(__AVX512BW__)
#define SHIFTED(a, b, by) _mm512_alignr_epi32((vector)(b), (vector)(a), by)
#elif defined(__AVX2__)
#define SHIFTED(a, b, by)                                                                          \
    _mm256_alignr_epi8(_mm256_permute2x128_si256((vector)(a), (vector)(b), 0x21), (vector)(a),     \
                       4 * (by))
#elif defined(__x86_64__)
#define SHIFTED(a, b, by)                                                                          \
    (_mm_srli_si128((vector)(a), 4 * (by)) | _mm_slli_si128((vector)(b), (16 - 4 * (by)) & 15))
#else
#define SHIFTED(a, b, by)                                                                          \
    ((__typeof__(a)){(by) == 1 ? (a)[1] : (a)[2], (by) == 1 ? (a)[2] : (a)[3],                     \
                     (by) == 1 ? (a)[3] : (b)[0], (by) == 1 ? (b)[0] : (b)[1]})
#endif

#endif
