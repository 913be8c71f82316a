/* The headers of this folder are compiled as C for the CPU and as CUDA C by NVRTC, so that each
 * formula is written once. Under NVRTC they can include nothing but each other. */
#ifndef SWM_MATH_SCALARS_H
#define SWM_MATH_SCALARS_H

#ifdef __CUDACC_RTC__
#define SWM_FORMULA static __device__ __forceinline__
typedef long long i64;
typedef unsigned long long u64;
#define SWM_NAN nan("")
#else
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#define SWM_FORMULA static inline
typedef int64_t i64;
typedef uint64_t u64;
#define SWM_NAN ((double)NAN)
#endif

typedef unsigned char u8;
typedef signed char i8;
typedef unsigned short u16;
typedef short i16;
typedef unsigned int u32;
typedef int i32;
typedef float f32;
typedef double f64;
typedef struct cf32 {
    f32 re, im;
} cf32;
typedef struct cf64 {
    f64 re, im;
} cf64;

#define SWM_LOWEST_u8 0
#define SWM_LOWEST_i8 (-128)
#define SWM_LOWEST_u16 0
#define SWM_LOWEST_i16 (-32768)
#define SWM_LOWEST_u32 0
#define SWM_LOWEST_i32 (-2147483647 - 1)
#define SWM_LOWEST_i64 (-9223372036854775807LL - 1)
#define SWM_HIGHEST_u8 255
#define SWM_HIGHEST_i8 127
#define SWM_HIGHEST_u16 65535
#define SWM_HIGHEST_i16 32767
#define SWM_HIGHEST_u32 4294967295LL
#define SWM_HIGHEST_i32 2147483647
#define SWM_HIGHEST_i64 9223372036854775807LL

/* Each calls X(type, ...) for its types. */
#define SWM_INTEGERS(X, ...)                                                                       \
    X(u8, __VA_ARGS__)                                                                             \
    X(i8, __VA_ARGS__)                                                                             \
    X(u16, __VA_ARGS__)                                                                            \
    X(i16, __VA_ARGS__)                                                                            \
    X(u32, __VA_ARGS__)                                                                            \
    X(i32, __VA_ARGS__)                                                                            \
    X(i64, __VA_ARGS__)
#define SWM_FLOATS(X, ...) X(f32, __VA_ARGS__) X(f64, __VA_ARGS__)
#define SWM_REALS(X, ...) SWM_INTEGERS(X, __VA_ARGS__) SWM_FLOATS(X, __VA_ARGS__)

/* False for an infinity and for NaN. */
SWM_FORMULA bool swm_is_finite(f64 x) { return fabs(x) <= 1.7976931348623157e308; }

#endif
