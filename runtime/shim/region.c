#include "region.h"

#include "log.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef F_OFD_SETLK // Linux 3.15 is newer than the headers of glibc 2.17.
#define F_OFD_SETLK 37
#endif

#define SIGNATURE UINT64_C(0x0001555047562e48) // "H.VGPU", then the layout's version.

struct region *region;
int region_slot = -1;

// A slot is alive while its byte of the file is locked. The kernel lifts the lock when the process ends.
static int slot_descriptor = -1;
static ino_t region_inode;

static int open_file(void) {
    return open(settings.region_path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
}

static int open_or_create_file(void) {
    int file = settings.from_file ? -1 : open(settings.region_path, O_RDWR | O_CLOEXEC | O_CREAT | O_EXCL, 0666);
    if (file < 0)
        return open_file();
    fchmod(file, 0666); // A container's processes may run as different users.
    return file;
}

static bool unusable(void) {
    return log_error("cannot use %s, which holds the GPU accounts: %m; it must be a writable file",
                     settings.region_path);
}

static bool foreign(void) {
    return log_error("%s was written by another program or version; recreate the pod, or remove the file",
                     settings.region_path);
}

static bool map_file(int file) {
    struct stat status;
    if (fstat(file, &status) != 0)
        return unusable();
    if (status.st_size != 0 && status.st_size != sizeof *region)
        return foreign();
    // Taking the blocks now turns a full disk into an error instead of a later SIGBUS.
    if (ftruncate(file, sizeof *region) != 0 || (fallocate(file, 0, 0, sizeof *region) != 0 && errno == ENOSPC))
        return unusable();
    region = mmap(NULL, sizeof *region, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (region == MAP_FAILED)
        return unusable();
    region_inode = status.st_ino;
    uint64_t signature = 0;
    return atomic_compare_exchange_strong(&region->signature, &signature, SIGNATURE) || signature == SIGNATURE ||
           foreign();
}

bool region_open(void) {
    int file = open_or_create_file();
    if (file < 0)
        return unusable();
    bool mapped = map_file(file);
    close(file);
    return mapped;
}

static bool is_region(int file) {
    struct stat status;
    return fstat(file, &status) == 0 && status.st_ino == region_inode;
}

static bool lock_slot(int file, int slot, short type) {
    struct flock lock = {.l_type = type, .l_whence = SEEK_SET, .l_start = slot, .l_len = 1};
    return fcntl(file, F_OFD_SETLK, &lock) == 0;
}

static void clear_slot(int slot) {
    for (struct account *account = region->accounts; account < region->accounts + MAX_CARDS && account->key;
         account++) {
        account->held[slot] = 0;
        account->memory_limits[slot] = 0;
        account->core_limits[slot] = 0;
    }
    region->pids[slot] = 0;
}

bool region_take_slot(void) {
    slot_descriptor = open_file();
    for (int slot = 0; slot < MAX_PROCESSES; slot++) {
        if (lock_slot(slot_descriptor, slot, F_WRLCK)) {
            // The mapping keeps the lock even if the program closes descriptors that it does not know.
            madvise(mmap(NULL, 1, PROT_NONE, MAP_SHARED, slot_descriptor, 0), 1, MADV_DONTFORK);
            clear_slot(slot);
            raise_to(&region->slots_touched, slot + 1);
            region->pids[slot] = getpid();
            region_slot = slot;
            return true;
        }
        if (errno != EAGAIN && errno != EACCES)
            return unusable();
    }
    return log_error("%d processes of this container already use CUDA; end some first", MAX_PROCESSES);
}

void region_reap(void) {
    int file = -1;
    for (int slot = 0; slot < region_slot_count(); slot++) {
        if (slot == region_slot || !region->pids[slot])
            continue;
        // In a file that has replaced ours, every slot would look dead.
        if (file < 0 && !is_region(file = open_file()))
            break;
        if (lock_slot(file, slot, F_WRLCK)) {
            clear_slot(slot);
            lock_slot(file, slot, F_UNLCK);
        }
    }
    if (file >= 0)
        close(file);
}

struct account *region_account(const char *uuid) {
    uint64_t key = UINT64_C(0xcbf29ce484222325); // FNV-1a, ignoring case.
    for (const char *letter = uuid; *letter; letter++)
        key = (key ^ (unsigned char)(*letter | ('a' - 'A'))) * UINT64_C(0x100000001b3);
    for (struct account *account = region->accounts; account < region->accounts + MAX_CARDS; account++) {
        uint64_t owner = 0;
        if (atomic_compare_exchange_strong(&account->key, &owner, key) || owner == key)
            return account;
    }
    log_error("%s already holds %d other cards; recreate the pod, or remove the file", settings.region_path, MAX_CARDS);
    return NULL;
}

void region_after_fork(void) {
    if (is_region(slot_descriptor))
        close(slot_descriptor);
    slot_descriptor = region_slot = -1;
}
