#include "node.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

_Static_assert(sizeof(struct node_state) <= STATE_BYTES, "raise STATE_BYTES in host/layout.py");

struct node node;
static char root[PATH_MAX];

/* The machine's root is what precedes /usr/lib in this library's path, wherever that tree is mounted. */
static bool find_root(void) {
    Dl_info library;
    if (!dladdr(&node, &library) || !realpath(library.dli_fname, root)) return false;
    char *end = NULL;
    for (char *found = root; (found = strstr(found, "/usr/lib")); found++) end = found;
    if (end) *end = '\0';
    return end != NULL;
}

static int open_under_root(const char *name, int flags) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, name);
    return open(path, flags | O_CLOEXEC);
}

/* No kernel driver answers these device numbers, so ENXIO means that the device cgroup let the open through. */
static bool may_open_device(const char *name) {
    int device = open_under_root(name, O_RDONLY);
    if (device < 0) return errno == ENXIO;
    close(device);
    return true;
}

static bool read_card(FILE *file, struct card *card) {
    int fields =
        fscanf(file, "%40s %u %zu %zu %zu %u %d %d %d %d %63[^\n]", card->uuid, &card->minor, &card->memory,
               &card->reserved, &card->context_memory, &card->context_ms, &card->multiprocessors,
               &card->threads_per_multiprocessor, &card->capability_major, &card->capability_minor, card->name);
    return fields == 11 && card->minor < MAX_CARDS;
}

static bool read_cards(void) {
    FILE *file = fdopen(open_under_root(STATE_DIRECTORY "/cards", O_RDONLY), "r");
    if (!file) return false;
    node.card_count = 0;
    for (struct card card; node.card_count < MAX_CARDS && read_card(file, &card);) {
        char device[32];
        snprintf(device, sizeof device, "dev/nvidia%u", card.minor);
        card.state = &node.state->cards[card.minor];
        if (may_open_device(device)) node.cards[node.card_count++] = card;
    }
    fclose(file);
    return true;
}

/* The descriptor is never closed: closing any descriptor of the file would drop this process's slot. */
static bool map_state(bool writable) {
    node.state_file = open_under_root(STATE_DIRECTORY "/state", writable ? O_RDWR : O_RDONLY);
    if (node.state_file < 0) return false;
    void *state =
        mmap(NULL, sizeof *node.state, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, node.state_file, 0);
    if (state != MAP_FAILED) node.state = state;
    return node.state != NULL;
}

enum node_status node_open(bool writable) {
    if (!find_root()) return NODE_DRIVER_NOT_LOADED;
    if (!may_open_device("dev/nvidiactl")) return errno == ENOENT ? NODE_DRIVER_NOT_LOADED : NODE_DENIED;
    return (node.state || map_state(writable)) && read_cards() ? NODE_READY : NODE_DRIVER_NOT_LOADED;
}

pid_t slot_owner(unsigned slot) {
    /* Unlike F_GETLK, this query also reports the caller's own lock. */
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = slot, .l_len = 1};
    if (!node.state->taken[slot] || fcntl(node.state_file, F_OFD_GETLK, &lock) != 0) return -1;
    return lock.l_type == F_UNLCK ? -1 : lock.l_pid;
}

unsigned card_pci_bus(const struct card *card) { return 0x10 + card->minor; }
