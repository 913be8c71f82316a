/* Walks the segments, and works out where each channel's values lie in them. */
#include "file.h"
#include "reader.h"

#include <inttypes.h>
#include <string.h>

enum { LEAD_IN = 28, READ_AHEAD = 1 << 13 };

/* The flags of a lead-in's table of contents. */
enum {
    HAS_METADATA = 1 << 1,
    HAS_NEW_LIST = 1 << 2,
    IS_INTERLEAVED = 1 << 5,
    IS_BIG_ENDIAN = 1 << 6
};

swm_status view(tdms_file *file, int64_t offset, int64_t bytes, const char **data,
                swm_error *error) {
    if (offset < file->window_start || offset + bytes > file->window_start + file->window_bytes) {
        file->window_start = offset;
        TRY(read_at(file->fd, file->window, offset, bytes, greatest(bytes, READ_AHEAD),
                    &file->window_bytes, error));
    }
    *data = file->window + (offset - file->window_start);
    return SWM_OK;
}

uint64_t decode_number(const char *data, int bytes, bool big_endian) {
    uint64_t number = 0;
    for (int i = 0; i < bytes; i++)
        number = number << 8 | (uint8_t)data[big_endian ? i : bytes - 1 - i];
    return number;
}

static swm_status refuse(const tdms_file *file, const char *cause, swm_error *error) {
    return bad_file(error, "the segment at byte %" PRId64 " %s", file->segment, cause);
}

static bool is_cut(const tdms_file *file) { return file->cut_at == file->segment; }

/* A crash can leave zeros where a lead-in should be, or a lead-in that has no length yet. */
static swm_status next_segment(tdms_file *file, swm_error *error) {
    static const char zeros[LEAD_IN];
    const int64_t start = file->segment = file->next_segment, room = file->bytes - start - LEAD_IN;
    const char *lead;
    TRY(view(file, start, least(LEAD_IN, file->bytes - start), &lead, error));
    file->next_segment = file->block.start = file->data_end = file->bytes;
    if (start == 0 && (room < 0 || memcmp(lead, "TDSm", 4) != 0))
        return bad_file(error, "it is not a TDMS file%s",
                        room >= 0 && memcmp(lead, "TDSh", 4) == 0 ? ", but the index of one" : "");
    if (room < 0 || memcmp(lead, zeros, LEAD_IN) == 0) {
        file->cut_at = start;
        return SWM_OK;
    }
    if (memcmp(lead, "TDSm", 4) != 0)
        return refuse(file, "is damaged: it does not begin with TDSm", error);
    const uint64_t flags = decode_number(lead + 4, 4, false);
    const bool big_endian = file->block.big_endian = flags & IS_BIG_ENDIAN;
    const uint64_t length = decode_number(lead + 12, 8, big_endian),
                   described = decode_number(lead + 20, 8, big_endian);
    if (described > length) return refuse(file, "claims more metadata than it holds", error);
    if (length > (uint64_t)room) file->cut_at = start;
    if (described > (uint64_t)room) return SWM_OK;
    file->is_interleaved = flags & IS_INTERLEAVED;
    file->block.start = start + LEAD_IN + (int64_t)described;
    if (!is_cut(file)) file->next_segment = file->data_end = start + LEAD_IN + (int64_t)length;
    if (!(flags & HAS_METADATA)) return SWM_OK;
    return read_metadata(file, start + LEAD_IN, file->block.start, flags & HAS_NEW_LIST, error);
}

/* ---- Where the values lie ---- */

/* Steps to the next listed channel that has data. `index` starts at -1. */
static tdms_object *next_channel(tdms_file *file, int64_t *index) {
    while (++*index < file->listed_count) {
        tdms_object *each = &file->objects[file->listed[*index]];
        if (each->has_data) return each;
    }
    return NULL;
}

#define EACH_CHANNEL(each, file) for (int64_t index = -1; ((each) = next_channel(file, &index));)

/* However many chunks there are, their rows follow each other, so they are taken as one. */
static swm_status place_rows(tdms_file *file, int64_t bytes, swm_error *error) {
    tdms_object *each;
    int64_t width = 0, per_chunk = 0;
    EACH_CHANNEL(each, file) {
        if (per_chunk && each->per_chunk != per_chunk)
            return refuse(file, "interleaves channels of different lengths", error);
        per_chunk = each->per_chunk;
        each->sources->column = width;
        width += each->bytes / per_chunk;
    }
    if (width < 1 || width > WINDOW_BYTES) return refuse(file, "has rows of an absurd size", error);
    if (bytes % width && !is_cut(file)) return refuse(file, "ends within a row", error);
    EACH_CHANNEL(each, file) {
        each->sources->start = 0;
        each->sources->stride = width;
        each->count = bytes / width;
    }
    file->block.chunk_bytes = bytes;
    return SWM_OK;
}

/* A short chunk that was cut off lacks its last channels. One that was written so has a share of
 * each. */
static swm_status place_runs(tdms_file *file, int64_t bytes, swm_error *error) {
    tdms_object *each;
    int64_t whole = 0, start = 0;
    EACH_CHANNEL(each, file) whole += each->bytes;
    const bool has_shares = bytes < whole && !is_cut(file);
    EACH_CHANNEL(each, file) {
        const int64_t size = greatest(each->bytes / each->per_chunk, 1);
        each->count = has_shares ? (int64_t)((long double)each->per_chunk * bytes / whole)
                                 : least(each->per_chunk, greatest(bytes - start, 0) / size);
        each->sources->start = start;
        each->sources->stride = size;
        each->sources->column = 0;
        start += has_shares ? each->count * size : each->bytes;
    }
    if (has_shares && start != bytes)
        return refuse(file, "does not hold the values that it claims", error);
    file->block.chunk_bytes = least(whole, bytes);
    return SWM_OK;
}

/* A chunk is DAQmx's buffers in turn, each of them rows of its own width. */
static swm_status place_buffers(tdms_file *file, int64_t bytes, swm_error *error) {
    int64_t rows[MOST_BUFFERS] = {0}, widths[MOST_BUFFERS] = {0}, starts[MOST_BUFFERS + 1] = {0};
    tdms_object *each;
    EACH_CHANNEL(each, file) {
        for (const tdms_source *source = each->sources; source < each->sources + each->source_count;
             source++) {
            if (widths[source->buffer] && widths[source->buffer] != source->stride)
                return refuse(file, "gives two widths for one DAQmx buffer", error);
            widths[source->buffer] = source->stride;
            rows[source->buffer] = greatest(rows[source->buffer], each->per_chunk);
        }
    }
    for (int i = 0; i < MOST_BUFFERS; i++)
        starts[i + 1] = least(starts[i] + rows[i] * widths[i], bytes);
    EACH_CHANNEL(each, file) {
        each->count = each->per_chunk;
        for (tdms_source *source = each->sources; source < each->sources + each->source_count;
             source++) {
            source->start = starts[source->buffer];
            each->count =
                least(each->count, (starts[source->buffer + 1] - source->start) / source->stride);
        }
    }
    file->block.chunk_bytes = starts[MOST_BUFFERS];
    return SWM_OK;
}

static swm_status place_channels(tdms_file *file, swm_error *error) {
    tdms_block *block = &file->block;
    const int64_t bytes = file->data_end - block->start;
    tdms_object *each;
    int64_t channels = 0, from_daqmx = 0;
    block->number++;
    EACH_CHANNEL(each, file) {
        each->block = block->number;
        channels++;
        from_daqmx += each->is_daqmx;
    }
    /* A real file spends bytes on each channel of each segment, and more on those with data. */
    file->work += file->listed_count + 7 * channels;
    if (file->work / 16 > file->bytes + MEBIBYTE)
        return refuse(file, "lists an absurd number of channels", error);
    if (channels == 0) return refuse(file, "has raw data, but no channel for it", error);
    if (from_daqmx && from_daqmx < channels)
        return refuse(file, "mixes DAQmx data with other data", error);
    /* A lone channel, which may be of strings, lies the same either way. */
    const bool has_rows = !from_daqmx && file->is_interleaved && channels > 1;
    TRY((from_daqmx ? place_buffers : has_rows ? place_rows : place_runs)(file, bytes, error));
    block->chunks = bytes / greatest(block->chunk_bytes, 1);
    return SWM_OK;
}

swm_status next_block(tdms_file *file, swm_error *error) {
    tdms_block *block = &file->block;
    block->start += block->chunks * block->chunk_bytes;
    block->chunks = 0;
    while (block->start == file->data_end) {
        if (file->next_segment == file->bytes) return SWM_OK;
        TRY(next_segment(file, error));
    }
    return place_channels(file, error);
}

int64_t count_in_block(const tdms_file *file, int64_t object) {
    const tdms_object *channel = &file->objects[object];
    return channel->block == file->block.number ? channel->count : 0;
}

swm_status survey_tdms(tdms_file *file, swm_error *error) {
    tdms_object *each;
    file->cut_at = -1;
    if (file->bytes == 0) return bad_file(error, "it is empty");
    TRY(start_objects(file, error));
    for (;;) {
        TRY(next_block(file, error));
        if (!file->block.chunks) break;
        EACH_CHANNEL(each, file) each->total += each->count * file->block.chunks;
    }
    for (int64_t i = 0; i < file->object_count; i++) file->objects[i].per_chunk = 0;
    file->is_surveyed = true;
    file->list++;
    file->listed_count = file->next_segment = file->data_end = file->block.start = file->work = 0;
    file->names.probes = 0;
    return SWM_OK;
}
