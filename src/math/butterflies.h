/* The discrete Fourier transforms of a few values, of which all longer ones are made. This file is
 * included once for each type, after defining:
 *
 *   SWM_PART            f32 or f64
 *   SWM_LANES           that type, or a vector of it
 *   SWM_COMPLEX         a struct of two of those, `re` and `im`
 *   SWM_NAMED(name)     the name that a function is to have
 *   SWM_FMA(a, b, c)    a * b + c, where b may be a SWM_PART
 *   SWM_UNROLLED(...)   a `for` that is unrolled
 *   SWM_BUTTERFLY       what a function's definition begins with
 *
 * All go forwards. The inverse gives the same results in another order: result k is the forward one
 * at -k. */

#define SUM(a, b) SWM_NAMED(sum_of)(a, b)
#define DIFFERENCE(a, b) SWM_NAMED(difference_of)(a, b)
#define TURNED(a, re, im) SWM_NAMED(turned)(a, (SWM_PART)(re), (SWM_PART)(im))

SWM_BUTTERFLY SWM_COMPLEX SWM_NAMED(sum_of)(SWM_COMPLEX a, SWM_COMPLEX b) {
    const SWM_COMPLEX y = {a.re + b.re, a.im + b.im};
    return y;
}

SWM_BUTTERFLY SWM_COMPLEX SWM_NAMED(difference_of)(SWM_COMPLEX a, SWM_COMPLEX b) {
    const SWM_COMPLEX y = {a.re - b.re, a.im - b.im};
    return y;
}

/* Times re + i im. */
SWM_BUTTERFLY SWM_COMPLEX SWM_NAMED(turned)(SWM_COMPLEX a, SWM_PART re, SWM_PART im) {
    const SWM_COMPLEX y = {SWM_FMA(a.re, re, -(a.im * im)), SWM_FMA(a.re, im, a.im * re)};
    return y;
}

/* Times -i. */
SWM_BUTTERFLY SWM_COMPLEX SWM_NAMED(quarter_back)(SWM_COMPLEX a) {
    const SWM_COMPLEX y = {a.im, -a.re};
    return y;
}

/* Of four values that lie `step` apart. */
SWM_BUTTERFLY void SWM_NAMED(four_point)(SWM_COMPLEX *x, int step) {
    SWM_COMPLEX *const b = x + step, *const c = b + step, *const d = c + step;
    const SWM_COMPLEX even = SUM(*x, *c), odd = SUM(*b, *d), real = DIFFERENCE(*x, *c),
                      imaginary = SWM_NAMED(quarter_back)(DIFFERENCE(*b, *d));
    *x = SUM(even, odd);
    *b = SUM(real, imaginary);
    *c = DIFFERENCE(even, odd);
    *d = DIFFERENCE(real, imaginary);
}

/* Times exp(-2 pi i k / 16), for k from 0 to 9. */
SWM_BUTTERFLY SWM_COMPLEX SWM_NAMED(sixteenths_back)(SWM_COMPLEX a, int k) {
    const f64 cosines[] = {1, 0.92387953251128675613, 0.70710678118654752440,
                           0.38268343236508977173, 0};
    if (k >= 8) a = SWM_NAMED(quarter_back)(a);
    if (k >= 4) a = SWM_NAMED(quarter_back)(a);
    return k % 4 ? TURNED(a, cosines[k % 4], -cosines[4 - k % 4]) : a;
}

/* Of 8 or 16 values: four-point transforms down a table of them, and short ones across it. */
SWM_BUTTERFLY void SWM_NAMED(two_rounds)(SWM_COMPLEX *x, int radix) {
    const int width = radix / 4;
    SWM_COMPLEX y[16];
    SWM_UNROLLED(int column = 0; column < width; column++) SWM_NAMED(four_point)(x + column, width);
    SWM_UNROLLED(int row = 0; row < 4; row++) {
        SWM_UNROLLED(int column = 0; column < width; column++)
        y[row + 4 * column] =
            SWM_NAMED(sixteenths_back)(x[row * width + column], row * column * 16 / radix);
        if (width == 4) SWM_NAMED(four_point)(y + row, 4);
    }
    SWM_UNROLLED(int k = 0; k < radix; k++)
    x[k] = width == 4 ? y[k] : k < 4 ? SUM(y[k], y[k + 4]) : DIFFERENCE(y[k - 4], y[k]);
}

/* Of 3, 5 or 7 values. Those at k and -k share their cosines, and their sines but for the sign. */
SWM_BUTTERFLY void SWM_NAMED(odd_prime)(SWM_COMPLEX *x, int radix) {
    const f64 cosines[3][3] = {
        {-0.5},
        {0.30901699437494742410, -0.80901699437494742410},
        {0.62348980185873353053, -0.22252093395631440429, -0.90096886790241912624}};
    const f64 sines[3][3] = {
        {0.86602540378443864676},
        {0.95105651629515357212, 0.58778525229247312917},
        {0.78183148246802980871, 0.97492791218182360702, 0.43388373911755812048}};
    const int half = radix / 2;
    const SWM_COMPLEX first = x[0];
    SWM_COMPLEX sums[3], differences[3];
    SWM_UNROLLED(int j = 0; j < half; j++) {
        sums[j] = SUM(x[j + 1], x[radix - 1 - j]);
        differences[j] = SWM_NAMED(quarter_back)(DIFFERENCE(x[j + 1], x[radix - 1 - j]));
        x[0] = SUM(x[0], sums[j]);
    }
    SWM_UNROLLED(int k = 1; k <= half; k++) {
        const SWM_PART lowest = (SWM_PART)sines[half - 1][k - 1];
        SWM_COMPLEX even = first, odd = {differences[0].re * lowest, differences[0].im * lowest};
        SWM_UNROLLED(int j = 0; j < half; j++) {
            const int turn = (j + 1) * k % radix, at = (turn <= half ? turn : radix - turn) - 1;
            const SWM_PART c = (SWM_PART)cosines[half - 1][at],
                           s = (SWM_PART)(turn <= half ? sines[half - 1][at]
                                                       : -sines[half - 1][at]);
            even.re = SWM_FMA(sums[j].re, c, even.re);
            even.im = SWM_FMA(sums[j].im, c, even.im);
            if (j > 0) odd.re = SWM_FMA(differences[j].re, s, odd.re);
            if (j > 0) odd.im = SWM_FMA(differences[j].im, s, odd.im);
        }
        x[k] = SUM(even, odd);
        x[radix - k] = DIFFERENCE(even, odd);
    }
}

/* In place. `radix` is a constant: 1, 2, 3, 4, 5, 7, 8 or 16. */
SWM_BUTTERFLY void SWM_NAMED(butterfly)(SWM_COMPLEX *x, int radix) {
    if (radix == 2) {
        const SWM_COMPLEX sum = SUM(x[0], x[1]);
        x[1] = DIFFERENCE(x[0], x[1]);
        x[0] = sum;
    }
    if (radix == 4) SWM_NAMED(four_point)(x, 1);
    if (radix >= 8) SWM_NAMED(two_rounds)(x, radix);
    if (radix % 2 && radix > 1) SWM_NAMED(odd_prime)(x, radix);
}

/* A real transform is a complex one of half the length. This gives its result k from that one's
 * results `a` at k and `b` at -k, and from u = -i exp(-2 pi i k / n) / 2. */
SWM_BUTTERFLY SWM_COMPLEX SWM_NAMED(unfolded)(SWM_COMPLEX a, SWM_COMPLEX b, SWM_COMPLEX u) {
    const SWM_LANES re = a.re - b.re, im = a.im + b.im;
    const SWM_COMPLEX y = {SWM_FMA(re, u.re, SWM_FMA(a.re + b.re, (SWM_PART)0.5, -(im * u.im))),
                           SWM_FMA(re, u.im, SWM_FMA(a.im - b.im, (SWM_PART)0.5, im * u.re))};
    return y;
}

#undef SUM
#undef DIFFERENCE
#undef TURNED
#undef SWM_PART
#undef SWM_LANES
#undef SWM_COMPLEX
