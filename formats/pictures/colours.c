#include "colours.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PICKS = 1 << 15 };

static const double clipped_share = 0.005; /* of the values, at each end */
static const double slack =
    0.2;                       /* of the scale: an extreme that is no further out is not clipped */
static const double fence = 6; /* interquartile ranges, beyond which an extreme stands out */

/* ---- Scales ---- */

bool can_show(double value, bool is_logarithmic) {
    return isfinite(value) && (value > 0 || !is_logarithmic);
}

value_scale make_scale(extremes values, const write_options *options) {
    const bool is_logarithmic = options->logarithmic;
    const double limit = DBL_MAX / 8, tiny = 1e-300;
    if (options->range.is_given) values = (extremes){options->range.low, options->range.high};
    if (is_empty(values)) values.low = values.high = is_logarithmic;
    const double bottom = is_logarithmic ? tiny : -limit;
    const double low = fmin(fmax(values.low, bottom), limit);
    const double high = fmin(fmax(values.high, bottom), limit);
    if (high - low > fmax(fabs(high) * 1e-12, tiny))
        return (value_scale){low, high, is_logarithmic};
    if (is_logarithmic) return (value_scale){low / 2, high * 2, true};
    const double margin = fmax(fabs(high) * 0.05, high == 0 ? 1 : tiny);
    return (value_scale){low - margin, high + margin, false};
}

double share_of(const value_scale *scale, double value) {
    if (!scale->is_logarithmic) return (value - scale->low) / (scale->high - scale->low);
    if (value <= 0) return -INFINITY;
    return (log(value) - log(scale->low)) / (log(scale->high) - log(scale->low));
}

/* ---- Colours ---- */

colour mix_colours(colour from, colour to, double share) {
    colour mixed = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        const double a = from >> shift & 255, b = to >> shift & 255;
        mixed |= (colour)(a + (b - a) * share + 0.5) << shift;
    }
    return mixed;
}

static colour between_stops(const colour *stops, size_t count, double share) {
    const double place = fmin(fmax(share, 0), 1) * (double)(count - 1);
    const size_t below = (size_t)fmin(place, (double)count - 2);
    return mix_colours(stops[below], stops[below + 1], place - (double)below);
}

static void fill_shades(colouring *key) {
    /* In both, lightness changes evenly, so they still read when printed in grey. */
    static const colour rising[] = {0x270f40, 0x2b286a, 0x1d4883, 0x01698c, 0x00898b,
                                    0x2ba980, 0x65c66b, 0xb2dd48, 0xffee43};
    static const colour signs[] = {0x14307d, 0x2a62c4, 0x6b9be0, 0xb7cdef, 0xfafafa,
                                   0xf6c0b0, 0xe67c66, 0xc1302e, 0x720a1c};
    const value_scale *scale = &key->scale;
    const double reach = fmax(-scale->low, scale->high);
    for (int i = 0; i < SHADES; i++) {
        const double share = i / (SHADES - 1.0);
        const double value = scale->low + share * (scale->high - scale->low);
        key->shades[i] = key->is_diverging
                             ? between_stops(signs, COUNT(signs), 0.5 + value / reach / 2)
                             : between_stops(rising, COUNT(rising), share);
    }
}

static colour shade(const colouring *key, double value) {
    return key->shades[(int)(fmin(fmax(share_of(&key->scale, value), 0), 1) * (SHADES - 1) + 0.5)];
}

colour colour_of(const figure *shown, const colouring *key, const cell *pixel) {
    const extremes range = pixel->range;
    if (is_empty(range)) return MISSING_GREY;
    if (shown->palette) {
        const double code = isnan(pixel->pick) ? range.high : pixel->pick;
        const bool is_known = code >= 0 && code < (double)shown->palette_length;
        return is_known ? shown->palette[(int64_t)code] : MISSING_GREY;
    }
    const bool peaks = share_of(&key->scale, range.high) > key->usual.high;
    /* A zero among many values is common, and its logarithm must not blacken their pixel. */
    const bool dips = can_show(range.low, key->scale.is_logarithmic) &&
                      share_of(&key->scale, range.low) < key->usual.low;
    if (!can_show(range.high, key->scale.is_logarithmic)) return shade(key, range.high);
    if (peaks && dips && key->is_diverging)
        return mix_colours(shade(key, range.low), shade(key, range.high), 0.5);
    if (peaks || dips || !(pixel->weight > 0))
        return shade(key, dips && !peaks ? range.low : range.high);
    const double mean = pixel->sum / pixel->weight;
    if (!isfinite(mean)) return shade(key, range.low / 2 + range.high / 2);
    /* An oscillation has a mean of zero, but is not silence: it gets the colours of both its signs,
     * blended as the eye would blend them in a picture with a pixel for each value. */
    const double variance = pixel->squares / pixel->weight - mean * mean;
    if (!key->is_diverging || !isfinite(variance) || variance <= 0) return shade(key, mean);
    return mix_colours(shade(key, mean - sqrt(variance)), shade(key, mean + sqrt(variance)), 0.5);
}

/* Bytes are shown as they are. Wider values seldom fill their range, so they are stretched. */
colour true_colour(const figure *shown, const colouring *key, const cell *red, int64_t stride) {
    const double full = shown->colour_bits == 8 ? 255 : key->scale.high;
    colour mixed = 0;
    for (const cell *band = red; band < red + 3 * stride; band += stride) {
        if (is_empty(band->range)) return MISSING_GREY;
        const double mean = band->weight > 0 ? band->sum / band->weight : band->range.high;
        mixed = mixed << 8 | (colour)(fmin(fmax(mean / full, 0), 1) * 255 + 0.5);
    }
    return mixed;
}

/* ---- Choosing the scale ---- */

typedef struct sample {
    double *values; /* sorted */
    int64_t count;
} sample;

static int by_value(const void *a, const void *b) {
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

typedef enum cell_part { PICK, LOW, HIGH } cell_part;

static double part_of(const cell *of, cell_part part) {
    return part == PICK ? of->pick : part == LOW ? of->range.low : of->range.high;
}

/* Takes cells at irregular steps, which cannot fall in with a pattern. */
static sample take_sample(const cell *cells, int64_t count, cell_part part, bool is_logarithmic,
                          double *room) {
    sample taken = {room, 0};
    const int64_t step = parts(count, MOST_PICKS);
    for (int64_t i = 0; i * step < count; i++) {
        const int64_t offset = (int64_t)(fmod((double)i * 0.6180339887, 1) * (double)step);
        const double value = part_of(&cells[least(i * step + offset, count - 1)], part);
        if (can_show(value, is_logarithmic)) room[taken.count++] = value;
    }
    qsort(room, (size_t)taken.count, sizeof *room, by_value);
    return taken;
}

static extremes inner(sample of, double share) {
    if (of.count == 0) return NO_EXTREMES;
    const int64_t outside = (int64_t)(share * (double)of.count);
    return (extremes){of.values[outside], of.values[of.count - 1 - outside]};
}

/* If most values are the same, as in a mask or a histogram, the others set the scale. Gives that
 * background, or NaN. */
static double drop_background(sample *picks) {
    if (picks->count == 0) return NAN;
    const double middle = picks->values[picks->count / 2];
    int64_t others = 0;
    for (int64_t i = 0; i < picks->count; i++) others += picks->values[i] != middle;
    if (2 * others >= picks->count) return NAN;
    for (int64_t i = 0, kept = 0; i < picks->count; i++)
        if (picks->values[i] != middle) picks->values[kept++] = picks->values[i];
    picks->count = others;
    return middle;
}

static bool is_level(const figure *shown) { return strcmp(shown->values.unit, "dB") == 0; }

/* Strong values can be too many for a percentile to leave out, as a radar's direct wave is. So the
 * scale also ends within a few times the reach of the bulk. That leaves normal noise as it is, and
 * logarithms do not need it. */
static extremes robust_span(sample picks) {
    extremes span = inner(picks, clipped_share);
    const extremes bulk = inner(picks, 0.025);
    const double median = inner(picks, 0.5).high,
                 reach = 2 * fmax(bulk.high - median, median - bulk.low);
    if (reach > 0)
        span = (extremes){fmax(span.low, median - reach), fmin(span.high, median + reach)};
    return span;
}

/* Levels in dB and temperatures cross zero too, but are not centred on it. */
static bool is_signed(const figure *shown, extremes span, double median) {
    if (shown->options.logarithmic || span.low >= 0 || span.high <= 0) return false;
    if (is_level(shown)) return false;
    const double lesser = fmin(-span.low, span.high), greater = fmax(-span.low, span.high);
    return lesser > greater / 2 || fabs(median) < lesser / 3;
}

static extremes take_in_near(extremes span, extremes all, const write_options *options) {
    const write_options automatic = {.logarithmic = options->logarithmic};
    if (!(span.low < span.high)) return all;
    const value_scale scale = make_scale(span, &automatic);
    if (share_of(&scale, all.low) > -slack) span.low = fmin(span.low, all.low);
    if (share_of(&scale, all.high) < 1 + slack) span.high = fmax(span.high, all.high);
    return span;
}

/* An extreme stands out if it is far beyond both the scale and the other pixels' extremes. */
static double find_fence(const colouring *key, sample extreme, double sign) {
    const double end = sign > 0 ? 1 + slack : -slack;
    if (extreme.count == 0) return end;
    const extremes quartiles = inner(extreme, 0.25);
    const double low = share_of(&key->scale, quartiles.low),
                 high = share_of(&key->scale, quartiles.high);
    return sign > 0 ? fmax(end, high + fence * (high - low))
                    : fmin(end, low - fence * (high - low));
}

swm_status choose_colouring(const figure *shown, const cell *cells, int64_t count, colouring *made,
                            swm_error *error) {
    const write_options *options = &shown->options;
    const bool logarithmic = options->logarithmic;
    double *room = malloc(MOST_PICKS * sizeof *room);
    if (!room) return no_memory(error);
    extremes showable = made->values = NO_EXTREMES;
    for (const cell *at = cells; at < cells + count; at++) {
        made->values = joined(made->values, at->range);
        for (cell_part part = PICK; part <= HIGH; part++) {
            const double value = part_of(at, part);
            if (can_show(value, logarithmic)) showable = joined(showable, (extremes){value, value});
        }
    }
    sample picks = take_sample(cells, count, PICK, logarithmic, room);
    const int64_t picked = picks.count;
    const double median = inner(picks, 0.5).high, background = drop_background(&picks);
    extremes span =
        joined(logarithmic || is_level(shown) ? inner(picks, clipped_share) : robust_span(picks),
               (extremes){background, background});
    span = take_in_near(span, showable, options);
    if (options->range.is_given) span = (extremes){options->range.low, options->range.high};
    made->is_diverging = is_signed(shown, span, median);
    if (made->is_diverging) {
        const double reach = fmax(-span.low, span.high);
        span = take_in_near((extremes){-reach, reach}, showable, options);
        span = (extremes){fmin(span.low, -span.high), fmax(span.high, -span.low)};
    }
    made->scale = make_scale(span, options);
    made->clips_low = made->values.low < made->scale.low;
    made->clips_high = made->values.high > made->scale.high;
    made->usual.low = find_fence(made, take_sample(cells, count, LOW, logarithmic, room), -1);
    made->usual.high = find_fence(made, take_sample(cells, count, HIGH, logarithmic, room), 1);
    /* Rare hits on a plain background all stand out. */
    if (!isnan(background) && picks.count * 20 < picked)
        made->usual.low = made->usual.high = share_of(&made->scale, background);
    free(room);
    fill_shades(made);
    return SWM_OK;
}
