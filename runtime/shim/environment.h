// HAMi's environment variables.
#pragma once

#include "base.h"

// A process that was given none of them takes its nearest ancestor's, so clearing the environment lifts no limit.
void environment_inherit(void);
const char *environment_get(const char *name);
