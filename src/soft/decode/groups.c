// Grouping a run's shared accesses that differ only by a constant, as in an unrolled loop over a
// tile. The first leads: its pattern, bounds check and hit serve the rest, whose `detail` becomes
// the leader's site above their distance from it.
#include "base/vec.h"
#include "soft/decode/builder.h"

enum { MOST_GROUPS = 16, FARTHEST = 1 << 20 };

typedef struct {
    Operand base;
    uint32_t leader, last; // sites
} AccessGroup;

static bool join_access_group(Code *code, AccessGroup *group, DecodedStep *step) {
    SiteInfo *leader = &code->sites[group->leader], *site = &code->sites[step->op.site];
    int64_t distance = site->offset - leader->offset;
    if (group->base != step->op.operands[0] || site->bytes != leader->bytes ||
        distance % site->bytes || distance < -FARTHEST || distance > FARTHEST)
        return false;
    if (distance < leader->group_low) leader->group_low = (int32_t)distance;
    if (distance > leader->group_high) leader->group_high = (int32_t)distance;
    site->follows = true;
    group->last = code->sites[group->last].follower = step->op.site;
    step->op.run = step->follow;
    step->op.detail = (uint64_t)group->leader << 32 | (uint32_t)distance;
    return true;
}

static void group_block_accesses(FunctionBuilder *function, const BasicBlock *block) {
    AccessGroup groups[MOST_GROUPS];
    size_t count = 0;
    for (DecodedStep *step = function->steps + block->first; step < function->steps + block->last;
         step++) {
        if (step->follow && !step->guard) {
            size_t i = 0;
            while (i < count && !join_access_group(function->kernel->code, &groups[i], step)) i++;
            if (i == count && count < MOST_GROUPS)
                groups[count++] = (AccessGroup){step->op.operands[0], step->op.site, step->op.site};
        }
        EACH_LANE(index, step->origin.written) {
            for (size_t i = count; i--;)
                if (groups[i].base == step->op.operands[index]) groups[i] = groups[--count];
        }
    }
}

void group_accesses(FunctionBuilder *function) {
    arreach(block, function->blocks) group_block_accesses(function, block);
}
