#include "stripes.h"

#include <stdlib.h>
#include <string.h>

/* Reading plain bytes this many times costs about as much as a copy through a temporary file. */
enum { CHEAP_READINGS = 4, PIECE_BYTES = 1 << 14 };

static const char copy_name[] = "its temporary copy";

/* A record has two axes, here called lines and values. A tile is the same part of each record of a
 * stripe. The temporary file holds one tile after another, each a record at a time. */
struct stripes {
    reader *source;
    int axis, fd;
    int64_t size; /* of a value */
    int64_t records, lines, values;
    int64_t tile_lines, tile_values;
    int64_t depth;            /* the records in a stripe */
    int64_t stored, fetched;  /* the most that go to the file at once, and that come back */
    int64_t first, end, next; /* the stripe in the file, and the next record to give */
    char *buffer;
};

typedef struct tile {
    int64_t line, lines, value, values;
    int64_t bytes;  /* in each record */
    int64_t offset; /* in the temporary file */
} tile;

/* Steps from a zeroed tile to the first, and so on. False after the last. */
static bool next_tile(const stripes *self, tile *at) {
    at->offset += at->bytes * (self->end - self->first);
    at->value += at->values;
    if (at->value == self->values) at->value = 0, at->line += at->lines;
    at->lines = least(self->tile_lines, self->lines - at->line);
    at->values = least(self->tile_values, self->values - at->value);
    at->bytes = at->lines * at->values * self->size;
    return at->lines > 0;
}

static swm_status store_records(stripes *self, reader *in, const tile *at, int64_t first,
                                int64_t count, swm_error *error) {
    const bool turns = self->axis == SAMPLES;
    const region part =
        turns ? (region){{at->line, at->value, first}, {at->lines, at->values, count}}
              : (region){{first, at->line, at->value}, {count, at->lines, at->values}};
    TRY(self->source->read_region(self->source, &part, self->buffer, error));
    if (turns) {
        TRY(size_slab(in, count * at->bytes, error));
        in->slab.filled = 0; /* it is only borrowed */
        turn_values(self->buffer, in->slab.data, at->lines * at->values, count, self->size);
    }
    const char *values = turns ? in->slab.data : self->buffer;
    return blame(copy_name, write_all(self->fd, values, count * at->bytes, error), error);
}

static swm_status store_stripe(stripes *self, reader *in, swm_error *error) {
    self->first = self->end;
    self->end += least(self->depth, self->records - self->first);
    if (swm_seek(self->fd, 0, SEEK_SET) != 0) return blame(copy_name, system_failure(error), error);
    for (tile at = {0}; next_tile(self, &at);)
        for (int64_t first = self->first; first < self->end; first += self->stored)
            TRY(store_records(self, in, &at, first, least(self->stored, self->end - first), error));
    return SWM_OK;
}

static inline void spread_runs(const char *from, char *to, int64_t count, int64_t stride,
                               int64_t bytes) {
    for (int64_t i = 0; i < count; i++) memcpy(to + i * stride, from + i * bytes, (size_t)bytes);
}

static void spread(const char *from, char *to, int64_t count, int64_t stride, int64_t bytes) {
    switch (bytes) { /* a constant size makes each copy one instruction */
    case 1: spread_runs(from, to, count, stride, 1); break;
    case 2: spread_runs(from, to, count, stride, 2); break;
    case 4: spread_runs(from, to, count, stride, 4); break;
    case 8: spread_runs(from, to, count, stride, 8); break;
    default: spread_runs(from, to, count, stride, bytes); break;
    }
}

static swm_status fetch_records(const stripes *self, const tile *at, int64_t count, char *records,
                                swm_error *error) {
    const int64_t offset = at->offset + (self->next - self->first) * at->bytes;
    const int64_t line_bytes = self->values * self->size, record_bytes = self->lines * line_bytes;
    int64_t got;
    TRY(read_at(self->fd, self->buffer, offset, count * at->bytes, count * at->bytes, &got, error));
    char *to = records + at->line * line_bytes + at->value * self->size;
    if (at->lines == 1 || at->values == self->values)
        spread(self->buffer, to, count, record_bytes, at->bytes);
    else
        for (int64_t i = 0; i < count; i++)
            spread(self->buffer + i * at->bytes, to + i * record_bytes, at->lines, line_bytes,
                   at->values * self->size);
    return SWM_OK;
}

swm_status refill_from_stripes(stripes *self, reader *in, swm_error *error) {
    if (self->next == self->records) return SWM_OK;
    if (self->next == self->end) TRY(store_stripe(self, in, error));
    const int64_t count = least(self->fetched, self->end - self->next);
    TRY(size_slab(in, count * self->lines * self->values * self->size, error));
    for (tile at = {0}; next_tile(self, &at);)
        TRY(blame(copy_name, fetch_records(self, &at, count, in->slab.data, error), error));
    self->next += count;
    /* The first reader of a series stays open, but need not keep its room on the disk. */
    if (self->next == self->records) (void)swm_truncate(self->fd, 0);
    return SWM_OK;
}

/* As many times `unit` as fit in `room`, but at least once, and no more than `length`. */
static int64_t fit(int64_t unit, int64_t room, int64_t length) {
    return least(greatest(room / unit, 1) * unit, length);
}

/* A tile holds whole chunks. Returns the size of the buffer. */
static int64_t choose_tiles(stripes *self, const int64_t chunk[2]) {
    const reader *source = self->source;
    const int64_t budget = least(slab_limit(source) / 2, 8 * MEBIBYTE);
    const int64_t room = greatest(budget, source->grain.unkept_bytes);
    const int64_t area = room / self->size / self->depth, lines = least(chunk[0], self->lines);
    self->tile_values = fit(chunk[1], area / lines, self->values);
    self->tile_lines = fit(lines, area / self->tile_values, self->lines);
    const int64_t bytes = self->tile_lines * self->tile_values * self->size;
    const int64_t record_bytes = self->lines * self->values * self->size;
    /* Chunks that are not kept are decoded anew by each read, so those reads are long. */
    const int64_t long_read = source->grain.unkept_bytes ? slab_limit(source) / 2 : 0;
    self->stored = fit(1, greatest(room, long_read) / bytes, self->depth);
    /* Few records stay in the cache while they are put together, but short reads are slow. */
    const int64_t wanted = greatest(MEBIBYTE / record_bytes, PIECE_BYTES / bytes);
    self->fetched = fit(1, least(wanted, budget / record_bytes), self->depth);
    return greatest(self->stored, self->fetched) * bytes;
}

/* A file with no name, or -1. Half of the free space is left for the outputs. */
static int open_room(int64_t bytes) {
    char folder[SWM_PATH_BYTES], *path;
    int fd;
    swm_error ignored;
    swm_scratch_folder(folder);
    if (bytes > swm_free_disk_bytes(folder) / 2 ||
        create_scratch_file(&path, &fd, &ignored) != SWM_OK)
        return -1;
    swm_remove(path);
    free(path);
    return fd;
}

swm_status open_stripes(reader *source, int axis, int64_t at_once, stripes **made,
                        swm_error *error) {
    const swm_shape *shape = &source->layout.shape;
    const grain *cheap = &source->grain;
    const int64_t lengths[] = {shape->records, shape->channels, shape->samples};
    const int across = axis == RECORDS ? CHANNELS : RECORDS;
    stripes plan = {.source = source,
                    .axis = axis,
                    .size = type_bytes(shape->type),
                    .records = lengths[axis],
                    .lines = lengths[across],
                    .values = lengths[across + 1]};
    const int64_t run = axis == SAMPLES ? cheap->run_bytes / source->layout.sample_stride : 1;
    plan.depth = fit(cheap->lengths[axis], run, plan.records);
    const bool is_one_chunk_across = !cheap->unkept_bytes && !cheap->run_bytes &&
                                     cheap->lengths[across] >= plan.lines &&
                                     cheap->lengths[across + 1] >= plan.values;
    if (is_one_chunk_across || plan.depth <= at_once * (cheap->is_compressed ? 1 : CHEAP_READINGS))
        return SWM_OK;
    plan.fd = open_room(plan.depth * plan.lines * plan.values * plan.size);
    if (plan.fd < 0) return SWM_OK;
    plan.buffer = malloc((size_t)choose_tiles(&plan, cheap->lengths + across));
    *made = plan.buffer ? malloc(sizeof plan) : NULL;
    if (*made) {
        **made = plan;
        return SWM_OK;
    }
    free(plan.buffer);
    swm_close(plan.fd);
    return no_memory(error);
}

void close_stripes(stripes *self) {
    if (!self) return;
    swm_close(self->fd);
    free(self->buffer);
    free(self);
}
