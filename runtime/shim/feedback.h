// The agent's word to the shim. hami.agent.control.files writes the same layout.
#pragma once

#include "base.h"

struct card_feedback {
    uint16_t contended, paused;
    uint32_t rivals; // Other containers' processes that are using the card.
    int64_t busy;    // GPU time that the container has used, counted from any origin.
};

struct process_feedback {
    uint32_t host_pid, pid, grant, unused;
    uint64_t bytes;
};

struct feedback {
    uint64_t signature;
    uint32_t checksum; // Adler-32 of all that follows, up to the last process.
    uint32_t process_count;
    int64_t measured_at;
    struct card_feedback cards[MAX_CARDS];
    struct process_feedback processes[MAX_PROCESSES];
};

// False when there is no file, or it is foreign or half rewritten.
bool feedback_read(struct feedback *feedback);
