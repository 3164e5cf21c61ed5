// A card's memory budget, shared by the container's processes.
#pragma once

#include "call.h"

// Takes the bytes if they fit, after winning back what dead processes and idle pools hold. No card, no charge.
CUresult budget_claim(struct card *card, uint64_t bytes);
// Records a change that has already happened, whether it fits or not.
void budget_adjust(const struct card *card, int64_t bytes);
// What the container's live processes hold.
uint64_t budget_used(const struct card *card);

static inline CUresult budget_claim_for(struct call *call, struct card *card, uint64_t bytes) {
    call->card = card;
    call->bytes = bytes;
    return budget_claim(card, bytes);
}

static inline CUresult budget_refund_call(const struct call *call, CUresult result) {
    budget_adjust(call->card, -(int64_t)call->bytes);
    return result;
}

// Parts of the process's charge that NVML may not bear out: guesses, and managed memory, which it does not report.
void budget_note_estimate(const struct card *card, int64_t bytes);
void budget_note_managed(const struct card *card, int64_t bytes);
// Brings the process's charge into line with NVML's figure for it; `measured` is NULL when there is none.
void budget_reconcile(const struct card *card, const uint64_t *measured, int64_t measured_at);
void budget_drop_correction(const struct card *card);

CUresult budget_report_free(CUresult result, size_t *free, size_t *total);
CUresult budget_report_total(CUresult result, size_t *total, CUdevice device);
void budget_after_fork(void);
