#include "tiff_support.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* The library's handlers are global, so their state is too. */
static char first_complaint[256];

static void keep_complaint(const char *module, const char *format, va_list arguments) {
    (void)module;
    if (*first_complaint) return;
    if (errno == ENOSPC || errno == EFBIG || errno == EDQUOT || errno == EIO)
        APPEND(first_complaint, "%s", strerror(errno));
    else
        vsnprintf(stpcpy(first_complaint, "TIFF failed: "), 200, format, arguments);
}

swm_status tiff_failure(swm_error *error) {
    return bad_file(error, "%s", *first_complaint ? first_complaint : "TIFF failed");
}

static void declare_tags(TIFF *file) {
#define ARRAY_TAG(tag, type)                                                                       \
    { tag, TIFF_VARIABLE, TIFF_VARIABLE, type, FIELD_CUSTOM, 1, 1, #tag }
#define TEXT_TAG(tag)                                                                              \
    { tag, TIFF_VARIABLE, TIFF_VARIABLE, TIFF_ASCII, FIELD_CUSTOM, 1, 0, #tag }
    static const TIFFFieldInfo tags[] = {ARRAY_TAG(PIXEL_SCALE, TIFF_DOUBLE),
                                         ARRAY_TAG(TIE_POINTS, TIFF_DOUBLE),
                                         ARRAY_TAG(TRANSFORMATION, TIFF_DOUBLE),
                                         ARRAY_TAG(KEY_DIRECTORY, TIFF_SHORT),
                                         ARRAY_TAG(KEY_DOUBLES, TIFF_DOUBLE),
                                         TEXT_TAG(KEY_TEXTS),
                                         TEXT_TAG(GDAL_METADATA),
                                         TEXT_TAG(NODATA)};
    TIFFMergeFieldInfo(file, tags, COUNT(tags));
}

swm_status open_tiff(int fd, const char *mode, TIFF **file, swm_error *error) {
    TIFFSetErrorHandler(keep_complaint);
    TIFFSetWarningHandler(NULL);
    TIFFSetTagExtender(declare_tags);
    const int copy = dup(fd);
    if (copy < 0) return system_failure(error);
    *first_complaint = '\0';
    *file = TIFFFdOpen(copy, "", mode);
    if (!*file) {
        close(copy);
        return tiff_failure(error);
    }
    *first_complaint = '\0';
    return SWM_OK;
}

uint16_t short_tag(TIFF *file, uint32_t tag) {
    uint16_t value = 0;
    TIFFGetFieldDefaulted(file, tag, &value);
    return value;
}

uint32_t long_tag(TIFF *file, uint32_t tag) {
    uint32_t value = 0;
    TIFFGetFieldDefaulted(file, tag, &value);
    return value;
}
