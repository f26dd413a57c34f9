// Works out a kernel's CodeFacts, once.
#include "soft/check/code_facts.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/vec.h"
#include "soft/check/replicas.h"
#include "soft/check/value_flow.h"

MemoryScope instruction_scope(const PtxInstruction *is, MemoryScope usual) {
    if (ptx_has_modifier(is, "cta")) return SCOPE_BLOCK;
    return ptx_has_modifier(is, "cluster") ? SCOPE_CLUSTER : usual;
}

static bool kernel_is_librarys(const Code *code) {
    return text_starts_with(code->kernel.name, "_ZN3cub") ||
           text_starts_with(code->kernel.name, "_ZN6thrust");
}

static uint16_t manner_of_site(const SiteFacts *site) {
    return (uint16_t)(site->bytes << 9 | site->kind << 7 | site->strength << 5 | site->scope << 3 |
                      site->tested << 2 | site->swaps << 1 | site->async);
}

static bool instruction_is_async(const PtxInstruction *is) {
    return opcode_is(is, "cp") || ptx_has_modifier(is, "async") ||
           ptx_has_modifier(is, "mma_async");
}

static AsyncEnd end_of_async_site(const SiteInfo *info, const PtxInstruction *is) {
    if (opcode_is(is, "wgmma")) return ENDS_WITH_MATRIX_GROUP;
    if (ptx_has_modifier(is, "bulk_group"))
        return info->kind == ACCESS_LOAD ? ENDS_WITH_BULK_READS : ENDS_WITH_BULK_GROUP;
    return opcode_is(is, "cp") && !ptx_has_modifier(is, "bulk") ? ENDS_WITH_COPY_GROUP
                                                                : ENDS_WITH_PHASE;
}

static SiteFacts facts_of_site(const Code *code, const SiteInfo *info, const PtxInstruction *is,
                               RegisterFlow result) {
    bool both = ptx_has_modifier(is, "acq_rel");
    SiteFacts site = {
        .instruction = is,
        .place = code->places[info->place],
        .kind = info->kind,
        .bytes = info->bytes,
        .scope = instruction_scope(is, SCOPE_GRID),
        .ignored = strcmp(is->opcode, "mbarrier") == 0 || ptx_has_modifier(is, "mbarrier") ||
                   ptx_has_modifier(is, "prefetch"),
        .acquires = both || ptx_has_modifier(is, "acquire"),
        .releases = both || ptx_has_modifier(is, "release"),
        .used = result.used && info->kind != ACCESS_STORE,
        .swaps = ptx_has_modifier(is, "cas"),
        .exchanges = ptx_has_modifier(is, "exch"),
        .async = instruction_is_async(is),
        .end = end_of_async_site(info, is),
        .library = is->place.library || is->place.inlined_library || kernel_is_librarys(code)};
    site.names_order = site.acquires || site.releases || ptx_has_modifier(is, "relaxed");
    if (info->kind == ACCESS_ATOMIC || site.names_order || (info->ordered && site.library))
        site.strength = STRENGTH_ATOMIC;
    else if (info->ordered)
        site.strength = STRENGTH_VOLATILE;
    site.tested = site.strength && site.used &&
                  (result.tested || (result.kept && site.strength == STRENGTH_ATOMIC));
    site.past_l1 = site.strength || ptx_has_modifier(is, "cg");
    site.manner = manner_of_site(&site);
    return site;
}

static void add_store_origins(CodeFacts *facts, uint64_t origins) {
    for (unsigned i = 0; i < facts->store_origin_count; i++)
        if (facts->store_origins[i] == origins) return;
    if (facts->store_origin_count < MOST_STORE_ORIGINS)
        facts->store_origins[facts->store_origin_count++] = origins;
    else
        facts->store_origins[0] |= origins;
}

static void note_instruction(CodeFacts *facts, const Code *code, const CodeInstruction *listed,
                             const RegisterFlow *flow, const ReplicaBits *replicas) {
    const PtxInstruction *is = listed->ptx;
    bool is_fence = opcode_is(is, "fence membar");
    facts->releases |= is_fence && !ptx_has_modifier(is, "proxy");
    bool orders_some = strcmp(is->opcode, "mbarrier") == 0 ||
                       (strcmp(is->opcode, "barrier") == 0 && ptx_has_modifier(is, "cluster"));
    facts->only_barriers &= !orders_some;
    for (uint32_t i = listed->site; i < listed->site + listed->site_count; i++) {
        const SiteInfo *info = &code->sites[i];
        const SiteFacts *site = &facts->sites[i];
        facts->sites[i] = facts_of_site(code, info, is, flow_of_result(flow, is));
        if (opcode_is(is, "ld") && !site->strength)
            facts->sites[i].replicas = replicas_of_result(replicas, is);
        // The last site of a tensor's copy reads the map, which it does at once.
        if (ptx_has_modifier(is, "tensor") && i + 1 == listed->site + listed->site_count) {
            facts->sites[i].async = false;
            facts->sites[i].manner = manner_of_site(site);
        }
        facts->releases |= site->releases && !site->ignored;
        facts->has_copies |= site->async;
        facts->has_bulk_reads |=
            ptx_has_modifier(is, "bulk") && info->space == PTX_SHARED && info->kind == ACCESS_LOAD;
        facts->orders_its_blocks |= site->tested && site->kind == ACCESS_LOAD &&
                                    info->space <= PTX_GLOBAL && kernel_is_librarys(code);
        if (info->kind != ACCESS_LOAD && info->space <= PTX_GLOBAL && !site->ignored)
            add_store_origins(facts, ptx_has_modifier(is, "tensor")
                                         ? UINT64_C(1) << ORIGIN_UNKNOWN_BIT
                                         : flow_address_origins(flow, is));
    }
}

static CodeFacts *work_out_code_facts(const Code *code) {
    CodeFacts *facts = xcalloc(1, sizeof *facts + arrlenu(code->sites) * sizeof *facts->sites);
    facts->only_barriers = !code->names_barriers;
    // Those of helper steps are of no instruction, but for a wgmma's.
    arreach(info, code->sites) {
        facts->sites[info - code->sites] =
            info->product ? facts_of_site(code, info, info->product, (RegisterFlow){0})
                          : (SiteFacts){.ignored = true};
        facts->has_copies |= info->product != NULL;
    }
    const CodeInstruction *all = code->instructions, *end = all + arrlen(all);
    for (const CodeInstruction *first = all, *last; first < end; first = last) {
        for (last = first; last < end && last->function == first->function;) last++;
        RegisterFlow *flow = flow_through_function(code, first, last);
        ReplicaBits *replicas = replicas_in_function(first, last);
        for (const CodeInstruction *listed = first; listed < last; listed++)
            note_instruction(facts, code, listed, flow, replicas);
        free(replicas);
        free(flow);
    }
    facts->only_barriers &= !facts->releases;
    return facts;
}

const CodeFacts *code_facts(Code *code) {
    CodeFacts *known = code->facts;
    if (known) return known;
    CodeFacts *made = work_out_code_facts(code);
    if (atomic_compare_exchange_strong(&code->facts, &known, made)) return made;
    free(made);
    return known;
}
