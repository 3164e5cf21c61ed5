/* Instantiating, updating and launching graphs. */
#include "device_memory.h"
#include "work.h"

struct executable_graph {
    struct object object;
    struct graph *graph;
    bool frees_on_launch;
};

#define FIND_EXECUTABLE(variable, handle) \
    FIND(executable_graph, variable, EXECUTABLE_GRAPH, handle, CUDA_ERROR_INVALID_VALUE)

static void release_executable(void *object) { object_destroy(((struct executable_graph *)object)->graph); }

/* The most that a launch holds at once on a device, beyond what is live now. */
static size_t peak_memory(const struct graph *graph, const struct device *device) {
    ssize_t held = 0, peak = 0;
    const struct graph_node *each;
    TAILQ_FOREACH(each, &graph->nodes, order) {
        bool allocates = each->operation.type == CU_GRAPH_NODE_TYPE_MEM_ALLOC;
        if (!allocates && each->operation.type != CU_GRAPH_NODE_TYPE_MEM_FREE) continue;
        const struct allocation *allocation = allocation_at(each->operation.address);
        if (allocation->device != device || (allocates && allocation->live)) continue;
        held += allocates ? (ssize_t)allocation->backing.size : -(ssize_t)allocation->backing.size;
        peak = MAX(peak, held);
    }
    return (size_t)peak;
}

static CUresult upload(const struct graph *graph) {
    for (CUdevice ordinal = 0; device_at(ordinal); ordinal++)
        TRY(graph_memory_reserve(device_at(ordinal), peak_memory(graph, device_at(ordinal))));
    return CUDA_SUCCESS;
}

static bool holds_live_memory(const struct graph *graph) {
    const struct graph_node *each;
    TAILQ_FOREACH(each, &graph->nodes, order)
        if (each->operation.type == CU_GRAPH_NODE_TYPE_MEM_ALLOC && allocation_at(each->operation.address)->live)
            return true;
    return false;
}

static CUresult perform(const struct graph *graph, uint64_t *duration) {
    const struct graph_node *each;
    TAILQ_FOREACH(each, &graph->nodes, order) {
        const struct operation *operation = &each->operation;
        *duration += operation->duration;
        switch (operation->type) {
        case CU_GRAPH_NODE_TYPE_GRAPH: TRY(perform(operation->child, duration)); break;
        case CU_GRAPH_NODE_TYPE_MEMCPY: TRY(copy_bytes(operation->address, operation->source, operation->size)); break;
        case CU_GRAPH_NODE_TYPE_MEMSET: TRY(fill_bytes(operation->address, operation->fill, operation->size)); break;
        case CU_GRAPH_NODE_TYPE_MEM_ALLOC: graph_allocation_set_live(allocation_at(operation->address), true); break;
        case CU_GRAPH_NODE_TYPE_MEM_FREE: TRY(allocation_free(operation->address)); break;
        default: break;
        }
    }
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *handle, CUgraph graph_handle, unsigned long long flags) {
    ENTER_CONTEXT(context);
    FIND(graph, graph, GRAPH, graph_handle, CUDA_ERROR_INVALID_VALUE);
    VALID(handle);
    struct executable_graph *executable = object_new(EXECUTABLE_GRAPH, sizeof *executable, NULL, release_executable);
    executable->graph = graph_copy(graph);
    executable->frees_on_launch = flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    *handle = (CUgraphExec)executable;
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiate_v2(CUgraphExec *handle, CUgraph graph, CUgraphNode *error_node, char *log,
                               size_t log_size) {
    return cuGraphInstantiateWithFlags(handle, graph, 0);
}

CUresult cuGraphInstantiate(CUgraphExec *handle, CUgraph graph, CUgraphNode *error_node, char *log, size_t log_size) {
    return cuGraphInstantiateWithFlags(handle, graph, 0);
}

CUresult cuGraphInstantiateWithParams(CUgraphExec *handle, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS *parameters) {
    VALID(parameters);
    parameters->result_out = CUDA_GRAPH_INSTANTIATE_ERROR;
    TRY(cuGraphInstantiateWithFlags(handle, graph, parameters->flags));
    bool uploads = parameters->flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD;
    CUresult result = uploads ? cuGraphUpload(*handle, parameters->hUploadStream) : CUDA_SUCCESS;
    if (result == CUDA_SUCCESS) parameters->result_out = CUDA_GRAPH_INSTANTIATE_SUCCESS;
    else cuGraphExecDestroy(*handle);
    return result;
}

CUresult cuGraphExecDestroy(CUgraphExec handle) {
    ENTER();
    FIND_EXECUTABLE(executable, handle);
    object_destroy(executable);
    return CUDA_SUCCESS;
}

static CUgraphExecUpdateResult compare_shapes(const struct graph *old_graph, const struct graph *new_graph) {
    const struct graph_node *old = TAILQ_FIRST(&old_graph->nodes), *new = TAILQ_FIRST(&new_graph->nodes);
    for (; old && new; old = TAILQ_NEXT(old, order), new = TAILQ_NEXT(new, order))
        if (old->operation.type != new->operation.type) return CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
    return old || new ? CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED : CU_GRAPH_EXEC_UPDATE_SUCCESS;
}

CUresult cuGraphExecUpdate(CUgraphExec handle, CUgraph graph_handle, CUgraphNode *error_node,
                           CUgraphExecUpdateResult *result) {
    ENTER();
    FIND_EXECUTABLE(executable, handle);
    FIND(graph, graph, GRAPH, graph_handle, CUDA_ERROR_INVALID_VALUE);
    VALID(result);
    if (error_node) *error_node = NULL;
    *result = compare_shapes(executable->graph, graph);
    REQUIRE(*result == CU_GRAPH_EXEC_UPDATE_SUCCESS, CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
    object_destroy(executable->graph);
    executable->graph = graph_copy(graph);
    return CUDA_SUCCESS;
}

CUresult cuGraphExecUpdate_v2(CUgraphExec handle, CUgraph graph, CUgraphExecUpdateResultInfo *info) {
    VALID(info);
    info->errorFromNode = NULL;
    return cuGraphExecUpdate(handle, graph, &info->errorNode, &info->result);
}

CUresult cuGraphUpload(CUgraphExec handle, CUstream stream_handle) {
    ENTER_STREAM(stream, stream_handle);
    FIND_EXECUTABLE(executable, handle);
    return upload(executable->graph);
}

CUresult cuGraphLaunch(CUgraphExec handle, CUstream stream_handle) {
    ENTER_STREAM(stream, stream_handle);
    FIND_EXECUTABLE(executable, handle);
    TRY(capture_forbid_on_stream(stream));
    VALID(executable->frees_on_launch || !holds_live_memory(executable->graph));
    TRY(upload(executable->graph));
    uint64_t duration = 0;
    TRY(perform(executable->graph, &duration));
    stream_run(stream, duration);
    return CUDA_SUCCESS;
}
