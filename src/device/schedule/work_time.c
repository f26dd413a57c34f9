// How long a piece of work takes on the modelled card, and what it shares with other work.
//
// Work keeps the duration that it has alone, so that a profile's totals do not depend on when the
// host queued it. Where it has to share, it is shown starting later, so as to end when it would.
#include "device/schedule/work_time.h"

#include <math.h>

#include "base/vec.h"
#include "device/blas/roofline.h"
#include "device/objects/transfer.h"
#include "device/platform.h"
#include "device/schedule/capacity.h"
#include "device/watch/paging.h"

// What each Capacity's shares stand for.
enum { SM_ROOM, SM_LOAD };
enum { UPLOAD_ENGINE, DOWNLOAD_ENGINE, LINK_LOAD };

static struct { Capacity sms, link, to_peers; } cards[MAX_DEVICES];

static Time at_least_0(double ns) { return ns > 0 ? (Time)ns : 0; }

// ---- Before it starts ----

// That of a copy of a few bytes, as a profiler shows it.
static double shortest_copy_ns(void) {
    return fmin(card_costs()->empty_kernel_ns, host_costs()->queued_copy_ns);
}

// For the shortest work of a kind. `alone` is from its call to the end of a wait for it on an idle
// card, and `queued` from start to start.
static WorkDelays delays_of_shortest(double call, double lasts, double alone, double queued) {
    return (WorkDelays){(Time)call, at_least_0(alone - call - lasts - host_costs()->idle_wait_ns),
                        at_least_0(queued - lasts)};
}

static WorkDelays kernel_delays(void) {
    const HostCosts *costs = host_costs();
    return delays_of_shortest(costs->launch_call_ns, card_costs()->empty_kernel_ns,
                              costs->launch_and_wait_ns, costs->queued_kernel_ns);
}

static WorkDelays copy_delays(const CopyWork *copy) {
    const HostCosts *costs = host_costs();
    double alone = copy->from.memory == MEMORY_PAGEABLE ? costs->pageable_upload_ns
                   : copy->to.memory == MEMORY_PAGEABLE ? costs->pageable_download_ns
                   : copy->to.memory == MEMORY_PINNED   ? costs->pinned_download_ns
                                                        : costs->pinned_upload_ns;
    WorkDelays delays =
        delays_of_shortest(costs->copy_call_ns, shortest_copy_ns(), alone, costs->queued_copy_ns);
    if (copy->staged)
        delays.call += (Time)bytes_ns((double)copy->extent.width, costs->pageable_upload_byte_rate);
    return delays;
}

WorkDelays work_delays(const DeviceWork *work, const WorkOrigin *origin) {
    const HostCosts *costs = host_costs();
    WorkDelays delays = kernel_delays();
    switch (work->kind) {
    case WORK_KERNEL:
    case WORK_BLAS:
    case WORK_FILL:
    case WORK_PREFETCH: break;
    case WORK_COPY: delays = copy_delays(&work->copy); break;
    case WORK_HOST: delays.gap = (Time)costs->host_function_ns, delays.latency += delays.gap; break;
    case WORK_FREE:
    case WORK_GRAPH_FREE: delays = (WorkDelays){.call = (Time)costs->pool_call_ns}; break;
    default: delays = (WorkDelays){0};
    }
    if (!origin->graph) return delays;
    delays.call = 0;
    if (work_kind_computes(work->kind) || work->kind == WORK_FILL)
        delays.gap = at_least_0(costs->graph_kernel_ns - card_costs()->empty_kernel_ns);
    return delays;
}

WorkDelays event_delays(bool has_time) {
    const HostCosts *costs = host_costs();
    return (WorkDelays){(Time)costs->event_call_ns, kernel_delays().latency,
                        has_time ? (Time)costs->event_pair_ns : 0};
}

// ---- On the card ----

static WorkSpan take_span(Capacity *capacity, Time ready, double ns, Shares needs) {
    Time end = capacity_take(capacity, ready, (Time)ns, needs);
    return (WorkSpan){end - (Time)ns, end};
}

static WorkSpan cross_link(int device, bool uploads, double bytes, double rate, Time ready) {
    Shares needs = {.of[LINK_LOAD] = fmin(1, rate / host_costs()->pinned_duplex_byte_rate)};
    needs.of[uploads || platform.model->copy_engines < 2 ? UPLOAD_ENGINE : DOWNLOAD_ENGINE] = 1;
    return take_span(&cards[device].link, ready, shortest_copy_ns() + bytes_ns(bytes, rate), needs);
}

// Tells the model of L2 of one end of a transfer, and returns the share of it that L2 held.
static double pass_through_l2(const CopyEnd *end, struct cudaExtent extent) {
    if (transfer_is_host(end->memory)) return 0;
    return kernel_cost_note_transfer(end->device, end->address, transfer_span(end, extent));
}

// A copy or a fill within a device runs on its SMs, and leaves kernels no bandwidth meanwhile.
static WorkSpan move_in_device(int device, double l2_ns, double dram_ns, Time ready) {
    double busy = fmax(l2_ns, dram_ns), ns = shortest_copy_ns() + busy;
    return take_span(&cards[device].sms, ready, ns, (Shares){.of[SM_LOAD] = busy / ns});
}

static WorkSpan place_fill(const FillWork *fill, Time ready) {
    const GpuCosts *costs = card_costs();
    double bytes = (double)extent_bytes(fill->extent);
    if (transfer_is_host(fill->to.memory))
        return cross_link(fill->to.device, false, bytes, costs->host_write_byte_rate, ready);
    pass_through_l2(&fill->to, fill->extent);
    return move_in_device(
        fill->to.device, bytes_ns(bytes / L2_SECTOR_BYTES, costs->l2_write_sector_rate),
        bytes_ns(bytes * (1 - kernel_cost_share_fitting_l2(bytes)), costs->dram_write_byte_rate),
        ready);
}

static WorkSpan copy_between_devices(const CopyWork *copy, double bytes, Time ready) {
    const HostCosts *costs = host_costs();
    if (!copy->through_host)
        return take_span(&cards[copy->from.device].to_peers, ready,
                         shortest_copy_ns() + bytes_ns(bytes, costs->peer_byte_rate),
                         (Shares){{1}});
    // The driver sends each piece on as it arrives, so the two legs run together.
    double rate = fmin(costs->pinned_download_byte_rate, costs->pinned_upload_byte_rate);
    WorkSpan down = cross_link(copy->from.device, false, bytes, rate, ready);
    return cross_link(copy->to.device, true, bytes, rate, down.start);
}

static WorkSpan place_copy(const CopyWork *copy, Time ready) {
    const HostCosts *link = host_costs();
    const GpuCosts *card = card_costs();
    const CopyEnd *from = &copy->from, *to = &copy->to;
    double bytes = (double)extent_bytes(copy->extent);
    double held = pass_through_l2(from, copy->extent);
    pass_through_l2(to, copy->extent);
    if (transfer_is_host(from->memory) && transfer_is_host(to->memory))
        return (WorkSpan){ready, ready + (Time)bytes_ns(bytes, link->pageable_upload_byte_rate)};
    if (transfer_is_host(from->memory))
        return cross_link(to->device, true, bytes,
                          from->memory == MEMORY_PINNED || copy->staged
                              ? link->pinned_upload_byte_rate
                              : link->pageable_upload_byte_rate,
                          ready);
    if (transfer_is_host(to->memory))
        return cross_link(from->device, false, bytes,
                          to->memory == MEMORY_PINNED ? link->pinned_download_byte_rate
                                                      : link->pageable_download_byte_rate,
                          ready);
    if (from->device != to->device) return copy_between_devices(copy, bytes, ready);
    double sectors = bytes / L2_SECTOR_BYTES, fits = kernel_cost_share_fitting_l2(2 * bytes);
    double in_dram = (1 - fmin(held, fits)) + (1 - fits);
    return move_in_device(to->device,
                          bytes_ns(sectors, card->l2_read_sector_rate) +
                              bytes_ns(sectors, card->l2_write_sector_rate),
                          bytes_ns(bytes * in_dram, card->dram_copy_byte_rate), ready);
}

static void migrate_pages(const WorkOrigin *origin, int place, MigrationCause cause) {
    paging_move_used(origin, place, cause);
    arreach(run, origin->moved->runs)
        kernel_cost_note_transfer((int)run->device, run->address, (uint64_t)run->amount);
}

static WorkSpan place_prefetch(const MemoryRange *range, const WorkOrigin *origin,
                               MovedPages *moved, Time ready) {
    migrate_pages(origin, range->device, CAUSE_PREFETCH);
    if (!moved->bytes) return (WorkSpan){ready, ready};
    bool uploads = range->device != PLACE_HOST;
    double rate = host_costs()->managed_prefetch_byte_rate;
    WorkSpan span = cross_link(uploads ? range->device : origin->context->device, uploads,
                               (double)moved->bytes, rate, ready);
    moved_pages_record(moved, span.start, rate, origin->recorded);
    return span;
}

// Its threads stand still while the driver serves their faults.
static WorkSpan place_kernel(const DeviceWork *work, const WorkOrigin *origin, WorkOutcome *outcome,
                             Time ready) {
    const HostCosts *costs = host_costs();
    MovedPages *moved = &outcome->moved;
    migrate_pages(origin, origin->context->device, CAUSE_FAULT);
    KernelTime time = work->kind == WORK_BLAS
                          ? blas_roofline(work->blas, origin->context->device, outcome->traffic)
                          : kernel_cost_settle(outcome->kernel);
    double first_fault = moved->bytes || moved->new_bytes ? costs->managed_fault_ns : 0;
    double ns = (double)(time.duration + outcome->calls) + first_fault +
                bytes_ns((double)moved->bytes, costs->managed_fault_byte_rate) +
                bytes_ns((double)moved->new_bytes, costs->managed_first_touch_byte_rate);
    if (outcome->calls) time.load *= (double)time.duration / ns;
    // The driver serves the faults of all kernels in turn.
    Shares needs = {.of[SM_ROOM] = platform.serial_kernels ? 1 : time.room,
                    .of[SM_LOAD] = first_fault > 0 ? 1 : time.load};
    WorkSpan span = origin->is_trial
                        ? (WorkSpan){ready - (Time)ns, ready}
                        : take_span(&cards[origin->context->device].sms, ready, ns, needs);
    moved_pages_record(moved, span.start + (Time)first_fault, costs->managed_fault_byte_rate,
                       origin->recorded);
    return span;
}

WorkSpan work_place(const DeviceWork *work, const WorkOrigin *origin, WorkOutcome *outcome,
                    Time ready) {
    if (work_kind_computes(work->kind)) return place_kernel(work, origin, outcome, ready);
    switch (outcome->completed ? work->kind : WORK_NOTHING) {
    case WORK_COPY: return place_copy(&work->copy, ready);
    case WORK_FILL: return place_fill(&work->fill, ready);
    case WORK_PREFETCH: return place_prefetch(&work->range, origin, &outcome->moved, ready);
    default: return (WorkSpan){ready, ready + outcome->host_function};
    }
}
