// Makes an allocation's pages shared memory, whose bytes stay when they leave the page table.
#pragma once

#include "soft/memory.h"

// Its bytes are kept if it is a variable, and else are fresh again. False if the host has no room.
bool shared_pages_take(const SoftAllocation *allocation);
// Due before soft_free.
void shared_pages_give_up(const SoftAllocation *allocation);

// A reader of the process's page table, which starts out zeroed. It keeps the part that it read
// last, so that one system call serves many small allocations.
typedef struct {
    bool opened, failed;
    int file;
    uintptr_t end; // the page after `entries`
    uint64_t entries[512];
} Pagemap;

// Whether the page is in the table. False if that cannot be told, which sets `failed`.
bool pagemap_has(Pagemap *pagemap, const void *address);
void pagemap_close(Pagemap *pagemap);
