/* Compiles only if the library's declarations agree with the CUDA toolkit's. */
#include <cuda.h>
#include <nvrtc.h>

#include "cuda/runtime/declarations.h"

#define REDECLARE(NAME, ...) unsigned NAME(__VA_ARGS__);
SWM_DRIVER_FUNCTIONS(REDECLARE)
SWM_NVRTC_FUNCTIONS(REDECLARE)

#define SAME_VALUE(NAME, VALUE) _Static_assert(NAME == (VALUE), #NAME);
SWM_CUDA_CONSTANTS(SAME_VALUE)

#define SAME_PLACE(OURS, THEIRS)                                                                   \
    _Static_assert(offsetof(swm_pool_properties, OURS) == offsetof(CUmemPoolProps, THEIRS), #OURS)
SAME_PLACE(allocation_type, allocType);
SAME_PLACE(handle_types, handleTypes);
SAME_PLACE(location_type, location.type);
SAME_PLACE(device, location.id);
_Static_assert(offsetof(swm_launch_config, block) == offsetof(CUlaunchConfig, blockDimX) &&
                   offsetof(swm_launch_config, shared_bytes) ==
                       offsetof(CUlaunchConfig, sharedMemBytes) &&
                   offsetof(swm_launch_config, stream) == offsetof(CUlaunchConfig, hStream) &&
                   offsetof(swm_launch_config, attributes) == offsetof(CUlaunchConfig, attrs) &&
                   offsetof(swm_launch_config, attribute_count) ==
                       offsetof(CUlaunchConfig, numAttrs),
               "a launch");
_Static_assert(offsetof(swm_launch_attribute, value) == offsetof(CUlaunchAttribute, value) &&
                   sizeof(swm_launch_attribute) == sizeof(CUlaunchAttribute),
               "a launch's attribute");
_Static_assert(sizeof(swm_pool_properties) == sizeof(CUmemPoolProps), "the pool's properties");
