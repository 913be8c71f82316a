/* Records are made on the GPU, summed by a stream, and handed to a kernel of ours. Nothing crosses
 * to the host, and one CUDA stream keeps all of it in order. */
#include <sweepmill.h>

#include <cstdio>
#include <cstdlib>

constexpr int SAMPLES = 4096, RECORDS = 64, BUFFERS = 50, GROUP = 8, LEVEL = 1000;
constexpr int NO_GPU = 77;

static swm_error error;

static void check(swm_status status) {
    if (status == SWM_OK) return;
    std::fprintf(stderr, "user_kernel: %s\n", error.message);
    std::exit(1);
}

static void check(cudaError_t status) {
    if (status == cudaSuccess) return;
    std::fprintf(stderr, "user_kernel: %s\n", cudaGetErrorString(status));
    std::exit(1);
}

/* Stands in for a card that writes to the GPU: the first `pulses` samples of each record are high.
 */
__global__ void digitize(short *records, int pulses) {
    for (int s = threadIdx.x; s < SAMPLES; s += blockDim.x)
        records[blockIdx.x * SAMPLES + s] = s < pulses ? 200 : 3;
}

__global__ void count_hits(const float *sums, unsigned long long *hits) {
    for (int s = threadIdx.x; s < SAMPLES; s += blockDim.x)
        if (sums[blockIdx.x * SAMPLES + s] > LEVEL) atomicAdd(hits, 1ULL);
}

/* Each read and each kernel is only queued, so one buffer serves them all. True at the end. */
static bool hand_over(swm_stream *stream, swm_buffer *sums, unsigned long long *hits,
                      cudaStream_t cuda_stream) {
    for (;;) {
        swm_batch batch;
        check(swm_stream_read(stream, 0, sums, &batch, &error));
        if (sums->records == 0) return batch.ended;
        count_hits<<<(unsigned)sums->records, 256, 0, cuda_stream>>>((float *)sums->data, hits);
    }
}

int main() {
    if (swm_gpu_count() == 0) {
        std::fputs("user_kernel: there is no GPU; `sweepmill devices` says why\n", stderr);
        return NO_GPU;
    }
    cudaStream_t cuda_stream;
    short *records;
    unsigned long long *hits, found = 0, expected = 0;
    swm_buffer sums = {nullptr, SWM_ON_GPU, RECORDS / GROUP, 0};
    constexpr int64_t bytes = RECORDS * SAMPLES * sizeof(short);
    check(cudaStreamCreate(&cuda_stream));
    check(cudaMalloc(&records, bytes));
    check(cudaMalloc(&sums.data, sums.capacity * SAMPLES * sizeof(float)));
    check(cudaMalloc(&hits, sizeof *hits));
    check(cudaMemsetAsync(hits, 0, sizeof *hits, cuda_stream));

    const swm_layout layout = swm_layout_dense(SWM_I16, SWM_UNKNOWN, SAMPLES);
    swm_options options = SWM_OPTIONS_INIT;
    options.device = SWM_DEVICE_CUDA;
    options.input = SWM_ON_GPU;
    swm_stream_options stream_options = SWM_STREAM_OPTIONS_INIT;
    stream_options.cuda_stream = cuda_stream;
    swm_plan *plan;
    swm_stream *stream;
    check(swm_plan_create("accumulate(8) | cast(f32)", &layout, &options, &plan, &error));
    check(swm_stream_open(plan, &stream_options, &stream, &error));

    for (int buffer = 0; buffer < BUFFERS; buffer++) {
        digitize<<<RECORDS, 256, 0, cuda_stream>>>(records, buffer);
        expected += buffer * (RECORDS / GROUP);
        check(swm_stream_push(stream, records, bytes, SWM_ON_GPU, SWM_FOREVER, &error));
        /* Reading after each push keeps the queue of results from filling. */
        check(swm_stream_wait(stream, SWM_EVENT_FREE, SWM_FOREVER, &error));
        hand_over(stream, &sums, hits, cuda_stream);
    }
    check(swm_stream_finish(stream, &error));
    while (!hand_over(stream, &sums, hits, cuda_stream))
        check(swm_stream_wait(stream, SWM_EVENT_RESULTS, SWM_FOREVER, &error));

    check(cudaMemcpyAsync(&found, hits, sizeof found, cudaMemcpyDeviceToHost, cuda_stream));
    check(cudaStreamSynchronize(cuda_stream));
    std::printf("%llu hits, of %llu expected\n", found, expected);
    swm_stream_close(stream);
    swm_plan_destroy(plan);
    check(cudaFree(records));
    check(cudaFree(sums.data));
    check(cudaFree(hits));
    check(cudaStreamDestroy(cuda_stream));
    return found != expected;
}
