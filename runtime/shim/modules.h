// Code and static data. The driver loads most of it lazily, and the agent's measurement finds that part.
#pragma once

#include "call.h"

CUresult module_claim(struct call *call);
CUresult module_loaded(struct call *call, CUresult result, const CUmodule *module);
CUresult library_claim(void);
