/* An analogue filter is made first, at cuts that are warped to suit the bilinear transform. */
#include "stages/butterworth.h"

#include "math/formulas.h"

/* A polynomial in s. */
typedef struct quadratic {
    double square, linear, constant;
} quadratic;

/* The bilinear transform puts d / (d + 2) for s. */
static quadratic digital(quadratic p) {
    return (quadratic){p.square + p.linear + p.constant, 2 * p.linear + 4 * p.constant,
                       4 * p.constant};
}

static void add_section(swm_scan *filter, quadratic zeros, quadratic poles) {
    const quadratic b = digital(zeros), a = digital(poles);
    filter->sections[filter->section_count++] =
        (swm_section){b.square / a.square, b.linear / a.square, b.constant / a.square,
                      a.linear / a.square, a.constant / a.square};
}

/* With that root and its conjugate. */
static quadratic with_root(cf64 root) {
    return (quadratic){1, -2 * root.re, swm_power_cf64(root, 0, 0)};
}

/* Of the low-pass prototype's poles, those above the real axis, from the least resonant on. */
static cf64 prototype_pole(int order, int index) {
    const double angle = M_PI * (2 * index + 1 + order % 2) / (2 * order);
    return (cf64){-cos(angle), sin(angle)};
}

static void design_one_cut(swm_scan *filter, bool is_low, int order, double cut) {
    /* A lone pole makes a section with a factor of s + 1 above and below. */
    if (order % 2)
        add_section(filter, is_low ? (quadratic){0, cut, cut} : (quadratic){1, 1, 0},
                    (quadratic){1, 1 + cut, cut});
    for (int i = 0; i < order / 2; i++)
        add_section(filter, is_low ? (quadratic){0, 0, cut * cut} : (quadratic){1, 0, 0},
                    (quadratic){1, -2 * prototype_pole(order, i).re * cut, cut * cut});
}

/* Each pole of the prototype becomes a high and a low one. Those follow each other, since a run of
 * either kind would scale the signal so far that its rounding swamps the rest. */
static void design_band(swm_scan *filter, bool passes, int order, double low, double high) {
    const double width = high - low, centre_squared = low * high;
    const quadratic notch = {1, 0, centre_squared};
    if (order % 2)
        add_section(filter, passes ? (quadratic){0, width, 0} : notch,
                    (quadratic){1, width, centre_squared});
    for (int i = 0; i < order / 2; i++) {
        const cf64 pole = prototype_pole(order, i);
        const cf64 half = {pole.re * width / 2, pole.im * width / 2};
        const cf64 square = {half.re * half.re - half.im * half.im - centre_squared,
                             2 * half.re * half.im};
        /* Of the two square roots, this one lies in the quadrant of `half`, so nothing cancels. */
        const double size = sqrt(hypot(square.re, square.im)),
                     angle = atan2(square.im, square.re) / 2;
        const quadratic upper =
            with_root((cf64){half.re - size * cos(angle), half.im - size * sin(angle)});
        /* The two poles multiply to the square of the centre. */
        const double ratio = centre_squared / upper.constant;
        const quadratic lower = {1, upper.linear * ratio, centre_squared * ratio};
        add_section(filter, passes ? (quadratic){1, 0, 0} : notch, passes ? lower : upper);
        add_section(filter, passes ? (quadratic){0, 0, width * width} : notch,
                    passes ? upper : lower);
    }
}

void swm_design_butterworth(swm_scan *filter, swm_band band, int order, double low, double high) {
    if (band == SWM_LOWPASS || band == SWM_HIGHPASS)
        design_one_cut(filter, band == SWM_LOWPASS, order, tan(M_PI * low));
    else
        design_band(filter, band == SWM_BANDPASS, order, tan(M_PI * low), tan(M_PI * high));
}
