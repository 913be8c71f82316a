#include "tiff_coding.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const float extreme_f32 = 3.4e38F;
static const double extreme_f64 = 1.797e308;

/* ---- Reading ---- */

/* As GDAL does, it takes a decimal comma, and what old Windows programs print for NaN and inf. */
static bool parse_number(char *text, cell_code *number) {
    char *comma = strchr(text, ',');
    if (comma) *comma = '.';
    const char *digits = text + (*text == '-');
    if (strncasecmp(digits, "1.#", 3) != 0) return parse_code(text, number);
    *number = strncasecmp(digits, "1.#INF", 6) != 0 ? NAN : digits == text ? INFINITY : -INFINITY;
    return true;
}

static swm_status read_number(const char *from, size_t length, const char *name, cell_code *number,
                              swm_error *error) {
    char text[512] = "";
    APPEND(text, "%.*s", (int)least((int64_t)length, sizeof text), from);
    if (parse_number(text, number)) return SWM_OK;
    make_printable(text);
    return bad_file(error, "%s is '%.60s', which is not a number", name, text);
}

static swm_status read_nodata(TIFF *file, coding *found, swm_error *error) {
    const char *text;
    cell_code code;
    if (!TIFFGetField(file, NODATA, &text) || !text[strspn(text, " ")]) return SWM_OK;
    TRY(read_number(text, strlen(text), "its nodata", &code, error));
    if (found->type == SWM_F32 && fabsl(code) > FLT_MAX && fabsl(code) < 1.001L * FLT_MAX)
        code = copysignl(FLT_MAX, code); /* rounded up */
    return add_code(found, code, "its nodata", error);
}

/* The value of an attribute of the element that begins at `item`, or "". */
static const char *attribute_of(const char *item, const char *name) {
    const char *at = memmem(item, strcspn(item, ">"), name, strlen(name));
    return at && at[strlen(name)] ? at + strlen(name) + 1 : "";
}

/* Such as <Item name="SCALE" sample="0" role="scale">0.01</Item> */
static swm_status read_item(const char *item, packing *bands, int64_t count, swm_error *error) {
    const char *role = attribute_of(item, " role="), *sample = attribute_of(item, " sample=");
    const size_t length = strcspn(role, "\"'");
    const bool is_scale = length == 5 && strncasecmp(role, "scale", length) == 0;
    const bool is_offset = length == 6 && strncasecmp(role, "offset", length) == 0;
    if (!is_scale && !is_offset) return SWM_OK;
    const int64_t band = strtoll(sample, NULL, 10);
    const char *text = strchr(item, '>');
    if (!text || !*sample || band < 0 || band >= count) return SWM_OK;
    char name[64] = "";
    cell_code number;
    APPEND(name, "the %s of band %" PRId64, is_scale ? "scale" : "offset", band + 1);
    TRY(read_number(text + 1, strcspn(text + 1, "<"), name, &number, error));
    *(is_scale ? &bands[band].scale : &bands[band].offset) = (double)number;
    return (is_scale ? check_scale : check_offset)((double)number, name, error);
}

/* `bands` has room for `count`. */
static swm_status read_packing(TIFF *file, packing *bands, int64_t count, coding *found,
                               swm_error *error) {
    const char *text;
    if (!TIFFGetField(file, GDAL_METADATA, &text)) return SWM_OK;
    for (int64_t i = 0; i < count; i++) bands[i] = (packing){1, 0};
    for (const char *item = text; (item = strstr(item, "<Item")); item++)
        TRY(read_item(item, bands, count, error));
    found->packing = bands[0];
    for (int64_t i = 0; i < count; i++) {
        found->is_packed |= bands[i].scale != 1 || bands[i].offset != 0;
        if (bands[i].scale == bands[0].scale && bands[i].offset == bands[0].offset) continue;
        found->bands = bands;
        found->band_count = count;
    }
    return SWM_OK;
}

swm_status read_tiff_coding(reader *in, tiff_image *page, packing **bands, swm_error *error) {
    const swm_shape *shape = &page->layout.shape;
    coding *found = &in->about.coding;
    found->type = shape->type;
    found->has_classes = short_tag(page->file, TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_PALETTE;
    TRY(excuse_codes(in, read_nodata(page->file, found, error), error));
    if (found->code_count) store_code(found->codes[0], shape->type, page->blank);
    TRY(overrule_codes(in, error));
    if (found->code_count) store_code(found->codes[0], shape->type, page->blank);
    *bands = malloc((size_t)shape->channels * sizeof **bands);
    if (!*bands) return no_memory(error);
    return excuse_packing(in, read_packing(page->file, *bands, shape->channels, found, error),
                          error);
}

swm_status check_page_coding(const reader *in, TIFF *file, int64_t page, swm_error *error) {
    const coding *first = &in->about.coding;
    coding own = {.type = first->type};
    packing band;
    if (!in->options.nodata.is_given) TRY(read_nodata(file, &own, error));
    if (!in->options.codes) TRY(read_packing(file, &band, 1, &own, error));
    const bool codes_differ = own.code_count && !same_codes(&own, first);
    if (!codes_differ && (!own.is_packed || same_packing(&own, first))) return SWM_OK;
    return bad_file(error,
                    "its page %" PRId64 " has another %s than page 1; choose one with --page", page,
                    codes_differ ? "nodata" : "scale or offset");
}

void unify_extremes(const coding *of, char *cells, int64_t bytes) {
    if (of->code_count == 0 || !isfinite(of->codes[0])) return;
#define UNIFY(type, low, high)                                                                     \
    const type code = (type)of->codes[0], sign = code < 0 ? -1 : 1;                                \
    for (type *cell = (type *)cells, *end = (type *)(cells + bytes); cell < end; cell++)           \
    *cell = ((*cell * sign >= (low)) & (*cell * sign <= (high))) ? code : *cell
    if (of->type == SWM_F32 && fabsl(of->codes[0]) >= extreme_f32) {
        UNIFY(float, extreme_f32, FLT_MAX);
    } else if (of->type == SWM_F64 && fabsl(of->codes[0]) >= extreme_f64) {
        UNIFY(double, extreme_f64, DBL_MAX);
    }
#undef UNIFY
}

/* ---- Writing ---- */

static swm_status write_packing(const coding *kept, TIFF *file, swm_error *error) {
    enum { BAND_BYTES = 192 };
    const int count = short_tag(file, TIFFTAG_SAMPLESPERPIXEL);
    char *text = malloc(((size_t)count + 1) * BAND_BYTES);
    if (!text) return no_memory(error);
    char *end = stpcpy(text, "<GDALMetadata>\n");
    for (int i = 0; i < count; i++) {
        const packing band = kept->bands ? kept->bands[i] : kept->packing;
        end += snprintf(end, BAND_BYTES,
                        "  <Item name=\"OFFSET\" sample=\"%d\" role=\"offset\">%.17g</Item>\n"
                        "  <Item name=\"SCALE\" sample=\"%d\" role=\"scale\">%.17g</Item>\n",
                        i, band.offset, i, band.scale);
    }
    stpcpy(end, "</GDALMetadata>");
    TIFFSetField(file, GDAL_METADATA, text);
    free(text);
    return SWM_OK;
}

swm_status write_tiff_coding(writer *out, TIFF *file, swm_error *error) {
    char text[32];
    if (out->output->has_nodata)
        TIFFSetField(file, NODATA, code_text(out->output->nodata, SWM_F64, text));
    const coding *kept = kept_packing(out);
    out->packed = kept && !kept->flips_sign &&
                  (!kept->bands || kept->band_count == short_tag(file, TIFFTAG_SAMPLESPERPIXEL));
    return out->packed ? write_packing(kept, file, error) : SWM_OK;
}
