// The parts of the device that are compiled for each of the host's instruction sets.
#pragma once

#include "soft/code/code.h"
#include "soft/code/watcher.h"

// What one warp's access takes. It fits in a register.
typedef struct {
    uint32_t passes;   // sectors, wavefronts or constant-cache passes
    uint16_t ideal;    // the fewest that as many distinct addresses could take
    uint16_t distinct; // addresses, where a count needs them
} AccessCost;

typedef struct Isa {
    const char *name;
    const struct Family *const *families; // ends in NULL
    // A lane is at `start` plus its offset, modulo 2^32: a multiple of the site's `counted_bytes`.
    AccessCost (*cost)(const SiteInfo *info, PtxSpace space, uint32_t start,
                       const int32_t offsets[WARP_LANES], Mask mask);
    // Counts an access whose lanes all lie in one global or shared range, and gives the host
    // address of its first lane, with the site's pattern relative to it. Otherwise NULL, with
    // nothing done.
    uint8_t *(*locate)(Warp *warp, const Op *op, struct Site *site, Mask mask);
    // See gang/gang.h. `site` is the op's first, or NULL.
    GangHandler *(*gang_handler)(const GangOp *op, const SiteInfo *site);
    GangHandler *gang_guard, *gang_products;
    bool (*gang_run)(Gang *gang);
    AccessHearer *sampler_hear; // the time model's watcher
} Isa;

// Those that this processor can run, the best first. Ends in NULL.
const Isa *const *isa_supported(void);
// The best, or the one that WARPSIGHT_SOFT_ISA names (avx512, avx2 or portable) if it is supported.
const Isa *isa_choose(void);
