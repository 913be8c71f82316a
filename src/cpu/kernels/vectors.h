/* What the loops of one instruction set share. */
#ifndef SWM_CPU_KERNELS_VECTORS_H
#define SWM_CPU_KERNELS_VECTORS_H

#include "base/sizes.h"
#include "cpu/kernels/loops.h"

#include <string.h>

#if defined(__AVX512BW__)
enum { VECTOR_BYTES = 64 };
#elif defined(__AVX2__)
enum { VECTOR_BYTES = 32 };
#else
enum { VECTOR_BYTES = 16 };
#endif

#define LANES(T) (VECTOR_BYTES / (int64_t)sizeof(T))

/* A loop whose turns are independent. Over a few vectors, its local arrays become registers. */
// NOLINTNEXTLINE(bugprone-macro-parentheses): `i` is declared here
#define EACH(i, count) _Pragma("omp simd") for (int64_t i = 0; i < (count); i++)

/* Four vectors of partial results. As an array they would pass through memory around each loop. */
#define PARTIALS(T)                                                                                \
    enum { BLOCK = 4 * LANES(T) };                                                                 \
    typedef T partial_vector __attribute__((vector_size(VECTOR_BYTES)));                           \
    partial_vector partial0 = {0}, partial1 = {0}, partial2 = {0}, partial3 = {0}
/* Does `statement` for each lane i of them, in which they are `partial[i]`. */
#define WITH_PARTIALS(T, statement)                                                                \
    do {                                                                                           \
        union {                                                                                    \
            partial_vector vectors[4];                                                             \
            T lanes[BLOCK];                                                                        \
        } all;                                                                                     \
        all.vectors[0] = partial0, all.vectors[1] = partial1;                                      \
        all.vectors[2] = partial2, all.vectors[3] = partial3;                                      \
        T *partial = all.lanes;                                                                    \
        EACH (i, BLOCK) statement;                                                                 \
        partial0 = all.vectors[0], partial1 = all.vectors[1];                                      \
        partial2 = all.vectors[2], partial3 = all.vectors[3];                                      \
    } while (0)

/* a * b + c, rounded once where that is quicker. */
#if defined(__FP_FAST_FMAF) || defined(__FMA__)
#define MULTIPLY_ADD(a, b, c) _Generic((c), f32 : fmaf, f64 : fma)(a, b, c)
#else
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#endif

#define EACH_OF_FOUR(i) _Pragma("GCC unroll 4") for (int i = 0; i < 4; i++)

/* For a function that is specialised by constant arguments. */
#define INLINE static inline __attribute__((always_inline, unused))

/* The name of this instruction set's table. */
#define TABLE(name) TABLE_OF(name, SWM_INSTRUCTION_SET)
#define TABLE_OF(name, set) TABLE_NAMED(name, set)
#define TABLE_NAMED(name, set) swm_##name##_##set

/* X(input, lanes) for each sum that a fold needs. */
#define LANE_SUMS(X)                                                                               \
    X(u8, i32)                                                                                     \
    X(i8, i32) X(u16, i32) X(i16, i32) X(u32, i64) X(i32, i64) X(i64, i64) X(f32, f64) X(f64, f64)

/* The ways to join a partial result `a` and a value `x`. NaN wins a min or max. */
#define JOINS(T, ...)                                                                              \
    INLINE T sum_##T(T a, T x) { return (T)(a + x); }                                              \
    INLINE T min_##T(T a, T x) {                                                                   \
        const T least = x < a ? x : a;                                                             \
        return x != x ? x : least;                                                                 \
    }                                                                                              \
    INLINE T max_##T(T a, T x) {                                                                   \
        const T most = x > a ? x : a;                                                              \
        return x != x ? x : most;                                                                  \
    }
SWM_REALS(JOINS, )

/* x - pivot. An f64 cannot hold an i64, so its last bits are added once the rest has cancelled. */
INLINE f64 distance_f32(f32 x, f64 pivot) { return x - pivot; }
INLINE f64 distance_f64(f64 x, f64 pivot) { return x - pivot; }
INLINE f64 distance_i64(i64 x, f64 pivot) { return ((f64)(x & ~2047) - pivot) + (f64)(x & 2047); }

#endif
