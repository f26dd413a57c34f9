// Shared memory under managed allocations, and which of its pages are in the page table.
//
// A process has 65,530 mappings, and a shared mapping of its own would cost each allocation two. So
// a small one, margins and all, is a view of a larger piece that stands for its whole stretch of
// addresses. Views that touch then merge into one mapping, as the private ones did.
#include "device/watch/shared_pages.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/vec.h"
#include "device/objects/fresh_memory.h"
#include "soft/reach.h"

enum { STRETCH_BYTES = 64 << 20, LARGEST_VIEW = 1 << 20 };

static struct {
    uintptr_t key; // an address, divided by STRETCH_BYTES
    uint8_t *value;
} * stretches;

static void *map_anonymous(void *address, size_t bytes, int flags) {
    void *pages =
        mmap(address, bytes, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

static size_t mapped_bytes(const SoftAllocation *allocation) {
    return soft_mapped_bytes(allocation->kind, allocation->bytes);
}

// The first page of a stretch's piece, by which all of it lives. The rest is not left mapped, as
// that would push the next allocation into another stretch.
static uint8_t *piece_for_stretch(uintptr_t stretch) {
    uint8_t *piece = hmget(stretches, stretch);
    if (piece || !(piece = map_anonymous(NULL, STRETCH_BYTES, MAP_SHARED))) return piece;
    munmap(piece + getpagesize(), STRETCH_BYTES - (size_t)getpagesize());
    hmput(stretches, stretch, piece);
    return piece;
}

static bool view_of_stretch(uint8_t *start, size_t bytes) {
    uintptr_t offset = (uintptr_t)start % STRETCH_BYTES;
    uint8_t *piece = offset + bytes <= STRETCH_BYTES
                         ? piece_for_stretch((uintptr_t)start / STRETCH_BYTES)
                         : NULL;
    // With no old size, mremap maps the same pages again.
    uint8_t *whole = piece ? mremap(piece, 0, offset + bytes, MREMAP_MAYMOVE) : MAP_FAILED;
    if (whole == MAP_FAILED) return false;
    bool moved =
        mremap(whole + offset, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, start) != MAP_FAILED;
    munmap(whole, moved ? offset : offset + bytes);
    return moved;
}

bool shared_pages_take(const SoftAllocation *allocation) {
    uint8_t *start = allocation->host - REACH_MARGIN;
    size_t bytes = mapped_bytes(allocation), kept = allocation->name ? allocation->bytes : 0;
    // A variable is mostly zeros, which need no pages.
    while (kept && !allocation->host[kept - 1]) kept--;
    void *values = kept ? memcpy(xmalloc(kept), allocation->host, kept) : NULL;
    bool shared = (bytes <= LARGEST_VIEW && view_of_stretch(start, bytes)) ||
                  map_anonymous(start, bytes, MAP_SHARED | MAP_FIXED);
    if (kept) memcpy(allocation->host, values, kept);
    if (shared && !allocation->name) fresh_memory_fill(allocation);
    free(values);
    return shared;
}

void shared_pages_give_up(const SoftAllocation *allocation) {
    madvise(allocation->host - REACH_MARGIN, mapped_bytes(allocation), MADV_REMOVE);
}

bool pagemap_has(Pagemap *pagemap, const void *address) {
    enum { PRESENT_BIT = 63 };
    uintptr_t page = (uintptr_t)address / SOFT_PAGE_BYTES,
              index = page % COUNT_OF(pagemap->entries);
    if (!pagemap->opened) {
        pagemap->opened = true;
        pagemap->file = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
        pagemap->failed = pagemap->file < 0 || getpagesize() != SOFT_PAGE_BYTES;
    }
    if (!pagemap->failed && pagemap->end != page - index + COUNT_OF(pagemap->entries)) {
        pagemap->end = page - index + COUNT_OF(pagemap->entries);
        off_t offset = (off_t)((page - index) * sizeof *pagemap->entries);
        pagemap->failed = pread(pagemap->file, pagemap->entries, sizeof pagemap->entries, offset) !=
                          sizeof pagemap->entries;
    }
    return !pagemap->failed && pagemap->entries[index] >> PRESENT_BIT;
}

void pagemap_close(Pagemap *pagemap) {
    if (pagemap->opened && pagemap->file >= 0) close(pagemap->file);
}
