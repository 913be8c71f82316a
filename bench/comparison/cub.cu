// CUB's reductions, for ctypes. As in CUB, a call with no scratch only says how much it needs.
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>

template <class T> struct times {
    T factor;
    __host__ __device__ T operator()(T value) const { return value * factor; }
};

static auto record_starts(int samples) {
    return thrust::make_transform_iterator(thrust::make_counting_iterator(0), times<int>{samples});
}

#define REDUCTION(NAME, IN, OUT)                                                                   \
    extern "C" int NAME(void *scratch, size_t *bytes, const IN *x, OUT *out, int records,          \
                        int samples)

#define ALONG_SAMPLES(NAME, ALGORITHM, IN, OUT)                                                    \
    REDUCTION(NAME, IN, OUT) {                                                                     \
        const auto starts = record_starts(samples);                                                \
        return cub::DeviceSegmentedReduce::ALGORITHM(scratch, *bytes, x, out, records, starts,     \
                                                     starts + 1);                                  \
    }

template <class T> using indexed = cub::KeyValuePair<int, T>;

ALONG_SAMPLES(max_i16, Max, short, short)
ALONG_SAMPLES(max_f32, Max, float, float)
ALONG_SAMPLES(argmax_i16, ArgMax, short, indexed<short>)
ALONG_SAMPLES(argmax_f32, ArgMax, float, indexed<float>)

REDUCTION(mean_f32, float, float) {
    const int count = records * samples;
    const auto mean = thrust::make_transform_output_iterator(out, times<float>{1.0f / count});
    return cub::DeviceReduce::Sum(scratch, *bytes, x, mean, count);
}

extern "C" int version() { return CUB_VERSION; }
