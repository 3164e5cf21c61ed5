#include "tally.h"

#include <stdlib.h>

// On a quiet card: a load, an unload and a load.
#define DECISIVE_LEAD 3

void tally_add(struct tally *tally, int64_t size) {
    if (tally->votes == MOST_VOTES)
        return;
    tally->votes++;
    for (int index = 0; index < tally->candidate_count; index++)
        if (tally->candidates[index].size == size) {
            tally->candidates[index].votes++;
            return;
        }
    tally->candidates[tally->candidate_count++] = (struct candidate){size, 1};
}

static struct candidate leader_of(const struct tally *tally) {
    struct candidate leader = {0, 0};
    for (int index = 0; index < tally->candidate_count; index++)
        if (tally->candidates[index].size >= 0 && tally->candidates[index].votes > leader.votes)
            leader = tally->candidates[index];
    return leader;
}

uint64_t tally_leader(const struct tally *tally) {
    return leader_of(tally).size;
}

bool tally_is_decided(const struct tally *tally) {
    struct candidate leader = leader_of(tally);
    int rival_votes = 0;
    // The driver itself may take a page more or less each time.
    for (int index = 0; index < tally->candidate_count; index++)
        if ((uint64_t)llabs(tally->candidates[index].size - leader.size) > DEVICE_PAGE)
            rival_votes = MAX(rival_votes, tally->candidates[index].votes);
    return leader.votes - rival_votes >= DECISIVE_LEAD;
}
