#include "system/threads.h"
