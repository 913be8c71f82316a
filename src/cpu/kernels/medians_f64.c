#define REAL f64
#define COUNTER i64
#include "cpu/kernels/medians.h"
