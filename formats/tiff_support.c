#include "tiff_support.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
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

/* The library reaches a file through this, since on Windows it cannot use a descriptor. It takes
 * some failed seeks for the start of the file, so after any failure nothing more is done. */
typedef struct channel {
    int fd;
    int cause; /* errno, of the first failure */
} channel;

static bool works(const channel *self) {
    if (self->cause) errno = self->cause;
    return !self->cause;
}

static int64_t outcome(channel *self, bool has_worked, int64_t value) {
    if (!has_worked) self->cause = errno;
    return has_worked ? value : -1;
}

static tmsize_t get(thandle_t handle, void *to, tmsize_t bytes) {
    channel *self = handle;
    int64_t got = 0;
    const bool is_read =
        works(self) && read_fully(self->fd, to, bytes, &got, &(swm_error){0}) == SWM_OK;
    return greatest(outcome(self, is_read, got), 0); /* it would use -1 as an offset */
}

static tmsize_t put(thandle_t handle, void *data, tmsize_t bytes) {
    channel *self = handle;
    return outcome(self, works(self) && write_all(self->fd, data, bytes, &(swm_error){0}) == SWM_OK,
                   bytes);
}

/* A damaged file may name any place, and that is no failure of the file's system. */
static toff_t seek(thandle_t handle, toff_t offset, int origin) {
    channel *self = handle;
    const int64_t place = works(self) ? swm_seek(self->fd, (int64_t)offset, origin) : -1;
    return (toff_t)outcome(self, place >= 0 || errno == EINVAL, place);
}

static toff_t measure(thandle_t handle) {
    channel *self = handle;
    swm_file_facts facts = {0};
    (void)outcome(self, swm_examine(self->fd, &facts), 0);
    return (toff_t)facts.bytes;
}

static int release(thandle_t handle) {
    swm_close(((channel *)handle)->fd);
    free(handle);
    return 0;
}

swm_status open_tiff(int fd, const char *mode, TIFF **file, swm_error *error) {
    TIFFSetErrorHandler(keep_complaint);
    TIFFSetWarningHandler(NULL);
    TIFFSetTagExtender(declare_tags);
    channel *way = malloc(sizeof *way);
    if (!way) return no_memory(error);
    *way = (channel){swm_duplicate(fd), 0};
    if (way->fd < 0) {
        set_system_error(error);
        free(way);
        return SWM_ERROR_DATA;
    }
    *first_complaint = '\0';
    *file = TIFFClientOpen("", mode, way, get, put, seek, release, measure, NULL, NULL);
    if (!*file) {
        release(way);
        return tiff_failure(error);
    }
    TIFFSetFileno(*file, way->fd);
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
