// Graphs with allocation nodes. Their memory is mapped when they are uploaded or launched, and is charged then.
#pragma once

#include "call.h"

CUresult graph_record(CUresult result, const CUgraphExec *executable, CUgraph graph);
CUresult graph_record_uploaded(const struct call *call, CUresult result, const CUgraphExec *executable, CUgraph graph,
                               CUDA_GRAPH_INSTANTIATE_PARAMS *parameters);
CUresult graph_forget(CUgraphExec executable);
CUresult graph_claim(const struct call *call, CUgraphExec executable, CUstream stream);
void graphs_after_fork(void);
