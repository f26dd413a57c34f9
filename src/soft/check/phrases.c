// The words in which defects name threads, accesses and shared variables.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "record/script_files.h"
#include "soft/check/analysis.h"
#include "soft/memory/stray.h"
#include "soft/services.h"

Phrase phrase_thread(const Warp *warp, unsigned lane) {
    SoftDim thread = warp_thread(warp, lane);
    return phrase_printf("thread (%u,%u,%u)", thread.x, thread.y, thread.z);
}

Phrase phrase_block_at(SoftDim index) {
    return phrase_printf("block (%u,%u,%u)", index.x, index.y, index.z);
}

Phrase phrase_block(const Warp *warp) { return phrase_block_at(warp->block->index); }

Phrase phrase_source(SoftPlace place, const PtxInstruction *instruction) {
    if (!place.file) return phrase_printf("at PTX line %u", instruction->text_line);
    if (script_file_is_packages(place.file)) return (Phrase){"in the package's own code"};
    return phrase_printf("at %s:%u", basename(place.file), place.line);
}

Phrase phrase_place(const Warp *warp, const Op *op) {
    const SoftKernel *kernel = warp->block->launch->kernel;
    return phrase_source(op_place(kernel, op), op_instruction(kernel, op));
}

const char *phrase_agent(const SiteFacts *site) {
    if (!site->async) return "";
    return site->end == ENDS_WITH_MATRIX_GROUP ? "a wgmma of " : "an asynchronous copy of ";
}

Phrase phrase_access(const Warp *warp, unsigned lane, const ObservedAccess *access) {
    static const char *const verbs[] = {"reads", "writes", "atomically updates"};
    const SiteFacts *site = &watched_block_of(warp)->analysis->code_facts->sites[access->site];
    return phrase_printf("%s%s of %s %s %u byte%s", phrase_agent(site),
                         phrase_thread(warp, lane).text, phrase_block(warp).text,
                         verbs[access->kind], access->bytes, access->bytes == 1 ? "" : "s");
}

Phrase phrase_offset(int64_t offset) {
    return phrase_printf("at offset %s%s", offset < 0 ? "-" : "",
                         units_count(offset < 0 ? -(uint64_t)offset : (uint64_t)offset).text);
}

// The last that starts at or before the offset, or else the first.
static const SharedVariable *variable_near(const SoftKernel *kernel, int32_t offset) {
    size_t count;
    const SharedVariable *variables = kernel_shared_variables(kernel, &count);
    while (count > 1 && (int32_t)variables[count - 1].offset > offset) count--;
    return count ? &variables[count - 1] : NULL;
}

Phrase phrase_shared(const Warp *warp, const SharedVariable *variable, uint64_t offset) {
    const SoftLaunch *launch = warp->block->launch;
    if (!variable) variable = variable_near(launch->kernel, (int32_t)offset);
    if (!variable) return phrase_printf("%s of shared memory", phrase_offset((int32_t)offset).text);
    char *name = text_demangle(variable->name), *scope = strrchr(name, ':');
    Phrase made = phrase_printf(
        "%s of the %s-byte %sshared variable `%s`",
        phrase_offset((int32_t)(offset - variable->offset)).text,
        units_count(variable->bytes ? variable->bytes : launch->dynamic_shared_bytes).text,
        variable->bytes ? "" : "dynamic ", scope ? scope + 1 : name);
    free(name);
    return made;
}

Phrase phrase_global(const Analysis *analysis, const Warp *warp, uint64_t address, unsigned bytes) {
    HeapBlock block;
    if (heap_find(address, &block) && block.address)
        return phrase_printf("%s of the %s-byte %sblock from malloc in a kernel",
                             phrase_offset((int64_t)(address - block.address)).text,
                             units_count(block.bytes).text, block.freed ? "freed " : "");
    Phrase name;
    if (stray_describe(warp->block->launch, address, bytes, analysis->namer, name.text,
                       sizeof name.text))
        return phrase_printf("at 0x%" PRIx64 ", %s", address, name.text);
    const SoftAllocation *allocation = soft_find_near(address);
    if (!allocation) return phrase_printf("at 0x%" PRIx64, address);
    analysis->namer(allocation, name.text, sizeof name.text);
    return phrase_printf("%s of %s", phrase_offset((int64_t)(address - allocation->address)).text,
                         name.text);
}
