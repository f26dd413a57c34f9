// Stops a warp before a memory access, even in the middle of a run, and takes it up there again.
#include <string.h>

#include "soft/run/guard.h"
#include "soft/run/site.h"

// The followers of a group of accesses (see decode/groups.c) use what its leader left in the
// worker's site, which other warps overwrite. A preempted warp keeps that part for itself.
typedef struct KeptLeader {
    uint32_t site;
    uint8_t pattern[offsetof(Site, lowest)];
} KeptLeader;

// The access that an op makes or guards, or NULL. An op with no access has site 0 too.
static const SiteInfo *access_of_op(const Worker *worker, const Op *op) {
    const Code *code = worker->grid->code;
    if (op->run == run_nothing) return NULL;
    op += op_is_guard(op);
    const PtxInstruction *instruction = code->origins[op->origin].instruction;
    bool has_site = op->site || (instruction && instruction == worker->first_access);
    return has_site ? &code->sites[op->site] : NULL;
}

void preemption_begin(Worker *worker) {
    arreach(instruction, worker->grid->code->instructions) {
        if (!instruction->site_count || instruction->site) continue;
        worker->first_access = instruction->ptx;
        return;
    }
}

// Of ops that have just run.
static void keep_leaders_of_ops(Warp *warp, const Op *first, const Op *end) {
    for (const Op *op = first; op != end; op++) {
        const SiteInfo *access = access_of_op(warp->state->worker, op);
        if (!access || !access->follower || access->follows) continue;
        KeptLeader *kept = arraddnptr(warp->state->preemption.leaders, 1);
        kept->site = op->site;
        memcpy(kept->pattern, &warp->sites[op->site], sizeof kept->pattern);
    }
}

static void swap_kept_leaders(Warp *warp, size_t count) {
    for (size_t i = 0; i < count; i++) {
        KeptLeader *kept = &warp->state->preemption.leaders[i], own = *kept;
        memcpy(kept->pattern, &warp->sites[kept->site], sizeof own.pattern);
        memcpy(&warp->sites[kept->site], own.pattern, sizeof own.pattern);
    }
}

// A store that comes late shows both a missing barrier and a missing atomic, so each of a warp's
// stores may lag, the first time. More often would only slow down locks.
static bool is_preempted_before(Warp *warp, const Op *op) {
    Worker *worker = warp->state->worker;
    Preemption *preemption = &warp->state->preemption;
    const SiteInfo *access = access_of_op(worker, op);
    if (!access || access->hidden || access->space == PTX_LOCAL) return false;
    worker->has_stored |= access->kind == ACCESS_STORE;
    uint64_t bit = UINT64_C(1) << op->origin % 64;
    if (access->kind == ACCESS_STORE && !(preemption->stores_met & bit)) {
        preemption->stores_met |= bit;
        preemption->why = access->space == PTX_SHARED ? TURN_LAGS_IN_BLOCK : TURN_LAGS_IN_GRID;
        if (!chance_one_in(&worker->chance, 3)) return true;
    }
    preemption->why = TURN_PREEMPTED;
    return !worker->accesses_left--;
}

bool run_ops_until_preempted(Warp *warp, const Run *run, Mask mask) {
    Preemption *preemption = &warp->state->preemption;
    const Observer *observer = warp->block->launch->observer;
    const Op *resumed = preemption->op, *op = resumed ?: run->first;
    size_t borrowed = arrlenu(preemption->leaders);
    if (!resumed) preemption->traced = warp->traced;
    preemption->op = NULL;
    swap_kept_leaders(warp, borrowed);
    for (; op != run->last && (op == resumed || !is_preempted_before(warp, op)); op++) {
        if (preemption->traced) observer->before_op(observer->context, warp, op, mask, run);
        op->run(warp, op, mask);
    }
    if (op != run->last) {
        preemption->op = op;
        preemption->path = (Path){run, warp->state->frame, mask, PATH_READY};
        keep_leaders_of_ops(warp, resumed ?: run->first, op);
        swap_kept_leaders(warp, borrowed);
        warp_check_stop(warp, op, mask);
        return false;
    }
    swap_kept_leaders(warp, borrowed);
    if (borrowed) arrdeln(preemption->leaders, 0, borrowed);
    if (preemption->traced) observer->before_op(observer->context, warp, op, mask, run);
    return true;
}
