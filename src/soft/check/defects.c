// Keeps one finding for each kind and place, and joins those that several cores made.
#include <string.h>

#include "soft/check/analysis.h"

static bool same_place(SoftPlace a, SoftPlace b) {
    return a.line == b.line && (a.file && b.file ? strcmp(a.file, b.file) == 0 : a.file == b.file);
}

// A race seen from its other side is the same race.
static Finding *find(Finding *findings, DefectKind kind, SoftPlace place, SoftPlace other) {
    arreach(known, findings) {
        bool mirrored = (kind == RACE || kind == VOLATILE_RACE) &&
                        same_place(known->other, place) && same_place(known->defect.place, other);
        if (known->kind == kind && (mirrored || same_place(known->defect.place, place)))
            return known;
    }
    return NULL;
}

static Finding *finding_for(Analysis *analysis, DefectKind kind, const Warp *warp, const Op *op,
                            const Op *other) {
    static const char *const names[DEFECT_KINDS] = {
        "out-of-bounds", "misaligned", "use-after-free", "uninitialized",
        "uninitialized", "race",       "race",           "divergent-barrier"};
    OpFacts *facts = analysis_facts(analysis, warp, op);
    if (!facts->defects[kind]) {
        const SoftKernel *kernel = warp->block->launch->kernel;
        Finding first = {.defect = {.kind = names[kind], .place = op_place(kernel, op)},
                         .kind = kind,
                         .other = op_place(kernel, other),
                         .origin = op->origin,
                         .block = warp->block->number,
                         .serial = arrlenu(analysis->findings)};
        const Finding *known = find(analysis->findings, kind, first.defect.place, first.other);
        if (!known) arrput(analysis->findings, first);
        facts->defects[kind] = known ? known - analysis->findings + 1 : arrlen(analysis->findings);
    }
    return &analysis->findings[facts->defects[kind] - 1];
}

char **analysis_count(Analysis *analysis, DefectKind kind, const Warp *warp, const Op *op) {
    SoftDefect *defect = &finding_for(analysis, kind, warp, op, op)->defect;
    return defect->count++ ? NULL : &defect->text;
}

char **analysis_count_race(Analysis *analysis, DefectKind kind, const Warp *warp, const Op *op,
                           const Op *other, bool between_warps) {
    analysis_facts(analysis, warp, op)->raced = true;
    analysis_facts(analysis, warp, other)->raced = true;
    Finding *finding = finding_for(analysis, kind, warp, op, other);
    if (finding->defect.count++ && (finding->between_warps || !between_warps)) return NULL;
    finding->between_warps = between_warps;
    finding->defect.place = op_place(warp->block->launch->kernel, op);
    finding->other = op_place(warp->block->launch->kernel, other);
    free(finding->defect.text);
    return &finding->defect.text;
}

// ---- Joining ----

// A read that lost a race to the first write also looks uninitialised; the race is the cause.
static bool stands(Analysis **analyses, const Finding *finding) {
    arreach(analysis, analyses) {
        const OpFacts *facts = (*analysis)->facts;
        bool raced = finding->origin < arrlenu(facts) && facts[finding->origin].raced;
        if (finding->kind == UNINITIALIZED_SHARED && raced) return false;
        if (finding->kind == VOLATILE_RACE && (*analysis)->signals) return false;
    }
    return true;
}

// As one core would have come upon them.
static int by_occurrence(const void *left, const void *right) {
    const Finding *a = left, *b = right;
    return a->block != b->block ? COMPARE(a->block, b->block) : COMPARE(a->serial, b->serial);
}

static void absorb(Finding *known, const Finding *later) {
    int64_t count = known->defect.count + later->defect.count;
    if (later->between_warps && !known->between_warps) *known = *later;
    known->defect.count = count;
}

SoftDefect *findings_join(Analysis **analyses) {
    Finding *all = NULL, *joined = NULL;
    arreach(analysis, analyses) {
        arreach(finding, (*analysis)->findings) {
            if (stands(analyses, finding)) arrput(all, *finding);
        }
    }
    arrsort(all, by_occurrence);
    arreach(finding, all) {
        Finding *known = find(joined, finding->kind, finding->defect.place, finding->other);
        if (known)
            absorb(known, finding);
        else
            arrput(joined, *finding);
    }
    SoftDefect *defects = NULL;
    arreach(finding, joined) arrput(defects, finding->defect);
    arrfree(all);
    arrfree(joined);
    return defects;
}
