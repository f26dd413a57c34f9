// Tells of the buffers that the program hands to the system, which does not fault on a closed page
// but fails.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    // Before the call. Unless it returns NULL, `take_back` gets that after the call, with the bytes
    // that were moved. Both keep errno.
    void *(*lend)(uintptr_t buffer, size_t bytes);
    void (*take_back)(void *loan, uintptr_t buffer, size_t moved, bool was_written);
} BufferWatcher;

void buffers_watch(const BufferWatcher *watcher);
