// Copies lines whose values lie apart, so that each line's values adjoin: see cuda/rearranging.h.
// generated.cuh gives VALUE_BYTES and the threads' arrangement. LINES neighbouring threads take
// neighbouring lines, so a warp's narrow loads use whole sectors, and ACROSS of them share a line.
#include "cuda/kernels/values.cuh"
#include "generated.cuh"

typedef Unit<VALUE_BYTES> Value;
constexpr int WIDTH = 16 / VALUE_BYTES, RUNS = SWM_REARRANGED_RUNS;

KERNEL(rearrange, SWM_THREADS, 4, swm_rearranging_arguments) {
    follow_earlier_kernel();
    const swm_rearranging_arguments &a = arguments;
    const u64 thread = (u64)blockIdx.x * SWM_THREADS + threadIdx.x,
              tile = thread / (LINES * ACROSS), stretch = tile / a.line_sets;
    const u64 line = (tile - stretch * a.line_sets) * LINES + thread % LINES,
              outer = line / a.inner_lines;
    const i64 first = (stretch * RUNS * ACROSS + thread / LINES % ACROSS) * WIDTH;
    if ((i64)line >= a.lines) return;
    const int left = (int)clamped(a.length - first, 0, RUNS * ACROSS * WIDTH);
    const char *const from = a.from + (i64)outer * a.outer_stride +
                             (i64)(line - outer * a.inner_lines) * a.inner_stride +
                             first * a.stride;
    Pending<Value, VALUE_BYTES, SWM_CACHE_WHOLE_LINE> loads[RUNS][WIDTH];
    EACH (r, RUNS) {
        Walker<> values = {from + r * ACROSS * WIDTH * a.stride, a.stride};
        EACH (v, WIDTH) loads[r][v].start(values.next(), r * ACROSS * WIDTH + v < left);
    }
    char *const to = a.to + line * a.pitch + first * VALUE_BYTES;
    EACH (r, RUNS) {
        Run<Value, WIDTH> run;
        EACH (v, WIDTH) run[v] = loads[r][v].value();
        store_if<16>(r * ACROSS * WIDTH < left, to + r * ACROSS * 16, run);
    }
}
