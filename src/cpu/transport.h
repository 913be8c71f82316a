#ifndef SWM_CPU_TRANSPORT_H
#define SWM_CPU_TRANSPORT_H

#include "plan/backend.h"

extern const swm_transport swm_cpu_transport;

#endif
