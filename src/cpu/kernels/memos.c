/* Loops for a window's memo: see operators/memos.h. */
#include "cpu/kernels/vectors.h"

#define MEMO(JOIN, T, WIDE)                                                                        \
    static void JOIN##_extend_##T(void *out, const void *from, const void *line, int64_t count) {  \
        WIDE *y = out;                                                                             \
        const WIDE *before = from;                                                                 \
        const T *x = line;                                                                         \
        if (before)                                                                                \
            EACH (i, count) y[i] = JOIN##_##WIDE(before[i], (WIDE)x[i]);                           \
        else                                                                                       \
            EACH (i, count) y[i] = (WIDE)x[i];                                                     \
    }                                                                                              \
    static void JOIN##_step_##T(void *restrict out, const swm_memo_step *step, int64_t count) {    \
        T *y = out;                                                                                \
        WIDE *prefix = step->prefix;                                                               \
        const WIDE *suffix = step->suffix;                                                         \
        const T *x = step->line;                                                                   \
        const WIDE gain = sizeof(WIDE) > sizeof(T) ? (WIDE)step->gain : 1;                         \
        if (step->opens)                                                                           \
            EACH (i, count) y[i] = (T)(JOIN##_##WIDE(suffix[i], prefix[i] = (WIDE)x[i]) * gain);   \
        else                                                                                       \
            EACH (i, count) {                                                                      \
                prefix[i] = JOIN##_##WIDE(prefix[i], (WIDE)x[i]);                                  \
                y[i] = (T)(JOIN##_##WIDE(suffix[i], prefix[i]) * gain);                            \
            }                                                                                      \
    }
#define EXTREMES(T, ...) MEMO(min, T, T) MEMO(max, T, T)
SWM_REALS(EXTREMES, )
MEMO(sum, i32, i32)
MEMO(sum, i64, i64)
MEMO(sum, f32, f64)
MEMO(sum, f64, f64)

#define ENTRY(T, JOIN) [TYPE_##T] = {JOIN##_extend_##T, JOIN##_step_##T},

const swm_memo_loops TABLE(memos) = {
    {[SWM_SUM] = {ENTRY(i32, sum) ENTRY(i64, sum) SWM_FLOATS(ENTRY, sum)},
     [SWM_MIN] = {SWM_REALS(ENTRY, min)},
     [SWM_MAX] = {SWM_REALS(ENTRY, max)}}};
