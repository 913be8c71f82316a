#define REAL f32
#define COUNTER i32
#include "cpu/kernels/medians.h"
