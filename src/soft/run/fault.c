// Ending a launch early: faults, failed assertions and interrupts.
#include <stdarg.h>
#include <stdio.h>

#include "soft/run/state.h"

static atomic_int launches_running;
atomic_bool launches_interrupted;

void count_running_launches(int change) { launches_running += change; }

bool soft_interrupt(void) {
    launches_interrupted = true;
    return launches_running > 0;
}

bool soft_was_interrupted(void) { return launches_interrupted; }

SoftDim warp_thread(const Warp *warp, unsigned lane) {
    uint32_t(*indexes)[WARP_LANES] = warp->state->worker->grid->thread_indexes[warp->number];
    return (SoftDim){indexes[0][lane], indexes[1][lane], indexes[2][lane]};
}

// Of several faults, the lowest block's is kept: it is the one that a single core would meet.
static void record_fault(Warp *warp, const Op *op, unsigned lane, SoftStatus status,
                         const char *text) {
    Grid *grid = warp->state->worker->grid;
    SoftFault *fault = &grid->result->fault;
    pthread_mutex_lock(&grid->lock);
    if (!fault->status || warp->block->number < grid->fault_block) {
        *fault = (SoftFault){.status = status,
                             .place = op_place(grid->launch->kernel, op),
                             .block = warp->block->index,
                             .thread = warp_thread(warp, lane)};
        snprintf(fault->text, sizeof fault->text, "%s", text);
        grid->fault_block = warp->block->number;
    }
    pthread_mutex_unlock(&grid->lock);
}

void warp_fault(Warp *warp, const Op *op, unsigned lane, SoftStatus status, const char *format,
                ...) {
    char text[sizeof(((SoftFault *)0)->text)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    record_fault(warp, op, lane, status, text);
    Worker *worker = warp->state->worker;
    if (status != SOFT_INTERRUPTED) { // that comes between runs
        worker->fault_origin = op->origin + 1;
        worker->fault_lanes = lane_count(warp->active);
    }
    worker->grid->stopping = true;
    longjmp(worker->stopped, 1);
}

void warp_fail_later(Warp *warp, const Op *op, Mask lanes, SoftStatus status, const char *text) {
    if (!lanes) return;
    record_fault(warp, op, first_lane(lanes), status, text);
    warp->state->failed |= lanes;
    warp->state->worker->grid->failing = true;
}

void warp_check_stop(Warp *warp, const Op *op, Mask mask) {
    Worker *worker = warp->state->worker;
    if (worker->grid->stopping) longjmp(worker->stopped, 1);
    if (launches_interrupted)
        warp_fault(warp, op, first_lane(mask), SOFT_INTERRUPTED, "interrupted");
}
