/* Building and inspecting graphs. */
#include "device_memory.h"
#include "work.h"

#define FIND_GRAPH(variable, handle) FIND(graph, variable, GRAPH, handle, CUDA_ERROR_INVALID_VALUE)
#define FIND_NODE(variable, handle, node_type) \
    FIND(graph_node, variable, GRAPH_NODE, handle, CUDA_ERROR_INVALID_VALUE); \
    VALID(variable->operation.type == node_type)

static bool names_allocation(const struct operation *operation) {
    return operation->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC || operation->type == CU_GRAPH_NODE_TYPE_MEM_FREE;
}

static void release_graph(void *object) {
    struct graph *graph = object;
    for (struct graph_node *first; (first = TAILQ_FIRST(&graph->nodes));) {
        TAILQ_REMOVE(&graph->nodes, first, order);
        if (names_allocation(&first->operation)) graph_allocation_drop(first->operation.address);
        if (first->operation.child) object_destroy(first->operation.child);
        object_destroy(first);
    }
}

struct graph *graph_new(void) {
    struct graph *graph = object_new(GRAPH, sizeof *graph, NULL, release_graph);
    TAILQ_INIT(&graph->nodes);
    return graph;
}

struct graph *graph_copy(const struct graph *original) {
    struct graph *copy = graph_new();
    const struct graph_node *each;
    TAILQ_FOREACH(each, &original->nodes, order) graph_add(copy, each->operation);
    return copy;
}

struct graph_node *graph_add(struct graph *graph, struct operation operation) {
    if (names_allocation(&operation)) graph_allocation_hold(operation.address);
    if (operation.child) operation.child = graph_copy(operation.child);
    struct graph_node *added = object_new(GRAPH_NODE, sizeof *added, NULL, NULL);
    added->operation = operation;
    TAILQ_INSERT_TAIL(&graph->nodes, added, order);
    return added;
}

static bool is_freed_last(const struct graph_node *allocation) {
    bool freed = false;
    for (const struct graph_node *later = allocation; later; later = TAILQ_NEXT(later, order))
        if (names_allocation(&later->operation) && later->operation.address == allocation->operation.address)
            freed = later->operation.type == CU_GRAPH_NODE_TYPE_MEM_FREE;
    return freed;
}

/* The address of an allocation of the same size that the graph has made and freed by now, or 0. */
CUdeviceptr graph_freed_address(const struct graph *graph, const struct device *device, size_t size) {
    const struct graph_node *each;
    TAILQ_FOREACH(each, &graph->nodes, order)
        if (each->operation.device == device && each->operation.size == size && is_freed_last(each))
            return each->operation.address;
    return 0;
}

static CUresult add_node(CUgraphNode *handle, CUgraph graph_handle, struct operation operation) {
    FIND_GRAPH(graph, graph_handle);
    VALID(handle);
    *handle = (CUgraphNode)graph_add(graph, operation);
    return CUDA_SUCCESS;
}

CUresult cuGraphCreate(CUgraph *handle, unsigned flags) {
    ENTER();
    VALID(handle && !flags);
    *handle = (CUgraph)graph_new();
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph handle) {
    ENTER();
    FIND_GRAPH(graph, handle);
    object_destroy(graph);
    return CUDA_SUCCESS;
}

CUresult cuGraphAddEmptyNode(CUgraphNode *handle, CUgraph graph, const CUgraphNode *dependencies, size_t count) {
    ENTER();
    return add_node(handle, graph, (struct operation){CU_GRAPH_NODE_TYPE_EMPTY});
}

static CUresult add_kernel(CUgraphNode *handle, CUgraph graph, CUfunction function, void **parameters, void **extra) {
    ENTER();
    uint64_t duration = 0;
    TRY(kernel_duration(function, parameters, extra, &duration));
    return add_node(handle, graph, (struct operation){CU_GRAPH_NODE_TYPE_KERNEL, .duration = duration});
}

CUresult cuGraphAddKernelNode(CUgraphNode *handle, CUgraph graph, const CUgraphNode *dependencies, size_t count,
                              const CUDA_KERNEL_NODE_PARAMS_v1 *kernel) {
    VALID(kernel);
    return add_kernel(handle, graph, kernel->func, kernel->kernelParams, kernel->extra);
}

CUresult cuGraphAddKernelNode_v2(CUgraphNode *handle, CUgraph graph, const CUgraphNode *dependencies, size_t count,
                                 const CUDA_KERNEL_NODE_PARAMS *kernel) {
    VALID(kernel);
    return add_kernel(handle, graph, kernel->func ? kernel->func : (CUfunction)kernel->kern, kernel->kernelParams,
                      kernel->extra);
}

CUresult cuGraphAddChildGraphNode(CUgraphNode *handle, CUgraph graph, const CUgraphNode *dependencies, size_t count,
                                  CUgraph child_handle) {
    ENTER();
    FIND_GRAPH(child, child_handle);
    const struct graph_node *each;
    TAILQ_FOREACH(each, &child->nodes, order) REQUIRE(!names_allocation(&each->operation), CUDA_ERROR_NOT_SUPPORTED);
    return add_node(handle, graph, (struct operation){CU_GRAPH_NODE_TYPE_GRAPH, .child = child});
}

CUresult cuGraphAddMemAllocNode(CUgraphNode *handle, CUgraph graph, const CUgraphNode *dependencies, size_t count,
                                CUDA_MEM_ALLOC_NODE_PARAMS *request) {
    ENTER();
    VALID(handle && object_of(graph, GRAPH) && request && request->bytesize);
    struct device *device = NULL;
    TRY(location_device(&request->poolProps.location, &device));
    VALID(device);
    TRY(graph_allocation_new(device, request->bytesize, &request->dptr));
    return add_node(handle, graph,
                    (struct operation){CU_GRAPH_NODE_TYPE_MEM_ALLOC, .address = request->dptr,
                                       .size = request->bytesize, .device = device});
}

CUresult cuGraphAddMemFreeNode(CUgraphNode *handle, CUgraph graph, const CUgraphNode *dependencies, size_t count,
                               CUdeviceptr address) {
    ENTER();
    const struct allocation *allocation = allocation_at(address);
    VALID(allocation && allocation->family == GRAPH_OWNED);
    return add_node(handle, graph, (struct operation){CU_GRAPH_NODE_TYPE_MEM_FREE, .address = address});
}

CUresult cuGraphGetNodes(CUgraph handle, CUgraphNode *nodes, size_t *count) {
    ENTER();
    FIND_GRAPH(graph, handle);
    VALID(count);
    size_t found = 0;
    struct graph_node *each;
    TAILQ_FOREACH(each, &graph->nodes, order) {
        if (nodes && found == *count) break;
        if (nodes) nodes[found] = (CUgraphNode)each;
        found++;
    }
    for (size_t index = found; nodes && index < *count; index++) nodes[index] = NULL;
    *count = found;
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode handle, CUgraphNodeType *type) {
    ENTER();
    FIND(graph_node, found, GRAPH_NODE, handle, CUDA_ERROR_INVALID_VALUE);
    VALID(type);
    *type = found->operation.type;
    return CUDA_SUCCESS;
}

CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode handle, CUgraph *child) {
    ENTER();
    FIND_NODE(found, handle, CU_GRAPH_NODE_TYPE_GRAPH);
    VALID(child);
    *child = (CUgraph)found->operation.child;
    return CUDA_SUCCESS;
}

CUresult cuGraphMemAllocNodeGetParams(CUgraphNode handle, CUDA_MEM_ALLOC_NODE_PARAMS *request) {
    ENTER();
    FIND_NODE(found, handle, CU_GRAPH_NODE_TYPE_MEM_ALLOC);
    VALID(request);
    *request = (CUDA_MEM_ALLOC_NODE_PARAMS){
        .poolProps = {CU_MEM_ALLOCATION_TYPE_PINNED,
                      .location = {CU_MEM_LOCATION_TYPE_DEVICE, device_ordinal(found->operation.device)}},
        .bytesize = found->operation.size,
        .dptr = found->operation.address,
    };
    return CUDA_SUCCESS;
}

CUresult cuGraphMemFreeNodeGetParams(CUgraphNode handle, CUdeviceptr *address) {
    ENTER();
    FIND_NODE(found, handle, CU_GRAPH_NODE_TYPE_MEM_FREE);
    VALID(address);
    *address = found->operation.address;
    return CUDA_SUCCESS;
}
