#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "device_memory.h"

#define CLOSE_ON_EXEC 1 /* MFD_CLOEXEC, which glibc 2.17 lacks */

char *backing_bytes(struct backing *backing) {
    if (!backing->bytes) {
        int sharing = backing->shared_file ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS;
        int file = backing->shared_file ? backing->shared_file : -1;
        void *bytes = mmap(NULL, backing->size, PROT_READ | PROT_WRITE, sharing | MAP_NORESERVE, file, 0);
        if (bytes != MAP_FAILED) backing->bytes = bytes;
    }
    return backing->bytes;
}

static bool write_used_blocks(const struct backing *backing, int file) {
    static const char zeros[4096];
    for (size_t offset = 0; backing->bytes && offset < backing->size; offset += sizeof zeros) {
        const char *block = backing->bytes + offset;
        if (memcmp(block, zeros, sizeof zeros) != 0 && pwrite(file, block, sizeof zeros, (off_t)offset) < 0)
            return false;
    }
    return true;
}

/* Moves the bytes into a file that another process can map. Returns its descriptor, or -1. */
int backing_share(struct backing *backing) {
    if (backing->shared_file) return backing->shared_file;
    int file = (int)syscall(SYS_memfd_create, "simulated-gpu-memory", CLOSE_ON_EXEC);
    if (file < 0) return -1;
    if (ftruncate(file, (off_t)backing->size) != 0 || !write_used_blocks(backing, file)) {
        close(file);
        return -1;
    }
    backing_release(backing);
    return backing->shared_file = file;
}

bool backing_adopt(struct backing *backing, int file) {
    struct stat status;
    if (fstat(file, &status) != 0 || status.st_size == 0) return false;
    *backing = (struct backing){.size = (size_t)status.st_size, .shared_file = fcntl(file, F_DUPFD_CLOEXEC, 1)};
    return backing->shared_file > 0;
}

void backing_release(struct backing *backing) {
    if (backing->bytes) munmap(backing->bytes, backing->size);
    if (backing->shared_file) close(backing->shared_file);
    *backing = (struct backing){.size = backing->size};
}
