#include "tiff_pages.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct census {
    int64_t pages, overviews, masks, first_unlike;
    toff_t chosen; /* the directory of the first page to read */
    char first[96], unlike[96];
} census;

static bool is_page(TIFF *file) {
    return !(long_tag(file, TIFFTAG_SUBFILETYPE) & (FILETYPE_MASK | FILETYPE_REDUCEDIMAGE));
}

static void describe_page(TIFF *file, char text[96]) {
    const uint16_t format = short_tag(file, TIFFTAG_SAMPLEFORMAT),
                   bands = short_tag(file, TIFFTAG_SAMPLESPERPIXEL);
    snprintf(text, 96, "%" PRIu32 " x %" PRIu32 ", %d band%s of %d-bit %s",
             long_tag(file, TIFFTAG_IMAGELENGTH), long_tag(file, TIFFTAG_IMAGEWIDTH), bands,
             plural(bands), short_tag(file, TIFFTAG_BITSPERSAMPLE),
             format == SAMPLEFORMAT_INT             ? "signed integers"
             : format == SAMPLEFORMAT_IEEEFP        ? "floats"
             : format == SAMPLEFORMAT_COMPLEXINT    ? "complex integers"
             : format == SAMPLEFORMAT_COMPLEXIEEEFP ? "complex floats"
                                                    : "unsigned integers");
}

static void count_page(TIFF *file, int64_t wanted, census *found) {
    char page[sizeof found->first];
    describe_page(file, page);
    if (++found->pages == 1) memcpy(found->first, page, sizeof page);
    if (found->pages == 1 || found->pages == wanted) found->chosen = TIFFCurrentDirOffset(file);
    if (found->first_unlike || strcmp(page, found->first) == 0) return;
    found->first_unlike = found->pages;
    memcpy(found->unlike, page, sizeof page);
}

/* It stops at a wanted page, so the pages before a damaged one can still be read. */
static swm_status take_census(TIFF *file, int64_t wanted, census *found, swm_error *error) {
    found->chosen = TIFFCurrentDirOffset(file);
    for (;;) {
        if (is_page(file)) count_page(file, wanted, found);
        found->overviews += long_tag(file, TIFFTAG_SUBFILETYPE) == FILETYPE_REDUCEDIMAGE;
        found->masks += (long_tag(file, TIFFTAG_SUBFILETYPE) & FILETYPE_MASK) != 0;
        if (TIFFLastDirectory(file) || (wanted && found->pages == wanted)) break;
        if (TIFFReadDirectory(file)) continue;
        tiff_failure(error);
        APPEND(error->message,
               "; it is damaged after page %" PRId64 ", and --page reads one up to there",
               found->pages);
        return error->status;
    }
    found->pages = greatest(found->pages, 1); /* a file of overviews alone gives the first */
    return TIFFSetSubDirectory(file, found->chosen) ? SWM_OK : tiff_failure(error);
}

/* ImageJ past 4 GB, and tifffile on request, write one directory, and the number of pages as text.
 */
static double described_pages(TIFF *file) {
    const char *text, *at;
    if (!TIFFGetField(file, TIFFTAG_IMAGEDESCRIPTION, &text)) return 0;
    if (strncmp(text, "ImageJ=", 7) == 0 && (at = strstr(text, "\nimages=")))
        return strtod(at + strlen("\nimages="), NULL);
    if (!strstr(text, "\"truncated\": true") || !(at = strstr(text, "\"shape\": ["))) return 0;
    double cells = 1;
    char *next = strchr(at, '[');
    do cells *= strtod(next + 1, &next);
    while (*next == ',');
    return cells / long_tag(file, TIFFTAG_IMAGELENGTH) / long_tag(file, TIFFTAG_IMAGEWIDTH) /
           short_tag(file, TIFFTAG_SAMPLESPERPIXEL);
}

/* The pages that follow the one directory's own. `pages->count` is 1 until they are found. */
static swm_status find_described_pages(const reader *in, TIFF *file, tiff_pages *pages,
                                       swm_error *error) {
    const double claimed = described_pages(file);
    if (!(claimed >= 2) || in->options.page == 1) return SWM_OK;
    const double page_bytes =
        (double)TIFFScanlineSize64(file) * long_tag(file, TIFFTAG_IMAGELENGTH);
    const uint64_t start = TIFFGetStrileOffset(file, 0);
    const bool is_plain = short_tag(file, TIFFTAG_COMPRESSION) == COMPRESSION_NONE &&
                          !TIFFIsTiled(file) &&
                          (short_tag(file, TIFFTAG_SAMPLESPERPIXEL) == 1 ||
                           short_tag(file, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG);
    if (!is_plain || start == 0 || page_bytes < 1 ||
        (double)start + claimed * page_bytes > (double)in->file_bytes)
        return bad_file(
            error,
            "its description has %.0f pages, but it is cut off or holds just the first; "
            "--page 1 reads that",
            claimed);
    pages->count = (int64_t)claimed;
    pages->start = (int64_t)start +
                   (least(greatest(in->options.page, 1), pages->count) - 1) * (int64_t)page_bytes;
    return SWM_OK;
}

static swm_status check_stack(TIFF *file, const census *found, int64_t pages, swm_error *error) {
    if (found->first_unlike)
        return bad_call(error,
                        "its page %" PRId64 " (%s) is unlike page 1 (%s); choose one with --page",
                        found->first_unlike, found->unlike, found->first);
    if (short_tag(file, TIFFTAG_SAMPLESPERPIXEL) > 1)
        return bad_call(error, "it has %" PRId64 " pages of several bands; choose one with --page",
                        pages);
    if (found->pages > 1 && described_pages(file) > (double)pages)
        return bad_file(error, "it is cut off after %" PRId64 " of %.0f pages", pages,
                        described_pages(file));
    return SWM_OK;
}

swm_status find_pages(reader *in, TIFF *file, tiff_pages *pages, swm_error *error) {
    const int64_t wanted = in->options.page;
    census found = {0};
    TRY(take_census(file, wanted, &found, error));
    *pages = (tiff_pages){.count = found.pages, .may_have_masks = found.masks || wanted};
    if (found.pages == 1) TRY(find_described_pages(in, file, pages, error));
    if (wanted > pages->count)
        return bad_call(error, "it has no page %" PRId64 "; they go from 1 to %" PRId64, wanted,
                        pages->count);
    if (wanted) pages->count = 1;
    if (pages->start) pages->may_have_masks = false;
    if (found.overviews)
        APPEND(in->about.details, "  %" PRId64 " overview%s\n", found.overviews,
               plural(found.overviews));
    if (pages->count == 1) return SWM_OK;
    const swm_status status = check_stack(file, &found, pages->count, error);
    if (status == SWM_ERROR_ARGUMENT && in->options.browsing) {
        ADD_CLAUSE(in->about.note, "this is the first of %" PRId64 " pages, and --page chooses one",
                   pages->count);
        pages->count = 1;
        return SWM_OK;
    }
    TRY(status);
    ADD_CLAUSE(in->about.note, "its %" PRId64 " pages are the records, and their rows the channels",
               pages->count);
    return SWM_OK;
}

swm_status next_page(TIFF *file, swm_error *error) {
    do
        if (!TIFFReadDirectory(file)) return tiff_failure(error);
    while (!is_page(file));
    return SWM_OK;
}
