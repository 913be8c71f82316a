#ifndef SWM_CUDA_CUDA_H
#define SWM_CUDA_CUDA_H

#include "base/text.h"
#include "plan/backend.h"

/* Loads the driver and NVRTC on first use. The error says what is missing. */
swm_status swm_cuda_backend(int device, int threads, swm_backend *backend, swm_error *error);

extern const swm_fusion swm_cuda_fusion;
/* 0 without a driver or without NVRTC. */
int swm_cuda_device_count(void);

/* The GPUs, the driver, NVRTC and the cache; for what is missing, where it was sought. */
void swm_cuda_describe(swm_text *text);

#endif
