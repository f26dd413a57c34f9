// Keeps one defect for each kind and place, and joins those that several cores made.
#include <string.h>

#include "soft/check/analysis.h"

static bool same_place(SoftPlace a, SoftPlace b) {
    return a.line == b.line && (a.file && b.file ? strcmp(a.file, b.file) == 0 : a.file == b.file);
}

// A race seen from its other side is the same race.
static KnownDefect *find_known_defect(KnownDefect *defects, DefectKind kind, SoftPlace place,
                                      SoftPlace other) {
    arreach(known, defects) {
        bool mirrored = (kind == RACE || kind == VOLATILE_RACE) &&
                        same_place(known->other, place) && same_place(known->defect.place, other);
        if (known->kind == kind && (mirrored || same_place(known->defect.place, place)))
            return known;
    }
    return NULL;
}

static KnownDefect *known_defect_for(Analysis *analysis, DefectKind kind, const Warp *warp,
                                     const Op *op, const Op *other) {
    static const char *const names[DEFECT_KINDS] = {
        "out-of-bounds", "misaligned", "use-after-free", "uninitialized",
        "uninitialized", "race",       "race",           "divergent-barrier"};
    OpFacts *facts = analysis_facts(analysis, warp, op);
    if (!facts->defects[kind]) {
        const SoftKernel *kernel = warp->block->launch->kernel;
        KnownDefect first = {.defect = {.kind = names[kind], .place = op_place(kernel, op)},
                             .kind = kind,
                             .other = op_place(kernel, other),
                             .origin = op->origin,
                             .block = warp->block->number,
                             .serial = arrlenu(analysis->defects)};
        const KnownDefect *known =
            find_known_defect(analysis->defects, kind, first.defect.place, first.other);
        if (!known) arrput(analysis->defects, first);
        facts->defects[kind] = known ? known - analysis->defects + 1 : arrlen(analysis->defects);
    }
    return &analysis->defects[facts->defects[kind] - 1];
}

char **analysis_count_defect(Analysis *analysis, DefectKind kind, const Warp *warp, const Op *op) {
    SoftDefect *defect = &known_defect_for(analysis, kind, warp, op, op)->defect;
    return defect->count++ ? NULL : &defect->text;
}

char **analysis_count_race(Analysis *analysis, DefectKind kind, const Warp *warp, const Op *op,
                           const Op *other, bool between_warps) {
    analysis_facts(analysis, warp, op)->raced = true;
    analysis_facts(analysis, warp, other)->raced = true;
    KnownDefect *found = known_defect_for(analysis, kind, warp, op, other);
    if (found->defect.count++ && (found->between_warps || !between_warps)) return NULL;
    found->between_warps = between_warps;
    found->defect.place = op_place(warp->block->launch->kernel, op);
    found->other = op_place(warp->block->launch->kernel, other);
    free(found->defect.text);
    return &found->defect.text;
}

// ---- Joining ----

// A read that lost a race to the first write also looks uninitialised; the race is the cause.
static bool defect_stands(Analysis **analyses, const KnownDefect *found) {
    arreach(analysis, analyses) {
        const OpFacts *facts = (*analysis)->facts;
        bool raced = found->origin < arrlenu(facts) && facts[found->origin].raced;
        if (found->kind == UNINITIALIZED_SHARED && raced) return false;
        if (found->kind == VOLATILE_RACE && (*analysis)->signals) return false;
    }
    return true;
}

// As one core would have come upon them.
static int by_occurrence(const void *left, const void *right) {
    const KnownDefect *a = left, *b = right;
    return a->block != b->block ? COMPARE(a->block, b->block) : COMPARE(a->serial, b->serial);
}

static void merge_later_defect(KnownDefect *known, const KnownDefect *later) {
    int64_t count = known->defect.count + later->defect.count;
    if (later->between_warps && !known->between_warps) *known = *later;
    known->defect.count = count;
}

SoftDefect *defects_join(Analysis **analyses) {
    KnownDefect *all = NULL, *joined = NULL;
    arreach(analysis, analyses) {
        arreach(found, (*analysis)->defects) {
            if (defect_stands(analyses, found)) arrput(all, *found);
        }
    }
    arrsort(all, by_occurrence);
    arreach(found, all) {
        KnownDefect *known =
            find_known_defect(joined, found->kind, found->defect.place, found->other);
        if (known)
            merge_later_defect(known, found);
        else
            arrput(joined, *found);
    }
    SoftDefect *defects = NULL;
    arreach(found, joined) arrput(defects, found->defect);
    arrfree(all);
    arrfree(joined);
    return defects;
}
