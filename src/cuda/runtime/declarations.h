/* The parts of the CUDA driver and NVRTC that the library calls, so that it builds without the
 * toolkit. A test holds them against the toolkit's headers. Enumerations are `unsigned` here. */
#ifndef SWM_CUDA_DECLARATIONS_H
#define SWM_CUDA_DECLARATIONS_H

#include <stddef.h>
#include <stdint.h>

typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;
typedef struct CUmemPoolHandle_st *CUmemoryPool;
typedef struct CUgraph_st *CUgraph;
typedef struct CUgraphNode_st *CUgraphNode;
typedef struct CUuserObject_st *CUuserObject;
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): NVIDIA's name
typedef struct _nvrtcProgram *nvrtcProgram;

struct CUmemPoolProps_st;
typedef struct swm_pool_properties {
    unsigned allocation_type;
    unsigned handle_types;
    unsigned location_type;
    int device;
    void *zeros[9];
} swm_pool_properties;

struct CUlaunchConfig_st;
typedef struct swm_launch_attribute {
    unsigned id;
    _Alignas(8) int value[16];
} swm_launch_attribute;

typedef struct swm_launch_config {
    unsigned grid[3], block[3], shared_bytes;
    CUstream stream;
    swm_launch_attribute *attributes;
    unsigned attribute_count;
} swm_launch_config;

#define SWM_CUDA_CONSTANTS(X)                                                                      \
    X(CUDA_ERROR_OUT_OF_MEMORY, 2)                                                                 \
    X(CUDA_ERROR_NOT_INITIALIZED, 3)                                                               \
    X(CUDA_ERROR_NOT_READY, 600)                                                                   \
    X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)                                                \
    X(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 39)                                      \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                                            \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                                            \
    X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 81)                                \
    X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97)                                   \
    X(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 115)                                             \
    X(CU_EVENT_DISABLE_TIMING, 2)                                                                  \
    X(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, 3)                                                       \
    X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)                                          \
    X(CU_GRAPH_USER_OBJECT_MOVE, 1)                                                                \
    X(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, 6)                                    \
    X(CU_MEM_ALLOCATION_TYPE_PINNED, 1)                                                            \
    X(CU_MEM_LOCATION_TYPE_DEVICE, 1)                                                              \
    X(CU_MEMHOSTALLOC_PORTABLE, 1)                                                                 \
    X(CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, 4)                                                        \
    X(CU_STREAM_CAPTURE_MODE_RELAXED, 2)                                                           \
    X(CU_STREAM_CAPTURE_STATUS_ACTIVE, 1)                                                          \
    X(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9)                                                      \
    X(CU_STREAM_NON_BLOCKING, 1)                                                                   \
    X(CU_USER_OBJECT_NO_DESTRUCTOR_SYNC, 1)                                                        \
    X(NVRTC_ERROR_OUT_OF_MEMORY, 1)

#define SWM_CUDA_CONSTANT(NAME, VALUE) SWM_##NAME = (VALUE),
enum { SWM_CUDA_CONSTANTS(SWM_CUDA_CONSTANT) };

/* Each function returns 0, or the code of an error. */
// clang-format off
#define SWM_DRIVER_FUNCTIONS(X)                                                                    \
    X(cuInit, unsigned)                                                                            \
    X(cuDriverGetVersion, int *)                                                                   \
    X(cuGetErrorString, unsigned, const char **)                                                   \
    X(cuDeviceGetCount, int *)                                                                     \
    X(cuDeviceGet, int *, int)                                                                     \
    X(cuDeviceGetName, char *, int, int)                                                           \
    X(cuDeviceGetAttribute, int *, unsigned, int)                                                  \
    X(cuDeviceTotalMem_v2, size_t *, int)                                                          \
    X(cuDevicePrimaryCtxRetain, CUcontext *, int)                                                  \
    X(cuCtxGetCurrent, CUcontext *)                                                                \
    X(cuCtxPushCurrent_v2, CUcontext)                                                              \
    X(cuCtxPopCurrent_v2, CUcontext *)                                                             \
    X(cuModuleLoadData, CUmodule *, const void *)                                                  \
    X(cuModuleGetFunction, CUfunction *, CUmodule, const char *)                                   \
    X(cuFuncGetAttribute, int *, unsigned, CUfunction)                                             \
    X(cuFuncSetAttribute, CUfunction, unsigned, int)                                               \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor, int *, CUfunction, int, size_t)                 \
    X(cuLaunchKernelEx, const struct CUlaunchConfig_st *, CUfunction, void **, void **)            \
    X(cuMemGetInfo_v2, size_t *, size_t *)                                                         \
    X(cuMemAlloc_v2, CUdeviceptr *, size_t)                                                        \
    X(cuMemFree_v2, CUdeviceptr)                                                                   \
    X(cuMemHostAlloc, void **, size_t, unsigned)                                                   \
    X(cuMemFreeHost, void *)                                                                       \
    X(cuMemPoolCreate, CUmemoryPool *, const struct CUmemPoolProps_st *)                           \
    X(cuMemPoolDestroy, CUmemoryPool)                                                              \
    X(cuMemPoolSetAttribute, CUmemoryPool, unsigned, void *)                                       \
    X(cuMemAllocFromPoolAsync, CUdeviceptr *, size_t, CUmemoryPool, CUstream)                      \
    X(cuMemFreeAsync, CUdeviceptr, CUstream)                                                       \
    X(cuPointerGetAttribute, void *, unsigned, CUdeviceptr)                                        \
    X(cuMemcpyAsync, CUdeviceptr, CUdeviceptr, size_t, CUstream)                                   \
    X(cuMemsetD8Async, CUdeviceptr, unsigned char, size_t, CUstream)                               \
    X(cuStreamCreate, CUstream *, unsigned)                                                        \
    X(cuStreamDestroy_v2, CUstream)                                                                \
    X(cuStreamSynchronize, CUstream)                                                               \
    X(cuStreamWaitEvent, CUstream, CUevent, unsigned)                                              \
    X(cuThreadExchangeStreamCaptureMode, unsigned *)                                               \
    X(cuStreamGetCaptureInfo_v2, CUstream, unsigned *, uint64_t *, CUgraph *,                      \
      const CUgraphNode **, size_t *)                                                              \
    X(cuUserObjectCreate, CUuserObject *, void *, void (*)(void *), unsigned, unsigned)            \
    X(cuGraphRetainUserObject, CUgraph, CUuserObject, unsigned, unsigned)                          \
    X(cuEventCreate, CUevent *, unsigned)                                                          \
    X(cuEventDestroy_v2, CUevent)                                                                  \
    X(cuEventRecord, CUevent, CUstream)                                                            \
    X(cuEventQuery, CUevent)                                                                       \
    X(cuEventSynchronize, CUevent)

#define SWM_NVRTC_FUNCTIONS(X)                                                                     \
    X(nvrtcVersion, int *, int *)                                                                  \
    X(nvrtcGetNumSupportedArchs, int *)                                                            \
    X(nvrtcGetSupportedArchs, int *)                                                               \
    X(nvrtcCreateProgram, nvrtcProgram *, const char *, const char *, int, const char *const *,    \
      const char *const *)                                                                         \
    X(nvrtcDestroyProgram, nvrtcProgram *)                                                         \
    X(nvrtcCompileProgram, nvrtcProgram, int, const char *const *)                                 \
    X(nvrtcGetProgramLogSize, nvrtcProgram, size_t *)                                              \
    X(nvrtcGetProgramLog, nvrtcProgram, char *)                                                    \
    X(nvrtcGetCUBINSize, nvrtcProgram, size_t *)                                                   \
    X(nvrtcGetCUBIN, nvrtcProgram, char *)                                                         \
    X(nvrtcGetPTXSize, nvrtcProgram, size_t *)                                                     \
    X(nvrtcGetPTX, nvrtcProgram, char *)
// clang-format on

#define SWM_FUNCTION_POINTER(NAME, ...) unsigned (*NAME)(__VA_ARGS__);
#define SWM_FUNCTION_NAME(NAME, ...) #NAME,

#endif
