#include "cuda/medians.h"

#include "base/error.h"
#include "base/memory.h"
#include "operators/network.h"

enum {
    /* What a block of count_digits reads, and the least of each line. More would leave few lines
       too few blocks; less would not repay adding up the blocks' counts. */
    COUNTED_TERMS = 32768,
    FEWEST_COUNTED_TERMS = 4096
};

static bool takes_launches(const swm_variant *variant) {
    return variant->tiling.median_method == SWM_MEDIAN_LAUNCHES;
}

/* Whether the terms lie down columns, and the channels nearer than those. */
static bool counts_channels_first(const swm_pass *pass, const swm_access *access) {
    return pass->inputs[0].is_transposed && access->near != SWM_NEAR_SAMPLES &&
           access->near != SWM_NEAR_RECORDS;
}

/* Where neighbouring results adjoin in memory, and not their terms, a block counts several. */
static int counted_lines(const swm_pass *pass, const swm_access *access) {
    const bool has_near_rows =
        access->near == SWM_NEAR_RECORDS || counts_channels_first(pass, access);
    const int64_t neighbours = swm_median_of(pass)->axes == SWM_AXIS_CHANNELS ? pass->row_samples
                               : !has_near_rows                               ? 1
                               : pass->rows == SWM_UNKNOWN                    ? SWM_WARP
                                                           : swm_times(pass->rows, pass->channels);
    return (int)swm_power_above(swm_min(neighbours, SWM_WARP));
}

static int counted_terms(int lines) {
    return (int)swm_max(COUNTED_TERMS / lines, FEWEST_COUNTED_TERMS);
}

static int counting_bytes(int lines) { return lines * SWM_DIGITS * (int)sizeof(u32); }

/* ---- The header ---- */

static void add_network(swm_writer *w, const swm_operator *op, int results) {
    swm_network *network = swm_median_network(op, results);
    if (!network) {
        w->text->failed = true;
        return;
    }
    swm_add_int(w, "SLOTS", network->slots);
    swm_add_int(w, "RANKS", network->ranks);
    swm_text_add(w->text, "#define EXCHANGES(X)");
    for (const swm_exchange *e = network->exchanges; e < network->exchanges + network->count; e++)
        swm_text_add(w->text, " X(%d, %d, %d, %d)", e->a, e->b, e->lesser, e->greater);
    swm_text_add(w->text, "\n#define MIDDLES(X)");
    for (int i = 0; i < results * network->ranks; i++)
        swm_text_add(w->text, " X(%d)", network->middles[i]);
    swm_text_add(w->text, "\n");
    swm_free(network);
}

void swm_add_median(swm_writer *w, const swm_access *access, const swm_tiling *tiling) {
    const swm_operator *op = swm_median_of(w->pass);
    if (!op) return;
    const swm_median_method method = tiling->median_method;
    swm_text_add(w->text, "#define HAS_MEDIAN\nstruct Median {\n");
    swm_add_enum(w, "swm_median_method", "METHOD", method);
    swm_add_type(w, "Value", op->work);
    swm_add_type(w, "Counted", swm_counted_type(w->pass));
    swm_add_bool(w, "SKIPS_NAN", op->skips_nan);
    swm_add_bool(w, "GOES_DOWN", op->axes == SWM_AXIS_RECORDS);
    swm_add_bool(w, "GOES_ACROSS", op->axes == SWM_AXIS_SAMPLES);
    swm_add_int(w, "TERMS", method <= SWM_MEDIAN_WAVELET ? (int)op->footprint.terms : 0);
    swm_add_int(w, "RUN", swm_median_run(op, tiling));
    if (method <= SWM_MEDIAN_LONE_NETWORK) {
        add_network(w, op, swm_median_run(op, tiling));
    } else if (method == SWM_MEDIAN_LAUNCHES) {
        swm_add_int(w, "LINES", counted_lines(w->pass, access));
        swm_add_int(w, "PIECE", counted_terms(counted_lines(w->pass, access)));
        swm_add_bool(w, "CHANNELS_FIRST", counts_channels_first(w->pass, access));
        swm_text_add(w->text, "#define COUNTS_DIGITS\n");
    } else {
        swm_add_int(w, "KEYS", swm_median_keys(op, tiling));
    }
    swm_text_add(w->text, "};\n");
}

/* ---- Selection in launches ---- */

swm_status swm_find_digit_functions(const swm_kernel *kernel, swm_module *module,
                                    swm_variant *variant, swm_error *error) {
    swm_gpu *gpu = kernel->backend.gpu;
    if (!takes_launches(variant)) return SWM_OK;
    SWM_TRY(swm_module_function(gpu, module, "count_digits", SWM_THREADS,
                                counting_bytes(counted_lines(kernel->pass, &variant->access)),
                                &variant->count_digits, NULL, error));
    return swm_module_function(gpu, module, "choose_digit", SWM_THREADS, 0, &variant->choose_digit,
                               NULL, error);
}

int64_t swm_selection_bytes(const swm_pass *pass, int64_t rows) {
    const swm_operator *op = swm_median_of(pass);
    if (!op || swm_median_method_of(op) != SWM_MEDIAN_LAUNCHES) return 0;
    return swm_times(rows, pass->channels * pass->row_samples * (int64_t)sizeof(swm_selection));
}

swm_status swm_select_by_launches(const swm_kernel *kernel, const swm_variant *variant,
                                  swm_pass_arguments *arguments, char *scratch, swm_queue queue,
                                  swm_error *error) {
    const swm_pass *pass = kernel->pass;
    if (!takes_launches(variant)) return SWM_OK;
    swm_gpu *gpu = kernel->backend.gpu;
    swm_median_arguments *a = &arguments->median;
    const int64_t bytes = swm_selection_bytes(pass, arguments->stop_row - arguments->first_row);
    const int lines = counted_lines(pass, &variant->access);
    a->selections = (swm_selection *)scratch;
    a->results = bytes / (int64_t)sizeof(swm_selection);
    const swm_launch count = {variant->count_digits,
                              swm_divide_up(a->results, lines) *
                                  swm_divide_up(a->terms, counted_terms(lines)),
                              SWM_THREADS, counting_bytes(lines), .arguments = arguments};
    const swm_launch choose = {variant->choose_digit,
                               swm_divide_up(a->results, SWM_THREADS / SWM_WARP), SWM_THREADS, 0,
                               .arguments = arguments};
    SWM_TRY(swm_gpu_clear(gpu, scratch, bytes, queue, error));
    const int bits = swm_type_bits(swm_median_of(pass)->work);
    for (a->shift = bits - SWM_DIGIT_BITS; a->shift >= bits - swm_type_bits(swm_counted_type(pass));
         a->shift -= SWM_DIGIT_BITS) {
        SWM_TRY(swm_gpu_launch(gpu, &count, queue, error));
        SWM_TRY(swm_gpu_launch(gpu, &choose, queue, error));
    }
    return SWM_OK;
}
