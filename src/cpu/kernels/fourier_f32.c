#define PART f32
#define FOURIER_TABLE TABLE(fourier_f32)
#include "cpu/kernels/fourier.h"
