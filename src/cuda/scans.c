/* The host's side of kernels/scans.cu. With too few lines to fill the GPU, the axis is cut into
 * segments. One launch then summarises those, others chain the summaries, and a last one scans each
 * segment from the state before it. */
#include "cuda/scans.h"

#include "base/error.h"
#include "base/memory.h"
#include "cuda/kernel.h"
#include "cuda/kernels/scan_arguments.h"
#include "operators/scan.h"

enum {
    /* On each multiprocessor. Twice as many fit, but their shorter segments lose what they gain. */
    BUSY_THREADS = 256,
    /* On each. With these, reading the input twice would lose more than it gains. */
    ENOUGH_THREADS = 128,
    FEWEST_ACROSS = 8,    /* neighbours that fill a sector; of wide values, half as many do */
    MOST_LINES_APART = 4, /* along records, that have a warp each */
    FEWEST_RUNS = 2       /* in a segment */
};

_Static_assert(sizeof(swm_scan_arguments) <= 4096, "drivers before CUDA 12.1 take no more");

static const swm_operator *operator_of(const swm_pass *pass) { return &pass->operators[0]; }
static bool goes_down(const swm_pass *pass) { return operator_of(pass)->axes == SWM_AXIS_RECORDS; }
static int run_of(const swm_pass *pass) {
    return SWM_SCAN_RUN_BYTES / swm_type_bytes(operator_of(pass)->input);
}

static int64_t state_bytes(const swm_pass *pass) {
    return (int64_t)swm_words_of(operator_of(pass)->scan) * swm_type_bytes(operator_of(pass)->work);
}

static int64_t most_items(const swm_gpu *gpu) {
    return (int64_t)gpu->multiprocessors * BUSY_THREADS;
}

static bool are_few(const swm_gpu *gpu, int64_t threads) {
    return threads < (int64_t)gpu->multiprocessors * ENOUGH_THREADS;
}

static int64_t lines_for(const swm_pass *pass, int64_t rows) {
    return pass->channels * (goes_down(pass) ? pass->samples : rows);
}

/* Sharers spare the second read that segments cost, but they narrow a block of so many threads. */
static int sharers_down(const swm_gpu *gpu, const swm_pass *pass, int64_t lines, int threads) {
    enum { NARROWEST_RAGGED_BYTES = 256 };
    const swm_type input = pass->inputs[0].encoding;
    /* Angles are dear to find, so only twice the threads keep a multiprocessor busy. */
    const bool finds_angles = operator_of(pass)->scan->kind == SWM_SCAN_UNWRAP &&
                              swm_type_is_complex(swm_type_decoded(input));
    const int fewest = FEWEST_ACROSS / (swm_type_bytes(input) >= 8 && !finds_angles ? 2 : 1);
    const int64_t wanted = (int64_t)gpu->multiprocessors * threads * (finds_angles ? 2 : 1);
    const int64_t sharers = swm_min(swm_power_below(wanted / lines), threads / fewest);
    /* Blocks that write to one sector, at different times, make memory read it as well. */
    const int64_t stored = swm_widest_sink(pass, SWM_INTO_STORE);
    const bool splits_many =
        lines * stored % SWM_SECTOR && threads / sharers * stored < NARROWEST_RAGGED_BYTES;
    return !finds_angles && (are_few(gpu, lines * sharers) || splits_many) ? 1 : (int)sharers;
}

/* Warps that go down neighbouring lines keep in step only within a block. That matters most where
 * they write to the same cache lines; else small blocks spread a filter's arithmetic over more
 * multiprocessors. Sums of few lines gain from more sharers. */
static int threads_down(const swm_gpu *gpu, const swm_pass *pass, int64_t lines) {
    enum { FEW_LINES = 2048, LARGE_BLOCK = 2 * SWM_THREADS, LARGE_BLOCK_BYTES = 96 << 10 };
    if (operator_of(pass)->scan->kind == SWM_SCAN_FILTER)
        return lines * swm_widest_sink(pass, SWM_INTO_STORE) % SWM_SCAN_RUN_BYTES ? SWM_THREADS
                                                                                  : SWM_THREADS / 2;
    const bool crowds = lines <= FEW_LINES && !swm_merge_shared_bytes(pass) &&
                        gpu->shared_bytes_per_block >= LARGE_BLOCK_BYTES &&
                        sharers_down(gpu, pass, lines, SWM_THREADS) > 1;
    return crowds ? LARGE_BLOCK : SWM_THREADS;
}

/* A warp takes whole turns at a line. Unwrapping is too dear to leave many of its lanes idle. */
static bool warp_shares_line(const swm_pass *pass) {
    const swm_scan_kind kind = operator_of(pass)->scan->kind;
    const int64_t runs = swm_divide_up(pass->samples, run_of(pass));
    return kind != SWM_SCAN_FILTER &&
           runs / SWM_WARP >= (kind == SWM_SCAN_UNWRAP ? FEWEST_RUNS : 1);
}

/* For a large state, or for the loads of a whole run: of side inputs, or of values that shrink. */
static bool needs_many_registers(const swm_pass *pass) {
    const swm_operator *op = operator_of(pass);
    const int sections = op->scan->section_count * (swm_type_is_complex(op->work) ? 2 : 1);
    return sections > (swm_type_real(op->input) == SWM_F64 ? 7 : 8) ||
           (sections > 1 &&
            (swm_side_bytes(pass, 0) > 0 ||
             swm_type_bytes(pass->inputs[0].encoding) > swm_max(swm_type_bytes(op->input), 8)));
}

swm_scan_tiling swm_scan_tiling_for(const swm_gpu *gpu, const swm_pass *pass, int64_t usual_rows) {
    const int64_t lines = lines_for(pass, usual_rows);
    swm_scan_tiling tiling = {goes_down(pass) ? lines <= MOST_LINES_APART
                                              : pass->samples > FEWEST_ACROSS,
                              .sharers = 1, .threads = SWM_SCAN_THREADS};
    /* Sums never forget, so segments would cost them a second read. But they are cheap to join. */
    const bool is_sum = operator_of(pass)->scan->kind != SWM_SCAN_FILTER;
    if (!goes_down(pass) && warp_shares_line(pass)) tiling.sharers = SWM_WARP;
    if (goes_down(pass) && !tiling.transposes) {
        tiling.threads = threads_down(gpu, pass, lines);
        if (is_sum) tiling.sharers = sharers_down(gpu, pass, lines, tiling.threads);
    }
    if (goes_down(pass) && tiling.transposes && lines > 2) tiling.threads = (int)lines * SWM_WARP;
    /* Memory takes a line's results more quickly in longer pieces. */
    const bool stores = swm_has_sink(pass, SWM_SINK_STORE) || operator_of(pass)->scan->padding;
    tiling.kept_runs = stores && tiling.transposes && tiling.sharers == 1 ? 2 : 1;
    const bool warps_share = tiling.sharers > 1 && !tiling.transposes;
    tiling.resident =
        (int)swm_max(1, (needs_many_registers(pass) ? 1 : 2) * BUSY_THREADS / tiling.threads);
    tiling.shared_bytes =
        tiling.threads * (tiling.kept_runs * SWM_SCAN_RUN_BYTES + SWM_SCAN_PADDING_BYTES +
                          (warps_share ? (int)state_bytes(pass) : 0));
    return tiling;
}

bool swm_relieve_scan_tiling(swm_scan_tiling *tiling) {
    if (tiling->resident == 1 || tiling->resident * tiling->threads <= BUSY_THREADS) return false;
    tiling->resident /= 2;
    return true;
}

/* ---- Segments ---- */

/* Short records would lose more to their leads than they gain. */
static bool has_leads(const swm_pass *pass) {
    return !goes_down(pass) && pass->samples >= INT64_C(8) * run_of(pass);
}

static int64_t most_steps(const swm_pass *pass, int64_t rows) {
    const swm_operator *op = operator_of(pass);
    if (!goes_down(pass))
        return pass->samples + 2 * op->scan->padding + (has_leads(pass) ? run_of(pass) - 1 : 0);
    const int64_t steps = swm_plus(rows, 2 * op->footprint.after);
    return pass->records == SWM_UNKNOWN ? steps
                                        : swm_min(steps, pass->records + 2 * op->scan->padding);
}

static int64_t wanted_segments(const swm_gpu *gpu, const swm_pass *pass, int64_t threads,
                               int64_t steps) {
    const int64_t memory = operator_of(pass)->scan->memory, most = most_items(gpu) / threads;
    const bool has_few = are_few(gpu, threads);
    if (memory >= steps) return has_few ? most : 1;
    /* Along samples twice the threads pay, if their summaries stay very short. */
    const int64_t twice = 2 * most_items(gpu) / threads;
    if (!goes_down(pass) && twice > 1 && steps / memory / 16 >= twice &&
        !needs_many_registers(pass))
        return twice;
    /* Summaries cost little as long as they are short beside their segments. */
    return swm_clamp(steps / memory / (has_few ? 2 : 4), has_few ? most / 2 : 1, swm_max(most, 1));
}

static void cut_segments(const swm_kernel *kernel, const swm_scan_tiling *tiling,
                         swm_scan_arguments *a) {
    const int64_t unit = (int64_t)run_of(kernel->pass) * tiling->sharers;
    const swm_pass *pass = kernel->pass;
    const int64_t run = run_of(pass);
    if (!has_leads(pass) || tiling->sharers > 1) a->first_lead = a->lead_step = 0;
    const int64_t row_step = pass->channels * a->lead_step | run,
                  steps = a->steps + (a->lead_step % run ? run - 1 : a->first_lead & (run - 1));
    const int64_t segments =
        wanted_segments(kernel->backend.gpu, pass, a->lines * tiling->sharers, steps);
    a->segment_steps = swm_clamp(swm_round_up(swm_divide_up(steps, segments), unit),
                                 FEWEST_RUNS * unit, SWM_LONGEST_SEGMENT);
    a->segments = swm_divide_up(steps, a->segment_steps);
    a->row_gap = (i32)(run / (row_step & -row_step));
    a->warps_across = swm_round_up(swm_divide_up(a->places, SWM_WARP), a->row_gap);
    /* Whichever leaves fewer of a warp's lanes idle. */
    a->warps_go_along = goes_down(pass) || swm_round_up(a->segments, SWM_WARP) * a->places <
                                               a->warps_across * SWM_WARP * a->segments;
}

/* The most items of a job that is cut into several segments. */
static int64_t most_cut_items(const swm_gpu *gpu, const swm_pass *pass, int64_t rows) {
    const int64_t steps = most_steps(pass, rows), lines = lines_for(pass, rows);
    const int64_t most =
                      swm_times(lines, swm_divide_up(steps, (int64_t)FEWEST_RUNS * run_of(pass))),
                  longest = steps > SWM_LONGEST_SEGMENT
                                ? swm_times(lines, swm_divide_up(steps, SWM_LONGEST_SEGMENT))
                                : 0;
    return swm_min(most, swm_max(2 * most_items(gpu), longest));
}

/* Scratch begins with a summary for each item. Then each fold has a part for each, and last come
 * the forward results of a zero-phase filter. This gives the end of the parts of the first `sinks`.
 */
static int64_t scratch_after(const swm_pass *pass, int64_t items, int sinks) {
    int64_t bytes = swm_round_up(swm_times(items, state_bytes(pass)), SWM_ALIGNMENT);
    for (const swm_sink *sink = pass->sinks; sink < pass->sinks + sinks; sink++)
        if (swm_folds(sink))
            bytes = swm_plus(bytes,
                             swm_round_up(swm_times(items, swm_fold_accumulator_bytes(&sink->fold)),
                                          SWM_ALIGNMENT));
    return bytes;
}

int64_t swm_cuda_scan_scratch_bytes(const swm_gpu *gpu, const swm_pass *pass, int64_t rows) {
    const swm_operator *op = operator_of(pass);
    return swm_plus(scratch_after(pass, most_cut_items(gpu, pass, rows), pass->sink_count),
                    op->scan->padding
                        ? swm_times(swm_times(lines_for(pass, rows), most_steps(pass, rows)),
                                    swm_type_bytes(op->input))
                        : 0);
}

/* ---- Launches ---- */

typedef struct launcher {
    const swm_kernel *kernel;
    const swm_variant *variant;
    swm_word *summaries;
    int64_t most_cut_items;
    swm_queue queue;
    swm_error *error;
} launcher;

static swm_status scan_items(const launcher *l, swm_function *function, swm_scan_arguments *a) {
    const swm_scan_tiling *tiling = &l->variant->scan_tiling;
    const int64_t items = !tiling->transposes || tiling->sharers > 1 ? a->lines * a->segments
                          : a->warps_go_along
                              ? a->lines * swm_round_up(a->segments, SWM_WARP)
                              : a->pass.channels * a->warps_across * SWM_WARP * a->segments;
    const swm_launch launch = {function,
                               swm_divide_up(items * tiling->sharers, tiling->threads),
                               tiling->threads,
                               tiling->shared_bytes,
                               a,
                               .waits = true};
    return swm_gpu_launch(l->kernel->backend.gpu, &launch, l->queue, l->error);
}

static swm_status chain_level(const launcher *l, swm_scan_arguments *a, int64_t joins) {
    const int64_t threads =
        joins * a->lines * (swm_type_is_complex(operator_of(l->kernel->pass)->work) ? 2 : 1);
    const swm_launch launch = {l->variant->chain_summaries,
                               swm_divide_up(threads, SWM_SCAN_THREADS), SWM_SCAN_THREADS, 0,
                               .arguments = a};
    return swm_gpu_launch(l->kernel->backend.gpu, &launch, l->queue, l->error);
}

/* Leaves the state before each segment among the summaries. */
static swm_status summarise(const launcher *l, swm_function *function, swm_scan_arguments a) {
    a.segments--;
    a.loaded.stop = swm_min(a.loaded.stop, a.segments * a.segment_steps);
    a.stored = (swm_step_range){0, 0};
    a.skipped = swm_max(a.segment_steps - swm_round_up(a.scan.memory, run_of(l->kernel->pass)), 0);
    a.ends = l->summaries + a.lines * state_bytes(l->kernel->pass) / (int64_t)sizeof(swm_word);
    a.carry_copy = l->summaries;
    a.last_end = NULL;
    SWM_TRY(scan_items(l, function, &a));
    if (a.segment_steps > a.scan.memory) return SWM_OK;
    for (a.chain_stride = 1; a.segments / a.chain_stride > 1; a.chain_stride *= SWM_CHAIN_RADIX)
        SWM_TRY(chain_level(l, &a, swm_divide_up(a.segments / a.chain_stride, SWM_CHAIN_RADIX)));
    for (a.chains_down = true; (a.chain_stride /= SWM_CHAIN_RADIX) > 0;)
        if (a.segments / a.chain_stride > SWM_CHAIN_RADIX)
            SWM_TRY(chain_level(l, &a, a.segments / a.chain_stride));
    return SWM_OK;
}

static swm_status scan_lines(const launcher *l, swm_function *function, swm_scan_arguments a,
                             bool feeds_sinks) {
    const swm_pass *pass = l->kernel->pass;
    cut_segments(l->kernel, &l->variant->scan_tiling, &a);
    if (a.segments > 1) {
        SWM_TRY(summarise(l, function, a));
        a.starts = l->summaries;
        if (a.carry) a.carry = l->summaries;
    }
    for (int i = 0; i < pass->sink_count && feeds_sinks; i++)
        if (swm_folds(&pass->sinks[i]))
            SWM_TRY(swm_share_fold(&a.pass.sinks[i], a.segments,
                                   (char *)l->summaries + scratch_after(pass, l->most_cut_items, i),
                                   l->most_cut_items, l->error));
    SWM_TRY(scan_items(l, function, &a));
    return swm_merge_parts(l->kernel, l->variant, &a.pass, l->queue, l->error);
}

static swm_status filter_both_ways(const launcher *l, const swm_job *job, swm_range results,
                                   swm_scan_arguments a) {
    const swm_pass *pass = l->kernel->pass;
    const int64_t length = goes_down(pass) ? job->records : pass->samples;
    const swm_range all = swm_padded_reach(operator_of(pass), results, length);
    a.between = (char *)job->scratch + scratch_after(pass, l->most_cut_items, pass->sink_count);
    a.between_first = results.first;
    /* Results along samples begin at 0, so each line can begin at a whole run. */
    a.between_pitch = swm_round_up(all.stop - results.first, has_leads(pass) ? run_of(pass) : 1);
    a.starts_steady = true;
    a.origin = all.first;
    a.steps = swm_range_length(all);
    a.loaded = (swm_step_range){swm_max(-all.first, 0), swm_min(all.stop, length) - all.first};
    a.stored = (swm_step_range){results.first - all.first, a.steps};
    a.first_lead = all.first;
    SWM_TRY(scan_lines(l, l->variant->scan_forwards, a, false));
    a.origin = all.stop - 1;
    a.steps = all.stop - results.first;
    a.first_lead = -all.stop;
    a.lead_step = -pass->samples;
    a.loaded = (swm_step_range){0, a.steps};
    a.stored = (swm_step_range){all.stop - results.stop, a.steps};
    return scan_lines(l, l->variant->scan_backwards, a, true);
}

swm_status swm_cuda_launch_scan(const swm_kernel *kernel, const swm_variant *variant,
                                const swm_job *job, swm_queue queue, swm_error *error) {
    const launcher l = {kernel,       variant,
                        job->scratch, most_cut_items(kernel->backend.gpu, kernel->pass, job->count),
                        queue,        error};
    const swm_pass *pass = kernel->pass;
    const swm_range results = goes_down(pass) ? (swm_range){job->first, job->first + job->count}
                                              : (swm_range){0, pass->samples};
    swm_scan_arguments a = {kernel->arguments, *operator_of(pass)->scan,
                            .places = goes_down(pass) ? pass->samples : job->count,
                            .lines = lines_for(pass, job->count)};
    a.scan.powers = kernel->powers;
    SWM_TRY(swm_aim_at_job(kernel, job, queue, &a.pass, error));
    if (a.scan.padding) return filter_both_ways(&l, job, results, a);
    a.origin = results.first;
    a.steps = swm_range_length(results);
    a.loaded = (swm_step_range){0, a.steps};
    a.stored = (swm_step_range){0, job->summarises ? 0 : a.steps};
    a.carry = results.first > 0 && !job->summarises ? job->carry : NULL;
    a.last_end = job->carry;
    a.lead_step = pass->samples;
    a.starts_steady = results.first == 0 ? a.scan.starts_steady : a.steps > a.scan.memory;
    return scan_lines(&l, variant->scan_forwards, a, !job->summarises);
}
