#include "system/cgroups.h"
#include "system/threads.h"
