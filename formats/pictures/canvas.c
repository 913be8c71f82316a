#include "canvas.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A letter is drawn with a pen, through points whose x and y are a digit each. A space lifts the
 * pen. Tall letters begin at y = 0 and small ones at 2; the base line is 6. */
static const char *const strokes[128] = {
    ['0'] = "103041453616050110",
    ['1'] = "112026 1636",
    ['2'] = "01103041420646",
    ['3'] = "01103041423323334445361605",
    ['4'] = "36300444",
    ['5'] = "400002324345361605",
    ['6'] = "30200205163645443303",
    ['7'] = "004016",
    ['8'] = "13020110304142331304051636454433",
    ['9'] = "16264441301001021343",
    ['a'] = "12324346 441405163645",
    ['b'] = "0006364543321203",
    ['c'] = "421203051646",
    ['d'] = "4046160503123243",
    ['e'] = "044443321203051646",
    ['f'] = "16112040 0232",
    ['g'] = "421203051646 42473818",
    ['h'] = "0006 0312324346",
    ['i'] = "122226 1636 2020",
    ['j'] = "2232372818 3030",
    ['k'] = "0006 4204 1346",
    ['l'] = "10202536",
    ['m'] = "060212232623324346",
    ['n'] = "0206 0312324346",
    ['o'] = "123243453616050312",
    ['p'] = "0802324345361605",
    ['q'] = "4842120305163645",
    ['r'] = "1216 143242",
    ['s'] = "4212031434453606",
    ['t'] = "10152646 0242",
    ['u'] = "0205163645 4246",
    ['v'] = "022642",
    ['w'] = "0216233642",
    ['x'] = "0246 4206",
    ['y'] = "0226 421808",
    ['z'] = "02420646",
    ['('] = "30121537",
    [')'] = "10323517",
    ['['] = "30101737",
    [']'] = "10303717",
    ['{'] = "30212213242637",
    ['}'] = "10212233242617",
    ['|'] = "2028",
    ['.'] = "2626",
    [','] = "252617",
    [':'] = "2222 2626",
    ['-'] = "0343",
    ['+'] = "0343 2125",
    ['*'] = "2125 0244 0442",
    ['/'] = "4006",
    ['<'] = "410345",
    ['>'] = "014305",
    ['='] = "0242 0444",
    ['_'] = "0747",
    ['#'] = "1016 3036 0242 0444",
    ['@'] = "36060110304144242242",
};

static const double pen_step = 1.5, pen_reach = 1.1; /* in pixels */

canvas make_canvas(int width, int height) {
    const size_t bytes = (size_t)width * (size_t)height * sizeof(colour);
    const canvas page = {width, height, malloc(bytes)};
    if (page.pixels) memset(page.pixels, 255, bytes);
    return page;
}

static colour *pixel_at(canvas *page, int x, int y) {
    const bool inside = x >= 0 && x < page->width && y >= 0 && y < page->height;
    return inside ? &page->pixels[y * page->width + x] : NULL;
}

void fill_box(canvas *page, int left, int top, int width, int height, colour ink) {
    for (int y = top; y < top + height; y++)
        for (int x = left; x < left + width; x++)
            if (pixel_at(page, x, y)) *pixel_at(page, x, y) = ink;
}

static double distance_to_segment(double x, double y, const char *from, const char *to) {
    const double dx = (to[0] - from[0]) * pen_step, dy = (to[1] - from[1]) * pen_step;
    x -= (from[0] - '0') * pen_step;
    y -= (from[1] - '0') * pen_step;
    if (dx == 0 && dy == 0) return hypot(x, y) / 1.5; /* a dot is drawn thicker */
    const double along = fmin(fmax((x * dx + y * dy) / (dx * dx + dy * dy), 0), 1);
    return hypot(x - along * dx, y - along * dy);
}

/* How much of the pixel at (x, y) in a letter's box the pen covers. */
static double coverage(const char *stroke, int x, int y) {
    double nearest = INFINITY;
    while (stroke && stroke[2]) {
        const bool lifts = stroke[2] == ' ';
        if (!lifts) nearest = fmin(nearest, distance_to_segment(x, y, stroke, stroke + 2));
        stroke += lifts ? 3 : 2;
    }
    return fmin(fmax(1.5 * (pen_reach - nearest), 0), 1);
}

void draw_text(canvas *page, int x, int y, const char *text, bool upright) {
    int start = 1 - (int)strlen(text) * LETTER_WIDTH / 2;
    for (; *text; text++, start += LETTER_WIDTH) {
        const char *stroke = isascii(*text) ? strokes[tolower(*text)] : NULL;
        for (int down = -1; down < LETTER_HEIGHT + 4; down++)
            for (int right = -1; right < LETTER_WIDTH - 1; right++) {
                const int along = start + right, across = down - LETTER_HEIGHT / 2;
                colour *pixel = upright ? pixel_at(page, x + across, y - along)
                                        : pixel_at(page, x + along, y + across);
                const double ink = coverage(stroke, right, down);
                const uint8_t grey = (uint8_t)(255 - 225 * ink);
                if (pixel && ink > 0) *pixel = (colour){grey, grey, grey};
            }
    }
}

static uint8_t encode_srgb(double light) {
    light = fmin(fmax(light, 0), 1);
    return (uint8_t)lround(
        255 * (light < 0.0031308 ? 12.92 * light : 1.055 * pow(light, 1 / 2.4) - 0.055));
}

/* A spiral from dark violet to yellow whose lightness rises evenly, in Björn Ottosson's Oklab
 * space. */
colour map_colour(double share) {
    const double lightness = 0.24 + 0.7 * share, hue = (305 - 200 * share) * M_PI / 180;
    const double chroma = 0.085 + 0.36 * pow(share - 0.42, 2) * (share < 0.42 ? 0.4 : 0.85);
    const double a = chroma * cos(hue), b = chroma * sin(hue);
    const double l = pow(lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
    const double m = pow(lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
    const double s = pow(lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
    return (colour){encode_srgb(4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s),
                    encode_srgb(-1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s),
                    encode_srgb(-0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s)};
}
