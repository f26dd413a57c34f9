// The debug log's listing of a launch: each op of the kernel, and how often it ran.
//
// The numbers come from the tallies that every launch keeps, so no handler does more for them.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/debug.h"
#include "base/memory.h"
#include "base/vec.h"
#include "soft/run/state.h"

typedef struct OpCount {
    uint64_t warps, lanes;
} OpCount;

void listing_begin(Grid *grid) {
    grid->op_counts = xcalloc(arrlenu(grid->code->origins), sizeof *grid->op_counts);
}

// A run is tallied as it begins, so a fault takes one pass away from the ops after it. An op under
// a guard has a tally of its own.
static void add_run_counts(const Worker *worker, const Run *run) {
    const Grid *grid = worker->grid;
    bool after_fault = false;
    for (const Op *op = run->first; op <= run->last; op++) {
        uint32_t tally = grid->code->origins[op->origin].tally;
        bool missed = after_fault && tally == run->tally;
        OpCount *count = &grid->op_counts[op->origin];
        count->warps += worker->tallies[tally][TALLY_WARPS] - missed;
        count->lanes += worker->tallies[tally][TALLY_LANES] - (missed ? worker->fault_lanes : 0);
        after_fault |= op->origin + 1 == worker->fault_origin;
    }
}

void listing_add_worker(const Worker *worker) {
    arreach(function, worker->grid->code->functions) {
        for (uint32_t i = 0; i < function->run_count; i++)
            add_run_counts(worker, &function->entry[i]);
    }
}

typedef struct {
    char text[48];
} JumpText;

// Where lanes go from the end of a run, unless that is only on to the next op.
static JumpText jumps_of(const Run *run) {
    JumpText jumps = {""};
    int length = 0;
    if (run->target) length = sprintf(jumps.text, " -> %u", run->target->first->origin);
    if (run->next && run->next != run + 1)
        sprintf(jumps.text + length, "%s %u", length ? ", else" : " ->", run->next->first->origin);
    return jumps;
}

static void log_op(const Grid *grid, const Run *run, const Op *op) {
    const OpOrigin *origin = &grid->code->origins[op->origin];
    SoftPlace place = grid->code->places[origin->place];
    char ptx_line[16] = "-", source[300] = "-";
    if (origin->instruction->text_line)
        snprintf(ptx_line, sizeof ptx_line, "%u", origin->instruction->text_line);
    if (place.file) snprintf(source, sizeof source, "%s:%u", basename(place.file), place.line);
    const OpCount *count = &grid->op_counts[op->origin];
    debug_log(DEBUG_OPS, "%6u %10" PRIu64 " %12" PRIu64 " %6s  %-20s %s%s", op->origin,
              count->warps, count->lanes, ptx_line, source, origin->text,
              op == run->last ? jumps_of(run).text : "");
}

void listing_end(Grid *grid) {
    const SoftLaunch *launch = grid->launch;
    debug_log(DEBUG_OPS, "launch of %s, grid (%u,%u,%u), block (%u,%u,%u)%s", launch->kernel->name,
              launch->grid.x, launch->grid.y, launch->grid.z, launch->block.x, launch->block.y,
              launch->block.z, grid->result->fault.status ? ", as far as it came" : "");
    debug_log(DEBUG_OPS, "%6s %10s %12s %6s  %-20s %s", "op", "warps", "lanes", "PTX", "source",
              "decoded as");
    arreach(function, grid->code->functions) {
        if (function != grid->code->functions) debug_log(DEBUG_OPS, "function %s", function->name);
        for (const Run *run = function->entry; run < function->entry + function->run_count; run++)
            for (const Op *op = run->first; op <= run->last; op++) log_op(grid, run, op);
    }
    free(grid->op_counts);
}
