/* The source is dense, so it is cut into stretches with no regard to its records. A peak belongs
 * to the stretch that it starts in. Scratch holds the number of peaks before each stretch. */
#include "base/pool.h"
#include "cpu/sinks/sinks.h"

#include <string.h>

enum { MOST_STRETCHES = 1024, LEAST_STRETCH = 32768, STRETCHES_FOR_A_WORKER = 4 };
enum { MARKED_VALUES = 4096, USUAL_RISES = 3 /* in 64 values */ };

typedef struct search {
    const swm_kernel *kernel;
    const swm_job *job;
    const char *values;
    int64_t count, stretches;
    int64_t *before;
    /* When writing: */
    int64_t first_stretch;
    swm_range wanted;
    f64 *table;
} search;

int64_t swm_peaks_scratch_bytes(const swm_pass *pass, int64_t rows) {
    if (pass->sinks[0].peaks.are_bursts) return swm_bursts_scratch_bytes(pass, rows);
    return (MOST_STRETCHES + 1) * (int64_t)sizeof(int64_t);
}

static search search_of(const swm_kernel *kernel, const swm_job *job) {
    const swm_pass *pass = kernel->pass;
    const int64_t count = job->count * pass->channels * pass->samples;
    return (search){.kernel = kernel,
                    .job = job,
                    .values = job->inputs[0].data +
                              (job->first - job->inputs[0].first) * job->inputs[0].record_stride,
                    .count = count,
                    .stretches = swm_clamp(count / LEAST_STRETCH, 1, MOST_STRETCHES),
                    .before = job->scratch};
}

/* The end of the peak that holds at `at`, in a record that ends at `stop`. */
static int64_t end_of_peak(const search *where, int64_t at, int64_t stop) {
    const swm_pass *pass = where->kernel->pass;
    while (at < stop && swm_value_at(where->values, pass->inputs[0].encoding, at) >=
                            pass->sinks[0].peaks.release)
        at++;
    return at;
}

/* Whether a peak that started before `at` may still hold there. */
static bool continues_peak(const search *where, int64_t at) {
    const swm_pass *pass = where->kernel->pass;
    const int64_t record_start = at - at % pass->samples;
    while (at > record_start) {
        const f64 value = swm_value_at(where->values, pass->inputs[0].encoding, --at);
        if (value >= pass->sinks[0].peaks.level) return true;
        if (!(value >= pass->sinks[0].peaks.release)) break;
    }
    return false;
}

/* `line` counts records and channels together. */
static void describe(const search *where, int64_t line, swm_range peak, f64 *row) {
    const swm_pass *pass = where->kernel->pass;
    const int64_t origin = line * pass->samples;
    int64_t position = peak.first;
    f64 height = swm_value_at(where->values, pass->inputs[0].encoding, position);
    swm_total area = {height, 0};
    swm_total moment = {height * (f64)(position - origin), 0};
    for (int64_t at = peak.first + 1; at < peak.stop; at++) {
        const f64 value = swm_value_at(where->values, pass->inputs[0].encoding, at);
        if (value > height) {
            height = value;
            position = at;
        }
        area = swm_total_merge(area, (swm_total){value, 0});
        moment = swm_total_merge(moment, (swm_total){value * (f64)(at - origin), 0});
    }
    const int64_t record = pass->channels == 1 ? line : line / pass->channels;
    const f64 columns[SWM_PEAK_COLUMNS] = {(f64)(where->job->first + record),
                                           (f64)(line - record * pass->channels),
                                           (f64)(peak.first - origin),
                                           (f64)(peak.stop - peak.first),
                                           (f64)(position - origin),
                                           height,
                                           swm_total_value(area),
                                           swm_total_value(moment) / swm_total_value(area)};
    memcpy(row, columns, sizeof columns);
}

/* Lists where `count` values from `first` on rise to the level, and gives their number. The usual
 * few take no branch, since no processor could foresee it. */
static int64_t find_rises(const search *where, int64_t first, int64_t count, u16 *rises) {
    const swm_pass *pass = where->kernel->pass;
    const swm_type type = pass->inputs[0].encoding;
    u32 words[MARKED_VALUES / 32 + 1];
    where->kernel->loops.runs->mark[type](words, where->values + first * swm_size_of(type), count,
                                          pass->sinks[0].peaks.level);
    words[swm_divide_up(count, 32)] = 0;
    int64_t found = 0;
    for (int64_t at = 0; at < count; at += 64) {
        const u64 marks = words[at >> 5] | (u64)words[(at >> 5) + 1] << 32;
        u64 bits = marks & ~(marks << 1);
        while (bits) {
#pragma GCC unroll 3
            for (int i = 0; i < USUAL_RISES; i++, bits &= bits - 1) {
                rises[found] = (u16)(at + __builtin_ctzll(bits | UINT64_C(1) << 63));
                found += bits != 0;
            }
        }
    }
    return found;
}

/* Numbers the peaks of a stretch from `number` on, writes those that are wanted, and gives the
 * next number. */
static int64_t scan(const search *where, int64_t index, int64_t number) {
    const swm_pass *pass = where->kernel->pass;
    const swm_range stretch = swm_piece(where->count, where->stretches, index, 64);
    const int64_t last = where->table ? where->wanted.stop : INT64_MAX;
    int64_t line = stretch.first / pass->samples;
    int64_t at = stretch.first;
    if (continues_peak(where, at))
        at = end_of_peak(where, at, swm_min((line + 1) * pass->samples, stretch.stop));
    while (at < stretch.stop && number < last) {
        u16 rises[MARKED_VALUES / 2 + 1];
        const int64_t first = at, count = swm_min(MARKED_VALUES, stretch.stop - at);
        const int64_t found = find_rises(where, first, count, rises);
        for (int64_t i = 0; i < found; i++) {
            if (first + rises[i] < at) continue;
            at = first + rises[i];
            /* A peak that ends with its record may be followed by another, with no rise. */
            do {
                if (number == last) return number;
                const int64_t start = at;
                if (start >= (line + 1) * pass->samples) line = start / pass->samples;
                at = end_of_peak(where, start + 1, (line + 1) * pass->samples);
                if (where->table && number >= where->wanted.first)
                    describe(where, line, (swm_range){start, at},
                             where->table + (number - where->wanted.first) * SWM_PEAK_COLUMNS);
                number++;
            } while (at == (line + 1) * pass->samples && at < stretch.stop &&
                     swm_value_at(where->values, pass->inputs[0].encoding, at) >=
                         pass->sinks[0].peaks.level);
        }
        at = swm_max(at, first + count);
    }
    return number;
}

static void count_stretch(void *context, int64_t index, int worker) {
    const search *where = context;
    (void)worker;
    where->before[index + 1] = scan(where, index, 0);
}

static void write_stretch(void *context, int64_t index, int worker) {
    const search *where = context;
    const int64_t stretch = where->first_stretch + index;
    (void)worker;
    if (where->before[stretch + 1] > where->before[stretch])
        scan(where, stretch, where->before[stretch]);
}

static int workers_for(const swm_kernel *kernel, int64_t stretches) {
    return (int)swm_clamp(stretches / STRETCHES_FOR_A_WORKER, 1, kernel->threads);
}

swm_status swm_cpu_count_peaks(swm_kernel *kernel, const swm_job *job, swm_queue queue,
                               int64_t *count, swm_error *error) {
    (void)queue, (void)error;
    if (kernel->pass->sinks[0].peaks.are_bursts) {
        *count = swm_cpu_count_bursts(kernel, job);
        return SWM_OK;
    }
    search where = search_of(kernel, job);
    swm_parallel(workers_for(kernel, where.stretches), where.stretches, count_stretch, &where);
    where.before[0] = 0;
    for (int64_t i = 0; i < where.stretches; i++) where.before[i + 1] += where.before[i];
    *count = where.before[where.stretches];
    return SWM_OK;
}

swm_status swm_cpu_write_peaks(swm_kernel *kernel, const swm_job *job, int64_t first, int64_t count,
                               f64 *table, swm_queue queue, swm_error *error) {
    (void)queue, (void)error;
    if (count == 0) return SWM_OK;
    if (kernel->pass->sinks[0].peaks.are_bursts) {
        swm_cpu_write_bursts(kernel, job, (swm_range){first, first + count}, table);
        return SWM_OK;
    }
    search where = search_of(kernel, job);
    where.wanted = (swm_range){first, first + count};
    where.table = table;
    while (where.before[where.first_stretch + 1] <= first) where.first_stretch++;
    int64_t stretches = 1;
    while (where.before[where.first_stretch + stretches] < first + count) stretches++;
    swm_parallel(workers_for(kernel, stretches), stretches, write_stretch, &where);
    return SWM_OK;
}
