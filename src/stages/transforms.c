#include "stages/transforms.h"

#include "base/error.h"
#include "math/formulas.h"
#include "operators/fourier.h"
#include "system/memory.h"

cf64 *swm_spare_values(swm_call *call, int64_t count) {
    swm_script *script = call->nodes->script;
    cf64 *values =
        swm_failed(call) ? NULL : swm_allocate(swm_max(count, 1) * (int64_t)sizeof *values);
    if (!values && !swm_failed(call)) script->status = swm_out_of_memory(script->error);
    return values;
}

/* A copy that the plan keeps. A real type takes the real parts. */
static const void *kept_as(swm_call *call, const cf64 *values, int64_t count, swm_type type,
                           double gain) {
    char *const first =
        values ? swm_script_allocate(call->nodes->script, count * swm_type_bytes(type)) : NULL;
    char *to = first;
    for (int64_t i = 0; first && i < count; i++) {
        if (type == SWM_F32)
            ((f32 *)first)[i] = (f32)(values[i].re * gain);
        else if (type == SWM_F64)
            ((f64 *)first)[i] = values[i].re * gain;
        else
            to = swm_write_complex(to, type, (cf64){values[i].re * gain, values[i].im * gain});
    }
    return first;
}

/* What to multiply a transform by, so that its inverse is the circular convolution with `values`.
 * It frees those. */
static const void *spectrum_of(swm_call *call, cf64 *values, int64_t length) {
    cf64 *spare = swm_spare_values(call, length);
    const void *spectrum =
        spare
            ? kept_as(call,
                      swm_transform_table(values, spare, length, call->lowering->options->threads),
                      length, swm_type_complex(call->data.working), 1 / (double)length)
            : NULL;
    swm_free(values);
    swm_free(spare);
    return spectrum;
}

static void add_smooth(swm_call *call, swm_fourier_request r) {
    const swm_type real = call->data.working, complex = swm_type_complex(real);
    swm_transform transform = {r.length, .is_inverse = r.is_inverse};
    for (int64_t i = 0; r.weights && i < r.terms; i++)
        transform.has_complex_taps |= r.weights[i].im != 0;
    const bool stays_real = !swm_type_is_complex(swm_data_type(call)) && r.axis == SWM_SAMPLES &&
                            r.length % 2 == 0 && r.kept <= r.length / 2 + 1 && !r.is_inverse &&
                            !transform.has_complex_taps;
    swm_convert(call, stays_real ? real : complex);
    swm_add_operator(
        call,
        swm_transform_operator(
            swm_data_type(call), r.axis, swm_block_footprint(r.terms, r.kept), transform,
            kept_as(call, r.weights, r.terms, transform.has_complex_taps ? complex : real, 1)));
}

/* Bluestein's method. Since 2 j k = j^2 + k^2 - (k - j)^2, a transform is a convolution with a
 * chirp between two products with it, and a convolution can be padded to a smooth length. */
static void add_by_chirps(swm_call *call, swm_fourier_request r) {
    const swm_type type = swm_type_complex(call->data.working);
    const int64_t length = swm_next_smooth(r.terms + r.kept - 1), count = swm_max(r.terms, r.kept);
    cf64 *chirp = swm_spare_values(call, count), *taps = swm_spare_values(call, length);
    swm_roots roots;
    swm_open_roots(&roots, 2 * r.length);
    for (int64_t j = 0, square = 0; taps && j < count; j++) {
        const cf64 root = swm_root(&roots, square);
        chirp[j] = r.is_inverse ? swm_conj_cf64(root, 0, 0) : root;
        if (j < r.kept) taps[j] = swm_conj_cf64(chirp[j], 0, 0);
        if (j < r.terms && j > 0) taps[length - j] = swm_conj_cf64(chirp[j], 0, 0);
        square += 2 * j + 1;
        if (square >= 2 * r.length) square -= 2 * r.length;
    }
    const void *spectrum = spectrum_of(call, taps, length);
    const void *after = kept_as(call, chirp, r.kept, type, 1);
    for (int64_t j = 0; chirp && r.weights && j < r.terms; j++)
        chirp[j] = swm_multiply_cf64(chirp[j], r.weights[j], chirp[j]);
    swm_convert(call, type);
    swm_add_operator(call,
                     swm_transform_operator(type, r.axis, swm_block_footprint(r.terms, length),
                                            (swm_transform){length, .has_complex_taps = true},
                                            kept_as(call, chirp, r.terms, type, 1)));
    swm_add_operator(call, swm_transform_operator(
                               type, r.axis, swm_block_footprint(length, r.kept),
                               (swm_transform){length, true, true, .after = after}, spectrum));
    swm_free(chirp);
}

void swm_add_transform(swm_call *call, swm_fourier_request request) {
    if (swm_failed(call)) return;
    (swm_is_smooth(request.length) ? add_smooth : add_by_chirps)(call, request);
}

swm_operator swm_fast_fir(swm_call *call, int axis, swm_footprint footprint, const double *taps) {
    /* Longer blocks waste less on their overlap, but leave the caches, and spread a NaN further. */
    enum { SHORTEST = 256, CACHED = 4096 };
    const int64_t terms = footprint.terms, along = swm_length(call, axis);
    int64_t length = SHORTEST;
    while (length < (length < CACHED ? 8 : 2) * terms &&
           (along == SWM_UNKNOWN || length < along + terms))
        length *= 2;
    while (length < terms) length *= 2;
    cf64 *values = swm_spare_values(call, length);
    for (int64_t k = 0; values && k < terms; k++) values[k].re = taps[terms - 1 - k];
    const void *direct = swm_vector_as(call->nodes->script, (swm_binding){"", SWM_F64, terms, taps},
                                       call->data.working);
    return swm_convolution_operator(
        swm_float_type(call), axis, footprint,
        (swm_transform){length, .after = spectrum_of(call, values, length), .direct = direct});
}
