/* Chooses how a histogram finds a value's counter, and where its counters lie: see
 * kernels/histograms.cuh. */
#include "cuda/tiling.h"
#include "cuda/traits.h"

#include <math.h>

enum {
    FEW_COUNTERS = 4096,
    MOST_SLICES = 16, /* with more, atomic additions in global memory are quicker */
    COUNTER_UNIT = 32
};

/* Whether rounding moves neither a guess nor an edge by as much as a quarter of a bin. */
static bool has_wide_bins(const swm_bins *bins) {
    const double furthest = fmax(fabs(bins->low), fabs(bins->high));
    if (!bins->is_f32) return furthest < 0x1p40 * bins->width;
    return furthest < 0x1p19 * bins->width && furthest < 0x1p100 && bins->width > 0x1p-100;
}

static bool has_f32_steps(const swm_bins *bins) {
    for (i32 k = 0; k < bins->count; k++)
        if (fmaf((f32)k, (f32)bins->width, (f32)bins->low) != (f32)swm_bin_edge(*bins, k))
            return false;
    return true;
}

/* Integers share a counter in the longest aligned runs that no edge cuts. False if that takes too
 * many counters. */
static bool map_integers(const swm_sink *sink, swm_counter_map *map) {
    const swm_type type = sink->input;
    if (!swm_type_is_integer(type) || type == SWM_I64) return false;
    const double values = ldexp(1, swm_type_bits(type)),
                 least = type == SWM_I8 || type == SWM_I16 || type == SWM_I32 ? -values / 2 : 0;
    const double lowest = fmax(ceil(sink->bins.low), least),
                 highest = fmin(floor(sink->bins.high), least + values - 1);
    if (highest < lowest || sink->bins.count > MOST_SLICES << 14) return false;
    u32 cuts = 1U << 31;
    for (i32 k = 1; k < sink->bins.count && !(cuts & 1); k++) {
        const double first = ceil(swm_bin_edge(sink->bins, k));
        if (first > lowest && first <= highest) cuts |= (u32)(first - lowest);
    }
    const u32 span = (u32)(highest - lowest), shift = (u32)__builtin_ctz(cuts);
    if (span >> shift > swm_max(sink->bins.count, FEW_COUNTERS)) return false;
    *map = (swm_counter_map){(u32)(i64)lowest, span, shift, (span >> shift) + 1};
    return true;
}

static swm_counting by_edges(const swm_pass *pass, const swm_sink *sink) {
    const bool has_pairs = sink->record_bins.count > 0;
    const swm_bins *other = has_pairs ? &sink->record_bins : &sink->bins;
    const int64_t counters = swm_sink_counts(sink) / (sink->counts_peaks ? 1 : pass->channels);
    const bool is_f32 = swm_type_real(sink->input) == SWM_F32 && sink->bins.is_f32 && other->is_f32;
    return (swm_counting){!has_wide_bins(&sink->bins) || !has_wide_bins(other) ? SWM_BIN_BY_SEARCH
                          : is_f32                                             ? SWM_BIN_BY_F32_EDGE
                                   : SWM_BIN_BY_F64_EDGE,
                          .map.outside = (u32)swm_min(counters, UINT32_MAX - 1)};
}

/* The bytes that a block can have beside those used, if so many are to fit a multiprocessor. */
static int64_t room_beside(const swm_gpu *gpu, int used, int blocks) {
    return swm_min(gpu->shared_bytes_per_multiprocessor / blocks - 1024,
                   gpu->shared_bytes_per_block) -
           used;
}

static swm_counting choose(const swm_gpu *gpu, const swm_pass *pass, const swm_sink *sink,
                           int sharers, swm_tiling *tiling) {
    swm_counting counting = by_edges(pass, sink);
    const swm_counting in_global_memory = counting;
    if (swm_counts_bytes(pass) &&
        room_beside(gpu, tiling->shared_bytes, 1) >= (int64_t)sizeof(u32[SWM_BYTE_COUNTERS]))
        return (swm_counting){SWM_BIN_BY_BYTE, .counters = SWM_BYTE_COUNTERS / tiling->teams};
    if (map_integers(sink, &counting.map)) counting.binning = SWM_BIN_BY_VALUE;
    const int64_t needed = swm_round_up((int64_t)counting.map.outside + 1, COUNTER_UNIT);
    int64_t room = 0;
    for (int blocks = 2; blocks > 0 && room < swm_min(needed, INT64_C(2) * FEW_COUNTERS); blocks--)
        room = room_beside(gpu, tiling->shared_bytes, blocks) / sharers / tiling->teams /
               (int)sizeof(u32) / COUNTER_UNIT * COUNTER_UNIT;
    if (room <= 0 || needed > room * (pass->sink_count == 1 ? MOST_SLICES : 1))
        return in_global_memory;
    if (counting.binning == SWM_BIN_BY_F32_EDGE && !sink->record_bins.count &&
        has_f32_steps(&sink->bins))
        counting.binning = SWM_BIN_BY_F32_STEP;
    const int64_t slices = swm_divide_up(needed, room);
    tiling->slices *= (int)slices;
    counting.counters = (int)swm_round_up(swm_divide_up(needed, slices), COUNTER_UNIT);
    return counting;
}

bool swm_counts_bytes(const swm_pass *pass) {
    const swm_type input = pass->inputs[0].encoding;
    const swm_sink *sink = &pass->sinks[0];
    return (input == SWM_U8 || input == SWM_I8) && pass->input_count == 1 &&
           pass->operator_count + pass->row_fold_count == 0 && pass->sink_count == 1 &&
           sink->kind == SWM_SINK_HISTOGRAM && sink->record_bins.count == 0 &&
           sink->expression.count == 0 && !swm_pass_varies(pass, SWM_RECORDS) &&
           !swm_pass_varies(pass, SWM_SAMPLES);
}

int64_t swm_counters_needed(const swm_pass *pass, const swm_sink *sink) {
    if (swm_counts_bytes(pass)) return 0; /* teams share those */
    swm_counter_map map = by_edges(pass, sink).map;
    map_integers(sink, &map);
    return map.outside;
}

void swm_place_counters(const swm_gpu *gpu, const swm_pass *pass, swm_tiling *tiling) {
    int left = 0, earlier = 0;
    for (int i = 0; i < pass->sink_count; i++) left += pass->sinks[i].kind == SWM_SINK_HISTOGRAM;
    tiling->slices = 1;
    for (int i = 0; i < pass->sink_count && left > 0; i++) {
        if (pass->sinks[i].kind != SWM_SINK_HISTOGRAM) continue;
        swm_counting *counting = &tiling->counting[i];
        *counting = choose(gpu, pass, &pass->sinks[i], left--, tiling);
        const int bytes = counting->counters * tiling->teams * (int)sizeof(u32);
        counting->at =
            tiling->teams > 1 ? tiling->teams * tiling->team_bytes + earlier : tiling->staging_at;
        earlier += bytes;
        tiling->staging_at += bytes;
        tiling->shared_bytes += bytes;
    }
}
