#include <fcntl.h>

#include "driver.h"

unsigned own_slot;

static bool set_slot_lock(unsigned slot, short type) {
    struct flock lock = {.l_type = type, .l_whence = SEEK_SET, .l_start = slot, .l_len = 1};
    return fcntl(node.state_file, F_SETLK, &lock) == 0;
}

/* The caller holds the slot's lock, so its last owner is dead. */
static void clear_slot(unsigned slot) {
    if (!node.state->taken[slot]) return;
    for (struct card_state *card = node.state->cards; card < node.state->cards + node.states_used; card++) {
        if (!card->contexts[slot] && !card->memory[slot] && card->timeline_holder != slot + 1) continue;
        uint32_t holder = slot + 1;
        atomic_compare_exchange_strong(&card->timeline_holder, &holder, 0);
        card->timeline.work[slot].submitted = 0;
        card->memory[slot] = 0;
        card->contexts[slot] = 0;
    }
    node.state->taken[slot] = false;
}

bool claim_slot(void) {
    while (own_slot < MAX_SLOTS && !set_slot_lock(own_slot, F_WRLCK)) own_slot++;
    if (own_slot == MAX_SLOTS) return false;
    clear_slot(own_slot);
    uint32_t used = node.state->slots_ever_used;
    while (used <= own_slot && !atomic_compare_exchange_weak(&node.state->slots_ever_used, &used, own_slot + 1))
        continue;
    node.state->taken[own_slot] = true;
    return true;
}

void reap_dead_processes(void) {
    for (unsigned slot = 0; slot < node.state->slots_ever_used; slot++) {
        if (slot == own_slot || !node.state->taken[slot] || !set_slot_lock(slot, F_WRLCK)) continue;
        clear_slot(slot);
        set_slot_lock(slot, F_UNLCK);
    }
}

size_t device_capacity(const struct device *device) { return device->card->memory - device->card->reserved; }

size_t device_used(const struct device *device) {
    size_t used = 0;
    for (unsigned slot = 0; slot < node.state->slots_ever_used; slot++) used += device->card->state->memory[slot];
    return used;
}

/* Checking again after the claim settles a race without a lock that a kill could strand. */
static bool try_charge(const struct device *device, size_t bytes) {
    if (device_used(device) + bytes > device_capacity(device)) return false;
    device->card->state->memory[own_slot] += bytes;
    if (device_used(device) <= device_capacity(device)) return true;
    device_refund(device, bytes);
    return false;
}

CUresult device_charge(const struct device *device, size_t bytes) {
    if (!device || !bytes) return CUDA_SUCCESS;
    REQUIRE(bytes <= device_capacity(device), CUDA_ERROR_OUT_OF_MEMORY);
    if (try_charge(device, bytes)) return CUDA_SUCCESS;
    reap_dead_processes();
    return try_charge(device, bytes) ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

void device_refund(const struct device *device, size_t bytes) {
    if (device && bytes) device->card->state->memory[own_slot] -= bytes;
}

CUresult device_resize(const struct device *device, size_t before, size_t after) {
    if (after > before) return device_charge(device, after - before);
    device_refund(device, before - after);
    return CUDA_SUCCESS;
}
