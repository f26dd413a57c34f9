// Puts machine instructions in place of PTX ones in a launch's counts, and adds its spills.
#include <math.h>

#include "base/memory.h"
#include "base/vec.h"
#include "soft/timing/demand.h"

typedef struct {
    double instructions, lanes, lanes_on, spilt_words[2]; // loaded, stored
} MachineLine;

bool is_spill(const Code *code, const MachineInstruction *instruction) {
    SassKind kind = instruction->sass.kind;
    const CodeInstruction *source = &code->instructions[instruction->source];
    if (kind != SASS_LOCAL_LOAD && kind != SASS_LOCAL_STORE) return false;
    if (!source->site_count) return true;
    PtxSpace space = code->sites[source->site].space;
    return space != PTX_LOCAL && space != PTX_GENERIC;
}

// The tally of the PTX run that the block stands for: the one that ran most nearly as often. Others
// have instructions here because those were predicated, or moved.
static const uint64_t *home_tally(const SoftDemand *demand, const LaunchSamples *samples,
                                  const MachineBlock *block, double runs) {
    const MachineCode *machine = demand->code->machine;
    const uint64_t *best = samples->tallies[demand->code->functions->entry->tally];
    double rounds = runs * (block->loop == NOWHERE ? 1 : machine->blocks[block->loop].rounds),
           least = INFINITY;
    for (uint32_t i = block->first; i < block->end; i++) {
        const uint64_t *tally =
            samples
                ->tallies[demand->code->instructions[machine->instructions[i].source].run->tally];
        double warps = (double)tally[TALLY_WARPS],
               distance = warps > rounds ? warps / rounds : rounds / warps;
        if (distance < least) least = distance, best = tally;
    }
    return best;
}

static void count_block(const SoftDemand *demand, const LaunchSamples *samples,
                        const MachineBlock *block, double runs, MachineLine *lines) {
    const Code *code = demand->code;
    const uint64_t *home = home_tally(demand, samples, block, runs);
    double lanes = runs * share_of((double)home[TALLY_LANES], (double)home[TALLY_WARPS]);
    for (uint32_t i = block->first; i < block->end; i++) {
        const MachineInstruction *instruction = &code->machine->instructions[i];
        const CodeInstruction *source = &code->instructions[instruction->source];
        MachineLine *line = &lines[source->place];
        double on = share_of((double)samples->tallies[source->effective][TALLY_LANES],
                             (double)home[TALLY_LANES]);
        line->instructions += runs;
        line->lanes += lanes;
        line->lanes_on += instruction->sass.predicated ? lanes * fmin(1, on) : lanes;
        if (is_spill(code, instruction))
            line->spilt_words[instruction->sass.kind == SASS_LOCAL_STORE] +=
                runs * instruction->sass.words;
    }
}

static uint64_t rounded(double amount) { return (uint64_t)(amount + 0.5); }

static void replace_counts(uint64_t *counts, const MachineLine *line) {
    double growth = share_of(line->instructions, (double)counts[COUNT_INSTRUCTIONS]);
    counts[COUNT_IDLE_LANES] = rounded(growth * (double)counts[COUNT_IDLE_LANES]);
    counts[COUNT_ANGLE_INSTRUCTIONS] = rounded(growth * (double)counts[COUNT_ANGLE_INSTRUCTIONS]);
    counts[COUNT_INSTRUCTIONS] = rounded(line->instructions);
    counts[COUNT_THREAD_INSTRUCTIONS] = rounded(line->lanes);
    counts[COUNT_THREAD_INSTRUCTIONS_PREDICATED_ON] = rounded(line->lanes_on);
    uint64_t loaded = rounded(line->spilt_words[0]), stored = rounded(line->spilt_words[1]);
    counts[COUNT_LOCAL_LOAD_REQUESTS] += loaded;
    counts[COUNT_LOCAL_LOAD_SECTORS] += LINE_SECTORS * loaded;
    counts[COUNT_LOCAL_STORE_REQUESTS] += stored;
    counts[COUNT_LOCAL_STORE_SECTORS] += LINE_SECTORS * stored;
    counts[COUNT_SPILL_SECTORS] = LINE_SECTORS * (loaded + stored);
}

void count_machine_instructions(const SoftDemand *demand, const LaunchSamples *samples,
                                SoftLine *lines) {
    const MachineCode *machine = demand->code->machine;
    size_t count = arrlenu(demand->code->places);
    MachineLine *totals = xcalloc(count, sizeof *totals);
    arreach(block, machine->blocks) {
        double runs = demand->runs[block - machine->blocks].runs;
        if (runs > 0) count_block(demand, samples, block, runs, totals);
    }
    for (size_t i = 0; i < count; i++) replace_counts(lines[i].counts, &totals[i]);
    free(totals);
}
