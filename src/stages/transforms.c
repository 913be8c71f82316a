#include "stages/transforms.h"

#include "base/error.h"
#include "base/pool.h"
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

/* Zeros that the plan keeps. */
static char *new_table(swm_call *call, int64_t count, swm_type type) {
    return swm_script_allocate(call->nodes->script,
                               count * swm_type_bytes(type) + SWM_TABLE_SPARE_BYTES);
}

/* A real type takes the real parts. */
static const void *kept_as(swm_call *call, const cf64 *values, int64_t count, swm_type type) {
    char *const table = values ? new_table(call, count, type) : NULL;
    for (int64_t i = 0; table && i < count; i++) {
        if (type == SWM_F32)
            ((f32 *)table)[i] = (f32)values[i].re;
        else if (type == SWM_F64)
            ((f64 *)table)[i] = values[i].re;
        else
            swm_write_complex(table + i * swm_type_bytes(type), type, values[i]);
    }
    return table;
}

/* Turns taps, divided by the length, into what to multiply a transform by so that its inverse is
 * the circular convolution with them. */
static void make_spectrum(swm_call *call, char *taps, int64_t length) {
    const swm_type type = swm_type_complex(call->data.working);
    cf64 *spare = swm_spare_values(call, type == SWM_CF64 ? length : (length + 1) / 2);
    if (spare) swm_transform_table(taps, spare, type, length, call->lowering->options->threads);
    swm_free(spare);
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
        call, swm_transform_operator(
                  swm_data_type(call), r.axis, swm_block_footprint(r.terms, r.kept), transform,
                  kept_as(call, r.weights, r.terms, transform.has_complex_taps ? complex : real)));
}

/* Bluestein's method. Since 2 j k = j^2 + k^2 - (k - j)^2, a transform is a convolution with a
 * chirp between two products with it, and a convolution can be padded to a smooth length. */
typedef struct chirps {
    swm_fourier_request request;
    swm_type type;
    int64_t padded;
    char *before, *taps, *after;
    swm_roots roots;
} chirps;

enum { CHIRP_STRETCH = 1 << 16 };

static void write_chirps(void *context, int64_t stretch, int worker) {
    (void)worker;
    const chirps *c = context;
    const swm_fourier_request *r = &c->request;
    const int64_t size = swm_type_bytes(c->type), first = stretch * CHIRP_STRETCH,
                  stop = swm_min(first + CHIRP_STRETCH, swm_max(r->terms, r->kept));
    const double gain = 1 / (double)c->padded;
    for (int64_t j = first, square = first * first % (2 * r->length); j < stop; j++) {
        const cf64 root = swm_root(&c->roots, square),
                   chirp = r->is_inverse ? swm_conj_cf64(root, 0, 0) : root,
                   tap = {chirp.re * gain, -chirp.im * gain};
        if (j < r->kept) {
            swm_write_complex(c->taps + j * size, c->type, tap);
            swm_write_complex(c->after + j * size, c->type, chirp);
        }
        if (j < r->terms && j > 0)
            swm_write_complex(c->taps + (c->padded - j) * size, c->type, tap);
        if (j < r->terms)
            swm_write_complex(c->before + j * size, c->type,
                              r->weights ? swm_multiply_cf64(chirp, r->weights[j], chirp) : chirp);
        square += 2 * j + 1;
        if (square >= 2 * r->length) square -= 2 * r->length;
    }
}

static void add_by_chirps(swm_call *call, swm_fourier_request r) {
    const swm_type type = swm_type_complex(call->data.working);
    const int64_t length = swm_next_smooth(r.terms + r.kept - 1);
    chirps c = {r, type, .padded = length};
    c.before = new_table(call, r.terms, type);
    c.taps = new_table(call, length, type);
    c.after = new_table(call, r.kept, type);
    if (swm_failed(call)) return;
    swm_open_roots(&c.roots, 2 * r.length);
    swm_parallel(call->lowering->options->threads,
                 swm_divide_up(swm_max(r.terms, r.kept), CHIRP_STRETCH), write_chirps, &c);
    make_spectrum(call, c.taps, length);
    swm_convert(call, type);
    swm_add_operator(
        call, swm_transform_operator(type, r.axis, swm_block_footprint(r.terms, length),
                                     (swm_transform){length, .has_complex_taps = true}, c.before));
    swm_add_operator(call, swm_transform_operator(
                               type, r.axis, swm_block_footprint(length, r.kept),
                               (swm_transform){length, true, true, .after = c.after}, c.taps));
}

void swm_add_transform(swm_call *call, swm_fourier_request request) {
    if (swm_failed(call)) return;
    (swm_is_smooth(request.length) ? add_smooth : add_by_chirps)(call, request);
}

/* Longer blocks waste less on their overlap, but leave the caches, and spread a NaN further. Along
 * records, several have to fit side by side. */
static int64_t block_length(int axis, int64_t terms, int64_t along) {
    enum { SHORTEST = 256, CACHED = 4096 };
    int64_t length = SHORTEST;
    for (; along == SWM_UNKNOWN || length < along + terms; length *= 2) {
        const int filters = axis == SWM_RECORDS ? 4 : length < CACHED ? 8 : 2;
        if (length >= filters * terms) break;
    }
    while (length < terms) length *= 2;
    return length;
}

swm_operator swm_fast_fir(swm_call *call, int axis, swm_footprint footprint, const double *taps) {
    const int64_t terms = footprint.terms,
                  length = block_length(axis, terms, swm_length(call, axis));
    const swm_type type = swm_type_complex(call->data.working);
    char *const spectrum = new_table(call, length, type);
    for (int64_t k = 0; spectrum && k < terms; k++)
        swm_write_complex(spectrum + k * swm_type_bytes(type), type,
                          (cf64){taps[terms - 1 - k] / (double)length, 0});
    make_spectrum(call, spectrum, length);
    const void *direct = swm_vector_as(call->nodes->script, (swm_binding){"", SWM_F64, terms, taps},
                                       call->data.working);
    return swm_convolution_operator(swm_float_type(call), axis, footprint,
                                    (swm_transform){length, .after = spectrum, .direct = direct});
}
