// The host's twin of src/cuda/kernels/device.cuh.
#pragma once

#define __CUDACC_RTC__
#define __device__
#define __host__
#define __forceinline__ inline

#include <math.h>

extern "C" {
#include "kernel_abi.h"
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char _end[] __attribute__((visibility("hidden")));
}

#include "math/scalars.h"

// AddressSanitizer's instrumentation calls these for each access. The driver answers in place of
// its runtime, since only the driver knows which memory a GPU could reach.
#define HOOK(NAME, PARAMETERS, CALL)                                                               \
    static void hook_##NAME PARAMETERS asm("__asan_" #NAME "_noabort");                            \
    __attribute__((used, no_sanitize_address)) static void hook_##NAME PARAMETERS { CALL; }
#define HOOKS(BYTES)                                                                               \
    HOOK(load##BYTES, (void *address), standin_read(address, BYTES))                               \
    HOOK(store##BYTES, (void *address), standin_write(address, BYTES))
// clang-format off
HOOKS(1) HOOKS(2) HOOKS(4) HOOKS(8) HOOKS(16)
HOOK(loadN, (void *address, size_t bytes), standin_read(address, bytes))
HOOK(storeN, (void *address, size_t bytes), standin_write(address, bytes))
static void hook_no_return() asm("__asan_handle_no_return");
__attribute__((used)) static void hook_no_return() {}
// clang-format on

inline void *memcpy(void *to, const void *from, size_t bytes) {
    standin_read(from, bytes);
    standin_write(to, bytes);
    return __builtin_memcpy(to, from, bytes);
}

#define threadIdx standin_thread()
#define blockIdx standin_block()
#define gridDim standin_grid()

#define DEVICE inline
#define OUTLINED
#define UNROLLED(...) for (__VA_ARGS__)
#define UNROLLED_BY_4(...) for (__VA_ARGS__)
#define ROLLED(...) for (__VA_ARGS__)

#define KERNEL(NAME, THREADS, RESIDENT, ARGUMENTS)                                                 \
    static void NAME##_body(const ARGUMENTS &arguments);                                           \
    extern "C" __attribute__((visibility("default"))) const standin_kernel NAME = {                \
        [](const void *arguments) { NAME##_body(*(const ARGUMENTS *)arguments); },                 \
        sizeof(ARGUMENTS), THREADS, __ehdr_start, _end};                                           \
    static void NAME##_body(const ARGUMENTS &arguments)

#define CALLER int line = __builtin_LINE()

DEVICE char *shared_memory() { return standin_shared(); }

DEVICE void sync_block(CALLER) { standin_sync_block(line); }
DEVICE void sync_warp(CALLER) { standin_sync_warp(line); }

// Blocks run one after another, so the count needs no guard.
__attribute__((no_sanitize_address)) DEVICE bool block_comes_last(CALLER) {
    static u32 arrivals;
    standin_sync_block(line);
    if (threadIdx.x == 0) arrivals = (arrivals + 1) % gridDim.x;
    standin_sync_block(line);
    return arrivals == 0;
}

DEVICE u32 shuffle_from(u32 word, int lane, CALLER) { return standin_shuffle(word, lane, line); }
DEVICE u32 shuffle_xor(u32 word, int mask, CALLER) {
    return standin_shuffle(word, (int)threadIdx.x ^ mask, line);
}
DEVICE u32 ballot(bool vote, CALLER) { return standin_ballot(vote, line); }

DEVICE u32 least_in_warp(u32 word) {
    for (int mask = 1; mask < 32; mask *= 2) {
        const u32 other = shuffle_xor(word, mask);
        word = other < word ? other : word;
    }
    return word;
}
DEVICE u32 sum_in_warp(u32 word) {
    for (int mask = 1; mask < 32; mask *= 2) word += shuffle_xor(word, mask);
    return word;
}

DEVICE int count_bits(u32 word) { return __builtin_popcount(word); }
DEVICE int bit_length(u64 word) { return word ? 64 - __builtin_clzll(word) : 0; }
DEVICE u32 funnel_right(u32 low, u32 high, u32 bits) {
    return (u32)(((u64)high << 32 | low) >> bits % 32);
}
DEVICE u32 pick_bytes(u32 low, u32 high, u32 picks) {
    u32 result = 0;
    for (int i = 0; i < 4; i++)
        result |= (u32)(u8)(((u64)high << 32 | low) >> 8 * (picks >> 4 * i & 7)) << 8 * i;
    return result;
}

DEVICE u32 small_bytes_or_zeros(u64 table, u32 picks) {
    u32 result = 0;
    for (int i = 0; i < 4; i++)
        if (!(picks >> 4 * i & 8)) result |= (u32)(u8)(table >> 8 * (picks >> 4 * i & 7)) << 8 * i;
    return result;
}
DEVICE u32 two_of_three(u32 a, u32 b, u32 c) { return (a & b) | ((a | b) & c); }
DEVICE u32 bit_at(u32 place) { return place < 32 ? 1U << place : 0; }

DEVICE void atomic_add(u32 *counter, u32 amount) { standin_atomic_add(counter, amount, 4); }
DEVICE void atomic_add(u64 *counter, u64 amount) { standin_atomic_add(counter, amount, 8); }
DEVICE u32 low_bits(u32 count) { return count < 32 ? (1U << count) - 1 : ~0U; }
template <bool IS_GREATER, bool ARE_SIGNED = false> DEVICE u32 extreme_halves(u32 a, u32 b) {
    const auto extreme = [](u16 x, u16 y) -> u32 {
        return (ARE_SIGNED ? (i16)x > (i16)y : x > y) == IS_GREATER ? x : y;
    };
    return extreme(a >> 16, b >> 16) << 16 | extreme(a, b);
}
template <class T> DEVICE i32 plus_products(i32 sum, u32 values, u32 weights) {
    for (u32 i = 0; i < 4 / sizeof(T); i++)
        sum += (T)(values >> 8 * sizeof(T) * i) *
               ((T)-1 < 0 ? (i8)(weights >> 8 * i) : (u8)(weights >> 8 * i));
    return sum;
}
DEVICE u32 next_ticket(u32 *counter) {
    atomic_add(counter, 1U);
    return *counter - 1;
}
template <class Word> DEVICE void atomic_max(Word *word, Word other) {
    standin_atomic_add(word, other > *word ? other - *word : 0, sizeof other);
}

DEVICE f32 greater_or_nan(f32 a, f32 b) { return a > b || a != a ? a : b; }
DEVICE f32 lesser_or_nan(f32 a, f32 b) { return a < b || a != a ? a : b; }

template <class T> DEVICE T saturated(f32 x) {
    const f64 count = (f64)((u64)1 << 8 * sizeof(T)), lowest = (T)-1 < 0 ? -count / 2 : 0;
    return x != x ? 0 : (T)fmin(fmax(rint(x), lowest), lowest + count - 1);
}
DEVICE f32 root_of_normal(f32 x) { return sqrtf(x); }
DEVICE f32 rough_quotient(f32 a, f32 b) { return a / b; }
DEVICE f32 rough_log2(f32 x) { return log2f(x); }

template <typename Words> DEVICE void load_global(const void *from, Words &to) {
    standin_load_global(&to, from, sizeof to);
}

DEVICE void start_copy(void *shared, const void *global) { standin_start_copy(shared, global); }
DEVICE void fetch_to_cache(const char *from, u32 bytes) { standin_read(from, bytes); }
DEVICE void fetch_line(const char *at) { standin_read(at, 1); }
DEVICE void finish_copies() { standin_finish_copies(); }

#undef CALLER
#undef HOOK
#undef HOOKS

template <int BYTES, int> DEVICE void load_global_if(u32 wanted, const void *from, u32 *to) {
    if (!wanted) return;
    if constexpr (BYTES == 1) {
        to[0] = *(const u8 *)from;
    } else if constexpr (BYTES == 2) {
        u16 half = 0;
        load_global(from, half);
        to[0] = half;
    } else {
        load_global(from, *(u32(*)[BYTES / 4]) to);
    }
}

DEVICE i32 opaque(i32 word) { return word; }
DEVICE char *opaque(char *address) { return address; }

DEVICE void follow_earlier_kernel() {}
DEVICE void atomic_or(u32 *word, u32 bits) { *word |= bits; }
DEVICE void increment_if(bool condition, u32 &counter) { counter += condition; }

template <int N> DEVICE void store_global(void *to, const u32 (&words)[N]) {
    struct alignas(4 * N) Aligned {
        u32 words[N];
    } aligned;
    memcpy(&aligned, words, sizeof aligned);
    *(Aligned *)to = aligned;
}

template <int BYTES> DEVICE void store_global_if(u32 wanted, void *to, const u32 *from) {
    if (!wanted) return;
    if constexpr (BYTES == 1)
        *(u8 *)to = (u8)from[0];
    else if constexpr (BYTES == 2)
        *(u16 *)to = (u16)from[0];
    else
        store_global(to, *(const u32(*)[BYTES / 4]) from);
}
