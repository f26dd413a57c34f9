// The time model's watcher. Most accesses are in no sample, and that is found out quickly.
#include "soft/code/lanes.h"
#include "soft/run/site.h"

// Division by the period, of a multiple of it, is multiplication by its inverse modulo 2^32.
#define PERIOD_INVERSE 0x9dece355U
_Static_assert(PERIOD_INVERSE *LINE_PERIOD == 1, "it is the inverse");
// A multiple of the period, in bytes, that no offset is as far below 0 as.
enum {
    PERIOD_BYTES = LINE_PERIOD * LINE_BYTES,
    BIAS = (WIDEST_OFFSET / PERIOD_BYTES + 1) * PERIOD_BYTES
};

static void find_line_residues(const WatchedAccess *access) {
    LineResidues *residues = access->residues;
    for (unsigned warp = 0, last = UINT32_MAX; warp < access->warp_count; warp++) {
        EACH_LANE(lane, access->masks[warp]) {
            uint32_t line =
                (uint32_t)(access->offsets[warp * WARP_LANES + lane] + BIAS) / LINE_BYTES;
            // The base's place in its own line may carry it into the next.
            for (unsigned carry = 0; carry < 2 && line != last; carry++) {
                uint32_t from = (LINE_PERIOD - (line + carry) % LINE_PERIOD) % LINE_PERIOD;
                residues->bits[from / 64] |= UINT64_C(1) << from % 64;
            }
            last = line;
        }
    }
    residues->known = true;
}

LANES_INLINE void sample_lines(Sampler *sampler, const Block *block, const WatchedAccess *access,
                               const SiteTarget *target) {
    // From the last sampled line at or before the base.
    uint32_t phase = (uint32_t)((access->base - target->start + (uint64_t)BIAS - REACH_MARGIN -
                                 SAMPLED_RESIDUE * LINE_BYTES) %
                                PERIOD_BYTES);
    if (access->residues) {
        if (!access->residues->known) find_line_residues(access);
        if (!(access->residues->bits[phase / LINE_BYTES / 64] >> phase / LINE_BYTES % 64 & 1))
            return;
    }
    for (unsigned warp = 0; warp < access->warp_count; warp++) {
        const int32_t *offsets = access->offsets + warp * WARP_LANES;
        Mask lanes = access->masks[warp];
        if (lanes)
            lanes &= LANES_WHERE(lane, ((uint32_t)offsets[lane] + BIAS + phase) / LINE_BYTES *
                                               PERIOD_INVERSE <=
                                           UINT32_MAX / LINE_PERIOD);
        if (lanes) log_sampled_lanes(sampler, block, access, warp, lanes);
    }
}

LANES_INLINE void log_requests(Sampler *sampler, const Block *block, const WatchedAccess *access) {
    uint32_t warps = block->state->sampling.logged >> access->first_warp;
    EACH_LANE(warp, warps & ((1U << access->warp_count) - 1)) {
        if (access->masks[warp]) log_request(sampler, block, access, warp);
    }
}

void PER_ISA(sampler_hear)(void *context, const Block *block, const WatchedAccess *const *accesses,
                           size_t count) {
    Sampler *sampler = context;
    BlockSampling *sampling = &block->state->sampling;
    for (size_t i = 0; i < count; i++) {
        const WatchedAccess *access = accesses[i];
        if (access->space != PTX_GLOBAL) {
            if (access->kind == ACCESS_ATOMIC) log_requests(sampler, block, access);
            continue;
        }
        SiteTarget *target = &sampler->targets[access->op->site];
        if (access->base - target->start >= target->bytes) find_site_target(target, access->base);
        sample_lines(sampler, block, access, target);
        log_requests(sampler, block, access);
        uint32_t *restrict ticks = sampling->ticks + access->first_warp;
        const Mask *restrict masks = access->masks;
        if (access->warp_count == 8)
            for (unsigned warp = 0; warp < 8; warp++) ticks[warp] += masks[warp] != 0;
        else
            for (unsigned warp = 0; warp < access->warp_count; warp++)
                ticks[warp] += masks[warp] != 0;
    }
}
