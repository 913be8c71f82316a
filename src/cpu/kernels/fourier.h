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
INLINE values parted(parts a, parts b) {
    return (values){(parts)unzip((vector)a, (vector)b, sizeof(PART), false),
                    (parts)unzip((vector)a, (vector)b, sizeof(PART), true)};
}

INLINE values load_parted(const char *from) {
    return parted(((const parts *)from)[0], ((const parts *)from)[1]);
}

INLINE void store_joined(char *to, values x) {
    *(parts *)to = (parts)zip((vector)x.re, (vector)x.im, sizeof(PART), false);
    *(parts *)(to + VECTOR_BYTES) = (parts)zip((vector)x.re, (vector)x.im, sizeof(PART), true);
}

INLINE values product_of(values a, values b) {
    return (values){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/* Else the compiler keeps an address for each term, and spills them. */
INLINE const char *moved(const char *at, int64_t bytes) {
    at += bytes;
    __asm__("" : "+r"(at));
    return at;
}

INLINE values term_of(swm_round_kind kind, const char *from, const char *twiddle, bool is_turned) {
    const parts *x = (const parts *)from, *weights = (const parts *)twiddle;
    if (kind == SWM_ROUND_FIRST_WEIGHED) return parted(x[0] * weights[0], x[1] * weights[1]);
    if (kind <= SWM_ROUND_FIRST_TURNED)
        return is_turned ? product_of(load_parted(from), load_parted(twiddle)) : load_parted(from);
    const values y = {x[0], x[1]};
    return is_turned ? turned(y, ((const PART *)twiddle)[0], ((const PART *)twiddle)[1]) : y;
}

/* Of butterfly j, the kth of its group. Terms that are never turned have no twiddles. */
INLINE void load_terms(const swm_round *round, swm_round_kind kind, int radix, int64_t j, int64_t k,
                       values *x) {
    const bool is_first = kind <= SWM_ROUND_FIRST_TURNED;
    const int64_t pitch = is_first ? round->from_pitch : STRIP, size = 2 * (int64_t)sizeof(PART),
                  twiddle_step =
                      is_first ? round->count * round->twiddle_pitch : round->done * size;
    const char *from = round->from + j * pitch, *twiddle = round->twiddles;
    if (kind != SWM_ROUND_FIRST)
        twiddle =
            moved(twiddle, is_first ? (j - (kind == SWM_ROUND_FIRST_TURNED)) * round->twiddle_pitch
                                    : k * size - twiddle_step);
    SWM_UNROLLED(int r = 0; r < radix; r++) {
        x[r] = term_of(kind, from, twiddle,
                       kind == SWM_ROUND_FIRST_TURNED ? r > 0 || j > 0 : !is_first && r > 0);
        from = moved(from, round->count * pitch);
        if (kind != SWM_ROUND_FIRST) twiddle = moved(twiddle, twiddle_step);
    }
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
        load_terms(&round, kind, radix, j, k, x);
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
#define ROUNDS(X)                                                                                  \
    RADICES(X, FIRST)                                                                              \
    RADICES(X, FIRST_WEIGHED) RADICES(X, FIRST_TURNED) RADICES(X, MIDDLE) RADICES(X, LAST)

#define ROUND(KIND, RADIX)                                                                         \
    static void round_##KIND##_##RADIX(const swm_round *round, swm_prefetcher *restrict ahead) {   \
        do_round(*round, ahead, SWM_ROUND_##KIND, RADIX);                                          \
    }
ROUNDS(ROUND)

INLINE values both_reversed(values x) {
    return (values){(parts)reversed((vector)x.re, sizeof(PART)),
                    (parts)reversed((vector)x.im, sizeof(PART))};
}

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
