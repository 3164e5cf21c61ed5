#include "modules.h"

#include <stdlib.h>

#include "blocks.h"
#include "budget.h"
#include "capture.h"
#include "driver.h"
#include "tally.h"

// After this, the likeliest size stands until the agent has measured the process.
#define MEASURING_TIME SECOND

struct measurement {
    int64_t deadline;
    struct tally tally;
};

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

static struct measurement *new_measurement(void) {
    struct measurement *measurement = calloc(1, sizeof *measurement);
    if (measurement)
        measurement->deadline = clock_now() + MEASURING_TIME;
    return measurement;
}

// Neighbours change the card's free memory too, so the module is unloaded and loaded until its size is clear.
static bool unload_to_measure_again(struct call *call, CUmodule module, uint64_t loaded) {
    struct measurement *measurement = call->subject;
    struct tally *tally = &measurement->tally;
    tally_add(tally, (int64_t)(call->reading - loaded));
    if (tally_is_decided(tally) || tally->votes == MOST_VOTES || clock_now() > measurement->deadline ||
        CUDA(cuModuleUnload, module) != CUDA_SUCCESS)
        return false;
    call->reading = card_free_bytes();
    tally_add(tally, (int64_t)(call->reading - loaded));
    return true;
}

static CUresult charge(struct call *call, const CUmodule *module) {
    CUresult result = budget_claim(call->card, call->bytes);
    if (result == CUDA_SUCCESS)
        return block_record(call, result, module);
    CUDA(cuModuleUnload, *module);
    return result;
}

CUresult module_loaded(struct call *call, CUresult result, const CUmodule *module) {
    if (result == CUDA_SUCCESS && call->reading) {
        uint64_t loaded = card_free_bytes();
        // Most modules take nothing yet, and are loaded once.
        if (!call->subject && loaded != call->reading)
            call->subject = new_measurement();
        if (call->subject) {
            call->again = unload_to_measure_again(call, *module, loaded);
            if (call->again)
                return result;
            call->bytes = tally_leader(&((struct measurement *)call->subject)->tally);
        }
    }
    free(call->subject);
    call->subject = NULL;
    return call->bytes ? charge(call, module) : result;
}

// A library belongs to no context, so all that can be known is whether the current card is over its limit already.
CUresult library_claim(void) {
    CUcontext context;
    return budget_claim(card_current(&context), 0);
}
