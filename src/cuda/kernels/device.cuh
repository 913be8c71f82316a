// Every intrinsic and all inline PTX that the kernels use. The tests' stand-in driver replaces
// this one file to run the kernels on the host. Beyond it, kernels use only threadIdx.x,
// blockIdx.x, gridDim.x, CUDA's function qualifiers, memcpy and the C maths functions.
#pragma once

#include "cuda/kernels/arguments.h"

#define DEVICE __device__ __forceinline__
#define OUTLINED __device__ __noinline__
// Each is a `for`.
#define UNROLLED(...) _Pragma("unroll") for (__VA_ARGS__)
#define UNROLLED_BY_4(...) _Pragma("unroll 4") for (__VA_ARGS__)
#define ROLLED(...) _Pragma("unroll 1") for (__VA_ARGS__)

// Begins a kernel's definition. `RESIDENT` blocks should fit a multiprocessor, which caps
// registers.
#define KERNEL(NAME, THREADS, RESIDENT, ARGUMENTS)                                                 \
    extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT)                                \
        NAME(const __grid_constant__ ARGUMENTS arguments)

// The launch's dynamic shared memory, aligned to 16 bytes. Kernels have no other.
DEVICE char *shared_memory() {
    extern __shared__ __align__(16) char memory[];
    return memory;
}

// Every kernel begins with this. From sm_90 on, a kernel is launched while the one before it still
// runs, which hides the gap between them; here it waits for that one's results.
DEVICE void follow_earlier_kernel() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

DEVICE void sync_block() { __syncthreads(); }
DEVICE void sync_warp() { __syncwarp(); }

// All threads of the grid call this once. It is true in the block that comes last, which then sees
// what the others wrote. The count is the module's, so two such grids must never run together.
DEVICE bool block_comes_last() {
    static u32 arrivals; // wraps to 0 at the last one
    const u32 last = gridDim.x - 1;
    u32 earlier = ~0U;
    __syncthreads();
    if (threadIdx.x == 0) {
#if __CUDA_ARCH__ >= 700
        asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;"
                     : "=r"(earlier)
                     : "l"(&arrivals), "r"(last)
                     : "memory");
#else
        __threadfence();
        earlier = atomicInc(&arrivals, last);
        __threadfence();
#endif
    }
    return __syncthreads_or(earlier == last);
}

// All 32 lanes of the warp must take part in these.
DEVICE u32 shuffle_xor(u32 word, int mask) { return __shfl_xor_sync(~0U, word, mask); }
DEVICE u32 shuffle_from(u32 word, int lane) { return __shfl_sync(~0U, word, lane); }
DEVICE u32 ballot(bool vote) { return __ballot_sync(~0U, vote); }

#if __CUDA_ARCH__ >= 800
DEVICE u32 least_in_warp(u32 word) { return __reduce_min_sync(~0U, word); }
DEVICE u32 sum_in_warp(u32 word) { return __reduce_add_sync(~0U, word); }
#else
DEVICE u32 least_in_warp(u32 word) {
    UNROLLED (int mask = 1; mask < 32; mask *= 2) word = min(word, shuffle_xor(word, mask));
    return word;
}
DEVICE u32 sum_in_warp(u32 word) {
    UNROLLED (int mask = 1; mask < 32; mask *= 2) word += shuffle_xor(word, mask);
    return word;
}
#endif

DEVICE int count_bits(u32 word) { return __popc(word); }
DEVICE int bit_length(u32 word) { return 32 - __clz(word); }
DEVICE int bit_length(u64 word) { return 64 - __clzll(word); }
// The low word of high:low >> (bits mod 32).
DEVICE u32 funnel_right(u32 low, u32 high, u32 bits) { return __funnelshift_r(low, high, bits); }
// Byte i of the result is the byte of high:low that the i-th nibble of `picks` names, from 0 to 7.
DEVICE u32 pick_bytes(u32 low, u32 high, u32 picks) { return __byte_perm(low, high, picks); }

// The same for a table whose bytes are below 128, but a nibble of 8 or more gives 0.
DEVICE u32 small_bytes_or_zeros(u64 table, u32 picks) {
    u32 bytes;
    asm("prmt.b32 %0, %1, %2, %3;"
        : "=r"(bytes)
        : "r"((u32)table), "r"((u32)(table >> 32)), "r"(picks));
    return bytes;
}

// The bits that are set in two of the words or in all. The compiler would take three instructions.
DEVICE u32 two_of_three(u32 a, u32 b, u32 c) {
    u32 bits;
    asm("lop3.b32 %0, %1, %2, %3, 0xe8;" : "=r"(bits) : "r"(a), "r"(b), "r"(c));
    return bits;
}

// A word with that bit set, if it has one.
DEVICE u32 bit_at(u32 place) { return __funnelshift_lc(0, 1, place); }
// A word with so many of its lowest bits set, or all.
DEVICE u32 low_bits(u32 count) { return __funnelshift_lc(~0U, 0, count); }

// The extreme of the two low halves, below that of the high ones. Neither word should be a
// constant: for sm_90, NVRTC 13.0 can lose half of one in an instruction on halves.
template <bool IS_GREATER, bool ARE_SIGNED = false> DEVICE u32 extreme_halves(u32 a, u32 b) {
    return IS_GREATER ? (ARE_SIGNED ? __vmaxs2(a, b) : __vmaxu2(a, b))
                      : (ARE_SIGNED ? __vmins2(a, b) : __vminu2(a, b));
}

// Adds the products of the narrow integers in `values` with the first bytes of `weights`, which
// have the same signedness.
template <class T> DEVICE i32 plus_products(i32 sum, u32 values, u32 weights) {
    if constexpr ((T)-1 < 0)
        return sizeof(T) == 1 ? __dp4a((i32)values, (i32)weights, sum)
                              : __dp2a_lo((i32)values, (i32)weights, sum);
    else
        return sizeof(T) == 1 ? __dp4a(values, weights, (u32)sum)
                              : __dp2a_lo(values, weights, (u32)sum);
}

DEVICE void atomic_or(u32 *word, u32 bits) { atomicOr(word, bits); }
DEVICE void atomic_add(u32 *counter, u32 amount) { atomicAdd(counter, amount); }
DEVICE void atomic_add(u64 *counter, u64 amount) { atomicAdd(counter, amount); }
// Adds 1, and gives what was there.
DEVICE u32 next_ticket(u32 *counter) { return atomicAdd(counter, 1); }
DEVICE void atomic_max(u32 *word, u32 other) { atomicMax(word, other); }
DEVICE void atomic_max(u64 *word, u64 other) { atomicMax(word, other); }

// NaN if either is.
DEVICE f32 greater_or_nan(f32 a, f32 b) {
#if __CUDA_ARCH__ >= 800
    f32 result;
    asm("max.NaN.f32 %0, %1, %2;" : "=f"(result) : "f"(a), "f"(b));
    return result;
#else
    return a > b || a != a ? a : b;
#endif
}

DEVICE f32 lesser_or_nan(f32 a, f32 b) {
#if __CUDA_ARCH__ >= 800
    f32 result;
    asm("min.NaN.f32 %0, %1, %2;" : "=f"(result) : "f"(a), "f"(b));
    return result;
#else
    return a < b || a != a ? a : b;
#endif
}

// To the nearest value of an integer type of up to 32 bits, ties to even, and NaN to 0.
template <class T> DEVICE T saturated(f32 x) {
    constexpr bool IS_SIGNED = (T)-1 < 0;
    i32 y;
#define SATURATE_IF(BYTES, SIGNED, TYPE)                                                           \
    if constexpr (sizeof(T) == BYTES && IS_SIGNED == SIGNED)                                       \
    asm("cvt.rni." TYPE ".f32 %0, %1;" : "=r"(y) : "f"(x))
    SATURATE_IF(1, false, "u8");
    SATURATE_IF(1, true, "s8");
    SATURATE_IF(2, false, "u16");
    SATURATE_IF(2, true, "s16");
    SATURATE_IF(4, true, "s32");
    return (T)y;
}

// As sqrtf, for a number far from 0 and from infinity.
DEVICE f32 root_of_normal(f32 x) {
    f32 inverse;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(x));
    const f32 rough = x * inverse;
    return fmaf(fmaf(-rough, rough, x), inverse / 2, rough);
}

// Within two units in the last place, for numbers of any size.
DEVICE f32 rough_quotient(f32 a, f32 b) {
    f32 quotient;
    asm("div.full.f32 %0, %1, %2;" : "=f"(quotient) : "f"(a), "f"(b));
    return quotient;
}

// Its error is within 2^-22, or that share of a result beyond 1.
DEVICE f32 rough_log2(f32 x) { return __log2f(x); }

// Aligned loads from global memory that the running kernel does not write. The compiler may move
// them ahead of stores and barriers.
DEVICE void load_global(const void *from, u8 &to) { to = __ldg((const u8 *)from); }
DEVICE void load_global(const void *from, u16 &to) { to = __ldg((const u16 *)from); }
DEVICE void load_global(const void *from, u32 (&to)[1]) { to[0] = __ldg((const u32 *)from); }
DEVICE void load_global(const void *from, u32 (&to)[2]) {
    const uint2 words = __ldg((const uint2 *)from);
    to[0] = words.x, to[1] = words.y;
}
DEVICE void load_global(const void *from, u32 (&to)[4]) {
    const uint4 words = __ldg((const uint4 *)from);
    to[0] = words.x, to[1] = words.y, to[2] = words.z, to[3] = words.w;
}

// Loads an aligned unit of BYTES if `wanted` has any bit set; else the words stay as they are. Less
// than a word is extended to one. Written as a branch, each load would be waited for before the
// next one starts.
#if __CUDA_ARCH__ >= 750
#define WHOLE_LINE ".nc.L2::128B"
#else
#define WHOLE_LINE ".nc"
#endif
#define LOAD_WITH(HINT, TYPE, TARGET, FROM, WANTED, ...)                                           \
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %" #WANTED ", 0; @p ld.global" HINT "." TYPE      \
                 " " TARGET ", [%" #FROM "]; }"                                                    \
                 : __VA_ARGS__                                                                     \
                 : "l"(from), "r"(wanted))
#define LOAD_IF(SIZE, ...)                                                                         \
    if constexpr (BYTES == SIZE && CACHING == SWM_CACHE_PLAINLY) LOAD_WITH(".nc", __VA_ARGS__);    \
    if constexpr (BYTES == SIZE && CACHING == SWM_CACHE_BRIEFLY) LOAD_WITH(".cs.nc", __VA_ARGS__); \
    if constexpr (BYTES == SIZE && CACHING == SWM_CACHE_WHOLE_LINE)                                \
    LOAD_WITH(WHOLE_LINE, __VA_ARGS__)

template <int BYTES, swm_caching CACHING>
DEVICE void load_global_if(u32 wanted, const void *from, u32 *to) {
    LOAD_IF(1, "u8", "%0", 1, 2, "+r"(to[0]));
    LOAD_IF(2, "u16", "%0", 1, 2, "+r"(to[0]));
    LOAD_IF(4, "u32", "%0", 1, 2, "+r"(to[0]));
    LOAD_IF(8, "v2.u32", "{%0, %1}", 2, 3, "+r"(to[0]), "+r"(to[1]));
    LOAD_IF(16, "v4.u32", "{%0, %1, %2, %3}", 4, 5, "+r"(to[0]), "+r"(to[1]), "+r"(to[2]),
            "+r"(to[3]));
}

// Aligned stores. Left to itself, the compiler splits some into single words.
DEVICE void store_global(void *to, const u32 (&words)[2]) {
    asm volatile("st.global.v2.u32 [%0], {%1, %2};" ::"l"(to), "r"(words[0]), "r"(words[1]));
}
DEVICE void store_global(void *to, const u32 (&words)[4]) {
    asm volatile("st.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(to), "r"(words[0]), "r"(words[1]),
                 "r"(words[2]), "r"(words[3]));
}

#define STORE_IF(SIZE, TYPE, SOURCE, ...)                                                          \
    if constexpr (BYTES == SIZE)                                                                   \
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p st.global." TYPE " [%0], " SOURCE       \
                 "; }" ::"l"(to),                                                                  \
                 "r"(wanted), __VA_ARGS__)

template <int BYTES> DEVICE void store_global_if(u32 wanted, void *to, const u32 *from) {
    STORE_IF(1, "u8", "%2", "r"(from[0]));
    STORE_IF(2, "u16", "%2", "r"(from[0]));
    STORE_IF(4, "u32", "%2", "r"(from[0]));
    STORE_IF(8, "v2.u32", "{%2, %3}", "r"(from[0]), "r"(from[1]));
    STORE_IF(16, "v4.u32", "{%2, %3, %4, %5}", "r"(from[0]), "r"(from[1]), "r"(from[2]),
             "r"(from[3]));
}

// One instruction, where the compiler would add and then select.
DEVICE void increment_if(bool condition, u32 &counter) {
    asm("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p add.u32 %0, %0, 1; }"
        : "+r"(counter)
        : "r"((u32)condition));
}

// Hides where a word came from. The compiler would else narrow its arithmetic to 16 bits, which
// the hardware lacks and has to imitate.
DEVICE i32 opaque(i32 word) {
    asm("" : "+r"(word));
    return word;
}

DEVICE char *opaque(char *address) {
    asm("" : "+l"(address));
    return address;
}

// Starts a copy of 16 aligned bytes, which is complete after finish_copies and a barrier.
DEVICE void start_copy(void *shared, const void *global) {
#if __CUDA_ARCH__ >= 800
    asm volatile(
        "cp.async.cg.shared.global [%0], [%1], 16;" ::"r"((u32)__cvta_generic_to_shared(shared)),
        "l"(global)
        : "memory");
#else
    *(uint4 *)shared = __ldg((const uint4 *)global);
#endif
}

// A hint that the whole aligned units among these bytes will soon be read.
DEVICE void fetch_to_cache(const char *from, u32 bytes) {
#if __CUDA_ARCH__ >= 900
    const u32 skipped = -(u32)(u64)from % 16;
    if (bytes >= skipped + 16)
        asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(from + skipped),
                     "r"((bytes - skipped) & ~15U));
#endif
}

// The same for one line of L2.
DEVICE void fetch_line(const char *at) { asm volatile("prefetch.global.L2 [%0];" ::"l"(at)); }

DEVICE void finish_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}
