// Hands out hooks in place of the driver's functions, whichever way a program asks for them.
#pragma once

#include "base.h"

CUresult lookup_substitute(CUresult result, const char *name, void **function, int cuda_version);
