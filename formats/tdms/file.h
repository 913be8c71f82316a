/* A TDMS file, as NI's "TDMS File Format Internal Structure" describes it.
 *
 * It is a row of segments. Each has a lead-in, metadata that says only what has changed since the
 * last, and raw data: chunks that each hold so many values of every listed channel. No index of the
 * segments is kept, so reading walks them a second time. */
#ifndef FORMATS_TDMS_FILE_H
#define FORMATS_TDMS_FILE_H

#include "names.h"
#include "widen.h"

enum { ROOT = 0, MOST_SOURCES = 8, MOST_BUFFERS = 64, WINDOW_BYTES = 1 << 20 };

/* Where a channel's stored values lie. DAQmx calls this a scaler, and may have several. */
typedef struct tdms_source {
    stored_type stored;
    uint32_t id; /* by which scales refer to it */
    int bit;     /* of a digital line; else -1 */
    int buffer;  /* DAQmx's, within a chunk */
    /* Value i is at start + i * stride + column in the chunk. */
    int64_t start, stride, column;
} tdms_source;

/* The file itself, a group or a channel. */
typedef struct tdms_object {
    char *name;
    int64_t group; /* a channel's; ROOT for a group and for the file */
    uint32_t type; /* NI's code for its values; 0 until it has one */
    bool is_number, is_daqmx;
    bool has_data;            /* in the present segment, if it is listed */
    bool is_used;             /* some segment has promised values for it */
    bool changes_rate;        /* its wf_increment differs between segments */
    int64_t list;             /* the latest object list that it was in */
    int64_t per_chunk, bytes; /* its values in a whole chunk */
    int64_t block, count; /* the latest block that it was in, and its values in each chunk there */
    int64_t total;        /* its values in the whole file */
    int64_t column;       /* its place in the frames, from 1; 0 if it is not read */
    tdms_source *sources;
    int source_count;
} tdms_object;

/* Chunks that are alike. A segment has one block, or two if its last chunk is short. */
typedef struct tdms_block {
    int64_t number, start, chunk_bytes;
    int64_t chunks; /* 0 after the last block */
    bool big_endian;
} tdms_block;

typedef struct tdms_file {
    int fd;
    int64_t bytes;
    name_table names;
    tdms_object *objects; /* in the order of their first mention */
    int64_t object_count, object_capacity;
    int64_t *listed; /* the present object list */
    int64_t listed_count, list;
    bool is_surveyed; /* so the properties are known */
    int64_t cut_at;   /* the start of a last segment that is cut short, or -1 */
    int64_t segment, next_segment, data_end;
    bool is_interleaved;
    int64_t work; /* of going through object lists */
    tdms_block block;
    int64_t window_start, window_bytes;
    char window[WINDOW_BYTES];
} tdms_file;

/* ---- metadata.c ---- */

/* Makes the root object. `file` starts zeroed; close it even if this fails. */
swm_status start_objects(tdms_file *file, swm_error *error);
/* Applies the metadata that lies from `start` to `end`. */
swm_status read_metadata(tdms_file *file, int64_t start, int64_t end, bool has_new_list,
                         swm_error *error);
void close_tdms(tdms_file *file);

/* ---- segments.c ---- */

/* Shows up to WINDOW_BYTES of the file, until the next call. */
swm_status view(tdms_file *file, int64_t offset, int64_t bytes, const char **data,
                swm_error *error);
uint64_t decode_number(const char *data, int bytes, bool big_endian);
/* Learns the objects, their properties and their totals, and goes back to the start. */
swm_status survey_tdms(tdms_file *file, swm_error *error);
swm_status next_block(tdms_file *file, swm_error *error);
/* The values of an object in each chunk of the present block. */
int64_t count_in_block(const tdms_file *file, int64_t object);

#endif
