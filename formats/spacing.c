#include "spacing.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Of a step. Times that were summed up in floats are off by more than their last digit. */
static const double leeway = 1e-3;

void add_position(spacing *run, int64_t index, double value, double grain) {
    grain = fmax(grain, 4 * DBL_EPSILON * fabs(value));
    run->is_uneven |= !isfinite(value);
    if (run->count++ == 0) {
        run->first = run->last = value;
        run->first_grain = run->last_grain = run->finest_grain = grain;
        run->low = run->most_rise = -INFINITY;
        run->high = run->least_rise = INFINITY;
        return;
    }
    const double steps = (double)index, span = value - run->first, rise = value - run->last;
    const double room = (run->first_grain + grain) / 2 + leeway * fabs(span) / steps;
    const double apart = (double)(index - run->last_index);
    run->low = fmax(run->low, (span - room) / steps);
    run->high = fmin(run->high, (span + room) / steps);
    run->is_uneven |= !(run->low <= run->high);
    if (apart == 1) {
        run->least_rise = fmin(run->least_rise, rise);
        run->most_rise = fmax(run->most_rise, rise);
    } else if (run->least_rise <= run->most_rise) {
        run->surprise = fmax(run->surprise,
                             fmax(rise - apart * run->most_rise, apart * run->least_rise - rise));
    }
    run->last_index = index;
    run->last = value;
    run->last_grain = grain;
    run->finest_grain = fmin(run->finest_grain, grain);
}

double spacing_error(const spacing *run) {
    return fmax(run->most_rise - run->least_rise, run->surprise);
}

static double round_to_digits(double value, int digits) {
    char text[40];
    snprintf(text, sizeof text, "%.*e", digits - 1, value);
    return strtod(text, NULL);
}

/* Instruments are set to a round step or a round rate. */
static double roundest(double low, double mean, double high) {
    enum { FEW_DIGITS = 4 };
    const double plain = round_to_digits(mean, FEW_DIGITS);
    if (fabs(plain - mean) <= 1e-9 * fabs(mean)) return plain;
    for (int digits = 1; digits < DBL_DIG; digits++) {
        const double step = round_to_digits(mean, digits);
        const double by_rate = 1 / round_to_digits(1 / mean, digits);
        if (step >= low && step <= high) return step;
        if (by_rate >= low && by_rate <= high) return by_rate;
    }
    return mean;
}

double even_step(const spacing *run) {
    enum { FEW_VALUES = 16 };
    if (run->count < 2 || run->is_uneven) return 0;
    const double steps = (double)run->last_index, mean = (run->last - run->first) / steps;
    const double grain = fmax(run->first_grain, run->last_grain), size = fabs(mean);
    if (!isnormal(mean) || !isnormal(1 / mean)) return 0;
    /* Rounding makes neighbours differ by one digit at most. But where that digit is as large as
     * the step, or nearly so among a few values, a dropped row would look the same. */
    const bool is_coarse = size < (run->count < FEW_VALUES ? 10 : 1.5) * run->finest_grain;
    const double allowed = is_coarse ? 0 : 1.5 * grain;
    if (spacing_error(run) > allowed + 4 * leeway * size) return 0;
    const double room = (run->first_grain + run->last_grain) / 2 / steps;
    return roundest(fmax(run->low, mean - room), mean, fmin(run->high, mean + room));
}

bool read_unit(const char *name, swm_unit *unit, double *factor) {
    static const struct {
        const char *name;
        swm_unit unit;
        double factor;
    } others[] = {{"min", SWM_SECONDS, 60},      {"minute", SWM_SECONDS, 60},
                  {"h", SWM_SECONDS, 3600},      {"hr", SWM_SECONDS, 3600},
                  {"hour", SWM_SECONDS, 3600},   {"day", SWM_SECONDS, 86400},
                  {"millis", SWM_SECONDS, 1e-3}, {"micros", SWM_SECONDS, 1e-6},
                  {"ft", SWM_METRES, 0.3048},    {"feet", SWM_METRES, 0.3048}};
    if (*name && swm_unit_parse(name, unit, factor, NULL) == SWM_OK) return true;
    for (size_t i = 0; i < COUNT(others); i++) {
        const size_t length = strlen(others[i].name);
        if (strncasecmp(name, others[i].name, length) != 0 ||
            (name[length] && (length == 1 || strcasecmp(name + length, "s") != 0)))
            continue;
        *unit = others[i].unit;
        *factor = others[i].factor;
        return true;
    }
    return false;
}

/* ---- Dates ---- */

enum { DAY = 86400 };

/* Years are counted from March, so that a leap day comes last. */
static int64_t days_since_1970(int64_t year, int month, int day) {
    const int64_t years = year - (month < 3) + 400, months = (month + 9) % 12;
    const int64_t days = 365 * years + years / 4 - years / 100 + years / 400;
    return days + (153 * months + 2) / 5 + day - 865566;
}

/* Takes one of the characters of `before`, unless that is empty, and then up to `most` digits. */
static bool take_number(const char **text, const char *before, int most, int *number) {
    const char *at = *text;
    if (*before && (!*at || !strchr(before, *at++))) return false;
    if (!isdigit((unsigned char)*at)) return false;
    for (*number = 0; most > 0 && isdigit((unsigned char)*at); most--)
        *number = 10 * *number + (*at++ - '0');
    *text = at;
    return true;
}

static bool take_date(const char **text, moment *found) {
    const char *at = *text;
    int year, month, day;
    if (!take_number(&at, "", 4, &year) || at != *text + 4 || !take_number(&at, "-/", 2, &month) ||
        !take_number(&at, "-/", 2, &day) || month < 1 || month > 12 || day < 1 || day > 31)
        return false;
    found->day = (double)(DAY * days_since_1970(year, month, day));
    *text = at;
    return true;
}

static bool take_time(const char **text, const char *before, moment *found) {
    const char *at = *text;
    int hour, minute, second = 0;
    if (!take_number(&at, before, 2, &hour) || !take_number(&at, ":", 2, &minute)) return false;
    const bool has_seconds = take_number(&at, ":", 2, &second);
    /* Without a date, 12:30 may as well be minutes and seconds. */
    if (!has_seconds && !found->is_dated) return false;
    double fraction = 0;
    found->grain = has_seconds ? 1 : 60;
    if (has_seconds && (*at == '.' || *at == ','))
        for (at++; isdigit((unsigned char)*at); at++)
            fraction += (*at - '0') * (found->grain /= 10);
    found->seconds = 3600 * hour + 60 * minute + second + fraction;
    *text = at;
    return true;
}

bool read_moment(const char *text, moment *found) {
    *found = (moment){.grain = DAY};
    text += strspn(text, " ");
    found->is_dated = take_date(&text, found);
    if (!take_time(&text, found->is_dated ? "T " : "", found) && !found->is_dated) return false;
    text += strspn(text, " ");
    const int sign = *text == '-' ? -1 : 1;
    int hours = 0, minutes = 0;
    if (take_number(&text, "+-", 2, &hours) && !take_number(&text, ":", 2, &minutes))
        take_number(&text, "", 2, &minutes);
    found->seconds -= sign * (3600 * hours + 60 * minutes);
    text += *text == 'Z' ? 1 : strncmp(text, "UTC", 3) == 0 ? 3 : 0;
    return !text[strspn(text, " ")];
}

const char *moment_text(double seconds, char text[40]) {
    const int64_t micros = llround(fmin(fmax(seconds, -6e10), 2.5e11) * 1e6), day = DAY * 1000000LL;
    const int64_t days = micros / day - (micros % day < 0), rest = micros - days * day;
    int year = 1973 + (int)floor((double)days / 365.2425), month = 12;
    while (days_since_1970(year, 1, 1) > days) year--;
    while (days_since_1970(year, month, 1) > days) month--;
    *text = '\0';
    append_text(text, 40, "%04d-%02d-%02dT%02d:%02d:%02d.%06dZ", year, month,
                (int)(days - days_since_1970(year, month, 0)), (int)(rest / 3600000000),
                (int)(rest / 60000000 % 60), (int)(rest / 1000000 % 60), (int)(rest % 1000000));
    return text;
}
