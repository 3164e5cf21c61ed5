// Finding one size among readings that neighbours disturb. Their errors differ, so the true size comes up most often.
#pragma once

#include "base.h"

#define MOST_VOTES 128

struct tally {
    int votes, candidate_count;
    struct candidate {
        int64_t size;
        int votes;
    } candidates[MOST_VOTES];
};

void tally_add(struct tally *tally, int64_t size);
// Zero if no reading could be a size.
uint64_t tally_leader(const struct tally *tally);
bool tally_is_decided(const struct tally *tally);
