// Stands in front of malloc and its kin, and marks the first and last 16 bytes of each block in a
// map with a byte for every 16. Blocks share no such granule, so nothing here needs a lock.
#include "hooks/heap_blocks.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "hooks/interpose.h"

enum { GRANULE = 16, ADDRESS_BITS = 47, AREA_BITS = 26 };
// A mark. Its lowest bits say how many of the granule's bytes are used, if a block ends in it.
enum { STARTS = 0x80, USED_BITS = 0x1f };
// In the word before a block, glibc keeps the size of its chunk, and this.
enum { IS_MAPPED = 2 };

#define AREA_BYTES (UINT64_C(1) << AREA_BITS)
#define AREA_COUNT (UINT64_C(1) << (ADDRESS_BITS - AREA_BITS))

static uint8_t *_Atomic *areas; // NULL unless blocks are followed

static void *map_zeros(size_t bytes) {
    int saved = errno;
    void *zeros = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    errno = saved;
    return zeros == MAP_FAILED ? NULL : zeros;
}

// NULL if nothing near has been marked.
static uint8_t *mark_at(uint64_t address) {
    uint8_t *area = address >> ADDRESS_BITS ? NULL : areas[address >> AREA_BITS];
    return area ? area + address % AREA_BYTES / GRANULE : NULL;
}

static uint8_t *make_mark_at(uint64_t address) {
    uint8_t *mark = mark_at(address), *none = NULL;
    if (mark || address >> ADDRESS_BITS) return mark;
    uint8_t *area = map_zeros(AREA_BYTES / GRANULE);
    if (area && !atomic_compare_exchange_strong(&areas[address >> AREA_BITS], &none, area))
        munmap(area, AREA_BYTES / GRANULE);
    return mark_at(address);
}

static uint8_t read_mark(uint64_t address) {
    const uint8_t *mark = mark_at(address);
    return mark ? *mark : 0;
}

static void *note_block(void *block, size_t bytes) {
    if (!areas || !block || !bytes) return block;
    uint8_t *first = make_mark_at((uintptr_t)block),
            *last = make_mark_at((uintptr_t)block + bytes - 1);
    if (!first || !last) return block;
    *last = (bytes - 1) % GRANULE + 1;
    *first = STARTS | (first == last ? *last : 0);
    return block;
}

INTERPOSED(malloc_usable_size);

// Returns the size that was noted, or 0.
static size_t forget_block(void *block) {
    uint64_t start = (uintptr_t)block;
    if (!areas || !block || !(read_mark(start) & STARTS)) return 0;
    uint64_t last = (start + next_malloc_usable_size()(block) - 1) & -(uint64_t)GRANULE;
    while (last > start && !read_mark(last)) last -= GRANULE;
    size_t bytes = last - start + (read_mark(last) & USED_BITS);
    *mark_at(last) = *mark_at(start) = 0;
    return bytes;
}

// The granule of the first mark in the range, or else `end`.
static uint64_t find_mark(uint64_t address, uint64_t end) {
    for (address &= -(uint64_t)GRANULE; address < end && !(address >> ADDRESS_BITS);) {
        const uint8_t *mark = mark_at(address);
        uint64_t eight = 0;
        if (!mark) {
            address += AREA_BYTES - address % AREA_BYTES;
        } else if (address % (sizeof eight * GRANULE) == 0 &&
                   (memcpy(&eight, mark, sizeof eight), !eight)) {
            address += sizeof eight * GRANULE;
        } else if (*mark) {
            return address;
        } else {
            address += GRANULE;
        }
    }
    return end;
}

bool heap_block_ending_in(uint64_t address, uint64_t bytes, NotedBlock *block) {
    if (!areas) return false;
    uint64_t end = address + bytes, start = address & -(uint64_t)GRANULE, last = start;
    if (!(read_mark(last) & USED_BITS)) {
        last = find_mark(start + GRANULE, end);
        if (last >= end || read_mark(last) & STARTS) return false;
    }
    uint64_t block_end = last + (read_mark(last) & USED_BITS);
    if (block_end > end) return false;
    // Another thread may be making or freeing the block that was found, which is then not ours.
    while (!(read_mark(start) & STARTS)) {
        if (start < GRANULE || (start != last && read_mark(start))) return false;
        start -= mark_at(start) ? GRANULE : start % AREA_BYTES + GRANULE;
    }
    if (start != last && read_mark(start) & USED_BITS) return false;
    const size_t *header = (const size_t *)start - 1; // NOLINT(performance-no-int-to-ptr)
    *block = (NotedBlock){start, block_end - start, *header & IS_MAPPED};
    return true;
}

// ---- The allocator ----

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
INTERPOSED(malloc);
INTERPOSED(realloc);
INTERPOSED(memalign);
INTERPOSED(aligned_alloc);
INTERPOSED(posix_memalign);

// dlsym itself may call free, for an earlier error's text, and before version 2.34 calloc, which it
// can do without. So within a search for either, this gives NULL.
static void *find_next_unless_nested(void *_Atomic *next, const char *name) {
    static _Thread_local volatile bool is_searching __attribute__((tls_model("initial-exec")));
    if (is_searching) return NULL;
    is_searching = true;
    *next = find_next_symbol(name);
    is_searching = false;
    return *next;
}

static void *malloc_and_note(size_t bytes) { return note_block(next_malloc()(bytes), bytes); }

static void forget_and_free(void *block) {
    static void *_Atomic next;
    if (!next && !find_next_unless_nested(&next, "free")) return;
    forget_block(block);
    ((__typeof__(free) *)next)(block);
}

// Unless blocks are followed, these two become the next ones, and cost a program one jump.
static __typeof__(malloc) *_Atomic malloc_in_use = malloc_and_note;
static __typeof__(free) *_Atomic free_in_use = forget_and_free;

EXPORT void *malloc(size_t bytes) { return malloc_in_use(bytes); }

EXPORT void free(void *block) { free_in_use(block); }

EXPORT void *calloc(size_t count, size_t size) {
    static void *_Atomic next;
    if (!next && !find_next_unless_nested(&next, "calloc")) return NULL;
    __typeof__(calloc) *allocate = next;
    return areas ? note_block(allocate(count, size), count * size) : allocate(count, size);
}

// Later, the search would clear an error that the program has yet to ask dlerror for.
__attribute__((constructor)) static void find_calloc_and_free(void) {
    void *volatile block = calloc(1, 1);
    free(block);
}

EXPORT void *realloc(void *block, size_t bytes) {
    if (!areas) return next_realloc()(block, bytes);
    size_t before = forget_block(block);
    void *moved = next_realloc()(block, bytes);
    if (!moved && bytes) note_block(block, before);
    return note_block(moved, bytes);
}

EXPORT void *memalign(size_t alignment, size_t bytes) {
    return note_block(next_memalign()(alignment, bytes), bytes);
}

EXPORT void *aligned_alloc(size_t alignment, size_t bytes) {
    return note_block(next_aligned_alloc()(alignment, bytes), bytes);
}

EXPORT int posix_memalign(void **block, size_t alignment, size_t bytes) {
    int failure = next_posix_memalign()(block, alignment, bytes);
    if (!failure) note_block(*block, bytes);
    return failure;
}

// A program that asks may use all of it.
EXPORT size_t malloc_usable_size(void *block) {
    size_t bytes = next_malloc_usable_size()(block);
    if (forget_block(block)) note_block(block, bytes);
    return bytes;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

void heap_blocks_ignore(void) {
    malloc_in_use = next_malloc();
    free_in_use = (__typeof__(free) *)find_next_symbol("free");
}

// Every block must come and go by way of this file, and be glibc's.
void heap_blocks_follow(void) {
    Dl_info ours, in_use, behind, of_glibc;
    void *glibcs_own = dlsym(RTLD_NEXT, "gnu_get_libc_version");
    if (dladdr((void *)heap_blocks_follow, &ours) && dladdr(dlsym(RTLD_DEFAULT, "free"), &in_use) &&
        dladdr((void *)next_malloc(), &behind) && dladdr(glibcs_own, &of_glibc) &&
        in_use.dli_fbase == ours.dli_fbase && behind.dli_fbase == of_glibc.dli_fbase)
        areas = map_zeros(AREA_COUNT * sizeof *areas);
    if (!areas) heap_blocks_ignore();
}
