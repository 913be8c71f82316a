#include "tiff_support.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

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

/* A file's handle is its descriptor, which on Windows the library could not use by itself. */
static int fd_of(thandle_t handle) { return (int)(intptr_t)handle; }

static tmsize_t get(thandle_t handle, void *to, tmsize_t bytes) {
    int64_t got;
    return read_fully(fd_of(handle), to, bytes, &got, &(swm_error){0}) == SWM_OK ? got : -1;
}

static tmsize_t put(thandle_t handle, void *data, tmsize_t bytes) {
    return write_all(fd_of(handle), data, bytes, &(swm_error){0}) == SWM_OK ? bytes : -1;
}

static toff_t seek(thandle_t handle, toff_t offset, int origin) {
    return (toff_t)swm_seek(fd_of(handle), (int64_t)offset, origin);
}

static int release(thandle_t handle) { return swm_close(fd_of(handle)) ? 0 : -1; }

static toff_t measure(thandle_t handle) {
    swm_file_facts facts;
    return swm_examine(fd_of(handle), &facts) ? (toff_t)facts.bytes : 0;
}

swm_status open_tiff(int fd, const char *mode, TIFF **file, swm_error *error) {
    TIFFSetErrorHandler(keep_complaint);
    TIFFSetWarningHandler(NULL);
    TIFFSetTagExtender(declare_tags);
    const int copy = swm_duplicate(fd);
    if (copy < 0) return system_failure(error);
    *first_complaint = '\0';
    thandle_t handle = (thandle_t)(intptr_t)copy; /* NOLINT(performance-no-int-to-ptr) */
    *file = TIFFClientOpen("", mode, handle, get, put, seek, release, measure, NULL, NULL);
    if (!*file) {
        swm_close(copy);
        return tiff_failure(error);
    }
    TIFFSetFileno(*file, copy);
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
