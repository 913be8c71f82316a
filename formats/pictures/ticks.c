/* An axis: ticks at round numbers, their labels, and a title with the unit. */
#include "page.h"

#include <stdio.h>
#include <string.h>

enum { MOST_TICKS = 64, LABEL_BYTES = 64, GRID_GREY = 0xe6e6e6 };

/* A label shows (value - offset) / 10^power. */
typedef struct ticks {
    int count;
    double values[MOST_TICKS];
    char labels[MOST_TICKS][LABEL_BYTES];
    int power;
    double offset;
} ticks;

ruled_axis ruled_places(const figure_axis *axis, int64_t length) {
    const double start = axis->first - axis->step / 2;
    return (ruled_axis){.name = axis->name,
                        .unit = axis->about.unit,
                        .epoch = axis->about.epoch,
                        .scale = {start, start + (double)length * axis->step, false},
                        .counts = axis->counts,
                        .titled = axis->about.titles ? axis : NULL};
}

ruled_axis ruled_values(const figure *shown, value_scale scale) {
    const quantity *values = &shown->values;
    return (ruled_axis){.name = values->name,
                        .unit = values->unit,
                        .scale = scale,
                        .counts = strcmp(values->name, "Count") == 0};
}

static bool takes_prefixes(const char *unit) {
    static const char *const units[] = {"s", "Hz", "m", "V", "A", "W", "Pa"};
    for (size_t i = 0; i < COUNT(units); i++)
        if (strcmp(unit, units[i]) == 0) return true;
    return false;
}

static const char *prefix_of(int power) {
    static const char *const prefixes[] = {"f", "p", "n", "µ", "m", "", "k", "M", "G", "T"};
    return power >= -15 && power <= 12 ? prefixes[power / 3 + 5] : NULL;
}

static int choose_power(const char *unit, double largest) {
    const int power = 3 * (int)floor(log10(largest * (1 - 1e-9) / 2) / 3);
    if (!takes_prefixes(unit)) return largest >= 1e-3 && largest < 1e6 ? 0 : power;
    if (largest >= 0.5 && largest < 2) return 0;
    if (strcmp(unit, "s") == 0 && largest < 1e7) return (int)least(power, 0);
    return strcmp(unit, "m") == 0 && largest < 1e9 ? (int)least(power, 3) : power;
}

static void append_power(char *text, size_t capacity, int power) {
    static const char *const raised[] = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
    char digits[16];
    snprintf(digits, sizeof digits, "%d", power);
    append_text(text, capacity, "10");
    for (const char *at = digits; *at; at++)
        append_text(text, capacity, "%s", *at == '-' ? "⁻" : raised[*at - '0']);
}

/* 1, 2 or 5 times a power of ten. */
static double round_step(double rough) {
    const double unit = pow(10, floor(log10(rough))), factor = rough / unit;
    return unit * (factor > 5 ? 10 : factor > 2 ? 5 : factor > 1 ? 2 : 1);
}

static void linear_ticks(const ruled_axis *axis, double wanted, ticks *made) {
    const double low = fmin(axis->scale.low, axis->scale.high);
    const double high = fmax(axis->scale.low, axis->scale.high);
    const double step = round_step(fmax((high - low) / wanted, axis->counts ? 1 : 1e-305));
    const double first = ceil(low / step - 1e-6);
    double largest = fmax(fabs(low), fabs(high));
    if (largest > 1e6 * step) { /* the labels would be too long */
        const double coarse = pow(10, ceil(log10(high - low)));
        made->offset = floor(low / coarse) * coarse;
        largest = high - made->offset;
    }
    made->power = choose_power(axis->unit, largest);
    const double unit = pow(10, made->power);
    const int decimals = (int)fmax(ceil(-log10(step / unit) - 1e-6), 0);
    for (int i = 0; i < MOST_TICKS && (first + i) * step <= high + step * 1e-6; i++) {
        const double shown = (first + i - round(made->offset / step)) * (step / unit);
        made->values[i] = (first + i) * step;
        APPEND(made->labels[i], "%s%.*f", shown < 0 ? "−" : "", decimals, fabs(shown));
        made->count++;
    }
}

static void logarithmic_ticks(const ruled_axis *axis, double wanted, ticks *made) {
    const double low = log10(axis->scale.low) - 1e-9, high = log10(axis->scale.high) + 1e-9;
    const int stride = (int)ceil((high - low) / wanted);
    const bool is_plain = low >= -4 && high < 6, has_more = 3 * (high - low) <= wanted + 1;
    for (int power = (int)floor(low); power <= high; power++)
        for (int digit = 1; digit <= (has_more ? 5 : 1); digit = digit == 1 ? 2 : digit + 3) {
            const double value = digit * pow(10, power);
            if (power % stride || log10(value) < low || log10(value) > high) continue;
            if (made->count == MOST_TICKS) return;
            char *label = made->labels[made->count];
            made->values[made->count++] = value;
            if (is_plain) append_text(label, LABEL_BYTES, "%g", value);
            if (!is_plain && digit > 1) append_text(label, LABEL_BYTES, "%d×", digit);
            if (!is_plain) append_power(label, LABEL_BYTES, power);
        }
}

static void titled_ticks(const figure_axis *axis, double wanted, ticks *made) {
    const int64_t stride = parts(axis->length, (int64_t)wanted);
    for (int64_t i = 0; i < axis->length && made->count < MOST_TICKS; i += stride) {
        name_index(axis, i, made->labels[made->count], LABEL_BYTES);
        made->values[made->count++] = axis->first + (double)i * axis->step;
    }
}

static void write_title(const ruled_axis *axis, const ticks *marks, char *text, size_t capacity) {
    const char *prefix = takes_prefixes(axis->unit) ? prefix_of(marks->power) : NULL;
    char unit[LABEL_BYTES] = "";
    if (marks->power && !prefix) {
        APPEND(unit, "×");
        append_power(unit, sizeof unit, marks->power);
    }
    APPEND(unit, "%s%s%s", *unit && *axis->unit ? " " : "", prefix ? prefix : "", axis->unit);
    append_text(text, capacity, "%s", axis->name);
    if (*unit) append_text(text, capacity, " (%s)", unit);
    if (marks->offset != 0)
        append_text(text, capacity, " from %.15g%s%s", marks->offset, *axis->unit ? " " : "",
                    axis->unit);
    if (axis->epoch && *axis->epoch) append_text(text, capacity, " after %s UTC", axis->epoch);
}

/* Returns the width of the label. */
static double draw_tick(page *sheet, box area, side where, double share, const char *label,
                        text_style style, bool has_grid) {
    const double thickness = round(sheet->zoom), reach = round(5 * sheet->zoom) + thickness;
    const double right = area.left + area.width, bottom = area.top + area.height;
    if (where == BELOW) {
        const double x = round(area.left + share * (area.width + thickness) - thickness);
        if (has_grid) fill_box(sheet, (box){x, area.top, thickness, area.height}, GRID_GREY);
        fill_box(sheet, (box){x, bottom, thickness, reach}, INK);
        draw_text(sheet, x, bottom + reach + 10 * sheet->zoom, label, style);
    } else {
        const double y = round(bottom - share * (area.height + thickness));
        const double gap = reach + 4 * sheet->zoom;
        if (has_grid) fill_box(sheet, (box){area.left, y, area.width, thickness}, GRID_GREY);
        fill_box(sheet, (box){where == LEFT ? area.left - reach : right, y, reach, thickness}, INK);
        style.anchor = where == LEFT;
        draw_text(sheet, where == LEFT ? area.left - gap : right + gap, y, label, style);
    }
    return text_width(sheet, label, style);
}

/* Nobody reads long times in seconds. */
static ruled_axis in_handy_unit(ruled_axis axis) {
    const double hour = 3600, day = 24 * hour, span = fabs(axis.scale.high - axis.scale.low);
    if (strcmp(axis.unit, "s") != 0 || axis.scale.is_logarithmic || span < 3 * hour) return axis;
    const double size = span < 4 * day ? hour : day;
    axis.unit = size == hour ? "h" : "days";
    axis.scale.low /= size;
    axis.scale.high /= size;
    return axis;
}

void draw_axis(page *sheet, box area, side where, const ruled_axis *given) {
    const ruled_axis handy = in_handy_unit(*given), *axis = &handy;
    const double zoom = sheet->zoom, length = where == BELOW ? area.width : area.height;
    const double wanted =
        fmin(fmax(length / zoom / (where == BELOW ? 72 : 44), 2.5), MOST_TICKS - 2);
    const value_scale *scale = &axis->scale;
    ticks marks = {0};
    text_style style = label_style;
    if (axis->titled) {
        titled_ticks(axis->titled, wanted, &marks);
        style.room = where == BELOW ? length / marks.count - 4 : 56 * zoom;
    } else if (scale->is_logarithmic && scale->high > 10 * scale->low) {
        logarithmic_ticks(axis, wanted, &marks);
    } else if (isnormal(scale->high - scale->low)) {
        linear_ticks(axis, wanted, &marks);
    }
    double widest = 0;
    for (int i = 0; i < marks.count; i++)
        widest = fmax(widest, draw_tick(sheet, area, where, share_of(scale, marks.values[i]),
                                        marks.labels[i], style, axis->has_grid));
    if (!axis->name) return;
    char title[256] = "";
    write_title(axis, &marks, title, sizeof title);
    style =
        (text_style){14, 0.5, where == BELOW ? sheet->width : sheet->height, INK, where != BELOW};
    const double aside = widest + 26 * zoom, middle = area.top + area.height / 2;
    if (where == BELOW)
        draw_text(sheet, area.left + area.width / 2, area.top + area.height + 40 * zoom, title,
                  style);
    else
        draw_text(sheet,
                  where == LEFT ? fmax(area.left - aside, 9 * zoom)
                                : fmin(area.left + area.width + aside, sheet->width - 9 * zoom),
                  middle, title, style);
}
