// The heap behind malloc and free in kernels: one for each context.
//
// Its bookkeeping is outside the memory that kernels can write. It gives out the next chunk that
// fits, so freed bytes stay unused for long, and the checker can tell a late access to them.
#include "soft/memory/heap.h"

#include <pthread.h>
#include <sys/param.h>

#include "base/chance.h"
#include "base/memory.h"
#include "base/vec.h"
#include "soft/check.h"
#include "soft/memory/backing.h"
#include "soft/memory/garbage.h"
#include "soft/services.h"

// A block takes whole granules, and at least GUARD bytes more than it asked for.
enum { GRANULE = 32, GUARD = 16 };
// Of a larger block, the rest stays untouched, and so takes none of the host's memory.
enum { MOST_GARBAGE = 1 << 20 };
enum { BACKING_STEP = (1 << 20) / GRANULE };

// What is known at a chunk's first granule.
typedef struct {
    uint32_t granules; // to the next chunk
    bool used;
    uint64_t bytes; // of the last block that began here
} HeapChunk;

typedef struct {
    SoftAllocation *memory;
    HeapChunk *chunks;
    uint32_t *owners; // by granule: where the last block that covered it began, plus 1
    uint32_t granules, next;
    uint32_t backed;   // the granules from the first that the host has promised memory for
    uint64_t too_many; // granules that a search has failed to find since the last free, or 0
} Heap;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Heap *heaps; // a vector, by the context's id

static Heap *heap_of_context(uint32_t context) {
    while (arrlenu(heaps) <= context) arrput(heaps, (Heap){0});
    return &heaps[context];
}

static bool open_heap(Heap *heap, const SoftLaunch *launch) {
    uint64_t granules = launch->heap_bytes / GRANULE;
    if (granules == 0 || granules >= UINT32_MAX) return false;
    *heap = (Heap){.chunks = calloc(granules, sizeof *heap->chunks),
                   .owners = calloc(granules, sizeof *heap->owners),
                   .granules = granules};
    if (heap->chunks && heap->owners)
        heap->memory = soft_allocate(MEMORY_DEVICE, launch->device, granules * GRANULE);
    if (!heap->memory) {
        free(heap->chunks), free(heap->owners);
        *heap = (Heap){0};
        return false;
    }
    heap->memory->name = "the device heap";
    heap->chunks[0].granules = granules;
    if (launch->observer) check_track(heap->memory);
    return true;
}

bool heap_is_open(uint32_t context) {
    pthread_mutex_lock(&lock);
    bool open = heap_of_context(context)->memory;
    pthread_mutex_unlock(&lock);
    return open;
}

void heap_reset(uint32_t context) {
    pthread_mutex_lock(&lock);
    Heap *heap = heap_of_context(context);
    if (heap->memory) soft_free(heap->memory);
    free(heap->chunks), free(heap->owners);
    *heap = (Heap){0};
    pthread_mutex_unlock(&lock);
}

// Joins the free chunks that follow a free one, until it has `wanted` granules.
static bool grow_free_chunk(Heap *heap, uint32_t at, uint64_t wanted) {
    HeapChunk *chunk = &heap->chunks[at];
    while (chunk->granules < wanted && at + chunk->granules < heap->granules &&
           !chunk[chunk->granules].used)
        chunk->granules += chunk[chunk->granules].granules;
    return chunk->granules >= wanted;
}

// The first granule of a free chunk of that size, or -1. It looks ahead, then from the start.
static int64_t find_free_chunk(Heap *heap, uint64_t wanted) {
    for (int pass = 0; pass < 2; pass++, heap->next = 0)
        for (uint32_t at = heap->next; at < heap->granules; at += heap->chunks[at].granules)
            if (!heap->chunks[at].used && grow_free_chunk(heap, at, wanted)) return at;
    heap->too_many = wanted;
    return -1;
}

// A heap's limit is often far above its use, so the host is asked only as blocks reach further.
static bool back_heap_up_to(Heap *heap, uint64_t end) {
    if (end <= heap->backed) return true;
    end = MIN(roundup(end, BACKING_STEP), heap->granules);
    uint64_t each = heap->memory->shadow ? 2 * GRANULE : GRANULE;
    uint64_t bookkeeping = sizeof *heap->chunks + sizeof *heap->owners;
    if (!backing_has_room((end - heap->backed) * (each + bookkeeping))) return false;
    backing_promise(heap->memory, end * each);
    heap->backed = end;
    return true;
}

// Where the host can back no more, blocks that were freed are used again.
static int64_t find_backed_chunk(Heap *heap, uint64_t wanted) {
    int64_t at = find_free_chunk(heap, wanted);
    if (at < 0 || back_heap_up_to(heap, at + wanted)) return at;
    heap->next = 0;
    at = find_free_chunk(heap, wanted);
    if (at >= 0 && back_heap_up_to(heap, at + wanted)) return at;
    heap->too_many = wanted;
    return -1;
}

static uint64_t allocate_heap_block(Heap *heap, uint64_t bytes, uint64_t schedule) {
    if (bytes > heap->memory->bytes) return 0;
    uint64_t wanted = (bytes + GUARD + GRANULE - 1) / GRANULE;
    int64_t at = heap->too_many && wanted >= heap->too_many ? -1 : find_backed_chunk(heap, wanted);
    if (at < 0) return 0;
    HeapChunk *chunk = &heap->chunks[at];
    if (chunk->granules > wanted) chunk[wanted].granules = chunk->granules - wanted;
    *chunk = (HeapChunk){.granules = wanted, .used = true, .bytes = bytes};
    for (uint64_t i = 0; i < wanted; i++) heap->owners[at + i] = at + 1;
    heap->next = at + wanted;
    uint64_t address = heap->memory->address + at * GRANULE;
    check_forget(address, bytes);
    if (schedule)
        garbage_fill(heap->memory->host + at * GRANULE, MIN(bytes, MOST_GARBAGE),
                     chance_seed_for(schedule, (uint64_t)at));
    return address;
}

// The chunk of the last block that covered an address, or NULL.
static HeapChunk *chunk_at(const Heap *heap, uint64_t address, HeapBlock *block) {
    uint32_t owner = heap->owners[(address - heap->memory->address) / GRANULE];
    HeapChunk *chunk = owner ? &heap->chunks[owner - 1] : NULL;
    *block = (HeapBlock){0};
    if (chunk)
        *block = (HeapBlock){heap->memory->address + (owner - UINT64_C(1)) * GRANULE, chunk->bytes,
                             !chunk->used};
    return chunk;
}

static bool heap_holds(const Heap *heap, uint64_t address) {
    return heap->memory && address - heap->memory->address < heap->memory->bytes;
}

bool heap_find(uint64_t address, HeapBlock *block) {
    bool inside = false;
    pthread_mutex_lock(&lock);
    arreach(heap, heaps) {
        if (heap_holds(heap, address)) inside = true, chunk_at(heap, address, block);
    }
    pthread_mutex_unlock(&lock);
    return inside;
}

// NULL, or what is wrong with the address.
static const char *release_heap_block(Heap *heap, uint64_t address) {
    HeapBlock block;
    HeapChunk *chunk = heap_holds(heap, address) ? chunk_at(heap, address, &block) : NULL;
    if (!chunk || block.address != address) return "did not come from malloc in a kernel";
    if (block.freed) return "was freed before";
    chunk->used = false;
    heap->too_many = 0;
    return NULL;
}

void heap_allocate(const SoftLaunch *launch, uint32_t lanes, const uint64_t *sizes,
                   uint64_t *addresses) {
    pthread_mutex_lock(&lock);
    Heap *heap = heap_of_context(launch->context);
    bool open = heap->memory || open_heap(heap, launch);
    for (unsigned lane = 0; lanes; lane++, lanes >>= 1)
        if (lanes & 1)
            addresses[lane] = open ? allocate_heap_block(heap, sizes[lane], launch->schedule) : 0;
    pthread_mutex_unlock(&lock);
}

const char *heap_release(uint32_t context, uint64_t address) {
    pthread_mutex_lock(&lock);
    const char *problem = release_heap_block(heap_of_context(context), address);
    pthread_mutex_unlock(&lock);
    return problem;
}
