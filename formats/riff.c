/* A recorder writes the size of the frames last, so after a crash or in a pipe it is stale, zero or
 * a placeholder, and past 4 GiB it wraps round. It is believed only if the end of the file or
 * another chunk lies where it points. Otherwise the frames go on up to the tags, or to the end. */
#include "riff.h"

#include <ctype.h>
#include <string.h>

enum { NAME_BYTES = 4, LONGEST_HEADER = 24, MOST_CHUNKS = 256, SEARCHED_BYTES = 1 << 16 };

/* Bytes beyond the end read as 0. */
static swm_status peek(const riff_file *file, int64_t at, void *to, int64_t bytes,
                       swm_error *error) {
    int64_t got;
    memset(to, 0, (size_t)bytes);
    if (swm_seek(file->fd, at, SEEK_SET) < 0) return system_failure(error);
    return read_fully(file->fd, to, bytes, &got, error);
}

static uint64_t number_at(const riff_file *file, const unsigned char *from, int bytes) {
    uint64_t number = 0;
    for (int i = 0; i < bytes; i++)
        number = number << 8 | from[file->kind == RIFF_BIG_ENDIAN ? i : bytes - 1 - i];
    return number;
}

static int header_bytes(const riff_file *file) {
    return file->kind == RIFF_WAVE64 ? LONGEST_HEADER : 8;
}

/* Without the header, which Wave64 counts. */
static uint64_t chunk_size(const riff_file *file, const unsigned char *header) {
    return file->kind == RIFF_WAVE64 ? number_at(file, header + 16, 8) - LONGEST_HEADER
                                     : number_at(file, header + NAME_BYTES, 4);
}

static int64_t padded(const riff_file *file, int64_t end) {
    const int64_t unit = file->kind == RIFF_WAVE64 ? 8 : 2;
    return (end + unit - 1) / unit * unit;
}

/* Frames spell one of these only by a chance of one in some 10^8. */
static bool is_tag(const unsigned char *name) {
    static const char tags[] =
        "LISTlistid3 ID3 ID3\3ID3\4cue JUNKjunkPAD FLLRbextiXMLaxmlsmplauxi_PMXguan";
    for (const char *tag = tags; *tag; tag += NAME_BYTES)
        if (memcmp(tag, name, NAME_BYTES) == 0) return true;
    return false;
}

static bool has_name(const riff_file *file, const unsigned char *header) {
    for (int i = 0; i < NAME_BYTES; i++)
        if (!isprint(header[i]) && file->kind != RIFF_WAVE64) return false;
    return true;
}

/* Whether chunks lead from `at` to the end of the file. If `tags_end`, reaching a tag will do,
 * whatever follows it. */
static swm_status follow_chunks(const riff_file *file, int64_t at, bool tags_end, bool *leads,
                                swm_error *error) {
    for (int count = 0; count < MOST_CHUNKS; count++) {
        unsigned char header[LONGEST_HEADER];
        *leads = padded(file, at) >= file->bytes;
        if (*leads) break;
        TRY(peek(file, at, header, sizeof header, error));
        if (!is_tag(header)) TRY(peek(file, at = padded(file, at), header, sizeof header, error));
        const int64_t room = file->bytes - at - header_bytes(file);
        const bool is_id3v1 = file->bytes - at == 128 && memcmp(header, "TAG", 3) == 0;
        *leads = is_id3v1 || (tags_end && is_tag(header));
        if (*leads || room < 0 || !has_name(file, header) ||
            chunk_size(file, header) > (uint64_t)room)
            break;
        at += header_bytes(file) + (int64_t)chunk_size(file, header);
    }
    return SWM_OK;
}

/* Where the tags at the end of the file begin, or its end if it has none. */
static swm_status find_tags(const riff_file *file, int64_t *at, swm_error *error) {
    unsigned char tail[SEARCHED_BYTES];
    const int64_t first = greatest(file->start, file->bytes - SEARCHED_BYTES);
    TRY(peek(file, first, tail, sizeof tail, error));
    for (*at = first; *at + header_bytes(file) <= file->bytes; ++*at) {
        bool leads = false;
        if (is_tag(tail + (*at - first))) TRY(follow_chunks(file, *at, false, &leads, error));
        if (leads) return SWM_OK;
    }
    *at = file->bytes;
    return SWM_OK;
}

static swm_status read_claim(const riff_file *file, uint64_t *claimed, swm_error *error) {
    enum { DS64_DATA_SIZE = 28 };
    unsigned char header[LONGEST_HEADER];
    const bool is_rf64 = file->kind == RIFF_RF64;
    TRY(peek(file, is_rf64 ? DS64_DATA_SIZE : file->start - header_bytes(file), header,
             sizeof header, error));
    *claimed = is_rf64 ? number_at(file, header, 8) : chunk_size(file, header);
    return SWM_OK;
}

swm_status measure_frames(const riff_file *file, int64_t *held, uint64_t *claimed,
                          swm_error *error) {
    const uint64_t room = (uint64_t)(file->bytes - file->start), wrap = (uint64_t)1 << 32;
    TRY(read_claim(file, claimed, error));
    for (uint64_t size = *claimed; size <= room; size += wrap) {
        bool leads;
        *held = (int64_t)size;
        TRY(follow_chunks(file, file->start + *held, true, &leads, error));
        if (leads) return SWM_OK;
    }
    TRY(find_tags(file, held, error));
    *held -= file->start;
    return SWM_OK;
}
