#include "budget.h"

#include "log.h"
#include "pools.h"

#include <inttypes.h>
#include <string.h>

#define MAX_COLLISIONS 12

static struct ledger {
    _Atomic int64_t estimated, managed;
    _Atomic int64_t correction;   // What NVML has shown beyond the charges, or short of them.
    _Atomic int64_t peak, trough; // Of the process's charge since `watched_since`.
    int64_t watched_since;
} ledgers[MAX_CARDS];

static _Atomic int64_t *own_charge(const struct card *card) {
    return &card->account->held[region_slot];
}

static uint64_t sum_charges(const struct card *card) {
    uint64_t sum = 0;
    for (int slot = region_slot_count(); slot-- > 0;)
        sum += card->account->held[slot];
    return sum;
}

void budget_adjust(const struct card *card, int64_t bytes) {
    if (!card || !bytes)
        return;
    int64_t charge = *own_charge(card) += bytes;
    if (bytes > 0)
        raise_to(&ledgers[card->device].peak, charge);
    else
        lower_to(&ledgers[card->device].trough, charge);
}

// Each racer publishes its claim before it looks at the others', so at most one of them can miss the other's.
static bool try_claim(const struct card *card, uint64_t bytes) {
    for (int collision = 0; collision < MAX_COLLISIONS && sum_charges(card) + bytes <= card->limit.memory;
         collision++) {
        budget_adjust(card, bytes);
        if (sum_charges(card) <= card->limit.memory)
            return true;
        budget_adjust(card, -(int64_t)bytes);
        sleep_for(clock_now() * 7919 % ((20 * MICROSECOND) << collision));
    }
    return false;
}

CUresult budget_claim(struct card *card, uint64_t bytes) {
    if (!card)
        return CUDA_SUCCESS;
    if (try_claim(card, bytes))
        return CUDA_SUCCESS;
    region_reap();
    if (try_claim(card, bytes))
        return CUDA_SUCCESS;
    pools_trim(card);
    if (try_claim(card, bytes))
        return CUDA_SUCCESS;
    if (!card->limit.memory)
        WARN_ONCE("%s was not granted to this container; use only the cards in NVIDIA_VISIBLE_DEVICES", card->uuid);
    else
        WARN_ONCE("refused %" PRIu64 " MiB on %s, where this container holds %" PRIu64 " of its %" PRIu64
                  " MiB; to use more, raise nvidia.com/gpumem",
                  round_up(bytes, MIB) / MIB, card->uuid, sum_charges(card) / MIB, card->limit.memory / MIB);
    return CUDA_ERROR_OUT_OF_MEMORY;
}

uint64_t budget_used(const struct card *card) {
    region_reap();
    return sum_charges(card);
}

void budget_note_estimate(const struct card *card, int64_t bytes) {
    ledgers[card->device].estimated += bytes;
}

void budget_note_managed(const struct card *card, int64_t bytes) {
    ledgers[card->device].managed += bytes;
}

// NVML was read at some moment while the charge lay between trough and peak. Only a figure outside that range is news.
void budget_reconcile(const struct card *card, const uint64_t *measured, int64_t measured_at) {
    struct ledger *ledger = &ledgers[card->device];
    if (measured_at < ledger->watched_since)
        return;
    if (measured) {
        int64_t real = MIN(*measured, MAX_BYTES), peak = ledger->peak, trough = ledger->trough - ledger->managed;
        int64_t change = real > peak ? real - peak : real < trough ? real - trough : 0;
        int64_t least = -ledger->estimated - ledger->correction;
        change = MAX(change, least);
        ledger->correction += change;
        budget_adjust(card, change);
    }
    ledger->peak = ledger->trough = *own_charge(card);
    ledger->watched_since = clock_now();
}

void budget_drop_correction(const struct card *card) {
    budget_adjust(card, -atomic_exchange(&ledgers[card->device].correction, 0));
}

CUresult budget_report_free(CUresult result, size_t *free, size_t *total) {
    CUcontext context;
    const struct card *card = result == CUDA_SUCCESS ? card_current(&context) : NULL;
    if (!card || card->limit.memory == MAX_BYTES)
        return result;
    pools_refresh();
    uint64_t left = excess(card->limit.memory, budget_used(card));
    if (free)
        *free = MIN(*free, left);
    if (total)
        *total = card->limit.memory;
    return result;
}

CUresult budget_report_total(CUresult result, size_t *total, CUdevice device) {
    const struct card *card = card_of_device(device);
    if (result == CUDA_SUCCESS && card)
        *total = MIN(*total, card->limit.memory);
    return result;
}

void budget_after_fork(void) {
    memset(ledgers, 0, sizeof ledgers);
}
