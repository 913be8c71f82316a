// Where the generated chains of formulas find their operands.
#pragma once

#include "cuda/kernels/values.cuh"
#include "math/formulas.h"

struct Operands {
    const swm_pass_arguments &arguments;
    i64 sample;
    i64 baseline; // which of the job's

    template <class T> DEVICE T a(int op) const { return same_bytes<T>(arguments.ops[op].a); }
    template <class T> DEVICE T b(int op) const { return same_bytes<T>(arguments.ops[op].b); }

    template <class T> DEVICE T of_sample(int op) const {
        return load<T>((const T *)arguments.ops[op].vector + sample);
    }

    template <class T> DEVICE auto mean() const {
        typedef Either<IS_COMPLEX<T>, cf64, f64> Mean;
        return load<Mean, 8>((const Mean *)arguments.baselines + baseline);
    }

    template <class T> DEVICE T high_of_record() const { return converted<T>(mean<T>()); }

    template <class T> DEVICE T low_of_record() const {
        if constexpr (IS_SAME<T, f32>) return swm_low_part(mean<T>());
        if constexpr (IS_SAME<T, cf32>)
            return T{swm_low_part(mean<T>().re), swm_low_part(mean<T>().im)};
        return T{};
    }
};
