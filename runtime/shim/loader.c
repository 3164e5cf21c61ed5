#include "loader.h"

#include <dlfcn.h>
#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

EARLY static bool same_name(const char *a, const char *b) {
    while (*a && *a == *b)
        a++, b++;
    return *a == *b;
}

EARLY static const void *dynamic_table(const char *base, Elf64_Sxword tag) {
    const Elf64_Ehdr *header = (const void *)base;
    const Elf64_Phdr *segment = (const void *)(base + header->e_phoff);
    while (segment->p_type != PT_DYNAMIC)
        segment++;
    for (const Elf64_Dyn *entry = (const void *)(base + segment->p_vaddr); entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag) // glibc has relocated the entry, musl has not.
            return entry->d_un.d_ptr < (uintptr_t)base ? base + entry->d_un.d_ptr : (const char *)entry->d_un.d_ptr;
    return NULL;
}

// Reads the GNU hash table of the library that defines dlinfo: dlsym always lives beside it.
EARLY static void *find_beside_dlinfo(const char *name) {
    Dl_info library;
    dladdr((void *)dlinfo, &library);
    char *base = library.dli_fbase;
    const Elf64_Sym *symbols = dynamic_table(base, DT_SYMTAB);
    const char *names = dynamic_table(base, DT_STRTAB);
    const uint32_t *table = dynamic_table(base, DT_GNU_HASH);
    uint32_t bucket_count = table[0], first_hashed = table[1], bloom_words = table[2];
    const uint32_t *buckets = table + 4 + bloom_words * (sizeof(Elf64_Addr) / sizeof *table);
    const uint32_t *chain = buckets + bucket_count;

    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    for (uint32_t index = buckets[hash % bucket_count]; index; index++) {
        if (same_name(name, names + symbols[index].st_name))
            return base + symbols[index].st_value;
        if (chain[index - first_hashed] & 1)
            break;
    }
    return NULL;
}

EARLY static void *find_once(void **cache, const char *name) {
    void *function = __atomic_load_n(cache, __ATOMIC_RELAXED);
    if (!function) {
        function = find_beside_dlinfo(name);
        __atomic_store_n(cache, function, __ATOMIC_RELAXED);
    }
    return function;
}

EARLY dlsym_function *loader_dlsym(void) {
    static void *cache;
    return (dlsym_function *)find_once(&cache, "dlsym");
}

EARLY dlvsym_function *loader_dlvsym(void) {
    static void *cache;
    return (dlvsym_function *)find_once(&cache, "dlvsym");
}
