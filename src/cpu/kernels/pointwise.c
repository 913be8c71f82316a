#include "cpu/kernels/functions.h"
#include "cpu/kernels/intrinsics.h"
#include "math/formulas.h"

/* A whole number of vectors of the narrower type, and of parts if that is complex. */
#define STEP(IN, OUT) (sizeof(IN) == 1 || sizeof(OUT) == 1 ? VECTOR_BYTES : VECTOR_BYTES / 2)

/* For the compiler, other types must give something too. */
#define COMPLEX(T, re, im) _Generic((T){0}, cf32 : (cf32){re, im}, default : (T){0})

#define MAP(NAME, IN, OUT, OPERAND, VARYING)                                                       \
    static void map_##NAME##_##IN(void *restrict out, const void *restrict in, int64_t count,      \
                                  const void *restrict first, const void *restrict second,         \
                                  int varying) {                                                   \
        OUT *y = out;                                                                              \
        const IN *x = in;                                                                          \
        const OPERAND *each_a = first, *each_b = second;                                           \
        const OPERAND a = *each_a, b = *each_b;                                                    \
        const int64_t whole = (count + STEP(IN, OUT) - 1) & -STEP(IN, OUT);                        \
        if (PARTS_BY_HAND && __builtin_types_compatible_p(IN, cf32) && sizeof(OUT) == 4) {         \
            for (int64_t at = 0; at < whole; at += LANES(f32)) {                                   \
                const f32_vector re = parts_of(x + at, 0), im = parts_of(x + at, 1);               \
                EACH (i, LANES(f32))                                                               \
                    y[at + i] = swm_##NAME##_##IN(COMPLEX(IN, re[i], im[i]), a, b);                \
            }                                                                                      \
        } else if ((VARYING) >= 3 && varying == 3) {                                               \
            for (int64_t i = 0; i < whole; i++)                                                    \
                y[i] = swm_##NAME##_##IN(x[i], each_a[i], each_b[i]);                              \
        } else if ((VARYING) >= 2 && varying == 2) {                                               \
            for (int64_t i = 0; i < whole; i++) y[i] = swm_##NAME##_##IN(x[i], each_a[i], b);      \
        } else {                                                                                   \
            for (int64_t i = 0; i < whole; i++) y[i] = swm_##NAME##_##IN(x[i], a, b);              \
        }                                                                                          \
    }
SWM_FORMULAS(MAP)

/* One correction by the exact remainder rounds the product as a division would, in less time. */
#if defined(__FMA__)
#define QUOTIENT(F, ...)                                                                           \
    INLINE F quotient_##F(F x, F divisor, F reciprocal) {                                          \
        const F rough = x * reciprocal;                                                            \
        const F corrected = MULTIPLY_ADD(MULTIPLY_ADD(-rough, divisor, x), reciprocal, rough);     \
        return corrected == corrected ? corrected : rough;                                         \
    }
#else
#define QUOTIENT(F, ...)                                                                           \
    INLINE F quotient_##F(F x, F divisor, __attribute__((unused)) F reciprocal) {                  \
        return x / divisor;                                                                        \
    }
#endif
SWM_FLOATS(QUOTIENT, )

/* x - x is 0, whose bits are too, unless x is not finite. */
#define DIVIDE(F, BITS)                                                                            \
    static bool divide_##F(void *values, int64_t count, int64_t divisor,                           \
                           swm_prefetcher *restrict ahead) {                                       \
        enum { BLOCK = 4 * LANES(F) };                                                             \
        typedef F some __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(F))));             \
        typedef BITS bits __attribute__((vector_size(VECTOR_BYTES)));                              \
        const bool is_power_of_two = !(divisor & (divisor - 1));                                   \
        const F reciprocal = 1 / (F)divisor;                                                       \
        bits odd = {0};                                                                            \
        for (F *x = values; count > 0; x += BLOCK, count -= BLOCK) {                               \
            swm_prefetch(ahead, is_power_of_two ? 8 : 24);                                         \
            if (is_power_of_two) {                                                                 \
                EACH (i, BLOCK) x[i] *= reciprocal;                                                \
            } else {                                                                               \
                EACH (i, BLOCK) x[i] = quotient_##F(x[i], (F)divisor, reciprocal);                 \
            }                                                                                      \
            EACH_OF_FOUR (v) odd |= (bits)(((some *)x)[v] - ((some *)x)[v]);                       \
        }                                                                                          \
        return first_set((vector)(odd != 0)) == VECTOR_BYTES;                                      \
    }
DIVIDE(f32, i32)
DIVIDE(f64, i64)

static bool is_any_extreme(const f64 *values, int64_t count, f64 low, f64 high) {
    for (const f64 *x = values; x < values + count; x++)
        if ((fabs(*x) > high && swm_is_finite(*x)) || (fabs(*x) < low && *x != 0)) return true;
    return false;
}

/* The vector loop takes an infinity for an extreme too, so what it finds is checked. */
static bool has_extremes(const f64 *values, int64_t count, f64 low, f64 high,
                         swm_prefetcher *restrict ahead) {
    enum { BLOCK = 8 * LANES(f64) };
    typedef f64 some __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(f64))));
    typedef i64 bits __attribute__((vector_size(VECTOR_BYTES)));
    const int64_t whole = count & -BLOCK;
    bits found = {0};
    for (const f64 *block = values; block < values + whole; block += BLOCK) {
        swm_prefetch(ahead, 24);
        for (const f64 *x = block; x < block + BLOCK; x += LANES(f64)) {
            const some size = (some)((bits) * (const some *)x & INT64_MAX);
            found |= (bits)(size > high);
            if (low > 0) found |= (bits)(size < low) & (bits)(size != 0);
        }
    }
    const int64_t clear = first_set((vector)found) == VECTOR_BYTES ? whole : 0;
    return is_any_extreme(values + clear, count - clear, low, high);
}

static void sum_present(const f64 *values, int64_t count, f64 pivot, f64 offset, f64 sums[3]) {
    f64 present = 0, distances = 0, squares = 0;
#pragma omp simd reduction(+ : present, distances, squares)
    for (int64_t i = 0; i < count; i++) {
        const f64 x = values[i], any = x - pivot - offset, distance = x == x ? any : 0;
        present += x == x ? 1.0 : 0.0;
        distances += distance;
        squares += distance * distance;
    }
    sums[0] = present, sums[1] = distances, sums[2] = squares;
}

#define FORMULA(NAME, IN, ...) map_##NAME##_##IN,
static swm_map_loop *const formulas[] = {SWM_FORMULAS(FORMULA)};

#define CONVERSIONS(IN, ...)                                                                       \
    [TYPE_##IN] = {                                                                                \
        [SWM_U8] = map_to_u8_##IN,   [SWM_U16] = map_to_u16_##IN, [SWM_I32] = map_to_i32_##IN,     \
        [SWM_I64] = map_to_i64_##IN, [SWM_F32] = map_to_f32_##IN, [SWM_F64] = map_to_f64_##IN},

const swm_pointwise_loops TABLE(pointwise) = {
    .formulas = formulas,
    .convert = {SWM_REALS(CONVERSIONS, )},
    .divide = {[SWM_F32] = divide_f32, [SWM_F64] = divide_f64},
    .multiply = {[SWM_F32] = map_multiply_f32, [SWM_F64] = map_multiply_f64},
    .has_extremes = has_extremes,
    .sum_present = sum_present,
};
