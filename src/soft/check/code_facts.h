// What the checker knows of a kernel before it runs: how each memory operand takes part in PTX's
// memory model, and what follows for the whole kernel.
#pragma once

#include "soft/code/code.h"

// The threads that an atomic or a fence is meant for. One launch has no more than a grid.
typedef enum { SCOPE_BLOCK, SCOPE_CLUSTER, SCOPE_GRID, SCOPES } MemoryScope;

// An atomic, or a load or store that is relaxed or stronger, is STRENGTH_ATOMIC. So is a volatile
// one of the toolkit's headers, whose authors meant it so.
typedef enum { STRENGTH_PLAIN, STRENGTH_VOLATILE, STRENGTH_ATOMIC } Strength;

// What shows that an asynchronous access is over.
typedef enum {
    ENDS_WITH_COPY_GROUP,  // of cp.async
    ENDS_WITH_PHASE,       // of an mbarrier
    ENDS_WITH_BULK_READS,  // cp.async.bulk.wait_group.read, or the next
    ENDS_WITH_BULK_GROUP,  // cp.async.bulk.wait_group
    ENDS_WITH_MATRIX_GROUP // wgmma.wait_group, by the warp that read
} AsyncEnd;

typedef struct {
    const PtxInstruction *instruction;
    SoftPlace place;
    uint16_t manner;   // equal for sites that conflict with the same others, and never 0
    uint16_t replicas; // of a plain load: see ReplicaBits
    uint8_t kind;      // AccessKind
    uint8_t bytes;
    uint8_t strength, scope;
    bool ignored; // an mbarrier's own
    bool acquires, releases;
    bool names_order; // it is written as relaxed or stronger, and not as atomicAdd or volatile are
    bool used;        // some instruction reads its result
    bool tested;      // it is not plain, and its result may decide what a thread does
    bool swaps, exchanges;
    bool async;   // it goes on after its instruction
    uint8_t end;  // AsyncEnd, if so
    bool past_l1; // it cannot meet a stale line of L1
    bool library;
} SiteFacts;

// Where a global address may come from: a bit for each 8 bytes of the kernel's parameters, or
// these.
enum { ORIGIN_VARIABLE_BIT = 62, ORIGIN_UNKNOWN_BIT = 63, MOST_STORE_ORIGINS = 16 };

typedef struct CodeFacts {
    bool releases;       // it has a fence, or an access that releases
    bool has_copies;     // some site is `async`
    bool has_bulk_reads; // a bulk copy reads shared memory
    // Accesses but those of copies are ordered only by __syncthreads and __syncwarp.
    bool only_barriers;
    // It is CUB's or Thrust's, and its blocks wait for each other. Their look-back counts on more
    // than PTX promises: that a block has read its input before it stores a flag made from that.
    bool orders_its_blocks;
    // Each set of origins that some global store or atomic has.
    unsigned store_origin_count;
    uint64_t store_origins[MOST_STORE_ORIGINS];
    SiteFacts sites[];
} CodeFacts;

// They live as long as the code.
const CodeFacts *code_facts(Code *code);

// What it names, or `usual`.
MemoryScope instruction_scope(const PtxInstruction *is, MemoryScope usual);
