/* Long filters. Eight vectors of results hide the delay of a multiply-add, and each vector that is
 * loaded serves four of them. */
#include "cpu/kernels/vectors.h"

enum { RESULTS = SWM_FILTER_LINES, SHARED = 4 };

#define EACH_RESULT(r) _Pragma("GCC unroll 8") for (int r = 0; r < RESULTS; r++)
#define EACH_LINE(l) _Pragma("GCC unroll 11") for (int l = 0; l < RESULTS + SHARED - 1; l++)

#define FILTER(F, ...)                                                                             \
    typedef F F##_values __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(F))));           \
    /* Adds the terms of `weights`[0], [`spacing`] and so on, which lie a line apart. */           \
    INLINE void add_shared_##F(F##_values *sums, const char *x, int64_t pitch, const F *weights,   \
                               int64_t spacing) {                                                  \
        F own[SHARED];                                                                             \
        EACH_OF_FOUR (k) own[k] = weights[k * spacing];                                            \
        EACH_LINE(l) {                                                                             \
            const F##_values line = *(const F##_values *)(x + l * pitch);                          \
            EACH_OF_FOUR (k)                                                                       \
                if (l >= k && l - k < RESULTS) sums[l - k] += own[k] * line;                       \
        }                                                                                          \
    }                                                                                              \
    /* For a vector of each of RESULTS lines. */                                                   \
    INLINE void add_terms_##F(const swm_filtering *f, char *y, const char *x, int64_t term) {      \
        const int64_t stop = swm_min(term + SWM_FILTER_PIECE, f->terms), spacing = f->spacing;     \
        const F *weights = f->weights;                                                             \
        const bool continues = f->continues || term > 0;                                           \
        F##_values sums[RESULTS];                                                                  \
        EACH_RESULT(r) sums[r] = (F##_values){0};                                                  \
        for (; spacing && term + SHARED * spacing <= stop; term += (SHARED - 1) * spacing)         \
            for (const int64_t next = term + spacing; term < next; term++)                         \
                add_shared_##F(sums, x + term * f->term_pitch, f->pitch, weights + term, spacing); \
        for (; term < stop; term++) EACH_RESULT(r)                                                 \
        sums[r] += weights[term] * *(const F##_values *)(x + term * f->term_pitch + r * f->pitch); \
        if (continues) EACH_RESULT(r) sums[r] += *(F##_values *)(y + r * f->out_pitch);            \
        EACH_RESULT(r) * (F##_values *)(y + r * f->out_pitch) = sums[r];                           \
    }                                                                                              \
    static void filter_##F(const swm_filtering *filter, swm_prefetcher *restrict ahead) {          \
        const swm_filtering f = *filter;                                                           \
        for (int64_t at = 0; at < f.bytes; at += VECTOR_BYTES)                                     \
            for (int64_t line = 0; line < f.lines; line += RESULTS)                                \
                for (int64_t term = 0; term < f.terms; term += SWM_FILTER_PIECE) {                 \
                    swm_prefetch(ahead, 4 * swm_min(f.terms - term, SWM_FILTER_PIECE));            \
                    add_terms_##F(&f, f.out + line * f.out_pitch + at, f.in + line * f.pitch + at, \
                                  term);                                                           \
                }                                                                                  \
    }
SWM_FLOATS(FILTER, )

const swm_filter_loops TABLE(filters) = {{[SWM_F32] = filter_f32, [SWM_F64] = filter_f64}};
