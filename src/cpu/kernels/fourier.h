/* The rounds of a Fourier transform, compiled once for each PART. */
#include "cpu/kernels/intrinsics.h"

typedef PART parts __attribute__((vector_size(VECTOR_BYTES), aligned(1)));
typedef struct values {
    parts re, im;
} values;

#define SWM_PART PART
#define SWM_LANES parts
#define SWM_COMPLEX values
#define SWM_NAMED(name) name
#define SWM_FMA(a, b, c) ((a) * (b) + (c)) /* these files let the compiler fuse them */
#define SWM_UNROLLED(...) _Pragma("GCC unroll 16") for (__VA_ARGS__)
#define SWM_BUTTERFLY INLINE
#include "math/butterflies.h"

enum { STRIP = sizeof(values) };

/* The values come in an order of their own, which joining them undoes. */
INLINE values load_parted(const char *from) {
    const parts a = *(const parts *)from, b = *(const parts *)(from + VECTOR_BYTES);
    return (values){(parts)unzip((vector)a, (vector)b, sizeof(PART), false),
                    (parts)unzip((vector)a, (vector)b, sizeof(PART), true)};
}

INLINE void store_joined(char *to, values x) {
    *(parts *)to = (parts)zip((vector)x.re, (vector)x.im, sizeof(PART), false);
    *(parts *)(to + VECTOR_BYTES) = (parts)zip((vector)x.re, (vector)x.im, sizeof(PART), true);
}

INLINE values product_of(values a, values b) {
    return (values){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

INLINE values term_of(const swm_round *round, swm_round_kind kind, int64_t line, int r, int64_t k) {
    if (kind <= SWM_ROUND_FIRST_TURNED) {
        const values x = load_parted(round->from + line * round->from_pitch);
        if (kind == SWM_ROUND_FIRST || (r == 0 && line == 0)) return x;
        return product_of(x, load_parted(round->twiddles + (line - 1) * round->twiddle_pitch));
    }
    const parts *from = (const parts *)round->from + 2 * line;
    const values x = {from[0], from[1]};
    if (r == 0) return x;
    const PART *twiddle = (const PART *)round->twiddles + 2 * ((r - 1) * round->done + k);
    return turned(x, twiddle[0], twiddle[1]);
}

INLINE void do_round(swm_round round, swm_prefetcher *restrict ahead, swm_round_kind kind,
                     int radix) {
    const int64_t done = kind <= SWM_ROUND_FIRST_TURNED ? 1 : round.done,
                  pitch = kind == SWM_ROUND_LAST ? round.to_pitch : STRIP;
    /* Result r of an inverse goes to line radix - r. */
    const int64_t step = (round.is_inverse ? -done : done) * pitch,
                  turn = round.is_inverse ? radix * done * pitch : 0;
    swm_prefetch(ahead, round.count * radix * 4);
    for (int64_t j = 0, k = 0; j < round.count; j++, k = k + 1 == done ? 0 : k + 1) {
        values x[16];
        SWM_UNROLLED(int r = 0; r < radix; r++)
        x[r] = term_of(&round, kind, j + r * round.count, r, k);
        butterfly(x, radix);
        char *to = round.to + ((j - k) * radix + k) * pitch;
        SWM_UNROLLED(int r = 0; r < radix; r++) {
            if (kind == SWM_ROUND_LAST) {
                store_joined(to, x[r]);
            } else {
                ((parts *)to)[0] = x[r].re;
                ((parts *)to)[1] = x[r].im;
            }
            to += step + (r == 0 ? turn : 0);
        }
    }
}

#define RADICES(X, KIND)                                                                           \
    X(KIND, 1) X(KIND, 2) X(KIND, 3) X(KIND, 4) X(KIND, 5) X(KIND, 7) X(KIND, 8)
#define ROUNDS(X) RADICES(X, FIRST) RADICES(X, FIRST_TURNED) RADICES(X, MIDDLE) RADICES(X, LAST)

#define ROUND(KIND, RADIX)                                                                         \
    static void round_##KIND##_##RADIX(const swm_round *round, swm_prefetcher *restrict ahead) {   \
        do_round(*round, ahead, SWM_ROUND_##KIND, RADIX);                                          \
    }
ROUNDS(ROUND)

INLINE parts reversed(parts x) {
    parts y = x;
    SWM_UNROLLED(int i = 0; i < LANES(PART); i++) y[i] = x[LANES(PART) - 1 - i];
    return y;
}

INLINE values both_reversed(values x) { return (values){reversed(x.re), reversed(x.im)}; }

/* The order that load_parted gives is the same from either end. Results k and length - k come from
 * the same two values, and add up to the sum of the one and the other's conjugate. The results at 0
 * and at `length` both come from value 0. */
static void unfold(void *restrict out, const void *in, int64_t length, const void *factors,
                   int64_t count) {
    const int64_t size = 2 * (int64_t)sizeof(PART);
    const bool takes_both_ends = count >= length && length >= 4 * LANES(PART);
    const int64_t stop = takes_both_ends ? length / 2 + 1 : swm_min(count, length);
    char start[2 * STRIP] = {0};
    for (int64_t k = 0; k < stop; k += LANES(PART)) {
        const int64_t lowest = length - k - (LANES(PART) - 1);
        if (lowest < 0) memcpy(start + STRIP, in, STRIP);
        const values front = load_parted((const char *)in + k * size),
                     back = both_reversed(load_parted(
                         (lowest < 0 ? start + STRIP : (const char *)in) + lowest * size)),
                     y = unfolded(front, back, load_parted((const char *)factors + k * size));
        if (takes_both_ends)
            store_joined(
                (char *)out + lowest * size,
                both_reversed((values){front.re + back.re - y.re, y.im - front.im + back.im}));
        store_joined((char *)out + k * size, y);
    }
    const PART *first = in;
    for (int64_t k = 0; k < count; k += length) {
        ((PART *)out)[2 * k] = k ? first[0] - first[1] : first[0] + first[1];
        ((PART *)out)[2 * k + 1] = 0;
    }
}

#define ENTRY(KIND, RADIX) [SWM_ROUND_##KIND][RADIX] = round_##KIND##_##RADIX,
const swm_fourier_loops FOURIER_TABLE = {STRIP, {ROUNDS(ENTRY)}, unfold};
