#include "monitor.h"

#include "activity.h"
#include "balance.h"
#include "budget.h"
#include "capture.h"
#include "feedback.h"
#include "log.h"
#include "pools.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SAMPLE_PERIOD MILLISECOND
#define REVIEW_PERIOD (100 * MILLISECOND)
// Older feedback comes from a dead agent: nobody stays paused, and every cap applies.
#define FEEDBACK_LIFETIME (5 * SECOND)
// A longer gap between samples means that the process was stopped or starved, and its queue has drained meanwhile.
#define LONGEST_GAP (20 * MILLISECOND)

_Atomic uint32_t monitor_orders;
atomic_bool monitor_saw_launch;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t wakeup;
static pthread_t thread;
static bool running, sampling;

static struct feedback incoming;
static struct card_feedback advice[MAX_CARDS];
static int64_t advised_at;
static struct {
    int64_t at;
    bool busy;
} samples[MAX_CARDS];

static const uint64_t *own_measurement(const struct card *card) {
    uint32_t pid = getpid();
    for (const struct process_feedback *process = incoming.processes;
         process < incoming.processes + incoming.process_count; process++)
        if (process->pid == pid && process->grant == (uint32_t)card->grant)
            return &process->bytes;
    return NULL;
}

static void take_feedback(void) {
    advised_at = incoming.measured_at;
    FOR_EACH_CARD (card) {
        if (card->grant < 0)
            continue;
        advice[card->device] = incoming.cards[card->grant];
        budget_reconcile(card, own_measurement(card), advised_at);
        if (advice[card->device].busy >= 0)
            balance_learn(card, advice[card->device].busy, advised_at, monitor_caps(card));
    }
}

static void review(void) {
    if (settings.from_file && feedback_read(&incoming) && incoming.measured_at != advised_at)
        take_feedback();
    bool agent_lives = advised_at && (uint64_t)(clock_now() - advised_at) < FEEDBACK_LIFETIME;
    uint32_t orders = 0;
    FOR_EACH_CARD (card) {
        bool contended = !agent_lives || advice[card->device].contended;
        bool capped = settings.policy == POLICY_FORCE || (settings.policy == POLICY_DEFAULT && contended);
        orders |= (uint32_t)(capped && card->limit.cores < ALL_CORES) << card->device;
        orders |= (uint32_t)(agent_lives && advice[card->device].paused) << (MAX_CARDS + card->device);
    }
    monitor_orders = orders;
}

// Work that began or ended between two samples is taken to have done so halfway.
static bool sample(const struct card *card) {
    int64_t previous = samples[card->device].at, asked = clock_now();
    int64_t gap = MIN(asked - previous, LONGEST_GAP);
    bool was_busy = samples[card->device].busy, busy = activity_sample(card, asked, gap);
    int64_t now = clock_now();
    // Up to `now`, because the driver can keep a query waiting until the work is done.
    if (was_busy || busy)
        balance_charge(card, was_busy && busy ? previous : asked - gap / 2, now, advice[card->device].rivals);
    samples[card->device].at = now;
    samples[card->device].busy = busy;
    return busy;
}

static void *run(void *unused) {
    bool was_active = false;
    capture_relax();
    pthread_mutex_lock(&lock);
    for (int64_t review_at = 0; running;) {
        bool active = sampling;
        pthread_mutex_unlock(&lock);
        bool busy = false, reviewing = clock_now() >= review_at;
        FOR_EACH_CARD (card) {
            if (!was_active)
                samples[card->device].at = clock_now();
            busy |= active && sample(card);
        }
        if (reviewing) {
            pools_refresh();
            review();
            review_at = clock_now() + REVIEW_PERIOD;
        }
        was_active = active;
        pthread_mutex_lock(&lock);
        // Sampling goes on through short pauses: if each launch started it anew, short kernels would always be seen.
        if (reviewing && !atomic_exchange(&monitor_saw_launch, false) && !busy)
            sampling = false;
        struct timespec until = as_timespec(sampling ? clock_now() + SAMPLE_PERIOD : review_at);
        if (running)
            pthread_cond_timedwait(&wakeup, &lock, &until);
    }
    pthread_mutex_unlock(&lock);
    return unused;
}

void monitor_wake(void) {
    pthread_mutex_lock(&lock);
    monitor_saw_launch = true;
    if (!sampling)
        pthread_cond_signal(&wakeup);
    sampling = true;
    pthread_mutex_unlock(&lock);
}

// The thread must not be inside the driver while the driver's own exit handlers run.
static void stop(void) {
    pthread_mutex_lock(&lock);
    bool was_running = running;
    running = false;
    if (was_running)
        pthread_cond_signal(&wakeup);
    pthread_mutex_unlock(&lock);
    struct timespec deadline = {time(NULL) + 2, 0};
    if (was_running)
        pthread_timedjoin_np(thread, NULL, &deadline);
    monitor_orders = 0;
}

bool monitor_start(void) {
    review();
    if (!settings.from_file && !monitor_orders)
        return true;
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&wakeup, &monotonic);
    running = true;

    sigset_t all, previous; // The thread inherits the mask, and so never takes one of the program's signals.
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int error = pthread_create(&thread, NULL, run, NULL);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (error)
        return running = log_error("cannot start a thread: %s; raise the pod's process limit", strerror(error));
    atexit(stop);
    return true;
}

void monitor_after_fork(void) {
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    monitor_saw_launch = running = sampling = false;
    memset(samples, 0, sizeof samples);
}
