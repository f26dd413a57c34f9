// One lane's bulk operation, on its way between global and shared memory.
//
// It is complete as soon as it is issued, which is one of the orders that PTX allows. Its bytes
// pass through the tile: a buffer that has them in the order of the box, with no swizzle.
#pragma once

#include "soft/code/bulk_traffic.h"
#include "soft/ops/atomic.h"
#include "soft/run/site.h"

enum { BULK_PIECE = 16, NO_REDUCTION = -1 };

typedef enum { BULK_LOAD, BULK_STORE, BULK_TO_PEER, BULK_PREFETCH } BulkDirection;

// The op's memory operands. That of a tensor is where its map is. The third is the mbarrier, if it
// has one. The next is for single bytes, if it may move part of a piece, as at the end of a
// tensor's row. A tensor's last is for reading the map.
enum { SITE_TO, SITE_FROM, SITE_MBARRIER };

// An op's `data`.
typedef struct {
    BulkDirection direction;
    Reduction reduction; // a tensor's type is in its map
    unsigned rank;       // 0 with no tensor
    bool im2col, multicast;
    bool is_partial; // a load with .ignore_oob, or a store with .cp_mask
    uint8_t edge_site, map_site;
    uint32_t tally; // whose lanes count the bytes of global memory
} BulkForm;

// Its operands: the mask of a multicast; then the size, or else the coordinates and im2col's
// offsets. After its size, a partial load has the bytes to leave out at each end, and a partial
// store the mask of those to write in each piece.
enum {
    BULK_RECEIVERS,
    BULK_SIZE,
    BULK_COORDINATES = BULK_SIZE,
    BULK_LEFT_OUT_FIRST,
    BULK_BYTE_MASK = BULK_LEFT_OUT_FIRST,
    BULK_LEFT_OUT_LAST
};

typedef struct {
    Warp *warp;
    const Op *op;
    const BulkForm *form;
    unsigned lane;
    Reduction reduction;
    uint32_t bytes;     // of the tile
    uint32_t swizzle;   // the bits of an address from bit 4 on that those from bit 7 flip
    uint32_t row_bytes; // in the tile; in shared memory, each row takes `pitch`. Or 0
    uint32_t pitch;
    BulkBuffers *buffers;
} BulkTransfer;

// Of a memory operand.
static inline uint64_t transfer_address(const BulkTransfer *transfer, unsigned site) {
    const Op *op = transfer->op;
    return site_address(transfer->warp, op, &transfer->warp->sites[op->site + site],
                        transfer->lane);
}

// Of an operand of 32 bits or fewer.
static inline uint32_t transfer_number(const BulkTransfer *transfer, unsigned operand) {
    return ((const uint32_t *)op_lanes(transfer->warp, transfer->op, operand))[transfer->lane];
}

// Where a place of the tile is from its start in shared memory, before the swizzle.
static inline uint32_t transfer_spread(const BulkTransfer *transfer, uint32_t place) {
    if (transfer->pitch == transfer->row_bytes) return place;
    return place / transfer->row_bytes * transfer->pitch + place % transfer->row_bytes;
}

// ---- transfer.c ----

BulkTransfer transfer_begin(Warp *warp, const Op *op, unsigned lane);
// Gives it a tile of that size, and no rows.
void transfer_set_size(BulkTransfer *transfer, uint64_t bytes);
// `place` is where the row lies in the tile.
void transfer_add_row(BulkTransfer *transfer, uint64_t address, uint32_t bytes, uint32_t place);
// The steps of a load: the rows into the tile, and that to each block and its mbarrier.
void transfer_read_rows(const BulkTransfer *transfer);
void transfer_deliver(const BulkTransfer *transfer);
// Those of a store: what the rows need of shared memory into the tile, and that to the rows.
void transfer_read_shared(const BulkTransfer *transfer);
void transfer_write_rows(const BulkTransfer *transfer);

// ---- box.c ----

void box_copy(BulkTransfer *transfer);

// ---- traffic.c ----

// Counts it, and tells the time model.
void bulk_tell_traffic(const BulkTransfer *transfer, unsigned receivers);
