// For the kernels that have no tiles, and take one value at a time through the expressions.
#pragma once

#include "generated.cuh"

// Where the spot's record of the main input begins.
DEVICE const char *record_of(const Spot<SWM_EDGE_VALID> &k) {
    const swm_input_arguments &input = k.arguments.inputs[0];
    return plane_start<Input0>(input, 0, k.channel) +
           (k.row - input.first_record) * input.record_stride;
}

template <class E, class T> DEVICE auto evaluated(T x, const Spot<SWM_EDGE_VALID> &k) {
    typename E::template Loads<1> sides;
    sides.start(k);
    return E::of(Run<T, 1>{{x}}, sides, k)[0];
}

template <class S, class T>
DEVICE void store_value(const swm_pass_arguments &arguments, char *to, T x, u32 is_wanted) {
    const swm_sink_arguments &sink = arguments.sinks[S::INDEX];
    store_if<LEAST<sizeof(T), S::ALIGNMENT>>(is_wanted, to, x);
    if constexpr (S::FEEDS_PEAKS) {
        const i64 at = (T *)to - (T *)sink.result;
        if (is_wanted && sink.store.marks && (f64)x >= sink.store.release)
            atomic_or(sink.store.marks + (at >> 5), 1U << (at & 31));
    }
}
