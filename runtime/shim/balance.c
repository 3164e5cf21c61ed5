#include "balance.h"

// GPU time that an idle container can save up, so that short requests are not held back.
#define MAX_SAVINGS (100 * MILLISECOND)
#define MAX_REPAYMENT (60 * SECOND)
// A closed gate stays closed this much longer, so that the next burst is long enough to be measured well.
#define REOPENING_MARGIN (40 * MILLISECOND)
#define LESSON_LIFETIME (5 * SECOND)
#define SHORTEST_TURN 0.8
#define RECENTLY (5 * MILLISECOND)
#define STUCK_NOTE_LIFETIME (200 * MILLISECOND)

// No honest writer looks further ahead; a region that has outlived a reboot does.
static int64_t load_time(_Atomic int64_t *word, int64_t now) {
    int64_t time = *word;
    if (time > now + 2 * MAX_REPAYMENT && atomic_compare_exchange_strong(word, &time, 0))
        return 0;
    return time;
}

// Processes take equal turns, so a figure far below that is NVML's mistake, and must not void the cap.
static double running_fraction(struct time_balance *time, int64_t now, unsigned rivals) {
    int64_t outstanding = time->recent_outstanding, measured = time->recent_measured;
    if (!rivals || now - load_time(&time->learned_at, now) > LESSON_LIFETIME || measured >= outstanding)
        return 1;
    return MAX((double)measured / outstanding, SHORTEST_TURN / (1.0 + rivals));
}

void balance_charge(const struct card *card, int64_t from, int64_t to, unsigned rivals) {
    struct time_balance *time = &card->account->time;
    int64_t charged = load_time(&time->charged_until, to);
    do {
        if (charged >= to)
            return;
    } while (!atomic_compare_exchange_weak(&time->charged_until, &charged, to));
    from = MAX(from, charged);
    time->outstanding += to - from;

    int64_t price = (int64_t)((to - from) * running_fraction(time, to, rivals) * ALL_CORES / card->limit.cores);
    int64_t earliest = from - MAX_SAVINGS * ALL_CORES / card->limit.cores;
    int64_t paid = load_time(&time->paid_until, to), owed;
    do
        owed = MIN(MAX(paid, earliest) + price, to + MAX_REPAYMENT);
    while (!atomic_compare_exchange_weak(&time->paid_until, &paid, owed));
    if (owed > to)
        time->opens_at = owed + REOPENING_MARGIN;
}

int64_t balance_opens_at(const struct card *card, int64_t now) {
    int64_t opens_at = load_time(&card->account->time.opens_at, now);
    if (opens_at && opens_at <= now && atomic_compare_exchange_strong(&card->account->time.opens_at, &opens_at, 0))
        return 0;
    return opens_at;
}

bool balance_is_busy(const struct card *card, int64_t now) {
    return now - load_time(&card->account->time.charged_until, now) < RECENTLY;
}

void balance_learn(const struct card *card, int64_t measured, int64_t measured_at, bool was_sampled) {
    struct time_balance *time = &card->account->time;
    int64_t previous = load_time(&time->learned_at, measured_at);
    if (previous >= measured_at || !atomic_compare_exchange_strong(&time->learned_at, &previous, measured_at))
        return; // Another process has taken this measurement in.
    int64_t outstanding = time->outstanding;
    int64_t queued = outstanding - atomic_exchange(&time->last_outstanding, outstanding);
    int64_t ran = measured - atomic_exchange(&time->last_measured, measured);
    if (!was_sampled || measured_at - previous > LESSON_LIFETIME || ran < 0) {
        time->recent_outstanding = time->recent_measured = 0;
        return;
    }
    time->recent_outstanding = time->recent_outstanding / 2 + queued;
    time->recent_measured = time->recent_measured / 2 + ran;
}

void balance_note_stuck(const struct card *card, int64_t now) {
    card->account->time.stuck_until = now + STUCK_NOTE_LIFETIME;
}

void balance_clear_stuck(const struct card *card) {
    card->account->time.stuck_until = 0;
}

bool balance_is_stuck(const struct card *card, int64_t now) {
    return load_time(&card->account->time.stuck_until, now) > now;
}
