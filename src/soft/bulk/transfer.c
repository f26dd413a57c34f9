// Moves a bulk operation's bytes: between its rows of global memory, its tile and shared memory.
#include "soft/bulk/transfer.h"

#include <string.h>
#include <sys/param.h>

#include "soft/ops/mbarrier.h"
#include "soft/run/cluster.h"

// More than any block's shared memory.
enum { LARGEST_TILE = 256 << 10 };
// A bit for each byte.
enum { WHOLE_PIECE = (1 << BULK_PIECE) - 1 };

BulkTransfer transfer_begin(Warp *warp, const Op *op, unsigned lane) {
    const BulkForm *form = op->data;
    if (form->direction != BULK_PREFETCH) warp_tell_of_copies(warp, 1U << lane, COPIES_BULK, 0);
    return (BulkTransfer){
        warp, op, form, lane, form->reduction, .buffers = &warp->block->state->bulk};
}

void transfer_set_size(BulkTransfer *transfer, uint64_t bytes) {
    BulkBuffers *buffers = transfer->buffers;
    bool prefetches = transfer->form->direction == BULK_PREFETCH;
    if (bytes > LARGEST_TILE && (!prefetches || transfer->form->rank))
        warp_fault(transfer->warp, transfer->op, transfer->lane, SOFT_ILLEGAL_ADDRESS,
                   "a bulk copy of %llu bytes, which no block's shared memory can hold",
                   (unsigned long long)bytes);
    transfer->bytes = (uint32_t)bytes;
    if (!prefetches) arrsetlen(buffers->tile, bytes + BULK_PIECE);
    if (buffers->rows) arrdeln(buffers->rows, 0, arrlen(buffers->rows));
    if (buffers->places) arrdeln(buffers->places, 0, arrlen(buffers->places));
}

void transfer_add_row(BulkTransfer *transfer, uint64_t address, uint32_t bytes, uint32_t place) {
    arrput(transfer->buffers->rows, ((BulkRow){address, bytes}));
    arrput(transfer->buffers->places, place);
}

static inline void write_or_reduce(Reduction reduction, void *to, const void *from, size_t bytes) {
    if (reduction.operation == NO_REDUCTION)
        memcpy(to, from, bytes);
    else
        atomic_reduce(reduction, to, from, bytes);
}

// ---- Global memory ----

static void move_global_bytes(const BulkTransfer *transfer, unsigned site, BulkRow row,
                              uint8_t *tile) {
    // A card stores whole pieces, even past the end of a tensor's row.
    if (site == SITE_TO) row.bytes = roundup(row.bytes, BULK_PIECE);
    uint8_t *host =
        warp_find_row(transfer->warp, transfer->op, site, transfer->lane, row.address, row.bytes);
    if (site == SITE_FROM)
        memcpy(tile, host, row.bytes);
    else
        write_or_reduce(transfer->reduction, host, tile, row.bytes);
}

// What the observer stops reads as zeros, and is not written.
static void move_observed_row(const BulkTransfer *transfer, unsigned site, BulkRow row,
                              uint8_t *tile) {
    for (uint32_t done = 0; done < row.bytes; done += BULK_PIECE) {
        BulkRow piece = {row.address + done, MIN(row.bytes - done, BULK_PIECE)};
        bool is_whole = piece.bytes == BULK_PIECE, valid = true;
        for (uint32_t i = 0; valid && i < (is_whole ? 1 : piece.bytes); i++)
            valid = warp_observe_piece(transfer->warp, transfer->op,
                                       is_whole ? site : transfer->form->edge_site, transfer->lane,
                                       NULL, piece.address + i, tile + done + i);
        if (valid)
            move_global_bytes(transfer, site, piece, tile + done);
        else if (site == SITE_FROM)
            memset(tile + done, 0, piece.bytes);
    }
}

static void move_whole_row(const BulkTransfer *transfer, unsigned site, BulkRow row,
                           uint8_t *tile) {
    (transfer->warp->block->launch->observer ? move_observed_row
                                             : move_global_bytes)(transfer, site, row, tile);
}

// A bit for each byte that a partial copy moves, of the piece at `place` in its row.
static unsigned bytes_chosen_at(const BulkTransfer *transfer, uint32_t place) {
    if (transfer->form->direction == BULK_STORE)
        return transfer_number(transfer, BULK_BYTE_MASK) & WHOLE_PIECE;
    unsigned chosen = WHOLE_PIECE;
    if (!place)
        chosen &= WHOLE_PIECE << transfer_number(transfer, BULK_LEFT_OUT_FIRST) % BULK_PIECE;
    if (place + BULK_PIECE == transfer->bytes)
        chosen &= WHOLE_PIECE >> transfer_number(transfer, BULK_LEFT_OUT_LAST) % BULK_PIECE;
    return chosen;
}

// What a load leaves out reads as zeros.
static void move_partial_row(const BulkTransfer *transfer, unsigned site, BulkRow row,
                             uint8_t *tile) {
    Warp *warp = transfer->warp;
    for (uint32_t place = 0; place < row.bytes; place += BULK_PIECE) {
        unsigned chosen = bytes_chosen_at(transfer, place);
        if (chosen == WHOLE_PIECE) {
            move_whole_row(transfer, site, (BulkRow){row.address + place, BULK_PIECE},
                           tile + place);
            continue;
        }
        if (site == SITE_FROM) memset(tile + place, 0, BULK_PIECE);
        EACH_LANE(i, chosen) {
            uint64_t address = row.address + place + i;
            uint8_t *own = tile + place + i;
            if (warp->block->launch->observer &&
                !warp_observe_piece(warp, transfer->op, transfer->form->edge_site, transfer->lane,
                                    NULL, address, own))
                continue;
            uint8_t *host = warp_find_row(warp, transfer->op, site, transfer->lane, address, 1);
            *(site == SITE_FROM ? own : host) = *(site == SITE_FROM ? host : own);
        }
    }
}

static void move_rows(const BulkTransfer *transfer, unsigned site) {
    const BulkBuffers *buffers = transfer->buffers;
    for (ptrdiff_t i = 0; i < arrlen(buffers->rows); i++)
        (transfer->form->is_partial ? move_partial_row : move_whole_row)(
            transfer, site, buffers->rows[i], buffers->tile + buffers->places[i]);
}

void transfer_read_rows(const BulkTransfer *transfer) { move_rows(transfer, SITE_FROM); }

void transfer_write_rows(const BulkTransfer *transfer) {
    move_rows(transfer, SITE_TO);
    bulk_tell_traffic(transfer, 0);
}

// ---- Shared memory ----

static inline uint8_t *find_shared_bytes(const BulkTransfer *transfer, unsigned site,
                                         SharedPlace place, uint32_t bytes) {
    // A block's shared memory is granted in such units.
    enum { GRANULE = 128 };
    if ((uint64_t)place.offset + bytes <= roundup(place.owner->shared_bytes, GRANULE))
        return place.owner->shared + place.offset;
    warp_fault(transfer->warp, transfer->op, transfer->lane, SOFT_ILLEGAL_ADDRESS,
               "a bulk copy %s shared memory at 0x%x, outside its %u bytes",
               site == SITE_TO ? "writes" : "reads", MAX(place.offset, place.owner->shared_bytes),
               place.owner->shared_bytes);
}

static uint32_t shared_offset_of(const BulkTransfer *transfer, uint32_t start, uint32_t place) {
    uint32_t offset = start + transfer_spread(transfer, place);
    return offset ^ (offset >> 3 & transfer->swizzle);
}

static inline void move_shared_run(const BulkTransfer *transfer, unsigned site, SharedPlace at,
                                   uint8_t *tile, uint32_t bytes) {
    uint8_t *shared = find_shared_bytes(transfer, site, at, bytes);
    if (site == SITE_FROM)
        memcpy(tile, shared, bytes);
    else
        write_or_reduce(transfer->reduction, shared, tile, bytes);
}

// Moves the tile's bytes from `place` on. In shared memory, the tile begins at `start`.
static void move_shared_bytes(const BulkTransfer *transfer, unsigned site, SharedPlace start,
                              uint32_t place, uint32_t bytes) {
    bool observed = transfer->warp->block->launch->observer;
    uint8_t *tile = transfer->buffers->tile;
    if (!observed && !transfer->swizzle && bytes)
        return move_shared_run(transfer, site, (SharedPlace){start.owner, start.offset + place},
                               tile + place, bytes);
    for (uint32_t end = place + bytes; place < end; place += BULK_PIECE) {
        SharedPlace at = {start.owner, shared_offset_of(transfer, start.offset, place)};
        if (!observed || warp_observe_piece(transfer->warp, transfer->op, site, transfer->lane,
                                            at.owner, at.offset, NULL))
            move_shared_run(transfer, site, at, tile + place, BULK_PIECE);
        else if (site == SITE_FROM)
            memset(tile + place, 0, BULK_PIECE);
    }
}

static SharedPlace shared_operand(const BulkTransfer *transfer, unsigned site) {
    return cluster_find_place(transfer->warp, transfer->op, transfer->lane,
                              (uint32_t)transfer_address(transfer, site));
}

void transfer_read_shared(const BulkTransfer *transfer) {
    const BulkBuffers *buffers = transfer->buffers;
    SharedPlace start = shared_operand(transfer, SITE_FROM);
    if (transfer->form->direction == BULK_TO_PEER)
        move_shared_bytes(transfer, SITE_FROM, start, 0, transfer->bytes);
    for (ptrdiff_t i = 0; i < arrlen(buffers->rows); i++)
        move_shared_bytes(transfer, SITE_FROM, start, buffers->places[i],
                          roundup(buffers->rows[i].bytes, BULK_PIECE));
}

void transfer_deliver(const BulkTransfer *transfer) {
    Warp *warp = transfer->warp;
    const Op *op = transfer->op;
    unsigned lane = transfer->lane;
    bool multicast = transfer->form->multicast;
    SharedPlace start = shared_operand(transfer, SITE_TO);
    SharedPlace barrier = shared_operand(transfer, SITE_MBARRIER);
    Mask ranks = multicast ? (uint16_t)transfer_number(transfer, BULK_RECEIVERS)
                           : 1U << cluster_rank(start.owner);
    // To the checker, all of the writes have one time, before any mbarrier hears of them.
    EACH_LANE(rank, ranks) {
        start.owner = cluster_find_block(warp, op, lane, rank);
        move_shared_bytes(transfer, SITE_TO, start, 0, transfer->bytes);
    }
    EACH_LANE(rank, ranks) {
        Block *owner = multicast ? cluster_block(warp->block, rank) : barrier.owner;
        mbarrier_complete_bytes(warp, op, lane, owner, barrier.offset, transfer->bytes);
    }
    if (ranks) bulk_tell_traffic(transfer, lane_count(ranks));
}
