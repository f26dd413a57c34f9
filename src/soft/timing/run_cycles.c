// The time of each run of a kernel that reads a clock. It is needed while the kernel runs, so it
// comes from a launch that is made up: of one warp, whose loops are long and whose loads hit L2.
#include <math.h>

#include "base/memory.h"
#include "base/vec.h"
#include "soft/timing/evaluation.h"

enum { ROUNDS = 1024 };

static double *make_up_runs(const Code *code) {
    size_t count = arrlenu(code->instructions);
    double *ran = xcalloc(count, sizeof *ran), runs = 1;
    int32_t *open = NULL; // the loops round an instruction
    for (size_t i = 0; i < count; i++) {
        int32_t loop = code->instructions[i].loop;
        while (arrlen(open) && arrlast(open) > loop) (void)arrpop(open), runs /= ROUNDS;
        if (loop != NOWHERE && (!arrlen(open) || arrlast(open) != loop))
            arrput(open, loop), runs *= ROUNDS;
        ran[i] = runs;
    }
    arrfree(open);
    return ran;
}

static void give_runs_their_cycles(Code *code, const double *cycles) {
    double after = 0;
    bool stores = false;
    for (ptrdiff_t i = arrlen(code->instructions); i-- > 0;) {
        const CodeInstruction *instruction = &code->instructions[i];
        Run *run = (Run *)instruction->run;
        if (i + 1 == arrlen(code->instructions) || instruction[1].run != run) {
            after = 0;
            stores = false;
            for (ptrdiff_t k = i; k >= 0 && code->instructions[k].run == run; k--)
                stores |= code->instructions[k].site_count &&
                          code->sites[code->instructions[k].site].kind == ACCESS_STORE;
        }
        for (const Op *op = run->first; op < run->last && instruction->keeps_time; op++) {
            OpOrigin *origin = &code->origins[op->origin];
            if (origin->instruction != instruction->ptx) continue;
            origin->cycles_after = (uint32_t)after;
            origin->only_waits = !stores;
        }
        after += cycles[i];
        run->cycles = (uint32_t)ceil(after);
    }
}

void find_run_cycles(Code *code) {
    SoftDemand demand = {.code = code, .blocks = 1, .block_warps = 1, .blocks_per_sm = 1};
    arreach(site, code->sites) {
        double global = site->space <= PTX_GLOBAL;
        arrput(demand.sites, (SiteDemand){.global.requests = global});
    }
    double *ran = make_up_runs(code);
    infer_block_runs(&demand, ran);
    Evaluation evaluation = evaluation_new(&demand, NULL);
    double *cycles = evaluation.instruction_latencies =
        xcalloc(arrlenu(code->instructions), sizeof *cycles);
    arreach(site, code->sites) evaluation.chances[site - code->sites].l2 = 1;
    add_latency(&evaluation);
    for (ptrdiff_t i = arrlen(code->instructions); i-- > 0;) {
        int32_t source = code->machine->sources[i];
        cycles[i] = fmin(cycles[source] / ran[source], UINT16_MAX);
    }
    give_runs_their_cycles(code, cycles);
    free(evaluation.phases);
    free(cycles);
    free(ran);
    arrfree(demand.sites);
    arrfree(demand.runs);
}
