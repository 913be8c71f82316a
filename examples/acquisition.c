/* Live acquisition: one thread hands a card's own buffers to a stream, and declares what the card
 * lost; another reads the peak table, and looks at the running spectrum once a second. As a
 * spectrometer, it reads averaged power spectra instead. */
#include "simulated_card.h"

#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const char pulses[] = "baseline(0, 256) | accumulate(4) | threshold(40)"
                             " | { spectrum: sum(records), events: peaks(60) }";
static const char spectrometer[] = "rfft(samples, window=hann) | power | accumulate(1000, mean)";
enum { SPECTRUM, EVENTS, TABLE_ROWS = 65536, SPECTRA_AT_ONCE = 32 };

static const char usage[] =
    "usage: acquisition [--device cpu|cuda[:N]] [--rate GB/s] [--seconds S] [--ring BUFFERS]\n"
    "                   [--buffer MiB] [--samples N] [--spectrometer] [--find]\n"
    "The defaults are cpu, 1 GB/s, 5 s, 8 buffers of 64 MiB and records of 45000 samples.\n"
    "--spectrometer averages power spectra, and looks for no pulses. --find starts from the rate\n"
    "and seeks the highest with no overflow.\n";

/* A wrong call, or a failed device, ends this example. */
#define CHECK(call)                                                                                \
    do {                                                                                           \
        swm_error error;                                                                           \
        if ((call) != SWM_OK) {                                                                    \
            fprintf(stderr, "acquisition: %s\n", error.message);                                   \
            _exit(1);                                                                              \
        }                                                                                          \
    } while (0)

typedef struct consumer {
    swm_stream *stream;
    swm_buffer spectrum, table;
    bool is_spectrometer, shows_progress;
    int64_t bins;
    int64_t found; /* peaks, or a spectrometer's spectra */
    int64_t spectrum_records;
} consumer;

/* Only Linux has this file. */
static double resident_megabytes(void) {
    double megabytes = NAN;
    FILE *file = fopen("/proc/self/status", "r");
    for (char line[128]; file && fgets(line, sizeof line, file);)
        if (strncmp(line, "VmRSS:", 6) == 0) megabytes = strtod(line + 6, NULL) * 1024 / 1e6;
    if (file) fclose(file);
    return megabytes;
}

static const char *findings(const consumer *self) {
    return self->is_spectrometer ? "spectra" : "peaks";
}

static void show_spectrum(const consumer *self, int64_t records) {
    const float *values = self->spectrum.data;
    int highest = 0;
    for (int s = 1; s < self->bins; s++)
        if (values[s] > values[highest]) highest = s;
    if (self->shows_progress)
        printf("  %" PRId64 " records, spectrum highest at %d, %" PRId64 " %s, %.0f MB resident\n",
               records, highest, self->found, findings(self), resident_megabytes());
}

static void *consume_pulses(void *argument) {
    consumer *self = argument;
    swm_batch events = {0}, spectrum = {0};
    for (time_t shown = time(NULL); !events.ended || !spectrum.ended;) {
        CHECK(swm_stream_wait(self->stream, SWM_EVENT_RESULTS, SWM_FOREVER, &error));
        CHECK(swm_stream_read(self->stream, EVENTS, &self->table, &events, &error));
        self->found += self->table.records;
        CHECK(swm_stream_read(self->stream, SPECTRUM, &self->spectrum, &spectrum, &error));
        if (self->spectrum.records) self->spectrum_records = spectrum.terms;
        if (time(NULL) == shown) continue;
        shown = time(NULL);
        int64_t records = 0;
        CHECK(swm_stream_snapshot(self->stream, SPECTRUM, &self->spectrum, &records, &error));
        show_spectrum(self, records);
    }
    return NULL;
}

static void *consume_spectra(void *argument) {
    consumer *self = argument;
    swm_batch spectra = {0};
    for (time_t shown = time(NULL); !spectra.ended;) {
        CHECK(swm_stream_wait(self->stream, SWM_EVENT_RESULTS, SWM_FOREVER, &error));
        CHECK(swm_stream_read(self->stream, SPECTRUM, &self->spectrum, &spectra, &error));
        self->found += self->spectrum.records;
        self->spectrum_records += self->spectrum.records * spectra.terms;
        if (time(NULL) == shown || !self->spectrum.records) continue;
        shown = time(NULL);
        show_spectrum(self, self->spectrum_records);
    }
    return NULL;
}

/* Gives the number of buffers that the card lost. */
static int64_t produce(card *source, swm_stream *stream, double rate, double seconds) {
    const int64_t buffers = (int64_t)ceil(rate * seconds / (double)source->buffer_bytes);
    int64_t overflows = 0, lost = 0;
    card_start(source, rate);
    for (int64_t i = 0; i < buffers; i++) {
        const void *buffer = card_next(source);
        if (!buffer) {
            overflows++;
            lost += source->buffer_records;
            continue;
        }
        if (lost) CHECK(swm_stream_gap(stream, lost, &error));
        lost = 0;
        /* The queue is as deep as the ring, so this never has to wait. */
        CHECK(
            swm_stream_push(stream, buffer, source->buffer_bytes, SWM_PINNED, SWM_NO_WAIT, &error));
    }
    if (lost) CHECK(swm_stream_gap(stream, lost, &error));
    CHECK(swm_stream_finish(stream, &error));
    return overflows;
}

/* True if nothing was lost. */
static bool acquire(const swm_plan *plan, card *source, consumer reader, double rate,
                    double seconds) {
    swm_stream_options options = SWM_STREAM_OPTIONS_INIT;
    options.queue_depth = source->ring;
    options.released = card_release;
    options.user = source;
    CHECK(swm_stream_open(plan, &options, &reader.stream, &error));
    pthread_t thread;
    if (pthread_create(&thread, NULL, reader.is_spectrometer ? consume_spectra : consume_pulses,
                       &reader))
        abort();
    const int64_t overflows = produce(source, reader.stream, rate, seconds);
    pthread_join(thread, NULL);

    swm_counters counters = SWM_COUNTERS_INIT;
    CHECK(swm_stream_wait(reader.stream, SWM_EVENT_FREE, SWM_FOREVER, &error));
    swm_stream_counters(reader.stream, &counters);
    printf("%.3g GB/s: %" PRId64 " overflows; %" PRId64 " records in, %" PRId64 " lost, %" PRId64
           " in the spectrum; %" PRId64 " %s; longest hold %.2f ms; %.0f MB resident\n",
           rate / 1e9, overflows, counters.records_in, counters.records_lost,
           reader.spectrum_records, reader.found, findings(&reader), 1e3 * counters.longest_hold,
           resident_megabytes());
    swm_stream_close(reader.stream);
    return overflows == 0;
}

/* Doubles the rate until the card overflows, then halves the interval down to 4%. */
static void find_highest_rate(const swm_plan *plan, card *source, consumer reader, double rate,
                              double seconds) {
    double sustained = 0, too_high = INFINITY;
    while (too_high > 1.04 * sustained && rate > 1e6) {
        *(acquire(plan, source, reader, rate, seconds) ? &sustained : &too_high) = rate;
        rate = isinf(too_high) ? 2 * rate : (sustained + too_high) / 2;
    }
    printf("highest sustained rate: %.3g GB/s\n", sustained / 1e9);
}

typedef struct settings {
    int device;
    double rate, seconds, ring, buffer_bytes, samples;
    bool is_spectrometer, finds_rate;
} settings;

static bool read_settings(int argc, char **argv, settings *s) {
    static const struct option known[] = {{"device", required_argument, NULL, 'd'},
                                          {"rate", required_argument, NULL, 'r'},
                                          {"seconds", required_argument, NULL, 's'},
                                          {"ring", required_argument, NULL, 'n'},
                                          {"buffer", required_argument, NULL, 'b'},
                                          {"samples", required_argument, NULL, 'l'},
                                          {"spectrometer", no_argument, NULL, 'p'},
                                          {"find", no_argument, NULL, 'f'},
                                          {0}};
    for (int option = 0; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        switch (option) {
        case 'd': CHECK(swm_device_parse(optarg, &s->device, &error)); break;
        case 'r': s->rate = 1e9 * strtod(optarg, NULL); break;
        case 's': s->seconds = strtod(optarg, NULL); break;
        case 'n': s->ring = strtod(optarg, NULL); break;
        case 'b': s->buffer_bytes = 1048576 * strtod(optarg, NULL); break;
        case 'l': s->samples = strtod(optarg, NULL); break;
        case 'p': s->is_spectrometer = true; break;
        case 'f': s->finds_rate = true; break;
        default: return false;
        }
    }
    return optind == argc && s->rate > 0 && s->seconds > 0 && s->rate * s->seconds < 1e18 &&
           s->ring >= 2 && s->ring <= CARD_MOST_BUFFERS && s->samples >= 1 &&
           s->buffer_bytes >= 2 * s->samples && s->buffer_bytes < 1e12;
}

static swm_buffer room_for(const swm_plan *plan, int output, int64_t records) {
    swm_buffer buffer = {.place = SWM_PINNED, .capacity = records};
    const int64_t bytes = records * swm_plan_output(plan, output)->record_bytes;
    CHECK(swm_memory_allocate(swm_plan_device(plan), SWM_PINNED, bytes, &buffer.data, &error));
    return buffer;
}

int main(int argc, char **argv) {
    settings s = {SWM_DEVICE_CPU, 1e9, 5, 8, 64 << 20, 45000, false, false};
    if (!read_settings(argc, argv, &s)) {
        fputs(usage, stderr);
        return 2;
    }
    const swm_layout layout = swm_layout_dense(SWM_I16, SWM_UNKNOWN, (int64_t)s.samples);
    swm_options options = SWM_OPTIONS_INIT;
    options.device = s.device;
    options.input = SWM_PINNED;
    swm_plan *plan = NULL;
    CHECK(swm_plan_create(s.is_spectrometer ? spectrometer : pulses, &layout, &options, &plan,
                          &error));

    static card source;
    const int device = swm_plan_device(plan);
    CHECK(card_open(&source, device, (int)s.ring, layout.shape.samples, (int64_t)s.buffer_bytes,
                    &error));
    consumer reader = {.spectrum =
                           room_for(plan, SPECTRUM, s.is_spectrometer ? SPECTRA_AT_ONCE : 1),
                       .is_spectrometer = s.is_spectrometer,
                       .shows_progress = !s.finds_rate,
                       .bins = swm_plan_output(plan, SPECTRUM)->shape.samples};
    if (!s.is_spectrometer) reader.table = room_for(plan, EVENTS, TABLE_ROWS);
    if (s.finds_rate)
        find_highest_rate(plan, &source, reader, s.rate, s.seconds);
    else
        acquire(plan, &source, reader, s.rate, s.seconds);

    swm_memory_free(device, SWM_PINNED, reader.spectrum.data);
    if (reader.table.data) swm_memory_free(device, SWM_PINNED, reader.table.data);
    card_close(&source);
    swm_plan_destroy(plan);
    return 0;
}
