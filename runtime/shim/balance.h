// A container's balance of GPU time on one card. It earns its share of wall time and pays for time with work queued.
#pragma once

#include "cards.h"

// Pays for a period during which this process had work on the card.
void balance_charge(const struct card *card, int64_t from, int64_t to, unsigned rivals);
// When launches may go on again; zero if they may now.
int64_t balance_opens_at(const struct card *card, int64_t now);
bool balance_is_busy(const struct card *card, int64_t now);
// Learns how much of the queued time was spent running, rather than waiting for rivals.
void balance_learn(const struct card *card, int64_t measured, int64_t measured_at, bool was_sampled);

// Work that does not end may be waiting for the very launch that is held back.
void balance_note_stuck(const struct card *card, int64_t now);
void balance_clear_stuck(const struct card *card);
bool balance_is_stuck(const struct card *card, int64_t now);

static inline bool balance_may_be_closed(const struct card *card) {
    return RELAXED_LOAD(card->account->time.opens_at);
}
