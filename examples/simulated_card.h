/* A digitizer that fills a ring of buffers by a fixed clock, and cannot wait. The buffers are
 * written once, beforehand: a real card's transfers cost the CPU nothing either. */
#ifndef SIMULATED_CARD_H
#define SIMULATED_CARD_H

#include <sweepmill.h>

#include <stdatomic.h>

enum { CARD_MOST_BUFFERS = 256 };

typedef struct card {
    int device;
    int ring;
    int64_t buffer_records, buffer_bytes;
    char *memory; /* pinned, if `device` is a GPU */

    double start, period;  /* seconds */
    int64_t ticks, filled; /* periods gone by, and those that found a free buffer */
    _Atomic double free_since[CARD_MOST_BUFFERS];
} card;

/* Each buffer holds the whole records of `samples` that fit `buffer_bytes`. */
swm_status card_open(card *self, int device, int ring, int64_t samples, int64_t buffer_bytes,
                     swm_error *error);
void card_close(card *self);

void card_start(card *self, double bytes_per_second);
/* Waits for the next buffer's worth of records. NULL: the card had nowhere to put them. */
const void *card_next(card *self);
/* Gives a buffer back to the card. Any thread may call this. */
void card_release(void *self, const void *buffer);

#endif
