// The C library's own dlsym and dlvsym, which the shim's exports hide.
#pragma once

// Allocators and sanitizers call dlsym while they start, before anything that they replace can be used.
#define EARLY __attribute__((no_sanitize("address", "thread", "undefined")))

typedef void *dlsym_function(void *handle, const char *name);
typedef void *dlvsym_function(void *handle, const char *name, const char *version);

dlsym_function *loader_dlsym(void);
dlvsym_function *loader_dlvsym(void);
