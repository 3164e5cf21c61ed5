#include "feedback.h"

#include "settings.h"

#include <fcntl.h>
#include <stddef.h>
#include <unistd.h>

#define SIGNATURE UINT64_C(0x0001444545462e48) // "H.FEED", then the layout's version.
#define ADLER_MODULUS 65521

static uint32_t adler32(const unsigned char *next, const unsigned char *end) {
    uint64_t low = 1, high = 0;
    while (next < end)
        high += low += *next++;
    return (uint32_t)(high % ADLER_MODULUS << 16 | low % ADLER_MODULUS);
}

bool feedback_read(struct feedback *feedback) {
    int file = open(settings.feedback_path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t length = read(file, feedback, sizeof *feedback);
    close(file);
    if (length < (ssize_t)offsetof(struct feedback, processes) || feedback->signature != SIGNATURE ||
        feedback->process_count > MAX_PROCESSES)
        return false;
    const unsigned char *bytes = (const unsigned char *)feedback;
    ssize_t end = offsetof(struct feedback, processes) + feedback->process_count * sizeof *feedback->processes;
    return length >= end &&
           adler32(bytes + offsetof(struct feedback, process_count), bytes + end) == feedback->checksum;
}
