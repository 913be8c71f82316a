#include "bench_data.h"

#include "coding.h"
#include "system/threads.h"

#include <stdatomic.h>
#include <string.h>

enum { MOST_THREADS = 256, PIECE_BYTES = 2 << 20 };
enum {
    BITS,
    FLOATS,
    COARSE_FLOATS,
    DOUBLES,
    BYTE_CLASSES,
    WORD_CLASSES,
    SHORT_PULSES,
    TWELVE_BYTE_CLASSES,
    DENSE_SHORT_PULSES,
    SOME_MISSING
};

typedef struct task_queue {
    void (*task)(void *context, int64_t index);
    void *context;
    int64_t count;
    _Atomic int64_t next;
} task_queue;

static void *take_tasks(void *shared) {
    task_queue *queue = shared;
    for (int64_t i = queue->next++; i < queue->count; i = queue->next++)
        queue->task(queue->context, i);
    return NULL;
}

void run_in_parallel(int threads, int64_t count, void (*task)(void *context, int64_t index),
                     void *context) {
    task_queue queue = {task, context, count, 0};
    swm_thread helpers[MOST_THREADS];
    int started = 0;
    while (started + 1 < least(threads, MOST_THREADS) &&
           swm_thread_start(&helpers[started], take_tasks, &queue))
        started++;
    take_tasks(&queue);
    while (started) swm_thread_join(&helpers[--started]);
}

swm_status grow_room(room *space, int64_t bytes, swm_error *error) {
    if (space->data && bytes <= space->bytes) return SWM_OK;
    free_room(space);
    void *data = NULL;
    TRY(swm_memory_allocate(space->device, space->place, greatest(bytes, 1), &data, error));
    space->data = data;
    space->bytes = bytes;
    return SWM_OK;
}

void free_room(room *space) {
    if (space->data) swm_memory_free(space->device, space->place, space->data);
    space->data = NULL;
}

static int value_kind(const bench_case *which) {
    if (which->data == PULSES) return SHORT_PULSES;
    if (which->data == DENSE_PULSES) return DENSE_SHORT_PULSES;
    if (which->data == TWELVE_CLASSES) return TWELVE_BYTE_CLASSES;
    if (which->data == COARSE) return COARSE_FLOATS;
    if (which->data == CLASSES) return which->type == SWM_U8 ? BYTE_CLASSES : WORD_CLASSES;
    const swm_type part = part_type(which->type);
    return part == SWM_F32 ? FLOATS : part == SWM_F64 ? DOUBLES : BITS;
}

int supply_kind(const bench_case *which) {
    return which->has_nodata ? SOME_MISSING : value_kind(which);
}

/* The index-th output of the SplitMix64 generator. */
static uint64_t random_bits(uint64_t index) {
    uint64_t bits = (index + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

/* Four samples of noise from 96 to 103; one sample in `spacing` stands `height` above it. */
static uint64_t pulses(uint64_t bits, uint64_t spacing, uint64_t height) {
    const uint64_t noise = (bits & 0x0007000700070007) + 0x0060006000600060;
    const uint64_t place = random_bits(bits) % spacing;
    return place < 4 ? noise + (height << 16 * place) : noise;
}

static uint64_t twelve_classes(uint64_t bits) {
    uint64_t classes = 0;
    for (int i = 0; i < 8; i++, bits /= 12) classes = classes << 8 | bits % 12;
    return classes;
}

/* Floats have either sign and a size from 0.5 to 2; the usual classes are 0 to 7. */
static uint64_t shape_bits(int kind, uint64_t bits) {
    switch (kind) {
    case FLOATS: return (bits & 0x80ffffff80ffffff) | 0x3f0000003f000000;
    case COARSE_FLOATS: return (bits & 0x80fe000080fe0000) | 0x3f0000003f000000;
    case DOUBLES: return (bits & 0x801fffffffffffff) | 0x3fe0000000000000;
    case BYTE_CLASSES: return bits & 0x0707070707070707;
    case WORD_CLASSES: return bits & 0x0000000700000007;
    case SHORT_PULSES: return pulses(bits, 1000, 200);
    case DENSE_SHORT_PULSES: return pulses(bits, 50, 200 + bits % 3701);
    case TWELVE_BYTE_CLASSES: return twelve_classes(bits);
    default: return bits;
    }
}

typedef struct filling {
    uint64_t *words;
    int kind;
    const char *code;
    size_t code_bytes; /* 0 if nothing is missing */
} filling;

static void fill_piece(void *context, int64_t piece) {
    const filling job = *(const filling *)context;
    const uint64_t words = PIECE_BYTES / sizeof *job.words;
    for (uint64_t i = (uint64_t)piece * words; i < (uint64_t)(piece + 1) * words; i++)
        job.words[i] = shape_bits(job.kind, random_bits(i));
    if (!job.code_bytes) return;
    const uint64_t values = PIECE_BYTES / job.code_bytes;
    for (uint64_t i = (uint64_t)piece * values; i < (uint64_t)(piece + 1) * values; i++)
        if (random_bits(~i) % 10 == 0)
            memcpy((char *)job.words + i * job.code_bytes, job.code, job.code_bytes);
}

swm_status fill_supply(supply *values, const bench_case *which, int device, int threads,
                       swm_error *error) {
    char code[sizeof values->code] = {0};
    const bool is_coded = which->has_nodata && which->type <= SWM_CF64;
    if (is_coded) store_code(which->nodata, which->type, code);
    if (values->is_filled && (!which->has_nodata || (which->type == values->coded_type &&
                                                     memcmp(code, values->code, sizeof code) == 0)))
        return SWM_OK;
    values->is_filled = false;
    values->coded_type = which->type;
    memcpy(values->code, code, sizeof code);
    const int64_t pieces = values->wanted_bytes / PIECE_BYTES + 1;
    free_supply(values);
    values->host = (room){.device = SWM_DEVICE_CPU, .place = SWM_HOST};
    values->gpu = (room){.device = device, .place = SWM_ON_GPU};
    TRY(grow_room(&values->host, pieces * PIECE_BYTES, error));
    filling job = {(uint64_t *)values->host.data, value_kind(which), code,
                   is_coded ? (size_t)type_bytes(which->type) : 0};
    run_in_parallel(threads, pieces, fill_piece, &job);
    if (device != SWM_DEVICE_CPU) {
        TRY(grow_room(&values->gpu, values->wanted_bytes, error));
        TRY(swm_memory_copy(device, values->gpu.data, values->host.data, values->wanted_bytes,
                            error));
    }
    values->is_filled = true;
    return SWM_OK;
}

void free_supply(supply *values) {
    free_room(&values->host);
    free_room(&values->gpu);
}
