// The cards that this process sees, each tied by UUID to its limit and its account.
#pragma once

#include "region.h"

struct card {
    char uuid[UUID_TEXT];
    CUdevice device;
    int grant; // Its place in the limits and feedback files, or -1.
    struct limit limit;
    struct account *account;
};

// Indexed by CUDA's device number.
extern struct card cards[MAX_CARDS];
extern int card_count;

bool cards_describe(struct card *card, const char *uuid);
bool cards_discover(int device_count);

// Each gives NULL when the arguments name no card; the driver then has the last word on them.
struct card *card_of_device(CUdevice device);
struct card *card_of_location(const CUmemLocation *location);
struct card *card_of_context(CUcontext context);
struct card *card_of_stream(CUstream stream, CUcontext *context);
struct card *card_current(CUcontext *context);

#define FOR_EACH_CARD(each) for (struct card *each = cards; each < cards + card_count; each++)
