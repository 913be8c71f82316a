/* simulate RECORDS SAMPLES FILE writes raw i16 records: tones that drift, in noise. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { WAVE_BITS = 14 };

/* Frequencies are in cycles for each sample. Each swings `turns` times in the recording, and a tone
 * with `bursts` is on only for half of each. */
static const struct {
    double frequency, swing, turns, bursts, height;
} tones[] = {
    {0.06, 0, 0, 0, 300}, {0.17, 0.05, 1.5, 0, 200}, {0.30, 0.11, 0.5, 0, 120},
    {0.36, 0, 0, 9, 150}, {0.45, 0.015, 6, 0, 80},
};

static void add_noise(int16_t *record, long samples) {
    static uint64_t state = 1;
    for (long i = 0; i < samples; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        record[i] = (int16_t)((int)(state >> 58) - (int)(state >> 52 & 63));
    }
}

static void add_tones(int16_t *record, long samples, double time) {
    static float wave[1 << WAVE_BITS];
    for (int i = 0; time == 0 && i < 1 << WAVE_BITS; i++)
        wave[i] = (float)sin(2 * M_PI * i / (1 << WAVE_BITS));
    for (size_t t = 0; t < sizeof tones / sizeof tones[0]; t++) {
        if (fmod(tones[t].bursts * time, 1) > 0.5) continue;
        const double frequency =
            tones[t].frequency + tones[t].swing * sin(2 * M_PI * tones[t].turns * time);
        const uint32_t step = (uint32_t)ldexp(frequency, 32);
        const float height = (float)tones[t].height;
        uint32_t phase = 0;
        for (long i = 0; i < samples; i++, phase += step)
            record[i] = (int16_t)(record[i] + (int)(height * wave[phase >> (32 - WAVE_BITS)]));
    }
}

int main(int argc, char **argv) {
    const long records = argc == 4 ? strtol(argv[1], NULL, 10) : 0;
    const long samples = argc == 4 ? strtol(argv[2], NULL, 10) : 0;
    if (records < 1 || samples < 1) {
        fputs("usage: simulate RECORDS SAMPLES FILE\n", stderr);
        return 2;
    }
    int16_t *record = calloc((size_t)samples, sizeof *record);
    FILE *file = record ? fopen(argv[3], "wb") : NULL;
    long written = 0;
    for (; file && written < records; written++) {
        add_noise(record, samples);
        add_tones(record, samples, (double)written / (double)records);
        if (fwrite(record, sizeof *record, (size_t)samples, file) != (size_t)samples) break;
    }
    const int failed = !file || fclose(file) != 0 || written < records;
    if (failed) perror(argv[3]);
    free(record);
    return failed;
}
