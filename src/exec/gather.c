#include "exec/gather.h"

#include "base/pool.h"
#include "base/sizes.h"
#include "base/types.h"
#include "cpu/cpu.h"

#include <string.h>

/* STRIP values that lie apart stay in the L1 cache while the next records take their neighbours. */
enum { TASK_BYTES = 1 << 19, PAGE_BYTES = 4096, STRIP = 256 };

typedef struct copy {
    char *to;
    const char *from;
    int64_t bytes, task_bytes;
} copy;

static void copy_task(void *context, int64_t index, int worker) {
    (void)worker;
    const copy *c = context;
    const int64_t start = index * c->task_bytes;
    swm_cpu_stream_bytes(c->to + start, c->from + start, swm_min(c->task_bytes, c->bytes - start));
}

/* Memory bandwidth bounds a long copy. A short one is best left in the cache. */
void swm_copy_bytes(int threads, char *to, const char *from, int64_t bytes) {
    /* A last round with tasks for only some of the threads would take as long as a full one. */
    const int64_t wanted = swm_divide_up(bytes, TASK_BYTES),
                  tasks = wanted > threads ? swm_round_up(wanted, threads) : swm_max(wanted, 1);
    copy c = {to, from, bytes, swm_round_up(swm_divide_up(bytes, tasks), PAGE_BYTES)};
    if (bytes > TASK_BYTES)
        swm_parallel(threads, swm_divide_up(bytes, c.task_bytes), copy_task, &c);
    else if (bytes)
        memcpy(to, from, (size_t)bytes);
}

/* A task takes a tile of records and samples, in every channel. */
typedef struct gathering {
    char *to;
    swm_view from;
    int64_t channels, samples, size;
    int64_t tile_records, tile_samples, tiles_across;
} gathering;

static inline void pick(char *to, const char *from, int64_t stride, int64_t count, size_t size) {
    for (int64_t i = 0; i < count; i++) memcpy(to + (size_t)i * size, from + i * stride, size);
}

static void gather_line(char *to, const char *from, int64_t stride, int64_t count, int64_t size) {
    if (stride == size) {
        memcpy(to, from, (size_t)(count * size));
        return;
    }
    switch (size) {
    case 1: pick(to, from, stride, count, 1); break;
    case 2: pick(to, from, stride, count, 2); break;
    case 4: pick(to, from, stride, count, 4); break;
    case 8: pick(to, from, stride, count, 8); break;
    default: pick(to, from, stride, count, 16); break;
    }
}

static void gather_task(void *context, int64_t index, int worker) {
    (void)worker;
    const gathering *g = context;
    const swm_view *from = &g->from;
    const int64_t record = index / g->tiles_across * g->tile_records;
    const int64_t sample = index % g->tiles_across * g->tile_samples;
    const int64_t count = swm_min(g->tile_samples, g->samples - sample);
    for (int64_t r = record; r < swm_min(record + g->tile_records, from->stop); r++)
        for (int64_t c = 0; c < g->channels; c++)
            gather_line(g->to + ((r * g->channels + c) * g->samples + sample) * g->size,
                        from->data + r * from->record_stride + c * from->channel_stride +
                            sample * from->sample_stride,
                        from->sample_stride, count, g->size);
}

void swm_gather(int threads, const swm_layout *layout, const swm_frame *frame, char *to,
                const char *from, int64_t records) {
    const swm_shape *shape = &layout->shape;
    const swm_geometry geometry = swm_geometry_of(layout);
    gathering g = {.to = to,
                   .from = swm_view_at(&geometry, from, 0, records),
                   .channels = shape->channels,
                   .samples = shape->samples,
                   .size = swm_type_bytes(shape->type)};
    if (shape->type == SWM_I12P) { /* a record is one line of bytes */
        g.from.data += geometry.low;
        g.from.sample_stride = g.channels = g.size = 1;
        g.samples = frame->bytes;
    }
    const int64_t widest = g.from.sample_stride == g.size ? TASK_BYTES / g.size : STRIP;
    g.tile_samples = swm_min(g.samples, widest);
    g.tile_records = swm_divide_up(TASK_BYTES, g.channels * g.tile_samples * g.size);
    g.tiles_across = swm_divide_up(g.samples, g.tile_samples);
    swm_parallel(threads, swm_divide_up(records, g.tile_records) * g.tiles_across, gather_task, &g);
}
