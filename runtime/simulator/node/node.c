#include "node.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(sizeof(struct node_state) <= STATE_BYTES, "raise STATE_BYTES in host/layout.py");

struct node node;
static char root[PATH_MAX];

/* The machine's root is what precedes /usr/lib in this library's path, wherever that tree is mounted. */
static bool find_root(void) {
    Dl_info library;
    char path[PATH_MAX], *end = NULL;
    if (!dladdr(&node, &library) || !realpath(library.dli_fname, path)) return false;
    for (char *found = path; (found = strstr(found, "/usr/lib")); found++) end = found;
    if (!end) return false;
    snprintf(root, sizeof root, "%.*s/", (int)(end - path), path);
    return true;
}

static const char *under_root(const char *name) {
    static char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s%s", root, name);
    return path;
}

static int open_under_root(const char *name, int flags) { return open(under_root(name), flags | O_CLOEXEC); }

/* No kernel driver answers these device numbers, so ENXIO means that the device cgroup let the open through. */
static bool may_open_device(const char *name) {
    int device = open_under_root(name, O_RDONLY);
    if (device < 0) return errno == ENXIO;
    close(device);
    return true;
}

static bool read_card(FILE *file, struct card *card, char device[static 64]) {
    int fields = fscanf(file, "%40s %63s %u %u %u %u %zu %zu %zu %d %u %d %d %d %d %u %u %d %63[^\n]", card->uuid,
                        device, &card->minor, &card->instance_id, &card->slices, &card->instance_count, &card->memory,
                        &card->reserved, &card->context_memory, &card->unified_memory, &card->context_ms,
                        &card->multiprocessors, &card->threads_per_multiprocessor, &card->capability_major,
                        &card->capability_minor, &card->numa_node, &card->nvlinks, &card->nvlink_peer, card->name);
    return fields == 19 && card->minor < MAX_CARDS;
}

/* An instance follows its card in the file, and is of no use without it. */
static void add_card(struct card card) {
    const struct card *last = node.card_count ? &node.cards[node.card_count - 1] : NULL;
    if (card.instance_id == NO_INSTANCE) {
        if (node.card_count < MAX_CARDS) node.cards[node.card_count++] = card;
    } else if (last && last->minor == card.minor && node.instance_count < MAX_INSTANCES) {
        card.parent = last;
        node.instances[node.instance_count++] = card;
    }
}

static bool read_cards(void) {
    FILE *file = fdopen(open_under_root(STATE_DIRECTORY "/cards", O_RDONLY), "r");
    if (!file) return false;
    bool has_version = fscanf(file, "%15s", node.driver_version) == 1;
    node.states_used = node.card_count = node.instance_count = 0;
    char device[64];
    for (struct card card = {0}; node.states_used < MAX_CARDS + MAX_INSTANCES && read_card(file, &card, device);) {
        card.state = &node.state->cards[node.states_used++];
        if (may_open_device(device)) add_card(card);
    }
    fclose(file);
    return has_version;
}

/* The descriptor is never closed: closing any descriptor of the state file would drop this process's slot. */
static void *map_file(int file, size_t bytes, bool writable) {
    void *mapping = mmap(NULL, bytes, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, file, 0);
    return mapping == MAP_FAILED ? NULL : mapping;
}

static bool map_state(bool writable) {
    node.xid_log = open_under_root(STATE_DIRECTORY "/xids", O_RDONLY);
    node.losses = map_file(open_under_root(STATE_DIRECTORY "/losses", O_RDONLY), MAX_CARDS, false);
    node.state_file = open_under_root(STATE_DIRECTORY "/state", writable ? O_RDWR : O_RDONLY);
    node.state = node.losses ? map_file(node.state_file, sizeof *node.state, writable) : NULL;
    return node.state != NULL;
}

/* Loading the driver again makes new files. */
static bool state_is_current(void) {
    struct stat mapped, named;
    return node.state && fstat(node.state_file, &mapped) == 0 &&
           stat(under_root(STATE_DIRECTORY "/state"), &named) == 0 && mapped.st_ino == named.st_ino;
}

enum node_status node_open(bool writable) {
    if (!*root && !find_root()) return NODE_DRIVER_NOT_LOADED;
    if (!may_open_device("dev/nvidiactl")) return errno == ENOENT ? NODE_DRIVER_NOT_LOADED : NODE_DENIED;
    return (state_is_current() || map_state(writable)) && read_cards() ? NODE_READY : NODE_DRIVER_NOT_LOADED;
}

pid_t slot_owner(unsigned slot) {
    /* Unlike F_GETLK, this query also reports the caller's own lock. */
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = slot, .l_len = 1};
    if (!node.state->taken[slot] || fcntl(node.state_file, F_OFD_GETLK, &lock) != 0) return -1;
    return lock.l_type == F_UNLCK ? -1 : lock.l_pid;
}

const struct card *card_instance(const struct card *card, unsigned position) {
    for (const struct card *instance = node.instances; instance < node.instances + node.instance_count; instance++)
        if (instance->parent == card && position-- == 0) return instance;
    return NULL;
}
