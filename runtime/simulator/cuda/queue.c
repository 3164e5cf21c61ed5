#include <sched.h>
#include <string.h>

#include "work.h"

#define REAP_INTERVAL (20 * MILLISECOND)
#define SPIN_TIME (100 * MICROSECOND) /* sleeping overshoots by about this much, and NVIDIA's driver spins too */
#define LOCK_SPINS 200

static struct work *own_work(const struct device *device) { return &device->card->state->timeline.work[own_slot]; }

static void lock_timeline(struct card_state *card) {
    uint32_t nobody = 0;
    for (unsigned spins = 1; !atomic_compare_exchange_weak(&card->timeline_holder, &nobody, own_slot + 1); spins++) {
        nobody = 0;
        if (spins % LOCK_SPINS) continue;
        reap_dead_processes();
        sched_yield();
    }
    card->timeline_version |= 1;
}

static void unlock_timeline(struct card_state *card) {
    card->timeline_version++;
    card->timeline_holder = 0;
}

static void stamp_reached_events(struct device *device) {
    for (struct event *event; (event = TAILQ_FIRST(&device->unstamped_events));) {
        if (event->position > own_work(device)->executed) return;
        event->time = time_of_position(&device->card->state->runs[own_slot], event->position);
        TAILQ_REMOVE(&device->unstamped_events, event, unstamped);
    }
}

/* Brings the card up to the present, then queues `duration` more. Returns how long others keep the card from now. */
static uint64_t advance(struct device *device, uint64_t duration) {
    static uint64_t last_reaped;
    struct card_state *card = device->card->state;
    uint64_t now = monotonic_now();
    if (now - last_reaped > REAP_INTERVAL) {
        last_reaped = now;
        reap_dead_processes();
    }
    lock_timeline(card);
    timeline_advance(&card->timeline, card->runs, node.state->slots_ever_used, now);
    own_work(device)->submitted += duration;
    stamp_reached_events(device);
    const struct work *running = &card->timeline.work[card->timeline.running];
    uint64_t queued = running->submitted - running->executed;
    uint64_t delay = running == own_work(device) ? 0 : MIN(queued, card->timeline.slice_left);
    unlock_timeline(card);
    return delay;
}

void queue_reset(struct device *device) {
    TAILQ_INIT(&device->unstamped_events);
    lock_timeline(device->card->state);
    memset(own_work(device), 0, sizeof(struct work));
    device->card->state->runs[own_slot].count = 0;
    unlock_timeline(device->card->state);
}

uint64_t queue_submit(struct device *device, uint64_t duration) {
    advance(device, duration);
    return device->launch_positions[device->launches++ % QUEUE_DEPTH] = own_work(device)->submitted;
}

void queue_wait_for_room(struct device *device) {
    queue_wait(device, device->launch_positions[device->launches % QUEUE_DEPTH]);
}

bool queue_reached(struct device *device, uint64_t position) {
    if (own_work(device)->executed < position || !TAILQ_EMPTY(&device->unstamped_events)) advance(device, 0);
    return own_work(device)->executed >= position;
}

void queue_wait(struct device *device, uint64_t position) {
    while (own_work(device)->executed < position) {
        uint64_t delay = advance(device, 0), executed = own_work(device)->executed;
        if (executed >= position) return;
        uint64_t soonest = MIN(delay + position - executed, REAP_INTERVAL);
        sleep_unlocked(soonest > SPIN_TIME ? soonest - SPIN_TIME : 0);
    }
}

void queue_stamp(struct event *event) {
    struct device *device = event->context->device;
    if (queue_reached(device, event->position)) {
        event->time = monotonic_now();
        return;
    }
    /* The list stays in order of position; a new event nearly always belongs at its end. */
    event->time = 0;
    struct event *earlier = TAILQ_LAST(&device->unstamped_events, event_queue);
    while (earlier && earlier->position > event->position) earlier = TAILQ_PREV(earlier, event_queue, unstamped);
    if (earlier) TAILQ_INSERT_AFTER(&device->unstamped_events, earlier, event, unstamped);
    else TAILQ_INSERT_HEAD(&device->unstamped_events, event, unstamped);
}

void queue_forget(struct event *event) {
    if (event->recorded && !event->time) TAILQ_REMOVE(&event->context->device->unstamped_events, event, unstamped);
    event->recorded = false;
}

/* The nanoseconds that this process has run on a device: the truth that tests hold a limiter against. */
EXPORT CUresult simulatedBusyTime(uint64_t *nanoseconds, CUdevice ordinal) {
    ENTER_DEVICE(device, ordinal);
    advance(device, 0);
    *nanoseconds = own_work(device)->executed;
    return CUDA_SUCCESS;
}
