#include "modules.h"

#include "blocks.h"
#include "budget.h"
#include "capture.h"
#include "driver.h"

// Past these, a module stays uncharged until the agent has measured the process.
#define MOST_MEASUREMENTS 64
#define MEASURING_TIME SECOND

static uint64_t card_free_bytes(void) {
    size_t free = 0, total;
    CUDA(cuMemGetInfo_v2, &free, &total);
    return free;
}

CUresult module_claim(struct call *call) {
    call->kind = BLOCK_MODULE;
    CUresult result = budget_claim_for(call, card_current(&call->context), 0);
    // Measuring may unload the module, which a capture would not survive.
    if (result == CUDA_SUCCESS && call->card && call->card->limit.memory < MAX_BYTES && !captures_in_progress)
        call->reading = card_free_bytes();
    return result;
}

static bool is_same_size(uint64_t one, uint64_t other) {
    return one && other && MAX(one, other) - MIN(one, other) <= DEVICE_PAGE;
}

// Unloads the module, to have it loaded again. A drop that this undoes is the size to look for next time.
static void measure_again(struct call *call, CUmodule module, uint64_t loaded) {
    int64_t now = clock_now();
    if (call->attempts++ == 0)
        call->deadline = now + MEASURING_TIME;
    if (call->attempts > MOST_MEASUREMENTS || now > call->deadline || CUDA(cuModuleUnload, module) != CUDA_SUCCESS)
        return;
    uint64_t drop = excess(call->reading, loaded);
    call->reading = card_free_bytes();
    if (is_same_size(drop, excess(call->reading, loaded)))
        call->bytes = MAX(drop, call->reading - loaded); // A neighbour's page must not make it cheaper.
    call->again = true;
}

// Neighbours change the card's free memory too, so a drop counts only if it is undone by unloading and then repeats.
CUresult module_loaded(struct call *call, CUresult result, const CUmodule *module) {
    if (result != CUDA_SUCCESS || !call->reading)
        return result;
    uint64_t loaded = card_free_bytes();
    if (loaded == call->reading)
        return result;
    if (!is_same_size(call->bytes, excess(call->reading, loaded))) {
        measure_again(call, *module, loaded);
        return result;
    }
    result = budget_claim(call->card, call->bytes);
    if (result == CUDA_SUCCESS)
        return block_record(call, result, module);
    CUDA(cuModuleUnload, *module);
    return result;
}

// A library belongs to no context, so all that can be known is whether the current card is over its limit already.
CUresult library_claim(void) {
    CUcontext context;
    return budget_claim(card_current(&context), 0);
}
