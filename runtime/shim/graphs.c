#include "graphs.h"

#include "capture.h"
#include "driver.h"
#include "pools.h"
#include "table.h"

#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct table needs[MAX_CARDS]; // By executable graph.
static atomic_bool any_allocates;

struct allocation {
    uint64_t start, end;
    const struct card *card;
};

struct survey {
    struct allocation *allocations;
    size_t count;
};

static bool survey_graph(struct survey *survey, CUgraph graph);

static bool survey_node(struct survey *survey, CUgraphNode node) {
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    CUgraph child = NULL;
    CUDA_MEM_ALLOC_NODE_PARAMS block = {0};
    CUDA(cuGraphNodeGetType, node, &type);
    if (type == CU_GRAPH_NODE_TYPE_GRAPH && CUDA(cuGraphChildGraphNodeGetGraph, node, &child) == CUDA_SUCCESS)
        return survey_graph(survey, child);
    if (type != CU_GRAPH_NODE_TYPE_MEM_ALLOC || CUDA(cuGraphMemAllocNodeGetParams, node, &block) != CUDA_SUCCESS)
        return true;
    struct allocation *grown = realloc(survey->allocations, (survey->count + 1) * sizeof *grown);
    if (!grown)
        return false;
    grown[survey->count++] =
        (struct allocation){block.dptr, block.dptr + block.bytesize, card_of_location(&block.poolProps.location)};
    survey->allocations = grown;
    return true;
}

static bool survey_graph(struct survey *survey, CUgraph graph) {
    size_t count = 0;
    if (CUDA(cuGraphGetNodes, graph, NULL, &count) != CUDA_SUCCESS || !count)
        return true;
    CUgraphNode *nodes = calloc(count, sizeof *nodes);
    bool complete = nodes && CUDA(cuGraphGetNodes, graph, nodes, &count) == CUDA_SUCCESS;
    for (size_t index = 0; complete && index < count; index++)
        complete = survey_node(survey, nodes[index]);
    free(nodes);
    return complete;
}

static int by_start(const void *left, const void *right) {
    const struct allocation *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

// The driver gives allocations whose lifetimes do not overlap the same addresses, so each address counts once.
static uint64_t bytes_on(const struct card *card, const struct survey *survey) {
    uint64_t bytes = 0, covered = 0;
    for (size_t index = 0; index < survey->count; index++) {
        const struct allocation *allocation = &survey->allocations[index];
        if (allocation->card == card) {
            bytes += excess(allocation->end, MAX(covered, allocation->start));
            covered = MAX(covered, allocation->end);
        }
    }
    return bytes;
}

CUresult graph_forget(CUgraphExec executable) {
    pthread_mutex_lock(&lock);
    FOR_EACH_CARD (card) {
        struct entry *need = table_find(&needs[card->device], (uintptr_t)executable);
        if (need)
            table_remove(&needs[card->device], need);
    }
    pthread_mutex_unlock(&lock);
    return CUDA_SUCCESS;
}

CUresult graph_record(CUresult result, const CUgraphExec *executable, CUgraph graph) {
    if (result != CUDA_SUCCESS)
        return result;
    struct survey survey = {0};
    bool recorded = survey_graph(&survey, graph);
    if (survey.count)
        qsort(survey.allocations, survey.count, sizeof *survey.allocations, by_start);
    graph_forget(*executable);
    pthread_mutex_lock(&lock);
    FOR_EACH_CARD (card) {
        struct entry need = {.key = (uintptr_t)*executable, .bytes = bytes_on(card, &survey)};
        if (need.bytes) {
            recorded &= table_add(&needs[card->device], need);
            any_allocates = true;
        }
    }
    pthread_mutex_unlock(&lock);
    free(survey.allocations);
    return recorded ? result : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult graph_record_uploaded(const struct call *call, CUresult result, const CUgraphExec *executable, CUgraph graph,
                               CUDA_GRAPH_INSTANTIATE_PARAMS *parameters) {
    result = graph_record(result, executable, graph);
    if (result != CUDA_SUCCESS || !(parameters->flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD))
        return result;
    result = graph_claim(call, *executable, parameters->hUploadStream);
    if (result != CUDA_SUCCESS) {
        graph_forget(*executable);
        CUDA(cuGraphExecDestroy, *executable);
        parameters->result_out = CUDA_GRAPH_INSTANTIATE_ERROR;
        FOR_EACH_CARD (card)
            pools_trim(card);
    }
    return result;
}

CUresult graph_claim(const struct call *call, CUgraphExec executable, CUstream stream) {
    CUresult result = CUDA_SUCCESS;
    stream = call_stream(call, stream);
    if (!any_allocates || stream_is_captured(stream))
        return result;
    FOR_EACH_CARD (card) {
        pthread_mutex_lock(&lock);
        const struct entry *need = table_find(&needs[card->device], (uintptr_t)executable);
        uint64_t bytes = need ? need->bytes : 0;
        pthread_mutex_unlock(&lock);
        if (bytes && result == CUDA_SUCCESS)
            result = pools_upload_graph(card, bytes, executable, stream);
    }
    return result;
}

void graphs_after_fork(void) {
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    memset(needs, 0, sizeof needs);
}
