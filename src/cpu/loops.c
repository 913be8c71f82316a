/* Chooses the instruction set. */
#include "cpu/kernels/loops.h"

#include "base/files.h"

#include <string.h>

#define INSTRUCTION_SET(set, name)                                                                 \
    extern const swm_pointwise_loops swm_pointwise_##set;                                          \
    extern const swm_bin_loops swm_bins_##set;                                                     \
    extern const swm_line_loops swm_lines_##set;                                                   \
    extern const swm_filter_loops swm_filters_##set;                                               \
    extern const swm_memo_loops swm_memos_##set;                                                   \
    extern const swm_run_loops swm_runs_##set;                                                     \
    extern const swm_move_loops swm_moves_##set;                                                   \
    extern const swm_variety_loops swm_variety_##set;                                              \
    extern const swm_class_loops swm_classes_##set;                                                \
    extern const swm_fourier_loops swm_fourier_f32_##set, swm_fourier_f64_##set;                   \
    extern const swm_scan_loops swm_scans_##set;                                                   \
    extern const swm_median_loops swm_medians_f32_##set, swm_medians_f64_##set;                    \
    static const swm_loops set = {name,                                                            \
                                  &swm_pointwise_##set,                                            \
                                  &swm_bins_##set,                                                 \
                                  &swm_lines_##set,                                                \
                                  &swm_filters_##set,                                              \
                                  &swm_memos_##set,                                                \
                                  &swm_runs_##set,                                                 \
                                  &swm_moves_##set,                                                \
                                  &swm_variety_##set,                                              \
                                  &swm_classes_##set,                                              \
                                  &swm_fourier_f32_##set,                                          \
                                  &swm_fourier_f64_##set,                                          \
                                  &swm_scans_##set,                                                \
                                  &swm_medians_f32_##set,                                          \
                                  &swm_medians_f64_##set}

#if defined(__x86_64__)
INSTRUCTION_SET(baseline, "SSE2");
INSTRUCTION_SET(avx2, "AVX2");
INSTRUCTION_SET(avx512, "AVX-512");

static bool is_capped_at(const char *name) {
    const char *cap = swm_variable("SWEEPMILL_CPU");
    return cap && strcmp(cap, name) == 0;
}

const swm_loops *swm_cpu_loops(void) {
    __builtin_cpu_init();
    const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    const bool has_avx512 = __builtin_cpu_supports("avx512bw") &&
                            __builtin_cpu_supports("avx512dq") &&
                            __builtin_cpu_supports("avx512vl");
    if (!has_avx2 || is_capped_at("baseline")) return &baseline;
    return !has_avx512 || is_capped_at("avx2") ? &avx2 : &avx512;
}

/* Measured on Zen 3. Intel's cores gain from the hints. */
bool swm_cpu_fetches_best_alone(void) {
    __builtin_cpu_init();
    return __builtin_cpu_is("amd") && !__builtin_cpu_supports("avx512f");
}
#else
#if defined(__aarch64__)
INSTRUCTION_SET(baseline, "NEON");
#else
INSTRUCTION_SET(baseline, "portable C");
#endif

const swm_loops *swm_cpu_loops(void) { return &baseline; }
bool swm_cpu_fetches_best_alone(void) { return false; }
#endif
