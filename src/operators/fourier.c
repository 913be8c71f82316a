#include "operators/fourier.h"

#include "base/sizes.h"

#include <string.h>

#define SWM_PART f64
#define SWM_LANES f64
#define SWM_COMPLEX cf64
#define SWM_NAMED(name) name
#define SWM_FMA(a, b, c) ((a) * (b) + (c))
#define SWM_UNROLLED(...) _Pragma("GCC unroll 16") for (__VA_ARGS__)
#define SWM_BUTTERFLY static inline __attribute__((always_inline, unused))
#include "math/butterflies.h"

/* ---- Lengths ---- */

static const int primes[] = {7, 5, 3, 2};

static bool has_only(int64_t length, int first_prime) {
    for (int i = first_prime; i < SWM_COUNT(primes); i++)
        while (length % primes[i] == 0) length /= primes[i];
    return length == 1;
}

bool swm_is_smooth(int64_t length) { return has_only(length, 0); }

int64_t swm_next_smooth(int64_t length) {
    while (!has_only(length, 1)) length++;
    return length;
}

swm_factors swm_radices_of(int64_t length, int largest) {
    swm_factors radices = {0};
    const int widest = __builtin_ctz((unsigned)largest);
    int twos = __builtin_ctzll((u64)length);
    length >>= twos;
    for (int rounds = (twos + widest - 1) / widest; rounds > 0; rounds--) {
        const int bits = (twos + rounds - 1) / rounds;
        radices.of[radices.count++] = 1 << bits;
        twos -= bits;
    }
    for (int i = 0; i < SWM_COUNT(primes); i++)
        for (; length % primes[i] == 0; length /= primes[i])
            radices.of[radices.count++] = primes[i];
    return radices;
}

/* Each prime, from the largest down, goes to the factor that is least so far. */
swm_factors swm_legs_of(int64_t length, int largest) {
    for (swm_factors legs = {.count = 1};; legs.count++) {
        int64_t left = length, most = 1;
        for (int i = 0; i < legs.count; i++) legs.of[i] = 1;
        for (int p = 0; p < SWM_COUNT(primes); p++)
            for (; left % primes[p] == 0; left /= primes[p]) {
                int *least = legs.of;
                for (int *leg = legs.of; leg < legs.of + legs.count; leg++)
                    if (*leg < *least) least = leg;
                most = swm_max(most, *least *= primes[p]);
            }
        if (most <= largest) return legs;
    }
}

/* ---- Twiddles ---- */

/* Exact at each quarter turn. */
static cf64 exact_root(int64_t k, int64_t turn) {
    const int64_t quarters = (8 * k + turn) / (2 * turn);
    const double angle = M_PI / 2 * (double)(4 * k - quarters * turn) / (double)turn;
    cf64 root = {cos(angle), -sin(angle)};
    for (int64_t i = 0; i < quarters % 4; i++) root = quarter_back(root);
    return root;
}

void swm_open_roots(swm_roots *roots, int64_t turn) {
    for (int level = 0; level < 3; level++)
        for (int64_t i = 0; i < 1 << SWM_ROOT_BITS && i << level * SWM_ROOT_BITS < turn; i++)
            roots->tables[level][i] = exact_root(i << level * SWM_ROOT_BITS, turn);
}

cf64 swm_root(const swm_roots *roots, int64_t k) {
    const int64_t mask = (1 << SWM_ROOT_BITS) - 1;
    const cf64 middle = roots->tables[1][k >> SWM_ROOT_BITS & mask],
               high = roots->tables[2][k >> 2 * SWM_ROOT_BITS];
    return turned(turned(roots->tables[0][k & mask], middle.re, middle.im), high.re, high.im);
}

char *swm_write_complex(char *to, swm_type type, cf64 value) {
    if (type == SWM_CF64) return (char *)memcpy(to, &value, sizeof value) + sizeof value;
    return (char *)memcpy(to, &(cf32){(f32)value.re, (f32)value.im}, sizeof(cf32)) + sizeof(cf32);
}

char *swm_write_twiddles(char *to, swm_type type, int64_t radix, int64_t done, bool is_inverse) {
    swm_roots roots;
    swm_open_roots(&roots, radix * done);
    for (int64_t r = 1; r < radix; r++)
        for (int64_t k = 0; k < done; k++) {
            const cf64 root = swm_root(&roots, r * k);
            to = swm_write_complex(to, type, (cf64){root.re, is_inverse ? -root.im : root.im});
        }
    return to;
}

char *swm_write_rounds(char *to, swm_type type, swm_factors radices, bool is_inverse) {
    int64_t done = 1;
    for (int i = 0; i < radices.count; done *= radices.of[i++])
        if (i > 0) to = swm_write_twiddles(to, type, radices.of[i], done, is_inverse);
    return to;
}

char *swm_write_unfolding(char *to, swm_type type, int64_t length) {
    swm_roots roots;
    swm_open_roots(&roots, length);
    for (int64_t k = 0; k <= length / 2; k++) {
        const cf64 root = 2 * k == length ? (cf64){-1, 0} : swm_root(&roots, k);
        to = swm_write_complex(to, type, (cf64){root.im / 2, -root.re / 2});
    }
    return to;
}

/* ---- A plain transform ---- */

/* With k outermost within a stretch, one set of twiddles serves many butterflies. */
SWM_BUTTERFLY void do_round(cf64 *to, const cf64 *from, int64_t length, int radix, int64_t done) {
    enum { STRETCH = 64 };
    swm_roots roots;
    swm_open_roots(&roots, radix * done);
    const int64_t count = length / radix;
    for (int64_t first = 0; first < done; first += STRETCH) {
        const int64_t width = swm_min(done - first, STRETCH);
        cf64 twiddles[STRETCH][16];
        for (int64_t k = 0; k < width; k++) SWM_UNROLLED(int r = 0; r < radix; r++)
        twiddles[k][r] = swm_root(&roots, r * (first + k));
        for (int64_t j = 0; j < count; j += done)
            for (int64_t k = 0; k < width; k++) {
                cf64 x[16];
                SWM_UNROLLED(int r = 0; r < radix; r++)
                x[r] =
                    turned(from[j + first + k + r * count], twiddles[k][r].re, twiddles[k][r].im);
                butterfly(x, radix);
                SWM_UNROLLED(int r = 0; r < radix; r++) to[j * radix + first + k + r * done] = x[r];
            }
    }
}

cf64 *swm_transform_table(cf64 *values, cf64 *spare, int64_t length) {
    const swm_factors radices = swm_radices_of(length, 8);
    int64_t done = 1;
    for (int i = 0; i < radices.count; done *= radices.of[i++]) {
        switch (radices.of[i]) {
        case 2: do_round(spare, values, length, 2, done); break;
        case 3: do_round(spare, values, length, 3, done); break;
        case 4: do_round(spare, values, length, 4, done); break;
        case 5: do_round(spare, values, length, 5, done); break;
        case 7: do_round(spare, values, length, 7, done); break;
        default: do_round(spare, values, length, 8, done); break;
        }
        cf64 *const results = spare;
        spare = values;
        values = results;
    }
    return values;
}
