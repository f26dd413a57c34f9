// Finds warp-wide ops whose mask leaves out their caller, and shuffles from lanes that take no
// part.
#include "base/memory.h"
#include "soft/check/analysis.h"
#include "soft/ops/shuffle.h"
#include "soft/run/state.h"

static void report_missing_callers(Analysis *analysis, const Warp *warp, const Op *op, Mask lanes,
                                   const Mask *members) {
    EACH_LANE(lane, lanes) {
        SoftDefect *defect = analysis_count_pair(analysis, SHUFFLE_MASK, warp->block,
                                                 op_place(warp->block->launch->kernel, op),
                                                 (SoftPlace){0}, WITHIN_WARP);
        if (!defect) continue;
        defect->text =
            xasprintf("%s of %s is lane %u of its warp, which its mask 0x%08x leaves out",
                      phrase_thread(warp, lane).text, phrase_block(warp).text, lane, members[lane]);
        defect->fix = "name every lane that makes the call: 0xffffffff for a whole warp, or the "
                      "result of a __ballot_sync before the branch.";
    }
}

static const char *why_lane_is_absent(const Warp *warp, unsigned lane) {
    return !lanes_has(warp_threads(warp), lane) ? "which the block does not have"
           : !lanes_has(warp->live, lane)       ? "which has returned"
                                                : "which is not in its mask";
}

void shuffles_check(Analysis *analysis, Warp *warp, const Op *op, Mask mask,
                    const Mask members[WARP_LANES]) {
    Mask named_by_all = ALL_LANES;
    ALL_LANES_DO(lane) named_by_all &= members[lane];
    if ((named_by_all & mask) == ALL_LANES && !warp->traced) return;
    Mask left_out = mask & ~LANES_WHERE(lane, lanes_has(members[lane], lane));
    report_missing_callers(analysis, warp, op, left_out, members);
    // Lanes that met from different places have their operands gathered elsewhere.
    if (!analysis_facts(analysis, warp, op)->shuffles ||
        warp->banks[0] != warp->state->frame->registers)
        return;
    LANES_ALIGNED int32_t sources[WARP_LANES];
    find_shuffle_sources(sources, op_lanes(warp, op, 3), op_lanes(warp, op, 4),
                         (ShuffleMode)op->detail);
    Mask undefined = 0;
    // A lane that is named and waits elsewhere has been reported as a divergent barrier.
    EACH_LANE(lane, mask & ~left_out)
    undefined |= (Mask)!lanes_has(members[lane] & warp->live, (unsigned)sources[lane]) << lane;
    if (!undefined && !warp->traced) return;
    unsigned first = undefined ? first_lane(undefined) : 0;
    undefined_shuffle(warp, op, mask, sources, undefined,
                      (UndefinedSource){op, (uint8_t)warp->number, (uint8_t)first,
                                        (uint8_t)sources[first],
                                        why_lane_is_absent(warp, (unsigned)sources[first])});
}
