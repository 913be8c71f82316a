#define PART f64
#define FOURIER_TABLE TABLE(fourier_f64)
#include "cpu/kernels/fourier.h"
