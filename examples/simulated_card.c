#include "simulated_card.h"

#include <math.h>
#include <time.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void sleep_until(double seconds) {
    for (double left = 0; (left = seconds - now()) > 0;)
        nanosleep(&(struct timespec){(time_t)left, (long)(1e9 * (left - floor(left)))}, NULL);
}

/* Noise on an offset, and a pulse in one sample of 4,000: of 1,000, once four records are summed.
 */
static void write_signal(int16_t *samples, int64_t count) {
    uint64_t state = 1;
    for (int64_t i = 0; i < count; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        const int noise = (int)(state >> 61) - 4, pulse = (state >> 32) % 4000 == 0 ? 300 : 0;
        samples[i] = (int16_t)(100 + noise + pulse);
    }
}

swm_status card_open(card *self, int device, int ring, int64_t samples, int64_t buffer_bytes,
                     swm_error *error) {
    const int64_t record_bytes = samples * (int64_t)sizeof(int16_t);
    self->device = device;
    self->ring = ring;
    self->buffer_records = buffer_bytes / record_bytes;
    self->buffer_bytes = self->buffer_records * record_bytes;
    void *memory = NULL;
    const swm_status status =
        swm_memory_allocate(device, SWM_PINNED, ring * self->buffer_bytes, &memory, error);
    self->memory = memory;
    if (status == SWM_OK) write_signal(memory, ring * self->buffer_records * samples);
    return status;
}

void card_close(card *self) { swm_memory_free(self->device, SWM_PINNED, self->memory); }

void card_start(card *self, double bytes_per_second) {
    self->period = (double)self->buffer_bytes / bytes_per_second;
    self->ticks = self->filled = 0;
    for (int i = 0; i < self->ring; i++) self->free_since[i] = 0;
    self->start = now();
}

const void *card_next(card *self) {
    const double begins = self->start + (double)self->ticks++ * self->period;
    const int64_t index = self->filled % self->ring;
    sleep_until(begins + self->period);
    /* The buffer had to be free when its first sample came, however late we are to look. */
    if (self->free_since[index] > begins) return NULL;
    self->free_since[index] = INFINITY;
    self->filled++;
    return self->memory + index * self->buffer_bytes;
}

void card_release(void *self, const void *buffer) {
    card *owner = self;
    owner->free_since[((const char *)buffer - owner->memory) / owner->buffer_bytes] = now();
}
