/* What the tests of the public interface share. They run on SWEEPMILL_TEST_DEVICE. */
#ifndef TESTS_API_RIG_H
#define TESTS_API_RIG_H

#include <sweepmill.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* For the calls of the test's own thread. */
extern swm_error error;

#define OK(call)                                                                                   \
    do {                                                                                           \
        if ((call) != SWM_OK) fail_msg("%s: %s", #call, error.message);                            \
    } while (0)

#define FAILS(call, expected, words)                                                               \
    do {                                                                                           \
        assert_int_equal(call, expected);                                                          \
        assert_message(expected, words);                                                           \
    } while (0)

void assert_message(swm_status status, const char *words);

int test_device(void);
/* The places that the device can use are the first so many of swm_place. */
int place_count(void);

/* How many variations of a case to try. The stand-in is slow, so a GPU gets SWEEPMILL_TEST_ROUNDS,
 * or else 1. */
int rounds(void);

/* From 0 to limit - 1, in the same order in every run. */
int64_t random_below(int64_t limit);
/* To be freed. */
void *random_bytes(int64_t bytes);
void *allocate(int64_t bytes);

/* A copy of host bytes, to be given to free_placed. */
void *placed(swm_place place, const void *data, int64_t bytes);
void free_placed(swm_place place, void *data);
void copy_and_wait(void *to, const void *from, int64_t bytes);

swm_options test_options(swm_place input);
swm_plan *plan_with(const char *text, swm_layout layout, swm_options options);
swm_plan *plan_for(const char *text, swm_layout layout);

enum { MOST_OUTPUTS = 6 };

/* An output on the host; from a stream, with the index and terms of each record. */
typedef struct result {
    swm_type type;
    int64_t record_bytes, records;
    char *values;
    int64_t *indices, *terms;
    bool ended;
} result;

typedef struct results {
    int count;
    result of[MOST_OUTPUTS];
} results;

void free_results(results *all);
double value_at(const result *output, int64_t index);
/* Integers are equal, and floats within `tolerance` of the largest. `label` names the case. */
void assert_agree(const results *got, const results *expected, double tolerance, const char *label);

/* `input` lies where the plan expects it. */
results run_plan(const swm_plan *plan, const void *input, swm_place outputs);
/* The answer for host bytes, from the CPU in as few blocks as can be. */
results reference(const char *text, swm_layout layout, const void *input);

enum { FEEDER_BUFFERS = 3, FEEDER_BYTES = 1 << 16 };

/* Drives a stream from one thread. Its buffers are overwritten the moment that they are released.
 */
typedef struct feeder {
    const swm_plan *plan;
    swm_stream *stream;
    swm_place input, output;
    char *buffers;
    int64_t pushed;
    results got;
} feeder;

void feeder_open(feeder *self, const swm_plan *plan, swm_place input, swm_place output);
void feeder_push(feeder *self, const void *data, int64_t bytes);
/* In pushes of random lengths, of at most `most` bytes. */
void feeder_push_cut(feeder *self, const void *data, int64_t bytes, int64_t most);
/* Reads results until one of `events` holds. */
void feeder_await(feeder *self, unsigned events);
/* Finishes and closes the stream; `got` stays. */
swm_counters feeder_close(feeder *self);

#endif
