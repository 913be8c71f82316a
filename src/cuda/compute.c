#include "cuda/module.h"

const swm_compute swm_cuda_compute = {0};
