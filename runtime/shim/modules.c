#include "modules.h"

#include "blocks.h"
#include "budget.h"
#include "capture.h"
#include "driver.h"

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

// Neighbours change the card's free memory too, so a drop counts only if it is undone by unloading and then repeats.
CUresult module_loaded(struct call *call, CUresult result, const CUmodule *module) {
    if (result != CUDA_SUCCESS || !call->reading)
        return result;
    uint64_t loaded = card_free_bytes(), drop = excess(call->reading, loaded);
    if (call->attempts++ == 0 && drop && CUDA(cuModuleUnload, *module) == CUDA_SUCCESS) {
        call->reading = card_free_bytes();
        call->bytes = MIN(drop, excess(call->reading, loaded));
        call->again = true;
        return result;
    }
    if (!call->bytes || !drop || drop + DEVICE_PAGE < call->bytes || drop > call->bytes + DEVICE_PAGE)
        return result;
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
