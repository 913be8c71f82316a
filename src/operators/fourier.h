/* The numbers behind a transform, which both back ends and the stages share.
 *
 * A transform is done in rounds, in Stockham's order. If the earlier rounds' radices come to
 * `done`, butterfly j of a round takes the values j + r * length / radix, multiplies value r by the
 * twiddle exp(-2 pi i r k / (done * radix)) with k = j mod done, and puts its result r at (j - k) *
 * radix + k + r * done. A long transform has a few legs, which are such rounds too: each of their
 * butterflies is a whole shorter transform. */
#ifndef SWM_OPERATORS_FOURIER_H
#define SWM_OPERATORS_FOURIER_H

#include "math/scalars.h"
#include "sweepmill.h"

enum { SWM_MOST_FACTORS = 16 };

typedef struct swm_factors {
    int count;
    int of[SWM_MOST_FACTORS];
} swm_factors;

/* Whether it has no prime factor above 7. */
bool swm_is_smooth(int64_t length);
/* The first length from there on with none above 5. */
int64_t swm_next_smooth(int64_t length);
/* The radices for a smooth length. Those that are powers of two are at most `largest`. */
swm_factors swm_radices_of(int64_t length, int largest);
/* The fewest factors of at most `largest`, as alike as can be. There is at least one. */
swm_factors swm_legs_of(int64_t length, int largest);

/* Gives exp(-2 pi i k / turn) from three small tables, since a sine for each would take long. */
enum { SWM_ROOT_BITS = 9 };
typedef struct swm_roots {
    cf64 tables[3][1 << SWM_ROOT_BITS];
} swm_roots;

void swm_open_roots(swm_roots *roots, int64_t turn);
/* For 0 <= k < turn. */
cf64 swm_root(const swm_roots *roots, int64_t k);

/* These write values of a complex type, and give the end of them. */
static inline char *swm_write_complex(char *to, swm_type type, cf64 value) {
    if (type == SWM_CF64) {
        *(cf64 *)to = value;
        return to + sizeof(cf64);
    }
    *(cf32 *)to = (cf32){(f32)value.re, (f32)value.im};
    return to + sizeof(cf32);
}

/* A round's twiddles: a row of `done` for each r from 1. */
char *swm_write_twiddles(char *to, swm_type type, int64_t radix, int64_t done, bool is_inverse,
                         int threads);
/* Those of each round but the first, which has none: length - radices.of[0] in all. */
char *swm_write_rounds(char *to, swm_type type, swm_factors radices, bool is_inverse);
/* The length / 2 + 1 factors `u` of `unfolded` in math/butterflies.h. */
char *swm_write_unfolding(char *to, swm_type type, int64_t length);

/* A plain forward transform of a smooth length, in place, for a plan's own tables. `spare` has that
 * length and complex type too. */
void swm_transform_table(void *values, void *spare, swm_type type, int64_t length, int threads);

#endif
