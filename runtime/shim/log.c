#include "log.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void say(const char *format, va_list arguments) {
    char line[1024];
    vsnprintf(line, sizeof line, format, arguments);
    for (char *letter = line; *letter; letter++)
        if ((unsigned char)*letter < ' ')
            *letter = ' ';
    dprintf(STDERR_FILENO, "libvgpu: %s\n", line);
}

bool log_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    return false;
}

void log_warning(atomic_bool *said, const char *format, ...) {
    const char *setting = getenv("LIBCUDA_LOG_LEVEL");
    int level = setting ? atoi(setting) : 2;
    if (level < 1 || (atomic_exchange(said, true) && level < 3))
        return;
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}
