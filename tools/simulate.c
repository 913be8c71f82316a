/* simulate RECORDS SAMPLES FILE writes raw i16 records: echoes that drift, in noise. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* Places and widths are shares of the record; the place swings `turns` times in the recording. */
static const struct {
    double place, swing, turns, width, height;
} echoes[] = {
    {0.12, 0, 0, 0.004, 900},
    {0.35, 0.10, 1.5, 0.006, 600},
    {0.60, 0.22, 0.5, 0.003, 450},
    {0.80, 0.03, 6, 0.010, 300},
};

static void add_noise(int16_t *record, long samples) {
    static uint64_t state = 1;
    for (long i = 0; i < samples; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        record[i] = (int16_t)(200 + (state >> 58) + (state >> 52 & 63));
    }
}

static void add_echoes(int16_t *record, long samples, double time) {
    for (size_t e = 0; e < sizeof echoes / sizeof echoes[0]; e++) {
        const double place =
            echoes[e].place + echoes[e].swing * sin(2 * M_PI * echoes[e].turns * time);
        const double centre = place * (double)samples;
        const double width = echoes[e].width * (double)samples;
        for (long i = lround(fmax(centre - 3 * width, 0)); i < samples; i++) {
            const double distance = ((double)i - centre) / width;
            if (distance > 3) break;
            record[i] = (int16_t)(record[i] + echoes[e].height * exp(-distance * distance));
        }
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
        add_echoes(record, samples, (double)written / (double)records);
        if (fwrite(record, sizeof *record, (size_t)samples, file) != (size_t)samples) break;
    }
    const int failed = !file || fclose(file) != 0 || written < records;
    if (failed) perror(argv[3]);
    free(record);
    return failed;
}
